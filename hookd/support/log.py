"""The daemon's log: JSON lines that rotate. It never holds commands, prompts or environments."""

import contextlib
import os
import sys
import threading
import traceback
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from hookd.errors import HookdError, describe
from hookd.support import redact
from hookd.support.linefile import LineFile

MAX_LOG_BYTES = 2 << 20


class _RotatingFile:
    """What structlog writes to. A log that cannot be written must not fail what it reports."""

    def __init__(self, path: Path) -> None:
        self._file = LineFile(path)
        self._lock = threading.Lock()

    def info(self, line: str) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._file.append(line.encode())
            if self._file.size > MAX_LOG_BYTES:
                self._rotate()

    def _rotate(self) -> None:
        path = self._file.path
        with contextlib.suppress(FileNotFoundError):
            os.replace(f"{path}.1", f"{path}.2")
        os.replace(path, f"{path}.1")

    warning = error = info


class _Log:
    """Silent until `write_to` is called, so that hookctl can share the daemon's code."""

    def __init__(self) -> None:
        self._path: Path | None = None
        self._logger: Any = None

    def write_to(self, path: Path) -> None:
        if path != self._path:
            self._path, self._logger = path, None

    def info(self, event: str, **facts: object) -> None:
        self._write("info", event, facts)

    def warning(self, event: str, **facts: object) -> None:
        self._write("warning", event, facts)

    def error(self, event: str, **facts: object) -> None:
        self._write("error", event, facts)

    def _write(self, level: str, event: str, facts: dict[str, object]) -> None:
        if self._path:
            self._logger = self._logger or _build_logger(self._path)
            getattr(self._logger, level)(event, **facts)


log = _Log()


def _build_logger(path: Path) -> Any:
    # structlog imports Rich if it can, for a console renderer that would cost the daemon 5 MB.
    hidden = sys.modules.setdefault("rich", None) is None  # type: ignore[arg-type]
    try:
        import structlog
    finally:
        if hidden:
            sys.modules.pop("rich", None)
    processors: list[Any] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _make_safe,
        structlog.processors.JSONRenderer(),
    ]
    return structlog.BoundLogger(_RotatingFile(path), processors, {"pid": os.getpid()})


def _make_safe(_: object, __: str, record: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    if isinstance(error := record.get("error"), OSError | HookdError):
        record["error"] = describe(error)
    elif isinstance(error, BaseException):
        # The message of a bug may quote the command that set it off; the place is enough.
        record["error"] = type(error).__name__
        record["traceback"] = [
            f"{frame.f_code.co_filename}:{line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ][-12:]
    for key, value in record.items():
        if isinstance(value, str):
            record[key] = redact.head(value, 500)
    return record
