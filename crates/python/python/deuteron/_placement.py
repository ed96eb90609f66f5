"""Brings vectors to where a matrix is, and results back in the kind that was given."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._arrays import gpu_of, library, on_host
from .runtime import Array, Device


def operand(device: Device | None, array: Any, dtype: np.dtype[Any]) -> Any:
    return device._operand(array, dtype) if device else on_host(array, dtype)


def with_rows(
    device: Device | None, given: Any, shape: tuple[int, int], axis: int, dtype: np.dtype[Any]
) -> Any:
    """A vector or the columns of an array, as long as this axis of a matrix."""
    array = operand(device, given, dtype)
    if len(array.shape) not in (1, 2) or array.shape[0] != shape[axis]:
        raise ValueError(f"a matrix of shape {shape} does not fit an array of {tuple(array.shape)}")
    return array


def zeros(device: Device | None, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    return device.zeros(shape, dtype) if device else np.zeros(shape, dtype)


def of_kind(result: Any, given: Any) -> Any:
    if not isinstance(result, Array) or isinstance(given, Array):
        return result
    return library(given).from_dlpack(result) if gpu_of(given) else result.numpy()
