//! Which rank holds which rows.
//!
//! Each holds an interval of the row determinants, read as numbers, in every class. Its rows so agree in their
//! highest modes, and adding a nucleon to a spectator leads to only a few other ranks.

use super::{Basis, COLUMNS, ROWS, Sector};
use crate::{Error, Result};
use deuteron_runtime::Ranks;
use deuteron_support::parallel;
use std::collections::BTreeMap;
use std::ops::Range;

/// Cuts ascending lists at common values, into parts of about equal weight. Each list has one weight for all its
/// items. Returns, per list, where each part starts and the last ends.
pub(crate) fn cut_evenly<T: Copy + Ord>(lists: &[(Vec<T>, f64)], parts: usize) -> Vec<Vec<usize>> {
    let total: f64 = lists.iter().map(|(items, weight)| items.len() as f64 * weight).sum();
    let items =
        lists.iter().enumerate().flat_map(|(list, (items, _))| items.iter().map(move |&item| (item, list)));
    let mut merged: Vec<_> = items.collect();
    merged.sort();
    let mut cuts = vec![vec![0; parts + 1]; lists.len()];
    let mut before = 0.0;
    for (_, list) in merged {
        let middle = before + lists[list].1 / 2.0;
        cuts[list][1 + (parts - 1).min((middle / total * parts as f64) as usize)] += 1;
        before += lists[list].1;
    }
    cuts.iter_mut().for_each(|cuts| (0..parts).for_each(|part| cuts[part + 1] += cuts[part]));
    cuts
}

/// Gives sectors their offsets, one after another, and returns their length.
pub(crate) fn line_up(sectors: &mut [Sector]) -> usize {
    sectors.iter_mut().fold(0, |offset, sector| {
        sector.offset = offset;
        offset + sector.length()
    })
}

impl Basis {
    pub(super) fn share_out(&mut self) {
        let graph = &self.graphs[ROWS];
        let ranks = self.layout.ranks.count();
        let mut columns = BTreeMap::<usize, usize>::new();
        self.sectors
            .iter()
            .for_each(|sector| *columns.entry(sector.classes[ROWS]).or_default() += sector.shape[COLUMNS]);
        let cuts = if ranks == 1 {
            columns.keys().map(|&class| vec![0, graph.len(class)]).collect()
        } else {
            let lists =
                parallel::map(&columns, |(&class, &columns)| (graph.determinants(class), columns as f64));
            cut_evenly(&lists, ranks)
        };
        self.row_cuts = columns.keys().copied().zip(cuts).collect();
        self.lengths = (0..ranks)
            .map(|rank| {
                columns.iter().map(|(&class, columns)| self.rows_of(rank, class).len() * columns).sum()
            })
            .collect();
        self.own = self.sectors_of(self.layout.ranks.rank());
    }

    pub fn check_same_ranks(&self, other: &Self) -> Result<()> {
        let [own, theirs] =
            [self, other].map(|basis| (basis.layout.ranks.rank(), basis.layout.ranks.count()));
        if own == theirs {
            return Ok(());
        }
        Err(Error::mismatch(format!(
            "states held by {} ranks cannot be used with those of {}",
            own.1, theirs.1
        )))
    }

    /// The rows of a class that a rank holds.
    pub fn rows_of(&self, rank: usize, class: usize) -> Range<usize> {
        let cuts = &self.row_cuts[&class];
        cuts[rank]..cuts[rank + 1]
    }

    pub fn own_rows(&self, class: usize) -> Range<usize> {
        self.rows_of(self.layout.ranks.rank(), class)
    }

    pub fn rank_of(&self, class: usize, row: usize) -> usize {
        self.row_cuts[&class].partition_point(|&cut| cut <= row) - 1
    }

    /// The part of each sector that a rank holds, and where.
    pub fn sectors_of(&self, rank: usize) -> Vec<Sector> {
        let mut sectors = self.sectors.clone();
        sectors
            .iter_mut()
            .for_each(|sector| sector.shape[ROWS] = self.rows_of(rank, sector.classes[ROWS]).len());
        line_up(&mut sectors);
        sectors
    }

    /// The most that any rank holds.
    pub fn longest(&self) -> usize {
        self.lengths.iter().copied().max().unwrap_or(0)
    }
}

/// A basis of whose vectors each rank holds a part.
pub(crate) trait Shared: Send + Sync {
    fn ranks(&self) -> &Ranks;

    /// The numbers in a whole vector.
    fn dimension(&self) -> usize;

    /// Those that this rank holds.
    fn length(&self) -> usize;

    /// Where one of those is in the whole vector. They keep its order.
    fn position_in_whole(&self, position: usize) -> usize;
}

impl Shared for Basis {
    fn ranks(&self) -> &Ranks {
        &self.layout.ranks
    }

    fn dimension(&self) -> usize {
        self.dimension
    }

    fn length(&self) -> usize {
        self.lengths[self.layout.ranks.rank()]
    }

    fn position_in_whole(&self, position: usize) -> usize {
        let index = self.own.partition_point(|sector| sector.offset <= position) - 1;
        let own = &self.own[index];
        let whole = &self.sectors[index];
        whole.offset + self.own_rows(own.classes[ROWS]).start * own.shape[COLUMNS] + position - own.offset
    }
}
