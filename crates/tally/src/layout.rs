//! The axes and the accumulator of a tally.

use crate::words::TRAILER;
use crate::{Accumulator, Axis, Error, Result};

pub(crate) const MAX_AXES: usize = 6;
/// 8 TB of sums. A cell's number must be exact in an `f64`.
const MAX_CELLS: u64 = 1 << 40;

/// What a tally is, without its sums. Cells are numbered in row-major order: the last axis runs fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    axes: Vec<Axis>,
    accumulator: Accumulator,
    cells: usize,
}

impl Layout {
    /// A layout of one to six axes and at most 2⁴⁰ cells. It allocates no cells.
    pub fn new(axes: impl IntoIterator<Item = Axis>, accumulator: Accumulator) -> Result<Self> {
        let axes: Vec<_> = axes.into_iter().collect();
        if !(1..=MAX_AXES).contains(&axes.len()) {
            return Err(Error::Layout(format!("a tally has 1 to {MAX_AXES} axes, not {}", axes.len())));
        }
        let cells = axes.iter().fold(1u64, |cells, axis| cells.saturating_mul(axis.bins() as u64));
        if cells > MAX_CELLS.min(usize::MAX as u64 / 16) {
            let shape: Vec<_> = axes.iter().map(Axis::bins).collect();
            return Err(Error::Layout(format!(
                "a tally has at most 2⁴⁰ cells, and the bins {shape:?} make more"
            )));
        }
        Ok(Self { axes, accumulator, cells: cells as usize })
    }

    /// The axes.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// How scores are added up.
    pub fn accumulator(&self) -> Accumulator {
        self.accumulator
    }

    /// The bins of each axis.
    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(Axis::bins).collect()
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.cells
    }

    /// The memory that a tally's sums take, on the host or on a device.
    pub fn bytes(&self) -> u64 {
        8 * self.words() as u64
    }

    pub(crate) fn words(&self) -> usize {
        self.cells + TRAILER
    }

    pub(crate) fn check_same(&self, other: &Self) -> Result<()> {
        let what = if self.axes != other.axes {
            "axes"
        } else if self.accumulator != other.accumulator {
            "accumulators"
        } else {
            return Ok(());
        };
        Err(Error::Mismatch(format!("the two tallies have different {what}")))
    }

    /// The number of entries in arrays of coordinates and of scores with these lengths.
    pub(crate) fn count_entries(&self, coordinates: &[usize], scores: Option<usize>) -> Result<usize> {
        if coordinates.len() != self.axes.len() {
            return Err(Error::Mismatch(format!(
                "the tally takes an array of coordinates for each axis: {}, not {}",
                self.axes.len(),
                coordinates.len()
            )));
        }
        match coordinates.iter().chain(&scores).find(|&&len| len != coordinates[0]) {
            Some(len) => Err(Error::Mismatch(format!(
                "the arrays of a fill must be equally long, but one has {} entries and another {len}",
                coordinates[0]
            ))),
            None => Ok(coordinates[0]),
        }
    }
}
