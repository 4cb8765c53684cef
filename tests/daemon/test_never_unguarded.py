"""Ways in which a command could get past the guard, or a record go wrong, whatever the rules."""

import asyncio
import json
import os
import resource
import signal
import socket
import subprocess

import pytest

from hookd.daemon import server
from hookd.protocol import frame
from hookd.relay import request_for
from hookd.store.audit import Record, spool_record
from hookd.support import timestamps
from tests.harness import kiro, plugins
from tests.harness.commands import BLOCKED, CONFIRMED, HARMLESS
from tests.harness.home import wait_for, write


def test_a_projects_settings_cannot_stall_the_guard_and_their_mistake_is_told(warm):
    merged = "&a0 {enabled: true}"
    for level in range(1, 28):
        merged = f"&a{level} {{<<: {merged}, <<: *a{level - 1}}}"
    write(warm.project / ".kiro/config/hooks.yaml", f"hooks: {{security_validator: {merged}}}")
    assert warm.shim(kiro.shell(BLOCKED)).returncode == 2
    assert "aliases make this file too large" in warm.shim(kiro.start()).stdout


def test_a_projects_strict_mode_counts(warm):
    unreadable = kiro.tool("execute_bash", {"command": 7})
    assert warm.shim(unreadable).returncode == 0
    write(
        warm.project / ".kiro/config/hooks.yaml", "hooks: {security_validator: {strict_mode: on}}"
    )
    assert warm.shim(unreadable).returncode == 2


def test_records_are_protected_wherever_the_settings_put_them(warm):
    warm.configure("{journal_path: ~/j, backup_path: ~/b}")
    for path in ("~/j/work.jsonl", "~/b/changes.jsonl"):
        assert warm.shim(kiro.write(path)).returncode == 2
    assert warm.shim(kiro.write("~/j/notes.md")).returncode == 0


@pytest.mark.parametrize(
    "keys",
    [
        {"tool_name": "Shell", "tool_input": {"command": BLOCKED}},
        {"tool_name": "run_shell_command", "tool_input": {"command": BLOCKED}},
        {"tool_name": "PowerShell", "tool_input": {"command": BLOCKED}},
        {"tool_name": "my_runner", "command": BLOCKED},
        {"tool_input": {"timeout": 5}, "command": BLOCKED},
        {"tool_name": "MultiEdit", "tool_input": {"file_path": "~/.kiro/config/hooks.yaml"}},
    ],
)
def test_dispatch_knows_a_tool_by_any_usual_name(shared, keys):
    assert shared.rpc("dispatch", trigger="PreToolUse", **keys)["decision"] == "block"


def test_a_code_for_a_write_covers_only_that_text(warm):
    asked = kiro.write("~/.bashrc", "v2")
    code = warm.shim(asked).stderr.split("`approve ")[1].split("`")[0]
    warm.shim(kiro.prompt(f"approve {code}", "v2"))
    other = asked | {"tool_input": asked["tool_input"] | {"content": "something else"}}
    assert [warm.shim(each).returncode for each in (other, asked)] == [2, 0]


def test_the_fallback_runs_the_hooks_that_the_agent_waits_for(home):
    plugins.hook(home, "echo not that >&2; exit 2", match_pattern="^by-script")
    plugins.hook(home, "exit 1", name="required", match_pattern="^by-failure", on_failure="block")
    source = """
        @hookd.on("PreToolUse", match_pattern="^by-python")
        def refuse(event): return hookd.block("nor that")

        @hookd.on("SessionStart")
        def greet(event): return hookd.add_context("hello")
    """
    plugins.python(home, source)
    with home.without_daemon():
        assert home.shim(kiro.shell("by-script")).stderr == "not that"
        assert home.shim(kiro.shell("by-python")).stderr == "nor that"
        assert "must check this" in home.shim(kiro.shell("by-failure")).stderr
        assert home.shim(kiro.shell(HARMLESS)).returncode == 0
        told, greeting = home.shim(kiro.start()).stdout.strip().split("\n\n")
    assert "hook of the plugin required exited with 1" in told and greeting == "hello"
    assert home.ctl_json("audit", "--tier", "not-inspected") == []
    wait_for(lambda: home.processes() == [])


def test_a_hook_that_the_fallback_skips_is_told_once(home):
    plugins.hook(home, "true", **{"async": True})
    with home.without_daemon():
        home.shim(kiro.shell(HARMLESS))
    home.start()
    assert "plugin mine was skipped" in home.ctl("status").stdout
    assert "plugin mine was skipped" in home.shim(kiro.start()).stdout
    assert home.shim(kiro.start(session="next")).stdout == ""
    assert home.rpc("status")["problems"] == []


