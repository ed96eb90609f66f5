//! From the keys of a case to its wall, and to the field that covers it.

use super::mesh::Mesh;
use super::mesh_file::{self, Triangles};
use super::outline::Outline;
use super::{CELLS, Kind, Wall, WallShape, checks, escapes, outline_file};
use crate::case::{Geometry, LengthUnit};
use crate::field::sources::FieldFiles;
use crate::field::sources::vmec::Vmec;
use crate::field::{Field, Surfaces};
use crate::numerics::polygon::{self, Point};
use crate::numerics::vector::{Vector, cartesian, scaled};
use crate::{Error, Result};
use deuteron_runtime::Device;
use sha2::{Digest, Sha256};
use std::path::Path;

/// Of the triangles on a VMEC equilibrium's last surface: corners round it, and about so many along the torus.
const SURFACE_CORNERS: [usize; 2] = [128, 480];

/// What `wall` names.
enum Given {
    Nothing,
    Outline(Vec<Point>),
    /// With its box of R and Z.
    Mesh(Mesh, [Point; 2]),
}

fn refusal(path: Option<&Path>, reason: String) -> Error {
    match path {
        Some(path) => Error::file(path, None, format!("the `wall` {reason}")),
        None => Error::invalid("wall", reason),
    }
}

impl Given {
    fn read(path: Option<&Path>, unit: Option<LengthUnit>) -> Result<Self> {
        let Some(mut triangles) = path.map(mesh_file::read).transpose()?.flatten() else {
            if unit.is_some() {
                return Err(Error::invalid(
                    "wall_unit",
                    "applies only to a `wall` of triangles; an outline's header names its unit",
                ));
            }
            return Ok(path.map(outline_file::read).transpose()?.map_or(Self::Nothing, Self::Outline));
        };
        let metres = unit.unwrap_or(LengthUnit::Metre).metres();
        triangles.vertices.iter_mut().for_each(|vertex| *vertex = scaled(metres, *vertex));
        if triangles.vertices.as_flattened().iter().any(|x| x.abs() > 1e3 * polygon::FURTHEST_M) {
            return Err(refusal(path, "reaches beyond 10,000 km".to_owned()));
        }
        let mesh = Mesh::new(triangles).map_err(|reason| refusal(path, reason))?;
        let bounds = mesh.poloidal_bounds();
        Ok(Self::Mesh(mesh, bounds))
    }
}

/// The field and the wall of a case, which depend on each other. Coils' fields are found on `device`.
pub fn with_field(geometry: &Geometry, files: FieldFiles, device: Option<&Device>) -> Result<(Field, Wall)> {
    let (path, unit) = (geometry.wall.as_deref(), geometry.wall_unit.unwrap_or(LengthUnit::Metre));
    let mut given = Given::read(path, geometry.wall_unit)?;
    let field = Field::new(geometry, files.equilibrium, |equilibrium| match &given {
        Given::Nothing => equilibrium.walled(None),
        Given::Outline(points) => equilibrium.walled(path.zip(Some(points))),
        Given::Mesh(..) => Ok(equilibrium.without_limiter()),
    })?;
    let bounds = match &mut given {
        Given::Outline(points) if !field.has_axisymmetric_surfaces() => {
            *points = polygon::closed(points).ok_or_else(|| refusal(path, "encloses no area".to_owned()))?;
            if field.axis(0.0).is_some_and(|[r, _, z]| !polygon::contains(points, [r, z])) {
                return Err(refusal(
                    path,
                    "does not go round the magnetic axis: it must list R, then Z, in metres".to_owned(),
                ));
            }
            Some(polygon::bounds(points))
        }
        Given::Mesh(mesh, bounds) => {
            checks::surrounds(mesh, *bounds, &field, unit.metres())
                .map_err(|reason| refusal(path, reason))?;
            Some(*bounds)
        }
        _ => None,
    };
    let encloses = |point: Vector| match &given {
        Given::Nothing => true,
        Given::Outline(corners) => polygon::contains(corners, [point[0], point[2]]),
        Given::Mesh(mesh, _) => escapes(mesh, point) < 2,
    };
    let mut field = field.with_grid(
        &geometry.field.clone().unwrap_or_default(),
        files.field,
        bounds,
        &encloses,
        device,
    )?;
    let kind = place(given, &mut field, path, unit)?;
    let [low, high] = field.bounds;
    let shape = WallShape {
        low,
        high,
        cells_per_metre: [0, 1].map(|axis| ((high[axis] - low[axis]) / CELLS as f64).recip()),
    };
    let wall = match kind {
        Some(mesh) => {
            field.equilibrium.tables.wall =
                polygon::rectangle(bounds.unwrap_or_else(|| field.plasma_bounds()));
            Wall { shape, clearances: shape.clearances(&mesh), kind: Kind::Mesh(mesh) }
        }
        None => {
            let (outline, clearances) = Outline::new(field.equilibrium.wall().to_vec(), field.bounds);
            Wall { shape, clearances, kind: Kind::Outline(outline) }
        }
    };
    Ok((field, wall))
}

