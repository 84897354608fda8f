"""Compiling a function with Numba once, and saying so."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, to run without the interpreter's lock, and keep the result on disk.

    Numba keeps it beside the source or, for a read-only install, in the user's cache folder.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError):  # Numba found no folder that it may write to
        compiled._cache = _DispensableCache(function)
    return cast(Function, compiled)


class _DispensableCache(FunctionCache):
    """What `cache=True` gives, except that a full disk or a damaged entry only costs time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


@cache
def _announce(*, is_kept: bool) -> None:
    when = "on the first run only" if is_kept else "on every run until NUMBA_CACHE_DIR is writable"
    logging.getLogger("whowhen").info(
        "Compiling for this processor; this takes some seconds, %s", when
    )


class _Compilations(event.Listener):
    """Numba sends this event only when its cache has nothing to offer."""

    def on_start(self, event: Any) -> None:
        dispatcher = event.data["dispatcher"]
        if dispatcher.py_func.__module__.startswith("whowhen."):
            _announce(is_kept=dispatcher.stats.cache_path is not None)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Compilations())
