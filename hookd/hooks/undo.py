"""Tells undo when turns and steps begin and end, and tells the agent what the user took back."""

import contextlib
import os
import time
from collections.abc import AsyncIterator

from msgspec.structs import replace

from hookd.dispatch.call import Call
from hookd.dispatch.configuration import Configuration
from hookd.dispatch.hook import Hook
from hookd.events import AFTER_TOOL, EventKind, Tool, paragraphs
from hookd.guard.effects import Access, Effects
from hookd.guard.globs import above_picks
from hookd.guard.marks import UNKNOWN
from hookd.paths import Paths
from hookd.store.chats import PROBE_CHAT
from hookd.store.custody import Answer, Question
from hookd.store.history import Pruning
from hookd.store.problems import Problems
from hookd.support import files, redact, timestamps
from hookd.support.text import encodable, shortened
from hookd.support.threads import ThreadPool, spawn
from hookd.undo import notes
from hookd.undo.link import Link
from hookd.undo.policy import policy_of
from hookd.undo.records import Reach
from hookd.undo.wire import Kind, Reply, Request, Targets

_KINDS: dict[EventKind, Kind] = {
    EventKind.SESSION_START: "start",
    EventKind.USER_PROMPT_SUBMIT: "prompt",
    EventKind.PRE_TOOL_USE: "before",
    **dict.fromkeys(AFTER_TOOL, "after"),
    EventKind.STOP: "stop",
    EventKind.SESSION_END: "stop",
}
_LONGEST_WAIT = {
    "weigh": 0.25,
    "before": 0.3,
    "hooks": 0.3,
    "after": 0.1,
    "stop hooks": 0.3,
    "stop": 0.1,
}
_ALONE_SECONDS = 6
_MAX_TEXT = 300
_TROUBLE = "undo-store"
_DESTROYS = Access.WRITE, Access.MOVE, Access.DELETE, Access.DELETE_TREE
_ON_TREES = Access.MOVE, Access.DELETE_TREE, Access.CHMOD_TREE
_ON_GIT = Access.GIT_INDEX, Access.GIT_REFS, Access.GIT_STASH


class UndoAlone(Hook):
    """Outside the daemon, where there is no worker."""

    name = "undo"
    job = "saving the project for undo"

    def __init__(self, paths: Paths, problems: Problems) -> None:
        self._paths, self._problems = paths, problems

    def configure(self, configuration: Configuration) -> None:
        self._policy = policy_of(configuration.settings, self._paths)
        self.events = frozenset(_KINDS if self._policy.settings.enabled else ())

    async def prepare(self, call: Call, context: str) -> str:
        chat, kind = call.chat, _KINDS[call.event.kind]
        if chat.private or _only_reads(call):
            return context
        if kind == "start":
            context = paragraphs(self._gaps(chat.root), context)
        elif kind == "prompt":
            context = paragraphs(context, notes.take_news(self._paths, chat.id))
        await self._report(call, _request(call, kind))
        return context

    @contextlib.asynccontextmanager
    async def watching(self, call: Call) -> AsyncIterator[None]:
        """Around the user's hooks: what they change goes to the tool's step, or one of its own."""
        tool, kind = call.event.tool, call.event.kind
        if not self.covers(call) or not (kind in AFTER_TOOL or kind is EventKind.STOP):
            yield
            return
        reach = Reach.ANYTHING if tool and tool.command else Reach.HOOKS
        request = replace(_request(call, "hooks"), targets=Targets(reach=reach))
        if not tool:
            request = replace(request, kind="stop hooks", call_id=call.id, tool=kind, text="hook")
        await self._report(call, request)
        yield
        if not tool or _only_reads(call):  # any other step ends in `prepare`
            await self._report(call, replace(request, kind="after", sent=time.time_ns()))

    async def _report(self, call: Call, request: Request) -> None:
        try:
            reply = await self._send(call, request)
        except Exception as error:  # the context must still get out
            self.failed(error, self._problems)
            return
        if reply and reply.step and call.tool_call:
            call.tool_call.way_back = f"`hookctl undo --step {reply.step}` brings it back."
        if reply and call.event.kind is not EventKind.SESSION_END:
            call.changed.extend(os.path.join(call.chat.root, path) for path in reply.changed)
            call.lines.extend(filter(None, [reply.lines]))

    def covers(self, call: Call) -> bool:
        return bool(self.events) and not call.chat.private and call.event.session_id != PROBE_CHAT

    def has_saved(self, call: Call) -> bool:
        """Whether all that it names is known to be saved, without asking."""
        return False

    async def answer(self, call: Call, question: Question) -> Answer | None:
        """Saves what the question names, and the step then syncs it. None is no answer in time."""
        if call.tool_call:
            call.tool_call.was_weighed = True
        request = replace(
            _request(call, "weigh"), question=question, targets=Targets(destroys=True)
        )
        try:
            reply = await self._send(call, request)
        except Exception as error:  # the rules' own verdict must still get out
            self.failed(error, self._problems)
            return None
        return reply.answer if reply else None

    async def _send(self, call: Call, request: Request) -> Reply | None:
        if request.kind == "start":
            return None
        from hookd.undo.projects import answer_alone

        request.deadline = request.sent + _ALONE_SECONDS * 10**9
        pool = ThreadPool(self.job, timeout=_ALONE_SECONDS + 2)
        reply = await pool.run(answer_alone, self._paths, self._policy, request)
        self._tell(reply.trouble)
        return reply

    def _tell(self, trouble: str) -> None:
        if trouble:
            self._problems.report(_TROUBLE, trouble)
        else:
            self._problems.resolve(_TROUBLE, still_tell=True)

    def _gaps(self, root: str) -> str:
        gaps = notes.gaps_in(self._paths, os.path.realpath(root)) if root else []
        said = shortened("; ".join(gaps), 400)
        return f"hookd's undo does not cover all of this project: {said}" if gaps else ""


