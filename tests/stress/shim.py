"""The real shim, spawned as cheaply as a host could: a million of them must fit in an hour."""

import os
import select
import signal
from typing import NamedTuple

_HOSTS_GIVE_UP_MS = 60_000


class Answer(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes


def run(program, stdin, env):
    """With pipes on all three streams, in a session of its own."""
    source, out, err = os.pipe(), os.pipe(), os.pipe()
    os.write(source[1], stdin)
    os.close(source[1])
    theirs, said = (source[0], out[1], err[1]), {out[0]: b"", err[0]: b""}
    actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(theirs)]
    pid = os.posix_spawn(program, [program], env, file_actions=actions, setpgroup=0)
    for end in theirs:
        os.close(end)
    for end in said:
        waiting = select.poll()
        waiting.register(end, select.POLLIN)
        while (ready := waiting.poll(_HOSTS_GIVE_UP_MS)) and (more := os.read(end, 1 << 14)):
            said[end] += more
        if not ready:
            os.kill(pid, signal.SIGKILL)
            said[end] += b"its pipes were still open after a minute"
        os.close(end)
    return Answer(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), *said.values())
