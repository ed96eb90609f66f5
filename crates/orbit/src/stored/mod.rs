//! Results and checkpoints as HDF5 files. docs/orbits.md describes the layout.

pub mod checkpoint;
pub mod markers;
mod result;

use crate::{Error, Result};
use hdf5_pure::{AttrValue, File, FileBuilder, GroupBuilder, H5Element};
use std::collections::HashMap;
use std::path::Path;

/// A kind of file, and its latest version.
#[derive(Clone, Copy)]
struct Format {
    name: &'static str,
    version: i64,
}

fn text(value: &str) -> AttrValue {
    AttrValue::VarLenString(value.to_owned())
}

fn stamped(format: Format) -> FileBuilder {
    let mut file = FileBuilder::new();
    file.set_attr("format", text(format.name));
    file.set_attr("format_version", AttrValue::I64(format.version));
    file.set_attr("program", text(concat!("deuteron ", env!("CARGO_PKG_VERSION"))));
    file
}

fn put<T: H5Element>(group: &mut GroupBuilder, name: &str, values: &[T], units: &str) {
    put_shaped(group, name, values, &[values.len()], units);
}

fn put_shaped<T: H5Element>(
    group: &mut GroupBuilder,
    name: &str,
    values: &[T],
    shape: &[usize],
    units: &str,
) {
    let shape: Vec<u64> = shape.iter().map(|&extent| extent as u64).collect();
    let units = text(if units.is_empty() { "1" } else { units });
    group.create_dataset(name).with_data(values).with_shape(&shape).set_attr("units", units);
}

fn put_points(group: &mut GroupBuilder, name: &str, points: &[[f64; 2]]) {
    put_shaped(group, name, points.as_flattened(), &[points.len(), 2], "m");
}

/// A file of one of our formats. Whatever is missing from it, or is of the wrong size, is an error.
struct Reader<'a> {
    path: &'a Path,
    file: File,
    version: i64,
}

impl<'a> Reader<'a> {
    fn open(path: &'a Path, Format { name: format, version: latest }: Format) -> Result<Self> {
        let other = || Error::file(path, None, format!("this is no {format}, or it is damaged"));
        if !hdf5_pure::is_hdf5(path).map_err(Error::reading(path))? {
            return Err(other());
        }
        let file = File::open_streaming(path)
            .map_err(|error| Error::file(path, None, format!("the file is damaged: {error}")))?;
        let reader = Self { path, file, version: 0 };
        let root = reader.attributes("/")?;
        if root.get("format").and_then(AttrValue::as_str) != Some(format) {
            return Err(other());
        }
        match root.get("format_version").and_then(AttrValue::as_i64) {
            Some(version) if (1..=latest).contains(&version) => Ok(Self { version, ..reader }),
            _ => Err(Error::file(path, None, "the file is from a later release of Deuteron")),
        }
    }

    fn damaged(&self, name: &str, cause: impl std::fmt::Display) -> Error {
        Error::file(self.path, None, format!("the file is damaged at {name}: {cause}"))
    }

    fn has(&self, group: &str) -> Result<bool> {
        Ok(self
            .file
            .root()
            .groups()
            .map_err(|error| self.damaged("/", error))?
            .iter()
            .any(|name| name == group))
    }

    fn attributes(&self, group: &str) -> Result<HashMap<String, AttrValue>> {
        let found = if group == "/" { Ok(self.file.root()) } else { self.file.group(group) };
        found.and_then(|group| group.attrs()).map_err(|error| self.damaged(group, error))
    }

    fn all<T: H5Element>(&self, name: &str) -> Result<Vec<T>> {
        self.file.dataset(name).and_then(|dataset| dataset.read()).map_err(|error| self.damaged(name, error))
    }

    fn at_least<T: H5Element>(&self, name: &str, count: usize) -> Result<Vec<T>> {
        Some(self.all(name)?)
            .filter(|all| all.len() >= count)
            .ok_or_else(|| self.damaged(name, "it is too short"))
    }

    fn exactly<T: H5Element>(&self, name: &str, count: usize) -> Result<Vec<T>> {
        Some(self.all(name)?)
            .filter(|all| all.len() == count)
            .ok_or_else(|| self.damaged(name, "its size is wrong"))
    }

    fn points(&self, name: &str, fewest: usize) -> Result<Vec<[f64; 2]>> {
        Ok(self.at_least(name, 2 * fewest)?.as_chunks().0.to_vec())
    }

    fn texts(&self, name: &str) -> Result<Vec<String>> {
        self.file
            .dataset(name)
            .and_then(|dataset| dataset.read_string())
            .map_err(|error| self.damaged(name, error))
    }
}
