//! Field lines, dR/dφ = R B_R / B_φ and dZ/dφ = R B_Z / B_φ, and where they pierce one plane.

use super::{Kind, MagneticField};
use crate::error::within;
use crate::field::{Field, Surfaces};
use crate::numerics::polygon;
use crate::numerics::polygon::Point;
use crate::numerics::vector::cartesian;
use crate::wall::Wall;
use crate::{Error, Result};
use rayon::prelude::*;
use std::f64::consts::{PI, TAU};

const LEAST_STEPS_PER_TURN: usize = 180;
const MOST_LINES: f64 = 1000.0;
const MOST_POINTS: f64 = 1e6;

/// Which lines to follow.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PoincareOptions {
    /// The plane.
    pub phi_rad: f64,
    /// R and Z where lines start in it. If there are none, `lines` start between the axis and the outer edge.
    pub starts_m: Vec<[f64; 2]>,
    /// 20 by default.
    pub lines: usize,
    /// Of each line, one for each period of the field; 400 by default.
    pub points: usize,
}

impl Default for PoincareOptions {
    fn default() -> Self {
        Self { phi_rad: 0.0, starts_m: vec![], lines: 20, points: 400 }
    }
}

/// One line, followed along +φ.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldLine {
    /// R and Z at its start, and after each period until it meets the wall or leaves the grid.
    pub points_m: Vec<[f64; 2]>,
    /// Its turns about the axis, anticlockwise in R and Z, for each turn of φ. A line that ended early has none.
    pub iota: Option<f64>,
}

/// A Poincaré section.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Poincare {
    /// Of the field round the torus.
    pub periods: u32,
    /// R and Z of the line that closes after one period, if one was found.
    pub axis_m: Option<[f64; 2]>,
    /// In the order of their starts.
    pub lines: Vec<FieldLine>,
    /// The equilibrium's last closed surface in this plane; empty without one.
    pub boundary_m: Vec<[f64; 2]>,
}

struct Tracer<'a> {
    field: &'a Field,
    wall: &'a Wall,
    phi: f64,
    /// Of φ, and how many make a period.
    step: f64,
    steps: usize,
}

impl Tracer<'_> {
    /// The classical Runge–Kutta step from step `index` of a period; nothing if it ends the line.
    fn advance(&self, from: Point, index: usize) -> Option<Point> {
        let phi = self.phi + index as f64 * self.step;
        let (mut slope, mut to) = ([0.0; 2], from);
        for (part, weight) in [(0.0, 1.0), (0.5, 2.0), (0.5, 2.0), (1.0, 1.0)] {
            let [r, z] = [0, 1].map(|axis| from[axis] + part * self.step * slope[axis]);
            let b = self.field.at([r, phi + part * self.step, z]);
            slope = [r * b[0] / b[1], r * b[2] / b[1]];
            to = [0, 1].map(|axis| to[axis] + weight / 6.0 * self.step * slope[axis]);
        }
        let ends = [[from[0], phi, from[1]], [to[0], phi + self.step, to[1]]];
        let is_inside = || match self.wall.mesh() {
            Some(mesh) => mesh.first_hit(cartesian(ends[0]), cartesian(ends[1])).is_none(),
            None => self.wall.contains(self.field, ends[1]),
        };
        (self.field.is_on_grid(to) && is_inside()).then_some(to)
    }

    /// A line after each step of one period.
    fn period(&self, start: Point) -> Option<Vec<Point>> {
        let mut path = vec![start];
        for index in 0..self.steps {
            path.push(self.advance(path[index], index)?);
        }
        Some(path)
    }

    /// By Newton's method, a line that closes after a period and about which its neighbours turn.
    fn axis_near(&self, mut point: Point) -> Option<Vec<Point>> {
        let nudge = 1e-6 * point[0];
        for _ in 0..20 {
            let path = self.period(point)?;
            let end = path[self.steps];
            let column = |start: Point| {
                self.period(start).map(|near| [0, 1].map(|axis| (near[self.steps][axis] - end[axis]) / nudge))
            };
            let ([a, c], [b, d]) =
                (column([point[0] + nudge, point[1]])?, column([point[0], point[1] + nudge])?);
            if polygon::distance(end, point) < 1e-9 * point[0] {
                return ((a + d).abs() <= 2.0 + 1e-4).then_some(path);
            }
            let (lack, determinant) = ([point[0] - end[0], point[1] - end[1]], (a - 1.0) * (d - 1.0) - b * c);
            point[0] += ((d - 1.0) * lack[0] - b * lack[1]) / determinant;
            point[1] += ((a - 1.0) * lack[1] - c * lack[0]) / determinant;
        }
        None
    }

    /// That nearest to the equilibrium's, or to the middle of the grid.
    fn axis(&self) -> Option<Vec<Point>> {
        let [low, high] = self.field.bounds;
        let middle = self.field.axis(self.phi).map_or(polygon::between(low, high, 0.5), |[r, _, z]| [r, z]);
        let along = |axis: usize, node: usize| polygon::between(low, high, (node as f64 + 0.5) / 15.0)[axis];
        let mut guesses: Vec<Point> =
            (0..225).map(|node| [along(0, node % 15), along(1, node / 15)]).chain([middle]).collect();
        guesses.sort_by(|&a, &b| polygon::distance(a, middle).total_cmp(&polygon::distance(b, middle)));
        guesses.into_iter().find_map(|guess| self.axis_near(guess))
    }

    fn line(&self, start: Point, points: usize, axis: Option<&[Point]>) -> FieldLine {
        let (mut points_m, mut turning, mut weights) = (vec![start], 0.0, 0.0);
        for period in 1..points {
            let Some(path) = self.period(points_m[period - 1]) else {
                return FieldLine { points_m, iota: None };
            };
            points_m.push(path[self.steps]);
            let about = path.iter().zip(axis.unwrap_or_default());
            let angles: Vec<f64> = about.map(|(at, axis)| (at[1] - axis[1]).atan2(at[0] - axis[0])).collect();
            // A weight that fades smoothly at both ends makes the mean converge faster than any power.
            let part = period as f64 / points as f64;
            let weight = (-1.0 / (part * (1.0 - part))).exp();
            turning += weight
                * angles.windows(2).map(|pair| (pair[1] - pair[0] + PI).rem_euclid(TAU) - PI).sum::<f64>();
            weights += weight;
        }
        FieldLine { points_m, iota: axis.map(|_| turning / (weights * self.step * self.steps as f64)) }
    }

    /// Outwards from the axis, as far as a line lasts some periods.
    fn starts(&self, [r, z]: Point, lines: usize) -> Vec<Point> {
        let outer = self.field.bounds[1][0];
        let is_kept = |&r: &f64| {
            self.field.label_inside([r, self.phi, z]).is_some()
                && self.line([r, z], 8, None).points_m.len() == 8
        };
        let tried = (1..200).map(|part| r + (outer - r) * f64::from(part) / 200.0);
        let edge = tried.take_while(is_kept).last().unwrap_or(outer);
        (1..=lines).map(|line| [r + (edge - r) * line as f64 / lines as f64, z]).collect()
    }
}

