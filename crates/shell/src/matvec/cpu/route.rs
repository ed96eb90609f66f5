//! How a pass uses the cache: the shape of its panel, and the order of its sweep.

use super::panel::QUAD;
use crate::basis::Determinant;
use crate::matvec::plan::MatvecPlan;
use crate::matvec::tables::Pass;
use std::ops::Range;

/// SIMD registers of lanes in a batch. More share the cost of finding the pairs, but block fewer of them.
const REGISTERS: usize = 3;
/// The share of a panel for one interval of the sweep. With what it reaches elsewhere, it fills an L2 cache.
const NUMBERS_PER_INTERVAL: usize = 16 << 10;
/// Of each cell's spectators, every so many are sampled to place the intervals.
const SAMPLING: usize = 8;

pub(super) struct Route {
    pub shape: PanelShape,
    /// The sweep: a cell, and some of its spectators.
    pub ranges: Vec<(usize, Range<usize>)>,
    /// Of each strip's sector.
    pub distances: Vec<u32>,
}

/// A panel holds, for each strip and each swept determinant in it, one number per lane.
pub(super) struct PanelShape {
    /// The first entry of each strip, and then the number of entries.
    pub starts: Vec<usize>,
    /// The most lanes in a batch: a whole number of registers and of quads.
    pub lanes: usize,
}

impl PanelShape {
    pub fn new(matvec: &MatvecPlan, pass: &Pass, register: usize) -> Self {
        let mut starts = vec![0];
        for strip in &pass.strips {
            starts.push(starts[starts.len() - 1] + matvec.basis.sectors[strip.sector].shape[pass.sides()[1]]);
        }
        let wanted = REGISTERS * register;
        let count = matvec.schedule.spectators[pass.sides()[0]][pass.lines].count;
        Self { starts, lanes: wanted.min(count).next_multiple_of(QUAD.max(register)) }
    }

    pub fn entries(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    pub fn numbers(&self) -> usize {
        self.entries() * self.lanes
    }
}

/// The sweep as ranges of one cell's spectators, given the determinants of each cell.
///
/// Cell after cell, a panel larger than the cache would be fetched once for every nucleon that can be
/// removed. Spectators with the same high modes reach the same part of the panel whatever their cell,
/// so the sweep takes one interval of determinants from every cell, and then the next.
pub(super) fn sweep_order(shape: &PanelShape, cells: &[&[Determinant]]) -> Vec<(usize, Range<usize>)> {
    let intervals = shape.numbers().div_ceil(NUMBERS_PER_INTERVAL);
    let mut sample: Vec<Determinant> =
        cells.iter().flat_map(|cell| cell.iter().step_by(SAMPLING)).copied().collect();
    sample.sort_unstable();
    let limits = (1..intervals).map(|interval| sample[sample.len() * interval / intervals]);
    let mut ranges = vec![];
    let mut done = vec![0; cells.len()];
    for limit in limits.map(Some).chain([None]) {
        for (cell, determinants) in cells.iter().enumerate() {
            let end =
                limit.map_or(determinants.len(), |limit| determinants.partition_point(|&bits| bits < limit));
            if end > done[cell] {
                ranges.push((cell, done[cell]..end));
                done[cell] = end;
            }
        }
    }
    ranges
}
