//! One J, tight memory, single precision, and stored runs.

use crate::observables::{assert_near, builder, solve, solve_with};
use deuteron_shell::{
    Analyzer, Error, Event, Multipole, Parity, Precision, Problem, Schematic, Solution, Solver,
};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub fn assert_same_levels(found: &Solution, expected: &Solution, within: f64) {
    assert_eq!(found.levels().len(), expected.levels().len());
    for (a, b) in found.levels().iter().zip(expected.levels()) {
        assert!(
            (a.energy - b.energy).abs() < within && (a.two_j, a.parity) == (b.two_j, b.parity),
            "{a:?} should be {b:?}"
        );
    }
}

#[test]
fn one_j_gives_exactly_the_states_of_that_j() {
    let all = solve(builder("Ne20"), 640);
    // From one state to all of them, and where higher J lie far lower.
    for (two_j, states) in
        [(0, 1), (0, 5), (0, 10), (0, 30), (0, 46), (2, 1), (2, 20), (6, 25), (10, 3), (14, 30), (16, 2)]
    {
        let expected: Vec<_> =
            all.levels().iter().filter(|level| level.two_j == two_j).take(states).collect();
        let found = solve(builder("Ne20").two_j(two_j), states);
        assert_eq!(found.levels().len(), expected.len());
        for (found, expected) in found.levels().iter().zip(expected) {
            assert!(
                (found.energy - expected.energy).abs() < 1e-9 && found.two_j == two_j,
                "{found:?} should be {expected:?}"
            );
        }
    }
}

#[test]
fn one_j_holds_where_there_are_many_others() {
    // J runs up to 20 here.
    let nucleus = || builder("Te104").parity(Parity::Positive);
    let (all, found) = (solve(nucleus(), 6), solve(nucleus().two_j(4), 6));
    let expected = all.levels().iter().filter(|level| level.two_j == 4);
    assert!(
        expected.clone().count() > 0
            && found.levels().iter().all(|level| (level.j_squared - 6.0).abs() < 1e-9)
    );
    found
        .levels()
        .iter()
        .zip(expected)
        .for_each(|(found, expected)| assert_near(found.energy, expected.energy));
}

#[test]
fn energies_compare_only_within_one_truncation_of_a_parity() {
    let problem = |parity, most| builder("Ni60").parity(parity).occupy(&[7], 0..=most).build().unwrap();
    let positive = problem(Parity::Positive, 2);
    assert!(positive.shares_energy_scale(&problem(Parity::Negative, 1)));
    assert!(!positive.shares_energy_scale(&problem(Parity::Positive, 0)));
    assert!(positive.shares_energy_scale(&positive.related(positive.nucleus()).two_j(4).build().unwrap()));
}

#[test]
fn energies_of_two_nuclei_compare_by_their_elements_and_not_by_names() {
    let text =
        Schematic::Pairing.for_nucleus("O18".parse().unwrap()).unwrap().to_snt().replace("! schematic", "!");
    let problem = |nucleus: &str, name, shift| {
        let mut force = deuteron_shell::Interaction::parse_snt(name, &text).unwrap();
        force.set_one_body([0, 0], shift).unwrap();
        Problem::builder(nucleus.parse().unwrap(), force).build().unwrap()
    };
    assert!(problem("O18", "a", 0.0).shares_energy_scale(&problem("F18", "b", 1e-5)));
    assert!(!problem("O18", "a", 0.0).shares_energy_scale(&problem("F18", "a", 0.1)));
    assert!(builder("O18").build().unwrap().shares_energy_scale(&builder("O17").build().unwrap()));
}

