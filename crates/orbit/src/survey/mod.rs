//! Looking at a field or at profiles without following any marker.

pub(crate) mod poincare;
pub(crate) mod profiles;

use crate::case::Geometry;
use crate::field::sources::{FieldFiles, FieldSource, Origin};
use crate::field::{Field, Surfaces};
use crate::numerics::polygon;
use crate::outcome::columns::Columns;
use crate::wall::{self, Wall};
use crate::{Column, Device, Equilibrium, Error, GridError, Result, case};
use rayon::prelude::*;
use std::path::Path;

/// How to read a [`MagneticField`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FieldOptions {
    /// The conventions of a G-EQDSK file.
    pub cocos: Option<u8>,
    /// A factor for each group of a coils file or an mgrid file, in the order in which the file first has them.
    pub currents: Option<Vec<f64>>,
    /// Whether to put the field on its grid, as a run does. A case's always is.
    pub is_on_grid: bool,
    /// The least and the greatest R, then Z, of that grid. Coils need it.
    pub extent_m: Option<[f64; 4]>,
    /// Where the grid of coils is found; by default on the best device.
    pub device: Option<Device>,
}

/// A field at a point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FieldSample {
    /// B_R, B_φ and B_Z, in tesla.
    pub b: [f64; 3],
    /// The poloidal flux of an axisymmetric equilibrium, in Wb/rad.
    pub psi: Option<f64>,
    /// The same, from 0 on the axis to 1 on the boundary.
    pub psi_n: Option<f64>,
    /// The normalised toroidal flux of a VMEC equilibrium.
    pub s: Option<f64>,
    /// Its file's rotational transform there.
    pub iota: Option<f64>,
    /// ∇·B of a grid, in T/m.
    pub divergence: Option<f64>,
}

enum Kind {
    Axisymmetric(Box<Equilibrium>),
    File(Origin),
    /// As markers feel it.
    Assembled(Box<(Field, Wall)>),
}

/// The field of a G-EQDSK, VMEC, coils or mgrid file, of arrays on a grid, or of a case.
pub struct MagneticField {
    kind: Kind,
    findings: Vec<String>,
    warnings: Vec<String>,
}

impl std::fmt::Debug for MagneticField {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("MagneticField").field("findings", &self.findings).finish_non_exhaustive()
    }
}

