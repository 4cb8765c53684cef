"""What a git command would lose: uncommitted changes, and commits that nothing else holds."""

import os
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from hookd.errors import HookdError
from hookd.guard.losses.files import Survey
from hookd.guard.losses.loss import Item, Loss
from hookd.guard.stakes import GitWork
from hookd.store.custody import Committed, Version
from hookd.support.spelling import real_path
from hookd.support.text import counted
from hookd.worktree import git, history
from hookd.worktree.history import Change, Commit
from hookd.worktree.repository import Entry, Repository
from hookd.worktree.run import at_once
from hookd.worktree.standing import holds_blob


def loss_of(work: GitWork, survey: Survey) -> Loss:
    folder = real_path(work.folder)
    if not (repository := survey.repository(folder)):
        raise HookdError("it is in no repository")
    work = _with_source(replace(work, folder=folder), repository)
    loss = Loss(repository=repository, staged=work.staged)
    if work.unstaged or work.untracked or work.ignored:
        loss.items = _uncommitted(work, repository, survey)
    if work.refs or work.leaves_head or work.stashes != ():
        for name, commits in _unheld(work, repository):
            loss.history.append(name)
            loss.commits += _committed(repository, commits)
    return loss


def _with_source(work: GitWork, repository: Repository) -> GitWork:
    """Git takes the first word of `checkout` for a commit if there is one by that name."""
    if not work.may_start_with_source:
        return work
    first, *paths = work.paths
    if first == "-" or repository.commit(first):
        source, leaves_head = "@{-1}" if first == "-" else first, work.leaves_head and not paths
        return replace(work, source=source, paths=paths, staged=True, leaves_head=leaves_head)
    if work.leaves_head and git.has_ref(repository.top, first):
        raise HookdError("it makes a branch from a remote's")
    return replace(work, leaves_head=False)


def _uncommitted(work: GitWork, repository: Repository, survey: Survey) -> list[Item]:
    where = work.folder, work.paths
    if work.follows_a_discard:
        rules = [":(glob)**/.gitignore"]
        if repository.status(repository.top, rules, untracked=True, ignored=False):
            work = replace(work, ignored=True)
    status = partial(repository.status, *where, untracked=work.untracked, ignored=work.ignored)
    enters_submodules = repository.recurses or work.ignored
    listed, unwatched = (
        at_once(status, partial(repository.unwatched, *where)) if work.unstaged else (status(), [])
    )
    is_lost = {"tracked": work.unstaged, "untracked": work.untracked, "ignored": work.ignored}
    entries = [each for each in listed if is_lost[each.kind]]
    entries += [each for each in unwatched if enters_submodules or not os.path.isdir(each.path)]
    if work.source and work.source != "HEAD":  # Its files replace untracked ones without a word.
        arriving = repository.files_of(_commit(repository, work.source), *where)
        entries += [Entry(path, "untracked") for path in filter(None, map(_in_the_way, arriving))]
    if staged := [each.path for each in entries if work.staged and each.is_staged]:
        # What `git mv` or `git checkout HEAD~1 -- FILE` has staged is in a commit already.
        held = {each.in_head for each in entries} | repository.earlier_versions(staged[:20])
        entries = [
            each._replace(is_staged=False, in_head=each.in_index)
            if each.is_staged and each.in_index in held
            else each
            for each in entries
        ]
    return survey.work_among(entries, staged=work.staged)


def _in_the_way(path: str) -> str:
    """What is at a new file's path, or stands where one of its folders must."""
    found = path
    while not os.path.lexists(found):
        found = os.path.dirname(found)
    return found if found == path or os.path.islink(found) or not os.path.isdir(found) else ""


def _unheld(work: GitWork, repository: Repository) -> Iterator[tuple[str, list[Commit]]]:
    """What would be left with no name, each with how a person would call it."""
    tips, current = history.refs_of(repository)
    named = {current if ref == "HEAD" else ref for ref in work.refs}
    # Where the disk ignores letter case, so does git.
    doomed, gone = ({ref.lower() for ref in each} for each in (named, work.gone))
    gone_whole = tuple(each for each in gone if each.endswith("/"))
    holders = {
        tip
        for ref, tip in tips.items()
        if not (ref.lower() in doomed or ref.lower() in gone or ref.startswith(gone_whole))
    }
    if work.target or work.source:
        holders.add(_commit(repository, work.target or work.source))
    leaving = {ref.split("/", 2)[2]: tip for ref, tip in tips.items() if ref.lower() in doomed}
    if not current and (work.leaves_head or "HEAD" in work.refs):
        leaving["HEAD"] = _commit(repository, "HEAD")
    for name, tip in leaving.items():
        lost = [] if tip in holders else history.only_in(repository, tip, holders)
        if lost and not history.is_merged(repository, lost, holders):
            many = len(lost) > history.MAX_COMMITS
            count = f"over {history.MAX_COMMITS} commits" if many else counted(len(lost), "commit")
            yield f"{count} on {name}", lost
    for number, tip in enumerate(history.stashes_of(repository) if work.stashes != () else ()):
        if work.stashes is None or number in work.stashes:
            lost = history.only_in(repository, tip, holders)
            changes = [each for some in history.changes_of(repository, lost) for each in some]
            if not all(_is_on_disk(repository, each) for each in changes):
                names = {each.name for each in changes}
                about = min(names) if len(names) == 1 else counted(len(names), "file")
                yield f"stash@{{{number}}} ({about})", lost


def _is_on_disk(repository: Repository, change: Change) -> bool:
    """As after `git stash apply`."""
    path = f"{repository.top}/{change.name}"
    return holds_blob(path, change.after) or not (change.after.strip("0") or os.path.lexists(path))


def _commit(repository: Repository, name: str) -> str:
    if not (found := repository.commit(name)):
        raise HookdError(f"there is no commit {name}")
    return found


def _committed(repository: Repository, commits: list[Commit]) -> list[Committed]:
    objects = f"{git.folders(repository.top)[1]}/objects"
    if len(commits) > history.MAX_COMMITS:
        return [Committed(b"", 0, [])]  # Too many to be known for anyone's.
    return [
        Committed(
            os.fsencode(f"{objects}/{commit.id[:2]}/{commit.id[2:]}"),
            commit.authored,
            [
                Version(os.fsencode(f"{repository.top}/{each.name}"), [each.before])
                for each in changes
            ],
        )
        for commit, changes in zip(commits, history.changes_of(repository, commits), strict=True)
    ]
