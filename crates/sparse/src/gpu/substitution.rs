//! A triangular solve on a device, wavefront by wavefront, with the tiles of the product.

use super::tiling::Tiling;
use super::{DeviceMatrix, Recipe, THREADS};
use crate::{Pattern, Result, Scalar};
use deuteron_runtime::{Grid, Stream, View};
use std::ops::Range;

/// A launch costs about as much as so many tiles in turn.
const MOST_IN_TURN: usize = 2;

#[derive(Debug)]
struct Launch {
    tiles: Range<usize>,
    /// Whether one thread block takes the tiles of several narrow wavefronts in turn.
    is_serial: bool,
}

#[derive(Debug)]
pub(crate) struct Substitution {
    tiling: Tiling,
    launches: Vec<Launch>,
    is_backward: bool,
}

impl Substitution {
    /// For a strictly triangular pattern whose wavefronts start at these rows.
    pub fn new<T>(stream: &Stream, pattern: &Pattern, starts: &[usize], is_backward: bool) -> Result<Self> {
        let tiling = Tiling::new::<T>(stream, pattern, starts)?;
        let mut launches: Vec<Launch> = vec![];
        for (rows, tiles) in starts.windows(2).zip(tiling.first_tiles.windows(2)) {
            let is_serial = tiles[1] - tiles[0] <= MOST_IN_TURN;
            let is_empty = pattern.offsets()[rows[0]] == pattern.offsets()[rows[1]];
            match launches.last_mut() {
                _ if is_empty => {}
                Some(last) if is_serial && last.is_serial && last.tiles.end == tiles[0] => {
                    last.tiles.end = tiles[1];
                }
                _ => launches.push(Launch { tiles: tiles[0]..tiles[1], is_serial }),
            }
        }
        if is_backward {
            launches.reverse();
        }
        Ok(Self { tiling, launches, is_backward })
    }

    /// x = (I + triangle)⁻¹ x. x starts a buffer, so it is aligned.
    pub fn run<T: Scalar>(&self, stream: &Stream, triangle: &DeviceMatrix<T>, x: View<'_, T>) -> Result<()> {
        let Tiling { tiles: all_tiles, ends, shared_bytes, .. } = &self.tiling;
        let kernel = triangle.kernel(Recipe::Substitute(triangle.block()), 0)?;
        let (columns, values) = (&triangle.structure.columns.buffer, &triangle.values.buffer);
        for Launch { tiles, is_serial } in &self.launches {
            let (blocks, in_turn) = if *is_serial { (1, tiles.len()) } else { (tiles.len(), 0) };
            stream.launch(
                &kernel,
                Grid::new(blocks, THREADS).shared_bytes(*shared_bytes),
                &[all_tiles, ends, columns, values, &x, &tiles.start, &in_turn, &self.is_backward],
            )?;
        }
        Ok(())
    }
}
