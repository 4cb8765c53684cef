"""What undo costs, beside shadow git, on both of its paths. SIZES=1000,10000 chooses the trees."""

import contextlib
import os
import random
import shutil
import statistics
import subprocess
import time

import psutil

from tests.bench import workload
from tests.bench.timing import BASELINE, percentile, race, timer
from tests.harness import kiro
from tests.harness.home import Home, wait_for, write
from tests.harness.undo import GIT_ENV, Agent, without_inotify

SIZES = [int(size) for size in os.environ.get("SIZES", "1000,10000,50000").split(",")]
ROUNDS = 60
READS = ("cat src/{a}/{b}.ts | head -{n}", "grep -rn 'def {a}' src | head -20", "ls -la src/{a}")
MAY_WRITE = ("npm run test -- --grep {a}", "python -m pytest -x -q -k {a}", "make {a}")


def name_of(number):
    return f"src/part{number // 1000}/module{number // 25}/file{number}.py"


def make_tree(project, size):
    """Files of about 8 kB in folders of 25. No two are equal."""
    chance, lines = random.Random(1), workload.prose(2_000_000).splitlines(keepends=True)
    for number in range(size):
        count = int(chance.lognormvariate(4.3, 1)) + 1
        write(project / name_of(number), "".join(chance.choices(lines, k=count)))


def megabytes(folder):
    return sum(path.lstat().st_blocks for path in folder.rglob("*")) * 512 / 1e6


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def until_quiet(home):
    """Until the worker sleeps, as it does while a model thinks."""
    workers = list(map(psutil.Process, wait_for(home.undo_workers)))

    def is_quiet():
        before = [each.cpu_times()[:2] for each in workers]
        states = {time.sleep(0.004) or each.status() for each in workers for _ in range(3)}
        return states == {"sleeping"} and before == [each.cpu_times()[:2] for each in workers]

    wait_for(is_quiet, 600)


class ShadowGit:
    def __init__(self, home):
        self.folder = home.scratch / "shadow"
        places = {"GIT_DIR": str(self.folder), "GIT_WORK_TREE": str(home.project)}
        self._options = {"env": home.env | GIT_ENV | places, "cwd": home.project, "text": True}
        self._git("init", "--quiet")

    def snapshot(self):
        self._git("add", "-A")
        return self._git("write-tree").strip()

    def restore(self, tree):
        self.snapshot()
        self._git("read-tree", "--reset", "-u", tree)
        self.snapshot()

    def _git(self, *arguments):
        return subprocess.check_output(["git", *arguments], **self._options)


