"""Your own kernels: one C++17 source, compiled once the problem is known, for CUDA, HIP and CPUs.

Kernel source is trusted, like a C library: nothing checks what it does with a raw pointer.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arrays import as_numpy, gpu_of, on_gpu, on_host
from ._native import Array, Kernel

__all__ = ["Array", "ConstantTable", "Device", "Kernel", "Pack"]

_Source = str | os.PathLike[str]
_Constants = Mapping[str, Any] | None


def _plain(values: Any, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """Row-major, and in this machine's byte order."""
    values = as_numpy(values)
    return on_host(values, np.dtype(values.dtype if dtype is None else dtype).newbyteorder("="))


def _flat(values: Any, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """The same for an array that a kernel reads as `name[i]`, where Fortran's order could mean either."""
    values = as_numpy(values)
    if values.flags.f_contiguous and not values.flags.c_contiguous:
        raise ValueError(
            "a constant is in Fortran order, and a kernel reads it flattened: "
            "pass `array.ravel('F')` to keep that order, or `array.ravel()` for row-major"
        )
    return _plain(values, dtype)


def _shape(shape: int | Sequence[int]) -> list[int]:
    return np.atleast_1d(shape).tolist()


class ConstantTable:
    """A constant array whose values can change without recompiling. Kernels read `name[i]`."""

    def __init__(self, values: ArrayLike) -> None:
        values = _flat(values)
        self._dtype = values.dtype
        self._native = _native.Table(values.dtype.name, values.tobytes())

    def set(self, values: ArrayLike) -> None:
        """Gives every kernel that has the table as many new values, from its next launch on."""
        self._native.set(_flat(values, self._dtype).tobytes())


class Pack(Mapping[str, NDArray[Any]]):
    """Named arrays that cross the bus in one copy. `Device.pack` makes one.

    `pack[name]` is the host's side of an array, in pinned memory, to fill and read in place. A kernel that
    has the pack among its constants indexes the device's side as `name(i, j, k)`.
    """

    def __init__(self, device: Device, arrays: Mapping[str, Any]) -> None:
        layout = [
            (name, np.dtype(dtype).name, _shape(shape), order == ["F"])
            for name, (shape, dtype, *order) in arrays.items()
        ]
        if any(list(entry[2:]) not in ([], ["C"], ["F"]) for entry in arrays.values()):
            raise ValueError("an array of a pack is (shape, dtype), or (shape, dtype, 'F')")
        self._native = _native.Pack(device._native, layout)
        self._arrays = {
            name: self._native.bytes(name, dtype).view(dtype).reshape(shape, order="F" if fortran else "C")
            for name, dtype, shape, fortran in layout
        }

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def upload(self) -> None:
        """Copies every array to the device."""
        self._native.upload()

    def download(self) -> None:
        """Copies every array from the device, once earlier kernels have finished."""
        self._native.download()


class Device:
    """`auto` for the fastest, `cpu`, `cuda[:N]`, `hip[:N]` or `emulated`. Its work runs in order."""

    def __init__(self, name: str = "auto") -> None:
        self._native = _native.Context(name)
        # The kernels of each program that has variables, by its source, constants and checking.
        self._modules: dict[tuple[Any, ...], dict[str, Kernel]] = {}

    @property
    def name(self) -> str:
        """The name that opens it."""
        return self._native.name

    def __repr__(self) -> str:
        return f"Device({self.name!r}: {self._native.model})"

    def array(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
        """A copy, on the device, of an array in main memory."""
        values = _plain(values, dtype)
        return self._new(values.dtype, list(values.shape), values.reshape(-1).view(np.uint8))

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> Array:
        """A new array of zeros."""
        return self._new(np.dtype(dtype), _shape(shape), None)

    def _new(self, dtype: np.dtype[Any], shape: list[int], content: NDArray[np.uint8] | None) -> Array:
        if dtype.names and not dtype.hasobject:
            return Array._new(self._native, "uint8", [*shape, dtype.itemsize], content, dtype)
        return Array._new(self._native, dtype.name, shape, content, None)

    def pack(self, **arrays: Any) -> Pack:
        """A pack of zeros. Each array is `(shape, dtype)`, or `(shape, dtype, "F")` for Fortran's order."""
        return Pack(self, arrays)

    @overload
    def compile(
        self,
        source: _Source,
        kernel: str,
        constants: _Constants = None,
        *,
        checked: bool = False,
        include_paths: Sequence[_Source] = (),
        options: Sequence[str] = (),
    ) -> Kernel: ...

    @overload
    def compile(
        self,
        source: _Source,
        kernel: list[str],
        constants: _Constants = None,
        *,
        checked: bool = False,
        include_paths: Sequence[_Source] = (),
        options: Sequence[str] = (),
    ) -> list[Kernel]: ...

    def compile(
        self,
        source: _Source,
        kernel: str | list[str],
        constants: _Constants = None,
        *,
        checked: bool = False,
        include_paths: Sequence[_Source] = (),
        options: Sequence[str] = (),
    ) -> Kernel | list[Kernel]:
        """A kernel of some source text, or of the file at a `Path` or a name that ends in `.cu`.

        `kernel` is a `__global__` function, or an instance of a template such as `combine<float, 8>`. A list
        of names gives a list of kernels. Those that this `Device` makes of one source, with the same
        `constants` and `checked`, share the source's `__device__` variables, which keep their values.

        `constants` declares names at file scope, with exactly the host's bits:

        - a number is a `constexpr` value of its NumPy type; Python's `int` is `int` where it fits;
        - a NumPy array or a `ConstantTable` is read as `name[i]`, flattened by rows;
        - an `Array` is read and written as `name[i]`;
        - a `Pack` declares each of its arrays under that array's own name;
        - a `Tally` takes `name.add(score, x, y, …)` after `#include "tally/name.h"`.

        With `checked`, an index outside any of these, or outside an `Array<T>`, raises `IndexError`.
        `include_paths` are further folders for includes, and `options` go to the compiler, as `-DN=4` or
        `--use_fast_math`. Compiled code is cached on disk.
        """
        if isinstance(include_paths, str) or isinstance(options, str):
            raise TypeError("`include_paths` and `options` are lists")
        options = (*(f"-I{os.fspath(folder)}" for folder in include_paths), *options)
        declared = [(name, _constant(value)) for name, value in (constants or {}).items()]
        text = source if isinstance(source, str) and ("\n" in source or not source.endswith(".cu")) else None
        origin = (source if text is None else "kernel.cu", text)
        program = _native.Program(self._native, origin, declared, checked, options)
        names = [kernel] if isinstance(kernel, str) else list(kernel)
        module = self._load(program, names, (frozenset(declared), checked, options))
        return module[kernel] if isinstance(kernel, str) else [module[name] for name in names]

    def _load(
        self, program: _native.Program, names: list[str], options: tuple[Any, ...]
    ) -> dict[str, Kernel]:
        """Variables belong to a module, so a source that has any is loaded once, with all its kernels."""
        source, has_variables, is_whole = program.outline()
        if not has_variables:
            return program.load(names, with_others=False)
        key = (source, *options)
        module = self._modules.get(key, {})
        is_loaded = all(name in module for name in names)
        if module and not is_loaded and len(names) == 1:
            together = [*module, *names]
            raise ValueError(
                f"`{names[0]}` cannot share the source's variables with the kernels that are loaded already: "
                f"ask for them together, as in `compile(source, {together})`, or use a new `Device`"
            )
        # A file that only the compiler reads may have changed, so such a source is loaded anew each time.
        if not is_loaded or not is_whole:
            module = self._modules[key] = program.load(names, with_others=is_whole)
        return module

    def synchronize(self) -> None:
        """Waits for the work so far, and raises if any of it failed."""
        self._native.synchronize()

    def _operand(self, array: Any, dtype: np.dtype[Any]) -> Any:
        """Any array as one of this dtype on the device."""
        if isinstance(array, Array) or gpu_of(array):
            return on_gpu(array, dtype)
        return self.array(array, dtype)


def _constant(value: Any) -> Any:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if getattr(value, "_only_counts", False):
        raise ValueError("a kernel's scores need a tally that was made with a bound or a quantum")
    if isinstance(value, Array) or hasattr(value, "_native"):
        return getattr(value, "_native", value)
    if gpu_of(value):
        raise TypeError("pass another library's GPU array as an argument, not as a constant")
    values = _flat(np.int32(value) if type(value) is int and abs(value) < 2**31 else value)
    return values.dtype.name, values.ndim == 0, values.tobytes()
