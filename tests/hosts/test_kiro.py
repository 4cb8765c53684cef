import pytest

from hookd.events import EventKind
from tests.harness import kiro
from tests.harness.commands import BLOCKED
from tests.hosts.reading import read


def tool_of(payload):
    return read(payload)[1].tool


@pytest.mark.parametrize("engine", kiro.ENGINES)
def test_the_engine_and_the_event_come_from_the_payload(engine):
    for name in ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"):
        dialect, event = read(kiro.event(name, engine))
        assert (dialect.name, event.kind, event.cwd) == (f"kiro-{engine}", name, "/shim")


@pytest.mark.parametrize("name", ["PostFileSave", "PreTaskExec", "PostCompact", "Manual"])
def test_events_without_a_use_are_ignored(name):
    assert read(kiro.event(name))[1] is None


@pytest.mark.parametrize(
    ("name", "arguments", "command", "cwd"),
    [
        ("execute_bash", {"command": "ls", "summary": "x"}, "ls", None),
        ("shell", {"command": "ls", "working_dir": "sub"}, "ls", "sub"),
        ("execute_bash", {"command": "ls", "cwd": "/srv", "timeout": None}, "ls", "/srv"),
        ("execute_pwsh", {"command": "dir"}, "dir", None),
        ("control_bash_process", {"action": "start", "command": "npm start"}, "npm start", None),
        ("control_bash_process", {"action": "stop"}, None, None),
        ("execute_bash", '{"command": "ls"}', "ls", None),
        ("execute_bash", "ls -l", "ls -l", None),
        ("execute_bash", {"command": ["sh", "-c", "a b"]}, "sh -c 'a b'", None),
        ("@git/run", {"command": "ls"}, None, None),
        (
            "use_aws",
            {
                "service_name": "rds",
                "operation_name": "DescribeDBInstances",
                "parameters": {"maxItems": 5, "--dry-run": "", "paginate": False, "query": "a b"},
            },
            "aws rds describe-db-instances --max-items 5 --dry-run --no-paginate --query 'a b'",
            None,
        ),
    ],
)
def test_commands(name, arguments, command, cwd):
    tool = tool_of(kiro.tool(name, arguments))
    assert (tool.command, tool.cwd) == (command, cwd)


@pytest.mark.parametrize(
    ("name", "arguments", "common_name", "new"),
    [
        ("fs_write", {"command": "create", "file_text": "n"}, "Write", "n"),
        ("fs_write", {"command": "create", "new_str": "n"}, "Write", "n"),
        ("fs_write", {"command": "str_replace", "old_str": "o", "new_str": "n"}, "Edit", "n"),
        ("fs_write", {"command": "insert", "insert_line": 1, "new_str": "n"}, "Edit", "n"),
        ("fs_write", {"command": "append", "new_str": "n"}, "Edit", "n"),
        ("write", {"command": "create", "content": "n"}, "Write", "n"),
        ("write", {"command": "strReplace", "oldStr": "o", "newStr": "n"}, "Edit", "n"),
        ("write", {"command": "insert", "content": "n"}, "Edit", "n"),
        ("write", {"command": BLOCKED}, "Edit", ""),
        ("fs_write", {"text": "n"}, "Write", "n"),
        ("fs_append", {"text": "n"}, "Edit", "n"),
        ("str_replace", {"oldStr": "o", "newStr": "n"}, "Edit", "n"),
    ],
)
def test_a_write_tool_names_its_file_and_runs_no_command(name, arguments, common_name, new):
    tool = tool_of(kiro.tool(name, {"path": "a.md", **arguments}))
    assert (tool.name, tool.writes, tool.command) == (common_name, ("a.md",), None)
    assert tool.input["content" if common_name == "Write" else "new_string"] == new


def test_reads_and_deletes():
    operations = [
        {"mode": "Line", "path": "a"},
        {"mode": "Directory", "path": "folder"},
        {"mode": "Image", "image_paths": ["b", "c"]},
        None,
    ]
    assert tool_of(kiro.tool("fs_read", {"operations": operations})).reads == ("a", "b", "c")
    assert tool_of(kiro.tool("read_file", {"path": "a", "offset": None})).reads == ("a",)
    assert tool_of(kiro.tool("delete_file", {"targetFile": "a"})).deletes == ("a",)


@pytest.mark.parametrize("engine", kiro.ENGINES)
@pytest.mark.parametrize("status", [0, 1, 127])
def test_exit_statuses(engine, status):
    event = read(kiro.ran("make", status, "Exit Code: 9\n2 failed", engine))[1]
    assert event.tool.exit_status == status
    assert event.kind is (EventKind.POST_TOOL_USE_FAILURE if status else EventKind.POST_TOOL_USE)
    assert ("2 failed" in (event.tool.failure or "")) == bool(status)


def test_a_tool_error_is_a_failure_and_a_files_text_is_not():
    failed = kiro.after(kiro.write("a", "v1"), {"success": False, "error": ["no such folder"]})
    assert tool_of(failed).failure == "no such folder"
    assert (
        tool_of(kiro.after(kiro.tool("read_file", {"path": "a"}), "Exit Code: 1")).failure is None
    )


def test_an_empty_prompt_is_taken_from_the_environment():
    assert read(kiro.prompt(""), env={"USER_PROMPT": "fix it"})[1].prompt == "fix it"
