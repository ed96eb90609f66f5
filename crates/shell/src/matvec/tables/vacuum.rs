//! The determinant from which a product counts what moves.
//!
//! A truncation can keep some modes nearly full, as 1ħω does the sd shell of a pf nucleus. Counting
//! their vacancies instead of their quasiparticles leaves far fewer pairs: 66 instead of 561 in ⁵⁰V.

use crate::Error;
use crate::basis::{BasisSpec, Label};
use rustc_hash::FxHashMap;

/// A mode counts as filled if it is empty in less than one basis state in so many.
const RARELY: u128 = 3;

#[derive(Clone, Debug)]
pub(crate) struct Vacuum {
    /// Per mode. Any choice gives the same operator.
    pub filled: Vec<bool>,
}

impl Vacuum {
    /// The modes of a species that the bounds treat alike are judged together, by one of them.
    pub fn nearest(spec: &BasisSpec) -> Result<Self, Error> {
        let mut filled = vec![false; spec.modes.len()];
        if spec.is_truncated() {
            let dimension = spec.dimension()?;
            let mut verdicts = FxHashMap::default();
            // Twice as many as their species could fill that often. It spares a large space most of the counting.
            let is_too_many = |kind: Label| {
                let modes = spec.modes.iter().filter(|mode| mode.label.bounded() == kind).count() as u128;
                let species = usize::from(kind.conserved.particles[0] == 0);
                (RARELY - 1) * modes > 2 * RARELY * spec.total.particles[species] as u128
            };
            for (index, mode) in spec.modes.iter().enumerate() {
                let kind = mode.label.bounded();
                filled[index] = match verdicts.get(&kind) {
                    Some(&verdict) => verdict,
                    None if is_too_many(kind) => false,
                    None => spec.with_empty_mode(index).dimension()? < dimension / RARELY,
                };
                verdicts.insert(kind, filled[index]);
            }
        }
        Ok(Self { filled })
    }

    /// The quasiparticles of a basis state less those of the vacuum.
    pub fn excess(&self, spec: &BasisSpec) -> i32 {
        i32::from(spec.total.size()) - self.filled.iter().filter(|&&filled| filled).count() as i32
    }

    /// What spectators can have beyond a basis state: up to two of its vacancies filled.
    pub fn surpluses(&self, spec: &BasisSpec) -> Vec<Label> {
        let own = spec.modes.iter().zip(&self.filled).filter(|(_, filled)| **filled);
        let mut kinds: Vec<Label> = own.map(|(mode, _)| mode.label.bounded()).collect();
        kinds.push(Label::default());
        kinds.sort_unstable();
        kinds.dedup();
        (0..kinds.len())
            .flat_map(|a| (0..=a).map(move |b| (a, b)))
            .map(|(a, b)| kinds[a] + kinds[b])
            .collect()
    }
}
