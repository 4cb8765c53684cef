"""Finds calls that shell out, delete or overwrite in Python, JavaScript, Perl, Ruby and awk.

This is a scan of tokens, not a parse. It skips strings and comments, and works out arguments built
from literals, earlier assignments and the usual path helpers.
"""

from hookd.guard.code.languages import Language
from hookd.guard.code.scan import inspect_code

__all__ = ["Language", "inspect_code"]
