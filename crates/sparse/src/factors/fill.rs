//! The pattern of ILU(k): the elimination of A, carried out on levels of fill in place of numbers.

use super::ordering::places;
use crate::{Pattern, Result, memory};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const ABSENT: u32 = u32::MAX;

/// The blocks of the factors beside the diagonal, with rows and columns numbered as in A.
pub(super) struct Filled {
    /// The place of each row in the sequence of elimination, which is how the rows are stored.
    places: Vec<u32>,
    offsets: Vec<usize>,
    columns: Vec<u32>,
}

impl Filled {
    /// Gives nothing once it has more than `most_blocks`, or has taken 64 updates for each of those.
    pub fn new(pattern: &Pattern, sequence: &[u32], fill: usize, most_blocks: usize) -> Result<Option<Self>> {
        let fill = fill.min(ABSENT as usize / 2) as u32;
        let mut filled = Self { places: places(sequence), offsets: vec![0], columns: vec![] };
        // The level and the place of each block of U, with each row sorted by level.
        let mut upper: Vec<(u32, u32)> = vec![];
        let mut upper_offsets = vec![0];
        let mut row =
            Row { own: 0, levels: vec![ABSENT; sequence.len()], listed: vec![], waiting: [].into() };
        let mut updates = 0;
        let mut checked_blocks = pattern.block_count();
        for (own, &original) in (0..).zip(sequence) {
            row.own = own;
            pattern.columns_of(original as usize).iter().for_each(|&j| row.add(filled.places[j as usize], 0));
            while let Some(Reverse(pivot)) = row.waiting.pop() {
                let level = row.levels[pivot as usize];
                let of_pivot = &upper[upper_offsets[pivot as usize]..upper_offsets[pivot as usize + 1]];
                for &(other, place) in of_pivot.iter().take_while(|block| level + block.0 < fill) {
                    row.add(place, level + other + 1);
                    updates += 1;
                }
            }
            for place in row.listed.drain(..) {
                let level = std::mem::replace(&mut row.levels[place as usize], ABSENT);
                filled.columns.push(sequence[place as usize]);
                if place > own {
                    upper.push((level, place));
                }
            }
            upper[upper_offsets[own as usize]..].sort_unstable();
            upper_offsets.push(upper.len());
            let blocks = filled.columns.len();
            filled.offsets.push(blocks);
            if blocks.max(updates / 64) > most_blocks {
                return Ok(None);
            }
            if blocks > checked_blocks {
                checked_blocks = 2 * blocks;
                // These lists as they double, and the values to come.
                memory::check("the factors", blocks as u128 * (16 + 4 * pattern.block().area() as u128))?;
            }
        }
        Ok(Some(filled))
    }

    /// In no particular order.
    pub fn columns_of(&self, row: usize) -> &[u32] {
        let place = self.places[row] as usize;
        &self.columns[self.offsets[place]..self.offsets[place + 1]]
    }
}

/// The row that is being eliminated. Its blocks go by their places in the sequence.
struct Row {
    own: u32,
    levels: Vec<u32>,
    listed: Vec<u32>,
    /// The blocks of L that have not been eliminated yet.
    waiting: BinaryHeap<Reverse<u32>>,
}

impl Row {
    #[inline]
    fn add(&mut self, place: u32, level: u32) {
        if place == self.own {
            return;
        }
        let known = &mut self.levels[place as usize];
        if *known == ABSENT {
            self.listed.push(place);
            if place < self.own {
                self.waiting.push(Reverse(place));
            }
        }
        *known = level.min(*known);
    }
}
