"""Codex's `apply_patch`: one text that adds, changes, moves and deletes any number of files."""

import os
import re

from msgspec import Struct, field
from msgspec.structs import replace

from hookd.events import Tool
from hookd.hosts import tools
from hookd.shell import parser, syntax

_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
_PROGRAMS = ("apply_patch", "applypatch")
BEGIN = "*** Begin Patch"


class _FilePatch(Struct):
    action: str
    path: str
    moved_to: str = ""
    lines: list[str] = field(default_factory=list)

    def side(self, sign: str) -> str:
        """The text before (`-`) or after (`+`), as far as the patch shows it."""
        return "".join(f"{line[1:]}\n" for line in self.lines if line[:1] in (sign, " ", ""))


def tool(host_name: str, patch: str, folder: str = "") -> Tool:
    """Shaped like Claude Code's tool for the first file; `file_paths` names them all."""
    changes = _changes(patch, folder)
    writes, deletes = _touched(changes)
    first = next((change for change in changes if change.action != "Delete File"), None)
    if first is None:
        one = tools.delete(host_name, deletes[0]) if deletes else tools.edit(host_name, "", "", "")
    elif first.action == "Add File":
        one = tools.write(host_name, first.path, first.side("+"))
    else:
        one = tools.edit(host_name, first.moved_to or first.path, first.side("-"), first.side("+"))
    arguments = {**one.input, "file_paths": [*writes, *deletes], "patch": patch}
    return replace(one, input=arguments, writes=writes, deletes=deletes)


def within(call: Tool) -> Tool:
    """A shell call with the files that its patches name. If it only patches, it is no command."""
    command = call.command or ""
    if BEGIN not in command or not any(program in command for program in _PROGRAMS):
        return call
    script = parser.read(command)
    if not script.unread and (alone := _lone_patch(script.body)):
        folder, patch = alone
        return tool(call.host_name, patch, os.path.join(call.cwd or "", folder))
    changes: list[_FilePatch] = []
    folder = call.cwd or ""
    commands = list(syntax.commands(script.body))
    if not any(each.words[:1] and each.words[0] in _PROGRAMS for each in commands):
        return call
    for each in commands:
        folder = os.path.join(folder, _entered(each))
        # The patch may reach the program through a pipe, so any command may hold it.
        for word in (*each.words, *(redirect.target for redirect in each.redirects)):
            if BEGIN in (patch := _spelling(word)):
                changes += _changes(patch, folder)
    writes, deletes = _touched(changes)
    return replace(call, writes=writes, deletes=deletes)


def _lone_patch(node: syntax.Node) -> tuple[str, str] | None:
    """The folder and text of `[cd FOLDER &&] apply_patch PATCH`, where nothing is expanded."""
    match node:
        case syntax.Sequence([only]):
            return _lone_patch(only)
        case syntax.Sequence([syntax.Command() as first, syntax.Command() as last]):
            if (folder := _entered(first)) and (alone := _lone_patch(last)):
                return folder, alone[1]
        case syntax.Command([program, str(patch)], [], []) if program in _PROGRAMS:
            return "", patch
        case syntax.Command([program], [], [syntax.Redirect("<<" | "<<-" | "<<<", str(patch))]):
            return ("", patch) if program in _PROGRAMS else None
    return None


def _entered(command: syntax.Command) -> str:
    match command:
        case syntax.Command(["cd", str(folder) | (syntax.Bare(folder),)], [], []):
            return folder
    return ""


def _spelling(word: syntax.Word | syntax.Part) -> str:
    """The text, with its variables as they were written."""
    if isinstance(word, tuple):
        return "".join(map(_spelling, word))
    if isinstance(word, syntax.Parameter):
        return f"${word.name}"
    return word if isinstance(word, str) else ""


def _changes(patch: str, folder: str) -> list[_FilePatch]:
    changes: list[_FilePatch] = []
    for line in patch.rstrip().split("\n"):
        # Codex allows space around a header, except where it would begin a line of context.
        is_context = line[:1] == " " and changes and changes[-1].action == "Update File"
        if not is_context and (header := _HEADER.fullmatch(line.strip())):
            path = os.path.join(folder, header[2])
            if header[1] != "Move to":
                changes.append(_FilePatch(header[1], path))
            elif changes:
                changes[-1].moved_to = path
        elif changes:
            changes[-1].lines.append(line)
    return changes


def _touched(changes: list[_FilePatch]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The files written, and those deleted."""
    writes = (c.moved_to or c.path for c in changes if c.action != "Delete File")
    deletes = (c.path for c in changes if c.action == "Delete File" or c.moved_to)
    return tools.paths(dict.fromkeys(writes)), tools.paths(dict.fromkeys(deletes))
