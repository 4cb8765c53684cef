"""Two chats, the user, kills, undo and redo in any order, against a model of the project.

Each file has a slot for every writer, with fixed lines between, so that a merge has one right
result. The model knows what each turn did to each slot, and what was there before.
"""

import contextlib
import itertools
import os
import shutil
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from hypothesis.stateful import run_state_machine_as_test as run

from hookd.config import Settings
from hookd.undo import opening
from hookd.undo import project as project_module
from hookd.undo.records import StepKind
from hookd.undo.restore import disk
from hookd.undo.restore.history import Selection
from hookd.undo.restore.reversal import Reversal
from tests.harness.home import Home, write
from tests.harness.undo import Worker, let_the_clock_tick

CHATS = "one", "two"
WRITERS = (*CHATS, "user")
NAMES = st.sampled_from(["a.txt", "src/b.txt", "src/deep/c.txt"])
CHAT = st.sampled_from(CHATS)
PADDING = "".join(f"fixed {number}\n" for number in range(3))


class Killed(BaseException):
    pass


def text_of(slots):
    return "".join(f"{who}: {slots[who]}\n{PADDING}" for who in WRITERS)


def reverse(now, before, after):
    """What undoing one change makes of a file, or "left" if it cannot be done. None is no file."""
    if now in (before, after):
        return before
    if None in (now, before, after):
        return "left"
    merged = dict(now)
    for who in (who for who in WRITERS if before[who] != after[who]):
        if now[who] not in (before[who], after[who]):
            return "left"
        merged[who] = before[who]
    return merged


