//! The matrix elements of a scalar one- plus two-body operator, in coupled form.

use super::Cuts;
use super::two_body::{PackedKey, TwoBodyElements, TwoBodyKey};
use crate::model::angular::{phase, triangle};
use crate::{Error, ModelSpace, Orbit, Result};
use deuteron_support::parallel;
use std::collections::BTreeMap;

/// Σ ε(a, b) a†b + Σ V_J(ab, cd) A†_JM(ab) A_JM(cd) with normalised pairs. Each element is stored in
/// one order, and missing ones are zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ScalarOperator {
    /// Keyed by a ≤ b.
    pub one_body: BTreeMap<[usize; 2], f64>,
    pub two_body: TwoBodyElements,
}

impl ScalarOperator {
    /// Tabulates ε(a, b) and V_J(ab, cd) for everything that the symmetries allow.
    pub fn tabulate(
        space: &ModelSpace,
        one_body: impl Fn(usize, usize) -> f64,
        two_body: impl Fn([usize; 4], u32) -> f64,
    ) -> Self {
        let pairs = Cuts::NONE.pairs(space);
        let rows = pairs.iter().enumerate();
        let entries = rows.flat_map(|(first, &left)| row(space, left, &pairs[first..], &two_body));
        Self {
            one_body: tabulate_one_body(space, one_body),
            two_body: TwoBodyElements::new(entries.collect()),
        }
    }

    /// The same within some cuts, for an operator that takes each nucleon only to the few orbits that `joins`
    /// allows. The cost follows the number of its elements.
    pub fn tabulate_sparse(
        space: &ModelSpace,
        cuts: Cuts,
        joins: impl Fn(Orbit, Orbit) -> bool,
        one_body: impl Fn(usize, usize) -> f64,
        two_body: impl Fn([usize; 4], u32) -> f64 + Sync,
    ) -> Self {
        let orbits = space.orbits();
        let joined = |&a: &Orbit| Vec::from_iter((0..orbits.len()).filter(|&c| joins(a, orbits[c])));
        let joined = Vec::from_iter(orbits.iter().map(joined));
        let of_left = |left @ [a, b]: [usize; 2]| {
            let reached =
                joined[a].iter().flat_map(|&c| joined[b].iter().map(move |&d| [c.min(d), c.max(d)]));
            let mut rights: Vec<[usize; 2]> =
                reached.filter(|&[c, d]| [c, d] >= left && cuts.has_pair(orbits[c], orbits[d])).collect();
            rights.sort_unstable();
            rights.dedup();
            row(space, left, &rights, &two_body)
        };
        let entries = parallel::map(cuts.pairs(space), of_left).concat();
        Self { one_body: tabulate_one_body(space, one_body), two_body: TwoBodyElements::new(entries) }
    }

    /// The one-body elements, then the two-body ones.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.one_body.values().copied().chain(self.two_body.values())
    }

    /// Without the two-body elements beyond the cuts.
    pub fn within(&self, space: &ModelSpace, cuts: Cuts) -> Self {
        let two_body = self.two_body.filtered(|orbits| cuts.has_element(space, orbits));
        Self { one_body: self.one_body.clone(), two_body }
    }

    /// Whether they are equal to rounding, counting missing elements as zero.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.is_within(1e-10, other)
    }

    pub fn is_within(&self, tolerance: f64, other: &Self) -> bool {
        let mut difference = Self { one_body: self.one_body.clone(), ..Self::default() };
        difference.add(-1.0, &Self { one_body: other.one_body.clone(), ..Self::default() });
        let two_body = self.two_body.beside(&other.two_body).map(|(_, [ours, theirs])| ours - theirs);
        difference.values().chain(two_body).all(|value| value.abs() < tolerance)
    }

    /// With these factors on its one-body and its two-body part.
    pub fn times(&self, factors: [f64; 2]) -> Self {
        let mut product = self.clone();
        product.one_body.values_mut().for_each(|value| *value *= factors[0]);
        product.two_body = self.two_body.times(factors[1]);
        product
    }

    /// In a space where its orbits have these places, or none.
    pub fn renumbered(&self, space: &ModelSpace, places: &[Option<usize>]) -> Result<Self> {
        if places.iter().enumerate().all(|(orbit, &place)| place == Some(orbit)) {
            return Ok(self.clone());
        }
        let mut moved = Self::default();
        for (&orbits, &value) in &self.one_body {
            if let Some(orbits) = placed(orbits, places) {
                moved.one_body.insert(one_body_key(space, orbits)?, value);
            }
        }
        let two_body = self.two_body.iter().filter_map(|((orbits, j), value)| {
            Some(two_body_key(space, placed(orbits, places)?, j).map(|(key, sign)| (key, sign * value)))
        });
        moved.two_body = two_body.collect::<Result<_>>()?;
        Ok(moved)
    }

    /// self + factor · other.
    pub fn add(&mut self, factor: f64, other: &Self) {
        for (key, value) in &other.one_body {
            *self.one_body.entry(*key).or_default() += factor * value;
        }
        self.two_body.add(factor, &other.two_body);
    }
}

