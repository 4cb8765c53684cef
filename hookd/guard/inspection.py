"""The state of judging one command line or one file operation."""

import os

from hookd.events import Tier
from hookd.guard.effort import Effort
from hookd.guard.findings import Findings
from hookd.guard.follow.expansion import expand_tilde
from hookd.guard.marks import UNKNOWN, UNTRACKED
from hookd.guard.paths.access import PathPolicy, through_links
from hookd.guard.paths.own_files import OwnFiles
from hookd.guard.paths.places import Places, is_glob, normal
from hookd.guard.rules.allowance import Allowance
from hookd.guard.rules.rulebook import Rulebook
from hookd.guard.scope import Scope
from hookd.guard.verdict import Access

_ACTS_ON_THE_LINK = (Access.DELETE, Access.DELETE_TREE, Access.MOVE)
_DELETES_ALL = ("files.delete-project", "files.find-delete")


class Inspection:
    def __init__(
        self, rulebook: Rulebook, allowance: Allowance, own: OwnFiles, places: Places, temp: str
    ) -> None:
        self.rulebook = rulebook
        self.allowance = allowance
        self.own = own
        self.places = places
        self.policy = PathPolicy(places, own, temp)
        self.findings = Findings(rulebook)
        self.effort = Effort()
        self.written: dict[str, str] = {}
        """The text of files that the command line writes, in case it goes on to run them."""
        self.git_aliases: dict[str, str] = {}
        self._judged: set[tuple[Access, str, bool, Tier, str]] = set()

    def resolve(self, spelling: str, folder: str, scope: Scope) -> str:
        # A quoted tilde is still meant as the home, unless something here really has that name.
        if spelling.startswith("~") and not os.path.lexists(f"{folder}/~"):
            spelling = expand_tilde(spelling, scope)
        elif spelling[1:3] in (":/", ":\\"):  # A Windows drive, as WSL mounts it.
            spelling = f"/mnt/{spelling[0].lower()}" + spelling[2:].replace("\\", "/")
        return normal(spelling if spelling.startswith(("/", UNKNOWN)) else f"{folder}/{spelling}")

    def resolve_all(self, spelling: str, scope: Scope) -> tuple[str, ...]:
        """What `spelling` names from each folder that the shell may be in."""
        return tuple({self.resolve(spelling, each, scope): None for each in scope.folders})

    def touch(
        self,
        access: Access,
        spelling: str,
        scope: Scope,
        lifted: Tier = Tier.PASS,
        spared: str = "",
    ) -> None:
        """Judges an access to a path, both as written and where its links lead."""
        if spelling in ("", "-", "/dev/null"):
            return
        self.effort.spend(1)
        if lifted is Tier.BLOCK and not spelling.startswith(("/", "~")):
            lifted = Tier.CONFIRM  # The user allowed these words, not every folder they may run in.
        follow_last = access not in _ACTS_ON_THE_LINK or spelling.endswith(("/", "/."))
        for path in map(scope.on_host, self.resolve_all(spelling, scope)):
            if (access, path, follow_last, lifted, spared) in self._judged:
                continue
            self._judged.add((access, path, follow_last, lifted, spared))
            self.effort.spend((12 if is_glob(path) else 2) + len(path) // 32)
            self._judge(access, path, lifted, spared)
            if (real := self._real(path, follow_last=follow_last)) != path:
                self._judge(access, real, lifted, spared)

    def _real(self, path: str, *, follow_last: bool) -> str:
        if not path.startswith("/") or path.startswith(("/dev/", "/proc/")):
            return path
        trusted = self.places.project if self.places.in_project(path) else self.places.home
        try:
            return through_links(path, trusted, follow_last=follow_last)
        except ValueError:  # No file can have this name.
            return path

    def _judge(self, access: Access, path: str, lifted: Tier, spared: str) -> None:
        if untracked := UNTRACKED in path:
            path = path.replace(UNTRACKED, "")
        self.findings.paths[access, path] = None
        for broken in self.policy.broken_rules(access, path):
            rule_id = "git.clean" if untracked and broken in _DELETES_ALL else broken
            if rule_id != spared:
                self.findings.report(rule_id, path, max(lifted, self.allowance.of_path(path)))
