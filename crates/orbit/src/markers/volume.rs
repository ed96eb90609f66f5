//! Isotropic sources that fill the plasma.

use super::births::Births;
use super::{Census, ENERGIES_EV, Motion, Sampler};
use crate::error::within;
use crate::field::Field;
use crate::numerics::constants::{ALPHA_AMU, AMU, CHARGE, DEUTERON_AMU, NEUTRON_AMU, TRITON_AMU};
use crate::numerics::random::Draws;
use crate::plasma::fusion::thermal_reactivity;
use crate::plasma::{Plasma, Population, Profile};
use crate::wall::Wall;
use crate::{Error, Result, case};
use std::f64::consts::TAU;

const ALPHA_ENERGY_EV: f64 = 3.541e6;
/// The thermal spread of birth energies is cut at this many standard deviations.
const SPREAD_CUT: f64 = 5.0;

fn isotropic(energy_ev: f64, draws: &mut Draws) -> Motion {
    let [cosine, turn] = draws.pair();
    Motion::Centre { energy_ev, pitch: 2.0 * cosine - 1.0, gyrophase: Some(TAU * turn) }
}

struct Uniform {
    births: Births,
    energy_ev: f64,
}

impl Sampler for Uniform {
    fn sample(&self, (field, _): (&Field, &Wall), draws: &mut Draws) -> ([f64; 3], Motion) {
        (self.births.sample(field, draws), isotropic(self.energy_ev, draws))
    }
}

/// Guiding centres of one energy and of weight 1.
pub fn uniform(given: &case::Uniform, field: &Field) -> Result<(Box<dyn Sampler>, Census)> {
    let energy_ev = within("markers.uniform.energy_eV", given.energy_ev, ENERGIES_EV[0], ENERGIES_EV[1])?;
    let key = "markers.uniform.psi_N_below";
    let edge = within(key, given.psi_n_below.unwrap_or(1.0), 1e-3, 1.0)?;
    let births = Births::new(field, |label| f64::from(label < edge))?;
    if births.total() == 0.0 {
        return Err(Error::invalid(key, "encloses no volume"));
    }
    let census = Census::of_equals("uniform", given.count, given.count.0 as f64, energy_ev)?;
    Ok((Box::new(Uniform { births, energy_ev }), census))
}

struct Alphas {
    births: Births,
    temperature_ev: Profile,
}

/// The standard deviation of the alphas' energy (Brysk, Plasma Phys. 15 (1973) 611).
fn spread_ev(temperature_ev: f64) -> f64 {
    (2.0 * temperature_ev * ALPHA_ENERGY_EV * ALPHA_AMU / (ALPHA_AMU + NEUTRON_AMU)).sqrt()
}

impl Sampler for Alphas {
    fn sample(&self, (field, _): (&Field, &Wall), draws: &mut Draws) -> ([f64; 3], Motion) {
        let position = self.births.sample(field, draws);
        let spread = spread_ev(self.temperature_ev.at(field.label(position)));
        (
            position,
            isotropic(ALPHA_ENERGY_EV + spread * draws.gaussian().clamp(-SPREAD_CUT, SPREAD_CUT), draws),
        )
    }
}

/// Alphas of thermal D–T fusion. Their weights are births per second.
pub fn alphas(
    given: &case::Alphas,
    field: &Field,
    plasma: Option<&Plasma>,
) -> Result<(Box<dyn Sampler>, Census)> {
    let fuel = |amu: f64| -> Vec<&Population> {
        let is_it =
            |one: &&Population| (one.species.mass / AMU - amu).abs() < 0.05 && one.species.charge == CHARGE;
        plasma.iter().flat_map(|plasma| &plasma.populations).filter(is_it).collect()
    };
    let (&[deuterium], &[tritium]) = (&fuel(DEUTERON_AMU)[..], &fuel(TRITON_AMU)[..]) else {
        let reason = "needs a plasma with one deuterium ion (mass_amu 2.014) and one tritium ion (3.016)";
        return Err(Error::invalid("markers.alphas", reason));
    };
    let hottest = deuterium.temperature_ev.highest().max(tritium.temperature_ev.highest());
    within("plasma.ion_temperature_eV, for fusion,", hottest, 200.0, 1e5)?;
    let births = Births::new(field, |label| {
        // The temperature of the relative motion.
        let temperature = 0.6 * deuterium.temperature_ev.at(label) + 0.4 * tritium.temperature_ev.at(label);
        deuterium.density.at(label) * tritium.density.at(label) * thermal_reactivity(temperature)
    })?;
    if births.total() < 1e-50 {
        return Err(Error::invalid("markers.alphas", "has no births: this plasma makes no fusion"));
    }
    let census = Census::of_equals(
        "alphas",
        given.count,
        births.total(),
        ALPHA_ENERGY_EV + SPREAD_CUT * spread_ev(hottest),
    )?;
    Ok((Box::new(Alphas { births, temperature_ev: deuterium.temperature_ev.clone() }), census))
}
