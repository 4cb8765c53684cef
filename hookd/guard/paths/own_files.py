"""hookd's own files, which an agent must leave alone."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from hookd.guard.disk import Disk
from hookd.guard.effects import WHOLE_TREE, Access
from hookd.guard.globs import above_picks, could_be, covers, is_glob, normal, picks_of, reaches_into
from hookd.guard.paths.places import Places
from hookd.guard.paths.spelling import Spellings
from hookd.hosts import HOSTS
from hookd.paths import Paths, is_within
from hookd.relay import PROGRAMS

INCLUDED = "self.included"
_AGENT_SETTINGS = tuple(f"/{name}" for host in HOSTS.values() for name in host.file_names)
_MAX_SETTINGS_BYTES = 1 << 20
_ROTATED = re.compile(r"\.\d+\.\d\w*Z\.jsonl$")
_FIRST_ROTATION = "000001.20260101T000000Z.jsonl"
_IN_PROJECT = (
    "/.kiro/config/hooks.yaml",
    *(f"/{name}" for host in HOSTS.values() for name in host.project_files),
)
# What file managers, editors and Python leave behind. hookd keeps nothing under such a name.
LITTER = ("/.DS_Store", "/._*", "/Thumbs.db", "/__pycache__", ".pyc", ".swp", "/*~")


class OwnFiles:
    def __init__(
        self,
        paths: Paths,
        disk: Disk,
        more_records: Sequence[Path] = (),
        backed_up: Sequence[Path] = (),
        included: Sequence[str] = (),
    ) -> None:
        self._backed_up = tuple(f"{each}/" for path in backed_up for each in _spellings(path, disk))
        home = str(paths.home)
        self.socket = normal(str(paths.socket))
        self.paths = paths
        self.keys = normal(str(paths.audit_key)), normal(str(paths.undo_key))
        self.telos = normal(str(paths.telos))
        self._kiro = _spellings(paths.kiro, disk)
        folders = (paths.executables, f"{home}/.local/bin", "/usr/local/bin")
        # systemd lays the files in the `.d` folders over the units.
        units = ("service", "socket", "service.d", "socket.d")
        groups: dict[str, tuple[Path | str, ...]] = {
            "self.records": (*paths.records, *more_records, paths.socket),
            "self.settings": (paths.settings,),
            "self.registration": (
                *(path for host in HOSTS.values() for path in host.own_files(paths)),
                *(paths.systemd_units / f"hookd.{unit}" for unit in units),
                paths.launchd_plist,
            ),
            "self.program": (
                paths.package,
                paths.launcher,
                *(f"{bin}/{name}" for bin in folders for name in PROGRAMS),
            ),
            "self.other-agents": tuple(
                f"{home}/{each}" for host in HOSTS.values() for each in host.shared_files
            ),
        }
        self._rules = {
            spelling: rule
            for rule, members in groups.items()
            for member in members
            for spelling in _spellings(member, disk)
        }
        for spelling in (each for path in included for each in _spellings(path, disk)):
            if not disk.is_folder(spelling):  # A mistyped include must not lock a whole folder.
                self._rules.setdefault(spelling, INCLUDED)
        self._prefixes = tuple(self._rules)
        known = (home, self.telos, *(each[:-1] for each in self._backed_up), *self.keys)
        self.spellings = Spellings([*self._rules, *known], [*_IN_PROJECT, *_AGENT_SETTINGS])
        # A journal that has been moved is rotated where it lies, among the user's other files.
        self._journals = tuple(
            f"{os.path.splitext(spelling)[0]}."
            for record in more_records
            for spelling in _spellings(record, disk)
        )
        self._parents = {own[:cut] or "/" for own in self._rules for cut in _slashes(own)}

    def rule_for_change(self, access: Access, path: str, places: Places, disk: Disk) -> str:
        """The rule that a change to `path` breaks, or an empty string."""
        if path.endswith(_IN_PROJECT) and path not in self._rules:
            return "self.project-settings"
        if path.endswith(_AGENT_SETTINGS) and _is_registration(path, places, disk):
            return "self.registration"
        if path.endswith(LITTER) and access in (Access.DELETE, Access.DELETE_TREE):
            return ""
        if self._is_rotated_journal(path):
            return "self.records"
        # What `find` picks below a folder may be any of its files.
        above = above_picks(path)
        if not (is_glob(path) or path.startswith(self._prefixes) or above in self._parents):
            return ""
        in_kiro = any(reaches_into(above, kiro) for kiro in self._kiro)
        for own, rule in self._rules.items():
            if reaches_into(path, own):
                hit = True
            elif in_kiro:
                hit = covers(above, own)
            else:
                hit = access in WHOLE_TREE and covers(path, own) and disk.exists(own)
            # A copy inside the project is the agent's work, or a virtual environment.
            if hit and not (rule == "self.program" and _is_project_work(own, path, places)):
                registered = rule == "self.other-agents" and _is_registration(own, places, disk)
                return "self.registration" if registered else rule
        return ""

    def may_be_among(self, path: str, places: Places, disk: Disk) -> bool:
        """Whether one may be in a tree, or among the files that a filter picks from it."""
        above = above_picks(path)
        picks = picks_of(path).lower()
        in_project = [places.project + each for each in _IN_PROJECT if places.project]
        for own in () if path.endswith(LITTER) else (*self._rules, *in_project):
            if not (covers(above, own) and disk.exists(own)):
                continue
            if self._rules.get(own) == "self.program" and _is_project_work(own, path, places):
                continue
            # A folder of hookd's may hold a file of any name.
            if disk.is_folder(own) or fnmatchcase(f"{own.lower()}/", f"*{picks}/*"):
                return True
        return False

    def is_backed_up(self, path: str) -> bool:
        """A TELOS note has copies of its own, whatever undo keeps."""
        return path.startswith(self._backed_up) and path.endswith(".md")

    def _is_rotated_journal(self, path: str) -> bool:
        if is_glob(path):
            return any(could_be(path, each + _FIRST_ROTATION) for each in self._journals)
        return path.startswith(self._journals) and bool(_ROTATED.search(path))


def _is_registration(path: str, places: Places, disk: Disk) -> bool:
    """Whether an agent's settings call hookd. In a project, only hidden folders hold live ones."""
    if places.in_project(path) and not os.path.basename(os.path.dirname(path)).startswith("."):
        return False
    try:
        return b"hookd-shim" in disk.read(path, _MAX_SETTINGS_BYTES)
    except OSError:
        return False


def _is_project_work(own: str, path: str, places: Places) -> bool:
    is_executable = os.path.basename(own) in PROGRAMS and "/bin/" in own
    return places.in_project(own) and not (is_executable and is_within(path, own))


def _slashes(path: str) -> list[int]:
    return [index for index, character in enumerate(path) if character == "/"]


def _spellings(path: Path | str, disk: Disk) -> list[str]:
    """A path and where it really is: dotfile managers link settings into place."""
    return list(dict.fromkeys([normal(str(path)), normal(disk.real_path(str(path)))]))
