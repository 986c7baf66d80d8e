"""The one way in which hot loops are compiled."""

import logging
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_log = logging.getLogger(__name__)


class _Kernel:
    """Stands for a numba function, so that a command which calls none never imports numba."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.py_func = function
        self.__name__ = function.__name__

    @cached_property
    def _compiled(self) -> Any:
        return _compiler()(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        """What numba asks of a global that one kernel calls from another."""
        return self._compiled._numba_type_

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._compiled(*arguments, **named)


@cache
def _compiler() -> Any:
    """numba's decorator. The first compilation is logged, since it makes a first run seem slow."""
    import numba
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        told = False

        def on_start(self, _: object) -> None:
            if not self.told:
                _log.info("Compiling for this machine. That takes some seconds, this once.")
            self.told = True

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Announcer())
    return numba.njit(cache=True, nogil=True, error_model="numpy")


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and let other threads run meanwhile."""
    return cast("Function", _Kernel(function))
