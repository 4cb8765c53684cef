"""The policy on paths: which rules an access breaks. Commands and file tools both end up here."""

import os
import re
from collections.abc import Iterator

from hookd.guard.disk import Disk
from hookd.guard.effects import Access
from hookd.guard.globs import covers, emptied_folder, is_glob, normal
from hookd.guard.marks import EVERY, SOME, UNKNOWN
from hookd.guard.paths import sensitive
from hookd.guard.paths.own_files import OwnFiles
from hookd.guard.paths.places import Places
from hookd.paths import is_within

_HISTORY = re.compile(
    r"/\.git(?:/(?:\*|HEAD|index|packed-refs|worktrees(?:/\*)?|(?:objects|refs|logs|modules|lfs)"
    r"(?:/.*)?))?(?<!\.lock)$"
)
_SYSTEM_FILES = re.compile(
    r"/(?:boot|dev|(?:usr/)?s?bin|lib(?:32|64)?|System)/|/usr/lib(?:64)?/(?:[^/]+/)?[^/]+\.so"
    r"|/etc/(?:fstab|crypttab|hosts|hostname|resolv\.conf|nsswitch\.conf|ssh/sshd_config)$"
    r"|/var/db/\.AppleSetupDone|/var/lib/(?:dpkg/status|rpm/|mysql/|postgresql/)(?!.*\.pid$)"
)
# Another machine's disk cannot be looked at, so its folders are known by their names alone.
_BUILD_OUTPUT = re.compile(
    r"(?:/(?!(?:data|backups?|lib)/)[^/]+)+?/(?:_?builds?|dist|public/(?:assets|packs)|staticfiles"
    r"|\.(?:next|nuxt|turbo|gradle)|\.?venv|\.?te?mp|\.?cache)(?:/.*)?"
)
_BOOT_FILES = ("/boot/", "/proc/sysrq-trigger")
_MOUNT_TABLES = ("/etc/fstab", "/etc/crypttab")
_SYSTEM_CORE = ("/", "/etc", "/usr", "/bin", "/sbin", "/lib", "/usr/bin", "/usr/lib", "/boot")


