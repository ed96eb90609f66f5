//! Incomplete factors, against a dense elimination that follows the textbook.

use crate::dense::{Dense, Random};
use crate::{block, message, stream};
use deuteron_sparse::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::cmp::Ordering::{Equal, Greater, Less};

#[derive(Clone, Copy, Debug)]
struct Case {
    size: usize,
    order: usize,
    /// Of the blocks that are stored.
    percent: usize,
    fill: usize,
    ordering: Ordering,
    is_cholesky: bool,
    seed: u64,
}

impl Case {
    fn settings(self) -> FactorSettings {
        let settings = FactorSettings::new().fill(self.fill).ordering(self.ordering);
        if self.is_cholesky { settings.cholesky() } else { settings }
    }

    /// A matrix with dominant diagonal blocks. For ILU their large entries are off the diagonal, so that rows
    /// must be exchanged. Its first block row is full.
    fn matrix<T: Scalar>(self) -> BlockMatrix<T> {
        let Self { size, order, .. } = self;
        let random = &mut Random(self.seed);
        let across = order.div_ceil(size);
        let is_stored: Vec<_> = (0..across * across)
            .map(|at| random.below(100) < self.percent || (at < across && self.seed.is_multiple_of(2)))
            .collect();
        let mut dense = Dense::from_fn([order; 2], |i, j| {
            if is_stored[i / size * across + j / size] { random.number() } else { T::ZERO }
        });
        if self.is_cholesky {
            dense = dense.add(T::ONE, &dense.adjoint(), T::ONE);
        }
        for row in 0..order {
            let first = row / size * size;
            let column =
                if self.is_cholesky { row } else { first + (row + 1 - first) % size.min(order - first) };
            dense.values[row * order + column] += T::nearest((20.0 + 9.0 * order as f64).into());
        }
        dense.blocked(BlockShape::new(size, size).unwrap())
    }
}

/// L, D⁻¹ and U of P A Pᵀ, and their number of blocks, by elimination of whole block columns.
fn twin<T: Scalar>(a: &BlockMatrix<T>, rows: &[u32], fill: usize) -> ([Dense<Complex64>; 3], usize) {
    let size = a.block().rows();
    let count = rows.len();
    let original = |i: usize| rows[i / size] as usize * size + i % size;
    let entry = |i, j| {
        if i == j && original(i) >= a.shape()[0] {
            Complex64::ONE
        } else {
            a.get(original(i), original(j)).widen()
        }
    };
    let square = |k: usize, l: usize| Dense::from_fn([size; 2], |i, j| entry(k * size + i, l * size + j));
    let mut w = Vec::from_iter((0..count).map(|k| Vec::from_iter((0..count).map(|l| square(k, l)))));
    let is_given =
        |i: usize, j: usize| i == j || a.pattern().find(rows[i] as usize, rows[j] as usize).is_some();
    let first_level = |i, j| if is_given(i, j) { 0 } else { usize::MAX };
    let mut levels =
        Vec::from_iter((0..count).map(|i| Vec::from_iter((0..count).map(|j| first_level(i, j)))));
    let later = |k: usize| (k + 1..count).flat_map(move |i| (k + 1..count).map(move |j| (i, j)));
    for (k, (i, j)) in (0..count).flat_map(|k| later(k).map(move |place| (k, place))) {
        if levels[i][k].max(levels[k][j]) <= fill {
            levels[i][j] = levels[i][j].min(levels[i][k] + levels[k][j] + 1);
        }
    }
    for k in 0..count {
        let inverse = w[k][k].inverse();
        w[k].iter_mut().for_each(|block| *block = inverse.times(block));
        w[k][k] = inverse;
        for (i, j) in later(k).filter(|&(i, j)| levels[i][j].max(levels[i][k]).max(levels[k][j]) <= fill) {
            w[i][j] = w[i][j].add(Complex64::ONE, &w[i][k].times(&w[k][j]), -Complex64::ONE);
        }
    }
    let part = |side: std::cmp::Ordering| {
        Dense::from_fn([count * size; 2], |i, j| {
            let is_in_part = (j / size).cmp(&(i / size)) == side;
            if is_in_part { w[i / size][j / size].at(i % size, j % size) } else { Complex64::ZERO }
        })
    };
    ([Less, Equal, Greater].map(part), levels.iter().flatten().filter(|&&level| level <= fill).count())
}

/// The factors of `last` on the analysis of `first`, and their solution for the columns of b.
fn factor<T: Scalar>(
    stream: Option<&Stream>,
    [first, last]: [&BlockMatrix<T>; 2],
    settings: FactorSettings,
    b: &[T],
) -> Result<(Factors<T>, Vec<T>)> {
    let count = (b.len() / first.shape()[0].max(1)).max(1);
    let Some(stream) = stream else {
        let mut factors = Factors::new(first, settings)?;
        let mut x = vec![T::ZERO; b.len()];
        factors.refactor(last)?;
        return factors.solve_columns(count, b, &mut x).map(|()| (factors, x));
    };
    let mut factors = DeviceFactors::new(stream, &DeviceMatrix::upload(stream, first)?, settings)?;
    factors.refactor(stream, &DeviceMatrix::upload(stream, last)?)?;
    let x = stream.buffer_from(b)?;
    factors.solve_columns(stream, count, &x, &x)?;
    Ok((factors.download(stream)?, stream.to_vec(&x)?))
}

