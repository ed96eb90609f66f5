//! BIGSTICK's names for a file of isospin form that holds one part of a force, like `force.pp.int`.

use crate::model::interaction::input::unpacked_name;
use crate::model::interaction::isospin::PairFactors;
use crate::{Error, Result};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Whole,
    Protons,
    Neutrons,
    /// The indices are a proton's, a neutron's, a proton's and a neutron's, each from 1.
    ProtonNeutron,
    Isovector,
    Isotensor,
}

impl Part {
    pub fn named_by(file: &str) -> Result<Self> {
        let name = unpacked_name(Path::new(file));
        let stem = Path::new(name.file_stem().unwrap_or_default());
        match stem.extension().and_then(|ending| ending.to_str()).unwrap_or_default() {
            "pp" => Ok(Self::Protons),
            "nn" => Ok(Self::Neutrons),
            "pn" => Ok(Self::ProtonNeutron),
            "isov" => Ok(Self::Isovector),
            "isot" => Ok(Self::Isotensor),
            ending @ ("coul" | "mixed") => Err(Error::file(
                file,
                None,
                format!(
                    "BIGSTICK's .{ending}.int files are not supported: write it in xpn form, or rename it if it has plain isospin form"
                ),
            )),
            _ => Ok(Self::Whole),
        }
    }

    /// What the file acts on, unless that is everything alike.
    pub fn description(self) -> Option<&'static str> {
        match self {
            Self::Whole => None,
            Self::Protons => Some("acts on protons alone"),
            Self::Neutrons => Some("acts on neutrons alone"),
            Self::ProtonNeutron => Some("acts between protons and neutrons alone"),
            Self::Isovector => Some("is the isovector part of a force"),
            Self::Isotensor => Some("is the isotensor part of a force"),
        }
    }

    /// The factors of the protons' and the neutrons' single-particle energies.
    pub fn energy_factors(self) -> [f64; 2] {
        match self {
            Self::Whole => [1.0, 1.0],
            Self::Protons => [1.0, 0.0],
            Self::Neutrons => [0.0, 1.0],
            Self::Isovector => [1.0, -1.0],
            Self::ProtonNeutron | Self::Isotensor => [0.0, 0.0],
        }
    }

    /// None where the indices tell protons from neutrons.
    pub fn pair_factors(self) -> Option<PairFactors> {
        let only_like = |like| Some(PairFactors { like, unlike: [0.0; 2] });
        match self {
            Self::Whole => Some(PairFactors::ISOSCALAR),
            Self::Protons => only_like([1.0, 0.0]),
            Self::Neutrons => only_like([0.0, 1.0]),
            Self::Isovector => only_like([0.5, -0.5]),
            Self::Isotensor => Some(PairFactors { like: [1.0 / 6.0; 2], unlike: [0.0, -1.0 / 3.0] }),
            Self::ProtonNeutron => None,
        }
    }
}
