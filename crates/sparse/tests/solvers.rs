//! Block-Jacobi, and the solvers on these matrices.

use crate::dense::{Dense, Random};
use crate::{block, message, stream};
use deuteron_krylov::linear::{Method, Solver};
use deuteron_krylov::{Davidson, DeviceVectors, HostVectors, Precision};
use deuteron_runtime::Stream;
use deuteron_sparse::*;

fn distance<T: Scalar>(a: &[T], b: &[T]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| (a - b).widen().norm_sqr()).sum::<f64>().sqrt()
}

fn block_jacobi<T: Scalar>(
    stream: Option<&Stream>,
    a: &BlockMatrix<T>,
    size: usize,
) -> Result<BlockMatrix<T>> {
    let Some(stream) = stream else { return a.block_jacobi(size) };
    DeviceMatrix::upload(stream, a)?.block_jacobi(stream, size)?.download(stream)
}

fn check_block_jacobi(stream: Option<&Stream>) {
    // The diagonal is zero, so every block needs pivots. The last block is smaller, and the storage is
    // another.
    let random = &mut Random(5);
    let dense =
        Dense::from_fn([11, 11], |row, column| if row == column { Complex64::ZERO } else { random.number() });
    let diagonal = |dense: &Dense<_>| {
        Dense::from_fn(
            [11, 11],
            |row, column| if row / 4 == column / 4 { dense.at(row, column) } else { Complex64::ZERO },
        )
    };
    let inverse = block_jacobi(stream, &dense.blocked(block("2x3")), 4).unwrap();
    let identity = Dense::from_fn([11, 11], |row, column| f64::from(row == column).into());
    assert!(distance(&Dense::of(&inverse).times(&diagonal(&dense)).values, &identity.values) < 1e-13);

    let stored = dense.blocked(block("3"));
    let sum = stored.add(Complex64::ONE, &inverse.with_block(block("3")).unwrap(), Complex64::ONE).unwrap();
    let [blocks, damped] = match stream {
        None => [stored.diagonal_blocks(4), sum.damped(Complex64::I)],
        Some(stream) => {
            let [stored, sum] = [&stored, &sum].map(|matrix| DeviceMatrix::upload(stream, matrix).unwrap());
            [stored.diagonal_blocks(stream, 4), sum.damped(stream, Complex64::I)]
                .map(|made| made?.download(stream))
        }
    };
    assert_eq!(Dense::of(&blocks.unwrap()), diagonal(&dense));
    let expected = Dense::from_fn([11, 11], |row, column| {
        (dense.at(row, column) + inverse.get(row, column)) * Complex64::new(1.0, f64::from(row == column))
    });
    assert!(distance(&Dense::of(&damped.unwrap()).values, &expected.values) < 1e-14);

    let with_second_block = |values: [f64; 9]| {
        let first = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];
        let a = BlockMatrix::from_blocks([6, 6], block("3"), &[[0, 0], [1, 1]], &[first, values].concat())
            .unwrap();
        block_jacobi(stream, &a, 3)
    };
    for singular in [[0.0; 9], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]] {
        assert_eq!(
            message(with_second_block(singular)),
            "the diagonal block of rows 4 to 6 (counting from 1) is singular"
        );
    }
    // Its determinant is zero, but elimination leaves a last pivot of many roundings.
    let rows = [[45, 27, -29, 58], [34, 21, -20, -18], [-28, -45, -21, 26], [8, -9, -23, -30]];
    let deficient = Dense::from_fn([4, 4], |row, column| f64::from(rows[row][column]));
    assert!(message(block_jacobi(stream, &deficient.blocked(block("2x3")), 4)).contains("rows 1 to 4"));
    // A stiff spring between two soft ones is not singular.
    assert!(with_second_block([1e12 + 1.0, -1e12, 0.0, -1e12, 1e12 + 1.0, 0.0, 0.0, 0.0, 1.0]).is_ok());
    // Units that differ widely make no block singular.
    let scaled = with_second_block([1.0, 1e-30, 0.0, 1.0, 2e-30, 0.0, 0.0, 0.0, 1e30]).unwrap();
    assert!((scaled.get(4, 4) / 1e30 - 1.0).abs() < 1e-15);
    assert!(matches!(
        block_jacobi(stream, &random.dense::<f64>([2, 3]).blocked(block("1")), 1),
        Err(Error::NotSquare(_))
    ));
}

