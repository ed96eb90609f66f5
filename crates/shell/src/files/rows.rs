//! The columns of levels and of one-body observables. docs/solving.md and docs/observables.md say what they mean.

use super::table::cells;
use super::{Cell, Named, StrengthFile, Table};
use crate::states::solution::ground_energy;
use crate::{
    Density, Level, Orbit, PorterThomas, Problem, Solution, SpectroscopicFactor, Statistics, Transitions,
};

pub(super) const LEVEL_COLUMNS: &str = "energy excitation two_j parity two_t t_squared q mu hcm residual";

/// A moment that the spin forbids is 0, and so is H_cm where the centre of mass cannot move.
pub(super) fn level_cells(level: &Level, ground_energy: f64) -> Vec<Cell> {
    let moment = |value: Option<f64>, least_two_j: u32| value.or((level.two_j < least_two_j).then_some(0.0));
    cells![
        level.energy,
        level.energy - ground_energy,
        level.two_j,
        level.parity.sign(),
        level.two_t,
        level.t_squared,
        moment(level.quadrupole_moment, 2),
        moment(level.magnetic_moment, 1),
        level.centre_of_mass.unwrap_or(0.0),
        level.residual,
    ]
}

pub(super) fn orbits(problem: &Problem) -> &[Orbit] {
    problem.interaction().space().orbits()
}

impl<'a> Table<'a> {
    /// A row for each state, without its occupations.
    pub fn of_states(solution: &'a Solution) -> Self {
        let zero = solution.ground_energy();
        let zero_body = solution.problem.interaction().zero_body();
        Self::new(
            &format!("{LEVEL_COLUMNS} total_energy j_squared spurious"),
            solution.levels.len(),
            move |state| {
                let level = &solution.levels[state];
                [level_cells(level, zero), cells![level.energy + zero_body, level.j_squared, level.spurious]]
                    .concat()
            },
        )
    }

    /// A row for each level of several results, with a column for every orbit of any of them. A spurious state has
    /// a row only if its run was asked to keep such states.
    pub fn of_levels(results: &'a [Named<'a>]) -> Self {
        let mut all_orbits = vec![];
        for orbit in results.iter().flat_map(|result| orbits(result.problem)) {
            if !all_orbits.contains(orbit) {
                all_orbits.push(*orbit);
            }
        }
        let occupations: Vec<String> =
            all_orbits.iter().map(|orbit| format!("occ_{}", orbit.name())).collect();
        let columns =
            format!("result nucleus state {LEVEL_COLUMNS} {} total_energy spurious", occupations.join(" "));
        let mut rows = vec![];
        for result in results {
            let zero = ground_energy(result.levels);
            let listed = result
                .levels
                .iter()
                .enumerate()
                .filter(|(_, level)| result.keeps_spurious || !level.spurious);
            rows.extend(listed.map(|(state, level)| (result, state, level, zero)));
        }
        Self::new(&columns, rows.len(), move |row| {
            let (Named { name, problem, .. }, state, level, zero) = rows[row];
            let occupation =
                |orbit| level.occupations.get(orbits(problem).iter().position(|own| own == orbit)?).copied();
            let mut cells = cells![name.to_string(), problem.nucleus().to_string(), state];
            cells.extend(level_cells(level, zero));
            cells.extend(all_orbits.iter().map(|orbit| Cell::from(occupation(orbit))));
            cells.extend(cells![level.energy + problem.interaction().zero_body(), level.spurious]);
            cells
        })
    }

    /// A row for each of the transitions between these two solutions.
    pub fn of_transitions(transitions: &'a Transitions, from: &'a Solution, to: &'a Solution) -> Self {
        let columns = "op state to_state b b_wu amplitude two_j parity to_two_j to_parity transition_energy \
                       partial_mean_life_s log_ft b_fermi rho_squared";
        Self::new(columns, transitions.lines.len(), |row| {
            let line = &transitions.lines[row];
            let initial = &from.levels[line.state];
            let last = &to.levels[line.to_state];
            cells![
                line.operator.to_string(),
                line.state,
                line.to_state,
                line.b,
                line.weisskopf_units,
                line.amplitude,
                initial.two_j,
                initial.parity.sign(),
                last.two_j,
                last.parity.sign(),
                line.energy,
                line.photon_rate.map(f64::recip),
                line.log_ft(transitions.quenching),
                line.fermi,
                line.rho_squared,
            ]
        })
    }

    /// A row for each of their [mean lives](Transitions::mean_lives).
    pub fn of_lifetimes(transitions: &Transitions) -> Self {
        let lives = transitions.mean_lives();
        Self::new("state mean_life_s", lives.len(), move |row| cells![lives[row].0, lives[row].1])
    }

    /// A row for each. Orbits count from 1 here.
    pub fn of_densities(densities: &'a [Density]) -> Self {
        Self::new("state to_state rank orbit to_orbit density", densities.len(), |row| {
            let Density { state, to_state, rank, filled, emptied, value } = densities[row];
            cells![state, to_state, rank, emptied + 1, filled + 1, value]
        })
    }

    /// A row for each, in the space of this problem. Orbits count from 1 here.
    pub fn of_spectroscopic_factors(factors: &'a [SpectroscopicFactor], problem: &'a Problem) -> Self {
        Self::new("state lighter_state orbit c2s orbit_name separation_energy", factors.len(), |row| {
            let SpectroscopicFactor { state, lighter_state, orbit, c2s, separation_energy } = factors[row];
            cells![state, lighter_state, orbit + 1, c2s, orbits(problem)[orbit].name(), separation_energy]
        })
    }

    /// A row for each bin, with the energy at which it starts: of excitation for the density, and else of the photon.
    pub fn of_statistics(statistics: &'a Statistics) -> Self {
        let Statistics { bin_width, level_density, gamma_strength, transitions, .. } = statistics;
        let bins = level_density.len().max(gamma_strength.len());
        Self::new("energy level_density gamma_strength transitions", bins, move |bin| {
            cells![
                bin as f64 * bin_width,
                level_density.get(bin).copied().unwrap_or(0.0),
                gamma_strength.get(bin).copied().flatten(),
                transitions.get(bin).copied().unwrap_or(0),
            ]
        })
    }

    /// A row for each bin, with the B/⟨B⟩ at which it starts.
    pub fn of_porter_thomas(ratios: &'a PorterThomas) -> Self {
        Self::new("ratio density expected", ratios.density.len(), |bin| {
            cells![bin as f64 * PorterThomas::BIN_WIDTH, ratios.density[bin], ratios.expected[bin]]
        })
    }

    /// A row for each pole.
    pub fn of_poles(strength: &'a StrengthFile) -> Self {
        Self::new("energy excitation b", strength.poles.len(), |row| {
            let pole = &strength.poles[row];
            cells![pole.energy, pole.excitation, pole.b]
        })
    }
}
