//! `deuteron orbit field`.

use super::columns;
use crate::context::Context;
use crate::failure::Failure;
use deuteron_orbit::{Column, Device, DeviceName, FieldOptions, MagneticField};
use serde_json::json;
use std::path::PathBuf;

/// A field's file, and how to read it.
#[derive(clap::Args)]
pub struct Source {
    /// A G-EQDSK, VMEC wout, MAKEGRID coils or mgrid file, arrays on a grid, or a case
    pub file: PathBuf,
    /// A factor for each group of a coils or mgrid file, in the order in which the file first has them
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', allow_hyphen_values = true)]
    currents: Option<Vec<f64>>,
    /// A G-EQDSK file's conventions, 1 to 8 or 11 to 18 [default: from the file's current and q]
    #[arg(long, value_name = "N")]
    cocos: Option<u8>,
    /// Put the field on a grid over this box, in metres, as coils need
    #[arg(long, value_name = "RMIN,RMAX,ZMIN,ZMAX", value_parser = numbers::<4>, allow_hyphen_values = true)]
    extent: Option<[f64; 4]>,
}

impl Source {
    pub fn read(&self, is_on_grid: bool, device: Option<DeviceName>) -> Result<MagneticField, Failure> {
        let mut options = FieldOptions::default();
        options.cocos = self.cocos;
        options.currents = self.currents.clone();
        options.extent_m = self.extent;
        options.is_on_grid = is_on_grid;
        options.device = device.map(Device::open).transpose()?;
        let field = MagneticField::read(&self.file, &options)?;
        super::warn(field.warnings());
        Ok(field)
    }
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// A point in metres and radians; may repeat [default: the magnetic axis]
    #[arg(long, value_name = "R,Z[,PHI]", value_parser = point, allow_hyphen_values = true)]
    at: Vec<[f64; 3]>,
    /// Give the field on the grid that markers feel, and the grid's error
    #[arg(long)]
    grid: bool,
}

pub fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let values: Option<Vec<f64>> = text.split(',').map(|word| word.trim().parse().ok()).collect();
    values
        .and_then(|values| values.try_into().ok())
        .ok_or(format!("write {N} numbers in metres, with commas between"))
}

/// In the order R, φ and Z.
fn point(text: &str) -> Result<[f64; 3], &'static str> {
    let given = numbers(text).or_else(|_| numbers(text).map(|[r, z]| [r, z, 0.0]));
    given
        .map(|[r, z, phi]| [r, phi, z])
        .or(Err("write R and Z in metres, as in 1.9,0.1, and then any φ in radians"))
}

pub fn run(options: &Options, Context { output, device, .. }: Context) -> Result<(), Failure> {
    let field = options.source.read(options.grid, device)?;
    let points = if options.at.is_empty() { Vec::from_iter(field.axis()) } else { options.at.clone() };
    if points.is_empty() && field.grid_error().is_none() {
        return Err(Failure::BadInput("this file has no magnetic axis: give a point with --at".to_owned()));
    }
    if let Some([r, _, z]) = points.iter().find(|&&point| field.at(point).is_none()) {
        return Err(Failure::BadInput(format!("the point {r},{z} is outside {}", field.domain())));
    }
    let mut table = field.table(&points);
    // Where φ cannot matter, it is shown only if it was given.
    let has_phi =
        table[0].0 != "psi" || field.grid_error().is_some() || points.iter().any(|point| point[1] != 0.0);
    let place = [("R_m", 0), ("Z_m", 2), ("phi_rad", 1)].into_iter().take(2 + usize::from(has_phi));
    table.splice(
        ..0,
        place.map(|(name, axis)| (name, Column::Numbers(points.iter().map(|point| point[axis]).collect()))),
    );
    let document = json!({
        "points": columns::documents(&table),
        "device": "cpu",
        "grid_error": field.grid_error(),
        "findings": field.findings(),
        "warnings": field.warnings(),
    });
    Ok(output.result(&document, columns::text(&table, field.findings()))?)
}
