"""Giving freed memory back to the system."""

import ctypes
import gc
import sys


def return_free_memory() -> None:
    """glibc keeps what each thread has freed, so a server would stay at its highest peak."""
    gc.collect(1)
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
