//! The coupled two-body elements of a scalar operator, stored compactly enough for tens of millions.

use rayon::slice::ParallelSliceMut;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

/// Orbits a ≤ b and c ≤ d with (a, b) ≤ (c, d), and J.
pub(crate) type TwoBodyKey = ([usize; 4], u32);

/// The bits of each orbit, and of J. A space has fewer than 2,000 orbits.
const FIELD_BITS: u32 = 12;
const FIELD: u64 = (1 << FIELD_BITS) - 1;

/// A [`TwoBodyKey`] in one word, which sorts as the key does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PackedKey(u64);

impl PackedKey {
    pub fn new((orbits, j): TwoBodyKey) -> Self {
        let orbits = orbits.iter().fold(0, |word, &orbit| word << FIELD_BITS | orbit as u64);
        Self(orbits << FIELD_BITS | u64::from(j))
    }

    pub fn unpacked(self) -> TwoBodyKey {
        let field = |place: u32| self.0 >> (place * FIELD_BITS) & FIELD;
        ([4, 3, 2, 1].map(|place| field(place) as usize), field(0) as u32)
    }
}

/// V_J(ab, cd) in the order of the keys, at 16 bytes each. Missing elements are zero. Clones share their memory.
#[derive(Clone, Default)]
pub(crate) struct TwoBodyElements(Arc<Table>);

#[derive(Clone, Default)]
struct Table {
    entries: Vec<(PackedKey, f64)>,
    /// Made by the first call of [`TwoBodyElements::between`].
    rows: OnceLock<Rows>,
}

/// The entries whose left pair is (a, b) begin at `starts[a * orbits + b]`.
#[derive(Clone)]
struct Rows {
    orbits: usize,
    starts: Vec<usize>,
}

impl Rows {
    fn new(entries: &[(PackedKey, f64)]) -> Self {
        let left_pairs = || entries.iter().map(|(key, _)| key.unpacked().0);
        let orbits = left_pairs().map(|[_, b, ..]| b + 1).max().unwrap_or(0);
        let mut starts = vec![0; orbits * orbits + 1];
        for [a, b, ..] in left_pairs() {
            starts[a * orbits + b + 1] += 1;
        }
        for row in 1..starts.len() {
            starts[row] += starts[row - 1];
        }
        Self { orbits, starts }
    }
}

impl TwoBodyElements {
    /// From entries in any order, no two of which have the same key.
    pub fn new(mut entries: Vec<(PackedKey, f64)>) -> Self {
        if !entries.is_sorted_by_key(|&(key, _)| key) {
            entries.par_sort_unstable_by_key(|&(key, _)| key);
        }
        entries.shrink_to_fit();
        Self(Arc::new(Table { entries, rows: OnceLock::new() }))
    }

    pub fn len(&self) -> usize {
        self.0.entries.len()
    }

    /// In the order of the keys.
    pub fn iter(&self) -> impl Iterator<Item = (TwoBodyKey, f64)> + Clone {
        self.0.entries.iter().map(|&(key, value)| (key.unpacked(), value))
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.0.entries.iter().map(|&(_, value)| value)
    }

    pub fn get(&self, key: TwoBodyKey) -> f64 {
        self.place(key).map_or(0.0, |place| self.0.entries[place].1)
    }

    /// J and V_J(ab, cd), for orbits in the stored order. It costs a binary search among the elements of (a, b).
    pub fn between(&self, orbits @ [a, b, ..]: [usize; 4]) -> impl Iterator<Item = (u32, f64)> {
        let Table { entries, rows } = &*self.0;
        let rows = rows.get_or_init(|| Rows::new(entries));
        let row = match b < rows.orbits {
            true => &entries[rows.starts[a * rows.orbits + b]..rows.starts[a * rows.orbits + b + 1]],
            false => &[],
        };
        let first = PackedKey::new((orbits, 0));
        row[row.partition_point(|&(key, _)| key < first)..]
            .iter()
            .take_while(move |(key, _)| key.0 - first.0 <= FIELD)
            .map(|&(key, value)| ((key.0 & FIELD) as u32, value))
    }

    /// A new key moves all later entries, so many are better collected.
    pub fn insert(&mut self, key: TwoBodyKey, value: f64) {
        let place = self.place(key);
        let table = Arc::make_mut(&mut self.0);
        match place {
            Ok(place) => table.entries[place].1 = value,
            Err(place) => {
                table.entries.insert(place, (PackedKey::new(key), value));
                table.rows.take();
            }
        }
    }

