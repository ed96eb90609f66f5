import copy
import gzip
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse.linalg
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import bsr_array, csr_array, diags, kron

from deuteron import ConvergenceWarning, sparse
from deuteron.sparse import BlockMatrix, Factors

rng = np.random.default_rng(6)


def numbers(dtype, *shape):
    values = rng.normal(size=shape) + (1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else 0)
    return values.astype(dtype)


def thin(dtype, *shape):
    return numbers(dtype, *shape) * (rng.random(shape) < 0.2)


def laplacian(size=30):
    line = diags([-1.0, 2.1, -1.0], offsets=[-1, 0, 1], shape=(size, size))
    return kron(line, [[2.0, 1.0], [1.0, 3.0]], format="csr")


@pytest.mark.parametrize(
    ("dtype", "device"),
    [("f4", "cpu"), ("f8", "cpu"), ("c8", "cpu"), ("c16", "cpu"), ("c16", "emulated")],
)
def test_algebra_agrees_with_numpy(dtype, device):
    a, b, x, y = thin(dtype, 13, 17), thin(dtype, 17, 8), numbers(dtype, 17, 3), numbers(dtype, 13, 3)
    ours = BlockMatrix(csr_array(a), block=(2, 3), device=device)
    assert_array_equal(ours.to_scipy().toarray(), a)
    for found, expected in [
        (ours @ x, a @ x),
        (ours.T @ y, a.T @ y),
        (ours.H @ y, a.conj().T @ y),
        (ours.H.T @ x, a.conj() @ x),
        (y.T @ ours, y.T @ a),
        (ours.apply(x, y.copy(), alpha=2, beta=-1), 2 * a @ x - y),
        ((ours @ BlockMatrix(b, (3, 4), device=device)).to_scipy().toarray(), a @ b),
        ((ours - 3 * ours).T.to("cpu").to_scipy().toarray(), -2 * a.T),
    ]:
        assert found.dtype == dtype
        assert_allclose(found, expected, atol=100 * np.finfo(dtype).eps)


def test_awkward_arrays_are_converted_or_refused():
    a, x = rng.integers(-3, 3, (6, 6)), rng.normal(size=(12, 4))
    ours = BlockMatrix(a, 2)
    unaligned = np.frombuffer(b"\0" + x[:6, 0].tobytes(), offset=1)
    for given in [x[::2], x[::-2, 1], np.asfortranarray(x[:6]), x[:6].astype(">f4"), a, 1j * a, unaligned]:
        assert_allclose(ours @ given, a @ given, atol=1e-13)
    vector = np.ones(6)
    for call, kind in [
        (lambda: ours @ x, ValueError),
        (lambda: ours @ np.ma.masked_less(x[:6], 0), ValueError),
        (lambda: ours @ np.array(list("abcdef")), TypeError),
        (lambda: ours.apply(x[:6], np.zeros((6, 4), order="F")), ValueError),
        (lambda: ours.apply(vector, np.zeros(6, np.float32)), TypeError),
        (lambda: ours.apply(vector, vector), ValueError),
        (lambda: 1j * ours, TypeError),
        (lambda: BlockMatrix(a, 33), ValueError),
        (lambda: BlockMatrix(1j * a, dtype=float), TypeError),
    ]:
        with pytest.raises(kind):
            call()


@pytest.mark.parametrize("device", ["cpu", "emulated"])
def test_solvers_and_new_values(device):
    a, b = laplacian(), rng.normal(size=60)
    ours, expected = BlockMatrix(a, device=device), scipy.sparse.linalg.spsolve(a, b)
    assert ours.block == (2, 2)
    for method in ("cg", "bicgstab", "gmres"):
        assert_allclose(ours.solve(b, method, tolerance=1e-11).x, expected, atol=1e-8)
    assert_allclose(ours.solve(b, preconditioner="none", tolerance=1e-11).x, expected, atol=1e-8)
    assert ours.solve(b, x0=expected).iterations == 0
    ours.values = 2 * ours.values
    assert_allclose(ours @ expected, 2 * b)
    with pytest.warns(ConvergenceWarning):
        assert not ours.solve(b, max_iterations=1).converged


