"""One-time codes with which the user lifts a block. Files, so that they work with no daemon."""

import contextlib
import hashlib
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from hookd.paths import Paths
from hookd.support import files

CODE_SECONDS = 3600
"""How long a code can be used: people step away while an agent works."""
GRANT_SECONDS = 600
"""How long an approved call may wait to be repeated."""
_MAX_WAITING = 200
_LETTERS, _DIGITS = "ABCDEFGHJKMNPQRSTUVWXYZ", "23456789"  # none that look like another
_SPENT = ".spent", ".spent-by-spare"
_GRANTS = (*_SPENT, ".granted", ".twice")


class Question(Struct, frozen=True):
    """What a code is for, as it is shown to the user."""

    session_id: str
    cwd: str
    subject: str
    rule: str
    v: int = 1
    call_id: str = ""
    """Of the first try."""


class Waiting(Struct, frozen=True):
    code: str
    question: Question
    asked: float
    """When the agent last tried the call, in seconds since the epoch."""


def fingerprint(*parts: object) -> str:
    """Identifies a call without storing it."""
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:32]


class Approvals:
    """`<fingerprint>.<code>` waits for the user, who turns it into `<fingerprint>.granted`.

    To pass is not yet to run, so the file stays until the call has run, under another suffix:

    - `.spent`, `.spent-by-spare`: it has passed, through one of a host's two registrations. It may
      pass through the other. If its batch is then cancelled, it is `.granted` again.
    - `.twice`: a refusal came first, so its next pass may be in a batch that is already cancelled.
    """

    def __init__(self, paths: Paths) -> None:
        self._folder = paths.approvals

    def code_for(self, call: str, question: Question) -> str:
        for path in self._waiting():
            if path.stem == call:
                os.utime(path)
                return path.suffix[1:]
        pairs = zip(os.urandom(3), os.urandom(3), strict=True)
        code = "".join(_LETTERS[a % len(_LETTERS)] + _DIGITS[b % len(_DIGITS)] for a, b in pairs)
        data = msgspec.json.encode(question)
        files.write_atomic(self._folder / f"{call}.{code}", data, durable=False)
        return code

    def waiting(self) -> list[Waiting]:
        """What the user can still approve, the latest first."""
        found = []
        for path in self._waiting():
            with contextlib.suppress(FileNotFoundError):
                if question := _question(path):
                    found.append(Waiting(path.suffix[1:], question, path.stat().st_mtime))
        return found

    def grant(self, code: str, session_id: str | None = None) -> Question | None:
        """None if the code is unknown, too old, or not from the given chat."""
        for path in self._waiting():
            question = _question(path) if path.suffix[1:] == code.upper() else None
            if question and session_id in (None, question.session_id):
                with contextlib.suppress(FileNotFoundError):
                    os.utime(path)
                    path.rename(path.with_suffix(".granted"))
                    return question
        return None

    def begin_turn(self, session_id: str) -> list[str]:
        """No batch is under way any more. Returns the chat's waiting codes, the oldest first."""
        own = _of_chat(reversed(self._current()), session_id)
        for path in own:
            with contextlib.suppress(FileNotFoundError):
                if path.suffix in _SPENT:
                    path.unlink()
                elif path.suffix == ".twice":
                    path.rename(path.with_suffix(".granted"))
        return [path.suffix[1:] for path in own if path.suffix not in _GRANTS]

    def use_grant(self, call: str, *, is_spare: bool = False) -> bool:
        """Whether the call may pass. Of two that race for one grant, only one renames it."""
        moves = {".twice": ".granted", ".granted": _SPENT[is_spare], _SPENT[not is_spare]: ""}
        for before, after in moves.items():
            path = self._folder / f"{call}{before}"
            with contextlib.suppress(*files.MISSING):
                is_fresh = _age(path) <= GRANT_SECONDS
                if is_fresh and after:
                    path.rename(path.with_suffix(after))
                else:
                    path.unlink()
                return is_fresh
        return False

    def renew_grants(self, session_id: str, refused: str) -> None:
        """A refusal cancels its batch, so the chat's other calls will be announced once more."""
        others = (p for p in self._current() if p.suffix in _GRANTS and p.stem != refused)
        for path in _of_chat(others, session_id):
            with contextlib.suppress(FileNotFoundError):
                path.rename(path.with_suffix(".granted" if path.suffix in _SPENT else ".twice"))

    def end_grant(self, call: str) -> None:
        """The call has run."""
        for suffix in _GRANTS:
            with contextlib.suppress(*files.MISSING):
                (self._folder / f"{call}{suffix}").unlink()

    def withdraw(self, is_meant: Callable[[Question, float], bool]) -> None:
        """Drop codes and grants by what they are for and when. A repeat gets a new code."""
        for path in self._current():
            with contextlib.suppress(FileNotFoundError):
                if (question := _question(path)) and is_meant(question, path.stat().st_mtime):
                    path.unlink()

    def _waiting(self) -> list[Path]:
        return [path for path in self._current() if path.suffix not in _GRANTS]

    def _current(self) -> list[Path]:
        """The codes and grants, the latest first. Clears away those that are too old."""
        ages = {}
        for path in self._folder.glob("[!.]*"):
            with contextlib.suppress(FileNotFoundError):
                ages[path] = _age(path)
        kept = [p for p in sorted(ages, key=ages.__getitem__) if ages[p] <= CODE_SECONDS]
        for path in ages.keys() - kept[:_MAX_WAITING]:
            path.unlink(missing_ok=True)
        return kept[:_MAX_WAITING]


def _question(path: Path) -> Question | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Question)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _of_chat(paths: Iterable[Path], session_id: str) -> list[Path]:
    return [path for path in paths if (it := _question(path)) and it.session_id == session_id]


def _age(path: Path) -> float:
    return abs(time.time() - path.stat().st_mtime)  # a clock set back must not revive a grant
