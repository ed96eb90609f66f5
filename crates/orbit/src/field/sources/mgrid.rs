//! MAKEGRID's mgrid files, which have the field of each group of coils on a grid.

use super::arrays::Arrays;
use super::factors;
use super::tabulated::{MOST_PERIODS, MOST_PLANES, nodes_of};
use crate::Result;
use crate::error::shown;
use crate::field::equilibrium::NODES;
use crate::field::grid::{Grid, Lattice};

const MOST_GROUPS: usize = 999;

/// The sum of each group's field times its current, and what was found.
pub fn read(arrays: &mut Arrays, currents: Option<&[f64]>) -> Result<(Grid, String)> {
    let nodes =
        [arrays.count("ir", NODES)?, arrays.count("kp", 1..=MOST_PLANES)?, arrays.count("jz", NODES)?];
    let lattice = Lattice {
        bounds: [
            [arrays.number("rmin")?, arrays.number("zmin")?],
            [arrays.number("rmax")?, arrays.number("zmax")?],
        ],
        nodes,
        periods: arrays.count("nfp", 1..=MOST_PERIODS)? as u32,
        first_phi: 0.0,
    };
    let groups = arrays.count("nextcur", 1..=MOST_GROUPS)?;
    let shape = [nodes[1], nodes[2], nodes[0]];
    arrays.check_shape("br_001", &shape)?;
    let mut values = nodes_of(&lattice, arrays)?;
    let is_per_ampere = arrays.letter("mgrid_mode").is_some_and(|mode| mode.eq_ignore_ascii_case(&'s'));
    let (factors, origin) = match (currents, is_per_ampere) {
        (None, true) => {
            (arrays.read("raw_coil_cur", &[groups])?, "is per ampere, and has the currents of its coils file")
        }
        (_, true) => (factors(currents, groups)?, "is per ampere, and has the currents"),
        (_, false) => (factors(currents, groups)?, "includes its currents, and has the factors"),
    };
    for (group, factor) in (1..).zip(&factors).filter(|(_, factor)| **factor != 0.0) {
        for (part, name) in ["br", "bp", "bz"].into_iter().enumerate() {
            let stored = arrays.read(&format!("{name}_{group:03}"), &shape)?;
            values.iter_mut().zip(stored).for_each(|(node, value)| node[part] += factor * value);
        }
    }
    let listed: Vec<String> = factors.into_iter().map(shown).collect();
    Ok((Grid::new(lattice, &values), format!("the mgrid file {origin}: {}", listed.join(", "))))
}
