"""How this package compiles its functions."""

import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable)

# Reordering sums lets loops vectorise. Infinities stay meaningful, unlike with fastmath=True.
OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def _checksum_of_inlined_code() -> int:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*/*.py")))
    return zlib.crc32(b"".join(s for s in sources if b"@inline" in s or b"@intrinsic" in s))


_INLINED_CODE = _checksum_of_inlined_code()


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and run without the GIL."""
    # Numba's cache, which is named after the function, misses changes to the files it calls.
    if function.__module__.startswith((f"{__package__}.layers", f"{__package__}.transitions")):
        function.__qualname__ += f"_{_INLINED_CODE:x}"
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, **OPTIONS)(function))
    except RuntimeError:  # Nowhere to write a cache: compile in every process.
        return cast(Function, numba.njit(nogil=True, **OPTIONS)(function))


def inline(function: Function) -> Function:
    """A part of a kernel; it neither allocates nor returns arrays. Python can call it too."""
    # Without reference counting (_nrt), passing arrays between small functions is free.
    return cast(Function, register_jitable(_nrt=False, forceinline=True, **OPTIONS)(function))


class _CompileNotice(event.Listener):
    """Explains the first run's pause. Loading from the cache sends no event."""

    shown = False

    def on_start(self, event: Any) -> None:
        module = event.data["dispatcher"].py_func.__module__ or ""
        if not self.shown and module.startswith(f"{__package__}."):
            self.shown = True
            print("spacy-dynoracle: compiling for this machine (first run only)", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
