//! At M = 0 even and odd J are solved in turn. Nothing that users see may change with that.

use crate::observables::{builder, solve, solve_with};
use deuteron_shell::{Analyzer, Backend, Hamiltonian, Level, Multipole, Parity, ProblemBuilder, Solver};
use std::sync::{Arc, atomic::AtomicBool};
use std::time::Duration;

/// Compares with M = 1 and with J = 0 alone, which between them hold every state.
fn assert_complete(builder: impl Fn() -> ProblemBuilder, states: usize) -> Vec<Level> {
    assert!(Solver::new().states(states).estimate(&builder().build().unwrap(), 1).unwrap().folded);
    let found = solve(builder(), states);
    let mut expected =
        [solve(builder().two_m(2), states).levels(), solve(builder().two_j(0), 2).levels()].concat();
    expected.sort_by(|a, b| a.energy.total_cmp(&b.energy));
    assert!(found.levels().len() == states && found.converged());
    for (found, expected) in found.levels().iter().zip(&expected) {
        assert!((found.energy - expected.energy).abs() < 1e-8, "{found:?} should be {expected:?}");
    }
    found.levels().to_vec()
}

#[test]
fn no_class_is_assumed_to_hold_the_lowest_states() {
    let odd_odd = assert_complete(|| builder("Al26"), 4);
    assert!(odd_odd.iter().filter(|level| level.two_j % 4 == 2).count() >= 2, "{odd_odd:?}");
    // Protons and neutrons are bounded differently, and counted as holes.
    assert_complete(|| builder("S32").occupy(&[0], 3..=6), 3);
}

#[test]
fn a_folded_state_is_an_eigenvector_of_the_whole_hamiltonian() {
    let problem = builder("Mg24").parity(Parity::Positive).build().unwrap();
    let solver = Solver::new().states(6).tolerance(1e-7).moments(false);
    let solution = solver.plan(&problem).unwrap().run(&mut |_| {}).unwrap();
    assert!(solution.levels().iter().any(|level| level.two_j % 4 == 2));
    let mut hamiltonian = Hamiltonian::new(&problem, &Backend::Cpu).unwrap();
    for (state, level) in solution.levels().iter().enumerate() {
        let (x, mut y) = (hamiltonian.coefficients(&solution, state).unwrap(), vec![0.0; 28_503]);
        hamiltonian.apply(&x, &mut y).unwrap();
        let residual = x.iter().zip(&y).map(|(x, y)| (y - level.energy * x).powi(2)).sum::<f64>().sqrt();
        assert!(
            (residual - level.residual).abs() < 1e-10
                && (x.iter().map(|x| x * x).sum::<f64>() - 1.0).abs() < 1e-12
        );
    }
    let first = solution.select(&[0, 1]).unwrap();
    assert!(Analyzer::new().transitions(&first, &first, Multipole::E2).unwrap()[0].b > 1.0);
}

#[test]
fn a_start_from_high_states_still_finds_the_lowest() {
    let folder = tempfile::tempdir().unwrap();
    let (checkpoint, solver) = (folder.path().join("checkpoint"), Solver::new().states(1));
    let all = solve(builder("Al26"), 6);
    let of_class =
        |odd: bool| Vec::from_iter((0..6).filter(|&state| (all.levels()[state].two_j % 4 == 2) == odd));
    assert_eq!(of_class(true)[0], 0, "{:?}", all.levels());
    // Exact eigenvectors: the lowest of even J, and one of odd J above it.
    let high = all.select(&[of_class(false)[0], *of_class(true).last().unwrap()]).unwrap();
    assert!(high.levels()[1].energy > high.levels()[0].energy, "{:?}", all.levels());
    let started = solver.clone().start_from(high);
    let stopping =
        started.clone().checkpoint(&checkpoint, Duration::MAX).stop_flag(Arc::new(AtomicBool::new(true)));
    assert!(stopping.plan(all.problem()).unwrap().run(&mut |_| {}).is_err());
    for solver in [started, solver.resume(&checkpoint)] {
        assert!(
            (solve_with(solver, builder("Al26")).levels()[0].energy - all.levels()[0].energy).abs() < 1e-6
        );
    }
}
