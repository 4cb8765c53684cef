"""Stand-ins for systemctl and launchctl, which really run what the installed files describe."""

import plistlib
import shlex
import socket
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

from tests.harness.home import write

CLIENT = """#!{python} -IS
import socket, sys
with socket.socket(socket.AF_UNIX) as manager:
    manager.connect({address!r})
    manager.sendall(" ".join(sys.argv[1:]).encode() + b"\\n")
    status, _, said = manager.makefile().read().partition(" ")
print(said, file=sys.stdout if status == "0" else sys.stderr)
sys.exit(int(status))
"""


class Refusal(Exception):
    pass


class Manager:
    def __init__(self, home):
        self.home = home
        self.calls = []
        self.refuses = None
        """A verb that fails; "" for all of them, as when the manager is out of reach."""
        self.daemon = None
        address = str(home.scratch / "manager.sock")
        folder = home.scratch / "manager"
        for name in ("systemctl", "launchctl"):
            client = CLIENT.format(python=sys.executable, address=address)
            write(folder / name, client if name == self.program else "#!/bin/sh\nexit 1\n")
            (folder / name).chmod(0o755)
        home.env["PATH"] = f"{folder}:{home.env['PATH']}"
        self.server = socketserver.UnixStreamServer(address, self._serve)

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
        self.end_daemon()

    def _serve(self, connection, *_):
        with connection.makefile() as lines:
            verb, *words = lines.readline().removeprefix("--user ").split()
        self.calls.append(" ".join([verb, *words]))
        try:
            if self.refuses in ("", verb):
                raise Refusal(f"no {verb} today")
            connection.sendall(f"0 {self.carry_out(verb, words) or ''}".encode())
        except Refusal as refusal:
            connection.sendall(f"1 {refusal}".encode())

    def is_running(self):
        return self.daemon is not None and self.daemon.poll() is None

    def launch(self, command, env, stdin=subprocess.DEVNULL):
        own = {"HOME": str(self.home.root), "PATH": "/usr/bin:/bin"}
        self.daemon = subprocess.Popen(command, env=own | env, stdin=stdin, cwd="/")

    def end_daemon(self):
        if self.is_running():
            self.daemon.terminate()
            self.daemon.wait(20)


class Systemd(Manager):
    name, program, flags = "systemd", "systemctl", ()
    listener = None

    def carry_out(self, verb, units):
        folder = self.home.paths.systemd_units
        if missing := [unit for unit in units if not (folder / unit).exists()]:
            raise Refusal(f"Unit {missing[0]} not found.")
        if verb == "show-environment":
            return f"HOME={self.home.root}"
        for unit in units:
            link = folder / f"{self._values(unit, 'WantedBy')[0]}.wants" / unit
            if verb == "enable" and not link.is_symlink():
                link.parent.mkdir(exist_ok=True)
                link.symlink_to(folder / unit)
            elif verb == "disable" and link.is_symlink():
                link.unlink()
                link.parent.rmdir()
        if verb in ("stop", "restart"):
            self.end_daemon()
        if verb == "stop" and "hookd.socket" in units and self.listener:
            Path(self.listener.getsockname()).unlink(missing_ok=True)
            self.listener = self.listener.close()
        if verb == "start" and "hookd.socket" in units and not self.listener:
            self._listen(Path(self._values("hookd.socket", "ListenStream")[0]))
        if verb in ("start", "restart") and not self.is_running():
            self._start()
        return None

    def log_in(self):
        self.carry_out("start", ["hookd.socket", "hookd.service"])

    def _values(self, unit, key):
        lines = (self.home.paths.systemd_units / unit).read_text().splitlines()
        found = [line.partition("=")[2] for line in lines if line.startswith(f"{key}=")]
        return [value.replace("%%", "%") for value in found]

    def _listen(self, path):
        path.unlink(missing_ok=True)
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(path))
        path.chmod(0o600)
        self.listener.listen()

    def _start(self):
        command = shlex.split(self._values("hookd.service", "ExecStart")[0])
        settings = map(shlex.split, self._values("hookd.service", "Environment"))
        env = dict(setting.split("=", 1) for (setting,) in settings)
        if not self.listener:
            return self.launch(command, env)
        hand_over = 'export LISTEN_PID=$$ LISTEN_FDS=1; exec "$@" 3<&0 </dev/null'
        return self.launch(["/bin/sh", "-c", hand_over, "-", *command], env, self.listener)

    def __exit__(self, *_):
        super().__exit__()
        if self.listener:
            self.listener.close()


class Launchd(Manager):
    name, program, flags = "launchd", "launchctl", ("--service",)
    job = None

    def log_in(self):
        self.carry_out("bootstrap", ["gui", str(self.home.paths.launchd_plist)])

    def carry_out(self, verb, words):
        if verb == "print":
            return
        if (verb == "bootstrap") == (self.job is not None):
            raise Refusal("already loaded" if self.job else "Could not find service")
        if verb == "bootstrap":
            self.job = plistlib.loads(Path(" ".join(words[1:])).read_bytes())
        elif not words[-1].endswith(f"/{self.job['Label']}"):
            raise Refusal("Could not find service")
        if verb == "bootout" or "-k" in words:
            self.end_daemon()
        if verb == "bootout":
            self.job = None
        elif not self.is_running():
            self.launch(self.job["ProgramArguments"], self.job["EnvironmentVariables"])
