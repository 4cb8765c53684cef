"""Users' text: decoded from a file, and made fit for a terminal or a line."""

import re

CONTROL = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069"
"""Control characters but tab and newline, and the marks that reorder text on the screen."""

_ENCODINGS = "utf_16 utf_16_le utf_16_be utf_32 cp1252 cp1251 cp932 gb18030 cp949"


def decode_text(data: bytes) -> str:
    """Text as editors save it, with "\\n" line ends. Raises ValueError for binary data."""
    text = data.decode("utf-8-sig", "replace")
    # Sound UTF-8 is not put to the guesser, which takes `G1 → G2` for another encoding.
    if "\ufffd" in text or "\0" in text:
        from charset_normalizer import from_bytes

        text = str(from_bytes(data, cp_isolation=["utf_8", *_ENCODINGS.split()]).best() or text)
    if "\0" in text:
        raise ValueError("not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encodable(text: str) -> str:
    """Without the lone surrogates that JSON and file names can bring."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def escaped(text: str) -> str:
    """With control characters spelt out, so that none takes effect."""
    return re.sub(f"[{CONTROL}]", lambda found: found[0].encode("unicode_escape").decode(), text)


def printable(text: str) -> str:
    """One line, with a space for each run of blanks and control characters."""
    return encodable(re.sub(rf"[\s{CONTROL}]+", " ", text).strip())


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
