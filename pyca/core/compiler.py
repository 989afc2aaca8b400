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

F = TypeVar("F", bound=Callable[..., Any])


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, reassociate: bool = False, inline: bool = False) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, *, reassociate: bool = False, inline: bool = False) -> Any:
    """Compile on first call, cache on disk, and release the GIL.

    `reassociate` lets sums vectorise and multiply-adds fuse. Use it only where no tie or
    comparison with R depends on the last bit. Division by zero gives inf or NaN, as in R.
    """

    def decorate(function: F) -> F:
        compiled = numba.njit(
            nogil=True,
            error_model="numpy",
            fastmath={"reassoc", "contract"} if reassociate else False,
            inline="always" if inline else "never",
            no_cfunc_wrapper=True,
        )(function)
        # With no writable cache folder, each process compiles for itself.
        with contextlib.suppress(RuntimeError):
            compiled.enable_caching()
        return cast(F, compiled)

    return decorate if function is None else decorate(function)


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
