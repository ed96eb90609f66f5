//! The sums of a run so far. All are integers, so batches, and shares of the markers, add up in any order.

mod report;

use super::hits::{Hit, hit};
use crate::numerics::constants::CHARGE;
use crate::outcome::HEATING_SHELLS;
use crate::outcome::balance::{GROUPS, group_of};
use crate::plasma::limit::Limit;
use crate::problem::record::{RUNNING, Record};
use crate::wall::Kind;
use crate::wall::outline::PIECES;
use crate::{End, EndState, Problem};
use bytemuck::{Pod, Zeroable};
use deuteron_runtime::Ranks;
use rayon::prelude::*;

/// Weights and weighted energies count in this fraction of their bound over all markers.
const RESOLUTION: f64 = 1.0 / (1u128 << 96) as f64;
/// Without collisions, a marker whose energy changes by more than this has had too long a step.
const ENERGY_TOLERANCE: f64 = 1e-2;
/// The shells of ψ_N, and what lies outside them.
pub const PLACES: usize = HEATING_SHELLS + 1;
/// How many of the sums a checkpoint of each version has.
pub const SUMS_OF_VERSIONS: [usize; 3] = [12, 15, 16];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Ledger {
    /// In the order of `End::ALL`.
    ends: [i128; 6],
    steps: i128,
    quanta: i128,
    /// The sums of the steps, and of their squares, of markers that slowed down.
    slowing: [i128; 2],
    drifted: i128,
    weight: i128,
    born: i128,
    left: i128,
    heating: [i128; 2 * PLACES],
    /// For each ring of an outline. The first also stands for all of a wall of triangles.
    wall_weight: [i128; PIECES],
    wall_energy: [i128; PIECES],
    /// The energy of markers that joined the thermal ions.
    thermalised: [i128; PLACES],
    /// For each group: the heating of the electrons and of the ions.
    group_heating: [[i128; 2]; GROUPS],
    /// For each group: the energy born, thermalised, lost to the wall and left.
    group_energy: [[i128; 4]; GROUPS],
    /// For each group: the energy that went into the electric potential.
    group_potential: [i128; GROUPS],
}

impl Problem {
    /// The quanta of weight, and of weighted energy in joules.
    pub(crate) fn quanta(&self) -> [f64; 2] {
        let census = self.source.census;
        let weight = RESOLUTION * census.largest_weight * census.count as f64;
        [weight, weight * CHARGE * census.highest_energy_ev.max(1e4)]
    }

    pub(crate) fn end_state(&self, start: &Record, record: &Record) -> EndState {
        let ([r, _, z], [r_min, r_max, z_min, z_max]) = (record.position, record.extent);
        EndState {
            id: record.id,
            weight: record.weight,
            end: End::from_code(record.end).unwrap_or(End::Singular),
            first: self.state(start),
            last: self.state(record),
            extent_m: [r_min.min(r), r_max.max(r), z_min.min(z), z_max.max(z)],
        }
    }
}

impl Ledger {
    pub fn markers(&self) -> u64 {
        self.ends.iter().sum::<i128>() as u64
    }

    pub fn steps(&self) -> u64 {
        self.steps as u64
    }

