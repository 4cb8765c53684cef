"""`make stress`: faults under continuous traffic. It stops by itself, and exits 1 on a finding."""

import argparse
import os
import random
import subprocess
import sys
import time
from collections import Counter

from tests.harness import plugins
from tests.harness.home import Home
from tests.stress import checks, faults
from tests.stress.traffic import Traffic

CHATS = 4
# The second hook's answer is left to chance, so the daemon's and the fallback's often differ.
SETTINGS = """
plugins:
  hooks:
    - {event: Stop, command: cat}
    - {event: PreToolUse, match_pattern: ^toss, command: 'echo no >&2; exit $((RANDOM % 2 * 2))'}
    - {event: PreToolUse, match_pattern: ^deploy, command: 'echo no >&2; exit 2'}
"""
OWN_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount"]


def enter_own_mount_namespace():
    """So that the disk can really be filled, without privileges and without harm."""
    try:
        subprocess.run([*OWN_MOUNTS, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        return
    command = [sys.executable, "-m", "tests.stress", *sys.argv[1:], "--own-mounts"]
    os.execvp(OWN_MOUNTS[0], [*OWN_MOUNTS, *command])


def schedule(options, chance, own_disk):
    others = [*faults.OTHERS, *(faults.OF_THE_DISK if own_disk else ())]
    planned = [faults.kill] * options.kills + others * options.repeats
    return chance.sample(planned, len(planned))


def stress(home, options, own_disk):
    chance = random.Random(options.seed)
    faults.install_movable_clock(home)
    (telos := home.root / "telos").mkdir()
    home.paths.telos.parent.mkdir(parents=True)
    home.paths.telos.symlink_to(telos)
    home.configure(SETTINGS)
    plugins.python(home, '@hookd.on("PostToolUse")\ndef listen(event): pass')
    planned = schedule(options, chance, own_disk)
    with Traffic(home, CHATS) as traffic:
        for fault in planned:
            traffic.let_pass(options.events // len(planned) + 1)
            fault(home, traffic, chance)
        traffic.let_pass(2 * CHATS)
    names = Counter(fault.__name__.replace("_", " ") for fault in planned)
    print(f"{traffic.events:,} events under:", ", ".join(f"{n} x {f}" for f, n in names.items()))
    print(f"slowest shim: {traffic.slowest:.1f} s")
    return [*traffic.findings, *checks.afterwards(home, traffic)]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.stress", description=__doc__)
    parser.add_argument("--seed", type=int, default=int(time.time()))
    parser.add_argument("--events", type=int, default=10_000, help="at least so many")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=5, help="of each other fault")
    parser.add_argument("--own-mounts", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.own_mounts:
        enter_own_mount_namespace()
    print(f"seed {options.seed}")
    with Home() as home, faults.small_disk(home, options.own_mounts) as own_disk:
        if not own_disk:
            print("skipping the full and the read-only disk, which need user namespaces")
        findings = stress(home, options, own_disk)
    print("\n".join(findings[:30]) or "no findings")
    sys.exit(bool(findings))


main()
