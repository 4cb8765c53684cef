"""From a declared command to the arguments that start it. No text of an event enters them."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from hookd.config.plugins import CommandDeclaration
from hookd.errors import HookdError

# Hooks are written for bash, and /bin/sh is dash on some systems.
_SHELL = "/bin/bash" if os.access("/bin/bash", os.X_OK) else "/bin/sh"
_NAME = "(?:CLAUDE_PLUGIN_ROOT|CLAUDE_PLUGIN_DATA|CLAUDE_PROJECT_DIR|ARAWN_PLUGIN_DIR)"
_VARIABLE = re.compile(rf"\$\{{({_NAME})\}}")
_PIECE = re.compile(
    rf"""\\. | "(?:[^"\\]|\\.)*" | (?P<single>'[^']*')
    | (?P<bare>{_VARIABLE.pattern}|\${_NAME}\b)""",
    re.VERBOSE | re.DOTALL,
)
_INTERPRETER = r"(?:\S*/)?(?:(?:ba|da|z)?sh|python[\d.]*|node|ruby|perl|php|bun|source|uv\ run|\.)"
_LEAD_IN = (
    r"\w+=[^\s(`]* | if|then|elif|else|while|until|do|!|\{ | exec|command|env|nice|nohup|time"
    r"| setsid | timeout\s+\S+"
)
_WORD = re.compile(
    rf"""(?P<before>
        (?P<first>(?:^|[;&|\n(`])\s* (?:(?:{_LEAD_IN})\s+)*
            (?P<run>(?:{_INTERPRETER}\s+(?:-[uBIeE]+\s+)*)*))
        | (?<=[\s<])
      ) (?P<quote>["']?) (?P<path>[\w.][\w./@+-]*) (?P=quote) (?=[\s;&|)<>`]|$)
    | '[^']*' | "(?:[^"\\]|\\.)*" | \\. | \$\(\(.*?\)\)  # text and sums are passed over
    """,
    re.VERBOSE | re.DOTALL,
)
_SCRIPT_NAME = re.compile(r"[\w./@+ -]*\w\.(?:\w*sh|py|[cm]?js|ts|rb|pl|php)")
# Run like this, Python looks for modules in the directory first, even for `json`.
_PYTHON_WITHOUT_FILE = re.compile(r"\bpython[\d.]*\s+(?:-\w+\s+)*(?:-\w*[cm]\b|-\s|<)")


def arguments(declared: CommandDeclaration, root: Path) -> tuple[str, ...]:
    if not declared.command.strip() or "\0" in "".join((declared.command, *(declared.args or ()))):
        raise HookdError("`command` is empty or holds a NUL; give a command line")
    if declared.args is not None:
        program, *rest = declared.command, *declared.args
        if rest and re.fullmatch(_INTERPRETER, program, re.VERBOSE) and _is_script(rest[0], root):
            rest[0] = str(root / rest[0])
        return str(root / program) if _is_program(program, root) else program, *rest
    return _SHELL, "-c", _quote_variables(_anchor_scripts(declared.command, root))


def expanded(argv: tuple[str, ...], env: Mapping[str, str]) -> list[str]:
    """With the plugin variables filled in, unless a shell will read the text and can do that."""
    if "-c" in argv[1:2] and argv[0].endswith("sh"):
        return list(argv)
    return [_VARIABLE.sub(lambda found: env[found[1]], word) for word in argv]


def environment(argv: tuple[str, ...]) -> dict[str, str]:
    return {"PYTHONSAFEPATH": "1"} if _PYTHON_WITHOUT_FILE.search(" ".join(argv)) else {}


def _anchor_scripts(command: str, root: Path) -> str:
    """Make a relative script the plugin's. A hook runs in the project, whose files must not run."""

    def anchor(found: re.Match[str]) -> str:
        path = found["path"]
        if not path:
            return found[0]
        if found["first"] is None:  # an argument, which may just as well name the project's data
            is_own = bool(_SCRIPT_NAME.fullmatch(path)) and os.path.isfile(root / path)
        else:
            is_own = (_is_script if found["run"] else _is_program)(path, root)
        return found["before"] + shlex.quote(str(root / path)) if is_own else found[0]

    return _WORD.sub(anchor, command)


def _is_program(word: str, root: Path) -> bool:
    if word.startswith(("/", "$", "~")):
        return False
    return "/" in word or ("." in word and os.path.isfile(root / word))


def _is_script(word: str, root: Path) -> bool:
    return _is_program(word, root) or bool(_SCRIPT_NAME.fullmatch(word) and word[0] != "/")


def _quote_variables(command: str) -> str:
    """Have the shell expand the plugin variables wherever they stand, and never split them."""

    def quote(found: re.Match[str]) -> str:
        if found["single"]:
            return _VARIABLE.sub("'\"\\g<0>\"'", found[0])
        return f'"{found[0]}"' if found["bare"] else found[0]

    return _PIECE.sub(quote, command)
