//! Nuclei with no core, against exact and published results.

use deuteron_shell::{
    Analyzer, Convergence, Device, DeviceName, Error, Event, Interaction, Lookup, Multipole, NmaxSequence,
    Parity, Problem, ProblemBuilder, Schematic, Solution, Solver, TensorOperator,
};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const HBAR_OMEGA: f64 = 20.0;
/// b² = ħ²/(m ħω), in fm².
const LENGTH_SQUARED: f64 = 197.32696 * 197.32696 / (938.91897 * HBAR_OMEGA);

pub fn builder(nucleus: &str, force: &Interaction, nmax: u32) -> ProblemBuilder {
    Problem::builder(nucleus.parse().unwrap(), force.clone()).nmax(nmax)
}

pub fn solve(builder: ProblemBuilder, states: usize) -> Solution {
    let solver = Solver::new().states(states).tolerance(1e-6).device(&crate::cpu());
    let solution = solver.plan(&builder.build().unwrap()).unwrap().run(|_| {}).unwrap();
    assert!(solution.converged());
    solution
}

pub fn energies(solution: &Solution) -> Vec<f64> {
    solution.levels().iter().map(|level| level.energy).collect()
}

#[track_caller]
pub fn assert_within(tolerance: f64, found: &[f64], expected: &[f64]) {
    let agree = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(agree && found.len() == expected.len(), "{found:?}, not {expected:?}");
}

/// Springs of mω²/A between all pairs are an oscillator about the centre of mass: E = ħω (N + 3(A − 1)/2), and the
/// virial theorem gives Σ (r − R)² = b² E/ħω.
#[test]
fn springs_between_all_pairs_give_the_oscillator() {
    for (nucleus, mass, nmax, quanta) in [
        ("H3", 3.0, 2, &[0.0, 2.0][..]),
        ("He4", 4.0, 4, &[0.0, 2.0, 2.0]),
        ("He4", 4.0, 3, &[1.0, 1.0, 1.0]),
        ("Li6", 6.0, 2, &[2.0, 2.0]),
    ] {
        let spring = |r: f64, _| HBAR_OMEGA * r * r / (2.0 * mass * LENGTH_SQUARED);
        let force = Interaction::central("springs", HBAR_OMEGA, 4, spring).unwrap();
        let solution = solve(builder(nucleus, &force, nmax), quanta.len());
        let exact = Vec::from_iter(quanta.iter().map(|quanta| quanta + 1.5 * (mass - 1.0)));
        assert_within(1e-7, &energies(&solution), &Vec::from_iter(exact.iter().map(|sum| HBAR_OMEGA * sum)));
        let radii = Analyzer::new().radii(&solution).unwrap();
        let sums = Vec::from_iter(radii.iter().map(|radii| mass * radii.matter.powi(2) / LENGTH_SQUARED));
        assert_within(1e-6, &sums, &exact);
    }
}

#[test]
fn neither_energies_nor_radii_depend_on_the_lawson_term() {
    let force = Interaction::minnesota(HBAR_OMEGA, 4).unwrap();
    let [usual, strong] = [None, Some(60.0)].map(|beta| {
        let builder = deuteron_support::with(builder("Li6", &force, 2), beta, ProblemBuilder::beta_cm);
        let solution = solve(builder, 1);
        assert!(solution.levels()[0].centre_of_mass.unwrap().abs() < 1e-8);
        let radii = Analyzer::new().radii(&solution).unwrap()[0];
        [solution.levels()[0].energy, radii.of_species[0].unwrap(), radii.of_species[1].unwrap()]
    });
    assert_within(1e-6, &usual, &strong);
    // The Coulomb force pushes the protons out.
    assert!(usual[1] > usual[2] + 1e-3);
}