@pytest.mark.parametrize("device", ["cpu", "emulated"])
def test_factors_and_other_preconditioners(device):
    a, b = laplacian(8), rng.normal(size=(16, 2))
    ours, expected = BlockMatrix(a, device=device), scipy.sparse.linalg.spsolve(a, b)
    factors = Factors(2 * ours, cholesky=True)
    factors.refactor(ours)
    assert_allclose(factors.solve(b[:, 0]), expected[:, 0])
    assert_allclose(factors.solve(b), expected)
    assert_allclose(ours.solve(b @ [1, 1j]).x, expected @ [1, 1j])
    assert_allclose(ours.least_squares((1 + 2j) * b).x, (1 + 2j) * expected)
    assert str(factors.report) == "IC(0)" and factors.report.wavefronts == 8
    assert_allclose(scipy.sparse.linalg.cg(a, b[:, 0], M=factors, maxiter=1, atol=0)[0], expected[:, 0])
    chosen = ours.solve(b, preconditioner="ilu", fill=1)
    assert (chosen.preconditioner, chosen.factors.fill) == ("ilu", 1)
    assert_allclose(chosen.x, expected)
    exact = scipy.sparse.linalg.splu(a.tocsc())
    for own, most in (factors, 4), (exact, 4), (exact.solve, 4), (ours.block_jacobi(), 40):
        result = ours.solve(b, preconditioner=own)
        assert result.preconditioner == "own" and result.iterations <= most
        assert_allclose(result.x, expected)
    with pytest.raises(ZeroDivisionError):
        ours.solve(b, preconditioner=lambda x: 1 / 0)
    with pytest.raises(ValueError, match="gave 15 numbers"):
        ours.solve(b, preconditioner=lambda x: x[1:])
    with pytest.raises(ValueError, match="pattern"):
        factors.refactor(ours.diagonal_blocks())


@pytest.mark.parametrize("device", ["cpu", "emulated"])
def test_least_squares_and_the_pieces_of_a_schur_complement(device):
    a, b = rng.normal(size=(12, 6)), rng.normal(size=(12, 2))
    ours, normal = BlockMatrix(a, (2, 3), device=device), a.T @ a
    assert_allclose(ours.least_squares(b).x, np.linalg.lstsq(a, b, rcond=None)[0])
    damped = np.linalg.solve(normal + 4 * np.eye(6), a.T @ b[:, 0])
    assert_allclose(ours.least_squares(b[:, 0], damping=2).x, damped)
    square, blocks = ours.T @ ours, normal * np.kron(np.eye(2), np.ones((3, 3)))
    assert_allclose(square.diagonal_blocks().to_scipy().toarray(), blocks)
    assert_allclose(square.block_jacobi().to_scipy().toarray(), np.linalg.inv(blocks))
    assert_allclose(square.damped(0.5).to_scipy().toarray(), normal * (1 + np.eye(6) / 2))


