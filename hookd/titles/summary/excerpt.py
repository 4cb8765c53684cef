"""Takes the part of a prompt that is worth reading, and tells typed lines from pasted ones."""

import re
import unicodedata
from functools import cache

from hookd.support import redact
from hookd.support.text import CONTROL

# A request comes before or after a paste, so the middle is never read and costs nothing.
_END_LENGTH = 700
_SLICE_LENGTH = 1200  # more than is kept, so that a secret on the edge is seen whole

_INVISIBLE = (
    r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,200})"
    rf"|(?![\v\f\r\x85])[{CONTROL}\xad\u061c\u200b-\u200d\u2060-\u206f\ufeff]"
)
_LOOK_ALIKES = {"’": "'", "‘": "'", "“": '"', "”": '"', "—": " - ", "–": " - ", "…": ". "}
_PASTED_LINE = r"""(?x)
    \s*+(?:
        at\ \S+(?:\ ?\(|:\d|\ \S+:\d) | File\ " | Traceback\ \( | Caused\ by | goroutine\ \d
      | from\ \S+(?::\d|\ import\ ) | import\ [\w.]+(?:\ as\ \w+)?$ | import\ .*\ from\ ["']
      | (?:async\ )?(?:def|fn|func|function)\ \w+\( | class\ \w+[(:] | (?:const|let|var)\ \w+\ =
      | [$>]\  | \#\d+\  | \#include | // | /\* | <[a-zA-Z/!?] | [{}\]|^~]+(?:$|["{]|\ \ ) | "\w+":
      | diff\ --git | index\ \w+\.\. | @@ | \+ | --- | -(?![ ]\S) | === | \d*\ *\| | E[ ]{3}
      | \[?\d{4}[-/]\d\d[-/]\d\d | \[?\d\d:\d\d:\d\d | [A-Z][a-z]{2}\ +\d+\ \d\d:
      | \[?(?:INFO|WARN|WARNING|DEBUG|ERROR|FATAL|FAIL|FAILED)\b(?!\ [A-Z ]+$)
      | npm\ (?:ERR|WARN|error) | PHP\ \w+(?:\ error)?: | thread\ ' | Exception\ in\ thread
      | (?:[Ee]rror|[Ff]atal|panic|warning|note|help|hint)(?:\[\w+\]|\ error|\ TS\d+)?:[ ]
      | (?:Uncaught\ (?:\(in\ promise\)\ )?|Unhandled\ exception\.\ )?[\w.$]+(?:Error|Exception)
        (?::|$|\ \[)
      | \S+\.\w+(?::\d+:|\(\d+,\d+\):|:\d+\ \+0x) | [\w.\[\]]+\ [-+:]?=\  | [\w.*/]+\(.*\)$
      | (?:From|To|Cc|Date|Sent):\  | On\ .{5,80}wrote:$ | SELECT\ .*\ FROM[ ]
    )
  | (?:\ {4}|\t)(?!\s*(?:[-*]|\d+\.)\ )
  | .*[{};]$(?<!\w\w\})
"""
_LETTER = (
    r"(?ims)^(?:hi|hello|hey|dear)\b[^\n]{0,30},\n(.*?)"
    r"^(?:(?:best |kind |warm )?regards|best|thanks|cheers|sincerely),\n[^\n]*"
)


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, which keeps the daemon's start quick."""
    return re.compile(source)


def ends(prompt: str) -> str:
    """The start and the end of a prompt, with no secrets, symbols or invisible characters."""
    if len(prompt) <= 2 * _END_LENGTH:
        return _plain(redact.redact(_visible(prompt)))
    start = redact.head(_visible(prompt[:_SLICE_LENGTH]), _END_LENGTH)
    end = redact.tail(_visible(prompt[-_SLICE_LENGTH:]), _END_LENGTH)
    return _plain(f"{_before_cut(start)}\n{_before_cut(end[::-1])[::-1]}")


def separate(text: str) -> tuple[str, str]:
    """The lines that the user wrote, and those that came from a program, a file or a letter."""
    typed: list[str] = []
    pasted: list[str] = []
    if ",\n" in text and (letter := pattern(_LETTER).search(text)):
        around = text[: letter.start()] + text[letter.end() :]
        text = around if len(around.split()) > 4 else f"{around}\n{letter[1]}"
    for position, part in enumerate(text.split("```")):
        if position % 2:
            pasted.append(part)
            continue
        for line in part.splitlines():
            if line.strip():
                line = line if typed or pasted else line.lstrip()
                (pasted if pattern(_PASTED_LINE).match(line[:200]) else typed).append(line)
    return "\n".join(typed), "\n".join(pasted)


def _visible(text: str) -> str:
    """Comes before redaction, since an invisible character could hide a token from it."""
    return text if text.isprintable() else pattern(_INVISIBLE).sub("", text.replace("\r\n", "\n"))


def _before_cut(text: str) -> str:
    """Drops the line that was cut short or, if that line is most of the text, its last word."""
    line_end = text.rfind("\n")
    boundary = line_end if line_end > len(text) // 2 else text.rfind(" ")
    return text[:boundary] if boundary > 0 else text


def _plain(text: str) -> str:
    if text.isascii():
        return text
    replacements = {
        ord(character): _LOOK_ALIKES.get(character, " ")
        for character in set(text)
        if character in _LOOK_ALIKES or (character > "\x7f" and not _is_writing(character))
    }
    return text.translate(replacements) if replacements else text


def _is_writing(character: str) -> bool:
    if character.isalnum() or character in "。、，！？：；؟،।":
        return True
    is_emoji_style = "\ufe00" <= character <= "\ufe0f"
    return unicodedata.category(character) in ("Mn", "Mc") and not is_emoji_style
