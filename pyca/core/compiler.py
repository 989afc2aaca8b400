"""The decorator that compiles numerical kernels.

A kernel takes plain contiguous arrays and keeps its callees in its own file, because numba's
cache does not see edits elsewhere.
"""

import contextlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(
    *, reassociate: bool = False, never_nan: bool = False, inline: bool = False
) -> Callable[[F], F]: ...
def kernel(
    function: Any = None,
    /,
    *,
    reassociate: bool = False,
    never_nan: bool = False,
    inline: bool = False,
) -> Any:
    """Compile on first call, cache on disk, and release the GIL.

    `reassociate` lets sums vectorise and multiply-adds fuse. Use it only where no tie or
    comparison with R depends on the last bit. `never_nan` lets minima vectorise. Division by zero
    gives inf or NaN, as in R.
    """
    freedoms = {*("reassoc", "contract") * reassociate, *("nnan", "nsz") * never_nan}

    def decorate(function: F) -> F:
        compiled = numba.njit(
            nogil=True,
            error_model="numpy",
            fastmath=freedoms or False,
            inline="always" if inline else "never",
            no_cfunc_wrapper=True,
        )(function)
        # With no writable cache folder, each process compiles for itself.
        with contextlib.suppress(RuntimeError):
            compiled._cache = _Cache(function)
        return cast(F, compiled)

    return decorate if function is None else decorate(function)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without the compiler and SciPy, which numba's own cache imports."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says once why a first call is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("pyca."):
            self.said = True
            print("pyca: compiling for first use; later runs skip this.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
