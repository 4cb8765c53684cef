"""Failures that hookd expects, as opposed to bugs."""

import errno


class HookdError(Exception):
    """A failure whose message names the cause and the fix, fit to show without a traceback."""


class DocumentError(HookdError):
    """A file that the user wrote cannot be used. The message names the file, line and key."""


class SettingError(HookdError):
    """A well-typed value that is still wrong, such as a pattern that does not compile.

    Whoever read the file adds its name and the line of `key`.
    """

    def __init__(self, key: tuple[str | int, ...], message: str) -> None:
        super().__init__(message)
        self.key = key


def describe(error: BaseException) -> str:
    """One line about any error, for a person."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, HookdError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def explain(error: Exception) -> str:
    """Like `describe`, without the message of a bug, which may quote a user's command."""
    expected = isinstance(error, OSError | HookdError)
    return describe(error) if expected else f"{type(error).__name__}; see the log"


def is_shortage(error: BaseException) -> bool:
    """This process lacked descriptors, memory or the right to fork. Another one may not."""
    lacks = errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN
    return isinstance(error, OSError) and error.errno in lacks
