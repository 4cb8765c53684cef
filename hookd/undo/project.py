"""One project's history as it is being made: turns and steps begin and end here."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from hookd.store.custody import Answer, Question
from hookd.support import files
from hookd.support.spelling import folded
from hookd.support.text import encodable
from hookd.undo import git_layout, notes
from hookd.undo.custody import Custodian
from hookd.undo.lines import LineCounter, Lines
from hookd.undo.policy import Policy
from hookd.undo.quiet import Cover
from hookd.undo.records import STILL_OPEN, Change, Claim, Reach, Step, StepKind
from hookd.undo.restore.settle import settle_interrupted
from hookd.undo.state import Omitted, is_outside
from hookd.undo.storage.stores import Stores, label_of
from hookd.undo.tracking import targets
from hookd.undo.tracking.coverage import Coverage
from hookd.undo.tracking.gaps import gaps
from hookd.undo.tracking.reader import Reader
from hookd.undo.tracking.recorder import FILE_CLOCK_LAG_NS, Recorder
from hookd.undo.tracking.scanner import Scanner
from hookd.undo.tracking.tracker import Enough, Tracker
from hookd.undo.tracking.watch import Watcher
from hookd.undo.wire import Reply, Request, Targets

# How long the agent may be kept waiting, in seconds of the processor's time, so that a busy
# machine saves no less than an idle one. The request's deadline bounds it on the clock.
_FOR_TARGETS = 0.25
_FOR_EVENTS = 0.03
_FOR_LINES = 0.01
_BEFORE_MAKING_WAY = 0.003
_IN_A_FLOOD = 0.003
"""Beside a build, with which a step could not keep up anyway."""
_FLOOD_SECONDS = 2
_TO_ANSWER_NS = 60_000_000
"""A question's answer is worth nothing if it is late, so saving for it stops early."""
_FEW_EVENTS = 300
"""With more than this left to do, the agent does not wait at all. With no watcher, it is the size
of the largest project that is scanned before and after each step."""
_SMALL_PROJECT = 2000
"""The agent waits once for the first look at a project of up to this many files."""
_MAX_TOLD = 500
_MAX_COUNTED = 2000
_MAX_OMITTED_NAMES = 100


