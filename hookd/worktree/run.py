"""Running git so that it takes no lock, and runs nothing that a repository has set up."""

import os
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from hookd.errors import HookdError

A = TypeVar("A")
B = TypeVar("B")

_SAFE = "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"
_SECONDS = 10
# A partial clone would else fetch what it lacks.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class _Process(subprocess.Popen[bytes]):
    def wait(self, timeout: float | None = None) -> int:
        """Git has closed its pipes, and so is ending. A timeout would poll, for 1 ms or more."""
        return super().wait()


def git(
    folder: str, *arguments: str, input: bytes = b"", index: str = "", seconds: float = _SECONDS
) -> "subprocess.CompletedProcess[bytes]":
    """`index` is a file to use for the repository's. Raises HookdError if git cannot run."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= _OFFLINE | ({"GIT_INDEX_FILE": index} if index else {})
    command, pipe = ["git", "-C", folder, *_SAFE, *arguments], subprocess.PIPE
    try:
        process = _Process(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env)
    except FileNotFoundError:
        raise HookdError("git is not installed") from None
    with process:
        try:
            stdout, stderr = process.communicate(input, seconds)
        except subprocess.TimeoutExpired:
            raise HookdError(f"git took more than {seconds:g} s") from None
        finally:
            process.kill()
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def at_once(first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
    """For two questions that mostly wait. Both are over when this returns or raises."""
    with ThreadPoolExecutor(1, "git") as pool:
        other = pool.submit(second)
        return first(), other.result()
