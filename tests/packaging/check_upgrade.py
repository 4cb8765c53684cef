"""Upgrades from the released commit, with its daemon running. `make test-packages` runs it.

What the release offered keeps working, and what it stored opens whole.
"""

import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hookd.hosts import entries
from hookd.service import control
from tests.formats.stored import leaves
from tests.harness import kiro, plugins
from tests.harness.commands import BLOCKED, CONFIRMED, HARMLESS
from tests.harness.home import REPOSITORY, wait_for, write
from tests.install.files import read, snapshot
from tests.packaging.programs import run

RELEASE = "826bb0c84552d90fbc2a6e058e06c80042608571"
HOSTS = [word for name in ("kiro", "claude", "codex", "gemini") for word in ("--host", name)]

_OWN_HOOK = '[{"hooks": [{"type": "command", "command": "say ça-va"}]}]'
USERS_FILES = {
    ".claude/settings.json": f'{{\n\t"model": "opus",\n\t"hooks": {{"Stop": {_OWN_HOOK}}}\n}}',
    ".codex/hooks.json": f'{{\r\n    "hooks": {{"PreToolUse": {_OWN_HOOK}}}\r\n}}\r\n',
    ".gemini/settings.json": '{"ui":{"theme":"Dracula"},"hooks":{},"n":1.50}',
    ".kiro/agents/review.json": '{ "name": "review",\n  "hooks": {"stop": [{"command": "say"}]} }',
    ".kiro/settings/cli.json": '{"chat.enableThinking":true}',
    ".kiro/steering/mine.md": "Be brief.\n",
}
SETTINGS = """\
journal_path: ~/notes/journal  # a flat key
hooks:
  security_validator:
    patterns: {blocked: ['^make deploy']}
    rules: [{id: my.release, tier: confirm, reason: It publishes., program: ship}]
    tiers: {git.reset-hard: block}
    allow: {commands: ['git push --force origin scratch']}
  work_capture: {format: markdown}
plugins:
  hooks:
    - {event: PreToolUse, match_pattern: ^bower, command: 'echo No bower. >&2; exit 2'}
"""
WARM_PLUGIN = """
    import json

    @hookd.on("PreToolUse", matcher="Bash", timeout=30, on_failure="block")
    async def no_yarn(event):
        if event.kind is hookd.EventKind.PRE_TOOL_USE and event.tool.command.startswith("yarn"):
            return hookd.block(f"No yarn in {os.path.basename(event.project)}.")

    @hookd.journal_writer
    def keep(entry):
        with open(os.environ["CLAUDE_PLUGIN_DATA"] + "/prompts", "a") as file:
            print(entry.get("prompt"), file=file)
"""
ARAWN_PLUGIN = [{"event": "PreToolUse", "match_pattern": "^grunt", "command": "false"}]
DECISIONS = {
    HARMLESS: "allow",
    BLOCKED: "block",
    CONFIRMED: "ask",
    "git push --force origin scratch": "allow",
    "git reset --hard": "block",
    "make deploy": "block",
    "ship it": "ask",
    # One for each style of plugin.
    **dict.fromkeys(("bower install", "grunt build", "rm notes.txt", "yarn add it"), "block"),
}
SHELL_CALLS = {
    ".kiro/hooks/hookd.json": ("PreToolUse", "execute_bash"),
    ".kiro/agents/review.json": ("preToolUse", "shell"),
    ".claude/settings.json": ("PreToolUse", "Bash"),
    ".codex/hooks.json": ("PreToolUse", "Bash"),
    ".gemini/settings.json": ("BeforeTool", "run_shell_command"),
}
RECORDS = ("journal", "audit", "audit --tier block --rule *", "telos log", "telos diff GOALS.md")
REPORTS = (
    *("status", "reload", "sessions", "plugins", "plugins test --command yarn", "config", "doctor"),
    *("rules", "rules test", "check ship", "context", "audit --verify"),
    *("journal show chat-1", "journal search café", "journal report"),
)
CHANGED = (
    "hookctl rules test ",  # now an argument of `rules`; REPORTS runs it
    # A hook with no timeout of its own gets 600 s, as in Claude Code.
    *("hookd.on takes timeout KEYWORD_ONLY 10", "settings.plugins.hooks.timeout is 10"),
)


