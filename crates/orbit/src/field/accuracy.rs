//! How well a grid holds its field, as probes in the plasma tell.

use super::grid::Grid;
use super::{Field, Surfaces};
use crate::numerics::polygon::{self, Point};
use crate::numerics::random::Draws;
use crate::numerics::vector::{Vector, less, norm};
use crate::{Error, Result};
use rayon::prelude::*;
use serde::Serialize;
use std::f64::consts::TAU;

const PROBES: usize = 512;
/// A grid whose root mean square error is above this gets a warning.
const COARSE: f64 = 1e-3;
/// So does one whose parts of ∇·B cancel no better than this, if ∇·B is above the rounding of its numbers.
const UNCANCELLED: f64 = 0.1;
const ROUNDED_DIVERGENCE: f64 = 5e-5;
/// And a field that is this far from its equilibrium's, in the root mean square.
const UNLIKE: f64 = 0.2;

/// How well a grid holds its field, at points spread through the plasma, or without one inside the wall.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GridError {
    /// The root mean square of |δB| / B.
    pub rms: f64,
    /// The largest |δB| / B.
    pub largest: f64,
    /// The root mean square of |∇·B| R / B.
    pub divergence_rms: f64,
    /// Its largest value.
    pub divergence_largest: f64,
    /// Whether δB is predicted from the nodes' fourth differences, since the source is itself a grid.
    pub is_estimate: bool,
}

impl GridError {
    /// From each probe's |δB| and the whole field there.
    fn new(grid: &Grid, probes: &[Vector], misses: &[f64], sizes: &[f64], is_estimate: bool) -> Self {
        let summarise = |values: Vec<f64>| {
            let relative = || values.iter().zip(sizes).map(|(value, size)| value.abs() / size);
            [
                (relative().map(|x| x * x).sum::<f64>() / sizes.len() as f64).sqrt(),
                relative().fold(0.0, f64::max),
            ]
        };
        let [rms, largest] = summarise(misses.to_vec());
        let [divergence_rms, divergence_largest] =
            summarise(probes.iter().map(|&probe| grid.divergence(probe) * probe[0]).collect());
        Self { rms, largest, divergence_rms, divergence_largest, is_estimate }
    }

    fn describe(&self) -> String {
        format!(
            "{} is {:.1e} of B in the root mean square and {:.1e} at most; ∇·B is {:.1e} and {:.1e} of B/R",
            if self.is_estimate { "its estimated error" } else { "its error" },
            self.rms,
            self.largest,
            self.divergence_rms,
            self.divergence_largest
        )
    }
}

impl Field {
    /// Points spread through the plasma, or without one inside the wall.
    pub(super) fn probes(&self, encloses: &dyn Fn(Vector) -> bool) -> Result<Vec<Vector>> {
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

    pub(super) fn assess(&mut self, probes: &[Vector], misses: &[f64], is_estimate: bool) -> Result<()> {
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
    pub(super) fn of_equilibrium(&self, point: Vector) -> Option<Vector> {
        match &self.surfaces {
            Surfaces::Axisymmetric => Some(self.equilibrium.extended([point[0], point[2]]).b),
            Surfaces::Vmec(vmec) => Some(vmec.field(point)?.0),
            Surfaces::Absent => None,
        }
    }

    /// Its surfaces mean nothing in a field that is far from its own.
    pub(super) fn compare_with_equilibrium(&mut self, probes: &[Vector], own: &[Option<Vector>]) {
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
}

pub(super) fn at_probes(
    field: &(dyn Fn(Vector) -> Option<Vector> + Sync),
    probes: &[Vector],
) -> Vec<Option<Vector>> {
    probes.par_iter().map(|&probe| field(probe)).collect()
}

pub(super) fn add_misses(grid: &Grid, exact: &[Option<Vector>], probes: &[Vector], misses: &mut [f64]) {
    for ((sum, &probe), &exact) in misses.iter_mut().zip(probes).zip(exact) {
        *sum += exact.map_or(0.0, |exact| norm(less(grid.field(probe), exact)));
    }
}
