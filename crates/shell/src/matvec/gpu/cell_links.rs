//! The links of one cell, as `kernels/two_sided.cu` lists them.

use super::tiles::{FAMILY, Tiling};
use crate::basis::{COLUMNS, ROWS, narrow};
use crate::matvec::plan::MatvecPlan;
use crate::matvec::tables::{BLOCKED, Cell, Link, Pass, WorkUnit};
use bytemuck::{Pod, Zeroable};
use deuteron_runtime::kernel_struct;

/// A warp lists the links to merge in one step: two families of four rows each.
const MOST_MERGED: usize = 32;
const FAMILY_ROWS: usize = 4;

kernel_struct! {
    #[derive(Clone, Copy, Pod, Zeroable)]
    pub(super) struct TwoSidedLink {
        sector_offset: u64,
        columns: u32,
        pair: u32,
        row_slot: u32,
        /// Where its jumps or merges are in a tile, in bytes.
        in_tile: u32,
        /// Of its sector, and 1 if it leads to that by an image.
        distance: u32,
        rotated: u32,
    }
}

pub(super) struct CellLinks {
    /// Outputs to merge, as [family][row][slot]. A missing row or pair is `BLOCKED`.
    pub merged: Vec<TwoSidedLink>,
    /// Every link, as an input. Those of one row are together, because they share sectors.
    pub all: Vec<TwoSidedLink>,
    /// From here on they are also the outputs that are not merged.
    pub first_direct: usize,
}

impl CellLinks {
    pub fn new(matvec: &MatvecPlan, unit: &WorkUnit, pass: &Pass, cell: &Cell, tiling: &Tiling) -> Self {
        let on_device = |link: &Link| {
            let strip = pass.strips[link.strip as usize];
            let sector = &unit.sectors[strip.sector];
            TwoSidedLink {
                sector_offset: sector.offset as u64,
                columns: narrow(sector.shape[COLUMNS]),
                pair: link.pair,
                row_slot: narrow(strip.slot),
                in_tile: narrow(tiling.of_slot(link.slot as usize)),
                distance: matvec.distance(&strip),
                rotated: matvec.schedule.spectators[ROWS][pass.lines].slots[strip.slot].rotated.into(),
            }
        };
        let no_row = TwoSidedLink { row_slot: BLOCKED, ..Zeroable::zeroed() };
        let mut merged = vec![];
        let mut all = vec![];
        let mut direct = cell.links.clone();
        direct.sort_by_key(|link| link.strip);
        for (family, slots) in tiling.families.iter().enumerate() {
            let place = |link: &Link| slots.iter().position(|&slot| slot == link.slot as usize);
            if merged.len() == MOST_MERGED || direct.iter().all(|link| place(link).is_none()) {
                continue;
            }
            let in_tile = narrow(tiling.of_family(family));
            for _ in 0..FAMILY_ROWS {
                let first = direct.iter().copied().find(|link| place(link).is_some());
                let mut row =
                    [TwoSidedLink { pair: BLOCKED, in_tile, ..first.as_ref().map_or(no_row, on_device) };
                        FAMILY];
                direct.retain(|link| {
                    let in_row = first.is_some_and(|first| first.strip == link.strip);
                    let Some(place) = place(link).filter(|_| in_row) else { return true };
                    row[place].pair = link.pair;
                    all.push(on_device(link));
                    false
                });
                merged.extend(row);
            }
        }
        let first_direct = all.len();
        all.extend(direct.iter().map(on_device));
        Self { merged, all, first_direct }
    }
}
