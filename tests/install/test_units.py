import os
import plistlib
import pwd
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from hookd import relay
from hookd.install import units
from hookd.paths import Paths
from hookd.service import managers
from tests.harness import kiro
from tests.harness.commands import BLOCKED
from tests.harness.home import REPOSITORY, wait_for, write
from tests.install.files import snapshot
from tests.install.manager import Launchd, Systemd

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


@pytest.fixture(params=[Systemd, Launchd])
def manager(request, home):
    with request.param(home) as manager:
        yield manager


@pytest.fixture
def systemd(home):
    with Systemd(home) as manager:
        yield manager


def is_the_managers(home, manager):
    status = home.rpc("status")
    return home.daemons() == [status["pid"]] == [manager.daemon.pid] and status["manager"]


def verify(home, folder):
    """What systemd has against the units, and what it understood them to say."""
    command = ["systemd-analyze", "--user", "--man=no", "verify", *sorted(folder.glob("hookd.*"))]
    env = home.env | {"XDG_RUNTIME_DIR": str(home.scratch)}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    env["SYSTEMD_LOG_LEVEL"] = "debug"
    dump = subprocess.run(command, env=env, capture_output=True, text=True).stdout
    return done.returncode, [line for line in done.stderr.splitlines() if "hookd" in line], dump


@needs_systemd
def test_systemd_accepts_the_units_as_shipped(home):
    write(home.root / ".local/bin/hookd", "#!/bin/sh\n").chmod(0o755)
    code, complaints, dump = verify(home, REPOSITORY / "systemd")
    assert (code, complaints) == (0, [])
    assert f"ListenStream: {home.paths.socket}\n" in dump


@needs_systemd
@pytest.mark.parametrize("name", ["50% of a home", 'o\'brien "$x"'])
def test_systemd_reads_odd_paths_as_they_were_meant(home, monkeypatch, name):
    paths = Paths({"HOME": str(home.scratch / name)})
    program = write(paths.home / "bin/hookd", "#!/bin/sh\n")
    program.chmod(0o755)
    monkeypatch.setattr(relay, "program", lambda _: program)
    for path, data in units.render("systemd", paths).items():
        write(path, data)
    code, complaints, dump = verify(home, paths.systemd_units)
    assert (code, complaints) == (0, [])
    assert f"RequiresMountsFor: {paths.socket} " in dump  # ListenStream, without escapes
    assert f"Environment: KIRO_HOME={paths.kiro}\n" in dump
    assert units.starts_this_installation(paths, "systemd")
    write(paths.service, "systemd")
    assert units.other_owner(Paths({"HOME": str(paths.home), "KIRO_HOME": "/k"}), "systemd") == (
        paths.kiro
    )


def test_a_socket_too_deep_for_systemd_is_left_to_the_daemon():
    paths = Paths({"HOME": "/" + "deep/" * 30})
    assert units.render("systemd", paths)[paths.systemd_units / "hookd.socket"] is None


def test_the_plist_keeps_the_daemon_alive_and_names_this_home(home):
    paths = Paths({"HOME": "/Users/a & <b>"})
    job = plistlib.loads(units.render("launchd", paths)[paths.launchd_plist])
    assert job["ProgramArguments"] == [str(home.bin / "hookd")]
    assert job["EnvironmentVariables"]["KIRO_HOME"] == "/Users/a & <b>/.kiro"
    assert (job["RunAtLoad"], job["KeepAlive"], job["ProcessType"]) == (True, True, "Interactive")


def test_the_manager_owns_the_daemon_from_install_to_uninstall(home, ctl, manager):
    home.start()  # as the shim would have
    before = snapshot(home, with_hookds_own=False)
    assert f"hookd runs under {manager.name}." in ctl("install", "--yes", *manager.flags)
    assert is_the_managers(home, manager) == manager.name
    assert f"the daemon runs under {manager.name}" in ctl("doctor", code=None)

    first, manager.calls = manager.daemon.pid, []
    ctl("install", "--yes")
    assert (home.answers(), len(manager.calls)) == (first, 1)  # only asked whether it is there

    ctl("stop")
    assert home.daemons() == []
    ctl("status", code=1)
    ctl("start")
    assert is_the_managers(home, manager)

    ctl("uninstall")
    assert home.daemons() == []
    assert snapshot(home, with_hookds_own=False) == before


