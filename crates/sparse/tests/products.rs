//! One suite of products for every back end. Without a stream it runs the Rust path.

use crate::dense::{Dense, Random};
use crate::{block, message, stream};
use deuteron_runtime::Stream;
use deuteron_sparse::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// The blocks of A and of B in A B, and the three sizes of that product.
#[derive(Clone, Copy, Debug)]
struct Case {
    blocks: [usize; 3],
    sizes: [usize; 3],
    vectors: usize,
    seed: u64,
}

fn check_vectors<T: Scalar>(
    stream: Option<&Stream>,
    dense: &Dense<T>,
    a: &BlockMatrix<T>,
    vectors: usize,
    random: &mut Random,
) {
    let on_device = stream.map(|stream| (stream, DeviceMatrix::upload(stream, a).unwrap()));
    let plain = Apply::new().vectors(vectors);
    for (how, matrix) in
        [(plain, dense.clone()), (plain.transposed(), dense.transpose()), (plain.adjoint(), dense.adjoint())]
    {
        let (x, old) = (random.dense([matrix.shape[1], vectors]), random.dense([matrix.shape[0], vectors]));
        let (product, nan) = (matrix.times(&x), T::nearest(f64::NAN.into()));
        for beta in [T::ZERO, T::ONE, -T::ONE - T::ONE] {
            let alpha = if beta == T::ZERO { T::ONE } else { random.number() };
            let how = how.alpha(alpha).beta(beta);
            let mut y = if beta == T::ZERO { vec![nan; old.values.len()] } else { old.values.clone() };
            if let Some((stream, a)) = &on_device {
                let [x, result] = [&x.values, &y].map(|values| stream.buffer_from(values).unwrap());
                a.apply(stream, how, &x, &result).unwrap();
                stream.download(&result, &mut y).unwrap();
            } else {
                a.apply(how, &x.values, &mut y).unwrap();
            }
            assert!(
                y == product.add(alpha, &old, beta).values,
                "{how:?} on {:?} in {}",
                a.shape(),
                a.block()
            );
        }
    }
}

fn check<T: Scalar>(stream: Option<&Stream>, case: Case) {
    let (Case { blocks: [m, k, n], sizes: [rows, inner, columns], .. }, random) =
        (case, &mut Random(case.seed));
    let [left, right] = [(m, k), (k, n)].map(|(rows, columns)| BlockShape::new(rows, columns).unwrap());
    let dense: [Dense<T>; 3] = [([rows, inner], left), ([inner, columns], right), ([rows, inner], left)]
        .map(|(shape, block)| random.sparse(shape, block));
    let [mut a, b, other] =
        [(0, left), (1, right), (2, left)].map(|(index, block)| dense[index].blocked(block));
    check_vectors(stream, &dense[0], &a, 1, random);
    check_vectors(stream, &dense[0], &a, case.vectors, random);

    // The product is repeated, into the same matrix, after A has been scaled in place.
    let (alpha, beta, product) = (random.number(), random.number(), dense[0].times(&dense[1]));
    let found = if let Some(stream) = stream {
        let [a, b, other] = [&a, &b, &other].map(|matrix| DeviceMatrix::upload(stream, matrix).unwrap());
        let plan = DeviceProductPlan::new(stream, &a, &b).unwrap();
        let mut c = plan.multiply(stream, &a, &b).unwrap();
        let planned = ProductPlan::new(a.pattern(stream).unwrap(), b.pattern(stream).unwrap()).unwrap();
        assert!(c.pattern(stream).unwrap() == planned.pattern(), "{case:?}");
        let made = [
            a.add(stream, alpha, &other, beta),
            a.add(stream, alpha, &a, beta),
            a.transpose(stream),
            a.adjoint(stream),
        ];
        let mut found: Vec<_> = made.iter().map(|matrix| matrix.as_ref().unwrap().download(stream)).collect();
        found.push(c.download(stream));
        a.scale(stream, alpha).unwrap();
        plan.multiply_into(stream, &a, &b, &mut c).unwrap();
        found.into_iter().chain([c.download(stream)]).collect()
    } else {
        let plan = ProductPlan::new(a.pattern(), b.pattern()).unwrap();
        let mut c = plan.multiply(&a, &b).unwrap();
        let mut found = vec![
            a.add(alpha, &other, beta),
            a.add(alpha, &a, beta),
            a.transpose(),
            a.adjoint(),
            Ok(c.clone()),
        ];
        a.scale(alpha);
        found.push(plan.multiply_into(&a, &b, &mut c).map(|()| c));
        found
    };
    let expected = [
        ("sum", dense[0].add(alpha, &dense[2], beta)),
        ("sum on one pattern", dense[0].add(alpha, &dense[0], beta)),
        ("transpose", dense[0].transpose()),
        ("adjoint", dense[0].adjoint()),
        ("product", product.clone()),
        ("repeated product", product.add(alpha, &product, T::ZERO)),
    ];
    for (found, (name, expected)) in found.into_iter().zip(expected) {
        assert!(Dense::of(&found.unwrap()) == expected, "{name} of {case:?}");
    }
}

