//! From the determinants of a class to its multiplets, in place and in stages.
//!
//! Within a partition, each open orbit is first turned to its own multiplets, and these are then coupled one after
//! another. Every stage mixes small groups of places, so the tables take a few words for each determinant, where one
//! dense matrix would grow as the square of the partition.

use super::matrices::{Key, Matrices};
use super::multiplets::{Counts, Multiplets, coupled_counts, occurring, orbit_counts};
use crate::Result;
use crate::basis::{Determinant, narrow, set_bits};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

/// Small partitions share a chunk, up to about so many determinants.
const CHUNK_LINES: usize = 256;

/// Some places that one small matrix mixes.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    /// Where it starts among the [`Matrices`], and its places among the members of the chunk.
    pub matrix: u32,
    pub members: u32,
    pub size: u32,
}

/// Whole partitions, which can be rotated apart from all others.
#[derive(Default)]
pub(crate) struct Chunk {
    /// Their places in the class.
    pub lines: Vec<u32>,
    /// From determinants to multiplets. The groups of a stage have no member in common.
    pub stages: Vec<Vec<Group>>,
    /// Indices into `lines`.
    pub members: Vec<u32>,
}

pub(crate) struct Rotation {
    /// Whether each determinant changes its sign before the stages.
    pub flips: Vec<bool>,
    pub chunks: Vec<Chunk>,
    /// Where each multiplet is after them.
    pub places: Vec<u32>,
}

/// An orbit that a partition leaves neither empty nor full.
struct OpenOrbit {
    states: usize,
    nucleons: usize,
    /// The [`filling`] of each determinant.
    fillings: Vec<u128>,
}

/// A state of one orbit: a determinant, and later the multiplet that takes its place.
#[derive(Clone, Copy)]
struct Part {
    /// Numbers the states of this orbit that occur in the partition.
    code: u32,
    key: Key,
    /// Among the `size` states of its M.
    index: usize,
    size: usize,
    two_m: i32,
    /// Of that multiplet: twice its J, and its number among those of that J.
    two_j: i32,
    number: usize,
    flips: bool,
}

/// A multiplet of the orbits that have been coupled so far.
#[derive(Clone, Copy, Default)]
struct Coupled {
    two_j: i32,
    two_m: i32,
    number: usize,
}

struct Builder<'a> {
    shared: &'a Mutex<Matrices>,
    /// What has been asked of those already.
    starts: FxHashMap<Key, u32>,
    chunk: Chunk,
}

impl Rotation {
    /// `determinants` are those of a class, in nucleons.
    pub fn new(side: &Multiplets, determinants: &[Determinant], matrices: &Mutex<Matrices>) -> Result<Self> {
        let mut by_partition = std::collections::BTreeMap::<usize, Vec<usize>>::new();
        let mut nucleons = vec![0; side.orbits.len()];
        let mut homes = vec![];
        let mut flips = Vec::with_capacity(determinants.len());
        for (place, determinant) in determinants.iter().enumerate() {
            homes.clear();
            homes.extend(determinant.occupied().map(|mode| side.homes[mode]));
            nucleons.fill(0);
            homes.iter().for_each(|&[orbit, _]| nucleons[orbit] += 1);
            by_partition.entry(side.partition(&nucleons)).or_default().push(place);
            flips.push(is_odd(&homes));
        }
        let mut rotation = Self { flips, chunks: vec![], places: vec![0; determinants.len()] };
        let mut builder = Builder { shared: matrices, starts: FxHashMap::default(), chunk: Chunk::default() };
        for (partition, places) in by_partition {
            let partition = &side.partitions[partition];
            if builder.chunk.lines.len() + places.len() > CHUNK_LINES && !builder.chunk.lines.is_empty() {
                rotation.chunks.push(std::mem::take(&mut builder.chunk));
            }
            let open = partition.nucleons.iter().enumerate().filter_map(|(index, &nucleons)| {
                let states = side.orbits[index].modes.len();
                let nucleons = usize::from(nucleons);
                let fillings = places.iter().map(|&place| filling(side, index, determinants[place]));
                (1..states).contains(&nucleons).then(|| OpenOrbit {
                    states,
                    nucleons,
                    fillings: fillings.collect(),
                })
            });
            let open = Vec::from_iter(open);
            for (&place, (multiplet, flips)) in places.iter().zip(builder.add_partition(&open, places.len())?)
            {
                rotation.flips[place] ^= flips;
                rotation.places
                    [partition.multiplets[multiplet.two_j as usize / 2].start + multiplet.number] =
                    narrow(place);
            }
            builder.chunk.lines.extend(places.into_iter().map(narrow::<u32>));
        }
        rotation.chunks.push(builder.chunk);
        rotation.chunks.iter_mut().for_each(|chunk| chunk.stages.retain(|groups| !groups.is_empty()));
        rotation.chunks.retain(|chunk| !chunk.stages.is_empty());
        Ok(rotation)
    }
}

