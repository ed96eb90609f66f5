//! Two-body elements as a file lists them: in any order, some perhaps twice, and many that are not needed.

use super::elements::{PAULI, two_body_fault, two_body_key};
use super::listing::check_repeat;
use super::two_body::{PackedKey, TwoBodyElements, TwoBodyKey};
use super::{Cuts, Interaction};
use crate::{Error, ModelSpace, Result};
use deuteron_support::memory;
use rayon::slice::ParallelSliceMut;

/// The elements so far that lie within some cuts. Each has two values: V, and any kinetic term.
pub(super) struct Collected {
    cuts: Cuts,
    /// With their lines.
    entries: Vec<(PackedKey, usize, [f64; 2])>,
    /// The most quanta of a pair in any element, kept or not.
    pub highest_pair: u32,
    /// The same of a nucleon.
    pub highest_orbit: u32,
}

impl Collected {
    pub fn new(cuts: Cuts) -> Self {
        Self { cuts, entries: vec![], highest_pair: 0, highest_orbit: 0 }
    }

    pub fn push(&mut self, space: &ModelSpace, line: usize, key: TwoBodyKey, values: [f64; 2]) {
        let quanta @ [a, b, c, d] = key.0.map(|orbit| space.orbits()[orbit].quanta());
        self.highest_pair = self.highest_pair.max(a + b).max(c + d);
        self.highest_orbit = quanta.into_iter().fold(self.highest_orbit, u32::max);
        if self.cuts.has_element(space, key.0) {
            self.entries.push((PackedKey::new(key), line, values));
        }
    }

    /// It refuses an element that breaks a symmetry.
    pub fn push_in_any_order(
        &mut self,
        space: &ModelSpace,
        line: usize,
        (orbits, j): ([usize; 4], u32),
        values: [f64; 2],
    ) -> Result<()> {
        // Some programs list the pairs that the Pauli principle forbids, as zeros.
        if values != [0.0; 2] || two_body_fault(space, orbits, j) != Some(PAULI) {
            let (key, sign) = two_body_key(space, orbits, j)?;
            self.push(space, line, key, values.map(|value| sign * value));
        }
        Ok(())
    }

    pub fn append(&mut self, other: Self) -> Result<()> {
        self.entries.extend(other.entries);
        self.highest_pair = self.highest_pair.max(other.highest_pair);
        self.highest_orbit = self.highest_orbit.max(other.highest_orbit);
        self.check_room()
    }

    /// Refuses to go on unless there is memory for the list to double, as it does when it grows.
    pub fn check_room(&self) -> Result<()> {
        memory::check(2 * size_of_val(&self.entries[..]) as u128).map_err(|_| {
            Error::table_too_large(format!("the file has over {} two-body elements", self.entries.len()))
        })
    }

    /// Every V, and the kinetic terms that are not zero.
    pub fn into_elements(mut self, file: &str) -> Result<[TwoBodyElements; 2]> {
        self.entries.par_sort_unstable_by_key(|&(key, line, _)| (key, line));
        let mut lists = [Vec::with_capacity(self.entries.len()), vec![]];
        for repeats in self.entries.chunk_by(|a, b| a.0 == b.0) {
            let (key, first_line, first) = repeats[0];
            for &(_, line, values) in &repeats[1..] {
                for (old, new) in first.into_iter().zip(values) {
                    check_repeat(file, (first_line, old), (line, new))?;
                }
            }
            lists[0].push((key, first[0]));
            lists[1].extend((first[1] != 0.0).then_some((key, first[1])));
        }
        Ok(lists.map(TwoBodyElements::new))
    }
}

impl Interaction {
    /// Takes these as its two-body elements.
    pub(super) fn set_listed(&mut self, listed: Collected) -> Result<()> {
        let [potential, kinetic] = listed.into_elements(&self.name)?;
        self.elements.two_body = potential;
        if let Some(recoil) = &mut self.recoil {
            recoil.elements.two_body = kinetic;
        }
        Ok(())
    }
}
