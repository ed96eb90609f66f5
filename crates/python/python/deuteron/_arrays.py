"""Arrays of NumPy, CuPy and PyTorch in the one layout that the compiled half reads."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import Array

_DLPACK_GPUS = {2: "cuda", 10: "hip"}


def gpu_of(array: Any) -> str | None:
    """The name of the GPU that holds an array, if one does."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    kind, ordinal = array.__dlpack_device__()
    return f"{_DLPACK_GPUS[kind]}:{ordinal}" if kind in _DLPACK_GPUS else None


def library(array: Any) -> Any:
    """The module that made an array."""
    return sys.modules[type(array).__module__.partition(".")[0]]


def on_host(array: Any, dtype: Any = np.float64) -> NDArray[Any]:
    """A row-major NumPy array, copied only if it must be. It refuses to drop an imaginary part or a mask."""
    if type(array) is not np.ndarray:
        if gpu := gpu_of(array):
            raise ValueError(f"an array is on {gpu}, but this works in main memory: give device={gpu!r}")
        if np.ma.is_masked(array):
            raise ValueError("an array has masked entries: fill them, or leave them out")
        array = np.from_dlpack(array) if isinstance(array, Array) else np.asarray(array)
    array = array.astype(dtype, order="C", casting="same_kind", copy=False)
    return array if array.flags.aligned else array.copy()


def on_gpu(array: Any, dtype: np.dtype[Any]) -> Any:
    """The same for an array on a GPU, which its own library converts."""
    if isinstance(array, Array):
        return array
    if "complex" in str(array.dtype) and dtype.kind != "c":
        raise TypeError(f"cannot convert {array.dtype} to {dtype}")
    module = library(array)
    array = module.asarray(array, dtype=getattr(module, dtype.name))
    if hasattr(array, "contiguous"):
        # PyTorch may only have noted a conjugation or a change of sign, which DLPack cannot carry.
        return array.resolve_conj().resolve_neg().contiguous()
    return module.ascontiguousarray(array)
