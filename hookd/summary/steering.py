"""Recognises prompts that steer a chat and give it no new topic."""

from functools import cache

from hookd.summary import english
from hookd.summary.excerpt import pattern
from hookd.summary.words import Clause

_APPROVAL = r"(?i)`?approve\s+(?!PR\b)[a-z0-9]{6}`?[.!]?"
_SLASH_COMMAND = r"/([A-Za-z][\w:-]*)(?:\s+|$)"
_ROOT_FOLDERS = english.vocabulary("bin boot dev etc home lib mnt opt root srv tmp usr var")
# Their arguments are settings and names, not a task.
_CHAT_COMMANDS = english.vocabulary("""
    add-dir agent changelog chat checkpoint clear code compact config context copy cost editor
    effort exit experiment help hooks init knowledge load login logout mcp memory model paste
    permissions profile prompts quit rename reply resume rewind save settings status tangent theme
    title todos tools usage
""")
_MAX_MISTYPED_WORDS = 4


def task(text: str) -> tuple[str, str] | None:
    """A prompt's slash command, if any, and the text that may hold a task."""
    text = text.strip()
    if not text or text[0] == "!" or pattern(_APPROVAL).fullmatch(text):
        return None
    slash = pattern(_SLASH_COMMAND).match(text)
    if not slash or slash[1] in _ROOT_FOLDERS:
        return "", text
    command, rest = slash[1].lower(), text[slash.end() :]
    return (command, rest) if rest and command not in _CHAT_COMMANDS else None


def is_acknowledgement(clauses: list[Clause]) -> bool:
    """Allows for one slip of the fingers in each word: "thnaks", "contineu", "yesss"."""
    keys = [word.key for clause in clauses for word in clause]
    return len(keys) <= _MAX_MISTYPED_WORDS and all(map(_acknowledges, keys))


def _acknowledges(key: str) -> bool:
    if key in english.ACKNOWLEDGEMENTS or key in english.GRAMMAR or key in ("go", "try", "keep"):
        return True
    if key in english.VERBS or key in english.GENERIC or not key:
        return False
    return not _slips().isdisjoint(_with_a_letter_missing(_without_repeats(key)))


@cache
def _slips() -> frozenset[str]:
    """Two spellings are one slip apart when dropping a letter from each can make them equal."""
    words = english.ACKNOWLEDGEMENTS | {"again", "going", "looks", "works", "worked"}
    return frozenset(s for word in words for s in _with_a_letter_missing(_without_repeats(word)))


def _with_a_letter_missing(word: str) -> list[str]:
    if len(word) < 4:  # too many real words are a letter away from a short one
        return ["".join(sorted(word))]
    return [word, *(word[:at] + word[at + 1 :] for at in range(len(word)))]


def _without_repeats(word: str) -> str:
    return pattern(r"(.)\1+").sub(lambda run: run[1], word)
