"""A call that touches several files, as the calls that would touch one each."""

import re

from msgspec.structs import replace

from hookd.events import Tool
from hookd.hosts import tools
from hookd.hosts.adapters import patch
from hookd.hosts.dialect import text

_NEXT_FILE = re.compile(r"^(?=\*\*\* (?:Add|Update|Delete) File: )", re.MULTILINE)


def is_patch(tool: Tool) -> bool:
    """Whether it is one, or is a command that applies one."""
    return bool(tool.writes or tool.deletes) and ("patch" in tool.input or bool(tool.command))


def split(tool: Tool) -> list[Tool]:
    """One call for each file of a patch, after the command that holds it, if one does."""
    if not is_patch(tool):
        return [tool]
    pieces = _NEXT_FILE.split(tool.command or text(tool.input, "patch"))
    parts = (patch.tool(tool.host_name, piece) for piece in pieces)
    by_path = {part.writes[0]: part for part in parts if part.writes}
    calls = [_written(tool.host_name, path, by_path) for path in tool.writes]
    calls += [tools.delete(tool.host_name, path) for path in tool.deletes]
    calls = [replace(call, response=tool.response, failure=tool.failure) for call in calls]
    return [tool, *calls] if tool.command else calls


def _written(host_name: str, path: str, by_path: dict[str, Tool]) -> Tool:
    spelt = path  # The patch may have been applied in a folder, which `path` starts with.
    while spelt and spelt not in by_path:
        spelt = spelt.partition("/")[2]
    part = by_path.get(spelt) or tools.edit(host_name, path, "", "")
    arguments = {key: part.input[key] for key in part.input if key not in ("patch", "file_paths")}
    return replace(part, input=arguments | {"file_path": path}, writes=(path,), deletes=())
