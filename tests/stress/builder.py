"""A chat that really edits a project beside its user. Every step is then undone, and redone."""

import itertools
import json
import shutil
import signal
import time
from typing import NamedTuple

from tests.harness import kiro
from tests.harness.home import wait_for
from tests.harness.undo import let_the_clock_tick
from tests.stress.hookctl import Forking
from tests.stress.project import Project, differing, undone, users_lines
from tests.stress.traffic import Gap

_TURNS, _STEPS_IN_A_TURN = 3, 3
_ROUNDS_IN_A_PROJECT = 4
_EVENTS_IN_A_STEP = 400
"""Those of other chats, on average. It keeps the costly work to a steady share."""
_STARTED_AFRESH = 0.01
"""The share of `hookctl` commands for which the executable is run."""
_TOLD = "undo", "is read-only, so calls are checked but not recorded"


class Step(NamedTuple):
    subject: str
    before: dict
    after: dict
    began: float
    ended: float


class Builder:
    def __init__(self, traffic, number, chance):
        self._traffic, self._number, self._chance = traffic, number, chance
        self._hookctl = Forking(traffic.home)
        self._rounds = itertools.count()
        self._project = None
        self._has_finding = False

    def round(self):
        """One chat."""
        traffic, number = self._traffic, next(self._rounds)
        self._chat = chat = f"builder-{self._number}-{number:06}"
        if number % _ROUNDS_IN_A_PROJECT == 0 or self._has_finding:
            self._change_project(traffic.home.root / chat)
        keys = {"session": chat, "cwd": str(self._project.root)}
        shares_files = self._chance.random() < 0.7
        traffic.send(kiro.start(**keys))
        steps = list(self._work(keys, shares_files))
        self._edit_as_user(shares_files)
        if listed := steps and self._listing():
            if self._undo_and_redo_each(steps, listed) and not shares_files:
                self._undo_and_redo_chat(steps)
        else:
            for step in steps:
                self._note_gap(step, "the history has nothing of its chat")
        traffic.send(kiro.end(**keys))

    def close(self):
        self._hookctl.close()

    def _change_project(self, root):
        if self._project and not self._has_finding:
            self._run("forget", ".", "--yes")
            shutil.rmtree(self._project.root)
        self._project, self._has_finding = Project(root, self._chance), False
        let_the_clock_tick()

    def _work(self, keys, shares_files):
        traffic, written = self._traffic, set()
        for turn in range(_TURNS):
            traffic.send(kiro.prompt(f"tidy the cart, part {turn}", **keys))
            for _ in range(_STEPS_IN_A_TURN):
                if self._chance.random() < 0.4:
                    self._edit_as_user(shares_files)
                step = self._step(keys, written)
                if step and step.before != step.after:
                    yield step
                if is_over := traffic.should_stop(self) or traffic.undo_is_to_die:
                    break
            if self._chance.random() < 0.8:
                traffic.send(kiro.stop(**keys))
            if is_over:
                return

    def _step(self, keys, written):
        traffic, project = self._traffic, self._project
        traffic.pause(self, self._chance.randrange(2 * _EVENTS_IN_A_STEP))
        command, name, act = project.next_call(written)
        written.add(name)
        subject = command or str(project.root / name)
        call = kiro.shell(command, **keys) if command else kiro.write(subject, **keys)
        before, began = project.tree(), time.monotonic()
        # The guard asks before a deletion if it cannot be sure that undo has a copy.
        if traffic.send(call, ("allow", "block")) != "allow":
            return None
        act()
        traffic.send(kiro.after(call, "Output:\n\n\nExit Code: 0"))
        return Step(subject, before, project.tree(), began, time.monotonic())

    def _edit_as_user(self, shares_files):
        let_the_clock_tick()
        self._project.edit_as_user(shared=shares_files)
        self._traffic.count("edits by the user")
        let_the_clock_tick()

    def _listing(self):
        done = self._run("changes", "--chat", self._chat, "--json")
        is_unknown = "no chat here" in done.stderr or "has no undo history" in done.stderr
        if done.returncode and not is_unknown:
            self._find(f"the changes cannot be listed: {done}")
        return json.loads(done.stdout or "[]")

    def _undo_and_redo_each(self, steps, listed):
        """Whether all were exact."""
        trees, exact = [], 0
        for step in reversed(steps):
            rows = [row for row in reversed(listed) if row["command"] == step.subject]
            now = self._project.tree()
            wanted, to_leave = undone(step.before, step.after, now)
            left = set()
            for row in rows:
                earlier = self._project.tree()
                left |= self._reverse("undo", "--step", str(row["step"]), goal=wanted)
                if self._project.tree() != earlier:
                    trees.append(earlier)
            result = self._project.tree()
            is_marked = any(map(_is_marked, rows))
            if (lost := users_lines(now) - users_lines(result)) and not is_marked:
                self._find(f"the undo of `{step.subject}` took the user's {lost}: {rows}")
            if result == wanted and left == to_leave:
                exact += 1
                self._traffic.count("steps undone exactly")
            elif is_marked:
                self._traffic.count("gaps reported: steps marked as partial or uncertain")
            else:
                wrong = differing(result, wanted), sorted(left ^ to_leave)
                self._note_gap(step, f"wrong, and wrongly left: {wrong}; listed as {rows}")
        for tree in reversed(trees):
            if not self._redo(tree):
                return False
        return exact == len(steps)

    def _undo_and_redo_chat(self, steps):
        now = wanted = self._project.tree()
        for step in reversed(steps):
            wanted = undone(step.before, step.after, wanted)[0]
        # Naming the project asks for uncertain changes too, as naming a step does.
        self._reverse("undo", "--chat", self._chat, ".", goal=wanted)
        if wrong := differing(self._project.tree(), wanted):
            self._find(f"after the undo of the whole chat, these are wrong: {wrong}")
        elif wanted != now and self._redo(now):
            self._traffic.count("chats undone and redone whole")

    def _redo(self, goal):
        self._reverse("redo", goal=goal)
        if wrong := differing(self._project.tree(), goal):
            self._find(f"a redo did not bring back {wrong}")
        else:
            self._traffic.count("exact redos")
        return not wrong

    def _reverse(self, *arguments, goal):
        """Returns the paths that it left alone. After a kill or a full disk it is run again."""
        traffic, left = self._traffic, set()
        start, is_doomed = self._project.tree(), traffic.undo_is_to_die
        while True:
            began = time.monotonic()
            killed_at = self._chance.randint(1, 4) if is_doomed else 0
            done = self._run_once([*arguments, "--yes", "--json"], killed_at)
            if done.stdout:
                actions = json.loads(done.stdout)["actions"]
                left = {each["path"] for each in actions if each["action"] == "leave"}
            if done.returncode == -signal.SIGKILL:
                traffic.count("kills of hookctl undo or redo")
                traffic.undo_is_to_die = is_doomed = False
            elif not self._was_refused(done, began):
                break
            if arguments[0] == "redo" and self._project.tree() == goal != start:
                return left  # another would go further back
        if done.returncode != bool(left) and "there is nothing to" not in done.stderr:
            self._find(f"it failed: {done}")
        return left

    def _run(self, *arguments):
        while True:
            began = time.monotonic()
            if not self._was_refused(done := self._run_once(list(arguments)), began):
                return done

    def _run_once(self, arguments, killed_at=0):
        if not killed_at and self._chance.random() < _STARTED_AFRESH:
            return self._traffic.home.ctl(*arguments, cwd=self._project.root)
        return self._hookctl.run(arguments, self._project.root, killed_at)

    def _was_refused(self, done, began):
        """Because of a failing disk, in which case this waits until that is over."""
        traffic = self._traffic
        around = traffic.episodes_around(began, time.monotonic())
        said = done.stderr + done.stdout * bool(done.returncode)
        is_of_the_disk = any(word in said for word in ("disk", "space", "Read-only", "not saved"))
        if not (is_of_the_disk and any("disk" in e.name and began < e.ended for e in around)):
            return False
        traffic.count("hookctl commands refused on a failing disk, and run again")
        traffic.undo_is_to_die = False
        wait_for(lambda: not traffic.is_disk_failing, seconds=300)
        return True

    def _note_gap(self, step, how):
        what = f"{self._chat} in {self._project.root.name}, `{step.subject}`: {how}"
        self._traffic.gaps.append(Gap("steps", what, step.began, step.ended, _TOLD))

    def _find(self, finding):
        self._has_finding = True
        self._traffic.find(f"{self._chat} in {self._project.root.name}: {finding}")


def _is_marked(row):
    return row["partial"] or any(c["uncertain"] or c["not_saved"] for c in row["changes"])
