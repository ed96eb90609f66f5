"""Incomplete factorisations of a block-sparse matrix."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _native
from ._placement import of_kind, with_rows, zeros

if TYPE_CHECKING:
    from .sparse import BlockMatrix

Ordering = Literal["natural", "coloured"]


@dataclass(frozen=True, kw_only=True)
class FactorReport:
    """What factors are, and what was done about pivots that failed.

    Cholesky factored A + `shift` · diag A. ILU moved `deferred_rows` block rows to the end since their pivots
    were zero, and in `replaced_pivots` block rows it replaced a zero pivot. A solve may have `exchanged_rows`
    to bring large entries to the diagonal. `wavefronts` counts the sets of block rows that are solved one
    after another.
    """

    cholesky: bool
    fill: int
    ordering: Ordering
    blocks: int
    wavefronts: int
    shift: float
    exchanged_rows: int
    deferred_rows: int
    replaced_pivots: int
    description: str

    def __str__(self) -> str:
        return self.description


def checked_fill(fill: int) -> int:
    if fill < 0:
        raise ValueError(f"the level of fill is a whole number from 0 up, not {fill}")
    return fill


class Factors:
    """The block ILU factors of a square matrix, on its device, with a level of `fill`.

    With `cholesky` they are incomplete Cholesky, for a Hermitian definite matrix. The default `ordering` is
    coloured only for a large matrix on a GPU. Pass them as the `preconditioner` of `BlockMatrix.solve`, or as
    `M` to SciPy's solvers.
    """

    def __init__(
        self, matrix: BlockMatrix, fill: int = 0, *, ordering: Ordering | None = None, cholesky: bool = False
    ) -> None:
        self._native = _native.Factors(matrix._in_square_blocks(), checked_fill(fill), ordering, cholesky)
        self._device = matrix._device
        self.shape: tuple[int, int] = matrix.shape
        self.dtype: np.dtype[Any] = matrix.dtype

    def refactor(self, matrix: BlockMatrix) -> None:
        """Factors other values on the same pattern, without a new analysis."""
        self._native.refactor(matrix._in_square_blocks())

    @property
    def report(self) -> FactorReport:
        """What they are, as of the last factoring."""
        return FactorReport(**self._native.report())

    def solve(self, b: Any) -> Any:
        """The two triangular solves, in the factors' dtype, which approximate A⁻¹ b. It may have columns."""
        right = with_rows(self._device, b, self.shape, 0, self.dtype)
        x = zeros(self._device, tuple(right.shape), self.dtype)
        self._native.solve(math.prod(right.shape[1:]), right, x)
        return of_kind(x, b)

    matvec = matmat = __matmul__ = solve

    def __repr__(self) -> str:
        return f"Factors({self.report}, shape={self.shape}, dtype={self.dtype})"
