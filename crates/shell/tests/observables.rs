//! Sum rules, symmetries and single-particle values.

use deuteron_runtime::DeviceName;
use deuteron_shell::{
    Analyzer, Device, Multipole, Parity, Problem, ProblemBuilder, Schematic, Solution, Solver, Species,
};

pub fn builder(name: &str) -> ProblemBuilder {
    let nucleus = name.parse().unwrap();
    Problem::builder(nucleus, Schematic::SurfaceDelta.for_nucleus(nucleus).unwrap())
}

pub fn solve_with(solver: Solver, builder: ProblemBuilder) -> Solution {
    let solution = solver.plan(&builder.build().unwrap()).unwrap().run(|_| {}).unwrap();
    assert!(solution.converged());
    solution
}

pub fn solve(builder: ProblemBuilder, states: usize) -> Solution {
    solve_with(Solver::new().states(states).tolerance(1e-7), builder)
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-5 * expected.abs().max(1.0), "{found} should be {expected}");
}

#[test]
fn one_nucleon_or_hole_has_the_schmidt_moments() {
    // 0d5/2, 1s1/2 and 0d3/2. Q = ∓e ⟨r²⟩ (2j − 1)/(2j + 2), with ⟨r²⟩ = 7b²/2.
    for (name, mass, [gl, gs], charge) in [
        ("F17", 17.0, [1.0, 5.585], -1.5),
        ("O17", 17.0, [0.0, -3.826], -0.5),
        ("K39", 39.0, [1.0, 5.585], 1.5),
    ] {
        let b_squared = 197.32696f64.powi(2) / (938.91897 * 41.0 / f64::cbrt(mass));
        for level in solve(builder(name), 3).levels() {
            let j = f64::from(level.two_j) / 2.0;
            let schmidt = if level.two_j == 3 {
                j / (j + 1.0) * ((j + 1.5) * gl - gs / 2.0)
            } else {
                (j - 0.5) * gl + gs / 2.0
            };
            assert_near(level.magnetic_moment.unwrap(), schmidt);
            assert_near(
                level.quadrupole_moment.unwrap_or(0.0),
                charge * 3.5 * b_squared * (2.0 * j - 1.0) / (2.0 * j + 2.0),
            );
            assert_eq!(level.two_t, Some(1));
        }
    }
}

#[test]
fn gamow_teller_strength_obeys_the_ikeda_sum_rule() {
    // The second has its cut inside the neutrons, and the third has holes.
    for (name, state, daughters, excess) in [
        ("Ne21", 1, ["Na21", "F21"], 1.0),
        ("Ca44", 1, ["Sc44", "Sc44"], 4.0),
        ("Cl37", 0, ["Ar37", "Ar37"], 3.0),
    ] {
        let parent = solve(builder(name), 2);
        let total = |daughter: &str| {
            let target = parent.problem().related(daughter.parse().unwrap()).build().unwrap();
            Analyzer::new().strength(&parent, state, Multipole::GamowTeller, &target, 4).unwrap().total
        };
        // Without valence protons, or with full neutron orbits, there is no strength the other way.
        assert_near(
            total(daughters[0]) - if daughters[0] == daughters[1] { 0.0 } else { total(daughters[1]) },
            3.0 * excess,
        );
    }
}

#[test]
fn a_strength_function_has_the_moments_and_low_lines_of_the_full_spectrum() {
    let all = solve(builder("F19"), 128);
    for (operator, state) in [(Multipole::E2, 0), (Multipole::M1, 2)] {
        let strength = Analyzer::new().strength(&all, state, operator, all.problem(), 200).unwrap();
        let lines = Analyzer::new().transitions(&all, &all.clone(), operator).unwrap();
        let lines: Vec<_> = lines
            .iter()
            .filter(|line| line.state == state)
            .map(|line| (all.levels()[line.to_state].energy, line.b))
            .collect();
        for power in 0..4 {
            let moment = strength.poles.iter().map(|pole| pole.b * pole.energy.powi(power)).sum();
            assert_near(moment, lines.iter().map(|(energy, b)| b * energy.powi(power)).sum());
        }
        assert_near(
            strength.poles.iter().find(|pole| (pole.energy - lines[0].0).abs() < 1e-6).unwrap().b,
            lines[0].1,
        );
    }
}

