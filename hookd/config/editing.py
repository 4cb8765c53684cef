"""Adding to a list in YAML text, and taking from one, so that every other character stays."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import yaml

from hookd.config.document import with_plain_layout

_BRACKETS = yaml.FlowMappingStartToken, yaml.FlowSequenceStartToken
_PLAIN = re.compile(r"(?!(?:null|true|false|yes|no|on|off)$)(?:[a-z/]|~/)(?: ?[\w./=+~@-])*", re.I)


class YamlText:
    """Raises YAMLError or LookupError for a shape that it cannot edit.

    Aliases can make an edit mean something else, so the caller checks what the result says.
    """

    def __init__(self, text: str, *, ascii_only: bool = False) -> None:
        self._text, self._ascii_only = text, ascii_only
        self._newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        # Bytes that were not text keep their place. So do tabs, of which only libyaml is tolerant.
        readable = re.sub("[\udc80-\udcff]", "?", with_plain_layout(text)).replace("\t", " ")
        self._tokens = [each for each in yaml.scan(readable) if _end(each) > _start(each)]
        roots = yaml.compose_all(readable, yaml.SafeLoader)
        self._root: Any = next((each for each in roots if not _is_null(each)), None)
        indents = re.findall(r"(?m)^( +)[\w\"']", text)
        self._step = min(map(len, indents), default=2)

    def has(self, key: Sequence[str]) -> bool:
        return len(self._descend(key)) == len(key)

    def with_item(self, key: Sequence[str], item: Mapping[str, str]) -> str:
        if self._root is None:
            return self._with_lines(len(self._text), self._block(key, item, 0))
        entries = self._descend(key)
        node, rest = entries[-1][2] if entries else self._root, key[len(entries) :]
        has_comment = "#" in self._text[_start(node) : _end(node)]
        if entries and (_is_null(node) or not (node.value or has_comment)):
            return self._filled(*entries[-1], rest, item)
        if not rest and not isinstance(node, yaml.SequenceNode):
            listed = YamlText(self._as_list(node), ascii_only=self._ascii_only)
            return listed.with_item(key, item)
        last = self._within(_start(node), _end(node))[-2:]
        if node.flow_style:
            comma = {yaml.FlowEntryToken: " "}.get(type(last[0]), ", ")
            comma = "" if isinstance(last[0], _BRACKETS) else comma
            added = self._flow(rest, item)[1:-1]
            return self._spliced(_end(last[0]), _end(last[0]), comma + added)
        column = self._column(node)
        return self._with_lines(self._below(last[-1], column), self._block(rest, item, column))

    def without_item(self, key: Sequence[str], index: int) -> str:
        """A key that is left with nothing goes too. Comments stay."""
        entries = self._descend(key)
        parent = entries[len(key) - 1][2]
        if isinstance(parent, yaml.SequenceNode) and len(parent.value) > 1:
            item = [each for each in parent.value if not _is_null(each)][index]
            doomed = self._within(_start(item), _end(item))
            if not parent.flow_style:
                doomed.insert(0, self._within(0, _start(item))[-1])  # its dash
        else:
            parent, name, value = next(
                (each for each in reversed(entries) if len(each[0].value) > 1), entries[0]
            )
            doomed = self._within(_start(name), _end(value))
        start, end = _start(doomed[0]), _end(doomed[-1])
        if parent.flow_style:
            before, after = self._within(0, start)[-1], self._within(end, len(self._text))[0]
            if isinstance(after, yaml.FlowEntryToken):
                doomed, end = [*doomed, after], _end(after)
                end = self._past(r"(?: +(?=[^#\s]))?", end)
            elif isinstance(before, yaml.FlowEntryToken):
                doomed, start = [before, *doomed], _start(before)
        return self._without(doomed, start, end)

    def _descend(self, key: Sequence[str]) -> list[tuple[Any, Any, Any]]:
        """For each step that is there: the mapping, the name and the value."""
        entries, node = [], self._root
        for step in key:
            pairs = node.value if isinstance(node, yaml.MappingNode) else ()
            if not (found := next((pair for pair in pairs if pair[0].value == step), None)):
                break
            entries.append((node, *found))
            node = found[1]
        return entries

    def _within(self, start: int, end: int) -> list[Any]:
        return [each for each in self._tokens if start <= _start(each) and _end(each) <= end]

    def _column(self, node: Any) -> int:
        """Of a block's keys or dashes, which an anchor may stand before."""
        tokens = self._within(_start(node), _end(node))
        labels = yaml.AnchorToken, yaml.TagToken
        return int(next(each for each in tokens if not isinstance(each, labels)).start_mark.column)

    def _filled(
        self, parent: Any, name: Any, empty: Any, rest: Sequence[str], item: Mapping[str, str]
    ) -> str:
        """In place of nothing, `null`, `[]` or `{}`."""
        colon = self._within(_end(name), len(self._text))[0]
        end = max(_end(colon), _end(empty))
        if parent.flow_style or "#" in self._text[_end(colon) : _start(empty)]:
            gap = " " * (_start(empty) == _end(colon))
            return self._spliced(_start(empty), end, gap + self._flow(rest, item))
        column = name.start_mark.column
        lines = self._block(rest, item, column + self._step)
        text = self._with_lines(self._below(empty, column), lines)
        return text[: _end(colon)] + text[end:]

    def _as_list(self, item: Any) -> str:
        """A list of one needs no brackets or dash, until it gets a second."""
        start, end = _start(item), _end(self._within(_start(item), _end(item))[-1])
        text = self._text[start:end]
        if item.flow_style:
            return self._spliced(start, end, f"[{text}]")
        return self._spliced(start, end, "- " + re.sub(r"(?<=[\r\n])(?= )", "  ", text))

    def _below(self, last: Any, column: int) -> int:
        """Where a line may go after `last`, and after the deeper comments that belong to it."""
        rest = "" if self._text[: _end(last)].endswith(("\n", "\r")) else r"[^\r\n]*(?:\r\n?|\n|$)"
        comments = rf"(?: {{{column + 1},}}#[^\r\n]*(?:\r\n?|\n|$))*"
        return self._past(rest + comments, _end(last))

    def _past(self, pattern: str, start: int) -> int:
        return found.end() if (found := re.compile(pattern).match(self._text, start)) else start

    def _with_lines(self, at: int, lines: list[str]) -> str:
        before = self._text[:at].removeprefix("\ufeff")
        gap = self._newline if before and not before.endswith(("\n", "\r")) else ""
        return self._spliced(at, at, gap + "".join(line + self._newline for line in lines))

    def _without(self, doomed: list[Any], start: int, end: int) -> str:
        """Drops the tokens, and the lines that held nothing else."""
        before, after = self._text[:start], self._text[end:]
        indent = re.search(r"(?:^\ufeff?|(?<=[\r\n]))( *)\Z", before)
        margin = " " * doomed[0].start_mark.column
        gaps = (self._text[_end(a) : _start(b)] for a, b in pairwise(doomed))
        comments = [each for gap in gaps for each in re.findall(r"#[^\r\n]*", gap)]
        kept = "".join(f"{each}{self._newline}{margin}" for each in comments)
        if not indent:
            return before + (f" {kept}" if kept else "") + after
        if self._text[end - 1] in "\r\n":  # a `|` text takes its line end with it
            after = self._newline + after
        if blank := re.match(r"[ \t]*(?:\r\n?|\n|\Z)", after):
            return (before + kept).rstrip(" ") + after[blank.end() :]
        return before + kept + after.lstrip(" \t")

    def _spliced(self, start: int, end: int, text: str) -> str:
        return self._text[:start] + text + self._text[end:]

    def _block(self, key: Sequence[str], item: Mapping[str, str], column: int) -> list[str]:
        lines = [f"{' ' * (column + self._step * depth)}{name}:" for depth, name in enumerate(key)]
        margin = " " * (column + self._step * len(key))
        return lines + [margin + line for line in item_lines(item, ascii_only=self._ascii_only)]

    def _flow(self, key: Sequence[str], item: Mapping[str, str]) -> str:
        pairs = (f"{name}: {_scalar(value, self._ascii_only)}" for name, value in item.items())
        text = f"[{{{', '.join(pairs)}}}]"
        for name in reversed(key):
            text = f"{{{name}: {text}}}"
        return text


def item_lines(item: Mapping[str, str], *, ascii_only: bool = False) -> list[str]:
    pairs = (f"{name}: {_scalar(value, ascii_only)}" for name, value in item.items())
    return [("  " if number else "- ") + pair for number, pair in enumerate(pairs)]


def _scalar(text: str, ascii_only: bool) -> str:
    """On one line, and the same text within brackets as outside them."""
    if not text.isprintable() or (ascii_only and not text.isascii()):
        options: dict[str, Any] = {"allow_unicode": not ascii_only, "width": float("inf")}
        return str(yaml.safe_dump(text, default_style='"', **options)).strip()
    if _PLAIN.fullmatch(text):
        return text
    is_neater = "'" in text and not re.search(r'["\\]', text)
    return f'"{text}"' if is_neater else "'{}'".format(text.replace("'", "''"))


def _start(part: Any) -> int:
    return int(part.start_mark.index)


def _end(part: Any) -> int:
    return int(part.end_mark.index)


def _is_null(node: Any) -> bool:
    return bool(node.tag.endswith(":null"))
