"""The daemon does not wait for the worker when it can see that there is nothing to save."""

import asyncio
import contextlib
import itertools
import os
import shutil
import signal
import socket
import sys
import time

import pytest

from hookd.config import Settings
from hookd.dispatch.configuration import load_configuration
from hookd.hooks.security_validator import _only_overwrites
from hookd.support import files
from hookd.undo.link import Link
from hookd.undo.policy import policy_of
from hookd.undo.quiet import Cover, Flag, Lookout
from hookd.undo.records import Reach
from hookd.undo.state import stamp_of
from hookd.undo.wire import Request, Targets
from tests.harness.guard import judge
from tests.harness.home import wait_for, write
from tests.harness.undo import Worker, fill, let_the_clock_tick, tree

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only inotify is exact")


class Chat:
    """On a real worker, behind the daemon's own link."""

    def __init__(self, home):
        self.home, self.root, self._ids = home, str(home.project), itertools.count()
        policy = policy_of(Settings(), home.paths)
        self.link = Link(policy, home.paths.log, lambda _: None, lambda _: None)

    def is_quiet(self, *names):
        return self.link.is_quiet(self.root, Targets([f"{self.root}/{name}" for name in names]))

    async def until_quiet(self):
        async with asyncio.timeout(30):
            while not self.is_quiet():  # noqa: ASYNC110
                await asyncio.sleep(0.01)

    async def send(self, kind, call="", *, was_quiet=False):
        known = {"root": self.root, "chat": "chat-1", "host": "kiro", "sent": time.time_ns()}
        request = Request(kind=kind, call_id=call, tool="shell", was_quiet=was_quiet, **known)
        return await self.link.send(request, 0 if was_quiet else 30)

    def signal(self, number):
        os.kill(*self.home.undo_workers(), number)


@pytest.fixture
async def chat(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home.root))
    monkeypatch.delenv("KIRO_HOME", raising=False)
    home.paths.kiro.mkdir(exist_ok=True)
    fill(home.project, {"a": "a", "b": "b", "node_modules/pad/index.js": "pad"})
    chat = Chat(home)
    for kind in ("prompt", "before", "after"):
        await chat.send(kind, "first")
    await chat.until_quiet()
    yield chat
    await chat.link.close(5)


@linux_only
async def test_a_step_that_the_worker_hears_of_only_afterwards_is_whole(chat, home):
    before = tree(home.project)
    chat.signal(signal.SIGSTOP)
    await chat.send("before", "late", was_quiet=True)
    (home.project / "a").unlink()
    fill(home.project, {"b": "spoilt", "new/c": "c"})
    chat.signal(signal.SIGCONT)
    assert sorted((await chat.send("after", "late")).changed) == ["a", "b", "new/c"]
    await chat.send("stop")

    assert "partial" not in home.ctl("changes").stdout
    assert home.ctl("undo", "--yes").returncode == 0
    assert tree(home.project) == before


@linux_only
async def test_an_edit_is_seen_even_if_the_worker_has_not_woken(chat, home):
    chat.signal(signal.SIGSTOP)
    assert chat.is_quiet()
    write(home.project / "a", "the user's edit")
    assert not chat.is_quiet()
    chat.signal(signal.SIGCONT)
    await chat.until_quiet()
    assert chat.is_quiet("a")
    changes = home.ctl("changes").stdout
    assert "outside" in changes.lower(), changes


@linux_only
async def test_a_step_with_changes_to_tell_is_waited_for(chat, home):
    await chat.send("before", "long")
    write(home.project / "a", "built")
    await chat.send("before", "other")  # by which the worker has stored that
    await chat.send("after", "other")
    await chat.send("start")
    assert not chat.is_quiet()
    assert (await chat.send("after", "long")).changed == ["a"]
    await chat.until_quiet()


@linux_only
async def test_what_is_not_saved_is_not_taken_for_saved(chat):
    assert chat.is_quiet("new/file")
    assert not chat.is_quiet("node_modules/pad/index.js")
    assert not chat.is_quiet("node_modules/new.js")


