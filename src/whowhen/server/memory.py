"""Giving freed memory back to the system. Left alone, glibc would keep a server at its peak."""

import ctypes
import gc
import sys

_M_ARENA_MAX = -8  # from malloc.h


def use_one_heap() -> None:
    """For the whole process, before its threads start: their own heaps cannot be trimmed fully."""
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def return_free_memory() -> None:
    """Collects first, because the tracebacks of cancelled work hold its arrays in cycles."""
    gc.collect()
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
