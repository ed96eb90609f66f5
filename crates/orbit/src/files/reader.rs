//! A file of one of our formats. Whatever is missing from it, of the wrong size or changed, is an error.

use super::{CHECKSUM, Format};
use crate::{Error, Result, hdf5};
use bytemuck::{Pod, cast_slice};
use deuteron_support::text::quoted;
use hdf5_pure::{AttrValue, Dataset, File, H5Element};
use std::collections::HashMap;
use std::path::Path;

pub struct Reader<'a> {
    path: &'a Path,
    file: File,
    /// Of the format.
    pub version: i64,
}

impl<'a> Reader<'a> {
    pub fn open(path: &'a Path, Format { name, version: latest }: Format) -> Result<Self> {
        let refusal = |reason: String| Error::file(path, None, reason);
        let other = || refusal(format!("this is no {name}, or it is damaged"));
        if !hdf5_pure::is_hdf5(path).map_err(Error::reading(path))? {
            return Err(other());
        }
        let reader = Self { path, file: hdf5::open(path)?, version: 0 };
        let root = reader.attributes("/")?;
        let text = |name| root.get(name).and_then(AttrValue::as_str).unwrap_or_default();
        match root.get("format_version").and_then(AttrValue::as_i64).filter(|_| text("format") == name) {
            Some(version) if version > latest => Err(refusal(format!(
                "the file has format version {version}, from {}, and this release reads up to version \
                 {latest}: use a later release",
                quoted(text("program"))
            ))),
            Some(version @ 1..) => Ok(Self { version, ..reader }),
            _ => Err(other()),
        }
    }

    pub fn damaged(&self, name: &str, cause: impl std::fmt::Display) -> Error {
        Error::file(self.path, None, format!("the file is damaged or cut off at {name}: {cause}"))
    }

    pub fn has(&self, group: &str) -> Result<bool> {
        let groups = self.file.root().groups().map_err(|error| self.damaged("/", error))?;
        Ok(groups.iter().any(|name| name == group))
    }

    pub fn attributes(&self, group: &str) -> Result<HashMap<String, AttrValue>> {
        let found = if group == "/" { Ok(self.file.root()) } else { self.file.group(group) };
        found.and_then(|group| group.attrs()).map_err(|error| self.damaged(group, error))
    }

    pub fn all<T: H5Element + Pod>(&self, name: &str) -> Result<Vec<T>> {
        self.checked(name, Dataset::read, |values| crc32fast::hash(cast_slice(values)))
    }

    pub fn at_least<T: H5Element + Pod>(&self, name: &str, count: usize) -> Result<Vec<T>> {
        self.sized(name, |length| length >= count)
    }

    pub fn exactly<T: H5Element + Pod>(&self, name: &str, count: usize) -> Result<Vec<T>> {
        self.sized(name, |length| length == count)
    }

    /// Rows of `N` numbers, as many as `is_right` allows.
    pub fn rows<T: H5Element + Pod, const N: usize>(
        &self,
        name: &str,
        is_right: impl Fn(usize) -> bool,
    ) -> Result<Vec<[T; N]>> {
        Ok(self
            .sized(name, |length| length.is_multiple_of(N) && is_right(length / N))?
            .as_chunks()
            .0
            .to_vec())
    }

    pub fn texts(&self, name: &str) -> Result<Vec<String>> {
        self.checked(name, Dataset::read_string, |texts| crc32fast::hash(texts.concat().as_bytes()))
    }

    fn sized<T: H5Element + Pod>(&self, name: &str, is_right: impl Fn(usize) -> bool) -> Result<Vec<T>> {
        Some(self.all(name)?)
            .filter(|all| is_right(all.len()))
            .ok_or_else(|| self.damaged(name, "its size is wrong"))
    }

    fn checked<T>(
        &self,
        name: &str,
        read: impl Fn(&Dataset) -> Result<Vec<T>, hdf5_pure::Error>,
        checksum: impl Fn(&[T]) -> u32,
    ) -> Result<Vec<T>> {
        let damaged = |error| self.damaged(name, error);
        let dataset = hdf5::dataset::<T>(&self.file, self.path, name, |cause| self.damaged(name, cause))?;
        let values = read(&dataset).map_err(damaged)?;
        self.verify(name, &dataset.attrs().map_err(damaged)?, Some(checksum(&values).into())).map(|()| values)
    }

    /// Whoever edits a file may remove a checksum.
    pub fn verify(
        &self,
        name: &str,
        attributes: &HashMap<String, AttrValue>,
        own: Option<i64>,
    ) -> Result<()> {
        match attributes.get(CHECKSUM) {
            Some(stored) if stored.as_i64() != own => {
                Err(self.damaged(name, format_args!("its values do not match its attribute {CHECKSUM}")))
            }
            _ => Ok(()),
        }
    }
}
