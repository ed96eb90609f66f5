//! The columns of radii and of a sequence of N_max. docs/no-core.md says what they mean.

use super::Table;
use super::rows::{LEVEL_COLUMNS, level_cells};
use super::table::cells;
use crate::states::solution::ground_energy;
use crate::{Convergence, Radii, Solution};

impl<'a> Table<'a> {
    /// A row for each of these states of a solution.
    pub fn of_radii(radii: &'a [Radii], solution: &'a Solution) -> Self {
        Self::new("state two_j parity r_proton r_neutron r_matter q_proton q_neutron", radii.len(), |row| {
            let Radii { state, of_species: [proton, neutron], matter, quadrupole_moments: moments } =
                radii[row];
            let level = &solution.levels[state];
            cells![state, level.two_j, level.parity.sign(), proton, neutron, matter, moments[0], moments[1]]
        })
    }

    /// A row for each level at each N_max. `order` counts the levels of its J below it, and so follows one level.
    pub fn of_convergence(steps: &'a [Convergence]) -> Self {
        let rows = steps.iter().flat_map(|step| (0..step.levels.len()).map(move |state| (step, state)));
        let rows = Vec::from_iter(rows);
        Self::new(&format!("nmax dimension state order {LEVEL_COLUMNS} converged"), rows.len(), move |row| {
            let (step, state) = rows[row];
            let mut cells = cells![step.nmax, step.dimension as usize, state, step.order(state)];
            cells.extend(level_cells(&step.levels[state], ground_energy(&step.levels)));
            cells.push(step.converged.into());
            cells
        })
    }
}
