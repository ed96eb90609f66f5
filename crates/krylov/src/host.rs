//! Vectors in main memory, worked on by the threads of the current rayon pool.

use crate::vectors::{check_combination, check_length, check_ranges, only};
use crate::{Error, Pages, Vectors};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;
use std::ops::Range;

/// Rows worked on at a time: short enough that a tile of a few dozen vectors stays in the L2 cache.
const TILE_ROWS: usize = 512;
/// Fewer rows than this are not worth handing to another thread.
const LEAST_TASK_ROWS: usize = 4096;

/// A set of vectors in main memory. Pages are touched only when first written.
#[derive(Debug)]
pub struct HostVectors {
    values: Pages,
    dimension: usize,
    count: usize,
}

impl HostVectors {
    /// Allocates `count` vectors of zeros.
    pub fn new(dimension: usize, count: usize) -> Result<Self, Error> {
        let values = dimension.checked_mul(count).and_then(Pages::zeros);
        Ok(Self { values: values.ok_or(Error::OutOfMemory { count, dimension })?, dimension, count })
    }

    /// One vector, to read or change.
    pub fn get_mut(&mut self, vector: usize) -> Result<&mut [f64], Error> {
        let span = self.span(vector)?;
        Ok(&mut self.values[span])
    }

    /// Two different vectors, for a product.
    pub fn source_and_target(&mut self, source: usize, target: usize) -> Result<(&[f64], &mut [f64]), Error> {
        let spans = [self.span(source)?, self.span(target)?];
        let [source, target] = self.values.get_disjoint_mut(spans).map_err(|_| Error::SameVector(source))?;
        Ok((source, target))
    }

    fn span(&self, vector: usize) -> Result<Range<usize>, Error> {
        check_ranges(self.count, [&only(vector)])?;
        Ok(vector * self.dimension..(vector + 1) * self.dimension)
    }

    /// All vectors as the columns of a matrix, cut into a few bands of rows per thread.
    fn bands(&mut self) -> Vec<MatMut<'_, f64>> {
        let rows = self.dimension.div_ceil(4 * rayon::current_num_threads()).max(LEAST_TASK_ROWS);
        let mut rest = MatMut::from_column_major_slice_mut(&mut self.values, self.dimension, self.count);
        let mut bands = vec![];
        while rest.nrows() > 0 {
            let cut = rows.next_multiple_of(TILE_ROWS).min(rest.nrows());
            let band;
            (band, rest) = rest.split_at_row_mut(cut);
            bands.push(band);
        }
        bands
    }
}

/// (first row, rows) of each tile of a band.
fn tiles(rows: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).step_by(TILE_ROWS).map(move |first| (first, TILE_ROWS.min(rows - first)))
}

/// The SplitMix64 mixing function on a counter, scaled to [−1, 1). `kernels/vectors.cu` has its twin.
fn random(seed: u64, position: u64) -> f64 {
    let mix = |mut z: u64| {
        z = (z ^ z >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^ z >> 31
    };
    let bits = mix(mix(seed).wrapping_add((position + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15)));
    (bits >> 11) as f64 / (1u64 << 52) as f64 - 1.0
}

impl Vectors for HostVectors {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn count(&self) -> usize {
        self.count
    }

    fn randomize(&mut self, vector: usize, seed: u64) -> Result<(), Error> {
        let values = self.get_mut(vector)?.par_iter_mut().with_min_len(LEAST_TASK_ROWS);
        values.enumerate().for_each(|(position, value)| *value = random(seed, position as u64));
        Ok(())
    }

    fn inner_products(&mut self, left: Range<usize>, right: Range<usize>) -> Result<Vec<f64>, Error> {
        check_ranges(self.count, [&left, &right])?;
        let of_band = |band: MatMut<'_, f64>| {
            let mut sums = vec![0.0; left.len() * right.len()];
            for (first, rows) in tiles(band.nrows()) {
                let tile =
                    |range: &Range<usize>| band.as_ref().submatrix(first, range.start, rows, range.len());
                let sums = MatMut::from_column_major_slice_mut(&mut sums, left.len(), right.len());
                matmul(sums, Accum::Add, tile(&left).transpose(), tile(&right), 1.0, Par::Seq);
            }
            sums
        };
        let mut total = vec![0.0; left.len() * right.len()];
        for sums in self.bands().into_par_iter().map(of_band).collect::<Vec<_>>() {
            total.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        }
        Ok(total)
    }

    fn combine(
        &mut self,
        sources: &[Range<usize>],
        weights: &[f64],
        targets: Range<usize>,
    ) -> Result<(), Error> {
        let count = check_combination(self.count, sources, weights, &targets)?;
        let weights = MatRef::from_column_major_slice(weights, count, targets.len());
        self.bands().into_par_iter().for_each(|mut band| {
            let mut scratch = Mat::zeros(TILE_ROWS.min(band.nrows()), targets.len());
            for (first, rows) in tiles(band.nrows()) {
                let mut sums = scratch.subrows_mut(0, rows);
                sums.fill(0.0);
                let mut done = 0;
                for range in sources {
                    let tile = band.as_ref().submatrix(first, range.start, rows, range.len());
                    matmul(
                        sums.as_mut(),
                        Accum::Add,
                        tile,
                        weights.subrows(done, range.len()),
                        1.0,
                        Par::Seq,
                    );
                    done += range.len();
                }
                band.as_mut().submatrix_mut(first, targets.start, rows, targets.len()).copy_from(sums);
            }
        });
        Ok(())
    }

    fn read(&mut self, vector: usize) -> Result<Vec<f64>, Error> {
        Ok(self.get_mut(vector)?.to_vec())
    }

    fn write(&mut self, vector: usize, values: &[f64]) -> Result<(), Error> {
        check_length(self.dimension, values.len())?;
        self.get_mut(vector)?.copy_from_slice(values);
        Ok(())
    }
}
