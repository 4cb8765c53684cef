"""The daemon from start to finish: serve, do the housekeeping, drain."""

import asyncio
import contextlib
import gc
import os
import signal
import sys

import uvloop

from hookd import relay
from hookd.daemon.assembly import for_daemon
from hookd.daemon.instance import Instance
from hookd.daemon.methods import Methods, review_chats
from hookd.daemon.server import Server
from hookd.daemon.upgrade import InstalledCode, successor_can_start
from hookd.daemon.watcher import Watcher
from hookd.install import launcher
from hookd.paths import Paths
from hookd.service.managers import Supervisor
from hookd.support import memory
from hookd.support.log import log
from hookd.support.threads import spawn
from hookd.version import __version__

# Seconds between rounds of housekeeping, and between refreshes, which sync what was written and
# make up for a deaf watcher.
_BUSY_PACE = 1, 15
_IDLE_PACE = 2, 60
_DRAIN_SECONDS = 2
_UPGRADED = "upgraded"


def run(paths: Paths, instance: Instance, *, detached: bool) -> None:
    os.chdir("/")
    # While a thread computes, the loop waits this long for each turn; the default is 5 ms.
    sys.setswitchinterval(0.0002)
    memory.free_large_blocks()

    async def main() -> None:
        await Daemon(paths, instance).serve(detached=detached)

    # Not uvloop.run, which would wait for tasks and threads that draining has given up on.
    uvloop.new_event_loop().run_until_complete(main())


class Daemon:
    def __init__(self, paths: Paths, instance: Instance) -> None:
        self._paths = paths
        self._instance = instance
        self._loop = asyncio.get_running_loop()
        self._supervisor = Supervisor()
        self._code = InstalledCode(paths.package)
        self._dispatcher = for_daemon(paths, self._code.is_changing)
        methods = Methods(self._dispatcher, self._supervisor.name)
        self._server = Server(self._dispatcher.answer, methods.serve_rpc)
        due = self._dispatcher.refresh_due
        self._watcher = Watcher(lambda: self._loop.call_soon_threadsafe(due.set))
        self._has_updated_launcher = False
        self._stopping: asyncio.Future[str] = self._loop.create_future()

    async def serve(self, *, detached: bool) -> None:
        self._loop.set_exception_handler(
            lambda _, context: log.error("event loop error", error=context.get("exception"))
        )
        self._loop.add_signal_handler(signal.SIGTERM, self._stop, "SIGTERM")
        self._loop.add_signal_handler(signal.SIGINT, self._stop, "SIGINT")
        self._loop.add_signal_handler(
            signal.SIGHUP, lambda: spawn(self._dispatcher.reload(force=True))
        )
        self._server.listen_on(self._instance.listen())
        if not self._instance.has_socket():
            self._listen_anew()
        self._supervisor.notify("READY=1")
        if detached:
            _close_stdio()
        gc.freeze()  # what exists now lives for ever, so collections need not visit it

        chores = [spawn(self._housekeeping()), spawn(self._follow_files()), spawn(self._ping())]
        reason = await self._stopping
        for chore in chores:
            chore.cancel()
        await self._shut_down(reason)

    def _stop(self, reason: str) -> None:
        if not self._stopping.done():
            self._stopping.set_result(reason)

    async def _ping(self) -> None:
        """Apart from housekeeping, which may wait for a plugin longer than the watchdog would."""
        while period := self._supervisor.watchdog_seconds:
            self._supervisor.notify("WATCHDOG=1")
            await asyncio.sleep(period)

    async def _housekeeping(self) -> None:
        dispatcher, since_refresh = self._dispatcher, 0
        while True:
            is_busy = dispatcher.activity.unsaved or dispatcher.problems.exist()
            pause, between_refreshes = _BUSY_PACE if is_busy else _IDLE_PACE
            await asyncio.sleep(pause)
            is_due = since_refresh + pause >= between_refreshes
            since_refresh = 0 if is_due else since_refresh + pause
            if is_due or dispatcher.settings.is_stale():
                dispatcher.refresh_due.set()
            try:
                self._check_ownership()
                self._server.sweep()
                await review_chats(dispatcher)
                if self._code.was_replaced(thorough=is_due):
                    await self._make_way(is_due=is_due)
            except Exception as error:
                log.warning("housekeeping failed", error=error)

    def _check_ownership(self) -> None:
        if not self._paths.kiro.exists():
            self._stop("the Kiro home is gone")
        elif self._instance.is_superseded():
            self._stop("another daemon took over")
        elif not self._instance.has_socket():
            self._listen_anew()

    def _listen_anew(self) -> None:
        log.warning("the socket was deleted; listening anew")
        self._server.listen_on(self._instance.listen())

    async def _make_way(self, *, is_due: bool) -> None:
        """Until the new code works, the old is the only guard that there is."""
        is_settled = self._code.is_settled()
        if is_settled and not self._paths.package.exists():
            self._stop("uninstalled")
        elif (is_due or not is_settled) and await asyncio.to_thread(successor_can_start):
            self._stop(_UPGRADED)
        elif is_settled:
            why = "the installed hookd cannot start, so the earlier one still answers; reinstall it"
            self._dispatcher.problems.report("upgrade", why)

    async def _follow_files(self) -> None:
        dispatcher = self._dispatcher
        await asyncio.sleep(0.02)  # the event that started the daemon goes first
        log.info("started", version=__version__, manager=self._supervisor.name)
        dispatcher.problems.resolve("upgrade")
        while True:
            await dispatcher.refresh_due.wait()
            try:
                await self._refresh()
            except Exception as error:
                dispatcher.refresh_due.clear()
                log.warning("housekeeping failed", error=error)

    async def _refresh(self) -> None:
        dispatcher = self._dispatcher
        await dispatcher.reload()
        dispatcher.refresh_due.clear()
        if self._paths.kiro.exists():  # while it is being deleted, writing would bring parts back
            await dispatcher.refresh()
            dispatcher.activity.save()
            await asyncio.to_thread(self._watcher.watch, dispatcher.watched())
            await asyncio.to_thread(memory.free_gaps)
            await asyncio.to_thread(self._keep_launcher)

    def _keep_launcher(self) -> None:
        """Brings agents' shim up to this version, and has it wait for the next upgrade again."""
        is_due = not self._has_updated_launcher or not launcher.waits(self._paths)
        if is_due and launcher.is_ours(self._paths) and not self._code.is_changing():
            self._has_updated_launcher = True
            launcher.update(self._paths)

    async def _shut_down(self, reason: str) -> None:
        self._supervisor.notify("STOPPING=1")
        self._watcher.close()
        await self._dispatcher.finish()
        # In this order, no shim finds a socket that nobody will answer.
        ours = self._instance.withdraw_socket()
        self._server.stop_listening(answer_queued=ours)
        await self._server.drain(_DRAIN_SECONDS)
        if self._paths.kiro.exists():
            await self._dispatcher.close()
            log.info("stopped", reason=reason)
        self._instance.release()
        if reason == _UPGRADED and not self._supervisor.name:  # a manager starts its own
            with contextlib.suppress(OSError):
                relay.launch_daemon(timeout=0)


def _close_stdio() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
