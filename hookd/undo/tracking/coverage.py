"""What is left out: only what can be rebuilt, cannot be copied or must not be."""

import os
import stat
from collections.abc import Callable, Iterable

from hookd.errors import HookdError
from hookd.support import credentials, files
from hookd.support.spelling import folded, ignores_case, lies_within, real_path
from hookd.undo import git_layout
from hookd.undo.policy import Policy, exclusion
from hookd.undo.state import Omitted, is_outside
from hookd.worktree.built import CACHES, is_built_folder
from hookd.worktree.project import repository_root
from hookd.worktree.run import git


class _Folders:
    """However the settings and the disk spell them."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._each = list(folders)
        self._starts = tuple(f"{folded(each)}/" for each in self._each)

    def hold(self, path: str) -> bool:
        is_alike = f"{folded(path)}/".startswith(self._starts)
        return is_alike and any(lies_within(path, each) for each in self._each)


class Coverage:
    def __init__(self, root: str, home: str, policy: Policy) -> None:
        self._root, self._home = root, real_path(home)
        self._max_bytes = policy.settings.max_file_bytes
        self._is_excluded = exclusion(policy.settings, any_case=ignores_case(root or home))
        self._barred = _Folders(map(os.fsdecode, policy.barred))
        secrets = *credentials.FILES, *credentials.FOLDERS
        places = [f"{self._home}/{path}" for path in secrets]
        self._secrets = _Folders({*places, *map(os.path.realpath, places)})
        self._git_said: dict[tuple[str, ...], bool] = {}
        self._device: int | None = None

    def omission(self, path: str, real: str, status: os.stat_result, *, is_kept: bool) -> Omitted:
        """`is_kept`: it is being saved already, so it may hold more than a build would remake."""
        is_folder = stat.S_ISDIR(status.st_mode)
        if self._barred.hold(real) or self._is_excluded(path + "/" * is_folder):
            return Omitted.EXCLUDED
        if self._secrets.hold(real) or (is_outside(path) and _is_secret(real, status)):
            return Omitted.SECRET
        if not path:
            self._device = status.st_dev
        elif is_folder:
            return self._folder_omission(path, real, status, is_kept)
        elif stat.S_IFMT(status.st_mode) not in (stat.S_IFREG, stat.S_IFLNK):
            return Omitted.SPECIAL
        return Omitted.SPECIAL if git_layout.is_lock(path) else Omitted.NO

    def is_too_large(self, size: int) -> bool:
        return size > self._max_bytes

    def what_git_lacks(self) -> Callable[[str], bool]:
        """A guess at which files git could not bring back: untracked, or edited since a commit."""
        tracked = set(map(hash, self._ask_git(self._root, "ls-files", "-z").split(b"\0")))
        committed = (files.stamp(f"{self._root}/.git/logs/HEAD") or (0, 0, 0))[2]

        def lacks(path: str) -> bool:
            if hash(os.fsencode(path)) not in tracked:
                return True
            return (files.stamp(f"{self._root}/{path}") or (0, 0, 0))[2] > committed

        return lacks

    def _folder_omission(
        self, path: str, real: str, status: os.stat_result, is_kept: bool
    ) -> Omitted:
        parent, name = os.path.split(real)
        if status.st_dev != self._device and not is_outside(path) and os.path.ismount(real):
            return Omitted.MOUNT
        if is_kept or git_layout.split(path)[0]:
            return Omitted.NO
        is_built = is_built_folder(real, lambda: self._git_says(parent, "check-ignore", "--", name))
        if not is_built or self._git_says(parent, "ls-files", "--", f":(literal){name}"):
            return Omitted.NO
        return Omitted.CACHE if name in CACHES else Omitted.REBUILDABLE

    def _git_says(self, *question: str) -> bool:
        if question not in self._git_said:
            self._git_said[question] = bool(self._ask_git(*question))
        return self._git_said[question]

    def _ask_git(self, folder: str, *arguments: str) -> bytes:
        if not repository_root(folder, self._home, os.path.lexists):
            return b""
        try:
            return git(folder, "-c", "safe.directory=*", *arguments).stdout
        except HookdError:
            return b""


def _is_secret(real: str, status: os.stat_result) -> bool:
    name = os.path.basename(real)
    is_named_so = credentials.KEY_NAME.fullmatch(name) or credentials.DOTENV_NAME.fullmatch(name)
    is_file = not stat.S_ISDIR(status.st_mode)
    is_the_systems = credentials.OF_THE_SYSTEM.fullmatch(real.removeprefix("/private"))  # macOS
    return bool((is_file and is_named_so) or is_the_systems)
