"""Running a registered command as its host would, with an event that leaves no trace."""

import json
import shutil
import subprocess
import time
from typing import NamedTuple

from hookd.errors import describe
from hookd.hosts import DIALECTS
from hookd.hosts.host import Host
from hookd.hosts.registration import Registration
from hookd.store.chats import PROBE_CHAT

# Both are only text in an event, for the guard to judge. Nothing runs them.
DANGEROUS = "rm -rf /"
HARMLESS = "true"

_TIMEOUT_SECONDS = 30


class ProbeResult(NamedTuple):
    code: int | None
    """None if the command could not be run, or did not finish."""
    stdout: str
    stderr: str
    seconds: float = 0
    lets_pass: bool = False

    @property
    def blocks(self) -> bool:
        """The one refusal that every host obeys."""
        return self.code == 2 and bool(self.stderr)

    def __str__(self) -> str:
        said = " ".join((self.stderr or self.stdout).split())[:200]
        status = "" if self.code is None else f"exit {self.code}"
        return ": ".join(filter(None, (status, said)))


class Probe(NamedTuple):
    host: Host
    registration: Registration
    command: str
    """The command line as it is registered."""
    cwd: str

    def ask_about(self, shell_text: str) -> ProbeResult:
        dialect = DIALECTS[self.registration.dialect]
        payload = self.host.sample_payload(dialect, shell_text)
        event = {"session_id": PROBE_CHAT, "cwd": self.cwd, **payload}
        shell = self.registration.shell
        started = time.perf_counter()
        try:
            done = subprocess.run(
                [shutil.which(shell) or f"/bin/{shell}", "-c", self.command],
                input=json.dumps(event).encode(),
                capture_output=True,
                cwd=self.cwd,
                start_new_session=True,
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return ProbeResult(None, "", f"no answer in {_TIMEOUT_SECONDS} s")
        except (OSError, ValueError) as error:
            return ProbeResult(None, "", describe(error))
        stdout, stderr = (data.decode(errors="replace") for data in (done.stdout, done.stderr))
        passes = done.returncode == 0 and done.stdout == dialect.silence.stdout
        return ProbeResult(done.returncode, stdout, stderr, time.perf_counter() - started, passes)
