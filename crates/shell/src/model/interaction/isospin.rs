//! From two-body elements with an isospin T, or in a form derived from those, to proton-neutron elements.

use super::Cuts;
use super::collected::Collected;
use super::elements::two_body_key;
use super::two_body::TwoBodyElements;
use crate::model::angular::phase;
use crate::{Error, ModelSpace, Orbit, Result};

/// `a b c d J T V`, with orbits from 0.
#[derive(Clone, Copy)]
pub(super) struct Listed {
    pub line: usize,
    pub orbits: [usize; 4],
    pub j: u32,
    pub t: u32,
    pub value: f64,
}

impl Listed {
    pub fn breaks_pauli(&self) -> bool {
        let [a, b, c, d] = self.orbits;
        (a == b || c == d) && (self.j + self.t).is_multiple_of(2)
    }
}

/// ½ √((1 + δab)(1 + δcd)), with δ comparing n, l and j: the share of each isospin in a proton-neutron element.
pub(super) fn isospin_share([a, b, c, d]: [Orbit; 4]) -> f64 {
    ((1.0 + f64::from(a.same_shape(b))) * (1.0 + f64::from(c.same_shape(d)))).sqrt() / 2.0
}

/// The factors with which an element of isospin form acts on each kind of pair.
#[derive(Clone, Copy)]
pub(super) struct PairFactors {
    /// Two protons, and two neutrons.
    pub like: [f64; 2],
    /// A proton and a neutron, with T = 0 and T = 1.
    pub unlike: [f64; 2],
}

impl PairFactors {
    pub const ISOSCALAR: Self = Self { like: [1.0; 2], unlike: [1.0; 2] };
}

/// The two-body elements so far, between proton and neutron orbits, with each T apart.
pub(super) struct TwoBodyList<'a> {
    file: &'a str,
    space: &'a ModelSpace,
    pub by_isospin: [Collected; 2],
}

impl<'a> TwoBodyList<'a> {
    pub fn new(file: &'a str, space: &'a ModelSpace) -> Self {
        Self::within(file, space, Cuts::NONE)
    }

    /// One that keeps only the elements within some cuts.
    pub fn within(file: &'a str, space: &'a ModelSpace, cuts: Cuts) -> Self {
        Self { file, space, by_isospin: [cuts; 2].map(Collected::new) }
    }

    pub fn append(&mut self, other: Self) -> Result<()> {
        self.by_isospin.iter_mut().zip(other.by_isospin).try_for_each(|(ours, theirs)| ours.append(theirs))
    }

    /// Whether to go on with an element that is `forbidden`: some programs list those, as zeros.
    pub fn admits(&self, element: &Listed, forbidden: bool, reason: &str) -> Result<bool> {
        if forbidden && element.value != 0.0 {
            return Err(Error::file(self.file, element.line, reason));
        }
        Ok(!forbidden)
    }

    pub fn obeys_pauli(&self, element: &Listed) -> Result<bool> {
        let reason = "the element breaks the Pauli principle: two nucleons in one orbit have odd J + T";
        self.admits(element, element.breaks_pauli(), reason)
    }

    /// Adds an element of isospin form, in a space whose neutrons have the protons' orbits.
    pub fn add_isospin(&mut self, element: &Listed, factors: PairFactors) -> Result<()> {
        if !self.obeys_pauli(element)? {
            return Ok(());
        }
        let shift = self.space.orbits().len() / 2;
        let [a, b, c, d] = element.orbits;
        let mut add = |orbits: [usize; 4], factor: f64| match factor == 0.0 {
            true => Ok(()),
            false => self.add(&Listed { orbits, value: factor * element.value, ..*element }, true),
        };
        // Either member of each pair may be the neutron.
        for left in [[a, b + shift], [a + shift, b]] {
            for right in [[c, d + shift], [c + shift, d]] {
                add([left[0], left[1], right[0], right[1]], factors.unlike[element.t as usize])?;
            }
        }
        if element.t == 1 {
            add(element.orbits, factors.like[0])?;
            add(element.orbits.map(|orbit| orbit + shift), factors.like[1])?;
        }
        Ok(())
    }

    /// Adds an element between proton and neutron orbits. Unless it `has_isospin`, its T is a mere label.
    pub fn add(&mut self, element: &Listed, has_isospin: bool) -> Result<()> {
        let Listed { line, orbits: orbits @ [a, b, c, d], j, t, value } = *element;
        let (key, sign) =
            two_body_key(self.space, orbits, j).map_err(|error| Error::file(self.file, line, error))?;
        // The isospin part of a pair is antisymmetric for T = 0: one more sign for each swap.
        let swaps = if has_isospin && t == 0 { i32::from(a > b) + i32::from(c > d) } else { 0 };
        self.by_isospin[t as usize].push(self.space, line, key, [sign * phase(2 * swaps) * value, 0.0]);
        Ok(())
    }

    /// Sums over T. Unless the values are `normalised` already, V(pn) = share × (V(T = 0) + V(T = 1)).
    pub fn into_elements(self, normalised: bool) -> Result<TwoBodyElements> {
        let [zero, one] = self.by_isospin.map(|collected| collected.into_elements(self.file));
        let ([zero, _], [one, _]) = (zero?, one?);
        let sums = zero.beside(&one).map(|(key, values)| {
            let orbits = key.unpacked().0.map(|index| self.space.orbits()[index]);
            let is_like = orbits[0].species == orbits[1].species;
            let factor = if normalised || is_like { 1.0 } else { isospin_share(orbits) };
            (key, factor * values[0] + factor * values[1])
        });
        Ok(TwoBodyElements::new(sums.collect()))
    }
}
