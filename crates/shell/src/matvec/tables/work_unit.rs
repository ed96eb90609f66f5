//! A part of a product that a device does in one go.

use super::{BroadCell, Moving, Schedule};
use crate::basis::Sector;

/// The share of y += H·x that a device computes between two exchanges with other ranks. On one rank it is the whole
/// product. It takes some lines of each pass, and reads and adds to buffers that hold the coefficients which they reach.
///
/// A pass that moves only one side finds its lines as the rows or the columns of the buffers' sectors.
/// What a pass sweeps is always there in full.
#[derive(Debug)]
pub(crate) struct WorkUnit {
    /// Per sector of the basis, its part in the buffers, which may be empty. They follow each other.
    pub sectors: Vec<Sector>,
    /// For each pass of the schedule, the lines that it takes.
    pub lines: Vec<Lines>,
}

/// Consecutive spectators of one class, or none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lines {
    pub count: usize,
    /// Where their jumps start in their side's table.
    pub jumps: usize,
}

/// The spectators of a broad cell that a work unit takes. All comes once for the rows and once for the columns.
#[derive(Clone, Copy)]
pub(crate) struct Portion {
    pub counts: [usize; 2],
    /// Where their jumps start, and how many each spectator has. With none, it is the row or the column itself.
    pub jumps: [usize; 2],
    pub slots: [usize; 2],
    /// Whether it moves both sides, and so takes the row jumps of the vector's signature.
    pub is_two_sided: bool,
}

impl WorkUnit {
    pub fn portion(&self, schedule: &Schedule, cell: &BroadCell) -> Portion {
        let pass = &schedule.passes[cell.pass];
        let lines = self.lines[cell.pass];
        let [line_side, swept_side] = pass.sides();
        let swept = &schedule.spectators[swept_side][cell.swept];
        let is_two_sided = pass.moving == Moving::Both;
        let line_slots =
            if is_two_sided { schedule.spectators[line_side][pass.lines].slots.len() } else { 0 };
        Portion {
            counts: pass.moving.sides_of([lines.count, swept.count]),
            jumps: pass.moving.sides_of([lines.jumps, swept.offset]),
            slots: pass.moving.sides_of([line_slots, swept.slots.len()]),
            is_two_sided,
        }
    }

    /// The numbers in each buffer.
    pub fn length(&self) -> usize {
        self.sectors.last().map_or(0, |last| last.offset + last.length())
    }
}
