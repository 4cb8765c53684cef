"""The guard's one question: what does this tool call do, and may it?"""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path

from hookd.config.security import SecuritySettings
from hookd.events import Tool
from hookd.guard.disk import Disk
from hookd.guard.findings import Findings
from hookd.guard.globs import normal
from hookd.guard.inspection import Inspection
from hookd.guard.marks import UNKNOWN
from hookd.guard.memory import Memory, RecordedDisk
from hookd.guard.paths.access import PathPolicy
from hookd.guard.paths.own_files import OwnFiles
from hookd.guard.paths.places import Places
from hookd.guard.paths.spelling import Spellings
from hookd.guard.rules.allowance import Allowance
from hookd.guard.rules.project import ProjectRules, Projects, Rulebooks
from hookd.guard.rules.rulebook import Rulebook
from hookd.guard.scope import Scope
from hookd.guard.tool_call import inspect_call, nameable
from hookd.guard.verdict import Verdict
from hookd.paths import Paths


class Guard:
    """Compiles the settings, raising SettingError for a bad one. Threads may share a Guard."""

    def __init__(
        self,
        settings: SecuritySettings,
        paths: Paths,
        records: Sequence[Path] = (),
        disk: Callable[[], Disk] = Disk,
        backed_up: Sequence[Path] = (),
    ) -> None:
        """`records` are the backups and the journal, and `backed_up` is the TELOS folder."""
        self._paths = paths
        self._new_disk = disk
        self._memory = Memory()
        self._home = normal(str(paths.home))
        self._projects = Projects(Rulebook(settings), str(paths.settings))
        self.allowance = Allowance(settings.allow, paths, disk())
        self._own = OwnFiles(paths, disk(), records, backed_up, settings.include)
        self._folder = lru_cache(64)(partial(_folder, self._own.spellings, disk()))

    def inspect(
        self, tool: Tool, cwd: str, env: Mapping[str, str], quota: int | None = None
    ) -> Verdict:
        """By the rules alone: `losses.weigh` takes it from there. `cwd` decides the project.

        Raises OverQuotaError after `quota` steps of work.
        """
        if verdict := self._memory.recall(tool, cwd := self._folder(cwd), env):
            return verdict
        # What fits in a quota is quick anyway.
        disk = RecordedDisk() if self._new_disk is Disk and not quota else self._new_disk()
        places = Places(self._home, cwd, disk)
        rules = self._projects.rules(places.project, cwd, disk, quota)
        policy = PathPolicy(disk, places, self._own, env.get("TMPDIR", ""))
        rulebooks = Rulebooks(
            rules.rulebook, cwd, disk, lambda folder: self._rules(folder, disk, quota).rulebook
        )
        inspection = Inspection(tool, cwd, rulebooks, self.allowance, policy, quota)
        # An agent whose folder is not on this disk sees other files than we do.
        inspection.trail.is_lost = not disk.exists(cwd)
        inspect_call(tool, inspection, Scope((cwd,), env, {"HOME": [self._home]}), self._paths)
        verdict = inspection.findings.verdict(places.project, rules.problem)
        if inspection.files_followed and isinstance(disk, RecordedDisk):
            self._memory.keep(tool, cwd, env, disk.looks, verdict)
        return verdict

    def uninspected(self, why: str, cwd: str) -> Verdict:
        """The verdict on a call that could not be looked at."""
        rules = self._projects.plain
        with contextlib.suppress(Exception):  # Reading a project's may be the thing that failed.
            rules = self.rules_at(cwd)
        findings = Findings(rules.rulebook, self.allowance)
        findings.skip(why)
        return findings.verdict("", rules.problem)

    def rules_at(self, cwd: str, quota: int | None = None) -> ProjectRules:
        """The rules in force in a folder, its project's included. A `quota` reads no file."""
        return self._rules(self._folder(cwd), self._new_disk(), quota)

    def _rules(self, folder: str, disk: Disk, quota: int | None = None) -> ProjectRules:
        return self._projects.rules(Places(self._home, folder, disk).project, folder, disk, quota)


def _folder(spellings: Spellings, disk: Disk, cwd: str) -> str:
    return spellings.anchored(normal(nameable(cwd)), disk) if cwd.startswith("/") else UNKNOWN
