"""Answers one event in a fresh process, when the daemon did not."""

import asyncio
import os

from hookd.daemon.assembly import for_fallback
from hookd.daemon.upgrade import Installation
from hookd.errors import HookdError
from hookd.paths import Paths
from hookd.protocol import frame
from hookd.support import files
from hookd.support.log import log

_HEARTBEAT_SECONDS = 1


def answer_once(paths: Paths) -> None:
    installation, data = Installation(paths.package), bytearray()
    while (request := frame.decode_request(data)) is None:
        if not (more := os.read(0, 1 << 20)):
            raise HookdError("--once is for hookd-shim, and expects its frame on stdin")
        data += more

    async def answer() -> None:
        try:
            dispatcher = for_fallback(paths, installation.is_changing)
            reply = asyncio.create_task(dispatcher.answer(request, os.getppid(), lambda: False))
            while (await asyncio.wait([reply], timeout=_HEARTBEAT_SECONDS))[1]:
                files.write_all(1, frame.STILL_WORKING)
            files.write_all(1, frame.encode_reply(reply.result()))
        except ConnectionError:
            pass  # the shim has left, or is to try again
        except Exception as error:
            log.error("the fallback failed", error=error)
        finally:
            os._exit(0)  # without waiting for a thread that a hook gave up on

    asyncio.run(answer())
