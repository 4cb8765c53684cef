"""The ways of wording a chat's title."""

import os
import re
from collections.abc import Callable
from functools import lru_cache

from hookd.config.document import suggest
from hookd.config.schema import TitleSettings
from hookd.errors import SettingError
from hookd.store.chats import Chat
from hookd.support import redact
from hookd.support.text import printable
from hookd.worktree import git

MAX_TITLE = 48  # 50 with its marker
MARKERS = {"working": "●", "waiting": "?", "done": "✓", "idle": "○", "stale": "~"}

_FIELD = re.compile(r"\{(\w*)\}")
_FIELDS: dict[str, Callable[[Chat], str]] = {
    # A summary is about the project in which it was asked for.
    "summary": lambda chat: chat.summary if chat.summary_project == chat.project else "",
    "project": lambda chat: os.path.basename(chat.project),
    "folder": lambda chat: os.path.basename(chat.cwd),
    "branch": lambda chat: git.branch(chat.project),
    "host": lambda chat: chat.host,
}
_TEMPLATES = {"summary": "{summary}", "project": "{project} ({branch})", "plugin": "{summary}"}


def check(settings: TitleSettings) -> None:
    for name in _FIELD.findall(settings.template):
        if name not in _FIELDS:
            key = ("hooks", "update_tab_title", "template")
            raise SettingError(key, f"unknown field {{{name}}}; {suggest(name, _FIELDS)}")


def title_of(chat: Chat, settings: TitleSettings) -> str:
    template = _TEMPLATES.get(settings.strategy, settings.template)
    filled = _FIELD.sub(lambda field: _FIELDS[field[1]](chat), template)
    # An empty field leaves its brackets or its separator behind.
    filled = re.sub(r" ?(?:(?<!\w)\(\)|\[\])", "", filled).strip(" :|@·-")
    return (filled and fitted(filled)) or folder_name(chat.cwd)


@lru_cache(64)
def folder_name(cwd: str) -> str:
    return fitted(os.path.basename(cwd.rstrip("/"))) or "/"  # never empty


def fitted(text: str) -> str:
    return redact.head(printable(text[:1000]), MAX_TITLE)
