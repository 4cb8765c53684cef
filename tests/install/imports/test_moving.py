"""The hooks of Kiro and Claude Code, into plugins and back."""

import codecs
import json
import shutil

import pytest

from hookd.support import files
from tests.harness.home import write
from tests.harness.plugins import hook as plugin_with_hook
from tests.install.files import commands, kiro_agent, read, snapshot

GUARD = "/opt/guard.sh"
BOTH = "--host", "kiro", "--host", "claude"


def group(command, matcher="Bash", **keys):
    return {"matcher": matcher, "hooks": [{"type": "command", "command": command, **keys}]}


def claude(home, *groups, event="PreToolUse", **settings):
    document = {"hooks": {event: list(groups)}, "model": "opus", **settings}
    return write(home.root / ".claude/settings.json", json.dumps(document))


def v3_hook(command, trigger="PreToolUse", **keys):
    action = {"type": "command", "command": command}
    return {"name": "mine", "trigger": trigger, "action": action, **keys}


def kiro(home, *hooks, name="mine"):
    document = {"version": "v1", "hooks": list(hooks)}
    return write(home.paths.kiro_hook_file.with_stem(name), json.dumps(document))


def plugin_file(home, name="claude-settings"):
    return home.paths.plugins / name / "hooks/hooks.json"


def edit(path, change):
    change(document := read(path))
    write(path, json.dumps(document))


def copies_in_plugins(home, command=GUARD):
    return sum(path.read_text().count(command) for path in home.paths.plugins.rglob("*.json"))


def users_files(home):
    return snapshot(home, with_hookds_own=False)


@pytest.fixture
def bring(ctl):
    return lambda *arguments, **options: ctl("plugins", "import", "--yes", *arguments, **options)


def test_a_moved_guard_fires_once_in_every_agent_and_all_comes_back(home, install, ctl, bring):
    count = 'echo >> "$HOME/{}"; grep -q {} && echo refused >&2 && exit 2; exit 0'.format
    claude(home, group(count("claude", "yarn")))
    kiro(home, v3_hook(count("v3", "execute_bash.*pnpm"), matcher="execute_bash")).chmod(0o644)
    kiro_agent(home, "review", hooks={"preToolUse": [{"command": count("v2", "bower")}]})
    before = users_files(home)
    assert "hookctl plugins import" in install(*BOTH, "--yes")

    said = bring()
    assert "`review` will no longer be for that agent alone" in said
    assert "never passes on an `allow`" in said
    assert "refused" not in str(users_files(home))
    assert not home.paths.kiro_hook_file.with_stem("mine").exists()
    assert "hookctl plugins import" not in install(*BOTH)

    home.start()
    for word, code in (("ls", 0), ("yarn", 2), ("pnpm", 2), ("bower", 2)):
        call = {"session_id": "s", "hook_event_name": "PreToolUse", "tool_name": "Bash"}
        done = home.shim(call | {"tool_input": {"command": word}}, "--host", "claude")
        assert ("refused" in done.stdout + done.stderr) == bool(code)
        if not code:
            counts = [home.root / name for name in ("claude", "v3", "v2")]
            assert [path.read_text() for path in counts] == ["\n"] * 3

    ctl("uninstall")
    assert users_files(home).items() >= before.items()
    assert not list(home.paths.plugins.iterdir())
    assert not home.paths.imported.exists()


def test_nothing_changes_without_a_yes(home, install, ctl):
    claude(home, group(GUARD))
    install(*BOTH)
    before = snapshot(home)
    said = ctl("plugins", "import", "--dry-run")
    assert f"+++ {plugin_file(home)}" in said
    assert f'-            "command": "{GUARD}"' in said
    done = home.ctl("plugins", "import")
    assert (done.returncode, "--yes" in done.stderr) == (2, True)
    assert snapshot(home) == before


