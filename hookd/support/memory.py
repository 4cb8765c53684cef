"""Giving back the memory that a large event needed. Both calls are glibc's alone."""

import ctypes

from hookd.support.system import c_library

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from <malloc.h>


def free_large_blocks() -> None:
    """Left alone, glibc raises both limits to fit the largest block so far, and keeps the space."""
    if mallopt := getattr(c_library(), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 256 << 10)
        mallopt(_M_TRIM_THRESHOLD, 512 << 10)


def free_gaps() -> None:
    """The pages that lie empty between blocks in use."""
    if malloc_trim := getattr(c_library(), "malloc_trim", None):
        malloc_trim(ctypes.c_size_t(0))
