import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from hookd.service import control


def test_a_daemon_that_dies_in_mid_answer_is_not_running(home):
    paths = home.paths
    paths.state.mkdir(parents=True)

    def answer_half():
        connection, _ = server.accept()
        with connection:
            connection.recv(4096)
            connection.sendall(b'{"jsonrpc": "2.0", "id": 1, "res')

    with socket.socket(socket.AF_UNIX) as server, ThreadPoolExecutor(1) as thread:
        server.settimeout(15)
        server.bind(str(paths.socket))
        server.listen()
        answering = thread.submit(answer_half)
        with pytest.raises(control.NotRunning):
            control.call(paths, "status")
        answering.result()