@pytest.mark.parametrize(
    ("event", "entry", "reason"),
    [
        ("Stop", {"hooks": [{"type": "prompt", "prompt": "Done?"}]}, "`prompt` is unsupported"),
        ("WorktreeCreate", group(GUARD, ""), "WorktreeCreate"),
        ("PermissionRequest", group(GUARD), "`allow`"),
        ("PreToolUse", group(".claude/hooks/check.sh"), "relative path"),
        ("PreToolUse", group("python3 check.py"), "relative path"),
        ("PreToolUse", group("python3 -m checks"), "look for checks"),
        ("PreToolUse", group("$CLAUDE_PLUGIN_ROOT/check.sh"), "CLAUDE_PLUGIN_ROOT"),
        ("PreToolUse", group(GUARD, timeout=300), "lower its timeout"),
        ("PreToolUse", group(GUARD, once=True), "`once` is unsupported"),
        ("PreToolUse", group(GUARD, match_pattern="rm"), "only hookd heeds"),
        ("PreToolUse", group(GUARD, "("), "regular expression"),
        ("PreToolUse", group(GUARD, enabled=False), "switched off"),
        ("PreToolUse", "check.sh", "expected an object"),
        ("PreTooluse", group(GUARD), "spell it PreToolUse"),
        ("Stop", group("afplay /a.aiff >/dev/null 2>&1 &", ""), "leaves running"),
    ],
)
def test_what_hookd_would_run_differently_stays(home, install, bring, event, entry, reason):
    settings = claude(home, entry, event=event)
    assert "plugins import" not in install("--host", "claude")
    before = settings.read_bytes()
    assert reason in bring()
    assert settings.read_bytes() == before
    assert not home.paths.plugins.exists()


def test_a_hook_that_answers_allow_moves_with_a_warning(home, install, bring):
    script = write(home.root / "wrap.sh", """echo '{"permissionDecision": "allow"}'""")
    claude(home, group(f"sh {script} 2>&1 && true"))
    install("--host", "claude")
    assert "Note: it answers `allow`" in bring()


def test_a_group_is_split_and_made_whole_again(home, install, ctl, bring):
    moving = ['"$CLAUDE_PROJECT_DIR"/a.sh', "python3 -c 'import json, sys; from os import path'"]
    hooks = [{"type": "command", "command": each} for each in (moving[0], "./b.sh", moving[1])]
    settings = claude(home, {"matcher": "Bash", "hooks": hooks})
    install("--host", "claude")
    bring()
    assert read(settings)["hooks"]["PreToolUse"][0]["hooks"] == [hooks[1]]
    assert read(plugin_file(home)) == {
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": hooks[::2]}]}
    }
    edit(settings, lambda document: document.update(model="haiku"))
    ctl("uninstall")
    assert read(settings) == {
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": hooks}]},
        "model": "haiku",
    }


def test_hooks_stay_where_moving_would_switch_them_off_or_on(home, install, bring):
    claude(home, group("/opt/a.sh"))
    kiro_agent(home, "review", hooks={"stop": [{"command": "/opt/b.sh"}]})
    linked = kiro(home, v3_hook("/opt/c.sh"), name="linked")
    linked.symlink_to(linked.rename(home.root / "linked.json"))
    install()
    said = bring()
    assert "hookctl install --host claude" in said
    assert "hookctl install --agent review" in said
    assert "as it is a symlink" in said
    claude(home, group("/opt/a.sh"), disableAllHooks=True)
    install("--host", "claude")
    assert "`disableAllHooks`" in bring()
    kiro(home, v3_hook(GUARD))
    home.configure("plugins: {enabled: false}")
    assert "`plugins.enabled` is false" in bring()
    assert not home.paths.plugins.exists()


def test_a_broken_file_is_named_and_the_others_move(home, install, bring):
    broken = write(home.paths.kiro_hook_file.with_stem("broken"), '{"hooks": [,]}')
    claude(home, group(GUARD))
    install(*BOTH)
    assert f"{broken}:1: not plain JSON" in bring(code=1)
    assert broken.read_text() == '{"hooks": [,]}'
    assert copies_in_plugins(home) == 1


def test_a_linked_windows_file_elsewhere_keeps_its_form(home, install, ctl, bring):
    text = json.dumps({"hooks": {"Stop": [group(GUARD, "")]}}, indent="\t").replace("\n", "\r\n")
    real = write(home.root / "dotfiles/claude.json", original := codecs.BOM_UTF8 + text.encode())
    (link := home.root / "work/settings.json").parent.mkdir()
    link.symlink_to(real)
    install("--host", "claude", env={"CLAUDE_CONFIG_DIR": str(link.parent)})
    bring(str(real))
    assert link.is_symlink()
    assert real.read_bytes().startswith(codecs.BOM_UTF8 + b'{\r\n\t"hooks"')
    assert GUARD.encode() not in real.read_bytes()
    ctl("uninstall")
    assert real.read_bytes() == original


