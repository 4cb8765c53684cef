"""The `hookd` executable. It imports little until it knows that it has work to do."""

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Iterator

from hookd.errors import HookdError, describe
from hookd.paths import Paths
from hookd.version import __version__

_USAGE = """\
usage: hookd [--version]

Runs the hook daemon in the foreground, until SIGTERM or Ctrl-C. SIGHUP reloads its settings.
You rarely need this: the shim starts the daemon, and `hookctl` steers it."""


def main() -> None:
    paths = Paths()
    # An agent that ignores this signal hands that down, and every hook would seem to exit 0.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        match sys.argv[1:]:
            case []:
                _serve(paths, detached=False)
            case ["--detached"]:  # the shim waits for this process to close its stdout
                _serve(paths, detached=True)
            case ["--once"]:  # the shim's fallback: one frame on stdin, its reply on stdout
                with _importing():
                    from hookd.daemon.fallback import answer_once
                answer_once(paths)
            case ["--check"]:  # a daemon asks this of its successor, before it makes way
                import hookd.daemon.lifecycle  # noqa: F401
            case ["--version"]:
                print(f"hookd {__version__}")
            case ["--help" | "-h"]:
                print(_USAGE)
            case _:
                print(_USAGE, file=sys.stderr)
                sys.exit(2)
    except (HookdError, OSError) as error:
        if sys.argv[1:] == ["--detached"]:
            os.write(1, describe(error).encode(errors="replace"))  # for `hookctl start` to show
        sys.exit(f"hookd: {describe(error)}")
    except KeyboardInterrupt:
        sys.exit(130)


@contextlib.contextmanager
def _importing() -> Iterator[None]:
    """What modules make lives for ever. Searching it for garbage takes a tenth of the start."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def _serve(paths: Paths, *, detached: bool) -> None:
    from hookd.daemon.instance import Instance
    from hookd.service import managers

    if detached:
        managers.forget_inherited_manager()
        if managers.start_through_manager(paths):
            return
    instance = Instance(paths, managers.inherited_socket())
    if managers.was_started_as_the_service():
        instance.stop_unmanaged_daemon()
    instance.take_lock()

    with _importing():
        from hookd.daemon.lifecycle import run
    run(paths, instance, detached=detached)
    os._exit(0)  # a thread that is stuck on a dead disk must not keep the lock
