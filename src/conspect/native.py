"""Kernels that run without numba once it has compiled them: those of indexing and searching.

Starting numba takes a quarter of a second, which is half of a command. So such a kernel is kept as
an object file, loaded by llvmlite alone, and called through ctypes. In return it cannot allocate.
It takes numbers, contiguous arrays and tuples of these, writes into arrays that it is given, and
gives Python an integer or nothing. It calls only native kernels of its own module.

The call follows numba's own convention, which is private: a place for the result, a place for an
error, and then the fields of each argument. If a later numba departs from it, numba makes the call.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from conspect.caches import announce_compiling, kept
from conspect.kernels import kernel

Function = TypeVar("Function", bound=Callable[..., Any])

_Kind = tuple[Any, ...]
"""An argument's type: a dtype and its dimensions, or a tuple's class and its items' kinds."""

_FROM_C = ("llvm.", "mem", "bcmp")  # the beginnings of what compiled code may need from outside
_DATA_FIELD = object.__basicsize__  # of an array in NumPy's C API; `ctypes.data` is much slower
_POINTER, _SIZE = ctypes.c_void_p, ctypes.c_ssize_t
_Places = ctypes.c_int64 * 2  # for the result and for an error
_NEEDS_NUMBA = b"numba"  # kept in the place of an object file
_loading = threading.RLock()


def native(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and let other threads run meanwhile."""
    return cast("Function", _Native(function))


def native_floats(function: Function) -> Function:
    """The same for finite floats, whose sums may be taken in any order, and so as vectors."""
    return cast("Function", _Native(function, fastmath=True))


class _Native:
    def __init__(self, function: Callable[..., Any], *, fastmath: bool = False) -> None:
        self.py_func, self._fastmath = function, fastmath
        self.__name__, self._plain = function.__name__, kernel(function)
        self._loaded: dict[_Kind, Callable[..., int] | None] = {}

    def __call__(self, *arguments: Any) -> Any:
        fields: list[Any] = []
        kind = _flatten(arguments, fields)
        if kind not in self._loaded:
            with _loading:
                if kind not in self._loaded:
                    self._loaded[kind] = self._load(kind)
        if not (function := self._loaded[kind]):
            return self._plain(*arguments)
        places = _Places()
        if function(places, ctypes.byref(places, 8), *fields):
            raise RuntimeError(f"{self.__name__} failed")
        return places[0]

    @cached_property
    def dispatcher(self) -> Any:
        """What numba calls in this kernel's place. It needs no runtime to count references."""
        import numba

        unwrapped = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
        jit = numba.njit(error_model="numpy", fastmath=self._fastmath, _nrt=False, **unwrapped)
        return jit(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        import numba

        return numba.typeof(self.dispatcher)

    def _load(self, kind: _Kind) -> Callable[..., int] | None:
        import llvmlite.binding as llvm

        source = Path(self.py_func.__code__.co_filename)
        machine = (llvm.llvm_version_info, llvm.get_process_triple(), *_processor())
        made_of = repr((self.__name__, kind, machine, _digest(source), _digest(Path(__file__))))
        symbol = f"{source.stem}.{self.__name__}.{sha256(made_of.encode()).hexdigest()[:16]}"
        make = partial(self._object_code, kind, symbol)
        code = bytes(kept(f"{symbol}.o", make, source.parent / "__pycache__"))
        if code == _NEEDS_NUMBA:
            return None
        (engine := _engine()).add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        prototype = ctypes.CFUNCTYPE(ctypes.c_int, _POINTER, _POINTER, *_c_types(kind))
        return prototype(engine.get_function_address(symbol))

    def _object_code(self, kind: _Kind, symbol: str) -> bytes:
        """The kernel under this name, for any process to load."""
        import llvmlite.binding as llvm

        announce_compiling()
        types = tuple(map(_numba_type, kind[1:]))
        self.dispatcher.compile(types)
        compiled = self.dispatcher.overloads[types]
        if str(compiled.signature.return_type) not in ("int64", "none"):
            raise TypeError(f"{self.__name__} must return an int64, or nothing")
        module = llvm.parse_assembly(self.dispatcher.inspect_llvm(types), llvm.create_context())
        entry = module.get_function(compiled.fndesc.llvm_func_name)
        for value in (*module.functions, *module.global_variables):
            if not value.is_declaration:
                value.linkage = "internal"
        entry.name, entry.linkage = symbol, "external"
        machine, passes = _machine(), llvm.create_new_module_pass_manager()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        needed = (value.name for value in module.functions if value.is_declaration)
        pointers = [True, True, *(each is _POINTER for each in _c_types(kind))]
        is_as_expected = [each.type.is_pointer for each in entry.arguments] == pointers
        is_free = all(name.startswith(_FROM_C) for name in needed)
        return machine.emit_object(module) if is_as_expected and is_free else _NEEDS_NUMBA


def _flatten(arguments: tuple[Any, ...], fields: list[Any]) -> _Kind:
    """Append the fields of these arguments, and return their kind."""
    kinds: list[Any] = [type(arguments)]
    for each in arguments:
        if isinstance(each, np.ndarray):
            if not each.flags.c_contiguous:
                raise TypeError("a native kernel needs contiguous arrays")
            data = _POINTER.from_address(id(each) + _DATA_FIELD)
            fields += (None, None, each.size, each.itemsize, data, *each.shape, *each.strides)
            kinds.append((each.dtype, each.ndim))
        elif isinstance(each, tuple):
            kinds.append(_flatten(each, fields))
        else:
            fields.append(each)
            kinds.append((np.dtype(type(each)), None))
    return tuple(kinds)


def _c_types(kind: _Kind) -> Iterator[Any]:
    """The types of an argument's fields. An array's first two, its owners, are never looked at."""
    if isinstance(kind[0], type):
        yield from (each for item in kind[1:] for each in _c_types(item))
    elif kind[1] is None:
        yield np.ctypeslib.as_ctypes_type(kind[0])
    else:
        yield from (_POINTER, _POINTER, _SIZE, _SIZE, _POINTER, *[_SIZE] * 2 * kind[1])


def _numba_type(kind: _Kind) -> Any:
    import numba

    if isinstance(kind[0], type):
        return numba.types.BaseTuple.from_types(list(map(_numba_type, kind[1:])), kind[0])
    number = numba.from_dtype(kind[0])
    return number if kind[1] is None else numba.types.Array(number, kind[1], "C")


@cache
def _processor() -> tuple[str, str]:
    """This machine's, by name and features."""
    import llvmlite.binding as llvm

    with suppress(RuntimeError):  # LLVM cannot tell the features on every system
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return llvm.get_host_cpu_name(), ""


def _machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*_processor(), opt=3, jit=True)


@cache
def _engine() -> Any:
    import llvmlite.binding as llvm

    return llvm.create_mcjit_compiler(llvm.parse_assembly("", llvm.create_context()), _machine())


@cache
def _digest(source: Path) -> str:
    return sha256(source.read_bytes()).hexdigest()
