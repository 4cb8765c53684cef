"""The word level of the reader: quotes, escapes, parameters and substitutions.

The reader never goes back over its input, and every loop spends from one budget of pieces, so its
time is linear and bounded whatever the text.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable

from hookd.shell.syntax import Arithmetic, Bare, Node, Parameter, Part, Substitution, Word

# Long quotes and here-documents cost one scan each, so the length can be generous.
MAX_LENGTH = 16 * 1024 * 1024
# Words, operators and expansions. They set the cost: this many is about 500 kB of dense script.
MAX_PIECES = 100_000
# Nested groups and substitutions. Each level takes up to ten of Python's thousand stack frames.
MAX_DEPTH = 40

_UNQUOTED = re.compile(r"""(?>[?*+@!]\([^()$`\n]{0,200}\)|[^ \t\n|&;()<>'"\\$`])++""")
_ZSH_GROUP = re.compile(r"""\(([^\s()&;<>'"\\$`]{1,200}+)\)""")
_EXPANDS = re.compile(r"[*?\[{}~(]")
# Literal text, with the plain `$name` after it in the same match because that is so common.
_THEN_VARIABLE = r"(?:\$([A-Za-z_][A-Za-z0-9_]*+))?"
_DOUBLE_QUOTED = re.compile(rf'([^"\\$`]++){_THEN_VARIABLE}')
_DOCUMENT = re.compile(rf"((?>[^\\$`]++|\\[^\\$`\n])++){_THEN_VARIABLE}")
_OPERAND = re.compile(r"""[^}'"\\$`]+""")
_ANSI_QUOTED = re.compile(r"((?>[^'\\]++|\\.)*+)'?", re.DOTALL)
_BACKQUOTED = re.compile(r"((?>[^`\\]++|\\.)*+)`?", re.DOTALL)
_BACKQUOTE_ESCAPE = re.compile(r"\\([$`\\])")
_QUOTED_BACKQUOTE_ESCAPE = re.compile(r'\\([$`\\"])')
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-]")
_BRACED = re.compile(
    r"[=~^]?"  # zsh's switches for splitting and globbing
    r"([#!]?(?:\w+|[@*])|[#?$!-]|)(?:\[([\w@*-]*)\])?(:?[-=+?]|##?|%%?|//?|[:^,@]|)",
    re.ASCII,
)
_PARENTHESIS = re.compile(r"[()]")
_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|c(.)|(.))",
    re.DOTALL,
)
_NAMED_ESCAPES = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


class TooDeepError(Exception):
    """The text nests deeper than `MAX_DEPTH`."""


class Budget:
    """What one reading may still spend, shared with the readers of its backquotes and documents."""

    __slots__ = ("depth", "give_way", "pieces")

    def __init__(self, pieces: int, give_way: Callable[[], None]) -> None:
        self.pieces, self.give_way = pieces, give_way
        self.depth = MAX_DEPTH

    def descend(self) -> None:
        self.depth -= 1
        if self.depth < 0:
            raise TooDeepError


def decode_escapes(text: str) -> str:
    """Decodes backslash escapes as `$'...'` and `printf` do."""
    return _ESCAPE.sub(_decode_escape, text) if "\\" in text else text


def _decode_escape(match: re.Match[str]) -> str:
    octal, byte, short, long, control, other = match.groups()
    if octal:
        return chr(int(octal, 8) & 0xFF)
    if digits := byte or short or long:
        return chr(min(int(digits, 16), 0x10FFFF))
    if control:
        return chr(ord(control) & 0x1F)
    return _NAMED_ESCAPES.get(other, match[0])


def _as_word(parts: list[Part]) -> Word:
    if len(parts) == 1 and isinstance(parts[0], str):
        return parts[0]
    literals = [part for part in parts if isinstance(part, str)]
    return "".join(literals) if len(literals) == len(parts) else tuple(parts)


class WordReader(ABC):
    """A cursor over shell text that reads one word at a time."""

    def __init__(self, text: str, budget: Budget) -> None:
        self.text = text
        self.position = 0
        self.budget = budget

    @abstractmethod
    def substitution_body(self) -> Node:
        """Reads commands up to and including the closing parenthesis."""

    @abstractmethod
    def reader_of(self, text: str) -> "WordReader":
        """A reader of other text that spends from the same budget."""

    @abstractmethod
    def script(self) -> Node:
        """Reads commands up to the end of the text."""

    def peek(self) -> str:
        """The next character, for one piece of the budget. Once that is spent the text ends."""
        self.budget.pieces -= 1
        if self.budget.pieces < 0:
            self.position = len(self.text)
        return self.text[self.position : self.position + 1]

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def skip(self, literal: str) -> bool:
        found = self.text.startswith(literal, self.position)
        if found:
            self.position += len(literal)
        return found

    def word(self, *, is_argument: bool = False) -> Word | None:
        """Reads a word, or returns None if none starts here."""
        parts: list[Part] = []
        while character := self.peek():
            if character in "'\"\\$`":
                self._quote_or_expansion(character, parts)
            elif character in "<>" and self.skip(character + "("):
                parts.append(Substitution(character, self.substitution_body(), quoted=True))
            elif character == "(" and is_argument and (match := self.take(_ZSH_GROUP)):
                # Bash allows none here. To zsh, `(a|b)` is either name, and `(N)` qualifies a glob.
                group = match[1]
                parts.append(Bare(f"{{{group.replace('|', ',')}}}" if "|" in group else match[0]))
            elif character not in " \n;" and (match := self.take(_UNQUOTED)):
                run = match[0]
                # A comma matters between braces that quotes keep apart, as in {"a","b"}.
                expands = _EXPANDS.search(run) or (parts and "," in run)
                parts.append(Bare(run) if expands else run)
            else:
                break
        return _as_word(parts) if parts else None

    def document(self) -> Word:
        """Reads the whole text as the body of an unquoted here-document."""
        parts: list[Part] = []
        self._quoted_text(parts, _DOCUMENT, closer="")
        return _as_word(parts)

    def arithmetic(self) -> Arithmetic | None:
        """Reads `((...))`, or returns None if the parentheses open two subshells instead."""
        start, depth = self.position + 2, 1
        for match in _PARENTHESIS.finditer(self.text, start):
            self.budget.pieces -= 1
            depth += 1 if match[0] == "(" else -1
            if depth == 0 or self.budget.pieces < 0:
                break
        if depth or not self.text.startswith(")", match.end()):
            return None
        self.position = match.end() + 1
        self.budget.descend()
        expression = self.reader_of(self.text[start : match.start()]).document()
        self.budget.depth += 1
        return Arithmetic(expression)

    def _quote_or_expansion(self, character: str, parts: list[Part]) -> None:
        self.position += 1
        if character == "$":
            self._dollar(parts, quoted=False)
        elif character == "`":
            parts.append(self._backquotes(_BACKQUOTE_ESCAPE, quoted=False))
        elif character == "\\":
            escaped = self.text[self.position : self.position + 1]
            self.position += len(escaped)
            if escaped != "\n":
                parts.append(escaped or "\\")
        elif (end := self.text.find(character, self.position)) < 0:
            parts.append(character)  # Never closed: read on, rather than lose what follows.
        elif character == "'":
            parts.append(self.text[self.position : end])
            self.position = end + 1
        elif end == self.position:
            parts.append("")
            self.position += 1
        else:
            self._quoted_text(parts, _DOUBLE_QUOTED, closer='"')

    def _quoted_text(self, parts: list[Part], plain: re.Pattern[str], closer: str) -> None:
        while True:
            if match := self.take(plain):
                parts.append(match[1])
                if match[2]:
                    parts.append(Parameter(match[2], quoted=True))
                    self.budget.pieces -= 1
                    if self.budget.pieces >= 0:
                        continue
            character = self.peek()
            self.position += len(character)
            if character in (closer, ""):
                return
            if character == "$":
                self._dollar(parts, quoted=True)
            elif character == "`":
                escape = _QUOTED_BACKQUOTE_ESCAPE if closer else _BACKQUOTE_ESCAPE
                parts.append(self._backquotes(escape, quoted=True))
            elif not self.skip("\n"):
                escaped = self.text[self.position : self.position + 1]
                self.position += len(escaped)
                parts.append(escaped if escaped in ("$", "`", "\\", closer) else "\\" + escaped)

    def _dollar(self, parts: list[Part], *, quoted: bool) -> None:
        if match := self.take(_NAME):
            parts.append(Parameter(match[0], quoted))
        elif self.text.startswith("((", self.position) and (arithmetic := self.arithmetic()):
            parts.append(arithmetic)
        elif self.skip("("):
            parts.append(Substitution("$", self.substitution_body(), quoted))
        elif self.skip("{"):
            parts.append(self._braced_parameter(quoted=quoted))
        elif not quoted and self.skip("'") and (match := self.take(_ANSI_QUOTED)):
            parts.append(decode_escapes(match[1]).partition("\0")[0])
        elif quoted or not self.text.startswith('"', self.position):  # $"..." is a plain quote.
            parts.append("$")

    def _braced_parameter(self, *, quoted: bool) -> Parameter:
        head = self.take(_BRACED)
        name, subscript, operator = head.groups("") if head else ("", "", "")
        parts: list[Part] = []
        self.budget.descend()
        while (character := self.peek()) not in ("}", ""):
            if match := self.take(_OPERAND):
                parts.append(match[0] if quoted else Bare(match[0]))
            elif quoted and self.skip("'"):
                parts.append("'")
            else:
                self._quote_or_expansion(character, parts)
        self.budget.depth += 1
        self.skip("}")
        return Parameter(name, quoted, subscript, operator, _as_word(parts))

    def _backquotes(self, escape: re.Pattern[str], *, quoted: bool) -> Substitution:
        match = self.take(_BACKQUOTED)
        source = escape.sub(r"\1", match[1]) if match else ""
        return Substitution("$", self.reader_of(source).script(), quoted)
