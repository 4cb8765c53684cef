"""One question as an allowance, and how much of that may be written down."""

import hashlib
import os

from msgspec import Struct, json
from msgspec.structs import replace

from hookd.config.allow import Allowed
from hookd.paths import Paths
from hookd.support import keys, redact
from hookd.support.text import escaped, printable

_MAX_TEXT = 1000
_MAX_EXCERPT = 200
_MAX_SEARCHED = 10_000


class Remedy(Struct, frozen=True):
    exact: Allowed
    """It may hold secrets, so it stays in memory."""
    paths: Paths
    call: str = ""
    """The command line, or the tool's arguments."""
    parts: tuple[str, ...] = ()
    """What `exact` is made of. It may be shown only if the call shows all of these."""

    def stored(self) -> Allowed | None:
        """Fit for the audit log and the settings. None if that takes a key, and there is none."""
        shown = exact = self.exact
        seen = redact.head(self.call, _MAX_SEARCHED) if self.parts else ""
        if not all(part in seen for part in self.parts):
            command, given = ("", self.call) if exact.tool else (self.call, "")
            shown = replace(exact, command=command, input=given)
        command, path, given = map(_shown, (shown.command, shown.path, shown.input))
        shown = replace(shown, command=command, path=path, input=given)
        if shown == exact:
            return exact
        return replace(shown, digest=digest) if (digest := self._digest()) else None

    def _digest(self) -> str:
        """Keyed, since settings get published and a password could be guessed from a plain one."""
        paths = self.paths
        # A key that the audit log has used and lost is for the log to put back.
        get = keys.read if os.path.exists(paths.audit_head) else keys.current
        try:
            secret = get(paths.audit_key)
        except OSError:
            secret = None
        if secret is None:
            return ""
        text = json.encode([self.exact.command, self.exact.path, self.exact.input])
        return hashlib.blake2b(text, key=secret, person=b"allowance", digest_size=16).hexdigest()


def _shown(text: str) -> str:
    if len(text) <= _MAX_TEXT and len(shown := escaped(redact.redact(text))) <= _MAX_TEXT:
        return shown
    return printable(redact.head(text, _MAX_EXCERPT))
