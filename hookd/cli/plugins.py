"""plugins, plugins new, plugins test."""

import asyncio
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from hookd import hosts, relay
from hookd.cli.options import Json
from hookd.cli.output import one_line, print_json, say, say_verbatim, table
from hookd.cli.settings import in_force, settings_of
from hookd.config.document import suggest
from hookd.config.schema import Status
from hookd.errors import HookdError
from hookd.events import Event
from hookd.hosts import api
from hookd.hosts.dialect import Dialect
from hookd.hosts.hook_formats import COMMON
from hookd.paths import Paths
from hookd.plugins import scaffold, trial
from hookd.service import control

app = typer.Typer()
plugins = typer.Typer()
app.add_typer(plugins, name="plugins")


@plugins.callback(invoke_without_command=True, epilog="Example: hookctl plugins")
def list_hooks(context: typer.Context, as_json: Json = False) -> None:
    """List your own hooks, and how they fare. Exits 1 if one is broken."""
    if context.invoked_subcommand:
        return
    paths = Paths()
    try:
        listing = control.call(paths, "plugins", seconds=30)
    except control.NotRunning:
        listing = asyncio.run(trial.listing(paths, settings_of(paths)))
    (print_json if as_json else _print_listing)(listing)
    raise typer.Exit(bool(listing["problems"]))


@plugins.command(epilog="Example: hookctl plugins new house-rules --python")
def new(
    name: str,
    python: Annotated[bool, typer.Option("--python", help="A warm Python plugin.")] = False,
) -> None:
    """Start a plugin from a working example. It is a shell script, unless you say --python."""
    for path in scaffold.create(Paths(), name, python=python):
        say(f"Wrote {path}")
    say("Try it: hookctl plugins test --command 'echo forbidden-example'")


@plugins.command(epilog="Example: hookctl plugins test PreToolUse --command 'npm install'")
def test(
    event: Annotated[str, typer.Argument(help="The event's name.")] = "",
    command: Annotated[str, typer.Option(help="A shell command; it is not run.")] = "",
    file: Annotated[str, typer.Option(help="A file that the agent writes.")] = "",
    prompt: Annotated[str, typer.Option(help="The user's prompt.")] = "",
    tool: Annotated[str, typer.Option(help="The tool's name, if not Bash or Write.")] = "",
    state: Annotated[str, typer.Option(help="What a chat changes to, for StateChange.")] = "",
    payload: Annotated[
        str, typer.Option(metavar="FILE", help="An agent's own JSON instead; - for stdin.")
    ] = "",
    host: Annotated[str, typer.Option(help="The agent that sent it.")] = hosts.DEFAULT.name,
    plugin: Annotated[str, typer.Option(help="Only this plugin.")] = "",
    as_json: Json = False,
) -> None:
    """Run your hooks on a made-up event.

    Shows which match, their stdin and their results. Exits 1 if the event is refused, or if a
    hook is broken or fails.
    """
    paths = Paths()
    if payload:
        data = sys.stdin.buffer.read() if payload == "-" else Path(payload).read_bytes()
    else:
        data = _made_up(
            event, command=command, file_path=file, prompt=prompt, tool_name=tool, state=state
        )
    if plugin not in ("", paths.settings.name) and not (paths.plugins / plugin).is_dir():
        raise HookdError(f"there is no plugin {plugin!r} in {paths.plugins}")
    dialect, made_up = _read_event(data, host, paths)
    attempt = trial.attempt(paths, in_force(paths), dialect, made_up, os.environ, plugin)
    result = asyncio.run(attempt)
    (print_json if as_json else _print_attempt)(result)
    failed = result["problems"] or any(hook.get("error") for hook in result["hooks"])
    raise typer.Exit(bool(failed) or result["decision"] != "allow")


def _made_up(event: str, **keys: str) -> bytes:
    """A payload with those of the `keys` that are given. They also tell the event, if need be."""
    state = keys["state"]
    implied = "StateChange" if state else "UserPromptSubmit" if keys["prompt"] else "PreToolUse"
    if state not in ("", *get_args(Status)):
        raise typer.BadParameter(f"unknown state; {suggest(state, get_args(Status))}")
    if (trigger := event or implied) not in api.TRIGGERS:
        raise typer.BadParameter(f"unknown event; {suggest(trigger, api.TRIGGERS)}")
    if "Tool" in trigger and not (keys["command"] or keys["file_path"]):
        keys["command"] = "echo hello"
    return json.dumps({"trigger": trigger} | {k: v for k, v in keys.items() if v}).encode()


