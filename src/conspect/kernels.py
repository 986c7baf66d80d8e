"""Hot loops, compiled and run by numba. Those of commands that must start quickly are `native`."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any, TypeVar, cast

from conspect.caches import announce_compiling, private_cache

Function = TypeVar("Function", bound=Callable[..., Any])


class _Kernel:
    """Stands for a numba function, so that a command which calls none never imports numba."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.py_func = function
        self.__name__ = function.__name__

    @cached_property
    def _compiled(self) -> Any:
        return _compiler()(self.py_func)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._compiled(*arguments, **named)


@cache
def _compiler() -> Callable[[Callable[..., Any]], Any]:
    """numba's decorator, with a quicker cache if this numba has the hooks for one."""
    import numba
    from numba.extending import typeof_impl

    typeof_impl.register(_Kernel)(lambda called, _: numba.typeof(called._compiled))
    # Kernels are never passed as C callbacks, so that wrapper need not be compiled.
    jit = partial(numba.njit, nogil=True, error_model="numpy", cache=True, no_cfunc_wrapper=True)

    def compile_lazily(function: Callable[..., Any]) -> Any:
        try:
            dispatcher = jit(function)
        except RuntimeError:  # neither the package's folder nor the home folder is writable
            numba.config.CACHE_DIR = str(private_cache() / "numba")
            dispatcher = jit(function)
        with suppress(ImportError, AttributeError, TypeError):
            _quicken(dispatcher._cache)
        return dispatcher

    return compile_lazily


def _quicken(files: Any) -> None:
    """Have a kernel's cache load it without the compiler, and tell when it has to be compiled.

    numba would first import its whole compiler and scipy, for a quarter of a second. Compiled code
    needs only the runtime, unless it hashes strings, which no kernel does. These hooks are private.
    """
    from numba.core.runtime import rtsys

    initialize, load, plain = rtsys.initialize, files._load_overload, files.load_overload

    def load_overload(*arguments: Any) -> Any:
        with suppress(OSError, AttributeError, TypeError):
            initialize(arguments[-1])
            if compiled := load(*arguments):
                return compiled
            announce_compiling()
        return plain(*arguments)

    files.load_overload = load_overload


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and let other threads run meanwhile."""
    return cast("Function", _Kernel(function))
