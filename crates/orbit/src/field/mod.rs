//! The field that markers feel: an equilibrium, the ripple of the toroidal coils, and a grid in three dimensions.

mod accuracy;
mod assembly;
pub(crate) mod equilibrium;
pub(crate) mod grid;
mod resolution;
pub(crate) mod shells;
pub(crate) mod sources;

use crate::error::within;
use crate::numerics::polygon;
use crate::numerics::polygon::Point;
use crate::numerics::vector::Vector;
use crate::{Equilibrium, Error, Result, case};
pub use accuracy::GridError;
use bytemuck::{Pod, Zeroable};
use grid::{Grid, GridShape};
use sha2::{Digest, Sha256};
use sources::vmec::Vmec;

/// A cell's 16 coefficients, and padding. With 128 bytes to a cell, the lanes of a warp would all read the
/// same banks of the GPU's cache, and a step would take 1.5 times as long.
pub const CELL_WIDTH: usize = 18;

deuteron_runtime::kernel_struct! {
    #[derive(Clone, Copy, Pod, Zeroable)]
    pub struct FieldShape {
        corner: [f64; 2],
        cells_per_metre: [f64; 2],
        flux_scale: f64,
        ripple: f64,
        inverse_ripple_radius: f64,
        cells: [i32; 2],
        intervals: i64,
        grid: GridShape,
    }
}

/// R B̃ = size (R / radius)^N (sin Nφ, cos Nφ, 0).
#[derive(Clone, Copy, Default)]
struct Ripple {
    coils: i32,
    size: f64,
    inverse_radius: f64,
}

impl Ripple {
    fn new(given: &case::Ripple, equilibrium: &Equilibrium) -> Result<Self> {
        let coils = within("ripple.coils", given.coils.0 as f64, 1.0, 100.0)? as i32;
        let amplitude = within("ripple.amplitude", given.amplitude, 0.0, 0.5)?;
        let outermost = polygon::bounds(equilibrium.boundary())[1][0];
        let radius = within("ripple.R_m", given.r_m.unwrap_or(outermost), 1e-3, 1e4)?;
        let at_edge = amplitude * (outermost / radius).powi(coils);
        if at_edge > 0.5 {
            return Err(Error::invalid(
                "ripple",
                format!("grows to {at_edge:.2} at the plasma's edge; the limit is 0.5"),
            ));
        }
        let size = amplitude * equilibrium.tables.f[equilibrium.current.len()];
        Ok(Self { coils, size, inverse_radius: 1.0 / radius })
    }
}

/// What gives a point its label, on which the plasma's profiles depend.
pub enum Surfaces {
    /// The equilibrium's ψ_N.
    Axisymmetric,
    /// The normalised toroidal flux s, which the grid holds.
    Vmec(Box<Vmec>),
    /// Every point has the label 0.
    Absent,
}

pub struct Field {
    /// Unless the surfaces are axisymmetric, it is only their [section](Equilibrium::section) at φ = 0.
    pub equilibrium: Equilibrium,
    pub surfaces: Surfaces,
    ripple: Ripple,
    pub grid: Option<Grid>,
    pub grid_error: Option<GridError>,
    /// Whether the grid holds all of B, and the equilibrium adds none.
    pub is_all_on_grid: bool,
    /// Whether the field outside the plasma is only VMEC's, extrapolated.
    pub is_continued: bool,
    /// Within which it is known.
    pub bounds: [Point; 2],
    /// Points round the plasma, among which B has its extremes.
    pub edge: Vec<Vector>,
    /// Half the width of the plasma; of a stellarator, that of a circle with its mean cross-section.
    pub minor_radius: f64,
    pub findings: Vec<String>,
    pub warnings: Vec<String>,
    /// The SHA-256 of the numbers in its files and the wall's, which checkpoints store; empty without any.
    pub digest: String,
}

impl Field {
    /// Zero without ripple.
    pub fn ripple_coils(&self) -> i32 {
        self.ripple.coils
    }

    pub fn is_axisymmetric(&self) -> bool {
        self.ripple_coils() == 0 && self.grid.is_none()
    }

    pub fn has_surfaces(&self) -> bool {
        !matches!(self.surfaces, Surfaces::Absent)
    }

    pub fn has_axisymmetric_surfaces(&self) -> bool {
        matches!(self.surfaces, Surfaces::Axisymmetric)
    }

    pub fn at(&self, point @ [r, phi, z]: Vector) -> Vector {
        let mut b = if self.is_all_on_grid { [0.0; 3] } else { self.equilibrium.extended([r, z]).b };
        let Ripple { coils, size, inverse_radius } = self.ripple;
        if coils > 0 {
            let size = size / r * (r * inverse_radius).powi(coils);
            let (sine, cosine) = (f64::from(coils) * phi).sin_cos();
            b = [b[0] + size * sine, b[1] + size * cosine, b[2]];
        }
        if let Some(grid) = &self.grid {
            b = crate::numerics::vector::added(b, 1.0, grid.field(point));
        }
        b
    }

    /// ψ_N, or VMEC's s.
    pub fn label(&self, point @ [r, _, z]: Vector) -> f64 {
        match &self.grid {
            Some(grid) if !self.has_axisymmetric_surfaces() => grid.at(point)[3],
            _ => self.equilibrium.extended([r, z]).psi_n,
        }
    }

    /// Nothing outside the plasma's boundary, where private flux regions have ψ_N < 1 too.
    pub fn label_inside(&self, point @ [r, _, z]: Vector) -> Option<f64> {
        let label = self.is_on_grid([r, z]).then(|| self.label(point)).filter(|&label| label < 1.0)?;
        (!self.has_axisymmetric_surfaces() || polygon::contains(self.equilibrium.boundary(), [r, z]))
            .then_some(label)
    }

    /// The equilibrium's magnetic axis in a plane.
    pub fn axis(&self, phi: f64) -> Option<Vector> {
        match &self.surfaces {
            Surfaces::Axisymmetric => Some([self.equilibrium.axis()[0], phi, self.equilibrium.axis()[1]]),
            Surfaces::Vmec(vmec) => Some(vmec.point(0.0, 0.0, phi).0),
            Surfaces::Absent => None,
        }
    }

    /// The box around the plasma in all planes.
    pub fn plasma_bounds(&self) -> [Point; 2] {
        polygon::bounds(&self.edge.iter().map(|&[r, _, z]| [r, z]).collect::<Vec<_>>())
    }

    pub fn is_on_grid(&self, point: Point) -> bool {
        polygon::holds(self.bounds, point)
    }

    /// Makes more numbers part of what a checkpoint must match.
    pub fn add_to_digest(&mut self, hash: Sha256) {
        self.digest = format!("{:x}", hash.chain_update(&self.digest).finalize());
    }

    pub fn flux_table(&self) -> Vec<f64> {
        let cells = self.equilibrium.flux.iter();
        cells.flat_map(|cell| cell.iter().flatten().chain(&[0.0; CELL_WIDTH - 16])).copied().collect()
    }

    pub fn shape(&self) -> FieldShape {
        let equilibrium = &self.equilibrium;
        FieldShape {
            corner: equilibrium.bounds()[0],
            cells_per_metre: equilibrium.cells_per_metre(),
            flux_scale: equilibrium.flux_scale(),
            ripple: self.ripple.size,
            inverse_ripple_radius: self.ripple.inverse_radius,
            cells: equilibrium.tables.nodes.map(|nodes| nodes as i32 - 1),
            intervals: equilibrium.current.len() as i64,
            grid: self.grid.as_ref().map(Grid::shape).unwrap_or_default(),
        }
    }
}
