"""What a rule fires on, in the words of the narrowest allowance for it."""

import contextlib
import json
import os
import re
import shlex
from collections.abc import Callable, Sequence
from functools import cached_property

from msgspec.structs import replace

from hookd.config.allow import Allowed
from hookd.events import Tool
from hookd.guard.effects import Access
from hookd.guard.marks import SOME, UNKNOWN, legible
from hookd.guard.naming import folder_of, name_of
from hookd.guard.paths.access import PathPolicy
from hookd.guard.rules.options import arguments_of, folder_option
from hookd.guard.rules.remedy import Remedy
from hookd.guard.scope import Scope
from hookd.guard.steering import switches_context
from hookd.guard.trail import Git, Trail
from hookd.paths import from_home
from hookd.worktree.project import repository_root

FindRemedy = Callable[[str], Remedy]
"""Takes the rule's id. It is only called for a rule that asks."""

_GIT_ON_PATHS = "checkout", "restore", "clean", "checkout-index", "worktree", "submodule"
_COMPOSE_FILES = [f"{a}compose.{b}" for a in ("", "docker-") for b in ("yaml", "yml")]
_MAY_BE_HEAD = re.compile(f"HEAD|@|{UNKNOWN}")
_SET_BY_THE_SHELL = "HOME", "OLDPWD", "_"
_SET_BY_A_VENV = "VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "PATH", "PS1", "PYTHONHOME"


