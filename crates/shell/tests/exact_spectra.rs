//! Spectra that group theory gives in closed form.

use crate::levels;
use deuteron_shell::{Level, Nucleus, Problem, Schematic, Solver, Species};
use std::collections::BTreeMap;

/// (energy, 2J), ascending.
type Spectrum = Vec<(f64, u32)>;

/// The energies must match one by one. So must the J of each level, or for the last level, which the
/// count may cut, they must be among its members.
fn assert_spectrum(found: &[Level], mut exact: Spectrum) {
    exact.sort_by(|a, b| a.0.total_cmp(&b.0));
    assert!(found.len() <= exact.len());
    for (level, (energy, _)) in found.iter().zip(&exact) {
        assert!((level.energy - energy).abs() < 1e-8, "{level:?} should be at {energy}");
    }
    for level in found {
        let place = exact
            .iter()
            .position(|&(energy, two_j)| (energy - level.energy).abs() < 1e-8 && two_j == level.two_j);
        exact.remove(place.unwrap_or_else(|| panic!("{level:?} is one too many of its J")));
    }
}

/// The 2J of `nucleons` of one species in these orbits, by listing bit patterns.
fn spins(two_js: &[i32], nucleons: u32) -> BTreeMap<u32, i64> {
    let two_ms: Vec<i32> = two_js.iter().flat_map(|&j| (-j..=j).step_by(2)).collect();
    let mut by_m = BTreeMap::<i32, i64>::new();
    for bits in (0u32..1 << two_ms.len()).filter(|bits| bits.count_ones() == nucleons) {
        *by_m
            .entry(two_ms.iter().enumerate().filter(|(i, _)| bits >> i & 1 == 1).map(|(_, m)| m).sum())
            .or_default() += 1;
    }
    by_m.range(0..).map(|(&m, count)| (m as u32, count - by_m.get(&(m + 2)).unwrap_or(&0))).collect()
}

/// E = −G (n − v)(2Ω − n − v + 2)/4, for the states of v nucleons that are new at seniority v.
fn seniority(two_js: &[i32], n: u32, strength: f64) -> Spectrum {
    let states = two_js.iter().map(|j| *j as u32 + 1).sum::<u32>();
    let mut spectrum = vec![];
    for v in (n % 2..=n.min(states - n)).step_by(2) {
        let older = if v < 2 { BTreeMap::new() } else { spins(two_js, v - 2) };
        for (two_j, count) in spins(two_js, v) {
            let energy = -strength * f64::from((n - v) * (states - n - v + 2)) / 4.0;
            spectrum.extend(vec![(energy, two_j); (count - older.get(&two_j).unwrap_or(&0)) as usize]);
        }
    }
    spectrum
}

#[test]
fn pairing_gives_the_seniority_spectrum_with_its_degeneracies() {
    let (sd, pf, across_parities) = (&[5, 1, 3][..], &[7, 3, 5, 1][..], &[3, 5, 1, 9][..]);
    let cases = [
        ("O22", sd, 142),
        ("O25", sd, 10),
        ("Ca44", pf, 10),
        ("Ca45", pf, 60),
        ("Ca55", pf, 7),
        ("Ca46", pf, 200),
        ("Ni60", across_parities, 12),
    ];
    for (name, orbits, count) in cases {
        let nucleus: Nucleus = name.parse().unwrap();
        let interaction = Schematic::Pairing.for_nucleus(nucleus).unwrap();
        let n = nucleus.count(Species::Neutron) - interaction.space().core(Species::Neutron);
        let found = levels(name, interaction, count);
        assert_eq!(found.len(), count);
        assert_spectrum(&found, seniority(orbits, n, 25.0 / f64::from(nucleus.mass())));
    }
}

#[test]
fn pairing_of_both_species_couples_their_seniority_spectra() {
    let [protons, neutrons] = [3, 4].map(|n| seniority(&[5, 1, 3], n, 25.0 / 23.0));
    let pairs = protons.iter().flat_map(|p| neutrons.iter().map(move |n| (p, n)));
    let exact = pairs
        .flat_map(|(p, n)| (p.1.abs_diff(n.1)..=p.1 + n.1).step_by(2).map(move |two_j| (p.0 + n.0, two_j)));
    assert_spectrum(
        &levels("Na23", Schematic::Pairing.for_nucleus("Na23".parse().unwrap()).unwrap(), 25),
        exact.collect(),
    );
}

