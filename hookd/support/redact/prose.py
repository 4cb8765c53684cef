"""Secrets that follow their label in a prompt, a note or a program's output."""

from collections.abc import Iterator
from typing import NamedTuple

from hookd.support.redact.labels import HINTS, Kind, Label, labels_in
from hookd.support.redact.rule import Rule
from hookd.support.redact.values import ORDINARY_WORD, Span, compiled, looks_secret, may_be_secret

_REACH = 9  # words after a label

# Scripts without spaces are no part of a word, so that a secret may touch them.
_LETTERS = r"!-~\xc0-\u052f\u1e00-\u1eff"
_MARKUP = r"""(?x:
    </?[a-z]{1,8}> | \\[rn] | (?<=\n)\d\.(?=[ ]) | (?<=[a-z])['’]s\b
  | (?:```|[~=-]{3,80}+)\w{0,12}(?=\r?\n)  # a fence, or a heading's underline
  | [*_`"')\]>\#,\\-]{1,4}(?![!-9;<>-~])
)"""
# What lies before a word, then the word: in quotes, bold or backticks, or else bare.
_WORD = rf"""(?x:
    (?P<gap>(?>{_MARKUP}|[-=]>|[:=]|\((?=["'])|[^{_LETTERS}]){{0,80}}+)
    (?: (?:\*\*(?=[`"']))?(?P<mark>\*\*?|__?|``?|\\?["'])
        (?P<marked>\S[^\n]{{0,200}}?)(?P=mark)(?!\w)
      | [(*_`"']{{0,3}}(?P<bare>(?!\|)(?>(?!</|\\n|\|\s)[{_LETTERS}]){{1,200}}+)
    )
)"""
_CLOSERS = ".,;:?)*_`\"'"
_COLON = r"[:：=→]|->|\s[-–—]\s"
_BREAK = r'。|[:=][^,]*,|""'
_VERBS = {"is", "was", "are", "be", "to", "as", "now", "still", "/", "ist", "es", "est", "er", "je"}
_ASIDES = {
    "is",
    "was",
    "for",
    "of",
    "on",
    "to",
    "in",
    "at",
    "from",
    "value",
    "i",
    "we",
    "you",
    "should",
}
_LINE_END = r"""(?>[ \t*_`"'”»」.]|</[a-z]{1,8}>){0,20}+(?:[\r\n]|\\n|$)"""
# "The password is hashed" tells no password.
_DESCRIPTION = rf"{ORDINARY_WORD}[.,?!]?(?:\s|$)"


class _Word(NamedTuple):
    text: str
    span: Span
    gap: str
    is_announced: bool
    """By a colon, a dash or an arrow."""
    is_below: bool
    is_marked: bool
    """In quotes, bold or backticks."""
    ends_line: bool


def _after_labels(text: str) -> Iterator[Span]:
    labels = labels_in(text)
    taken = 0
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        # "The passphrase for key X: ..." is about the passphrase.
        is_aside = following and following.kind is Kind.KEY and label.kind is not Kind.KEY
        stop = following.start if following and not is_aside else len(text)
        if label.start >= taken and (span := _after(label, text, stop)):
            # A long word is judged by its start, and hidden whole.
            rest = compiled(r"[\w+/=.%~-]*+").match(text, span[1])
            taken = rest.end() if rest and span[1] - span[0] > 190 else span[1]
            yield span[0], taken


def _after(label: Label, text: str, stop: int) -> Span | None:
    """The label's secret, if its sentence has one. From `stop` on, words are the next label's."""
    previous = ""
    # Without knowing a language's "is", any word of the sentence may be the one.
    is_foreign = is_about_label = not label.is_english
    for index, word in enumerate(_sentence(text, label.end, stop)):
        is_first = index == 0
        if is_first and label.is_english and word.gap in ("", "="):
            return None  # code, which has rules of its own
        is_foreign |= not previous.isascii()
        is_linked = word.is_announced or previous in _VERBS
        if word.is_below and not is_linked:
            return word.span if word.ends_line and label.fits(word.text) else None
        if previous == "is" and label.kind is Kind.TOKEN and looks_secret(word.text):
            return word.span
        if (is_first or is_linked or is_foreign) and label.fits(word.text):
            return word.span
        # Any word will do after "Password:", if nothing suggests that a sentence goes on.
        stands_out = word.is_marked or (word.is_announced and word.ends_line)
        if is_linked and stands_out and (is_first or is_about_label) and label.takes_any_word:
            return word.span if may_be_secret(word.text) else None
        previous = word.text.lower()
        if is_first:
            is_about_label |= previous in _ASIDES or text[word.span[0] - 1] == "("
    return None


def _sentence(text: str, position: int, stop: int) -> Iterator[_Word]:
    """The words from a label to the end of what is said about it."""
    for _ in range(_REACH):
        found = compiled(_WORD).match(text, position)
        if not found or compiled(_BREAK).search(found["gap"]):
            return
        if found["mark"]:
            start, end = found.span("marked")
        else:
            start = found.start("bare")
            end = start + len(found["bare"].rstrip(_CLOSERS))
        gap, after = found["gap"], text[end : found.end()]
        word = _Word(
            text=text[start:end],
            span=(start, end),
            gap=gap,
            is_announced=bool(compiled(_COLON).search(gap)),
            is_below="\n" in gap or "\\n" in gap,
            is_marked=bool(found["mark"]) or gap.endswith(("“", "«", "「", "<code>")),
            ends_line=bool(compiled(_LINE_END).match(text, end)),
        )
        if word.is_below and ":" in after:
            return  # the next label
        yield word
        is_over = word.is_below or (word.is_announced and not text.startswith(" / ", found.end()))
        position = found.end() - after.endswith(":")
        if is_over or position > stop or word.text == "&&" or {*after} & {*".?;"}:
            return


def _before_label(text: str) -> Iterator[Span]:
    pattern = r"""(?i)(?<!\S)[*`"']{0,3}+(\S{6,200}?)[*`"']{0,3} as (?:the |my |your )?password\b"""
    return (it.span(1) for it in compiled(pattern).finditer(text) if looks_secret(it[1]))


RULES = (
    Rule(HINTS, _after_labels),
    Rule(
        "pass",
        r"(?i)(?:\bpass(?:word|phrase|code)|_pass)"
        r"(?: (?:for|of|to|on)(?: \S{1,40}){1,3}?)? (?:is|was):? "
        rf"(?:now |still )?(?!{_DESCRIPTION}|<[a-z]{{1,8}}>|[“«]|\*\*[`\"'])",
        needs=(" is", " was"),
    ),
    Rule("pass", _before_label, needs=(" as ",)),
)
