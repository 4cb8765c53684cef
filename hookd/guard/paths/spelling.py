"""Letter case. macOS ignores it, so `.GIT` and `~/.AWS` are the folders that the policy knows.

No folder is listed for this: a listing can be slow, and macOS may first ask the user about it.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from hookd.guard.disk import Disk
from hookd.guard.globs import normal
from hookd.guard.paths import places, sensitive
from hookd.support import credentials
from hookd.support.spelling import by_any_spelling, folded
from hookd.worktree.project import SYSTEM_FOLDERS

_KNOWN = (
    *SYSTEM_FOLDERS,
    *credentials.FILES,
    *credentials.FOLDERS,
    *places.NAMED_FOLDERS,
    *sensitive.STARTUP_FILES,
    *sensitive.ACCOUNT_FILES,
    ".git/HEAD/index/packed-refs/objects/refs/logs/modules/worktrees/lfs",
    *(".ssh/authorized_keys", ".env", "Login Data"),
)


class Spellings:
    def __init__(self, paths: Sequence[str], more_names: Sequence[str]) -> None:
        """`paths` are absolute: the home, hookd's own files and TELOS."""
        self._starts = {key: start for path in paths for key, start in _starts_of(path).items()}
        self._names = by_any_spelling("/".join([*paths, *more_names, *_KNOWN]).split("/"))

    def usual(self, path: str, project: str, disk: Disk) -> str:
        """`path` with the names that the policy knows spelt as it knows them.

        What is missing counts as the known path too, since the agent's disk may not be ours.
        """
        start, rest = self._split(path, project, disk)
        path = start + rest
        # In a project, it knows only hidden files and keys.
        if "/." in rest or start != project:
            known = self._names
            names = [known.get(name) or known.get(folded(name), name) for name in rest.split("/")]
            if (usual := start + "/".join(names)) != path and not _is_another(path, usual, disk):
                path = normal(usual)
        return _as_a_known_kind(path, disk)

    def anchored(self, path: str, disk: Disk) -> str:
        """`path` with the home, TELOS or a folder of hookd's spelt as hookd has it."""
        return "".join(self._split(path, "", disk))

    def _split(self, path: str, project: str, disk: Disk) -> tuple[str, str]:
        """The longest start that it shares on the disk with a known path or the project."""
        written, of_project = path, _starts_of(project)
        while written:
            key = folded(written)
            known = of_project.get(key) or self._starts.get(key)
            if known and (known == written or disk.is_same(written, known)):
                return known, path[len(written) :]
            written = written.rpartition("/")[0]
        return "", path


@lru_cache(16)
def _starts_of(path: str) -> dict[str, str]:
    return {folded(start): start for start in _starts(path)}


def _starts(path: str) -> Iterator[str]:
    return accumulate(path.split("/"), "{}/{}".format)


def _is_another(path: str, usual: str, disk: Disk) -> bool:
    """Whether the disk has both spellings of some name on the way."""
    pairs = zip(_starts(path), _starts(usual), strict=True)
    return any(
        one != other and disk.exists(one) and not disk.is_same(one, other) for one, other in pairs
    )


def _as_a_known_kind(path: str, disk: Disk) -> str:
    """Keys, `.env` files and their kin are known by patterns, which are in lower case."""
    folder, _, name = path.rpartition("/")
    if name.islower():
        return path
    lower = f"{folder}/{name.lower()}"
    return lower if sensitive.is_known_by_pattern(lower) and disk.is_same(path, lower) else path
