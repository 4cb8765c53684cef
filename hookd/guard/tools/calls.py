"""Puts a tool's arguments before the rules, as the commands, SQL and paths that they are."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

import msgspec

from hookd.errors import HookdError
from hookd.events import Tool
from hookd.guard.arguments import names
from hookd.guard.tool_names import tool_name
from hookd.guard.tools.shapes import meaning_of
from hookd.guard.tools.table import Keys, Meaning, listed
from hookd.hosts import tools
from hookd.support.text import encodable

# With one of these, a relative path is in a repository or a store somewhere else.
_NOT_ON_THIS_DISK = names("owner repo repository bucket bucket_name project_id drive_id site_id")
_FOLDER_KEYS = "cwd", "workdir", "working_directory", "working_dir", "directory", "project_path"
_INTERPRETERS = {
    **dict.fromkeys(("python", "py"), "python -c"),
    **dict.fromkeys(("javascript", "typescript", "js", "ts", "node"), "node -e"),
    **dict.fromkeys(("shell", "shellscript", "bash", "sh", "zsh"), "sh -c"),
    "ruby": "ruby -e",
    "perl": "perl -e",
    "php": "php -r",
    "sql": "psql -c",
}
_SLOT = re.compile(r"\{(\*?)([\w|]+)(?:\?([^}]+))?\}")
_EXAMPLE = re.compile(r"(?s)((?:mcp_|@)\S+) +(\{.*\})\s*")
_MAX_KEYS = 200


class Deeds(msgspec.Struct, frozen=True):
    """What a call amounts to. False if it is nothing that a rule is about."""

    script: str = ""
    folder: str = ""
    is_remote: bool = False
    sql: list[str] = []
    reads: list[str] = []
    writes: list[str] = []
    edits: list[str] = []
    deletes: list[str] = []
    deletes_much: bool = False

    def __bool__(self) -> bool:
        paths = self.reads or self.writes or self.edits or self.deletes
        return bool(self.script or self.sql or paths or self.deletes_much)


def written_call(text: str) -> Tool:
    """In examples and checks: a command, or `mcp__server__tool {"key": "value"}`."""
    if not (found := _EXAMPLE.fullmatch(text)):
        return tools.shell("", {"command": text})
    try:
        return tools.other(found[1], msgspec.json.decode(encodable(found[2])))
    except msgspec.DecodeError as error:
        raise HookdError(f"the arguments of {found[1]} must be a JSON object: {error}") from None


def deeds_of(tool: Tool) -> Deeds:
    name, arguments = tool_name(tool.name[:200]), _flat(tool.input)
    meanings = listed(name) or [meaning_of(name, arguments)]
    meaning = next((each for each in meanings if each.applies_to(arguments)), Meaning())
    is_here = _NOT_ON_THIS_DISK.isdisjoint(arguments)

    def texts(keys: Keys) -> list[str]:
        return [text for key in keys for text in _strings(arguments.get(key))]

    def paths(keys: Keys) -> list[str]:
        local = (each for each in texts(keys) if is_here or each.startswith(("/", "~")))
        return [each for each in local if not (meaning.remote or re.match("https?://", each))]

    folders, globs = paths(meaning.searches) or ["."], texts(meaning.among)
    found = [os.path.join(folder, glob.removeprefix("**/")) for folder in folders for glob in globs]
    appends = arguments.get("mode") == "append"
    return Deeds(
        script="\n".join(_scripts(meaning, arguments)),
        folder="".join(texts(_FOLDER_KEYS)[:1]),
        is_remote=meaning.remote,
        sql=texts(meaning.sql),
        reads=[unquote(url) for url in texts(("url",)) if url.startswith("file://")]
        + paths(meaning.reads)
        + (found or folders) * bool(meaning.searches),
        writes=[] if appends else paths(meaning.writes),
        edits=paths(meaning.edits + meaning.writes * appends),
        deletes=paths(meaning.deletes),
        deletes_much=meaning.deletes_much,
    )


def text_of(tool: Tool) -> str:
    """What users' expressions are searched in: each value on a line, then all of it as JSON."""
    values = "\n".join(_strings(dict(tool.input)))
    return f"{values}\n{_as_json(tool.input)}"


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _flat(arguments: Mapping[str, object]) -> dict[str, object]:
    """In snake case. Some servers wrap all of them in one more object."""
    inner = [each for each in arguments.values() if isinstance(each, dict)]
    items = (inner[0] if inner and len(arguments) == 1 else arguments).items()
    return {tool_name(key[:80]).whole: value for key, value in list(items)[:_MAX_KEYS]}


def _strings(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        match pending.pop():
            case str(text) if text:
                yield text
            case list(items):
                pending += reversed(items)
            case dict(entries):
                pending += reversed(entries.values())


def _scripts(meaning: Meaning, arguments: Mapping[str, object]) -> Iterator[str]:
    for key in meaning.command:
        texts = list(_strings(arguments.get(key)))
        # A list is one command's words, unless it starts with a whole command.
        scripts = [shlex.join(texts)] if texts and " " not in texts[0] and texts[1:] else texts
        if key == "command" and (more := list(_strings(arguments.get("args")))):
            scripts = [f"{each} {shlex.join(more)}" for each in scripts]
        stdin = "".join(_strings(arguments.get("stdin")))
        yield from (
            f"printf %s {shlex.quote(stdin)} | {each}" if stdin else each for each in scripts
        )
    language = str(arguments.get("language") or arguments.get("language_id") or "python").lower()
    for key in meaning.code if language in _INTERPRETERS else ():
        for code in _strings(arguments.get(key)):
            yield f"{_INTERPRETERS[language]} {shlex.quote(code)}"
            yield from re.findall(r"(?m)^!(\w.*)", code)  # A notebook's way to the shell.
    if meaning.runs:
        yield _SLOT.sub(lambda slot: _fill(slot, arguments), meaning.runs)


def _fill(slot: re.Match[str], arguments: Mapping[str, object]) -> str:
    is_raw, keys, flag = slot.groups()
    value = next(filter(None, map(arguments.get, keys.split("|"))), "")
    if flag:
        return flag if value else ""
    if isinstance(value, dict):
        value = _as_json(value)
    words = list(_strings(value))
    return " ".join(words) if is_raw else shlex.join(words or [""])
