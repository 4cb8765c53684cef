"""Secrets that only the rest of a command gives away: what is fed to a login, or put in a store.

The text may be a prompt or half a command, so it is read loosely, and not by the shell reader.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from hookd.support.redact.labels import Kind, labels_in
from hookd.support.redact.rule import Rule
from hookd.support.redact.values import Span, compiled, inside_quotes, looks_secret, value_at

_Word = re.Match[str]
_Pipeline = list[list[_Word]]
_Reader = Callable[[_Pipeline], Iterator[Span]]

_DEPTH = 2  # as in ssh host "sh -c '...'"
_QUOTED = r"""(?<![\w\\])'[^']*+'|(?<!\\)"(?>[^"\\]|\\[\s\S])*+\""""
_TOKEN = rf"""(?x:
    (?P<end>\|\||&&|[;\n`]) | (?P<pipe>\|\s*+) | <<<|<<-? | \\\n
  | (?P<word>(?>-\w(?=')|{_QUOTED}|\\.|[^\s|;&`<\\]|<(?!<)|&(?!&))++)
)"""

_PRINTER = r"""(?:.*[("'])?(?:echo|printf|yes|Write-Output)"""
_FORMAT = r"""-[neE]+|["']?(?:%s|\\n|:)+["']?"""
_FILTERS = frozenset({"grep", "egrep", "rg", "sed", "awk", "tee", "cat", "echo", "git", "jq"})
# What these are fed must stay readable, even if their database is called "auth".
_DATABASES = r"psql|mysql|mariadb|sqlite3|mongo(?:sh)?|redis-cli"
_WANTS_SECRET = (
    r"(?:[\w./]*bin/)?(?:log-?in|sign-?in|auth|unlock|kinit|cryptsetup|keyring|htpasswd|(?:go)?pass"
    r"|(?:ch|smb|vnc)?passwd|(?:\w+:)?secrets?(?::\w+|-tool)?|env|(?:\w+-)?vault|adduser)"
    r"|--\w[\w-]*-stdin|--with-token|--?(?:pass|token|secret)[\w-]*(?:in|-fd|-file)(?:=.*)?"
)
_STORES = r"(?:user-)?secrets?(?::\w+|manager)?|keyvault|vault"
_AS_SECRET = r"--secret|(?:--type=)?SecureString"
_SETS = r"(?:\w+:)?(?:set|put|add|create|write|update|config|setenv)(?:-[\w-]+)?"
_VALUE_FLAG = r"(?:--(?:(?:secret|string)-)?(?:value|body|data|text|plaintext|string)|-Value)"
_USER_FLAG = r"-[uU]|--user(?:name)?(?:=.*)?|login"
# An answer to a question, a flag, a file or a redirection.
_NO_VALUE = r"""["']?[yYnN]["']?$|-$|--?[a-z][a-z-]*(?:=|$)|@[\w./-]+$|\d?[<>]"""


def _fed(pipeline: _Pipeline) -> Iterator[Span]:
    """By a pipe, a here-string or a here-document."""
    is_wanted = may_be_wanted = False
    for words in reversed(pipeline):
        given = _printed(words) if may_be_wanted else []
        yield from _values(given, any_word=is_wanted)
        is_wanted |= _wants_secret(words)
        may_be_wanted |= is_wanted or _any("--stdin|su", words)
        if may_be_wanted:
            given = [word for operator, word in pairwise(words) if operator[0] == "<<<"]
            given += _printed(words) if _any(r"<\((?:echo|printf)", words) else []  # < <(echo ...)
            yield from _values(given, any_word=is_wanted)
        delimiters = [word for operator, word in pairwise(words) if operator[0] in ("<<", "<<-")]
        if is_wanted and delimiters:
            yield from _document(delimiters[0])


def _wants_secret(words: list[_Word]) -> bool:
    if _any("sudo", words) and _any("-[a-z]*S", words):
        return True
    if any(word[0] in _FILTERS for word in words[:2]) or _any(_DATABASES, words):
        return False
    if _any("env", words) and not _any(_SETS, words):  # the program of that name
        return False
    return _any(_WANTS_SECRET, words)


def _printed(words: list[_Word]) -> list[_Word]:
    printer = next((n for n, word in enumerate(words) if _is(_PRINTER, word)), len(words))
    return [word for word in words[printer + 1 :] if not _is(_FORMAT, word)]


def _document(delimiter: _Word) -> Iterator[Span]:
    """Its first lines, which is where a secret is. Bounded, since it is not consumed."""
    body = compiled(r"[^\n]{0,300}+\n((?:[^\n]{0,2000}+\n){1,4}?)\s{0,9}(\w{1,40})(?![^\s\"'])")
    found = body.match(delimiter.string, delimiter.end())
    if found and found[2] == delimiter[0].strip("\"'\\") and value_at(found[1], 0):
        yield found.start(1), found.end(1) - 1


