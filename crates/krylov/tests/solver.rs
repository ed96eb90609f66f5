use deuteron_krylov::{
    Davidson, Eigenpairs, Error, Goal, HostVectors, Need, Operator, Search, Symmetry, Vectors, random,
};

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

/// Drives a search to its end, in the fewest vectors or the most. Also gives the number of products.
fn searched(
    matrix: &Disguised,
    goal: Goal,
    ceiling: f64,
    is_roomy: bool,
) -> (HostVectors, Eigenpairs, usize) {
    searched_roughly(matrix, goal, ceiling, is_roomy, 0.0)
}

/// The same with errors of this length in the products of unit vectors, wherever the search allows it.
fn searched_roughly(
    matrix: &Disguised,
    goal: Goal,
    ceiling: f64,
    is_roomy: bool,
    rounding: f64,
) -> (HostVectors, Eigenpairs, usize) {
    let dimension = matrix.0.len();
    let mut vectors = HostVectors::new(dimension, goal.vectors(dimension)[usize::from(is_roomy)]).unwrap();
    let mut search = Search::new(goal, &vectors).unwrap();
    let mut count = 0;
    while search.pairs().is_none() {
        let Need::Products(products) = search.propose(&mut vectors, ceiling).unwrap() else { continue };
        let is_rough = rounding > 0.0 && !search.needs_exact_products();
        for [source, target] in products {
            matrix.apply(&mut vectors, source, target).unwrap();
            count += 1;
            if is_rough {
                let (x, y) = vectors.source_and_target::<f64>(source, target).unwrap();
                let size = rounding * (3.0 * x.iter().map(|x| x * x).sum::<f64>() / dimension as f64).sqrt();
                (0..).zip(y).for_each(|(place, y)| *y += size * random(count as u64, place));
            }
        }
        search.absorb(&mut vectors, is_rough).unwrap();
    }
    (vectors, search.pairs().unwrap().clone(), count)
}

#[test]
fn every_method_finds_every_member_of_a_degenerate_level() {
    for (dimension, count) in
        [(1, 1), (5, 9), (120, 40), (300, 3), (300, 19), (400, 20), (400, 33), (900, 120)]
    {
        let matrix = degenerate(dimension);
        for is_roomy in [false, true] {
            let (mut vectors, pairs, _) = searched(&matrix, Goal::new(count), f64::INFINITY, is_roomy);
            check(&matrix, &mut vectors, &pairs, count.min(dimension));
        }
    }
}

#[test]
fn rough_products_still_give_true_residuals_within_the_tolerance() {
    for (dimension, count) in [(120, 40), (300, 3), (400, 20)] {
        let matrix = degenerate(dimension);
        for rounding in [1e-7, 3e-6] {
            let (mut vectors, pairs, _) =
                searched_roughly(&matrix, Goal::new(count), f64::INFINITY, true, rounding);
            check(&matrix, &mut vectors, &pairs, count);
        }
    }
}

#[test]
fn refinement_has_only_the_steps_that_are_left() {
    let matrix = Disguised((0..300).map(f64::from).collect());
    for limit in (10..200).step_by(10) {
        let mut goal = Goal::new(1);
        goal.max_iterations = limit;
        let (_, _, products) = searched_roughly(&matrix, goal, f64::INFINITY, true, 1e-4);
        // One pair takes one product in each step, and one more in each of two starts and a measurement.
        assert!(products <= limit + 3, "{products} products in {limit} steps");
    }
}

#[test]
fn lanczos_finds_a_level_with_more_members_than_its_block() {
    for members in [2, 9, 25, 70] {
        let rest = (0..500).map(|level| 0.1 * f64::from(level));
        let mut values: Vec<f64> = rest.chain(vec![0.55; members]).collect();
        values.sort_by(f64::total_cmp);
        let matrix = Disguised(values);
        let (mut vectors, pairs, _) = searched(&matrix, Goal::new(40), f64::INFINITY, true);
        check(&matrix, &mut vectors, &pairs, 40);
    }
}

fn below_a_ceiling(count: usize) -> Goal {
    let mut goal = Goal::new(count);
    goal.has_ceiling = true;
    goal
}

#[test]
fn a_pair_just_below_a_ceiling_is_not_hidden_by_one_just_above() {
    let matrix =
        Disguised([0.0, 0.07].into_iter().chain((0..78).map(|level| 2.0 + 0.1 * f64::from(level))).collect());
    for seed in 0..400 {
        let mut goal = below_a_ceiling(1);
        (goal.seed, goal.spacing) = (seed, 3.0);
        let values = searched(&matrix, goal, 0.005, true).1.values;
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
            let mut pairs = solver.solve(&matrix, &mut vectors, &mut ()).unwrap();
            symmetry.sharpen(&matrix, &mut vectors, &Goal::new(count), &mut pairs).unwrap();
            check(&matrix, &mut vectors, &pairs, count);
            for (vector, value) in pairs.values.iter().enumerate() {
                labels.apply(&mut vectors, vector, count).unwrap();
                let label = vectors.inner_products(vector..vector + 1, count..count + 1).unwrap()[0];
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
fn a_search_gives_only_the_pairs_below_its_ceiling() {
    let matrix = degenerate(300);
    let products = |ceiling: f64, kept: usize| {
        let (mut vectors, pairs, products) = searched(&matrix, below_a_ceiling(6), ceiling, true);
        check(&matrix, &mut vectors, &pairs, kept);
        products
    };
    // Its levels are −50, −49.63 twice, and −49.26 three times.
    let all = products(f64::INFINITY, 6);
    assert!(products(-49.5, 3) < all && products(-60.0, 0) < all / 2);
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
