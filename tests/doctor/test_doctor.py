import fcntl
import json
import os
import pty
import shlex
import shutil
import subprocess
import termios
import time
from types import SimpleNamespace

import pytest

from hookd.dispatch.configuration import load_configuration
from hookd.doctor import machine, running, telos, traffic
from hookd.doctor.setup import Setup
from hookd.hosts import DEFAULT, HOSTS
from hookd.hosts.adapters.kiro.agents import NO_INHERITING
from hookd.store.problems import Problems
from hookd.support.timestamps import DAY
from tests.harness import kiro
from tests.harness.commands import HARMLESS
from tests.harness.home import write
from tests.harness.screen import lines_on_screen
from tests.install.files import EVERY_HOST, SETTINGS, kiro_agent, read
from tests.install.kiro_cli import MIDDLE, kiro_cli


@pytest.fixture
def doctor(warm, ctl, install):
    """The findings of one level, as "check: message -> fix". Latency is the machine's business."""
    kiro_cli(warm, MIDDLE)
    install("--yes")

    def examine(level="problem"):
        findings = json.loads(ctl("doctor", "--json", code=None))["findings"]
        assert all(each["fix"] for each in findings if each["level"] == "problem")
        return [
            f"{each['check']}: {each['message']} -> {each['fix']}"
            for each in findings
            if each["level"] == level and each["check"] != "latency"
        ]

    return examine


def setup(home):
    return Setup(home.paths, load_configuration(home.paths), [], str(home.project))


def replace_in(path, old, new):
    write(path, path.read_text().replace(old, new))


def test_with_nothing_installed_it_says_to_install_and_starts_nothing(home, ctl):
    said = ctl("doctor", code=1)
    assert "not registered with any agent" in said
    assert "fix: hookctl install\n" in said
    assert said.endswith("1 problem found.\n")
    assert not home.paths.kiro.exists()


def test_a_sound_install_of_every_host_passes_and_leaves_no_trace(home, install):
    install("--yes", *EVERY_HOST)
    screen, device = pty.openpty()
    command = [home.bin / "hookctl", "doctor", "--json"]
    done = home.run(command, preexec_fn=lambda: fcntl.ioctl(device, termios.TIOCSCTTY, 0))
    report = json.loads(done.stdout)
    problems = [each["check"] for each in report["findings"] if each["level"] == "problem"]
    assert set(problems) <= {"latency"}
    assert (done.returncode, report["ok"]) == ((1, False) if problems else (0, True))
    messages = [each["message"] for each in report["findings"]]
    assert sum("stops a dangerous command" in message for message in messages) == 8
    assert any("the budget is 10 ms" in message for message in messages)
    assert any("gets its title on /dev/" in message for message in messages)
    os.close(screen)
    os.close(device)

    status = home.rpc("status")
    assert (status["events"], status["last_seen"]["events"], status["open_chats"]) == ({}, {}, 0)
    assert home.ctl_json("audit") == []
    assert not any(home.paths.journal.glob("**/*.jsonl"))


def test_silence_is_a_note_then_a_problem_until_an_event_comes(home, doctor):
    assert any("has sent no event yet" in each for each in doctor("note"))
    for path in (home.paths.kiro_hook_file, home.paths.kiro_agent):
        os.utime(path, (time.time() - 5 * DAY,) * 2)
    (problem,) = doctor()
    assert "Kiro CLI has never called hookd, which was registered 5 days ago" in problem

    home.shim(kiro.shell(HARMLESS))
    fine = "\n".join(doctor("ok"))
    assert "Kiro CLI last sent PreToolUse" in fine
    assert "security_validator" in fine


def test_registrations_that_do_not_work(home, doctor, install):
    install(*EVERY_HOST)
    claude, codex, gemini = (home.root / name for name in SETTINGS.values())
    replace_in(home.paths.kiro_hook_file, str(home.paths.launcher), "/moved")
    replace_in(home.paths.kiro_agent, "--via agent", "--via agent; fi")  # exits 2, like a block
    write(claude, "{}")
    replace_in(codex, "--host codex", "--host codex || true")
    write(gemini, gemini.read_text() + "}")
    moved, garbled, lost, muted, broken = doctor()
    assert "fails on a harmless command (exit 127" in moved
    assert "fails on a harmless command (exit 2" in garbled
    assert f"{claude} has lost hookd's hooks -> hookctl install --host claude" in lost
    assert "does NOT stop a dangerous command" in muted
    assert f"{gemini}:" in broken

    write(gemini, "")
    install(*EVERY_HOST)
    assert doctor() == []


