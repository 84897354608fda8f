"""Compiling a function with Numba once, and saying so."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, to run without the interpreter's lock, and keep the result on disk.

    Numba keeps it beside the source or, for a read-only install, in the user's cache folder.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Numba found no folder that it may write to
        return cast(Function, numba.njit(**options)(function))


@cache
def _announce() -> None:
    logging.getLogger("whowhen").info(
        "Compiling for this processor; this takes some seconds, on the first run only"
    )


class _Compilations(event.Listener):
    """Numba sends this event only when its cache has nothing to offer."""

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("whowhen."):
            _announce()

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Compilations())
