"""Kernels that run without numba once it has compiled them: those of indexing and searching.

Starting numba takes a quarter of a second, which is half of a command. So such a kernel is compiled
as a C function, kept as an object file, and loaded by llvmlite alone. In return it cannot allocate
or raise. It takes numbers, contiguous arrays and tuples of these, writes into arrays that it is
given, and gives Python an integer or nothing. It calls only native kernels of its own module.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from conspect.caches import announce_compiling, kept

Function = TypeVar("Function", bound=Callable[..., Any])

_Kind = tuple[Any, ...]
"""An argument's type: a dtype and its dimensions, or a tuple's class and its items' kinds."""

_OPTIONS = {
    "error_model": "numpy",
    "_nrt": False,
}  # without numba's runtime, which counts references
_FROM_C = ("llvm.", "mem", "bcmp")  # the beginnings of what compiled code may need from outside
_DATA_FIELD = (
    object.__basicsize__
)  # in NumPy's C API; `ctypes.data` would double a small call's time
_loading = threading.RLock()


def native(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and let other threads run meanwhile."""
    return cast("Function", _Native(function))


def native_floats(function: Function) -> Function:
    """The same for finite floats, whose sums may be taken in any order, and so as vectors."""
    return cast("Function", _Native(function, fastmath=True))


def intrinsic(emit: Callable[..., None]) -> Callable[..., None]:
    """A step of a native kernel that is written in LLVM's own instructions.

    The kernel calls it with arrays. `emit` gets numba's context, a builder, and their structures.
    """
    return cast("Callable[..., None]", _Intrinsic(emit))


class _Native:
    def __init__(self, function: Callable[..., Any], *, fastmath: bool = False) -> None:
        self.py_func, self._fastmath = function, fastmath
        self.__name__ = function.__name__
        self._loaded: dict[_Kind, Callable[..., int]] = {}

    def __call__(self, *arguments: Any) -> int:
        values: list[Any] = []
        kind = _flatten(arguments, values)
        if kind not in self._loaded:
            with _loading:
                self._loaded[kind] = self._loaded.get(kind) or self._load(kind)
        return self._loaded[kind](*values)

    @cached_property
    def dispatcher(self) -> Any:
        """What numba calls in this kernel's place."""
        jit = _numba().njit(
            forceinline=True,
            no_cpython_wrapper=True,
            no_cfunc_wrapper=True,
            fastmath=self._fastmath,
            **_OPTIONS,
        )
        return jit(self.py_func)

    def _load(self, kind: _Kind) -> Callable[..., int]:
        import llvmlite.binding as llvm

        source = Path(self.py_func.__code__.co_filename)
        machine = (llvm.llvm_version_info, llvm.get_process_triple(), *_processor())
        made_of = repr((self.__name__, kind, machine, _digest(source), _digest(Path(__file__))))
        symbol = f"{source.stem}.{self.__name__}.{sha256(made_of.encode()).hexdigest()[:16]}"
        entry = _Entry(self, kind)
        code = kept(f"{symbol}.o", lambda: entry.object_code(symbol), source.parent / "__pycache__")
        if not code:  # a later numba may leave calls to itself in the code, which then runs slowly
            return entry.callable(entry.compiled.address)
        (engine := _engine()).add_object_file(llvm.ObjectFileRef.from_data(bytes(code)))
        engine.finalize_object()
        return entry.callable(engine.get_function_address(symbol))


class _Intrinsic:
    def __init__(self, emit: Callable[..., None]) -> None:
        self._emit = emit

    @cached_property
    def _numba_type_(self) -> Any:
        from numba import extending, types
        from numba.core import cgutils, registry

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            given = zip(signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
            arrays = [context.make_array(kind)(context, builder, value) for kind, value in given]
            self._emit(context, builder, *arrays)

        @extending.intrinsic  # type: ignore[untyped-decorator]
        def typed(_: Any, *arrays: Any) -> Any:
            return types.none(types.StarArgTuple.from_types(arrays)), generate

        (typing := registry.cpu_target.typing_context).refresh()
        return typing.resolve_value_type(typed)


def _flatten(arguments: tuple[Any, ...], values: list[Any]) -> _Kind:
    """Append what C is given for these arguments, and return their kind."""
    kinds: list[Any] = [type(arguments)]
    for each in arguments:
        if isinstance(each, np.ndarray):
            if not each.flags.c_contiguous:
                raise TypeError("a native kernel needs contiguous arrays")
            values += (id(each) + _DATA_FIELD, *each.shape)
            kinds.append((each.dtype, each.ndim))
        elif isinstance(each, tuple):
            kinds.append(_flatten(each, values))
        else:
            values.append(each)
            kinds.append((np.dtype(type(each)), 0))
    return tuple(kinds)


class _Entry:
    """The C function that puts flattened arguments together again, and calls a kernel."""

    def __init__(self, kernel: _Native, kind: _Kind) -> None:
        self._kernel = kernel
        self._parameters: list[tuple[np.dtype[Any], bool]] = []  # each with whether it is a pointer
        self._classes: dict[str, type] = {}
        self._arguments = ", ".join(map(self._expression, kind[1:]))

    @cached_property
    def compiled(self) -> Any:
        announce_compiling()
        numba, names = _numba(), ", ".join(f"p{at}" for at in range(len(self._parameters)))
        scope = {"kernel": self._kernel.dispatcher, "carray": numba.carray, **self._classes}
        is_void = self._kernel.py_func.__annotations__["return"] in (None, "None")
        result = "0" if is_void else "result"
        exec(f"def entry({names}): result = kernel({self._arguments}); return {result}", scope)
        pointer = numba.types.CPointer
        types = [
            pointer(pointer(numba.from_dtype(dtype))) if points else numba.from_dtype(dtype)
            for dtype, points in self._parameters
        ]
        return numba.cfunc(numba.int64(*types), error_model="numpy")(scope["entry"])

    def object_code(self, symbol: str) -> bytes:
        """The function under this name, for any process to load. Empty if it needs numba."""
        import llvmlite.binding as llvm

        module = llvm.parse_assembly(self.compiled.inspect_llvm(), llvm.create_context())
        for value in (*module.functions, *module.global_variables):
            if value.name == self.compiled.native_name:
                value.name = symbol
            elif not value.is_declaration:
                value.linkage = "internal"
        machine, passes = _machine(), llvm.create_new_module_pass_manager()
        passes.add_ipsccp_pass()  # finds that the kernel never fails
        passes.add_simplify_cfg_pass()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        needed = [value.name for value in module.functions if value.is_declaration]
        return machine.emit_object(module) if all(n.startswith(_FROM_C) for n in needed) else b""

    def callable(self, address: int) -> Callable[..., int]:
        types = [
            ctypes.c_void_p if points else np.ctypeslib.as_ctypes_type(dtype)
            for dtype, points in self._parameters
        ]
        function = ctypes.CFUNCTYPE(ctypes.c_int64, *types)(address)
        vars(function)["entry"] = self  # which may own the code's memory
        return function

    def _expression(self, kind: _Kind) -> str:
        if isinstance(kind[0], type):
            items = "".join(f"{self._expression(item)}, " for item in kind[1:])
            self._classes[kind[0].__name__] = kind[0]
            return f"({items})" if kind[0] is tuple else f"{kind[0].__name__}({items})"
        dtype, dimensions = kind
        first = len(self._parameters)
        self._parameters += [(dtype, dimensions > 0), *[(np.dtype(np.int64), False)] * dimensions]
        shape = "".join(f"p{first + 1 + at}, " for at in range(dimensions))
        return f"carray(p{first}[0], ({shape}))" if dimensions else f"p{first}"


@cache
def _numba() -> Any:
    import numba
    from numba.extending import typeof_impl

    typeof_impl.register(_Native)(lambda called, _: numba.typeof(called.dispatcher))
    return numba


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
