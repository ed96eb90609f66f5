"""Block-sparse matrices of any block shape up to 32×32, on CPUs and GPUs."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arrays import gpu_of, library, on_host
from ._progress import ConvergenceWarning, Progress, reporter, warn
from .runtime import Array, Device

__all__ = ["BlockMatrix", "SolveResult", "read"]

_TYPES = ("float32", "float64", "complex64", "complex128")


@dataclass(frozen=True, eq=False, kw_only=True)
class SolveResult:
    """The solution of a linear system. `residual` is ‖b − A x‖ / ‖b‖."""

    x: Any
    converged: bool
    residual: float
    iterations: int


def _device(device: str | Device) -> Device | None:
    """None for the CPU, whose products need no kernels."""
    if device == "cpu":
        return None
    device = Device(device) if isinstance(device, str) else device
    return None if device.name == "cpu" else device


def _block(block: Any) -> tuple[int, int] | None:
    return (int(block), int(block)) if isinstance(block, int | np.integer) else block


class BlockMatrix:
    """A matrix of dense blocks, from anything that `scipy.sparse.csr_array` takes.

    `block` is (rows, columns), by default the shape that stores least. One that does not divide the matrix
    pads it unseen. `dtype` is the matrix's own if that is of single or double precision, else float64.

    It has `@`, `+`, `-`, `*` by a number, `.T` and `.H`, and `scipy.sparse.linalg` takes it as an operator.
    Vectors are converted to its dtype. On a GPU, those of CuPy and PyTorch pass without a copy, and the
    result is of their kind.
    """

    # Makes NumPy hand `x @ A` and `2.0 * A` to this class.
    __array_ufunc__ = None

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
        usual = rows.dtype if rows.dtype.name in _TYPES else complex if rows.dtype.kind == "c" else float
        values = on_host(rows.data[: rows.nnz], np.dtype(dtype or usual).name)
        offsets, columns = rows.indptr.astype(np.uintp), rows.indices[: rows.nnz].astype(np.uintp)
        native = _native.Matrix(rows.shape, _block(block), values.dtype.name, offsets, columns, values)
        self._hold(native, None, _device(device))

    def _hold(self, native: _native.Matrix, source: Device | None, device: Device | None) -> BlockMatrix:
        self._native = native if source is device else native.to(device._native if device else None)
        self._device, self._transposes, self._conjugates = device, False, False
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
        return self.to_scipy(), self.block, self.device

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        BlockMatrix.__init__(self, state[0], state[1], device=state[2])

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

        Assign as many, from any device, to change the matrix on its pattern. The padding stays zero.
        """
        values = self._formed().arrays()[2].reshape(-1, *self.block)
        values.flags.writeable = False
        return values

    @values.setter
    def values(self, values: Any) -> None:
        if self._transposes:
            raise ValueError("set the values of the matrix itself, not of its transpose")
        values = self._operand(values)
        if tuple(values.shape[1:]) != self.block:
            raise ValueError(f"expected blocks of {self.block}, not an array of {tuple(values.shape)}")
        self._native.set_values(values)

    def _operand(self, array: Any) -> Any:
        return self._device._operand(array, self.dtype) if self._device else on_host(array, self.dtype)

    def _rows(self, given: Any, rows: int) -> Any:
        array = self._operand(given)
        if len(array.shape) not in (1, 2) or array.shape[0] != rows:
            raise ValueError(f"a matrix of shape {self.shape} does not fit an array of {tuple(array.shape)}")
        return array

    def _zeros(self, shape: tuple[int, ...]) -> Any:
        return self._device.zeros(shape, self.dtype) if self._device else np.zeros(shape, self.dtype)

    @staticmethod
    def _of_kind(result: Any, given: Any) -> Any:
        if not isinstance(result, Array) or isinstance(given, Array):
            return result
        return library(given).from_dlpack(result) if gpu_of(given) else result.numpy()

    def apply(self, x: Any, y: Any = None, *, alpha: complex = 1, beta: complex = 0) -> Any:
        """α A x + β y, for a vector or the columns of a dense matrix.

        With `y`, which must be contiguous and of the matrix's dtype and device, it is written there.
        """
        operand = self._rows(x, self.shape[1])
        shape = (self.shape[0], *operand.shape[1:])
        if y is not None and (tuple(y.shape) != shape or isinstance(y, np.ndarray) and not y.flags.carray):
            raise ValueError(f"y must be a writable row-major array of shape {shape}")
        if isinstance(y, np.ndarray) and y.dtype != self.dtype:
            raise TypeError(f"y holds {y.dtype}, not {self.dtype}")
        result = self._zeros(shape) if y is None else y
        vectors = shape[1] if len(shape) == 2 else 1
        self._native.apply((self._transposes, self._conjugates, vectors, alpha, beta), operand, result)
        return self._of_kind(result, x) if y is None else y

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, BlockMatrix):
            return self._like(self._formed().combine(other._formed(), None))
        if isinstance(other, np.ndarray):
            if other.dtype.kind == "c" and self.dtype.kind != "c":
                return self.apply(other.real) + 1j * self.apply(other.imag)
        elif hasattr(other, "tocsr"):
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
        return self._like(self._formed().combine(other._formed(), (alpha, beta)))

    def __add__(self, other: BlockMatrix) -> BlockMatrix:
        return self._sum(1, other, 1)

    def __sub__(self, other: BlockMatrix) -> BlockMatrix:
        return self._sum(1, other, -1)

    def __mul__(self, factor: complex) -> BlockMatrix:
        return self._like(self._formed().scaled(factor))

    __rmul__ = __mul__

    def __neg__(self) -> BlockMatrix:
        return self * -1

    def solve(
        self,
        b: Any,
        method: Literal["cg", "bicgstab", "gmres"] = "gmres",
        *,
        x0: Any = None,
        tolerance: float | None = None,
        max_iterations: int = 100_000,
        restart: int | None = None,
        preconditioner: Literal["block-jacobi", "none"] = "block-jacobi",
        progress: Progress = True,
    ) -> SolveResult:
        """Solves A x = b wholly on the matrix's device. `cg` needs a Hermitian, definite matrix.

        Unlike the command, it does not inspect the matrix to choose a method, since that would copy it from
        its device. GMRES suits any matrix.

        `tolerance` bounds ‖b − A x‖ / ‖b‖: by default 1e-8, or 1e-5 in single precision. Block-Jacobi
        takes the inverses of the square blocks on the diagonal. GMRES restarts after `restart` steps: by
        default 1000 for small systems, falling to 50 for large ones.
        """
        right = self._rows(b, self.shape[0])
        if self.shape[0] != self.shape[1] or len(right.shape) != 1:
            raise ValueError("a linear system has a square matrix and one vector")
        if preconditioner not in ("block-jacobi", "none"):
            raise ValueError('the preconditioner is "block-jacobi" or "none"')
        if tolerance is None:
            tolerance = 1e-5 if self.dtype.char in "fF" else 1e-8
        options = {
            "method": method,
            "tolerance": tolerance,
            "max_iterations": max_iterations,
            "restart": restart,
            "block_jacobi": preconditioner == "block-jacobi",
        }
        x = self._zeros(self.shape[:1])
        start = None if x0 is None else self._rows(x0, self.shape[0])
        with reporter(progress) as report:
            converged, residual, steps = self._formed().solve(options, right, start, x, report)
        if not converged:
            message = f"not converged: {method} ended at a residual of {residual:.1e}, above {tolerance:g}"
            warn([message], ConvergenceWarning)
        return SolveResult(x=self._of_kind(x, b), converged=converged, residual=residual, iterations=steps)

    def __repr__(self) -> str:
        return (
            f"BlockMatrix(shape={self.shape}, block={self.block}, dtype={self.dtype}, device={self.device})"
        )


def read(
    path: str | os.PathLike[str], block: int | tuple[int, int] | None = None, *, device: str | Device = "cpu"
) -> BlockMatrix:
    """Reads a Matrix Market or `.npy` file. Unlike in SciPy, `1.5D+02` is 150."""
    return object.__new__(BlockMatrix)._hold(_native.Matrix.read(path, _block(block)), None, _device(device))
