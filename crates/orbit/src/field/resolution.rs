//! Where the nodes of a field's grid go: its box, and how fine it must be.

use super::grid::{self, Lattice, spline_error};
use super::sources::Origin;
use super::{Field, Surfaces};
use crate::error::within;
use crate::numerics::polygon::{self, FURTHEST_M, Point, intersection, union};
use crate::numerics::vector::{Vector, norm};
use crate::{Error, Result, case};
use deuteron_support::memory;
use rayon::prelude::*;

/// Of the field's size: what each direction of a grid may miss at any probe.
const TOLERANCE: f64 = 2e-5;
const LEAST_NODES: [usize; 3] = [33, 16, 33];
const MOST_NODES: [usize; 3] = [200, 400, 300];
const MOST_IN_ALL: usize = 1 << 21;

/// Wider by a part of its size on each side, but not as far as R = 0.
fn widened([low, high]: [Point; 2], part: f64) -> [Point; 2] {
    let [r, z] = polygon::between(low, high, -part);
    [[r.max(low[0] / 2.0), z], polygon::between(low, high, 1.0 + part)]
}

fn common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

impl Field {
    /// The grid covers the plasma and the wall, as far as its sources do.
    pub(super) fn extent(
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

    pub(super) fn lattice(
        &self,
        given: &case::Field,
        origin: Option<&Origin>,
        probes: &[Vector],
    ) -> Result<Lattice> {
        let of_origin = origin.map(|origin| match origin {
            Origin::Vmec(vmec) => vmec.lattice(self.bounds),
            Origin::Coils(coils) => {
                coarsest(&|point| coils.at(point), probes, self.bounds, coils.periods(probes))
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
        within("field.nodes: the product", lattice.len() as f64, 1.0, grid::MOST_NODES as f64)?;
        memory::check(160 * lattice.len() as u128)
            .map_err(Error::too_large("the field's grid".to_owned()))?;
        Ok(lattice)
    }
}

/// The coarsest lattice that resolves a field at the probes, within limits.
fn coarsest(
    field: &(dyn Fn(Vector) -> Vector + Sync),
    probes: &[Vector],
    bounds: [Point; 2],
    periods: u32,
) -> Lattice {
    let probes = &probes[..probes.len().min(128)];
    let size =
        (probes.iter().map(|&probe| norm(field(probe)).powi(2)).sum::<f64>() / probes.len() as f64).sqrt();
    let mut lattice = Lattice { bounds, nodes: LEAST_NODES, periods, first_phi: 0.0 };
    let error = |lattice: &Lattice, axis: usize| {
        // From a finer spacing, since the lattice's own could hide a ripple between its planes.
        let at = |&probe: &Vector| 4096.0 * spline_error(field, probe, axis, lattice.spacing()[axis] / 8.0);
        probes.par_iter().map(at).reduce(|| 0.0, f64::max)
    };
    let mut errors = [0, 1, 2].map(|axis| error(&lattice, axis));
    while lattice.len() < MOST_IN_ALL {
        let coarse =
            (0..3).filter(|&axis| errors[axis] > TOLERANCE * size && lattice.nodes[axis] < MOST_NODES[axis]);
        let Some(axis) = coarse.max_by(|&a, &b| errors[a].total_cmp(&errors[b])) else { break };
        lattice.nodes[axis] += lattice.nodes[axis] / 4;
        errors[axis] = error(&lattice, axis);
    }
    lattice
}
