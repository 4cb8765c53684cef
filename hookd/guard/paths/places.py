"""Kinds of folder: the project, homes, the system, and scratch space."""

import os
import re

from hookd.guard.arguments import names
from hookd.guard.disk import Disk
from hookd.guard.globs import could_be, covers, is_glob
from hookd.guard.marks import SOME, UNKNOWN
from hookd.paths import is_within
from hookd.worktree.project import ANY_HOME, SYSTEM_FOLDERS, may_be_project, repository_root

_SCRATCH_FOLDERS = names("""
    /tmp /var/tmp /var/folders /dev/shm /var/cache /var/lib/apt/lists /Library/Caches
""")
# Only a repository makes a project of a folder below these.
_SYSTEM_TREES = ("/etc/", "/boot/", "/dev/", "/System/", "/usr/lib/", "/usr/share/", "/var/lib/")
_PROJECT_SCRATCH = re.compile(r"/\.?(?:te?mp|cache)(?:/|$)")
_HOME_CACHES = names("""
    Library/Caches Library/Logs Library/Developer/Xcode/DerivedData Library/pnpm/store
    .npm .pnpm-store .yarn/cache
    .m2/repository .ivy2/cache .cargo/registry .cargo/git go/pkg/mod .bun/install/cache .ccache
    .nuget/packages .local/share/pnpm/store .conda/pkgs .pub-cache .gradle/daemon .node-gyp tmp
""") | {"Library/Saved Application State", "Library/Developer/Xcode/iOS DeviceSupport"}
# Each tool keeps its cache somewhere in its own hidden folder.
_TOOL_CACHE = re.compile(r"(?i)(?:\.|Library/).*/(?:_?caches?|cached\w+|\.?te?mp)(?:/|$)")
_PERSONAL_FOLDERS = names("Documents Desktop Pictures Photos Movies Videos Music Dropbox") | {
    # iCloud Drive, and the other clouds' folders.
    "Library/Mobile Documents",
    "Library/CloudStorage",
}
NAMED_FOLDERS = (*_SCRATCH_FOLDERS, *_HOME_CACHES, *_PERSONAL_FOLDERS)
# Tools make these again by themselves, wherever they are.
_CACHE_NAME = re.compile(
    r"/(?:\.cache|__pycache__|(?<!/lib/)node_modules|\.(?:pytest|mypy|ruff)_cache|\.tox|\.nox|\.parcel-cache"
    r"|\.ipynb_checkpoints|\.DS_Store|[^/]*\.(?:py[co]|py\[\w+\]|egg-info))(?:/|$)"
)


class Places:
    """The folders as seen from one working directory."""

    def __init__(self, home: str, cwd: str, disk: Disk) -> None:
        self.home = home
        self.project = repository_root(cwd, home, disk.exists)
        """Empty where there is none."""
        if not self.project and may_be_project(cwd, home) and not cwd.startswith(_SYSTEM_TREES):
            self.project = cwd

    def in_project(self, path: str) -> bool:
        return bool(self.project) and f"{path}/".startswith(f"{self.project}/")

    def is_vital(self, pattern: str) -> bool:
        """Whether `pattern` names `/`, a system folder, a home, or a folder above the home."""
        if pattern in SYSTEM_FOLDERS or covers(pattern, self.home):
            return True
        if ANY_HOME.fullmatch(pattern):
            return UNKNOWN not in pattern and SOME not in pattern
        return is_glob(pattern) and any(could_be(pattern, each) for each in SYSTEM_FOLDERS)

    def below_home(self, path: str) -> str | None:
        """The rest of a path that lies in anybody's home."""
        if is_within(path, self.home):
            return path[len(self.home) + 1 :]
        home = ANY_HOME.match(path)
        return path[home.end() + 1 :] if home else None

    def is_personal(self, path: str) -> bool:
        """Whether `path` is among somebody's documents, and not in the project."""
        in_home = self.below_home(path) or ""
        is_among_them = any(is_within(in_home, each) for each in _PERSONAL_FOLDERS)
        return is_among_them and not self.in_project(path)

    def is_cache(self, path: str) -> bool:
        """For a path in the project."""
        return bool(_CACHE_NAME.search(path[len(self.project) :]))

    def is_scratch(self, path: str, temp_folder: str = "") -> bool:
        """Whether `path` is in a temp or cache folder. `temp_folder` is the agent's TMPDIR.

        A project or a home that is itself kept in such a folder does not count as scratch.
        """
        if self.in_project(path):
            return self.is_cache(path) or bool(_PROJECT_SCRATCH.search(path[len(self.project) :]))
        if temp_folder and is_within(path, temp_folder) and not is_within(self.home, temp_folder):
            return not self._is_neighbour(path, temp_folder)
        if (in_home := self.below_home(path)) is not None:
            cached = any(
                is_within(in_home, each) and not self._is_neighbour(path, f"{self.home}/{each}")
                for each in _HOME_CACHES
            )
            of_a_tool = _TOOL_CACHE.match(in_home) and not self.is_personal(path)
            return cached or bool(of_a_tool or _CACHE_NAME.search(f"/{in_home}"))
        return bool(_CACHE_NAME.search(path)) or any(
            is_within(path, folder) and not self._is_neighbour(path, folder)
            for folder in _SCRATCH_FOLDERS
        )

    def _is_neighbour(self, path: str, scratch: str) -> bool:
        """Whether `path` shares a folder of its own, inside `scratch`, with the project."""
        parent = os.path.dirname(self.project)
        return parent.startswith(f"{scratch}/") and is_within(path, parent)
