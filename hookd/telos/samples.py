"""Separates a TELOS file's own text from its template's.

Templates mark their samples in several ways, and people write between the samples, so this works
line by line and keeps whatever it is not sure of.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n([\w-]+[ \t]*:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_BOOKKEEPING = frozenset(
    {"last_updated", "last_updated_by", "classification", "provenance", "derived_from", "generator"}
)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_HEADING = re.compile(r"(#{1,6})(?:\s+|$)")
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)])(?:\s+|$)(?:\[[ xX]\](?:\s+|$))?")
_LABEL = re.compile(r"(?:\*\*[^*]{1,60}\*\*:?|[A-Z]{1,3}\d{1,3}\s*[:.-])\s*")
_PLAIN_LABEL = re.compile(r"[^:\[]{1,40}:\s*")
_EXAMPLE = re.compile(r"[*_(]{0,3}example(?: \d{1,3})?[*_]{0,3}:", re.I)
_EXAMPLE_HEADING = re.compile(r"example\b(?! (?:of|from|that|for|I|we|to)\b)(?![.'’])", re.I)
_BRACKETED = re.compile(r"[*_\"]{0,2}\[(?![\[^])(?=[^\]]*[^\W\d])[^\[\]]{3,}\][*_\".]{0,3}")
_ASKS = re.compile(
    r"\W*(?:your|add|describe|what|why|how|who|when|insert|enter|list|write|fill|replace|name|date"
    r"|title|description|e\.g|yyyy)\b|.*\?\]",
    re.I,
)
_SAMPLE = re.compile(r"\(sample\)", re.I)
_EMPTY = re.compile(r"[\s>|:*_=+.…-]*|\W*(?:TODO|TBD)\W*")


class Text(NamedTuple):
    own: str
    """The user's text; empty for a stub."""
    front_matter: dict[str, str]
    samples: int
    """How many lines of the template were left out."""


def separate(source: str) -> Text:
    front_matter, body = _split_front_matter(source)
    lines = list(_without_comments(body.split("\n")))
    kept = list(_without_samples(lines))
    samples = len(lines) - len(kept)
    if _is_stub([line for line, _ in kept], had_samples=samples > 0):
        return Text("", front_matter, samples)
    return Text(_tidy(kept), front_matter, samples)


def _split_front_matter(source: str) -> tuple[dict[str, str], str]:
    """Bookkeeping keys are taken out; any other key is the user's text."""
    block = _FRONT_MATTER.match(source)
    if not block:
        return {}, source
    found, others, taken = {}, [], False
    for line in block[1].split("\n"):
        key, _, value = line.partition(":")
        if not line.startswith((" ", "\t", "-")):
            taken = key.strip().lower() in _BOOKKEEPING
            if taken:
                found[key.strip().lower()] = value.partition(" #")[0].strip(" \t'\"").lower()
        if not taken:
            others.append(line)
    body = source[block.end() :]
    return found, "\n".join([*others, body]) if body.strip() else body


def _without_comments(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Each line with whether it is code, which is never filtered."""
    last_close = max((index for index, line in enumerate(lines) if "-->" in line), default=-1)
    fence, in_comment = "", False
    for index, line in enumerate(lines):
        mark = None if in_comment else _FENCE.match(line)
        if fence or mark:
            if mark:
                fence = ("" if mark[1].startswith(fence) else fence) if fence else mark[1]
            yield line, True
        elif in_comment or ("<!--" in line and index <= last_close and "`<!--" not in line):
            first, *commented = ("<!--" * in_comment + line).split("<!--")
            in_comment = "-->" not in commented[-1]
            visible = first + "".join(part.partition("-->")[2] for part in commented)
            if visible.strip():
                yield visible.rstrip(), False
        else:
            yield line, False


def _without_samples(lines: list[tuple[str, bool]]) -> Iterator[tuple[str, bool]]:
    index = 0
    while index < len(lines):
        line, is_code = lines[index]
        if not is_code and (end := _end_of_sample(lines, index)) > index:
            index = end
        else:
            yield line, is_code
            index += 1


def _end_of_sample(lines: list[tuple[str, bool]], start: int) -> int:
    """The index after the sample that begins at `start`; `start` itself if none does."""
    line = lines[start][0]
    heading, bullet = _HEADING.match(line), _BULLET.match(line)
    content = line[marker.end() :] if (marker := heading or bullet) else line
    content = content.strip().lstrip("> ")
    label = _LABEL.match(content)
    value = content[label.end() :] if label else content

    if "SAMPLE TEMPLATE" in line:
        end = start + 1
        while line.startswith(">") and end < len(lines) and lines[end][0].startswith(">"):
            end += 1
        return end
    if heading and _EXAMPLE_HEADING.match(value):
        return _end_of_example_section(lines, start)
    is_example = (bullet or content[:1] in "*_(") and any(map(_EXAMPLE.match, (content, value)))
    return start + bool(is_example or _SAMPLE.search(line) or _is_prompt(content, value))


def _end_of_example_section(lines: list[tuple[str, bool]], start: int) -> int:
    """The heading's first paragraph is the sample, and so are `**Field:**` paragraphs after it."""
    end, paragraphs = start + 1, 0
    while end < len(lines):
        line, is_code = lines[end]
        if not is_code and _HEADING.match(line):
            break
        if line.strip() and (end == start + 1 or not lines[end - 1][0].strip()):
            paragraphs += 1
            if paragraphs > 1 and not line.startswith("**"):
                break
        end += 1
    return end


def _is_prompt(content: str, value: str) -> bool:
    """Whether a line is only a `[fill this in]`, perhaps behind a label or in table cells."""
    if "[" not in content:
        return False
    if content.startswith("|"):
        cells = [cell.strip() for cell in content.strip("|").split("|")]
        return all(_BRACKETED.fullmatch(cell) or _EMPTY.fullmatch(cell) for cell in cells)
    if _BRACKETED.fullmatch(value):
        return True
    label = _PLAIN_LABEL.match(content)
    rest = content[label.end() :] if label else ""
    return bool(_BRACKETED.fullmatch(rest) and _ASKS.match(rest))


def _is_stub(lines: list[str], *, had_samples: bool) -> bool:
    headings = [line for line in lines if _HEADING.match(line)]
    for line in lines:
        if not _HEADING.match(line) and not _EMPTY.fullmatch(_BULLET.sub("", line, 1)):
            return False
    # Some people write their goals as bare headings; a template's are a word or two.
    return all(len(heading.split()) <= 3 + had_samples for heading in headings[1:])


def _tidy(lines: list[tuple[str, bool]]) -> str:
    """Without the runs of blank lines that removed samples leave behind."""
    tidy: list[str] = []
    for line, is_code in lines:
        if is_code or line.strip() or (tidy and tidy[-1].strip()):
            tidy.append(line)
    return "\n".join(tidy).rstrip("\n")