@pytest.fixture(scope="session")
def release(workshop):
    def git(*words):
        return subprocess.run(["git", *words], cwd=REPOSITORY, capture_output=True, text=True)

    if git("cat-file", "-e", RELEASE).returncode:
        pytest.fail(f"This checkout lacks the released commit. Run: git fetch origin {RELEASE}")
    run("git", "archive", "--output", workshop / "release.tar", RELEASE, cwd=REPOSITORY)
    (folder := workshop / "release").mkdir()
    run("tar", "-xf", workshop / "release.tar", cwd=folder)
    return folder


def python_of(home):
    return home.root / ".local/share/hookd/bin/python"


def make(target, source, env):
    variables = f"PYTHON={sys.executable}", f"INSTALL_FLAGS=--yes --no-service {' '.join(HOSTS)}"
    run("make", *variables, target, cwd=source, env=env)


def store_data(home, release):
    home.configure(SETTINGS)
    shutil.copytree(release / "docs/examples/no-rm", home.paths.plugins / "no-rm")
    plugins.plugin(home, ARAWN_PLUGIN, "arawn")
    plugins.python(home, WARM_PLUGIN)
    home.telos("GOALS.md", "Ship the importer.\n")
    home.start()
    home.shim(kiro.start())
    home.shim(kiro.prompt("fix the café bug"))
    home.shim(edit := kiro.write(home.paths.telos / "GOALS.md"))
    home.telos("GOALS.md", "Ship the exporter.\n")
    for payload in (kiro.after(edit, "done"), kiro.shell("make test"), kiro.ran("make test", 1)):
        home.shim(payload)
    assert kiro.decision(home.shim(kiro.shell("make deploy"))) == "block"
    home.shim(kiro.stop())
    wait_for(lambda: home.ctl_json("journal") and prompts_given_to_the_plugin(home))


def prompts_given_to_the_plugin(home):
    path = home.paths.plugin_data / "warm/prompts"
    return path.read_text().splitlines() if path.exists() else []


def registered_commands(home):
    """What each agent would run before a shell command."""
    found = {}
    for name, (event, _) in SHELL_CALLS.items():
        hooks = read(home.root / name)["hooks"]
        found[name] = next(entries.commands(hooks if isinstance(hooks, list) else hooks[event]))
    return found


def answers_to_agents(home, commands):
    """Each one's exit code and JSON, without the wording, which may improve."""
    answers = {}
    for name, (event, tool) in SHELL_CALLS.items():
        for command in DECISIONS:
            keys = {"hook_event_name": event, "tool_name": tool, "tool_input": {"command": command}}
            payload = json.dumps(keys | {"session_id": name, "cwd": str(home.project)})
            done = home.run(["/bin/sh", "-c", commands[name]], payload.encode())
            said = re.sub(r'(?i)(reason|message)": ?"(?:[^"\\]|\\.)*"', r'\1": ""', done.stdout)
            offers_a_code = "approve " in done.stdout + done.stderr
            answers[name, command] = done.returncode, json.loads(said or "null"), offers_a_code
    return answers


def what_programs_see(home):
    """The JSON of `hookctl` and of the socket."""
    call = {"tool_name": "Bash", "tool_input": {"command": "ship it"}, "session_id": "socket"}
    for trigger in (
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
    ):
        home.rpc("dispatch", trigger=trigger, **call)  # `status` lists only those that it has seen
    seen = {line: home.ctl_json(*line.split()) for line in REPORTS}
    seen |= {f"socket {name}": home.rpc(name) for name in ("status", "sessions", "plugins")}
    seen["socket reload"] = home.rpc("reload")
    news = control.messages(home.paths, "subscribe", None, seconds=30)
    seen["subscribe"] = next(news)
    seen["context"] = home.rpc("dispatch", trigger="SessionStart", session_id="another")
    seen["ask"] = home.rpc("dispatch", trigger="PreToolUse", **call)
    seen["event"] = next(each for each in news if "my.release" in json.dumps(each))
    news.close()
    return seen


def keys_and_types(seen):
    """Without the places in lists, and without nulls."""
    return {
        (tuple(key for key in path if isinstance(key, str)), type(value).__name__)
        for path, value in leaves(seen)
        if value is not None
    }


def surface(home):
    script = Path(__file__).with_name("surface.py")
    return set(run(python_of(home), "-I", script, env=home.env).splitlines())


