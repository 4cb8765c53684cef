"""What `hookctl` prints on a terminal of a given width."""

import contextlib
import os
import pty
import re
import subprocess
import termios


def raw_output(home, *arguments, columns=80, env=None):
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, columns))
    env = home.env | {"TERM": "xterm-256color"} | (env or {})
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    shown = b""
    with subprocess.Popen([home.bin / "hookctl", *arguments], env=env, cwd=home.project, **streams):
        os.close(device)
        with contextlib.suppress(OSError):  # Linux ends with EIO
            while chunk := os.read(screen, 65536):
                shown += chunk
    os.close(screen)
    return shown


def lines_on_screen(home, *arguments, columns=80):
    text = raw_output(home, *arguments, columns=columns).decode()
    return [line.rstrip() for line in re.sub(r"\x1b\[[0-9;]*m", "", text).splitlines()]
