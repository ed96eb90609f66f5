//! The files that a field in three dimensions comes from. Their contents tell them apart, not their names.

mod arrays;
pub(crate) mod coils;
mod coils_file;
mod mgrid;
mod netcdf;
pub(crate) mod tabulated;
pub(crate) mod vmec;

use super::grid::Grid;
use crate::case::{self, Geometry};
use crate::error::within;
use crate::{Error, Result};
use arrays::Arrays;
use coils::Coils;
use coils_file::CoilsFile;
use sha2::Sha256;
use std::io::Read;
use std::path::Path;
use vmec::Vmec;

pub enum Origin {
    Vmec(Box<Vmec>),
    Coils(Coils),
    Tabulated(Grid),
}

pub struct FieldSource {
    pub origin: Origin,
    pub findings: Vec<String>,
    pub warnings: Vec<String>,
    /// Of the numbers that were read.
    pub hash: Sha256,
}

/// What the files of a case's field hold.
pub struct FieldFiles {
    /// Nothing for a G-EQDSK file.
    pub equilibrium: Option<FieldSource>,
    pub field: Option<FieldSource>,
}

impl FieldFiles {
    pub fn read(given: &Geometry) -> Result<Self> {
        let equilibrium =
            given.equilibrium.as_ref().map(|path| FieldSource::read(path, None)).transpose()?.flatten();
        let Some(case::Field { file: Some(path), currents, .. }) = &given.field else {
            return Ok(Self { equilibrium, field: None });
        };
        std::fs::metadata(path).map_err(Error::reading(path))?;
        let field = FieldSource::read(path, currents.as_deref())?.ok_or_else(|| {
            let reason =
                "this is neither a NetCDF or HDF5 file, nor a coils file, which has a line `periods N`";
            Error::file(path, None, reason)
        })?;
        Ok(Self { equilibrium, field: Some(field) })
    }
}

/// One for each group of coils; ones if none are given.
fn factors(currents: Option<&[f64]>, groups: usize) -> Result<Vec<f64>> {
    let Some(currents) = currents else { return Ok(vec![1.0; groups]) };
    if currents.len() != groups {
        let reason = format!("has {} values, but the file has {groups} groups of coils", currents.len());
        return Err(Error::invalid("currents", reason));
    }
    currents.iter().map(|&current| within("currents", current, -1e12, 1e12)).collect()
}

impl FieldSource {
    /// Nothing if the file is of none of these kinds, as a G-EQDSK file is.
    pub fn read(path: &Path, currents: Option<&[f64]>) -> Result<Option<Self>> {
        // A pipe can be read only once, and only G-EQDSK files are read in one pass.
        if !path.is_file() {
            return Ok(None);
        }
        let mut magic = vec![];
        let file = std::fs::File::open(path).map_err(Error::reading(path))?;
        file.take(4).read_to_end(&mut magic).map_err(Error::reading(path))?;
        let mut arrays = match magic[..] {
            [b'C', b'D', b'F', ..=9] => Arrays::classic(path)?,
            [0x89, b'H', b'D', b'F'] => Arrays::hdf5(path)?,
            _ => return coils_file::read(path)?.map(|coils| Self::of_coils(&coils, currents)).transpose(),
        };
        let mut warnings = vec![];
        let (origin, findings) = if arrays.has("br_001") {
            let (grid, finding) = mgrid::read(&mut arrays, currents)?;
            (Origin::Tabulated(grid), vec![finding])
        } else if currents.is_some() {
            return Err(Error::invalid("currents", "applies only to a coils file or an mgrid file"));
        } else if arrays.has("rmnc") || arrays.has("ier_flag") {
            let vmec = Vmec::read(&mut arrays)?;
            let finding = vmec.describe();
            warnings.extend(Vmec::doubt(&arrays));
            (Origin::Vmec(Box::new(vmec)), vec![finding])
        } else if arrays.has("B_R_T") {
            (Origin::Tabulated(tabulated::plain(&mut arrays)?), vec![])
        } else {
            return Err(arrays.error(
                "this is no field: it has neither the `rmnc` of a VMEC wout file, the `br_001` of an mgrid file, nor \
                 the `B_R_T` of plain arrays",
            ));
        };
        Ok(Some(Self { origin, findings, warnings, hash: arrays.hash }))
    }

    fn of_coils(given: &CoilsFile, currents: Option<&[f64]>) -> Result<Self> {
        let (coils, finding) = Coils::new(given, currents)?;
        Ok(Self {
            origin: Origin::Coils(coils),
            findings: vec![finding],
            warnings: given.warnings(currents.is_some()),
            hash: given.hash(),
        })
    }
}