def test_files_of_scipy_and_of_the_collections(tmp_path):
    path = tmp_path / "a.npz"
    for dtype, compressed in (np.float32, True), (np.complex128, False):
        dense = thin(dtype, 6, 9)
        rows = csr_array(dense)
        for matrix in (
            rows,
            rows.tocsc(),
            rows.tocoo(),
            rows.todia(),
            rows.tobsr((2, 3)),
            rows.tobsr((3, 3)).T.T,
        ):
            scipy.sparse.save_npz(path, matrix, compressed)
            assert_array_equal(sparse.read(path).to_scipy().toarray(), dense)
    np.savez(path, only=dense)
    assert_array_equal(sparse.read(path).to_scipy().toarray(), dense)
    with gzip.open(tmp_path / "a.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, rows)
    assert_allclose(sparse.read(tmp_path / "a.mtx.gz").to_scipy().toarray(), dense)
    good = {"format": b"csr", "shape": (2, 2), "data": [1.0], "indices": [1], "indptr": [0, 1, 1]}
    for change, cause in (
        ({"indices": [2]}, r"\[0, 2\], outside 2×2"),
        ({"indptr": [0, 2, 1]}, "rise from 0 to 1"),
        ({"data": [np.nan]}, "not finite"),
        ({"data": [1.0, 2.0]}, "1 indices for 2"),
        ({"format": b"lil"}, "format `lil`"),
        ({"shape": (2, 2**40)}, "two numbers from 0 to"),
    ):
        np.savez(path, **(good | change))
        with pytest.raises(ValueError, match=cause):
            sparse.read(path)


def test_scipy_takes_it_as_an_operator():
    a, b = laplacian(), rng.normal(size=60)
    ours = BlockMatrix(a)
    assert_allclose(a @ scipy.sparse.linalg.cg(ours, b, atol=0)[0], b, atol=1e-5 * np.linalg.norm(b))
    assert_allclose(a @ scipy.sparse.linalg.lsqr(ours, b, atol=0, btol=0, iter_lim=999)[0], b, atol=1e-8)
    assert_allclose(scipy.sparse.linalg.eigsh(ours, 2)[0], np.linalg.eigvalsh(a.toarray())[-2:])


def test_files():
    Path("a.mtx").write_text("%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 1.5D+02\n")
    assert_array_equal(sparse.read("a.mtx").to_scipy().toarray(), [[0, 150], [150, 0]])
    with pytest.raises(FileNotFoundError):
        sparse.read("absent.mtx")


@pytest.mark.parametrize("device", ["cpu", "emulated"])
def test_new_values_spare_the_padding_and_copies(device):
    original = BlockMatrix(np.ones((3, 3)), 2, device=device)
    changed = copy.copy(original)
    changed.values = changed.values + 1
    assert_array_equal((changed @ changed).to_scipy().toarray(), np.full((3, 3), 12))
    assert_array_equal(original @ np.ones(3), [3, 3, 3])
    with pytest.raises(ValueError, match="blocks"):
        changed.values = changed.values.reshape(-1, 4, 1)
    with pytest.raises(ValueError, match="tolerance"):
        changed.solve(np.ones(3), tolerance=5)


def beam(size, stiffness=1.0):
    stencil = stiffness * np.array([1, -4, 6, -4, 1])
    return csr_array(diags(list(stencil), offsets=range(-2, 3), shape=(size, size)))


def test_a_converged_solve_is_right_in_any_units():
    a, x = beam(100), 1 + np.arange(100) % 7 / 8
    result = BlockMatrix(a).solve(a @ x)
    assert result.converged and result.method == "cg" and result.error <= 1e-8
    assert_allclose(result.x, x, rtol=1e-8)
    rows, columns = 10.0 ** rng.integers(-8, 9, (2, 100))
    scaled = BlockMatrix(diags(rows) @ a @ diags(columns)).solve(rows * (a @ x))
    assert_allclose(scaled.x * columns, x, rtol=1e-7)


def test_a_singular_diagonal_block_is_replaced_unless_block_jacobi_is_demanded():
    ours = BlockMatrix(np.array([[0.0, 2], [4, 0]]), 1)
    assert_allclose(ours.solve([2, 8]).x, [2, 1])
    with pytest.raises(ValueError, match="singular"):
        ours.solve([2, 8], preconditioner="block-jacobi")


def test_single_precision_is_refined_or_out_of_reach():
    x = 1 + np.arange(60, dtype="f4") % 7 / 8
    exact, rounded = beam(60).astype("f4"), beam(60, 0.1).astype("f4")
    found = BlockMatrix(exact).solve(exact @ x).x
    assert found.dtype == "f4"
    assert_allclose(found, x, rtol=1e-5)
    with pytest.warns(ConvergenceWarning, match="single precision"):
        assert not BlockMatrix(rounded).solve(rounded @ x).converged


@pytest.mark.parametrize("device", ["cpu", "emulated"])
def test_a_vector_of_double_precision_is_not_narrowed(device):
    a, x = laplacian(4).astype("f4"), 1e200 * rng.normal(size=8)
    ours = BlockMatrix(a, device=device)
    assert_allclose(ours @ x, a @ x, rtol=1e-13)
    assert_allclose(ours.solve(a @ x, tolerance=1e-12).x, x, rtol=1e-10)
    transpose = ours.T
    ours.values = 2 * ours.values
    assert_allclose(transpose @ x, 2 * a.T @ x, rtol=1e-13)
    with pytest.raises(TypeError):
        ours.apply(x, np.zeros(8, "f4"))
    with pytest.raises(ValueError, match="range"):
        1e200 * ours


def test_values_of_unsorted_indices_are_placed_or_refused():
    source = bsr_array((numbers("f8", 3, 2, 2), [1, 0, 1], [0, 2, 3]), shape=(4, 4))
    dense = source.toarray()
    for ours in (BlockMatrix(source), copy.copy(BlockMatrix(source))):
        with pytest.raises(ValueError, match="unsorted"):
            ours.values = source.data
        ours.values = 2 * ours.values
        assert_array_equal(ours.to_scipy().toarray(), 2 * dense)
        ours.values = source
        assert_array_equal(ours.to_scipy().toarray(), dense)
        ours.values = diags(np.ones(4))
        assert_array_equal(ours.to_scipy().toarray(), np.eye(4))
        with pytest.raises(ValueError, match="pattern"):
            ours.values = source.T
    source.sum_duplicates()
    ours = BlockMatrix(source)
    ours.values = 3 * source.data
    assert_array_equal(ours.to_scipy().toarray(), 3 * dense)


def test_blocks_are_those_of_the_source_or_suit_the_other_matrix():
    a, b = numbers("f8", 10, 6), numbers("f8", 6, 4)
    left = BlockMatrix(bsr_array(a, blocksize=(2, 3)))
    right = BlockMatrix(bsr_array(b, blocksize=(3, 2)))
    assert (left.block, right.block, BlockMatrix(a).block) == ((2, 3), (3, 2), (10, 6))
    for product in (left @ right, BlockMatrix(a) @ right, left @ BlockMatrix(b)):
        assert_allclose(product.to_scipy().toarray(), a @ b, atol=1e-13)
    for total in (left + BlockMatrix(a), BlockMatrix(a) + left):
        assert_array_equal(total.to_scipy().toarray(), 2 * a)
    with pytest.raises(ValueError, match="blocks"):
        left @ BlockMatrix(b, 2)
