//! Reduced matrix elements of one-body tensors between stored states, by the Wigner–Eckart theorem:
//! ⟨J′M′|T_μ|JM⟩ = ⟨J M λ μ|J′ M′⟩ ⟨J′‖T‖J⟩/√(2J′ + 1).
//!
//! Where that coefficient is small or zero at the stored M, J₊ or J₋ first moves the states.

use crate::angular::{HIGHEST_TWO_J, clebsch_gordan};
use crate::basis::{EVEN_J, Mode, Shape};
use crate::bridge::{Bridge, Term};
use crate::{Backend, Error, Parity, Result, Solution, wave::Wave};
use deuteron_krylov::Storage;
use deuteron_runtime::Ranks;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Dividing by a smaller coefficient would magnify the states' errors too much.
const LEAST_COEFFICIENT: f64 = 0.05;

/// Tensors of one rank. Each fills one orbit, having emptied one or none, and has the reduced
/// single-particle element 1: [a†ã]/√(2λ + 1), or a† itself.
pub(super) struct Tensors {
    pub two_rank: i32,
    /// Filled and emptied.
    pub orbits: Vec<(usize, Option<usize>)>,
}

impl Tensors {
    /// The terms of component μ, each with its tensor and its weight in it.
    pub fn components(&self, modes: &[Mode], two_mu: i32) -> (Vec<Term>, Vec<(usize, f64)>) {
        let mut found = vec![];
        for (tensor, &(filled, emptied)) in self.orbits.iter().enumerate() {
            for (i, a) in modes.iter().enumerate().filter(|(_, mode)| mode.orbit == filled) {
                let partner =
                    modes.iter().position(|b| Some(b.orbit) == emptied && b.two_m + two_mu == a.two_m);
                let weight = match partner.map(|k| &modes[k]) {
                    Some(b) => {
                        clebsch_gordan(b.two_j, b.two_m, self.two_rank, two_mu, a.two_j)
                            / f64::from(a.two_j + 1).sqrt()
                    }
                    None => f64::from(emptied.is_none() && a.two_m == two_mu),
                };
                if weight != 0.0 {
                    found.push((Term::Move { filled: i, emptied: partner }, (tensor, weight)));
                }
            }
        }
        found.into_iter().unzip()
    }
}

/// The device and the storage for one calculation.
pub(super) struct Workshop {
    pub backend: Backend,
    pub storage: Storage,
    pub stop: Arc<AtomicBool>,
    pub ranks: Ranks,
}

/// The nearest M of the two states at which the coefficient is usable.
fn choose_projections(two_js: [i32; 2], stored: [i32; 2], two_rank: i32) -> [i32; 2] {
    let all = |two_j: i32| (-two_j..=two_j).step_by(2);
    let candidates = all(two_js[0]).flat_map(|initial| all(two_js[1]).map(move |last| [initial, last]));
    let usable = candidates.filter(|&[initial, last]| {
        clebsch_gordan(two_js[0], initial, two_rank, last - initial, two_js[1]).abs() > LEAST_COEFFICIENT
    });
    // Among equals, the higher M has the smaller basis.
    usable
        .min_by_key(|ms| {
            ((ms[0] - stored[0]).abs() + (ms[1] - stored[1]).abs(), -ms[0].abs() - ms[1].abs(), -ms[1])
        })
        .unwrap_or(stored)
}

impl Workshop {
    pub fn check_stop(&self) -> Result<()> {
        if self.ranks.any(self.stop.load(Ordering::Relaxed))? {
            Err(Error::Stopped { checkpoint: None })
        } else {
            Ok(())
        }
    }

    /// The mean number of nucleons in each orbit. R keeps those, so a folded vector gives them as it is.
    pub fn occupations(&self, waves: &[Wave], orbits: usize) -> Result<Vec<Vec<f64>>> {
        let mut found = vec![vec![0.0; orbits]; waves.len()];
        for states in by_basis(waves) {
            let basis = &waves[states[0]].basis;
            let terms =
                (0..basis.fock.modes.len()).map(|mode| Term::Move { emptied: Some(mode), filled: mode });
            let mut bridge = Bridge::new(&self.backend, basis, basis, &terms.collect::<Vec<_>>())?;
            let pairs: Vec<_> = states.iter().map(|&state| [&waves[state]; 2]).collect();
            for (&state, numbers) in states.iter().zip(bridge.overlaps(&pairs, || self.check_stop())?) {
                basis
                    .fock
                    .modes
                    .iter()
                    .zip(numbers)
                    .for_each(|(mode, number)| found[state][mode.orbit] += number);
            }
        }
        Ok(found)
    }

    /// Puts those that are folded in the whole basis.
    pub fn unfold(&mut self, waves: &mut [Wave]) -> Result<()> {
        for states in by_basis(waves) {
            let folded = waves[states[0]].basis.clone();
            if folded.form.folded {
                let mut bridge = Bridge::folding(
                    &self.backend,
                    &folded,
                    &Arc::new(folded.unfolded(&folded.fock, folded.shape)?),
                )?;
                for state in states {
                    bridge.apply(&Bridge::folding_weights(waves[state].class), &waves[state])?;
                    waves[state] = bridge.store(waves[state].vector.precision(), &mut self.storage)?;
                }
            }
        }
        Ok(())
    }

