"""From a declared command to the arguments that start it. No event's text becomes code.

A hook runs in the project's directory, and a cloned project's files must not run in its place. So
a relative script is made the plugin's own, and Python is kept from importing the project's modules.
"""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hookd.config.plugins import CommandDeclaration
from hookd.errors import HookdError
from hookd.hosts.hook_formats import FILE_PLACEHOLDER, ROOT_PLACEHOLDER
from hookd.shell import parser, syntax

# Hooks are written for bash, and /bin/sh is dash on some systems.
_SHELL = "/bin/bash" if os.access("/bin/bash", os.X_OK) else "/bin/sh"
_OWN_FOLDER = "CLAUDE_PLUGIN_ROOT|CLAUDE_PLUGIN_DATA|ARAWN_PLUGIN_DIR"
_NAME = f"(?:{_OWN_FOLDER}|CLAUDE_PROJECT_DIR)"
_VARIABLE = re.compile(rf"\$\{{({_NAME})\}}")
_PLACEHOLDER = f"{re.escape(FILE_PLACEHOLDER)}|{re.escape(ROOT_PLACEHOLDER)}"
_INERT_PATH = re.compile(r"[\w/.@+,=:%~ ()\[\]-]*")
"""Inside either kind of quotes, and even if it is read again as a word, it runs nothing."""
_PIECE = re.compile(
    rf"""\\. | "(?:[^"\\]|\\.)*" | (?P<single>'[^']*') | <<.*  # here-documents are left alone
    | (?P<bare>{_VARIABLE.pattern}|\${_NAME}\b|{_PLACEHOLDER})""",
    re.VERBOSE | re.DOTALL,
)
_LEAD_IN = re.compile(
    r"exec|command|env|nice|nohup|time(?:out)?|setsid|uv|run|-.*|\d[\d.]*s?|\w+=.*"
)
_INTERPRETER = re.compile(
    r"(?:.*/)?(?:(?:ba|da|z)?sh|python[\d.]*|node|ruby|perl|php|bun|source|\.)"
)
_SCRIPT_NAME = re.compile(r"[\w./@+ -]*\w\.(?:\w*sh|py|[cm]?js|ts|rb|pl|php)")
_INLINE_CODE = re.compile(r"-|-[A-Za-z]*[cm]")
_SAFE_PATH = "PYTHONSAFEPATH=1"


class _Rewrite(NamedTuple):
    word: str
    replacement: tuple[str, ...]


def arguments(declared: CommandDeclaration, root: Path) -> tuple[str, ...]:
    if not declared.command.strip() or "\0" in "".join((declared.command, *(declared.args or ()))):
        raise HookdError("`command` is empty or holds a NUL; give a command line")
    if declared.args is None:
        return _SHELL, "-c", _quote_variables(_with_changes(declared.command, root))
    words = [declared.command, *declared.args]
    if change := _change_to(words, root):
        at = words.index(change.word)
        words[at : at + 1] = change.replacement
    return tuple(words)


def expanded(argv: tuple[str, ...], env: Mapping[str, str]) -> list[str]:
    """With the plugin variables filled in, unless a shell will read the text and can do that."""
    if "-c" in argv[1:2] and argv[0].endswith("sh"):
        return list(argv)
    return [_VARIABLE.sub(lambda found: env[found[1]], word) for word in argv]


def pasted(argv: Sequence[str], placeholders: Mapping[str, str]) -> list[str]:
    """As Kiro does, with paths in place of placeholders. Raises HookdError if one is not safe."""

    def fill(found: re.Match[str]) -> str:
        path = placeholders.get(found[0], found[0])
        if _INERT_PATH.fullmatch(path) or path == found[0]:
            return path
        if found[0] == ROOT_PLACEHOLDER:  # which is a variable too
            return found[0]
        raise HookdError(f"the file's name is not safe as {found[0]}; read `file_path` from stdin")

    return [re.sub(_PLACEHOLDER, fill, word) for word in argv]


def _with_changes(command: str, root: Path) -> str:
    """The reader gives no positions, so an edit is kept only if reading again shows that it hit."""
    due = list(_changes(command, root))
    for word, replacement in tuple(due):
        spelt = rf"""(?<![\w./$'"-])(['"]?){re.escape(word)}\1(?![\w./-])"""
        for found in re.finditer(spelt, command):
            edited = command[: found.start()] + shlex.join(replacement) + command[found.end() :]
            if len(left := list(_changes(edited, root))) < len(due):
                command, due = edited, left
                break
    return command


def _changes(command: str, root: Path) -> Iterator[_Rewrite]:
    for each in syntax.commands(parser.read(command).body):
        words = [word if isinstance(word, str) else "$" for word in each.words]
        if words[:1] in (["cd"], ["pushd"]):
            return  # from here on, its author has said where paths start
        stdin = [
            r.target for r in each.redirects if r.operator == "<" and isinstance(r.target, str)
        ]
        if change := _change_to(words + stdin, root):
            yield change


def _change_to(words: list[str], root: Path) -> _Rewrite | None:
    start = next((at for at, word in enumerate(words) if not _LEAD_IN.fullmatch(word)), None)
    if start is None:
        return None
    program = words[start]
    if not _INTERPRETER.fullmatch(program):
        return _Rewrite(program, (str(root / program),)) if _is_relative(program, root) else None
    for word in words[start + 1 :] or ["-"]:
        if _INLINE_CODE.fullmatch(word) or word == "$":
            unsafe = "python" in program and word != "$" and _SAFE_PATH not in words
            return _Rewrite(program, ("env", _SAFE_PATH, program)) if unsafe else None
        if word == "-e" and not program.endswith("sh"):
            break
        if _SCRIPT_NAME.fullmatch(word) or "/" in word:
            return None if word[0] in "/$~" else _Rewrite(word, (str(root / word),))
    return None


def _is_relative(word: str, root: Path) -> bool:
    if word.startswith(("/", "$", "~")):
        return False
    return "/" in word or ("." in word and os.path.isfile(root / word))


def _quote_variables(command: str) -> str:
    """Have the shell expand the plugin variables, and never split them at a space."""

    def quote(found: re.Match[str]) -> str:
        # Claude Code fills them in between single quotes too. That text may be code for another
        # shell, so the project's name, which anyone can choose, is left for that shell to expand.
        if found["single"]:
            return re.sub(rf"\$\{{(?:{_OWN_FOLDER})\}}", "'\"\\g<0>\"'", found[0])
        return f'"{found[0]}"' if found["bare"] else found[0]

    return _PIECE.sub(quote, command)
