import contextlib
import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.json import encode
from msgspec.structs import replace

from hookd.store.history import kept_since
from hookd.store.journal import ledger
from hookd.store.journal.entries import ChatEnd, CommandRun, ToolUse, Turn
from hookd.store.journal.reader import JournalFiles, read
from hookd.store.journal.steps import Step
from hookd.store.journal.writer import Journal
from hookd.support import timestamps
from hookd.support.linefile import LineFile
from tests.harness.home import Home

numbers = itertools.count()


def step(kind, chat="a", when=None):
    id = str(next(numbers))
    content = {"prompt": {"text": id}, "work": {"commands": (CommandRun(id, 0),)}}.get(kind, {})
    when = when or timestamps.now()
    return Step(
        v=1, id=id, timestamp=when, session_id=chat, host="", project="/p", kind=kind, **content
    )


def files_of(home):
    return JournalFiles(home.paths, home.paths.journal / "work.jsonl")


def open_journal(home):
    journal = Journal(files_of(home), lambda _: None)
    journal.rotate_bytes = 1000
    return journal


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_after(appends):
    """The daemon dies when it has made that many writes, leaving the next one torn."""
    real, left = LineFile.append, [appends]

    def append(self, line):
        if not left[0]:
            self.open()
            with self.path.open("ab") as file:
                file.write(line[:20])
            raise Killed
        left[0] -= 1
        real(self, line)

    LineFile.append = append
    try:
        with contextlib.suppress(Killed):
            yield
    finally:
        LineFile.append = real


events = st.tuples(
    st.sampled_from(["prompt", "work", "work", "stop", "end"]),
    st.sampled_from("ab"),
    st.sampled_from(["daemon", "daemon", "restart", "fallback", 0, 1, 2, 3]),
)


@settings(max_examples=80)
@given(st.lists(events, max_size=16))
def test_every_step_is_there_once_under_any_interleaving_and_any_crash(script):
    with Home() as home:
        journal, unharmed, expected = open_journal(home), ledger.Ledger(), []
        for kind, chat, fate in script:
            next_step = step(kind, chat)
            expected += unharmed.apply(next_step)
            if fate in ("daemon", "restart"):
                journal.record(next_step)
            else:
                if fate != "fallback":
                    with killed_after(fate):
                        journal.record(next_step)
                journal.files.spool.put(encode(next_step))  # the shim had no answer
            if fate != "daemon":
                journal.close()
                journal = open_journal(home)
        expected += unharmed.open_turns()
        assert sorted(e.id for e in read(journal.files)) == sorted(e.id for e in expected)
        journal.catch_up()
        journal.close()
        found = {entry.id: entry for entry in read(journal.files)}
        for entry in expected:
            kept = ("prompt", "commands", "turn") if isinstance(entry, Turn) else ("turn_count",)
            assert all(getattr(found[entry.id], name) == getattr(entry, name) for name in kept)
        assert len(found) == len(expected)


def test_a_long_turn_is_written_in_parts_and_counted_once(home, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_STEPS", 3)
    journal = open_journal(home)
    for kind in ["prompt", *["work"] * 6, "stop", "end"]:
        journal.record(step(kind))
    *parts, end = read(journal.files)
    assert [(len(p.commands), p.turn, p.complete) for p in parts] == [
        (2, 1, False),
        (3, 1, False),
        (1, 1, True),
    ]
    assert isinstance(end, ChatEnd) and end.summary == "1 turn, 6 commands"


def test_rotation_order_and_retention(home):
    journal = open_journal(home)
    for days in (400, 399, 398, 397, 396, 395, 3, 5, 1):
        for kind in ("prompt", "stop"):
            journal.record(step(kind, when=timestamps.days_ago(days)))
    times = [entry.timestamp for entry in read(journal.files)]
    assert len(journal.files.oldest_first()) > 1
    assert times == sorted(times) and len(times) == 9
    journal.prune(kept_since(365, home.paths))
    assert [entry.timestamp for entry in read(journal.files)] == times[6:]


def test_it_recovers_when_its_files_are_moved(home):
    journal = open_journal(home)
    for kind in ("prompt", "stop", "prompt"):
        journal.record(step(kind))
    home.paths.journal.rename(home.root / "moved")
    journal.record(step("work"))
    [turn] = read(journal.files)
    assert (turn.turn, bool(turn.prompt), len(turn.commands)) == (2, True, 1)


def test_a_step_that_both_the_daemon_and_the_fallback_saw_counts_once(home):
    twice = step("work")
    files_of(home).spool.put(encode(twice))
    with contextlib.closing(open_journal(home)) as journal:
        journal.record(twice)
    assert [len(turn.commands) for turn in read(files_of(home))] == [1]


@pytest.mark.parametrize("late_reads", [0, 1])
def test_a_start_that_arrives_after_its_end_adds_no_second_command(late_reads):
    read = replace(step("work", when="1"), commands=(), tools=(ToolUse("read"),))
    prompt, end = step("prompt", when="1"), step("work", when="3")
    begun = (replace(end.commands[0], exit_status=None, unfinished="open"),)
    start = replace(step("work", when="2"), begins="call", commands=begun)
    book = ledger.Ledger()
    steps = (
        prompt,
        replace(end, ends="another id"),
        *[read] * late_reads,
        start,
        step("stop", when="4"),
    )
    [turn] = [entry for each in steps for entry in book.apply(each)]
    assert turn.commands == end.commands
