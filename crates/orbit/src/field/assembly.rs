//! From the keys of a case to its field: first the equilibrium, then the grid.

use super::accuracy::{add_misses, at_probes};
use super::grid::{Grid, Lattice};
use super::sources::{FieldSource, Origin};
use super::{Field, Ripple, Surfaces};
use crate::case::{Combine, Geometry};
use crate::numerics::polygon::Point;
use crate::numerics::vector::{Vector, norm};
use crate::{Equilibrium, Error, Result, case};
use deuteron_runtime::Device;
use rayon::prelude::*;
use std::path::Path;

fn half_width(points: &[Vector]) -> f64 {
    let radii = || points.iter().map(|point| point[0]);
    (radii().fold(f64::NAN, f64::max) - radii().fold(f64::NAN, f64::min)) / 2.0
}

/// What stands for the equilibrium until `Field::cut_section` has a grid to cut.
fn uncut_section() -> Equilibrium {
    Equilibrium::section([[1.0; 2], [2.0; 2]], [f64::NAN; 2], None, |_| f64::NAN)
}

impl Field {
    fn of(equilibrium: Equilibrium, surfaces: Surfaces, edge: Vec<Vector>) -> Self {
        let minor_radius =
            if let Surfaces::Vmec(vmec) = &surfaces { vmec.minor_radius } else { half_width(&edge) };
        Self {
            minor_radius,
            is_all_on_grid: !matches!(surfaces, Surfaces::Axisymmetric),
            bounds: equilibrium.bounds(),
            findings: equilibrium.findings().to_vec(),
            warnings: equilibrium.warnings().to_vec(),
            digest: equilibrium.digest.clone(),
            ripple: Ripple::default(),
            is_continued: false,
            grid: None,
            grid_error: None,
            equilibrium,
            surfaces,
            edge,
        }
    }

    /// The equilibrium, without a grid. `source` is its file, unless that is G-EQDSK's. `walled` gives an
    /// axisymmetric one its wall.
    pub fn new(
        given: &Geometry,
        source: Option<FieldSource>,
        walled: impl FnOnce(Equilibrium) -> Result<Equilibrium>,
    ) -> Result<Self> {
        let has_file = given.field.as_ref().is_some_and(|field| field.file.is_some());
        let equilibrium = match (&given.equilibrium, &given.tokamak, source) {
            (Some(path), None, None) if given.has_physics_1 => {
                Equilibrium::read_as_version_1(path, given.cocos)?
            }
            (Some(path), None, None) => Equilibrium::read(path, given.cocos)?,
            _ if given.cocos.is_some() => {
                return Err(Error::invalid(
                    "cocos",
                    "applies only to an `equilibrium` file, in G-EQDSK's format",
                ));
            }
            (None, Some(tokamak), _) => Equilibrium::analytic(tokamak)?,
            (Some(_), None, Some(_)) | (None, None, _) if given.ripple.is_some() => {
                return Err(Error::invalid("ripple", "needs an axisymmetric equilibrium"));
            }
            (Some(path), None, Some(source)) => return Self::of_vmec(source, path),
            (None, None, _) if has_file => {
                return Ok(Self::of(uncut_section(), Surfaces::Absent, vec![]));
            }
            _ => {
                let reason =
                    "or else a [tokamak] table must be given, but not both; a `field.file` can stand alone";
                return Err(Error::invalid("equilibrium", reason));
            }
        };
        let equilibrium = walled(equilibrium)?;
        let ripple = given.ripple.as_ref().map(|ripple| Ripple::new(ripple, &equilibrium)).transpose()?;
        let edge = equilibrium.boundary().iter().map(|&[r, z]| [r, 0.0, z]).collect();
        Ok(Self { ripple: ripple.unwrap_or_default(), ..Self::of(equilibrium, Surfaces::Axisymmetric, edge) })
    }

    fn of_vmec(mut source: FieldSource, path: &Path) -> Result<Self> {
        let Origin::Vmec(vmec) = source.origin else {
            let reason = "this is a field without flux surfaces: name it as `file` in the table [field]";
            return Err(Error::file(path, None, reason));
        };
        let edge = vmec.surface(1.0, [64, 32]).into_iter().map(|(point, _)| point).collect();

        let mut field = Self::of(uncut_section(), Surfaces::Vmec(vmec), edge);
        field.findings.append(&mut source.findings);
        field.warnings.append(&mut source.warnings);
        field.add_to_digest(source.hash);
        Ok(field)
    }

