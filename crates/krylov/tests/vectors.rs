use deuteron_krylov::{DeviceVectors, Error, HostVectors, Vectors};
use deuteron_runtime::{Device, DeviceName};

const COUNT: usize = 40;

/// Every tile shape, with ragged edges, in place and not.
fn check_against_loops(vectors: &mut impl Vectors) {
    let (dimension, mut twin) = (vectors.dimension(), HostVectors::new(vectors.dimension(), 1).unwrap());
    let mut expected = vec![];
    for vector in 0..COUNT {
        vectors.randomize(vector, vector as u64).unwrap();
        twin.randomize(0, vector as u64).unwrap();
        expected.push(twin.read(0).unwrap());
        assert_eq!(vectors.read(vector).unwrap(), expected[vector]);
    }
    for (left, right) in [(3..4, 3..4), (0..7, 9..10), (2..21, 15..22), (5..5, 0..2)] {
        let found = vectors.inner_products(left.clone(), right.clone()).unwrap();
        assert_eq!(found.len(), left.len() * right.len());
        for (found, (i, j)) in found.iter().zip(right.flat_map(|j| left.clone().map(move |i| (i, j)))) {
            let sum: f64 = expected[i].iter().zip(&expected[j]).map(|(a, b)| a * b).sum();
            assert!((found - sum).abs() < 1e-12 * dimension as f64, "⟨{i}|{j}⟩");
        }
    }
    for (sources, targets) in [
        ([0..1, 5..6], 5..6),
        ([0..4, 20..27], 2..5),
        ([1..20, 0..0], 10..21),
        ([0..30, 35..40], 3..38),
        ([0..0, 0..0], 7..8),
    ] {
        let old: Vec<Vec<f64>> =
            sources.iter().cloned().flatten().map(|source| expected[source].clone()).collect();
        let weights: Vec<f64> =
            (0..old.len() * targets.len()).map(|place| (place as f64).cos() / 3.0).collect();
        vectors.combine(&sources, &weights, targets.clone()).unwrap();
        for (column, target) in targets.enumerate() {
            let sum = |row: usize| {
                old.iter()
                    .zip(&weights[column * old.len()..])
                    .map(|(source, weight)| weight * source[row])
                    .sum()
            };
            expected[target] = (0..dimension).map(sum).collect();
        }
        for (vector, expected) in expected.iter().enumerate() {
            assert!(
                vectors.read(vector).unwrap().iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-11),
                "vector {vector}"
            );
        }
    }
    vectors.write(1, &expected[9]).unwrap();
    assert_eq!(vectors.read(1).unwrap(), expected[9]);
    assert!(matches!(vectors.read(COUNT), Err(Error::TooFewVectors { .. })));
    assert!(matches!(
        vectors.combine(&[0..2, 3..4], &[1.0], 0..1),
        Err(Error::Length { expected: 3, found: 1 })
    ));
}

fn check_device(name: DeviceName, dimensions: &[usize]) {
    let device = Device::open(name).unwrap();
    dimensions.iter().for_each(|&dimension| {
        check_against_loops(&mut DeviceVectors::new(&device, dimension, COUNT).unwrap())
    });
}

#[test]
fn host_vectors_match_plain_loops() {
    [1, 513, 20_011]
        .into_iter()
        .for_each(|dimension| check_against_loops(&mut HostVectors::new(dimension, COUNT).unwrap()));
}

#[test]
fn emulated_vectors_match_plain_loops() {
    // The last is long enough to be staged in two bands.
    check_device(DeviceName::Emulated, &[1, 513, 250_007]);
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn vectors_match_plain_loops_on_cuda() {
    check_device(DeviceName::Cuda(0), &[1, 513, 250_007]);
}
