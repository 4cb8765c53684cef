"""The process that keeps one `plugin.py` warm: `python -m hookd.plugins.worker FILE SOCKET`."""

import inspect
import os
import signal
import socket
import sys
import threading
import traceback
import types
from concurrent.futures import ThreadPoolExecutor

import msgspec
from msgspec.structs import replace

from hookd.events import Outcome
from hookd.plugins.api import Registered, registered
from hookd.plugins.wire import MAX_ANSWER, Loaded, PluginFunction, Task, TaskResult
from hookd.support.text import encodable

THREADS = 16
_MAX_TEXT = 256 << 10


def main(path: str, descriptor: int) -> None:
    channel = socket.socket(fileno=descriptor)
    channel.set_inheritable(False)
    writing = threading.Lock()

    def send(message: Loaded | TaskResult) -> None:
        line = msgspec.json.encode(message) + b"\n"
        with writing:
            channel.sendall(line)

    def answer(task: Task) -> None:
        try:
            send(_call(registered[task.function], task))
        except BaseException as error:  # sys.exit too
            send(TaskResult(task.id, error=_explain(error, path)))

    try:
        _load(path)
        send(Loaded([PluginFunction(_name(one), one.role, one.declaration) for one in registered]))
    except BaseException as error:
        send(Loaded([], _explain(error, path)))
    # Background calls must not hold up those that an agent waits for, nor entries lose their order.
    awaited, background, journal = map(ThreadPoolExecutor, (THREADS, THREADS, 1))
    for task in map(msgspec.json.Decoder(Task).decode, channel.makefile("rb")):
        (journal if task.entry else awaited if task.awaited else background).submit(answer, task)


def _load(path: str) -> None:
    sys.path.insert(0, os.path.dirname(path))
    module = sys.modules["plugin"] = types.ModuleType("plugin")
    module.__file__ = path
    # Not an import: cached bytecode cannot tell two saves within one second apart.
    with open(path, "rb") as source:
        if not (code := source.read()).strip():
            raise ValueError("the file is empty")  # as it is for an instant during a save
    exec(compile(code, path, "exec"), module.__dict__)


def _name(one: Registered) -> str:
    return getattr(one.function, "__name__", type(one.function).__name__)


def _call(one: Registered, task: Task) -> TaskResult:
    result = one.function(task.event or task.entry)
    if inspect.iscoroutine(result):
        import asyncio

        result = asyncio.run(result)
    if result is None or one.role == "journal":
        return TaskResult(task.id)
    if one.role == "title" and isinstance(result, str):
        return TaskResult(task.id, title=_sendable(result))
    if one.role == "hook" and isinstance(result, Outcome):
        return TaskResult(task.id, _checked(result))
    wanted = "text" if one.role == "title" else "an Outcome, such as hookd.block() makes,"
    raise TypeError(f"{_name(one)} returned {type(result).__name__}; return {wanted} or None")


def _checked(outcome: Outcome) -> Outcome:
    """Here, where a mistake costs one call: what the daemon cannot read would cost the worker."""
    texts = {key: _sendable(getattr(outcome, key)) for key in ("reason", "context", "notice")}
    plain = msgspec.to_builtins(replace(outcome, rule="", **texts), str_keys=True)
    if len(msgspec.json.encode(plain)) > MAX_ANSWER:
        raise ValueError(f"its answer is over {MAX_ANSWER >> 20} MiB")
    return msgspec.convert(plain, Outcome)


def _explain(error: BaseException, path: str) -> str:
    """The error, at the last line of the plugin's own that it passed through."""
    folder = os.path.dirname(path) + os.sep
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in frames]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    own = [f"{file}:{line}" for file, line in places if file.startswith(folder)]
    said = error.msg if isinstance(error, SyntaxError) else error
    return _sendable(f"{own[-1] if own else path}: {type(error).__name__}: {said}")


def _sendable(text: object) -> str:
    return encodable(str(text)[:_MAX_TEXT])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
    os.killpg(0, signal.SIGKILL)
