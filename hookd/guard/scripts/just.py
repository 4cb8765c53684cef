"""The recipes that `just` would run."""

import os
import re
import textwrap
from functools import partial

from msgspec import Struct

from hookd.guard.arguments import Arguments, names
from hookd.guard.invocation import Invocation
from hookd.guard.marks import UNKNOWN
from hookd.guard.scripts.reading import follow_file, nearest

_VALUED = names("-f --justfile -d --working-directory --shell --dotenv-path --color")
_RUN_NOTHING = names("-n -s --show -l --list --summary --dump --evaluate --fmt")
_NAMES = "justfile", "Justfile", ".justfile", "JUSTFILE"
_QUOTED = r"""(?:"[^"\n]*"|'[^'\n]*')"""
_VARIABLE = re.compile(rf"(?m)^(?:export +)?([\w-]+) *:= *({_QUOTED}) *(?:#.*)?$")
_ALIAS = re.compile(r"(?m)^alias +([\w-]+) *:= *([\w-]+)")
_RECIPE = re.compile(
    rf"(?m)^@?([A-Za-z_][\w-]*+)((?>{_QUOTED}|[^:\n\"'])*+):(?!=)(.*)\n((?>[ \t].*\n|\n)*+)"
)
_PARAMETER = re.compile(rf"([+*]?)\$?([\w-]+)(?:=({_QUOTED}|\S+))?")
_NEED = re.compile(rf"#.*|\(\s*+([\w-]++)((?>{_QUOTED}|[^()]){{0,300}}+)\)|([\w-]++)")
_ARGUMENT = re.compile(rf"{_QUOTED}|[^\s'\"]++")


class _Recipe(Struct):
    parameters: str
    needs: str
    body: str


def just(cmd: Invocation) -> None:
    arguments = Arguments(cmd.args, _VALUED, in_order=True)
    if arguments.has(*_RUN_NOTHING) or arguments.only_describes():
        return
    if file := arguments.value("-f", "--justfile") or nearest(cmd, _NAMES):
        path = cmd.path(file)
        folder = arguments.value("-d", "--working-directory") or os.path.dirname(path)
        follow_file(cmd.elsewhere(folder), path, partial(_run, words=arguments.operands))


def _run(cmd: Invocation, text: str, words: list[str]) -> None:
    recipes = {name: _Recipe(*rest) for name, *rest in _RECIPE.findall(text + "\n")}
    variables = {name: value[1:-1] for name, value in _VARIABLE.findall(text)}
    variables["justfile_directory()"] = cmd.scope.folder
    words, aliases = list(words), dict(_ALIAS.findall(text))
    while words and "=" in words[0]:
        name, _, variables[name] = words.pop(0).partition("=")
    words = words or list(recipes)[:1]
    while words:
        name = words.pop(0)
        _cook(cmd.reading(""), aliases.get(name, name), words, recipes, variables)


def _cook(
    cmd: Invocation,
    name: str,
    words: list[str],
    recipes: dict[str, _Recipe],
    variables: dict[str, str],
) -> None:
    """Takes the recipe's arguments from `words`, and the recipe from `recipes`."""
    if not (recipe := recipes.pop(name, None)):
        return
    values = dict(variables)
    for many, parameter, default in _PARAMETER.findall(recipe.parameters):
        taken = words[: None if many else 1]
        del words[: len(taken)]
        is_literal = default[:1] in ("'", '"') or (many and not default)
        values[parameter] = " ".join(taken) or (
            default[1:-1] if is_literal else variables.get(default, UNKNOWN)
        )
    for called, arguments, plain in _NEED.findall(recipe.needs):
        given = [
            each[1:-1] if each[0] in "'\"" else values.get(each, each)
            for each in _ARGUMENT.findall(arguments)
        ]
        _cook(cmd, called or plain, given, recipes, variables)
    body = textwrap.dedent(recipe.body).strip()
    body = re.sub(r"\{\{([^{}]*+)\}\}", lambda slot: values.get(slot[1].strip(), UNKNOWN), body)
    if body.startswith("#!"):
        cmd.reading(body).run([*body[2:200].partition("\n")[0].split(), "/dev/stdin"])
    else:
        for line in body.replace("\\\n", " ").split("\n"):
            cmd.run_script(line.lstrip("@-"))
