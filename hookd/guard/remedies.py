"""What a rule fires on, in the words of the narrowest allowance for it."""

import contextlib
import json
import os
import shlex
from collections.abc import Callable

from hookd.config.allow import Allowed
from hookd.events import Tool
from hookd.guard.disk import Disk
from hookd.guard.effects import Access
from hookd.guard.marks import SOME, UNKNOWN, legible
from hookd.guard.naming import name_of
from hookd.guard.paths.places import Places
from hookd.guard.rules.options import arguments_of, folder_option
from hookd.guard.scope import Scope
from hookd.guard.trail import Git, Trail
from hookd.paths import is_within
from hookd.support import redact
from hookd.worktree.project import repository_root

FindRemedy = Callable[[str], Allowed]
"""Takes the rule's id. It is only called for a rule that asks."""

_GIT_ON_PATHS = "checkout", "restore", "clean", "checkout-index", "worktree", "submodule"
_COMPOSE_FILES = [f"{a}compose.{b}" for a in ("", "docker-") for b in ("yaml", "yml")]
_SECRET_LENGTHS = range(4, 4096)


class Remedies:
    """Those of one call. What only running it would tell is known by the call's whole text."""

    def __init__(self, tool: Tool, cwd: str, places: Places, disk: Disk, trail: Trail) -> None:
        self._tool, self._places, self._disk, self._trail = tool, places, disk, trail
        self._top = places.project or cwd
        self._cwd = cwd

    def call(self, rule: str, found: str = "") -> Allowed:
        """`found` is what it fired on in a script, which may be edited."""
        tool, project = self._tool, self._from_home(self._top)
        if tool.command is None:
            given = tool.subject or json.dumps(tool.input, ensure_ascii=False, sort_keys=True)
            return Allowed(rule, tool=tool.name, input=legible(given), project=project)
        folder = self._folder(os.path.normpath(os.path.join(self._cwd, tool.cwd or "")))
        command, found = legible(tool.command.strip()), legible(found)
        return Allowed(rule, command, input=found, folder=folder, project=project)

    def path(self, rule: str, access: Access, path: str, scope: Scope) -> Allowed:
        if UNKNOWN in path or SOME in path or scope.is_remote:
            return self.call(rule, path if scope.script else "")
        verb = "chmod" if access in (Access.CHMOD, Access.CHMOD_TREE) else access.split()[0]
        return Allowed(
            rule, path=self._short(path), access=verb, project=self._from_home(self._top)
        )

    def command(self, rule: str, words: list[str], given: str, scope: Scope) -> Allowed:
        """`given` is its input, or the code in which the rule fired."""
        program, args = name_of(words[0]), words[1:]
        # As in `RAILS_ENV=production`, a variable may be what picks the target.
        variables = [f"{name}={scope.text(name)}" for name in sorted(scope.exported)]
        command = shlex.join([*variables, *words])
        folder = os.path.normpath(os.path.join(scope.folder, folder_option(program, args)))
        operands = arguments_of(program, args).operands
        branch = self._pushed_branch(operands, folder) if program == "git" else ""
        known = command + given + folder + branch
        if self._tool.command is None or scope.is_remote or legible(known) != known:
            found = f"{' '.join(words)}\n{given}".strip() if scope.script else ""
            return self.call(rule, _without_secrets(found, scope))
        return Allowed(
            rule,
            _without_secrets(command, scope),
            input=_without_secrets(given.strip(), scope),
            branch=branch,
            folder=self._folder(self._acts_on(program, operands, folder)),
            project=self._from_home(self._top),
        )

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
        if operands[:1] != ["push"] or (operands[2:] and "HEAD" not in " ".join(operands)):
            return ""
        if Git.MOVED_HEAD in self._trail.git:
            return UNKNOWN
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
        home = self._places.home
        return legible(f"~{path[len(home) :]}" if home != "/" and is_within(path, home) else path)


def _without_secrets(text: str, scope: Scope) -> str:
    """Once a variable is filled in, its name no longer tells the redactor what it holds."""
    for name in (*scope.variables, *scope.env) if text else ():
        value = scope.text(name)
        is_used = len(value) in _SECRET_LENGTHS and value in text
        if is_used and redact.redact(f"{name}={value}") == f"{name}={redact.MARK}":
            text = text.replace(value, redact.MARK)
    return text
