//! From the keys of a case to its field: first the equilibrium, then the grid.

use super::grid::{Grid, Lattice, MOST_NODES};
use super::sources::{FieldSource, Origin};
use super::{Field, GridError, Ripple, Surfaces, resolution};
use crate::case::{Combine, Geometry};
use crate::error::within;
use crate::numerics::polygon;
use crate::numerics::polygon::{FURTHEST_M, Point};
use crate::numerics::random::Draws;
use crate::numerics::vector::{Vector, less, norm};
use crate::{Equilibrium, Error, Result, case};
use deuteron_runtime::Device;
use deuteron_support::memory;
use rayon::prelude::*;
use std::f64::consts::TAU;
use std::path::Path;

const PROBES: usize = 512;
/// A grid whose root mean square error is above this gets a warning.
const COARSE: f64 = 1e-3;
/// So does one whose parts of ∇·B cancel no better than this, if ∇·B is above the rounding of its numbers.
const UNCANCELLED: f64 = 0.1;
const ROUNDED_DIVERGENCE: f64 = 5e-5;
/// And a field that is this far from its equilibrium's, in the root mean square.
const UNLIKE: f64 = 0.2;

fn union(a: [Point; 2], b: [Point; 2]) -> [Point; 2] {
    polygon::bounds(&[a, b].concat())
}

fn intersection(a: [Point; 2], b: [Point; 2]) -> [Point; 2] {
    [[0, 1].map(|axis| a[0][axis].max(b[0][axis])), [0, 1].map(|axis| a[1][axis].min(b[1][axis]))]
}

/// Wider by a part of its size on each side, but not as far as R = 0.
fn widened([low, high]: [Point; 2], part: f64) -> [Point; 2] {
    let [r, z] = polygon::between(low, high, -part);
    [[r.max(low[0] / 2.0), z], polygon::between(low, high, 1.0 + part)]
}

fn half_width(points: &[Vector]) -> f64 {
    let radii = || points.iter().map(|point| point[0]);
    (radii().fold(f64::NAN, f64::max) - radii().fold(f64::NAN, f64::min)) / 2.0
}

