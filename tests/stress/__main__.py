"""`make stress`: faults under continuous traffic. It exits 1 on a finding. Ctrl-C ends it early."""

import argparse
import contextlib
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter

from tests.harness import plugins
from tests.harness.home import Home
from tests.stress import checks, faults, talker
from tests.stress.builder import Builder
from tests.stress.processes import daemon
from tests.stress.traffic import Episode, Traffic

CHATS = talker.Talker, talker.SecondTalker, Builder
SETTINGS = "hooks: {undo: {min_free_bytes: 1000000}}" + talker.COMMAND_HOOKS
EVENTS_IN_A_STRETCH = 50_000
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
    """Each item is one fault or a pair. No pair comes again before all have come."""
    lasting = [each for each in faults.LASTING if own_disk or each not in faults.OF_THE_DISK]
    every = [*faults.SUDDEN, *lasting]
    pairs = [pair for pair in itertools.product(lasting, every) if faults.go_together(*pair)]
    chance.shuffle(pairs)
    pairs.sort(key=lambda pair: pair != (faults.full_disk, faults.kill))
    planned = list(itertools.islice(itertools.cycle(pairs), options.pairs))
    planned += [(fault,) for fault in every] * options.repeats
    planned += [(faults.kill_of_the_undo_worker,), (faults.kill_of_an_undo,)] * (
        options.kills // 10
    )
    kills = sum(each[-1] in (faults.kill, faults.racing_shims) for each in planned)
    planned += [(faults.kill,)] * (options.kills - kills)
    if options.only:
        planned = [each for each in planned if options.only in name_of(each)]
    chance.shuffle(planned)
    stretches = max(options.events // EVENTS_IN_A_STRETCH, 2)
    for at in [len(planned) * number // stretches for number in range(stretches - 1, 0, -1)]:
        planned.insert(at, (faults.deleted_state,))
    return planned


def name_of(together):
    return " + ".join(fault.__name__.replace("_", " ") for fault in together)


def furnish(home):
    """The settings and TELOS lie off the small disk, so that their owner can always save them."""
    faults.install_movable_clock(home)
    for link, name in ((home.paths.telos, "telos"), (home.paths.settings.parent, "config")):
        (home.root / name).mkdir()
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(home.root / name)
    home.configure(SETTINGS)
    plugins.python(home, talker.WARM_PLUGIN)
    home.start()


def suffer(traffic, chance, together):
    home = traffic.home
    is_plain = together == (faults.kill,)
    traffic.is_hurried = True
    traffic.let_pass(chance.randint(1, 30))
    traffic.episodes.append(episode := Episode(name_of(together)))
    try:
        with traffic.resting(talker.SecondTalker if is_plain and chance.random() < 0.8 else ()):
            faults.strike(traffic, chance, *together)
        traffic.is_hurried = False
        traffic.let_pass(2 * len(CHATS))
        daemon(home)
        if not is_plain:
            home.rpc("reload")  # what waited in memory is written, before a third fault loses it
        traffic.ask_for_reports()
    except Exception:
        traffic.find(traceback.format_exc())
    traffic.is_hurried, episode.ended = False, time.monotonic()
    traffic.count("pairs of faults", len(together) - 1)
    checks.gaps(traffic)


def stress(traffic, planned, options, chance):
    interrupted, began = threading.Event(), time.monotonic()
    signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    next_word = began + 60
    with traffic:
        for number, together in enumerate([*planned, ()], 1):
            traffic.let_pass(2 * len(CHATS))
            due = options.events * number // (len(planned) + 1)
            while traffic.events < due and not interrupted.is_set():
                traffic.let_pass(min(due - traffic.events, 500))
            if interrupted.is_set():
                break
            if together:
                suffer(traffic, chance, together)
            if time.monotonic() > next_word:
                next_word = time.monotonic() + 60
                print(
                    f"{(time.monotonic() - began) / 60:.0f} min: {traffic.events:,} events,",
                    f"{number:,} of {len(planned):,} faults, findings: {len(traffic.findings)}",
                    flush=True,
                )
    try:
        checks.stretch(traffic)
        checks.nothing_outlives_the_daemon(traffic)
    except Exception:
        traffic.find(traceback.format_exc())
    print_totals(traffic, time.monotonic() - began)


def print_totals(traffic, seconds):
    names = Counter(episode.name for episode in traffic.episodes)
    alone = ", ".join(f"{n} x {name}" for name, n in names.most_common() if "+" not in name)
    print(f"faults alone: {alone}")
    print(f"{traffic.events:11,} events, in {seconds / 60:.1f} minutes")
    print(f"{sum('+' in name for name in names):11,} different pairs")
    for what, count in sorted(traffic.totals.items()):
        print(f"{count:11,} {what}")
    print(f"{traffic.slowest:11.1f} s for the slowest shim, at {traffic.slowest_under}")
    print(f"{len(traffic.findings):11,} findings")


def keep(home):
    kept = tempfile.mkdtemp(prefix="hookd-stress-")
    with contextlib.suppress(shutil.Error):  # the socket
        shutil.copytree(home.root, kept, symlinks=True, dirs_exist_ok=True)
    print(f"a copy of {home.root} is kept in {kept}")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.stress", description=__doc__)
    parser.add_argument("--seed", type=int, default=int(time.time()))
    parser.add_argument("--events", type=int, default=50_000, help="at least so many")
    parser.add_argument("--kills", type=int, default=50, help="of the daemon, at least")
    parser.add_argument("--pairs", type=int, default=20, help="of faults that overlap")
    parser.add_argument("--repeats", type=int, default=2, help="of each fault by itself")
    parser.add_argument("--only", metavar="TEXT", help="keep the faults that have it in their name")
    parser.add_argument("--own-mounts", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.own_mounts:
        enter_own_mount_namespace()
    print(f"seed {options.seed}", flush=True)
    chance = random.Random(options.seed)
    with Home() as home, faults.small_disk(home, options.own_mounts) as own_disk:
        if not own_disk:
            print("skipping the full and the read-only disk, which need user namespaces")
        furnish(home)
        traffic = Traffic(home, CHATS, options.seed)
        stress(traffic, schedule(options, chance, own_disk), options, chance)
        if traffic.findings:
            keep(home)
    sys.exit(bool(traffic.findings))


main()
