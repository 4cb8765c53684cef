"""The blocks of a Python or JavaScript file that this run cannot reach, told by their indentation.

A script's `reset` command says nothing about its `test` command.
"""

import re

from hookd.guard.effort import Effort
from hookd.guard.marks import UNKNOWN

_FUNCTION = re.compile(r"(?:async +)?(?:def|function) +(\w++)")
_ROUTE = re.compile(r"\w++\.(?:get|post|put|patch|delete)\(['\"`]/")
_IF = re.compile(r"(?:\} else |el)?if\b(.{1,200})")
_OPTION = re.compile(r"[ (]*+(\w++)\.(\w++)[ ):{]*+")
_ASKS_FOR = re.compile(r"""(?:== ?|includes\()['"]([\w:-]++)['"]|['"]([\w:-]++)['"] in sys\.argv""")
_ABOUT_ARGUMENTS = re.compile(r"argv|\b(?:args|cmd|command)\b")
_CALLED_BY_A_FRAMEWORK = re.compile(r"(?i)test|setup|teardown|main|__")
_DISPATCHES = r"""set_defaults\(|['"]: *{}\b"""
_MAX_BLOCKS = 300


def without_unreached(code: str, args: list[str], effort: Effort) -> str:
    if any(UNKNOWN in each for each in args):
        return code
    if {"-h", "--help"}.intersection(args) and re.search(r"parse_args\(|\bclick\b|\btyper\b", code):
        return ""
    given = {word.lstrip("-").partition("=")[0].replace("-", "_") for word in args}
    for _ in range(2):  # Once more, for what only the unreached parts call.
        lines, tried = code.split("\n"), 0
        for number, line in enumerate(lines):
            effort.give_way()
            if (
                line
                and tried < _MAX_BLOCKS
                and (is_dead := _is_unreached(line, code, given)) is not None
            ):
                tried += 1
                if is_dead:
                    _blank_block(lines, number)
        code = "\n".join(lines)
    return code


def _is_unreached(line: str, code: str, given: set[str]) -> bool | None:
    """None for a line that opens no block of interest."""
    if function := _FUNCTION.match(line):
        return _is_uncalled(function[1], code, given)
    if _ROUTE.match(line := line.strip()):
        return True
    if not (test := _IF.match(line)) or re.search(r"\b(?:or|not)\b|!|\|\|", test[1]):
        return None
    if (asked := _ASKS_FOR.search(test[1])) and _ABOUT_ARGUMENTS.search(test[1]):
        word = asked[1] or asked[2]
        is_default = re.search(
            rf"""default ?= ?['"]{word}|(?:or|else|\|\||\?\?) ['"]{word}""", code
        )
        return not is_default and word.lstrip("-").replace("-", "_") not in given
    if (option := _OPTION.fullmatch(test[1])) and f"--{option[2].replace('_', '-')}" in code:
        is_short = any(len(each) <= 3 for each in given)  # Which option `-r` is, is not known.
        return "store_true" in code and not (is_short or any(map(option[2].startswith, given)))
    return None


def _is_uncalled(name: str, code: str, given: set[str]) -> bool:
    if _CALLED_BY_A_FRAMEWORK.match(name) or any(each and each in name for each in given):
        return False
    if code.count(name) > 8:
        return False
    lines = [line for line in code.split("\n") if name in line and not _FUNCTION.match(line)]
    uses = [line for line in lines if re.search(rf"(?<![\w'\"/-]){name}\b", line)]
    is_dispatched = (re.search(_DISPATCHES.format(name), line) for line in uses)
    return all(is_dispatched) and not any(each in line for line in uses for each in given)


def _blank_block(lines: list[str], start: int) -> None:
    depth = len(lines[start]) - len(lines[start].lstrip())
    lines[start] = ""
    for number in range(start + 1, len(lines)):
        text = lines[number].lstrip()
        if text and len(lines[number]) - len(text) <= depth and not text.startswith((")", "#")):
            return
        lines[number] = ""