class PathPolicy:
    def __init__(self, disk: Disk, places: Places, own: OwnFiles, temp_folder: str = "") -> None:
        self.disk = disk
        self.places = places
        self.own = own
        self._temp_folder = normal(temp_folder) if temp_folder.startswith("/") else ""
        self._usual: dict[str, str] = {}

    def usual(self, path: str) -> str:
        """The spelling by which the policy knows a path on this disk."""
        if (found := self._usual.get(path)) is None:
            found = self._usual[path] = self.own.spellings.usual(
                path, self.places.project, self.disk
            )
        return found

    def is_scratch(self, path: str) -> bool:
        return self.places.is_scratch(path, self._temp_folder)

    def broken_rules(self, access: Access, path: str) -> Iterator[str]:
        """The rules that `access` to `path` breaks, the most telling first within each tier."""
        return self._broken(access, self.usual(path))

    def _broken(self, access: Access, path: str) -> Iterator[str]:
        if access is Access.READ:
            yield from self._read(path)
            return
        if access is Access.DELETE_TREE or (access is Access.DELETE and path.endswith(EVERY)):
            yield from self._delete_tree(path)
        elif access is Access.DELETE:
            yield from self._delete(path)
        elif access is Access.MOVE:
            yield from self._move(path)
        elif access in (Access.CHMOD, Access.CHMOD_TREE):
            yield from self._chmod(access, path)
        elif sensitive.is_device(path):
            yield "disk.write-device"
        elif path.startswith(_BOOT_FILES) or (access is Access.WRITE and path in _MOUNT_TABLES):
            yield "files.system"
        if rule := self.own.rule_for_change(access, path, self.places, self.disk):
            yield rule
        yield from self._change(access, path)

    def broken_remotely(self, access: Access, path: str) -> Iterator[str]:
        """On another machine or in a container. What a build has made there may go."""
        for rule in self._broken(access, path):
            is_plain_delete = rule in ("files.delete-outside", "files.find-delete")
            if not (is_plain_delete and _BUILD_OUTPUT.fullmatch(path)):
                yield rule

    def may_reach_own_files(self, access: Access, path: str) -> bool:
        """Short of naming one, which breaks a rule of its own."""
        is_wide = access in (Access.DELETE_TREE, Access.MOVE) or SOME in path or EVERY in path
        if not is_wide or access in (Access.READ, Access.CHMOD, Access.CHMOD_TREE):
            return False
        return self.own.may_be_among(self.usual(path), self.places, self.disk)

    def is_in_sight(self, path: str) -> bool:
        """Far from the project, a missing path may be one that only the agent's sandbox has."""
        home, project = self.places.home, self.places.project
        is_near = is_within(path, home) or self.places.in_project(path)
        return (
            is_near or os.path.dirname(path) == os.path.dirname(project) or self.disk.exists(path)
        )

    def may_hold_work(self, path: str) -> bool:
        """A project's own `tmp` often does. Caches and the system's temp folders do not."""
        if UNKNOWN in path or path.startswith(("/dev/", "/proc/", "/sys/")):
            return False
        if self.own.is_backed_up(path := self.usual(path)):
            return False
        places = self.places
        return not (places.is_cache(path) if places.in_project(path) else self.is_scratch(path))

    def holds_secrets(self, path: str) -> bool:
        return bool(self._read(self.usual(path)))

    def _is_secret(self, path: str) -> bool:
        places = self.places
        if sensitive.is_secret(path, places.below_home(path)):
            return True
        name = path[len(places.project) :] if places.in_project(path) else path
        is_key = sensitive.is_named_like_a_key(name)
        return is_key and not (self.is_scratch(path) or path in self.disk.made)

    def _read(self, path: str) -> tuple[str, ...]:
        if self._is_secret(path) or path in self.own.keys:
            return ("secrets.read",)
        return ("secrets.read-dotenv",) if sensitive.is_dotenv(path) else ()

    def _change(self, access: Access, path: str) -> Iterator[str]:
        in_home = self.places.below_home(path)
        content = access not in (Access.CHMOD, Access.CHMOD_TREE)
        if sensitive.is_account_file(path, in_home) and (content or not in_home):
            yield "files.account"
        elif content and access is not Access.APPEND:
            if sensitive.is_startup_file(path, in_home):
                yield "files.startup"
            elif self._is_secret(path) and not self._is_new_key(access, path):
                yield "secrets.destroy"
            elif _HISTORY.search(path) and not self.is_scratch(path):
                yield "files.git-folder"
        if path.startswith("/etc/"):
            yield "files.write-etc"

    def _is_new_key(self, access: Access, path: str) -> bool:
        """Whether this writes a key that the project does not have yet. If so, it is noted."""
        if access is not Access.WRITE or not self.places.in_project(path):
            return False
        if is_glob(path) or SOME in path or self.disk.exists(path):
            return False
        self.disk.made.add(path)
        return True

    def _is_wipe(self, path: str) -> bool:
        folder = emptied_folder(path)
        if folder and self.is_scratch(folder) and not covers(path, self.places.home):
            return False  # Emptying /tmp is a delete in a temp folder.
        return self.places.is_vital(folder or path)

    def _chmod(self, access: Access, path: str) -> Iterator[str]:
        if (access is Access.CHMOD_TREE or path.endswith(EVERY)) and self._is_wipe(path):
            yield "files.chmod-system"
        elif (emptied_folder(path) or path) in _SYSTEM_CORE:
            yield "files.system"

    def _move(self, path: str) -> Iterator[str]:
        if self._is_wipe(path) and not self.is_scratch(path):
            yield "files.system"
        elif self.places.project and covers(path, self.places.project):
            yield "files.delete-project"

    def _delete(self, path: str) -> Iterator[str]:
        places = self.places
        folder = emptied_folder(path)
        searched, picked, _ = path.partition(f"/{SOME}")
        if folder and folder == places.project:
            yield "files.delete-project"
        elif self.is_scratch(path):
            return
        elif folder == UNKNOWN:
            yield "files.delete-unknown"
        elif (folder and places.is_vital(folder)) or _SYSTEM_FILES.match(path):
            yield "files.system"
        elif path.endswith(".tfstate"):
            yield "infra.delete-state"
        elif (folder and not places.in_project(folder) and UNKNOWN not in folder) or (
            picked and self._is_wide_search(searched or "/")
        ):
            yield "files.delete-outside"

    def _is_wide_search(self, folder: str) -> bool:
        places = self.places
        return folder != "/var/log" and (places.is_vital(folder) or places.is_personal(folder))

    def _delete_tree(self, path: str) -> Iterator[str]:
        places = self.places
        target = emptied_folder(path) or path
        if self._is_wipe(path):
            yield "files.wipe"
        elif places.project and (covers(path, places.project) or target == places.project):
            yield "files.delete-project"
        elif self.is_scratch(path):
            return
        elif path.endswith(EVERY):
            yield "files.find-delete"
        elif self._is_unknown(target):
            yield "files.delete-unknown"
        elif places.in_project(path):
            if covers(path, f"{places.project}/.git"):
                yield "files.git-folder"
            elif path.endswith(".tfstate"):
                yield "infra.delete-state"
        elif self.disk.is_file(path):  # With one file to delete, -r changes nothing.
            yield from self._delete(path)
        elif not self._is_one_telos_file(path):
            yield "files.delete-outside"

    def _is_unknown(self, path: str) -> bool:
        """A gap matters unless known text before it already pins the path to a sub-folder."""
        if UNKNOWN not in path:
            return False
        if not self.places.in_project(path):
            return True
        first = path[len(self.places.project) + 1 :].partition("/")[0]
        return not any(map(str.isalnum, first))

    def _is_one_telos_file(self, path: str) -> bool:
        return is_within(path, self.own.telos) and path.endswith(".md") and not is_glob(path)
