//! Axisymmetric equilibria.

mod analytic;
mod conventions;
mod geqdsk;

use crate::Result;
use crate::constants::MU_0;
use crate::polygon::{self, Point};
use crate::spline::{self, Cubic};
use std::f64::consts::TAU;
use std::path::Path;

/// Along each side of a grid.
pub(crate) const NODES: std::ops::RangeInclusive<usize> = 4..=2049;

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
#[derive(Clone)]
pub struct Equilibrium {
    pub(crate) tables: Tables,
    /// ψ_N.
    pub(crate) flux: Vec<[Cubic; 4]>,
    pub(crate) current: Vec<Cubic>,
    /// The SHA-256 of the numbers in its file, which checkpoints store; empty without one.
    pub(crate) digest: String,
    warnings: Vec<String>,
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
    /// Reads a G-EQDSK file. Without a COCOS index, the flux is in Wb/rad, and the poloidal field has the
    /// sign that makes the current along +φ that of the header.
    pub fn read(path: impl AsRef<Path>, cocos: Option<u8>) -> Result<Self> {
        let path = path.as_ref();
        let cocos = cocos.map(conventions::Cocos::new).transpose()?;
        conventions::interpret(geqdsk::read(path)?, cocos)
            .map_err(|reason| crate::Error::file(path, None, reason))
    }

    pub(crate) fn new(tables: Tables) -> Self {
        let span = tables.psi_boundary - tables.psi_axis;
        let psi_n: Vec<f64> = tables.psi.iter().map(|psi| (psi - tables.psi_axis) / span).collect();
        let (flux, current) = (spline::surface(&psi_n, tables.nodes[0]), spline::curve(&tables.f));
        Self { tables, flux, current, digest: String::new(), warnings: vec![] }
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

    /// The corners of the plasma's boundary, with the first again at the end.
    pub fn boundary(&self) -> &[[f64; 2]] {
        &self.tables.boundary
    }

    /// The corners of the wall, with the first again at the end.
    pub fn wall(&self) -> &[[f64; 2]] {
        &self.tables.wall
    }

    /// What was doubtful in the file.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn is_on_grid(&self, [r, z]: Point) -> bool {
        let [low, high] = self.tables.bounds;
        r > 0.0 && (low[0]..=high[0]).contains(&r) && (low[1]..=high[1]).contains(&z)
    }

    /// For messages.
    pub(crate) fn describe_grid(&self) -> String {
        let [low, high] = self.tables.bounds;
        format!("R from {:.4} to {:.4} m and Z from {:.4} to {:.4} m", low[0], high[0], low[1], high[1])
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

    /// The size of the current inside the boundary, by Ampère's law.
    fn enclosed_current(&self) -> f64 {
        let along = |(a, b): (Point, Point)| {
            let field = self.extended(polygon::between(a, b, 0.5)).b;
            field[0] * (b[0] - a[0]) + field[2] * (b[1] - a[1])
        };
        (polygon::segments(self.boundary()).map(along).sum::<f64>() / MU_0).abs()
    }

    /// Where rays from the axis reach ψ_N = 1, a ridge of the flux, or the grid's edge.
    fn traced_boundary(&self) -> Vec<Point> {
        let (axis, [low, high]) = (self.axis(), self.bounds());
        let stride = polygon::distance(low, high) / 4000.0;
        let ray = |index: u32| {
            let (sine, cosine) = (TAU * f64::from(index % 256) / 256.0).sin_cos();
            let mut last = (axis, f64::MIN);
            for point in (1..).map(|i| [cosine, sine].map(|x| x * stride * f64::from(i))) {
                let point = [axis[0] + point[0], axis[1] + point[1]];
                match self.at(point) {
                    Some(FieldPoint { psi_n, .. }) if psi_n <= 1.0 && (psi_n > last.1 || psi_n < 0.9) => {
                        last = (point, psi_n)
                    }
                    _ => break,
                }
            }
            last.0
        };
        (0..=256).map(ray).collect()
    }
}
