"""The guard's two questions: may this command run, and may this file be touched?"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType

from hookd.config.security import SecuritySettings
from hookd.guard.follow.walker import Walker
from hookd.guard.inspection import Inspection
from hookd.guard.marks import UNKNOWN
from hookd.guard.paths.own_files import OwnFiles
from hookd.guard.paths.places import Places, normal
from hookd.guard.rules.allowance import Allowance
from hookd.guard.rules.project import ProjectRules, Projects
from hookd.guard.rules.rulebook import Rulebook
from hookd.guard.scope import Scope
from hookd.guard.verdict import Access, Verdict
from hookd.paths import Paths

_NO_ENVIRONMENT: Mapping[str, str] = MappingProxyType({})


class Guard:
    """Compiles the settings, raising SettingError for a bad one. Threads may share a Guard."""

    def __init__(
        self, settings: SecuritySettings, paths: Paths, records: Iterable[Path] = ()
    ) -> None:
        """`records` are the backups and the journal, where other settings have moved them."""
        self._paths = paths
        self._home = normal(str(paths.home))
        self._projects = Projects(Rulebook(settings), str(paths.settings))
        self._allowance = Allowance(settings.allow, paths)
        self._own = OwnFiles(paths, records)

    def judge_command(
        self,
        command: str,
        cwd: str,
        *,
        tool_cwd: str | None = None,
        env: Mapping[str, str] = _NO_ENVIRONMENT,
    ) -> Verdict:
        """`cwd` decides the project; the command starts in `tool_cwd` if there is one."""
        inspection, scope, problem = self._begin(cwd, env)
        if tool_cwd:
            scope.folders = inspection.resolve_all(self._spelling(tool_cwd), scope)
        command = _nameable(command)
        Walker(inspection).inspect(command, scope)
        inspection.findings.match_patterns(command)
        return inspection.findings.verdict(inspection.places.project, problem)

    def judge_file(self, access: Access, path: str, cwd: str) -> Verdict:
        """Judges a file tool's access to `path`, as the model wrote it."""
        inspection, scope, problem = self._begin(cwd, _NO_ENVIRONMENT)
        path = self._spelling(path)
        if access is Access.DELETE and _may_be_folder(
            inspection.resolve(path, scope.folder, scope)
        ):
            access = Access.DELETE_TREE
        inspection.touch(access, path, scope)
        return inspection.findings.verdict(inspection.places.project, problem)

    def rules_at(self, cwd: str) -> ProjectRules:
        """The rules in force in a folder, its project's included."""
        return self._projects.rules(Places(self._home, _folder(cwd)).project)

    def _begin(self, cwd: str, env: Mapping[str, str]) -> tuple[Inspection, Scope, str]:
        cwd = _folder(cwd)
        places = Places(self._home, cwd)
        rules = self._projects.rules(places.project)
        temp_folder = env.get("TMPDIR", "")
        inspection = Inspection(rules.rulebook, self._allowance, self._own, places, temp_folder)
        return inspection, Scope((cwd,), env, {"HOME": [self._home]}), rules.problem

    def _spelling(self, path: str) -> str:
        return self._paths.resolve(_nameable(path).removeprefix("file://"), "")


def _nameable(text: str) -> str:
    """Without NULs and lone surrogates, which system calls refuse."""
    text = text.replace("\0", "")
    return text if text.isascii() else text.encode(errors="replace").decode()


def _folder(cwd: str) -> str:
    return normal(_nameable(cwd)) if cwd.startswith("/") else UNKNOWN


def _may_be_folder(path: str) -> bool:
    if os.path.lexists(path):
        return os.path.isdir(path) and not os.path.islink(path)
    return not os.path.splitext(path)[1]
