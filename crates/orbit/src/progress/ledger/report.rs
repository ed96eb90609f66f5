//! From the sums of a run to its summary, heating and loads, in SI units and with their errors.

use super::{ENERGY_TOLERANCE, Ledger, PLACES};
use crate::outcome::HEATING_SHELLS;
use crate::outcome::balance::{self, Budget, GROUPS};
use crate::wall::Kind;
use crate::{End, Heating, Problem, Summary, WallLoads};

/// The most markers that the end time may cut off, as a part of those that slowed down, for a mean of their times.
const MOST_UNFINISHED: f64 = 0.01;

impl Ledger {
    /// The sampled heating of the electrons and of the ions in each place, in joules.
    fn sampled_heating(&self, problem: &Problem) -> [Vec<f64>; 2] {
        let quantum = problem.heating_quantum();
        [0, PLACES]
            .map(|first| self.heating[first..][..PLACES].iter().map(|&sum| sum as f64 * quantum).collect())
    }

    fn budgets(&self, problem: &Problem) -> Vec<Budget> {
        let (quantum, [_, of_energy]) = (problem.heating_quantum(), problem.quanta());
        let budget = |group: usize| {
            let [born, thermalised, wall, left] = self.group_energy[group].map(|sum| sum as f64 * of_energy);
            let sampled = self.group_heating[group].map(|sum| sum as f64 * quantum);
            Budget {
                born,
                sampled,
                thermalised,
                wall,
                left,
                potential: self.group_potential[group] as f64 * of_energy,
            }
        };
        (0..GROUPS).map(budget).collect()
    }

    /// What closes the balance of a group: joules to add to the heating of the electrons and the ions in a place.
    pub fn closure(&self, problem: &Problem) -> impl Fn(usize, usize) -> [f64; 2] {
        let (shares, groups) = (balance::shares(&self.sampled_heating(problem)), self.budgets(problem));
        move |group, place| shares.each_ref().map(|shares| shares[place] * groups[group].residual())
    }

    /// The heating profiles of the electrons and of the ions, in joules, and the errors of the balance.
    fn balance(&self, problem: &Problem) -> ([Vec<f64>; 2], Option<[f64; 4]>) {
        let mut profiles = self.sampled_heating(problem);
        if problem.case.has_physics_1 {
            return (profiles, None);
        }
        let (groups, [_, of_energy]) = (self.budgets(problem), problem.quanta());
        if problem.collisions.is_none() {
            return (profiles, balance::errors(&groups, 0.0).map(|[.., wall, left]| [0.0, 0.0, wall, left]));
        }
        let (shares, residual) =
            (balance::shares(&profiles), groups.iter().map(Budget::residual).sum::<f64>());
        profiles
            .iter_mut()
            .flatten()
            .zip(shares.iter().flatten())
            .for_each(|(sum, share)| *sum += residual * share);
        profiles[1].iter_mut().zip(self.thermalised).for_each(|(sum, term)| *sum += term as f64 * of_energy);
        (profiles, balance::errors(&groups, shares[0].iter().sum()))
    }

    /// The sum of what each group has, and its standard error.
    pub fn with_error(&self, of_group: &dyn Fn(usize) -> f64) -> [f64; 2] {
        let share = |group: usize| self.group_energy[group][0] as f64 / self.born as f64;
        balance::with_error(&Vec::from_iter((0..GROUPS).map(|group| [of_group(group), share(group)])))
    }

    /// `tally` is the weighted time inside and outside the distribution, if there is one.
    pub fn summary(&self, problem: &Problem, tally: Option<[f64; 2]>) -> Summary {
        let ([of_weight, of_energy], step) = (problem.quanta(), problem.clock.step);
        let [time, slowed, wall, born_outside, off_grid, singular] = self.ends.map(|count| count as u64);
        let (count, [sum, squares]) = (slowed as f64, self.slowing.map(|sum| sum as f64));
        let variance = (squares - sum * sum / count).max(0.0) / (count - 1.0);
        let followed = self.quanta as f64 * problem.clock.quantum();
        let [inside, outside] = tally.unwrap_or([0.0, followed]);
        let ([electrons, ions], errors) = self.balance(problem);
        let error = |part: usize| errors.map(|errors| errors[part]);
        let has_mean = time as f64 <= MOST_UNFINISHED * count || problem.case.has_physics_1;
        let beam = problem.source.beam.as_ref();
        Summary {
            markers: self.markers(),
            steps: self.steps(),
            step_s: step,
            ended_time: time,
            ended_energy: slowed,
            ended_wall: wall,
            aborted_born_outside: born_outside,
            aborted_off_grid: off_grid,
            aborted_singular: singular,
            slowing_down_time_s: (has_mean && slowed > 0).then(|| step * sum / count),
            slowing_down_error_s: (has_mean && slowed > 1).then(|| step * (variance / count).sqrt()),
            weight: self.weight as f64 * of_weight,
            time_followed_s: followed,
            time_in_distribution_s: inside,
            time_outside_distribution_s: outside,
            energy_born_j: self.born as f64 * of_energy,
            energy_to_electrons_j: electrons.iter().sum(),
            energy_to_ions_j: ions.iter().sum(),
            energy_to_wall_j: self.wall_energy.iter().sum::<i128>() as f64 * of_energy,
            energy_left_j: self.left as f64 * of_energy,
            energy_to_electrons_error_j: error(0),
            energy_to_ions_error_j: error(1),
            energy_to_wall_error_j: error(2),
            energy_left_error_j: error(3),
            energy_to_potential_j: problem
                .potential
                .as_ref()
                .map(|_| self.group_potential.iter().sum::<i128>() as f64 * of_energy),
            shine_through_fraction: beam.map(|beam| beam.shine_through),
            shine_through_w: beam.and_then(|beam| Some(beam.shine_through * beam.power_w?)),
            beam_direction: beam.map(|beam| beam.direction),
        }
    }

    pub fn heating(&self, problem: &Problem) -> Option<Heating> {
        let [electrons_j, ions_j] = self.balance(problem).0.map(|profile| profile[..HEATING_SHELLS].to_vec());
        (problem.collisions.is_some() && problem.field.has_surfaces()).then(|| Heating {
            psi_n_edges: (0..=HEATING_SHELLS).map(|edge| edge as f64 / HEATING_SHELLS as f64).collect(),
            electrons_j,
            ions_j,
        })
    }

    pub fn wall(&self, problem: &Problem) -> WallLoads {
        let Kind::Outline(outline) = &problem.wall.kind else { return WallLoads::default() };
        let ((length_edges_m, points_m, area_m2), [of_weight, of_energy]) =
            (outline.pieces(), problem.quanta());
        WallLoads {
            length_edges_m,
            points_m,
            area_m2,
            weight: self.wall_weight.map(|sum| sum as f64 * of_weight).into(),
            energy_j: self.wall_energy.map(|sum| sum as f64 * of_energy).into(),
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let (all, drifted) = (self.markers(), self.drifted);
        let aborted = End::ALL.iter().zip(self.ends).filter(|(_, count)| *count > 0);
        let aborted = aborted.filter_map(|(end, count)| {
            Some(format!("{count} of {all} markers were aborted: they {}", end.reason()?))
        });
        let drifted = (drifted > 0).then(|| {
            format!(
                "the step is too long for the orbit: the energy of {drifted} of {all} markers changed by over {}% \
                 without collisions; shorten `step_s`",
                100.0 * ENERGY_TOLERANCE
            )
        });
        aborted.chain(drifted).collect()
    }
}
