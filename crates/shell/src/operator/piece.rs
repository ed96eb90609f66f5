//! A part of a product that a device does in one go.

use crate::basis::Sector;

/// Some lanes of some passes, between two buffers that hold what these reach.
///
/// A pass that moves only one side finds its lanes as the rows or the columns of the buffers' sectors.
/// What a pass sweeps is always there in full.
#[derive(Debug)]
pub(crate) struct Piece {
    /// Per sector of the basis, its part in the buffers, which may be empty. They follow each other.
    pub sectors: Vec<Sector>,
    /// Per pass.
    pub lanes: Vec<Lanes>,
}

/// Consecutive spectators of one class, or none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lanes {
    pub count: usize,
    /// Where their hops start in their side's table.
    pub hops: usize,
}

impl Piece {
    /// The numbers in each buffer.
    pub fn length(&self) -> usize {
        self.sectors.last().map_or(0, |last| last.offset + last.length())
    }
}
