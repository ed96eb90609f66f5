//! Axisymmetric equilibria.

mod analytic;
mod conventions;
mod geqdsk;
mod interpret;
mod limiter;
mod surfaces;
#[cfg(test)]
mod tests;
mod version_1;

use crate::numerics::polygon;
use crate::numerics::polygon::Point;
use crate::numerics::spline;
use crate::numerics::spline::Cubic;
use crate::{Error, Result};
use sha2::{Digest, Sha256};
use std::path::Path;

/// Along each side of a grid.
pub(crate) const NODES: std::ops::RangeInclusive<usize> = 4..=2049;
/// Of an outline.
pub(crate) const MOST_CORNERS: usize = 20_000;

/// An equilibrium's numbers in this crate's conventions. Results store them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tables {
    /// Along R and Z.
    pub nodes: [usize; 2],
    pub bounds: [Point; 2],
    /// In Wb/rad, in rows along R.
    pub psi: Vec<f64>,
    pub psi_axis: f64,
    pub psi_boundary: f64,
    /// s in B_Z = (s/R) ∂ψ/∂R.
    pub sign: f64,
    /// R B_φ at equal steps of ψ_N from 0 to 1.
    pub f: Vec<f64>,
    pub axis: Point,
    /// Both are closed.
    pub boundary: Vec<Point>,
    pub wall: Vec<Point>,
}

/// A tokamak's axisymmetric field as splines, with its wall. (R, φ, Z) is right-handed.
///
/// A field without axisymmetric surfaces has here only their section at φ = 0, whose ψ and ψ_N are VMEC's s, and
/// whose B is NaN. Without any surfaces, those and the axis are NaN too.
#[derive(Clone)]
pub struct Equilibrium {
    pub(crate) tables: Tables,
    /// ψ_N.
    pub(crate) flux: Vec<[Cubic; 4]>,
    pub(crate) current: Vec<Cubic>,
    /// The SHA-256 of the numbers in its file and the user's wall, which checkpoints store; empty without either.
    pub(crate) digest: String,
    findings: Vec<String>,
    warnings: Vec<String>,
    /// What was made of its file's limiter. The sentence is also among the findings or the warnings.
    limiter: Option<limiter::Verdict>,
}

impl std::fmt::Debug for Equilibrium {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Tables { nodes, bounds, axis, .. } = &self.tables;
        let mut fields = formatter.debug_struct("Equilibrium");
        fields.field("nodes", nodes).field("bounds", bounds).field("axis", axis).finish_non_exhaustive()
    }
}

/// The field at a point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldPoint {
    /// The poloidal flux, in Wb/rad.
    pub psi: f64,
    /// 0 on the axis and 1 on the boundary.
    pub psi_n: f64,
    /// B_R, B_φ and B_Z, in tesla.
    pub b: [f64; 3],
}

impl Equilibrium {
    /// Reads a G-EQDSK file. Without a COCOS index, the file's current and q tell whether the flux is in Wb or
    /// in Wb/rad, and the poloidal field has the sign that makes the current along +φ that of the header.
    pub fn read(path: impl AsRef<Path>, cocos: Option<u8>) -> Result<Self> {
        let path = path.as_ref();
        let cocos = cocos.map(conventions::Cocos::new).transpose()?;
        interpret::equilibrium(geqdsk::read(path)?, cocos).map_err(|reason| Error::file(path, None, reason))
    }

    /// With a wall that a run may use: the outline in a file of the user's, or else its own.
    pub(crate) fn walled(mut self, wall: Option<(&Path, &[Point])>) -> Result<Self> {
        let Some((path, points)) = wall else {
            if let Some(limiter::Verdict::Unusable(reason)) = &self.limiter {
                return Err(Error::invalid(
                    "wall",
                    format!("is needed, as a file of R and Z, because {reason}"),
                ));
            }
            return Ok(self);
        };
        let outline = limiter::outline(&self, points)
            .map_err(|reason| Error::file(path, None, format!("the `wall` {reason}")))?;
        self = self.without_limiter();
        self.findings.push(format!("the wall is the outline in {}, {}", path.display(), outline.description));
        let hash = Sha256::new_with_prefix(&self.digest).chain_update(bytemuck::cast_slice(&outline.corners));
        self.digest = format!("{:x}", hash.finalize());
        self.tables.wall = outline.corners;
        Ok(self)
    }

    /// For a wall that takes its place.
    pub(crate) fn without_limiter(mut self) -> Self {
        if let Some(verdict) = self.limiter.take() {
            self.findings.retain(|finding| finding != verdict.sentence());
            self.warnings.retain(|warning| warning != verdict.sentence());
        }
        self
    }

