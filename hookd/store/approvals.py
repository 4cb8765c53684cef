"""One-time codes with which the user lifts a block. Files, so that they work with no daemon."""

import contextlib
import hashlib
import os
import re
import time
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
APPROVAL = r"approve\s++([a-z][0-9][a-z0-9]{4})"
"""What the user types, in any letter case. A slip near the code's end is still an answer."""
REPLY = re.compile(rf"\s*`?{APPROVAL}`?[.!]?\s*", re.IGNORECASE)
"""As a whole prompt, so that pasting a refusal, which quotes these words, approves nothing."""


class Question(Struct, frozen=True):
    """What a code is for, as it is shown to the user."""

    session_id: str
    cwd: str
    subject: str
    rule: str
    v: int = 1


def fingerprint(*parts: object) -> str:
    """Identifies a call without storing it."""
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:32]


class Approvals:
    """`<fingerprint>.<code>` waits for the user, who turns it into `<fingerprint>.granted`."""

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

    def grant(self, code: str, session_id: str | None = None) -> Question | None:
        """None if the code is unknown, too old, or not from the given chat."""
        for path in self._waiting():
            if path.suffix[1:] == code.upper():
                with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
                    question = msgspec.json.decode(path.read_bytes(), type=Question)
                    if session_id in (None, question.session_id):
                        os.utime(path)
                        path.rename(path.with_suffix(".granted"))
                        return question
        return None

    def use_grant(self, call: str) -> bool:
        """Whether the call was approved. Of two that race for one grant, only one deletes it."""
        path = self._folder / f"{call}.granted"
        try:
            fresh = _age(path) <= GRANT_SECONDS
            path.unlink()
        except files.MISSING:
            return False
        return fresh

    def _waiting(self) -> list[Path]:
        """The codes that can still be used. Clears away the rest."""
        ages = {}
        for path in self._folder.glob("[!.]*"):
            with contextlib.suppress(FileNotFoundError):
                ages[path] = _age(path)
        kept = [p for p in sorted(ages, key=ages.__getitem__) if ages[p] <= CODE_SECONDS]
        for path in ages.keys() - kept[:_MAX_WAITING]:
            path.unlink(missing_ok=True)
        return [path for path in kept[:_MAX_WAITING] if path.suffix != ".granted"]


def _age(path: Path) -> float:
    return abs(time.time() - path.stat().st_mtime)  # a clock set back must not revive a grant