impl MagneticField {
    /// A file whose name ends in `.toml` is a case, which needs only the keys of its field and wall.
    pub fn read(path: impl AsRef<Path>, options: &FieldOptions) -> Result<Self> {
        let (path, FieldOptions { cocos, currents, extent_m, .. }) = (path.as_ref(), options.clone());
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            if cocos.is_some() || currents.is_some() || extent_m.is_some() {
                return Err(Error::file(
                    path,
                    None,
                    "a case has its own `cocos`, `field.currents` and extent",
                ));
            }
            let geometry = Geometry::read(path)?;
            return Self::assemble(&geometry, FieldFiles::read(&geometry)?, options);
        }
        let source = FieldSource::read(path, currents.as_deref())?;
        match (&source, cocos, &currents) {
            (Some(_), Some(_), _) => return Err(Error::invalid("cocos", "applies only to a G-EQDSK file")),
            (None, _, Some(_)) => {
                return Err(Error::invalid("currents", "applies only to a coils file or an mgrid file"));
            }
            _ => {}
        }
        if options.is_on_grid || extent_m.is_some() {
            let is_equilibrium =
                source.as_ref().is_none_or(|source| matches!(source.origin, Origin::Vmec(_)));
            let field = case::Field {
                file: (!is_equilibrium).then(|| path.to_owned()),
                currents,
                r_m: extent_m.map(|[low, high, ..]| [low, high]),
                z_m: extent_m.map(|[.., low, high]| [low, high]),
                ..case::Field::default()
            };
            let equilibrium = is_equilibrium.then(|| path.to_owned());
            let files = match is_equilibrium {
                true => FieldFiles { equilibrium: source, field: None },
                false => FieldFiles { equilibrium: None, field: source },
            };
            return Self::assemble(
                &Geometry { equilibrium, cocos, field: Some(field), ..Geometry::default() },
                files,
                options,
            );
        }
        let Some(FieldSource { origin, findings, warnings, .. }) = source else {
            let equilibrium = Equilibrium::read(path, cocos)?;
            let (findings, warnings) = (equilibrium.findings().to_vec(), equilibrium.warnings().to_vec());
            return Ok(Self { kind: Kind::Axisymmetric(Box::new(equilibrium)), findings, warnings });
        };
        Ok(Self { kind: Kind::File(origin), findings, warnings })
    }

    fn assemble(geometry: &Geometry, files: FieldFiles, options: &FieldOptions) -> Result<Self> {
        let (field, wall) = wall::with_field(geometry, files, options.device.as_ref())?;
        let (findings, warnings) = (field.findings.clone(), field.warnings.clone());
        Ok(Self { kind: Kind::Assembled(Box::new((field, wall))), findings, warnings })
    }

    /// What was found in its files and made of them, as sentences.
    pub fn findings(&self) -> &[String] {
        &self.findings
    }

    /// What was doubtful in them.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// How well its grid holds it, if it was put on one.
    pub fn grid_error(&self) -> Option<GridError> {
        if let Kind::Assembled(parts) = &self.kind { parts.0.grid_error } else { None }
    }

    /// R, φ and Z of its equilibrium's magnetic axis at φ = 0, if it has one.
    pub fn axis(&self) -> Option<[f64; 3]> {
        match &self.kind {
            Kind::Axisymmetric(equilibrium) => Some([equilibrium.axis()[0], 0.0, equilibrium.axis()[1]]),
            Kind::File(Origin::Vmec(vmec)) => Some(vmec.point(0.0, 0.0, 0.0).0),
            Kind::File(_) => None,
            Kind::Assembled(parts) => parts.0.axis(0.0),
        }
    }

    /// Where it is known, as the rest of "the point is outside".
    pub fn domain(&self) -> String {
        let bounds = match &self.kind {
            Kind::Axisymmetric(equilibrium) => equilibrium.bounds(),
            Kind::File(Origin::Vmec(_)) => {
                return "the last closed surface, where VMEC has no field".to_owned();
            }
            Kind::File(Origin::Coils(_)) => return "the finite places whose R is not negative".to_owned(),
            Kind::File(Origin::Tabulated(grid)) => grid.lattice.bounds,
            Kind::Assembled(parts) => parts.0.bounds,
        };
        format!("the grid, which has {}", polygon::describe(bounds))
    }

    /// The field at R, φ and Z, or nothing outside its [domain](Self::domain).
    pub fn at(&self, point @ [r, _, z]: [f64; 3]) -> Option<FieldSample> {
        let plain = FieldSample::default();
        let of_equilibrium = |equilibrium: &Equilibrium| {
            let at = equilibrium.at([r, z])?;
            Some(FieldSample { b: at.b, psi: Some(at.psi), psi_n: Some(at.psi_n), ..plain })
        };
        match &self.kind {
            _ if r < 0.0 || !point.iter().all(|x| x.is_finite()) => None,
            Kind::Axisymmetric(equilibrium) => of_equilibrium(equilibrium),
            Kind::File(Origin::Vmec(vmec)) => vmec.field(point).map(|(b, s)| FieldSample {
                b,
                s: Some(s),
                iota: Some(vmec.iota(s)),
                ..plain
            }),
            Kind::File(Origin::Coils(coils)) => Some(FieldSample { b: coils.at(point), ..plain }),
            Kind::File(Origin::Tabulated(grid)) => {
                // A node on the edge is on the grid, however its place was rounded.
                let [low, high] = grid.lattice.bounds;
                let is_within = |axis: usize, x: f64| (low[axis] - 1e-9..=high[axis] + 1e-9).contains(&x);
                let sample = || FieldSample {
                    b: grid.field(point),
                    divergence: Some(grid.divergence(point)),
                    ..plain
                };
                (is_within(0, r) && is_within(1, z)).then(sample)
            }
            Kind::Assembled(parts) => {
                let field = Some(&parts.0).filter(|field| field.is_on_grid([r, z]))?;
                let labels = match &field.surfaces {
                    Surfaces::Axisymmetric => of_equilibrium(&field.equilibrium)?,
                    Surfaces::Vmec(_) => FieldSample { s: Some(field.label(point)), ..plain },
                    Surfaces::Absent => plain,
                };
                let divergence = field.grid.as_ref().map(|grid| grid.divergence(point));
                Some(FieldSample { b: field.at(point), divergence, ..labels })
            }
        }
    }

    /// The columns that it has at these points, with NaN outside its domain.
    pub fn table(&self, points: &[[f64; 3]]) -> Columns {
        let samples: Vec<Option<FieldSample>> = points.par_iter().map(|&point| self.at(point)).collect();
        let (is_axisymmetric, is_vmec, has_grid) = match &self.kind {
            Kind::Axisymmetric(_) => (true, false, false),
            Kind::File(origin) => {
                (false, matches!(origin, Origin::Vmec(_)), matches!(origin, Origin::Tabulated(_)))
            }
            Kind::Assembled(parts) => (
                parts.0.has_axisymmetric_surfaces(),
                matches!(parts.0.surfaces, Surfaces::Vmec(_)),
                parts.0.grid.is_some(),
            ),
        };
        let column = |name: &'static str, is_there: bool, of: fn(FieldSample) -> Option<f64>| {
            let values = samples.iter().map(|sample| sample.and_then(of).unwrap_or(f64::NAN));
            is_there.then(|| (name, Column::Numbers(values.collect())))
        };
        let columns = [
            column("psi", is_axisymmetric, |at| at.psi),
            column("psi_N", is_axisymmetric, |at| at.psi_n),
            column("s", is_vmec, |at| at.s),
            column("iota", is_vmec && !has_grid, |at| at.iota),
            column("B_R_T", true, |at| Some(at.b[0])),
            column("B_phi_T", true, |at| Some(at.b[1])),
            column("B_Z_T", true, |at| Some(at.b[2])),
            column("div_B_T_m", has_grid, |at| at.divergence),
        ];
        columns.into_iter().flatten().collect()
    }
}
