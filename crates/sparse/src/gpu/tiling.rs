//! Cuts a matrix into tiles of equal size, one for each thread block. See `kernels/tile.h`.

use super::THREADS;
use crate::{Pattern, Result};
use bytemuck::{Pod, Zeroable};
use deuteron_runtime::{Buffer, Grid, Stream};

/// The shared memory of a tile. Eight of them leave an H100's multiprocessor 60 KB of L1 cache for x.
const TILE_BYTES: usize = 23_400;
/// The copy of a tile's values starts on a cache line.
pub(super) const LINE_BYTES: usize = 128;
const MOST_ROWS: usize = 512;
const WHOLE_ROWS: u32 = u32::MAX;
/// What a buffer has to spare, because tiles are copied 16 bytes at a time.
pub(super) const SPARE_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Tile {
    first_block: u64,
    first_row: u32,
    piece: u32,
}

/// Both lists end with an entry that only marks the end of the one before.
#[derive(Debug, Default)]
struct Cuts {
    tiles: Vec<Tile>,
    /// The row, and its first piece.
    long_rows: Vec<[u32; 2]>,
    ends: Vec<u16>,
    first_tiles: Vec<usize>,
    pieces: usize,
    most_rows: usize,
    most_blocks: usize,
}

impl Cuts {
    fn new(offsets: &[usize], starts: &[usize], capacity: usize) -> Self {
        let rows = offsets.len() - 1;
        let mut cuts =
            Self { ends: vec![0; rows + SPARE_BYTES / 2], first_tiles: vec![0], ..Self::default() };
        for part in starts.windows(2) {
            cuts.cut(&offsets[..=part[1]], part[0], capacity);
            cuts.first_tiles.push(cuts.tiles.len());
        }
        cuts.push(offsets[rows], 0, rows, WHOLE_ROWS);
        cuts.long_rows.push([rows as u32, cuts.pieces as u32]);
        cuts
    }

    /// Adds the tiles of the rows from this one on.
    fn cut(&mut self, offsets: &[usize], mut row: usize, capacity: usize) {
        while row + 1 < offsets.len() {
            let first = offsets[row];
            let whole =
                offsets[row + 1..].iter().take(MOST_ROWS).take_while(|&&end| end - first <= capacity).count();
            if whole > 0 {
                self.push(first, offsets[row + whole] - first, row, WHOLE_ROWS);
                (row..row + whole).for_each(|row| self.ends[row] = (offsets[row + 1] - first) as u16);
            } else {
                let length = offsets[row + 1] - first;
                let size = length.div_ceil(length.div_ceil(capacity));
                self.long_rows.push([row as u32, self.pieces as u32]);
                for done in (0..length).step_by(size) {
                    self.push(first + done, size, row, self.pieces as u32);
                    self.pieces += 1;
                }
            }
            self.most_rows = self.most_rows.max(whole);
            row += whole.max(1);
        }
    }

    fn push(&mut self, first_block: usize, blocks: usize, first_row: usize, piece: u32) {
        self.tiles.push(Tile { first_block: first_block as u64, first_row: first_row as u32, piece });
        self.most_blocks = self.most_blocks.max(blocks);
    }
}

#[derive(Debug)]
pub(super) struct Tiling {
    pub tiles: Buffer<Tile>,
    pub long_rows: Buffer<[u32; 2]>,
    pub ends: Buffer<u16>,
    /// The first tile of each part, and the end.
    pub first_tiles: Vec<usize>,
    pub pieces: usize,
    pub shared_bytes: usize,
}

impl Tiling {
    /// No tile crosses from one part of the rows to the next. `starts` has their first rows, and the end.
    pub fn new<T>(stream: &Stream, pattern: &Pattern, starts: &[usize]) -> Result<Self> {
        let block_bytes = pattern.block().area() * size_of::<T>() + 4;
        let Cuts { tiles, long_rows, ends, first_tiles, pieces, most_rows, most_blocks } =
            Cuts::new(pattern.offsets(), starts, (TILE_BYTES / block_bytes).max(1));
        // Each of a tile's three arrays may be widened at both ends.
        let shared_bytes = most_blocks * block_bytes + 2 * most_rows + LINE_BYTES + 5 * SPARE_BYTES;
        Ok(Self {
            tiles: stream.buffer_from(&tiles)?,
            long_rows: stream.buffer_from(&long_rows)?,
            ends: stream.buffer_from(&ends)?,
            first_tiles,
            pieces,
            shared_bytes,
        })
    }

    /// A thread block for each tile.
    pub fn grid(&self) -> Grid {
        Grid::new(self.tiles.len() - 1, THREADS).shared_bytes(self.shared_bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_past_32_bits_are_kept_and_long_rows_are_cut_evenly() {
        let far = 5 << 30;
        let cuts = Cuts::new(&[far, far + 3, far + 3, far + 10, far + 31, far + 32], &[0, 5], 10);
        let tiles: Vec<_> = cuts
            .tiles
            .iter()
            .map(|tile| (tile.first_block - far as u64, tile.first_row, tile.piece))
            .collect();
        let whole = WHOLE_ROWS;
        assert_eq!(
            tiles,
            [(0, 0, whole), (10, 3, 0), (17, 3, 1), (24, 3, 2), (31, 4, whole), (32, 5, whole)]
        );
        assert_eq!((&cuts.ends[..5], cuts.long_rows), (&[3, 3, 10, 0, 1][..], vec![[3, 0], [5, 3]]));
    }
}
