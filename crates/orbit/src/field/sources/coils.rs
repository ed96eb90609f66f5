//! The field of filaments, by Biot and Savart. kernels/coils.cu is the twin of `of_segments`.
//!
//! With a and b leading to the point from the start and the end of a straight segment (Hanson and Hirshman,
//! Phys. Plasmas 9 (2002) 4410),
//!
//!   B = (μ₀ I / 4π) a×b (|a| + |b|) / (|a||b| (|a||b| + a·b)).

use super::coils_file::CoilsFile;
use super::factors;
use crate::Result;
use crate::field::grid::{Lattice, Node};
use crate::numerics::constants::MU_0;
use crate::numerics::vector::{Vector, added, cartesian, cross, dot, less, norm, turned};
use deuteron_runtime::{Device, DeviceName, Grid, Program};
use rayon::prelude::*;
use std::collections::HashMap;
use std::f64::consts::{PI, TAU};

/// Of the vectors of any device.
const MOST_LANES: usize = 8;
/// Segments times points in a launch, which then lasts well under a second on a GPU.
const LAUNCH_WORK: usize = 1 << 33;
const MOST_PERIODS: u32 = 64;
/// A field that repeats within this part of itself has that period.
const PERIODICITY: f64 = 1e-7;

pub struct Coils {
    /// x, y, z, and μ₀/4π times the current to the next.
    pub corners: Vec<[f64; 4]>,
    /// The radius, the height and the current of circles about the Z axis.
    pub circles: Vec<[f64; 3]>,
}

impl Coils {
    /// Each group's currents are multiplied by its factor.
    pub fn new(given: &CoilsFile, currents: Option<&[f64]>) -> Result<(Self, String)> {
        let CoilsFile { coils: given, groups } = given;
        let factors: HashMap<u32, f64> =
            groups.iter().copied().zip(factors(currents, groups.len())?).collect();
        let mut coils = Self { corners: vec![], circles: vec![] };
        for coil in given {
            let factor = factors[&coil.group];
            match coil.rows[..] {
                _ if factor == 0.0 => {}
                [[radius, _, z, current]] => coils.circles.push([radius, z, factor * current]),
                [ref leading @ .., [x, y, z, _]] => {
                    let scale = factor * MU_0 / (4.0 * PI);
                    coils
                        .corners
                        .extend(leading.iter().map(|&[x, y, z, current]| [x, y, z, scale * current]));
                    coils.corners.push([x, y, z, 0.0]);
                }
                [] => {}
            }
        }
        let circles = given.iter().filter(|coil| coil.rows.len() == 1).count();
        let segments: usize = given.iter().map(|coil| coil.rows.len() - 1).sum();
        let finding = format!(
            "the coils have {segments} straight segments and {circles} circles, in {} groups",
            groups.len()
        );
        Ok((coils, finding))
    }

    /// In Cartesian components. The field fades within `core` of a conductor, so that it stays finite.
    fn of_segments(&self, point: Vector, core: f64) -> Vector {
        self.corners.windows(2).fold([0.0; 3], |sum, ends| {
            let [a, b] = [ends[0], ends[1]].map(|[x, y, z, _]| less(point, [x, y, z]));
            let product = (norm(a) * norm(b)).max(core * core);
            let denominator = product * (product + dot(a, b)).max(2.0 * core * core);
            added(sum, ends[0][3] * (norm(a) + norm(b)) / denominator, cross(a, b))
        })
    }

    fn of_circles(&self, [r, _, z]: Vector, core: f64) -> Vector {
        self.circles.iter().fold([0.0; 3], |sum, &[radius, height, current]| {
            let (above, far2) = (z - height, (radius + r).powi(2) + (z - height).powi(2));
            let near2 = ((radius - r).powi(2) + above * above).max(core * core).min(far2);
            let (k, e) = elliptic(near2 / far2);
            let radial = ((radius * radius + r * r + above * above) / near2 * e - k) * above / r;
            let vertical = (radius * radius - r * r - above * above) / near2 * e + k;
            added(
                sum,
                MU_0 * current / (TAU * far2.sqrt()),
                [if r > 0.0 { radial } else { 0.0 }, 0.0, vertical],
            )
        })
    }

    pub fn at(&self, point: Vector) -> Vector {
        let core = 1e-9;
        added(turned(self.of_segments(cartesian(point), core), point[1]), 1.0, self.of_circles(point, core))
    }

