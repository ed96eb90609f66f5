//! At M = 0 even and odd J are solved in turn, and at N = Z even and odd T. Nothing that users see may change with that.

use crate::observables::{builder, solve, solve_with};
use crate::runs::assert_same_levels;
use deuteron_shell::{
    Analyzer, Event, Hamiltonian, Interaction, Level, Model, Multipole, Parity, Problem, ProblemBuilder,
    Solution, Solver,
};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Compares with M = 1 and with J = 0 alone, which between them hold every state.
fn assert_complete(builder: impl Fn() -> ProblemBuilder, states: usize) -> Vec<Level> {
    assert!(Solver::new().states(states).estimate(&builder().build().unwrap(), 1).unwrap().folded);
    let found = solve(builder(), states);
    let mut expected =
        [solve(builder().two_m(2), states).levels(), solve(builder().two_j(0), states / 2 + 1).levels()]
            .concat();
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

/// ²⁴Mg with so weak a force between the species that their antisymmetric 2⁺, of odd T, is among the lowest states.
fn magnesium(change: impl Fn(&mut Interaction)) -> ProblemBuilder {
    let problem = builder("Mg24").build().unwrap();
    let (original, mut interaction) = (problem.interaction(), problem.interaction().clone());
    let orbits = original.space().orbits();
    for (pairs, j, value) in original.two_body_elements() {
        if orbits[pairs[0]].species != orbits[pairs[1]].species {
            interaction.set_two_body(pairs, j, 0.1 * value).unwrap();
        }
    }
    change(&mut interaction);
    Problem::builder(problem.nucleus(), interaction)
}

fn with_coulomb(interaction: &mut Interaction) {
    interaction.set_one_body([0, 0], interaction.one_body([0, 0]).unwrap() + 0.3).unwrap();
}

/// The solution, and the lowest energy of odd T if that was searched by itself.
fn watched(run: impl FnOnce(&mut dyn FnMut(Event)) -> Solution) -> (Solution, Option<f64>) {
    let mut energies = vec![];
    let solution = run(&mut |event| match event {
        Event::Step(step) if step.even_t == Some(false) => energies.push(step.energy),
        _ => {}
    });
    (solution, energies.into_iter().reduce(f64::min))
}

#[test]
fn protons_and_neutrons_are_exchanged_only_where_nothing_tells_them_apart() {
    let lowest_of_odd_t = |builder: ProblemBuilder| {
        let solver = Solver::new().states(6).tolerance(1e-2).moments(false);
        watched(|report| solver.plan(&builder.build().unwrap()).unwrap().run(report).unwrap()).1
    };
    let third = assert_complete(|| magnesium(|_| {}), 6)[2].energy;
    assert!((lowest_of_odd_t(magnesium(|_| {})).unwrap() - third).abs() < 1e-3);
    assert!(lowest_of_odd_t(magnesium(|_| {}).occupy(&[0, 3], 1..=8)).is_some());
    assert_eq!(lowest_of_odd_t(magnesium(with_coulomb)), None);

    let lopsided = || magnesium(|_| {}).occupy(&[0], 1..=4);
    assert_eq!(lowest_of_odd_t(lopsided()), None);
    assert_complete(lopsided, 6);
}

#[test]
fn a_model_gives_up_the_exchange_when_an_interaction_breaks_it() {
    let [even_handed, charged] =
        [magnesium(|_| {}), magnesium(with_coulomb)].map(|builder| builder.build().unwrap());
    let solver = Solver::new().states(6).moments(false);
    let mut model = Model::new(solver.plan(&even_handed).unwrap()).unwrap();
    let (found, odd_t) = watched(|report| model.solve(charged.interaction().clone(), report).unwrap());
    assert_eq!(odd_t, None);
    assert_same_levels(&found, &solve_with(solver, magnesium(with_coulomb)), 1e-7);
}

#[test]
fn a_run_stopped_before_odd_t_still_finds_it() {
    let folder = tempfile::tempdir().unwrap();
    let (checkpoint, stop) = (folder.path().join("checkpoint"), Arc::new(AtomicBool::new(false)));
    let (problem, solver) =
        (magnesium(|_| {}).build().unwrap(), |states| Solver::new().states(states).moments(false));
    let stopping = solver(6).checkpoint(&checkpoint, Duration::MAX).stop_flag(stop.clone());
    let stopped = stopping.plan(&problem).unwrap().run(|event| {
        stop.fetch_or(matches!(event, Event::Step(step) if step.even_j == Some(false)), Ordering::Relaxed);
    });
    assert!(stopped.is_err());
    // A fresh run for three states would not use the exchange.
    for states in [6, 3] {
        let resumed = solve_with(solver(states).resume(&checkpoint), magnesium(|_| {}));
        let fresh = solve_with(solver(states), magnesium(|_| {}));
        assert_same_levels(&resumed, &fresh, 1e-7);
        assert_ne!(resumed.products(), fresh.products());
    }
}

#[test]
fn a_folded_state_is_an_eigenvector_of_the_whole_hamiltonian() {
    let problem = builder("Mg24").parity(Parity::Positive).build().unwrap();
    let solver = Solver::new().states(6).tolerance(1e-7).moments(false);
    let solution = solver.plan(&problem).unwrap().run(|_| {}).unwrap();
    assert!(solution.levels().iter().any(|level| level.two_j % 4 == 2));
    let mut hamiltonian = Hamiltonian::new(&problem).unwrap();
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
    assert!(stopping.plan(all.problem()).unwrap().run(|_| {}).is_err());
    for solver in [started, solver.resume(&checkpoint)] {
        assert!(
            (solve_with(solver, builder("Al26")).levels()[0].energy - all.levels()[0].energy).abs() < 1e-6
        );
    }
}
