"""Stand-ins for what only running a command would tell.

Words stay plain strings, with Unicode noncharacters in the gaps. A gap then survives being joined,
split, piped or read again as a script: `sh -c "rm -r $dir/out"` needs no special case.
"""

from hookd.support.text import encodable

UNKNOWN = "\ufdd0"
"""Any text, even none."""
SOME = "\ufdd1"
"""Some of the names in a folder, picked by a filter."""
EVERY = "\ufdd2"
"""Everything below a folder, as an unfiltered `find` lists it."""
DOWNLOAD = "\ufdd3"
"""Follows UNKNOWN in text that came from the network."""
DAEMON = "\ufdd4"
"""Follows UNKNOWN in text that may hold hookd's process id."""
UNTRACKED = "\ufdd5"
"""Comes before EVERY in a list of the files that git does not track."""
TEMPORARY = "tmp.XXXXXXXXXX"
"""The name of what `mktemp` and its kin make."""

_LEGIBLE = str.maketrans(
    {UNKNOWN: "…", SOME: "…", EVERY: "**", DOWNLOAD: "", DAEMON: "", UNTRACKED: ""}
)


def derived_from(text: str) -> str:
    """Unknown text that remembers where `text` came from."""
    return UNKNOWN + (DOWNLOAD if DOWNLOAD in text else "") + (DAEMON if DAEMON in text else "")


def legible(text: str) -> str:
    """`text` for a person to read, and safe to encode."""
    return text if text.isascii() else encodable(text.translate(_LEGIBLE))
