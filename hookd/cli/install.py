"""install, uninstall."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from hookd.cli.config import in_force
from hookd.cli.output import complain, say
from hookd.errors import HookdError
from hookd.paths import Paths

if TYPE_CHECKING:
    from hookd.hosts import Host
    from hookd.install.plan import Plan

app = typer.Typer()

Hosts = Annotated[
    list[str] | None,
    typer.Option("--host", metavar="NAME", help="kiro, claude, codex or gemini. May be repeated."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes as a diff; make none.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Answer yes to every question.")]


@app.command(epilog="Example: hookctl install --dry-run")
def install(
    host_names: Hosts = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    no_service: Annotated[
        bool, typer.Option("--no-service", help="Leave starting the daemon to the shim.")
    ] = False,
    agent_names: Annotated[
        list[str] | None,
        typer.Option("--agent", metavar="NAME", help="Also add hookd to this Kiro V1/V2 agent."),
    ] = None,
) -> None:
    """Register hookd with an agent, Kiro by default, and set up the user service."""
    from hookd import service
    from hookd.hosts import HOSTS, kiro
    from hookd.install import agents, units
    from hookd.install.plan import Plan

    paths = Paths()
    hosts = _named(host_names or [kiro.NAME])
    plan = Plan(paths)
    notes = []
    agents.add_starter_settings(plan)
    for host in hosts:
        for registration in agents.registrations(host, paths):
            agents.register(plan, registration)
        notes.append(host.AFTER_INSTALL)
    if kiro in hosts:
        notes += _plan_for_kiro(plan, agent_names or [], yes=yes, may_ask=not dry_run)

    manager = "" if no_service else service.available_manager()
    before_units = len(plan.changes)
    if manager:
        units.add(plan, manager)
    elif not no_service:
        notes.append("There is no service manager here, so the shim starts the daemon when needed.")
    for other in HOSTS.values():
        if (
            other not in hosts
            and agents.is_present(other, paths)
            and not agents.is_registered(other, paths)
        ):
            notes.append(f"{other.TITLE} is here too: hookctl install --host {other.NAME}")

    _carry_out(plan, dry_run=dry_run, if_empty="Already installed; nothing to change.")
    if manager and not dry_run:
        try:
            units.activate(paths, manager, changed=len(plan.changes) > before_units)
            say(f"hookd runs under {manager}.")
        except HookdError as error:
            plan.errors.append(str(error))
    for note in filter(None, notes):
        say(f"\n{note}")
    if not dry_run:
        say("\nStart a new chat, then check with: hookctl doctor")
    _exit_with(plan.errors)


def _plan_for_kiro(plan: "Plan", asked_for: list[str], *, yes: bool, may_ask: bool) -> list[str]:
    """V1 and V2 run only the active agent's hooks. Returns notes for the user."""
    from hookd.install import agents

    def consents(question: str) -> bool:
        return yes or (may_ask and sys.stdin.isatty() and typer.confirm(question))

    notes = []
    running, lacking = agents.agents_by_hookd(plan)
    if (
        lacking
        and not asked_for
        and consents(f"Add hookd to your Kiro agents {', '.join(lacking)}?")
    ):
        asked_for = lacking
    for name in dict.fromkeys([*running, *asked_for]):
        agents.add_to_agent(plan, name)
    if lacking := [name for name in lacking if name not in asked_for]:
        notes.append(
            f"On Kiro V1 and V2 these agents run without hookd: {', '.join(lacking)}.\n"
            f"To add it: hookctl install --agent {lacking[0]}"
        )

    default = agents.default_agent(plan.paths)
    if default not in (plan.paths.kiro_agent.stem, *running, *asked_for, *lacking):
        why = "On Kiro V1 and V2, plain chats run no hooks unless the default agent has them."
        if consents(f"{why}\nSet {agents.DEFAULT_AGENT} to hookd?"):
            agents.make_default_agent(plan)
        else:
            notes.append(f"{why}\nTo set {agents.DEFAULT_AGENT} to hookd: hookctl install --yes")

    if agents.add_steering(plan, in_force(plan.paths).settings):
        notes.append(
            f"TELOS text that outgrows Kiro's hook goes to {plan.paths.steering}.\n"
            "That steering file reaches every chat, and HOOKD_PRIVATE=1 cannot hide it.\n"
            "To keep none, set `private_folders` or `steering: false` in the settings."
        )
    return notes


@app.command(epilog="Example: hookctl uninstall --host claude")
def uninstall(host_names: Hosts = None, dry_run: DryRun = False, yes: Yes = False) -> None:
    """Remove hookd from one agent, or from all of them. Your data stays."""
    from hookd.hosts import HOSTS
    from hookd.install import agents, units
    from hookd.install.plan import Plan

    paths = Paths()
    hosts = _named(host_names or list(HOSTS))
    plan = Plan(paths, undoing=True)
    for host in hosts:
        agents.unregister(plan, host)
    remaining = [
        h.TITLE for h in HOSTS.values() if h not in hosts and agents.is_registered(h, paths)
    ]
    if not remaining:
        units.remove(plan)
    if not dry_run:
        if plan.changes and not yes and sys.stdin.isatty():
            typer.confirm(f"Remove hookd from {len(plan.changes)} files?", abort=True)
        if not remaining:
            units.deactivate(paths)
    _carry_out(plan, dry_run=dry_run, if_empty="hookd is not registered; nothing to remove.")

    if remaining:
        say(f"\nThe daemon stays, for {', '.join(remaining)}.")
    settings = in_force(paths).settings
    kept = {
        "settings": paths.settings,
        "TELOS": settings.telos_folder(paths),
        "TELOS backups": settings.backup_folder(paths),
        "journal": settings.journal_file(paths).parent,
        "audit log and plugins": paths.state,
        "copies of edited files": paths.install_backups,
    }
    if present := [f"  {what}: {path}" for what, path in kept.items() if path.exists()]:
        say("\n".join(["\nYour data is kept:", *present]))
    _exit_with(plan.errors)


def _named(names: list[str]) -> "list[Host]":
    from hookd.config.document import suggest
    from hookd.hosts import HOSTS

    for name in names:
        if name not in HOSTS:
            raise typer.BadParameter(f"unknown host {name!r}; {suggest(name, HOSTS)}")
    return [HOSTS[name] for name in dict.fromkeys(names)]


def _carry_out(plan: "Plan", *, dry_run: bool, if_empty: str) -> None:
    if not plan.changes and not plan.errors:
        say(if_empty)
    elif dry_run:
        for change in plan.changes:
            say("\n".join(change.diff()))
    else:
        for change in plan.apply():
            say(f"{change.verb}d {change.path}")


def _exit_with(errors: list[str]) -> None:
    for error in errors:
        complain(f"hookctl: {error}")
    raise typer.Exit(bool(errors))
