"""Block-sparse matrices of any block shape up to 32×32, on CPUs and GPUs."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arrays import as_numpy, on_host
from ._factors import FactorReport, Factors, Ordering, checked_fill
from ._placement import of_kind, operand, with_rows, zeros
from ._progress import ConvergenceWarning, Progress, reporter, warn
from .runtime import Device

__all__ = ["BlockMatrix", "FactorReport", "Factors", "SolveResult", "read"]

_TYPES = ("float32", "float64", "complex64", "complex128")
# The dtypes whose numbers single precision cannot hold.
_WIDE = ("float64", "complex128", "float128", "complex256", "int32", "int64", "uint32", "uint64")
_LARGEST_SIDE = 32
_Name = Literal["auto", "ilu", "block-jacobi", "none"]


@dataclass(frozen=True, eq=False, kw_only=True)
class SolveResult:
    """The solution of a linear system, or of a least-squares problem.

    `error` estimates the relative error of x, and is None unless it converged. `residual` is
    ‖b − A x‖ / ‖b‖. `method` took the last of the `iterations`, with the `preconditioner`: "ilu",
    "block-jacobi", "own" or "none". `factors` says what "ilu" was. With several columns, the error and the
    residual are the worst, and the iterations those of all.
    """

    x: Any
    converged: bool
    error: float | None
    residual: float
    iterations: int
    method: str
    preconditioner: str = "none"
    factors: FactorReport | None = None


def _result(x: Any, fields: dict[str, Any]) -> SolveResult:
    method, verdict, factors = (fields.pop(name) for name in ("method", "verdict", "factors"))
    converged = fields["error"] is not None
    if not converged:
        warn([f"not converged: {method} {verdict}; x may be far from the solution"], ConvergenceWarning, 2)
    report = factors and FactorReport(**factors)
    return SolveResult(x=x, converged=converged, method=method.lower(), factors=report, **fields)


def _split(array: Any) -> NDArray[Any]:
    """The real and imaginary part of each column, side by side."""
    given = as_numpy(array)
    return np.stack([given.real, given.imag], axis=-1).reshape(len(given), 2 * math.prod(given.shape[1:]))


def _joined(result: SolveResult, like: NDArray[Any]) -> SolveResult:
    parts = result.x.reshape(len(result.x), *like.shape[1:], 2)
    return replace(result, x=parts[..., 0] + 1j * parts[..., 1])


class _OwnValues(np.ndarray[Any, Any]):
    """Marks the values of a matrix, and what is computed from them, as being in the matrix's order."""


def _device(device: str | Device) -> Device | None:
    """None for the CPU, whose products need no kernels."""
    if device == "cpu":
        return None
    device = Device(device) if isinstance(device, str) else device
    return None if device.name == "cpu" else device


def _block(block: Any) -> tuple[int, int] | None:
    return (int(block), int(block)) if isinstance(block, int | np.integer) else block


def _is_wide(array: Any) -> bool:
    dtype = array.dtype if hasattr(array, "dtype") else np.asarray(array).dtype
    return getattr(dtype, "name", str(dtype).removeprefix("torch.")) in _WIDE


def _places(offsets: NDArray[Any], columns: NDArray[Any]) -> NDArray[np.uint64]:
    """A number for each item of compressed rows, which rises with its row and then with its column."""
    rows = np.repeat(np.arange(len(offsets) - 1, dtype=np.uint64), np.diff(offsets))
    return rows << np.uint64(32) | columns[: len(rows)].astype(np.uint64)


def _has_another_order(matrix: Any, block: tuple[int, int]) -> bool:
    """Whether the `data` of a SciPy matrix has these blocks, but not sorted by row and then by column."""
    layout = getattr(matrix, "format", None)
    if layout not in ("bsr", "csr", "csc", "coo") or getattr(matrix, "blocksize", (1, 1)) != block:
        return False
    if layout in ("bsr", "csr"):
        places = _places(matrix.indptr, matrix.indices)
    else:
        entries = matrix.tocoo()
        places = entries.row.astype(np.uint64) << np.uint64(32) | entries.col.astype(np.uint64)
    return bool(np.any(places[1:] <= places[:-1]))