class Project:
    def __init__(
        self, stores: Stores, policy: Policy, root: str, watcher: Watcher, *, timeout: float
    ) -> None:
        """`root` is a real path. `timeout` is how long to wait for another process to finish."""
        self.stores, self.watcher, self._timeout = stores, watcher, timeout
        self.store = store = stores.open(root, timeout=timeout)
        self._home = str(stores.paths.home)
        self._recorder = Recorder(store)
        coverage = Coverage(root, self._home, policy)
        self._reader = Reader(store, coverage, lambda: stores.room(store))
        self._scanner = Scanner(
            store, coverage, self._reader, self._recorder, watcher, policy.settings.max_files
        )
        self.tracker = Tracker(store, self._scanner, watcher)
        self._lines = LineCounter(store.contents)
        self._generation = 0
        self._is_new = True
        self._is_behind = False
        self._flooded_until = 0.0
        self.is_called_away: Enough = lambda: False
        """Whether another request is waiting."""

    def close(self) -> None:
        self.watcher.close()
        self.store.close()

    @contextlib.contextmanager
    def transaction(self, timeout: float | None = None) -> Iterator[None]:
        with self.store.transaction(self._timeout if timeout is None else timeout):
            self._recorder.steps_changed()
            if self._generation != self.store.generation:
                self._generation = self.store.generation
                self._scanner.forget()
                settle_interrupted(self.store, self.stores.paths)
            yield

    def cover(self) -> Cover | None:
        """What the store holds, if it is level and safe, and no open step has changes to tell."""
        store, tracker = self.store, self.tracker
        is_due = self._is_new or self._is_scanned_at_each_step or tracker.has_work
        if is_due or store.has_unsynced_contents or self._has_changes_to_tell():
            return None
        label = os.fsencode(label_of(store.folder))
        stamp = files.stamp(label)  # first, as whoever erases something changes it afterwards
        names = store.files.omitted_names(_MAX_OMITTED_NAMES)
        is_restless = any(store.files.omitted(Omitted.CHANGING))
        if is_restless or len(names) == _MAX_OMITTED_NAMES:
            return None
        omitted = frozenset(os.fsencode(folded(name)) for name in names)
        latest = frozenset(self._recorder.latest)
        is_exact, inode = self.watcher.is_exact, tracker.root_inode
        return stamp and Cover(inode, label, stamp, omitted, tracker.scanned_at, latest, is_exact)

    def _has_changes_to_tell(self) -> bool:
        if at_work := self._recorder.at_work:
            claimants = self.store.timeline.claimants(STILL_OPEN)
            at_work &= {step.id for step in claimants if step.ended == STILL_OPEN}
        return bool(at_work)

    @property
    def _is_scanned_at_each_step(self) -> bool:
        return self.store.files.count < _FEW_EVENTS and not self.watcher.is_exact

    def work(self, enough: Enough) -> None:
        """Some of the background work."""
        self.tracker.work(enough)
        self._is_behind = self._is_behind and bool(self.tracker.backlog)
        if not self.tracker.has_work:
            self.tell_gaps()

    def catch_up(self, enough: Enough, *, read_all: bool) -> bool:
        """For a process that has no watcher, and will not be there later. True when done."""
        live = self.store.timeline.claimants(self.store.fresh_at)
        self.tracker.save_later(_outside(live))
        self.tracker.drain()
        return self.tracker.catch_up(enough) and (not read_all or self.tracker.finish(enough))

    def save_now(self, paths: Iterable[str]) -> None:
        """What an undo may replace is saved even past the caps, and wherever it lies."""
        self._reader.is_for_undo = True
        for path in paths:
            if self.store.files.state(path).omitted or not self._is_scanned(path):
                self.tracker.save([path], (), lambda: False)
        self._reader.is_for_undo = False

    def take_news(self) -> str:
        """What went wrong since this was last asked."""
        is_muddled, self._recorder.is_muddled = self._recorder.is_muddled, False
        what = "so a step's changes may be listed under a later one or as outside"
        return f"undo fell behind in {self.store.root}, {what}" if is_muddled else ""

    def tell_gaps(self) -> None:
        found = [*gaps(self.store), *filter(None, [self.watcher.gap])]
        notes.tell_gaps(self.stores.paths, self.store.root, found)

    def handle(self, request: Request) -> Reply:
        timeline = self.store.timeline
        match request.kind:
            case "start":
                self.tracker.double_check()
            case "prompt":
                self._end_turn(request)
                timeline.begin_turn(request.chat, request.host, request.text, request.sent)
                self.tracker.double_check()
            case "weigh" if request.question:
                return Reply(answer=self._custody(request, request.question))
            case "before":
                return Reply(step=self._begin_step(request).id)
            case "hooks":
                self._widen_step(request)
            case "stop hooks":
                self._begin_closing_step(request)
            case "after":
                if step := self._end_step(request):
                    return Reply(changed=_files(self.store.log.of_step(step.id)))
            case "stop":
                if turn := self._end_turn(request):
                    lines = self._count_lines(turn, self._within(_FOR_LINES, request))
                    self.tracker.double_check()
                    self.tell_gaps()
                    unsure = {each.id for each in timeline.of_turn(turn) if not each.finished}
                    sure = (c for c in self.store.log.of_turn(turn) if c.step not in unsure)
                    return Reply(changed=_files(sure), lines=lines)
        return Reply()

    def count_ahead(self, chats: Iterable[str], enough: Enough) -> None:
        """Compare what their turns have changed so far, so that a stop need not wait for it."""
        for turn in filter(None, map(self.store.timeline.open_turn, chats)):
            self._count_lines(turn, enough)

    def _count_lines(self, turn: int, enough: Enough) -> Lines | None:
        """None if a change may have been missed, or may not be the turn's."""
        steps = {step.id: step for step in self.store.timeline.of_turn(turn)}
        if self.tracker.backlog or any(step.partial for step in steps.values()):
            return None
        changes = list(islice(self.store.log.of_turn(turn), _MAX_COUNTED))
        of_files = list(filter(_is_of_a_file, changes))
        if len(changes) == _MAX_COUNTED or any(c.doubt(steps[c.step]) for c in of_files):
            return None
        is_all_told = len({change.path for change in of_files}) <= _MAX_TOLD
        return self._lines.count(of_files, enough) if is_all_told else None

    def _custody(self, request: Request, question: Question) -> Answer:
        self._reader.forget_reads()
        request = replace(request, deadline=request.deadline - _TO_ANSWER_NS)
        is_level = self._catch_up_quickly(request) and self.watcher.is_exact
        custodian = Custodian(
            self.store, self.tracker, request.chat, self._within(_FOR_TARGETS, request)
        )
        return custodian.answer(question, is_level=is_level)

    def _is_scanned(self, path: str) -> bool:
        return not is_outside(path) and self.store.files.is_in_listed_folder(path)

    def _begin_step(self, request: Request) -> Step:
        timeline, wanted = self.store.timeline, request.targets
        turn = timeline.open_turn(request.chat)
        turn = turn or timeline.begin_turn(request.chat, request.host, "", request.sent)
        if begun := timeline.open_steps(turn, request.call_id):
            return begun[0]  # some hosts announce a call twice
        paths, trees = targets.resolve(wanted, self.store.root, self._home)
        step = Step(
            kind=StepKind.AGENT,
            turn=turn,
            call_id=request.call_id,
            tool=request.tool,
            subject=request.text,
            paths=paths,
            trees=trees,
            reach=wanted.reach,
            lingers=wanted.lingers,
            started=request.sent - FILE_CLOCK_LAG_NS,
            partial=True,
        )
        self.tracker.step_begins()
        self._reader.forget_reads()
        if request.was_quiet and not self._is_new:  # a new worker cannot vouch for that
            if self.watcher.is_exact:
                self.store.fresh_at = request.sent
            step = replace(step, started=max(step.started, self.store.fresh_at), partial=False)
        elif time.time_ns() < request.deadline:  # else the tool is running, or has run
            step = self._get_ready(step, request)
        step = timeline.add(step)
        timeline.give_up_on_old_steps(turn, request.sent)
        self._recorder.steps_changed()
        return step

    def _get_ready(self, step: Step, request: Request) -> Step:
        tracker, began = self.tracker, time.time_ns()
        enough = self._within(_FOR_TARGETS, request)
        is_saved = tracker.save(step.paths, filter(is_outside, step.trees), enough)
        if step.reach > Reach.NAMED:
            self._rescan_if_cheap()
        is_level = self._catch_up_quickly(request)
        is_proven = is_level and self.store.fresh_at >= began
        if not is_proven or tracker.is_reading:
            inside = (tree for tree in step.trees if not is_outside(tree))
            is_saved = tracker.save((), inside, enough) and is_saved
        if not self.watcher.descriptor() and not is_proven:
            tracker.rescan()
        started = self.store.fresh_at if is_proven else time.time_ns() - FILE_CLOCK_LAG_NS
        is_whole = step.reach is Reach.NAMED or (is_level and not tracker.is_reading)
        return replace(step, started=started, partial=not (is_saved and is_whole))

    def _rescan_if_cheap(self) -> None:
        if self._is_scanned_at_each_step:
            self.tracker.rescan()

    def _widen_step(self, request: Request) -> None:
        """The user's hooks are about to run after a tool, and what they change is its step's."""
        step = self._open_step(request) or self._begin_step(request)
        if step.reach < request.targets.reach:
            began = time.time_ns() - FILE_CLOCK_LAG_NS
            self._rescan_if_cheap()
            self._catch_up_quickly(request)
            self.store.timeline.update(replace(step, reach=request.targets.reach))
            self._recorder.step_widens(step, began)

    def _begin_closing_step(self, request: Request) -> None:
        """For `Stop` hooks. The user may be at work again, so it claims only the turn's files."""
        self._catch_up_quickly(request)
        turn = self.store.timeline.open_turn(request.chat)
        if names := turn and _files(self.store.log.of_turn(turn)):
            paths = [os.path.join(self.store.root, name) for name in names]
            self._begin_step(replace(request, targets=Targets(paths, reach=Reach.NAMED)))

    def _open_step(self, request: Request) -> Step | None:
        timeline = self.store.timeline
        turn, likeness = timeline.open_turn(request.chat), (request.tool, request.text)
        # Without an id from the host, two processes give the same call different ones.
        alike = timeline.open_steps(turn, request.call_id) or [
            step for step in timeline.open_steps(turn) if (step.tool, step.subject) == likeness
        ]
        return alike[0] if alike else None

    def _end_step(self, request: Request) -> Step | None:
        timeline, tracker = self.store.timeline, self.tracker
        if not (step := self._open_step(request)):
            return None
        if (step.reach > Reach.NAMED or step.trees) and not self.watcher.is_exact:
            tracker.rescan()
        tracker.save_later(_outside([step]))  # first, so that `fresh_at` waits for them
        is_level = self.watcher.is_exact and self._catch_up_quickly(request)
        inside = (path for path in step.paths if not is_outside(path))
        unheard = [path for path in inside if not (is_level and self._is_scanned(path))]
        is_late = time.time_ns() >= request.deadline
        has_made_way = self.watcher.is_exact and not (is_level or self._is_behind)
        if (is_late or has_made_way) and not request.was_quiet:
            self._recorder.unseen.append(step.id)
        if is_late or not tracker.save(unheard, (), self._within(_FOR_EVENTS, request)):
            tracker.save_later(unheard)
        if not self.watcher.is_exact:
            self._catch_up_quickly(request)
        until = step.until if step.lingers else request.sent
        timeline.update(replace(step, ended=request.sent, until=until, finished=True))
        return step

    def _end_turn(self, request: Request) -> int:
        timeline = self.store.timeline
        if turn := timeline.open_turn(request.chat):
            cut_off = [step for step in timeline.of_turn(turn) if step.until > request.sent]
            self.tracker.save_later(_outside(cut_off))
            timeline.end_turn(turn, request.sent)
            self._recorder.steps_changed()
            if request.kind == "stop":
                if cut_off and not self.watcher.is_exact:
                    self.tracker.rescan()
                self.tracker.drain()
                self.tracker.catch_up(self._within(_FOR_TARGETS, request))
            self.stores.note_use(self.store)
        return turn

    def _catch_up_quickly(self, request: Request) -> bool:
        """Catch up if that takes little work. Returns whether nothing is known to be left."""
        tracker, table = self.tracker, self.store.files
        tracker.drain()
        tracker.look_at_restless_files()
        if time.time_ns() >= request.deadline:
            return False
        if self._is_new:
            self._is_new, in_time = False, self._within(_FOR_TARGETS, request)

            def enough() -> bool:
                return table.count > _SMALL_PROJECT or in_time()

            is_level = tracker.catch_up(enough)
            if is_level:
                tracker.finish(enough)
        else:
            if self.watcher.is_exact and tracker.backlog > _FEW_EVENTS:
                self._flooded_until = time.monotonic() + _FLOOD_SECONDS
            is_flooded = request.kind == "before" and time.monotonic() < self._flooded_until
            in_time = self._within(_IN_A_FLOOD if is_flooded else _FOR_EVENTS, request)
            is_quick = not self._is_behind and tracker.backlog <= _FEW_EVENTS
            is_level = is_quick and tracker.catch_up(in_time)
            if is_quick and not is_level and self._must_make_way(request):
                return False  # but the next request has its full time to catch up
        self._is_behind = not is_level
        return is_level

    def _within(self, seconds: float, request: Request) -> Enough:
        began = time.thread_time()

        def enough() -> bool:
            spent = time.thread_time() - began
            is_over = spent > seconds or time.time_ns() > request.deadline
            return is_over or (spent > _BEFORE_MAKING_WAY and self._must_make_way(request))

        return enough

    def _must_make_way(self, request: Request) -> bool:
        """What follows a step or a turn can be left to the background, if another request waits."""
        return request.kind in ("after", "stop") and self.is_called_away()


def _outside(steps: Iterable[Step]) -> set[str]:
    return {path for step in steps for path in step.paths | step.trees if is_outside(path)}


def _is_of_a_file(change: Change) -> bool:
    is_file = any(state.exists and not state.is_folder for state in (change.before, change.after))
    return is_file and not git_layout.split(change.path)[0]


def _files(changes: Iterable[Change]) -> list[str]:
    paths: dict[str, None] = {}
    for change in islice(changes, 20 * _MAX_TOLD):
        if change.claim > Claim.WEAK and _is_of_a_file(change):
            paths[encodable(change.path)] = None
            if len(paths) == _MAX_TOLD:
                break
    return list(paths)
