//! Observables and files where a species has more than 128 states.

use crate::no_core::{assert_within, builder, energies, solve};
use crate::observables::solve_with;
use deuteron_shell::{Analyzer, Interaction, Multipole, Solution, Solver};

fn minnesota(pair_cut: u32) -> Interaction {
    Interaction::minnesota(20.0, pair_cut).unwrap()
}

fn squares(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|value| value * value).sum()
}

/// 70 states against 330, of which the bases reach the same 40. Sums of squares are free of the states' signs.
#[test]
fn orbits_out_of_reach_change_nothing() {
    let analyzer = Analyzer::new();
    let [(small, all_rows), (large, rows)] = [4, 8].map(|pair_cut| {
        let force = minnesota(pair_cut);
        let ground = |nucleus, nmax| solve(builder(nucleus, &force, nmax), 1);
        let [deuteron, triton, alpha] = ["H2", "H3", "He4"].map(|nucleus| ground(nucleus, 2));
        let odd = solve(builder("He4", &force, 3).two_j(2), 1);
        let one_body = analyzer.densities(&alpha, &odd, 1).unwrap();
        let two_body = analyzer.two_body_densities(&deuteron, &deuteron, None).unwrap();
        let values = [
            energies(&odd)[0],
            triton.levels()[0].magnetic_moment.unwrap(),
            squares(one_body.iter().map(|row| row.value)),
            squares(two_body.iter().map(|row| row.value)),
            analyzer.transitions(&triton, &ground("He3", 2), Multipole::GamowTeller).unwrap()[0].b,
            analyzer.spectroscopic_factors(&alpha, &triton).unwrap().iter().map(|row| row.c2s).sum(),
            squares(
                analyzer.two_nucleon_amplitudes(&alpha, &deuteron).unwrap().iter().map(|row| row.amplitude),
            ),
        ];
        (values, two_body.len())
    });
    assert_within(1e-5, &large, &small);
    assert!(
        large[2..].iter().all(|&value| value > 1e-6) && rows < all_rows / 10,
        "{large:?}, {rows} of {all_rows}"
    );
}

/// ⟨‖[a†ã]⁰‖⟩ = n √((2J + 1)/(2j + 1)), in every orbit up to the 168th state.
#[test]
fn a_stored_state_has_the_densities_of_its_occupations() {
    let folder = tempfile::tempdir().unwrap();
    for m_scheme in [false, true] {
        let path = folder.path().join(m_scheme.to_string());
        let found =
            solve_with(Solver::new().states(1).m_scheme(m_scheme), builder("H3", &minnesota(6), 6).two_j(13));
        found.save(&path).unwrap();
        let stored = Solution::load(&path).unwrap();
        let orbits = stored.problem().interaction().space().orbits();
        let densities = Analyzer::new().densities(&stored, &stored, 0).unwrap();
        let diagonal = densities.iter().filter(|row| row.filled == row.emptied);
        let nucleons = diagonal.map(|row| row.value * (f64::from(orbits[row.filled].states()) / 14.0).sqrt());
        let occupations = &found.levels()[0].occupations;
        assert_within(1e-9, &Vec::from_iter(nucleons), occupations);
        assert!(occupations[occupations.len() - 1] > 1e-3);
    }
}
