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

/// A rectangle of a sector from one rank.
pub(super) struct Part {
    pub rank: usize,
    pub sector: usize,
    /// Counted among that rank's rows.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// Its first row and column within the buffer's part of the sector.
    pub corner: [usize; 2],
}

impl Round {
    /// `wanted` gives the runs of rows and of columns of each sector that is needed.
    pub fn new(basis: &Basis, wanted: impl Fn(usize) -> Option<[Vec<Range<usize>>; 2]>) -> Self {
        let (mut sectors, mut parts) = (basis.sectors.clone(), vec![]);
        for (index, sector) in sectors.iter_mut().enumerate() {
            sector.shape[ROWS] = 0;
            let Some([row_runs, column_runs]) = wanted(index) else { continue };
            for mut run in row_runs {
                while !run.is_empty() {
                    let rank = basis.rank_of(sector.classes[ROWS], run.start);
                    let held = basis.rows_of(rank, sector.classes[ROWS]);
                    let rows = run.start - held.start..run.end.min(held.end) - held.start;
                    sector.shape[COLUMNS] = 0;
                    for columns in column_runs.iter().cloned() {
                        let corner = sector.shape;
                        sector.shape[COLUMNS] += columns.len();
                        parts.push(Part { rank, sector: index, rows: rows.clone(), columns, corner });
                    }
                    run.start += rows.len();
                    sector.shape[ROWS] += rows.len();
                }
            }
        }
        Self { length: line_up(&mut sectors), sectors, parts }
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

    /// Those of one class, as runs of neighbours.
    pub fn runs(&self, class: usize) -> Option<Vec<Range<usize>>> {
        let runs = self.0.get(&class)?.chunk_by(|a, b| a + 1 == *b);
        Some(runs.map(|run| run[0] as usize..run[0] as usize + run.len()).collect())
    }

    /// The same hop, counted among these rows.
    pub fn renumbered(&self, class: usize, hop: u32) -> u32 {
        2 * self.0[&class].partition_point(|&row| row < hop / 2) as u32 + hop % 2
    }
}
