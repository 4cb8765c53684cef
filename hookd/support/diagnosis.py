"""What one of the doctor's checks reports."""

from typing import Literal, NamedTuple


class Diagnosis(NamedTuple):
    check: str
    level: Literal["ok", "note", "problem"]
    """A note is worth knowing, but may be what the user wants."""
    message: str
    fix: str = ""


def ok(check: str, message: str) -> Diagnosis:
    return Diagnosis(check, "ok", message)


def note(check: str, message: str, fix: str = "") -> Diagnosis:
    return Diagnosis(check, "note", message, fix)


def problem(check: str, message: str, fix: str) -> Diagnosis:
    return Diagnosis(check, "problem", message, fix)
