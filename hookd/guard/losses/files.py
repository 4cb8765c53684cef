"""Which files hold work: what neither git nor a build would bring back."""

import os
import re
import stat
from collections.abc import Callable, Iterable
from functools import cache, partial

from hookd.guard.arguments import names
from hookd.guard.losses.loss import Item, Loss
from hookd.support.spelling import real_path
from hookd.worktree import built
from hookd.worktree.deadline import Deadline
from hookd.worktree.project import repository_root
from hookd.worktree.repository import Entry, Repository
from hookd.worktree.standing import holds_blob

IsIgnored = Callable[[str], bool]

_BUILT_FILE = re.compile(r".*\.(?:py[co]|o|class|tsbuildinfo)|\.DS_Store|\.coverage")
_BUILT_FOLDER = re.compile(r".*\.egg-info|\.eggs|htmlcov")
_BUILT_IF_IGNORED = re.compile(r"\.terraform|\.output|cmake-build-.*|storybook-static|vendor|obj")
_COMPILED = b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<ar"
_OF_AN_ENVIRONMENT = names("""
    bin lib lib64 include share etc man pyvenv.cfg CACHEDIR.TAG .gitignore .lock .DS_Store
""")
_MAX_PATHSPECS = 200


class Survey:
    """One look at the disk. Raises HookdError or OSError where it cannot tell, or not in time."""

    def __init__(self, home: str, deadline: Deadline) -> None:
        self._home, self.deadline = real_path(home), deadline
        self._repositories: dict[str, Repository] = {}

    def repository(self, folder: str) -> Repository | None:
        """`folder` is a real path."""
        top = repository_root(folder, self._home, os.path.lexists)
        if not (top and os.path.lexists(f"{top}/.git")):
            return None
        return self._repositories.setdefault(top, Repository(top, self.deadline))

    def loss_of(self, paths: Iterable[str]) -> Loss:
        """If these were deleted."""
        by_repository: dict[Repository | None, list[str]] = {}
        repository_of = cache(self.repository)
        for path in paths:
            by_repository.setdefault(repository_of(os.path.dirname(path)), []).append(path)
        loss = Loss(staged=True)
        for repository, within in by_repository.items():
            if repository:
                loss.items += self._not_in_git(repository, within)
                loss.repository = repository
            else:
                loss.items += [Item(path) for path in within if self._holds_work(path)]
        return loss

    def work_among(self, entries: Iterable[Entry], *, staged: bool) -> list[Item]:
        """`staged` says whether what the index holds is lost too."""
        found: dict[str, Item] = {}
        for entry in entries:
            path = entry.path
            if entry.kind != "tracked":
                if self._holds_work(path, _always if entry.kind == "ignored" else _never):
                    found.setdefault(path, Item(path))
            elif (staged and entry.is_staged) or (
                entry.is_unstaged and self._differs(entry, staged)
            ):
                found[path] = Item(path, (entry.in_head, *[entry.in_index] * (not staged)))
        return list(found.values())

    def _holds_work(self, path: str, is_ignored: IsIgnored | None = None) -> bool:
        """For what git does not track. Outside a repository, a folder's name proves little."""
        pending = [path]
        while pending and self.deadline.left():
            if not stat.S_ISDIR(mode := os.lstat(each := pending.pop()).st_mode):
                if not _is_built_file(each, mode, is_ignored or _never):
                    return True
            elif not _is_built_folder(each, is_ignored):
                pending += (f"{each}/{name}" for name in os.listdir(each))
        return False

    def _not_in_git(self, repository: Repository, paths: list[str]) -> list[Item]:
        top, is_ignored = repository.top, cache(repository.is_ignored)

        @cache
        def is_within_built(folder: str) -> bool:
            is_below = len(folder) > len(top)
            return is_below and (
                _is_built_folder(folder, is_ignored) or is_within_built(os.path.dirname(folder))
            )

        few = paths if len(paths) <= _MAX_PATHSPECS else [os.path.commonpath(paths)]
        specs = [f":(literal){each}" for each in few]
        tracked, unwatched = repository.index(top, specs)
        known = tuple(f"{path}/" for path in paths if path in tracked)
        found = [
            Item(path)
            for path in paths
            if path not in tracked
            and not is_within_built(os.path.dirname(path))
            and self._holds_work(path, is_ignored)
        ]
        if known:
            entries = repository.status(top, specs, untracked=True, ignored=True) + unwatched
            meant = (each for each in entries if f"{each.path}/".startswith(known))
            # Deleting a file leaves its staged version, but nobody would look for it there.
            found += self.work_among(meant, staged=True)
        return found

    def _differs(self, entry: Entry, staged: bool) -> bool:
        """Git also lists a file that is missing, or whose mode or times have changed."""
        self.deadline.left()
        try:
            mode = os.lstat(entry.path).st_mode
        except FileNotFoundError:
            return False
        except NotADirectoryError:  # A file has taken the place of its folder, and would go.
            return True
        if stat.S_ISDIR(mode):
            return self._holds_work(entry.path)
        kept = entry.in_head if staged else entry.in_index
        return not (stat.S_ISREG(mode) and holds_blob(entry.path, kept))


def _always(path: str) -> bool:
    return True


def _never(path: str) -> bool:
    return False


def _is_built_file(path: str, mode: int, is_ignored: IsIgnored) -> bool:
    if _BUILT_FILE.fullmatch(os.path.basename(path)):
        return True
    if not (stat.S_ISREG(mode) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb", buffering=0) as file:
        return file.read(4) in _COMPILED and is_ignored(path)


def _is_built_folder(path: str, is_ignored: IsIgnored | None) -> bool:
    name = os.path.basename(path)
    if _BUILT_FOLDER.fullmatch(name) or name in built.CACHES:
        return True
    if os.path.isfile(f"{path}/pyvenv.cfg"):  # Some people make one in the folder where they work.
        return _OF_AN_ENVIRONMENT.issuperset(os.listdir(path))
    if not is_ignored:
        return built.is_marked(path)
    if _BUILT_IF_IGNORED.fullmatch(name):
        return is_ignored(path)
    return built.is_built_folder(path, partial(is_ignored, path))
