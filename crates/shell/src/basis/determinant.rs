//! The occupied modes of one side.
//!
//! The first 128 modes are bits, and hold all of a valence space. A larger space has its modes by rising quanta, so
//! only a few nucleons can be beyond those, and their modes are listed.

use std::ops::BitXor;

pub(crate) const BIT_MODES: usize = u128::BITS as usize;
/// The list has room for two more, which a term may add before it takes any away.
pub(super) const MOST_LISTED: usize = 9;

const ENTRY_BITS: u32 = 11;
const FIRST_ENTRY: u32 = u128::BITS - ENTRY_BITS;

/// Determinants compare as the numbers Σ 2^mode do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Determinant {
    /// The [`entry`] of each further mode, falling from the highest bits on, and then zeros.
    listed: u128,
    bits: u128,
}

/// Nothing for a mode that is a bit.
fn entry(mode: usize) -> Option<u128> {
    mode.checked_sub(BIT_MODES).map(|beyond| beyond as u128 + 1)
}

impl Determinant {
    /// The listed entries that are at least this one.
    fn listed_from(self, entry: u128) -> u32 {
        let mut count = 0;
        let mut rest = self.listed;
        while rest >> FIRST_ENTRY >= entry {
            rest <<= ENTRY_BITS;
            count += 1;
        }
        count
    }

    pub fn has(self, mode: usize) -> bool {
        match entry(mode) {
            None => self.bits >> mode & 1 == 1,
            Some(entry) => self.listed << (ENTRY_BITS * self.listed_from(entry + 1)) >> FIRST_ENTRY == entry,
        }
    }

    /// With the mode filled if it was empty, and else emptied.
    pub fn toggled(self, mode: usize) -> Self {
        let Some(entry) = entry(mode) else { return self ^ 1 << mode };
        let shift = ENTRY_BITS * self.listed_from(entry + 1);
        let higher = self.listed & !(u128::MAX >> shift);
        let rest = self.listed << shift;
        let rest = match rest >> FIRST_ENTRY == entry {
            true => rest << ENTRY_BITS,
            false => entry << FIRST_ENTRY | rest >> ENTRY_BITS,
        };
        Self { listed: higher | rest >> shift, ..self }
    }

    pub fn count(self) -> u32 {
        self.bits.count_ones() + self.listed_from(1)
    }

    /// The occupied modes below this one, which an operator of it must pass.
    pub fn below(self, mode: usize) -> u32 {
        match entry(mode) {
            None => (self.bits & ((1 << mode) - 1)).count_ones(),
            Some(entry) => self.count() - self.listed_from(entry),
        }
    }

    /// Fills an empty mode with an operator from the right. Returns how many operators that passes.
    pub fn append(&mut self, mode: usize) -> u32 {
        let passed = self.count() - self.below(mode);
        *self = self.toggled(mode);
        passed
    }

    /// Ascending.
    pub fn occupied(self) -> impl Iterator<Item = usize> {
        let listed = (0..self.listed_from(1)).rev();
        let entries = listed.map(move |place| self.listed << (ENTRY_BITS * place) >> FIRST_ENTRY);
        set_bits(self.bits).chain(entries.map(|entry| entry as usize + BIT_MODES - 1))
    }

    /// The modes that it has and the other lacks.
    pub fn without(self, other: Self) -> impl Iterator<Item = usize> {
        Self { bits: self.bits & !other.bits, ..self }.occupied().filter(move |&mode| !other.has(mode))
    }

    /// Nothing if more of these distinct modes must be listed than a basis allows.
    pub fn checked(mut modes: impl Iterator<Item = usize>) -> Option<Self> {
        let fits = |so_far: &Self| so_far.listed_from(1) as usize <= MOST_LISTED;
        modes.try_fold(Self::default(), |so_far, mode| Some(so_far.toggled(mode)).filter(fits))
    }
}

/// Toggles the modes of a mask, as between nucleons and holes.
impl BitXor<u128> for Determinant {
    type Output = Self;

    fn bitxor(self, mask: u128) -> Self {
        Self { bits: self.bits ^ mask, ..self }
    }
}

/// Ascending.
pub(crate) fn set_bits(mut bits: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(bit)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::space::MOST_STATES;
    use crate::tests::products::seeded;
    use proptest::collection::btree_set;
    use proptest::prelude::*;
    use std::collections::BTreeSet;

    fn sets() -> impl Strategy<Value = BTreeSet<usize>> {
        let beyond = prop_oneof![BIT_MODES..BIT_MODES + 12, BIT_MODES..MOST_STATES as usize];
        (btree_set(0..BIT_MODES, 0..30), btree_set(beyond, 0..=MOST_LISTED)).prop_map(|(a, b)| &a | &b)
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn a_determinant_is_a_set(set in sets(), other in sets()) {
            let [own, theirs] = [&set, &other].map(|set| Determinant::checked(set.iter().copied()).unwrap());
            assert_eq!(Determinant::checked(set.iter().rev().copied()), Some(own));
            assert!(own.occupied().eq(set.iter().copied()));
            assert!(own.without(theirs).eq(set.difference(&other).copied()));
            assert_eq!(own.cmp(&theirs), set.iter().rev().cmp(other.iter().rev()));
            for &mode in set.union(&other) {
                assert_eq!(own.has(mode), set.contains(&mode));
                assert_eq!(own.below(mode) as usize, set.range(..mode).count());
                assert!(own.toggled(mode).occupied().eq(&set ^ &BTreeSet::from([mode])));
            }
        }
    }
}
