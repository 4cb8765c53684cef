"""A real daemon whose code is replaced under it."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hookd.daemon.upgrade import InstalledCode
from hookd.paths import Paths
from hookd.support import system
from tests.harness import kiro, plugins
from tests.harness.commands import BLOCKED, HARMLESS
from tests.harness.home import BIN, REPOSITORY, wait_for, write

PROGRAM = """\
#!{python}
import pathlib, sys
pathlib.Path.home().joinpath("ran" + "".join(sys.argv[1:])).touch()
sys.path.insert(0, {site!r})
from hookd.daemon.main import main
main()
"""


@pytest.fixture
def package(home):
    """Of an installation that belongs to this home."""
    site = home.scratch / "site"
    home.bin = site / "bin"
    write(home.bin / "hookd", PROGRAM.format(python=sys.executable, site=str(site))).chmod(0o755)
    shutil.copy(BIN / "hookd-shim", home.bin)
    return shutil.copytree(REPOSITORY / "hookd", site / "hookd")


def test_a_changed_rule_pack_counts_as_new_code(tmp_path):
    package = shutil.copytree(Paths().package, tmp_path / "hookd")
    code = InstalledCode(package)
    assert not code.was_replaced(thorough=True)
    with next(package.rglob("git.yaml")).open("a") as pack:
        pack.write("# changed\n")
    assert [code.was_replaced(thorough=True) for _ in range(2)] == [False, True]


def test_it_makes_way_only_for_code_that_can_start(home, package):
    old = home.start()
    away = (package / "dispatch/phases.py").rename(home.scratch / "away")
    write(package / "version.py", '__version__ = "99.0"\n')
    for _ in range(2):  # the second try shows that it stayed after the first
        wait_for((home.root / "ran--check").exists)
        (home.root / "ran--check").unlink()
    assert home.answers() == old
    plugins.python(home, "does not load")
    assert home.shim(kiro.shell(BLOCKED)).returncode == 2
    plugins.hook(home, "echo no >&2; exit 2")
    assert home.shim(kiro.shell(HARMLESS)).stderr == "no"
    away.rename(package / "dispatch/phases.py")
    wait_for(lambda: system.process(old) is None)
    wait_for(home.answers)
    assert home.rpc("status")["version"] == "99.0"


def test_a_call_that_needs_missing_code_waits_for_the_new_version(home, package):
    home.start()
    write(home.bin / "upgrade-wait", "45\n")
    away = {name: (package / name).rename(home.scratch / name) for name in ("version.py", "guard")}
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(home.shim, kiro.shell(BLOCKED))
        wait_for(lambda: waiting.done() or (home.root / "ran--once").exists())
        for name, path in away.items():
            path.rename(package / name)
        assert waiting.result().returncode == 2
    assert not home.paths.unguarded.exists()