    fn place(&self, key: TwoBodyKey) -> Result<usize, usize> {
        self.0.entries.binary_search_by_key(&PackedKey::new(key), |&(key, _)| key)
    }

    pub fn times(&self, factor: f64) -> Self {
        if factor == 1.0 {
            return self.clone();
        }
        Self::new(self.0.entries.iter().map(|&(key, value)| (key, factor * value)).collect())
    }

    /// Those whose orbits pass a test.
    pub fn filtered(&self, keeps: impl Fn([usize; 4]) -> bool) -> Self {
        let passes = |(key, _): &(PackedKey, f64)| keeps(key.unpacked().0);
        if self.0.entries.iter().all(passes) {
            return self.clone();
        }
        Self::new(self.0.entries.iter().copied().filter(passes).collect())
    }

    /// Each key that either has, in order, with the values of both.
    pub fn beside<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (PackedKey, [f64; 2])> + 'a {
        let mut lists = [self, other].map(|elements| elements.0.entries.iter().peekable());
        std::iter::from_fn(move || {
            let key = lists.iter_mut().filter_map(|list| list.peek().map(|entry| entry.0)).min()?;
            let values = lists.each_mut().map(|list| list.next_if(|entry| entry.0 == key));
            Some((key, values.map(|entry| entry.map_or(0.0, |entry| entry.1))))
        })
    }

    /// self + factor · other. It works in place if these have all the other's keys and no clone.
    pub fn add(&mut self, factor: f64, other: &Self) {
        let places = other.iter().map(|(key, _)| self.place(key).ok());
        // A search for each costs less than a pass over all only while they are few.
        let places = (other.len() <= self.len() / 16).then(|| places.collect::<Option<Vec<usize>>>());
        if let Some(places) = places.flatten() {
            for (place, value) in places.into_iter().zip(other.values()) {
                Arc::make_mut(&mut self.0).entries[place].1 += factor * value;
            }
        } else {
            let mut sums = Vec::with_capacity(self.len() + other.len());
            sums.extend(self.beside(other).map(|(key, [ours, theirs])| (key, ours + factor * theirs)));
            *self = Self::new(sums);
        }
    }
}

impl FromIterator<(TwoBodyKey, f64)> for TwoBodyElements {
    fn from_iter<Entries: IntoIterator<Item = (TwoBodyKey, f64)>>(entries: Entries) -> Self {
        Self::new(entries.into_iter().map(|(key, value)| (PackedKey::new(key), value)).collect())
    }
}

impl PartialEq for TwoBodyElements {
    fn eq(&self, other: &Self) -> bool {
        self.0.entries == other.0.entries
    }
}

impl Hash for TwoBodyElements {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.entries.iter().for_each(|(key, value)| (key.0, value.to_bits()).hash(state));
    }
}

impl fmt::Debug for TwoBodyElements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::collections::BTreeMap;

    fn elements(most: usize) -> impl Strategy<Value = BTreeMap<TwoBodyKey, f64>> {
        let key = (0..2usize, 0..2usize, 0..2usize, 500..502usize, 0..3u32);
        let key = key.prop_map(|(a, step, c, d, j)| ([a, a + step, c, d], j));
        prop::collection::btree_map(key, -1.0..1.0, 0..most)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn they_act_as_a_map(mut plain in elements(40), added in elements(4), set in elements(3)) {
            let mut compact: TwoBodyElements = plain.clone().into_iter().rev().collect();
            let before = (compact.clone(), plain.clone());
            compact.add(0.5, &added.clone().into_iter().collect());
            for (&key, value) in &added {
                *plain.entry(key).or_default() += 0.5 * value;
            }
            prop_assert_eq!(compact.between([7, 9, 9, 9]).count(), 0);
            for (&key, &value) in &set {
                compact.insert(key, value);
                plain.insert(key, value);
            }
            prop_assert!(compact.iter().eq(plain.clone()) && before.0.iter().eq(before.1));
            for &(orbits, _) in plain.keys() {
                let expected = plain.range((orbits, 0)..=(orbits, 99)).map(|(key, &value)| (key.1, value));
                prop_assert!(compact.between(orbits).eq(expected));
            }
        }
    }
}
