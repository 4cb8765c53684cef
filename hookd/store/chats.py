"""Who is talking to us: the open chats, and the agent processes behind them."""

import contextlib
import os
import time
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Literal

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from hookd.config import Settings
from hookd.config.schema import Status
from hookd.events import Event, EventKind
from hookd.paths import Paths, is_within
from hookd.store import chat_file
from hookd.store.journal.selection import Selection
from hookd.support import linefile, system, timestamps
from hookd.support.spelling import lies_within
from hookd.support.text import encodable
from hookd.worktree.project import may_be_project, project_root

MAX_OPEN_CHATS = 1000
PRIVATE_VARIABLE = "HOOKD_PRIVATE"
INSIDE_HOOK_VARIABLE = "HOOKD_INSIDE_HOOK"
PROBE_CHAT = "hookctl-doctor"
"""The chat of the doctor's made-up events, which are judged as usual and leave no trace."""
_SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "ash", "fish"})
_LAUNCHERS = frozenset({"env", "timeout", "nice", "time", "setsid"})

State = Literal["working", "waiting", "done"]


class Caller(Struct, frozen=True):
    """The process that delivered an event."""

    pid: int = 0
    """0 when there is no agent to find, as with `socat`, which exits after each event."""
    env: Mapping[str, str] = field(default_factory=dict)
    is_agent: bool = False
    """The agent itself through the client library, rather than a shim that the agent ran."""
    has_left: Callable[[], bool] = lambda: False


class Pending(Struct, frozen=True):
    """What a chat waits for a yes to."""

    command: str
    """Redacted. For a tool that runs none, its files or its name."""
    rule: str = ""


class Run(Struct, frozen=True):
    started: float
    is_command: bool


class Chat(Struct, kw_only=True):
    id: str
    host: str
    cwd: str
    project: str
    root: str = ""
    """The project that it began in, for as long as it works there or in a folder below."""
    started: float
    last_seen: float
    agent: tuple[int, int] | None = None
    """The agent's pid and start time."""
    path: str = ""
    """The agent's PATH, for hooks after a restart. The rest of its environment may be secret."""
    pane: str = ""
    tmux: str = ""
    """The socket of the server that has the pane."""
    notified_by: str = "bell"
    """The kind of notification that its terminal knows."""
    turns: int = 0
    state: State = "done"
    since: float = 0
    """When the state began. Going stale does not begin one."""
    stale: bool = False
    """It has been silent for so long that its state is in doubt."""
    idle: bool = False
    """It is `done` without having finished: not begun, interrupted, or no longer waiting."""
    pending: Pending | None = None
    awaits_code: bool = False
    refused: Pending | None = None
    """What that code is for. The agent may do other work before it stops to ask."""
    has_stopped: bool = False
    """The host has said that the turn is over."""
    running: dict[str, Run] = {}
    """The tool calls under way, worded as in `Pending`. Never stored."""
    title: str = ""
    summary: str = ""
    summary_project: str = ""
    titled: bool = False
    """The terminal's earlier title is saved, and is owed back."""
    private: bool = False
    nested: bool = False
    """One of the user's hooks started it."""
    ended: bool = False
    v: int = 1

    @property
    def status(self) -> Status:
        return "stale" if self.stale else "idle" if self.idle else self.state


class Transition(Struct, frozen=True):
    """A chat's move from one status to another, or from one question to the next."""

    previous: Status
    status: Status
    reason: str
    pending: Pending | None
    is_news: bool
    """False for a return to a wait that the user has been told of."""
    by_event: bool


_decoder = msgspec.json.Decoder(Chat)


def agent_process(caller: Caller) -> system.Process | None:
    """The caller's nearest ancestor that is not there merely to run the hook."""
    for process in system.ancestors(caller.pid):
        if process.pid == caller.pid:
            if caller.is_agent:
                return process
        elif not _runs_the_hook(process, caller.pid):
            return process
    return None


def _runs_the_hook(process: system.Process, shim: int) -> bool:
    if process.name in _LAUNCHERS:
        return True
    if process.name in _SHELLS and "-c" in system.arguments(process.pid)[1:3]:
        return True
    # A wrapper script hands the payload's pipe on; an agent holds the pipe's other end.
    payload = system.stream(shim, 0)
    return payload.startswith(("pipe:", "socket:")) and payload == system.stream(process.pid, 0)


