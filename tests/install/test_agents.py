import codecs
import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookd.config import Settings, SettingsSource
from hookd.hosts import HOSTS, entries
from hookd.install.plan import Plan
from hookd.paths import Paths
from tests.harness import kiro
from tests.harness.commands import BLOCKED
from tests.harness.home import BIN, Home, write
from tests.install.files import EVERY_HOST, SETTINGS, commands, read, snapshot
from tests.install.kiro_cli import MIDDLE, kiro_cli

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint --fix"}]}
USERS_FILE = {"zebra": 1, "hooks": {"Own": [], "SessionStart": [THEIRS]}, "apple": "größe"}


@pytest.fixture(params=SETTINGS)
def host(request):
    return request.param


@pytest.fixture
def settings(home):
    return write(home.root / SETTINGS["claude"], json.dumps(USERS_FILE))


def test_a_dry_run_shows_a_diff_and_changes_nothing(home, install, settings):
    kiro_cli(home, MIDDLE)
    before = snapshot(home)
    diff = install("--dry-run", "--yes", *EVERY_HOST)
    assert f"--- /dev/null\n+++ {home.paths.kiro_hook_file}\n" in diff
    assert f"--- {settings}\n+++ {settings}\n" in diff
    assert '+  "chat.defaultAgent": "hookd"' in diff
    assert snapshot(home) == before


def test_a_second_install_changes_nothing(home, install, settings):
    install("--yes", *EVERY_HOST)
    before = snapshot(home)
    assert install("--yes", *EVERY_HOST).startswith("Already installed; nothing to change.")
    assert snapshot(home) == before


def test_only_kiro_is_wired_by_default_and_others_are_mentioned(home, install, settings):
    said = install()
    assert "hookctl install --host claude" in said
    assert "--host codex" not in said
    assert read(settings) == USERS_FILE


def test_a_named_host_need_not_be_installed(home, install, host):
    install("--host", host)
    assert set(commands(home.root / SETTINGS[host])) == {f"{home.paths.shim} --host {host}"}
    assert not home.paths.kiro_hook_file.exists()


def test_an_unknown_host_is_wrong_usage(install):
    assert "did you mean `claude`?" in install("--host", "claud", code=2)


def test_the_starter_settings_are_the_defaults_and_replace_nothing(home, install):
    install()
    source = SettingsSource(home.paths, lambda settings: settings, remember=False)
    assert (source.origin, source.current) == ("file", Settings())
    home.configure("# mine\n")
    install()
    assert home.paths.settings.read_text() == "# mine\n"


def test_the_users_hooks_keys_order_mode_and_symlink_stay(home, install, host):
    real = write(home.root / "dotfiles/agent.json", json.dumps(USERS_FILE, indent="\t"))
    real.chmod(0o640)
    link = home.root / SETTINGS[host]
    link.parent.mkdir()
    link.symlink_to(real)
    original = real.read_bytes()

    install("--host", host)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert list(read(real)) == list(USERS_FILE)
    assert list(read(real)["hooks"])[:2] == ["Own", "SessionStart"]
    theirs, ours = read(real)["hooks"]["SessionStart"]
    assert (theirs, len(list(entries.commands(ours)))) == (THEIRS, 1)
    assert '\n\t"apple": "größe"' in real.read_text()
    (backup,) = home.paths.install_backups.iterdir()
    assert (backup.read_bytes(), backup.stat().st_mode & 0o777) == (original, 0o600)


