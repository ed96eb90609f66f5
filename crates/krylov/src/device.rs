//! Vectors in a GPU's memory. Only small matrices cross to the host.

use crate::staging::{self, LEAST_STAGED, Staging};
use crate::vectors::{check_combination, check_ranges, check_span, only};
use crate::{Error, Precision, VectorMut, Vectors};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use deuteron_runtime::{Buffer, Device, Grid, Kernel, Program, Stream, View};
use std::ops::Range;

const THREADS: usize = 128;
/// (left, right) vectors per block of `inner_products`.
const PRODUCT_TILES: [[usize; 2]; 3] = [[1, 1], [4, 1], [8, 4]];
/// (targets, rows) per thread of `combine`.
const COMBINE_TILES: [[usize; 2]; 3] = [[1, 4], [4, 4], [16, 2]];
/// Numbers staged at a time when there are too many targets to combine in place.
const STAGED: usize = 1 << 23;
/// Vectors start on a boundary of this many numbers.
const ALIGNMENT: usize = 32;

/// A set of vectors on a device, with the stream that orders all work on them.
#[derive(Debug)]
pub struct DeviceVectors {
    stream: Stream,
    values: Buffer<u8>,
    precision: Precision,
    dimension: usize,
    stride: usize,
    count: usize,
    kernels: Kernels,
    /// Those of the other precision, once it has been recast.
    idle_kernels: Option<Kernels>,
    sources: Buffer<u64>,
    weights: Buffer<f64>,
    scratch: Buffer<f64>,
}

/// Those of one precision.
#[derive(Debug)]
struct Kernels {
    randomize: Kernel,
    spread: Kernel,
    products: Vec<Kernel>,
    combinations: Vec<Kernel>,
    staging: Staging,
}

impl Kernels {
    fn load(device: &Device, precision: Precision) -> Result<Self, Error> {
        let module = device.load(&DeviceVectors::program(precision))?;
        let instances = |name, tiles: [[usize; 2]; 3]| {
            tiles.into_iter().map(|tile| module.kernel(&instance(name, tile))).collect::<Result<_, _>>()
        };
        Ok(Self {
            randomize: module.kernel("randomize")?,
            spread: module.kernel("spread")?,
            products: instances("inner_products", PRODUCT_TILES)?,
            combinations: instances("combine", COMBINE_TILES)?,
            staging: Staging::new(&module)?,
        })
    }
}

fn instance(name: &str, [first, second]: [usize; 2]) -> String {
    format!("{name}<{first}, {second}>")
}

/// Makes a buffer at least this long. Its contents are lost.
fn reserve<T: Pod>(buffer: &mut Buffer<T>, length: usize) -> Result<(), Error> {
    if buffer.len() < length {
        *buffer = buffer.device().allocate(length.next_power_of_two())?;
    }
    Ok(())
}

impl DeviceVectors {
    /// Allocates `count` vectors of zeros.
    pub fn new(device: &Device, dimension: usize, count: usize, precision: Precision) -> Result<Self, Error> {
        let too_large = || Error::OutOfMemory { count, dimension };
        let stride = dimension.checked_next_multiple_of(ALIGNMENT).ok_or_else(too_large)?;
        let stream = device.stream()?;
        Ok(Self {
            values: stream
                .zeros(stride.checked_mul(count.saturating_mul(precision.bytes())).ok_or_else(too_large)?)?,
            precision,
            dimension,
            stride,
            count,
            kernels: Kernels::load(device, precision)?,
            idle_kernels: None,
            sources: device.allocate(0)?,
            weights: device.allocate(0)?,
            scratch: device.allocate(0)?,
            stream,
        })
    }

    /// For vectors without padding, to the other precision.
    pub(crate) fn recast(&mut self, precision: Precision) -> Result<(), Error> {
        let kernels =
            self.idle_kernels.take().map_or_else(|| Kernels::load(self.stream.device(), precision), Ok)?;
        self.idle_kernels = Some(std::mem::replace(&mut self.kernels, kernels));
        self.dimension = self.dimension * self.precision.bytes() / precision.bytes();
        self.stride = self.dimension;
        self.precision = precision;
        Ok(())
    }

    /// A bound on the device memory that a set needs beyond its numbers, in bytes.
    pub fn overhead(dimension: usize, count: usize) -> u128 {
        let dimension = dimension as u128;
        let count = count as u128;
        8 * ((dimension * count).min(STAGED as u128) * 2
            + count * (2 * count + ALIGNMENT as u128)
            + (1 << 17))
    }

