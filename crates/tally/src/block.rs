//! Turns entries into cells and amounts with SIMD, a block at a time.

use std::ops::Range;

use crate::Layout;
use crate::axis::{Kind, whole};
use crate::memory::prefetch;
use crate::words::{Arithmetic, NAN_ENTRIES, OUTSIDE_ENTRIES, OVERSIZED_ENTRIES, Trailer, WRAPS};

/// Entries whose cells and amounts stay in the first cache.
const BLOCK: usize = 512;
/// Entries in a cache line of each array.
const LINE: usize = 8;
/// Entries between the prefetch of a cell and its update.
const LOOKAHEAD: usize = 32;
/// Cells that need no prefetch.
const CACHED_CELLS: usize = 1 << 15;

/// Arrays of equal length, with one of coordinates for each axis.
pub(crate) struct Entries<'a> {
    pub layout: &'a Layout,
    pub coordinates: &'a [&'a [f64]],
    pub scores: Option<&'a [f64]>,
}

impl Entries<'_> {
    /// Calls `add` with the cell and the amount of each entry in `range`, and with the word for wraps. It returns
    /// that word and the counts. `sums` is where the cells are, which is only prefetched.
    #[inline(always)]
    pub fn for_each(
        &self,
        arithmetic: impl Arithmetic,
        range: Range<usize>,
        sums: *const i64,
        mut add: impl FnMut(usize, i64, &mut i64),
    ) -> Trailer {
        let mut block = Block { places: [0.0; BLOCK], cells: [0; BLOCK + LOOKAHEAD], amounts: [0; BLOCK] };
        let (mut trailer, mut wraps) = (Trailer::default(), 0);
        let is_cached = self.layout.cells() <= CACHED_CELLS;
        for start in range.clone().step_by(BLOCK) {
            let len = BLOCK.min(range.end - start);
            block.prepare(self, arithmetic, start..start + len, &mut trailer);
            if !is_cached {
                block.cells[..LOOKAHEAD].iter().for_each(|&cell| prefetch(sums, cell));
            }
            for line in (0..len / LINE).map(|line| line * LINE) {
                // The next block arrives while this one is added.
                for column in self.coordinates.iter().chain(&self.scores) {
                    prefetch(column.as_ptr(), start + BLOCK + line);
                }
                if !is_cached {
                    block.cells[line + LOOKAHEAD..][..LINE].iter().for_each(|&cell| prefetch(sums, cell));
                }
                for (&cell, &amount) in block.cells[line..][..LINE].iter().zip(&block.amounts[line..][..LINE])
                {
                    add(cell, amount, &mut wraps);
                }
            }
            (len / LINE * LINE..len)
                .for_each(|entry| add(block.cells[entry], block.amounts[entry], &mut wraps));
        }
        trailer[WRAPS] = wraps;
        trailer
    }
}

/// Entries that are ready to be added. One that is left out adds zero to the sum outside.
#[repr(C, align(64))]
struct Block {
    /// The number of each entry's cell, or `no_bin`.
    places: [f64; BLOCK],
    cells: [usize; BLOCK + LOOKAHEAD],
    amounts: [i64; BLOCK],
}

impl Block {
    /// Also counts the entries that are outside or left out.
    #[inline(never)]
    fn prepare(
        &mut self,
        entries: &Entries<'_>,
        arithmetic: impl Arithmetic,
        range: Range<usize>,
        trailer: &mut Trailer,
    ) {
        static ONES: [f64; BLOCK] = [1.0; BLOCK];
        let (len, outside) = (range.len(), entries.layout.cells());
        let scores = entries.scores.map_or(&ONES[..len], |scores| &scores[range.clone()]);
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                self.locate(entries, range);
                let homeless = number_cells(&self.places[..len], outside, &mut self.cells);
                let unfit = round_scores(arithmetic, scores, &mut self.amounts);
                trailer[OUTSIDE_ENTRIES] += homeless.cast_signed();
                let has_nan =
                    || self.places[..len].iter().map(|place| u64::from(place.is_nan())).sum::<u64>() > 0;
                if unfit > 0 || (homeless > 0 && has_nan()) {
                    self.leave_out(arithmetic, scores, outside, trailer);
                }
            },
        );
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
                Kind::Listed(ref guide) => guide.descend(places, column, &mut self.cells),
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
                trailer[OUTSIDE_ENTRIES] -= i64::from(!place.is_finite());
                (self.cells[entry], self.amounts[entry]) = (outside, 0);
            }
        }
    }
}

/// Returns how many places are no cell. Those get the number `outside`.
#[inline(always)]
fn number_cells(places: &[f64], outside: usize, cells: &mut [usize]) -> u64 {
    let mut homeless = 0u64;
    for (cell, &place) in cells.iter_mut().zip(places) {
        *cell = whole(if place < outside as f64 { place } else { outside as f64 });
        homeless += u64::from(*cell == outside);
    }
    homeless
}

/// Returns how many scores do not fit.
#[inline(always)]
fn round_scores(arithmetic: impl Arithmetic, scores: &[f64], amounts: &mut [i64]) -> u64 {
    let mut unfit = 0u64;
    for (amount, &score) in amounts.iter_mut().zip(scores) {
        *amount = arithmetic.amount(score);
        unfit += u64::from(!arithmetic.fits(score));
    }
    unfit
}