fn common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_divisor(b, a % b) }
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

    /// The equilibrium, without a grid. `walled` gives an axisymmetric one its wall.
    pub fn new(given: &Geometry, walled: impl FnOnce(Equilibrium) -> Result<Equilibrium>) -> Result<Self> {
        let source =
            given.equilibrium.as_ref().map(|path| FieldSource::read(path, None)).transpose()?.flatten();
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
                let nothing = Equilibrium::section([[1.0; 2], [2.0; 2]], [f64::NAN; 2], None, |_| f64::NAN);
                return Ok(Self::of(nothing, Surfaces::Absent, vec![]));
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
        let nothing = Equilibrium::section([[1.0; 2], [2.0; 2]], [f64::NAN; 2], None, |_| f64::NAN);
        let mut field = Self::of(nothing, Surfaces::Vmec(vmec), edge);
        field.findings.append(&mut source.findings);
        field.warnings.append(&mut source.warnings);
        field.add_to_digest(source.hash);
        Ok(field)
    }

    /// Adds the grid, if the case needs one. `wall` is the box around a wall, and `encloses` tells its inside.
    pub fn with_grid(
        mut self,
        given: &case::Field,
        wall: Option<[Point; 2]>,
        encloses: &dyn Fn(Vector) -> bool,
        device: Option<&Device>,
    ) -> Result<Self> {
        let origin = self.read(given)?;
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

    fn read(&mut self, given: &case::Field) -> Result<Option<Origin>> {
        let Some(path) = &given.file else {
            let is_for_vmec =
                given.currents.is_none() && given.combine.is_none() && !self.has_axisymmetric_surfaces();
            let is_unused = *given != case::Field::default() && !is_for_vmec;
            return if is_unused { Err(Error::invalid("field.file", "is missing")) } else { Ok(None) };
        };
        std::fs::metadata(path).map_err(Error::reading(path))?;
        let mut source = FieldSource::read(path, given.currents.as_deref())?.ok_or_else(|| {
            let reason =
                "this is neither a NetCDF or HDF5 file, nor a coils file, which has a line `periods N`";
            Error::file(path, None, reason)
        })?;
        self.findings.append(&mut source.findings);
        self.warnings.append(&mut source.warnings);
        self.add_to_digest(source.hash);
        Ok(Some(source.origin))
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
        if combine == Combine::Replace && self.coils() > 0 {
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

    /// The grid covers the plasma and the wall, as far as its sources do.
    fn extent(
        &self,
        given: &case::Field,
        wall: Option<[Point; 2]>,
        origin: Option<&Origin>,
    ) -> Result<[Point; 2]> {
        let plasma = self.has_surfaces().then(|| self.plasma_bounds());
        let table = if let Some(Origin::Tabulated(grid)) = origin { Some(grid.lattice.bounds) } else { None };
        let wall =
            wall.or(self.has_axisymmetric_surfaces().then(|| polygon::bounds(self.equilibrium.wall())));
        let wanted = [plasma.map(|plasma| widened(plasma, 0.04)), wall.map(|wall| widened(wall, 0.02))];
        let usual =
            if self.has_surfaces() { None } else { table }.or(wanted.into_iter().flatten().reduce(union));
        let mut bounds = usual.unwrap_or([[f64::NAN; 2]; 2]);
        for (axis, (key, range)) in
            [("field.R_m", given.r_m), ("field.Z_m", given.z_m)].into_iter().enumerate()
        {
            if let Some([low, high]) = range {
                bounds[0][axis] = within(key, low, [1e-6, -FURTHEST_M][axis], FURTHEST_M)?;
                bounds[1][axis] = within(key, high, low + 1e-6, FURTHEST_M)?;
            } else if usual.is_none() {
                return Err(Error::invalid(
                    key,
                    "is needed, as [least, greatest], or else a `wall`, to place the grid; a file alone takes --extent",
                ));
            }
        }
        let known = [table, self.has_axisymmetric_surfaces().then(|| self.equilibrium.bounds())];
        let bounds = known.into_iter().flatten().fold(bounds, intersection);
        let needed =
            plasma.map(|plasma| if self.is_all_on_grid { plasma } else { intersection(plasma, self.bounds) });
        match needed.filter(|&needed| intersection(needed, bounds) != needed) {
            Some(needed) => {
                let [grid, needed] = [table.unwrap_or(bounds), needed].map(polygon::describe);
                Err(Error::invalid(
                    "field",
                    format!("has a grid with {grid}, which does not cover the plasma, with {needed}"),
                ))
            }
            None if (0..2).any(|axis| bounds[0][axis] >= bounds[1][axis]) => {
                Err(Error::invalid("field", "has an `R_m` or a `Z_m` that lies outside the grid of its file"))
            }
            None => Ok(bounds),
        }
    }

    /// Points spread through the plasma, or without one inside the wall.
    fn probes(&self, encloses: &dyn Fn(Vector) -> bool) -> Result<Vec<Vector>> {
        let (mut draws, plasma) = (Draws::new(0, 0), self.plasma_bounds());
        let draw = |_| {
            let ([x, y], [turn, _]) = (draws.pair(), draws.pair());
            let in_box = |[low, high]: [Point; 2]| {
                [low[0] + x * (high[0] - low[0]), TAU * turn, low[1] + y * (high[1] - low[1])]
            };
            match &self.surfaces {
                Surfaces::Vmec(vmec) => Some(vmec.point(x.sqrt(), TAU * y, TAU * turn).0),
                Surfaces::Axisymmetric => {
                    Some(in_box(plasma)).filter(|&point| self.label_inside(point).is_some())
                }
                Surfaces::Absent => Some(in_box(self.bounds)).filter(|&point| encloses(point)),
            }
        };
        let probes: Vec<Vector> = (0..100 * PROBES).filter_map(draw).take(PROBES).collect();
        if probes.is_empty() {
            let grid = polygon::describe(self.bounds);
            return Err(Error::invalid(
                "wall",
                format!("encloses no part of the grid, which has {grid}: is its unit right?"),
            ));
        }
        Ok(probes)
    }

    fn lattice(&self, given: &case::Field, origin: Option<&Origin>, probes: &[Vector]) -> Result<Lattice> {
        let of_origin = origin.map(|origin| match origin {
            Origin::Vmec(vmec) => vmec.lattice(self.bounds),
            Origin::Coils(coils) => {
                resolution::lattice(&|point| coils.at(point), probes, self.bounds, coils.periods(probes))
            }
            Origin::Tabulated(grid) => grid.lattice,
        });
        let of_vmec =
            if let Surfaces::Vmec(vmec) = &self.surfaces { Some(vmec.lattice(self.bounds)) } else { None };
        let finer = |a: Lattice, b: Lattice| {
            let periods = common_divisor(a.periods, b.periods);
            let planes = |one: &Lattice| one.nodes[1] * (one.periods / periods) as usize;
            let nodes = [a.nodes[0].max(b.nodes[0]), planes(&a).max(planes(&b)), a.nodes[2].max(b.nodes[2])];
            Lattice { nodes, periods, ..a }
        };
        let mut lattice = [of_vmec, of_origin]
            .into_iter()
            .flatten()
            .reduce(finer)
            .ok_or_else(|| Error::invalid("field.file", "is missing"))?;
        if let Some(nodes) = given.nodes {
            for (axis, count) in nodes.into_iter().enumerate() {
                lattice.nodes[axis] =
                    within("field.nodes", count.0 as f64, [4.0, 1.0, 4.0][axis], 10_000.0)? as usize;
            }
            lattice.bounds = self.bounds;
        }
        within("field.nodes: the product", lattice.len() as f64, 1.0, MOST_NODES as f64)?;
        memory::check(160 * lattice.len() as u128)
            .map_err(Error::too_large("the field's grid".to_owned()))?;
        Ok(lattice)
    }

    fn assess(&mut self, probes: &[Vector], misses: &[f64], is_estimate: bool) -> Result<()> {
        let sizes: Vec<f64> = probes.iter().map(|&probe| norm(self.at(probe))).collect();
        let Some(grid) = self.grid.as_ref().filter(|_| sizes.iter().all(|size| (1e-20..1e6).contains(size)))
        else {
            return Err(Error::invalid(
                "field",
                "is zero, or above 1e6 T, where markers would move: are its `currents` right?",
            ));
        };
        let error = GridError::new(grid, probes, misses, &sizes, is_estimate);
        self.findings.push(format!("the field's grid has {}; {}", grid.lattice.describe(), error.describe()));
        let parts = || probes.iter().map(|&probe| grid.divergences(probe));
        let left: f64 = parts().map(|parts| parts.iter().sum::<f64>().abs()).sum();
        let uncancelled = left / parts().flatten().map(f64::abs).sum::<f64>();
        if error.rms > COARSE {
            let advice =
                if is_estimate { "make the file with more nodes" } else { "give more `field.nodes`" };
            self.warnings.push(format!("the grid misses {:.1e} of the field: {advice}", error.rms));
        } else if uncancelled > UNCANCELLED && error.divergence_rms > ROUNDED_DIVERGENCE {
            self.warnings.push(format!(
                "∇·B is {:.1e} of B/R: the field's parts may be in another order, or have other signs",
                error.divergence_rms
            ));
        }
        self.grid_error = Some(error);
        Ok(())
    }

    /// B of the equilibrium alone, without ripple or a grid.
    fn of_equilibrium(&self, point: Vector) -> Option<Vector> {
        match &self.surfaces {
            Surfaces::Axisymmetric => Some(self.equilibrium.extended([point[0], point[2]]).b),
            Surfaces::Vmec(vmec) => Some(vmec.field(point)?.0),
            Surfaces::Absent => None,
        }
    }

    /// Its surfaces mean nothing in a field that is far from its own.
    fn compare_with_equilibrium(&mut self, probes: &[Vector], own: &[Option<Vector>]) {
        let square = |(&probe, &own): (&Vector, &Option<Vector>)| {
            own.map(|own| (norm(less(self.at(probe), own)) / norm(own)).powi(2))
        };
        let distance = (probes.iter().zip(own).filter_map(square).sum::<f64>() / probes.len() as f64).sqrt();
        if distance > UNLIKE {
            self.warnings.push(format!(
                "the field differs from the equilibrium's by {:.0}%: are `field.combine` and the currents right?",
                100.0 * distance
            ));
        }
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

fn at_probes(field: &(dyn Fn(Vector) -> Option<Vector> + Sync), probes: &[Vector]) -> Vec<Option<Vector>> {
    probes.par_iter().map(|&probe| field(probe)).collect()
}

fn add_misses(grid: &Grid, exact: &[Option<Vector>], probes: &[Vector], misses: &mut [f64]) {
    for ((sum, &probe), &exact) in misses.iter_mut().zip(probes).zip(exact) {
        *sum += exact.map_or(0.0, |exact| norm(less(grid.field(probe), exact)));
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
