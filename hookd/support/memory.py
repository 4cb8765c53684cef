"""Giving back the memory that a large event needed."""

import ctypes

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from <malloc.h>


def free_large_blocks() -> None:
    """Left alone, glibc raises both limits to fit the largest block so far, and keeps the space."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 256 << 10)
        mallopt(_M_TRIM_THRESHOLD, 512 << 10)
