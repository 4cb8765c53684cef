"""What zsh, the shell of a Mac, adds to the expansion of a word."""

import os
import re

from hookd.guard.marks import SOME

# These pick by kind, or only sort. As with `find -type`, that leaves nearly everything.
_WIDE = r"[-^,./*DNMTFUGrwxn]|[oO][nLlamcdN]"
# By age, size or place in the list, or only links and the like.
_NARROW = r"[amcL][A-Za-z]?[-+]?\d++|\[[-\d,]++\]|[@=p%]"
# After one of these signs, the parentheses are bash's extended glob.
_QUALIFIERS = re.compile(rf"(?<=[^!@+?])\((?:#q)?((?>{_NARROW}|{_WIDE}){{1,20}}+)\)$")


def unqualified(word: str) -> list[str] | None:
    """Plain globs for one with qualifiers, such as `*.log(.N)`. None if it has none."""
    if not (found := _QUALIFIERS.search(word)):
        return None
    folder, slash, name = word[: found.start()].rpartition("/")
    if re.search(_NARROW, found[1]) and "^" not in found[1]:
        name = name.replace("*", SOME)
    with_hidden = "D" in found[1] and name.startswith("*")
    return [folder + slash + each for each in (name, *[f".{name}"] * with_hidden)]


def modified(value: str, change: str) -> str | None:
    """`${file:h}`, its folder. Bash gives the whole value, so no narrower change is followed."""
    if not re.fullmatch(r"(?::h)+", change):
        return None
    for _ in range(change.count("h")):
        value = os.path.dirname(value.rstrip("/")) or "."
    return value