/// E = −χ (4 C(λ, μ) − 3 L(L + 1)) for each L of the representation, coupled to each spin.
fn su3(mass: u32, [lambda, mu]: [u32; 2], two_spins: &[u32]) -> Spectrum {
    let casimir = f64::from(lambda * lambda + mu * mu + lambda * mu + 3 * (lambda + mu));
    let (low, high) = (lambda.min(mu), lambda.max(mu));
    let ls =
        (low % 2..=low).step_by(2).flat_map(|k| (k..=k + high).filter(move |l| k > 0 || l % 2 == high % 2));
    let level =
        |l: u32| -12.0 * f64::from(mass).powf(-5.0 / 3.0) * (4.0 * casimir - 3.0 * f64::from(l * (l + 1)));
    let coupled = |l: u32| {
        two_spins
            .iter()
            .flat_map(move |&s| ((2 * l).abs_diff(s)..=2 * l + s).step_by(2).map(move |j| (level(l), j)))
    };
    ls.flat_map(coupled).collect()
}

#[test]
fn the_quadrupole_force_gives_su3_bands() {
    let cases: [(&str, [u32; 2], &[u32], usize); 7] = [
        ("Be8", [4, 0], &[0], 2),
        ("Ne20", [8, 0], &[0], 3),
        ("Ar36", [0, 8], &[0], 3),
        ("F19", [6, 0], &[1], 5),
        ("F18", [4, 0], &[0, 2], 6),
        ("Ti44", [12, 0], &[0], 4),
        ("Mg24", [8, 4], &[0], 4),
    ];
    for (name, representation, two_spins, count) in cases {
        let nucleus: Nucleus = name.parse().unwrap();
        let found = levels(name, Schematic::Quadrupole.for_nucleus(nucleus).unwrap(), count);
        assert_spectrum(&found, su3(nucleus.mass(), representation, two_spins));
    }
}

#[test]
fn the_surface_delta_force_has_its_closed_form_and_conserves_isospin() {
    let force = |name: &str| Schematic::SurfaceDelta.for_nucleus(name.parse().unwrap()).unwrap();
    // In f7/2, V = −A (2j + 1)/2 + B at J = 0 for either pair of species.
    let (titanium, strength) = (force("Ti44"), 25.0 / 44.0);
    assert!((titanium.two_body([0; 4], 0).unwrap() + 3.0 * strength).abs() < 1e-12);
    assert!((titanium.two_body([0, 4, 0, 4], 0).unwrap() + 3.0 * strength).abs() < 1e-12);
    // The stretched pair: ⟨j ½ j −½|7 0⟩² = 1225/3432 and ⟨j ½ j ½|7 1⟩² = 1225/3003.
    let stretched = -64.0 / 30.0 * (1225.0 / 3432.0 + 1225.0 / 3003.0) - 3.0;
    assert!((titanium.two_body([0, 4, 0, 4], 7).unwrap() - stretched * strength).abs() < 1e-12);

    let [oxygen, fluorine] = [("O20", 3), ("F20", 394)].map(|(name, count)| levels(name, force(name), count));
    for analogue in oxygen {
        assert!(
            fluorine
                .iter()
                .any(|level| (level.energy - analogue.energy).abs() < 1e-8 && level.two_j == analogue.two_j)
        );
    }
}

#[test]
fn levels_do_not_depend_on_m() {
    let nucleus = "Ne21".parse().unwrap();
    let force = Schematic::SurfaceDelta.for_nucleus(nucleus).unwrap();
    let all = levels("Ne21", force.clone(), 40);
    for two_m in [-5, 13] {
        let problem = Problem::builder(nucleus, force.clone()).two_m(two_m).build().unwrap();
        let found = Solver::new().states(1).tolerance(1e-6).plan(&problem).unwrap().run(|_| {}).unwrap();
        let expected = all.iter().find(|level| level.two_j >= two_m.unsigned_abs()).unwrap();
        assert_spectrum(found.levels(), vec![(expected.energy, expected.two_j)]);
    }
}
