"""The secrets that are worth a warning.

Redaction hides whatever may be one, since a mistake costs little. Here it costs the user's trust.
"""

from collections.abc import Iterator

from hookd.support.redact.formats import ANY_TOKEN, TOKENS
from hookd.support.redact.labels import Kind, Label
from hookd.support.redact.rule import has_long_word
from hookd.support.redact.values import compiled, inside_quotes, looks_secret, value_at

_PIECE = 16 << 10  # a search holds the interpreter, so each is kept short
_BEFORE, _AFTER = 512, 4608  # room for a piece's first label, and for the end of its last secret
_PLACEHOLDER = (
    r"(?i)example|sample|placeholder|your|dummy|fake|redacted|change_?-?(?:me|this)|replace"
    r"|[_-]here$|x{5}|0{12}|\*{3}|\.{3}|…|^[<{$%\[]|^password\d*$"
)
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?>[^-]|-(?!----)){0,200}?"
    r"([A-Za-z0-9+/]{40}[A-Za-z0-9+/=\s\\]{0,4000}+)"
)
_IN_URL = r"""://[^\s:/@"']{0,200}+:([^\s/"']{1,200})@[\w\[]"""
_LABEL = (
    r"(?=[_amstp])(?:(pass(?:word|wd|phrase)|_pwd|_pass)|secret|token"
    r"|(?:api|access|secret|private|master)[_ -]?key)"
    r"""(?:\\?["']?[ \t]{0,9}+(?::=|=>|[:=](?!=))[ \t]{0,9}+| is:? )"""
    r"|authorization\W{1,6}bearer "
)
_NOT_A_CREDENTIAL = r"(?i)(?:page|next|continuation|csrf|xsrf|sync|cursor)[_-]?$"


def secrets_in(text: str) -> dict[str, str]:
    """Each secret's value, with what to call it, such as "a GitHub token"."""
    found: dict[str, str] = {}
    for start in range(0, len(text), _PIECE):
        before = min(start, _BEFORE)
        piece, taken = text[start - before : start + _PIECE + _AFTER], set[int]()
        for (begins, ends), kind in _candidates(piece):
            is_known = not taken.isdisjoint(range(begins, ends))
            taken.update(range(begins, ends))
            if not is_known and 0 <= begins - before < _PIECE:
                found.setdefault("".join(piece[begins:ends].split()), kind)
    return found


def _candidates(text: str) -> Iterator[tuple[tuple[int, int], str]]:
    """The most telling names come first."""
    if "PRIVATE KEY" in text:
        for it in compiled(_PRIVATE_KEY).finditer(text):
            if not _is_placeholder(it[1][:40]):
                yield it.span(1), "a private key"
    for it in compiled(ANY_TOKEN).finditer(text) if has_long_word(text) else ():
        # A name that merely starts like a token is made of short words.
        if compiled("[A-Za-z0-9]{12}").search(it[1]) and not _is_placeholder(it[1]):
            yield it.span(1), next(TOKENS[one] for one in TOKENS if compiled(one).match(it[1]))
    for it in compiled(_IN_URL).finditer(text) if "://" in text else ():
        if looks_secret(it[1]) and not _is_placeholder(it[1]):
            yield it.span(1), "a password in a URL"
    yield from _assigned(text)


def _assigned(text: str) -> Iterator[tuple[tuple[int, int], str]]:
    lowered, end = text.replace("İ", "I").lower(), 0  # the one letter that would become two
    for it in compiled(_LABEL).finditer(lowered):
        if it.start() < end or not (value := value_at(text, it.end(), it.end() + _AFTER)):
            continue
        start, end = inside_quotes(value)
        word = text[start:end].rstrip(".,?")
        label = Label(*it.span(), Kind.PASSWORD if it[1] else Kind.TOKEN, True, False)
        is_code = value[0] == text[start:end] and compiled(r"[\w.?!]++[(\[<]").match(word)
        is_other = compiled(_NOT_A_CREDENTIAL).search(text[max(it.start() - 20, 0) : it.start()])
        if label.fits(word) and not (is_code or is_other or _is_placeholder(word)):
            yield (start, start + len(word)), "a password" if it[1] else "a key or token"


def _is_placeholder(word: str) -> bool:
    return bool(compiled(_PLACEHOLDER).search(word[:200]))
