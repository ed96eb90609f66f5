//! The levels of a solution, as fields and as tables.

use super::problem::many_shells;
use deuteron_shell::{Doubled, Level, Problem, Solution, Species, Table};
use serde_json::{Value, json};

/// The library's columns, and the occupations as a list for each species.
pub fn fields(solution: &Solution) -> Value {
    let mut states = json!(Table::of_states(solution));
    let orbits = solution.problem().interaction().space().orbits();
    for (state, level) in solution.levels().iter().enumerate() {
        for (key, species) in [("occ_p", Species::Proton), ("occ_n", Species::Neutron)] {
            let own = orbits.iter().zip(&level.occupations).filter(|(orbit, _)| orbit.species == species);
            states[state][key] = own.map(|(_, &nucleons)| nucleons).collect();
        }
    }
    states
}

pub fn occupation_table(problem: &Problem, levels: &[Level]) -> String {
    let space = problem.interaction().space();
    let by_shell = many_shells(space).is_some();
    // Each column's title, and the orbits that it sums.
    let mut columns: Vec<(String, Vec<usize>)> = vec![];
    for (index, orbit) in space.orbits().iter().enumerate() {
        let letter = if orbit.species == Species::Proton { 'π' } else { 'ν' };
        let title =
            if by_shell { format!("{letter}N={}", orbit.quanta()) } else { format!("{letter}{orbit}") };
        match columns.iter_mut().find(|(other, _)| *other == title) {
            Some((_, orbits)) => orbits.push(index),
            None => columns.push((title, vec![index])),
        }
    }
    let nucleons = |level: &Level, orbits: &[usize]| -> Option<f64> {
        orbits.iter().map(|&orbit| level.occupations.get(orbit)).sum()
    };
    columns
        .retain(|(_, orbits)| !by_shell || levels.iter().any(|level| nucleons(level, orbits) != Some(0.0)));
    let mut text = "State".to_owned();
    text.extend(columns.iter().map(|(title, _)| format!("{title:>9}")));
    for (index, level) in levels.iter().enumerate() {
        text += &format!("\n{index:>5}");
        let cells = columns.iter().filter_map(|(_, orbits)| nucleons(level, orbits));
        text.extend(cells.map(|nucleons| format!("{nucleons:>9.3}")));
    }
    text
}

pub fn table(solution: &Solution, tolerance: f64) -> String {
    let (levels, ground_energy) = (solution.levels(), solution.ground_energy());
    let zero_body = solution.problem().interaction().zero_body();
    let moves = levels.iter().any(|level| level.centre_of_mass.is_some());
    // A column of no width is left out.
    let widths =
        [5, 7, 6, 14, if zero_body == 0.0 { 0 } else { 14 }, 11, 11, 9, if moves { 9 } else { 0 }, 10];
    let row = |cells: [&str; 10]| -> String {
        let shown = cells.into_iter().zip(widths).filter(|&(_, width)| width > 0);
        shown.map(|(cell, width)| format!("{cell:>width$}")).collect()
    };
    let mut text = row([
        "State",
        "Jπ",
        "T",
        "Energy (MeV)",
        "Total (MeV)",
        "Ex (MeV)",
        "Q (e fm²)",
        "μ (μN)",
        "⟨Hcm⟩",
        "Residual",
    ]);
    for (index, level) in levels.iter().enumerate() {
        let optional = |value: Option<f64>| value.map_or(String::new(), |value| format!("{value:.3}"));
        let cells = [
            index.to_string(),
            format!("{}{}", Doubled(level.two_j as i32), level.parity),
            level.two_t.map_or("mixed".to_owned(), |two_t| Doubled(two_t as i32).to_string()),
            format!("{:.5}", level.energy),
            format!("{:.5}", level.energy + zero_body),
            format!("{:.5}", level.energy - ground_energy),
            optional(level.quadrupole_moment),
            optional(level.magnetic_moment),
            optional(level.centre_of_mass.map(f64::abs)),
            format!("{:.1e}", level.residual),
        ];
        text += &format!("\n{}", row(cells.each_ref().map(String::as_str)));
        text += if level.spurious { "  spurious" } else { "" };
        text += if level.residual > tolerance { "  not converged" } else { "" };
    }
    text
}
