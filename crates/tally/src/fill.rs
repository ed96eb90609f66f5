//! Fills a tally from arrays on the CPU, a block at a time: SIMD finds the cells, and a scalar loop adds.

use std::ops::Range;
use std::sync::atomic::AtomicI64;

use rayon::prelude::*;

use crate::Layout;
use crate::axis::{Kind, TWO_TO_52};
use crate::memory::{prefetch, share};
use crate::words::{
    self, Arithmetic, NAN_ENTRIES, OUTSIDE_ENTRIES, OUTSIDE_SUM, OVERSIZED_ENTRIES, TRAILER, Trailer, WRAPS,
};

/// Entries whose cells and amounts stay in the first cache.
const BLOCK: usize = 1024;
/// Entries between the prefetch of a cell and its update.
const LOOKAHEAD: usize = 48;
/// Cells that need no prefetch.
const CACHED_CELLS: usize = 1 << 15;
/// Fewer entries are not worth a thread.
const ENTRIES_PER_THREAD: usize = 1 << 15;
/// The largest tally of which each thread may keep a copy: 8 MB.
const COPIED_CELLS: usize = 1 << 20;

/// Arrays of equal length, with one of coordinates for each axis.
pub(crate) struct Entries<'a> {
    pub layout: &'a Layout,
    pub coordinates: &'a [&'a [f64]],
    pub scores: Option<&'a [f64]>,
}

impl Entries<'_> {
    pub fn add_to(&self, arithmetic: impl Arithmetic, words: &mut [i64]) {
        let (count, cells) = (self.coordinates[0].len(), self.layout.cells());
        let threads = if count < 2 * ENTRIES_PER_THREAD { 1 } else { rayon::current_num_threads() };
        let threads = threads.min(count.div_ceil(ENTRIES_PER_THREAD));
        let shares =
            (0..threads).into_par_iter().map(|part| part * count / threads..(part + 1) * count / threads);
        if threads <= 1 {
            self.add_alone(arithmetic, 0..count, words);
        } else if cells <= COPIED_CELLS.min(count / threads) {
            let copy = |range| {
                let mut copy = vec![0; cells + TRAILER];
                self.add_alone(arithmetic, range, &mut copy);
                copy
            };
            shares
                .map(copy)
                .collect::<Vec<_>>()
                .iter()
                .for_each(|copy| words::merge(arithmetic, words, copy));
        } else {
            let shared = share(&mut words[..cells]);
            let trailers: Vec<_> = shares.map(|range| self.add_together(arithmetic, range, shared)).collect();
            trailers.into_iter().for_each(|trailer| words::add_trailer(arithmetic, words, trailer));
        }
    }

    fn add_alone(&self, arithmetic: impl Arithmetic, range: Range<usize>, words: &mut [i64]) {
        let (mut block, mut trailer) = (Block::new(), Trailer::default());
        let is_cached = self.layout.cells() <= CACHED_CELLS;
        for start in range.clone().step_by(BLOCK) {
            let len = block.prepare(self, arithmetic, start..range.end.min(start + BLOCK), &mut trailer);
            let (cells, mut wraps) = (&block.cells[..len], trailer[WRAPS]);
            if is_cached {
                for (&cell, &amount) in cells.iter().zip(&block.amounts) {
                    words[cell] = arithmetic.sum(cell, words[cell], amount, &mut wraps);
                }
            } else {
                cells.iter().take(LOOKAHEAD).for_each(|&cell| prefetch(words, cell));
                for ((&cell, &amount), &later) in
                    cells.iter().zip(&block.amounts).zip(&block.cells[LOOKAHEAD..])
                {
                    prefetch(words, later);
                    words[cell] = arithmetic.sum(cell, words[cell], amount, &mut wraps);
                }
            }
            trailer[WRAPS] = wraps;
        }
        words::add_trailer(arithmetic, words, trailer);
    }

    /// Consecutive hits on a cell make one atomic update, and what is outside makes none.
    fn add_together(&self, arithmetic: impl Arithmetic, range: Range<usize>, sums: &[AtomicI64]) -> Trailer {
        let (mut block, mut trailer) = (Block::new(), Trailer::default());
        let (mut held_cell, mut held, mut outside) = (0, 0, 0);
        for start in range.clone().step_by(BLOCK) {
            let len = block.prepare(self, arithmetic, start..range.end.min(start + BLOCK), &mut trailer);
            let (cells, wraps) = (&block.cells[..len], &mut trailer[WRAPS]);
            cells.iter().take(LOOKAHEAD).for_each(|&cell| prefetch(sums, cell));
            for ((&cell, &amount), &later) in cells.iter().zip(&block.amounts).zip(&block.cells[LOOKAHEAD..])
            {
                prefetch(sums, later);
                if cell == held_cell {
                    held = arithmetic.sum(cell, held, amount, wraps);
                } else if cell == sums.len() {
                    outside = arithmetic.sum(cell, outside, amount, wraps);
                } else {
                    arithmetic.add_shared(held_cell, &sums[held_cell], held, wraps);
                    (held_cell, held) = (cell, amount);
                }
            }
        }
        arithmetic.add_shared(held_cell, &sums[held_cell], held, &mut trailer[WRAPS]);
        trailer[OUTSIDE_SUM] = outside;
        trailer
    }
}

