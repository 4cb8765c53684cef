"""What things cost with ten times the files, history, open chats and rules."""

import statistics
from functools import partial

import yaml

from tests.bench import chat, history, workload
from tests.bench.chat import Chat
from tests.bench.timing import race, seconds_of
from tests.bench.workload import FILES
from tests.harness import kiro
from tests.harness.home import Home
from tests.harness.undo import without_inotify

ROUNDS, FEW_FILES = 20, 100


def files(home, count):
    workload.make_project(home.project, count)


def scanned_files(home, count):
    without_inotify(home)
    files(home, count)


def decisions(home, count):
    """With a tenth as many turns in the journal, and three in a hundred as many steps for undo."""
    files(home, FEW_FILES)
    history.fill(home, count // (history.TURNS_A_DAY * history.CALLS_A_TURN), count // 100)


def open_chats(home, count):
    files(home, FEW_FILES)
    home.start()
    for number in range(count):
        Chat(home, f"open-{number}").prompt()
    chat.start(home)
    assert home.rpc("status")["open_chats"] >= count  # they outlast a restart


def rules(home, count):
    """For programs that the timed commands run."""
    files(home, FEW_FILES)
    programs = "git", "npm", "grep", "cat"
    common = {"tier": "confirm", "reason": "No."}
    listed = [
        {"id": f"team.r{n}", "program": programs[n % 4], "subcommand": f"verb{n}", **common}
        for n in range(count)
    ]
    home.configure(yaml.safe_dump({"hooks": {"security_validator": {"rules": listed}}}))


# What grows, how to make it, the smaller size, and the commands of hookctl that it bears on.
GROWING = (
    ("files", files, FILES // 10, ["undo --dry-run"]),
    ("files, without inotify", scanned_files, FILES // 10, []),
    ("past decisions", decisions, 10_000, ["undo --dry-run", "audit", "journal search case"]),
    ("open chats", open_chats, 90, ["sessions"]),
    ("rules", rules, 150, []),
)


def cpu_seconds(home):
    return sum(map(chat.cpu_seconds, chat.processes(home)))


def ctl(home, command):
    return seconds_of(lambda: home.ctl(*command.split()).check_returncode())


def rows(home, commands):
    talk = Chat(home, files=FEW_FILES, settles=True)

    def step():
        path, work = talk.edit()
        return sum(talk.call(kiro.write(path), work))

    def cpu_of_a_call():
        before = cpu_seconds(home)
        talk.writes()
        return cpu_seconds(home) - before

    return {
        **talk.checks(),
        "a one-file step": step,
        "all CPU for a call that may write": cpu_of_a_call,
        **{f"hookctl {command}": partial(ctl, home, command) for command in commands},
    }


def compare(make, count, commands):
    """By row: the medians at both sizes, which take turns."""
    with Home() as small, Home() as large:
        homes, contenders = (small, large), {}
        make(small, count)
        make(large, 10 * count)
        yield "a start, until undo is level", *(seconds_of(partial(chat.start, it)) for it in homes)
        for home in homes:
            contenders |= {(name, home): row for name, row in rows(home, commands).items()}
        sparser = {key: 7 for key in contenders if key[0].startswith("hookctl")}
        times = race(contenders, ROUNDS, sparser, warm_up=3)
        for home in homes:
            chat.check_rows(home)
        for name in dict.fromkeys(name for name, _ in contenders):
            yield name, *(statistics.median(times[name, home]) for home in homes)


def run():
    for what, make, count, commands in GROWING:
        print(f"\n{f'{what}, ms':40}{count:10,}{10 * count:10,}")
        for name, small, large in compare(make, count, commands):
            print(f"{name:40}{small * 1000:10.2f}{large * 1000:10.2f}{large / small:8.1f} x")
