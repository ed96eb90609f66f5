//! The sequence in which block rows are eliminated, and which of them can go at once.

use super::Ordering;
use crate::Pattern;
use rayon::prelude::*;

/// Rows that find all colours taken share this one, and may be coupled.
const LAST_COLOUR: u32 = u64::BITS;
/// A colour has about so many numbers, which a GPU takes far longer to read than to start on.
const COLOUR_NUMBERS: usize = 1 << 23;

pub(super) struct Sequence {
    /// The block rows in the order of their elimination.
    pub rows: Vec<u32>,
    /// Where each colour starts, and the end, if no two rows of a colour are coupled in A.
    pub colours: Option<Vec<usize>>,
}

/// The `deferred` rows come last.
pub(super) fn sequence(pattern: &Pattern, ordering: Ordering, deferred: &[u32]) -> Sequence {
    let mut keys = match ordering {
        Ordering::Natural => vec![0; pattern.frame().block_rows()],
        Ordering::Coloured => colours(pattern),
    };
    // Only a pattern that is not symmetric, or has run out of colours, fails this.
    let is_alone = |row: usize| {
        pattern.columns_of(row).iter().all(|&j| j as usize == row || keys[j as usize] != keys[row])
    };
    let are_independent = (0..keys.len()).into_par_iter().with_min_len(1024).all(is_alone);
    deferred.iter().for_each(|&row| keys[row as usize] += LAST_COLOUR + 1);
    let (mut starts, rows) = sorted_by(&keys);
    starts.dedup();
    Sequence { rows, colours: are_independent.then_some(starts) }
}

/// Deals the wavefronts of the natural order out to the colours in turn. Most coupled rows then keep their order,
/// so the factors are far better than with the fewest colours. A row whose colour an earlier neighbour has takes the next
/// one that is free.
fn colours(pattern: &Pattern) -> Vec<u32> {
    let rows = pattern.frame().block_rows();
    let cycle = (pattern.block_count() * pattern.block().area() / COLOUR_NUMBERS).clamp(8, 48) as u32;
    let mut colours = vec![0; rows];
    // One past the wavefront of each earlier row.
    let mut depths = vec![0u32; rows];
    for row in 0..rows {
        let mut taken = 0u64;
        let mut wavefront = 0;
        for &column in pattern.columns_of(row).iter().take_while(|&&column| (column as usize) < row) {
            taken |= 1u64.unbounded_shl(colours[column as usize]);
            wavefront = wavefront.max(depths[column as usize]);
        }
        let free = !taken;
        let free_from_own = free & u64::MAX << (wavefront % cycle);
        colours[row] = if free_from_own == 0 { free } else { free_from_own }.trailing_zeros();
        depths[row] = wavefront + 1;
    }
    colours
}

/// The wavefront of each row: one past the last wavefront of the earlier rows to which it is coupled, in
/// either direction. So the solve with L can take the wavefronts forwards, and that with U backwards.
pub(super) fn wavefronts<'a>(sequence: &[u32], columns_of: impl Fn(usize) -> &'a [u32]) -> Vec<u32> {
    // The least wavefront that a row can have, or one past its own once that is known.
    let mut bounds = vec![0; sequence.len()];
    let mut is_done = vec![false; sequence.len()];
    for &row in sequence {
        let row = row as usize;
        let columns = columns_of(row).iter().map(|&column| column as usize);
        let of_earlier = columns.clone().map(|column| if is_done[column] { bounds[column] } else { 0 });
        let next = 1 + of_earlier.fold(bounds[row], u32::max);
        for column in columns.filter(|&column| !is_done[column]) {
            bounds[column] = bounds[column].max(next);
        }
        bounds[row] = next;
        is_done[row] = true;
    }
    bounds.into_iter().map(|next| next - 1).collect()
}

/// Sorts the rows by small keys, stably. It gives where each key starts, with the end, and the rows.
pub(super) fn sorted_by(keys: &[u32]) -> (Vec<usize>, Vec<u32>) {
    let mut starts = vec![0; keys.iter().max().map_or(1, |&last| last as usize + 2)];
    keys.iter().for_each(|&key| starts[key as usize] += 1);
    crate::pattern::accumulate(&mut starts);
    let mut rows = vec![0; keys.len()];
    for (row, &key) in keys.iter().enumerate().rev() {
        starts[key as usize] -= 1;
        rows[starts[key as usize]] = row as u32;
    }
    (starts, rows)
}

/// The place of each row in a sequence.
pub(super) fn places(sequence: &[u32]) -> Vec<u32> {
    let mut places = vec![0; sequence.len()];
    (0..).zip(sequence).for_each(|(place, &row)| places[row as usize] = place);
    places
}
