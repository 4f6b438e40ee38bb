"""The one way in which this package compiles a function."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable)

# Reordering sums lets loops vectorise. Infinities stay meaningful, unlike with fastmath=True.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and run without the GIL."""
    options = {"fastmath": FAST_MATH, "error_model": "numpy", "nogil": True}
    return cast(Function, numba.njit(cache=True, **options)(function))
