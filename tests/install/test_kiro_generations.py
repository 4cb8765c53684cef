"""The default agent under each generation of Kiro, from scratch and after the first release."""

import json
from pathlib import Path

import pytest

from tests.harness import kiro
from tests.harness.commands import BLOCKED
from tests.harness.home import write
from tests.install.files import commands, kiro_agent, read, snapshot
from tests.install.kiro_cli import BUILT_IN, GENERATIONS, MIDDLE, NEW, OLD, kiro_cli

DEFAULT = "chat.defaultAgent"
HEADLESS = "kiro-cli chat --no-interactive --agent hookd"
before_3 = pytest.mark.parametrize("version", [OLD, MIDDLE])
every_generation = pytest.mark.parametrize("version", GENERATIONS)


def default(home):
    path = home.paths.kiro_settings
    return read(path).get(DEFAULT) if path.exists() else None


def findings(ctl, level):
    found = json.loads(ctl("doctor", "--json", code=None))["findings"]
    about_agents = (each for each in found if each["check"] == "agent")
    return [f"{it['message']} -> {it['fix']}" for it in about_agents if it["level"] == level]


def released_install(home, sample):
    """What `hookctl install --yes` of the first release wrote, in a home with an agent."""
    folder = Path(__file__).parents[1] / "formats/kiro-install-v1" / sample
    for path in filter(Path.is_file, folder.rglob("*")):
        text = path.read_text().replace("/home/dev/.local/bin", str(home.bin))
        write(home.paths.kiro / path.relative_to(folder), text.replace("/home/dev", str(home.root)))


@before_3
def test_before_3_the_default_is_a_copy_of_the_built_in_agent(home, ctl, install, version):
    kiro_cli(home, version)
    home.paths.kiro.mkdir()
    before = snapshot(home, with_hookds_own=False)
    install("--yes")
    agent = read(home.paths.kiro_agent)
    assert (default(home), agent["name"]) == ("hookd", "hookd")
    assert all(agent[key] == BUILT_IN[key] for key in ("prompt", "resources", "tools"))
    assert len(commands(home.paths.kiro_agent)) == 5 and "mcpServers" not in agent
    assert findings(ctl, "problem") == []
    assert install("--yes").startswith("Already installed")
    ctl("uninstall")
    assert snapshot(home, with_hookds_own=False) == before


@pytest.mark.parametrize(("version", "settings"), [(NEW, {}), (MIDDLE, {"chat.agentEngine": "v3"})])
def test_on_v3_the_default_is_left_alone(home, ctl, install, version, settings):
    kiro_cli(home, version)
    write(home.paths.kiro_settings, json.dumps(settings))
    said = install("--yes")
    assert HEADLESS in said and "IDE" in said and read(home.paths.kiro_settings) == settings
    assert findings(ctl, "problem") == []
    assert [each.endswith(HEADLESS) for each in findings(ctl, "note")] == [True]


def test_an_upgrade_to_3_takes_our_default_back(home, ctl, install):
    kiro_cli(home, MIDDLE)
    install("--yes")
    kiro_cli(home, NEW)
    assert ["takes the place of V3's own" in each for each in findings(ctl, "problem")] == [True]
    assert "is the built-in one again" in install()
    assert not home.paths.kiro_settings.exists() and findings(ctl, "problem") == []


def test_a_default_that_the_user_set_to_hookd_is_theirs(home, install):
    kiro_cli(home, NEW)
    write(home.paths.kiro_settings, json.dumps({DEFAULT: "hookd"}))
    install("--yes")
    assert default(home) == "hookd"


@pytest.mark.parametrize("is_there", [False, True], ids=["missing", "logged out"])
def test_an_agent_without_kiros_prompt_is_never_made_the_default(home, install, is_there):
    if is_there:
        kiro_cli(home, MIDDLE, is_logged_in=False)
    said = install("--yes")
    assert default(home) is None and commands(home.paths.kiro_agent)
    assert "plain chats run unguarded" in said and ("logged in" in said) == is_there


def test_before_2_7_the_agent_names_the_steering_file(home, install):
    kiro_cli(home, MIDDLE)
    program = home.scratch / "kiro/kiro-cli"
    program.write_text(program.read_text().replace(MIDDLE, "2.6.0"))
    install()
    assert read(home.paths.kiro_agent)["resources"][-1] == f"file://{home.paths.steering}"


def test_settings_that_cannot_be_read_are_not_taken_for_empty(home, ctl, install):
    kiro_cli(home, NEW)
    path = write(home.paths.kiro_settings, '{"chat.agentEngine": "v2",}')
    assert str(path) in install("--yes", code=1)
    assert [str(path) in each for each in findings(ctl, "problem")] == [True]


def test_a_default_from_the_first_release_that_stays_bare_is_told_of(home, install):
    released_install(home, "built-in-default")
    assert "lacks Kiro's own prompt" in install()


def test_an_earlier_copy_does_not_vouch_for_a_new_agent(home, ctl, install):
    kiro_cli(home, MIDDLE)
    install("--yes")
    ctl("uninstall")
    kiro_cli(home, MIDDLE, is_logged_in=False)
    assert "lacks Kiro's own prompt" in install("--yes") and default(home) is None