def test_only_the_accounts_own_home_has_the_plain_launchd_label():
    own = Paths({"HOME": pwd.getpwuid(os.getuid()).pw_dir})
    labels = [
        managers.launchd_label(each) for each in (Paths({"HOME": "/a"}), Paths({"HOME": "/b"}))
    ]
    assert len({"hookd", *labels}) == 3
    if own.home.exists():
        assert managers.launchd_label(own) == "hookd"


def test_a_launch_agent_is_on_request_and_a_scratch_home_never_names_the_real_job(home, ctl):
    with Launchd(home) as launchd:
        assert "so the shim starts the daemon" in ctl("install")
        assert not home.paths.launchd_plist.exists()
        ctl("install", "--service")
        assert launchd.job["EnvironmentVariables"]["HOME"] == str(home.root)
        ctl("restart")

        assert "The shim starts the daemon when needed, for Kiro" in ctl("uninstall", "--service")
        assert (launchd.job, home.daemons()) == (None, [])
        assert not home.paths.launchd_plist.exists()
        assert home.as_registered(kiro.shell(BLOCKED)).returncode == 2
    assert [call for call in launchd.calls if call.endswith("/hookd")] == []


def test_shims_that_find_no_daemon_ask_the_manager(home, ctl, manager):
    ctl("install", *manager.flags)
    ctl("stop")
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(lambda _: home.shim(kiro.shell(BLOCKED)).returncode, range(3))
        assert list(answers) == [2, 2, 2]
    wait_for(home.answers)
    assert wait_for(lambda: is_the_managers(home, manager))


def test_events_during_a_restart_are_answered(home, ctl, manager):
    ctl("install", *manager.flags)
    old, manager.calls, answers = manager.daemon.pid, [], []
    with ThreadPoolExecutor(1) as pool:
        restart = pool.submit(home.ctl, "restart")
        wait_for(lambda: manager.calls)
        while not answers or not restart.done():
            answers.append(home.shim(kiro.shell(BLOCKED)).returncode)
    assert (restart.result().returncode, set(answers)) == (0, {2})
    assert wait_for(lambda: is_the_managers(home, manager))
    assert manager.daemon.pid != old
    assert not any(call.startswith(("stop", "bootout")) for call in manager.calls)


def test_the_service_takes_over_from_a_daemon_started_out_of_its_reach(home, ctl, manager):
    ctl("install", *manager.flags)
    ctl("stop")
    manager.refuses = ""
    stand_in = home.start()
    assert f"the daemon runs outside {manager.name}" in ctl("doctor", code=1)
    manager.refuses = None
    manager.log_in()
    wait_for(lambda: stand_in not in home.daemons())
    wait_for(home.answers)
    assert is_the_managers(home, manager)


def test_a_service_that_does_not_start_is_switched_off_again(home, ctl, systemd):
    systemd.refuses = "start"
    assert "no start today" in ctl("install", code=1)
    assert not home.paths.service.exists()
    assert list(home.paths.systemd_units.glob("*.wants/*")) == []
    ctl("uninstall")
    assert not home.paths.systemd_units.exists()


def test_a_dry_run_and_no_service_ask_nothing_of_the_manager(home, ctl, systemd):
    assert f"+ListenStream={home.paths.socket}" in ctl("install", "--dry-run")
    ctl("install", "--no-service")
    assert systemd.calls == ["show-environment"]
    assert not home.paths.systemd_units.exists()


def test_with_no_manager_install_says_so(home, ctl, systemd):
    systemd.refuses = ""
    assert "no service manager here, so the shim starts the daemon" in ctl("install")
    assert not home.paths.systemd_units.exists()


def test_the_manager_of_another_home_is_left_alone(home, ctl, systemd):
    assert "no service manager" in ctl("install", env={"HOME": str(home.scratch / "trial")})
    assert systemd.calls == ["show-environment"]


def test_a_second_kiro_home_neither_takes_the_service_nor_removes_it(home, ctl, systemd):
    ctl("install")
    second = {"KIRO_HOME": str(home.root / "second")}
    assert f"another Kiro home, {home.paths.kiro}" in ctl("install", env=second)
    ctl("uninstall", env=second)
    assert (home.paths.systemd_units / "hookd.service").exists()
    assert is_the_managers(home, systemd)