def _read_event(data: bytes, host: str, paths: Paths) -> tuple[Dialect, Event]:
    try:
        dialect, event = hosts.read(relay.request_for(data, ("--host", host)), paths)
    except hosts.Unreadable as error:
        raise HookdError(f"cannot use that payload: {error}") from None
    if event is None:
        raise HookdError("hookd passes that event over, so no hook would see it")
    return dialect, event


def _print_listing(listing: dict[str, Any]) -> None:
    rows = [
        (
            *(hook["plugin"], _event_of(hook), one_line(hook["matches"], 30)),
            *(_name_of(hook), hook["runs"], hook["failures"]),
            *("-" if ms is None else f"{ms:.2f}" for ms in (hook["p50_ms"], hook["p99_ms"])),
        )
        for hook in listing["hooks"]
    ]
    if rows:
        headings = "PLUGIN", "EVENT", "MATCHES", "HOOK", "RUNS", "FAILED", "P50 MS", "P99 MS"
        table(headings, rows, optional=("P50 MS", "P99 MS", "RUNS", "MATCHES"))
    elif not listing["problems"]:
        say("No hooks of your own. Start one: hookctl plugins new NAME")
        say("Or bring in those that your agents have: hookctl plugins import")
    for hook in listing["hooks"]:
        named = f"{hook['plugin']}, {_name_of(hook)}"
        for what, key in (("failure", "last_error"), ("message", "last_message")):
            if hook.get(key):
                say(f"Last {what} of {named}: {one_line(hook[key], 500)}")
    limits: dict[tuple[str, str], dict[str, None]] = {}
    for hook in listing["hooks"]:
        for line in _shortfall_lines(hook.get("not_honoured", {})):
            limits.setdefault((hook["event"], line), {})[hook["plugin"]] = None
    for (event, line), names in limits.items():
        say(f"Limit of {', '.join(names)} on {event}, {line}")
    _print_remarks(listing)


def _name_of(hook: dict[str, Any]) -> str:
    return one_line(hook["hook"].replace("${CLAUDE_PLUGIN_ROOT}/", ""), 50)


def _event_of(hook: dict[str, Any]) -> str:
    dialect = hook.get("dialect", COMMON)
    return f"{hook['event']}" if dialect == COMMON else f"{hook['event']} ({dialect})"


def _print_attempt(result: dict[str, Any]) -> None:
    say_verbatim(f"stdin:\n{json.dumps(result['stdin'], indent=2, ensure_ascii=False)}\n")
    for hook in result["hooks"]:
        say(f"{hook['plugin']}: {one_line(hook['hook'])}")
        if not hook["matched"]:
            say(f"  no match: {hook['matches']}")
            continue
        exit_code = "" if hook["exit_code"] is None else f", exit {hook['exit_code']}"
        say(f"  matched: {hook['decision']}{exit_code}, {hook['ms']:.1f} ms")
        for each in hook.get("stdin", ()):
            _say_json(f"  its stdin, as {hook['dialect']}", each)
        for key in ("reason", "context", "message", "error"):
            if hook[key]:
                say(f"  {key}: {hook[key]}")
        for key in ("updated_input", "updated_output"):
            if hook[key] is not None:
                _say_json(f"  {key.replace('_', ' ')}", hook[key])
        for line in _shortfall_lines(hook["not_honoured"]):
            say(f"  {line}")
    if not result["hooks"]:
        say(f"No hook listens for {result['stdin']['hook_event_name']}.")
    _print_remarks(result)
    for message in result["messages"]:
        say(message)
    if result["updated_input"] is not None:
        _say_json("Rewritten to", result["updated_input"])
        if result["reason"]:
            say(result["reason"])
    say(f"Result: {result['decision']}")


def _say_json(label: str, value: object) -> None:
    say_verbatim(f"{label}: {json.dumps(value, ensure_ascii=False)}")


def _shortfall_lines(not_honoured: dict[str, list[str]]) -> Iterator[str]:
    for words, dialects in not_honoured.items():
        where = "every agent" if set(dialects) >= hosts.DIALECTS.keys() else ", ".join(dialects)
        yield f"in {where}: {words}"


def _print_remarks(listing: dict[str, Any]) -> None:
    for note in listing["notes"]:
        say(f"Note: {note}")
    for problem in listing["problems"]:
        say(f"Problem: {problem}")
