"""plugins import."""

import os
from pathlib import Path
from typing import Annotated

import typer

from hookd.cli import drafts, loader, plans
from hookd.cli.options import DryRun, Yes, confirm
from hookd.cli.output import say, say_verbatim
from hookd.cli.plugins import app, plugins
from hookd.cli.settings import settings_of
from hookd.errors import HookdError
from hookd.events import EventKind
from hookd.install.imports import draft, sources
from hookd.install.imports.take import Fate, Taking
from hookd.install.plan import Plan
from hookd.paths import Paths
from hookd.plugins.handler import DEADLINE_SECONDS
from hookd.plugins.loading.catalog import discover
from hookd.support.text import counted

__all__ = ["app"]

_PATH = typer.Argument(
    help="An agent's file, or a plugin's folder, hooks.json or plugin.py."
    " Without it, your own hooks in Kiro and Claude Code.",
    show_default=False,
)


@plugins.command("import", epilog="Example: hookctl plugins import --dry-run")
def import_hooks(
    path: Annotated[Path | None, _PATH] = None, dry_run: DryRun = False, yes: Yes = False
) -> None:
    """Move the hooks that you already have into plugins, or copy in a drafted plugin.

    It shows the changes first. `hookctl uninstall` puts moved hooks back.
    """
    paths = Paths()
    if path and not path.exists():
        raise HookdError(f"there is no {path}")
    if path and not any(_is_same(path, kind.path) for _, kind in sources.candidates(paths)):
        _copy_draft(paths, Path(os.path.abspath(path)), dry_run=dry_run, yes=yes)
    else:
        _move_hooks(paths, path, dry_run=dry_run, yes=yes)


def _move_hooks(paths: Paths, only: Path | None, *, dry_run: bool, yes: bool) -> None:
    plan, settings = Plan(paths), settings_of(paths)
    if only:
        sources.read(only)  # of the broken files, this one alone matters
    found = sources.find(paths, [] if only else plan.errors)
    chosen = [source for source in found if not only or _is_same(only, source.path)]
    running = {
        plugin.name: [loader.summary(hook) for hook in plugin.hooks]
        for plugin in discover(paths, settings).plugins
    }
    fates = Taking(plan, settings.plugins, running, loader.examine).plan(found, chosen)
    plans.show(plan)
    _tell(fates)
    if not plan.changes:
        say("Nothing to import.")
    elif not dry_run:
        if not yes:
            confirm("\nGo ahead?")
        plans.apply(plan)
        if not plan.is_cut_short:
            say("\nRestart open chats, which may still run their own copies too.")
    plans.exit_with(plan.errors)


def _tell(fates: list[Fate]) -> None:
    for path in dict.fromkeys(fate.source.path for fate in fates):
        say(f"\n{path}")
        for fate in (each for each in fates if each.source.path == path):
            if fate.stays:
                say(f"  stays: {fate.examined.title}: {fate.stays}")
            else:
                once = "" if fate.is_copied else ", which needs only one copy"
                say(f"  moves: {fate.examined.title}, to the plugin {fate.plugin}{once}")
                for remark in fate.examined.remarks:
                    say(f"    Note: {remark}")
    if not (moving := [fate for fate in fates if not fate.stays]):
        return
    say(f"\nWhat moves fires in every agent, and is waited for {DEADLINE_SECONDS} s at most.")
    for agent in dict.fromkeys(fate.source.kind.agent for fate in moving if fate.source.kind.agent):
        say(f"The hooks of the agent `{agent}` will no longer be for that agent alone.")
    if any(fate.examined.event is EventKind.PRE_TOOL_USE for fate in moving):
        say("A PreToolUse hook can still block or ask, but hookd never passes on an `allow`.")


def _copy_draft(paths: Paths, path: Path, *, dry_run: bool, yes: bool) -> None:
    ready = drafts.prepare(paths, settings_of(paths), path)
    if ready.files == ready.replaces:
        say(f"The plugin {ready.root.name} is the same already; nothing to import.")
        return
    say_verbatim("\n".join(draft.diff(ready.replaces, ready.files, ready.root)))
    say(f"\nThe plugin {ready.root.name}, of {counted(len(ready.files), 'file')}, runs as you:")
    for line in ready.remarks:
        say(f"  {line}")
    if dry_run:
        return
    if not yes:
        confirm("\nGo ahead?")
    if kept := draft.bring_in(ready.files, path, ready.root, paths):
        say(f"The earlier version is kept in {kept}")
    say(f"Copied to {ready.root}. Check it with: hookctl plugins")


def _is_same(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
