"""What undo costs, beside shadow git, on both of its paths."""

import contextlib
import os
import shutil
import statistics
import subprocess

import psutil

from tests.bench.chat import Chat, until_quiet
from tests.bench.timing import BASELINE, percentile, race, seconds_of
from tests.bench.workload import FILES, make_tree, name_of
from tests.harness import kiro
from tests.harness.home import Home
from tests.harness.undo import GIT_ENV, Agent, without_inotify

ROUNDS = 30


def megabytes(folder):
    return sum(path.lstat().st_blocks for path in folder.rglob("*")) * 512 / 1e6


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
        self.agent = Agent(home)

    def first_snapshot(self):
        self.home.start()
        self.chat = Chat(self.home, files=self.size)
        return seconds_of(lambda: (self.chat.writes(), until_quiet(self.home)))

    def call(self, before, work=lambda: None):
        """The agent's wait before the call, and after it."""
        until_quiet(self.home)
        self.chat.send(kiro.shell("true"))  # so that every row finds the daemon equally warm
        return self.chat.call(before, work)

    def one_file_step(self):
        path, work = self.chat.edit()
        return sum(self.call(kiro.write(path), work))

    def one_file_command(self):
        return sum(self.call(kiro.shell("./generate.sh"), self.chat.edit()[1]))

    def shadow_step(self):
        self.shadow.snapshot()
        self.chat.edit()[1]()
        until_quiet(self.home)
        return seconds_of(self.shadow.snapshot)

    def steps(self):
        contenders = {
            "a call that deletes a folder": self.call_deleting,
            "one-file step, by a file tool": self.one_file_step,
            "one-file step, by a command": self.one_file_command,
            "shadow git, one-file step": self.shadow_step,
        }
        return race(contenders, ROUNDS, every={"shadow git, one-file step": 2}, warm_up=4)

    def call_deleting(self):
        until_quiet(self.home)
        path, work = self.chat.edit()
        self.chat.send(kiro.shell("true"))
        work()  # so that there is something to save, and to sync
        return self.chat.call(kiro.shell(f"rm -r {path.parent}"))[0]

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
    print(f"{'':34}{'calls':>6}{'p50 ms':>9}{'p99 ms':>9}{'x true':>8}{'x git':>8}")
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
    with Home() as home:
        make_tree(home.project, FILES)
        shadow = ShadowGit(home)
        git_first = seconds_of(shadow.snapshot), megabytes(shadow.folder)
        os.sync()
        print(f"{FILES:,} files, {megabytes(home.project):.0f} MB")
        print(f"shadow git: first snapshot {git_first[0]:.2f} s, {git_first[1]:.0f} MB on disk")
        for path in ("inotify", "without inotify")[not psutil.LINUX :]:
            if path != "inotify":
                without_inotify(home)
            print(f"\n{path}: ", end="")
            measure(home, FILES, shadow, git_first)
