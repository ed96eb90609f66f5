//! Vectors in main memory, worked on by the threads of the current rayon pool.

use crate::precision::convert;
use crate::tile::{Combinations, GRAIN, InnerProducts};
use crate::vectors::{check_combination, check_ranges, check_span, only};
use crate::{Error, Precision, Real, VectorMut, Vectors};
use bytemuck::{cast_slice, cast_slice_mut};
use deuteron_support::memory::Pages;
use pulp::Arch;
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
    /// The dimension, padded with zeros to whole grains.
    stride: usize,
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
        let stride = dimension.checked_next_multiple_of(GRAIN).unwrap_or(usize::MAX);
        let values = stride
            .checked_mul(count)
            .and_then(|numbers| Pages::zeros(numbers.checked_mul(precision.bytes())?));
        Ok(Self {
            values: values.ok_or(Error::OutOfMemory { count, dimension })?,
            dimension,
            stride,
            count,
            precision,
        })
    }

    /// How the numbers are stored.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// For vectors without padding.
    pub(crate) fn recast(&mut self, precision: Precision) {
        self.dimension = self.dimension * self.precision.bytes() / precision.bytes();
        self.stride = self.dimension;
        self.precision = precision;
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

    /// Every vector.
    pub(crate) fn all_mut(&mut self) -> Vec<VectorMut<'_>> {
        let size = self.precision.bytes();
        let mut rest = &mut self.values[..];
        let next = |_| {
            let padded = rest.split_off_mut(..self.stride * size).unwrap_or_default();
            match (&mut padded[..self.dimension * size], self.precision) {
                ([], Precision::Double) => VectorMut::Double(&mut []),
                ([], Precision::Single) => VectorMut::Single(&mut []),
                (bytes, Precision::Double) => VectorMut::Double(cast_slice_mut(bytes)),
                (bytes, Precision::Single) => VectorMut::Single(cast_slice_mut(bytes)),
            }
        };
        (0..self.count).map(next).collect()
    }

    /// Copies `length` numbers between two sets. Each end is a vector and its first row.
    pub(crate) fn copy_rows(
        &mut self,
        to: [usize; 2],
        other: &mut Self,
        from: [usize; 2],
        length: usize,
    ) -> Result<(), Error> {
        let precisions = [other.precision, self.precision];
        let source = &*other.bytes(from[0], from[1], length)?;
        let target = self.bytes(to[0], to[1], length)?;
        match precisions {
            _ if length == 0 => {}
            [Precision::Double, own] => own.encode(cast_slice(source), target),
            [theirs, Precision::Double] => theirs.decode(source, cast_slice_mut(target)),
            _ => convert::<f32, f32>(cast_slice(source), cast_slice_mut(target)),
        }
        Ok(())
    }

    /// ⟨left i | right j⟩ over these `rows` of its own vectors, and as many first rows of the other set's.
    /// The rows start at a multiple of [`GRAIN`], and end at one or at the end.
    pub(crate) fn inner_products_with(
        &self,
        left: Range<usize>,
        rows: Range<usize>,
        other: &Self,
        right: Range<usize>,
    ) -> Vec<f64> {
        let length = rows.len().next_multiple_of(GRAIN);
        match self.precision {
            Precision::Double => {
                inner_products::<f64>(&self.rows(left, rows.start, length), &other.rows(right, 0, length))
            }
            Precision::Single => {
                inner_products::<f32>(&self.rows(left, rows.start, length), &other.rows(right, 0, length))
            }
        }
    }

    fn rows<T: Real>(&self, vectors: Range<usize>, first: usize, length: usize) -> Vec<&[T]> {
        vectors.map(|vector| &cast_slice(&self.values)[vector * self.stride + first..][..length]).collect()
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
        let start = self.span(vector)?.start + first;
        let size = self.precision.bytes();
        Ok(&mut self.values[start * size..][..length * size])
    }

    fn span(&self, vector: usize) -> Result<Range<usize>, Error> {
        check_ranges(self.count, [&only(vector)])?;
        Ok(vector * self.stride..vector * self.stride + self.dimension)
    }

    fn bands<T: Real>(&mut self) -> Vec<Band<'_, T>> {
        let rows = band_rows(self.stride);
        let band = |first| Band {
            vectors: Vec::with_capacity(self.count),
            rows: rows.min(self.stride - first),
            filled: rows.min(self.dimension - first),
        };
        let mut bands: Vec<_> = (0..self.stride).step_by(rows).map(band).collect();
        for vector in cast_slice_mut::<_, T>(&mut self.values).chunks_mut(self.stride.max(1)) {
            bands.iter_mut().zip(vector.chunks_mut(rows)).for_each(|(band, part)| band.vectors.push(part));
        }
        bands
    }
}

