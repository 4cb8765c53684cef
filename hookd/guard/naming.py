"""The name under which a program is known, however it was spelled."""

import os
import re

from hookd.shell.syntax import Parameter, Word

_FAMILY = re.compile(
    r"(python|pypy|perl|ruby|php|pip|node|lua|bash|zsh)[\d.]+|(mkfs|newfs)[._].+"
    r"|g(rm|find|sed|dd|cp|mv|ln|chmod|chown|shred|xargs|timeout|truncate)"
    r"|(.+)@[^@]*"
)
_INSTALLED = re.compile(
    r"(?:/usr(?:/local)?|/opt/homebrew|/snap)?/s?bin|(?:\.\./)*(?:\.?v?env/bin|node_modules/\.bin)"
)


def folder_of(word: str) -> str:
    """Where a program is, if that tells it from its namesakes, as for `billing/manage.py`."""
    folder = os.path.dirname(word.removeprefix("./"))
    return "" if _INSTALLED.fullmatch(folder) else folder


def likely_program(word: Word) -> str:
    """The program that an unknown variable is named after, as in `$GIT` or `"$DOCKER_BIN"`."""
    if len(word) != 1 or not isinstance(word[0], Parameter):
        return ""
    name = re.sub(r"_(?:bin|cmd|exe|path)$", "", word[0].name.lower())
    return "sh" if name == "shell" else name if name.isalpha() else ""


def name_of(word: str) -> str:
    """`/usr/bin/python3.12` is `python`, GNU's `grm` is `rm`, and `prisma@6` is `prisma`."""
    # macOS finds `RM` too, and `=rm` is zsh for the path of rm.
    name = word.rpartition("/")[2].lower().removeprefix("=").removesuffix(".exe")
    family = _FAMILY.fullmatch(name)
    return family[family.lastindex or 0] if family else name
