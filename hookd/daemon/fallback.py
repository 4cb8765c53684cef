"""Answers one event in a fresh process, when the daemon did not."""

import asyncio
import os

from hookd.daemon.assembly import for_fallback
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.protocol import frame
from hookd.support import files


def answer_once(paths: Paths) -> None:
    data = bytearray()
    while (request := frame.decode_request(data)) is None:
        if not (more := os.read(0, 1 << 20)):
            raise HookdError("--once is for hookd-shim, and expects its frame on stdin")
        data += more

    async def answer() -> None:
        reply = await for_fallback(paths).answer(request, os.getppid(), has_left=lambda: False)
        files.write_all(1, frame.encode_reply(reply))
        os._exit(0)  # without waiting for a thread that a hook gave up on

    asyncio.run(answer())