/// Entries that are ready to be added. One that is left out adds zero to the sum outside.
struct Block {
    /// The number of each entry's cell, or `no_bin`.
    places: [f64; BLOCK],
    cells: [usize; BLOCK + LOOKAHEAD],
    amounts: [i64; BLOCK],
}

impl Block {
    fn new() -> Self {
        Self { places: [0.0; BLOCK], cells: [0; BLOCK + LOOKAHEAD], amounts: [0; BLOCK] }
    }

    /// Counts the entries that are outside or left out, and returns how many there are in all.
    fn prepare(
        &mut self,
        entries: &Entries<'_>,
        arithmetic: impl Arithmetic,
        range: Range<usize>,
        trailer: &mut Trailer,
    ) -> usize {
        let len = range.len();
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                self.locate(entries, range.clone());
                let (places, outside) = (&self.places[..len], entries.layout.cells());
                let (mut outside_entries, mut is_clean) = (0, true);
                for (cell, &place) in self.cells.iter_mut().zip(places) {
                    let capped = if place < outside as f64 { place } else { outside as f64 };
                    *cell = ((capped + TWO_TO_52).to_bits() - TWO_TO_52.to_bits()) as usize;
                    outside_entries += i64::from(place == f64::INFINITY);
                    is_clean &= !place.is_nan();
                }
                trailer[OUTSIDE_ENTRIES] += outside_entries;

                static ONES: [f64; BLOCK] = [1.0; BLOCK];
                let scores = entries.scores.map_or(&ONES[..len], |scores| &scores[range]);
                if entries.scores.is_some() {
                    self.amounts
                        .iter_mut()
                        .zip(scores)
                        .for_each(|(amount, &score)| *amount = arithmetic.amount(score));
                } else {
                    self.amounts[..len].fill(arithmetic.amount(1.0));
                }
                if !scores.iter().fold(is_clean, |is_clean, &score| is_clean & arithmetic.fits(score)) {
                    self.leave_out(arithmetic, scores, outside, trailer);
                }
            },
        );
        len
    }

    #[inline(always)]
    fn locate(&mut self, entries: &Entries<'_>, range: Range<usize>) {
        #[inline(always)]
        fn descend(places: &mut [f64], column: &[f64], bins: f64, bin: impl Fn(f64) -> f64) {
            for (place, &x) in places.iter_mut().zip(column) {
                *place = *place * bins + bin(x);
            }
        }
        let places = &mut self.places[..range.len()];
        places.fill(0.0);
        for (axis, column) in entries.layout.axes().iter().zip(entries.coordinates) {
            let (column, bins) = (&column[range.clone()], axis.bins() as f64);
            match axis.0 {
                Kind::Uniform(even) => descend(
                    places,
                    column,
                    bins,
                    #[inline(always)]
                    |x| even.bin(x),
                ),
                Kind::Periodic(even) => descend(
                    places,
                    column,
                    bins,
                    #[inline(always)]
                    |x| even.wrapped_bin(x),
                ),
                Kind::Listed(ref guide) => descend(
                    places,
                    column,
                    bins,
                    #[inline(always)]
                    |x| guide.bin(x),
                ),
            }
        }
    }

    #[cold]
    fn leave_out(
        &mut self,
        arithmetic: impl Arithmetic,
        scores: &[f64],
        outside: usize,
        trailer: &mut Trailer,
    ) {
        for (entry, (&place, &score)) in self.places.iter().zip(scores).enumerate() {
            if place.is_nan() || !arithmetic.fits(score) {
                trailer[if place.is_nan() || score.is_nan() { NAN_ENTRIES } else { OVERSIZED_ENTRIES }] += 1;
                trailer[OUTSIDE_ENTRIES] -= i64::from(place == f64::INFINITY);
                (self.cells[entry], self.amounts[entry]) = (outside, 0);
            }
        }
    }
}