class BlockMatrix:
    """A matrix of dense blocks, from anything that `scipy.sparse.csr_array` takes.

    `block` is (rows, columns): by default those of a `bsr_array`, and otherwise the shape that stores least.
    One that does not divide the matrix pads it unseen. `dtype` is the matrix's own if that is of single or
    double precision, else float64.

    It has `@`, `+`, `-`, `*` by a number, `.T` and `.H`, and `scipy.sparse.linalg` takes it as an operator.
    As in NumPy, a product has the higher precision of the matrix and the vector: at its first vector of
    double precision, a matrix of single precision makes and keeps a copy in double. On a GPU, the vectors of
    CuPy and PyTorch pass without a copy, and the result is of their kind.
    """

    # Makes NumPy hand `x @ A` and `2.0 * A` to this class.
    __array_ufunc__ = None
    # Whether nobody asked for its blocks, so that it may take others to suit a second matrix.
    _chose_block = False
    # Whether its values are in another order than the `data` that it was made from.
    _was_reordered = False

    def __init__(
        self,
        matrix: Any,
        block: int | tuple[int, int] | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: str | Device = "cpu",
    ) -> None:
        from scipy.sparse import csr_array

        rows = csr_array(on_host(matrix, matrix.dtype) if isinstance(matrix, np.ndarray) else matrix)
        if rows.ndim != 2:
            raise ValueError("a matrix has two axes")
        if block is None and max(getattr(matrix, "blocksize", [np.inf])) <= _LARGEST_SIDE:
            block = matrix.blocksize
        usual = rows.dtype if rows.dtype.name in _TYPES else complex if rows.dtype.kind == "c" else float
        values = on_host(rows.data[: rows.nnz], np.dtype(dtype or usual).name)
        offsets, columns = rows.indptr.astype(np.uintp), rows.indices[: rows.nnz].astype(np.uintp)
        native = _native.Matrix(rows.shape, _block(block), values.dtype.name, offsets, columns, values)
        self._hold(native, None, _device(device))
        self._chose_block = block is None
        self._was_reordered = _has_another_order(matrix, self.block)

    def _hold(self, native: _native.Matrix, source: Device | None, device: Device | None) -> BlockMatrix:
        self._native = native if source is device else native.to(device._native if device else None)
        self._device, self._transposes, self._conjugates = device, False, False
        # The copy in double precision, once there is one. Transposes share the list.
        self._double: list[_native.Matrix] = []
        (rows, columns), (height, width), dtype = native.describe()
        self.shape: tuple[int, int] = (rows, columns)
        self.block: tuple[int, int] = (height, width)
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        return self

    def _view(self) -> BlockMatrix:
        view = object.__new__(BlockMatrix)
        view.__dict__ |= self.__dict__
        return view

    def __getstate__(self) -> tuple[Any, ...]:
        return self.to_scipy(), self.block, self.device, self._chose_block, self._was_reordered

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        BlockMatrix.__init__(self, state[0], state[1], device=state[2])
        self._chose_block, self._was_reordered = state[3:] or (False, False)

    def _like(self, native: _native.Matrix) -> BlockMatrix:
        return self._view()._hold(native, self._device, self._device)

    def _formed(self) -> _native.Matrix:
        return self._native.transpose(self._conjugates) if self._transposes else self._native

    def _turned(self, conjugates: bool) -> BlockMatrix:
        conjugates &= self.dtype.kind == "c"
        if self._transposes and conjugates != self._conjugates:
            return self._like(self._formed())._turned(conjugates)
        view = self._view()
        view._transposes, view._conjugates = not self._transposes, conjugates != self._conjugates
        view.shape, view.block = self.shape[::-1], self.block[::-1]
        return view

    @property
    def T(self) -> BlockMatrix:
        """The transpose, which shares the values and is not formed."""
        return self._turned(False)

    @property
    def H(self) -> BlockMatrix:
        """The conjugate transpose, likewise."""
        return self._turned(True)

    @property
    def device(self) -> str:
        """The name of the device that holds it."""
        return self._device.name if self._device else "cpu"

    def to(self, device: str | Device) -> BlockMatrix:
        """A copy on a device."""
        target = _device(device)
        return self._view()._hold(self._formed().to(target._native if target else None), target, target)

    def to_scipy(self) -> Any:
        """A `bsr_array`, or a `csr_array` if the block does not divide the matrix."""
        from scipy.sparse import bsr_array

        offsets, columns, values = self._formed().arrays()
        padded = tuple(-(-size // side) * side for size, side in zip(self.shape, self.block, strict=True))
        blocks = bsr_array((values.reshape(-1, *self.block), columns, offsets), shape=padded)
        return blocks if padded == self.shape else blocks.tocsr()[: self.shape[0], : self.shape[1]]

    @property
    def values(self) -> NDArray[Any]:
        """A read-only copy of the blocks, in the order of `to_scipy().data`.

        To change the matrix on its pattern, assign as many, from any device, or a SciPy sparse matrix. The
        padding stays zero. If it was made from a matrix with unsorted indices, the order of a bare array is
        in doubt, so only one computed from `values` is taken.
        """
        values = self._formed().arrays()[2].reshape(-1, *self.block)
        values.flags.writeable = False
        return values.view(_OwnValues) if self._was_reordered else values

    @values.setter
    def values(self, values: Any) -> None:
        if self._transposes:
            raise ValueError("set the values of the matrix itself, not of its transpose")
        if hasattr(values, "tocsr"):
            values = self._on_pattern(values)
        elif self._was_reordered and not isinstance(values, _OwnValues):
            raise ValueError(
                "this matrix was made from one with unsorted or repeated indices, so the order of these"
                " values is in doubt: assign the SciPy matrix itself, or make this one from a csr_array or"
                " bsr_array after its sum_duplicates()"
            )
        values = operand(self._device, values, self.dtype)
        if tuple(values.shape[1:]) != self.block:
            raise ValueError(f"expected blocks of {self.block}, not an array of {tuple(values.shape)}")
        self._native.set_values(values)
        self._double.clear()

    def _on_pattern(self, matrix: Any) -> NDArray[Any]:
        """The values of a SciPy matrix in the order of this one's, placed by their indices."""
        if matrix.shape != self.shape:
            raise ValueError(f"expected a matrix of shape {self.shape}, not {matrix.shape}")
        offsets, columns, given = BlockMatrix(matrix, self.block, dtype=self.dtype)._native.arrays()
        given = given.reshape(-1, *self.block)
        is_used = given.any(axis=(1, 2))
        places = _places(offsets, columns)[is_used]
        own = _places(*self._native.arrays()[:2])
        at = np.searchsorted(own, places)
        if np.any(at == len(own)) or np.any(own[at] != places):
            raise ValueError("the matrix has entries outside this one's pattern: make a new BlockMatrix")
        values = np.zeros((len(own), *self.block), self.dtype)
        values[at] = given[is_used]
        return values

    def _dtype_with(self, *arrays: Any) -> np.dtype[Any]:
        """The matrix's dtype, in double precision if one of the arrays needs that."""
        return np.promote_types(self.dtype, np.float64) if any(map(_is_wide, arrays)) else self.dtype

    def _is_too_complex(self, array: Any) -> bool:
        """Whether the matrix is real, and so takes the real and imaginary parts of this array apart."""
        return isinstance(array, np.ndarray) and array.dtype.kind == "c" and self.dtype.kind != "c"

    def _native_in(self, dtype: np.dtype[Any]) -> _native.Matrix:
        if dtype == self.dtype:
            return self._native
        if not self._double:
            self._double.append(self._native.widened())
        return self._double[0]

    def apply(self, x: Any, y: Any = None, *, alpha: complex = 1, beta: complex = 0) -> Any:
        """α A x + β y, for a vector or the columns of a dense matrix.

        With `y`, which must be contiguous, on the matrix's device and of the product's dtype, it is
        written there.
        """
        dtype = self._dtype_with(x)
        right = with_rows(self._device, x, self.shape, 1, dtype)
        shape = (self.shape[0], *right.shape[1:])
        if y is not None and (tuple(y.shape) != shape or isinstance(y, np.ndarray) and not y.flags.carray):
            raise ValueError(f"y must be a writable row-major array of shape {shape}")
        if isinstance(y, np.ndarray) and y.dtype != dtype:
            raise TypeError(f"y holds {y.dtype}, but the product is {dtype}: convert x or y")
        result = zeros(self._device, shape, dtype) if y is None else y
        vectors = shape[1] if len(shape) == 2 else 1
        how = (self._transposes, self._conjugates, vectors, alpha, beta)
        self._native_in(dtype).apply(how, right, result)
        return of_kind(result, x) if y is None else y

    def _in_blocks(self, block: tuple[int, int]) -> _native.Matrix:
        """The matrix in these blocks if it chose its own, and otherwise as it is."""
        if block == self.block or not self._chose_block:
            return self._formed()
        return BlockMatrix(self.to_scipy(), block, device=self._device or "cpu")._native

    def _times(self, other: BlockMatrix) -> BlockMatrix:
        inner = self.block[1] if other._chose_block else other.block[0]
        left = self._in_blocks((self.block[0], inner))
        return self._derived(left.combine(other._in_blocks((inner, other.block[1])), None))

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, BlockMatrix):
            return self._times(other)
        if self._is_too_complex(other):
            return self.apply(other.real) + 1j * self.apply(other.imag)
        if hasattr(other, "tocsr"):
            raise TypeError("make both sparse matrices a BlockMatrix")
        return self.apply(other)

    matvec = matmat = dot = __matmul__

    def rmatvec(self, x: Any) -> Any:
        """Aᴴ x, as SciPy's operators have it."""
        return self.H @ x

    rmatmat = rmatvec

    def __rmatmul__(self, x: NDArray[Any]) -> Any:
        return (self.T @ np.transpose(x)).T

    def _sum(self, alpha: complex, other: Any, beta: complex) -> BlockMatrix:
        if not isinstance(other, BlockMatrix):
            raise TypeError("only a BlockMatrix can be added to one")
        block = self.block if other._chose_block else other.block
        return self._like(self._in_blocks(block).combine(other._in_blocks(block), (alpha, beta)))

    def __add__(self, other: BlockMatrix) -> BlockMatrix:
        return self._sum(1, other, 1)

    def __sub__(self, other: BlockMatrix) -> BlockMatrix:
        return self._sum(1, other, -1)

    def __mul__(self, factor: complex) -> BlockMatrix:
        return self._like(self._formed().scaled(factor))

    __rmul__ = __mul__

    def __neg__(self) -> BlockMatrix:
        return self * -1

    def _in_square_blocks(self) -> _native.Matrix:
        """The matrix in the best square blocks if it chose others, and otherwise as it is."""
        is_kept = self.block[0] == self.block[1] or not self._chose_block
        return self._formed() if is_kept else self._formed().in_square_blocks()

    def _derived(self, native: _native.Matrix) -> BlockMatrix:
        derived = self._like(native)
        derived._was_reordered = False
        return derived

    def diagonal_blocks(self, size: int | None = None) -> BlockMatrix:
        """The block-diagonal part, in blocks of this order or else of as many rows as its own."""
        return self._derived(self._formed().diagonal_blocks(self.block[0] if size is None else size, False))

    def block_jacobi(self, size: int | None = None) -> BlockMatrix:
        """The inverse of `diagonal_blocks`."""
        return self._derived(self._formed().diagonal_blocks(self.block[0] if size is None else size, True))

    def damped(self, factor: complex) -> BlockMatrix:
        """A + factor · diag A, as in the method of Levenberg and Marquardt."""
        return self._derived(self._in_square_blocks().damped(factor))

    def _inverse(self, given: Any) -> Any:
        """A preconditioner of the user's own, as the library takes it."""
        if getattr(given, "shape", self.shape) != self.shape:
            raise ValueError(f"the preconditioner has the shape {given.shape}, not {self.shape}")
        if isinstance(given, Factors):
            return given._native
        if isinstance(given, BlockMatrix):
            return given._formed()
        function = getattr(given, "solve", None) or getattr(given, "dot", given)
        if not callable(function):
            raise TypeError("a preconditioner is a name, Factors, a matrix, an operator or a function")

        def apply(x: NDArray[Any]) -> NDArray[Any]:
            y = on_host(function(x), self.dtype).ravel()
            if len(y) != len(x):
                raise ValueError(f"the preconditioner gave {len(y)} numbers for {len(x)}")
            return y

        return apply

    def solve(
        self,
        b: Any,
        method: Literal["cg", "bicgstab", "gmres"] | None = None,
        *,
        x0: Any = None,
        tolerance: float | None = None,
        max_iterations: int = 100_000,
        restart: int | None = None,
        preconditioner: _Name | Factors | BlockMatrix | Callable[[NDArray[Any]], Any] = "auto",
        fill: int | None = None,
        ordering: Ordering | None = None,
        progress: Progress = True,
    ) -> SolveResult:
        """Solves A x = b as `deuteron sparse solve` does, and warns if it does not converge.

        `tolerance` bounds the relative error of x: by default 1e-8, or 1e-5 for a matrix of single precision.
        x has the higher precision of the matrix, `b` and `x0`. `b` may have several columns, which take
        their steps together.

        The default method is CG if A is Hermitian with a diagonal of one sign, and otherwise BiCGSTAB; if
        that stalls, GMRES goes on. It restarts after `restart` steps: by default 1000 for small systems,
        falling to 50 for large ones.

        `ilu` is incomplete Cholesky for CG, and otherwise ILU. Its `fill` is chosen unless you give it.
        `auto` takes that or block-Jacobi, whichever it expects to be faster. A `preconditioner` of your own
        approximates A⁻¹: `Factors` or a `BlockMatrix` on the matrix's device, or else a function, a SciPy
        operator or the result of `spilu`, which get NumPy vectors. The default method is then BiCGSTAB.

        The steps run on the matrix's device, on an equilibrated copy that is made at each call.
        """
        if self._is_too_complex(b):
            result = self.solve(
                _split(b),
                method,
                x0=None if x0 is None else _split(x0),
                tolerance=tolerance,
                max_iterations=max_iterations,
                restart=restart,
                preconditioner=preconditioner,
                fill=fill,
                ordering=ordering,
                progress=progress,
            )
            return _joined(result, b)
        dtype = self._dtype_with(b) if x0 is None else self._dtype_with(b, x0)
        right = with_rows(self._device, b, self.shape, 0, dtype)
        x = zeros(self._device, tuple(right.shape), dtype)
        start = x if x0 is None else with_rows(self._device, x0, self.shape, 0, dtype)
        if self.shape[0] != self.shape[1] or tuple(start.shape) != tuple(right.shape):
            raise ValueError("a linear system has a square matrix, and x0 the shape of b")
        is_named = isinstance(preconditioner, str)
        options = {
            "method": method,
            "preconditioner": preconditioner if is_named else "auto",
            "inverse": None if is_named else self._inverse(preconditioner),
            "fill": None if fill is None else checked_fill(fill),
            "ordering": ordering,
            "columns": math.prod(right.shape[1:]),
            "tolerance": tolerance,
            "max_iterations": max_iterations,
            "restart": restart,
            "is_double": dtype != self.dtype,
        }
        with reporter(progress) as report:
            fields = self._formed().solve(options, right, start, x, report)
        return _result(of_kind(x, b), fields)

    def least_squares(
        self,
        b: Any,
        *,
        damping: float = 0.0,
        tolerance: float | None = None,
        max_iterations: int = 100_000,
        progress: Progress = True,
    ) -> SolveResult:
        """Minimises ‖b − A x‖² + damping² ‖x‖² by LSMR, as `deuteron sparse least-squares` does.

        `b` may have several columns. `tolerance` and the precision of x are as in `solve`.
        """
        if self._is_too_complex(b):
            result = self.least_squares(
                _split(b),
                damping=damping,
                tolerance=tolerance,
                max_iterations=max_iterations,
                progress=progress,
            )
            return _joined(result, b)
        dtype = self._dtype_with(b)
        right = with_rows(self._device, b, self.shape, 0, dtype)
        x = zeros(self._device, (self.shape[1], *right.shape[1:]), dtype)
        options = {
            "damping": damping,
            "tolerance": tolerance,
            "max_iterations": max_iterations,
            "columns": math.prod(right.shape[1:]),
            "is_double": dtype != self.dtype,
        }
        with reporter(progress) as report:
            fields = self._formed().least_squares(options, right, x, report)
        return _result(of_kind(x, b), fields)

    def __repr__(self) -> str:
        return (
            f"BlockMatrix(shape={self.shape}, block={self.block}, dtype={self.dtype}, device={self.device})"
        )


def read(
    path: str | os.PathLike[str], block: int | tuple[int, int] | None = None, *, device: str | Device = "cpu"
) -> BlockMatrix:
    """Reads a `.npz`, `.npy` or Matrix Market file, which may be a `.gz` or `.tar.gz`.

    Unlike in SciPy, `1.5D+02` is 150.
    """
    matrix = object.__new__(BlockMatrix)
    matrix._chose_block = block is None
    return matrix._hold(_native.Matrix.read(path, _block(block)), None, _device(device))
