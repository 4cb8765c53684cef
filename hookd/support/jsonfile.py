"""Someone else's JSON file: edited in the style it was written in, or not at all."""

import codecs
import json
import math
import re
from pathlib import Path
from typing import Any

from hookd.errors import DocumentError, describe
from hookd.support import files

_MAX_BYTES = 16 << 20


class JsonFile:
    def __init__(self, path: Path) -> None:
        """Raises DocumentError if the file exists and cannot be rewritten without loss."""
        self.path = path
        self.original: bytes | None = None
        try:
            self.original = files.read_regular(path, _MAX_BYTES)
        except FileNotFoundError:
            pass
        except OSError as error:
            raise DocumentError(describe(error)) from None
        self.document = self._parse()

    def _parse(self) -> dict[str, Any]:
        try:
            text = (self.original or b"").decode("utf-8-sig")
            if "\0" in text:  # UTF-16 without a mark
                raise UnicodeError
            document = _DECODER.decode(text) if text.strip() else {}
        except json.JSONDecodeError as error:
            problem = f"not plain JSON ({error.msg}); mend it, without comments or trailing commas"
            raise DocumentError(f"{self.path}:{error.lineno}: {problem}") from None
        except UnicodeError:
            raise DocumentError(f"{self.path}: not UTF-8; save it as UTF-8") from None
        except RecursionError:
            raise DocumentError(f"{self.path}: nested too deeply") from None
        except ValueError as error:
            raise DocumentError(f"{self.path}: {error}") from None
        if not isinstance(document, dict):
            raise DocumentError(f"{self.path}: expected a JSON object, in braces")
        return document

    def render(self, document: dict[str, Any]) -> bytes:
        original = self.original or b""
        if original and document == self.document:
            return original
        indent = re.search(rb"\n([ \t]+)\S", original)
        text = json.dumps(document, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
        data = text.encode(errors="backslashreplace") + b"\n"
        if b"\r\n" in original:
            data = data.replace(b"\n", b"\r\n")
        return codecs.BOM_UTF8 + data if original.startswith(codecs.BOM_UTF8) else data


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers keep the last of a repeated key, and drop the other without a word."""
    keys = [key for key, _ in pairs]
    if len(set(keys)) < len(keys):
        repeated = next(key for key in keys if keys.count(key) > 1)
        raise ValueError(f"the key `{repeated}` is there twice; merge the two")
    return dict(pairs)


def _finite(spelling: str) -> float:
    if not math.isfinite(number := float(spelling)):
        raise ValueError(f"{spelling} is not a number that JSON can keep; replace it")
    return number


_DECODER = json.JSONDecoder(
    object_pairs_hook=unique_keys, parse_float=_finite, parse_constant=_finite
)