    /// The half of the points that lie furthest from the conductors, in their order.
    pub fn further_half(&self, points: &[Vector]) -> Vec<Vector> {
        let distance = |&point: &Vector| {
            let place = cartesian(point);
            let to_corners = self.corners.iter().map(|&[x, y, z, _]| norm(less(place, [x, y, z])));
            let to_circles = self.circles.iter().map(|&[r, z, _]| (point[0] - r).hypot(point[2] - z));
            to_corners.chain(to_circles).fold(f64::INFINITY, f64::min)
        };
        let distances: Vec<f64> = points.par_iter().map(distance).collect();
        let mut sorted = distances.clone();
        sorted.sort_by(f64::total_cmp);
        let median = sorted[sorted.len() / 2];
        points
            .iter()
            .zip(distances)
            .filter(|(_, distance)| *distance >= median)
            .map(|(&point, _)| point)
            .collect()
    }

    /// How often the field repeats round the torus. What a file says need not hold for the currents in use.
    pub fn periods(&self, probes: &[Vector]) -> u32 {
        let repeats = |periods: u32, &[r, phi, z]: &Vector| {
            let here = self.at([r, phi, z]);
            norm(less(self.at([r, phi + TAU / f64::from(periods), z]), here)) <= PERIODICITY * norm(here)
        };
        let has = |&periods: &u32| probes.iter().take(16).all(|probe| repeats(periods, probe));
        (2..=MOST_PERIODS).into_par_iter().filter(has).max().unwrap_or(1)
    }

    /// The field at every node. The segments' part comes from the device.
    pub fn sample(&self, lattice: &Lattice, device: Option<&Device>) -> Result<Vec<Node>> {
        let core = 0.5 * lattice.spacing()[0].min(lattice.spacing()[2]);
        let in_plane: Vec<Vector> = (0..lattice.in_plane())
            .into_par_iter()
            .map(|node| self.of_circles(lattice.point(node), core))
            .collect();
        let mut points: Vec<Vector> =
            (0..lattice.len()).into_par_iter().map(|node| cartesian(lattice.point(node))).collect();
        if self.corners.is_empty() {
            points.fill([0.0; 3]);
        } else {
            self.launch(&mut points, core, &device.cloned().map_or_else(Device::best, Ok)?)?;
        }
        let node = |(node, field): (usize, Vector)| {
            let [b_r, b_phi, b_z] =
                added(turned(field, lattice.point(node)[1]), 1.0, in_plane[node % in_plane.len()]);
            [b_r, b_phi, b_z, 0.0]
        };
        Ok(points.into_par_iter().enumerate().map(node).collect())
    }

    /// Replaces each point with the segments' field there.
    fn launch(&self, points: &mut Vec<Vector>, core: f64, device: &Device) -> Result<()> {
        let (stream, count) = (device.stream()?, points.len());
        let kernel = device.load(&program())?.kernel("biot_savart")?;
        let corners = stream.buffer_from(self.corners.as_flattened())?;
        points.resize(count.next_multiple_of(MOST_LANES), [0.0; 3]);
        for some in points.chunks_mut((LAUNCH_WORK / self.corners.len()).next_multiple_of(1 << 17)) {
            let buffer = stream.buffer_from(some.as_flattened())?;
            let grid = match device.name() {
                DeviceName::Cpu => Grid::new(8 * rayon::current_num_threads(), 1),
                _ => Grid::new(some.len().div_ceil(128), 128),
            };
            let counts = [self.corners.len() as u32, some.len() as u32];
            stream.launch(&kernel, grid, &[&corners, &counts[0], &buffer, &counts[1], &(core * core)])?;
            stream.download(&buffer, some.as_flattened_mut())?;
        }
        points.truncate(count);
        Ok(())
    }
}

pub fn program() -> Program {
    Program::new("coils.cu", include_str!("../../../kernels/coils.cu"))
        .include("geometry.h", include_str!("../../../kernels/geometry.h"))
        .include("lanes.h", include_str!("../../../kernels/lanes.h"))
        .include("lanes_simd.h", include_str!("../../../kernels/lanes_simd.h"))
        .kernel("biot_savart")
}

/// The complete elliptic integrals K and E for 1 − k², by the arithmetic-geometric mean.
fn elliptic(complement: f64) -> (f64, f64) {
    let (mut mean, mut geometric) = (1.0, complement.sqrt());
    let mut deficit = (1.0 - complement) / 2.0;
    for iteration in 0..12 {
        deficit += f64::from(1 << iteration) * ((mean - geometric) / 2.0_f64).powi(2);
        (mean, geometric) = ((mean + geometric) / 2.0, (mean * geometric).sqrt());
    }
    let k = PI / (2.0 * mean);
    (k, k * (1.0 - deficit))
}
