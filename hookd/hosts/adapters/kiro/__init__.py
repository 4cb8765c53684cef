"""Kiro: the V1 and V2 engines, which run hooks from an agent file, and V3, which the IDE shares."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from hookd.events import FROM_AGENTS, Decision, EventKind, Outcome
from hookd.hosts import replies
from hookd.hosts.adapters.kiro import agents, doctor, install
from hookd.hosts.adapters.kiro.agents import NO_INHERITING
from hookd.hosts.adapters.kiro.tools import read_result, read_tool
from hookd.hosts.dialect import Cap, Dialect, Payload
from hookd.hosts.host import HookFile, Host, Installer, Reading, Steering
from hookd.hosts.registration import HOST_TIMEOUT_SECONDS, JsonObject, Registration, command_line
from hookd.paths import Paths
from hookd.protocol.frame import Reply, Request
from hookd.support.diagnosis import Diagnosis, problem
from hookd.support.text import encodable

_V3_UNUSED = (
    "PostFileCreate PostFileSave PostFileDelete PreTaskExec PostTaskExec PostCompact Manual"
)
_V3_EVENTS = {kind.value: kind for kind in sorted(FROM_AGENTS)} | dict.fromkeys(_V3_UNUSED.split())
_V3_TRIGGERS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"),
    *("PermissionRequest", "PreCompact", "SubagentStop"),  # older versions skip these
)


def _write_v3_reply(kind: EventKind, outcome: Outcome) -> Reply:
    own = {} if outcome.updated_input is None else {"updatedInput": outcome.updated_input}
    if outcome.decision is Decision.ASK:
        own |= replies.permission(outcome)
    elif not outcome.allowed and kind is EventKind.PERMISSION_REQUEST:
        own = replies.denial(outcome)
    elif not outcome.allowed and kind is EventKind.STOP:
        return replies.as_json(replies.block(outcome))
    return replies.as_json({"hookSpecificOutput": own}) if own else replies.plain(kind, outcome)


V1 = Dialect(
    name="kiro-v1",
    host="kiro",
    events=agents.EVENTS,
    read_tool=read_tool,
    read_result=read_result,
    write_reply=replies.plain,
    context_cap=Cap(10_240, "bytes"),
    shell_tool="execute_bash",
    sets_own_title=lambda paths: agents.is_on(paths, "chat.terminalTitle"),
    asks_unannounced=True,  # until 3.4
    block_cancels_batch=True,  # known of V1, and harmless to assume of the others
    own_prompts=(
        r"I deny this tool request\. Ask a follow up question"
        r"|Tool use with \S+ was rejected because the arguments supplied were forbidden"
        r"|\[SYSTEM NOTE: This is an automated request"
    ),
)
V2 = replace(V1, name="kiro-v2", shell_tool="shell", loads_steering=True)
V3 = replace(
    V2,
    name="kiro-v3",
    events=_V3_EVENTS,
    shell_tool="execute_bash",
    write_reply=_write_v3_reply,
    # Only V3 is known to obey a Stop hook's block. It runs those hooks once per prompt.
    blockable=frozenset({EventKind.PRE_TOOL_USE, EventKind.PERMISSION_REQUEST, EventKind.STOP}),
    context_cap=Cap(3000, "characters"),
    rewrites_input=True,
    rewrites_since="3.4",
    can_ask=True,
    may_skip_ask=True,  # --trust-all-tools
)


class Kiro(Host):
    name, title, program = "kiro", "Kiro CLI", "kiro-cli"
    dialects = V3, V2, V1
    has_agents = True
    project_files = (".kiro/agents/hookd.json",)

    def own_files(self, paths: Paths) -> Iterable[Path]:
        return _hook_file(paths), agents.own_agent(paths), agents.settings_file(paths)

    def read(self, name: str, payload: Payload, request: Request, paths: Paths) -> Reading:
        # The version number does not tell the engine; the case of the event's name does.
        if name[:1].isupper():
            # V3 runs an agent's hooks as well as the global file's.
            dialect = replace(V3, is_spare=True) if request.option("--via") == "agent" else V3
        else:
            dialect = V2 if payload.get("session_id") else V1
            if (limit := request.option("--context-limit")).isdecimal():
                dialect = replace(dialect, context_cap=Cap(int(limit), "bytes"))
        event = dialect.decode(name, payload, request)
        if event and event.kind is EventKind.USER_PROMPT_SUBMIT and not event.prompt:
            event = replace(event, prompt=encodable(request.env.get("USER_PROMPT") or ""))
        return dialect, event

    def as_installed(self, dialect: Dialect, paths: Paths) -> Dialect:
        if dialect is V3 or not agents.own_agent(paths).exists():
            return dialect
        return replace(dialect, context_cap=Cap(agents.CONTEXT_CAP, "bytes"))

    def steering(self, paths: Paths) -> Steering:
        return Steering(
            agents.steering_file(paths),
            needs=_hook_file(paths),
            beside=replace(V3.context_cap, size=2200),
            front_matter="---\ninclusion: always\n---\n",
            escape=lambda note: note.replace("#[[", "# [["),  # `#[[file:name]]` would be included
            skipped_by=lambda cwd: NO_INHERITING if agents.is_on(paths, NO_INHERITING, cwd) else "",
        )

    def registrations(self, paths: Paths, env: Mapping[str, str], shim: Path) -> list[Registration]:
        """V3 reads the global hook file, and V1 and V2 only an agent's: every chat takes both."""
        action = {"type": "command", "command": command_line(shim)}
        hooks: list[JsonObject] = []
        for trigger in _V3_TRIGGERS:
            matcher = {"matcher": ".*"} if trigger.endswith("ToolUse") else {}
            named = {"name": f"hookd-{trigger}", "trigger": trigger}
            hooks.append({**named, **matcher, "timeout": HOST_TIMEOUT_SECONDS, "action": action})
        path, skeleton = _hook_file(paths), {"version": "v1"}
        return [
            Registration(path=path, dialect=V3.name, hooks=hooks, skeleton=skeleton),
            replace(agents.registration(agents.own_agent(paths), shim), skeleton=agents.SKELETON),
        ]

    def extra_registrations(self, paths: Paths, shim: Path) -> list[Registration]:
        wired = (agent.path for agent in agents.users_agents(paths) if agent.runs_hookd)
        return [agents.registration(path, shim) for path in wired]

    def install(self, plan: Installer, names: list[str], ask: Callable[[str], bool]) -> list[str]:
        ide = "The Kiro IDE reads the same hook file as V3, so it is covered too."
        return [ide, *install.install(plan, names, ask)]

    def uninstall(self, plan: Installer) -> None:
        install.uninstall(plan)

    def hook_files(self, paths: Paths, registrations: list[Registration]) -> list[HookFile]:
        return list(install.hook_files(paths, registrations[0]))

    def loads(self, path: Path) -> bool:
        return any(f"/.kiro/{folder}/" in str(path) for folder in ("hooks", "agents"))

    def diagnose(self, paths: Paths, cwd: str) -> Iterable[Diagnosis]:
        if _hook_file(paths).is_symlink():
            message = f"{_hook_file(paths)} is a symlink, which Kiro V3 skips without a word"
            yield problem("hooks", message, "remove the link, then: hookctl install")
        if paths.home.is_relative_to(paths.kiro):
            message = f"Kiro ignores KIRO_HOME={paths.kiro}, as it is your home folder or above it"
            yield problem("hooks", message, "unset KIRO_HOME, then: hookctl install")
        yield from doctor.diagnose(paths, cwd)


HOST = Kiro()


def _hook_file(paths: Paths) -> Path:
    return paths.kiro / "hooks" / "hookd.json"