class Undo(UndoAlone):
    _link: Link | None = None

    def configure(self, configuration: Configuration) -> None:
        super().configure(configuration)
        self._pruning = Pruning()
        if self._link and self._link.policy != self._policy:
            spawn(self._link.close(1))
            self._link = None
        log = configuration.settings.log_file(self._paths)
        self._link = self._link or Link(self._policy, log, self._tell, self._lost)
        if not self.events:
            self._problems.resolve(_TROUBLE)

    async def refresh(self) -> None:
        """History must expire even when no chat runs. A worker sees to that before it exits."""
        if self._link and self._pruning.is_due():
            tidied = files.stamp(self._paths.undo_tidied)
            if tidied and abs(time.time_ns() - tidied[2]) > timestamps.DAY * 10**9:
                self._link.start()

    async def close(self) -> None:
        if self._link:
            await self._link.close(2)

    def has_saved(self, call: Call) -> bool:
        tool, effects = call.event.tool, call.tool_call and call.tool_call.effects
        if not (tool and effects and self._link):
            return False
        return self._link.is_quiet(call.chat.root, _targets(tool, effects))

    async def _send(self, call: Call, request: Request) -> Reply | None:
        assert self._link
        if call.event.kind is EventKind.SESSION_END and not self._link.is_running:
            return None  # not worth a worker: the chat's next turn, if any, ends this one
        seconds = _LONGEST_WAIT.get(request.kind, 0)
        is_step = request.kind in ("before", "after")
        if is_step and call.tool_call and not call.tool_call.was_weighed and self.has_saved(call):
            request.was_quiet, seconds = True, 0
        return await self._link.send(request, seconds)

    def _lost(self, how: str) -> None:
        self._problems.report(self.name, f"{self.job} failed: {how}")


def _only_reads(call: Call) -> bool:
    return bool(call.tool_call and call.tool_call.effects and call.tool_call.effects.read_only)


def _request(call: Call, kind: Kind) -> Request:
    chat, tool, tool_call = call.chat, call.event.tool, call.tool_call
    prompt = call.event.prompt.strip() if call.is_task else ""
    request = Request(
        kind=kind,
        root=encodable(chat.root),
        chat=chat.id,
        host=chat.host,
        sent=time.time_ns(),
        text=redact.head(tool.subject if tool else prompt, _MAX_TEXT),
    )
    if tool and tool_call:
        request.call_id, request.tool = tool_call.id, tool_call.tool
        if kind == "before":
            request.targets = _targets(tool, tool_call.effects or Effects())
    return request


def _targets(tool: Tool, effects: Effects) -> Targets:
    paths, trees, repositories = [], [], []
    changes = [each for each in effects.changes if UNKNOWN not in each.path]
    for access, path in changes:
        known = above_picks(path)
        if access in _ON_GIT:
            repositories.append(known)
        elif access in _ON_TREES or known != path:
            trees.append(known)
        else:
            paths.append(known)
    reach = Reach.NAMED if tool.command is None else Reach.FORESEEN
    destroys = any(each.access in _DESTROYS for each in changes)
    reach = reach if effects.complete else Reach.ANYTHING
    return Targets(paths, trees, repositories, destroys, reach, effects.lingers)
