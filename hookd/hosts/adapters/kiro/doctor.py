"""Which of Kiro's chats are guarded, by its version and its agents."""

from collections.abc import Iterator
from pathlib import Path

from hookd.hosts.adapters.kiro import agents, program
from hookd.hosts.adapters.kiro.agents import DEFAULT_AGENT, OWN, Agent
from hookd.hosts.adapters.kiro.install import HEADLESS
from hookd.paths import Paths
from hookd.support.diagnosis import Diagnosis, note, ok, problem


def diagnose(paths: Paths, cwd: str) -> Iterator[Diagnosis]:
    if fault := agents.fault_in_settings(paths):
        yield problem("agent", fault, "mend the file, then: hookctl install")
        return
    version, name = program.version(paths), str(agents.setting(paths, DEFAULT_AGENT, cwd) or "")
    is_v3 = agents.plain_chats_use_v3(paths, version)
    own = agents.agents_in(agents.own_agent(paths).parent)
    local = agents.agents_in(Path(cwd, ".kiro", "agents"))  # these win a clash of names
    active = next((agent for agent in [*local, *own] if name in agent.names), None)
    if active and active.path == agents.own_agent(paths):
        yield _own_as_default(active, is_v3=is_v3)
    elif active and active.runs_hookd:
        yield ok("agent", f"Kiro's default agent, `{name}`, has hookd's hooks")
    elif active and active.is_unguarded:
        chats = "headless runs, which use V2" if is_v3 else "V1 and V2"
        message = f"Kiro's default agent, {active.path}, runs without hookd on {chats}"
        by_hand = f"copy `hooks` into it from {agents.own_agent(paths)}"
        yield problem("agent", message, active.command_to_add if active in own else by_hand)
    else:
        yield _default_without_hooks(name, version, is_v3=is_v3)
    for agent in (each for each in own if each.path != agents.own_agent(paths)):
        if agent != active and agent.is_unguarded:
            message = f"the Kiro agent `{agent.name}` runs without hookd on V1 and V2"
            yield note("agent", message, agent.command_to_add)
        elif agent.runs_hookd and (2,) <= version < agents.INHERITS_STEERING:
            message = f"before Kiro 2.7, `{agent.name}` may get only the start of a long TELOS"
            yield note("context", message, "upgrade Kiro, or set `steering: false`")


def _own_as_default(agent: Agent, *, is_v3: bool) -> Diagnosis:
    if not agent.runs_hookd:
        return problem(
            "agent", f"Kiro's default agent, {agent.path}, has lost its hooks", "hookctl install"
        )
    if is_v3:
        message = f"the default agent is `{OWN}`, whose prompt takes the place of V3's own"
        by_hand = f"kiro-cli settings {DEFAULT_AGENT} {program.BUILT_IN_AGENT}"
        return problem("agent", message, f"hookctl install, or if you chose it yourself: {by_hand}")
    if not agents.has_instructions(agent.document):
        message = f"the default agent is `{OWN}`, which lacks Kiro's own prompt and resources"
        return problem("agent", message, "with kiro-cli on the PATH and logged in: hookctl install")
    return ok("agent", f"Kiro's default agent, `{OWN}`, has hookd's hooks")


def _default_without_hooks(name: str, version: tuple[int, ...], *, is_v3: bool) -> Diagnosis:
    is_built_in = name in ("", program.BUILT_IN_AGENT)
    which = "the built-in one" if is_built_in else f"`{name}`, which V1 and V2 have no file for"
    fact = f"Kiro's default agent is {which}"
    if is_v3:
        message = f"{fact}, so headless runs, which use V2, are unguarded unless they name an agent"
        return note("agent", message, f"start them with: {HEADLESS}")
    if not version:
        message = f"kiro-cli is missing or silent. {fact}, so plain chats on V1 and V2 run no hooks"
        return note("agent", message, "with kiro-cli on the PATH: hookctl install")
    fix = "hookctl install --yes" if is_built_in else f"kiro-cli settings {DEFAULT_AGENT} {OWN}"
    return problem("agent", f"{fact}, so plain chats on V1 and V2 run no hooks", fix)
