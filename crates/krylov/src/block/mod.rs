//! A block of vectors, of which the first are on their device and the others in main memory or on disk.
//!
//! A stored vector visits the device for a product. Algebra that touches one goes band of rows by band, so each
//! stored number moves once, and the resident ones stay where they are.

mod resident;
mod stored;

pub use stored::{Storage, StoredVector, in_stages};

use crate::tile::GRAIN;
use crate::vectors::{check_combination, check_ranges, check_span, only};
use crate::{Error, Precision, VectorMut, Vectors};
use deuteron_runtime::Device;
use resident::Resident;
use std::ops::Range;
use std::sync::Arc;

/// Vectors of a multiple of so many bytes have no padding in either precision.
pub const RECAST_BYTES: usize = 256;

/// The shape of a [`VectorBlock`], and how much of it is on the device.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BlockPlan {
    /// The length of each vector.
    pub dimension: usize,
    /// How its numbers are held.
    pub precision: Precision,
    /// How many vectors stay on the device.
    pub resident: usize,
    /// For how many stored vectors the device has room while they are worked on: 2 for a product, and 1 for an update.
    pub visitors: usize,
    /// The memory for one band of rows of all vectors.
    pub band_bytes: usize,
    /// Whether that is main memory even beside a GPU. It saves the bus if no vector is resident.
    pub has_band_on_host: bool,
}

impl BlockPlan {
    /// For so many vectors on the device, and no others.
    pub fn resident(dimension: usize, count: usize, precision: Precision) -> Self {
        Self { dimension, precision, resident: count, visitors: 0, band_bytes: 0, has_band_on_host: false }
    }
}

/// Equally long vectors, each on the device, in main memory or on disk.
#[derive(Debug)]
pub struct VectorBlock {
    plan: BlockPlan,
    /// The resident vectors, and then the visitors.
    resident: Resident,
    /// The vectors after the resident ones. One that is shared can only be read.
    stored: Vec<Arc<StoredVector>>,
    /// Only if any are stored.
    band: Option<Resident>,
}

impl VectorBlock {
    /// The plan's resident vectors, which are zero, and then the `stored` ones. Without a GPU, the CPU works on them.
    pub fn new(gpu: Option<&Device>, plan: BlockPlan, stored: Vec<Arc<StoredVector>>) -> Result<Self, Error> {
        let BlockPlan { dimension, precision, .. } = plan;
        if let Some(other) = stored.iter().find(|vector| vector.dimension() != dimension) {
            return Err(Error::Length { expected: dimension, found: other.dimension() });
        }
        let count = plan.resident + stored.len();
        let band = || {
            let rows =
                (plan.band_bytes / precision.bytes() / count).min(dimension).max(1).next_multiple_of(GRAIN);
            Resident::new(gpu.filter(|_| !plan.has_band_on_host || plan.resident > 0), rows, count, precision)
        };
        let band = (!stored.is_empty()).then(band).transpose()?;
        Ok(Self {
            plan,
            resident: Resident::new(gpu, dimension, plan.resident + plan.visitors, precision)?,
            stored,
            band,
        })
    }

    /// Takes the bytes of each vector as numbers of this precision, which changes their count. All vectors must be
    /// resident, and a multiple of [`RECAST_BYTES`] long.
    pub fn recast(&mut self, precision: Precision) -> Result<(), Error> {
        if precision == self.plan.precision {
            return Ok(());
        }
        let bytes = self.plan.dimension * self.plan.precision.bytes();
        if !self.stored.is_empty() || !bytes.is_multiple_of(RECAST_BYTES) {
            return Err(Error::Misplaced);
        }
        match &mut self.resident {
            Resident::Host(vectors) => vectors.recast(precision),
            Resident::Device(vectors) => vectors.recast(precision)?,
        }
        self.plan.dimension = bytes / precision.bytes();
        self.plan.precision = precision;
        Ok(())
    }