impl MagneticField {
    /// Follows lines of a field that was read [on its grid](super::FieldOptions::is_on_grid).
    pub fn poincare(&self, options: &PoincareOptions) -> Result<Poincare> {
        let Kind::Assembled(parts) = &self.kind else {
            return Err(Error::invalid("is_on_grid", "must be set for a Poincaré section"));
        };
        let (field, wall) = &**parts;
        let count = if options.starts_m.is_empty() { options.lines } else { options.starts_m.len() };
        let count = within("lines", count as f64, 1.0, MOST_LINES)?;
        within("points", options.points as f64, 2.0, (MOST_POINTS / count).floor())?;
        if let Some([r, z]) = options.starts_m.iter().find(|&&start| !field.is_on_grid(start)) {
            return Err(Error::invalid("start", format!("{r},{z} is outside {}", self.domain())));
        }
        let lattice = field.grid.as_ref().map(|grid| grid.lattice);
        let periods = lattice.filter(|_| field.ripple_coils() == 0).map_or(1, |lattice| lattice.periods);
        let planes = lattice.map_or(0, |lattice| lattice.nodes[1] * lattice.periods as usize);
        let steps = LEAST_STEPS_PER_TURN
            .max(planes)
            .max(12 * field.ripple_coils() as usize)
            .div_ceil(periods as usize);
        let phi = within("phi_rad", options.phi_rad, -1e3, 1e3)?;
        let tracer = Tracer { field, wall, phi, step: TAU / (steps as f64 * f64::from(periods)), steps };
        let axis = tracer.axis();
        let axis_m = axis.as_ref().map(|path| path[0]);
        let starts = match (&options.starts_m[..], axis_m.or(field.axis(phi).map(|[r, _, z]| [r, z]))) {
            ([], Some(axis)) => tracer.starts(axis, options.lines),
            ([], None) => {
                return Err(Error::invalid("start", "is needed, because no magnetic axis was found"));
            }
            (starts, _) => starts.to_vec(),
        };
        let lines =
            starts.into_par_iter().map(|start| tracer.line(start, options.points, axis.as_deref())).collect();
        let boundary_m = match &field.surfaces {
            Surfaces::Axisymmetric => field.equilibrium.boundary().to_vec(),
            Surfaces::Vmec(vmec) => vmec.section(phi).outline(1.0, 256),
            Surfaces::Absent => vec![],
        };
        Ok(Poincare { periods, axis_m, lines, boundary_m })
    }
}
