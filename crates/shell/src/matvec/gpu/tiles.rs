//! The column spectators of `kernels/two_sided.cu`, in tiles that a warp reads in unison.
//!
//! A tile has its jumps as [slot][line g][g, g + 8, …], after one slot that is blocked, and then the
//! [`Merge`]s of each family. For `kernels/two_sided_portable.cu` they are [slot][line].

use crate::matvec::tables::{BLOCKED, Spectators};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The most slots of a family.
pub(super) const FAMILY: usize = 4;
/// Neighbouring spectators differ in about so many of the lowest modes.
const LOW_MODES: usize = 8;

/// How all tiles of a product are laid out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Format {
    /// Whether a tile has 32 spectators rather than 16, and merges.
    pub long: bool,
    /// Whether it has 32, in their own order, and no merges.
    pub portable: bool,
    /// Whether a jump fits 16 bits.
    pub narrow: bool,
}

/// One column that the slots of a family reach from a tile. They come 32 at a time.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Merge {
    /// Its index plus 1, or 0 for padding. The highest bit says that 32 more follow.
    column: u32,
    /// Per slot, 0 if no line leads there. Or else the line, plus 0x40, plus 0x80 for a minus sign.
    lines: [u8; FAMILY],
}

/// The tiles of one class.
pub(super) struct Tiling {
    format: Format,
    /// Its first byte among those of all classes.
    pub start: usize,
    pub count: usize,
    slots: usize,
    /// Slots that add a low mode and lead to the same class. From one tile they reach much the same columns,
    /// each with gaps, so their outputs are merged before the atomics.
    pub families: Vec<Vec<usize>>,
}

impl Format {
    /// Spectators in a tile.
    pub fn lines(self) -> usize {
        if self.long || self.portable { 32 } else { 16 }
    }

    fn slot_bytes(self) -> usize {
        self.lines() * if self.narrow { 2 } else { 4 }
    }

    fn family_bytes(self) -> usize {
        self.lines() * FAMILY * size_of::<Merge>()
    }
}

impl Tiling {
    pub fn new(class: &Spectators, format: Format, start: usize, smallest_family: usize) -> Self {
        let mut by_class = BTreeMap::<_, Vec<_>>::new();
        for (index, slot) in class.slots.iter().enumerate() {
            if format.long && slot.steps().all(|(mode, _)| mode < LOW_MODES) {
                by_class.entry((slot.reached, slot.rotated)).or_default().push(index);
            }
        }
        let families = by_class.values().flat_map(|slots| slots.chunks(FAMILY));
        let families = families.filter(|slots| slots.len() >= smallest_family).map(<[_]>::to_vec).collect();
        Self {
            format,
            start,
            count: class.count.div_ceil(format.lines()),
            slots: class.slots.len(),
            families,
        }
    }

    /// Where the jumps of a slot are in a tile, in bytes.
    pub fn of_slot(&self, slot: usize) -> usize {
        (1 + slot) * self.format.slot_bytes()
    }

    pub fn of_family(&self, family: usize) -> usize {
        self.of_slot(self.slots) + family * self.format.family_bytes()
    }

    pub fn tile_bytes(&self) -> usize {
        self.of_family(self.families.len())
    }

    pub fn end(&self) -> usize {
        self.start + self.count * self.tile_bytes()
    }

    /// Writes the tiles over zeros, from the jumps of the class.
    pub fn fill(&self, jumps: &[u32], tiles: &mut [u32]) {
        let jumps = jumps.par_chunks(self.format.lines() * self.slots);
        tiles.par_chunks_mut(self.tile_bytes() / 4).zip(jumps).with_min_len(16).for_each(|(tile, jumps)| {
            for (line, jumps) in jumps.chunks(self.slots).enumerate() {
                let Format { narrow, portable, .. } = self.format;
                let place = if portable { line } else { line % 8 * (self.format.lines() / 8) + line / 8 };
                for (slot, &jump) in jumps.iter().enumerate().filter(|&(_, &jump)| jump != BLOCKED) {
                    // With the index plus 1, so that 0 is blocked. An upper half has its sign at the top.
                    let words = &mut tile[self.of_slot(slot) / 4..];
                    let jump = jump + 2;
                    match (narrow, place % 2) {
                        (false, _) => words[place] = jump,
                        (true, half) if portable => words[place / 2] |= jump << (16 * half),
                        (true, 0) => words[place / 2] |= jump,
                        (true, _) => words[place / 2] |= (jump / 2) << 16 | jump << 31,
                    }
                }
            }
            for (index, family) in self.families.iter().enumerate() {
                let merges = &mut tile[self.of_family(index) / 4..self.of_family(index + 1) / 4];
                self.merge(jumps, family, bytemuck::cast_slice_mut(merges));
            }
        });
    }

    fn merge(&self, jumps: &[u32], family: &[usize], merges: &mut [Merge]) {
        let mut reached = vec![];
        for (line, jumps) in jumps.chunks(self.slots).enumerate() {
            let open =
                family.iter().map(|&slot| jumps[slot]).enumerate().filter(|&(_, jump)| jump != BLOCKED);
            reached.extend(open.map(|(slot, jump)| (jump / 2, slot, line as u8 | 0x40 | (jump as u8) << 7)));
        }
        reached.sort_unstable();
        let mut count = 0usize;
        for (merge, same) in merges.iter_mut().zip(reached.chunk_by(|a, b| a.0 == b.0)) {
            merge.column = same[0].0 + 1;
            same.iter().for_each(|&(_, slot, line)| merge.lines[slot] = line);
            count += 1;
        }
        merges[..count.saturating_sub(1) / 32 * 32].iter_mut().for_each(|merge| merge.column |= 1 << 31);
    }
}
