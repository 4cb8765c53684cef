"""How paths and states stand in the database. A path is bytes there, as it need not be text."""

import os

import msgspec

from hookd.undo.state import State

pack = msgspec.msgpack.Encoder().encode
unpack = msgspec.msgpack.Decoder(State).decode


def at_or_below(column: str, folder: str) -> tuple[str, tuple[bytes, ...]]:
    """A condition that an index can serve, and its parameters. "0" is the byte after "/"."""
    if not folder:
        return f"({column} < ? OR {column} >= ?)", (b"/", b"0")
    name = os.fsencode(folder)
    return f"({column} = ? OR ({column} > ? AND {column} < ?))", (name, name + b"/", name + b"0")
