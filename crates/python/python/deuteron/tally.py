"""Histograms of one to six axes whose sums are the same bits on any device and number of threads.

Each score is rounded to a whole number of quanta and added as a 64-bit integer, so order does not matter.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import gpu_of, on_gpu, on_host
from ._native import Axis
from .runtime import Device

__all__ = ["Axis", "Report", "Tally", "histogramdd", "standard_errors"]

_FLOAT = np.dtype(np.float64)
_PICKLE_VERSION = 2


@dataclass(frozen=True)
class Report:
    """Where a tally's entries went. Those with a NaN, or with a score too large for a cell, were left out.

    A coarse entry's score was rounded to nothing, or under a `bound` by 10⁻⁴ of itself or more.
    `is_too_coarse` says that those may have changed a cell by 10⁻⁴ of its sum.
    """

    inside: float
    outside: float
    total: float
    outside_entries: int
    nan_entries: int
    oversized_entries: int
    has_overflowed: bool
    coarse_entries: int
    is_too_coarse: bool


class Tally:
    """Sums of scores in the cells of some axes.

    Give one of these; without, it only counts the entries of `fill`:

    - `bound`: at least the sum of all |scores| that will ever be added. The quantum is about 2⁻⁶² of it.
    - `quantum`: the score that one unit stands for.
    - `reproducible=False`: sums in float64, whose last bits depend on the order.

    With a `device` the sums stay there, where kernels can score into them. Without, they are in main memory.
    """

    def __init__(
        self,
        axes: Sequence[Axis],
        *,
        bound: float | None = None,
        quantum: float | None = None,
        reproducible: bool = True,
        device: str | Device | None = None,
    ) -> None:
        choices = (bound is not None) + (quantum is not None) + (not reproducible)
        if choices > 1:
            raise ValueError("give only one of bound, quantum and reproducible=False")
        self.axes, self._only_counts = tuple(axes), choices == 0
        self._device = Device(device) if isinstance(device, str) else device
        context = self._device._native if self._device else None
        self._native = _native.Tally(self.axes, bound, 1.0 if self._only_counts else quantum, context)

    def _like(self, native: _native.Tally, axes: Sequence[Axis]) -> Tally:
        tally = object.__new__(Tally)
        tally.axes, tally._only_counts = tuple(axes), self._only_counts
        tally._device, tally._native = None, native
        return tally

    def __getstate__(self) -> tuple[Any, ...]:
        """A copy is in main memory."""
        return _PICKLE_VERSION, self.axes, self._only_counts, *self._native.state()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] > _PICKLE_VERSION:
            raise ValueError("the tally was stored by a later release: update deuteron")
        _, axes, only_counts, quantum, words = state[:5]
        bound, losses = state[5:] or (None, None)
        Tally.__init__(
            self, axes, bound=bound, quantum=None if bound else quantum, reproducible=quantum is not None
        )
        self._only_counts = only_counts
        self._native.restore(words, losses)

    def fill(self, *coordinates: Any, weights: Any = None) -> Tally:
        """Adds entries, from a one-dimensional array for each axis, and returns the tally."""
        if weights is not None and self._only_counts:
            raise ValueError("weights need a tally that was made with a bound or a quantum")
        arrays = coordinates if weights is None else (*coordinates, weights)
        self._native.fill(_operands(arrays, self._device), weights is not None)
        return self

    @property
    def values(self) -> NDArray[np.float64]:
        """The sum in each cell.

        It raises `OverflowError` if the bound was too low, and `ValueError` if it was so high that a cell has
        lost its scores, or if a score was NaN.
        """
        return self._native.values().reshape([len(axis) for axis in self.axes])

    def report(self) -> Report:
        """The totals, and what was outside, NaN, too large or too small."""
        return Report(*self._native.report())

    def project(self, *kept: int) -> Tally:
        """The sum over all but these axes, in main memory."""
        kept = tuple(range(len(self.axes))[axis] for axis in kept)
        return self._like(self._native.project(kept), [self.axes[axis] for axis in kept])

    def __add__(self, other: Tally) -> Tally:
        """Both tallies' entries, in main memory."""
        if not isinstance(other, Tally):
            return NotImplemented
        return self._like(self._native.plus(other._native), self.axes)

    def __iadd__(self, other: Tally) -> Tally:
        """Adds in place, so the tally stays on its device, and kernels that hold it go on scoring into it."""
        if not isinstance(other, Tally):
            return NotImplemented
        self._native.merge(other._native)
        return self

    def __radd__(self, other: int) -> Tally:
        """For `sum`, which starts from 0."""
        return (
            self.project(*range(len(self.axes))) if isinstance(other, int) and other == 0 else NotImplemented
        )

    def clear(self) -> None:
        """Empties it."""
        self._native.clear()

    def __repr__(self) -> str:
        return f"Tally(shape={tuple(len(axis) for axis in self.axes)}, {self.report()})"


