//! The energy below which a marker is no longer fast.

use super::Plasma;
use crate::Case;
use crate::Result;
use crate::error::within;

/// Beam ions and alphas join the thermal ions at this many times their temperature.
const TEMPERATURES: f64 = 2.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Limit {
    /// In eV. What a marker has there is left in it.
    Fixed(f64),
    /// It follows the ion temperature. What a marker has there heats the ions.
    Thermal,
}

impl Limit {
    pub fn new(case: &Case) -> Result<Self> {
        let is_fast = case.markers.beam.is_some() || case.markers.alphas.is_some();
        Ok(match case.end.energy_below_ev {
            None if is_fast && case.plasma.is_some() && !case.has_physics_1 => Self::Thermal,
            given => Self::Fixed(within("end.energy_below_eV", given.unwrap_or(0.0), 0.0, 1e12)?),
        })
    }

    /// In eV, on a flux surface.
    pub fn at(self, plasma: &Plasma, label: f64) -> f64 {
        match self {
            Self::Fixed(energy_ev) => energy_ev,
            Self::Thermal => TEMPERATURES * plasma.ion_temperature_ev(label),
        }
    }
}
