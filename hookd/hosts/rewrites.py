"""From a hook's version of a tool's input, in the common keys, to the host's own arguments."""

from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from hookd.events import Event, Tool
from hookd.hosts.dialect import Dialect, Payload, arguments_in

_MAX_KEYS = 16
_PATCH = "patch"
"""A patch's other keys, and which tool it counts as, are only read from this one."""


class Rewrite(NamedTuple):
    arguments: Payload
    """For the host."""
    tool: Tool
    """The call that they make."""
    left_out: tuple[str, ...] = ()
    """Keys that the hook added, and that this host's call does not have."""


class NoSuchKey(Exception):
    """A change that the host's arguments cannot express. The message is the common key."""


def rewrite(dialect: Dialect, event: Event, wanted: Payload) -> Rewrite:
    """Raises NoSuchKey: half of a rewrite could do what nobody meant."""
    tool = event.tool
    assert tool
    arguments = arguments_in(event.payload) or tool.input

    for key in ("command", "file_path"):
        if isinstance(tool.input.get(key), str) and not isinstance(wanted.get(key, ""), str):
            raise NoSuchKey(key)

    def read(candidate: Payload) -> Tool:
        found = dialect.read_tool(tool.host_name, candidate)
        return replace(found, cwd=found.cwd or tool.cwd)

    # With the host's own keys, a hook also says what to leave out, as it would have in that host.
    if arguments == tool.input and (dialect.has_common_keys or not tool.subject):
        is_whole = read(wanted).subject or not tool.subject
        arguments = wanted if is_whole else {**arguments, **wanted}
        return Rewrite(arguments, read(arguments))
    changed = [key for key in wanted if key in tool.input and wanted[key] != tool.input[key]]
    for key in [_PATCH] if _PATCH in changed else changed:
        # The adapter says how its keys are read, and so, by trying each, how they are written.
        names = [key] if key in arguments else islice(arguments, _MAX_KEYS)
        tried = (
            {**arguments, name: wanted[key]} for name in names if name not in dialect.fixed_keys
        )
        fitting = next((each for each in tried if _has(read(each), tool, key, wanted[key])), None)
        if fitting is None:
            raise NoSuchKey(key)
        arguments = fitting
    return Rewrite(
        arguments, read(arguments), tuple(key for key in wanted if key not in tool.input)
    )


def _has(candidate: Tool, tool: Tool, key: str, value: object) -> bool:
    return candidate.input.get(key) == value and (candidate.name == tool.name or key == _PATCH)