fn check<T: Scalar>(stream: Option<&Stream>, case: Case) {
    let a = case.matrix::<T>();
    let mut earlier = a.clone();
    earlier.scale(-T::ONE - T::ONE);
    let count = [1, 3, 1, 8][(case.seed % 4) as usize];
    let b = Random(case.seed).dense::<T>([case.order, count]).values;
    let (factors, x) = factor(stream, [&earlier, &a], case.settings(), &b).unwrap();
    let rows = factors.permutation();
    let (expected, blocks) = twin(&a, rows, case.fill);
    let report = factors.report();
    assert_eq!(
        (report.blocks, report.shift, report.deferred_rows, report.replaced_pivots),
        (blocks, 0.0, 0, 0),
        "{case:?}"
    );
    for (found, expected) in factors.parts().into_iter().zip(&expected) {
        assert!(Dense::of(found).is_near(expected, 100.0 * T::EPSILON), "{case:?}");
    }

    // (I + L) (I + U) P x = D⁻¹ P b
    let permuted = |vector: &[T]| {
        let row = |i: usize| rows[i / case.size] as usize * case.size + i % case.size;
        Dense::from_fn([rows.len() * case.size, count], |i, column| {
            vector.get(row(i) * count + column).map_or(Complex64::ZERO, |value| value.widen())
        })
    };
    let [lower, inverses, upper] = expected;
    let with_identity =
        |triangle: &Dense<_>, x: Dense<_>| x.add(Complex64::ONE, &triangle.times(&x), Complex64::ONE);
    let image = with_identity(&lower, with_identity(&upper, permuted(&x)));
    assert!(image.is_near(&inverses.times(&permuted(&b)), 100.0 * T::EPSILON), "{case:?}");

    // The natural order may be rearranged only among rows that are not coupled.
    for (i, j, _) in factors.parts()[0].triplets().filter(|_| case.ordering == Ordering::Natural) {
        assert!(rows[j / case.size] < rows[i / case.size], "{case:?}");
    }
}

const CHECKS: [fn(Option<&Stream>, Case); 4] =
    [check::<f64>, check::<f32>, check::<Complex64>, check::<Complex32>];
const ORDERINGS: [Ordering; 2] = [Ordering::Natural, Ordering::Coloured];

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(25), failure_persistence: None, ..Config::default() })]

    #[test]
    fn factors_match_dense_ones(
        size in prop_oneof![1..=7usize, 1..=32usize],
        order in 0..70usize,
        percent in 0..25usize,
        fill in prop_oneof![0..3usize, 0..70usize],
        (ordering, is_cholesky, seed) in (0..2usize, any::<bool>(), any::<u64>()),
        number in 0..CHECKS.len(),
    ) {
        CHECKS[number](None, Case { size, order, percent, fill, ordering: ORDERINGS[ordering], is_cholesky, seed });
    }
}

/// Each size and type compiles its own kernels, so it is tried on several matrices.
fn check_size(stream: &Stream, number: usize, size: usize, cases: u64) {
    for seed in 0..cases {
        let random = &mut Random(seed + 100 * size as u64);
        let order = [0, 1 + random.below(50 * size).min(130), 70 + random.below(60)][seed.min(2) as usize];
        let (percent, fill) = (1 + random.below(2 + 2 * size), random.below(3));
        let ordering = ORDERINGS[random.below(2)];
        CHECKS[number](
            Some(stream),
            Case { size, order, percent, fill, ordering, is_cholesky: seed % 3 == 1, seed },
        );
    }
}

/// Wavefronts of many tiles, and rows too long for one.
fn check_wide(stream: &Stream) {
    let (order, hubs) = (2100, 3);
    let spokes = (hubs..order).flat_map(|i| (0..hubs).flat_map(move |hub| [(i, hub, 0.5), (hub, i, 1e-3)]));
    let entries = spokes.chain((0..order).map(|i| (i, i, 20.0 + (i % 7) as f64)));
    let b = Random(4).dense::<f64>([order, 1]).values;
    for is_reversed in [false, true] {
        let index = |i: usize| if is_reversed { order - 1 - i } else { i };
        let entries = entries.clone().map(|(i, j, value)| (index(i), index(j), value));
        let a = BlockMatrix::from_triplets([order; 2], BlockShape::SCALAR, entries).unwrap();
        let [on_host, on_device] =
            [None, Some(stream)].map(|place| factor(place, [&a, &a], FactorSettings::new(), &b).unwrap());
        assert_eq!(on_device.0.report().wavefronts, 2);
        assert!(on_host.1.iter().zip(&on_device.1).all(|(a, b)| (a - b).abs() < 1e-13));
    }
}

