"""What `journal forget` does: it erases where it can, and says where it cannot."""

import contextlib
import time
from functools import cache
from pathlib import Path

from msgspec import to_builtins

from hookd.cli.output import complain
from hookd.config import Settings
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.service import control
from hookd.store import audit
from hookd.store.approvals import Approvals
from hookd.store.chats import Chats
from hookd.store.journal.reader import JournalFiles, line_may_mention
from hookd.store.journal.selection import Selection
from hookd.store.journal.selection import forget as forget_entries
from hookd.store.journal.writer import Journal
from hookd.support import linefile, timestamps
from hookd.support.text import counted
from hookd.undo.forgetting import forget_words
from hookd.worktree.project import project_root

_DAEMON_SECONDS = 10
_FILES_NAMED = 5
_project = cache(project_root)


def forget(paths: Paths, settings: Settings, selection: Selection) -> int:
    """Returns how many of the journal's entries went."""
    give_up_at = time.monotonic() + _DAEMON_SECONDS
    while (count := _forget_entries_and_titles(paths, settings, selection)) is None:
        if time.monotonic() > give_up_at:
            raise HookdError("hookd holds the journal but does not answer; run `hookctl restart`")
        time.sleep(0.05)
    Approvals(paths).withdraw(
        lambda asked, when: selection.covers(
            asked.subject, timestamps.iso(when), asked.session_id, _project(asked.cwd, paths.home)
        )
    )
    forget_words(paths, settings.hooks.undo, selection)
    return count


def tell_of_audit_log(paths: Paths, settings: Settings, selection: Selection) -> None:
    """Removing a record would break the chain, as tampering does."""
    count = sum(
        selection.covers(it.command, it.timestamp, it.session_id, _project(it.cwd, paths.home))
        for it in audit.read(paths)
    )
    if count:
        days = settings.hooks.security_validator.audit_retention
        fate = f"they expire after {counted(days, 'day')}" if days else "they never expire"
        complain(
            f"The audit log still has this in {counted(count, 'encrypted record')}, which"
            f" `hookctl audit` shows. Its records cannot be removed; {fate}."
        )


def tell_of_files(paths: Paths, settings: Settings, text: str) -> None:
    """Look rather than assume: a plugin's data or a log may hold anything."""
    if not text:
        return
    log = settings.log_file(paths)
    stored = {*paths.state.rglob("*"), *paths.journal.rglob("*"), *log.parent.glob(f"{log.name}*")}
    found = sorted(p for p in stored if not p.is_relative_to(paths.audit) and _holds(p, text))
    for path in found[:_FILES_NAMED]:
        complain(f"The text is still in {path}")
    if found[_FILES_NAMED:]:
        complain(f"It is in {counted(len(found) - _FILES_NAMED, 'more file')} too.")


def _forget_entries_and_titles(
    paths: Paths, settings: Settings, selection: Selection
) -> int | None:
    """None while a daemon that is starting or ending holds the journal."""
    with contextlib.suppress(control.NotRunning), control.sole_writer(paths) as alone:
        if not alone:
            answer = control.call(paths, "journal.forget", to_builtins(selection), seconds=120)
            return int(answer["forgotten"])
        writer = Journal(JournalFiles(paths, settings.journal_file(paths)), lambda _: None)
        count, chats = forget_entries(writer, settings.markdown_folder(paths), selection)
        Chats(paths, persistent=True).forget_titles(selection, chats)
        return count
    return None


def _holds(path: Path, text: str) -> bool:
    as_json, plain = line_may_mention(text), text.lower()
    with contextlib.suppress(OSError):
        return path.is_file() and any(
            as_json(line) or plain in line.decode(errors="replace").lower()
            for line in linefile.lines(path)
        )
    return False
