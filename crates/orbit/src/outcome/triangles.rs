//! Loads on a wall of triangles, and the forms in which they are shown.

use super::columns::{Column, Columns, numbers};
use crate::numerics::vector::{added, cross, cylindrical, less, norm, scaled};
use std::f64::consts::{PI, TAU};

/// What one triangle received.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TriangleLoad {
    /// Its place in the wall's file, from 0.
    pub triangle: u32,
    /// The markers that hit it.
    pub markers: u64,
    /// Their weight.
    pub weight: f64,
    /// Their weighted energy.
    pub energy_j: f64,
    /// Its standard error.
    pub energy_error_j: f64,
}

/// A wall of triangles, and what reached it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TriangleLoads {
    /// x, y and z.
    pub vertices_m: Vec<[f64; 3]>,
    /// The vertices of each triangle.
    pub triangles: Vec<[u32; 3]>,
    /// Of the triangles that were hit, in their order.
    pub loads: Vec<TriangleLoad>,
}

/// A wall unrolled: its mean load in equal bins of φ from 0 to 2π, and of the poloidal angle from −π to π.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LoadMap {
    /// Along φ, and along the poloidal angle. That is 0 outboard and π/2 above the middle of the wall's section.
    pub bins: [usize; 2],
    /// Weighted energy per area. The poloidal angle runs fastest.
    pub values: Vec<f64>,
}

impl TriangleLoads {
    fn corners(&self, triangle: usize) -> [[f64; 3]; 3] {
        self.triangles[triangle].map(|vertex| self.vertices_m[vertex as usize])
    }

    /// Of one of its triangles.
    pub fn area_m2(&self, triangle: usize) -> f64 {
        let [a, b, c] = self.corners(triangle);
        norm(cross(less(b, a), less(c, a))) / 2.0
    }

    /// R, φ and Z of a triangle's middle, with φ from 0 to 2π.
    pub fn centre(&self, triangle: usize) -> [f64; 3] {
        let [a, b, c] = self.corners(triangle);
        let [r, phi, z] = cylindrical(scaled(1.0 / 3.0, added(added(a, 1.0, b), 1.0, c)));
        [r, phi.rem_euclid(TAU), z]
    }

    /// The weighted energy per area, and its standard error.
    pub fn per_area(&self, load: &TriangleLoad) -> [f64; 2] {
        let area = self.area_m2(load.triangle as usize);
        [load.energy_j, load.energy_error_j].map(|energy| if area > 0.0 { energy / area } else { 0.0 })
    }

    /// The triangle with the highest load per area.
    pub fn peak(&self) -> Option<&TriangleLoad> {
        self.loads.iter().max_by(|a, b| self.per_area(a)[0].total_cmp(&self.per_area(b)[0]))
    }

    /// One for every triangle.
    pub(crate) fn all_loads(&self) -> Vec<TriangleLoad> {
        let empty = |triangle: usize| TriangleLoad { triangle: triangle as u32, ..TriangleLoad::default() };
        let mut all: Vec<TriangleLoad> = (0..self.triangles.len()).map(empty).collect();
        self.loads.iter().for_each(|load| all[load.triangle as usize] = *load);
        all
    }

    pub(super) fn table(&self, has_rates: bool) -> Columns {
        let row = |load: &TriangleLoad| {
            let (triangle, [per_area, error]) = (load.triangle as usize, self.per_area(load));
            let [r, phi, z] = self.centre(triangle);
            [
                r,
                phi,
                z,
                self.area_m2(triangle),
                load.markers as f64,
                load.weight,
                load.energy_j,
                per_area,
                error,
            ]
        };
        let rows: Vec<[f64; 9]> = self.all_loads().iter().map(row).collect();
        let [load, error] = load_names(has_rates);
        let names = ["R_m", "phi_rad", "Z_m", "area_m2", "markers", "weight", "energy_J", load, error];
        [
            vec![("triangle", Column::Ids((0..rows.len() as u64).collect()))],
            numbers(names, rows.iter().copied()),
        ]
        .concat()
    }

    /// The pieces of line, in R and Z, where the wall meets the plane φ = 0.
    pub fn section(&self) -> Vec<[[f64; 2]; 2]> {
        let piece = |triangle: usize| {
            let corners = self.corners(triangle);
            let edges = (0..3).map(|edge| (corners[edge], corners[(edge + 1) % 3]));
            let cut = edges
                .filter(|(a, b)| (a[1] > 0.0) != (b[1] > 0.0))
                .map(|(a, b)| added(a, a[1] / (a[1] - b[1]), less(b, a)));
            let mut ends = cut.filter(|end| end[0] > 0.0).map(|[x, _, z]| [x, z]);
            Some([ends.next()?, ends.next()?])
        };
        (0..self.triangles.len()).filter_map(piece).collect()
    }

    /// In as many bins as the triangles and the hits can fill.
    pub fn map(&self) -> LoadMap {
        let hits: u64 = self.loads.iter().map(|load| load.markers).sum();
        let rows = ((self.triangles.len() as f64 / 16.0).min(hits as f64).sqrt() as usize).clamp(12, 72);
        let bin = |turns: f64, bins: usize| ((turns * bins as f64) as usize).min(bins - 1);
        let places: Vec<([f64; 3], f64)> =
            (0..self.triangles.len()).map(|index| (self.centre(index), self.area_m2(index))).collect();
        // For each bin of φ: the area, and its moments in R and Z.
        let mut middles = vec![[0.0; 3]; 2 * rows];
        for &([r, phi, z], area) in &places {
            let sums = &mut middles[bin(phi / TAU, 2 * rows)];
            *sums = added(*sums, area, [1.0, r, z]);
        }
        let cell = |[r, phi, z]: [f64; 3]| {
            let column = bin(phi / TAU, 2 * rows);
            let [area, r_sum, z_sum] = middles[column];
            column * rows + bin(((z - z_sum / area).atan2(r - r_sum / area) + PI) / TAU, rows)
        };
        let mut sums = vec![[0.0; 2]; 2 * rows * rows];
        places.iter().for_each(|&(centre, area)| sums[cell(centre)][0] += area);
        self.loads.iter().for_each(|load| sums[cell(places[load.triangle as usize].0)][1] += load.energy_j);
        let values =
            sums.into_iter().map(|[area, energy]| if area > 0.0 { energy / area } else { 0.0 }).collect();
        LoadMap { bins: [2 * rows, rows], values }
    }
}

pub(crate) fn load_names(has_rates: bool) -> [&'static str; 2] {
    if has_rates { ["load_W_m2", "load_error_W_m2"] } else { ["load_J_m2", "load_error_J_m2"] }
}
