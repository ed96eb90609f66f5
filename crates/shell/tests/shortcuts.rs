//! Tandems, windows, the Lawson term's filter and scarce vectors change the cost of a run, and not its levels.

use crate::observables::{builder, solve_with};
use crate::runs::assert_same_levels;
use crate::spurious::p_sd;
use crate::{cpu, on_one_thread};
use deuteron_shell::{Device, DeviceName, Hamiltonian, Parity, Problem, Schematic, Solution, Solver};

/// Each reported residual is ‖Hv − Ev‖ in f64, by a whole product that takes no shortcut.
fn assert_true_residuals(solution: &Solution, within: f64) {
    let mut hamiltonian = Hamiltonian::on(solution.problem(), &cpu()).unwrap();
    for (state, level) in solution.levels().iter().enumerate() {
        let vector = hamiltonian.coefficients(solution, state).unwrap();
        let mut image = vec![0.0; vector.len()];
        hamiltonian.apply(&vector, &mut image).unwrap();
        let value = level.energy + solution.problem().beta_cm() * level.centre_of_mass.unwrap_or(0.0);
        let residual = image.iter().zip(&vector).map(|(y, x)| (y - value * x).powi(2)).sum::<f64>().sqrt();
        assert!((residual - level.residual).abs() < within, "{residual} is not that of {level:?}");
    }
}

#[test]
fn tandems_give_the_energies_and_the_true_residuals_of_double_precision() {
    // Both signatures, one J by Davidson and by Lanczos, and a basis that is not folded.
    for (problem, states) in [
        (builder("Mg24"), 6),
        (builder("Mg24").two_j(4), 3),
        (builder("Mg24").two_j(0), 24),
        (builder("Mg25"), 4),
    ] {
        let solver = Solver::new().states(states).device(&cpu()).moments(false);
        let found = solve_with(solver.clone(), problem.clone());
        assert_same_levels(&found, &solve_with(solver.tolerance(1e-6), problem), 1e-7);
        assert_true_residuals(&found, 1e-10);
    }
}

#[test]
fn a_strong_force_takes_no_more_products_in_tandems() {
    let nucleus = "Mg24".parse().unwrap();
    let usual = Schematic::SurfaceDelta.for_nucleus(nucleus).unwrap();
    for factor in [4.0, 300.0] {
        let mut force = usual.clone();
        force.add(&usual, factor, Some(nucleus)).unwrap();
        let problem = Problem::builder(nucleus, force);
        let solver = Solver::new().states(4).device(&cpu()).moments(false);
        let found = solve_with(solver.clone(), problem.clone());
        let exact = solve_with(solver.tolerance(9e-5), problem);
        assert_same_levels(&found, &exact, 1e-7);
        assert!(found.products() < 2 * exact.products(), "{} against {}", found.products(), exact.products());
    }
}

#[test]
fn the_filter_spares_the_products_that_the_lawson_term_would_add() {
    let problem = || p_sd("F19").excitations(0..=1).parity(Parity::Negative).two_j(3);
    let solver = Solver::new().states(3).device(&cpu()).tolerance(1e-6);
    let strong = solve_with(solver.clone(), problem().beta_cm(40.0));
    let none = solve_with(solver.clone(), problem().beta_cm(0.0));
    assert!(2 * strong.products() < 3 * none.products(), "{} against {}", strong.products(), none.products());
    let all = solve_with(solver.states(usize::MAX).keep_spurious(true), problem().beta_cm(40.0));
    assert_same_levels(&strong, &all.select(&[0, 1, 2]).unwrap(), 1e-7);
    assert_true_residuals(&strong, 1e-10);
}

#[test]
fn vectors_become_single_where_memory_is_short_and_the_tolerance_allows() {
    on_one_thread(|| {
        let problem = builder("Mg24").build().unwrap();
        let solver = Solver::new().states(6).device(&cpu()).tolerance(1e-3).moments(false);
        let roomy = solver.plan(&problem).unwrap().memory();
        assert!(!roomy.has_single_vectors);
        let budgets = (4..40).rev().map(|vectors| roomy.other_bytes + vectors * roomy.vector_bytes);
        let mut solvers = budgets.map(|budget| solver.clone().memory(budget));
        let tight =
            solvers.find(|solver| solver.plan(&problem).unwrap().memory().has_single_vectors).unwrap();
        let strict = tight.clone().tolerance(1e-4).plan(&problem).unwrap().memory();
        assert!(
            !strict.has_single_vectors && strict.vectors < tight.plan(&problem).unwrap().memory().vectors
        );
        let found = solve_with(tight, builder("Mg24"));
        assert_same_levels(&found, &solve_with(solver.tolerance(1e-6), builder("Mg24")), 1e-5);
        assert_true_residuals(&found, 1e-6);
    });
}

#[test]
fn scarce_vectors_stay_in_memory_and_still_find_every_member_of_a_level() {
    let nucleus = "Mg24".parse().unwrap();
    // Pairing has levels of so many members that the search must go on with more vectors.
    for force in [Schematic::SurfaceDelta, Schematic::Pairing] {
        on_one_thread(|| {
            let problem = Problem::builder(nucleus, force.for_nucleus(nucleus).unwrap()).two_j(0);
            let solver = Solver::new().states(90).device(&cpu()).moments(false);
            let built = problem.clone().build().unwrap();
            let roomy = solver.plan(&built).unwrap().memory();
            let budgets = (0..400).rev().map(|vectors| roomy.other_bytes + vectors * roomy.vector_bytes);
            let mut solvers = budgets.map(|budget| solver.clone().memory(budget));
            let tight =
                solvers.find(|solver| solver.plan(&built).unwrap().memory().vectors < 2 * 90).unwrap();
            assert_eq!(tight.plan(&built).unwrap().memory().vectors_on_disk, 0);
            let [found, expected] = [tight, solver].map(|solver| solve_with(solver, problem.clone()));
            assert_same_levels(&found, &expected, 1e-7);
            // Starting again from random vectors would take half as many more.
            let [tight, roomy] = [found.products(), expected.products()];
            assert!(10 * tight < 13 * roomy, "{tight} against {roomy}");
        });
    }
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn both_kinds_of_kernels_give_the_levels_of_the_cpu_on_cuda() {
    let gpu = Device::open(DeviceName::Cuda(0)).unwrap();
    for problem in [builder("Si28"), p_sd("Ne22").excitations(0..=1).parity(Parity::Negative)] {
        let expected = solve_with(Solver::new().device(&cpu()), problem.clone());
        for is_portable in [false, true] {
            let found = solve_with(Solver::new().device(&gpu).portable(is_portable), problem.clone());
            // An energy less its Lawson term errs in proportion to the residual.
            assert_same_levels(&found, &expected, 1e-5);
            assert_true_residuals(&found, 1e-10);
        }
    }
}
