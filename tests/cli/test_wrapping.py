import io
from unittest import mock

import pytest

from hookd.cli.wrapping import fitted
from tests.harness.home import write
from tests.harness.screen import lines_on_screen


@pytest.fixture
def lines(monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    return lambda text, label="": fitted(text, mock.Mock(isatty=lambda: True), label).split("\n")


@pytest.mark.parametrize(
    "expected",
    [
        ["The guard will not ask for ten", "minutes."],
        ["  remove  a  made in this", "             turn, by the", "             agent"],
        ["- fix the total of the", "  trolleys - again"],
        ["  > fix the total of the cart", "    again"],
        ["To end it all sooner:", "hookctl resume --now --please --sir"],
        ["That is what the command", "`hookctl allow` lists"],
        ["  $ git push --force origin feature/importer"],
        ["It is in", "/a/long/path/with-hyphens/that/does/not/fit"],
    ],
)
def test_lines_break_between_words_but_not_within_a_command(lines, expected):
    first, *rest = expected
    assert lines(" ".join([first, *map(str.strip, rest)])) == expected


def test_text_hangs_from_its_label(lines):
    assert lines("it rewrites the shared history", "why: ") == [
        "why: it rewrites the shared",
        "     history",
    ]


def test_nothing_is_broken_in_a_pipe():
    assert fitted("word " * 50, io.StringIO(), "why: ") == "why: " + "word " * 50


@pytest.mark.parametrize(
    "command", ["pause", "approve", "status", "sessions", "rules git.push-force", "allow --last"]
)
def test_what_commands_say_fits_a_narrow_terminal(home, command):
    narrow, wide = (lines_on_screen(home, *command.split(), columns=each) for each in (50, 500))
    assert max(map(len, wide)) > 50
    assert len(" ".join(narrow).split()) == len(" ".join(wide).split())
    assert [line for line in narrow if len(line) > 50 and len(line.split()) > 1] == []


def test_a_diff_keeps_its_lines(home, ctl):
    long = "word " * 30 + "end"
    goals = home.telos("GOALS.md", "old\n")
    ctl("telos", "log")
    write(goals, long + "\n")
    assert f"+{long}" in lines_on_screen(home, "telos", "diff", "GOALS.md", columns=40)