/// One proton has no motion about its centre of mass, though it fills an orbit of finite size.
#[test]
fn radii_leave_out_the_centre_of_mass() {
    let force = Interaction::minnesota(HBAR_OMEGA, 2).unwrap();
    let solution = solve(builder("H1", &force, 2), 1);
    let radii = Analyzer::new().radii(&solution).unwrap()[0];
    assert_eq!(radii.of_species[1], None);
    assert_within(1e-6, &[energies(&solution)[0], radii.matter], &[0.0; 2]);
    let error = Analyzer::new().radii(&crate::observables::solve(crate::observables::builder("He6"), 1));
    assert!(error.unwrap_err().to_string().contains("no core"));
}

#[test]
fn the_mean_of_the_hamiltonian_is_the_energy() {
    let force = Interaction::minnesota(HBAR_OMEGA, 4).unwrap();
    let solution = solve(builder("He3", &force, 4), 2);
    let means = Analyzer::new().expectation_values(&solution, &TensorOperator::from(force)).unwrap();
    assert_within(1e-8, &Vec::from_iter(means.iter().map(|mean| mean.total())), &energies(&solution));
}

/// The energies of ⁴He with the Minnesota potential at rising N_max, and its last radius.
fn minnesota_helium(hbar_omega: f64, lower: &[u32], nmax: u32, device: &Device) -> (Vec<f64>, f64) {
    let force = Interaction::minnesota(hbar_omega, nmax).unwrap();
    let problem = builder("He4", &force, nmax).two_j(0).build().unwrap();
    let solver = Solver::new().states(1).tolerance(3e-2).device(device);
    let (mut steps, started) = solver.plan(&problem).unwrap().approach(lower, |_, _| {}).unwrap();
    let solution = started.run(|_| {}).unwrap();
    steps.push(Convergence::from(&solution));
    let radii = Analyzer::new().device(device).radii(&solution).unwrap();
    (steps.iter().map(|step| step.levels[0].energy).collect(), radii[0].matter)
}

/// Varga and Suzuki, Phys. Rev. C 52, 2885 (1995), in MeV and fm. Each N_max gives an upper bound on the energy.
const PUBLISHED_HELIUM: [f64; 2] = [-29.937, 1.41];

/// The limit of three energies whose steps fall geometrically.
fn extrapolated(energies: &[f64]) -> f64 {
    let [first, second] = [0, 1].map(|step| energies[step + 1] - energies[step]);
    energies[2] + second * second / (first - second)
}

