//! R within the sectors of a folded basis that are their own images.

use super::round::{Round, Rows};
use super::script::{Load, Phase, Script};
use crate::basis::{Basis, COLUMNS, ROWS};
use bytemuck::{Pod, Zeroable};
use std::collections::BTreeMap;

#[derive(Debug)]
pub(crate) struct Reflection {
    /// They fetch the images of this rank's rows from the source to the work buffer.
    pub phases: Vec<Phase>,
    pub sectors: Vec<ReflectedSector>,
    /// The numbers in those sectors.
    pub length: u64,
    /// Per row and per column, its image in the buffer.
    pub hops: Vec<u32>,
}

/// This mirrors `kernels/transfer.cu`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ReflectedSector {
    /// Its first number, counted through these sectors.
    pub first: u64,
    /// Where it starts in the vector and in the buffer, and its rows and columns among the hops.
    pub offsets: [u64; 2],
    pub hops: [u64; 2],
    pub shape: [u32; 2],
}

impl Reflection {
    pub(super) fn new(basis: &Basis, number_bytes: usize) -> (Self, Vec<Load>) {
        let own_images = || basis.sectors.iter().enumerate().filter(|(_, sector)| basis.is_own_image(sector));
        let mut images = [BTreeMap::new(), BTreeMap::new()];
        for ((_, sector), side) in own_images().flat_map(|sector| [(sector, ROWS), (sector, COLUMNS)]) {
            images[side]
                .entry(sector.classes[side])
                .or_insert_with(|| basis.mirror_hops(side, sector.classes[side]));
        }
        let rows = |rank: usize| {
            let classes = images[ROWS].iter();
            Rows::reached(classes.flat_map(|(&class, hops)| {
                hops[basis.rows_of(rank, class)].iter().map(move |&hop| (class, hop))
            }))
        };
        let round = |rank: usize, _| Round::of_rows(basis, &rows(rank), |_| true);
        let Script { phases, loads } = Script::new(basis, number_bytes, 1, round, false);

        let (own_rows, buffer) = (rows(basis.form.ranks.rank()), round(basis.form.ranks.rank(), 0));
        let (mut hops, mut starts) = (vec![], [BTreeMap::new(), BTreeMap::new()]);
        for (&class, images) in &images[ROWS] {
            starts[ROWS].insert(class, hops.len() as u64);
            hops.extend(images[basis.own_rows(class)].iter().map(|&hop| own_rows.renumbered(class, hop)));
        }
        for (&class, images) in &images[COLUMNS] {
            starts[COLUMNS].insert(class, hops.len() as u64);
            hops.extend(images);
        }
        let (mut sectors, mut length) = (vec![], 0);
        for (index, _) in own_images().filter(|&(index, _)| basis.own[index].length() > 0) {
            let own = &basis.own[index];
            sectors.push(ReflectedSector {
                first: length,
                offsets: [own.offset as u64, buffer.sectors[index].offset as u64],
                hops: [ROWS, COLUMNS].map(|side| starts[side][&own.classes[side]]),
                shape: own.shape.map(|size| size as u32),
            });
            length += own.length() as u64;
        }
        (Self { phases, sectors, length, hops }, loads)
    }
}