def test_a_deleted_agent_is_copied_anew(home, install):
    kiro_cli(home, MIDDLE)
    install("--yes")
    before = home.paths.kiro_agent.read_bytes()
    home.paths.kiro_agent.unlink()
    install()
    assert home.paths.kiro_agent.read_bytes() == before


def test_what_the_user_emptied_or_removed_stays_so(home, install):
    kiro_cli(home, MIDDLE)
    install()
    agent = read(home.paths.kiro_agent) | {"tools": []}
    del agent["resources"]
    write(home.paths.kiro_agent, json.dumps(agent))
    install()
    assert read(home.paths.kiro_agent) == agent


def test_an_agent_of_the_users_that_is_called_hookd_gains_only_hooks(home, ctl, install):
    kiro_cli(home, MIDDLE)
    before = kiro_agent(home, "hookd").read_bytes()
    install()
    install()
    assert list(read(home.paths.kiro_agent)) == ["name", "tools", "hooks"]
    ctl("uninstall")
    assert home.paths.kiro_agent.read_bytes() == before


def test_files_in_sub_folders_are_edited_only_by_name(home, install):
    names = "tools/package.json", "data/list.json", ".old/review.json", "team/mine.json"
    *others, mine = (write(home.paths.kiro / "agents" / name, "{}") for name in names)
    others[1].write_text("[]")
    install("--yes", "--agent", "team/mine")
    assert commands(mine) and [path.read_text() for path in others] == ["{}", "[]", "{}"]


def test_a_new_prompt_is_copied_and_the_users_edits_stay(home, ctl, install):
    kiro_cli(home, MIDDLE)
    install("--yes")
    path = home.paths.kiro_agent
    write(path, json.dumps(read(path) | {"model": "mine", "resources": ["file://MINE.md"]}))
    kiro_cli(home, MIDDLE, prompt="Reworded.")
    install()
    kept = {"prompt": "Reworded.", "model": "mine", "resources": ["file://MINE.md"]}
    assert read(path).items() >= kept.items()
    ctl("uninstall")
    assert read(path).items() >= kept.items() and commands(path) == []


@every_generation
@pytest.mark.parametrize(
    ("name", "file", "content"),
    [
        ("mine", "mine.md", "Write plainly.\n"),
        ("Mine", "other.md", "\ufeff---\r\nname: 'Mine'\r\n---\r\n"),
        ("team/mine", "team/mine.json", "{}"),
        ("in-a-project", None, ""),
    ],
)
def test_the_users_default_is_never_displaced(home, install, version, name, file, content):
    kiro_cli(home, version)
    if file:
        write(home.paths.kiro / "agents" / file, content)
    write(home.paths.kiro_settings, json.dumps({DEFAULT: name}))
    install("--yes", *["--agent", name] * bool(file))
    assert default(home) == name


@every_generation
def test_after_the_first_release(home, ctl, install, version):
    released_install(home, "built-in-default")
    kiro_cli(home, version)
    assert len(findings(ctl, "problem")) == 1
    install()
    assert default(home) == (None if version == NEW else "hookd")
    assert read(home.paths.kiro_agent)["prompt"] == BUILT_IN["prompt"]
    assert findings(ctl, "problem") == []
    ctl("uninstall")
    assert home.paths.kiro_settings.read_text() == '{"chat.enableThinking": true}\n'
    (agent,) = home.paths.kiro_agent.parent.iterdir()
    assert agent.read_text() == '{"name": "review", "tools": ["read"]}\n'


@every_generation
def test_a_default_that_the_first_release_displaced_is_given_back(home, install, version):
    released_install(home, "own-default")
    kiro_cli(home, version)
    said = install()
    assert "default agent is writer again" in said
    assert (HEADLESS if version == NEW else "plain chats run unguarded") in said
    assert home.paths.kiro_settings.read_text() == '{"chat.defaultAgent": "writer"}\n'
    assert install("--yes").startswith("Already installed")


def test_an_upgraded_agent_gets_hooks_for_v2(home, ctl, install):
    kiro_cli(home, NEW)
    theirs = {"name": "greet", "trigger": "agentSpawn", "action": {"command": "date"}}
    agent = kiro_agent(home, "review", hooks=[theirs])
    write(home.paths.kiro_settings, json.dumps({DEFAULT: "review"}))
    before = agent.read_bytes()
    install()
    (problem,) = findings(ctl, "problem")
    assert "headless runs" in problem and problem.endswith("hookctl install --agent review")

    install("--agent", "review")
    first, *ours = read(agent)["hooks"]
    (guard,) = (each for each in ours if each["trigger"] == "preToolUse")
    assert (first, len(ours), guard["matcher"]) == (theirs, 5, "*")
    call = json.dumps(kiro.shell(BLOCKED, "v2")).encode()
    assert home.run(["bash", "-c", guard["action"]["command"]], call).returncode == 2
    assert findings(ctl, "problem") == [] and install().startswith("Already installed")
    ctl("uninstall")
    assert agent.read_bytes() == before
