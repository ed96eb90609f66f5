//! Least squares, against the dense normal equations.

use crate::dense::{Dense, Random};
use crate::{block, message, stream};
use deuteron_sparse::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// (AᴴA + λ² I)⁻¹ Aᴴ b.
fn twin(a: &Dense<Complex64>, b: &Dense<Complex64>, damping: f64) -> Dense<Complex64> {
    let identity = Dense::from_fn([a.shape[1]; 2], |i, j| f64::from(i == j).into());
    let normal = a.adjoint().times(a).add(Complex64::ONE, &identity, (damping * damping).into());
    normal.inverse().times(&a.adjoint().times(b))
}

/// A wide matrix has any rank. A tall one has full rank, unless there is damping.
fn check<T: Scalar>(stream: Option<&Stream>, shape: [usize; 2], damping: f64, seed: u64) {
    let random = &mut Random(seed);
    let mut dense = random.sparse::<T>(shape, block("2x3"));
    for i in (0..shape[1]).filter(|_| shape[0] >= shape[1] && damping == 0.0) {
        dense.values[i * shape[1] + i] += T::nearest(40.0.into());
    }
    let a = dense.blocked(block("2x3"));
    let mut b = random.dense::<T>([shape[0], 2]);
    let expected = if shape[0] < shape[1] && damping == 0.0 {
        // The least solution is the one in the range of Aᴴ.
        let least = dense.adjoint().times(&b);
        b = dense.times(&least);
        least.widened()
    } else {
        twin(&dense.widened(), &b.widened(), damping)
    };
    let settings = LeastSquaresSettings::new().damping(damping);
    let problem = match stream {
        Some(stream) => LeastSquares::on(stream, &a, settings),
        None => LeastSquares::new(&a, settings),
    }
    .unwrap();
    let mut x = vec![T::ONE; 2 * shape[1]];
    let report = problem.solve_columns(2, &b.values, &mut x, &mut |_| {}).unwrap();
    let found = Dense { shape: expected.shape, values: x };
    assert!(report.converged() && found.is_near(&expected, problem.tolerance()), "{report:?}");
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(25), failure_persistence: None, ..Config::default() })]

    #[test]
    fn solutions_match_dense_ones(
        shape in prop::array::uniform2(1..50usize),
        damping in prop_oneof![Just(0.0), 0.3..3.0],
        seed: u64,
        number in 0..3usize,
    ) {
        [check::<f64>, check::<f32>, check::<Complex64>][number](None, shape, damping, seed);
    }
}

fn check_device(stream: &Stream) {
    check::<f64>(Some(stream), [15, 7], 0.0, 1);
    check::<f64>(Some(stream), [5, 11], 0.5, 2);
}

#[test]
fn least_squares_in_emulation() {
    check_device(&stream("emulated"));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn least_squares_on_cuda() {
    check_device(&stream("cuda"));
    check::<Complex64>(Some(&stream("cuda")), [1500, 200], 0.1, 3);
}

#[test]
fn an_ill_conditioned_fit_is_right_in_any_units() {
    // Powers up to the seventh of 0 to 19, which are exact. The columns differ by nine powers of ten.
    let dense = Dense::from_fn([20, 8], |i, j| (i as f64).powi(j as i32));
    let exact: Vec<_> = (0..8).map(|j| 16f64.powi(-j)).collect();
    let a = dense.blocked(block("1x8"));
    let b = a.multiply(&exact).unwrap();
    let mut x = [0f64; 8];
    let solve = |settings, x: &mut [f64]| LeastSquares::new(&a, settings)?.solve(&b, x, &mut |_| {});
    let settings = LeastSquaresSettings::new();
    assert!(solve(settings, &mut x).unwrap().converged());
    assert!(x.iter().zip(&exact).all(|(x, exact)| (x / exact - 1.0).abs() < 1e-8), "{x:?}");

    let limited = solve(settings.max_iterations(3), &mut x).unwrap();
    assert_eq!((limited.verdict, limited.iterations, limited.error), (Verdict::IterationLimit, 3, None));
    assert!(message(solve(settings.damping(-1.0), &mut x)).contains("from 0 up"));
    assert!(message(solve(settings, &mut x[1..])).contains("x should hold 8"));
}

/// A = (1, 2, 3)ᵀ (1, 100) has a null vector, along which only the damping fixes x.
#[test]
fn a_faint_damping_still_chooses_among_equal_fits() {
    let entries = (0..3).flat_map(|row| [(row, 0, row as f64 + 1.0), (row, 1, 100.0 * (row as f64 + 1.0))]);
    let a = BlockMatrix::from_triplets([3, 2], BlockShape::SCALAR, entries).unwrap();
    for damping in [1.0, 1e-2, 1e-4, 1e-6, 1e-8] {
        let mut x = [0f64; 2];
        let problem = LeastSquares::new(&a, LeastSquaresSettings::new().damping(damping)).unwrap();
        assert!(problem.solve(&[1.0, 0.0, 2.0], &mut x, &mut |_| {}).unwrap().converged());
        let first = 7.0 / (14.0 * 10001.0 + damping * damping);
        assert!((x[0] - first).hypot(x[1] - 100.0 * first) < 1e-6 * first, "{damping}: {x:?}");
    }
}

#[test]
fn a_column_that_rounding_hides_is_not_called_solved() {
    let entries = [(0, 0, 1.0), (1, 0, 1.0), (1, 1, 1e-20), (2, 1, 1e-20)];
    let a = BlockMatrix::from_triplets([3, 2], BlockShape::SCALAR, entries).unwrap();
    let mut x = [0f64; 2];
    let problem = LeastSquares::new(&a, LeastSquaresSettings::new().damping(1e-30)).unwrap();
    let report = problem.solve(&[1.0, 3.0, 2.0], &mut x, &mut |_| {}).unwrap();
    assert!(!report.converged() || (x[1] / 2e20 - 1.0).abs() < 1e-6, "{x:?}");
}
