"""Commits that nothing else would hold, and whether their changes live on in others."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hookd.errors import HookdError
from hookd.worktree.repository import Repository

MAX_COMMITS = 100
_MAX_CANDIDATES = 200
_MAX_PATHS = 500
_MAX_BASES = 4
_RAW = re.compile(r":\d+ \d+ (\w+) (\w+) \w+\0([^\0]+)\0")


class Commit(NamedTuple):
    id: str
    authored: int
    parents: list[str]


class Change(NamedTuple):
    """Of one file."""

    name: str
    before: str
    after: str
    lines: int
    """A hash of its lines and those around them, which a rebase leaves alone. 0 for none."""


class Refs(NamedTuple):
    tips: dict[str, str]
    current: str
    """The branch that is checked out, or ""."""


def refs_of(repository: Repository) -> Refs:
    """But for symbolic ones and the stash, which hold nothing of their own for long."""
    listing = repository.ask("for-each-ref", "--format=%(HEAD)%(objectname) %(refname) %(symref)")
    rows = re.findall(r"(?m)^([ *])(\w+) (?!refs/stash )(\S+) $", listing)
    current = next((name for mark, _, name in rows if mark == "*"), "")
    return Refs({name: tip for _, tip, name in rows}, current)


def stashes_of(repository: Repository) -> list[str]:
    """The latest first."""
    has_any = repository.commit("refs/stash")
    return repository.ask("rev-list", "--walk-reflogs", "refs/stash").split() if has_any else []


def only_in(repository: Repository, tip: str, holders: Iterable[str]) -> list[Commit]:
    """The commits that `tip` leads to and no holder does, from `tip` on. One over the limit."""
    given = "".join([f"{tip}\n", *(f"^{each}\n" for each in holders)])
    options = f"--max-count={MAX_COMMITS + 1}", "--topo-order", "--format=%H %at %P", "--stdin"
    lines = repository.ask("rev-list", *options, input=given).splitlines()[1::2]
    return [Commit(id, int(time), parents) for id, time, *parents in map(str.split, lines)]


def changes_of(repository: Repository, commits: Sequence[Commit]) -> list[list[Change]]:
    """What each did to its first parent."""
    return _changes(repository, list(map(_with_parent, commits)))


def is_merged(repository: Repository, lost: Sequence[Commit], holders: Iterable[str]) -> bool:
    """Whether the holders have the same changes in other commits, as after a squash or a rebase."""
    if len(lost) > MAX_COMMITS:
        return False
    tip, ids = lost[0].id, {each.id for each in lost}
    bases = dict.fromkeys(base for each in lost for base in each.parents if base not in ids)
    squashes = [f"{tip} {base}" for base in list(bases)[:_MAX_BASES]]
    both = _changes(repository, [*squashes, *map(_with_parent, lost)])
    as_one, one_by_one = both[: len(squashes)], both[len(squashes) :]
    names = {change.name for changes in one_by_one for change in changes}
    if not 0 < len(names) <= _MAX_PATHS:
        return False
    given = "".join([f"^{tip}\n", *(f"{each}\n" for each in holders)])
    options = f"--max-count={_MAX_CANDIDATES}", "--no-merges", "--stdin", "--", *names
    others = repository.ask("--literal-pathspecs", "rev-list", *options, input=given).split()
    held = [change for changes in _changes(repository, others, names) for change in changes]
    results = {
        (each.name, result) for each in held for result in (each.after, each.lines) if result
    }

    def is_held(changes: list[Change]) -> bool:
        marks = ({(each.name, each.after), (each.name, each.lines)} for each in changes)
        return bool(changes) and not any(map(results.isdisjoint, marks))

    return any(map(is_held, as_one)) or all(map(is_held, one_by_one))


def _with_parent(commit: Commit) -> str:
    return " ".join([commit.id, *commit.parents[:1]])


def _changes(
    repository: Repository, pairs: list[str], names: Iterable[str] = ()
) -> list[list[Change]]:
    """Each of `pairs` is a commit, with what to compare it to if that is not its parent."""
    if not pairs:
        return []
    options = "--stdin", "--always", "--root", "-r", "-z", "--raw", "--no-renames", "-U3"
    given = "".join(f"{each}\n" for each in pairs)
    safe = "--no-textconv", "--no-ext-diff", "--ignore-submodules=none"
    output = repository.ask(
        "--literal-pathspecs", "diff-tree", *options, *safe, "--", *names, input=given
    )
    found = []
    for section in re.split(r"(?:^|(?<=[\0\n]))[0-9a-f]{40,64}\0", output)[1:]:
        files, patches = _RAW.findall(section), re.split(r"[\0\n]diff --git ", section)[1:]
        digests = map(_digest, patches if len(patches) == len(files) else [""] * len(files))
        found.append([Change(n, a, b, d) for (a, b, n), d in zip(files, digests, strict=True)])
    if len(found) != len(pairs):
        raise HookdError("git's diff could not be read")
    return found


def _digest(patch: str) -> int:
    lines = re.findall(r"\n[-+ ].*", patch.partition("\n@@")[2])
    return hash(tuple(lines)) if lines else 0