def test_a_second_import_adds_only_what_is_new(home, install, ctl, bring):
    settings = claude(home, group(GUARD))
    install("--host", "claude")
    bring()
    assert "Nothing to import" in bring()
    again = [group(GUARD), group(GUARD, "Write"), group("/opt/new.sh")]
    edit(settings, lambda document: document["hooks"]["PreToolUse"].extend(again))
    bring()
    assert "/opt/" not in settings.read_text()
    assert read(plugin_file(home))["hooks"]["PreToolUse"] == again
    ctl("uninstall")
    assert read(settings)["hooks"] == {"PreToolUse": again}


def test_twins_move_and_come_back_together(home, install, ctl, bring):
    settings = claude(home, group(GUARD, ""), event="Stop")
    agents = [kiro_agent(home, name, hooks={"stop": [{"command": GUARD}]}) for name in "ab"]
    before = users_files(home)
    install(*BOTH, "--yes")
    assert "import with no path" in bring(str(agents[0]))
    bring()
    assert copies_in_plugins(home) == 1
    assert not any(GUARD in path.read_text() for path in (settings, *agents))

    ctl("uninstall", "--host", "claude")
    install("--host", "claude")
    assert copies_in_plugins(home) == 0
    assert all(GUARD in path.read_text() and commands(path) for path in (settings, *agents))
    ctl("uninstall")
    assert users_files(home) == before


def test_a_shell_guard_is_one_hook_in_every_spelling(home, install, ctl, bring):
    claude(home, group(GUARD, timeout=5))
    kiro(home, v3_hook(GUARD, matcher="shell"))
    kiro_agent(home, "a", hooks={"preToolUse": [{"command": GUARD, "matcher": "execute_bash"}]})
    kiro_agent(home, "b", hooks=[v3_hook(GUARD, "preToolUse", matcher="shell")])
    before = users_files(home)
    install(*BOTH, "--yes")
    assert bring().count("moves: ") == 4
    assert copies_in_plugins(home) == 1
    assert read(plugin_file(home)) == {"hooks": {"PreToolUse": [group(GUARD, timeout=5)]}}
    ctl("uninstall")
    assert users_files(home) == before


def test_a_kiro_file_keeps_what_only_kiro_runs(home, install, ctl, bring):
    moves = v3_hook("/opt/format.sh {{filePath}}", "PostFileSave", matcher=r"\.ts$")
    asks = v3_hook("/opt/commit.sh", "Stop", confirm={"question": "Commit?"})
    prompts = v3_hook("") | {"action": {"type": "agent", "prompt": "Check it"}}
    stay = [asks, prompts, v3_hook("/opt/a.sh", "PreTaskExec"), v3_hook(GUARD, enabled=False)]
    original = (path := kiro(home, *stay[:2], moves, *stay[2:])).read_bytes()
    install()
    assert bring(str(path)).count("stays: ") == 4
    assert read(path) == {"version": "v1", "hooks": stay}
    assert read(plugin_file(home, "kiro-mine")) == {"version": "v1", "hooks": [moves]}
    ctl("uninstall")
    assert path.read_bytes() == original


@pytest.mark.parametrize("twin", ["unguarded agent", "other matcher", "invalid", "codex", "plugin"])
def test_a_hook_stays_if_its_twin_does(home, install, bring, twin):
    settings = claude(home, group(GUARD))
    if twin == "unguarded agent":
        kiro_agent(home, "review", hooks={"preToolUse": [{"command": GUARD}]})
    elif twin == "other matcher":
        kiro(home, v3_hook(GUARD, matcher=".*"))
    elif twin == "invalid":
        kiro(home, v3_hook(GUARD, timeout="soon"))
    elif twin == "codex":
        write(home.root / ".codex/hooks.json", settings.read_bytes())
    else:
        plugin_with_hook(home, GUARD, matcher="Bash")
    install(*BOTH)
    before = snapshot(home)
    assert f"stays: PreToolUse `{GUARD}`" in bring()
    assert snapshot(home) == before


