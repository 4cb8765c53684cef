"""The chats, and the week's activity: from the daemon, the waiting codes and the journal."""

import math
import time
from bisect import bisect
from collections import Counter, defaultdict
from datetime import date, timedelta
from functools import lru_cache
from itertools import chain
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from hookd.cli.chats import pane_names, since_of, state_of, waiting_first
from hookd.cli.ui.journal import Turns
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.service import control
from hookd.store import pause
from hookd.store.approvals import Approvals, Waiting
from hookd.store.journal.entries import Turn, mentions
from hookd.store.journal.selection import repository_of
from hookd.support import timestamps

_MAX_CHATS = 100
EARLIER = "earlier"
"""The state of a chat that the daemon does not list. As a rule, it has ended."""


class ChatRow(Struct, frozen=True, kw_only=True):
    id: str
    project: str
    title: str
    state: str
    age: str
    """For how long it has been in that state."""
    host: str = ""
    started: str = ""
    pane: str = ""
    pending: str = ""
    codes: tuple[Waiting, ...] = ()


class Week(Struct, frozen=True):
    days: list[date]
    turns: dict[str, list[int]]
    """On each day, by project, the busiest first."""


class Overview(Struct, frozen=True):
    query: str
    chats: list[ChatRow]
    week: Week
    states: Counter[str]
    """Of the open chats, whatever the query."""
    trouble: str
    """Why the daemon gave no answer."""
    paused_minutes: int


class OverviewReader:
    def __init__(self, paths: Paths, turns: Turns) -> None:
        self._paths, self._turns = paths, turns
        self._open: list[dict[str, Any]] = []
        self._panes: dict[str, str] = {}
        self._panes_named: object = None
        self._from_journal = lru_cache(1)(lambda query, *_: (self._journalled(query), self._week()))

    def read(self, query: str) -> Overview:
        trouble = ""
        try:
            self._open = control.call(self._paths, "sessions", seconds=1)
        except (HookdError, OSError, ValueError) as error:
            # The chats outlast a restart, so they keep their places meanwhile.
            self._open = [chat | {"stale": chat["state"] != "done"} for chat in self._open]
            trouble = "not running" if isinstance(error, control.NotRunning) else "not answering"
        # Naming them runs tmux, so it is done only now and then.
        panes = {chat["session_id"]: chat.get("pane") for chat in self._open}, time.time() // 10
        if panes != self._panes_named:
            self._panes_named, self._panes = panes, pane_names(self._open)
        chats = {it["session_id"]: _open_chat(it, self._panes) for it in waiting_first(self._open)}
        for waiting in reversed(Approvals(self._paths).waiting()):
            id = waiting.question.session_id
            if chat := chats.get(id) or (_asking_chat(waiting) if trouble else None):
                chats[id] = replace(chat, codes=(*chat.codes, waiting))
        states = Counter(chat.state for chat in chats.values())
        minutes = math.ceil(pause.seconds_left(self._paths) / 60)
        journalled, week = self._from_journal(query, self._turns.version(), time.time() // 60)
        listed = [it for it in chats.values() if it.id in journalled or _fits(it, query)]
        listed += [chat for chat in journalled.values() if chat.id not in chats]
        return Overview(query, listed, week, states, trouble, minutes)

    def _journalled(self, query: str) -> dict[str, ChatRow]:
        """The latest chats that mention the query."""
        chats: dict[str, ChatRow] = {}
        for turn in chain.from_iterable(self._turns.by_file(query)):
            if known := chats.get(turn.session_id):
                if turn.prompt:  # the first prompt names the task best
                    chats[known.id] = replace(known, title=turn.prompt)
            elif len(chats) < _MAX_CHATS:
                chats[turn.session_id] = _earlier_chat(turn)
            else:
                break
        return chats

    def _week(self) -> Week:
        days = [date.today() - timedelta(days=back) for back in reversed(range(7))]
        starts = [timestamps.iso(time.mktime(day.timetuple())) for day in days]
        counts: defaultdict[str, list[int]] = defaultdict(lambda: [0] * len(days))
        for place, turns in enumerate(self._turns.by_file()):
            for turn in turns:
                if (day := bisect(starts, turn.timestamp) - 1) >= 0:
                    counts[repository_of(turn)][day] += 1
            if place and turns and turns[-1].timestamp < starts[0]:
                break
        return Week(days, dict(sorted(counts.items(), key=lambda each: -sum(each[1]))))


def _fits(chat: ChatRow, query: str) -> bool:
    return mentions((chat.title, chat.project, chat.pending, chat.id), query)


def _open_chat(chat: dict[str, Any], panes: dict[str, str]) -> ChatRow:
    return ChatRow(
        id=chat["session_id"],
        project=chat["project"],
        title=chat["title"],
        state=state_of(chat),
        age=_age(since_of(chat)),
        host=chat["host"],
        started=chat["started"],
        pane=panes.get(chat["session_id"], ""),
        pending=(chat.get("pending") or {}).get("command", ""),
    )


def _asking_chat(waiting: Waiting) -> ChatRow:
    """Codes work with no daemon."""
    question, age = waiting.question, _age(timestamps.iso(waiting.asked))
    return ChatRow(
        id=question.session_id,
        project=question.cwd,
        title=question.subject,
        state="waiting",
        age=age,
        pending=question.subject,
    )


def _earlier_chat(turn: Turn) -> ChatRow:
    return ChatRow(
        id=turn.session_id,
        project=turn.project,
        title=turn.prompt or turn.summary,
        state=EARLIER,
        age=_age(turn.timestamp),
        host=turn.host,
    )


def _age(timestamp: str) -> str:
    """Seconds would have the screen drawn all the time."""
    age = timestamps.age(timestamp)
    return "" if age.endswith("s") else age
