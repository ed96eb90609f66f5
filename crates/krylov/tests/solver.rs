use deuteron_krylov::{Davidson, Eigenpairs, Error, HostVectors, Operator, Symmetry, Vectors};

/// A diagonal matrix between two Householder reflections, so dense but with known eigenvalues.
struct Disguised(Vec<f64>);

fn reflect(vector: &mut [f64]) {
    let axis = |i: usize| (i as f64 * 0.7).sin() + 0.3;
    let (along, square) =
        vector.iter().enumerate().fold((0.0, 0.0), |(a, s), (i, x)| (a + axis(i) * x, s + axis(i).powi(2)));
    vector.iter_mut().enumerate().for_each(|(i, x)| *x -= 2.0 * along / square * axis(i));
}

impl Operator<HostVectors> for Disguised {
    fn apply(&self, vectors: &mut HostVectors, source: usize, target: usize) -> Result<(), Error> {
        let (x, y) = vectors.source_and_target::<f64>(source, target)?;
        y.copy_from_slice(x);
        reflect(y);
        y.iter_mut().zip(&self.0).for_each(|(y, value)| *y *= value);
        reflect(y);
        Ok(())
    }
}

/// Levels of one to five members, ascending.
fn degenerate(dimension: usize) -> Disguised {
    Disguised(
        (0..)
            .flat_map(|level| vec![0.37 * f64::from(level) - 50.0; level as usize % 5 + 1])
            .take(dimension)
            .collect(),
    )
}

/// Checks the values, and the reported residuals and orthonormality against the vectors themselves.
fn check(matrix: &Disguised, vectors: &mut HostVectors, pairs: &Eigenpairs, count: usize) {
    assert!(pairs.converged, "{pairs:?}");
    assert_eq!(pairs.values.len(), count);
    let gram = vectors.inner_products(0..count, 0..count).unwrap();
    assert!(
        gram.iter()
            .enumerate()
            .all(|(place, value)| (value - f64::from(place % (count + 1) == 0)).abs() < 1e-10)
    );
    for (i, value) in pairs.values.iter().enumerate() {
        assert!((value - matrix.0[i]).abs() < 1e-9, "eigenvalue {i} of {count} is {value}");
        matrix.apply(vectors, i, count).unwrap();
        let (x, y) = vectors.source_and_target::<f64>(i, count).unwrap();
        let residual = x.iter().zip(y).map(|(x, y)| (*y - value * x).powi(2)).sum::<f64>().sqrt();
        assert!(residual <= 1.001e-6 && (residual - pairs.residuals[i]).abs() < 1e-10);
    }
}

#[test]
fn finds_every_degenerate_state_with_any_amount_of_memory() {
    for (dimension, count) in
        [(1, 1), (5, 9), (64, 3), (65, 15), (70, 69), (300, 1), (300, 2), (300, 12), (500, 100)]
    {
        let (matrix, solver) = (degenerate(dimension), Davidson::new(count));
        let (fewest, most) = (solver.minimum_vectors(dimension), solver.preferred_vectors(dimension));
        for size in [fewest, (fewest + most) / 2, most].into_iter().skip(usize::from(count > 20)) {
            let mut vectors = HostVectors::new(dimension, size).unwrap();
            let pairs = solver.solve(&matrix, &mut vectors, &mut ()).unwrap();
            check(&matrix, &mut vectors, &pairs, count.min(dimension));
        }
    }
}

#[test]
fn a_pair_just_below_a_rival_is_not_hidden_by_one_just_above() {
    let matrix =
        Disguised([0.0, 0.07].into_iter().chain((0..78).map(|level| 2.0 + 0.1 * f64::from(level))).collect());
    for seed in 0..400 {
        let solver = Davidson::new(1).competing(&[0.005], 1, 3.0).seed(seed);
        let mut vectors = HostVectors::new(80, solver.preferred_vectors(80)).unwrap();
        let values = solver.solve(&matrix, &mut vectors, &mut ()).unwrap().values;
        assert!(values.len() == 1 && values[0].abs() < 1e-9, "seed {seed} gives {values:?}");
    }
}

#[test]
fn a_multiple_of_the_identity_needs_no_steps() {
    let (matrix, mut vectors) = (Disguised(vec![0.0; 200]), HostVectors::new(200, 30).unwrap());
    let pairs = Davidson::new(7).solve(&matrix, &mut vectors, &mut ()).unwrap();
    check(&matrix, &mut vectors, &pairs, 7);
    assert_eq!(pairs.products, 7);
}

#[test]
fn guesses_save_the_work_and_may_be_dependent() {
    let (matrix, mut vectors) = (degenerate(300), HostVectors::new(300, 30).unwrap());
    Davidson::new(3).solve(&matrix, &mut vectors, &mut ()).unwrap();
    vectors.combine(&[0..1, 2..3], &[1.0, 1.0], 3..4).unwrap();
    let pairs = Davidson::new(3).tolerance(1e-5).guesses(4).solve(&matrix, &mut vectors, &mut ()).unwrap();
    assert_eq!((pairs.products, pairs.converged), (3, true));
}

