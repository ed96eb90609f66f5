//! More vectors than their device can hold.

use crate::vectors::{check_combination, check_ranges, only};
use crate::{Error, HostVectors, Precision, Storage, StoredVector, Vectors};
use std::ops::Range;

/// A set of vectors that either is all on its device, or rests in a [`Storage`]. In that case two at a
/// time visit the device for a product, and the host does the algebra, band of rows by band.
#[derive(Debug)]
pub struct TieredVectors<V> {
    resident: V,
    shelf: Option<Shelf>,
}

#[derive(Debug)]
struct Shelf {
    vectors: Vec<StoredVector>,
    band: HostVectors,
}

impl<V: Vectors> TieredVectors<V> {
    /// All of them on the device.
    pub fn resident(vectors: V) -> Self {
        Self { resident: vectors, shelf: None }
    }

    /// `count` vectors in storage. `visitors` holds two, and the algebra takes about `band_bytes`.
    pub fn stored(
        visitors: V,
        count: usize,
        precision: Precision,
        storage: &mut Storage,
        band_bytes: usize,
    ) -> Result<Self, Error> {
        check_ranges(visitors.count(), [&(0..2)])?;
        let dimension = visitors.dimension();
        let vectors = (0..count).map(|_| storage.allocate(dimension, precision)).collect::<Result<_, _>>()?;
        let band = HostVectors::new((band_bytes / 8 / count.max(1)).min(dimension).max(1), count)?;
        Ok(Self { resident: visitors, shelf: Some(Shelf { vectors, band }) })
    }

    /// Runs `product`, which sets its second vector from its first, on the device. The two may be one.
    pub fn on_device(
        &mut self,
        source: usize,
        target: usize,
        product: impl FnOnce(&mut V, usize, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(shelf) = &mut self.shelf else { return product(&mut self.resident, source, target) };
        let result = usize::from(source != target);
        shelf.get(source)?.load_into(&mut self.resident, 0)?;
        product(&mut self.resident, 0, result)?;
        shelf.get(target)?.store_from(&mut self.resident, result)
    }
}

impl Shelf {
    fn get(&mut self, vector: usize) -> Result<&mut StoredVector, Error> {
        check_ranges(self.vectors.len(), [&only(vector)])?;
        Ok(&mut self.vectors[vector])
    }

    /// Loads each band of the sources, padded with zeros, runs `work`, and stores that of the targets.
    fn by_bands(
        &mut self,
        sources: &[Range<usize>],
        targets: Range<usize>,
        mut work: impl FnMut(&mut HostVectors) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (dimension, rows) =
            (self.vectors.first().map_or(0, StoredVector::dimension), self.band.dimension());
        for first in (0..dimension).step_by(rows) {
            let length = rows.min(dimension - first);
            for vector in
                (0..self.vectors.len()).filter(|vector| sources.iter().any(|range| range.contains(vector)))
            {
                let (values, padding) = self.band.get_mut::<f64>(vector)?.split_at_mut(length);
                self.vectors[vector].read(first, values)?;
                padding.fill(0.0);
            }
            work(&mut self.band)?;
            for vector in targets.clone() {
                self.vectors[vector].write(first, &self.band.get_mut::<f64>(vector)?[..length])?;
            }
        }
        Ok(())
    }
}

impl<V: Vectors> Vectors for TieredVectors<V> {
    fn dimension(&self) -> usize {
        self.resident.dimension()
    }

    fn count(&self) -> usize {
        self.shelf.as_ref().map_or(self.resident.count(), |shelf| shelf.vectors.len())
    }

    fn randomize(&mut self, vector: usize, seed: u64) -> Result<(), Error> {
        self.on_device(vector, vector, |vectors, _, vector| vectors.randomize(vector, seed))
    }

    fn inner_products(&mut self, left: Range<usize>, right: Range<usize>) -> Result<Vec<f64>, Error> {
        let Some(shelf) = &mut self.shelf else { return self.resident.inner_products(left, right) };
        check_ranges(shelf.vectors.len(), [&left, &right])?;
        let mut total = vec![0.0; left.len() * right.len()];
        shelf.by_bands(&[left.clone(), right.clone()], 0..0, |band| {
            total
                .iter_mut()
                .zip(band.inner_products(left.clone(), right.clone())?)
                .for_each(|(total, sum)| *total += sum);
            Ok(())
        })?;
        Ok(total)
    }

    fn combine(
        &mut self,
        sources: &[Range<usize>],
        weights: &[f64],
        targets: Range<usize>,
    ) -> Result<(), Error> {
        let Some(shelf) = &mut self.shelf else { return self.resident.combine(sources, weights, targets) };
        check_combination(shelf.vectors.len(), sources, weights, &targets)?;
        shelf.by_bands(sources, targets.clone(), |band| band.combine(sources, weights, targets.clone()))
    }

    fn read(&mut self, vector: usize, first: usize, values: &mut [f64]) -> Result<(), Error> {
        let Some(shelf) = &mut self.shelf else { return self.resident.read(vector, first, values) };
        shelf.get(vector)?.read(first, values)
    }

    fn write(&mut self, vector: usize, first: usize, values: &[f64]) -> Result<(), Error> {
        let Some(shelf) = &mut self.shelf else { return self.resident.write(vector, first, values) };
        shelf.get(vector)?.write(first, values)
    }

    fn wait(&mut self) -> Result<(), Error> {
        self.resident.wait()
    }
}
