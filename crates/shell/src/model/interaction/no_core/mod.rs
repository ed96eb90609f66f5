//! Interactions for calculations with no core: their formats, their kinetic energy and their pair cut.

mod central;
pub(super) mod h2;
pub(super) mod mfd;
mod shells;
pub(super) mod snt_binary;

pub use central::PairChannel;
pub(super) use shells::{ListedOrbit, Places, space_of};

use super::input::Input;
use super::{Cuts, Interaction, OneBodyUnits, Recoil, ScalarOperator};
use crate::{Error, Result};
use std::path::Path;

/// What a reader has found.
pub(super) struct Parsed {
    pub interaction: Interaction,
    /// Whether it is V alone, with no core.
    pub lacks_kinetic_energy: bool,
    /// The most quanta of a pair that it lists.
    pub highest_pair: u32,
}

impl Parsed {
    /// A whole Hamiltonian.
    pub fn complete(interaction: Interaction) -> Self {
        Self { interaction, lacks_kinetic_energy: false, highest_pair: u32::MAX }
    }

    /// V alone, for pairs of up to so many quanta.
    fn bare(mut interaction: Interaction, highest_pair: u32) -> Self {
        interaction.offer_pair_cut(highest_pair);
        Self { interaction, lacks_kinetic_energy: true, highest_pair }
    }
}

impl Input {
    /// Whether it is binary or in MFD form, and so holds a scalar.
    pub fn is_in_no_core_format(&self) -> bool {
        h2::starts(self.start()) || snt_binary::starts(self.start()) || self.has_extension("mfd")
    }
}

impl Interaction {
    /// Takes this as the pair cut of a no-core file, unless it states one or its orbits allow no more.
    pub(super) fn offer_pair_cut(&mut self, quanta: u32) {
        if self.space.is_no_core() && quanta < 2 * self.space.highest_quanta() {
            self.stated.pair_cut.get_or_insert(quanta);
        }
    }

    /// Whether no element is absent that a basis with these cuts needs.
    pub(crate) fn has_pairs_of(&self, cuts: Cuts) -> bool {
        self.pair_cut().is_none_or(|cut| cut >= cuts.highest_pair().min(2 * self.space.highest_quanta()))
    }

    /// Makes V into H, as in an `.snt` file of method 10.
    pub(super) fn add_kinetic_energy(&mut self, hbar_omega: f64) {
        let cuts = self.held().common(self.pair_cut().map_or(Cuts::NONE, Cuts::of_pairs));
        let ScalarOperator { one_body, two_body } = ScalarOperator::kinetic_energy(&self.space, cuts);
        self.elements.one_body = one_body;
        self.one_body_units = OneBodyUnits::Kinetic(hbar_omega);
        self.scaling = super::MassScaling::None;
        self.recoil =
            Some(Recoil { hbar_omega, elements: ScalarOperator { two_body, ..Default::default() } });
    }
}

pub(crate) fn checked_hbar_omega(hbar_omega: f64) -> Result<f64> {
    match (1e-3..=1e6).contains(&hbar_omega) {
        true => Ok(hbar_omega),
        false => Err(Error::invalid("hbar_omega", "ħω must be a positive energy, from 1e-3 to 1e6 MeV")),
    }
}

/// Names the format of a file that could not be read, if its name or its `start` shows it.
pub(super) fn foreign_format(path: &Path, start: &[u8]) -> Option<Error> {
    const THREE_BODY_NAMES: [&str; 6] = [".me3j", ".stream.bin", "thbme", "3bme", "trme", "v3trans"];
    const THREE_BODY_TITLES: [&str; 4] = ["nnn int", "nnn no2b", "three-body", "three-nucleon"];
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let start = String::from_utf8_lossy(start).to_lowercase();
    let lines = Vec::from_iter(start.lines().map(str::trim));
    let title = lines.first().copied().unwrap_or_default();
    let is_comment = title.starts_with(['!', '#']);
    let reason = if THREE_BODY_NAMES.iter().any(|mark| name.contains(mark))
        || !is_comment && THREE_BODY_TITLES.iter().any(|mark| title.contains(mark))
    {
        "it holds a three-body force, and only two-body interactions can be solved"
    } else if name.contains(".me2j") {
        "the me2j format is not read: have NuHamil write an .snt file"
    } else if matches!(lines[..], ["15099" | "15200", ..] | ["0", "2", ..]) {
        "it is an h2 file in text form: convert it to the binary one with h2mixer"
    } else {
        return None;
    };
    Some(Error::file(path, None, reason))
}
