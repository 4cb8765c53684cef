"""The daemon does not wait for the worker when it can see that there is nothing to save."""

import asyncio
import itertools
import os
import shutil
import signal
import socket
import sys
import time

import pytest

from hookd.config import Settings
from hookd.undo.link import Link
from hookd.undo.policy import policy_of
from hookd.undo.quiet import Cover, Flag, Lookout
from hookd.undo.state import stamp_of
from hookd.undo.wire import Request, Targets
from tests.harness.home import write
from tests.harness.undo import fill, let_the_clock_tick, tree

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
        while home.undo_workers():  # with the loop held, so that only the descriptors can tell
            pass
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
    lent, lending = socket.socketpair(type=socket.SOCK_DGRAM)
    flag, lookout, root = Flag(lending, str(tmp_path)), Lookout(), str(tmp_path)

    def holds(name, *, is_exact=True, destroys=False):
        cover = Cover({}, frozenset({b"big.bin"}), scanned_at, latest, is_exact)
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
