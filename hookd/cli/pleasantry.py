"""Recognises a prompt that is only thanks, a greeting or a word of assent."""

import re

from hookd.titles.summary import english

_MAX_LENGTH = 80
_WORDS = english.ACKNOWLEDGEMENTS | english.vocabulary("""
    a all and for got help is it job looks lot makes many me much now really s see sense so that
    thats the this to today very was well work worked works you your
    danke schön vielen dank merci beaucoup gracias muchas grazie obrigado obrigada bedankt tack
    спасибо 谢谢 謝謝 好的 ありがとう ありがとうございます 감사합니다 고마워
""")  # fmt: skip
# "help me" and "is it" are made of the words above, and ask for something.
_OPENINGS = _WORDS - english.vocabulary("and for help is me see the to was work your")


def is_pleasantry(prompt: str) -> bool:
    if not 0 < len(prompt) <= _MAX_LENGTH or "?" in prompt or prompt.startswith(("/", "!")):
        return False
    words = re.findall(r"[^\W_]+", prompt.lower().replace("+1", ""))
    return _WORDS.issuperset(words) and _OPENINGS.issuperset(words[:1])