#[test]
fn a_level_cut_by_the_count_still_gets_pure_states() {
    let matrix = degenerate(300);
    let labels = Disguised((0..300).map(|i| f64::from(i * 7 % 11)).collect());
    for count in [1, 2, 4, 6, 7, 13] {
        let solver = Davidson::new(count);
        for size in [solver.minimum_vectors(300), solver.preferred_vectors(300)] {
            let mut vectors = HostVectors::new(300, size).unwrap();
            let symmetry = Symmetry::new(&labels, |value| value.round() as u32, 1e-3);
            let pairs = solver.solve_with_symmetry(&matrix, &symmetry, &mut vectors, &mut ()).unwrap();
            check(&matrix, &mut vectors, &pairs, count);
            for (value, label) in pairs.values.iter().zip(&pairs.symmetry_values) {
                let mut exact = matrix.0.iter().zip(&labels.0);
                assert!(
                    exact.any(|(a, s)| (a - value).abs() < 1e-6 && (s - label).abs() < 1e-6),
                    "{value} {label}"
                );
            }
        }
    }
}

#[test]
fn giving_up_is_reported() {
    let (matrix, mut vectors) = (degenerate(300), HostVectors::new(300, 20).unwrap());
    let cut_short = Davidson::new(2).max_iterations(3).solve(&matrix, &mut vectors, &mut ()).unwrap();
    assert!(!cut_short.converged && cut_short.iterations == 3 && cut_short.residuals[0] > 1e-2);
    let stalled = Davidson::new(2).tolerance(1e-30).solve(&matrix, &mut vectors, &mut ()).unwrap();
    assert!(
        !stalled.converged && stalled.iterations < 1000 && (stalled.values[0] + 50.0).abs() < 1e-9,
        "{stalled:?}"
    );
}

#[test]
fn misuse_is_an_error() {
    let solve = |matrix: Disguised, size| {
        Davidson::new(2).solve(&matrix, &mut HostVectors::new(100, size).unwrap(), &mut ())
    };
    assert!(matches!(solve(degenerate(100), 7), Err(Error::TooFewVectors { needed: 8, available: 7 })));
    assert!(matches!(solve(Disguised(vec![f64::NAN; 100]), 8), Err(Error::NotFinite)));
    assert!(matches!(HostVectors::new(usize::MAX / 2, 4), Err(Error::OutOfMemory { .. })));
}

#[test]
fn a_block_gives_only_the_pairs_that_beat_its_rivals() {
    let matrix = degenerate(300);
    let solve = |solver: Davidson, kept: usize| {
        let mut vectors = HostVectors::new(300, solver.preferred_vectors(300)).unwrap();
        let pairs = solver.solve(&matrix, &mut vectors, &mut ()).unwrap();
        check(&matrix, &mut vectors, &pairs, kept);
        pairs.products
    };
    // Its levels are −50, −49.63 twice, and −49.26 three times.
    let alone = solve(Davidson::new(6), 6);
    assert!(solve(Davidson::new(6).competing(&[-51.0, -49.5, -40.0], 5, 1.0), 3) < alone);
    assert!(solve(Davidson::new(6).competing(&[-60.0], 1, 1.0), 0) < alone / 2);
    assert_eq!(solve(Davidson::new(6).competing(&[-60.0], 7, 1.0), 6), alone);
}

/// Nearly the exact inverse, which turns a residual almost back into its Ritz vector.
struct Inverted(Disguised, f64);

impl Operator<HostVectors> for Inverted {
    fn apply(&self, vectors: &mut HostVectors, source: usize, target: usize) -> Result<(), Error> {
        self.0.apply(vectors, source, target)
    }

    fn precondition(&self, vectors: &mut HostVectors, vector: usize, shift: f64) -> Result<(), Error> {
        let x = vectors.get_mut::<f64>(vector)?;
        reflect(x);
        x.iter_mut().zip(&self.0.0).for_each(|(x, value)| *x /= (value - shift).abs() + self.1);
        reflect(x);
        Ok(())
    }
}

#[test]
fn nearly_dependent_directions_leave_the_residuals_true() {
    for (count, softening) in [(1, 1e-6), (6, 1e-6), (6, 1e-2), (15, 0.3)] {
        let (matrix, solver) = (Inverted(degenerate(300), softening), Davidson::new(count));
        let mut vectors = HostVectors::new(300, solver.preferred_vectors(300)).unwrap();
        let pairs = solver.solve(&matrix, &mut vectors, &mut ()).unwrap();
        check(&matrix.0, &mut vectors, &pairs, count);
    }
}
