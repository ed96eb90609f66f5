//! The wall: an outline in R and Z, or triangles.

mod assembly;
mod checks;
pub(crate) mod mesh;
pub(crate) mod mesh_file;
pub(crate) mod outline;
pub(crate) mod outline_file;

use crate::field::Field;
use crate::numerics::polygon::Point;
use crate::numerics::vector::{Vector, added, cartesian, cylindrical, less, turned};
pub use assembly::with_field;
use checks::SCRAPING;
use mesh::Mesh;
use outline::Outline;

/// Along each side of the map of distances in R and Z.
pub const CELLS: usize = 128;

deuteron_runtime::kernel_struct! {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    pub struct WallShape {
        low: [f64; 2],
        high: [f64; 2],
        cells_per_metre: [f64; 2],
    }
}

pub enum Kind {
    Outline(Outline),
    Mesh(Mesh),
}

pub struct Wall {
    pub shape: WallShape,
    /// For each cell of R and Z, a distance within which there is no wall at any φ, and no edge of the grid.
    pub clearances: Vec<f64>,
    pub kind: Kind,
}

/// How many of six rays from a point leave a wall of triangles without a hit.
fn escapes(mesh: &Mesh, point: Vector) -> usize {
    let start = cartesian(point);
    let rays = [
        [0.8, 0.0, 0.6],
        [0.8, 0.0, -0.6],
        [0.0, 0.0, 1.0],
        [0.0, 0.0, -1.0],
        [1.0, 0.0, 0.0],
        [-1.0, 0.0, 0.0],
    ];
    rays.into_iter()
        .filter(|&ray| mesh.first_hit(start, added(start, mesh.reach(), turned(ray, -point[1]))).is_none())
        .count()
}

impl WallShape {
    fn cell(&self, point: Point) -> [usize; 2] {
        [0, 1].map(|axis| {
            (((point[axis] - self.low[axis]) * self.cells_per_metre[axis]) as usize).min(CELLS - 1)
        })
    }

    /// From the cells that the triangles sweep round the torus.
    fn clearances(&self, mesh: &Mesh) -> Vec<f64> {
        let mut is_swept = vec![false; CELLS * CELLS];
        for index in 0..mesh.corners.len() {
            let [first, last] = mesh.swept(index).map(|end| self.cell(end));
            (first[1]..=last[1]).for_each(|row| is_swept[row * CELLS..][first[0]..=last[0]].fill(true));
        }
        // The gap between two cells, one axis at a time. Cells −1 and `CELLS` are beyond the grid.
        let gap = |axis: usize, cells: usize| cells.saturating_sub(1) as f64 / self.cells_per_metre[axis];
        let to_edge = |axis: usize, cell: usize| gap(axis, (cell + 1).min(CELLS - cell));
        let in_row = |cell: usize| {
            let swept = (0..CELLS).filter(|column| is_swept[cell - cell % CELLS + column]);
            swept.map(|column| gap(0, column.abs_diff(cell % CELLS))).fold(to_edge(0, cell % CELLS), f64::min)
        };
        let in_rows: Vec<f64> = (0..CELLS * CELLS).map(in_row).collect();
        let nearest = |cell: usize| {
            let squares = (0..CELLS).map(|row| {
                in_rows[row * CELLS + cell % CELLS].powi(2) + gap(1, row.abs_diff(cell / CELLS)).powi(2)
            });
            // A step's chords cut inside its arc by up to 5e-4 R.
            (squares.fold(to_edge(1, cell / CELLS).powi(2), f64::min).sqrt() - 1e-3 * self.high[0]).max(0.0)
        };
        (0..CELLS * CELLS).map(nearest).collect()
    }
}

impl Wall {
    pub fn mesh(&self) -> Option<&Mesh> {
        if let Kind::Mesh(mesh) = &self.kind { Some(mesh) } else { None }
    }

    /// Whether a point is on the grid and inside the wall.
    pub fn contains(&self, field: &Field, point @ [r, phi, z]: Vector) -> bool {
        field.is_on_grid([r, z])
            && match (&self.kind, self.mesh().and_then(|_| field.axis(phi))) {
                (Kind::Outline(outline), _) => outline.contains(self.shape.cell([r, z]), [r, z]),
                (Kind::Mesh(_), Some(_))
                    if field.label_inside(point).is_some_and(|label| label < SCRAPING) =>
                {
                    true
                }
                // Triangles may be open sheets or closed solids, so a point is outside only if both tests say so.
                (Kind::Mesh(mesh), Some(axis)) => {
                    mesh.crossings(cartesian(point), cartesian(axis)).is_multiple_of(2)
                        || escapes(mesh, point) == 0
                }
                (Kind::Mesh(mesh), None) => escapes(mesh, point) < 2,
            }
    }

    /// The part of a straight line in x, y and z that lies before the wall. A start outside an outline gives 0.
    pub fn free_part(&self, field: &Field, start: Vector, end: Vector) -> f64 {
        if let Some(mesh) = self.mesh() {
            return mesh.first_hit(start, end).map_or(1.0, |(part, _)| part);
        }
        let is_outside = |&part: &f64| {
            let [x, y, z] = added(start, part, less(end, start));
            !self.contains(field, [(x * x + y * y).sqrt(), 0.0, z])
        };
        (0..256).map(|step| f64::from(step) / 256.0).find(is_outside).unwrap_or(1.0)
    }

    /// Where a marker that is moved from inside the wall to `to` is lost, if it is, and on which piece.
    pub fn stops(&self, field: &Field, from: Vector, to: Vector) -> Option<(Vector, u32)> {
        match &self.kind {
            Kind::Outline(outline) => {
                (!self.contains(field, to)).then(|| (to, outline.nearest_segment([to[0], to[2]])))
            }
            Kind::Mesh(mesh) => {
                let (start, end) = (cartesian(from), cartesian(to));
                let (part, triangle) = mesh.first_hit(start, end)?;
                let [r, phi, z] = cylindrical(turned(added(start, part, less(end, start)), from[1]));
                Some(([r, from[1] + phi, z], triangle))
            }
        }
    }
}
