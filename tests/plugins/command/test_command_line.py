from pathlib import Path

import pytest

from hookd.config.plugins import CommandDeclaration
from hookd.plugins.command.command_line import arguments


def rewritten(command, root=Path("/root dir")):
    return arguments(CommandDeclaration(event="Stop", command=command), root)[2]


@pytest.mark.parametrize(
    "command",
    [
        "python3 /abs/check.py src/a.py",
        "python3 ~/check.py src/a.py",
        "cat <<'EOF'\nRun `bin/test`.\nEOF",
        "cat <<EOF\nSee ${CLAUDE_PLUGIN_ROOT}/notes\nEOF",
        "ruff check setup.py",
        "echo `date` a/b $((4/2))",
        "case $f in src/a|docs/b) exit 2;; esac",
        'cd "$CLAUDE_PROJECT_DIR" && ./gradlew check',
        "bash -c 'ls ${CLAUDE_PROJECT_DIR}'",
        "node -e 'a/b'",
        "jq -r .tool_input.command | grep -q x/y",
    ],
)
def test_what_names_no_relative_script_is_left_as_it_is(command, tmp_path):
    (tmp_path / "setup.py").touch()
    assert rewritten(command, tmp_path) == command


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo ./a.sh; ./a.sh ./a.sh", "echo ./a.sh; '/root dir/a.sh' ./a.sh"),
        ("timeout 30 python3 -W ignore a.py", "timeout 30 python3 -W ignore '/root dir/a.py'"),
        (
            "python3 -c 'print(1/2)' && python3 a.py",
            "env PYTHONSAFEPATH=1 python3 -c 'print(1/2)' && python3 '/root dir/a.py'",
        ),
        ("python3 <<EOF\n(1/2)\nEOF", "env PYTHONSAFEPATH=1 python3 <<EOF\n(1/2)\nEOF"),
    ],
)
def test_only_the_word_that_runs_is_changed(command, expected):
    assert rewritten(command) == expected