def test_a_plugin_that_does_not_load_leaves_the_call_uninspected(warm):
    plugins.python(warm, "import a_package_that_an_upgrade_removed")
    assert warm.shim(kiro.shell(HARMLESS)).returncode == 0
    warm.configure("hooks: {security_validator: {strict_mode: true}}")
    assert "the plugin warm did not load" in warm.shim(kiro.shell(HARMLESS)).stderr
    assert len(warm.ctl_json("audit", "--tier", "not-inspected")) == 2


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_a_hook_that_the_daemon_has_no_descriptors_for_runs_in_the_fallback(warm):
    plugins.hook(warm, "echo no >&2; exit 2")
    assert warm.shim(kiro.shell(CONFIRMED)).stderr == "no"
    pid = warm.answers()
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)

    def refusal(command):
        warm.rpc("reload")
        scarce = len(os.listdir(f"/proc/{pid}/fd")) + 5  # a hook's pipes take eight
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (scarce, limits[1]))
        done = warm.shim(kiro.shell(command))
        resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
        return done.stderr

    assert refusal(HARMLESS) == "no"
    assert [record["fallback"] for record in warm.ctl_json("audit")] == [False, True]
    assert "hookd rule git." in refusal(CONFIRMED)  # an objection is never handed over
    assert "was skipped: Too many open files" in warm.ctl("status").stdout


def test_the_fallback_allows_for_the_time_that_the_shim_has_lost(home):
    plugins.hook(home, "sleep 600", timeout=600, on_failure="block")
    request = request_for(json.dumps(kiro.shell(HARMLESS)).encode(), ())._replace(waited=44)
    command = [home.bin / "hookd", "--once"]
    said = subprocess.check_output(command, input=frame.encode_request(request), env=home.env)
    assert b"must check this" in frame.decode_reply(said).stderr


def test_exit_codes_are_read_even_if_the_agent_ignored_its_children(home):
    plugins.hook(home, "exit 2")
    start = ["/bin/bash", "-c", 'trap "" CHLD; "$0" --detached 2>&1 &', home.bin / "hookd"]
    home.run(start)
    wait_for(home.answers)
    assert home.shim(kiro.shell(HARMLESS)).returncode == 2


def test_a_daemon_that_stalls_mid_event_leaves_the_record_to_the_fallback(warm):
    pid = warm.answers()
    plugins.hook(warm, f"[ $PPID != {pid} ] || {{ kill -STOP {pid}; exit 2; }}")
    assert warm.shim(kiro.shell(HARMLESS)).returncode == 0
    os.kill(pid, signal.SIGCONT)
    wait_for(lambda: warm.rpc("plugins")["hooks"][0]["runs"])
    warm.rpc("reload")
    assert [(r["decision"], r["fallback"]) for r in warm.ctl_json("audit")] == [("allow", True)]


def test_a_reload_takes_in_each_spooled_record_once(warm):
    for number in range(50):
        record = Record(
            id=str(number), timestamp=timestamps.now(), session_id="s", decision="allow"
        )
        spool_record(warm.paths, record)
    warm.rpc("reload")
    warm.kill(signal.SIGTERM)
    assert len(warm.ctl_json("audit")) == 50


async def test_a_daemon_that_works_too_long_leaves_the_event_to_the_fallback(monkeypatch, home):
    monkeypatch.setattr(server, "_LONGEST_ANSWER_SECONDS", 0.3)
    never = asyncio.Event()
    serving = server.Server(lambda *_: never.wait(), None)
    home.paths.state.mkdir(parents=True)
    (listener := socket.socket(socket.AF_UNIX)).bind(str(home.paths.socket))
    listener.listen()
    listener.setblocking(False)
    serving.listen_on(listener)
    done = await asyncio.to_thread(home.shim, kiro.shell(BLOCKED))
    serving.stop_listening(answer_queued=False)
    assert done.returncode == 2


def test_a_code_for_an_aws_call_is_bound_to_its_account_and_not_its_label(warm):
    def call(**keys):
        arguments = {"service_name": "s3api", "operation_name": "delete-bucket"} | keys
        return warm.shim(kiro.tool("use_aws", arguments, "v2"))

    code = call(profile_name="dev", label="a").stderr.split("`approve ")[1].split("`")[0]
    warm.shim(kiro.prompt(f"approve {code}", "v2"))
    assert call(profile_name="prod", label="a").returncode == 2
    assert call(profile_name="dev", label="b").returncode == 0