    fn program(precision: Precision) -> Program {
        let instances = [("inner_products", PRODUCT_TILES), ("combine", COMBINE_TILES)];
        let instances =
            instances.into_iter().flat_map(|(name, tiles)| tiles.map(|tile| instance(name, tile)));
        let program = Program::new("vectors.cu", include_str!("../kernels/vectors.cu"))
            .constant("THREADS", THREADS as i32)
            .constant("SINGLE", precision == Precision::Single);
        let program =
            ["randomize", "spread"].into_iter().chain(staging::KERNELS).fold(program, Program::kernel);
        instances.fold(program, Program::kernel)
    }

    /// The stream on which an operator must launch its kernels.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// The bytes of one vector, for a kernel's `void*` parameter.
    pub fn view(&self, vector: usize) -> Result<View<'_, u8>, Error> {
        Ok(self.values.slice(self.bytes(vector, 0, self.dimension)?)?)
    }

    fn bytes(&self, vector: usize, first: usize, length: usize) -> Result<Range<usize>, Error> {
        check_ranges(self.count, [&only(vector)])?;
        check_span(self.dimension, first, length)?;
        let start = vector * self.stride + first;
        let size = self.precision.bytes();
        Ok(start * size..(start + length) * size)
    }

    /// Every vector.
    pub(crate) fn all_mut(&mut self) -> Result<Vec<VectorMut<'_>>, Error> {
        (0..self.count)
            .map(|vector| Ok(VectorMut::Device { stream: &self.stream, bytes: self.view(vector)? }))
            .collect()
    }

    /// Copies `length` numbers between two sets. Each end is a vector and its first row.
    pub(crate) fn copy_rows(
        &mut self,
        to: [usize; 2],
        other: &Self,
        from: [usize; 2],
        length: usize,
    ) -> Result<(), Error> {
        let source = other.values.slice(other.bytes(from[0], from[1], length)?)?;
        let target = self.values.slice(self.bytes(to[0], to[1], length)?)?;
        // The runtime orders this with the other stream's work on the source.
        match [other.precision, self.precision] {
            [Precision::Double, Precision::Single] => {
                self.kernels.staging.narrow(&self.stream, source.cast()?, target)
            }
            [Precision::Single, Precision::Double] => {
                other.kernels.staging.widen(&self.stream, source, target.cast()?)
            }
            _ => Ok(self.stream.copy(source, target)?),
        }
    }

    /// ⟨left i | right j⟩ over these `rows` of its own vectors, and as many first rows of the other set's, which has
    /// finished its work. Without another, both are its own.
    pub(crate) fn inner_products_with(
        &mut self,
        left: Range<usize>,
        rows: Range<usize>,
        other: Option<&Self>,
        right: Range<usize>,
    ) -> Result<Vec<f64>, Error> {
        let size = left.len() * right.len();
        if size == 0 {
            return Ok(vec![]);
        }
        let shape = if right.len() > 1 { 2 } else { usize::from(left.len() > 1) };
        let tiles =
            left.len().div_ceil(PRODUCT_TILES[shape][0]) * right.len().div_ceil(PRODUCT_TILES[shape][1]);
        let enough_blocks = 16 * self.stream.device().info().multiprocessors;
        let bands = (enough_blocks / tiles).min(rows.len() / (16 * THREADS)).max(1);
        reserve(&mut self.scratch, bands * size)?;
        let other = other.unwrap_or(self);
        let partial = self.scratch.slice(..bands * size)?;
        self.stream.launch(
            &self.kernels.products[shape],
            Grid::new_3d([tiles, bands, 1], [THREADS, 1, 1]),
            &[
                &self.starting_at(left.start * self.stride + rows.start)?,
                &(left.len() as u32),
                &other.starting_at(right.start * other.stride)?,
                &(right.len() as u32),
                &(self.stride as u64),
                &(other.stride as u64),
                &(rows.len() as u64),
                &partial,
            ],
        )?;
        let partial = self.stream.to_vec(partial)?;
        Ok((0..size).map(|entry| partial[entry..].iter().step_by(size).sum()).collect())
    }

    fn starting_at(&self, number: usize) -> Result<View<'_, u8>, Error> {
        Ok(self.values.slice(number * self.precision.bytes()..)?)
    }

    /// Two different vectors, for a product.
    pub fn source_and_target(
        &self,
        source: usize,
        target: usize,
    ) -> Result<(View<'_, u8>, View<'_, u8>), Error> {
        if source == target {
            Err(Error::SameVector(source))
        } else {
            Ok((self.view(source)?, self.view(target)?))
        }
    }
}

impl Vectors for DeviceVectors {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn count(&self) -> usize {
        self.count
    }

