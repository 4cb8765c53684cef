"""Cuts typed text into clauses of words that are short and safe enough for a title."""

from typing import NamedTuple

from hookd.support.redact import MARK
from hookd.titles.summary.excerpt import pattern

_MAX_WORD = 40
_MAX_QUOTED_WORDS = 3
_TOKEN = r"""`[^`\n]{1,120}`\S*|"[^"\n]{1,120}"\S*|\$\([^)\n]{0,120}\)|\S+|\n"""
_LIST_MARK = r"(?m)^ *(?:[-*#]+|\d{1,2}[.)]) +(?:\[[ x]\] +)?"
_UNSAFE = r"""[\x00-\x20!"$%&()*,;<=>?\[\\\]^`{|}~。、，！？：；؟،।]+"""
_CLAUSE_ENDS = frozenset(".,;:!?)。、，！？：；؟،।")
_FORGE_ITEM = r"/([\w.-]+)/(?:-/)?(pull|pull-requests|merge_requests|issues|actions/runs)/(\d+)"
_FORGE_NAMES = {"issues": "issue", "merge_requests": "MR", "actions/runs": "CI"}
_CREDENTIALS = r"passw|cred|secret|log ?in (?:with|as)"
_PASSWORD_SHAPE = r"(?i)(?!oauth|base\d|argon|pbkdf|sha\d|[a-z]+-\d+$)(?=.*\d)(?=.*[a-z]{2}).{6}"
_FORGES = ("github.com", "gitlab.com", "bitbucket.org")


class Word(NamedTuple):
    text: str
    key: str
    """What word lists are searched for. Empty for quoted text, which is never grammar."""
    is_name: bool = False
    """Its spelling marks it as particular: `JWT`, `cart.py`, `useEffect`, `Redis`."""


Clause = list[Word]


def clauses(typed: str) -> list[Clause]:
    if typed.isupper() and " " in typed:
        typed = pattern(r"\b[A-Z']+\b").sub(lambda word: word[0].lower(), typed)
    found: list[Clause] = [[]]
    for token in pattern(_TOKEN).findall(pattern(_LIST_MARK).sub("", typed)):
        clause = found[-1]
        if token.isalpha() and token.islower() and len(token) <= _MAX_WORD:
            if token != "redacted":
                clause.append(Word(token, token))
            continue
        if MARK in token and clause and clause[-1].key == "is":
            found[-1] = []  # "my password is ..." is no topic, and what follows is a new clause
            continue
        if token[0] == "(" and clause:
            found.append(clause := [])
        clause += _words(token, starts_clause=not clause)
        ends = token[-1] in _CLAUSE_ENDS and not token.endswith(("()", "vs.", "e.g."))
        if clause and (ends or token in ("\n", "-", "--")):
            found.append([])
    if pattern(_CREDENTIALS).search(typed.lower()):
        found = [[word for word in clause if not _could_be_password(word)] for clause in found]
    return [clause for clause in found if clause]


def _could_be_password(word: Word) -> bool:
    """Too loose for the journal, but a title loses little by leaving such a word out."""
    return word.is_name and bool(pattern(_PASSWORD_SHAPE).match(word.text))


def names(text: str) -> Clause:
    """Words to be shown as they are, whatever they mean in English."""
    return [Word(part, "", True) for token in text.split() for part in _shorten(token)]


def _words(token: str, starts_clause: bool) -> Clause:
    if token[0] in '`"':
        return names(token[1:].partition(token[0])[0])[:_MAX_QUOTED_WORDS]
    if token in ("&", "+"):
        return [Word("and", "and")]
    if token in ("->", "=>"):
        return [Word("to", "to")]
    words = []
    for text in _shorten(token):
        plain = text.replace("'", "").replace("-", "").isalpha() and (
            text.islower() or text == "I" or (starts_clause and text[1:].islower())
        )
        words.append(Word(text, text.lower().replace("'", ""), not plain))
    return words


def _shorten(token: str) -> list[str]:
    """What stands for a token in a title: a path's last part, a link's subject, or nothing."""
    if token.isalpha():
        parts = [token]
    elif "://" in token:
        parts = [part for text in _link(token) for part in pattern(_UNSAFE).split(text)]
    elif token.startswith("$(") or pattern(r"\w@[\w-]+\.[a-z]").search(token):
        return []
    else:
        pieces = pattern(_UNSAFE).split(token.replace("\\", "/"))
        called = pieces[:1] if pieces[0] and ("(" in token or "=" in token) else pieces
        parts = [_file_name(piece.strip("':").rstrip(".")) for piece in called[:4]]
    return [part for part in parts if _is_showable(part)]


def _file_name(text: str) -> str:
    text = text.lstrip("@")
    if "/" in text and not pattern(r"[A-Z]+/[A-Z0-9]+$|/\w{1,12}$").match(text):
        folders = [part for part in text.split("/") if part.strip(".:")]
        text = folders[-1] if folders else ""
    return text.rpartition("::")[2] if "." in text and "::" in text else text.partition(":")[0]


def _link(token: str) -> list[str]:
    scheme, _, rest = token.rstrip(".,;:!?)>\"'").partition("://")
    if not scheme.endswith(("http", "https", "file")):
        return [scheme.partition("+")[0].capitalize()]  # postgres://..., redis://...
    address = rest.partition("?")[0].partition("#")[0]
    host, *path = address.rstrip("/").rpartition("@")[2].split("/")
    if item := pattern(_FORGE_ITEM).search(address):
        kind = _FORGE_NAMES.get(item[2], "PR")
        return [item[1], kind, "run" if kind == "CI" else item[3]]
    if host in _FORGES and len(path) > 1:
        return [path[-1 if "blob" in path else 1].removesuffix(".git")]
    if path and (not host or pattern(r"[A-Z]+-\d+").fullmatch(path[-1])):
        return [path[-1]]
    pages = [page for page in path if pattern(r"[a-z_-]{4,24}(?:\.html)?").fullmatch(page)]
    site = host.partition(":")[0].removeprefix("www.")
    return [site, *(page.removesuffix(".html") for page in pages[-1:])]


def _is_showable(text: str) -> bool:
    if len(text) > _MAX_WORD or "redacted" in text.lower():
        return False
    return text.isalpha() or (any(map(str.isalnum, text)) and not looks_random(text))


def looks_random(text: str) -> bool:
    """A hash, an id or a secret of no known format: it would tell the reader nothing."""
    return len(text) >= 14 and len(pattern(r"[A-Za-z]\d|\d[A-Za-z]").findall(text)) >= 4
