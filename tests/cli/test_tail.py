import json
import signal
import subprocess

from tests.harness import kiro


def test_tail_outlasts_the_daemon_and_misses_nothing_of_the_next(warm):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([warm.bin / "hookctl", "tail", "--json"], env=warm.env, **pipes) as tail:
        try:
            assert b"Following" in tail.stderr.readline()
            for command, end in (("ls one", warm.kill), ("ls two", lambda: warm.ctl("stop"))):
                end()
                assert b"Waiting" in tail.stderr.readline()
                tail.send_signal(signal.SIGSTOP)  # so that the event comes before it is back
                warm.start()
                warm.shim(kiro.shell(command))
                tail.send_signal(signal.SIGCONT)
                assert json.loads(tail.stdout.readline())["detail"] == command
                assert b"again" in tail.stderr.readline()
        finally:
            tail.kill()


def test_tail_says_so_if_there_is_no_daemon_to_begin_with(home):
    done = home.ctl("tail")
    assert done.returncode == 1
    assert "not running" in done.stderr
