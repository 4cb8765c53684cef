"""The tier that a stake comes to. Where the state cannot be read in time, the rule's own stands."""

import heapq
import os
import stat
from collections.abc import Callable
from functools import partial
from itertools import accumulate, chain

from msgspec.structs import replace

from hookd.errors import HookdError
from hookd.events import Tier
from hookd.guard.effects import Access
from hookd.guard.globs import above_picks
from hookd.guard.losses import git
from hookd.guard.losses.files import Survey
from hookd.guard.losses.loss import Item, Loss
from hookd.guard.losses.targets import named, targets_of
from hookd.guard.losses.wording import Wording, likely_lines
from hookd.guard.marks import SOME
from hookd.guard.stakes import NO_HIT, Files, Hit, Stake
from hookd.guard.verdict import Verdict
from hookd.store.custody import Answer, Question
from hookd.support.system import is_denied
from hookd.worktree.deadline import Deadline
from hookd.worktree.run import at_once

_CANNOT_TELL = HookdError, OSError, ValueError  # The last is for a name that no file can have.
_MAX_TARGETS = 100
_UNSEEN = "would destroy files that hookd may not read, so undo has no copy (see `hookctl doctor`)"
Ask = Callable[[Question], Answer | None]
"""Puts a question to undo. None is no answer in time."""


def weigh(verdict: Verdict, home: str, seconds: float, ask: Ask | None) -> Verdict:
    """`seconds` are for git and the disk. Without `ask`, nothing is saved and nothing is raised."""
    scales = _Scales(Survey(home, Deadline(seconds)), Wording(verdict.project, home), ask)
    hits = [scales.lower(stake) for stake in verdict.stakes if stake.hit.tier]
    # Even behind another question, which an allowance or a pause may lift.
    raised = scales.raise_([each for each in verdict.stakes if not each.hit.tier]) if ask else []
    settled = [hit for hit in (*verdict.settled, *hits, *raised) if hit.tier is Tier.CONFIRM]
    is_stopped = max(each.tier for each in (verdict.firm, *hits)) >= Tier.CONFIRM
    hits += [hit for hit in raised if not is_stopped or hit.tier is Tier.BLOCK]
    weighed = verdict.ruled_by([verdict.firm, *hits])
    saved = [each.stake for each in hits if each.tier is Tier.ALERT and each.stake]
    notice = f"hookd: this {saved[0]}." if saved and weighed.tier is Tier.ALERT else ""
    return replace(weighed, notice=notice, stakes=(), settled=settled)


class _Scales:
    def __init__(self, survey: Survey, wording: Wording, ask: Ask | None) -> None:
        self._survey, self._wording, self._undo = survey, wording, ask

    def lower(self, stake: Stake) -> Hit:
        """For what a rule asks about."""
        target, hit, survey = stake.target, stake.hit, self._survey
        try:
            if isinstance(target, Files):
                verb, loss = "delete", survey.loss_of(targets_of(target, survey.deadline))
            else:
                verb, loss = "discard", git.loss_of(target, survey)
            if not loss:
                return NO_HIT if stake.is_certain else hit
            ask = partial(self._ask, loss.question(only_if_own=True))
            answer, lines = at_once(ask, partial(likely_lines, loss))
            is_safe = bool(answer) and all(each.is_own and not each.unsaved for each in answer)
            is_lowered = stake.is_certain and is_safe and self._can_be_undone(stake, loss)
        except _CANNOT_TELL:
            return hit
        if hit.tier is Tier.ALERT:  # The user's own choice, which promises no copy.
            return hit
        stake_in_words = self._wording.stake(verb, loss, answer, lines)
        return replace(hit, tier=Tier.ALERT if is_lowered else hit.tier, stake=stake_in_words)

    def raise_(self, stakes: list[Stake]) -> list[Hit]:
        """For the deletes and overwrites that pass. Those of a kind are weighed as one."""
        groups: dict[tuple[Tier, Tier, bool], dict[str, Stake]] = {}
        unseen = []
        for stake in stakes:
            assert isinstance(stake.target, Files)
            key = stake.if_unsaved.tier, stake.if_saved.tier, stake.target.access is Access.WRITE
            try:
                paths = _likeliest_unsaved(targets_of(stake.target, self._survey.deadline))
            except _CANNOT_TELL:
                paths = None
            if paths != [] and stake.if_unsaved.tier and is_denied(above_picks(stake.target.path)):
                unseen.append(replace(stake.if_unsaved, stake=_UNSEEN))
            elif paths:
                groups.setdefault(key, {}).update(dict.fromkeys(paths, stake))
        raised = (self._raise(group, is_write) for (*_, is_write), group in groups.items())
        return [*unseen, *chain.from_iterable(raised)]

    def _raise(self, stakes: dict[str, Stake], is_write: bool) -> list[Hit]:
        paths = list(stakes)
        if is_write:  # Nearly all are saved, and then git need not be asked.
            answer = self._ask(Loss(list(map(Item, paths))).question(only_if_own=False))
            paths = [path for path, custody in zip(paths, answer, strict=False) if custody.unsaved]
        try:
            loss = self._survey.loss_of(paths)
        except _CANNOT_TELL:
            return []
        answer = self._ask(loss.question(only_if_own=False)) if loss else []
        others = [
            (item, each) for item, each in zip(loss.items, answer, strict=False) if not each.is_own
        ]
        unsaved = [item for item, each in others if each.unsaved and not each.unsaved_is_own]
        if not others:
            return []
        hits = {
            stake.if_unsaved if unsaved else stake.if_saved: None
            for item in unsaved or [item for item, _ in others]
            for stake in _above(item.path, stakes)
        }
        words = self._wording.stake("overwrite" if is_write else "delete", loss, answer, {})
        return [replace(hit, stake=words) for hit in hits if hit.tier]

    def _ask(self, question: Question) -> Answer:
        with self._survey.deadline.paused():  # Undo bounds its own waits.
            return (self._undo(question) if self._undo else None) or []

    def _can_be_undone(self, stake: Stake, loss: Loss) -> bool:
        """Undo does not follow a search outside the project. A repository always asks."""
        target = stake.target
        is_search = isinstance(target, Files) and SOME in target.path
        folders = (item.path for item in loss.items if not os.path.islink(item.path))
        repositories = (any(named(each, ".git", self._survey.deadline)) for each in folders)
        return not (is_search or any(repositories))


def _above(path: str, stakes: dict[str, Stake]) -> list[Stake]:
    """Those on the path, or on a folder that holds it."""
    folders = accumulate(path.split("/"), "{}/{}".format)
    return [stakes[each] for each in folders if each in stakes]


def _likeliest_unsaved(found: dict[str, os.stat_result]) -> list[str]:
    """Of very many: the largest files, and folders. Other gaps take in whole folders."""
    if len(found) <= _MAX_TARGETS:
        return list(found)
    folders = [path for path, status in found.items() if stat.S_ISDIR(status.st_mode)]
    largest = heapq.nlargest(_MAX_TARGETS, found, key=lambda path: found[path].st_size)
    return [*largest, *folders[: 10 * _MAX_TARGETS]]
