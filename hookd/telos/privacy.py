"""Whether a note's front matter marks it private.

This is no YAML parser, because a note whose front matter does not parse must be held back too.
"""

import re

_OPENING = re.compile(r"\s*+(?><!--.*?-->\s*+)*+(?:---+|\+\+\+)[ \t]*\n", re.S)
_CLOSING = re.compile(r"^(?:---+|\+\+\+|\.\.\.)[ \t]*$", re.M)
_FIELD = re.compile(
    r"""
    (?:^|[{,]) [ \t"']*+ (?:[a-z]{1,20}[_-])?  # at the start of a line, or within braces
    (classification|visibility|sensitivity|privacy|private) ["' \t]*+ [:=：]
    # The value goes on in indented lines and list items, which may hold other fields.
    (?=( .{0,1000} (?: \n (?: [ \t#"'-].{0,1000} | $ ) ){0,100} ))
    """,
    re.I | re.M | re.X,
)
_COMMENT = re.compile(r"(?:^|\s)# .*")
_PRIVATE = re.compile(r"(?<!no[nt][ _-])(?<![a-z])(?:private|confidential|secret|restricted)", re.I)
_BEGINS_PRIVATE = re.compile(rf"\W*{_PRIVATE.pattern}(?! \w)", re.I)
_YES = re.compile(r"\W*(?:true|yes|on|1)\b", re.I)


def is_private(source: str) -> bool:
    # With no fence it may be prose, such as "Privacy: run a private cloud".
    is_marked = _PRIVATE.search if _OPENING.match(source) else _BEGINS_PRIVATE.match
    for key, value in _FIELD.findall(_front_matter(source)):
        says_so = _YES.match if key.lower() == "private" else is_marked
        if says_so(_COMMENT.sub("", value)):
            return True
    return False


def _front_matter(source: str) -> str:
    """Between its fences, or else the first paragraph."""
    start = opening.end() if (opening := _OPENING.match(source)) else 0
    if opening and (closing := _CLOSING.search(source, start)):
        return source[start : closing.start()]
    return source[start:].lstrip().partition("\n\n")[0]