def test_a_byte_order_mark_and_crlf_stay(install, settings):
    write(settings, codecs.BOM_UTF8 + b'{\r\n    "a": 1\r\n}\r\n')
    install("--host", "claude")
    data = settings.read_bytes()
    assert data.startswith(codecs.BOM_UTF8 + b'{\r\n    "a": 1,\r\n    "hooks"')
    assert data.count(b"\n") == data.count(b"\r\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n// mine\n"a": 1}', ":2: not plain JSON"),
        (b'{"a": 1,}', "trailing comma"),
        (b'{"a": 1, "a": 2}', "`a` is there twice"),
        (b'{"a": 1e999}', "1e999"),
        (b"[]", "expected a JSON object"),
        (b'{"a": "\xe9"}', "save it as UTF-8"),
        ('{"a": 1}'.encode("utf-16-le"), "save it as UTF-8"),
        (b'{"hooks": {"Stop": "say done"}}', "does not have the shape"),
        pytest.param(b'{"a":' * 1_000_000, "nested too deeply", id="deep"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_left(home, install, settings, content, cause):
    write(settings, content)
    complaint = install("--host", "claude", "--host", "codex", code=1).splitlines()[-1]
    assert str(settings) in complaint
    assert cause in complaint
    assert settings.read_bytes() == content
    assert commands(home.root / SETTINGS["codex"])


def test_a_file_that_cannot_be_written_spares_the_others(home, install):
    (home.root / ".claude").symlink_to("/dev/null/unmounted")
    said = install("--host", "claude", "--host", "codex", code=1)
    assert str(home.root / SETTINGS["claude"]) in said.splitlines()[-1]
    assert commands(home.root / SETTINGS["codex"])


def test_a_file_that_changes_after_the_plan_was_made_is_not_overwritten(home, settings):
    plan = Plan(home.paths)
    plan.register(HOSTS["claude"].registrations(home.paths, {}, BIN / "hookd-shim")[0])
    write(settings, '{"saved": "meanwhile"}')
    assert list(plan.apply()) == []
    assert "has just changed it" in plan.errors[0]
    assert read(settings) == {"saved": "meanwhile"}


def test_an_earlier_installations_entries_are_replaced_in_place(home, install, settings):
    old = {"hooks": [{"type": "command", "command": "exec '/old place/hookd-shim'"}]}
    write(settings, json.dumps({"hooks": {"Stop": [old, THEIRS]}}))
    install("--host", "claude")
    ours, theirs = read(settings)["hooks"]["Stop"]
    assert (ours["hooks"][0]["command"], theirs) == (f"{home.paths.shim} --host claude", THEIRS)


def test_odd_paths_and_kiro_home_work_through_the_registered_command():
    with Home("o'brien & $on é") as home:
        home.env["KIRO_HOME"] = str(home.root / "my kiro")
        home.bin = home.root / "my bin"
        home.bin.mkdir()
        for name in ("hookd", "hookctl", "hookd-shim"):
            write(home.bin / name, (BIN / name).read_bytes()).chmod(0o755)
        assert home.ctl("install", "--no-service").returncode == 0
        (command,) = set(commands(home.root / "my kiro/hooks/hookd.json"))
        assert shlex.split(command) == [str(home.paths.shim)]
        done = home.run(["/bin/sh", "-c", command], json.dumps(kiro.shell(BLOCKED)).encode())
        assert (done.returncode, "files.wipe" in done.stderr) == (2, True)
        assert not (home.root / ".kiro").exists()


def test_uninstall_leaves_the_home_as_it_was_but_for_the_data(home, ctl, install, settings):
    home.telos("GOALS.md", "# Goals\n" + "Ship the importer.\n" * 500)
    before = snapshot(home, with_hookds_own=False)
    install("--yes", *EVERY_HOST)
    installed = snapshot(home)
    assert f"--- {home.paths.kiro_hook_file}\n+++ /dev/null" in ctl("uninstall", "--dry-run")
    assert snapshot(home) == installed

    said = ctl("uninstall")
    assert snapshot(home, with_hookds_own=False) == before
    assert f"TELOS: {home.paths.telos}" in said
    assert f"settings: {home.paths.settings}" in said
    assert "nothing to remove" in ctl("uninstall")


def test_uninstall_with_nothing_installed_writes_nothing(home, ctl):
    before = snapshot(home)
    assert ctl("uninstall") == "hookd is not registered; nothing to remove.\n"
    assert snapshot(home) == before


def test_uninstall_keeps_what_the_user_added_since(home, ctl, install, host):
    install("--host", host)
    path = home.root / SETTINGS[host]
    document = read(path) | {"theme": "dark"}
    document["hooks"]["SessionStart"][0]["hooks"] += THEIRS["hooks"]
    write(path, json.dumps(document))
    ctl("uninstall")
    assert read(path) == {"hooks": {"SessionStart": [{"hooks": THEIRS["hooks"]}]}, "theme": "dark"}


@pytest.mark.parametrize("content", [b"", b"\n", b"{}"])
def test_uninstall_gives_an_empty_file_back_as_it_was(ctl, install, settings, content):
    write(settings, content)
    install("--host", "claude")
    ctl("uninstall")
    assert settings.read_bytes() == content


def test_uninstall_needs_no_receipt(home, ctl, install, settings):
    install("--host", "claude")
    home.paths.receipt.unlink()
    ctl("uninstall")
    assert read(settings) == USERS_FILE


def test_uninstall_finds_a_file_that_a_variable_had_moved(home, ctl, install):
    install("--host", "claude", env={"CLAUDE_CONFIG_DIR": str(home.root / "work")})
    assert commands(home.root / "work/settings.json")
    ctl("uninstall")
    assert not (home.root / "work").exists()


def test_uninstall_names_a_file_that_has_broken_since(ctl, install, settings):
    install("--host", "claude")
    broken = write(settings, settings.read_bytes() + b",").read_bytes()
    assert str(settings) in ctl("uninstall", code=1)
    assert settings.read_bytes() == broken


def test_the_daemon_stays_until_the_last_host_goes(warm, ctl, install):
    install("--host", "kiro", "--host", "codex")
    assert "The daemon stays, for Codex CLI." in ctl("uninstall", "--host", "kiro")
    assert warm.answers()
    assert not warm.paths.kiro_hook_file.exists()
    ctl("uninstall", "--host", "codex")
    assert warm.daemons() == []


_GROUPS = st.lists(
    st.fixed_dictionaries(
        {"hooks": st.lists(st.fixed_dictionaries({"command": st.text("ab '/-")}), max_size=2)}
    ),
    min_size=1,
    max_size=2,
)


@given(st.dictionaries(st.sampled_from(["Stop", "PreToolUse", "Own"]), _GROUPS, min_size=1))
def test_removing_the_entries_undoes_adding_them(hooks):
    (registration,) = HOSTS["claude"].registrations(Paths({"HOME": "/h"}), {}, BIN / "hookd-shim")
    document = {"hooks": hooks, "other": []}
    added = entries.with_hookd(document, registration)
    assert entries.with_hookd(added, registration) == added
    assert json.dumps(entries.without_hookd(added)) == json.dumps(document)


@pytest.mark.parametrize(
    ("name", "variable", "file"),
    [
        ("copilot", "COPILOT_HOME", "hooks/hookd.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/hookd.js"),
    ],
)
def test_a_file_of_hookds_own_is_found_again_and_guarded(home, ctl, install, name, variable, file):
    path = home.root / "moved" / file
    install("--host", name, env={variable: str(home.root / "moved")})
    assert str(home.paths.shim) in path.read_text()
    assert home.shim(kiro.write(path)).returncode == 2
    ctl("uninstall")
    assert not (home.root / "moved").exists()
