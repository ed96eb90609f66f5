//! One-body terms between two bases of the same shape.
//!
//! A term a†ᵢ aₖ, or one of the two alone, is a signed map of the rows times a signed map of the
//! columns. So it takes a rectangle of one sector to a rectangle of another. Densities, ladder operators
//! and spectroscopic amplitudes are all sums over these patches.

use crate::basis::{Basis, COLUMNS, Determinant, ROWS, by_sector};
use crate::operator::sign;
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Empties one mode and then fills one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub emptied: Option<usize>,
    pub filled: Option<usize>,
}

/// An index in the source class, and twice that in the target class plus 1 for a minus sign.
pub(super) type Entry = [u32; 2];

/// This mirrors `kernels/one_body.cu`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Patch {
    /// Its first block of threads.
    pub first: u64,
    /// Where the source and target sectors start.
    pub offsets: [u64; 2],
    /// Where its rows and its columns start among the entries, and how many they are.
    pub entries: [u64; 2],
    pub counts: [u32; 2],
    /// The row lengths of the source and target sectors.
    pub pitches: [u32; 2],
    pub term: u64,
}

/// Coefficients per block of threads.
pub(super) const BLOCK: u64 = 4096;

pub(super) struct Map {
    pub entries: Vec<Entry>,
    /// In the order of their target sectors.
    pub patches: Vec<Patch>,
    pub blocks: u64,
}

/// What a term does to the determinant of one side.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Empty(usize),
    Fill(usize),
    /// An operator of the later modes passes all the nucleons of the earlier ones.
    Pass,
}

fn steps(basis: &Basis, side: usize, term: Term) -> Vec<Step> {
    let modes = &basis.graphs[side].modes;
    let step = |mode: usize, own: fn(usize) -> Step| match modes.contains(&mode) {
        true => Some(own(mode - modes.start)),
        false => (mode >= modes.end).then_some(Step::Pass),
    };
    let both = [
        term.emptied.and_then(|mode| step(mode, Step::Empty)),
        term.filled.and_then(|mode| step(mode, Step::Fill)),
    ];
    if both == [Some(Step::Pass); 2] { vec![] } else { both.into_iter().flatten().collect() }
}

/// The determinant reached and the number of swaps, unless the result vanishes.
fn follow(steps: &[Step], determinant: Determinant) -> Option<(Determinant, u32)> {
    steps.iter().try_fold((determinant, 0), |(bits, swaps), &step| match step {
        Step::Pass => Some((bits, swaps + bits.count_ones())),
        Step::Empty(bit) | Step::Fill(bit) => {
            let allowed = (bits >> bit & 1 == 1) == (step == Step::Empty(bit));
            allowed.then(|| (bits ^ 1 << bit, swaps + (bits & ((1 << bit) - 1)).count_ones()))
        }
    })
}

/// The entries of one side, by source and target class.
fn side_entries(from: &Basis, to: &Basis, side: usize, steps: &[Step]) -> Vec<([usize; 2], Vec<Entry>)> {
    let of_class = |(&class, determinants): (&usize, &Vec<Determinant>)| {
        let mut by_target = BTreeMap::<usize, Vec<Entry>>::new();
        for (index, &determinant) in (0..).zip(determinants) {
            let Some((reached, swaps)) = follow(steps, determinant) else { continue };
            let Some([target, place]) = to.listings()[side].place(reached) else { continue };
            by_target.entry(target).or_default().push([index, 2 * place as u32 + swaps % 2]);
        }
        by_target.into_iter().map(move |(target, entries)| ([class, target], entries))
    };
    from.listings()[side].determinants.par_iter().flat_map_iter(of_class).collect()
}

