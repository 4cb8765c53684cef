"""Keeping slow work off the event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, TypeVarTuple

from hookd.errors import HookdError
from hookd.support.log import log

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_tasks: set[asyncio.Task[Any]] = set()


def spawn(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Start a task that nobody needs to await: it is kept alive, and its failure is logged."""
    task = asyncio.get_running_loop().create_task(work)
    _tasks.add(task)
    task.add_done_callback(_finished)
    return task


def _finished(task: asyncio.Task[Any]) -> None:
    _tasks.discard(task)
    error = None if task.cancelled() else task.exception()
    if error and not isinstance(error, ConnectionError):  # clients may leave when they like
        log.warning("background task failed", error=error)


class ThreadPool:
    """Threads for one kind of work, so that a stalled disk holds up that work and no other."""

    def __init__(self, name: str, *, timeout: float, threads: int = 1) -> None:
        self._name = name
        self._timeout = timeout
        self._threads = ThreadPoolExecutor(threads, name)

    def start(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    async def run(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """The result. Past the timeout this raises, but the work is still done."""
        # By hand, because `timeout` around `shield` costs the agent two more turns of the loop.
        loop = asyncio.get_running_loop()
        over = loop.create_future()

        def wake() -> None:
            if not over.done():
                over.set_result(None)

        job = self._threads.submit(work, *arguments)
        job.add_done_callback(lambda _: loop.is_closed() or loop.call_soon_threadsafe(wake))
        alarm = loop.call_later(self._timeout, wake)
        try:
            await over
        finally:
            alarm.cancel()
        if not job.done():
            raise HookdError(f"{self._name} took more than {self._timeout:g} s")
        return job.result()
