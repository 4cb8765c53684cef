import pytest

from tests.harness.commands import BLOCKED
from tests.hosts.reading import event_from, tool_from

PATCH = """\
*** Begin Patch
*** Delete File: gone.md
*** Update File: old name.md
*** Move to: new name.md
@@ def heading
 kept
-before
+after
 *** Delete File: only context.md
*** Add File: added.md
+*** Delete File: only content.md
  *** Update File: indented.md \r
@@
+more
*** End Patch
"""
WRITES, DELETES = ("new name.md", "added.md", "indented.md"), ("gone.md", "old name.md")


def by_shell(command):
    return tool_from("codex", "Bash", {"command": command})


@pytest.mark.parametrize(
    "arguments",
    [{"command": PATCH}, {"input": PATCH}, {"patch": PATCH}, {"command": ["x", PATCH]}, PATCH],
    ids=["command", "input", "patch", "words", "bare"],
)
def test_every_file_is_named(arguments):
    tool = tool_from("codex", "apply_patch", arguments)
    assert (tool.writes, tool.deletes, tool.command) == (WRITES, DELETES, None)
    assert (tool.name, tool.input["file_path"]) == ("Edit", "new name.md")
    assert tool.input["old_string"].startswith("kept\nbefore\n")
    assert tool.input["new_string"].startswith("kept\nafter\n")
    assert tool.input["file_paths"] == [*WRITES, *DELETES]


def test_patches_that_write_nothing():
    tool = tool_from("codex", "apply_patch", {"command": "*** Delete File: a"})
    assert (tool.name, tool.writes, tool.deletes) == ("Delete", (), ("a",))
    for nonsense in ({}, {"command": 7}, {"command": []}, {"command": "*** Move to: a"}):
        assert tool_from("codex", "apply_patch", nonsense).subject == ""


@pytest.mark.parametrize(
    ("form", "folder"),
    [
        ("apply_patch <<'EOF'\n{}EOF\n", ""),
        ("applypatch <<EOF\n{}EOF", ""),
        ("apply_patch '{}'", ""),
        ("cd 'my docs' && apply_patch <<'EOF'\n{}EOF", "my docs/"),
        ("cd ~/notes && apply_patch <<'EOF'\n{}EOF", "~/notes/"),
    ],
)
def test_a_shell_call_that_only_patches_is_a_patch(form, folder):
    tool = by_shell(form.format(PATCH))
    assert (tool.name, tool.command) == ("Edit", None)
    assert tool.writes == tuple(folder + name for name in WRITES)


@pytest.mark.parametrize(
    "form",
    [
        "apply_patch <<'EOF'\n{patch}EOF\n{more}",
        "{more}; apply_patch <<'EOF'\n{patch}EOF",
        "apply_patch <<'EOF' && {more}\n{patch}EOF",
        "apply_patch <<EOF\n{patch}$({more})\nEOF",
        "X=$({more}) apply_patch <<'EOF'\n{patch}EOF",
        "apply_patch <<'EOF' >log\n{patch}EOF",
        "cat <<'EOF' | apply_patch\n{patch}EOF",
    ],
)
def test_a_shell_call_that_does_more_is_still_a_command(form):
    command = form.format(patch=PATCH, more=BLOCKED)
    tool = by_shell(command)
    assert (tool.name, tool.command, tool.writes, tool.deletes) == (
        "Bash",
        command,
        WRITES,
        DELETES,
    )


def test_a_variable_stays_in_a_files_name():
    assert by_shell("apply_patch <<E\n*** Begin Patch\n*** Add File: $HOME/a\nE").writes == (
        "$HOME/a",
    )


def test_a_command_that_only_mentions_a_patch_names_no_files():
    assert by_shell(f"cat > apply_patch.md <<'EOF'\n{PATCH}EOF").writes == ()


def test_a_patch_that_codex_repeats_from_a_subfolder_leaves_the_chat_where_it_is():
    call = {"tool_name": "apply_patch", "tool_input": {"command": "*** Add File: a\n+b"}}
    event = event_from("codex", "PreToolUse", **call, cwd="/app/sub", workspace_cwd="/app")
    assert (event.cwd, event.tool.writes) == ("/app", ("/app/sub/a",))
