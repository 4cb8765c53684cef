"""Finds calls that shell out, delete or overwrite in Python, JavaScript, Perl, Ruby and awk.

This is a scan of tokens, not a parse. It skips strings and comments, and works out arguments built
from literals, earlier assignments and the usual path helpers.
"""
