"""The shim that agents run: a copy that stays in place while an upgrade replaces the installation.

Beside it lie a link to the installation's `hookd`, and the file that makes the shim wait for that.
"""

import contextlib
import io
import os
import shlex
import sys
from pathlib import Path

from hookd import relay
from hookd.paths import Paths
from hookd.support import files

_UPGRADE_SECONDS = b"45\n"  # two digits; hosts give up at 60
_PYTHON_SCRIPT = """\
#!/bin/sh
[ ! -x {python} ] || exec {python} -IS "$0" "$@"
umask 077; exec 2>/dev/null
echo "$(date -u +%Y-%m-%dT%H:%M:%SZ) the shim's Python is gone" >> {unguarded}
[ "$(grep -cF {events})" = 0 ] || echo {outage}
exit 0
"""
_PYTHON_SHIM = (
    *("__init__", "version", "relay", "paths", "protocol/__init__", "protocol/frame"),
    *("support/__init__", "support/files", "support/locks", "support/system"),
)


def is_ours(paths: Paths) -> bool:
    """Whether it leads to this installation."""
    return os.path.realpath(paths.launcher / "hookd") == os.path.realpath(relay.program("hookd"))


def is_current(paths: Paths) -> bool:
    return is_ours(paths) and not _outdated(paths)


def waits(paths: Paths) -> bool:
    """A shim that has waited in vain does not do so again."""
    return (paths.launcher / relay.UPGRADE_WAIT).exists()


def update(paths: Paths) -> None:
    """Each file is replaced in one step, so no event finds it missing."""
    files.make_private_folder(paths.launcher)
    if not is_ours(paths):
        (link := paths.launcher / f".hookd-{os.getpid()}.tmp").symlink_to(relay.program("hookd"))
        link.replace(paths.launcher / "hookd")
    for path, content in _outdated(paths).items():
        files.write_atomic(path, content, mode=0o700 if path == paths.shim else 0o600)


def remove(paths: Paths) -> None:
    for name in (paths.shim.name, "hookd", relay.UPGRADE_WAIT):
        (paths.launcher / name).unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        for folder in (paths.launcher, *paths.launcher.parents[:2]):
            folder.rmdir()


def _outdated(paths: Paths) -> dict[Path, bytes]:
    wanted = {paths.shim: _shim(paths), paths.launcher / relay.UPGRADE_WAIT: _UPGRADE_SECONDS}
    return {
        path: content
        for path, content in wanted.items()
        if content and (not path.is_file() or path.read_bytes() != content)
    }


def _shim(paths: Paths) -> bytes:
    """Empty while an installer is replacing it."""
    try:
        installed = relay.program("hookd-shim").read_bytes()
    except FileNotFoundError:
        return b""
    return _python_shim(paths) if installed.startswith(b"#!") else installed


def _python_shim(paths: Paths) -> bytes:
    """With its modules zipped in, for the Python that the installation was made from."""
    import zipfile

    start = _PYTHON_SCRIPT.format(
        python=shlex.quote(getattr(sys, "_base_executable", sys.executable)),
        unguarded=shlex.quote(str(paths.unguarded)),
        events=" ".join(f"-e {shlex.quote(event)}" for event in relay.TAKES_PLAIN_TEXT),
        outage=shlex.quote(relay.OUTAGE),
    )
    script = io.BytesIO(os.fsencode(start))
    with zipfile.ZipFile(script, "a") as archive:
        archive.writestr(zipfile.ZipInfo("__main__.py"), "from hookd.relay import main\nmain()\n")
        for module in _PYTHON_SHIM:
            source = (paths.package / f"{module}.py").read_bytes()
            archive.writestr(zipfile.ZipInfo(f"hookd/{module}.py"), source)
    return script.getvalue()
