//! Counts and numbers the multiplets of one side, from its partitions alone.
//!
//! A family is a class of determinants without its M. Its multiplets are numbered by falling J, so those of the
//! class with a given M, which have J ≥ |M|, are the first ones.

use crate::basis::{BasisSpec, Conserved, Label};
use crate::{Error, Result, Species};
use rustc_hash::FxHashMap;
use std::ops::Range;

const MOST_PARTITIONS: usize = 1 << 22;

#[derive(Debug)]
pub(crate) struct SideOrbit {
    /// Its index in the model space.
    pub index: usize,
    /// The numbers of its modes in the side, by rising m.
    pub modes: Vec<usize>,
    is_holes: bool,
    /// What a quasiparticle in it adds, without its M.
    label: Label,
}

impl SideOrbit {
    pub fn quasiparticles(&self, nucleons: usize) -> usize {
        if self.is_holes { self.modes.len() - nucleons } else { nucleons }
    }
}

/// The multiplets of one J in a family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spin {
    pub two_j: i32,
    pub first: usize,
    pub count: usize,
}

#[derive(Debug)]
pub(crate) struct Family {
    pub label: Label,
    /// By falling J. Within one J, the multiplets go partition by partition.
    pub spins: Vec<Spin>,
    pub partitions: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Partition {
    /// In each orbit of the side.
    pub nucleons: Vec<u8>,
    /// Indexed by ⌊J⌋: the numbers of its multiplets in their family.
    pub multiplets: Vec<Range<usize>>,
}

#[derive(Debug)]
pub(crate) struct Multiplets {
    /// The indices of the side's orbits in the model space.
    pub all_orbits: Vec<usize>,
    /// The same, less any of a large space that the truncation keeps empty.
    pub orbits: Vec<SideOrbit>,
    /// For each mode of those: its orbit among them, and its place in that.
    pub(super) homes: Vec<[usize; 2]>,
    /// In lexical order of their nucleons.
    pub partitions: Vec<Partition>,
    /// In the order of their first partitions.
    pub families: Vec<Family>,
    by_label: FxHashMap<Label, usize>,
}

/// How many multiplets there are of each 2J.
pub(super) type Counts = Vec<usize>;

/// Those of so many nucleons in an orbit: the states with M = J, less those with M = J + 1.
pub(super) fn orbit_counts(states: usize, nucleons: usize) -> Counts {
    // The Gaussian binomial Π (1 − q^(states − n + i))/(1 − q^i) counts the states by M_max − M.
    let highest = nucleons * (states - nucleons);
    let mut by_depth = vec![0u128; highest / 2 + 1];
    by_depth[0] = 1;
    for i in 1..=nucleons {
        let power = states - nucleons + i;
        (power..by_depth.len())
            .rev()
            .for_each(|k| by_depth[k] = by_depth[k].wrapping_sub(by_depth[k - power]));
        (i..by_depth.len()).for_each(|k| by_depth[k] = by_depth[k].wrapping_add(by_depth[k - i]));
    }
    let mut counts = vec![0; highest + 1];
    for (depth, &states) in by_depth.iter().enumerate() {
        let above = depth.checked_sub(1).map_or(0, |depth| by_depth[depth]);
        counts[highest - 2 * depth] = usize::try_from(states - above).unwrap_or(usize::MAX);
    }
    counts
}

/// Each 2J that occurs, falling, with its count.
pub(super) fn occurring(counts: &Counts) -> impl Iterator<Item = (usize, usize)> + Clone {
    counts.iter().copied().enumerate().rev().filter(|&(_, count)| count > 0)
}

/// Those of two systems together. Counts saturate far beyond any basis that can be held.
pub(super) fn coupled_counts(left: &Counts, right: &Counts) -> Counts {
    let mut counts = vec![0usize; left.len() + right.len() - 1];
    for (a, lefts) in occurring(left) {
        for (b, rights) in occurring(right) {
            for two_j in (a.abs_diff(b)..=a + b).step_by(2) {
                counts[two_j] = counts[two_j].saturating_add(lefts.saturating_mul(rights));
            }
        }
    }
    counts
}

/// The walk through the partitions that the bounds allow.
struct Walk<'a> {
    spec: &'a BasisSpec,
    orbits: &'a [SideOrbit],
    of_orbit: FxHashMap<[usize; 2], Counts>,
    nucleons: Vec<u8>,
    found: Vec<(Label, Vec<u8>, Counts)>,
}

