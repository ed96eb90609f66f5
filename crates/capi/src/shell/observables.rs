//! What follows from solutions, as columns.

use super::{Solution, deuteron_solution};
use crate::columns::{Columns, Values, deuteron_columns};
use crate::handle::{create, get};
use crate::pointers::{chosen, deuteron_text};
use crate::status::{Result, bad, deuteron_status};
use deuteron_shell::{Column, Table, Transitions};

fn columns_of(table: &Table<'_>) -> Columns {
    let mut columns = Columns::default();
    let all = table.to_columns(|text| columns.keep(text));
    for (name, column) in table.columns().iter().zip(all) {
        let values = match column {
            Column::Flags(flags) => Values::Flags(flags),
            Column::Integers(integers) => Values::Integers(integers),
            Column::Numbers(numbers) => Values::Numbers(numbers),
            Column::Texts(texts) => Values::Texts(texts),
        };
        columns.add(name, values);
    }
    columns
}

/// Makes the table of levels: "energy", "two_j", "parity" and the rest, and "occupations" by level and orbit.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_shell_levels(
    solution: deuteron_solution,
    columns: Option<&mut deuteron_columns>,
) -> deuteron_status {
    create(columns, || {
        let solution = &get::<Solution>(solution)?.solution;
        let mut columns = columns_of(&Table::of_states(solution));
        let shape = [solution.levels().len(), solution.problem().interaction().space().orbits().len()];
        let occupations = solution.levels().iter().flat_map(|level| &level.occupations).copied().collect();
        columns.add_shaped("occupations", &shape, Values::Numbers(occupations));
        Ok(columns)
    })
}

fn with_transitions(
    [from, to]: [deuteron_solution; 2],
    operators: deuteron_text,
    quenching: f64,
    table: impl FnOnce(&Transitions, [&deuteron_shell::Solution; 2]) -> Columns,
) -> Result<Columns> {
    let (from, to) = (get::<Solution>(from)?, get::<Solution>(chosen(to).unwrap_or(from))?);
    let operators = operators.get("the operators")?.split(',').map(|name| name.trim().parse());
    let operators = operators.collect::<deuteron_shell::Result<Vec<_>>>()?;
    let ends = [&from.solution, &to.solution];
    Ok(table(
        &from.analyzer.all_transitions(ends[0], ends[1], &operators, chosen(quenching).unwrap_or(1.0))?,
        ends,
    ))
}

/// Makes the table of transitions for operators such as "E2,M1" or "GT". If `to` is 0 they are within `from`. A
/// quenching of 0 means none.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_shell_transitions(
    from: deuteron_solution,
    to: deuteron_solution,
    operators: deuteron_text,
    quenching: f64,
    columns: Option<&mut deuteron_columns>,
) -> deuteron_status {
    create(columns, || {
        with_transitions([from, to], operators, quenching, |found, [from, to]| {
            columns_of(&Table::of_transitions(found, from, to))
        })
    })
}

/// Makes the table of the lifetimes that those transitions give.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_shell_lifetimes(
    from: deuteron_solution,
    to: deuteron_solution,
    operators: deuteron_text,
    columns: Option<&mut deuteron_columns>,
) -> deuteron_status {
    create(columns, || {
        with_transitions([from, to], operators, 0.0, |found, _| columns_of(&Table::of_lifetimes(found)))
    })
}

/// Makes the table of one-body densities of a rank. If `to` is 0 they are within `from`.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_shell_densities(
    from: deuteron_solution,
    to: deuteron_solution,
    rank: i32,
    columns: Option<&mut deuteron_columns>,
) -> deuteron_status {
    create(columns, || {
        let (from, to) = (get::<Solution>(from)?, get::<Solution>(chosen(to).unwrap_or(from))?);
        let rank = rank.try_into().map_err(|_| bad("the rank is negative"))?;
        Ok(columns_of(&Table::of_densities(&from.analyzer.densities(&from.solution, &to.solution, rank)?)))
    })
}

/// Makes the table of "r_proton", "r_neutron", "r_matter", "q_proton" and "q_neutron", for a solution with no core.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_shell_radii(
    solution: deuteron_solution,
    columns: Option<&mut deuteron_columns>,
) -> deuteron_status {
    create(columns, || {
        let Solution { solution, analyzer, .. } = &*get::<Solution>(solution)?;
        Ok(columns_of(&Table::of_radii(&analyzer.radii(solution)?, solution)))
    })
}

/// Makes the table of each state's weights of "n" oscillator quanta, "hw", and of so many "particle_hole" pairs.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_shell_excitation_weights(
    solution: deuteron_solution,
    columns: Option<&mut deuteron_columns>,
) -> deuteron_status {
    create(columns, || {
        let Solution { solution, analyzer, .. } = &*get::<Solution>(solution)?;
        Ok(columns_of(&Table::of_excitation_weights(&analyzer.compositions(solution, 0, None)?)))
    })
}

/// Makes the table of spectroscopic factors between nuclei one nucleon apart.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_shell_spectroscopic_factors(
    heavier: deuteron_solution,
    lighter: deuteron_solution,
    columns: Option<&mut deuteron_columns>,
) -> deuteron_status {
    create(columns, || {
        let (heavier, lighter) = (get::<Solution>(heavier)?, get::<Solution>(lighter)?);
        let factors = heavier.analyzer.spectroscopic_factors(&heavier.solution, &lighter.solution)?;
        Ok(columns_of(&Table::of_spectroscopic_factors(&factors, heavier.solution.problem())))
    })
}