def _stored(pipeline: _Pipeline) -> Iterator[Span]:
    """What is set in a store of secrets, or anywhere under a secret's name."""
    for words in pipeline:
        verb = next((n for n, word in enumerate(words[:8]) if _is(_SETS, word)), 0)
        if not verb or words[0][0] in _FILTERS - {"git"}:
            continue
        arguments = words[verb + 1 :]
        is_store = _any(_STORES, words[: verb + 2]) or _any(_AS_SECRET, arguments)
        if is_store or any(map(_is_secrets_name, arguments)):
            for before, word in pairwise(words[verb:]):
                is_first = before is words[verb]
                yield from _setting(before, word, is_store=is_store, is_first=is_first)


def _setting(before: _Word, word: _Word, *, is_store: bool, is_first: bool) -> Iterator[Span]:
    """`--value X`, `NAME=X` or `NAME X`."""
    is_free = not before[0].startswith("-") or "=" in before[0]
    if _is(_VALUE_FLAG, before) or (is_store and before[0] in ("-b", "-v")):
        yield from _value(word)
    elif name := compiled(rf"{_VALUE_FLAG}=|--from-literal=[\w.-]+=").match(word[0]):
        yield from _value(word, name.end())
    elif name := compiled(r"\w[\w.-]*=").match(word[0]):
        if is_store and (is_free or before[0] == "--from-literal"):
            yield from _value(word, name.end())
    elif is_free and not is_first and (is_store or _is_secrets_name(before)):
        yield from _values([word], any_word=False)


def _is_secrets_name(word: _Word) -> bool:
    name = word[0].strip("\"'")
    if len(name) > 100 or " " in name or name.startswith("-"):
        return False
    spaced = compiled(r"(?<=[a-z])(?=[A-Z])|[_-]").sub(" ", name)
    return any(
        spaced[label.end : label.end + 1] in ("", ".")
        and (label.kind is not Kind.KEY or label.start)
        for label in labels_in(spaced)
    )


def _beside_user(pipeline: _Pipeline) -> Iterator[Span]:
    """Whatever the program, `-u me -p X` is a login if X looks the part."""
    for words in pipeline:
        if _any(_USER_FLAG, words) and not _any("mkdir|cp", words):
            given = [word for flag, word in pairwise(words) if flag[0] in ("-p", "-P", "-w")]
            yield from _values(given, any_word=False)


def _is(pattern: str, word: _Word) -> bool:
    return bool(compiled(pattern).fullmatch(word[0][:100]))


def _any(pattern: str, words: list[_Word]) -> bool:
    return any(_is(pattern, word) for word in words)


def _values(words: list[_Word], *, any_word: bool) -> Iterator[Span]:
    for word in words:
        if any_word or looks_secret(word[0].strip("\"'")):
            yield from _value(word)


def _value(word: _Word, offset: int = 0) -> Iterator[Span]:
    value = value_at(word.string, word.start() + offset, word.end())
    if value and not compiled(_NO_VALUE).match(value[0]):
        yield inside_quotes(value)


def _read(reader: _Reader, text: str) -> Iterator[Span]:
    for pipeline in _pipelines(text, 0, len(text), _DEPTH):
        yield from reader(pipeline)


def _pipelines(text: str, start: int, end: int, depth: int) -> Iterator[_Pipeline]:
    pipeline: _Pipeline = [[]]
    for token in compiled(_TOKEN).finditer(text, start, end):
        if token["end"]:
            if pipeline != [[]]:
                yield pipeline
                pipeline = [[]]
        elif token["pipe"]:
            pipeline.append([])
        elif token[0] != "\\\n":
            pipeline[-1].append(token)
            if depth and " " in token[0]:
                for quoted in compiled(_QUOTED).finditer(text, *token.span()):
                    yield from _pipelines(text, quoted.start() + 1, quoted.end() - 1, depth - 1)
    yield pipeline


RULES = (
    Rule(
        "login|signin|auth|unlock|kinit|crypt|key|pass|secret|env |vault|-stdin|token|adduser"
        "|sudo -| su ",
        partial(_read, _fed),
        needs=("echo ", "printf ", "yes ", "<<", "write-output"),
    ),
    Rule(
        "secret|vault|secur|pass|token|key",
        partial(_read, _stored),
        needs=("set", " put", "add", "create", " write ", " update", "config "),
    ),
    Rule(" -u |--user|login", partial(_read, _beside_user), needs=(" -p ", " -w ")),
)