/// Checks the wall against the plasma, and gives its triangles. An outline becomes the equilibrium's wall.
fn place(given: Given, field: &mut Field, path: Option<&Path>, unit: LengthUnit) -> Result<Option<Mesh>> {
    let name = path.unwrap_or(Path::new("")).display();
    let (depth, mesh) = match (given, &field.surfaces) {
        (Given::Nothing | Given::Outline(_), Surfaces::Axisymmetric) => return Ok(None),
        (Given::Nothing, Surfaces::Absent) => {
            field.findings.push("the wall is the edge of the grid".to_owned());
            return Ok(None);
        }
        (Given::Nothing, Surfaces::Vmec(vmec)) => {
            let mesh = Mesh::new(last_surface(vmec)).map_err(|reason| refusal(None, reason))?;
            field
                .findings
                .push(format!("the wall is the last closed surface, as {} triangles", mesh.corners.len()));
            return Ok(Some(mesh));
        }
        (Given::Outline(corners), _) => {
            field
                .findings
                .push(format!("the wall is the outline in {name}, with {} corners", corners.len() - 1));
            field.add_to_digest(Sha256::new_with_prefix(bytemuck::cast_slice(&corners)));
            let depth = checks::depth_of_outline(&corners, field);
            field.equilibrium.tables.wall = corners;
            (depth, None)
        }
        (Given::Mesh(mesh, bounds), _) => {
            let (count, bounds) = (mesh.corners.len(), polygon::describe(bounds));
            field.findings.push(format!(
                "the wall is the {count} triangles of {name}, read in {}, with {bounds}",
                unit.name()
            ));
            let hash = Sha256::new_with_prefix(bytemuck::cast_slice(&mesh.vertices));
            field.add_to_digest(hash.chain_update(bytemuck::cast_slice(&mesh.corners)));
            (checks::depth_of_mesh(&mesh, field), Some(mesh))
        }
    };
    let scraping = checks::judge(depth, field).map_err(|reason| refusal(path, reason))?;
    field.warnings.extend(scraping.map(|sentence| format!("the `wall` {sentence}")));
    if field.is_continued {
        field.warnings.push(
            "VMEC has no field outside its last surface, so between that and the `wall` it is extrapolated; for \
             loads that can be trusted, give the coils as a [field] with `combine = \"replace\"`"
                .to_owned(),
        );
    }
    Ok(mesh)
}

fn last_surface(vmec: &Vmec) -> Triangles {
    let (around, periods) = (SURFACE_CORNERS[0], vmec.periods as usize);
    let period = vmec.surface(1.0, [around, SURFACE_CORNERS[1].div_ceil(periods)]);
    let turn = |copy: usize| std::f64::consts::TAU * copy as f64 / periods as f64;
    let copies = (0..periods)
        .flat_map(|copy| period.iter().map(move |&([r, phi, z], _)| cartesian([r, phi + turn(copy), z])));
    let vertices: Vec<Vector> = copies.collect();
    let quadrangle = |first: usize| {
        let next = first - first % around + (first + 1) % around;
        let [a, b, c, d] =
            [first, next, next + around, first + around].map(|vertex| (vertex % vertices.len()) as u32);
        [[a, c, b], [a, d, c]]
    };
    Triangles { corners: (0..vertices.len()).flat_map(quadrangle).collect(), vertices }
}