fn scalars(order: usize, values: &[f64]) -> BlockMatrix<f64> {
    Dense { shape: [order; 2], values: values.to_vec() }.blocked(BlockShape::SCALAR)
}

fn check_breakdowns(stream: Option<&Stream>) {
    let general = FactorSettings::new();
    let run = |a: &BlockMatrix<f64>, settings| {
        let b = a.multiply(&vec![1.0; a.shape()[0]]).unwrap();
        factor(stream, [a, a], settings, &b).map(|(factors, x)| (factors.report(), x))
    };
    // A constraint that is numbered first.
    let (report, x) = run(&scalars(3, &[0.0, 1.0, 1.0, 1.0, 2.0, 0.0, 1.0, 0.0, 2.0]), general).unwrap();
    assert_eq!(
        (report.to_string().as_str(), x),
        ("ILU(0) with 1 block row of zero pivots moved last", vec![1.0; 3])
    );
    let (report, x) = run(&scalars(2, &[1.0, 1.0, 1.0, 1.0]), general).unwrap();
    assert_eq!((report.to_string().as_str(), x), ("ILU(0) with 1 zero pivot replaced", vec![2.0, 0.0]));

    // Kershaw's matrix is definite, but its last pivot without fill is −5.
    let kershaw = scalars(4, &[3, -2, 0, 2, -2, 3, -2, 0, 0, -2, 3, -2, 2, 0, -2, 3].map(f64::from));
    assert_eq!(run(&kershaw, general.cholesky()).unwrap().0.shift, 0.5);
    assert_eq!(run(&kershaw, general.cholesky().fill(1)).unwrap().0.to_string(), "IC(1)");
    let refusal = message(run(&scalars(2, &[1.0, 1.0, 1.0, 0.0]), general.cholesky()));
    assert_eq!(refusal, "Cholesky fails at row 2 (counting from 1): the matrix is not definite");

    let other = scalars(4, &[1.0; 16]);
    assert!(
        message(factor(stream, [&kershaw, &other], general, &[0.0; 4])).contains("does not have the pattern")
    );
    assert!(message(factor(stream, [&other, &other], general, &[0.0; 3])).contains("should hold 4"));
    assert!(
        message(run(&other.with_block(block("2x1")).unwrap(), general)).contains("2x1, and must be square")
    );
}

#[test]
fn failed_pivots_are_overcome_and_reported() {
    check_breakdowns(None);
    check_breakdowns(Some(&stream("emulated")));
}

#[test]
fn emulated_factors_match_dense_ones() {
    check_size(&stream("emulated"), 0, 1, 3);
    check_size(&stream("emulated:64"), 3, 3, 4);
    check_size(&stream("emulated"), 0, 20, 3);
    check_wide(&stream("emulated"));
}

#[test]
fn colours_leave_eight_wavefronts_of_a_stencil_and_threads_change_nothing() {
    let mut a = bench::host_matrix::<f64>(&bench::stencil(14, block("3")).unwrap()).unwrap();
    bench::make_dominant(&mut a);
    let b = bench::numbers(a.shape()[0]).unwrap();
    let run = |threads, ordering| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| factor(None, [&a, &a], FactorSettings::new().ordering(ordering), &b).unwrap())
    };
    let (factors, x) = run(3, Ordering::Coloured);
    assert!(factors.report().wavefronts == 8 && x == run(1, Ordering::Coloured).1);
    assert_eq!(run(1, Ordering::Natural).0.report().wavefronts, 7 * 13 + 1);
}

/// Many thread blocks wait for each other, in wavefronts both narrower and wider than the GPU.
fn check_stencil(stream: &Stream, edge: usize) {
    let mut a = bench::host_matrix::<f64>(&bench::stencil(edge, block("3")).unwrap()).unwrap();
    bench::make_dominant(&mut a);
    for (ordering, count) in [(Ordering::Natural, 1), (Ordering::Coloured, 1), (Ordering::Coloured, 5)] {
        let b = bench::numbers(a.shape()[0] * count).unwrap();
        let [on_host, on_device] = [None, Some(stream)]
            .map(|place| factor(place, [&a, &a], FactorSettings::new().ordering(ordering), &b).unwrap().1);
        let largest = on_host.iter().map(|value| value.abs()).fold(0.0, f64::max);
        assert!(on_host.iter().zip(&on_device).all(|(a, b)| (a - b).abs() < 1e-13 * largest), "{ordering}");
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn factors_on_cuda() {
    use rayon::prelude::*;
    let sizes = [1, 2, 3, 4, 5, 6, 7, 8, 13, 16, 31, 32];
    (0..24)
        .into_par_iter()
        .for_each(|index| check_size(&stream("cuda"), (index + index / 4) % 4, sizes[index / 2], 10));
    check_wide(&stream("cuda"));
    check_stencil(&stream("cuda"), 70);
    check_breakdowns(Some(&stream("cuda")));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn small_factors_for_sanitizers_on_cuda() {
    check_size(&stream("cuda"), 0, 3, 5);
    check_stencil(&stream("cuda"), 8);
    check_wide(&stream("cuda"));
}
