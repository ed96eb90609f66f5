//! Motion of the centre of mass, in spaces of several shells.

use crate::observables::{assert_near, builder, solve, solve_with};
use crate::runs::assert_same_levels;
use deuteron_shell::{
    Analyzer, Level, ModelSpace, Multipole, Orbit, Origin, Parity, Problem, ProblemBuilder, Schematic,
    Solution, Solver, Species,
};

const S_P_SD: [[u32; 3]; 6] = [[0, 0, 1], [0, 1, 3], [0, 1, 1], [0, 2, 5], [1, 0, 1], [0, 2, 3]];

fn in_orbits(name: &str, core: u32, shapes: &[[u32; 3]]) -> ProblemBuilder {
    let of = |species| shapes.iter().map(move |&[n, l, two_j]| Orbit::new(species, n, l, two_j).unwrap());
    let orbits: Vec<Orbit> = Species::BOTH.into_iter().flat_map(of).collect();
    let nucleus: deuteron_shell::Nucleus = name.parse().unwrap();
    let space = ModelSpace::new(core, core, &orbits).unwrap();
    Problem::builder(nucleus, Schematic::SurfaceDelta.in_space(space, nucleus.mass()))
}

fn no_core(name: &str) -> ProblemBuilder {
    in_orbits(name, 0, &S_P_SD)
}

pub fn p_sd(name: &str) -> ProblemBuilder {
    in_orbits(name, 2, &S_P_SD[1..])
}

fn with_spurious(builder: ProblemBuilder, states: usize) -> Solution {
    solve_with(Solver::new().states(states).tolerance(1e-7).keep_spurious(true), builder)
}

#[test]
fn the_lawson_term_is_on_exactly_where_the_centre_of_mass_can_move() {
    for (basis, beta_cm) in [
        (p_sd("O18"), 10.0),
        (p_sd("O18").excitations(0..=1), 10.0),
        (p_sd("C12").excitations(2..=2), 10.0),
        (p_sd("O18").occupy(&[0, 1, 5, 6], 11..=12), 10.0),
        (p_sd("O18").excitations(0..=0), 0.0),
        (p_sd("C16").excitations(0..=1).parity(Parity::Positive), 0.0),
        (p_sd("O18").occupy(&[0, 1, 5, 6], 12..=12), 0.0),
        (p_sd("He4"), 0.0),
        // g9/2 is a shell above its neighbours, but no dipole joins it to them.
        (builder("Ni60"), 0.0),
    ] {
        let problem = basis.build().unwrap();
        let term = problem.lawson_term();
        assert_eq!((term.value, term.origin), (beta_cm, Origin::Default), "{:?}", problem.truncation());
    }
    assert_eq!(p_sd("O18").beta_cm(0.0).build().unwrap().beta_cm(), 0.0);
}

#[test]
fn the_lawson_term_separates_the_spurious_states() {
    let helium = in_orbits("He4", 0, &S_P_SD[..3]).excitations(0..=1);
    let odd = helium.clone().parity(Parity::Negative).beta_cm(1e5);
    let excited = with_spurious(odd.clone(), 100);
    // Exactly one state is the ground state in motion: 1⁻ with T = 0, and one quantum.
    let (moving, others) = excited.levels().split_last().unwrap();
    assert_eq!((moving.two_j, moving.two_t, moving.spurious), (2, Some(0), true));
    assert_near(moving.centre_of_mass.unwrap(), 4.0);
    others.iter().for_each(|level| assert_near(level.centre_of_mass.unwrap(), 0.0));
    assert!(moving.energy.abs() < 1e3 && !others.iter().any(|level| level.spurious));
    // An isoscalar dipole moves only the centre of mass.
    let ground = solve(helium.parity(Parity::Positive), 1);
    let lines = Analyzer::new().charges([1.0, 1.0]).transitions(&ground, &excited, Multipole::E1).unwrap();
    assert!(
        lines.len() > 1 && lines.iter().all(|line| (line.b > 1e-4) == (line.to_state == others.len())),
        "{lines:?}"
    );

    let levels = solve(odd, 100);
    assert_eq!(levels.levels().len(), others.len());
    assert!(levels.warnings()[0].starts_with("left out 1 spurious state,"));
}

#[test]
fn states_count_the_levels_that_are_kept() {
    // So weak a term leaves spurious states among the lowest.
    let lithium = || no_core("Li6").excitations(1..=1).beta_cm(1.0);
    let all = with_spurious(lithium(), 60);
    let kept: Vec<usize> = (0..60).filter(|&state| !all.levels()[state].spurious).collect();
    assert!(kept[19] > 21, "{kept:?}");
    for states in [1, 7, 20] {
        let found = solve(lithium(), states);
        assert_same_levels(&found, &all.select(&kept[..states]).unwrap(), 1e-6);
        assert_eq!(found.warnings().is_empty(), kept[states - 1] == states - 1);
    }
    let lowest = Level::lowest(all.levels()).unwrap();
    assert!(
        kept.contains(&lowest) && kept.iter().all(|&state| all.levels()[state].energy >= all.ground_energy())
    );
}