#[test]
fn spectroscopic_factors_sum_to_the_occupations() {
    for (heavier, lighter, species) in
        [("Ne20", "F19", Species::Proton), ("O23", "O22", Species::Neutron), ("F19", "O18", Species::Proton)]
    {
        let (heavier, lighter) = (solve(builder(heavier), 3), solve(builder(lighter), 1000));
        let factors = Analyzer::new().spectroscopic_factors(&heavier, &lighter).unwrap();
        for (state, level) in heavier.levels().iter().enumerate() {
            let orbits = heavier.problem().interaction().space().orbits().iter().enumerate();
            for (orbit, _) in orbits.filter(|(_, orbit)| orbit.species == species) {
                let own = factors.iter().filter(|factor| (factor.state, factor.orbit) == (state, orbit));
                assert_near(own.map(|factor| factor.c2s).sum(), level.occupations[orbit]);
            }
        }
    }
}

#[test]
fn transitions_obey_detailed_balance_across_parities_and_nuclei() {
    let (positive, negative) = (
        solve(builder("Cu58").parity(Parity::Positive), 6),
        solve(builder("Cu58").parity(Parity::Negative).two_m(4), 6),
    );
    let (calcium, scandium) = (solve(builder("Ca44"), 4), solve(builder("Sc44"), 8));
    for (from, to, operator) in
        [(&positive, &negative, Multipole::E3), (&calcium, &scandium, Multipole::GamowTeller)]
    {
        let [forth, back] = [(from, to), (to, from)]
            .map(|(from, to)| Analyzer::new().transitions(from, to, operator).unwrap());
        assert!(forth.len() == back.len() && forth.iter().any(|line| line.b > 1e-2));
        for line in forth {
            let reverse = back
                .iter()
                .find(|other| (other.state, other.to_state) == (line.to_state, line.state))
                .unwrap();
            assert_near(
                line.b * f64::from(from.levels()[line.state].two_j + 1),
                reverse.b * f64::from(to.levels()[line.to_state].two_j + 1),
            );
        }
    }
}

/// The stored M, the projection on J and the device make no difference.
fn check_independence(device: &Device) {
    let all = solve(builder("F20"), 12);
    let analyzer = Analyzer::new().device(device);
    for builder in [builder("F20").two_m(-4), builder("F20").two_j(6)] {
        let some = solve_with(Solver::new().states(2).tolerance(1e-7).device(device), builder);
        let place = |state: usize| {
            all.levels()
                .iter()
                .position(|level| (level.energy - some.levels()[state].energy).abs() < 1e-8)
                .unwrap()
        };
        for (state, level) in some.levels().iter().enumerate() {
            let twin = &all.levels()[place(state)];
            assert_near(level.magnetic_moment.unwrap(), twin.magnetic_moment.unwrap());
            assert_near(level.quadrupole_moment.unwrap(), twin.quadrupole_moment.unwrap());
            assert_near(level.t_squared, twin.t_squared);
            level.occupations.iter().zip(&twin.occupations).for_each(|(&a, &b)| assert_near(a, b));
        }
        for operator in [Multipole::E2, Multipole::M1] {
            let expected =
                Analyzer::new().device(&crate::cpu()).transitions(&all, &all.clone(), operator).unwrap();
            let found = analyzer.transitions(&some, &all, operator).unwrap();
            assert!(found.len() > 4);
            for line in found {
                assert_near(
                    line.b,
                    expected
                        .iter()
                        .find(|other| (other.state, other.to_state) == (place(line.state), line.to_state))
                        .unwrap()
                        .b,
                );
            }
        }
    }
}

#[test]
fn nothing_depends_on_the_stored_m() {
    check_independence(&crate::cpu());
}

#[test]
fn emulated_observables_agree_with_the_cpu() {
    check_independence(&Device::open(DeviceName::Emulated).unwrap());
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn observables_agree_on_cuda() {
    check_independence(&Device::open(DeviceName::Cuda(0)).unwrap());
}

#[test]
fn degenerate_states_get_a_sharp_isospin() {
    // Q·Q does not see spin or isospin, so S = 1, T = 0 and S = 0, T = 1 coincide.
    let nucleus = "F18".parse().unwrap();
    let problem = Problem::builder(nucleus, Schematic::Quadrupole.for_nucleus(nucleus).unwrap());
    let nucleus = "Na22".parse().unwrap();
    for (problem, states) in
        [(problem, 28), (Problem::builder(nucleus, Schematic::Quadrupole.for_nucleus(nucleus).unwrap()), 5)]
    {
        for level in solve(problem, states).levels() {
            assert!(
                level.two_t.is_some_and(|two_t| (level.t_squared - f64::from(two_t * (two_t + 2)) / 4.0)
                    .abs()
                    < 1e-3),
                "{level:?}"
            );
        }
    }
}
