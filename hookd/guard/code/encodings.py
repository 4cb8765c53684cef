"""Text that a command decodes before it uses it."""

import binascii

from hookd.guard.marks import derived_from


def decode_base64(text: str) -> str:
    try:
        return binascii.a2b_base64(text).decode(errors="replace").replace("\0", "")
    except ValueError:  # Not Base64, or not all known.
        return derived_from(text)
