"""What can go wrong.

A lasting fault is a context manager, so that any other can strike within it. The rest are over, or
left for hookd to mend, when their function returns.
"""

import contextlib
import os
import resource
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from hookd.protocol import frame
from hookd.support.timestamps import DAY
from tests.harness import kiro
from tests.harness.commands import BLOCKED
from tests.harness.home import BIN, wait_for, write
from tests.stress import checks
from tests.stress.builder import Builder
from tests.stress.processes import daemon, end, frozen, lock_holder, worker

HOOKD_ON_A_MOVABLE_CLOCK = """\
#!{python}
import mmap, time
with open({offset!r}, "rb") as file:
    offset = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
real = time.time_ns
time.time_ns = lambda: real() + int(offset[:]) * 10**9
time.time = lambda: time.time_ns() / 1e9
from hookd.daemon.main import main
main()
"""


def install_movable_clock(home):
    home.bin = home.scratch / "bin"
    offset = write(home.scratch / "offset", f"{0:12}")
    source = HOOKD_ON_A_MOVABLE_CLOCK.format(python=sys.executable, offset=str(offset))
    write(home.bin / "hookd", source).chmod(0o700)
    for name in ("hookctl", "hookd-shim"):
        shutil.copy(BIN / name, home.bin)


@contextlib.contextmanager
def mounted(folder, *how):
    subprocess.run(["mount", *how, folder], check=True, start_new_session=True)
    try:
        yield True
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True, start_new_session=True)


def small_disk(home, possible):
    home.paths.kiro.mkdir()
    if not possible:
        return contextlib.nullcontext(False)
    return mounted(home.paths.kiro, "-t", "tmpfs", "-o", "size=128m", "tmpfs")


def kill(traffic, chance):
    process = lock_holder(traffic.home)
    time.sleep(chance.uniform(0, 0.02))
    end(process)
    traffic.episodes[-1].killed_at = time.monotonic()
    traffic.count("kills of the daemon")


def kill_of_the_undo_worker(traffic, chance):
    if process := worker(traffic.home, "hookd.undo.worker"):
        end(process)
        traffic.count("kills of the undo worker")


def kill_of_the_plugin(traffic, chance):
    if process := worker(traffic.home, "hookd.plugins.worker"):
        end(process)
        traffic.count("kills of the plugin's worker")


def kill_of_an_undo(traffic, chance):
    """A builder ends its chat, and its `hookctl` dies at one of the first few writes."""
    traffic.undo_is_to_die = True
    with contextlib.suppress(AssertionError):  # under another fault, there may be nothing to undo
        wait_for(lambda: not traffic.undo_is_to_die, seconds=15)
    traffic.undo_is_to_die = False


def freeze_until_shims_give_up(traffic, chance):
    """For about their second of patience, so that some leave just as the daemon wakes."""
    with frozen(lock_holder(traffic.home)):
        time.sleep(chance.uniform(0.85, 1.05))


def restart(traffic, chance):
    if (done := traffic.home.ctl("restart")).returncode:
        traffic.find(f"restart failed: {done.stderr}")


def racing_shims(traffic, chance):
    kill(traffic, chance)
    keys = {"cwd": str(traffic.home.project)}
    calls = [kiro.shell(BLOCKED, session=f"racer-{traffic.events}-{n}", **keys) for n in range(16)]
    with ThreadPoolExecutor(len(calls)) as pool:
        list(pool.map(lambda call: traffic.send(call, ("block",)), calls))
    traffic.count("forbidden calls", len(calls))


def deleted_state(traffic, chance):
    """It takes the audit log with it, so it ends a stretch. That also keeps the disk small."""
    home = traffic.home
    with traffic.resting(Builder):  # their history would go with its key
        with traffic.resting():
            checks.stretch(traffic)
            for path in (*home.paths.journal.glob("work.*.jsonl"), *home.paths.backups.iterdir()):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            traffic.has_plugins = False
        traffic.let_pass(10)
        gone = home.paths.state.rename(home.paths.kiro / "gone")
        plugins = shutil.move(gone / "plugins", home.scratch)
        traffic.let_pass(10)
        shutil.rmtree(gone)
        daemon(home)
        shutil.move(plugins, home.paths.state)
        with traffic.resting():
            wait_for(lambda: len(home.daemons()) == 1, seconds=60)
            for trouble in home.paths.undo_stores.glob("*/"):
                shutil.rmtree(trouble)  # as hookd advises for a history that has lost its key
            daemon(home)
            home.rpc("reload")
            traffic.calls.clear()  # their records may have gone with the folder
            traffic.has_plugins = True


@contextlib.contextmanager
def freeze(traffic, chance):
    with frozen(lock_holder(traffic.home)):
        yield
        traffic.let_pass(3)


@contextlib.contextmanager
def freeze_of_the_undo_worker(traffic, chance):
    process = worker(traffic.home, "hookd.undo.worker")
    with frozen(process) if process else contextlib.nullcontext():
        yield
        traffic.let_pass(200, seconds=0.5)