impl Walk<'_> {
    /// `free` counts the modes of each species, on both sides, whose orbits have not been filled yet.
    fn descend(&mut self, label: Label, counts: &Counts, mut free: [i16; 2]) -> Result<()> {
        let Some(orbit) = self.orbits.get(self.nucleons.len()) else {
            self.found.push((label, self.nucleons.clone(), counts.clone()));
            if self.found.len() > MOST_PARTITIONS {
                return Err(Error::past_limit(format!(
                    "the nucleons have more than {MOST_PARTITIONS} partitions over the orbits: truncate the basis"
                )));
            }
            return Ok(());
        };
        let states = orbit.modes.len();
        free = [0, 1].map(|species| free[species] - states as i16 * orbit.label.conserved.particles[species]);
        let wanted = usize::try_from((self.spec.total - label.conserved).size()).unwrap_or(0).min(states);
        for nucleons in if orbit.is_holes { states - wanted..=states } else { 0..=wanted } {
            let label = (0..orbit.quasiparticles(nucleons)).fold(label, |sum, _| sum + orbit.label);
            let missing = (self.spec.total - label.conserved).particles;
            if missing[0] <= free[0] && missing[1] <= free[1] && self.spec.can_complete(&label) {
                let own =
                    self.of_orbit.entry([states, nucleons]).or_insert_with(|| orbit_counts(states, nucleons));
                let coupled = (own.len() > 1).then(|| coupled_counts(counts, own));
                self.nucleons.push(nucleons as u8);
                self.descend(label, coupled.as_ref().unwrap_or(counts), free)?;
                self.nucleons.pop();
            }
        }
        Ok(())
    }
}

impl Label {
    /// That of the family of its class.
    pub fn without_m(self) -> Self {
        Self { conserved: Conserved { two_m: 0, ..self.conserved }, ..self }
    }
}

fn side_orbits(spec: &BasisSpec, range: Range<usize>) -> Vec<SideOrbit> {
    let numbers = spec.numbers();
    let mut orbits = vec![];
    for lowest in spec.modes[range.clone()].iter().filter(|mode| mode.two_m == -mode.two_j) {
        let number = |two_m| Some(numbers.get(&(lowest.orbit, two_m))? - range.start);
        let modes = (-lowest.two_j..=lowest.two_j).step_by(2).filter_map(number).collect();
        let orbit =
            SideOrbit { index: lowest.orbit, modes, is_holes: lowest.hole, label: lowest.label.without_m() };
        orbits.insert(orbits.partition_point(|other: &SideOrbit| other.index < orbit.index), orbit);
    }
    orbits
}

impl Multiplets {
    pub fn new(spec: &BasisSpec, modes: Range<usize>) -> Result<Self> {
        let mut homes = vec![[0; 2]; modes.len()];
        let first = modes.start;
        let mut orbits = side_orbits(spec, modes);
        let all_orbits = Vec::from_iter(orbits.iter().map(|orbit| orbit.index));
        let mut free = Species::BOTH.map(|species| spec.modes_of(species).len() as i16);
        // Stored partitions must stay as they are, and those of a smaller space may include some that no state has.
        let is_left_out = |orbit: &mut SideOrbit| {
            !spec.is_all_bits() && !orbit.is_holes && !spec.can_occupy(first + orbit.modes[0])
        };
        for orbit in orbits.extract_if(.., is_left_out) {
            free[spec.modes[first + orbit.modes[0]].species.index()] -= orbit.modes.len() as i16;
        }
        for (index, orbit) in orbits.iter().enumerate() {
            orbit.modes.iter().enumerate().for_each(|(place, &mode)| homes[mode] = [index, place]);
        }
        let mut walk =
            Walk { spec, orbits: &orbits, of_orbit: FxHashMap::default(), nucleons: vec![], found: vec![] };
        walk.descend(Label::default(), &vec![1], free)?;
        let found = walk.found;

        let mut side = Self {
            all_orbits,
            orbits,
            homes,
            partitions: vec![],
            families: vec![],
            by_label: FxHashMap::default(),
        };
        for (index, (label, nucleons, counts)) in found.iter().enumerate() {
            let family = *side.by_label.entry(*label).or_insert(side.families.len());
            if family == side.families.len() {
                side.families.push(Family { label: *label, spins: vec![], partitions: vec![] });
            }
            side.families[family].partitions.push(index);
            side.partitions.push(Partition {
                nucleons: nucleons.clone(),
                multiplets: vec![0..0; counts.len().div_ceil(2)],
            });
        }
        for family in &mut side.families {
            let longest =
                family.partitions.iter().map(|&partition| found[partition].2.len()).max().unwrap_or(0);
            let mut next = 0usize;
            for two_j in (0..longest).rev().step_by(2) {
                let first = next;
                for &partition in &family.partitions {
                    if let Some(&count) = found[partition].2.get(two_j) {
                        let end = next.saturating_add(count);
                        side.partitions[partition].multiplets[two_j / 2] = next..end;
                        next = end;
                    }
                }
                if next > first {
                    family.spins.push(Spin { two_j: two_j as i32, first, count: next - first });
                }
            }
        }
        Ok(side)
    }

    pub fn family_of(&self, class: Label) -> usize {
        self.by_label[&class.without_m()]
    }

    pub fn partition(&self, nucleons: &[u8]) -> usize {
        self.partitions.partition_point(|partition| partition.nucleons[..] < *nucleons)
    }

    /// The partition of each multiplet of one J in a family.
    pub fn partitions_of(&self, family: usize, two_j: i32) -> impl Iterator<Item = usize> {
        self.families[family].partitions.iter().flat_map(move |&partition| {
            let multiplets = self.partitions[partition].multiplets.get(two_j as usize / 2);
            std::iter::repeat_n(partition, multiplets.map_or(0, Range::len))
        })
    }
}
