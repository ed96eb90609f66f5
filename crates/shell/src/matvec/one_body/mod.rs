//! Sums of terms, from one basis to another of the same shape: transition operators, the addition of nucleons,
//! and a change of truncation. It takes one term at a time, which suits one-body operators, and others if they act once.
//!
//! Each rank computes its own rows of the target. It fetches the source's rows from other ranks in rounds, as H does.

mod map;

pub(crate) use map::{Entry, Patch};

use super::distribution::{Fetching, Phase};
use super::numbers::Numbers;
use super::operator::Operator;
use super::term::{Term, follow};
use crate::Error;
use crate::basis::{Basis, COLUMNS, ROWS, Sector};
use deuteron_krylov::{self as krylov, VectorMut};
use map::Map;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// The work of some terms on this rank, for no particular device.
///
/// A folded source has a second set of terms, which read the missing sectors from their images. Their weights must
/// have the sign (−1)^J.
pub(crate) struct OneBodyPlan {
    pub source: Arc<Basis>,
    pub target: Arc<Basis>,
    pub numbers: Numbers,
    pub entries: Vec<Entry>,
    /// The patches of each work unit, in the order of their target sectors.
    pub units: Vec<Vec<Patch>>,
    pub phases: Vec<Phase>,
    /// The numbers in each buffer of the rounds.
    pub buffers: [usize; 4],
}

impl OneBodyPlan {
    pub fn new(
        source: &Arc<Basis>,
        target: &Arc<Basis>,
        terms: &[Term],
        numbers: Numbers,
    ) -> Result<Self, Error> {
        source.check_same_ranks(target)?;
        let Map { entries, by_rank } = Map::new(source, target, terms);
        let Fetching { units, phases, buffers } =
            Fetching::new(source, numbers, |rank| !by_rank[rank].is_empty())?;
        let units = units.iter().map(|(holder, sectors)| placed(&by_rank[*holder], sectors)).collect();
        Ok(Self { source: source.clone(), target: target.clone(), numbers, entries, units, phases, buffers })
    }

    /// About the bytes that it would take while it is made, from a sample of the determinants.
    pub fn estimate(source: &Basis, terms: &[Term]) -> f64 {
        const SAMPLES: usize = 64;
        let entries = |side: usize| {
            let count = source.determinants(side);
            let all = source
                .classes(side)
                .into_iter()
                .flat_map(|class| &source.listings()[side].determinants[&class]);
            let sample = Vec::from_iter(all.step_by(count.div_ceil(SAMPLES).max(1)));
            let distinct = FxHashSet::from_iter(terms.iter().map(|term| term.steps(source, side)));
            let open = |steps: &Vec<_>| sample.iter().filter(|&&&bits| follow(steps, bits).is_some()).count();
            distinct.iter().map(open).sum::<usize>() as f64 * count as f64 / sample.len().max(1) as f64
        };
        let patches = terms.len() as f64 * source.sectors.len() as f64;
        (entries(ROWS) + entries(COLUMNS)) * size_of::<Entry>() as f64
            + 2.0 * patches * size_of::<Patch>() as f64
    }

    /// The rows or the columns of a patch.
    pub fn entries_of(&self, patch: &Patch, side: usize) -> &[Entry] {
        &self.entries[patch.entries[side] as usize..][..patch.counts[side] as usize]
    }
}

/// Those of the patches whose sources are among these parts of the sectors, with their offsets there.
fn placed(patches: &[(usize, Patch)], sources: &[Sector]) -> Vec<Patch> {
    let place = |&(sector, patch): &(usize, Patch)| {
        let source = &sources[sector];
        (source.length() > 0).then_some(Patch { offsets: [source.offset as u64, patch.offsets[1]], ..patch })
    };
    let mut placed: Vec<Patch> = patches.iter().filter_map(place).collect();
    placed.sort_by_key(|patch| patch.offsets[1]);
    placed
}

/// What a device must do for one-body terms.
pub(crate) trait OneBodyProduct {
    /// Collective: y += Σ weight · term · x, with a weight for each half.
    fn add(
        &self,
        weights: &[[f64; 2]],
        x: &mut VectorMut<'_>,
        y: &mut VectorMut<'_>,
    ) -> Result<(), krylov::Error>;
}

/// Some terms on a device.
pub(crate) struct OneBody {
    pub plan: Arc<OneBodyPlan>,
    pub product: Box<dyn OneBodyProduct>,
}

/// The sum of those terms with these weights.
pub(crate) struct Weighted<'a>(pub &'a OneBody, pub &'a [f64]);

impl Operator for Weighted<'_> {
    fn source_basis(&self) -> &Arc<Basis> {
        &self.0.plan.source
    }

    fn target_basis(&self) -> &Arc<Basis> {
        &self.0.plan.target
    }

    fn apply(
        &self,
        _: usize,
        sources: &mut [VectorMut<'_>],
        targets: &mut [VectorMut<'_>],
    ) -> Result<(), krylov::Error> {
        let weights = Vec::from_iter(self.1.iter().map(|&weight| [weight; 2]));
        sources.iter_mut().zip(targets).try_for_each(|(source, target)| {
            target.clear()?;
            self.0.product.add(&weights, source, target)
        })
    }
}
