"""Where a variable gets its value: an assignment, a loop, or the calls of its function."""

import re
from itertools import count, islice

from msgspec import Struct

from hookd.guard.effort import Effort

_BINDING = re.compile(r"(?:: ?\w++)? ?=(?![=~>])| (?:in|of) ")
_LOOP_HEADS = ("for ", "const ", "let ")
_WALK = re.compile(r"for (\w++), ?(\w++), ?(\w++) in os\.walk\(")
_FUNCTION = re.compile(
    r"(?:def|function|const) (\w++)(?: = (?:async )?(?=\([^()]{0,300}+\) =>))?\(([^()]{0,300}+)\)"
)
_UNPACKING = re.compile(r"\s*+(\w++(?>, ?\w++)++) ?=(?!=)")
_UNPACKING_LOOP = re.compile(r"\s*+for (\w++(?>, ?\w++)++) in ")
_INSTANCES = ("self", "cls", "this")
_MODULES = ("subprocess", "os", "shutil", "asyncio", "path", "pty")
_OWNER = re.compile(r"(\w*)\.$")
_LINE_REACH = 400
_MAX_CALLS = 8
_STEPS_PER_MENTION = 3


class Assigned(Struct):
    start: int
    looped: bool = False
    column: int | None = None
    """Which of the names in `for a, b in ...` the variable is."""


class Listed(Struct):
    """The variable is one entry of each of these lists: `a, b = ...`, or a call's arguments."""

    starts: list[int]
    number: int
    default: int | None = None
    """Where the value starts that a parameter has when a call leaves it out."""


class Walked(Struct):
    """The variable is a folder, or a name in it, from the `os.walk` whose argument starts here."""

    start: int
    is_folder: bool


Binding = Assigned | Listed | Walked


def starts_a_name(bare: str, position: int) -> bool:
    before = bare[position - 1 : position]
    return not (before.isalnum() or before == "_")


def latest_binding(bare: str, name: str, end: int, effort: Effort) -> Binding | None:
    """The last binding of `name` before `end`, in code whose strings are blanked out."""
    # A comprehension names its variable after using it.
    before, head, _ = bare[end : end + 200].partition(f" for {name} in ")
    if head and "\n" not in before:
        return Assigned(end + len(before) + len(head), looped=True)
    effort.spend(end // 8192)
    for mentions in count(1):
        if not name or (end := bare.rfind(name, 0, end)) < 0:
            break
        whole = starts_a_name(bare, end) and starts_a_name(bare, end + len(name) + 1)
        if whole:
            effort.spend(_STEPS_PER_MENTION)
            if binding := _binding_at(bare, name, end, effort):
                return binding
        elif mentions % 16 == 0:
            effort.spend(1)
    return None


def _binding_at(bare: str, name: str, position: int, effort: Effort) -> Binding | None:
    reach = max(position - _LINE_REACH, 0)
    line = max(bare.rfind("\n", reach, position), bare.rfind(";", reach, position), reach - 1) + 1
    limit = position + _LINE_REACH
    if (walk := _WALK.search(bare, line, limit)) and walk.start() < position < walk.end():
        return Walked(walk.end(), is_folder=name == walk[1])
    if (loop := _UNPACKING_LOOP.match(bare, line, limit)) and position < loop.end():
        return Assigned(loop.end(), looped=True, column=bare.count(",", line, position))
    function = _FUNCTION.search(bare, line, limit)
    if function and function.start(2) <= position < function.end(2):
        default = _BINDING.match(bare, position + len(name))
        starts, number = (
            _calls(bare, function, effort),
            bare.count(",", function.start(2), position),
        )
        number -= function[2].startswith(("self", "cls"))
        return Listed(starts, number, default.end() if default else None)
    if (unpacking := _UNPACKING.match(bare, line, limit)) and position < unpacking.end():
        return Listed([unpacking.end()], bare.count(",", line, position))
    if bare.endswith(" as ", 0, position) and (opener := bare.find("with ", line, position)) >= 0:
        return Assigned(opener + len("with "))
    binding = _BINDING.match(bare, position + len(name))
    if binding and "=" in binding[0]:
        return Assigned(binding.end())
    if binding and bare.endswith(_LOOP_HEADS, 0, position):
        return Assigned(binding.end(), looped=True)
    return None


def _calls(bare: str, function: re.Match[str], effort: Effort) -> list[int]:
    """Where the arguments of each call of a function start."""
    effort.spend(len(bare) // 1024)
    calls = re.finditer(rf"{function[1]}\(", bare)
    starts = (cmd.end() for cmd in calls if _is_call_of(function, bare, cmd.start(), effort))
    return list(islice(starts, _MAX_CALLS))


def _is_call_of(function: re.Match[str], bare: str, position: int, effort: Effort) -> bool:
    """`subprocess.run(` is no call of the script's own `run`."""
    if position == function.start(1) or not starts_a_name(bare, position):
        return False
    if not bare.endswith(".", 0, position):
        return True
    effort.spend(1)
    access = _OWNER.search(bare[max(position - 24, 0) : position])
    owner = access[1] if access else ""
    # A method is also called on whatever holds an instance, but not on a module.
    return owner in _INSTANCES or (function[2].startswith(_INSTANCES) and owner not in _MODULES)
