//! Several solutions of one nucleus as one spectrum.

use super::solution::RunRecord;
use crate::{Error, Level, Parity, Result, Solution};

/// Levels of two results with the same J and parity are one level if they are this close, in MeV.
const SAME_LEVEL: f64 = 1e-4;

/// What is known of the parts of a combined solution.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parts {
    pub have_one_scale: bool,
    /// Of positive and of negative parity.
    have_every_spin: [bool; 2],
    /// The least of theirs.
    complete_to: f64,
}

/// The result and the state of each level, by energy. A level that several results hold counts once.
pub(crate) fn merged(solutions: &[Solution]) -> Vec<[usize; 2]> {
    let level = |[result, state]: [usize; 2]| &solutions[result].levels()[state];
    let mut kept: Vec<[usize; 2]> = vec![];
    for (result, solution) in solutions.iter().enumerate() {
        // Each earlier level stands for one at most, so that degenerate ones survive.
        let mut earlier: Vec<&Level> = kept.iter().copied().map(level).collect();
        for (state, new) in solution.levels().iter().enumerate().filter(|(_, level)| !level.spurious) {
            let is_same = |old: &&Level| {
                (old.two_j, old.parity) == (new.two_j, new.parity)
                    && (old.energy - new.energy).abs() < SAME_LEVEL
            };
            match earlier.iter().position(is_same) {
                Some(place) => drop(earlier.swap_remove(place)),
                None => kept.push([result, state]),
            }
        }
    }
    kept.sort_by(|&a, &b| level(a).energy.total_cmp(&level(b).energy));
    kept
}

impl Solution {
    /// The levels of several solutions of one nucleus and model space, by energy, with the problem of the first.
    /// Spurious states are left out, and a level that several hold counts once. The wave functions are shared.
    ///
    /// It has transitions, densities and statistics like any other, but cannot be stored or start a strength function.
    pub fn combined(solutions: &[Self]) -> Result<Self> {
        let order = merged(solutions);
        let Some(first) = solutions.first().filter(|_| !order.is_empty()) else {
            return Err(Error::invalid("solutions", "a spectrum needs a solution with a level"));
        };
        if let Some(other) = solutions.iter().find(|other| !first.problem.has_states_like(&other.problem)) {
            let [ours, theirs] = [first, other].map(|solution| solution.problem.nucleus());
            return Err(Error::mismatch(if ours == theirs {
                "a spectrum has one model space, but these results have different ones".to_owned()
            } else {
                format!("a spectrum holds one nucleus, but these results have {ours} and {theirs}")
            }));
        }
        let have_one_scale = solutions.iter().all(|a| {
            a.run.parts.is_none_or(|parts| parts.have_one_scale)
                && solutions.iter().all(|b| a.problem.shares_energy_scale(&b.problem))
        });
        let (levels, waves) = order
            .iter()
            .map(|&[result, state]| {
                (solutions[result].levels[state].clone(), solutions[result].waves[state].clone())
            })
            .unzip();
        let have_every_spin = [Parity::Positive, Parity::Negative]
            .map(|parity| solutions.iter().any(|solution| solution.has_every_spin(parity)));
        let complete_to = solutions.iter().map(Self::complete_to).fold(f64::INFINITY, f64::min);
        let run = RunRecord {
            states: order.len(),
            device: first.run.device.clone(),
            converged: solutions.iter().all(Self::converged),
            parts: Some(Parts { have_one_scale, have_every_spin, complete_to }),
            ..RunRecord::default()
        };
        Ok(Self { problem: first.problem.clone(), levels, waves, run })
    }

    /// Whether it, or a part of it, was asked for the lowest levels of this parity whatever their J.
    pub(crate) fn has_every_spin(&self, parity: Parity) -> bool {
        if let Some(parts) = self.run.parts {
            return parts.have_every_spin[usize::from(parity == Parity::Negative)];
        }
        self.run.levels.is_none()
            && self.problem.two_j().is_none()
            && self.problem.two_m().abs() <= 1
            && self.problem.settings.parity.is_none_or(|own| own == parity)
    }

    /// The energy above which a J that was solved may lack levels, since no more were asked for.
    pub(crate) fn complete_to(&self) -> f64 {
        let last = |asked: usize, is_own: &dyn Fn(&&Level) -> bool| {
            let energies = self.levels.iter().filter(is_own).map(|level| level.energy);
            if energies.clone().count() < asked { f64::INFINITY } else { energies.fold(f64::MIN, f64::max) }
        };
        match (&self.run.parts, &self.run.levels) {
            (Some(parts), _) => parts.complete_to,
            (None, None) => last(self.run.states, &|_| true),
            (None, Some(levels)) => {
                let parities = Vec::from_iter(self.problem.dimensions().map(|(parity, _)| parity));
                let of_spin = |(two_j, parity, asked)| {
                    last(asked, &|level| (level.two_j, level.parity) == (two_j, parity))
                };
                levels.each(&parities).into_iter().map(of_spin).fold(f64::INFINITY, f64::min)
            }
        }
    }

    /// Refuses what needs the one problem of which all its states are eigenstates.
    pub(crate) fn check_single(&self, what: &str) -> Result<()> {
        match self.run.parts {
            Some(_) => {
                Err(Error::mismatch(format!("a combined spectrum cannot {what}: use one of its parts")))
            }
            None => Ok(()),
        }
    }
}