#[test]
fn minnesota_helium_approaches_its_published_energy() {
    let (energies, radius) = minnesota_helium(48.0, &[8, 10], 12, &crate::cpu());
    assert!(energies.is_sorted_by(|a, b| a > b) && energies[2] > PUBLISHED_HELIUM[0], "{energies:?}");
    assert_within(0.06, &[extrapolated(&energies), radius], &PUBLISHED_HELIUM);
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn minnesota_helium_reaches_its_published_energy_on_cuda() {
    let device = Device::open(DeviceName::Cuda(0)).unwrap();
    let (energies, radius) = minnesota_helium(48.0, &[12, 14], 16, &device);
    assert_within(0.1, &energies[2..], &[PUBLISHED_HELIUM[0]]);
    assert_within(0.025, &[extrapolated(&energies), radius], &PUBLISHED_HELIUM);
}

#[test]
fn a_sequence_has_the_levels_of_separate_runs() {
    let force = Interaction::minnesota(HBAR_OMEGA, 4).unwrap();
    let problem = builder("He4", &force, 4).two_j(4).build().unwrap();
    let plan = Solver::new().states(2).tolerance(1e-6).plan(&problem).unwrap();
    let (steps, _) = plan.approach(&[0, 2], |_, _| {}).unwrap();
    // Four nucleons in 0s have no J = 2.
    let [step] = &steps[..] else { panic!("{steps:?}") };
    let found = Vec::from_iter(step.levels.iter().map(|level| level.energy));
    assert_within(1e-8, &found, &energies(&solve(builder("He4", &force, step.nmax).two_j(4), 2)));

    let parsed =
        |text: &str| text.parse().ok().map(|all: NmaxSequence| (all.lower().to_vec(), all.highest()));
    assert_eq!(
        [parsed("6"), parsed("1..5"), parsed("0, 4")],
        [(vec![], 6), (vec![1, 3], 5), (vec![0], 4)].map(Some)
    );
    assert!(
        ["", "2,3", "4,2", "0..3", "4..2", "-2", "0..4000000000"].iter().all(|text| parsed(text).is_none())
    );
}

#[test]
fn nmax_sets_the_parity_and_the_defaults_of_no_core() {
    let force = Interaction::minnesota(HBAR_OMEGA, 6).unwrap();
    for (nucleus, nmax, parity, dimension) in [
        ("Li6", 2, Parity::Positive, 800),
        ("Li7", 2, Parity::Negative, 1961),
        ("He4", 1, Parity::Negative, 8),
    ] {
        let problem = builder(nucleus, &force, nmax).build().unwrap();
        assert_eq!(Vec::from_iter(problem.dimensions()), [(parity, dimension)]);
        assert_eq!(
            (problem.beta_cm(), problem.charges(), problem.hbar_omega()),
            (10.0, [1.0, 0.0], HBAR_OMEGA)
        );
    }
    let refusal = |builder: ProblemBuilder| builder.build().unwrap_err().to_string();
    assert!(refusal(builder("Li6", &force, 2).parity(Parity::Negative)).contains("odd N_max"));
    assert!(refusal(builder("Li6", &force, 2).excitations(0..=2)).contains("give one"));
}

#[test]
fn a_basis_beyond_the_pair_cut_is_refused_with_the_highest_nmax() {
    let force = Interaction::minnesota(HBAR_OMEGA, 4).unwrap();
    let refusal = |builder: ProblemBuilder| {
        builder.build().and_then(|problem| Solver::new().plan(&problem)).unwrap_err().to_string()
    };
    assert!(
        refusal(builder("Li6", &force, 4))
            .ends_with("needs 6: the highest N_max that it supports for Li6 is 2")
    );
    assert!(refusal(builder("He4", &force, 5)).ends_with("for He4 is 4"));
    let plain = || Problem::builder("H2".parse().unwrap(), force.clone());
    assert!(refusal(plain()).contains("no bound on its quanta"));
    assert!(refusal(plain().excitations(0..=5)).contains("needs 5"));
    // Only even quanta have this parity.
    solve(plain().excitations(0..=5).parity(Parity::Positive), 1);
}

/// The total follows from the state alone: r² Y₂ about the centre of mass, with any steps and any Lawson term.
#[test]
fn a_strength_leaves_the_centre_of_mass_at_rest() {
    let force = Interaction::minnesota(HBAR_OMEGA, 4).unwrap();
    let alpha = solve(builder("He4", &force, 2), 1);
    let reached = || alpha.problem().reached_by(Multipole::E2, alpha.problem().nucleus()).unwrap();
    let totals = [(10.0, 3), (10.0, 40), (100.0, 10)].map(|(beta, steps)| {
        let target = reached().beta_cm(beta).build().unwrap();
        let strength = Analyzer::new().strength(&alpha, 0, Multipole::E2, &target, steps).unwrap();
        assert!(strength.spurious > 0.1 * strength.total);
        strength.total
    });
    let levels = solve(builder("He4", &force, 4).two_j(4), 1000);
    let lines = Analyzer::new().transitions(&alpha, &levels, Multipole::E2).unwrap();
    assert_within(1e-5, &totals, &[lines.iter().map(|line| line.b).sum(); 3]);

    let highest = solve(builder("He4", &force, 4), 1);
    let target =
        highest.problem().reached_by(Multipole::E2, alpha.problem().nucleus()).unwrap().build().unwrap();
    let refusal = Analyzer::new().strength(&highest, 0, Multipole::E2, &target, 3).unwrap_err().to_string();
    assert!(refusal.contains("E2 leads to N_max = 6, but"), "{refusal}");
}

/// From 70 states to 168, where the protons have another order.
#[test]
fn a_run_starts_from_that_of_a_smaller_file() {
    let [small, large] = [4, 6].map(|pair_cut| Interaction::minnesota(HBAR_OMEGA, pair_cut).unwrap());
    let start = solve(builder("He4", &small, 4).two_j(0), 2);
    let expected = energies(&start);
    let solver = Solver::new().states(2).tolerance(1e-4).device(&crate::cpu()).start_from(start);
    let mut first = None;
    let plan = solver.plan(&builder("He4", &large, 4).two_j(0).build().unwrap()).unwrap();
    let found = plan.run(|event| {
        if let Event::Step(progress) = event {
            first = first.or(Some(progress.energy).filter(|energy| energy.is_finite()));
        }
    });
    assert_within(1e-6, &energies(&found.unwrap()), &expected);
    assert_within(1e-3, &[first.unwrap()], &expected[..1]);
}

#[test]
fn nmax_and_radii_refuse_what_a_file_does_not_say() {
    let lithium = "Li6".parse().unwrap();
    let valence = Schematic::SurfaceDelta.for_nucleus(lithium).unwrap();
    assert!(builder("Li6", &valence, 2).build().unwrap_err().to_string().contains("room for 0 quanta"));
    let space = Interaction::minnesota(HBAR_OMEGA, 2).unwrap().space().clone();
    let mut plain = Interaction::new("plain", space);
    plain.set_one_body([0, 0], -10.0).unwrap();
    assert!(builder("He4", &plain, 4).build().unwrap_err().to_string().ends_with("for He4 is 2"));
    let solution = solve(builder("He4", &plain, 0), 1);
    assert!(Analyzer::new().radii(&solution).unwrap_err().to_string().contains("--hbar-omega"));
    let radius = Analyzer::new().hbar_omega(HBAR_OMEGA).radii(&solution).unwrap()[0].matter;
    assert_within(1e-6, &[radius], &[(9.0 / 8.0 * LENGTH_SQUARED).sqrt()]);
}

#[test]
fn a_second_kinetic_energy_is_not_added() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("whole.snt");
    std::fs::write(&path, Interaction::minnesota(HBAR_OMEGA, 2).unwrap().to_snt()).unwrap();
    let refusal = Lookup::new(&path).plus(&path, 1.0).load(None, |_| {}).unwrap_err().to_string();
    assert!(refusal.contains("would count twice"), "{refusal}");
}

