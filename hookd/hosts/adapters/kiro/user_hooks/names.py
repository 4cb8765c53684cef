"""What Kiro's engines would call another agent's tool, and which of Kiro's matchers fit it."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import NamedTuple

from hookd.errors import HookdError
from hookd.events import Tool
from hookd.hosts import per_file
from hookd.hosts.dialect import text

V1, V2, V3 = "kiro-v1", "kiro-v2", "kiro-v3"
_MAX_NAME = 200
_MCP = "@mcp"
_TAGS = "shell", "write", "read", "web", "subagent"
_REGEX_CHARACTER = re.compile(r"[|^$.+()\[\]{}\\]")
_LIST_OF_NAMES = re.compile(r"[\w\- ,|]+")


class Names(NamedTuple):
    v1: str
    v2: str
    v3: str
    tag: str = ""
    own: str = ""
    """The calling agent's."""

    def on(self, engine: str) -> str:
        return {V2: self.v2, V3: self.v3}.get(engine, self.v1)


_BY_PURPOSE = {
    "shell": Names("execute_bash", "shell", "execute_bash", "shell"),
    "aws": Names("use_aws", "use_aws", "execute_bash", "shell"),
    "create": Names("fs_write", "write", "fs_write", "write"),
    "replace": Names("fs_write", "write", "str_replace", "write"),
    "append": Names("fs_write", "write", "fs_append", "write"),
    "delete": Names("execute_bash", "shell", "delete_file", "write"),  # V1 and V2 run `rm`
    "read": Names("fs_read", "read", "read_file", "read"),
    "list": Names("fs_read", "read", "list_directory", "read"),
    "glob": Names("glob", "glob", "file_search", "read"),
    "grep": Names("grep", "grep", "grep_search", "read"),
    "fetch": Names("web_fetch", "web_fetch", "web_fetch", "web"),
    "search": Names("web_search", "web_search", "remote_web_search", "web"),
    "subagent": Names("use_subagent", "subagent", "invoke_sub_agent", "subagent"),
}
_PURPOSES = {
    name: purpose
    for purpose, names in {
        "shell": "Bash",
        "aws": "use_aws aws",
        "create": "Write",
        "replace": "Edit MultiEdit NotebookEdit",
        "delete": "Delete",
        "read": "Read",
        "list": "list_directory",
        "glob": "Glob glob file_search",
        "grep": "Grep grep grep_search search_file_content",
        "fetch": "WebFetch web_fetch",
        "search": "WebSearch web_search remote_web_search google_web_search",
        "subagent": "Agent Task use_subagent subagent invoke_sub_agent",
    }.items()
    for name in names.split()
}


def purpose_of(tool: Tool) -> str:
    """Empty for a tool that Kiro has nothing like."""
    if tool.name == "Edit" and not text(tool.input, "old_string"):
        return "append"
    return "list" if tool.name == "Read" and not tool.reads else _PURPOSES.get(tool.name, "")


def names_of(tool: Tool) -> Names:
    name, own = tool.name[:_MAX_NAME], tool.host_name[:_MAX_NAME]
    if purpose := purpose_of(tool):
        return _BY_PURPOSE[purpose]._replace(own=own)
    if name.startswith("@"):
        server, _, rest = name[1:].partition("/")
    elif name.startswith("mcp__"):
        server, _, rest = name[5:].partition("__")
    elif name.startswith("mcp_"):  # a guess, since either part may hold the separator
        server, _, rest = name[4:].rpartition("-")
        if not server or own == name or "_" in server:
            server, _, rest = name[4:].partition("_")
    elif name.startswith("MCP:"):  # Cursor does not name the server
        server, rest = "", name[4:]
    else:
        return Names(name, name, name, own=own)
    return _from_server(server, rest, own)


def possible_names(tool: Tool) -> tuple[Names, ...]:
    """Those of every call that it may amount to, told without reading a patch."""
    if not per_file.is_patch(tool):
        return (names_of(tool),)
    purposes = ["shell"] if tool.command else []
    purposes += ["create", "replace", "append"] if tool.writes else []
    purposes += ["delete"] if tool.deletes else []
    return tuple(_BY_PURPOSE[each]._replace(own=tool.host_name) for each in purposes)


class ToolMatcher:
    """Raises HookdError if the matcher is invalid."""

    def __init__(self, matcher: str, engine: str) -> None:
        self._matcher, self._engine = matcher or "*", engine
        self._search = None
        if engine != V3 and _LIST_OF_NAMES.fullmatch(matcher):
            # Kiro has no lists or regexes here, but plugins written for hookd use them.
            self._search = regex(f"^(?:{re.sub(' *[,|] *', '|', matcher)})$")
        elif _REGEX_CHARACTER.search(matcher):
            self._search = regex(matcher)

    def fits(self, names: Names) -> bool:
        matcher, names = self._matcher, self.settled(names)
        if matcher in ("@builtin", _MCP):
            return (names.tag == _MCP) == (matcher == _MCP)
        if matcher.startswith("@") and not self._search:
            glob = matcher if "/" in matcher else f"{matcher}/*"
            return fnmatchcase(_flat(names.v1), _flat(glob))
        if self._engine == V3:
            ids = [names.v3]
            if matcher in _TAGS:
                return names.tag == matcher
            if matcher in names.v3:  # a plain word is an unanchored regex too
                return True
        else:
            ids = [names.v1, names.v2, names.own, *(["aws"] if names.v1 == "use_aws" else [])]
        search = self._search
        return any(fnmatchcase(each, matcher) or (search and search(each)) for each in ids)

    def settled(self, names: Names) -> Names:
        """Where an agent leaves an MCP server's name unclear, the matcher may tell it."""
        server, slash, _ = self._matcher[1:].partition("/")
        is_clear = names.own.startswith(("@", "mcp__"))
        if names.tag != _MCP or is_clear or not self._matcher.startswith("@"):
            return names
        if names.v1.startswith("@/"):
            return _from_server(server, names.v1[2:], names.own) if slash else names
        if names.v3.startswith(_flat(f"mcp_{server}_")):
            return _from_server(server, names.v1[len(f"@{server}/") :], names.own)
        return names


def regex(matcher: str) -> Callable[[str], object]:
    try:
        return re.compile(matcher).search
    except (re.error, OverflowError, RecursionError) as error:
        raise HookdError(
            f"`matcher` is not a valid regular expression ({error}); in one, `.*` is any text"
        ) from None


def _from_server(server: str, tool: str, own: str) -> Names:
    spelt = f"@{server}/{tool}"
    return Names(spelt, spelt, _flat("_".join(filter(None, ("mcp", server, tool)))), _MCP, own)


def _flat(name: str) -> str:
    return name.replace("-", "_")
