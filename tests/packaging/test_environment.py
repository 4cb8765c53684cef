"""How make finds a Python, and mends an environment. Nothing here needs the package index."""

import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.harness.home import REPOSITORY, write

REAL = Path(sys.executable).resolve()
NAME = f"python3.{sys.version_info.minor}"


@pytest.fixture
def mac(home):
    """Its PATH has only a python3 that says it is 3.9, and what else the script runs."""
    tools = home.scratch / "tools"
    old = "import sys; sys.version_info = (3, 9); exec(sys.argv[2])"
    write(tools / "python3", f'#!/bin/sh\nexec "{REAL}" -c "{old}" "$@"\n').chmod(0o755)
    for name in ("cat", "rm"):
        (tools / name).symlink_to(shutil.which(name))
    home.env |= {"PATH": str(tools), "HOMEBREW_PREFIX": str(home.root / "home brew")}
    home.env["PYTHONPATH"] = sysconfig.get_path("purelib")  # a pip, as installing one takes seconds
    return home


def prepare(home, *python):
    return home.run(["/bin/sh", REPOSITORY / "shims/environment.sh", home.root / "my env", *python])


def test_too_old_a_python_is_refused_with_ways_to_get_one(mac):
    done = prepare(mac, "python3")
    assert done.returncode == 1
    assert "`python3` is not one" in done.stderr and "brew install python" in done.stderr
    assert not (mac.root / "my env").exists()


@pytest.mark.skipif(Path("/Library/Frameworks/Python.framework").exists(), reason="found first")
def test_a_python_off_the_path_is_found_and_replaces_one_that_is_old_or_gone(mac):
    assert "none was found" in prepare(mac).stderr
    python = mac.root / "my env/bin/python"
    write(mac.root / "my env/pyvenv.cfg", "")
    shim = write(python.with_name("hookd-shim"), "in use")
    python.symlink_to(mac.scratch / "tools/python3")
    places = "home brew", ".pyenv/versions/3.x", ".local/share/uv/python/cpython-3.x"
    for place in places:
        found = mac.root / place / "bin" / NAME
        found.parent.mkdir(parents=True)
        found.symlink_to(REAL)
        done = prepare(mac)
        assert (done.returncode, done.stderr) == (0, "")
        assert (
            mac.run(
                [python, "-c", "import sys; sys.exit(sys.prefix == sys.base_prefix)"]
            ).returncode
            == 0
        )
        found.unlink()
        python.unlink()
        python.symlink_to(found)
    assert shim.read_text() == "in use"
