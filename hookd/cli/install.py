"""install, uninstall."""

from typing import Annotated

import typer

from hookd import relay
from hookd.cli import loader
from hookd.cli.options import DryRun, Yes, agrees, can_ask, confirm
from hookd.cli.output import say
from hookd.cli.plans import carry_out, exit_with
from hookd.cli.settings import settings_of
from hookd.config.document import suggest
from hookd.errors import HookdError
from hookd.hosts import DEFAULT, HOSTS
from hookd.hosts.host import Host
from hookd.install import agents, launcher, units
from hookd.install.imports import put_back, sources
from hookd.install.plan import Plan
from hookd.paths import Paths
from hookd.service import control, managers

app = typer.Typer()


_HOST_HELP = f"{', '.join(HOSTS)}. May be repeated."
_HOST = typer.Option("--host", metavar="NAME", help=_HOST_HELP, autocompletion=lambda: list(HOSTS))
Hosts = Annotated[list[str] | None, _HOST]


@app.command(epilog="Example: hookctl install --dry-run")
def install(
    host_names: Hosts = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    service: Annotated[
        bool | None,
        typer.Option(
            "--service/--no-service",
            help="Set up a user service, or leave starting the daemon to the shim."
            " The default is a service, except on macOS.",
            show_default=False,
        ),
    ] = None,
    agent_names: Annotated[
        list[str] | None,
        typer.Option("--agent", metavar="NAME", help="Also add hookd to this Kiro V1/V2 agent."),
    ] = None,
) -> None:
    """Register hookd with an agent. The default is Kiro."""

    def consents(question: str) -> bool:
        return yes or (not dry_run and can_ask() and agrees(question))

    paths = Paths()
    hosts = _named(host_names or [DEFAULT.name])
    if agent_names and not any(host.has_agents for host in hosts):
        raise typer.BadParameter("--agent names a Kiro agent; add --host kiro")
    if relay.installed_shim() == "missing":
        raise HookdError(f"{relay.program('hookd-shim')} is missing; reinstall hookd")

    plan, settings = Plan(paths), settings_of(paths)
    agents.add_starter_settings(plan)
    notes = []
    for host in hosts:
        agents.register(plan, host)
        notes += [host.after_install, *host.install(plan, agent_names or [], consents)]
        notes.append(agents.add_steering(plan, host, settings))
    manager, why_none = ("", "") if service is False else _manager_to_use(paths, bool(service))
    units_change = bool(manager) and units.add(plan, manager)
    notes.append(why_none)
    notes += [
        f"{other.title} is here too: hookctl install --host {other.name}"
        for other in HOSTS.values()
        if other not in hosts
        and agents.is_present(other, paths)
        and not agents.is_registered(other, paths)
    ]

    notes += [
        f"Upgrades leave {other.title} unguarded for a moment: hookctl install --host {other.name}"
        for other in HOSTS.values()
        if other not in hosts and agents.names_another_shim(other, paths)
    ]

    if not launcher.is_current(paths):
        if not dry_run:
            launcher.update(paths)
        say(f"{'would copy' if dry_run else 'copied'} the shim to {paths.shim}")
    carry_out(plan, dry_run=dry_run, if_empty="Already installed; nothing to change.")
    if manager and not dry_run:
        try:
            units.activate(paths, manager, changed=units_change)
            say(f"hookd runs under {manager}.")
        except HookdError as error:
            plan.errors.append(str(error))
    for note in filter(None, notes):
        say(f"\n{note}")
    if not dry_run and not plan.errors:
        say("\nStart a new chat, then check with: hookctl doctor")
        if _has_hooks_to_import(paths):
            say("To run the hooks that you already have on every agent: hookctl plugins import")
    exit_with(plan.errors)


def _has_hooks_to_import(paths: Paths) -> bool:
    return any(
        not (source.obstacle or loader.examine(source.file.document, hook).obstacle)
        for source in sources.find(paths, [])
        for hook in source.hooks
    )


def _manager_to_use(paths: Paths, is_asked_for: bool) -> tuple[str, str]:
    """The service manager, or a note on why there is none."""
    manager = managers.available_manager(paths)
    if not manager:
        why = "There is no service manager here"
    elif manager == "launchd" and not (is_asked_for or units.exists(paths, manager)):
        why = "A LaunchAgent would not have your terminal's access to Documents and Desktop"
    elif owner := units.other_owner(paths, manager):
        why = f"The user service works for another Kiro home, {owner}"
    else:
        return manager, ""
    return "", f"{why}, so the shim starts the daemon when needed."


@app.command(epilog="Example: hookctl uninstall --host claude")
def uninstall(
    host_names: Hosts = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    service: Annotated[
        bool, typer.Option("--service", help="Remove the user service, and leave the agents.")
    ] = False,
) -> None:
    """Remove hookd from one agent, or all. Imported hooks go back, and your data stays."""
    paths = Paths()
    hosts = _named(host_names or ([] if service else list(HOSTS)))
    plan = Plan(paths, undoing=True)
    notes = put_back.plan(plan, hosts, loader.examine)
    if plan.errors:  # without hookd, the hooks that could not go back would stop running
        exit_with([*plan.errors, "Nothing was changed. Mend that, and run this again."])
    for host in hosts:
        agents.unregister(plan, host)
    others = (host for host in HOSTS.values() if host not in hosts)
    remaining = [host.title for host in others if agents.is_registered(host, paths)]
    removed_from = units.remove(plan) if service or not remaining else []
    if plan.changes and not (yes or dry_run) and can_ask():
        listed = "".join(dict.fromkeys(f"{each.verb} {each.path}\n" for each in plan.shown))
        confirm(f"{listed}Go ahead?")

    stopping = not dry_run and bool(removed_from or not remaining)
    for manager in removed_from if stopping else ():
        units.deactivate(paths, manager)
    absent = "hookd is not registered" if hosts else "There is no service"
    carry_out(plan, dry_run=dry_run, if_empty=f"{absent}; nothing to remove.")
    if plan.is_cut_short:
        exit_with(plan.errors)
    if not dry_run:
        put_back.remove_empty_plugins(plan)
    if stopping:
        if not (remaining or plan.errors):  # a file that was left alone may still name it
            launcher.remove(paths)
        control.stop(paths)  # only now, when no agent's next event would start it again
        for manager in removed_from:
            units.forget(manager)
    for host in () if dry_run else hosts:
        if steering := host.steering(paths):
            steering.path.unlink(missing_ok=True)  # the daemon may have written it just now

    for note in notes:
        say(f"\n{note}")
    if remaining:
        how = "The shim starts the daemon when needed" if service else "The daemon stays"
        say(f"\n{how}, for {', '.join(remaining)}.")
    _say_what_is_kept(paths)
    exit_with(plan.errors)


def _say_what_is_kept(paths: Paths) -> None:
    settings = settings_of(paths)
    kept = {
        "settings": paths.settings,
        "TELOS": settings.telos_folder(paths),
        "TELOS backups": settings.backup_folder(paths),
        "undo history": paths.undo_stores,
        "journal": settings.journal_file(paths).parent,
        "audit log and plugins": paths.state,
        "copies of edited files": paths.install_backups,
    }
    if present := [f"  {what}: {path}" for what, path in kept.items() if path.exists()]:
        say("\n".join(["\nYour data is kept:", *present]))


def _named(names: list[str]) -> list[Host]:
    for name in names:
        if name not in HOSTS:
            raise typer.BadParameter(f"unknown host {name!r}; {suggest(name, HOSTS)}")
    return [HOSTS[name] for name in dict.fromkeys(names)]
