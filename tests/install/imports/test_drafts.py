"""A plugin that was written elsewhere, brought in with one command."""

import json
import os
import pty
import subprocess

import pytest

from hookd.errors import HookdError
from tests.harness.home import wait_for, write
from tests.harness.plugins import hook
from tests.install.files import snapshot

SCRIPT = "#!/bin/sh\ngrep -q yarn || exit 0\necho 'Use npm' >&2; exit 2\n"


def hooks_json(command):
    return json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"command": command}]}]}})


@pytest.fixture
def draft(home):
    folder = home.project / "no-yarn"
    write(folder / "hooks/hooks.json", hooks_json("./check.sh"))
    write(folder / "check.sh", SCRIPT).chmod(0o755)
    return folder


@pytest.fixture
def bring(ctl):
    return lambda path: ctl("plugins", "import", "--yes", str(path))


def test_the_copy_runs_whatever_becomes_of_the_draft(warm, draft, bring, ctl):
    write(draft / ".git/HEAD", "ref")
    write(draft / "__pycache__/plugin.pyc", b"\0")
    (draft / "alias.sh").symlink_to(draft / "check.sh")
    assert "+grep -q yarn || exit 0" in bring("no-yarn/")
    write(draft / "check.sh", "#!/bin/sh\n")
    root = warm.paths.plugins / "no-yarn"
    assert sorted(os.listdir(root)) == ["alias.sh", "check.sh", "hooks"]
    assert (root / "alias.sh").read_text() == SCRIPT
    call = {
        "hook_event_name": "preToolUse",
        "tool_name": "shell",
        "tool_input": {"command": "yarn"},
    }
    assert "Use npm" in wait_for(lambda: warm.shim(call).stderr)
    ctl("uninstall")
    assert (root / "check.sh").read_text() == SCRIPT


@pytest.mark.parametrize("answer", "yn")
def test_nothing_runs_before_the_answer_and_what_was_shown_goes_in(home, answer):
    code = f"open({str(home.root / 'ran')!r}, 'w')  # \x1b[2K\u202e\n"
    source = write(home.project / "rules/plugin.py", code)
    keyboard, device = pty.openpty()
    command = [home.bin / "hookctl", "plugins", "import", source]
    streams = {"stdin": device, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=home.env, **streams) as asking:
        shown = b""
        while b"Go ahead?" not in shown and (more := os.read(asking.stdout.fileno(), 4096)):
            shown += more
        write(source, "changed = True\n")
        os.write(keyboard, f"{answer}\n".encode())
        asking.communicate(timeout=60)
    os.close(keyboard)
    os.close(device)
    assert rb"# \x1b[2K\u202e" in shown
    assert not (home.root / "ran").exists()
    copies = [path.read_text() for path in home.paths.plugins.glob("rules/plugin.py")]
    assert copies == ([code] if answer == "y" else [])


def test_files_that_cannot_be_shown_are_named(home, draft, bring):
    write(draft / "tool", b"\x7fELF\0")
    write(draft / "long.js", "x" * 300_000)
    said = bring(draft)
    assert "Not shown above: tool" in said
    assert "Not shown above: long.js" in said
    assert len(said) < 3000
    assert (home.paths.plugins / "no-yarn/tool").read_bytes() == b"\x7fELF\0"


def test_a_newer_draft_replaces_the_plugin_and_the_old_one_is_kept(home, draft, bring):
    extra = write(draft / "extra.txt", "old\n")
    bring(draft)
    assert "the same already" in bring(draft)
    extra.unlink()
    write(draft / "check.sh", SCRIPT.replace("npm", "pnpm"))
    said = bring(draft)
    assert "+echo 'Use pnpm'" in said
    assert "hooks.json" not in said
    assert os.listdir(home.paths.plugins) == ["no-yarn"]
    assert sorted(os.listdir(home.paths.plugins / "no-yarn")) == ["check.sh", "hooks"]
    assert [path.read_text() for path in home.paths.install_backups.glob("*/check.sh")] == [SCRIPT]


def test_a_bare_file_is_named_after_itself_and_left_as_it_is(home, bring):
    source = write(home.project / "My checks.json", hooks_json("/opt/check.sh"))
    bring(source)
    assert (home.paths.plugins / "My-checks/hooks/hooks.json").read_bytes() == source.read_bytes()


def _claude(home, **settings):
    write(home.root / ".claude/settings.json", json.dumps(settings))


def _enabled_in_claude(home, draft):
    write(draft / ".claude-plugin/plugin.json", '{"name": "npm-only"}')
    _claude(home, enabledPlugins={"npm-only@market": True})


def _copied_from_claude(home, draft):
    _claude(home, **json.loads(hooks_json("/opt/a.sh")))
    write(draft / "hooks/hooks.json", hooks_json("/opt/a.sh"))


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        ("hooks.json:1: not valid JSON", lambda _, d: write(d / "hooks/hooks.json", "{")),
        ("not valid Python", lambda _, d: write(d / "plugin.py", "def (")),
        ("no hook that hookd can run", lambda _, d: write(d / "hooks/hooks.json", "{}")),
        ("outside the plugin", lambda home, d: (d / "lib").symlink_to(home.root)),
        ("names hooks outside", lambda _, d: write(d / "plugin.json", '{"hooks": "../a.json"}')),
        ("run the draft", lambda _, d: write(d / "hooks/hooks.json", hooks_json(f"{d}/check.sh"))),
        ("cannot be shown", lambda _, d: write(d / "a\n+b", "")),
        ("Not a regular file", lambda _, d: os.mkfifo(d / "pipe")),
        ("Larger than", lambda _, d: os.truncate(write(d / "huge", ""), 40 << 20)),
        ("exists already", lambda home, _: hook(home, "true", name="no-yarn")),
        ("claude plugin disable npm-only@market", _enabled_in_claude),
        ("settings.json too", _copied_from_claude),
        ("chmod \\+x check.sh", lambda _, draft: (draft / "check.sh").chmod(0o644)),
        ("needs check.sh", lambda _, draft: (draft / "check.sh").unlink()),
    ],
)
def test_a_draft_is_refused_with_the_cause(home, draft, bring, cause, spoil):
    spoil(home, draft)
    before = snapshot(home)
    with pytest.raises((HookdError, OSError), match=cause):
        bring(draft)
    assert snapshot(home) == before


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("no-yarn/hooks/hooks.json", hooks_json("./check.sh"), "whole folder"),
        ("no-yarn/plugin.py", "from hooks import rules", "whole folder"),
        (".claude/settings.json", hooks_json("/opt/a.sh"), "Claude Code itself runs"),
        (".kiro/hooks/lint.json", hooks_json("/opt/a.sh"), "Kiro CLI itself runs"),
        ("copy.json", hooks_json("/opt/hookd-shim"), "hookd's own entry"),
        ("check.sh", SCRIPT, "is no plugin"),
    ],
)
def test_a_file_is_refused_with_the_cause(home, draft, bring, name, content, cause):
    with pytest.raises(HookdError, match=cause):
        bring(write(home.project / name, content))
    assert not home.paths.plugins.exists()