class Privacy:
    """Which chats get no context and leave no journal."""

    def __init__(self, paths: Paths, settings: Settings) -> None:
        folders = [paths.setting(folder) for folder in settings.private_folders]
        self._folders = {*map(str, folders), *map(os.path.realpath, folders)}

    def covers(self, cwd: str, env: Mapping[str, str]) -> bool:
        if (env.get(PRIVATE_VARIABLE) or "").lower() not in ("", "0", "false", "no", "off"):
            return True
        if not self._folders:
            return False
        spellings = os.path.normpath(cwd), os.path.realpath(cwd)
        return any(lies_within(path, folder) for path in spellings for folder in self._folders)


class Chats:
    """The open chats, least recently heard first. Only the daemon's own are `persistent`."""

    def __init__(self, paths: Paths, *, persistent: bool) -> None:
        self._paths = paths
        self._chats: dict[str, Chat] = {}
        self._heard: dict[str, float] = {}  # on a clock that neither jumps nor counts sleep
        self._just_ended: dict[str, None] = {}
        self.on_title_forgotten: Callable[[Chat], None] = lambda _: None
        self.changes: dict[str, list[Transition]] = {}
        """By chat: those that are yet to be announced."""
        self.configure(Settings())
        for chat in _stored(paths):
            chat.since = chat.since or chat.last_seen
            self._chats[chat.id] = chat
            self._heard[chat.id] = time.monotonic() - max(0, time.time() - chat.last_seen)
        self._file = None
        if persistent:
            self._file = chat_file.ChatFile(
                paths.chats, self._chats.keys(), lambda chat_id: _encode(self._chats[chat_id])
            )

    def __iter__(self) -> Iterator[Chat]:
        return iter(self._chats.values())

    def __contains__(self, chat_id: object) -> bool:
        return chat_id in self._chats

    def configure(self, settings: Settings) -> None:
        self._idle_seconds = settings.idle_minutes * 60
        self._privacy = Privacy(self._paths, settings)

    def chat_for(self, event: Event, caller: Caller) -> Chat | None:
        """The event's chat, begun now if need be. None for a second end of the same chat."""
        chat_id = event.session_id
        chat = self._chats.get(chat_id)
        # Reading processes costs more than judging a command, so known chats do it once a turn.
        known = chat is not None and event.kind is not EventKind.USER_PROMPT_SUBMIT
        agent = None if known else agent_process(caller)
        if not chat_id:
            chat_id = f"pid-{agent.pid}-{agent.started}" if agent else "anonymous"
            chat = self._chats.get(chat_id)
        if chat is None:
            if event.kind is EventKind.SESSION_END and chat_id in self._just_ended:
                return None
            chat = self.new_chat(chat_id, event)
            chat.path = encodable(caller.env.get("PATH") or "")
            chat.nested = caller.env.get(INSIDE_HOOK_VARIABLE) is not None
        before = chat.cwd, chat.agent, chat.private, chat_id in self._chats

        if event.cwd != chat.cwd:
            chat.cwd, chat.project = event.cwd, project_root(event.cwd, self._paths.home)
        if not (chat.root and is_within(chat.project, chat.root)):
            is_project = may_be_project(chat.project, str(self._paths.home))
            chat.root = chat.project if is_project else ""
        if agent:
            chat.agent = agent.pid, agent.started
        chat.private = chat.private or self._privacy.covers(event.cwd, caller.env)
        chat.last_seen = time.time()
        self._drop(chat_id)
        self._chats[chat_id], self._heard[chat_id] = chat, time.monotonic()
        if before != (chat.cwd, chat.agent, chat.private, True):
            self.save(chat)
        return chat

    def new_chat(self, chat_id: str, event: Event) -> Chat:
        """A chat that is not registered."""
        now = time.time()
        project = project_root(event.cwd, self._paths.home)
        return Chat(
            id=chat_id,
            host=event.host,
            cwd=event.cwd,
            project=project,
            started=now,
            last_seen=now,
            since=now,
            idle=True,
        )

    def move(
        self,
        chat: Chat,
        status: Status,
        reason: str,
        pending: Pending | None = None,
        *,
        is_news: bool = True,
        by_event: bool = True,
    ) -> None:
        """A chat that goes stale keeps its state, and what it may still be waiting for."""
        previous, state = chat.status, chat.state
        chat.stale, chat.idle = status == "stale", status == "idle"
        if status != "stale":
            chat.state, chat.pending = "done" if status == "idle" else status, pending
            if is_news or chat.state != state:
                chat.since = time.time()
        if chat.id in self:
            change = Transition(previous, status, reason, chat.pending, is_news, by_event)
            self.changes.setdefault(chat.id, []).append(change)
        self.save(chat)

    def changed_in_silence(self) -> list[Chat]:
        """Those with changes that no event is about to announce."""
        return [self._chats[id] for id, its in self.changes.items() if not its[-1].by_event]

    def silence(self, chat: Chat) -> float:
        """The seconds since its last event."""
        return time.monotonic() - self._heard[chat.id]

    def end(self, chat: Chat) -> None:
        chat.ended = True
        self.changes.pop(chat.id, None)
        self._drop(chat.id)
        self._just_ended[chat.id] = None
        if len(self._just_ended) > MAX_OPEN_CHATS:
            del self._just_ended[next(iter(self._just_ended))]
        self.save(chat)

    def finished(self) -> list[tuple[Chat, str]]:
        """The chats that ended without saying so, each with the reason."""
        idle_since = time.monotonic() - self._idle_seconds
        agents = {chat.agent for chat in self if chat.agent}
        running = {agent for agent in agents if system.is_running(*agent)}
        surplus = len(self._chats) - MAX_OPEN_CHATS
        found = []
        for age_rank, chat in enumerate(self):
            if chat.agent and chat.agent not in running:
                found.append((chat, "agent_exited"))
            elif age_rank < surplus or self._heard[chat.id] < idle_since:
                found.append((chat, "idle"))
        return found

    def save(self, chat: Chat) -> None:
        """Keep the chat's present state for the next daemon."""
        if self._file is None or not (chat.ended or chat.id in self):
            return
        with contextlib.suppress(OSError):  # a chat that is lost begins again at its next event
            self._file.append(_encode(chat))

    def save_all(self) -> None:
        if self._file is not None:
            with contextlib.suppress(OSError):
                self._file.rewrite()

    def forget_titles(self, selection: Selection, forgotten_in: Container[str]) -> None:
        """A title rewords a prompt, so it goes with any of its chat's entries, whatever it says."""
        for chat in self:
            _forget_commands(chat, selection)
            words, when = f"{chat.title}\n{chat.summary}", timestamps.iso(chat.last_seen)
            if chat.id in forgotten_in or selection.covers(words, when, chat.id, chat.project):
                chat.title = chat.summary = ""
                self.on_title_forgotten(chat)
        if self._file is not None:
            self._file.rewrite()  # earlier lines hold earlier titles

    def _drop(self, chat_id: str) -> None:
        self._chats.pop(chat_id, None)
        self._heard.pop(chat_id, None)


def _stored(paths: Paths) -> list[Chat]:
    latest: dict[str, Chat] = {}
    with contextlib.suppress(OSError):
        for chat in linefile.records(chat_file.lines(paths.chats), _decoder):
            latest[chat.id] = chat
    return sorted((c for c in latest.values() if not c.ended), key=lambda chat: chat.last_seen)


def _forget_commands(chat: Chat, selection: Selection) -> None:
    def is_meant(command: str) -> bool:
        return selection.covers(command, timestamps.iso(chat.since), chat.id, chat.project)

    chat.running = {command: run for command, run in chat.running.items() if not is_meant(command)}
    chat.pending, chat.refused = (
        _wordless(it) if it and is_meant(it.command) else it for it in (chat.pending, chat.refused)
    )


def _wordless(pending: Pending | None) -> Pending | None:
    return pending and replace(pending, command="")


def _encode(chat: Chat) -> bytes:
    stored = replace(chat, running={})
    if chat.private or chat.ended:
        stored.title = stored.summary = ""  # they come from prompts
        stored.pending, stored.refused = _wordless(chat.pending), _wordless(chat.refused)
    return msgspec.json.encode(stored)
