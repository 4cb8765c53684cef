"""Which entries a person means."""

import os
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, field

from hookd.paths import is_within
from hookd.store.journal import markdown
from hookd.store.journal.entries import Entry, Turn, mentions
from hookd.store.journal.reader import line_may_mention
from hookd.store.journal.steps import Step
from hookd.store.journal.writer import Journal
from hookd.worktree import git

_repository_now = lru_cache(1024)(git.repository)


class Selection(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Every condition that is given must hold."""

    text: str = ""
    chat: str = field(default="", name="session")
    """A chat's id, or the start of it."""
    project: str = ""
    """A folder's name, or an absolute path. A repository's takes in its linked work trees."""
    work_trees: tuple[str, ...] = ()
    """Known to be the project's. Git cannot tell of one that is deleted."""
    since: str = ""
    until: str = ""
    failed: bool = False

    def __call__(self, entry: Entry | Step) -> bool:
        return (
            self.since <= entry.timestamp
            and (not self.until or entry.timestamp < self.until)
            and entry.session_id.startswith(self.chat)
            and (not self.project or self._is_in_project(entry))
            and (
                not self.failed
                or (isinstance(entry, Turn) and any(c.failed for c in entry.commands))
            )
            and (not self.text or mentions(entry, self.text))
        )

    def covers(self, text: str, timestamp: str, chat: str, project: str) -> bool:
        """The same question, about words that are kept outside the journal."""
        step = Step(
            v=1,
            id="",
            timestamp=timestamp,
            session_id=chat,
            host="",
            project=project,
            kind="prompt",
            text=text,
        )
        return self(step)

    def _is_in_project(self, entry: Entry | Step) -> bool:
        if entry.project in self.work_trees:
            return True
        folders = entry.project, repository_of(entry)
        if self.project.startswith("/"):
            return any(is_within(folder, self.project) for folder in folders)
        names = *map(os.path.basename, folders), name_of(folders[1])
        return self.project.lower() in map(str.lower, names)


def repository_of(entry: Entry | Step) -> str:
    """For an older entry, by its work tree if that is still there. Else its project."""
    return entry.repository or _repository_now(entry.project) or entry.project


def name_of(repository: str) -> str:
    return os.path.basename(repository).removesuffix(".git") or repository


def forget(journal: Journal, markdown_folder: Path, selection: Selection) -> tuple[int, set[str]]:
    """Remove the selected entries from every copy. Returns how many went, and from which chats."""
    chats = set()

    def chosen(record: Entry | Step) -> bool:
        if is_chosen := selection(record):
            chats.add(record.session_id)
        return is_chosen

    torn = line_may_mention(selection.text or selection.chat or "\0")
    gone = journal.forget(chosen, torn)
    markdown.forget(markdown_folder, gone)
    return len(gone), chats
