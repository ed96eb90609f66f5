//! What a rank holds in its buffer for one round, and whose it is.

use crate::basis::{Basis, COLUMNS, ROWS, Sector, line_up};
use rustc_hash::FxHashMap;
use std::ops::Range;

pub(super) struct Round {
    /// The part of each sector that is in the buffer.
    pub sectors: Vec<Sector>,
    pub length: usize,
    /// By sector and row.
    pub parts: Vec<Part>,
}

/// Consecutive rows of a sector from one rank.
pub(super) struct Part {
    pub rank: usize,
    pub sector: usize,
    /// Counted among that rank's rows.
    pub rows: Range<usize>,
    pub first_column: usize,
    pub first_row_in_buffer: usize,
}

impl Round {
    /// `wanted` gives the runs of rows and the columns of each sector that is needed.
    pub fn new<R: IntoIterator<Item = Range<usize>>>(
        basis: &Basis,
        wanted: impl Fn(usize) -> Option<(R, Range<usize>)>,
    ) -> Self {
        let (mut sectors, mut parts) = (basis.sectors.clone(), vec![]);
        for (index, sector) in sectors.iter_mut().enumerate() {
            sector.shape[ROWS] = 0;
            let Some((runs, columns)) = wanted(index) else { continue };
            sector.shape[COLUMNS] = columns.len();
            for mut run in runs {
                while !run.is_empty() {
                    let rank = basis.rank_of(sector.classes[ROWS], run.start);
                    let held = basis.rows_of(rank, sector.classes[ROWS]);
                    let rows = run.start - held.start..run.end.min(held.end) - held.start;
                    let first_row_in_buffer = sector.shape[ROWS];
                    (run.start, sector.shape[ROWS]) =
                        (run.start + rows.len(), first_row_in_buffer + rows.len());
                    parts.push(Part {
                        rank,
                        sector: index,
                        rows,
                        first_column: columns.start,
                        first_row_in_buffer,
                    });
                }
            }
        }
        Self { length: line_up(&mut sectors), sectors, parts }
    }

    /// Whole rows, of the sectors that are `used`.
    pub fn of_rows(basis: &Basis, rows: &Rows, used: impl Fn(usize) -> bool) -> Self {
        Self::new(basis, |index| {
            let sector = &basis.sectors[index];
            let runs =
                rows.0.get(&sector.classes[ROWS]).filter(|_| used(index))?.chunk_by(|a, b| a + 1 == *b);
            Some((runs.map(|run| run[0] as usize..run[0] as usize + run.len()), 0..sector.shape[COLUMNS]))
        })
    }
}

/// Some rows of each class, ascending.
pub(super) struct Rows(FxHashMap<usize, Vec<u32>>);

impl Rows {
    /// Those that hops reach, each in its class.
    pub fn reached(hops: impl Iterator<Item = (usize, u32)>) -> Self {
        let mut rows = FxHashMap::<_, Vec<_>>::default();
        hops.for_each(|(class, hop)| rows.entry(class).or_default().push(hop / 2));
        for rows in rows.values_mut() {
            rows.sort_unstable();
            rows.dedup();
        }
        Self(rows)
    }

    /// The same hop, counted among these rows.
    pub fn renumbered(&self, class: usize, hop: u32) -> u32 {
        2 * self.0[&class].partition_point(|&row| row < hop / 2) as u32 + hop % 2
    }
}
