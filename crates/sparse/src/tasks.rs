//! Shares rows among threads.

use rayon::prelude::*;
use std::ops::Range;

/// Fewer multiply-adds than this are not worth handing to another thread.
pub(crate) const LEAST_WORK: usize = 1 << 15;

/// Cuts rows into ranges of equal work, several for each thread. `work_before(row)` is that of all earlier
/// rows.
pub(crate) fn balanced(rows: usize, work_before: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    let (total, threads) = (work_before(rows), rayon::current_num_threads());
    let count = if threads == 1 { 1 } else { (total / LEAST_WORK).clamp(1, 8 * threads) };
    let mut start = 0;
    let range = |task: usize| {
        let (mut end, mut bound) = (if task == count { rows } else { start }, rows);
        while end < bound {
            let middle = end.midpoint(bound);
            (end, bound) =
                if work_before(middle) < total / count * task { (middle + 1, bound) } else { (end, middle) };
        }
        std::mem::replace(&mut start, end)..end
    };
    (1..=count).map(range).filter(|range| !range.is_empty()).collect()
}

/// Runs `work` on each of the consecutive ranges with its part of `output`, where a row starts at
/// `start_of(row)`, or else at the end.
pub(crate) fn for_each<T: Send>(
    ranges: &[Range<usize>],
    mut output: &mut [T],
    start_of: impl Fn(usize) -> usize,
    work: &(dyn Fn(Range<usize>, &mut [T]) + Sync),
) {
    let part = |range: &Range<usize>| {
        let length = (start_of(range.end) - start_of(range.start)).min(output.len());
        (range.clone(), output.split_off_mut(..length).unwrap_or_default())
    };
    ranges.iter().map(part).collect::<Vec<_>>().into_par_iter().for_each(|(range, part)| work(range, part));
}
