"""Says what a pasted trace, log, diff or piece of code is about."""

from typing import NamedTuple

from hookd.titles.summary import english
from hookd.titles.summary.excerpt import pattern

_EXCEPTION = r"\b[A-Z][A-Za-z]{1,40}(?:Error|Exception|Warning)\b"
_ERROR_CODE = (
    r"\b(?:(?:TS|CS|E|ORA-)\d{4,5}|ERR_[A-Z_]{3,30}|SIG(?:SEGV|ABRT|KILL|BUS)|OOMKilled"
    r"|E(?:CONN[A-Z]+|ADDR[A-Z]+|NO[A-Z]{3,7}|ACCES|PERM|PIPE|RESOLVE|TIMEDOUT|MFILE)"
    r"|[A-Z][A-Za-z]{3,20}BackOff)\b"
)
_MESSAGE = (
    r"(?:\b(?:[Ee]rror|ERROR|[Ff]atal|FATAL|ERR!|FAILED|FAIL)\]?:|\b(?:ERROR|FATAL|FAILED)\]?)"
    r" +([^\n]{3,100})"
)
_QUOTED_NAME = r"(?:Error:|named|module|attribute|reading|name) '([A-Za-z_.-]{2,24})'"
_SOURCE_FILE = (
    r"(?<![\w.-])[\w-]{1,40}+(?:\.(?:test|spec))?"
    r"\.(?:py|[cm]?[jt]sx?|java|kt|scala|go|rs|rb|php|cs|c|cc|cpp|h|swift|exs?|dart|vue|tf|sh)\b"
)
_LIBRARIES = ("site-packages", "node_modules", "node:", "/lib/python", "/gems/", "/rustc/",
              "/vendor/", "/go/src/", "at java.", "at org.", "at System.")  # fmt: skip
_CRASHES = (
    ("panicked at", "Rust panic"),
    ("panic: ", "Go panic"),
    ("Segmentation fault", "segmentation fault"),
    ("CONFLICT (", "merge conflict"),
)


class Paste(NamedTuple):
    verb: str
    subject: str
    file: str = ""
    name: str = ""
    """What the message quotes: a missing module, key or attribute."""


def describe(pasted: str) -> Paste | None:
    if not pasted:
        return None
    if changed := pattern(r"(?m)^(?:diff --git \S+|\+\+\+) (\S+)").search(pasted):
        return Paste("Reviewing", f"{changed[1]} diff")
    if error := _error(pasted):
        quoted = pattern(_QUOTED_NAME).search(pasted)
        return Paste("Debugging", error, _own_file(pasted), quoted[1] if quoted else "")
    if defined := pattern(r"\b(?:def|class|fn|func|function) (\w{2,40})").search(pasted):
        return Paste("Reviewing", f"{defined[1]} code")
    if table := pattern(r"\bSELECT [^\n]{1,200}?\sFROM (\w+)").search(pasted):
        return Paste("Reviewing", f"{table[1]} query")
    return None


def _error(pasted: str) -> str | None:
    if names := pattern(_EXCEPTION).findall(pasted):
        root_cause_is_last = "Caused by" in pasted or 'File "' in pasted
        return str(names[-1 if root_cause_is_last else 0])
    for sign, name in _CRASHES:
        if sign in pasted:
            return name
    if code := pattern(_ERROR_CODE).search(pasted):
        return code[0]
    if message := pattern(_MESSAGE).search(pasted):
        words = (
            word.strip("'\"`:,.[]()") for word in message[1].replace("timed out", "timeout").split()
        )
        telling = [w for w in words if w[:1].isalpha() and w.lower() not in english.GRAMMAR]
        return " ".join(telling[:3]) or None
    return None


def _own_file(pasted: str) -> str:
    """The innermost frame that is not in a library."""
    lines = pasted.splitlines()
    for line in reversed(lines) if 'File "' in pasted else lines:
        file = pattern(_SOURCE_FILE).search(line) if "." in line else None
        if file and not any(library in line for library in _LIBRARIES):
            return file[0]
    return ""