#[test]
fn single_precision_and_vectors_on_disk_give_the_same_levels() {
    let expected = solve(builder("Na23"), 4);
    let solver = Solver::new().states(4).device(&crate::cpu());
    let roomy = solver.plan(expected.problem()).unwrap().memory();
    let Err(Error::TooLarge(shortage)) =
        solver.clone().memory(2 * roomy.vector_bytes).plan(expected.problem())
    else {
        panic!("the tables should not fit")
    };
    let tight = solver.clone().memory(shortage.other_bytes.unwrap() as u64 + 2 * roomy.vector_bytes);
    assert!(tight.plan(expected.problem()).unwrap().memory().vectors_on_disk > 3);
    assert_same_levels(&solve_with(tight, builder("Na23")), &expected, 1e-6);

    let single = solver.precision(Precision::Single);
    assert_eq!(2 * single.plan(expected.problem()).unwrap().memory().vector_bytes, roomy.vector_bytes);
    assert_same_levels(&solve_with(single, builder("Na23")), &expected, 1e-4);
}

#[test]
fn one_j_in_single_precision_survives_degeneracy_interruption_and_giving_up() {
    let single = Solver::new().precision(Precision::Single).device(&crate::cpu());
    let run = |solver: Solver, problem: &Problem| solver.plan(problem).unwrap().run(|_| {}).unwrap();
    let nucleus = "F19".parse().unwrap();
    let rotor = Problem::builder(nucleus, Schematic::Quadrupole.for_nucleus(nucleus).unwrap()).two_j(1);
    assert_same_levels(&solve_with(single.clone().states(3), rotor.clone()), &solve(rotor, 3), 1e-4);

    let (problem, single) = (builder("Ne22").two_j(0).build().unwrap(), single.states(8));
    let early = run(single.clone().max_iterations(3), &problem);
    assert!(!early.converged() && early.levels().len() == 8 && early.products() < 100);

    let (folder, whole) = (tempfile::tempdir().unwrap(), run(single.clone(), &problem));
    let path = folder.path().join("result");
    whole.write(std::fs::File::create(&path).unwrap()).unwrap();
    assert!(5 * run(single.resume(path), &problem).products() < whole.products());
}

#[test]
fn single_precision_keeps_one_j() {
    // Eight 0⁺ states reach far above the first 2⁺, so the first lift is not enough.
    for (name, two_j, states) in [("Na23", 3, 4), ("Ne22", 0, 8)] {
        let single = Solver::new().states(states).precision(Precision::Single).device(&crate::cpu());
        let found = solve_with(single, builder(name).two_j(two_j));
        assert_same_levels(&found, &solve(builder(name).two_j(two_j), states), 1e-4);
        assert!(found.levels().iter().all(|level| level.residual <= 1e-3));
    }
}

#[test]
fn a_result_reopens_whole_and_starts_a_larger_run() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("result");
    for precision in [Precision::Double, Precision::Single] {
        let small = solve_with(
            Solver::new().states(8).precision(precision),
            builder("Ni60").occupy(&[7], 0..=1).charges([1.2, 0.7]),
        );
        small.save(&path).unwrap();
        assert!(small.save(folder.path()).unwrap_err().to_string().starts_with("cannot write"));
        let loaded = Solution::load(&path).unwrap();
        assert_eq!(loaded.levels(), small.levels());
        let [before, after] = [&small, &loaded]
            .map(|solution| Analyzer::new().transitions(solution, solution, Multipole::E2).unwrap());
        assert!(before.iter().any(|line| line.b > 1.0));
        before.iter().zip(after).for_each(|(before, after)| assert_near(after.b, before.b));
        let solver = Solver::new().states(9).tolerance(1e-7).start_from(loaded);
        assert!(solver.plan(&builder("Ni61").build().unwrap()).is_err());
        assert_same_levels(&solve_with(solver, builder("Ni60")), &solve(builder("Ni60"), 9), 1e-9);
    }
}