const CHECKS: [fn(Option<&Stream>, Case); 4] =
    [check::<f64>, check::<f32>, check::<Complex64>, check::<Complex32>];

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn products_match_dense_ones(
        blocks in prop::array::uniform3(prop_oneof![1..=6usize, 1..=32usize]),
        sizes in prop::array::uniform3(0..90usize),
        vectors in 0..20usize,
        seed: u64,
        number in 0..CHECKS.len(),
    ) {
        CHECKS[number](None, Case { blocks, sizes, vectors, seed });
    }
}

/// Each shape compiles its own kernels, so it is tried on several sizes: empty, small, and with rows too long
/// for a tile, a window or a hash table.
fn check_shape(stream: Option<&Stream>, number: usize, blocks: [usize; 3], is_padded: bool) {
    let random = &mut Random(blocks.iter().fold(number as u64, |seed, &side| 33 * seed + side as u64));
    let long = 9000 / (blocks[0] * blocks[1]) + 3;
    let wide = if blocks[1] * blocks[2] > 50 { 20 } else { 700 };
    let small = [(); 3].map(|()| 2 + random.below(200 / blocks.into_iter().max().unwrap()));
    for counts in [[0, 2, 2], [2, 0, 2], small, [7, long, 2], [6, 5, wide]] {
        let sizes =
            [0, 1, 2].map(|axis| (counts[axis] * blocks[axis]).saturating_sub(usize::from(is_padded)));
        CHECKS[number](
            stream,
            Case { blocks, sizes, vectors: 2 + random.below(8), seed: random.below(1 << 30) as u64 },
        );
    }
}

fn check_random_shapes(stream: &Stream, seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let random = &mut Random(seed);
        let blocks = [(); 3].map(|()| 1 + random.below(if seed % 3 == 0 { 32 } else { 8 }));
        check_shape(Some(stream), seed as usize % 4, blocks, random.below(2) == 0);
    }
}

#[test]
fn emulated_products_of_random_shapes_match_dense_ones() {
    check_random_shapes(&stream("emulated"), 1..4);
}

#[test]
fn emulated_products_of_scalars_and_of_wide_loads_match_dense_ones() {
    check_shape(Some(&stream("emulated")), 0, [1, 1, 1], false);
    check_shape(Some(&stream("emulated:64")), 1, [4, 24, 2], false);
}

/// A matrix of 1×1 blocks that is large enough to be cut into spans, against the host's product. Its rows are of
/// one entry, short, or longer than several spans.
fn check_spans<T: Scalar>(stream: &Stream, has_gaps: bool) {
    let random = &mut Random(9);
    let (mut entries, mut rows) = (vec![], 0);
    while entries.len() < 1 << 20 {
        let longest = [1, 1, 3, 3, 40, 40, 300, 5000][random.below(8)];
        let length = random.below(longest) + usize::from(!has_gaps);
        let first = random.below(6000 - length);
        entries.extend((first..first + length).map(|column| (rows, column, random.number::<T>())));
        rows += 1;
    }
    let a = BlockMatrix::from_triplets([rows, 6000], BlockShape::SCALAR, entries).unwrap();
    let on_device = DeviceMatrix::upload(stream, &a).unwrap();
    let scaled = Apply::new().alpha(T::ONE + T::ONE).beta(-T::ONE);
    for (how, [outputs, inputs]) in [(scaled, [rows, 6000]), (scaled.adjoint(), [6000, rows])] {
        let [x, mut y] = [inputs, outputs].map(|length| random.dense::<T>([length, 1]).values);
        let found = stream.buffer_from(&y).unwrap();
        on_device.apply(stream, how, &stream.buffer_from(&x).unwrap(), &found).unwrap();
        a.apply(how, &x, &mut y).unwrap();
        assert!(stream.to_vec(&found).unwrap() == y, "{how:?}");
    }
}

/// Eight vectors, of which a lane takes 16 bytes.
fn check_packs(stream: &Stream, number: usize, blocks: [usize; 3]) {
    for sizes in [[50, 61, 2], [7, 9000 / blocks[0], 2]] {
        CHECKS[number](Some(stream), Case { blocks, sizes, vectors: 8, seed: 3 });
    }
}

