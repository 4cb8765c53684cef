"""`make test-clients`: install the pinned agents, then run the checks cut off from everything.

Arguments go to pytest. The checks' files are not named test_*, so `make test` passes them by.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

from tests.clients import packages

# A scratch home does not stop the clients from reading these.
SYSTEM_SETTINGS = [
    f"/etc/{name}" for name in ("claude-code", "codex", "gemini-cli", "github-copilot", "opencode")
]
INSIDE = "--inside"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def outside(arguments):
    if missing := [name for name in ("node", "npm", "unshare") if not shutil.which(name)]:
        sys.exit(f"test-clients needs Linux with: {', '.join(missing)}")
    if found := [folder for folder in SYSTEM_SETTINGS if os.path.exists(folder)]:
        sys.exit(f"test-clients would pick up this machine's settings in: {', '.join(found)}")
    namespaces = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
    if subprocess.run([*namespaces, "true"]).returncode:
        sys.exit("test-clients needs user namespaces, and does not run without them")
    packages.install()
    clean = ["env", "-i", "PATH=/usr/bin:/bin", "LANG=C.UTF-8", f"NODE={packages.node()}"]
    command = [*namespaces, *clean, sys.executable, "-m", "tests.clients", INSIDE, *arguments]
    return subprocess.run(command).returncode


def inside(arguments):
    """The namespace's first process. When it exits, so does whatever a check left running."""
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    checks = ["-o", "python_files=check_*.py", Path(__file__).parent]
    unprivileged = ["unshare", "--map-user=1000", "--map-group=1000"]
    pytest = subprocess.Popen([*unprivileged, sys.executable, "-m", "pytest", *checks, *arguments])
    while True:  # orphans become ours to reap
        pid, status = os.wait()
        if pid == pytest.pid:
            return os.waitstatus_to_exitcode(status)


sys.exit(inside(sys.argv[2:]) if sys.argv[1:2] == [INSIDE] else outside(sys.argv[1:]))