/// A definite system whose rows differ in scale, which block-Jacobi must undo for so few steps to suffice.
fn check_systems<T: Scalar>(stream: Option<&Stream>, tolerance: f64) {
    let (order, random) = (50, &mut Random(8));
    let coupling = random.sparse::<T>([order, order], block("3"));
    let coupling = coupling.add(T::ONE, &coupling.adjoint(), T::ONE);
    let dense = Dense::from_fn([order, order], |row, column| {
        let scale = T::nearest(f64::from(1 << (row % 5 + column % 5)).into());
        scale * (coupling.at(row, column) + T::nearest((200.0 * f64::from(row == column)).into()))
    });
    let (a, exact) = (dense.blocked(block("3")), random.dense([order, 1]));
    let b = dense.times(&exact).values;
    for method in [Method::Cg, Method::BiCgStab, Method::Gmres] {
        let (solver, mut x) =
            (Solver::new(method).tolerance(tolerance).max_iterations(20), vec![T::ZERO; order]);
        let outcome = if let Some(stream) = stream {
            let a = DeviceMatrix::upload(stream, &a).unwrap();
            let inverse = a.block_jacobi(stream, 3).unwrap();
            let [b, solution] = [&b, &x].map(|values| stream.buffer_from(values).unwrap());
            let outcome = solver.solve_on(
                stream,
                &Preconditioned::new(&a, &inverse),
                b.view(),
                solution.view(),
                &mut |_| {},
            );
            stream.download(&solution, &mut x).unwrap();
            outcome
        } else {
            solver.solve(&Preconditioned::new(&a, &a.block_jacobi(3).unwrap()), &b, &mut x, &mut |_| {})
        };
        assert!(outcome.as_ref().unwrap().converged(), "{method}: {outcome:?}");
        assert!(distance(&x, &exact.values) < 1e4 * tolerance, "{method}");
    }
}

/// The second difference on a line, whose eigenvalues are 2 − 2 cos(kπ/(n + 1)).
fn check_eigenvalues(stream: Option<&Stream>) {
    let order = 50;
    let chain = Dense::from_fn([order, order], |row, column| [2.0, -1.0, 0.0][row.abs_diff(column).min(2)])
        .blocked(block("3"));
    let solver = Davidson::new(2).tolerance(1e-8);
    let count = solver.preferred_vectors(order);
    let pairs = match stream {
        None => solver.solve(&chain, &mut HostVectors::new(order, count).unwrap(), &mut ()),
        Some(stream) => {
            let mut vectors = DeviceVectors::new(stream.device(), order, count, Precision::Double).unwrap();
            solver.solve(&DeviceMatrix::upload(stream, &chain).unwrap(), &mut vectors, &mut ())
        }
    };
    let exact = [1.0, 2.0].map(|k| 2.0 - 2.0 * (k * std::f64::consts::PI / 51.0).cos());
    assert!(distance(&pairs.unwrap().values, &exact) < 1e-12);
}

fn check(stream: Option<&Stream>) {
    check_block_jacobi(stream);
    check_systems::<f64>(stream, 1e-12);
    check_systems::<Complex32>(stream, 2e-6);
    check_eigenvalues(stream);
}

#[test]
fn solvers_in_main_memory() {
    check(None);
}

#[test]
fn solvers_in_emulation() {
    check(Some(&stream("emulated")));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn solvers_on_cuda() {
    check(Some(&stream("cuda")));
}

/// On a diagonal matrix, the sweeps leave Chebyshev's polynomial of each eigenvalue.
fn check_sweeps(stream: &Stream) {
    let diagonal = |entry: &dyn Fn(usize) -> f64| {
        let entries = (0..50).map(|i| (i, i, entry(i)));
        DeviceMatrix::upload(stream, &BlockMatrix::from_triplets([50; 2], block("3"), entries).unwrap())
            .unwrap()
    };
    let eigenvalue = |i: usize| 3.0 * (i + 1) as f64 / 50.0;
    let sweeps =
        JacobiSweeps::<f32>::new(stream, &diagonal(&|i| 4.0 * eigenvalue(i)), &diagonal(&|_| 0.25)).unwrap();
    let high = sweeps.bound();
    assert!(high > 3.0 && high < 3.31, "{high}");
    let argument = |lambda: f64| (1.0025 * high - 2.0 * lambda) / (0.9975 * high);
    let left = |lambda: f64| (11.0 * argument(lambda).acos()).cos() / (11.0 * argument(0.0).acosh()).cosh();
    for count in [1, 4] {
        let b = bench::numbers::<f64>(50 * count).unwrap();
        let x = stream.zeros(b.len()).unwrap();
        sweeps.solve_columns(stream, count, stream.buffer_from(&b).unwrap().view(), x.view()).unwrap();
        for (at, x) in stream.to_vec(&x).unwrap().into_iter().enumerate() {
            let lambda = eigenvalue(at / count);
            assert!((4.0 * lambda * x - (1.0 - left(lambda)) * b[at]).abs() < 1e-5, "{at}");
        }
    }
    let huge = diagonal(&|_| 1e60);
    assert!(message(JacobiSweeps::<f32>::new(stream, &huge, &huge)).contains("rounded matrix"));
}

#[test]
fn sweeps_are_a_chebyshev_polynomial() {
    check_sweeps(&stream("emulated"));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn small_sweeps_for_sanitizers_on_cuda() {
    check_sweeps(&stream("cuda"));
}
