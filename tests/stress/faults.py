"""What can go wrong. Each fault is over, or left for hookd to mend, when its function returns."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from hookd.errors import HookdError
from hookd.protocol import frame
from hookd.support import system
from hookd.support.timestamps import DAY
from tests.harness import kiro
from tests.harness.commands import BLOCKED
from tests.harness.home import BIN, wait_for, write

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
    subprocess.run(["mount", *how, folder], check=True)
    try:
        yield True
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def small_disk(home, possible):
    home.paths.kiro.mkdir()
    if not possible:
        return contextlib.nullcontext(False)
    return mounted(home.paths.kiro, "-t", "tmpfs", "-o", "size=96m", "tmpfs")


def daemon(home):
    """The pid of a daemon that answers, which the traffic is sure to start."""

    def pid():
        with contextlib.suppress(HookdError, OSError):
            return home.answers()

    return wait_for(pid, seconds=60)


def audit_findings(home, traffic):
    """Of the calls since this was last asked."""
    tosses, traffic.tosses = traffic.tosses, {}
    home.rpc("reload")
    verified = home.ctl("audit", "--verify")
    print(verified.stdout.strip().splitlines()[-1])
    if verified.returncode:
        yield f"the audit log does not verify: {verified}"
    recorded = defaultdict(list)
    for record in home.ctl_json("audit", "--limit", "10000000"):
        recorded[record["command"]].append(record["decision"] == "block")
    for command, was_blocked in list(tosses.items()):
        if recorded[command] != [was_blocked]:
            yield f"`{command}`: blocked is {was_blocked}, but is recorded as {recorded[command]}"


def kill(home, traffic, chance):
    pid = daemon(home)
    traffic.let_pass(chance.randrange(4))
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: system.process(pid) is None)


def freeze(home, traffic, chance):
    os.kill(pid := daemon(home), signal.SIGSTOP)
    traffic.let_pass(5)
    os.kill(pid, signal.SIGCONT)


def freeze_until_shims_give_up(home, traffic, chance):
    """For about their second of patience, so that some leave just as the daemon wakes."""
    os.kill(pid := daemon(home), signal.SIGSTOP)
    time.sleep(chance.uniform(0.85, 1.05))
    os.kill(pid, signal.SIGCONT)


def restart(home, traffic, chance):
    if (done := home.ctl("restart")).returncode:
        traffic.findings.append(f"restart failed: {done.stderr}")


def broken_settings(home, traffic, chance):
    good = home.paths.settings.read_bytes()
    home.configure(chance.choice(["hooks: [", "hooks: {security_validatr: {}}", b"\0\1\2"]))
    daemon(home)
    if home.ctl("reload").returncode != 1:
        traffic.findings.append("reload accepted broken settings")
    traffic.let_pass(20)
    home.configure(good)


def deleted_socket(home, traffic, chance):
    daemon(home)
    home.paths.socket.unlink()
    traffic.let_pass(10)


def deleted_state(home, traffic, chance):
    daemon(home)
    traffic.findings += audit_findings(home, traffic)  # while there is still a log to verify
    gone = home.paths.state.rename(home.paths.kiro / "gone")
    plugins = shutil.move(gone / "plugins", home.scratch)
    traffic.let_pass(10)
    shutil.rmtree(gone)
    traffic.tosses.clear()  # their records may have gone with it
    daemon(home)
    shutil.move(plugins, home.paths.state)
    wait_for(lambda: len(home.daemons()) == 1, seconds=60)


def no_descriptors(home, traffic, chance):
    pid = daemon(home)
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    scarce = len(os.listdir(f"/proc/{pid}/fd")) + chance.randint(-3, 1)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (scarce, limits[1]))
    traffic.let_pass(8)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
    home.rpc("reload")


def clock_jump(home, traffic, chance):
    with open(home.scratch / "offset", "r+b", buffering=0) as offset:
        for seconds in (
            chance.randint(3600, 250_000),
            -chance.randint(3600, 250_000),
            400 * DAY,
            0,
        ):
            os.pwrite(offset.fileno(), b"%12d" % seconds, 0)
            daemon(home)
            home.rpc("reload")
            traffic.let_pass(20)


def racing_shims(home, traffic, chance):
    kill(home, traffic, chance)
    with ThreadPoolExecutor(50) as pool:
        for number in range(50):
            pool.submit(traffic.send, kiro.shell(BLOCKED, session=f"racer-{number}"), code=2)


def rude_clients(home, traffic, chance):
    daemon(home)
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


def full_disk(home, traffic, chance, meanwhile=lambda *_: None):
    daemon(home)
    filler = home.paths.kiro / "filler"
    with traffic.disk_failing():
        with contextlib.suppress(OSError), open(filler, "wb", buffering=0) as file:
            while file.write(bytes(1 << 20)):
                pass
        traffic.let_pass(100)
        meanwhile(home, traffic, chance)
        filler.unlink()
    home.rpc("reload")  # what waited in memory is written now, before a kill could lose it


def restart_on_a_full_disk(home, traffic, chance):
    full_disk(home, traffic, chance, meanwhile=restart)


def read_only_disk(home, traffic, chance):
    daemon(home)
    with traffic.disk_failing(), mounted(home.paths.kiro, "--bind", "-o", "ro", home.paths.kiro):
        traffic.let_pass(100)
    home.rpc("reload")


OTHERS = (
    *(freeze, freeze_until_shims_give_up, restart, broken_settings, deleted_socket, deleted_state),
    *(no_descriptors, clock_jump, racing_shims, rude_clients),
)
OF_THE_DISK = full_disk, restart_on_a_full_disk, read_only_disk
