//! A field as plain arrays over R, φ and Z, and the limits of any that comes on a grid.

use super::arrays::Arrays;
use crate::field::equilibrium::NODES;
use crate::field::grid::{Grid, Lattice, MOST_NODES, Node};
use crate::numerics::polygon::FURTHEST_M;
use crate::{Error, Result};
use deuteron_support::memory;
use std::f64::consts::TAU;
use std::io;

pub const MOST_PLANES: usize = 10_000;
pub const MOST_PERIODS: usize = 1000;
const AXES: [&str; 3] = ["R_m", "phi_rad", "Z_m"];
const PARTS: [&str; 3] = ["B_R_T", "B_phi_T", "B_Z_T"];
/// Of a cell: how far a node may lie from its place among equal steps.
const UNEVENNESS: f64 = 1e-3;

/// Zeros for the nodes of a lattice that is within the limits.
pub fn nodes_of(lattice: &Lattice, arrays: &Arrays) -> Result<Vec<Node>> {
    let [low, high] = lattice.bounds;
    let is_sound =
        |axis: usize| high[axis] - low[axis] > 1e-6 && low[axis] >= -FURTHEST_M && high[axis] <= FURTHEST_M;
    if low[0] < 0.0 || !is_sound(0) || !is_sound(1) {
        return Err(arrays.error("R and Z must rise along the grid, within 10 km, and R cannot be negative"));
    }
    if lattice.len() > MOST_NODES {
        return Err(
            arrays.error(format!("the grid has {} nodes, but the limit is {MOST_NODES}", lattice.len()))
        );
    }
    memory::check(80 * lattice.len() as u128).map_err(Error::too_large("the field's grid".to_owned()))?;
    Ok(vec![[0.0; 4]; lattice.len()])
}

/// Arrays of B with the shape (R, φ, Z). φ covers one period, with its end or without.
pub fn plain(arrays: &mut Arrays) -> Result<Grid> {
    let mut axis = |name: &str, range: std::ops::RangeInclusive<usize>| {
        let count = arrays.shape(name)?.into_iter().fold(1, u64::saturating_mul);
        if !range.contains(&(count as usize)) {
            let (low, high) = range.into_inner();
            return Err(
                arrays.error(format!("`{name}` has {count} values, but the limits are {low} and {high}"))
            );
        }
        let values = arrays.read(name, &[count as usize])?;
        let step = (values[values.len() - 1] - values[0]) / (count.max(2) - 1) as f64;
        let is_even =
            |(node, value): (usize, &f64)| (values[0] + node as f64 * step - value).abs() < UNEVENNESS * step;
        if count > 1 && !values.iter().enumerate().all(is_even) {
            return Err(arrays.error(format!("`{name}` must rise in equal steps")));
        }
        Ok(values)
    };
    let [r, phi, z] = [axis(AXES[0], NODES)?, axis(AXES[1], 1..=MOST_PLANES)?, axis(AXES[2], NODES)?];
    let shape = [r.len(), phi.len(), z.len()];
    let bounds = [[r[0], z[0]], [r[r.len() - 1], z[z.len() - 1]]];
    let mut lattice = Lattice { bounds, nodes: shape, periods: 1, first_phi: phi[0] };
    let mut values = nodes_of(&lattice, arrays)?;
    for (part, name) in PARTS.into_iter().enumerate() {
        for (place, value) in arrays.read(name, &shape)?.into_iter().enumerate() {
            let (column, plane, row) =
                (place / (shape[1] * shape[2]), place / shape[2] % shape[1], place % shape[2]);
            values[(plane * shape[2] + row) * shape[0] + column][part] = value;
        }
    }
    if let [first, .., last] = phi[..] {
        let step = (last - first) / (phi.len() - 1) as f64;
        let periods = |planes: usize| {
            let periods = TAU / (planes as f64 * step);
            let is_whole = (periods / periods.round() - 1.0).abs() * (planes as f64) < 10.0 * UNEVENNESS;
            (is_whole && periods <= MOST_PERIODS as f64).then_some((planes, periods.round() as u32))
        };
        let repeated = periods(phi.len() - 1).filter(|_| ends_as_it_begins(&values, lattice.in_plane()));
        (lattice.nodes[1], lattice.periods) = repeated.or(periods(phi.len())).ok_or_else(|| {
            arrays.error(format!(
                "`phi_rad` runs from {first:.6} to {last:.6}, which is not one period, 2π/N radians: it must stop a \
                 step before the period's end, or at the end with the field of the start"
            ))
        })?;
    }
    Ok(Grid::new(lattice, &values[..lattice.len()]))
}

/// Whether the last plane is far more like the first than the second is.
fn ends_as_it_begins(values: &[Node], in_plane: usize) -> bool {
    let difference = |start: usize| -> f64 {
        let pairs = values[..in_plane].as_flattened().iter().zip(values[start..].as_flattened());
        pairs.map(|(first, other)| (first - other).abs()).sum()
    };
    let size: f64 = values[..in_plane].as_flattened().iter().map(|value| value.abs()).sum();
    difference(values.len() - in_plane) <= 1e-3 * difference(in_plane) + 1e-12 * size
}

/// Writes B_R, B_φ and B_Z on a grid as an HDF5 file, which a case can name as its `field.file`.
///
/// The axes are R, φ and Z, each in equal steps, and the arrays run fastest along Z. φ covers one period.
pub fn write_field(to: impl io::Write, axes: [&[f64]; 3], field: [&[f64]; 3]) -> io::Result<()> {
    let shape = axes.map(|axis| axis.len() as u64);
    if field.iter().any(|part| part.len() as u64 != shape.into_iter().fold(1, u64::saturating_mul)) {
        return Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            format!("each part of B must have the shape {shape:?}"),
        ));
    }
    let mut file = hdf5_pure::FileBuilder::new();
    for index in 0..3 {
        file.create_dataset(AXES[index]).with_data(axes[index]);
        file.create_dataset(PARTS[index]).with_data(field[index]).with_shape(&shape);
    }
    file.finish_to(to).map_err(io::Error::other)
}
