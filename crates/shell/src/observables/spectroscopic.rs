//! One-nucleon spectroscopic factors, and two-nucleon amplitudes.

use super::selection::{allowed_pairs, gained, orbits};
use super::tensor::Tensor;
use crate::model::angular::hats;
use crate::model::cluster::Cluster;
use crate::{Analyzer, Error, Result, Solution, Species};
use std::collections::BTreeMap;

/// The strength with which a state is a lighter one plus a nucleon in an orbit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpectroscopicFactor {
    /// The state of the heavier nucleus.
    pub state: usize,
    /// The state of the lighter.
    pub lighter_state: usize,
    /// The orbit, from 0.
    pub orbit: usize,
    /// |⟨heavier‖a†‖lighter⟩|²/(2J + 1) with the heavier's J, and no mass correction.
    pub c2s: f64,
    /// The energy of the lighter state less that of the heavier, in MeV.
    pub separation_energy: f64,
}

/// The amplitude with which a state is a lighter one plus a pair of nucleons.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TwoNucleonAmplitude {
    /// The state of the heavier nucleus.
    pub state: usize,
    /// The state of the lighter.
    pub lighter_state: usize,
    /// The orbits a ≤ b, from 0.
    pub orbits: [usize; 2],
    /// The J of the pair.
    pub j: u32,
    /// ⟨heavier‖A†_J(ab)‖lighter⟩/√(2J + 1) with the heavier's J, for a normalised pair.
    pub amplitude: f64,
}

impl Analyzer {
    /// For every pair of states and every pair of orbits that J and parity allow.
    pub fn two_nucleon_amplitudes(
        &self,
        heavier: &Solution,
        lighter: &Solution,
    ) -> Result<Vec<TwoNucleonAmplitude>> {
        let change = gained(lighter.problem(), heavier.problem())?;
        if !matches!(change, [2, 0] | [1, 1] | [0, 2]) {
            let [heavier, lighter] = [heavier, lighter].map(|solution| solution.problem().nucleus());
            return Err(Error::mismatch(format!(
                "{heavier} is not {lighter} plus two nucleons: name the heavier nucleus first"
            )));
        }
        let orbits = orbits(heavier.problem());
        let mut kinds = BTreeMap::<(i32, bool), Vec<Cluster>>::new();
        let is_added = |&pair: &Cluster| {
            pair.count(orbits, Species::Proton) == change[0] && heavier.problem().lists(pair)
        };
        for pair in Cluster::pairs(orbits).into_iter().filter(is_added) {
            kinds.entry((pair.two_j(orbits), pair.is_odd(orbits))).or_default().push(pair);
        }
        let count = |(&(two_j, odd), clusters): (&(i32, bool), &Vec<Cluster>)| {
            allowed_pairs(lighter, heavier, two_j, odd).len() * clusters.len()
        };
        self.check_table::<TwoNucleonAmplitude>(
            kinds.iter().map(count).sum(),
            "two-nucleon amplitudes",
            heavier,
        )?;

        let mut workspace = self.workspace(heavier)?;
        let mut found = vec![];
        for ((two_j, odd), clusters) in kinds {
            let tensors = Vec::from_iter(clusters.iter().map(|&cluster| Tensor::adding(cluster, two_j)));
            let pairs = allowed_pairs(lighter, heavier, two_j, odd);
            for (cluster, values) in
                clusters.into_iter().zip(workspace.reduced([lighter, heavier], &tensors, &pairs)?)
            {
                let Cluster::Two(orbits, j) = cluster else { continue };
                found.extend(pairs.iter().zip(values).map(|(&[lighter_state, state], value)| {
                    let amplitude = value / hats(&[heavier.levels[state].two_j as i32]);
                    TwoNucleonAmplitude { state, lighter_state, orbits, j, amplitude }
                }));
            }
        }
        found.sort_unstable_by_key(|row| (row.state, row.lighter_state, row.orbits, row.j));
        Ok(found)
    }

    /// For every pair of states and every orbit that J and parity allow.
    pub fn spectroscopic_factors(
        &self,
        heavier: &Solution,
        lighter: &Solution,
    ) -> Result<Vec<SpectroscopicFactor>> {
        let species = match gained(lighter.problem(), heavier.problem())? {
            [1, 0] => Species::Proton,
            [0, 1] => Species::Neutron,
            _ => {
                let [heavier, lighter] = [heavier, lighter].map(|solution| solution.problem().nucleus());
                return Err(Error::mismatch(format!(
                    "{heavier} is not {lighter} plus one nucleon: name the heavier nucleus first"
                )));
            }
        };
        let mut kinds = BTreeMap::<(i32, bool), Vec<usize>>::new();
        for (index, orbit) in orbits(heavier.problem()).iter().enumerate() {
            if orbit.species == species && heavier.problem().lists(Cluster::One(index)) {
                kinds.entry((orbit.two_j as i32, orbit.l % 2 == 1)).or_default().push(index);
            }
        }
        let mut workspace = self.workspace(heavier)?;
        let mut found = vec![];
        for ((two_j, odd), alike) in kinds {
            let tensors =
                Vec::from_iter(alike.iter().map(|&orbit| Tensor::adding(Cluster::One(orbit), two_j)));
            let pairs = allowed_pairs(lighter, heavier, two_j, odd);
            for (orbit, amplitudes) in
                alike.into_iter().zip(workspace.reduced([lighter, heavier], &tensors, &pairs)?)
            {
                for (&[lighter_state, state], amplitude) in pairs.iter().zip(amplitudes) {
                    let c2s = amplitude.powi(2) / f64::from(heavier.levels[state].two_j + 1);
                    let separation_energy = lighter.levels[lighter_state].energy
                        - heavier.levels[state].energy
                        + lighter.problem().core_energy_above(heavier.problem());
                    found.push(SpectroscopicFactor { state, lighter_state, orbit, c2s, separation_energy });
                }
            }
        }
        found.sort_by_key(|factor| (factor.state, factor.lighter_state, factor.orbit));
        Ok(found)
    }
}