/// The same rows of every vector.
struct Band<'a, T> {
    vectors: Vec<&'a mut [T]>,
    rows: usize,
    /// The rows before the padding.
    filled: usize,
}

/// Numbers that start on a cache line, and are zero at first.
#[derive(Default)]
struct Scratch(Vec<f64>);

impl Scratch {
    fn take(&mut self, length: usize) -> &mut [f64] {
        self.0.resize(self.0.len().max(length + GRAIN), 0.0);
        let skipped = self.0.as_ptr().align_offset(64);
        &mut self.0[skipped..][..length]
    }
}

/// A few bands of rows per thread.
fn band_rows(rows: usize) -> usize {
    rows.div_ceil(4 * rayon::current_num_threads()).max(LEAST_TASK_ROWS).next_multiple_of(TILE_ROWS)
}

fn tiles(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(TILE_ROWS).map(move |first| first..rows.end.min(first + TILE_ROWS))
}

/// A tile of each vector in double precision, through `scratch` if they must be converted.
fn widened<'s, T: Real>(
    vectors: impl Iterator<Item = &'s [T]>,
    count: usize,
    tile: &Range<usize>,
    scratch: &'s mut Scratch,
) -> Vec<&'s [f64]> {
    let mut wide = Vec::with_capacity(count);
    let stored = vectors.map(|vector| &vector[tile.clone()]);
    if T::PRECISION == Precision::Double {
        wide.extend(stored.map(cast_slice));
    } else {
        for (stored, copy) in stored.zip(scratch.take(count * tile.len()).chunks_exact_mut(tile.len())) {
            copy.iter_mut().zip(stored).for_each(|(to, &from)| *to = from.into());
            wide.push(&*copy);
        }
    }
    wide
}

/// The number that [`Vectors::randomize`] puts at a position: the SplitMix64 mixing function on a counter,
/// scaled to [−1, 1). `kernels/vectors.cu` has its twin. The basis of stored shell-model results is built from
/// these numbers, so they never change.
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
        Ok(self.inner_products_with(left, 0..self.dimension, self, right))
    }

    fn combine(
        &mut self,
        sources: &[Range<usize>],
        weights: &[f64],
        targets: Range<usize>,
    ) -> Result<(), Error> {
        let count = check_combination(self.count, sources, weights, &targets)?;
        let by_source = (0..count).flat_map(|source| weights.iter().skip(source).step_by(count));
        let weights: &Vec<f64> = &by_source.copied().collect();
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

fn inner_products<T: Real>(left: &[&[T]], right: &[&[T]]) -> Vec<f64> {
    let size = left.len() * right.len();
    let arch = Arch::new();
    let length = left.first().map_or(0, |vector| vector.len());
    let rows = band_rows(length);
    let of_band = |band: usize| {
        let mut sums = vec![0.0; size];
        let mut scratch = Scratch::default();
        for tile in tiles(band * rows..length.min((band + 1) * rows)) {
            let both =
                widened(left.iter().chain(right).copied(), left.len() + right.len(), &tile, &mut scratch);
            let (left, right) = both.split_at(left.len());
            arch.dispatch(InnerProducts { left, right, sums: &mut sums });
        }
        sums
    };
    let mut total = vec![0.0; size];
    for sums in (0..length.div_ceil(rows)).into_par_iter().map(of_band).collect::<Vec<_>>() {
        total.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
    }
    total
}

/// `weights` has, source by source, the weight in each target.
fn combine<T: Real>(
    bands: Vec<Band<'_, T>>,
    sources: &[Range<usize>],
    weights: &[f64],
    targets: Range<usize>,
) {
    let arch = Arch::new();
    bands.into_par_iter().for_each(|mut band| {
        let mut scratch = Scratch::default();
        let mut sums = Scratch::default();
        for tile in tiles(0..band.rows) {
            let sums = sums.take(targets.len() * tile.len());
            if !weights.is_empty() {
                let vectors = sources.iter().cloned().flatten().map(|vector| &*band.vectors[vector]);
                let sources = &widened(vectors, weights.len() / targets.len(), &tile, &mut scratch);
                arch.dispatch(Combinations { sources, weights, sums });
            }
            for (target, sums) in targets.clone().zip(sums.chunks_exact(tile.len())) {
                let stored = &mut band.vectors[target][tile.start..tile.end.min(band.filled)];
                stored.iter_mut().zip(sums).for_each(|(to, &sum)| *to = T::rounded(sum));
            }
        }
    });
}
