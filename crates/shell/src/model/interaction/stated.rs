//! What an interaction's file states beside its matrix elements.

use super::Interaction;

/// The file's own physics. Each pair is of the proton and the neutron.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Stated {
    /// The effective charges for E2 and E3.
    pub charges: Option<[f64; 2]>,
    pub gl: Option<[f64; 2]>,
    pub gs: Option<[f64; 2]>,
    /// Whether ħω is 45 A^(−1/3) − 25 A^(−2/3) unless the file gives a number: KSHELL's `hw_type = 2`.
    pub has_fitted_radius: bool,
    /// The constant term of H in MeV: the energy of the core.
    pub zero_body: f64,
    /// Whether it comes from an IMSRG calculation, which may have put the Lawson term into the elements.
    pub is_imsrg: bool,
    /// The mass for which parts of unlike mass scaling were added. The sum is wrong at any other.
    pub only_mass: Option<u32>,
    /// The most quanta of a pair whose elements it has, if its orbits allow more. Others are absent, not zero.
    pub pair_cut: Option<u32>,
}

impl Interaction {
    /// The effective charges of proton and neutron, if the file states them.
    pub fn charges(&self) -> Option<[f64; 2]> {
        self.stated.charges
    }

    /// The orbital g factors of proton and neutron, if the file states them.
    pub fn gl(&self) -> Option<[f64; 2]> {
        self.stated.gl
    }

    /// The spin g factors of proton and neutron, if the file states them.
    pub fn gs(&self) -> Option<[f64; 2]> {
        self.stated.gs
    }

    /// Whether the file asks for ħω = 45 A^(−1/3) − 25 A^(−2/3). An ħω that it states comes first.
    pub fn has_fitted_radius(&self) -> bool {
        self.stated.has_fitted_radius
    }

    /// The most oscillator quanta of a pair whose elements a no-core file has, if its orbits allow more.
    pub fn pair_cut(&self) -> Option<u32> {
        self.stated.pair_cut
    }

    /// Whether the file comes from an IMSRG calculation.
    pub fn is_imsrg(&self) -> bool {
        self.stated.is_imsrg
    }
}
