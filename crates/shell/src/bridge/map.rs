//! One-body terms between two bases of the same shape.
//!
//! A term a†ᵢ aₖ, or one of the two alone, is a signed map of the rows times a signed map of the
//! columns. So it takes a rectangle of one sector to a rectangle of another. Densities, ladder operators
//! and spectroscopic amplitudes are all sums over these patches.

use crate::basis::{Basis, COLUMNS, Determinant, Mirror, ROWS, by_sector};
use crate::operator::sign;
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Term {
    /// Empties one mode, if any, and then fills one.
    Move { emptied: Option<usize>, filled: usize },
    /// 1 or R, on the sectors that are their own images or on the others.
    Keep { own_images: bool, turned: bool },
}

/// An index in the source class, and twice that in the target class plus 1 for a minus sign. Rows are counted
/// within their ranks.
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
    /// Those into this rank's rows: by the rank that holds their sources, then by their target sectors.
    pub patches: Vec<Patch>,
    /// Per such rank, its patches and their number of blocks.
    pub parts: Vec<(Range<usize>, u64)>,
}

/// What a term does to the determinant of one side.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Empty(usize),
    Fill(usize),
    /// An operator of the later modes passes all the nucleons of the earlier ones.
    Pass,
    Turn,
}

fn steps(basis: &Basis, side: usize, term: Term) -> Vec<Step> {
    let (emptied, filled) = match term {
        Term::Move { emptied, filled } => (emptied, filled),
        Term::Keep { turned, .. } => return Vec::from_iter(turned.then_some(Step::Turn)),
    };
    let modes = &basis.graphs[side].modes;
    let step = |mode: usize, own: fn(usize) -> Step| match modes.contains(&mode) {
        true => Some(own(mode - modes.start)),
        false => (mode >= modes.end).then_some(Step::Pass),
    };
    let both = [emptied.and_then(|mode| step(mode, Step::Empty)), step(filled, Step::Fill)];
    if both == [Some(Step::Pass); 2] { vec![] } else { both.into_iter().flatten().collect() }
}

/// The determinant reached and the number of swaps, unless the result vanishes.
fn follow(steps: &[Step], mirror: Option<&Mirror>, determinant: Determinant) -> Option<(Determinant, u32)> {
    steps.iter().try_fold((determinant, 0), |(bits, swaps), &step| match step {
        Step::Pass => Some((bits, swaps + bits.count_ones())),
        Step::Turn => mirror.map(|mirror| mirror.of(bits)).map(|(image, more)| (image, swaps + more)),
        Step::Empty(bit) | Step::Fill(bit) => {
            let allowed = (bits >> bit & 1 == 1) == (step == Step::Empty(bit));
            allowed.then(|| (bits ^ 1 << bit, swaps + (bits & ((1 << bit) - 1)).count_ones()))
        }
    })
}

/// The entries of one side, by source class, target class and the rank of the source.
fn side_entries(from: &Basis, to: &Basis, side: usize, steps: &[Step]) -> Vec<([usize; 3], Vec<Entry>)> {
    let of_class = |(&class, determinants): (&usize, &Vec<Determinant>)| {
        let mut lists = BTreeMap::<[usize; 3], Vec<Entry>>::new();
        for (mut index, &determinant) in determinants.iter().enumerate() {
            let Some((reached, swaps)) = follow(steps, from.mirrors[side].as_ref(), determinant) else {
                continue;
            };
            let Some([target, mut place]) = to.listings()[side].place(reached) else { continue };
            let mut rank = 0;
            if side == ROWS {
                let own = to.own_rows(target);
                if !own.contains(&place) {
                    continue;
                }
                rank = from.rank_of(class, index);
                (index, place) = (index - from.rows_of(rank, class).start, place - own.start);
            }
            lists
                .entry([class, target, rank])
                .or_default()
                .push([index as u32, 2 * place as u32 + swaps % 2]);
        }
        lists
    };
    from.listings()[side].determinants.par_iter().flat_map_iter(of_class).collect()
}

