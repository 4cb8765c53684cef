import json
import os
import pty
import subprocess

import pytest

from hookd.errors import HookdError
from tests.harness.home import write
from tests.install.files import commands, kiro_agent, read, snapshot
from tests.install.kiro_cli import MIDDLE, kiro_cli

DEFAULT = "chat.defaultAgent"
LONG_TELOS = "# Goals\n" + "".join(f"Goal number {n}.\n" for n in range(500))


@pytest.fixture(autouse=True)
def kiro_2(home):
    kiro_cli(home, MIDDLE)


def test_each_engine_gets_the_shape_that_it_loads(home, install):
    install()
    v3, agent = read(home.paths.kiro_hook_file), read(home.paths.kiro_agent)
    before_tool = next(hook for hook in v3["hooks"] if hook["trigger"] == "PreToolUse")
    assert (v3["version"], before_tool["matcher"], before_tool["timeout"]) == ("v1", ".*", 60)
    assert (agent["name"], agent["tools"]) == ("hookd", ["*"])
    assert agent["hooks"]["preToolUse"] == [
        {"command": f"{home.paths.shim} --via agent", "timeout_ms": 60_000, "matcher": "*"}
    ]


def test_without_consent_agents_and_the_default_are_only_explained(home, install):
    agent = kiro_agent(home, "code review")
    said = install()
    assert "hookctl install --agent 'code review'" in said
    assert "plain chats run unguarded" in said
    assert commands(agent) == []
    assert not home.paths.kiro_settings.exists()


@pytest.mark.parametrize("answers", ["yn", "ny"])
def test_in_a_terminal_each_is_asked_about(home, answers):
    agent = kiro_agent(home, "review")
    keyboard, device = pty.openpty()
    os.write(keyboard, "".join(f"{answer}\n" for answer in answers).encode())
    command = [home.bin / "hookctl", "install", "--no-service"]
    done = subprocess.run(command, stdin=device, env=home.env, capture_output=True, timeout=60)
    os.close(keyboard)
    os.close(device)
    about_agents, about_default, _ = done.stdout.decode().split("[y/N]")
    assert "With no, these agents run unguarded" in about_agents and "review?" in about_agents
    assert "With no, plain chats run unguarded" in about_default
    assert bool(commands(agent)) == (answers[0] == "y")
    assert home.paths.kiro_settings.exists() == (answers[1] == "y")


def test_yes_changes_both_and_uninstall_gives_the_bytes_back(home, ctl, install):
    theirs = {"command": "git status"}
    agent = kiro_agent(home, "review", hooks={"agentSpawn": [theirs]})
    write(home.paths.kiro_settings, f'{{"{DEFAULT}":"kiro_default", "b":2}}')
    before = snapshot(home, with_hookds_own=False)
    install("--yes")
    assert read(agent)["hooks"]["agentSpawn"][0] == theirs
    assert len(commands(agent)) == 5
    assert read(home.paths.kiro_settings) == {DEFAULT: "hookd", "b": 2}
    ctl("uninstall")
    assert snapshot(home, with_hookds_own=False) == before


def test_one_agent_can_be_named(home, install):
    named, other = kiro_agent(home, "review"), kiro_agent(home, "docs")
    install("--agent", "review")
    assert (bool(commands(named)), commands(other)) == (True, [])


def test_an_unknown_agent_changes_nothing(home, install):
    kiro_agent(home, "review")
    with pytest.raises(HookdError, match=r"no agent 'reveiw' .* \(found: review\)"):
        install("--agent", "reveiw")
    assert not home.paths.kiro_hook_file.exists()
    assert "--host kiro" in install("--agent", "review", "--host", "codex", code=2)


@pytest.mark.parametrize("hooks", [{}, [{"name": "upgraded by V3"}]])
def test_the_users_own_default_agent_stays_the_default(home, install, hooks):
    kiro_agent(home, "Mine", hooks=hooks).rename(home.paths.kiro_agent.with_stem("another-name"))
    write(home.paths.kiro_settings, json.dumps({DEFAULT: "Mine"}))
    install("--yes")
    assert read(home.paths.kiro_settings) == {DEFAULT: "Mine"}


def test_a_default_chosen_since_survives_uninstall(home, ctl, install):
    install("--yes")
    write(home.paths.kiro_settings, json.dumps({DEFAULT: "later"}))
    ctl("uninstall")
    assert read(home.paths.kiro_settings) == {DEFAULT: "later"}


def test_entries_that_v3_has_converted_are_kept_and_can_be_removed(home, ctl, install):
    agent = kiro_agent(home, "review")
    install("--yes")
    theirs = {"trigger": "stop", "action": {"command": "say done"}}
    converted = [theirs]
    for event, (entry,) in sorted(read(agent)["hooks"].items()):
        action = {"type": "command", "command": entry.pop("command")}
        entry |= {"timeout": entry.pop("timeout_ms") // 1000, "enabled": True}
        if size := entry.pop("max_output_size", None):
            entry["maxOutputSize"] = size
        converted.append({"name": f"{event}-0", "trigger": event, "action": action, **entry})
    kiro_agent(home, "review", hooks=converted)
    install("--yes")
    assert read(agent)["hooks"] == converted
    ctl("uninstall")
    assert read(agent)["hooks"] == [theirs]


def test_long_telos_gets_a_steering_file_and_a_warning(home, ctl, install):
    home.telos("GOALS.md", LONG_TELOS)
    assert "HOOKD_PRIVATE=1 cannot hide it" in install()
    assert "Goal number 499." in home.paths.steering.read_text()
    ctl("uninstall")
    assert not home.paths.steering.parent.exists()


def test_a_private_folder_takes_the_steering_file_away(home, install):
    home.telos("GOALS.md", LONG_TELOS)
    install()
    home.configure("private_folders: [~/clients]\n")
    assert "HOOKD_PRIVATE" not in install()
    assert not home.paths.steering.exists()
