//! The levels of a solution, as fields and as tables.

use deuteron_shell::{Doubled, Level, Problem, Species};
use serde_json::{Value, json};

/// Moments that the spin forbids, and H_cm where it vanishes, are 0.
pub fn fields(problem: &Problem, level: &Level) -> Value {
    let occupations = |species: Species| {
        let orbits = problem.interaction().space().orbits().iter().zip(&level.occupations);
        orbits
            .filter(|(orbit, _)| orbit.species == species)
            .map(|(_, &nucleons)| nucleons)
            .collect::<Vec<f64>>()
    };
    json!({
        "energy": level.energy,
        "two_j": level.two_j,
        "parity": level.parity.sign(),
        "residual": level.residual,
        "j_squared": level.j_squared,
        "two_t": level.two_t,
        "t_squared": level.t_squared,
        "occ_p": occupations(Species::Proton),
        "occ_n": occupations(Species::Neutron),
        "q": level.quadrupole_moment.unwrap_or(0.0),
        "mu": level.magnetic_moment.unwrap_or(0.0),
        "hcm": level.centre_of_mass.unwrap_or(0.0),
    })
}

pub fn occupation_table(problem: &Problem, levels: &[Level]) -> String {
    let mut text = "State".to_owned();
    for orbit in problem.interaction().space().orbits() {
        text +=
            &format!("{:>9}", format!("{}{orbit}", if orbit.species == Species::Proton { 'π' } else { 'ν' }));
    }
    for (index, level) in levels.iter().enumerate() {
        text += &format!("\n{index:>5}");
        text.extend(level.occupations.iter().map(|nucleons| format!("{nucleons:>9.3}")));
    }
    text
}

pub fn table(levels: &[Level], tolerance: f64) -> String {
    let moves = levels.iter().any(|level| level.centre_of_mass.is_some());
    let row = |[state, spin, isospin, energy, excitation, quadrupole, magnetic, centre, residual]: [&str;
                   9]| {
        let centre = if moves { format!("{centre:>9}") } else { String::new() };
        format!(
            "{state:>5}{spin:>7}{isospin:>6}{energy:>14}{excitation:>11}{quadrupole:>11}{magnetic:>9}{centre}{residual:>10}"
        )
    };
    let mut text =
        row(["State", "Jπ", "T", "Energy (MeV)", "Ex (MeV)", "Q (e fm²)", "μ (μN)", "⟨Hcm⟩", "Residual"]);
    for (index, level) in levels.iter().enumerate() {
        let optional = |value: Option<f64>| value.map_or(String::new(), |value| format!("{value:.3}"));
        let cells = [
            index.to_string(),
            format!("{}{}", Doubled(level.two_j as i32), level.parity),
            level.two_t.map_or("mixed".to_owned(), |two_t| Doubled(two_t as i32).to_string()),
            format!("{:.5}", level.energy),
            format!("{:.5}", level.energy - levels[0].energy),
            optional(level.quadrupole_moment),
            optional(level.magnetic_moment),
            optional(level.centre_of_mass.map(f64::abs)),
            format!("{:.1e}", level.residual),
        ];
        let remark = if level.residual > tolerance { "  not converged" } else { "" };
        text += &format!("\n{}{remark}", row(cells.each_ref().map(String::as_str)));
    }
    text
}
