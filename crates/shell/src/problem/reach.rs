//! The final states of an operator, which moves nucleons and so may leave the truncation.

use super::{Problem, ProblemBuilder};
use crate::model::cluster::{Cluster, Move, protons_gained};
use crate::{Multipole, Nucleus, Parity, Result, Species};
use std::ops::RangeInclusive;

/// A bound, and all that lies within one of these steps of it.
fn widened(bound: &RangeInclusive<u32>, steps: impl Iterator<Item = i32>) -> RangeInclusive<u32> {
    let (down, up) = steps.fold((0, 0), |(down, up), step| (step.min(down), step.max(up)));
    bound.start().saturating_add_signed(down)..=bound.end().saturating_add_signed(up)
}

impl Problem {
    /// Whether a species has over 128 modes, as only a no-core space does.
    pub(crate) fn has_many_modes(&self) -> bool {
        !self.blocks[0].spec.is_all_bits()
    }

    /// Whether tables have rows for this cluster. With many modes they leave out what no basis state can hold.
    pub(crate) fn lists(&self, cluster: Cluster) -> bool {
        let orbits = self.interaction.space().orbits();
        match cluster {
            Cluster::One(orbit) if !self.cuts.has_orbit(orbits[orbit]) => !self.has_many_modes(),
            Cluster::Two([a, b], _) if !self.cuts.has_pair(orbits[a], orbits[b]) => !self.has_many_modes(),
            _ => true,
        }
    }

    /// As [`related`](Self::related), with each bound widened so that the basis holds all that this operator
    /// makes of this problem's states. The strength into it obeys the sum rules.
    pub fn reached_by(&self, operator: Multipole, nucleus: Nucleus) -> Result<ProblemBuilder> {
        let orbits = self.interaction.space().orbits();
        let ends =
            (0..orbits.len()).flat_map(|filled| (0..orbits.len()).map(move |emptied| [filled, emptied]));
        let moves = ends.filter(|&[filled, emptied]| operator.joins(orbits[filled], orbits[emptied]));
        self.reached_by_moves(moves.map(|ends| ends.map(Cluster::One)).collect(), nucleus)
    }

    /// The same for an operator that makes these moves.
    pub(crate) fn reached_by_moves(&self, mut moves: Vec<Move>, nucleus: Nucleus) -> Result<ProblemBuilder> {
        let orbits = self.interaction.space().orbits();
        let protons = |nucleus: Nucleus| nucleus.count(Species::Proton) as i32;
        moves.retain(|&ends| protons_gained(orbits, ends) == protons(nucleus) - protons(self.nucleus));
        let step = |ends: &Move, weight: &dyn Fn(usize) -> i32| {
            let [filled, emptied] =
                ends.map(|cluster| cluster.orbits().iter().copied().map(weight).sum::<i32>());
            filled - emptied
        };

        let mut target = self.related(nucleus);
        // Each nucleus counts its quanta from its own lowest.
        let shift = self.related(self.nucleus).lowest_quanta()? - target.lowest_quanta()?;
        if let Some(bound) = &mut target.settings.excitations {
            let quanta = |orbit: usize| orbits[orbit].quanta() as i32;
            *bound = widened(bound, moves.iter().map(|ends| shift + step(ends, &quanta)));
        }
        for (members, bound) in &mut target.settings.occupations {
            let counts = |orbit: usize| i32::from(members.contains(&orbit));
            *bound = widened(bound, moves.iter().map(|ends| step(ends, &counts)));
        }
        Ok(target)
    }

    /// Whether none of this problem's bounds removes a state of this parity from the other basis.
    pub(crate) fn holds(&self, other: &ProblemBuilder, parity: Parity) -> bool {
        let count = |basis: ProblemBuilder| basis.parity(parity).build().ok().map(|basis| basis.dimension());
        let mut narrowed = vec![];
        if let Some(own) = self.settings.excitations.clone() {
            let theirs = other.settings.excitations.clone().unwrap_or(0..=u32::MAX);
            let common = *own.start().max(theirs.start())..=*own.end().min(theirs.end());
            narrowed.extend((common != theirs).then(|| other.clone().excitations(common)));
        }
        for own in self.settings.occupations.iter().filter(|own| !other.settings.occupations.contains(own)) {
            narrowed.push(other.clone().occupy(&own.0, own.1.clone()));
        }
        narrowed.into_iter().all(|basis| count(basis).is_some_and(|left| Some(left) == count(other.clone())))
    }
}