/// Whether it takes an odd number of swaps to put nucleons in the order of their orbits, and of m within each.
fn is_odd(homes: &[[usize; 2]]) -> bool {
    let passed =
        |(index, home): (usize, &[usize; 2])| homes[..index].iter().filter(|&other| other > home).count();
    homes.iter().enumerate().map(passed).sum::<usize>() % 2 == 1
}

/// Bit i is the orbit's mode with m = i − j.
fn filling(side: &Multiplets, orbit: usize, determinant: Determinant) -> u128 {
    let modes = side.orbits[orbit].modes.iter().enumerate();
    modes.map(|(place, &mode)| u128::from(determinant.has(mode)) << place).sum()
}

impl Builder<'_> {
    /// Adds the stages for the determinants that will be its next lines. Returns the multiplet that each place ends
    /// with, and whether it starts with a further sign.
    fn add_partition(&mut self, open: &[OpenOrbit], determinants: usize) -> Result<Vec<(Coupled, bool)>> {
        let lines = 0..determinants;
        let counts = Vec::from_iter(open.iter().map(|orbit| orbit_counts(orbit.states, orbit.nucleons)));
        let mut parts = vec![];
        // `codes` numbers the states of all orbits together, with the codes of each as its digits.
        let mut codes = vec![0u128; determinants];
        let mut digit = 1u128;
        for (orbit, counts) in open.iter().zip(&counts) {
            let (of_orbit, distinct) = self.parts(orbit, counts)?;
            codes.iter_mut().zip(&of_orbit).for_each(|(code, part)| *code += digit * u128::from(part.code));
            parts.push((of_orbit, digit));
            digit = digit.saturating_mul(distinct as u128);
        }
        for (stage, (parts, digit)) in parts.iter().enumerate() {
            self.add_stage(
                stage,
                lines.clone().map(|line| {
                    let Part { code, key, index, size, .. } = parts[line];
                    (codes[line] - digit * u128::from(code), key, index, size)
                }),
            )?;
        }

        let mut states = vec![Coupled::default(); determinants];
        let mut so_far: Counts = vec![1];
        for (stage, ((parts, digit), counts)) in parts.iter().zip(&counts).enumerate() {
            let mut members = vec![];
            let mut firsts = FxHashMap::default();
            for line in lines.clone() {
                let left = states[line];
                let right = parts[line];
                codes[line] -= digit * u128::from(right.code);
                let two_m = left.two_m + right.two_m;
                let index = (left.two_j.min(two_m + right.two_j) - left.two_m) / 2;
                let size =
                    (left.two_j + right.two_j - two_m.abs().max((left.two_j - right.two_j).abs())) / 2 + 1;
                let key = Key::Coupling([left.two_j, right.two_j, two_m]);
                let pair = left.number * counts[right.two_j as usize] + right.number;
                members.push((
                    (codes[line], left.two_j, right.two_j, pair),
                    key,
                    index as usize,
                    size as usize,
                ));

                let two_j = left.two_j + right.two_j - 2 * index;
                let spins = [left.two_j, right.two_j, two_j].map(|two_j| two_j as usize);
                let first = *firsts.entry(spins).or_insert_with(|| multiplets_before(&so_far, counts, spins));
                states[line] = Coupled { two_j, two_m, number: first + pair };
            }
            self.add_stage(open.len() + stage, members.into_iter())?;
            so_far = coupled_counts(&so_far, counts);
        }
        let flips = lines.map(|line| parts.iter().fold(false, |flips, (parts, _)| flips ^ parts[line].flips));
        Ok(states.into_iter().zip(flips).collect())
    }

    /// What each determinant has in one orbit, and how many different states those are.
    fn parts(
        &self,
        &OpenOrbit { states, nucleons, ref fillings }: &OpenOrbit,
        counts: &Counts,
    ) -> Result<(Vec<Part>, usize)> {
        let mut known = FxHashMap::<u128, Part>::default();
        let mut parts = Vec::with_capacity(fillings.len());
        for &bits in fillings {
            if !known.contains_key(&bits) {
                let two_m: i32 = set_bits(bits).map(|i| 2 * i as i32 + 1 - states as i32).sum();
                let key = [states, nucleons, (counts.len() as i32 - 1 - two_m) as usize / 2];
                let found = self.shared.lock().unwrap_or_else(PoisonError::into_inner).orbit(key)?;
                let index = found.determinants.partition_point(|&other| other < bits);
                let mut multiplets = occurring(counts)
                    .flat_map(|(two_j, count)| (0..count).map(move |number| (two_j, number)));
                let (two_j, number) =
                    multiplets.nth(index).expect("an orbit has a multiplet for each state of one M");
                let size = found.determinants.len();
                let flips = size == 1 && found.rows[0] < 0.0;
                let code = narrow(known.len());
                known.insert(
                    bits,
                    Part {
                        code,
                        key: Key::Orbit(key),
                        index,
                        size,
                        two_m,
                        two_j: two_j as i32,
                        number,
                        flips,
                    },
                );
            }
            parts.push(known[&bits]);
        }
        Ok((parts, known.len()))
    }

    /// Each line comes with what its group has in common, that group's matrix, its index there, and the group's size.
    fn add_stage<G: Hash + Eq>(
        &mut self,
        stage: usize,
        lines: impl Iterator<Item = (G, Key, usize, usize)>,
    ) -> Result<()> {
        let Self { shared, starts, chunk } = self;
        chunk.stages.resize_with(chunk.stages.len().max(stage + 1), Vec::new);
        let mut groups = FxHashMap::<G, usize>::default();
        for (line, (common, key, index, size)) in lines.enumerate().filter(|(_, member)| member.3 > 1) {
            let members = *groups.entry(common).or_insert(chunk.members.len());
            if members == chunk.members.len() {
                let matrix = match starts.get(&key) {
                    Some(&start) => start,
                    None => {
                        let start = shared.lock().unwrap_or_else(PoisonError::into_inner).start(key)?;
                        *starts.entry(key).or_insert(start)
                    }
                };
                chunk.stages[stage].push(Group { matrix, members: narrow(members), size: narrow(size) });
                chunk.members.resize(members + size, 0);
            }
            chunk.members[members + index] = narrow(chunk.lines.len() + line);
        }
        Ok(())
    }
}

/// The multiplets of J that come before those made of J₁ and J₂: from a higher J₁, or the same and a higher J₂.
fn multiplets_before(left: &Counts, right: &Counts, [j1, j2, two_j]: [usize; 3]) -> usize {
    let pairs = occurring(left).flat_map(|a| occurring(right).map(move |b| (a, b)));
    let earlier = pairs.take_while(|(a, b)| (a.0, b.0) > (j1, j2));
    earlier.filter(|(a, b)| (a.0.abs_diff(b.0)..=a.0 + b.0).contains(&two_j)).map(|(a, b)| a.1 * b.1).sum()
}