    /// Lets `work` change one vector on the device.
    pub fn update(
        &mut self,
        vector: usize,
        work: &mut dyn FnMut(&mut VectorMut<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let place = self.arrive(vector, 0)?;
        work(&mut self.resident.all_mut()?[place])?;
        self.leave(vector, place)
    }

    /// Lets `product` set the vector `target` from another, on the device.
    pub fn map_within(
        &mut self,
        source: usize,
        target: usize,
        product: &mut Mapping<'_>,
    ) -> Result<(), Error> {
        if source == target {
            return Err(Error::SameVector(source));
        }
        let from = self.arrive(source, 0)?;
        let to = self.place_on_device(target, 1)?;
        let mut all = self.resident.all_mut()?;
        let [sources, targets] =
            all.get_disjoint_mut([only(from), only(to)]).map_err(|_| Error::SameVector(source))?;
        product(sources, targets)?;
        self.leave(target, to)
    }

    /// Copies `length` numbers from another block on the same device. Each end is a vector and its first row.
    pub fn copy_rows(
        &mut self,
        to: [usize; 2],
        other: &mut Self,
        from: [usize; 2],
        length: usize,
    ) -> Result<(), Error> {
        if self.stored_at(to[0])?.is_none() && other.stored_at(from[0])?.is_none() {
            return self.resident.copy_rows(to, &mut other.resident, from, length);
        }
        in_stages(length, |first, staged| {
            other.read(from[0], from[1] + first, staged)?;
            self.write(to[0], to[1] + first, staged)
        })
    }

    /// The resident vectors, for work on the device.
    pub fn resident_mut(&mut self) -> Result<Vec<VectorMut<'_>>, Error> {
        let mut all = self.resident.all_mut()?;
        all.truncate(self.plan.resident);
        Ok(all)
    }

    /// The matrix ⟨left i | right j⟩ between resident vectors of this block and any of another on the same device.
    pub fn inner_products_with(
        &mut self,
        left: Range<usize>,
        other: &mut Self,
        right: Range<usize>,
    ) -> Result<Vec<f64>, Error> {
        self.check_alike(other)?;
        check_ranges(self.plan.resident, [&left])?;
        check_ranges(other.count(), [&right])?;
        let middle = other.plan.resident.clamp(right.start, right.end.max(right.start));
        let mut products = vec![];
        if right.start < middle {
            let rows = 0..self.plan.dimension;
            products = self.resident.inner_products_with(
                left.clone(),
                rows,
                &mut other.resident,
                right.start..middle,
            )?;
        }
        let stored = middle..right.end;
        let mut sums = vec![0.0; left.len() * stored.len()];
        if !stored.is_empty() {
            other.by_bands(std::slice::from_ref(&stored), 0..0, &mut |band, rows| {
                add(&mut sums, self.resident.inner_products_with(left.clone(), rows, band, stored.clone())?);
                Ok(())
            })?;
        }
        products.extend(sums);
        Ok(products)
    }

    fn check_alike(&self, other: &Self) -> Result<(), Error> {
        if self.plan.dimension != other.plan.dimension {
            return Err(Error::Length { expected: self.plan.dimension, found: other.plan.dimension });
        }
        if self.plan.precision == other.plan.precision { Ok(()) } else { Err(Error::Precision) }
    }

    /// A vector's index among the stored ones, unless it is resident.
    fn stored_at(&self, vector: usize) -> Result<Option<usize>, Error> {
        check_ranges(self.count(), [&only(vector)])?;
        Ok(vector.checked_sub(self.plan.resident))
    }

    fn stored_mut(&mut self, index: usize) -> Result<&mut StoredVector, Error> {
        Arc::get_mut(&mut self.stored[index]).ok_or(Error::Shared)
    }

    /// Its own place if it is resident, and else that of a visitor.
    fn place_on_device(&self, vector: usize, visitor: usize) -> Result<usize, Error> {
        match self.stored_at(vector)? {
            None => Ok(vector),
            Some(_) if visitor < self.plan.visitors => Ok(self.plan.resident + visitor),
            Some(_) => Err(Error::Misplaced),
        }
    }

    fn arrive(&mut self, vector: usize, visitor: usize) -> Result<usize, Error> {
        let place = self.place_on_device(vector, visitor)?;
        if let Some(index) = self.stored_at(vector)? {
            self.stored[index].load_into(self.resident.vectors(), place)?;
        }
        Ok(place)
    }

    fn leave(&mut self, vector: usize, place: usize) -> Result<(), Error> {
        let Some(index) = self.stored_at(vector)? else { return Ok(()) };
        Arc::get_mut(&mut self.stored[index]).ok_or(Error::Shared)?.store_from(self.resident.vectors(), place)
    }

    fn are_resident(&self, ranges: &[Range<usize>]) -> bool {
        ranges.iter().all(|range| range.end <= self.plan.resident)
    }

