//! Vectors in main memory, worked on by the threads of the current rayon pool.

use crate::vectors::{check_combination, check_ranges, check_span, only};
use crate::{Error, Pages, Precision, Real, Vectors};
use bytemuck::cast_slice_mut;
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
    precision: Precision,
}

impl HostVectors {
    /// Allocates `count` vectors of zeros in double precision.
    pub fn new(dimension: usize, count: usize) -> Result<Self, Error> {
        Self::with_precision(dimension, count, Precision::Double)
    }

    /// Allocates `count` vectors of zeros.
    pub fn with_precision(dimension: usize, count: usize, precision: Precision) -> Result<Self, Error> {
        let values = dimension
            .checked_mul(count)
            .and_then(|numbers| Pages::zeros(numbers.checked_mul(precision.bytes())?));
        Ok(Self {
            values: values.ok_or(Error::OutOfMemory { count, dimension })?,
            dimension,
            count,
            precision,
        })
    }

    /// How the numbers are stored.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// One vector, to read or change.
    pub fn get_mut<T: Real>(&mut self, vector: usize) -> Result<&mut [T], Error> {
        let span = self.span(vector)?;
        Ok(&mut self.numbers()?[span])
    }

    /// Two different vectors, for a product.
    pub fn source_and_target<T: Real>(
        &mut self,
        source: usize,
        target: usize,
    ) -> Result<(&[T], &mut [T]), Error> {
        let spans = [self.span(source)?, self.span(target)?];
        let [source, target] =
            self.numbers()?.get_disjoint_mut(spans).map_err(|_| Error::SameVector(source))?;
        Ok((source, target))
    }

    fn numbers<T: Real>(&mut self) -> Result<&mut [T], Error> {
        if T::PRECISION == self.precision {
            Ok(cast_slice_mut(&mut self.values))
        } else {
            Err(Error::Precision)
        }
    }

    /// The bytes of `length` numbers of a vector, from `first` on.
    fn bytes(&mut self, vector: usize, first: usize, length: usize) -> Result<&mut [u8], Error> {
        check_span(self.dimension, first, length)?;
        let (start, size) = (self.span(vector)?.start + first, self.precision.bytes());
        Ok(&mut self.values[start * size..][..length * size])
    }

    fn span(&self, vector: usize) -> Result<Range<usize>, Error> {
        check_ranges(self.count, [&only(vector)])?;
        Ok(vector * self.dimension..(vector + 1) * self.dimension)
    }

    /// All vectors as the columns of a matrix, cut into a few bands of rows per thread.
    fn bands<T: Real>(&mut self) -> Vec<MatMut<'_, T>> {
        let rows = self.dimension.div_ceil(4 * rayon::current_num_threads()).max(LEAST_TASK_ROWS);
        let mut rest =
            MatMut::from_column_major_slice_mut(cast_slice_mut(&mut self.values), self.dimension, self.count);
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

/// The number that [`Vectors::randomize`] puts at a position: the SplitMix64 mixing function on a counter,
/// scaled to [−1, 1). `kernels/vectors.cu` has its twin.
pub fn random(seed: u64, position: u64) -> f64 {
    let mix = |mut z: u64| {
        z = (z ^ z >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^ z >> 31
    };
    let bits = mix(mix(seed).wrapping_add(position.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15)));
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
        match self.precision {
            Precision::Double => randomize(self.get_mut::<f64>(vector)?, seed),
            Precision::Single => randomize(self.get_mut::<f32>(vector)?, seed),
        }
        Ok(())
    }

    fn inner_products(&mut self, left: Range<usize>, right: Range<usize>) -> Result<Vec<f64>, Error> {
        check_ranges(self.count, [&left, &right])?;
        Ok(match self.precision {
            Precision::Double => inner_products(self.bands::<f64>(), left, right),
            Precision::Single => inner_products(self.bands::<f32>(), left, right),
        })
    }

    fn combine(
        &mut self,
        sources: &[Range<usize>],
        weights: &[f64],
        targets: Range<usize>,
    ) -> Result<(), Error> {
        let count = check_combination(self.count, sources, weights, &targets)?;
        let weights = MatRef::from_column_major_slice(weights, count, targets.len());
        match self.precision {
            Precision::Double => combine(self.bands::<f64>(), sources, weights, targets),
            Precision::Single => combine(self.bands::<f32>(), sources, weights, targets),
        }
        Ok(())
    }

    fn read(&mut self, vector: usize, first: usize, values: &mut [f64]) -> Result<(), Error> {
        let precision = self.precision;
        self.bytes(vector, first, values.len()).map(|stored| precision.decode(stored, values))
    }

    fn write(&mut self, vector: usize, first: usize, values: &[f64]) -> Result<(), Error> {
        let precision = self.precision;
        self.bytes(vector, first, values.len()).map(|stored| precision.encode(values, stored))
    }
}

fn randomize<T: Real>(vector: &mut [T], seed: u64) {
    let values = vector.par_iter_mut().with_min_len(LEAST_TASK_ROWS);
    values.enumerate().for_each(|(position, value)| *value = T::rounded(random(seed, position as u64)));
}

fn inner_products<T: Real>(bands: Vec<MatMut<'_, T>>, left: Range<usize>, right: Range<usize>) -> Vec<f64> {
    let of_band = |band: MatMut<'_, T>| {
        let (mut sums, mut wide_left, mut wide_right) =
            (vec![0.0; left.len() * right.len()], Mat::new(), Mat::new());
        for (first, rows) in tiles(band.nrows()) {
            let tile = |range: &Range<usize>| band.as_ref().submatrix(first, range.start, rows, range.len());
            let (a, b) = (T::widen(tile(&left), &mut wide_left), T::widen(tile(&right), &mut wide_right));
            matmul(
                MatMut::from_column_major_slice_mut(&mut sums, left.len(), right.len()),
                Accum::Add,
                a.transpose(),
                b,
                1.0,
                Par::Seq,
            );
        }
        sums
    };
    let mut total = vec![0.0; left.len() * right.len()];
    for sums in bands.into_par_iter().map(of_band).collect::<Vec<_>>() {
        total.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
    }
    total
}

fn combine<T: Real>(
    bands: Vec<MatMut<'_, T>>,
    sources: &[Range<usize>],
    weights: MatRef<'_, f64>,
    targets: Range<usize>,
) {
    bands.into_par_iter().for_each(|mut band| {
        let (mut scratch, mut wide) = (Mat::zeros(TILE_ROWS.min(band.nrows()), targets.len()), Mat::new());
        for (first, rows) in tiles(band.nrows()) {
            let mut sums = scratch.subrows_mut(0, rows);
            sums.fill(0.0);
            let mut done = 0;
            for range in sources {
                let tile =
                    T::widen(band.as_ref().submatrix(first, range.start, rows, range.len()), &mut wide);
                matmul(sums.as_mut(), Accum::Add, tile, weights.subrows(done, range.len()), 1.0, Par::Seq);
                done += range.len();
            }
            let stored = band.as_mut().submatrix_mut(first, targets.start, rows, targets.len());
            faer::zip!(stored, sums).for_each(|faer::unzip!(to, sum)| *to = T::rounded(*sum));
        }
    });
}