    /// Every sum, with its name in checkpoints.
    pub fn named(&mut self) -> [(&'static str, &mut [i128]); 16] {
        let Self {
            ends,
            steps,
            quanta,
            slowing,
            drifted,
            weight,
            born,
            left,
            heating,
            wall_weight,
            wall_energy,
            thermalised,
            group_heating,
            group_energy,
            group_potential,
        } = self;
        let (one, (electrons, ions)) = (std::slice::from_mut, heating.split_at_mut(PLACES));
        [
            ("ends", ends),
            ("steps", one(steps)),
            ("slowing_steps", slowing),
            ("drifted", one(drifted)),
            ("time", one(quanta)),
            ("weight", one(weight)),
            ("energy_born", one(born)),
            ("energy_left", one(left)),
            ("heating_electrons", electrons),
            ("heating_ions", ions),
            ("wall_weight", wall_weight),
            ("wall_energy", wall_energy),
            ("thermalised", thermalised),
            ("group_heating", group_heating.as_flattened_mut()),
            ("group_energy", group_energy.as_flattened_mut()),
            ("group_potential", group_potential),
        ]
    }

    /// Whether its counts are possible for so many of a problem's markers.
    pub fn can_be_of(&self, markers: u64, problem: &Problem) -> bool {
        let most_steps = i128::from(markers) * i128::from(problem.steps());
        self.ends.iter().all(|&count| count >= 0)
            && self.ends.iter().sum::<i128>() == markers.into()
            && (0..=most_steps).contains(&self.steps)
    }

    fn merge(&mut self, other: &Self) {
        let own: &mut [i128] = bytemuck::cast_slice_mut(std::slice::from_mut(self));
        for (sum, term) in own.iter_mut().zip(bytemuck::cast_slice::<_, i128>(std::slice::from_ref(other))) {
            *sum = sum.wrapping_add(*term);
        }
    }

    /// Collective: every rank gets the sums of all.
    pub fn sum_over(&mut self, ranks: &Ranks) -> deuteron_runtime::Result<()> {
        ranks.combine(bytemuck::cast_slice_mut(std::slice::from_mut(self)), i128::wrapping_add)
    }

    /// Enters the heating profiles of each group.
    pub fn heat(&mut self, groups: &[[i64; 2 * PLACES]]) {
        for (totals, profiles) in self.group_heating.iter_mut().zip(groups) {
            for (place, &term) in profiles.iter().enumerate() {
                self.heating[place] += i128::from(term);
                totals[place / PLACES] += i128::from(term);
            }
        }
    }

    /// Enters those of the markers that have ended, and gives their hits on triangles.
    pub fn enter(&mut self, problem: &Problem, starts: &[Record], records: &[Record]) -> Vec<Hit> {
        let part = |(starts, records): (&[Record], &[Record])| {
            let (mut part, mut hits) = (Box::new(Self::zeroed()), vec![]);
            let ended = starts.iter().zip(records).filter(|(_, record)| record.end != RUNNING);
            ended.for_each(|(start, record)| part.enter_one(problem, start, record, &mut hits));
            (part, hits)
        };
        let parts: Vec<_> = starts.par_chunks(8192).zip(records.par_chunks(8192)).map(part).collect();
        parts.iter().for_each(|(part, _)| self.merge(part));
        parts.into_iter().flat_map(|(_, hits)| hits).collect()
    }

    fn enter_one(&mut self, problem: &Problem, start: &Record, record: &Record, hits: &mut Vec<Hit>) {
        let EndState { weight, end, first, last, .. } = problem.end_state(start, record);
        let [of_weight, of_energy] = problem.quanta();
        // A marker that a far too long step has blown up must not overflow the sums.
        let energy = |ev: f64| (weight * CHARGE * ev.min(1e6 * first.energy_ev.max(1e4)) / of_energy) as i128;
        let (steps, weight) = (i128::from(record.steps), (weight / of_weight) as i128);
        self.ends[end as usize - 1] += 1;
        self.steps += steps;
        self.quanta += (steps * i128::from(record.rate)) >> 32;
        self.weight += weight;
        let [born, left] =
            [first, last].map(|state| if state.energy_ev.is_nan() { 0 } else { energy(state.energy_ev) });
        // Only collisions change the energy, and an aborted marker has none of its own to show.
        let is_kept = problem.collisions.is_none() || last.energy_ev.is_nan();
        let climb_ev = problem.climb_ev(start.position, record.position);
        let climbed = if climb_ev.is_finite() { energy(climb_ev) } else { 0 };
        let left = if is_kept && !problem.case.has_physics_1 { born - climbed } else { left };
        self.group_potential[group_of(record.id)] += climbed;
        self.born += born;
        let fate = if end == End::Wall {
            let piece = match &problem.wall.kind {
                Kind::Outline(outline) => outline.piece(record.piece as usize, [last.r_m, last.z_m]),
                Kind::Mesh(_) => {
                    hits.push(hit(problem, record.piece, weight, left));
                    0
                }
            };
            self.wall_weight[piece] += weight;
            self.wall_energy[piece] += left;
            2
        } else if end == End::Energy && problem.limit == Limit::Thermal {
            let shell = (problem.surface(record.position) * HEATING_SHELLS as f64) as usize;
            self.thermalised[shell.min(HEATING_SHELLS)] += left;
            1
        } else {
            self.left += left;
            3
        };
        let group = &mut self.group_energy[group_of(record.id)];
        group[0] += born;
        group[fate] += left;
        if end == End::Energy {
            self.slowing = [self.slowing[0] + steps, self.slowing[1] + steps * steps];
        }
        let has_drifted = (last.energy_ev + climb_ev - first.energy_ev).abs()
            > ENERGY_TOLERANCE * (first.energy_ev + climb_ev.abs());
        self.drifted += i128::from(has_drifted && end == End::Time && problem.collisions.is_none());
    }
}
