//! Vectors in main memory, worked on by the threads of the current rayon pool.

use crate::tile::{Combinations, GRAIN, InnerProducts};
use crate::vectors::{check_combination, check_ranges, check_span, only};
use crate::{Error, Precision, Real, Vectors};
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
        Ok(vector * self.stride..vector * self.stride + self.dimension)
    }

    /// A few bands of rows per thread.
    fn bands<T: Real>(&mut self) -> Vec<Band<'_, T>> {
        let rows = self.stride.div_ceil(4 * rayon::current_num_threads()).max(LEAST_TASK_ROWS);
        let rows = rows.next_multiple_of(TILE_ROWS);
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

impl<T: Real> Band<'_, T> {
    fn tiles(&self) -> impl Iterator<Item = Range<usize>> + use<T> {
        let rows = self.rows;
        (0..rows).step_by(TILE_ROWS).map(move |first| first..rows.min(first + TILE_ROWS))
    }

    /// A tile of some vectors in double precision, through `scratch` if they must be converted.
    fn wide<'s>(
        &'s self,
        ranges: &[Range<usize>],
        tile: &Range<usize>,
        scratch: &'s mut Scratch,
    ) -> Vec<&'s [f64]> {
        let count = ranges.iter().map(Range::len).sum::<usize>();
        let mut wide = Vec::with_capacity(count);
        let stored = ranges.iter().cloned().flatten().map(|vector| &self.vectors[vector][tile.clone()]);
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

fn inner_products<T: Real>(bands: Vec<Band<'_, T>>, left: Range<usize>, right: Range<usize>) -> Vec<f64> {
    let (size, arch) = (left.len() * right.len(), Arch::new());
    let of_band = |band: Band<'_, T>| {
        let (mut sums, mut scratch) = (vec![0.0; size], Scratch::default());
        for tile in band.tiles() {
            let tiles = band.wide(&[left.clone(), right.clone()], &tile, &mut scratch);
            let (left, right) = tiles.split_at(left.len());
            arch.dispatch(InnerProducts { left, right, sums: &mut sums });
        }
        sums
    };
    let mut total = vec![0.0; size];
    for sums in bands.into_par_iter().map(of_band).collect::<Vec<_>>() {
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
        let (mut scratch, mut sums) = (Scratch::default(), Scratch::default());
        for tile in band.tiles() {
            let sums = sums.take(targets.len() * tile.len());
            if !weights.is_empty() {
                arch.dispatch(Combinations {
                    sources: &band.wide(sources, &tile, &mut scratch),
                    weights,
                    sums,
                });
            }
            for (target, sums) in targets.clone().zip(sums.chunks_exact(tile.len())) {
                let stored = &mut band.vectors[target][tile.start..tile.end.min(band.filled)];
                stored.iter_mut().zip(sums).for_each(|(to, &sum)| *to = T::rounded(sum));
            }
        }
    });
}
