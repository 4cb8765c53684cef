"""The daemon's log: JSON lines that rotate. It never holds commands, prompts or environments."""

import contextlib
import json
import logging.handlers
import os
import traceback
from functools import partialmethod
from io import TextIOWrapper
from pathlib import Path

from hookd.errors import HookdError, describe
from hookd.support import files, redact, timestamps

MAX_LOG_BYTES = 2 << 20


class _PrivateFile(logging.handlers.RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        flags = os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK
        return open(files.open_private(Path(self.baseFilename), flags), "a", encoding="utf-8")

    def handleError(self, record: logging.LogRecord) -> None:
        """A log that cannot be written must not fail what it reports."""


class _Log:
    """Silent until `write_to` is called, so that hookctl can share the daemon's code."""

    _file: _PrivateFile | None = None

    def write_to(self, path: Path) -> None:
        self._file = _PrivateFile(path, maxBytes=MAX_LOG_BYTES, backupCount=2, delay=True)

    def _write(self, level: str, event: str, **facts: object) -> None:
        if self._file:
            line = {"pid": os.getpid(), **_safe(facts), "event": event, "level": level}
            text = json.dumps(line | {"timestamp": timestamps.now()}, default=repr)
            # Opened for each line, so that a log that was deleted begins again.
            with contextlib.suppress(OSError), contextlib.closing(self._file) as file:
                file.handle(logging.makeLogRecord({"msg": text}))

    info = partialmethod(_write, "info")
    warning = partialmethod(_write, "warning")
    error = partialmethod(_write, "error")


log = _Log()


def _safe(facts: dict[str, object]) -> dict[str, object]:
    if isinstance(error := facts.get("error"), OSError | HookdError):
        facts["error"] = describe(error)
    elif isinstance(error, BaseException):
        # The message of a bug may quote the command that set it off; the place is enough.
        facts["error"] = type(error).__name__
        facts["traceback"] = [
            f"{frame.f_code.co_filename}:{line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ][-12:]
    return {key: redact.head(v, 500) if isinstance(v, str) else v for key, v in facts.items()}