def _operands(arrays: Sequence[Any], device: Device | None) -> list[Any]:
    operands = [device._operand(array, _FLOAT) if device else on_host(array) for array in arrays]
    if any(len(operand.shape) != 1 for operand in operands):
        raise ValueError("coordinates and weights must be one-dimensional")
    return operands


def standard_errors(batches: Sequence[Tally]) -> NDArray[np.float64]:
    """The standard error of each cell of the sum of independent batches."""
    errors = _native.standard_errors([batch._native for batch in batches])
    return errors.reshape([len(axis) for axis in batches[0].axes])


def _axis(values: Any, bins: Any, limits: Sequence[float] | None, number: type) -> Axis:
    if np.ndim(bins) > 0:
        return Axis.from_edges(on_host(bins).tolist())
    if limits is None:
        limits = (number(float(values.min())), number(float(values.max()))) if len(values) else (0, 1)
    low, high = limits if limits[0] != limits[1] else (limits[0] - 0.5, limits[1] + 0.5)
    uniform = Axis.uniform(bins, low, high)
    # NumPy's edges have the precision of their limits.
    edges = np.linspace(low, high, bins + 1)
    return uniform if edges.dtype == _FLOAT else Axis.from_edges(edges.tolist())


def histogramdd(
    sample: Any,
    bins: Any = 10,
    range: Sequence[Sequence[float] | None] | None = None,
    density: bool = False,
    weights: Any = None,
) -> tuple[NDArray[np.float64], list[NDArray[np.float64]]]:
    """`numpy.histogramdd`, with a result that does not depend on the order of the entries or the device.

    Arrays of CuPy or PyTorch are binned on their GPU; the result is in NumPy. Each bin is within 2 × 10⁻¹⁴
    of its own Σ|weight|, whatever the range of the weights.
    """
    if hasattr(sample, "to_numpy"):
        sample = sample.to_numpy()
    if len(getattr(sample, "shape", ())) == 2:
        sample = sample.T
    elif len(sample) == 0 or len(getattr(sample[0], "shape", None) or np.shape(sample[0])) == 0:
        sample = [sample]
    gpu = gpu_of(sample[0])
    is_single = all(str(getattr(column, "dtype", "")).endswith("float32") for column in sample)
    columns = [on_gpu(column, _FLOAT) if gpu_of(column) else on_host(column) for column in sample]
    each_bins = bins if hasattr(bins, "__len__") else [bins] * len(columns)
    each_range = [None] * len(columns) if range is None else range
    if not len(each_bins) == len(each_range) == len(columns):
        raise ValueError(f"bins and range must have an entry for each of the {len(columns)} axes")
    axes = list(
        map(_axis, columns, each_bins, each_range, [np.float32 if is_single else float] * len(columns))
    )

    if weights is None:
        values = Tally(axes, device=gpu).fill(*columns).values
    else:
        device = Device(gpu) if gpu else None
        operands = _operands([*columns, weights], device)
        values = _native.histogram(axes, operands, device._native if device else None)
        values = values.reshape([len(axis) for axis in axes])
    edges = [axis.edges for axis in axes]
    if density:
        values /= values.sum()
        for widths in np.ix_(*map(np.diff, edges)):
            values /= widths
    return values, edges
