//! A triangular solve on a device, in one launch, with the tiles of the product. See `substitute` in
//! `kernels/apply.cu`.

use super::tiling::Tiling;
use super::{DeviceMatrix, Recipe, THREADS};
use crate::{Pattern, Result, Scalar};
use deuteron_runtime::{Buffer, Grid, Stream, View};

/// The thread blocks that a multiprocessor holds.
const RESIDENT: usize = 8;

/// A count, padded as in the kernel.
type Counter = [u32; 8];

#[derive(Debug)]
pub(crate) struct Substitution {
    tiling: Tiling,
    /// That of each tile.
    wavefronts: Buffer<u32>,
    counters: Buffer<Counter>,
    /// What they hold at the start.
    first_counts: Buffer<Counter>,
    is_backward: bool,
}

impl Substitution {
    /// For a strictly triangular pattern whose wavefronts start at these rows.
    pub fn new<T>(stream: &Stream, pattern: &Pattern, starts: &[usize], is_backward: bool) -> Result<Self> {
        let tiling = Tiling::new::<T>(stream, pattern, starts)?;
        let sizes = tiling.first_tiles.windows(2).map(|ends| ends[1] - ends[0]);
        let wavefronts: Vec<u32> = (0..)
            .zip(sizes.clone())
            .flat_map(|(wavefront, size)| std::iter::repeat_n(wavefront, size))
            .collect();
        let counts = [0, 0].into_iter().chain(sizes).chain([0]);
        let counts: Vec<Counter> = counts.map(|count| [count as u32; 8]).collect();
        Ok(Self {
            wavefronts: stream.buffer_from(&wavefronts)?,
            counters: stream.device().allocate(counts.len())?,
            first_counts: stream.buffer_from(&counts)?,
            tiling,
            is_backward,
        })
    }

    /// x = (I + triangle)⁻¹ x, for so many vectors. x starts a buffer, so it is aligned.
    pub fn run<T: Scalar>(
        &self,
        stream: &Stream,
        triangle: &DeviceMatrix<T>,
        vectors: usize,
        x: View<'_, T>,
    ) -> Result<()> {
        let Self { tiling, wavefronts, counters, first_counts, is_backward } = self;
        let info = stream.device().info();
        // A CPU's thread may lose its core while others wait for its tile.
        let resident = if info.name.is_gpu() { RESIDENT * info.multiprocessors } else { 1 };
        stream.copy(first_counts, counters)?;
        Ok(stream.launch(
            &triangle.kernel(Recipe::substitute::<T>(triangle.block(), vectors), 0)?,
            Grid::new(wavefronts.len().min(resident), THREADS).shared_bytes(tiling.shared_bytes),
            &[
                &tiling.tiles,
                &tiling.ends,
                &triangle.structure.columns.buffer,
                &triangle.values.buffer,
                &x,
                wavefronts,
                &(wavefronts.len() as u32),
                counters,
                is_backward,
                &(vectors as u32),
            ],
        )?)
    }
}