@contextlib.contextmanager
def broken_settings(traffic, chance):
    home = traffic.home
    good = home.paths.settings.read_bytes()
    _save_settings(home, chance.choice([b"hooks: [", b"hooks: {security_validatr: {}}", b"\0\1\2"]))
    try:
        if traffic.episodes[-1].name.startswith("broken") and home.ctl("reload").returncode != 1:
            traffic.find("reload accepted broken settings")
        yield
        traffic.let_pass(20, seconds=1)
    finally:
        _save_settings(home, good)


def _save_settings(home, text):
    """In one step: for a moment, an empty file would be good settings that have no hooks."""
    write(home.paths.settings.with_suffix(".new"), text).rename(home.paths.settings)


@contextlib.contextmanager
def deleted_socket(traffic, chance):
    traffic.home.paths.socket.unlink(missing_ok=True)
    yield
    traffic.let_pass(6, seconds=1)


@contextlib.contextmanager
def no_descriptors(traffic, chance):
    process = lock_holder(traffic.home)
    limits = process.rlimit(resource.RLIMIT_NOFILE)
    process.rlimit(resource.RLIMIT_NOFILE, (process.num_fds() + chance.randint(-3, 1), limits[1]))
    try:
        yield
        traffic.let_pass(8, seconds=1)
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.rlimit(resource.RLIMIT_NOFILE, limits)


@contextlib.contextmanager
def clock_jump(traffic, chance):
    """The builders rest, since their files' times would not move as they do in a real jump."""
    jumps = [chance.randint(3600, 250_000), -chance.randint(3600, 250_000), 400 * DAY]
    chance.shuffle(jumps)
    with traffic.resting(Builder), open(traffic.home.scratch / "offset", "r+b") as offset:
        try:
            for seconds in jumps:
                os.pwrite(offset.fileno(), b"%12d" % seconds, 0)
                traffic.home.rpc("reload")
                traffic.let_pass(20)
            yield
            traffic.let_pass(20, seconds=1)
        finally:
            os.pwrite(offset.fileno(), b"%12d" % 0, 0)


@contextlib.contextmanager
def rude_clients(traffic, chance):
    home = traffic.home
    whole = frame.encode_request(frame.Request(frame.new_id(), (), "/", frame.Environment(), b"{}"))
    rubbish = chance.randbytes(5000), whole[:8] + b"\xff" * 40, b"[" * 100_000 + b"\n", b'{"id":'
    with contextlib.ExitStack() as stack:
        trickling = stack.enter_context(home.connect())
        for data in (*rubbish, whole[:20], whole, b""):
            with contextlib.suppress(ConnectionError):
                stack.enter_context(home.connect()).sendall(data)
            with contextlib.suppress(ConnectionError), home.connect() as vanishing:
                vanishing.sendall(data)
        for byte in whole[:30]:
            trickling.send(bytes([byte]))
            traffic.let_pass(1)
        yield


@contextlib.contextmanager
def full_disk(traffic, chance):
    filler = traffic.home.paths.kiro / "filler"
    with _failing_disk(traffic), open(filler, "wb", buffering=0) as file:
        try:
            with contextlib.suppress(OSError):
                while file.write(bytes(1 << 20)):
                    pass
            traffic.let_pass(50, seconds=1)
            yield
            _use_failing_disk(traffic)
        finally:
            filler.unlink()


@contextlib.contextmanager
def read_only_disk(traffic, chance):
    kiro_home = traffic.home.paths.kiro
    with _failing_disk(traffic), mounted(kiro_home, "--bind", "-o", "ro", kiro_home):
        traffic.let_pass(50, seconds=1)
        yield
        _use_failing_disk(traffic)


@contextlib.contextmanager
def _failing_disk(traffic):
    traffic.is_disk_failing = True
    try:
        yield
    finally:
        traffic.is_disk_failing = False


def _use_failing_disk(traffic):
    traffic.let_pass(50, seconds=1)
    traffic.ask_for_reports()


SUDDEN = (
    *(kill, kill_of_the_undo_worker, kill_of_the_plugin, kill_of_an_undo),
    *(freeze_until_shims_give_up, restart, racing_shims),
)
OF_THE_DISK = full_disk, read_only_disk
LASTING = (
    *(freeze, freeze_of_the_undo_worker, broken_settings, deleted_socket, no_descriptors),
    *(clock_jump, rude_clients, *OF_THE_DISK),
)
_NEVER_WITHIN = {
    freeze: {freeze_until_shims_give_up},
    freeze_of_the_undo_worker: {kill_of_an_undo},  # `hookctl` would wait for the worker's lock
    clock_jump: {kill_of_an_undo},
    read_only_disk: {restart, deleted_socket, full_disk, racing_shims},
}


def go_together(first, second):
    """Whether `second` can strike while `first` lasts. Those that need an answer go first."""
    needs_answer = second in (clock_jump, rude_clients)
    return first is not second and not needs_answer and second not in _NEVER_WITHIN.get(first, ())


def strike(traffic, chance, first, *others):
    if first not in LASTING:
        first(traffic, chance)
        return
    with first(traffic, chance):
        if others:
            strike(traffic, chance, *others)