/// The places of some orbits, if all have one.
pub(super) fn placed<const N: usize>(orbits: [usize; N], places: &[Option<usize>]) -> Option<[usize; N]> {
    let mut found = [0; N];
    for (place, orbit) in found.iter_mut().zip(orbits) {
        *place = places[orbit]?;
    }
    Some(found)
}

fn tabulate_one_body(space: &ModelSpace, value: impl Fn(usize, usize) -> f64) -> BTreeMap<[usize; 2], f64> {
    let allowed = Cuts::NONE.pairs(space).into_iter().filter(|&pair| one_body_fault(space, pair).is_none());
    allowed.map(|[a, b]| ([a, b], value(a, b))).collect()
}

/// The elements that are not zero between one pair of orbits and some others.
fn row(
    space: &ModelSpace,
    [a, b]: [usize; 2],
    rights: &[[usize; 2]],
    value: &impl Fn([usize; 4], u32) -> f64,
) -> Vec<(PackedKey, f64)> {
    let highest_j = (space.orbits()[a].two_j + space.orbits()[b].two_j) / 2;
    let keys = rights.iter().flat_map(|&[c, d]| (0..=highest_j).map(move |j| ([a, b, c, d], j)));
    keys.filter(|&(orbits, j)| two_body_fault(space, orbits, j).is_none())
        .map(|key| (PackedKey::new(key), value(key.0, key.1)))
        .filter(|&(_, value)| value != 0.0)
        .collect()
}

/// The law that a one-body element would break.
fn one_body_fault(space: &ModelSpace, orbits: [usize; 2]) -> Option<&'static str> {
    let [a, b] = orbits.map(|orbit| space.orbits()[orbit]);
    if a.species != b.species {
        Some("charge: it joins a proton and a neutron orbit")
    } else if (a.l + b.l) % 2 == 1 {
        Some("parity")
    } else if a.two_j != b.two_j {
        Some("angular momentum: its orbits differ in j")
    } else {
        None
    }
}

pub(crate) const PAULI: &str = "angular momentum: two nucleons in one orbit couple only to even J";

/// The law that a two-body element would break.
pub(crate) fn two_body_fault(space: &ModelSpace, orbits: [usize; 4], j: u32) -> Option<&'static str> {
    let [a, b, c, d] = orbits.map(|orbit| space.orbits()[orbit]);
    let two_j = 2 * j.min(1000) as i32;
    if a.species.index() + b.species.index() != c.species.index() + d.species.index() {
        Some("charge: its pairs hold different numbers of protons")
    } else if (a.l + b.l + c.l + d.l) % 2 == 1 {
        Some("parity")
    } else if !triangle(a.two_j as i32, b.two_j as i32, two_j)
        || !triangle(c.two_j as i32, d.two_j as i32, two_j)
    {
        Some("angular momentum: a pair cannot couple to this J")
    } else if (a == b || c == d) && j % 2 == 1 {
        Some(PAULI)
    } else {
        None
    }
}

fn check<const N: usize>(
    space: &ModelSpace,
    orbits: [usize; N],
    fault: impl FnOnce() -> Option<&'static str>,
) -> Result<()> {
    if let Some(&unknown) = orbits.iter().find(|&&orbit| orbit >= space.orbits().len()) {
        return Err(Error::invalid("orbits", format!("unknown orbit: index {unknown} is past the last one")));
    }
    fault().map_or(Ok(()), |law| Err(Error::invalid("orbits", format!("the element breaks {law}"))))
}

/// The stored order of a one-body element.
pub(crate) fn one_body_key(space: &ModelSpace, [a, b]: [usize; 2]) -> Result<[usize; 2]> {
    check(space, [a, b], || one_body_fault(space, [a, b]))?;
    Ok([a.min(b), a.max(b)])
}

/// The stored order of a two-body element, and the sign from reaching it.
pub(crate) fn two_body_key(space: &ModelSpace, orbits: [usize; 4], j: u32) -> Result<(TwoBodyKey, f64)> {
    check(space, orbits, || two_body_fault(space, orbits, j))?;
    let ordered = |a: usize, b: usize| match a <= b {
        true => ([a, b], 1.0),
        false => ([b, a], -phase((space.orbits()[a].two_j + space.orbits()[b].two_j - 2 * j) as i32)),
    };
    let (left, left_sign) = ordered(orbits[0], orbits[1]);
    let (right, right_sign) = ordered(orbits[2], orbits[3]);
    let [a, b] = left.min(right);
    let [c, d] = left.max(right);
    Ok((([a, b, c, d], j), left_sign * right_sign))
}