#[test]
fn a_basis_of_spurious_states_alone_is_an_error_that_keeps_them() {
    let folder = tempfile::tempdir().unwrap();
    // One nucleon in the p shell is all centre of mass.
    let (problem, path) =
        (no_core("H1").excitations(1..=1).build().unwrap(), folder.path().join("checkpoint"));
    let solver = Solver::new().checkpoint(&path, std::time::Duration::MAX);
    let error = solver.plan(&problem).unwrap().run(|_| {}).unwrap_err();
    assert!(error.to_string().contains("none is a level"), "{error}");
    let kept = solver.resume(&path).keep_spurious(true).plan(&problem).unwrap().run(|_| {}).unwrap();
    assert!(kept.levels().len() == 2 && kept.levels().iter().all(|level| level.spurious));
}

#[test]
fn a_strength_function_has_the_lines_of_the_levels_and_no_others() {
    let ground = solve(p_sd("O17").excitations(0..=0), 1);
    let target = ground.problem().reached_by(Multipole::E1, ground.problem().nucleus()).unwrap();
    let all = with_spurious(target.clone().parity(Parity::Negative), 1000);
    let lines = Analyzer::new().transitions(&ground, &all, Multipole::E1).unwrap();
    let moment = |spurious: bool, power: i32| -> f64 {
        let chosen = lines.iter().filter(|line| all.levels()[line.to_state].spurious == spurious);
        chosen.map(|line| line.b * all.levels()[line.to_state].energy.powi(power)).sum()
    };
    let strength =
        Analyzer::new().strength(&ground, 0, Multipole::E1, &target.build().unwrap(), 300).unwrap();
    assert!(moment(true, 0) > 0.01 * moment(false, 0) && strength.is_complete);
    assert_near(strength.spurious, moment(true, 0));
    assert_near(strength.total, moment(false, 0));
    // A pole with the residual r has up to r²/βA of Lawson term that its states have not: some keV, which rounding sets.
    let first_moment: f64 = strength.poles.iter().map(|pole| pole.b * pole.energy).sum();
    assert!((first_moment - moment(false, 1)).abs() < 0.03 * strength.total, "{first_moment}");
}

#[test]
fn a_budget_does_not_change_the_spurious_strength() {
    let ground = solve(p_sd("Ne20").excitations(0..=0), 1);
    let target = ground.problem().related(ground.problem().nucleus()).excitations(1..=1).build().unwrap();
    let strength = |analyzer: Analyzer| {
        analyzer
            .charges([1.0, 0.0])
            .device(&crate::cpu())
            .strength(&ground, 0, Multipole::E1, &target, 60)
            .unwrap()
    };
    let (whole, tight) = (strength(Analyzer::new()), strength(Analyzer::new().memory(4 << 20)));
    assert!(whole.spurious > 0.1 * whole.total && (tight.total / whole.total - 1.0).abs() < 1e-4);
    let error = (tight.poles[0].energy - whole.poles[0].energy).abs();
    assert!(error < 1e-8, "{error}");
}

#[test]
fn the_final_states_hold_all_that_an_operator_reaches() {
    let total = |parent: &Solution, operator, nucleus: &str| {
        let target =
            parent.problem().reached_by(operator, nucleus.parse().unwrap()).unwrap().build().unwrap();
        let strength = Analyzer::new().strength(parent, 0, operator, &target, 2).unwrap();
        assert!(strength.is_complete);
        strength.total + strength.spurious
    };
    // Ikeda's sum rule, and Fermi's. In ¹⁶N the same quanta are one above the lowest.
    let calcium = solve(builder("Ca44").occupy(&[0, 4], 4..=4), 1);
    assert_near(total(&calcium, Multipole::GamowTeller, "Sc44"), 12.0);
    let carbon = solve(p_sd("C16").excitations(0..=0), 1);
    assert_near(total(&carbon, Multipole::GamowTeller, "N16"), 12.0);
    assert_near(total(&carbon, Multipole::Fermi, "N16"), 4.0);

    for (parent, operator) in [(&calcium, Multipole::M1), (&calcium, Multipole::E2)] {
        let whole = builder("Ca44").build().unwrap();
        let expected = Analyzer::new().strength(parent, 0, operator, &whole, 2).unwrap().total;
        assert_near(total(parent, operator, "Ca44"), expected);
        let cut = Analyzer::new().strength(parent, 0, operator, parent.problem(), 2).unwrap();
        assert!(!cut.is_complete && cut.total < 0.9 * expected);
    }
}