    /// For each band of rows: loads that of the sources, padded with zeros, runs `work`, and stores that of the targets.
    fn by_bands(
        &mut self,
        sources: &[Range<usize>],
        targets: Range<usize>,
        work: &mut BandWork<'_>,
    ) -> Result<(), Error> {
        let BlockPlan { dimension, resident, .. } = self.plan;
        let needed: Vec<usize> =
            (0..self.count()).filter(|vector| sources.iter().any(|range| range.contains(vector))).collect();
        let band = self.band.as_mut().ok_or(Error::Misplaced)?;
        let band_rows = band.vectors().dimension();
        for first in (0..dimension).step_by(band_rows) {
            let rows = first..dimension.min(first + band_rows);
            let padding = vec![0.0; band_rows - rows.len()];
            for &vector in &needed {
                match vector.checked_sub(resident) {
                    Some(index) => self.stored[index].load_rows(rows.clone(), band.vectors(), vector)?,
                    None => band.copy_rows([vector, 0], &mut self.resident, [vector, first], rows.len())?,
                }
                band.vectors().write(vector, rows.len(), &padding)?;
            }
            work(band, rows.clone())?;
            for vector in targets.clone() {
                match vector.checked_sub(resident) {
                    Some(index) => {
                        let stored = Arc::get_mut(&mut self.stored[index]).ok_or(Error::Shared)?;
                        stored.store_rows(rows.clone(), band.vectors(), vector)?;
                    }
                    None => self.resident.copy_rows([vector, first], band, [vector, 0], rows.len())?,
                }
            }
        }
        Ok(())
    }
}

/// Sets each of its second vectors from the first at the same place. It leaves the first as it found them.
type Mapping<'a> = dyn FnMut(&mut [VectorMut<'_>], &mut [VectorMut<'_>]) -> Result<(), Error> + 'a;

/// Works on a band, which holds these rows.
type BandWork<'a> = dyn FnMut(&mut Resident, Range<usize>) -> Result<(), Error> + 'a;

fn add(sums: &mut [f64], terms: Vec<f64>) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

impl Vectors for VectorBlock {
    fn dimension(&self) -> usize {
        self.plan.dimension
    }

    fn count(&self) -> usize {
        self.plan.resident + self.stored.len()
    }

    fn randomize(&mut self, vector: usize, seed: u64) -> Result<(), Error> {
        let place = self.place_on_device(vector, 0)?;
        self.resident.vectors().randomize(place, seed)?;
        self.leave(vector, place)
    }

    fn inner_products(&mut self, left: Range<usize>, right: Range<usize>) -> Result<Vec<f64>, Error> {
        let both = [left.clone(), right.clone()];
        check_ranges(self.count(), &both)?;
        if self.are_resident(&both) {
            return self.resident.vectors().inner_products(left, right);
        }
        let mut sums = vec![0.0; left.len() * right.len()];
        self.by_bands(&both, 0..0, &mut |band, _| {
            add(&mut sums, band.vectors().inner_products(left.clone(), right.clone())?);
            Ok(())
        })?;
        Ok(sums)
    }

    fn combine(
        &mut self,
        sources: &[Range<usize>],
        weights: &[f64],
        targets: Range<usize>,
    ) -> Result<(), Error> {
        check_combination(self.count(), sources, weights, &targets)?;
        if self.are_resident(sources) && targets.end <= self.plan.resident {
            return self.resident.vectors().combine(sources, weights, targets);
        }
        self.by_bands(sources, targets.clone(), &mut |band, _| {
            band.vectors().combine(sources, weights, targets.clone())
        })
    }

    fn read(&mut self, vector: usize, first: usize, values: &mut [f64]) -> Result<(), Error> {
        match self.stored_at(vector)? {
            Some(index) => self.stored[index].read(first, values),
            None => self.resident.vectors().read(vector, first, values),
        }
    }

    fn write(&mut self, vector: usize, first: usize, values: &[f64]) -> Result<(), Error> {
        check_span(self.plan.dimension, first, values.len())?;
        match self.stored_at(vector)? {
            Some(index) => self.stored_mut(index)?.write(first, values),
            None => self.resident.vectors().write(vector, first, values),
        }
    }

    fn wait(&mut self) -> Result<(), Error> {
        self.resident.vectors().wait()
    }
}
