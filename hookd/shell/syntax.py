"""The tree that the reader returns.

It keeps what decides which commands run, with which words and in whose scope, and drops the rest:
`if`, `case`, `||` and `&&` after a test are all a `Choice`, and `;`, braces and any other `&&` are
all a `Sequence`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from msgspec import Struct


class Bare(Struct):
    """Unquoted text that may hold a glob, braces or a tilde."""

    text: str


class Parameter(Struct):
    """`$name` or `${name<operator><operand>}`. The name keeps a leading `#` or `!`."""

    name: str
    quoted: bool
    subscript: str = ""
    operator: str = ""
    operand: Word = ""


class Substitution(Struct):
    """`$(...)` and backquotes (opener `$`), `<(...)` or `>(...)`."""

    opener: str
    body: Node
    quoted: bool


class Arithmetic(Struct):
    """`$((...))`. The expression is kept for the substitutions inside it."""

    expression: Word


# A plain `str` is literal text with its quotes removed. Most words are nothing more.
Part: TypeAlias = str | Bare | Parameter | Substitution | Arithmetic
Word: TypeAlias = str | tuple[Part, ...]


class Assignment(Struct):
    """`name=word`, or `name=(word ...)` when `array` is set."""

    name: str
    values: list[Word]
    array: bool = False
    append: bool = False


class Redirect(Struct):
    """For `<<` and `<<<` the target is the text that the command reads."""

    operator: str
    target: Word
    descriptor: str = ""


class Command(Struct):
    """A simple command. The assignments after `export` and its kin are in `assignments` too."""

    words: list[Word]
    assignments: list[Assignment] = []
    redirects: list[Redirect] = []


class Sequence(Struct):
    """Steps that run in order, in the same shell. If `chained`, each waits for a success."""

    steps: list[Node]
    chained: bool = False


class Pipeline(Struct):
    """Two or more stages, each in a subshell, each reading the one before."""

    stages: list[Node]


class Subshell(Struct):
    """Parentheses or a background job: what it changes stays inside."""

    body: Node
    in_background: bool = False


class Test(Struct):
    """`left operator right` for any of `rights`, in the operators of `test`."""

    left: Word
    operator: str
    rights: list[Word]


class Choice(Struct):
    """Branches that may or may not run. If `exhaustive`, one of them always does."""

    branches: list[Node]
    exhaustive: bool = False
    tests: list[Test | None] = []
    """What each of the first branches depends on, where that is one plain comparison."""


class Matched(Struct):
    """What a test has shown: the variable fits one of the globs or, with none, is not empty."""

    variable: str
    globs: list[str] = []


class Loop(Struct):
    """`for` and `select` give `variable` each of `values`; `while` and `until` have neither."""

    body: Node
    variable: str = ""
    values: list[Word] = []


class Function(Struct):
    """A definition; the body runs when the name is called."""

    name: str
    body: Node


class Redirected(Struct):
    """A compound command with redirections, such as `while ...; done < list`."""

    body: Node
    redirects: list[Redirect]


Compound: TypeAlias = (
    Sequence | Pipeline | Subshell | Choice | Matched | Loop | Function | Redirected
)
Node: TypeAlias = Command | Compound


class Script(Struct):
    """What was read. `unread` names the limit that cut the reading short, if one did."""

    body: Node
    pieces: int
    """How many words and operators were read: a measure of the work."""
    unread: str = ""


def commands(node: Node) -> Iterator[Command]:
    """Every simple command under `node`, including those in substitutions and functions."""
    match node:
        case Command(words, assignments, redirects):
            values = [value for assignment in assignments for value in assignment.values]
            yield from _substituted([*values, *words, *(each.target for each in redirects)])
            yield node
        case Sequence(children) | Pipeline(children) | Choice(children):
            for child in children:
                yield from commands(child)
        case Loop(body, _, values):
            yield from _substituted(values)
            yield from commands(body)
        case Redirected(body, redirects):
            yield from _substituted([each.target for each in redirects])
            yield from commands(body)
        case Subshell(body) | Function(_, body):
            yield from commands(body)


def _substituted(words: list[Word]) -> Iterator[Command]:
    for word in words:
        for part in () if isinstance(word, str) else word:
            match part:
                case Substitution(body=body):
                    yield from commands(body)
                case Parameter(operand=inner) | Arithmetic(inner):
                    yield from _substituted([inner])