#[test]
fn a_sequence_that_is_stopped_early_keeps_its_last_states() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    let force = Interaction::minnesota(HBAR_OMEGA, 6).unwrap();
    let problem = builder("He4", &force, 6).two_j(0).build().unwrap();
    let solver = Solver::new().states(2).tolerance(1e-4).device(&crate::cpu());
    let stop = Arc::new(AtomicBool::new(false));
    let watched = solver.clone().checkpoint(&path, Duration::MAX).stop_flag(stop.clone());
    let plan = watched.plan(&problem).unwrap();
    let (steps, started) =
        plan.approach(&[2, 4], |nmax, _| stop.store(nmax == 4, Ordering::Relaxed)).unwrap();
    let outcome = started.run(|_| {});
    assert!(steps.len() == 1 && matches!(outcome, Err(Error::Stopped { checkpoint: Some(_), .. })));

    let mut first = None;
    let plan = Solver::new().resume(&path).plan(&problem).unwrap();
    let (all, plan) = plan.approach(&[2, 4], |_, _| {}).unwrap();
    assert_eq!(Vec::from_iter(all.iter().map(|step| (step.nmax, step.levels.len()))), [(2, 2), (4, 2)]);
    let resumed = plan.run(|event| {
        if let Event::Step(progress) = event {
            first = first.or(Some(progress.energy).filter(|energy| energy.is_finite()));
        }
    });
    assert!(first.unwrap() < steps[0].levels[0].energy + 1e-3, "{first:?}");
    let whole = solver.plan(&problem).unwrap().run(|_| {}).unwrap();
    assert_within(1e-6, &energies(&resumed.unwrap()), &energies(&whole));
}
