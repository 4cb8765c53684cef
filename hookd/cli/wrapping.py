"""Sentences for a terminal, broken between words."""

import re
import textwrap
from typing import TextIO

_KEPT_TOGETHER = re.compile(
    r"""
    `[^`]{1,40}`
    | (?<=:\ )(?:hookctl|kiro-cli|chmod|sudo)\ [^,;]*$ | ^\ *\$\ .*  # a command, to be copied
    | (?<=\S)\ (?=[-+]|\d+[.)])  # at the start of a line, it would read as a list
    """,
    re.VERBOSE,
)
_BEFORE_TEXT = re.compile(r".*  (?=\S)(?:[-<>] )?|- ")
"""An indent, the columns before the last one, or the mark of a list or a quotation."""
_GLUE = "\0"


def fitted(text: str, stream: TextIO, label: str = "") -> str:
    """`text` hangs from `label`. A path is never broken, and in a pipe nothing is, for grep's sake.

    Neither may hold a control character.
    """
    if not stream.isatty():
        return label + text
    from shutil import get_terminal_size  # which `hookctl status` in a pipe is quicker without

    width = get_terminal_size().columns
    return "\n".join(_broken(line, width, len(label)) for line in (label + text).split("\n"))


def _broken(line: str, width: int, indent: int) -> str:
    if len(line) <= width:
        return line
    glued = _KEPT_TOGETHER.sub(lambda found: found[0].replace(" ", _GLUE), line)
    lead = _BEFORE_TEXT.match(glued[: width // 2])
    return textwrap.fill(
        glued,
        width,
        subsequent_indent=" " * (indent or (lead.end() if lead else 0)),
        break_long_words=False,
        break_on_hyphens=False,
    ).replace(_GLUE, " ")