    /// Adds the grid, if the case needs one. `wall` is the box around a wall, and `encloses` tells its inside.
    pub fn with_grid(
        mut self,
        given: &case::Field,
        source: Option<FieldSource>,
        wall: Option<[Point; 2]>,
        encloses: &dyn Fn(Vector) -> bool,
        device: Option<&Device>,
    ) -> Result<Self> {
        let origin = source.map(|source| self.absorb(source));
        let is_for_vmec =
            given.currents.is_none() && given.combine.is_none() && !self.has_axisymmetric_surfaces();
        if origin.is_none() && *given != case::Field::default() && !is_for_vmec {
            return Err(Error::invalid("field.file", "is missing"));
        }
        if origin.is_none() && self.has_axisymmetric_surfaces() {
            return Ok(self);
        }
        let combine = self.combination(given, origin.as_ref())?;
        self.bounds = self.extent(given, wall, origin.as_ref())?;
        let spread = self.probes(encloses)?;
        let probes = match &origin {
            // A bare box may hold conductors, whose surroundings no grid resolves.
            Some(Origin::Coils(coils)) if !self.has_surfaces() && wall.is_none() => {
                coils.further_half(&spread)
            }
            _ => spread.clone(),
        };
        let lattice = self.lattice(given, origin.as_ref(), &probes)?;

        let is_estimate = matches!(origin, Some(Origin::Tabulated(_)));
        let mut misses = vec![0.0; probes.len()];
        let mut grid =
            origin.map(|origin| sample(origin, lattice, &probes, &mut misses, device)).transpose()?;
        if let (Some(grid), Combine::Perturbation) = (&mut grid, combine) {
            let largest =
                |grid: &Grid| probes.iter().map(|&probe| norm(grid.field(probe))).fold(0.0, f64::max);
            let whole = largest(grid);
            grid.remove_mean();
            if largest(grid) < 1e-6 * whole {
                let warning = "`field.file` is axisymmetric in the plasma, so without its toroidal mean it adds \
                               nothing there: `combine = \"add\"` adds all of it";
                self.warnings.push(warning.to_owned());
            }
        }
        let of_equilibrium = at_probes(&|point| self.of_equilibrium(point), &probes);
        if let Surfaces::Vmec(vmec) = &self.surfaces {
            let own = Grid::new(lattice, &vmec.sample(&lattice));
            self.is_continued = combine != Combine::Replace;
            if self.is_continued {
                add_misses(&own, &of_equilibrium, &probes, &mut misses);
            }
            match &mut grid {
                Some(grid) => grid.label_with(&own, f32::from(self.is_continued)),
                None => grid = Some(own),
            }
        }
        self.is_all_on_grid |= combine == Combine::Replace;
        self.grid = grid;
        self.assess(&probes, &misses, is_estimate)?;
        self.compare_with_equilibrium(&probes, &of_equilibrium);
        self.cut_section(spread);
        Ok(self)
    }

    fn absorb(&mut self, mut source: FieldSource) -> Origin {
        self.findings.append(&mut source.findings);
        self.warnings.append(&mut source.warnings);
        self.add_to_digest(source.hash);
        source.origin
    }

    fn combination(&mut self, given: &case::Field, origin: Option<&Origin>) -> Result<Combine> {
        let combine = match (&self.surfaces, given.combine, origin) {
            (_, _, None) => return Ok(Combine::Add),
            (Surfaces::Absent, _, Some(Origin::Vmec(_))) => {
                return Err(Error::invalid(
                    "field.file",
                    "is a VMEC file, which alone must be the `equilibrium`",
                ));
            }
            (Surfaces::Absent, None | Some(Combine::Add | Combine::Replace), _) => return Ok(Combine::Add),
            (Surfaces::Absent, ..) => return Err(Error::invalid("field.combine", "needs an equilibrium")),
            (Surfaces::Vmec(_), None, _) => {
                let reason = "is needed with a VMEC equilibrium: \"replace\" for the coils that make its field, or \
                              \"add\" for further ones";
                return Err(Error::invalid("field.combine", reason));
            }
            (_, combine, _) => combine.unwrap_or(Combine::Perturbation),
        };
        if combine == Combine::Replace && self.ripple_coils() > 0 {
            return Err(Error::invalid(
                "ripple",
                "belongs to the equilibrium's field, which `field.combine` replaces",
            ));
        }
        let finding = match combine {
            Combine::Perturbation => {
                "is added without its toroidal mean, which the equilibrium already holds"
            }
            Combine::Add => "is added whole to the equilibrium's",
            Combine::Replace => "replaces that of the equilibrium, which only labels the surfaces",
        };
        self.findings.push(format!("the field of `field.file` {finding}"));
        Ok(combine)
    }

    /// What results and plots show of surfaces that are not axisymmetric.
    fn cut_section(&mut self, probes: Vec<Vector>) {
        self.equilibrium = match (&self.surfaces, self.axis(0.0)) {
            (Surfaces::Axisymmetric, _) => return,
            (Surfaces::Vmec(vmec), Some([r, _, z])) => {
                let boundary = vmec.section(0.0).outline(1.0, 256);
                Equilibrium::section(self.bounds, [r, z], Some(boundary), |[r, z]| self.label([r, 0.0, z]))
            }
            _ => {
                self.minor_radius = half_width(&probes);
                self.edge = probes;
                Equilibrium::section(self.bounds, [f64::NAN; 2], None, |_| f64::NAN)
            }
        };
    }
}

/// A source on a lattice. What that misses at each probe is added to `misses`.
fn sample(
    origin: Origin,
    lattice: Lattice,
    probes: &[Vector],
    misses: &mut [f64],
    device: Option<&Device>,
) -> Result<Grid> {
    let grid = match origin {
        Origin::Vmec(vmec) => {
            let grid = Grid::new(lattice, &vmec.sample(&lattice));
            add_misses(&grid, &at_probes(&|point| Some(vmec.field(point)?.0), probes), probes, misses);
            grid
        }
        Origin::Coils(coils) => {
            let grid = Grid::new(lattice, &coils.sample(&lattice, device)?);
            add_misses(&grid, &at_probes(&|point| Some(coils.at(point)), probes), probes, misses);
            grid
        }
        Origin::Tabulated(table) => {
            misses.iter_mut().zip(probes).for_each(|(sum, &probe)| *sum += table.estimated_error(probe));
            if lattice == table.lattice {
                return Ok(table);
            }
            let nodes: Vec<_> =
                (0..lattice.len()).into_par_iter().map(|node| table.at(lattice.point(node))).collect();
            let grid = Grid::new(lattice, &nodes);
            add_misses(&grid, &at_probes(&|point| Some(table.field(point)), probes), probes, misses);
            grid
        }
    };
    Ok(grid)
}