def agent_loop(home, release):
    said = run(
        python_of(home), release / "docs/examples/agent_loop.py", env=home.env, cwd=home.project
    )
    return re.findall(r"(?m)^(?:model: .*|tool:  Blocked by hook|tool:  \(.*)", said)


def users_part(home):
    """The home, without hookd's data, its installation and what pip keeps."""
    names = ".local", ".cache", ".kiro/context", ".kiro/journal", "notes"
    others = [home.root / name for name in names]
    found = snapshot(home, with_hookds_own=False)
    return {path: it for path, it in found.items() if not any(map(path.is_relative_to, others))}


@pytest.mark.parametrize("registers_again", [True, False], ids=["make", "package-alone"])
def test_an_upgrade_from_the_release(home, env, release, repository, registers_again):
    signal.alarm(900)  # it installs twice from the index
    for name, text in USERS_FILES.items():
        write(home.root / name, text).chmod(0o644)
    users_own = users_part(home)
    make("install", release, env)
    store_data(home, release)

    records = {line: home.ctl_json(*line.split()) for line in RECORDS}
    assert all(records.values())
    commands = registered_commands(home)
    answers = answers_to_agents(home, commands)
    reports, offered, loop = what_programs_see(home), surface(home), agent_loop(home, release)
    assert len(loop) == 4
    home.shim(kiro.prompt("a turn that the upgrade interrupts"))
    refusal = home.shim(waiting := kiro.shell("ship later", "v2", session="on-v2")).stderr
    old_shim = Path(shlex.split(commands[".claude/settings.json"])[0])
    kept_shim = Path(shutil.copy(old_shim, home.scratch))
    (home.scratch / "hookd").symlink_to(old_shim.with_name("hookd"))
    old_daemon = home.answers()

    if registers_again:
        make("install", repository, env)
    else:
        run(python_of(home), "-m", "pip", "install", repository, env=env)
    wait_for(lambda: old_daemon not in home.daemons(), seconds=60)
    assert kept_shim.read_bytes() != old_shim.read_bytes()

    # The old shim starts the new daemon, and gets the answers that it always got.
    by_old_shim = {key: it.replace(str(old_shim), str(kept_shim)) for key, it in commands.items()}
    assert all(str(kept_shim) in each for each in by_old_shim.values())
    assert kiro.decision(home.run([kept_shim], json.dumps(kiro.shell(BLOCKED)).encode())) == "block"
    wait_for(home.answers)
    audited = len(home.ctl_json("audit"))
    for command in (CONFIRMED, "ship it"):  # Kiro V3 now gets a code, as V2 does
        answers[".kiro/hooks/hookd.json", command] = answers[".kiro/agents/review.json", command]
    assert answers_to_agents(home, by_old_shim) == answers
    since = home.ctl_json("audit")[audited:]
    assert len(since) == len(answers) and not any(each["fallback"] for each in since)
    assert answers_to_agents(home, registered_commands(home)) == answers
    assert {each: kiro.decision(home.shim(kiro.shell(each))) for each in DECISIONS} == DECISIONS

    # Programs that were written for the release.
    assert [each for each in offered - surface(home) if not each.startswith(CHANGED)] == []
    assert keys_and_types(reports) - keys_and_types(what_programs_see(home)) == set()
    assert agent_loop(home, release) == loop
    assert home.rpc("status")["problems"] == []

    # What it stored: each value of each record, the open turn, and a code that was waiting.
    for line, stored in records.items():
        assert leaves(stored) - leaves(home.ctl_json(*line.split())) == set(), line
    assert home.ctl("approve", re.search(r"approve (\w{6})", refusal)[1]).returncode == 0
    assert kiro.decision(home.shim(waiting)) == "allow"
    home.shim(kiro.stop())
    wait_for(lambda: "a turn that the upgrade interrupts" in prompts_given_to_the_plugin(home))
    turns = [each for each in home.ctl_json("journal") if each["session_id"] == "chat-1"]
    assert [(each["turn"], each["complete"]) for each in turns] == [(1, True), (2, True)]
    assert home.ctl("audit", "--verify").returncode == 0
    assert home.ctl("telos", "restore", "GOALS.md").returncode == 0
    assert "Ship the importer." in home.shim(kiro.start(session="chat-2")).stdout
    assert home.paths.settings.read_text() == SETTINGS

    make("uninstall", repository, env)
    assert home.processes() == []
    assert users_part(home) == users_own
    assert [path for path in (home.root / ".local").rglob("*") if not path.is_dir()] == []