#[test]
fn a_stopped_run_resumes_and_only_as_the_same_problem() {
    let folder = tempfile::tempdir().unwrap();
    let (path, problem) = (folder.path().join("checkpoint"), builder("Zn60").build().unwrap());
    let (solver, stop) = (Solver::new().states(3).tolerance(1e-7), Arc::new(AtomicBool::new(false)));
    let stopping = solver.clone().checkpoint(&path, Duration::MAX).stop_flag(stop.clone());
    let stopped = stopping.plan(&problem).unwrap().run(|event| {
        if matches!(event, Event::Step(step) if step.parity == Parity::Negative && step.iteration == 10) {
            stop.store(true, Ordering::Relaxed);
        }
    });
    assert!(matches!(stopped, Err(Error::Stopped { .. })));

    let (resumed, whole) =
        (solve_with(solver.clone().resume(&path), builder("Zn60")), solve(builder("Zn60"), 3));
    assert_same_levels(&resumed, &whole, 1e-9);
    assert!(resumed.products() < whole.products() * 6 / 10);
    let pairing = Schematic::Pairing.for_nucleus(problem.nucleus()).unwrap();
    for (other, cause) in [
        (builder("Zn61"), "nucleus"),
        (builder("Zn60").occupy(&[3], 0..=1), "truncation"),
        (Problem::builder(problem.nucleus(), pairing), "interaction"),
    ] {
        let refusal = solver.clone().resume(&path).plan(&other.build().unwrap()).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
    assert!(Solution::load(&path).unwrap_err().to_string().contains("checkpoint, not a result"));
}

/// Stops a run at each third of its work, and resumes it.
fn check_chain_of_short_runs(problem: Problem, tolerance: f64) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    let solver = Solver::new().states(40).tolerance(tolerance).device(&crate::cpu());
    let whole = solver.plan(&problem).unwrap().run(|_| {}).unwrap();
    let mut products = 0;
    let resumed = (0..6).find_map(|job| {
        let stop = Arc::new(AtomicBool::new(false));
        let own = solver.clone().checkpoint(&path, Duration::MAX).stop_flag(stop.clone());
        let own = if job > 0 { own.resume(&path) } else { own };
        let limit = products + whole.products() / 3;
        let outcome = own.plan(&problem).unwrap().run(|event| {
            products += usize::from(matches!(event, Event::Step(_)));
            stop.store(products >= limit, Ordering::Relaxed);
        });
        outcome.ok()
    });
    assert_same_levels(
        &resumed.expect("six thirds of the work did not do it"),
        &whole,
        10.0 * tolerance.powi(2),
    );
    assert!(products < whole.products() * 3 / 2, "{products} against {}", whole.products());
}

#[test]
fn a_chain_of_short_lanczos_runs_costs_about_one_long_run() {
    check_chain_of_short_runs(builder("Ne22").two_j(4).build().unwrap(), 1e-4);
}

#[test]
fn so_does_one_in_tandems() {
    check_chain_of_short_runs(builder("Mg24").two_j(4).build().unwrap(), 1e-3);
}

#[test]
fn a_weakly_mixed_intruder_is_not_missed() {
    // A closed d5/2 shell, against three pairs in h11/2 whose pairing just outweighs their height.
    let repulsion: String = (3..=8).map(|j| format!("1 2 1 2 {j} 2.0\n")).collect();
    let text = format!(
        "0 2 8 8\n1 0 2 5 1\n2 0 5 11 1\n1 0\n2 2 5.0\n9 0\n1 1 1 1 0 -1\n2 2 2 2 0 -15.525\n1 1 2 2 0 -0.2\n{repulsion}"
    );
    let force = deuteron_shell::Interaction::parse_snt("intruder", &text).unwrap();
    let problem = Problem::builder("O22".parse().unwrap(), force).parity(Parity::Positive);
    let lowest = solve(problem.clone(), 10).levels()[0].clone();
    assert!(lowest.occupations[1] > 5.0);
    assert!(
        (solve_with(Solver::new().states(1).tolerance(1e-3), problem).levels()[0].energy - lowest.energy)
            .abs()
            < 1e-4
    );
}