    /// Labels in one plane, with no field. The wall is the edge of `bounds`, and so is an absent boundary.
    pub(crate) fn section(
        bounds: [Point; 2],
        axis: Point,
        boundary: Option<Vec<Point>>,
        label: impl Fn(Point) -> f64,
    ) -> Self {
        let nodes = if boundary.is_some() { 129 } else { 4 };
        let along = |axis: usize, node: usize| {
            polygon::between(bounds[0], bounds[1], node as f64 / (nodes - 1) as f64)[axis]
        };
        Self::new(Tables {
            nodes: [nodes; 2],
            bounds,
            psi: (0..nodes * nodes)
                .map(|node| label([along(0, node % nodes), along(1, node / nodes)]))
                .collect(),
            psi_axis: 0.0,
            psi_boundary: 1.0,
            sign: f64::NAN,
            f: vec![f64::NAN; 4],
            axis,
            boundary: boundary.unwrap_or_else(|| polygon::rectangle(bounds)),
            wall: polygon::rectangle(bounds),
        })
    }

    /// Whether it is the whole of an axisymmetric field, and not a section of another.
    pub fn is_axisymmetric(&self) -> bool {
        !self.tables.sign.is_nan()
    }

    pub(crate) fn new(tables: Tables) -> Self {
        let span = tables.psi_boundary - tables.psi_axis;
        let psi_n: Vec<f64> = tables.psi.iter().map(|psi| (psi - tables.psi_axis) / span).collect();
        let (flux, current) = (spline::surface(&psi_n, tables.nodes[0]), spline::curve(&tables.f));
        Self {
            tables,
            flux,
            current,
            digest: String::new(),
            findings: vec![],
            warnings: vec![],
            limiter: None,
        }
    }

    /// The field at (R, Z) in metres, or nothing outside the grid.
    pub fn at(&self, point: [f64; 2]) -> Option<FieldPoint> {
        self.is_on_grid(point).then(|| self.extended(point))
    }

    /// The lowest and the highest (R, Z) of the grid.
    pub fn bounds(&self) -> [[f64; 2]; 2] {
        self.tables.bounds
    }

    /// The magnetic axis.
    pub fn axis(&self) -> [f64; 2] {
        self.tables.axis
    }

    /// The corners of the last closed flux surface, with the first again at the end.
    pub fn boundary(&self) -> &[[f64; 2]] {
        &self.tables.boundary
    }

    /// The corners of the wall, with the first again at the end. Where a file has no usable limiter, they are
    /// the grid's.
    pub fn wall(&self) -> &[[f64; 2]] {
        &self.tables.wall
    }

    /// What was found in the file, as sentences: the flux's unit, the signs and the wall.
    pub fn findings(&self) -> &[String] {
        &self.findings
    }

    /// What was doubtful in the file.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn is_on_grid(&self, point: Point) -> bool {
        polygon::holds(self.tables.bounds, point)
    }

    pub(crate) fn cells_per_metre(&self) -> [f64; 2] {
        let Tables { nodes, bounds: [low, high], .. } = self.tables;
        [0, 1].map(|axis| (nodes[axis] - 1) as f64 / (high[axis] - low[axis]))
    }

    /// K in B_Z = (K/R) ∂ψ_N/∂R.
    pub(crate) fn flux_scale(&self) -> f64 {
        self.tables.sign * (self.tables.psi_boundary - self.tables.psi_axis)
    }

    /// The field anywhere: the edge cells reach past the grid.
    pub(crate) fn extended(&self, point: Point) -> FieldPoint {
        let (tables, density) = (&self.tables, self.cells_per_metre());
        let [(column, x), (row, y)] = [0, 1].map(|axis| {
            spline::place((point[axis] - tables.bounds[0][axis]) * density[axis], tables.nodes[axis] - 1)
        });
        let in_x = self.flux[row * (tables.nodes[0] - 1) + column].map(|cubic| spline::evaluate(cubic, x));
        let [psi_n, by_y] = spline::evaluate(in_x.map(|[value, _]| value), y);
        let [by_x, _] = spline::evaluate(in_x.map(|[_, slope]| slope), y);
        let (interval, part) =
            spline::place(psi_n.clamp(0.0, 1.0) * self.current.len() as f64, self.current.len());
        let [f, _] = spline::evaluate(self.current[interval], part);
        let scale = self.flux_scale();
        FieldPoint {
            psi: tables.psi_axis + psi_n * (tables.psi_boundary - tables.psi_axis),
            psi_n,
            b: [-scale * by_y * density[1], f, scale * by_x * density[0]].map(|b| b / point[0]),
        }
    }
}