class Bench:
    def __init__(self, home, size, shadow):
        self.home, self.size, self.shadow = home, size, shadow
        self.chance, self.agent = random.Random(2), Agent(home)

    def send(self, payload):
        return timer(self.home, iter([payload]))()

    def first_snapshot(self):
        def snapshot():
            self.agent.start()
            with self.agent.running():
                pass
            until_quiet(self.home)

        self.home.start()
        return seconds_of(snapshot)

    def call(self, before, work=lambda: None):
        """The agent's wait before the call, and after it."""
        until_quiet(self.home)
        self.send(kiro.shell("true"))  # so that every row finds the daemon equally warm
        first = self.send(before)
        work()
        return first, self.send(kiro.after(before, "Exit Code: 0"))

    def edit(self):
        path = self.home.project / name_of(self.chance.randrange(self.size))
        return path, lambda: path.write_text(path.read_text() + f"# {self.chance.random()}\n")

    def one_file_step(self):
        path, work = self.edit()
        return sum(self.call(kiro.write(path), work))

    def one_file_command(self):
        return sum(self.call(kiro.shell("./generate.sh"), self.edit()[1]))

    def shadow_step(self):
        self.shadow.snapshot()
        self.edit()[1]()
        until_quiet(self.home)
        return seconds_of(self.shadow.snapshot)

    def steps(self):
        reads, writes = (map(kiro.shell, workload.filled(each)) for each in (READS, MAY_WRITE))
        contenders = {
            "command check, only reads": lambda: self.call(next(reads))[0],
            "command check, may write": lambda: self.call(next(writes))[0],
            "a call that deletes a folder": self.call_deleting,
            "one-file step, by a file tool": self.one_file_step,
            "one-file step, by a command": self.one_file_command,
            "shadow git, one-file step": self.shadow_step,
        }
        return race(contenders, ROUNDS, every={"shadow git, one-file step": 4})

    def call_deleting(self):
        until_quiet(self.home)
        path, work = self.edit()
        before = kiro.shell(f"rm -r {path.parent}")
        self.send(kiro.shell("true"))
        work()  # so that there is something to save, and to sync
        seconds = self.send(before)
        self.send(kiro.after(before, "Exit Code: 0"))
        return seconds

    def restores(self):
        """Of 100 deleted files: the whole of `hookctl undo`, and shadow git."""

        def delete():
            for number in range(0, 100, 25):
                shutil.rmtree((self.home.project / name_of(number)).parent)

        with self.agent.one_step():
            delete()
        until_quiet(self.home)
        ours = seconds_of(lambda: self.home.ctl("undo", "--yes").check_returncode())
        tree = self.shadow.snapshot()
        delete()
        until_quiet(self.home)
        return ours, seconds_of(lambda: self.shadow.restore(tree))


def measure(home, size, shadow, git_first):
    bench = Bench(home, size, shadow)
    first = bench.first_snapshot()
    disk = megabytes(home.paths.undo_stores)
    print(
        f"first snapshot {first:.2f} s ({first / git_first[0]:.2f} x shadow git),"
        f" {disk:.0f} MB on disk ({disk / git_first[1]:.2f} x)"
    )
    times = bench.steps()
    true, git = (percentile(times[name], 50) for name in (BASELINE, "shadow git, one-file step"))
    print(f"{'':34}{'runs':>6}{'p50 ms':>9}{'p99 ms':>9}{'x true':>8}{'x git':>8}")
    for name, each in times.items():
        p50, p99 = percentile(each, 50), percentile(each, 99)
        ratios = f"{p50 / true:8.2f}{p50 / git:8.3f}"
        print(f"{name:34}{len(each):6}{p50 * 1000:9.2f}{p99 * 1000:9.2f}{ratios}")
    ours, theirs = map(statistics.median, zip(*(bench.restores() for _ in range(3)), strict=True))
    start = statistics.median(seconds_of(lambda: home.ctl("undo", "--turn")) for _ in range(3))
    print(
        f"hookctl undo of 100 files {ours:.2f} s ({ours / theirs:.2f} x shadow git),"
        f" of which starting {start:.2f} s"
    )
    worker, daemon = (psutil.Process(pid) for pid in (home.undo_workers()[0], home.answers()))
    print(f"memory: worker {peak(worker):.1f} MB at its peak, daemon {peak(daemon):.1f} MB")
    home.kill()
    shutil.rmtree(home.paths.kiro)


def peak(process):
    with contextlib.suppress(OSError), open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) for line in status if "VmHWM" in line) * 1024 / 1e6
    return process.memory_info().rss / 1e6


def run():
    for size in SIZES:
        with Home() as home:
            make_tree(home.project, size)
            shadow = ShadowGit(home)
            git_first = seconds_of(shadow.snapshot), megabytes(shadow.folder)
            print(f"\n{size:,} files, {megabytes(home.project):.0f} MB")
            print(f"shadow git: first snapshot {git_first[0]:.2f} s, {git_first[1]:.0f} MB on disk")
            for path in ("inotify", "as on macOS")[not psutil.LINUX :]:
                if path != "inotify":
                    without_inotify(home)
                print(f"\n{size:,} files, {path}: ", end="")
                measure(home, size, shadow, git_first)