@linux_only
@pytest.mark.parametrize("lost", ["worker", "store", "project"])
async def test_nothing_is_quiet_once_a_part_is_gone(chat, home, lost):
    if lost == "worker":
        chat.signal(signal.SIGKILL)
        wait_for(lambda: not chat.is_quiet())  # with the loop held, so only the descriptors tell
    elif lost == "store":
        shutil.rmtree(home.paths.undo_stores)
    else:
        home.project.rename(home.root / "moved")
        home.project.mkdir()
    assert not chat.is_quiet()


@pytest.fixture
def holds(tmp_path):
    """Whether a lookout takes a path for saved, given what the worker has told it."""
    fill(tmp_path, {"old": "", "src/old": "", "big.bin": "", "db": "", "db-wal": "", "dir/x": ""})
    (tmp_path / "link").symlink_to("old")
    (tmp_path / "way").symlink_to("src")
    let_the_clock_tick()
    scanned_at = time.time_ns()
    let_the_clock_tick()
    fill(tmp_path, {"src/unheard": "", "src/heard": ""})
    latest = frozenset({stamp_of((tmp_path / "src/heard").stat())})
    unchanged = files.inode(tmp_path), bytes(tmp_path / "old"), files.stamp(tmp_path / "old")
    lent, lending = socket.socketpair(type=socket.SOCK_DGRAM)
    flag, lookout, root = Flag(lending, str(tmp_path)), Lookout(), str(tmp_path)

    def holds(name, *, is_exact=True, destroys=False):
        cover = Cover(*unchanged, frozenset({b"big.bin"}), scanned_at, latest, is_exact)
        flag.lower(cover, lending.fileno())
        lookout.receive(lent)
        return lookout.is_quiet(root, Targets([f"{root}/{name}"], destroys=destroys))

    with lent, lending:
        yield holds
        flag.close()
        lookout.close()


@pytest.mark.parametrize(
    "name, options, expected",
    [
        *((name, {}, True) for name in ("old", "src/old", "src/heard", "src", "src/new/file")),
        *((name, {}, False) for name in ("src/unheard", "big.bin", "BIG.bin", "db", "link")),
        *((name, {}, False) for name in ("way/old", "../elsewhere", "way/../old", "src/*")),
        ("old", {"destroys": True}, True),
        ("dir", {"destroys": True}, False),
        ("dir/x", {"is_exact": False}, True),
        ("src/old", {"is_exact": False}, False),  # its folder has changed, and may be another
    ],
)
def test_only_a_plain_path_is_taken_for_saved(holds, name, options, expected):
    assert holds(name, **options) is expected


@linux_only
async def test_nothing_is_quiet_once_another_process_has_erased_a_file(chat, home):
    assert home.ctl("forget", "a", "--yes").returncode == 0
    assert not chat.is_quiet()


@linux_only
@pytest.mark.parametrize("neighbour", ["makes way", "never ends"])
def test_a_step_catches_up_whatever_another_chat_does(home, neighbour):
    def edit():
        write(home.project / "mine", "the user's")  # the latest events are taken first
        fill(home.project, {f"f{number}": f"{number}" * 900 for number in range(40)})

    write(home.project / "mine", "old")
    with contextlib.closing(Worker(home)) as worker, worker.turn():
        with worker.running():
            worker.projects.open[str(home.project)].is_called_away = lambda: True
        if neighbour == "makes way":
            with worker.running("chat-2"):
                edit()
        else:
            worker.begin("chat-2", targets=Targets([str(home.project / "x")], reach=Reach.NAMED))
            write(home.project / "x", "x")
            worker.work()
            edit()
        with worker.running():
            write(home.project / "mine", "spoilt")
    assert home.ctl("undo", "--yes", "--chat", "chat-1").returncode == 0
    assert (home.project / "mine").read_text() == "the user's"


@pytest.mark.parametrize("program, is_told", [("cat", True), ("mkdir", False)])
def test_an_overwrite_of_which_undo_is_not_told_is_still_weighed(home, program, is_told):
    names = " ".join(f"part{number}" for number in range(600))  # more effects than are kept
    write(home.project / "big.csv", "rows")
    guard = load_configuration(home.paths).current.guard
    verdict = judge(guard, f"{program} {names}; echo id > big.csv", str(home.project))
    assert verdict.stakes
    assert _only_overwrites(verdict) is is_told
