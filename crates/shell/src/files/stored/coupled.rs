//! What fixes the coupled basis of a file: its two sides, and the partitions of each with their families.

use super::archive::{Reader, Writer};
use super::header::{Sides, Sign};
use super::order::{SIDES, name};
use crate::basis::coupled::{CoupledSpace, Multiplets};
use crate::basis::{BasisSpec, Shape};
use deuteron_runtime::Ranks;
use std::io::{self, Seek, Write};
use std::sync::Arc;

/// For each partition, its family and then its nucleons in each orbit of the side.
fn partitions(side: &Multiplets) -> Vec<u32> {
    let mut families = vec![0; side.partitions.len()];
    for (number, family) in (0..).zip(&side.families) {
        family.partitions.iter().for_each(|&partition| families[partition] = number);
    }
    let columns = Vec::from_iter(
        side.orbits.iter().map(|orbit| side.all_orbits.partition_point(|&other| other < orbit.index)),
    );
    let width = 1 + side.all_orbits.len();
    let mut rows = vec![0; families.len() * width];
    for ((row, family), partition) in rows.chunks_mut(width).zip(families).zip(&side.partitions) {
        row[0] = family;
        columns
            .iter()
            .zip(&partition.nucleons)
            .for_each(|(column, &nucleons)| row[1 + column] = nucleons.into());
    }
    rows
}

pub(super) fn sides(space: &CoupledSpace) -> Sides {
    Sides {
        parity: Sign(space.spec.parity()),
        first_orbits: space.shape.lower_orbits(&space.spec),
        first_are_rows: !space.shape.upper_modes_are_rows,
    }
}

pub(super) fn write(space: &CoupledSpace, archive: &mut Writer<impl Write + Seek>) -> io::Result<()> {
    SIDES.iter().zip(&space.sides).try_for_each(|(label, side)| {
        let shape = [side.partitions.len(), 1 + side.all_orbits.len()];
        archive.array(&name(&format!("{label}_partitions"), space.spec.parity()), &shape, &partitions(side))
    })
}

pub(super) fn read(
    archive: &mut Reader,
    sides: &Sides,
    spec: &BasisSpec,
    ranks: &Ranks,
) -> io::Result<Arc<CoupledSpace>> {
    let shape = Shape::with_lower(spec, &sides.first_orbits, !sides.first_are_rows);
    let shape = shape.ok_or_else(|| io::Error::other("its sides do not fit its space"))?;
    let space = CoupledSpace::new(spec, shape, ranks).map_err(io::Error::other)?;
    for (label, side) in SIDES.iter().zip(&space.sides) {
        if archive.rows::<u32>(&name(&format!("{label}_partitions"), spec.parity()))? != partitions(side) {
            return Err(io::Error::other("its partitions are not those of its problem"));
        }
    }
    Ok(space)
}
