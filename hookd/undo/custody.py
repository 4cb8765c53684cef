"""The guard's question: is this saved, and is it all the work of the chat that would destroy it?"""

import os
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from hookd.store.custody import Answer, Committed, Custody, Question, Version
from hookd.support.spelling import Listings
from hookd.undo.records import Change, StepKind
from hookd.undo.state import Omitted, State, folders_above, is_outside, on_disk, path_in, stamp_of
from hookd.undo.storage.store import Store
from hookd.undo.tracking.tracker import Enough, Tracker
from hookd.worktree.standing import is_blob

NO_LOSS = Omitted.NO, Omitted.CACHE, Omitted.REBUILDABLE, Omitted.SPECIAL
_STASH_LOG = ".git/logs/refs/stash"


class Custodian:
    def __init__(self, store: Store, tracker: Tracker, chat: str, enough: Enough) -> None:
        self._store, self._tracker, self._chat, self._enough = store, tracker, chat, enough
        self._listings = Listings()
        self._step = cache(store.timeline.step)
        self._brought_back_a_stash = cache(self._has_popped)
        self._took_unsaved_work = cache(self._has_taken_unsaved_work)

    def answer(self, question: Question, *, is_level: bool) -> Answer:
        """`is_level`: the project has no change that the store lacks."""
        files = [self._of_file(each, question.only_if_own, is_level) for each in question.files]
        return files + [Custody(self._made_commit(each)) for each in question.commits]

    def _name_of(self, path: bytes) -> str:
        return path_in(self._store.root, os.fsdecode(path), self._listings)

    def _of_file(self, version: Version, only_if_own: bool, is_level: bool) -> Custody:
        store, real = self._store, os.fsdecode(version.path)
        path = self._name_of(version.path)
        if only_if_own and is_outside(path) and not any(store.log.within(path)):
            return Custody()
        is_fresh = is_level and store.files.is_in_listed_folder(path) and not is_outside(path)
        for each, state in self._gaps(path):  # One such file settles it, however large its folder.
            is_too_large = state.omitted is Omitted.TOO_LARGE and _is_there(store.root, each, state)
            if is_too_large and not self._is_own(each, state, version.bases):
                return self._gap(each, state, is_own=False)
            is_fresh = is_fresh and is_too_large
        if not (is_fresh or self._enough()):
            is_folder = os.path.isdir(real) and not os.path.islink(real)
            paths, trees = ([], [path]) if is_folder else ([path], [])
            is_fresh = self._tracker.save(paths, trees, self._enough)
        found = Custody()
        for each, state in self._gaps(path):
            found = self._gap(each, state, is_own=self._is_own(each, state, version.bases))
            if not found.unsaved_is_own or self._enough():
                break
        is_own = is_fresh and store.files.state(path).exists and self._is_all_own(path, version)
        return replace(found, is_own=is_own)

    def _gap(self, path: str, state: State, *, is_own: bool) -> Custody:
        real = os.fsencode(on_disk(self._store.root, path))
        return Custody(unsaved=real, why=state.omitted.reason, unsaved_is_own=is_own)

    def _gaps(self, path: str) -> Iterator[tuple[str, State]]:
        files = self._store.files
        if not files.get(path):  # What keeps a folder out keeps out all that it holds.
            above = ((each, files.state(each)) for each in reversed(folders_above(path)))
            why = next((state.omitted for _, state in above if state.omitted), Omitted.UNREAD)
            if why not in NO_LOSS:
                yield path, State(1, omitted=why)
        for each, state in files.within(path, only_omitted=True):
            if state.omitted not in NO_LOSS:
                yield each, state

    def _is_all_own(self, path: str, version: Version) -> bool:
        return all(
            state.is_listed
            or (state.omitted and state.omitted in NO_LOSS)
            or (not self._enough() and self._is_own(each, state, version.bases))
            for each, state in self._store.files.within(path)
        )

    def _is_own(self, path: str, state: State, bases: list[str]) -> bool:
        """Whether the chat alone made this version, out of nothing or of what git holds.

        A version is the work of whoever first brought it about, however often it came back.
        """
        changes = list(self._store.log.at(path))
        while state.exists and not self._is_held(state, bases):
            first = next((each for each in changes if state in (each.before, each.after)), None)
            if not (first and first.after == state and self._is_by_the_chat(first)):
                return False
            state, changes = first.before, changes[: changes.index(first)]
        return True

    def _is_held(self, state: State, bases: list[str]) -> bool:
        if not bases or state.omitted or state.is_folder:
            return False
        data = self._store.contents.read(state)
        as_git_keeps_it = {data, data.replace(b"\r\n", b"\n")}
        return any(is_blob(content, each) for content in as_git_keeps_it for each in bases)

    def _is_by_the_chat(self, change: Change) -> bool:
        step = self._step(change.step)
        is_its_step = step.kind is StepKind.AGENT and step.chat == self._chat
        is_brought_in = change.arrival or self._brought_back_a_stash(step.id)
        is_converted = change.after.omitted and self._took_unsaved_work(step.id)
        is_its_log = step.lingers and change.path in step.paths  # `server > log &`
        is_sure = is_its_log or not change.doubt(step)
        return is_its_step and is_sure and not (is_brought_in or is_converted)

    def _has_taken_unsaved_work(self, step: int) -> bool:
        """As `gzip` does: what it made is then someone else's file in another form."""
        return any(
            not (each.after.exists or each.before.omitted in NO_LOSS)
            and not any(self._step(c.step).chat == self._chat for c in self._made(each))
            for each in self._store.log.of_step(step)
        )

    def _made(self, loss: Change) -> Iterator[Change]:
        return (each for each in self._store.log.at(loss.path) if each.after == loss.before)

    def _has_popped(self, step: int) -> bool:
        changes = (each for each in self._store.log.at(_STASH_LOG) if each.step == step)
        has_shrunk = any(each.after.size < each.before.size for each in changes)
        return has_shrunk or "stash apply" in self._step(step).subject

    def _made_commit(self, commit: Committed) -> bool:
        """A commit that it only fetched, picked or amended is older than the chat."""
        store = self._store
        path = commit.object_file and self._name_of(commit.object_file)
        if not path or is_outside(path) or not self._tracker.save([path], (), self._enough):
            return False
        made = next(store.log.at(path), None)
        if not made or made.before.exists or made.after.omitted or not self._is_by_the_chat(made):
            return False
        if commit.authored < store.timeline.chat_start(self._chat) // 10**9:
            return False
        before_the_step = next(store.log.of_step(made.step)).id - 1
        named = ((self._name_of(each.path), each.bases) for each in commit.files)
        return all(
            not self._enough()
            and self._is_own(each, store.state_after(each, before_the_step), bases)
            for each, bases in named
        )


def _is_there(root: str, path: str, state: State) -> bool:
    try:
        return stamp_of(os.lstat(on_disk(root, path))) == state.stamp
    except OSError:
        return False