impl Map {
    pub fn new(from: &Basis, to: &Basis, terms: &[Term]) -> Self {
        let _ = (from.listings(), to.listings());
        let mut entries = vec![];
        // Per side and steps, then per source class: the target class, and the start and number of the entries.
        let mut known = FxHashMap::<(usize, Vec<Step>), FxHashMap<usize, Vec<[usize; 3]>>>::default();
        let mut patches = vec![];
        for (index, &term) in terms.iter().enumerate() {
            let keys = [ROWS, COLUMNS].map(|side| (side, steps(from, side, term)));
            for key in &keys {
                known.entry(key.clone()).or_insert_with(|| {
                    let mut by_class = FxHashMap::<_, Vec<_>>::default();
                    for ([class, target], list) in side_entries(from, to, key.0, &key.1) {
                        by_class.entry(class).or_default().push([target, entries.len(), list.len()]);
                        entries.extend(list);
                    }
                    by_class
                });
            }
            let sides = keys.map(|key| &known[&key]);
            for source in &from.sectors {
                let [rows, columns] = [ROWS, COLUMNS]
                    .map(|side| sides[side].get(&source.classes[side]).map_or(&[][..], Vec::as_slice));
                for lists in rows.iter().flat_map(|rows| columns.iter().map(move |columns| [rows, columns])) {
                    let Some(target) = to.sector(lists.map(|list| list[0])) else { continue };
                    let sectors = [source, &to.sectors[target]];
                    patches.push(Patch {
                        first: 0,
                        offsets: sectors.map(|sector| sector.offset as u64),
                        entries: lists.map(|list| list[1] as u64),
                        counts: lists.map(|list| list[2] as u32),
                        pitches: sectors.map(|sector| sector.shape[COLUMNS] as u32),
                        term: index as u64,
                    });
                }
            }
        }
        patches.sort_by_key(|patch| patch.offsets[1]);
        let mut blocks = 0;
        for patch in &mut patches {
            patch.first = blocks;
            blocks += (u64::from(patch.counts[ROWS]) * u64::from(patch.counts[COLUMNS])).div_ceil(BLOCK);
        }
        Self { entries, patches, blocks }
    }

    fn list(&self, patch: &Patch, side: usize) -> &[Entry] {
        &self.entries[patch.entries[side] as usize..][..patch.counts[side] as usize]
    }

    /// ⟨y|term|x⟩ for each of the terms.
    pub fn overlaps(&self, x: &[f64], y: &[f64], terms: usize) -> Vec<f64> {
        let of_patch = |patch: &Patch| -> f64 {
            let of_row = |&[row, hop]: &Entry| {
                let x = &x[patch.offsets[0] as usize + row as usize * patch.pitches[0] as usize..];
                let y = &y[patch.offsets[1] as usize + hop as usize / 2 * patch.pitches[1] as usize..];
                let products = self
                    .list(patch, COLUMNS)
                    .iter()
                    .map(|&[column, hop]| sign(hop) * x[column as usize] * y[hop as usize / 2]);
                sign(hop) * products.sum::<f64>()
            };
            self.list(patch, ROWS).iter().map(of_row).sum()
        };
        let mut sums = vec![0.0; terms];
        for (patch, sum) in self.patches.iter().zip(self.patches.par_iter().map(of_patch).collect::<Vec<_>>())
        {
            sums[patch.term as usize] += sum;
        }
        sums
    }

    /// y = Σ weight · term · x.
    pub fn apply(&self, weights: &[f64], x: &[f64], to: &Basis, y: &mut [f64]) {
        y.fill(0.0);
        by_sector(&to.sectors, y).collect::<Vec<_>>().into_par_iter().for_each(|(sector, y)| {
            let first = self.patches.partition_point(|patch| patch.offsets[1] < sector.offset as u64);
            for patch in
                self.patches[first..].iter().take_while(|patch| patch.offsets[1] == sector.offset as u64)
            {
                for &[row, hop] in self.list(patch, ROWS) {
                    let x = &x[patch.offsets[0] as usize + row as usize * patch.pitches[0] as usize..];
                    let (y, weight) = (
                        &mut y[hop as usize / 2 * patch.pitches[1] as usize..],
                        sign(hop) * weights[patch.term as usize],
                    );
                    for &[column, hop] in self.list(patch, COLUMNS) {
                        y[hop as usize / 2] += weight * sign(hop) * x[column as usize];
                    }
                }
            }
        });
    }
}
