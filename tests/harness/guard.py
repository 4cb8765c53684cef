"""Putting a command or a file operation to a guard. Nothing is ever run."""

from hookd.events import Tool
from hookd.guard.effects import Access

_FIELDS = {Access.READ: "reads", Access.WRITE: "writes", Access.DELETE: "deletes"}


def judge(guard, command, cwd, *, tool_cwd=None, env=None, quota=None):
    tool = Tool(name="Bash", host_name="shell", command=command, cwd=tool_cwd)
    return guard.inspect(tool, cwd, env or {}, quota)


def judge_file(guard, access, path, cwd):
    tool = Tool(name=access.title(), host_name="file", **{_FIELDS[access]: (path,)})
    return guard.inspect(tool, cwd, {})
