"""Warns the user, once, of each secret that a prompt has sent to the model."""

import contextlib
import hashlib
import os
from pathlib import Path

from msgspec.structs import replace

from hookd.dispatch.call import Call, Ruling
from hookd.dispatch.hook import Hook, Severity
from hookd.events import EventKind
from hookd.paths import Paths
from hookd.store.inbox import Note
from hookd.support import files
from hookd.support.redact.certain import secrets_in
from hookd.support.text import encodable
from hookd.support.threads import ThreadPool

_INLINE = 2000
_SEARCHED = 256 << 10  # at each end of a huge prompt
_KEY_BYTES, _DIGEST_BYTES = 32, 4
_MAX_DIGESTS = 4096


class PastedSecrets(Hook):
    name = "pasted_secrets"
    severity = Severity.INFO
    events = frozenset({EventKind.USER_PROMPT_SUBMIT})

    def __init__(self, paths: Paths) -> None:
        self._file = paths.state / "warned"
        self._pool = ThreadPool("looking for secrets", timeout=2)

    async def decide(self, call: Call, ruling: Ruling) -> Ruling:
        prompt = call.event.prompt
        if not call.is_task or call.is_nested or ruling.blocked:  # a blocked prompt is not sent
            return ruling
        if len(prompt) > 2 * _SEARCHED:
            prompt = f"{prompt[:_SEARCHED]}\n{prompt[-_SEARCHED:]}"
        is_short = len(prompt) <= _INLINE
        found = secrets_in(prompt) if is_short else await self._pool.run(secrets_in, prompt)
        if not (found and (kinds := await self._pool.run(_new, self._file, call.chat.id, found))):
            return ruling
        note = Note(text=_warning(kinds), plugin="", occasion="", is_for_user=True)
        return replace(ruling, notes=(*ruling.notes, note))


def _new(file: Path, chat: str, found: dict[str, str]) -> list[str]:
    """The kinds of the secrets that this chat has not been warned of.

    The file is a random key, and then a digest for each warning, too short to give a secret away.
    """
    stored = b""
    with contextlib.suppress(OSError):
        stored = files.read_regular(file, 1 << 20)
    key, known = stored[:_KEY_BYTES] or os.urandom(_KEY_BYTES), stored[_KEY_BYTES:]
    seen = {known[at : at + _DIGEST_BYTES] for at in range(0, len(known), _DIGEST_BYTES)}
    new = {}
    for secret, kind in found.items():
        pasted = encodable(f"{chat}\0{secret}").encode()
        digest = hashlib.blake2b(pasted, key=key, digest_size=_DIGEST_BYTES).digest()
        if digest not in seen:
            new[digest] = kind
    if new:
        with contextlib.suppress(OSError):  # to warn twice is better than not at all
            kept = (known + b"".join(new))[-_MAX_DIGESTS * _DIGEST_BYTES :]
            files.write_atomic(file, key + kept, durable=False)
    return list(new.values())


def _warning(kinds: list[str]) -> str:
    *others, last = dict.fromkeys(kinds)
    named = f"{', '.join(others)} and {last}" if others else last
    what, it = (f"{len(kinds)} secrets ({named})", "them") if kinds[1:] else (named, "it")
    return (
        f"hookd saw {what} in a prompt. The model's provider and the agent's transcript now have"
        f" {it}, so rotate {it}."
    )
