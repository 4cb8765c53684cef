"""Words to arguments: variables, substitutions, braces and tildes. Globs stay as they are."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from hookd.guard.follow import zsh
from hookd.guard.inspection import Inspection
from hookd.guard.marks import SOME, UNKNOWN, derived_from
from hookd.guard.scope import Scope, expand_tilde
from hookd.shell.syntax import Bare, Command, Node, Parameter, Part, Substitution, Word

_BREAK = "\ufddf"  # Where one argument ends and the next begins.
_BLANKS = re.compile(r"[ \t\n]+")
_BRACES = re.compile(r"\{(?:([^{},]*+,[^{}]*+)|(\w++)\.\.(\w++)(?:\.\.\d+)?)\}")
_MAX_TRIMMED = 256
# A missing TMPDIR nearly always means that we were not shown it, and a process id is just a number.
_LIKELY = {"TMPDIR": "/tmp", "IFS": " ", "$": "1000", "RANDOM": "1000", "?": "0", "#": "1"}


class Expander:
    """`substitute` follows a substitution's commands and returns the text that replaces it."""

    def __init__(
        self, substitute: Callable[[Substitution, Scope], str], inspection: Inspection
    ) -> None:
        self._substitute = substitute
        self._effort, self._findings = inspection.effort, inspection.findings
        self._project = inspection.places.project

    def arguments(self, words: list[Word], scope: Scope) -> list[str]:
        found: list[str] = []
        for word in words:
            if isinstance(word, str):
                found.append(word)
                continue
            text = self._expand(word, scope, split=True)
            braced = "{" in text and any(type(part) is Bare and "{" in part.text for part in word)
            for each in self._alternatives(text) if braced else (text,):
                if _BREAK in each:
                    found += filter(None, each.split(_BREAK))
                elif (
                    each[-1:] == ")" and type(word[-1]) is Bare and (globs := zsh.unqualified(each))
                ):
                    self._findings.guessed = True
                    found += globs
                elif each or any(getattr(part, "quoted", True) for part in word):
                    found.append(each)
        return found

    def text(self, word: Word, scope: Scope) -> str:
        """A word where bash does not split it: a value, a redirection's target, a document."""
        return self._expand(word, scope, split=False).replace(_BREAK, " ")

    def _expand(self, word: Word, scope: Scope, *, split: bool) -> str:
        if isinstance(word, str):
            return word
        pieces: list[str] = []
        for number, part in enumerate(word):
            if isinstance(part, str):
                pieces.append(part)
            elif isinstance(part, Parameter):
                value = self._parameter(part, scope)
                if scope.script and not value and _is_by_a_slash(pieces, word[number + 1 :]):
                    value = UNKNOWN  # It is more likely set in a way that was not followed.
                pieces.append(self._field(value, split and not part.quoted))
            elif isinstance(part, Substitution):
                self._findings.guessed |= not self._is_exact(part.body, scope)
                pieces.append(self._field(self._substitute(part, scope), split and not part.quoted))
            elif isinstance(part, Bare):
                pieces.append(part.text if pieces else expand_tilde(part.text, scope))
            else:
                self.text(part.expression, scope)
                self._findings.guessed = True
                pieces.append("1")
        return "".join(pieces)

    def _is_exact(self, substituted: Node, scope: Scope) -> bool:
        words = substituted.words if isinstance(substituted, Command) else []
        asks_for_root = words == ["git", "rev-parse", "--show-toplevel"]
        return words == ["pwd"] or (asks_for_root and scope.folders == (self._project,))

    def _field(self, value: str, split: bool) -> str:
        self._effort.spend_on(value)
        return _BLANKS.sub(_BREAK, value) if split else value

    def _parameter(self, parameter: Parameter, scope: Scope) -> str:
        value = _value_of(parameter, scope)
        operator = parameter.operator
        if value is not None and not (operator or parameter.operand):
            return value
        self._findings.guessed |= value is None  # An earlier call may have set it.
        operand = self.text(parameter.operand, scope)
        if operator.endswith(("-", "=")):
            if value is not None and (value or not operator.startswith(":")):
                return value
            if operator.endswith("="):
                scope.variables[parameter.name] = [operand]
            return operand or (UNKNOWN if value is None else "")
        if operator.endswith("+"):
            return operand if value != "" else ""
        if value is None:
            value = _LIKELY.get(parameter.name, UNKNOWN)
        if operator.endswith("?") or not (operator or operand):
            return value or (UNKNOWN if scope.script else "")
        if operator.startswith(("%", "#")) and len(value) + len(operand) <= _MAX_TRIMMED:
            self._effort.spend(len(value) // 8)
            return _trim(value, operator, operand)
        if UNKNOWN not in value and (part := zsh.modified(value, operator + operand)):
            self._findings.guessed = True  # To bash, the letter is a variable.
            return part
        if len(value) + len(operand) <= _MAX_TRIMMED:
            return _edit(value, operator + operand)
        return derived_from(value)

    def _alternatives(self, text: str) -> list[str]:
        """Brace expansion. A range stands for its two ends."""
        finished: dict[str, None] = {}
        pending = [text]
        while pending:
            text = pending.pop()
            self._effort.spend_on(text)
            if not (match := _BRACES.search(text)):
                finished[text] = None
                continue
            self._findings.guessed |= not match[1]
            options = match[1].split(",") if match[1] else [match[2], match[3]]
            self._effort.spend(len(options) * (1 + len(text) // 64))
            if not self._effort.allows_repeat():
                options = [UNKNOWN]
            before, after = text[: match.start()], text[match.end() :]
            pending += [before + option + after for option in reversed(options)]
        return list(finished)


def _is_by_a_slash(before: list[str], rest: tuple[Part, ...]) -> bool:
    texts = (part if isinstance(part, str) else getattr(part, "text", "$") for part in rest)
    return "".join(texts).startswith("/") or "".join(before).endswith("/")


def _value_of(parameter: Parameter, scope: Scope) -> str | None:
    name, subscript = parameter.name, parameter.subscript
    if name == "#" and scope.script:
        given = scope.variables.get("@", [UNKNOWN])
        return UNKNOWN if {UNKNOWN, "*"}.intersection("".join(given)) else str(len(given))
    if name in ("@", "*"):
        name, subscript = "@", "@"
    elif name.isdigit() and name != "0" and len(name) < 5:
        name, subscript = "@", str(int(name) - 1)
    values = scope.lookup(name) if name else None
    if values is None:
        return None
    if not subscript:
        return values[0] if values else ""
    if subscript in ("@", "*"):
        return _BREAK.join(values)
    if not (subscript.isdigit() and len(subscript) < 5):
        return UNKNOWN
    index = int(subscript)
    return values[index] if index < len(values) else ""


def _trim(value: str, operator: str, pattern: str) -> str:
    """`${value%pattern}` and its three siblings."""
    cuts = range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        head, tail = value[:cut], value[cut:]
        trimmed, kept = (head, tail) if operator[0] == "#" else (tail, head)
        if fnmatchcase(trimmed, pattern):
            # What is left of `*.tar` is some of the names, not all of them.
            return kept.replace("*", SOME) if trimmed.strip("/") else kept
    return value


def _edit(value: str, change: str) -> str:
    """`${value,,}`, `${value^^}`, and `${value/old/new}` where `old` is plain text."""
    if change in (",,", "^^"):
        return value.lower() if change == ",," else value.upper()
    if plain := re.fullmatch(r"(//?)([\w .-]+)(?:/(.*))?", change):
        return value.replace(plain[2], plain[3] or "", -1 if plain[1] == "//" else 1)
    return derived_from(value)
