"""Installs hookd as users do, outside the checkout. `make test-packages` runs it, with an index."""

import json
import re
import stat
import sys
import zipfile
from pathlib import Path

import pytest

from tests.harness import kiro
from tests.harness.commands import BLOCKED, HARMLESS
from tests.harness.home import REPOSITORY, wait_for
from tests.install.manager import Systemd
from tests.packaging.programs import run

PROGRAMS = ("hookd", "hookctl", "hookd-shim")


@pytest.fixture(scope="session")
def sources(workshop, repository):
    dist = workshop / "dist"
    # `build` makes the wheel from the sdist, and so proves that the sdist is complete.
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, repository)
    (wheel,), (sdist,) = dist.glob("*.whl"), dist.glob("*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{repository.as_uri()}"}


@pytest.fixture
def install_with(request, home, env):
    def install(installer, source, *options, **variables):
        if installer == "pip":
            venv = home.root / "my venv"
            run(sys.executable, "-m", "venv", venv)
            command = [venv / "bin/python", "-m", "pip", "install"]
            home.bin.mkdir(parents=True)
            for name in PROGRAMS:
                (home.bin / name).symlink_to(venv / "bin" / name)
        elif installer == "pipx":
            command = [request.getfixturevalue("tools") / "pipx", "install"]
        else:
            uv = request.getfixturevalue("tools") / "uv"
            command = [uv, "tool", "install", "--python", sys.executable]
        run(*command, *options, source, env=env | variables, cwd=home.project)

    return install


def check_the_main_job(home, shim="native"):
    assert (home.bin / "hookd-shim").is_symlink()
    home.telos("GOALS.md", "# Goals\nShip the importer.\n")
    home.configure("hooks: {security_validator: {patterns: {blocked: ['^make deploy']}}}")
    assert kiro.decision(home.shim(kiro.shell(BLOCKED))) == "block"
    wait_for(home.answers)  # started by the shim, through the symlink
    assert kiro.decision(home.shim(kiro.shell(HARMLESS))) == "allow"
    assert kiro.decision(home.shim(kiro.shell("make deploy"))) == "block"  # RE2 came with it
    assert "Ship the importer." in home.shim(kiro.start()).stdout
    status = home.ctl_json("status")
    assert (status["shim"], status["problems"]) == (shim, [])
    assert Path(status["executable"]).is_relative_to(home.root)

    assert home.ctl("install", "--yes", "--no-service").returncode == 0
    findings = home.ctl_json("doctor")["findings"]
    assert {each["check"] for each in findings if each["level"] == "problem"} <= {"latency"}, (
        json.dumps(findings, indent=2)
    )


def test_the_wheel_carries_the_shim_the_rules_and_the_units(sources):
    assert re.search(r"-py3-none-(?!any)", sources["wheel"].name)
    with zipfile.ZipFile(sources["wheel"]) as wheel:
        (shim,) = [each for each in wheel.infolist() if each.filename.endswith("/hookd-shim")]
        assert ".data/scripts/" in shim.filename
        assert shim.external_attr >> 16 & stat.S_IXUSR
        assert wheel.read(shim)[:4] in (b"\x7fELF", b"\xcf\xfa\xed\xfe")
        for pack in REPOSITORY.glob("hookd/guard/rules/packs/*.yaml"):
            assert f"hookd/guard/rules/packs/{pack.name}" in wheel.namelist()
        for unit in ("systemd/hookd.service", "systemd/hookd.socket", "launchd/hookd.plist"):
            assert wheel.read(f"hookd/install/{unit}") == (REPOSITORY / unit).read_bytes()


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
@pytest.mark.parametrize("installer", ["pip", "pipx", "uv"])
def test_the_main_job_runs(home, install_with, sources, installer, source):
    install_with(installer, sources[source])
    check_the_main_job(home)
    with Systemd(home):
        assert "hookd runs under systemd" in home.ctl("install").stdout
        assert home.ctl("uninstall").returncode == 0
    assert home.daemons() == []


def test_without_a_compiler_the_python_shim_does_the_job(home, install_with, repository):
    install_with("pip", repository, CC="/no/such/compiler")
    check_the_main_job(home, shim="python")
    assert "shim: python" in home.ctl("status").stdout


def test_make_installs_upgrades_and_uninstalls(home, env, repository):
    clone = home.root / "my clone"
    run("git", "clone", repository, clone, env=env)
    make = "make", f"PYTHON={sys.executable}", "INSTALL_FLAGS=--yes --no-service"
    run(*make, "install", cwd=clone, env=env)
    assert home.paths.kiro_hook_file.exists()
    check_the_main_job(home)

    (clone / "hookd/version.py").write_text('__version__ = "99.0"\n')
    python = home.root / ".local/share/hookd/bin/python"
    python.unlink()
    python.symlink_to(home.root / "an uninstalled Python")
    run(*make, "install", cwd=clone, env=env)
    assert kiro.decision(home.shim(kiro.shell(BLOCKED))) == "block"

    def running_version():
        return json.loads(home.ctl("status", "--json").stdout).get("version")

    wait_for(lambda: running_version() == "99.0", seconds=30)

    run(*make, "uninstall", cwd=clone, env=env)
    assert home.daemons() == []
    assert not home.paths.kiro_hook_file.exists()
    assert [path for path in (home.root / ".local").rglob("*") if not path.is_dir()] == []
    assert (home.paths.telos / "GOALS.md").exists()
