"""Users' text: decoded from a file, and made fit for a terminal or a line."""

import re

CONTROL = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069"
"""Control characters but tab and newline, and the marks that reorder text on the screen."""

_GUESSED = ["utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]


def decode_text(data: bytes) -> str:
    """Text as editors save it, with "\\n" line ends. Raises ValueError for binary data."""
    text = data.decode(encoding_of(data), "replace")
    if "\0" in text:
        raise ValueError("not a text file")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes) -> str:
    """The guesser misreads `G1 → G2` in UTF-8 and `Don’t` in CP1252, so it is not given those."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) and data[2:4] != b"\0\0":
        return "utf-16"
    if b"\0" not in data:
        beyond_ascii = len(data.translate(None, bytes(range(128))))
        not_utf8 = len(data) - len(data.decode(errors="ignore").encode())
        if 4 * not_utf8 <= beyond_ascii:
            return "utf-8"
        if 4 * sum(map(len, re.findall(rb"[\x80-\xff]{3,}", data))) < beyond_ascii:
            return "cp1252"  # Latin letters with accents stand alone or in pairs
    from charset_normalizer import from_bytes

    best = from_bytes(data, steps=16, chunk_size=2048, cp_isolation=_GUESSED).best()
    return best.encoding if best else "utf-8"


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
