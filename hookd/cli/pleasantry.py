"""Recognises prompts that ask for nothing new: thanks, a greeting, a word of assent, "go on"."""

import re

from hookd.support import consent
from hookd.titles.summary import english, summarise

_MAX_LENGTH = 80
_WORDS = english.ACKNOWLEDGEMENTS | english.vocabulary("""
    a all and for got help is it job looks lot makes many me much now really s see sense so that
    thats the this to today very was well work worked works you your
    danke schön vielen dank merci beaucoup gracias muchas grazie obrigado obrigada bedankt tack
    спасибо 谢谢 謝謝 好的 ありがとう ありがとうございます 감사합니다 고마워
""")  # fmt: skip
# "help me" and "is it" are made of the words above, and ask for something.
_OPENINGS = _WORDS - english.vocabulary("and for help is me see the to was work your")
_NO_TOPIC = _WORDS | english.GRAMMAR | english.LEAD_INS | english.LINKING_VERBS | english.VAGUE


def is_pleasantry(prompt: str) -> bool:
    if not 0 < len(prompt) <= _MAX_LENGTH or "?" in prompt or prompt.startswith(("/", "!")):
        return False
    words = _words(prompt)
    return _WORDS.issuperset(words) and _OPENINGS.issuperset(words[:1])


def is_go_on(prompt: str) -> bool:
    """Whether it only lets the work in hand continue, as "try again" or "the second one" does."""
    if is_pleasantry(prompt) or consent.codes_in(prompt):
        return True
    if prompt.startswith(("/", "!")) or summarise(prompt):
        return False
    # In another script, whatever gives no title is a word of assent.
    return all(word in _NO_TOPIC or word.isdigit() or not word.isascii() for word in _words(prompt))


def _words(prompt: str) -> list[str]:
    return re.findall(r"[^\W_]+", prompt.lower().replace("+1", ""))
