"""Times CuPy's solvers on the problem of `cargo bench -p deuteron-sparse -- elasticity`.

The only argument is the number of nodes along an edge, by default 100.
"""

import itertools
import sys
import time
from typing import Any

import cupy as cp
import numpy as np
from cupyx.scipy import sparse
from cupyx.scipy.sparse import linalg

LAMBDA, MU = 0.3 / (1.3 * 0.4), 1 / 2.6
LOAD = [0.3, 0.5, -1.0]
TOLERANCE = 1e-8


def hat_integrals(nodes: int, is_tied: bool) -> Any:
    """Indexed by the derivatives on each hat function, the node, and its three neighbours."""
    before = np.array([is_tied] + [True] * (nodes - 1), float)
    after = np.array([True] * (nodes - 1) + [False], float)
    table = np.empty((2, 2, nodes, 3))
    for side, slope in (0, -0.5), (2, 0.5):
        table[..., side] = np.array([[1 / 6, slope], [-slope, -1]])[..., None]
    table[..., 1] = [[(before + after) / 3, (before - after) / 2], [(before - after) / 2, before + after]]
    return cp.asarray(table)


def elasticity(edge: int) -> tuple[Any, Any]:
    """The matrix, and the inverses of its diagonal blocks."""
    tables = [hat_integrals(edge, axis == 2) for axis in range(3)]

    def integral(i: int, j: int) -> Any:
        x, y, z = (table[int(axis == i), int(axis == j)] for axis, table in enumerate(tables))
        product = z[:, None, None, :, None, None] * y[:, None, None, :, None] * x[:, None, None, :]
        return product.reshape(edge**3, 27)

    values = cp.empty((edge**3, 3, 27, 3))
    trace = integral(0, 0) + integral(1, 1) + integral(2, 2)
    for i, j in itertools.product(range(3), repeat=2):
        values[:, i, :, j] = LAMBDA * integral(i, j) + MU * integral(j, i) + MU * (i == j) * trace
    places = cp.indices((edge,) * 3).reshape(3, -1, 1) + cp.indices((3,) * 3).reshape(3, 1, -1) - 1
    is_inside = ((places >= 0) & (places < edge)).all(axis=0)
    nodes = ((places[0] * edge + places[1]) * edge + places[2]).astype(cp.int32)
    is_stored = cp.broadcast_to(is_inside[:, None, :, None], values.shape)
    columns = cp.broadcast_to(3 * nodes[:, None, :, None] + cp.arange(3, dtype=cp.int32), values.shape)
    offsets = cp.concatenate([cp.zeros(1, int), is_stored.sum(axis=(2, 3)).cumsum()]).astype(cp.int32)
    order = 3 * edge**3
    matrix = sparse.csr_matrix((values[is_stored], columns[is_stored], offsets), shape=(order, order))
    own = (cp.arange(order)[:, None] // 3 * 3 + cp.arange(3)).astype(cp.int32).ravel()
    inverses = cp.linalg.inv(values[:, :, 13]).ravel()
    starts = 3 * cp.arange(order + 1, dtype=cp.int32)
    return matrix, sparse.csr_matrix((inverses, own, starts), shape=(order, order))


def main() -> None:
    edge = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    a, block_jacobi = elasticity(edge)
    b = cp.tile(cp.asarray(LOAD), edge**3)
    inverse_diagonal = 1 / a.diagonal()
    jacobi = linalg.LinearOperator(a.shape, matvec=lambda x: inverse_diagonal * x, dtype=a.dtype)
    print(f"{len(b)} unknowns, CuPy {cp.__version__}")
    # Its test of convergence is on another norm, so MINRES needs a smaller tolerance.
    for solver, bound in (linalg.cg, {"rtol": TOLERANCE}), (linalg.minres, {"tol": 1e-5 * TOLERANCE}):
        for name, inverse in ("none", None), ("Jacobi", jacobi), ("block-Jacobi", block_jacobi):
            solver(a, b, M=inverse, maxiter=3)
            steps = itertools.count()
            cp.cuda.Device().synchronize()
            start = time.perf_counter()
            x = solver(a, b, M=inverse, maxiter=3000, callback=lambda _, s=steps: next(s), **bound)[0]
            cp.cuda.Device().synchronize()
            seconds = time.perf_counter() - start
            residual = float(cp.linalg.norm(b - a @ x) / cp.linalg.norm(b))
            print(
                f"{solver.__name__}, {name}: {seconds:.3f} s, {next(steps)} steps, residual {residual:.1e},"
                f" ‖x‖ = {float(cp.linalg.norm(x)):.7e}"
            )


if __name__ == "__main__":
    main()