impl Map {
    pub fn new(from: &Basis, to: &Basis, terms: &[Term]) -> Self {
        let _ = (from.listings(), to.listings());
        let (mut entries, mut shares) = (vec![], FxHashMap::default());
        // Per side and steps, then per source class: the target class, the rank, and the start and number of the entries.
        let mut known = FxHashMap::<(usize, Vec<Step>), FxHashMap<usize, Vec<[usize; 4]>>>::default();
        let mut by_rank = vec![vec![]; from.form.ranks.count()];
        for (index, &term) in terms.iter().enumerate() {
            let keys = [ROWS, COLUMNS].map(|side| (side, steps(from, side, term)));
            for key in &keys {
                known.entry(key.clone()).or_insert_with(|| {
                    let mut by_class = FxHashMap::<_, Vec<_>>::default();
                    for ([class, target, rank], list) in side_entries(from, to, key.0, &key.1) {
                        by_class.entry(class).or_default().push([target, rank, entries.len(), list.len()]);
                        entries.extend(list);
                    }
                    by_class
                });
            }
            let sides = keys.map(|key| &known[&key]);
            for (number, source) in from.sectors.iter().enumerate() {
                if matches!(term, Term::Keep { own_images, .. } if own_images != from.is_own_image(source)) {
                    continue;
                }
                let [rows, columns] = [ROWS, COLUMNS]
                    .map(|side| sides[side].get(&source.classes[side]).map_or(&[][..], Vec::as_slice));
                for lists in rows.iter().flat_map(|rows| columns.iter().map(move |columns| [rows, columns])) {
                    let Some(target) = to.sector(lists.map(|list| list[0])) else { continue };
                    let rank = lists[ROWS][1];
                    let sectors = [
                        &shares.entry(rank).or_insert_with(|| from.sectors_of(rank))[number],
                        &to.own[target],
                    ];
                    by_rank[rank].push(Patch {
                        first: 0,
                        offsets: sectors.map(|sector| sector.offset as u64),
                        entries: lists.map(|list| list[2] as u64),
                        counts: lists.map(|list| list[3] as u32),
                        pitches: sectors.map(|sector| sector.shape[COLUMNS] as u32),
                        term: index as u64,
                    });
                }
            }
        }
        let (mut patches, mut parts) = (vec![], vec![]);
        for mut own in by_rank {
            own.sort_by_key(|patch| patch.offsets[1]);
            let mut blocks = 0;
            for patch in &mut own {
                patch.first = blocks;
                blocks += (u64::from(patch.counts[ROWS]) * u64::from(patch.counts[COLUMNS])).div_ceil(BLOCK);
            }
            parts.push((patches.len()..patches.len() + own.len(), blocks));
            patches.extend(own);
        }
        Self { entries, patches, parts }
    }

    fn list(&self, patch: &Patch, side: usize) -> &[Entry] {
        &self.entries[patch.entries[side] as usize..][..patch.counts[side] as usize]
    }

    /// Adds ⟨y|term|x⟩ to each term's sum, where x is that rank's part.
    pub fn add_overlaps(&self, rank: usize, x: &[f64], y: &[f64], sums: &mut [f64]) {
        let patches = &self.patches[self.parts[rank].0.clone()];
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
        for (patch, sum) in patches.iter().zip(patches.par_iter().map(of_patch).collect::<Vec<_>>()) {
            sums[patch.term as usize] += sum;
        }
    }

    /// y += Σ weight · term · x, where x is that rank's part.
    pub fn add_products(&self, rank: usize, weights: &[f64], x: &[f64], to: &Basis, y: &mut [f64]) {
        let patches = &self.patches[self.parts[rank].0.clone()];
        let sectors: Vec<_> = by_sector(&to.own, y).filter(|(_, y)| !y.is_empty()).collect();
        sectors.into_par_iter().with_max_len(1).for_each(|(sector, y)| {
            let first = patches.partition_point(|patch| patch.offsets[1] < sector.offset as u64);
            for patch in patches[first..].iter().take_while(|patch| patch.offsets[1] == sector.offset as u64)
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
