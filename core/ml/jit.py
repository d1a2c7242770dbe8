"""Compilation of numba kernels, with an on-disk cache for each module name."""

from collections.abc import Callable
from typing import Any, cast

from numba import njit


def compile_kernel[Kernel: Callable[..., Any]](**options: Any) -> Callable[[Kernel], Kernel]:
    """Return a decorator that applies `numba.njit(cache=True, **options)`.

    A source file can be imported under two module names, with and without the `tierwise.` prefix.
    numba names a cache file after the source file and `__qualname__`, but loading it imports the
    module name that wrote it. Adding the module name to `__qualname__` separates the two caches.
    """

    def decorate(function: Kernel) -> Kernel:
        function.__qualname__ = f"{function.__module__}.{function.__qualname__}"
        return cast(Kernel, njit(cache=True, **options)(function))

    return decorate