class Remedies:
    """Those of one call. What only running it would tell is known by the call's whole text."""

    def __init__(
        self, tool: Tool, cwd: str, policy: PathPolicy, trail: Trail, commands: list[list[str]]
    ) -> None:
        """`commands` grows as the call is followed."""
        self._tool, self._cwd, self._trail, self._commands = tool, cwd, trail, commands
        self._places, self._disk, self._paths = policy.places, policy.disk, policy.own.paths
        self._top = self._places.project or cwd
        self._switches: list[list[str]] = []
        self._looked_at = 0

    def call(self, rule: str, found: str = "", branch: str = "") -> Remedy:
        """`found` is what it fired on beyond the call's text, as in a script that may be edited."""
        tool, text, found = self._tool, self._text, legible(found)
        entry = Allowed(rule, branch=branch, project=self._from_home(self._top))
        if tool.command is None:
            entry = replace(entry, tool=tool.name, input=f"{text}\n{found}" if found else text)
        else:
            folder = self._folder(os.path.normpath(os.path.join(self._cwd, tool.cwd or "")))
            entry = replace(entry, command=text, input=found, folder=folder)
        return Remedy(entry, self._paths, text, (found,) if found else ())

    def path(self, rule: str, access: Access, path: str, scope: Scope) -> Remedy:
        if UNKNOWN in path or SOME in path or scope.is_remote:
            return self.picked(rule, path, scope)
        verb = "chmod" if access in (Access.CHMOD, Access.CHMOD_TREE) else access.split()[0]
        project = self._from_home(self._top)
        return Remedy(
            Allowed(rule, path=self._short(path), access=verb, project=project), self._paths
        )

    def picked(self, rule: str, path: str, scope: Scope) -> Remedy:
        """For a path that stands for files which the call picks as it runs."""
        return self.call(rule, path if scope.script else "")

    def command(
        self, rule: str, words: list[str], given: str, scope: Scope, wrappers: Sequence[list[str]]
    ) -> Remedy:
        """`given` is its input, or the code in which the rule fired."""
        program, args, given = name_of(words[0]), words[1:], given.strip()
        folder = os.path.normpath(os.path.join(scope.folder, folder_option(program, args)))
        if program in ("terraform", "tofu"):  # It is all the same as a `cd`.
            args = [word for word in args if not word.startswith("-chdir=")]
        variables = _variables(scope)
        assigned = (f"{name}={shlex.quote(value)}" for name, value in variables.items())
        command = " ".join([*assigned, shlex.join([self._program(words[0], scope), *args])])
        operands = arguments_of(program, args).operands
        is_git_here = program == "git" and not scope.is_remote
        branch = self._pushed_branch(operands, folder) if is_git_here else ""
        steering = [*self._earlier_switches(), *wrappers]
        parts = given, *args, *variables.values(), *(it for each in steering for it in each[1:])
        known = command + given + folder
        is_unsure = legible(known) != known or (branch and Git.MOVED_HEAD in self._trail.git)
        if steering or is_unsure or scope.is_remote or self._tool.command is None:
            pieces = (piece for part in parts for piece in legible(part).split("…"))
            is_all_said = not scope.script and all(each in self._text for each in pieces)
            found = "\n".join([*map(shlex.join, steering), command, given])
            return self.call(rule, "" if is_all_said else found, branch)
        entry = Allowed(
            rule,
            command,
            input=given,
            branch=branch,
            folder=self._folder(self._acts_on(program, operands, folder)),
            project=self._from_home(self._top),
        )
        return Remedy(entry, self._paths, self._text, parts)

    @cached_property
    def _text(self) -> str:
        tool = self._tool
        if tool.command is not None:
            return legible(tool.command.strip())
        return legible(tool.subject or json.dumps(tool.input, ensure_ascii=False, sort_keys=True))

    def _program(self, word: str, scope: Scope) -> str:
        """By its name if it is installed, and else by its path from where it runs."""
        if self._places.in_project(word) and self._places.in_project(scope.folder):
            word = os.path.relpath(word, scope.folder)
        folder = folder_of(word)
        is_on_path = folder.startswith("/") and folder in scope.env.get("PATH", "").split(":")
        return name_of(word) if is_on_path or not folder else word.removeprefix("./")

    def _earlier_switches(self) -> list[list[str]]:
        unseen = self._commands[self._looked_at : -1]
        self._looked_at += len(unseen)
        self._switches += filter(switches_context, unseen)
        return self._switches

    def _acts_on(self, program: str, operands: list[str], folder: str) -> str:
        """Git and Compose do the same from any folder below theirs. Terraform does not."""
        if program == "git" and "".join(operands[:1]) not in _GIT_ON_PATHS:
            return repository_root(folder, self._places.home, self._disk.exists) or folder
        is_compose = program.endswith("-compose") or operands[:1] == ["compose"]
        names_a_file = any(each.endswith((".yml", ".yaml")) for each in operands)
        while is_compose and not names_a_file and folder.startswith(f"{self._top}/"):
            if any(self._disk.exists(f"{folder}/{name}") for name in _COMPOSE_FILES):
                break
            folder = os.path.dirname(folder)
        return folder

    def _pushed_branch(self, operands: list[str], folder: str) -> str:
        refs = " ".join(operands[2:])
        if operands[:1] != ["push"] or (refs and not _MAY_BE_HEAD.search(refs)):
            return ""
        root = repository_root(folder, self._places.home, self._disk.exists)
        with contextlib.suppress(OSError):
            git = f"{root}/.git"
            if self._disk.is_file(git):  # a linked worktree
                git = os.path.join(root, self._line(git).removeprefix("gitdir: "))
            return self._line(f"{git}/HEAD").removeprefix("ref: refs/heads/")
        return ""

    def _line(self, path: str) -> str:
        return self._disk.read(path, 4096).decode(errors="replace").strip()

    def _folder(self, folder: str) -> str:
        return "" if folder == self._top else self._short(folder)

    def _short(self, path: str) -> str:
        if self._places.in_project(path):
            inside = path[len(self._top) + 1 :] or "."
            return legible(f"./{inside}" if inside.startswith("~") else inside)
        return self._from_home(path)

    def _from_home(self, path: str) -> str:
        return legible(from_home(path, self._places.home))


def _variables(scope: Scope) -> dict[str, str]:
    """Those that the call sets. As in `RAILS_ENV=production`, one may be what picks the target."""
    inherited = (scope.variables.keys() & scope.env.keys()).difference(_SET_BY_THE_SHELL)
    names = scope.exported | inherited
    if "VIRTUAL_ENV" in scope.variables:
        names = names.difference(_SET_BY_A_VENV)
    return {name: scope.text(name) for name in sorted(names)}