class Machine(RuleBasedStateMachine):
    inotify = True

    def __init__(self):
        super().__init__()
        self.stack = contextlib.ExitStack()
        self.home = self.stack.enter_context(Home())
        self.versions = itertools.count(1)
        self.files = {}
        self.put("a.txt", dict.fromkeys(WRITERS, 0))
        self.put("src/b.txt", dict.fromkeys(WRITERS, 0))
        self.worker = Worker(self.home, inotify=self.inotify)
        self.stack.callback(self.worker.close)
        self.turn_of = {}
        self.turns = []
        """For each, its changes that are not undone: (name, before, after)."""
        self.undos = []
        """For each, its turn and the changes that it has reversed, and its own changes."""

    def teardown(self):
        self.stack.close()

    def put(self, name, slots):
        path = self.home.project / name
        if slots is None:
            path.unlink(missing_ok=True)
            self.files.pop(name, None)
        else:
            write(path, text_of(slots))
            self.files[name] = slots

    def edited(self, name, who):
        version = next(self.versions)
        return self.files.get(name, dict.fromkeys(WRITERS, version)) | {who: version}

    def time_passes(self):
        """As it does while a model thinks. With inotify, nothing may depend on it."""
        if not self.inotify:
            let_the_clock_tick()
            for project in self.worker.projects.open.values():
                project.tracker.rescan()  # as a hint from FSEvents would have it look
            self.worker.work()

    @rule(chat=CHAT)
    def prompt(self, chat):
        self.worker.send("prompt", chat)
        self.worker.work()
        self.turns.append([])
        self.turn_of[chat] = len(self.turns)

    @rule(chat=CHAT, name=NAMES, how=st.sampled_from(["tool", "script", "delete", "delete tree"]),
          killed=st.sampled_from([False, False, True]))  # fmt: skip
    def step(self, chat, name, how, killed):
        if chat not in self.turn_of:
            self.prompt(chat)
        if not self.worker.projects.open:
            self.worker.send("start", chat)
        self.time_passes()
        before = dict(self.files)
        with self.worker.writing(name, chat) if how == "tool" else self.worker.running(chat):
            if how == "delete tree":
                shutil.rmtree(self.home.project / "src", ignore_errors=True)
                self.files = {n: slots for n, slots in before.items() if "src/" not in n}
            else:
                self.put(name, None if how == "delete" else self.edited(name, chat))
            if killed:
                self.worker.kill()
        self.time_passes()
        for each in before.keys() | self.files.keys():
            if before.get(each) != self.files.get(each):
                self.turns[self.turn_of[chat] - 1].append(
                    (each, before.get(each), self.files.get(each))
                )

    @rule(name=NAMES, deletes=st.sampled_from([False, False, False, True]))
    def user_edits(self, name, deletes):
        self.put(name, None if deletes else self.edited(name, "user"))

    @rule()
    def worker_is_killed(self):
        self.worker.kill()

    @precondition(lambda self: any(self.turns))
    @rule(data=st.data(), dies_after=st.none() | st.integers(0, 2))
    def undo(self, data, dies_after):
        turn = data.draw(st.sampled_from([n for n, made in enumerate(self.turns, 1) if made]))
        changes = self.turns[turn - 1]
        if dies_after is not None:
            self.hookctl(StepKind.UNDO, Selection(turn=turn), dies_after)
        self.hookctl(StepKind.UNDO, Selection(turn=turn))
        made = self.expect_reversed(changes)
        names = {name for name, _, _ in made}
        self.turns[turn - 1] = [each for each in changes if each[0] not in names]
        self.undos = [(turn, [each for each in changes if each[0] in names], made)] if made else []

    @precondition(lambda self: self.undos)
    @rule()
    def redo(self):
        turn, reversed_changes, made = self.undos.pop()
        self.hookctl(StepKind.REDO, Selection())
        names = {name for name, _, _ in self.expect_reversed(made)}
        self.turns[turn - 1][:0] = [each for each in reversed_changes if each[0] in names]

    def hookctl(self, kind, selection, dies_after=None):
        calls, change = itertools.count(), disk.change

        def change_or_die(*arguments):
            if next(calls) == dies_after:
                raise Killed
            change(*arguments)

        with (
            contextlib.suppress(Killed),
            opening.opened(self.home.paths, Settings(), str(self.home.project)) as project,
            opening.caught_up(project),
            mock.patch.object(disk, "change", change_or_die),
        ):
            reversal = Reversal(project, kind)
            if selection.is_default:  # the last undo, and no earlier one
                selection = next(reversal.history.latest_undos())
            if plan := reversal.plan(selection):
                reversal.carry_out(plan)

    def expect_reversed(self, changes):
        made = []
        for name in {name for name, _, _ in changes}:
            runs = []
            for _, before, after in (each for each in changes if each[0] == name):
                runs.append((runs.pop()[0] if runs and runs[-1][1] == before else before, after))
            now = result = self.files.get(name)
            for before, after in reversed(runs):
                if result != "left" and before != after:
                    result = reverse(result, before, after)
            if result not in ("left", now):
                made.append((name, now, result))
                self.files = {n: s for n, s in (self.files | {name: result}).items() if s}
        return made

    @invariant()
    def the_project_is_as_the_model_says(self):
        found = (path for path in self.home.project.rglob("*") if path.is_file())
        on_disk = {os.path.relpath(path, self.home.project): path.read_text() for path in found}
        assert on_disk == {name: text_of(slots) for name, slots in self.files.items()}
        assert not self.worker.projects.trouble


class MachineWithoutInotify(Machine):
    inotify = False


@pytest.mark.parametrize(
    ("machine", "examples", "few_events"),
    [(Machine, 40, 300), (MachineWithoutInotify, 15, 300), (MachineWithoutInotify, 15, 0)],
    ids=["inotify", "scans", "scans, too large to wait for"],
)
def test_restores_are_exact_and_no_edit_is_lost(machine, examples, few_events, monkeypatch):
    monkeypatch.setattr(project_module, "_FEW_EVENTS", few_events)
    scale = int(os.environ.get("HOOKD_TEST_SCALE", 1))
    run(machine, settings=settings(max_examples=examples * scale, stateful_step_count=25))
