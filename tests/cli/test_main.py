import importlib
import json
import os
import shlex
import subprocess
import sys
from itertools import takewhile

import pytest
import typer.main

from hookd import __version__
from hookd.cli.main import GROUPS, build_app
from tests.harness.screen import raw_output

ROOT = typer.main.get_command(build_app())


def walk(command, path=()):
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from walk(child, (*path, name))


COMMANDS = {" ".join(("hookctl", *path)): command for path, command in walk(ROOT)}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example_that_the_command_accepts(name):
    command = COMMANDS[name]
    with command.make_context(name, [], resilient_parsing=True) as context:
        help_text = " ".join(command.get_help(context).split())
    example = shlex.split(help_text.partition("Example: ")[2])
    example = example[example.index("hookctl") :]
    assert " ".join(example).startswith(name)

    command, words = ROOT, list(takewhile(lambda word: word not in "|<>", example[1:]))
    while words and words[0] in getattr(command, "commands", {}):
        command = command.commands[words.pop(0)]
    assert command.make_context(name, words).args == []


@pytest.mark.parametrize("group", GROUPS)
def test_the_list_of_groups_matches_their_commands(group):
    alone = typer.Typer(callback=lambda: None)
    alone.add_typer(importlib.import_module(f"hookd.cli.{group}").app)
    assert set(typer.main.get_command(alone).commands) == set(GROUPS[group])


@pytest.mark.parametrize("group", GROUPS)
def test_each_group_loads_by_itself(home, group):
    """Most tests run it with every group loaded, which would hide a circle of imports."""
    done = home.run([home.bin / "hookctl", GROUPS[group][0], "--help"])
    assert (done.returncode, done.stderr) == (0, "")


def test_version(home):
    assert home.ctl("--version").stdout == f"hookctl {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["statu"], 2, "No such command"),
        (["status", "--jsno"], 2, "--json"),
        (["sessions"], 1, "hookctl: hookd is not running"),
    ],
)
def test_failures_exit_1_and_wrong_usage_2(home, arguments, code, said):
    done = home.ctl(*arguments)
    assert (done.returncode, done.stdout) == (code, "")
    assert said in done.stderr


def test_status_loads_none_of_the_slow_libraries(shared):
    done = shared.run([sys.executable, "-X", "importtime", shared.bin / "hookctl", "status"])
    assert f"pid {shared.answers()}" in done.stdout
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "hookd.service.control" in loaded
    assert not loaded & {"typer", "rich", "yaml", "asyncio", "hookd.guard"}


def test_status_says_the_same_through_the_full_parser(shared):
    quick, parsed = shared.ctl_json("status"), shared.ctl_json("status", "--json")
    assert (list(quick), quick["pid"]) == (list(parsed), parsed["pid"])


def test_config_shows_the_settings_in_force_and_exits_1_on_a_broken_file(home):
    home.configure("idle_minuts: 5\n")
    done = home.ctl("config", "--json")
    assert (done.returncode, json.loads(done.stdout)["idle_minutes"]) == (1, 720)
    assert "did you mean `idle_minutes`?" in done.stderr


def test_bash_completes_commands_and_options(home):
    script = """
        eval "$(hookctl --show-completion)"
        complete_words() {
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _hookctl_completion hookctl
            echo "${COMPREPLY[@]}"
        }
        complete_words hookctl doc
        complete_words hookctl install --dry
        complete_words hookctl install --host co
    """
    done = home.run(["bash", "-c", script], env={"PATH": f"{home.bin}:{home.env['PATH']}"})
    assert done.stdout.splitlines() == ["doctor", "--dry-run", "codex copilot"]


def on_a_terminal(home, env):
    shown = raw_output(home, "rules", env=env)
    assert b"files.wipe" in shown
    return shown


def test_styles_are_only_for_a_terminal_without_no_color(home):
    assert b"\x1b" in on_a_terminal(home, {})
    assert b"\x1b" not in on_a_terminal(home, {"NO_COLOR": "1"})
    piped = home.ctl("rules", env={"TERM": "xterm-256color", "FORCE_COLOR": "1"}).stdout
    assert "files.wipe" in piped
    assert "\x1b" not in piped


def test_a_reader_that_leaves_early_causes_no_traceback(home):
    reader, writer = os.pipe()
    os.close(reader)
    command = [home.bin / "hookctl", "config"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=home.env)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
