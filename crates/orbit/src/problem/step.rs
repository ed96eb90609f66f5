//! The longest step that follows a problem accurately. docs/orbit-method.md has the errors at these bounds.

use crate::field::Field;
use crate::markers::Source;
use crate::numerics::constants::{CHARGE, Species, gamma};
use crate::numerics::vector::dot;
use crate::plasma::Plasma;
use crate::plasma::collisions::Coefficients;
use crate::plasma::potential::Potential;
use crate::{Case, Model};
use std::f64::consts::TAU;

const STEPS_PER_GYRATION: f64 = 12.0;
/// Steps in which the fastest marker covers the plasma's least R. Without axisymmetry, nothing holds P_φ in its place.
const STEPS_PER_MAJOR_RADIUS: f64 = 3.0;
const STEPS_PER_RIPPLED_RADIUS: f64 = 16.0;
const STEPS_PER_COIL: f64 = 8.0;
/// Planes of a grid that a step may pass.
const PLANES_PER_STEP: f64 = 2.0;
/// Steps in which its poloidal motion covers the minor radius.
const STEPS_PER_MINOR_RADIUS: f64 = 5.0;
/// The part of u that collisions may drag away in a step. Euler's method errs by half of it.
const DRAG_PER_STEP: f64 = 0.02;
/// The step suits markers that collisions heat to this many times the highest temperature.
const THERMAL_TAIL: f64 = 3.0;

/// The most energy in eV that a marker has before collisions, in the laboratory or in the plasma's frame.
pub fn highest_ev(
    source: &Source,
    field: &Field,
    plasma: Option<&Plasma>,
    potential: Option<&Potential>,
) -> f64 {
    let species = source.species;
    let fallen = source.census.highest_energy_ev
        + potential.map_or(0.0, |potential| potential.span() * species.charge.abs() / CHARGE);
    let Some(rotation) = plasma.and_then(|plasma| plasma.rotation.as_ref()) else { return fallen };
    let fastest = rotation.curve.values.iter().fold(0.0, |fastest, rate| rate.abs().max(fastest));
    species.energy_ev((species.u2(fallen).sqrt() + fastest * field.plasma_bounds()[1][0]).powi(2))
}

/// It has two significant digits, so that no machine's rounding changes it.
pub fn longest(
    case: &Case,
    field: &Field,
    source: &Source,
    highest_ev: f64,
    collisions: Option<(&Plasma, &Coefficients)>,
) -> f64 {
    let step = match collisions {
        Some((plasma, coefficients)) => {
            let energies = [0.0, highest_ev.max(THERMAL_TAIL * plasma.temperature_range()[1])];
            of_orbits(case, field, source.species, energies).min(DRAG_PER_STEP / coefficients.fastest_drag())
        }
        None => of_orbits(case, field, source.species, [source.census.lowest_energy_ev, highest_ev]),
    };
    let unit = 10f64.powi(step.log10().floor() as i32 - 1);
    (step / unit).floor() * unit
}

/// For markers between these energies, in eV.
fn of_orbits(case: &Case, field: &Field, species: Species, energies: [f64; 2]) -> f64 {
    let ([low, high], [least_u2, u2]) = (field.plasma_bounds(), energies.map(|ev| species.u2(ev)));
    let speed = u2.sqrt() / gamma(u2);
    let largest = |of: &dyn Fn([f64; 3], f64) -> f64| {
        let fields = field.edge.iter().map(|&point @ [r, _, z]| match field.grid {
            Some(_) => field.at(point),
            None => field.equilibrium.extended([r, z]).b,
        });
        fields.map(|b| of(b, dot(b, b).sqrt())).fold(0.0, f64::max)
    };
    let mass_over_charge = (species.mass / species.charge).abs();
    let fine = low[0] / (STEPS_PER_RIPPLED_RADIUS * speed);
    if case.model == Model::FullOrbit {
        let period = TAU * gamma(least_u2) * mass_over_charge / largest(&|_, size| size);
        return fine.min(period / STEPS_PER_GYRATION);
    }
    // Along the field, and with the curvature drift.
    let poloidal = largest(&|b, size| (b[0].hypot(b[2]) + mass_over_charge * u2.sqrt() / low[0]) / size);
    let across = field.minor_radius / (STEPS_PER_MINOR_RADIUS * poloidal * speed);
    let between_planes =
        field.grid.as_ref().map(|grid| PLANES_PER_STEP * grid.lattice.spacing()[1] * high[0] / speed);
    across.min(between_planes.unwrap_or(f64::INFINITY)).min(match field.ripple_coils() {
        _ if field.is_axisymmetric() && case.electric.is_none() => low[0] / (STEPS_PER_MAJOR_RADIUS * speed),
        0 => fine,
        coils => fine.min(TAU * high[0] / (f64::from(coils) * STEPS_PER_COIL * speed)),
    })
}