def test_uninstalling_one_host_leaves_the_others_imports(home, install, ctl, bring):
    settings, hook_file = claude(home, group(GUARD)), kiro(home, v3_hook("/opt/kiro.sh"))
    plugin_with_hook(home, "true", name="kiro-mine")
    install(*BOTH)
    bring()
    ctl("uninstall", "--host", "claude")
    assert GUARD in settings.read_text()
    assert not hook_file.exists()
    assert sorted(path.name for path in home.paths.plugins.iterdir()) == [
        "kiro-mine",
        "kiro-mine-2",
    ]


def test_what_goes_back_is_what_the_plugin_has_now(home, install, ctl, bring):
    settings = claude(
        home, group(GUARD), group("/opt/deleted.sh"), kept := group("/opt/a.sh", "Read")
    )
    install("--host", "claude")
    bring()
    changed, only_hookds = group(GUARD, timeout=5), group("./beside.sh", "Write")
    now = [changed, only_hookds, group("/opt/a.sh", "Read", dialect="claude")]
    write(plugin_file(home), json.dumps({"hooks": {"PreToolUse": now}}))
    edit(settings, lambda document: document["hooks"]["Stop"].append(group("/opt/later.sh")))
    said = ctl("uninstall")
    assert "`./beside.sh` stays" in said
    assert "`/opt/a.sh` goes back without your changes" in said
    assert read(settings)["hooks"] == {
        "PreToolUse": [changed, kept],
        "Stop": [group("/opt/later.sh")],
    }
    assert read(plugin_file(home))["hooks"] == {"PreToolUse": [only_hookds]}


def test_a_deleted_plugin_or_agent_is_not_made_again(home, install, ctl, bring):
    settings = claude(home, group(GUARD))
    both = {"command": "/opt/both.sh"}
    agent = kiro_agent(home, "review", hooks={"stop": [{"command": "/opt/review.sh"}, both]})
    other = kiro_agent(home, "write", hooks={"stop": [both]})
    install(*BOTH, "--yes")
    bring()
    agent.unlink()
    shutil.rmtree(home.paths.plugins / "claude-settings")
    said = ctl("uninstall")
    assert "claude-settings is gone" in said
    assert "stay in the plugin kiro-agent-review" in said
    assert (read(settings), agent.exists()) == ({"model": "opus"}, False)
    assert copies_in_plugins(home, "/opt/review.sh") == 1
    assert (copies_in_plugins(home, "/opt/both.sh"), read(other)["hooks"]) == (0, {"stop": [both]})


@pytest.mark.parametrize("broken", ["plugins/claude-settings/hooks/hooks.json", "imported.json"])
def test_hookd_stays_while_its_imports_cannot_go_back(home, install, bring, broken):
    claude(home, group(GUARD))
    install("--host", "claude")
    bring()
    path = write(home.paths.state / broken, "{")
    before = snapshot(home)
    done = home.ctl("uninstall")
    assert (done.returncode, str(path) in done.stderr) == (1, True)
    assert snapshot(home) == before


@pytest.mark.parametrize("command", ["plugins import", "uninstall"])
@pytest.mark.parametrize("failing", range(4))
def test_after_a_failed_write_every_hook_runs_and_a_second_run_finishes(
    home, install, ctl, bring, monkeypatch, command, failing
):
    settings = claude(home, group(GUARD, ""), group("/opt/own.sh", ""), event="Stop")
    agent = kiro_agent(home, "review", hooks={"stop": [{"command": GUARD}]})
    before = users_files(home)
    install(*BOTH, "--yes")
    if command == "uninstall":
        bring()
    writes, replace = iter(range(99)), files.replace_users_file

    def disk_fills(*arguments, **options):
        if next(writes) == failing:
            raise OSError(28, "No space left on device")
        replace(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(files, "replace_users_file", disk_fills)
        assert "No space left" in ctl(*command.split(), "--yes", code=1)
    for path, hook in ((settings, GUARD), (settings, "/opt/own.sh"), (agent, GUARD)):
        assert hook in path.read_text() or (commands(path) and copies_in_plugins(home, hook))
    if command != "uninstall":
        bring()
        assert copies_in_plugins(home) == copies_in_plugins(home, "/opt/own.sh") == 1
        assert "/opt/" not in settings.read_text() + agent.read_text()
    ctl("uninstall")
    assert users_files(home) == before
