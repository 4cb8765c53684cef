"""Being the only daemon: the lock, and the socket that goes with it."""

import contextlib
import socket
import stat
from pathlib import Path

from hookd import relay
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.service import control
from hookd.service.lock import DaemonLock
from hookd.support import files, system
from hookd.support.locks import wait_for

_LOCK_SECONDS = 15  # longer than a predecessor takes to drain
_BACKLOG = 1024


class Instance:
    def __init__(self, paths: Paths, inherited: socket.socket | None) -> None:
        self._paths = paths
        self._lock = DaemonLock(paths)
        self._inherited = inherited
        # The manager goes on handing down its socket after the socket's name was deleted.
        self._is_activated = inherited is not None and _leads_to(paths.socket, inherited)
        self._socket_inode = _inode(paths.socket) if self._is_activated else None
        self._owns_socket_file = False

    def stop_unmanaged_daemon(self) -> None:
        """End a daemon that the shim started while the manager was out of reach, as over ssh."""
        if self._is_activated:
            return  # it has lost the socket to the manager, and so leaves by itself
        with contextlib.suppress(HookdError):
            status = control.call(self._paths, "status", seconds=2)
            if not status["manager"]:
                control.end_process(status["pid"])

    def take_lock(self) -> None:
        """Wait out a predecessor that is leaving, or a rival that is starting."""

        def take() -> bool:
            if self._lock.try_to_take():
                return True
            # An inherited socket accepts connections whether or not anyone serves it. So does
            # a killed daemon's, which like its lock lasts until its last thread has left the disk.
            is_served = not self._is_activated and relay.is_served(self._paths.socket)
            if is_served and (pid := self._lock.holder()) and system.process(pid):
                raise HookdError(f"already running (pid {pid})")
            return False

        if not wait_for(take, _LOCK_SECONDS):
            raise HookdError(f"pid {self._lock.holder()} holds the lock; run `hookctl restart`")

    def listen(self) -> socket.socket:
        listener, self._inherited = self._inherited or self._bind(), None
        listener.setblocking(False)
        return listener

    def has_socket(self) -> bool:
        return self._socket_inode is not None and _inode(self._paths.socket) == self._socket_inode

    def is_superseded(self) -> bool:
        """Whether files were deleted from under this daemon and another has taken its place."""
        if not self._lock.is_intact() and not self._lock.try_to_take():
            return True
        return not self.has_socket() and relay.is_served(self._paths.socket)

    def withdraw_socket(self) -> bool:
        """Remove the socket's name. False if it is the service manager's, which keeps it."""
        if self._owns_socket_file and self.has_socket():
            with contextlib.suppress(OSError):
                self._paths.socket.unlink()
        return self._owns_socket_file

    def release(self) -> None:
        self._lock.release()

    def _bind(self) -> socket.socket:
        path = self._paths.socket
        if relay.is_served(self._paths.socket):
            raise HookdError(f"another program serves {path}; set HOOKD_SOCKET to a free path")
        if (
            path.exists()
            and not stat.S_ISSOCK(path.stat().st_mode)
            and path.parent != self._paths.state
        ):
            raise HookdError(f"{path} is not a socket; set HOOKD_SOCKET to a free path")
        files.make_private_folder(path.parent)
        with contextlib.suppress(OSError):
            self._paths.state.chmod(0o700)
        path.unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        try:
            with system.socket_address(path) as address:
                listener.bind(address)
            path.chmod(0o600)  # before anyone can connect
            listener.listen(_BACKLOG)
        except OSError:
            listener.close()
            raise
        self._socket_inode, self._owns_socket_file = _inode(path), True
        return listener


def _leads_to(path: Path, listener: socket.socket) -> bool:
    """A listening socket's "peer" is the process that made it listen."""
    try:
        with relay.connect(path, timeout=0.1) as connection:
            return system.peer(connection) == system.peer(listener)
    except OSError as error:
        return isinstance(error, BlockingIOError)  # a full queue, as only the manager's has now


def _inode(path: Path) -> int | None:
    return found[0] if (found := files.stamp(path)) else None