    fn randomize(&mut self, vector: usize, seed: u64) -> Result<(), Error> {
        let grid = Grid::covering(self.dimension, THREADS);
        Ok(self.stream.launch(
            &self.kernels.randomize,
            grid,
            &[&self.view(vector)?, &(self.dimension as u64), &seed],
        )?)
    }

    fn inner_products(&mut self, left: Range<usize>, right: Range<usize>) -> Result<Vec<f64>, Error> {
        check_ranges(self.count, [&left, &right])?;
        self.inner_products_with(left, 0..self.dimension, None, right)
    }

    fn combine(
        &mut self,
        sources: &[Range<usize>],
        weights: &[f64],
        targets: Range<usize>,
    ) -> Result<(), Error> {
        let count = check_combination(self.count, sources, weights, &targets)?;
        if targets.is_empty() || self.dimension == 0 {
            return Ok(());
        }
        let shape =
            COMBINE_TILES.iter().position(|tile| tile[0] >= targets.len()).unwrap_or(COMBINE_TILES.len() - 1);
        let [outputs, rows] = COMBINE_TILES[shape];
        let tiles = targets.len().div_ceil(outputs);
        let offsets: Vec<u64> =
            sources.iter().cloned().flatten().map(|source| (source * self.stride) as u64).collect();
        let tiled: Vec<f64> = (0..tiles * count * outputs)
            .map(|place| {
                let source = place / outputs % count;
                let target = place / (outputs * count) * outputs + place % outputs;
                weights.get(target * count + source).copied().unwrap_or(0.0)
            })
            .collect();
        let band =
            if tiles == 1 { self.dimension } else { self.dimension.min((STAGED / targets.len()).max(1)) };
        reserve(&mut self.sources, offsets.len())?;
        reserve(&mut self.weights, tiled.len())?;
        reserve(&mut self.scratch, if tiles == 1 { 0 } else { band * targets.len() })?;
        self.stream.upload(&offsets, self.sources.slice(..offsets.len())?)?;
        self.stream.upload(&tiled, self.weights.slice(..tiled.len())?)?;

        for first in (0..self.dimension).step_by(band) {
            let length = band.min(self.dimension - first);
            let in_place = self.starting_at(targets.start * self.stride + first)?;
            let (sums, stride) =
                if tiles == 1 { (in_place, self.stride) } else { (self.scratch.view().cast()?, length) };
            self.stream.launch(
                &self.kernels.combinations[shape],
                Grid::new(tiles * length.div_ceil(rows * THREADS), THREADS),
                &[
                    &self.starting_at(first)?,
                    &self.sources,
                    &(count as u32),
                    &self.weights,
                    &sums,
                    &(targets.len() as u32),
                    &(stride as u64),
                    &(length as u64),
                ],
            )?;
            if tiles > 1 {
                let [count, stride, length] = [targets.len(), self.stride, length].map(|size| size as u64);
                let grid = Grid::covering((count * length) as usize, THREADS);
                self.stream.launch(
                    &self.kernels.spread,
                    grid,
                    &[&sums, &in_place, &count, &stride, &length],
                )?;
            }
        }
        Ok(())
    }

    fn read(&mut self, vector: usize, first: usize, values: &mut [f64]) -> Result<(), Error> {
        let span = self.values.slice(self.bytes(vector, first, values.len())?)?;
        if values.len() >= LEAST_STAGED {
            return self.kernels.staging.download(&self.stream, span, values);
        }
        match self.precision {
            Precision::Double => self.stream.download(span, cast_slice_mut(values))?,
            Precision::Single => {
                self.precision.decode(cast_slice(&self.stream.to_vec(span.cast::<f32>()?)?), values)
            }
        }
        Ok(())
    }

    fn write(&mut self, vector: usize, first: usize, values: &[f64]) -> Result<(), Error> {
        let span = self.values.slice(self.bytes(vector, first, values.len())?)?;
        if values.len() >= LEAST_STAGED {
            return self.kernels.staging.upload(&self.stream, values, span);
        }
        Ok(match self.precision {
            Precision::Double => self.stream.upload(cast_slice(values), span),
            Precision::Single => self
                .stream
                .upload(&values.iter().map(|&value| value as f32).collect::<Vec<_>>(), span.cast()?),
        }?)
    }

    fn wait(&mut self) -> Result<(), Error> {
        Ok(self.stream.synchronize()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs NVRTC and hipRTC"]
    fn kernels_cross_compile() {
        for target in ["sm_75", "sm_80", "sm_90", "gfx1100", "gfx90a"] {
            for precision in [Precision::Double, Precision::Single] {
                let report = DeviceVectors::program(precision).compile(target.parse().unwrap()).unwrap();
                assert!(report.kernels.iter().all(|kernel| kernel.spill_bytes == 0), "{report:?}");
            }
        }
    }
}