def test_registrations_that_the_host_would_not_call(home, doctor, install):
    install("--host", "claude")
    claude = home.root / SETTINGS["claude"]
    write(claude, json.dumps(read(claude) | {"disableAllHooks": True}))
    replace_in(home.paths.kiro_agent, '"matcher": "*"', '"matcher": "read"')
    home.paths.kiro_hook_file.symlink_to(home.paths.kiro_hook_file.rename(home.root / "linked"))
    edited, switched_off, linked = doctor()
    assert f"entries in {home.paths.kiro_agent} were edited" in edited
    assert "`disableAllHooks`" in switched_off
    assert "is a symlink, which Kiro V3 skips" in linked


def test_what_makes_cursor_or_copilot_skip_their_hooks(home, doctor, install):
    install("--host", "cursor", "--host", "copilot")
    cursor = home.root / ".cursor/hooks.json"
    write(cursor, json.dumps({"hooks": read(cursor)["hooks"] | {"afterEdit": []}}))
    local = home.project / ".github/copilot/settings.json"
    write(local, '{\n// "disableAllHooks": true\n}')
    no_version, misspelt = doctor()
    assert "has no version" in no_version and "`afterEdit`" in misspelt
    working = [each for each in doctor("ok") if each.startswith("hooks")]
    assert any("Copilot" in each for each in working)
    assert not any("Cursor" in each for each in working)
    write(local, '{"url": "https://example.com", "disableAllHooks": true}')
    assert f"`disableAllHooks` in {local}" in doctor()[2]


def test_telos_that_comes_late_is_not_called_full(home, doctor):
    home.telos("GOALS.md", "".join(f"Goal number {n}.\n" for n in range(700)))
    home.rpc("reload")
    assert any("1 of 1 TELOS files in full" in each for each in doctor("ok"))
    write(home.project / ".kiro/settings/cli.json", json.dumps({NO_INHERITING: True}))
    assert not any("in full" in each for each in doctor("ok"))
    assert any(NO_INHERITING in each and "4 more parts" in each for each in doctor("note"))
    home.configure("private_folders: [~/clients]")
    assert any("`private_folders`" in each and "4 more parts" in each for each in doctor("note"))


def test_a_file_that_is_withheld_needs_no_fix_but_one_that_cannot_be_read_does(home):
    def findings():
        found = telos.context(setup(home)._replace(hosts=[DEFAULT]))
        return [(each.level, each.message, each.fix) for each in found]

    home.configure("hooks: {load_context: {exclude: [old]}}")
    for name in ("GOALS.md", "TRAUMAS.md", "old/PLAN.md"):
        home.telos(name, "my words")
    home.telos("diary.md", "---\nprivate: true\n---\nmy words")
    for name in ("old/link.md", ".#GOALS.md"):
        (home.paths.telos / name).symlink_to("nowhere")
    sent, withheld = findings()
    assert sent == ("ok", "Kiro CLI (kiro-v3) gets 1 of 1 TELOS files in full", "")
    assert (withheld[0], withheld[2]) == ("ok", "") and "TRAUMAS.md (private" in withheld[1]

    home.telos("IDEAS.md", b"\0\1\2\xff" * 9)
    (home.paths.telos / "MISSION.md").symlink_to("nowhere")
    sent, (level, message, fix), _ = findings()
    assert sent[0] == "note" and "1 of 3" in sent[1]
    assert level == "problem" and fix
    assert message.endswith("IDEAS.md (not a text file), MISSION.md (a broken link)")


def test_the_active_agent_must_have_hooks(home, doctor):
    local = write(home.project / ".kiro/agents/hookd.json", '{"name": "hookd"}')
    assert [f"{local}, runs without hookd" in each for each in doctor()] == [True]
    kiro_agent(home, "review")
    write(home.paths.kiro_settings, '{"chat.defaultAgent": "review"}')
    assert [each.endswith("hookctl install --agent review") for each in doctor()] == [True]
    write(home.paths.kiro_settings, "{}")
    assert ["plain chats on V1 and V2 run no hooks" in each for each in doctor()] == [True]


def test_a_guard_that_is_switched_off(home, doctor):
    home.configure("hooks: {security_validator: {enabled: false}}\n")
    problems = doctor()
    assert len(problems) == 2
    assert all("security_validator.enabled to true" in each for each in problems)


