//! Named arrays in a classic NetCDF file, or in an HDF5 file, which is what NetCDF-4 is.

use super::netcdf::{Attributes, Classic, MOST_VALUES};
use crate::error::shown;
use crate::{Error, Result, hdf5};
use deuteron_support::memory;
use hdf5_pure::AttrValue;
use sha2::{Digest, Sha256};
use std::ops::RangeInclusive;
use std::path::Path;

/// No field or length is larger, but NetCDF's filling for unwritten values, 1e37, is.
const LARGEST: f64 = 1e30;

enum Store {
    Classic(Classic),
    Hdf5(Box<hdf5_pure::File>),
}

pub struct Arrays<'a> {
    path: &'a Path,
    store: Store,
    /// Of all values that have been read.
    pub hash: Sha256,
}

impl<'a> Arrays<'a> {
    pub fn classic(path: &'a Path) -> Result<Self> {
        Ok(Self { path, store: Store::Classic(Classic::open(path)?), hash: Sha256::new() })
    }

    pub fn hdf5(path: &'a Path) -> Result<Self> {
        Ok(Self { path, store: Store::Hdf5(Box::new(hdf5::open(path)?)), hash: Sha256::new() })
    }

    pub fn error(&self, reason: impl ToString) -> Error {
        Error::file(self.path, None, reason)
    }

    pub fn shape(&self, name: &str) -> Result<Vec<u64>> {
        let absent = || self.error(format!("the file has no `{name}`"));
        match &self.store {
            Store::Classic(file) => match file.shape(name).ok_or_else(absent)? {
                shape if shape.contains(&0) => Err(self.error(format!(
                    "`{name}` lies along the unlimited dimension, which is not read: `nccopy -u` makes a copy without one"
                ))),
                shape => Ok(shape),
            },
            Store::Hdf5(file) => file.dataset(name).and_then(|dataset| dataset.shape()).map_err(|_| absent()),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        match &self.store {
            Store::Classic(file) => file.shape(name).is_some(),
            Store::Hdf5(file) => file.dataset(name).is_ok(),
        }
    }

    /// Axes of length 1 do not count.
    pub fn check_shape(&self, name: &str, shape: &[usize]) -> Result<()> {
        let found = self.shape(name)?;
        let wanted = shape.iter().map(|&length| length as u64);
        if !found.iter().copied().filter(|&length| length != 1).eq(wanted.filter(|&length| length != 1)) {
            return Err(self.error(format!("`{name}` has the shape {found:?}, but should have {shape:?}")));
        }
        Ok(())
    }

    fn stored(&self, name: &str) -> Result<(Vec<f64>, Attributes)> {
        let file = match &self.store {
            Store::Classic(file) => {
                return Ok((file.values(name).map_err(Error::reading(self.path))?, file.attributes(name)));
            }
            Store::Hdf5(file) => file,
        };
        let refusal = |cause: String| {
            self.error(format!("`{name}` is damaged, or compressed in a way that is not read: {cause}"))
        };
        let dataset = hdf5::dataset::<f64>(file, self.path, name, refusal)?;
        if !dataset.element_size().is_ok_and(|bytes| bytes <= 8) {
            return Err(self.error(format!("`{name}` holds no numbers of up to 64 bits")));
        }
        let numbers = |(key, value): (String, AttrValue)| {
            let whole = || Some(value.to_i64s()?.into_iter().map(|value| value as f64).collect());
            Some((key, value.to_f64s().or_else(whole)?))
        };
        let attributes = dataset.attrs().map_err(|error| refusal(error.to_string()))?;
        let values = dataset.read_f64().map_err(|error| refusal(error.to_string()))?;
        Ok((values, attributes.into_iter().filter_map(numbers).collect()))
    }

    /// By NetCDF's conventions, attributes mark what is missing, and unpack the rest.
    fn values(&self, name: &str, shape: &[usize]) -> Result<Vec<f64>> {
        self.check_shape(name, shape)?;
        let count: usize = shape.iter().product();
        memory::check(16 * count as u128)
            .map_err(Error::too_large(format!("{name} of {}", self.path.display())))?;
        let (mut values, attributes) = self.stored(name)?;
        let attribute = |key: &str| attributes.get(key).map_or(&[][..], Vec::as_slice);
        let marks = ["_FillValue", "missing_value"].map(attribute).concat();
        let has_gaps =
            values.len() != count || marks.iter().take(MOST_VALUES).any(|mark| values.contains(mark));
        if let [factor] = attribute("scale_factor") {
            values.iter_mut().for_each(|value| *value *= factor);
        }
        if let [offset] = attribute("add_offset") {
            values.iter_mut().for_each(|value| *value += offset);
        }
        if has_gaps || !values.iter().all(|value| value.abs() < LARGEST) {
            return Err(self.error(format!("`{name}` has values that are missing or not finite")));
        }
        Ok(values)
    }

    /// The finite values of an array of this shape.
    pub fn read(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f64>> {
        let values = self.values(name, shape)?;
        self.hash.update(bytemuck::cast_slice(&values));
        Ok(values)
    }

    pub fn number(&mut self, name: &str) -> Result<f64> {
        Ok(self.read(name, &[])?[0])
    }

    /// A number that is no part of the field, nor of the hash.
    pub fn remark(&self, name: &str) -> Option<f64> {
        Some(self.values(name, &[]).ok()?[0])
    }

    pub fn count(&mut self, name: &str, range: RangeInclusive<usize>) -> Result<usize> {
        let value = self.number(name)?;
        if value.fract() != 0.0 || value < 0.0 || !range.contains(&(value as usize)) {
            let (value, low, high) = (shown(value), range.start(), range.end());
            return Err(self.error(format!("`{name}` is {value}, but the limits are {low} and {high}")));
        }
        Ok(value as usize)
    }

    /// The first character of a text.
    pub fn letter(&self, name: &str) -> Option<char> {
        self.shape(name)
            .ok()
            .filter(|shape| shape.len() <= 1 && shape.iter().all(|&length| length <= 256))?;
        match &self.store {
            Store::Classic(file) => Some(char::from(*file.values(name).ok()?.first()? as u8)),
            Store::Hdf5(file) => {
                let dataset =
                    hdf5::dataset::<String>(file, self.path, name, |cause| self.error(cause)).ok()?;
                dataset.read_string().ok()?.first()?.chars().next()
            }
        }
    }
}
