//! Products of creation and annihilation operators, and what they do to the determinants of one side.

use crate::basis::{Basis, Determinant};

/// a† or a of one mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Factor {
    pub mode: u16,
    pub fills: bool,
}

/// A product of up to four, as it is written: the last acts first. The default is the identity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term {
    factors: [Factor; 4],
    count: u8,
}

impl FromIterator<Factor> for Term {
    fn from_iter<I: IntoIterator<Item = Factor>>(factors: I) -> Self {
        let mut term = Self::default();
        for factor in factors {
            term.factors[usize::from(term.count)] = factor;
            term.count += 1;
        }
        term
    }
}

impl Term {
    /// a†ᵢ a†ⱼ aₗ aₖ, for the `filled` modes i, j and the `emptied` k, l. Either list may be shorter.
    pub fn new(filled: &[usize], emptied: &[usize]) -> Self {
        let factor = |fills| move |&mode: &usize| Factor { mode: mode as u16, fills };
        filled.iter().map(factor(true)).chain(emptied.iter().rev().map(factor(false))).collect()
    }

    pub fn factors(&self) -> &[Factor] {
        &self.factors[..self.count.into()]
    }

    pub fn adjoint(self) -> Self {
        self.factors().iter().rev().map(|factor| Factor { fills: !factor.fills, ..*factor }).collect()
    }

    /// Its part on one side of a basis, in the order of acting.
    pub fn steps(self, basis: &Basis, side: usize) -> Vec<Step> {
        let modes = &basis.graphs[side].modes;
        let mut steps = vec![];
        for factor in self.factors().iter().rev() {
            let mode = usize::from(factor.mode);
            if modes.contains(&mode) {
                steps.push(if factor.fills { Step::Fill } else { Step::Empty }(mode - modes.start));
            } else if mode >= modes.end && steps.pop_if(|last| *last == Step::Pass).is_none() {
                steps.push(Step::Pass);
            }
        }
        steps
    }
}

/// What a factor does to the determinant of one side.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Empty(usize),
    Fill(usize),
    /// An operator of the later modes passes all the nucleons of the earlier ones.
    Pass,
}

/// The determinant reached and the number of swaps, unless the result vanishes.
pub(crate) fn follow(steps: &[Step], determinant: Determinant) -> Option<(Determinant, u32)> {
    steps.iter().try_fold((determinant, 0), |(bits, swaps), &step| match step {
        Step::Pass => Some((bits, swaps + bits.count())),
        Step::Empty(bit) | Step::Fill(bit) => {
            let allowed = bits.has(bit) == (step == Step::Empty(bit));
            allowed.then(|| (bits.toggled(bit), swaps + bits.below(bit)))
        }
    })
}
