//! Two-body transition densities.

use super::reduced::Pair;
use super::selection::{gained, orbits};
use super::sweep::{Key, is_allowed};
use crate::model::cluster::{Cluster, changes_parity, protons_gained, ranks};
use crate::{Analyzer, Error, Problem, Result, Solution, Species};
use std::collections::BTreeMap;

/// The two-body transition density of one pair of states and two pairs of orbits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TwoBodyDensity {
    /// The initial state, in the first solution.
    pub state: usize,
    /// The final state, in the second.
    pub to_state: usize,
    /// a ≤ b, which gain a pair, and c ≤ d, which lose one; from 0.
    pub orbits: [usize; 4],
    /// The J of each pair.
    pub j: [u32; 2],
    /// The angular momentum λ.
    pub rank: u32,
    /// ⟨f‖[A†(ab) Ã(cd)]^λ‖i⟩/√(2λ + 1), with normalised pairs, so that ⟨f‖O‖i⟩ = Σ value · ⟨ab‖O‖cd⟩.
    pub value: f64,
}

/// Every move of a pair that leads from one nucleus to the other, with each of its ranks that is `wanted`.
fn pair_keys(
    from: &Problem,
    to: &Problem,
    wanted: impl Fn(u32) -> bool + Copy,
) -> Result<impl Iterator<Item = Key> + Clone> {
    let [protons, neutrons] = gained(from, to)?;
    if protons + neutrons != 0 || protons.abs() > 2 {
        return Err(Error::mismatch(format!(
            "no two-body operator leads from {} to {}",
            from.nucleus(),
            to.nucleus()
        )));
    }
    let orbits = orbits(from);
    let pairs = Cluster::pairs(orbits);
    let is_present = |pair: &&Cluster| {
        Species::BOTH.iter().all(|&species| pair.count(orbits, species) <= from.valence(species) as i32)
    };
    let present = Vec::from_iter(pairs.iter().filter(is_present).copied().filter(|&pair| from.lists(pair)));
    let reached = Vec::from_iter(pairs.into_iter().filter(|&pair| to.lists(pair)));
    let moves = reached
        .into_iter()
        .flat_map(move |filled| present.clone().into_iter().map(move |emptied| [filled, emptied]));
    Ok(moves.filter(move |&ends| protons_gained(orbits, ends) == protons).flat_map(move |ends| {
        let [lowest, highest] = ranks(orbits, ends);
        (lowest..=highest).filter(move |&rank| wanted(rank)).map(move |rank| (ends, rank))
    }))
}

/// Those of rank 0 that keep the parity.
pub(crate) fn scalar_keys(from: &Problem, to: &Problem) -> Result<impl Iterator<Item = Key>> {
    Ok(pair_keys(from, to, |rank| rank == 0)?.filter(|&(ends, _)| !changes_parity(orbits(from), ends)))
}

/// The states that tables list.
pub(super) fn listed(solution: &Solution) -> impl Iterator<Item = usize> + Clone {
    (0..solution.levels.len()).filter(|&state| solution.run.lists(&solution.levels[state]))
}

impl Analyzer {
    /// The densities of these ranks, or of all, for every pair of states and all orbits that J and parity allow. The
    /// nuclei are the same, or differ by turning one or two nucleons into the other kind.
    pub fn two_body_densities(
        &self,
        from: &Solution,
        to: &Solution,
        ranks: Option<&[u32]>,
    ) -> Result<Vec<TwoBodyDensity>> {
        let highest =
            |solution: &Solution| solution.levels.iter().map(|level| level.two_j).max().unwrap_or(0);
        let highest = (highest(from) + highest(to)) / 2;
        let keys = pair_keys(from.problem(), to.problem(), |rank| {
            rank <= highest && ranks.is_none_or(|ranks| ranks.contains(&rank))
        })?;
        self.check_table::<[Key; 2]>(keys.clone().count(), "two-body densities", from)?;
        let keys = Vec::from_iter(keys);
        let pairs: Vec<Pair> =
            listed(from).flat_map(|state| listed(to).map(move |to_state| [state, to_state])).collect();
        let mut counts = BTreeMap::new();
        let count = |&[state, to_state]: &Pair| {
            let levels = [&from.levels[state], &to.levels[to_state]];
            let allowed =
                || keys.iter().filter(|key| is_allowed(orbits(from.problem()), key, levels)).count();
            *counts.entry(levels.map(|level| (level.two_j, level.parity.sign()))).or_insert_with(allowed)
        };
        let rows = pairs.iter().map(count).sum();
        let has_pair = Species::BOTH.iter().map(|&species| from.problem().valence(species)).sum::<u32>() >= 2;
        if rows == 0 && has_pair {
            return Err(Error::mismatch(
                "no two-body density of such a rank joins states of these J and parities",
            ));
        }
        self.check_table::<TwoBodyDensity>(rows, "two-body densities", from)?;

        let mut found = Vec::with_capacity(rows);
        self.sweep([from, to], &keys, &pairs, &mut |pair, allowed, values| {
            let [state, to_state] = pairs[pair];
            for (&key, &value) in allowed.iter().zip(values) {
                if let ([Cluster::Two([a, b], j_ab), Cluster::Two([c, d], j_cd)], rank) = keys[key] {
                    found.push(TwoBodyDensity {
                        state,
                        to_state,
                        orbits: [a, b, c, d],
                        j: [j_ab, j_cd],
                        rank,
                        value,
                    });
                }
            }
        })?;
        found.sort_unstable_by_key(|row| (row.state, row.to_state, row.rank, row.orbits, row.j));
        Ok(found)
    }
}