#[test]
fn emulated_spans_and_packs_match_plain_products() {
    check_spans::<f64>(&stream("emulated"), false);
    check_spans::<Complex32>(&stream("emulated:64"), true);
    check_packs(&stream("emulated"), 1, [4, 24, 2]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn spans_and_packs_for_sanitizers_on_cuda() {
    let stream = &stream("cuda");
    check_spans::<f64>(stream, false);
    check_spans::<f32>(stream, true);
    check_spans::<Complex64>(stream, true);
    check_packs(stream, 1, [3, 3, 1]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn products_on_cuda() {
    use rayon::prelude::*;
    (0..48).into_par_iter().for_each(|seed| check_random_shapes(&stream("cuda"), seed..seed + 1));
    let shapes = [[1, 1, 1], [2, 2, 2], [2, 3, 4], [3, 3, 3], [16, 16, 16], [32, 32, 32]];
    (0..24)
        .into_par_iter()
        .for_each(|index| check_shape(Some(&stream("cuda")), index % 4, shapes[index / 4], false));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn small_case_for_sanitizers_on_cuda() {
    check_shape(Some(&stream("cuda")), 0, [2, 3, 4], true);
    check_shape(Some(&stream("cuda")), 1, [4, 4, 1], false);
}

#[test]
#[ignore = "needs an NVIDIA GPU with 20 GB"]
fn values_past_32_bits_on_cuda() {
    let (stream, rows) = (stream("cuda"), (1 << 22) + 1000);
    let pattern = Pattern::new([32 * rows, 32], block("32"), (0..=rows).collect(), vec![0; rows]).unwrap();
    let a = DeviceMatrix::<f32>::zeros(&stream, &pattern).unwrap();
    stream.upload(&[5.0], a.values().slice(a.values().len() - 1..).unwrap()).unwrap();
    let y = a.multiply(&stream, &stream.buffer_from(&[2.0; 32]).unwrap()).unwrap();
    assert_eq!(stream.to_vec(y.slice(y.len() - 2..).unwrap()).unwrap(), [0.0, 10.0]);
    let back = a.multiply_with(&stream, Apply::new().transposed(), &y).unwrap();
    assert_eq!(stream.to_vec(&back).unwrap()[30..], [0.0, 50.0]);
}

#[test]
fn long_rows_match_dense_ones() {
    check_shape(None, 0, [7, 9, 2], true);
    let dense = Random(1).sparse::<f64>([40, 50_000], block("4x3"));
    for vectors in [1, 3] {
        check_vectors(None, &dense, &dense.blocked(block("4x3")), vectors, &mut Random(2));
    }
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    let a = bench::host_matrix::<f32>(&bench::irregular(3000, block("7x5")).unwrap()).unwrap();
    let results = [1, 5].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let y = a.multiply(&bench::numbers(a.shape()[1]).unwrap()).unwrap();
            (a.multiply_with(Apply::new().transposed(), &y).unwrap(), y)
        })
    });
    assert!(results[0] == results[1]);
}

#[test]
fn a_nan_reaches_only_the_rows_whose_blocks_hold_it() {
    // The loads of the first block reach into the second, and into its part of x.
    let mut a = Dense::from_fn([6, 30], |row, column| f64::from(row / 3 == column / 3)).blocked(block("3"));
    a.values_mut()[9] = f64::NAN;
    let mut x = [1.0; 30];
    x[3] = f64::INFINITY;
    assert_eq!(a.multiply(&x).unwrap()[..3], [3.0; 3]);
}

#[test]
fn device_vectors_may_be_unaligned_but_not_overlap() {
    let (stream, dense) = (stream("emulated:64"), Random(3).dense::<f32>([4, 24]));
    let a = DeviceMatrix::upload(&stream, &dense.blocked(block("4x24"))).unwrap();
    let both = stream.buffer_from(&[1.0; 29]).unwrap();
    let (x, y) = (both.slice(1..25).unwrap(), both.slice(25..).unwrap());
    a.apply(&stream, Apply::new(), x, y).unwrap();
    assert_eq!(stream.to_vec(y).unwrap(), dense.times(&Dense::from_fn([24, 1], |_, _| 1.0)).values);
    assert_eq!(message(a.apply(&stream, Apply::new(), x, both.slice(24..28).unwrap())), "x and y overlap");
}

#[test]
fn mismatches_are_named() {
    let matrix = |shape, text| Random(4).dense::<f64>(shape).blocked(block(text));
    let (a, b) = (matrix([4, 6], "2x3"), matrix([6, 4], "3x4"));
    assert_eq!(message(a.multiply(&[0.0; 4])), "x should hold 6 numbers, but holds 4");
    assert_eq!(
        message(a.apply(Apply::new().vectors(2), &[0.0; 12], &mut [0.0; 4])),
        "y should hold 8 numbers, but holds 4"
    );
    assert_eq!(message(a.product(&a)), "cannot multiply a 4×6 matrix and a 4×6 one");
    assert!(message(a.product(&matrix([6, 4], "2x2"))).contains("of 2x3 blocks and one of 2x2 blocks"));
    assert_eq!(message(a.add(1.0, &b, 1.0)), "cannot add a 4×6 matrix and a 6×4 one");
    let other = BlockMatrix::from_triplets([6, 4], block("3x4"), [(0, 0, 1.0)]).unwrap();
    let plan = ProductPlan::new(a.pattern(), b.pattern()).unwrap();
    assert!(message(plan.multiply(&a, &other)).starts_with("the right factor does not have the pattern"));
}

#[test]
fn a_product_too_large_for_memory_is_refused_at_once() {
    let column =
        BlockMatrix::from_triplets([1 << 20, 1], BlockShape::SCALAR, (0..1 << 20).map(|row| (row, 0, 1f32)))
            .unwrap();
    assert!(matches!(column.product(&column.transpose().unwrap()), Err(Error::TooLarge { .. })));
}
