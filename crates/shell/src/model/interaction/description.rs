//! An interaction in words.

use super::input::unpacked_name;
use super::{Interaction, MassScaling};
use crate::Species;
use std::path::Path;

impl Interaction {
    /// Its name without folders and extension.
    pub fn short_name(&self) -> String {
        let path = unpacked_name(Path::new(self.name()));
        // In the name of a sum, a point may belong to a factor.
        let has_extension = path
            .extension()
            .is_some_and(|end| !end.to_string_lossy().starts_with(|c: char| c.is_ascii_digit()));
        if has_extension { path.file_stem() } else { path.file_name() }
            .unwrap_or_default()
            .display()
            .to_string()
    }

    /// Its name, and the mass scaling that applies at a mass number, which may be any text.
    pub fn describe(&self, mass: &str) -> String {
        let kind = if self.is_schematic() { " (built in and schematic: not fitted to data)" } else { "" };
        let scaling = match self.mass_scaling() {
            MassScaling::Power { reference_mass, power } => {
                format!("two-body elements × ({mass}/{reference_mass})^{power}")
            }
            MassScaling::None => "none".to_owned(),
        };
        let intrinsic = match self.is_intrinsic() {
            true => format!(", centre-of-mass kinetic energy taken out for mass {mass}"),
            false => String::new(),
        };
        let holes = match Species::BOTH.map(|species| self.has_holes(species)) {
            [false, false] => "",
            [true, false] => ", energies from the filled proton orbits",
            [false, true] => ", energies from the filled neutron orbits",
            [true, true] => ", energies from the filled orbits",
        };
        format!("{}{kind}, mass scaling: {scaling}{intrinsic}{holes}", self.name())
    }
}
