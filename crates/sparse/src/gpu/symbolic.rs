//! Finds the pattern of a product on the device. See `kernels/symbolic.cu`.

use super::DeviceMatrix;
use super::programs::{LIGHT_ROW, Recipe, THREADS};
use super::structure::{Spared, Structure};
use crate::pattern::accumulate;
use crate::{Result, Scalar};
use deuteron_runtime::{Argument, Grid, Stream, View};

pub(super) struct Symbolic {
    pub structure: Structure,
    /// The blocks in each row.
    pub counts: Vec<u32>,
    /// What was allocated on the way, and has been freed.
    pub scratch_bytes: usize,
}

pub(super) fn analyse<T: Scalar>(
    stream: &Stream,
    a: &DeviceMatrix<T>,
    b: &DeviceMatrix<T>,
) -> Result<Symbolic> {
    let (left, right, device) = (&a.structure, &b.structure, stream.device());
    let frame = left.frame.times(right.frame)?;
    let (rows, words) = (frame.block_rows(), frame.block_columns().div_ceil(32));
    let factors: [&dyn Argument; 4] =
        [&left.offsets, &left.columns.buffer, &right.offsets, &right.columns.buffer];
    let launch = |kernel, blocks, own: &[&dyn Argument]| -> Result<()> {
        let kernel = a.kernel(Recipe::Symbolic, kernel)?;
        Ok(stream.launch(&kernel, Grid::new(blocks, THREADS), &[&factors, own].concat())?)
    };
    let (counts, offsets) = (device.allocate::<u32>(rows)?, device.allocate::<usize>(rows + 1)?);
    let light = |kernel, columns: View<'_, u32>| {
        launch(kernel, rows.div_ceil(THREADS / 32), &[&rows, &counts, &offsets, &columns])
    };
    let no_columns = counts.slice(..0)?;
    light(0, no_columns)?;
    let mut row_counts = stream.to_vec(&counts)?;

    let heavy_rows: Vec<u32> =
        (0..).zip(&row_counts).filter(|&(_, &count)| count as usize > LIGHT_ROW).map(|row| row.0).collect();
    // As many bitmaps as keep the device busy, but no more than these rows of the product would fill.
    let least_words = heavy_rows.len() * LIGHT_ROW * frame.block.area();
    let blocks =
        (least_words / words.max(1)).clamp(1, 8 * device.info().multiprocessors).min(heavy_rows.len());
    let (heavy_rows, bitmaps) = (stream.buffer_from(&heavy_rows)?, stream.zeros::<u32>(blocks * words)?);
    let heavy = |kernel, columns: View<'_, u32>| {
        launch(
            kernel,
            blocks,
            &[&heavy_rows, &heavy_rows.len(), &bitmaps, &words, &counts, &offsets, &columns],
        )
    };
    if blocks > 0 {
        heavy(1, no_columns)?;
        row_counts = stream.to_vec(&counts)?;
    }

    let mut starts: Vec<_> = [0].iter().chain(&row_counts).map(|&count| count as usize).collect();
    let columns = Spared::new(stream, accumulate(&mut starts))?;
    stream.upload(&starts, &offsets)?;
    light(2, columns.view())?;
    heavy(3, columns.view())?;
    let scratch_bytes = 4 * (counts.len() + heavy_rows.len() + bitmaps.len());
    Ok(Symbolic { structure: Structure::new(frame, offsets, columns), counts: row_counts, scratch_bytes })
}