def test_settings_plugins_and_past_failures_are_each_named_once(home, doctor):
    home.configure("hooks:\n  security_validatr: {}\n")
    project = write(home.project / ".kiro/config/hooks.yaml", "hooks: [\n")
    plugin = write(home.paths.plugins / "mine/hooks/hooks.json", "{")
    Problems(home.paths).note_unguarded("a test")
    home.rpc("reload")
    own, projects, plugins, failures = doctor()
    assert own.startswith(f"settings: {home.paths.settings}:2")
    assert projects.startswith("settings: ") and str(project) in projects
    assert plugins.startswith(f"plugins: {plugin}")
    assert failures.startswith("failures: 1 call went unguarded")


def test_context_that_is_left_out_is_named(home, doctor):
    home.configure("hooks: {load_context: {max_bytes: 5000}}")
    home.telos("GOALS.md", "# Goals\n" + "".join(f"Goal number {n}.\n" for n in range(1000)))
    (note,) = [each for each in doctor("note") if each.startswith("context")]
    assert "0 of 1 TELOS files in full. There is no room for all of GOALS.md -> raise" in note


def test_a_daemon_that_cannot_start_is_a_problem_though_the_guard_holds(home, ctl, install):
    install("--host", "codex")
    with home.without_daemon():
        said = ctl("doctor", code=1)
    assert "Codex CLI's hook stops a dangerous command" in said
    assert "PROBLEM  daemon       hookd did not start" in said
    assert "fix: remove that cause" in said
    assert not any(home.paths.audit.glob("**/*"))


def test_the_fixes_for_permissions_work(home):
    home.paths.journal.mkdir(parents=True)
    home.paths.journal.chmod(0o755)
    write(home.paths.settings, "").chmod(0o666)
    problems = list(machine.permissions(setup(home)))
    assert [each.level for each in problems] == ["problem", "problem"]
    for each in problems:
        assert each.fix.startswith("chmod ")
        subprocess.run(shlex.split(each.fix), check=True)
    assert [each.level for each in machine.permissions(setup(home))] == ["ok"]


@pytest.mark.parametrize(
    ("disk", "mode", "fix"),
    [(os.ST_RDONLY, 0o755, "mount the disk"), (0, 0o700, "get permission"), (0, 0o500, "chmod -R")],
)
def test_chmod_is_advised_only_where_it_would_help(home, monkeypatch, disk, mode, fix):
    for folder in home.paths.records:
        folder.mkdir(mode, parents=True)
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(f_flag=disk))
    monkeypatch.setattr(os, "access", lambda *_, **__: False)
    found = list(machine.permissions(setup(home)))
    assert len(found) == len(home.paths.records)
    assert all(each.fix.startswith(fix) for each in found)


def test_on_a_terminal_it_wraps_between_words(home):
    home.configure("hooks:\n  security_validatr: {}\n")
    narrow, wide = (lines_on_screen(home, "doctor", columns=columns) for columns in (80, 120))
    assert max(map(len, narrow)) <= 80 < max(map(len, wide))
    assert "~/.kiro/config/hooks.yaml:2" in " ".join(narrow)
    assert " ".join(narrow[:-3]).split() == " ".join(wide[:-3]).split()  # free space varies


def test_a_nearly_full_disk(home, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3_000_000, total=9))
    (finding,) = machine.free_disk(setup(home))
    assert (finding.level, finding.message[:9]) == ("problem", "only 3 MB")


@pytest.mark.parametrize("skew", [{"version": "0.0.1"}, {"executable": "/elsewhere/hookd"}])
def test_version_skew(shared, skew):
    status, only_codex = shared.rpc("status"), setup(shared)._replace(hosts=[HOSTS["codex"]])
    assert [each.level for each in running.versions(only_codex, status)] == ["ok"]
    (finding,) = running.versions(only_codex, status | skew)
    assert finding.level == "problem" and finding.fix.startswith("hookctl install --host codex,")
    assert all(value in finding.message for value in skew.values())


@pytest.mark.parametrize(
    ("count", "p50", "p99", "level"),
    [(100, 1, 9, "ok"), (100, 1, 40, "note"), (2, 40, 40, "note"), (100, 40, 40, "problem")],
)
def test_latency_is_a_problem_only_when_it_is_the_rule(home, count, p50, p99, level):
    status = {"events": {"PreToolUse": {"count": count, "p50_ms": p50, "p99_ms": p99}}}
    assert [each.level for each in traffic.latency(setup(home), status)] == [level]
