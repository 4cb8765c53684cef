"""Tests: which commands depend on one, and what it shows about a variable.

`mkdir out && cd out` is expected to run to its end. `[ -d out ] && cd out` is an `if`.
"""

import re

from hookd.shell.syntax import (
    Bare,
    Choice,
    Command,
    Matched,
    Node,
    Pipeline,
    Sequence,
    Test,
    Word,
    commands,
)

Link = tuple[Node, str, str]
"""A pipeline of an and-or list, its text, and the operator after it."""

# `[[ ]]` and `(( ))` are read as `:`.
_TESTS = frozenset(
    {":", "[", "test", "false", "grep", "egrep", "fgrep", "rg", "pgrep", "cmp", "diff"}
    | {"which", "type", "hash", "getent", "mountpoint", "ping"}
)
_ASKS = frozenset({"-v", "-V", "-q", "--quiet", "--verify", "--is-inside-work-tree"})
_LEAVES = frozenset({"exit", "return", "continue", "break", "die", "fail", "abort"})
_VARIABLE = r""" "?\$\{?(\w++)\}?"? """
_COMPARISON = rf"{_VARIABLE}(==?|=~) ([^\s;]++)"
_ONE_TEST = r"\s*+(?:\[\[?|test) (?>(?! -o )[^|!;\n]){1,200}+[;\s]*+(?:then)?"
_MAX_NESTED = 4


def and_or(links: list[Link]) -> list[Node]:
    """The steps of a list joined by `&&` and `||`."""
    steps: list[Node] = []
    tests: list[tuple[int, str]] = []  # Where the steps start that depend on each, and its text.
    optional, previous = False, ""
    for node, text, operator in links:
        if not optional:
            steps.append(node)
            if operator == "&&" and len(tests) < _MAX_NESTED and _is_test(node):
                tests.append((len(steps), text))
        elif _last_name(node) in _LEAVES:
            # Whatever comes next runs only if all that came before did.
            steps += [Choice([node]), *when_true(previous)]
            tests.clear()
        else:
            _close(steps, tests, node)
        optional, previous = operator == "||", "" if optional else text
    _close(steps, tests, None)
    return steps


def _close(steps: list[Node], tests: list[tuple[int, str]], fallback: Node | None) -> None:
    """Makes a branch of what follows each test. `fallback` is the command after `||`."""
    while tests:
        start, text = tests.pop()
        branches: list[Node] = [Sequence([*when_true(text), *steps[start:]], chained=True)]
        if fallback and not tests and _sets_state(fallback):  # `test && cd a || cd b`
            branches.append(fallback)
            fallback = None
        test = comparison(steps[start - 1], text) if start == 1 else None
        steps[start:] = [Choice(branches, len(branches) > 1, [test]), *afterwards(text)]
    if fallback:
        steps.append(Choice([fallback]))


def _last_words(node: Node) -> list[Word]:
    while isinstance(node, Sequence | Pipeline):
        children = node.steps if isinstance(node, Sequence) else node.stages
        if not children:
            break
        node = children[-1]
    return node.words if isinstance(node, Command) else []


def _last_name(node: Node) -> str:
    words = _last_words(node)
    return _glob(words[0]) if words else ""


def _is_test(node: Node) -> bool:
    name, words = _last_name(node), _last_words(node)
    if name == "command" or (name == "git" and words[1:2] in (["diff"], ["rev-parse"])):
        return any(word in _ASKS for word in words if isinstance(word, str))
    return name in _TESTS


def _sets_state(node: Node) -> bool:
    return isinstance(node, Command) and node.words[:1] in ([], ["cd"], ["pushd"], ["export"])


def _glob(word: Word) -> str:
    """A word's text, with `*` for whatever is expanded in it."""
    if isinstance(word, str):
        return word
    return "".join(
        part if isinstance(part, str) else part.text if isinstance(part, Bare) else "*"
        for part in word
    )


def may_leave(node: Node) -> bool:
    return any(_last_name(command) in _LEAVES for command in commands(node))


def comparison(condition: Node, text: str) -> Test | None:
    """The condition with this text, if it is one plain test."""
    if not isinstance(condition, Command) or not re.match(r"\s*+(?:\[\[?|test) ", text):
        return None
    match condition.words[1 : -1 if _last_name(condition) == "[" else None]:
        case ["-z" | "-n" as operator, word]:
            return Test(word, "=" if operator == "-z" else "!=", [""])
        case [left, str(operator), right] if left != "!":
            return Test(left, operator, [right])
    return None


def when_true(test: str) -> list[Node]:
    """What holds once the test with this text has succeeded."""
    if "$" not in test or not re.fullmatch(_ONE_TEST, test):
        return []
    if (compared := re.search(_COMPARISON, test)) and not re.search(r"\$[\w{(]|`", compared[3]):
        name, operator, pattern = compared.groups()
        if operator != "=~":
            return [Matched(name, [re.sub(r"""['"\\]""", "", pattern)])]
        # A regular expression is reduced to the first plain text that it asks for.
        plain = re.search(r"\w{2,}", re.sub(r"\[[^\]]*+\]|\\\w", " ", pattern))
        return [Matched(name, [f"*{plain[0]}*"])] if plain else []
    filled = re.search(rf" -[ndef]{_VARIABLE}", test)
    return [Matched(filled[1])] if filled else []


def afterwards(test: str) -> list[Node]:
    """A script that asks whether a variable is empty goes on to fill it, or to leave."""
    empty = re.search(rf" -z{_VARIABLE}", test[:200]) if " -z " in test else None
    return [Matched(empty[1])] if empty else []


def in_case(subject: Word, patterns: list[Word]) -> list[Node]:
    """What holds in a branch of `case`."""
    name = getattr(subject[0], "name", "") if len(subject) == 1 else ""
    return [Matched(name, [_glob(each) for each in patterns])] if name and patterns else []