    /// ⟨to‖tensor‖from⟩ for each pair of states and each tensor. The pairs obey the triangle rule.
    pub fn reduced(
        &mut self,
        solutions: [&Solution; 2],
        tensors: &Tensors,
        pairs: &[[usize; 2]],
    ) -> Result<Vec<Vec<f64>>> {
        let two_js = |pair: [usize; 2]| [0, 1].map(|end| solutions[end].levels[pair[end]].two_j as i32);
        let stored = solutions.map(|solution| solution.problem().two_m());
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        let mut chosen = BTreeMap::new();
        for (index, &pair) in pairs.iter().enumerate() {
            check_spins(&two_js(pair))?;
            let parities = [0, 1].map(|end| solutions[end].levels[pair[end]].parity.sign());
            let projections = chosen
                .entry(two_js(pair))
                .or_insert_with(|| choose_projections(two_js(pair), stored, tensors.two_rank));
            groups.entry((parities, *projections)).or_default().push(index);
        }

        let mut results = vec![vec![0.0; tensors.orbits.len()]; pairs.len()];
        for ((_, two_ms), members) in groups {
            let shape = solutions[0].waves[pairs[members[0]][0]].basis.shape;
            let [sources, targets] = [0, 1].map(|end| {
                let states: BTreeSet<usize> = members.iter().map(|&member| pairs[member][end]).collect();
                self.moved(solutions[end], &states, shape, two_ms[end])
            });
            let (sources, targets) = (sources?, targets?);
            let [first_source, first_target] = pairs[members[0]];
            let (from, to, two_mu) =
                (&sources[&first_source].basis, &targets[&first_target].basis, two_ms[1] - two_ms[0]);
            let (terms, weights) = tensors.components(&from.fock.modes, two_mu);
            let mut bridge = Bridge::new(&self.backend, from, to, &terms)?;
            let waves: Vec<_> = members
                .iter()
                .map(|&member| [&sources[&pairs[member][0]], &targets[&pairs[member][1]]])
                .collect();
            for (member, overlaps) in members.into_iter().zip(bridge.overlaps(&waves, || self.check_stop())?)
            {
                let [initial, last] = two_js(pairs[member]);
                let factor = f64::from(last + 1).sqrt()
                    / clebsch_gordan(initial, two_ms[0], tensors.two_rank, two_mu, last);
                for (overlap, &(tensor, weight)) in overlaps.into_iter().zip(&weights) {
                    results[member][tensor] += factor * weight * overlap;
                }
            }
        }
        Ok(results)
    }

    /// States of one parity, in a basis of this shape and M.
    pub fn moved(
        &mut self,
        solution: &Solution,
        states: &BTreeSet<usize>,
        shape: Shape,
        two_m: i32,
    ) -> Result<BTreeMap<usize, Wave>> {
        let Some(&first) = states.first() else { return Ok(BTreeMap::new()) };
        let mut basis = solution.waves[first].basis.clone();
        if basis.shape != shape || basis.form.folded {
            basis = Arc::new(basis.unfolded(&basis.fock, shape)?);
        }
        let mut waves = BTreeMap::new();
        for &state in states {
            waves.insert(
                state,
                solution.waves[state].projected(&basis, EVEN_J, &self.backend, &mut self.storage)?,
            );
        }

        // J± |j m⟩ = √(j(j + 1) − m(m ± 1)) |j m ± 1⟩, for one nucleon and for the whole state.
        let ladder = |two_j: i32, two_m: i32, step: i32| {
            f64::from(two_j * (two_j + 2) - two_m * (two_m + step)).sqrt() / 2.0
        };
        while i32::from(basis.fock.total.two_m) != two_m {
            let now = i32::from(basis.fock.total.two_m);
            let (step, modes) = (2 * (two_m - now).signum(), &basis.fock.modes);
            let term = |(k, b): (usize, &Mode)| {
                let filled = modes.iter().position(|a| a.orbit == b.orbit && a.two_m == b.two_m + step)?;
                Some((Term::Move { filled, emptied: Some(k) }, ladder(b.two_j, b.two_m, step)))
            };
            let (terms, weights): (Vec<_>, Vec<_>) = modes.iter().enumerate().filter_map(term).unzip();
            let next = Arc::new(basis.unfolded(&basis.fock.at_two_m(now + step), shape)?);
            let mut bridge = Bridge::new(&self.backend, &basis, &next, &terms)?;
            for (&state, wave) in &mut waves {
                self.check_stop()?;
                let norm = ladder(solution.levels[state].two_j as i32, now, step);
                bridge.apply(&weights.iter().map(|weight| weight / norm).collect::<Vec<_>>(), wave)?;
                *wave = bridge.store(wave.vector.precision(), &mut self.storage)?;
            }
            basis = next;
        }
        Ok(waves)
    }
}

/// The states of each parity, which share a basis.
fn by_basis(waves: &[Wave]) -> Vec<Vec<usize>> {
    let of_parity =
        |parity| Vec::from_iter((0..waves.len()).filter(|&state| waves[state].basis.fock.parity() == parity));
    [Parity::Positive, Parity::Negative]
        .map(of_parity)
        .into_iter()
        .filter(|states| !states.is_empty())
        .collect()
}

pub(super) fn check_spins(two_js: &[i32]) -> Result<()> {
    match two_js.iter().all(|&two_j| two_j <= HIGHEST_TWO_J) {
        true => Ok(()),
        false => Err(Error::Request(format!("observables are limited to J ≤ {}", HIGHEST_TWO_J / 2))),
    }
}
