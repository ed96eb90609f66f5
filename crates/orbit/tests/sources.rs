//! Sampled markers.

use crate::*;
use std::f64::consts::PI;

fn born(case: &str) -> Outcome {
    follow(&problem(&(settings(MODELS[1], 1e-12, 1e-12) + case)), "cpu")
}

#[test]
fn alphas_are_born_at_the_fusion_rate() {
    let fuel = "plasma = { electron_density_m3 = 1e20, electron_temperature_eV = 1e4, ion_temperature_eV = 1e4, ions = [\
                { mass_amu = 2.014, charge_e = 1, density_m3 = 5e19 }, { mass_amu = 3.016, charge_e = 1, density_m3 = 5e19 }] }\n";
    let case = settings(MODELS[0], 1e-12, 1e-12)
        .replace(DEUTERONS, "markers.alphas.count = 2e4\n")
        .replace("-2.0", "-12.0")
        + fuel;
    let outcome = follow(&problem(&case), "cpu");
    // The volume inside R² = R₀² + D cos θ, Z = κ D sin θ / 2R is π κ D²/2 ∮ sin²θ dθ / R.
    let reach = 0.5 * (2.0 * 1.7 + 0.5);
    let integrand = |angle: f64| angle.sin().powi(2) / (1.7 * 1.7 + reach * angle.cos()).sqrt();
    let volume =
        PI * PI * 1.5 * reach * reach * mean((0..100).map(|step| integrand(PI * f64::from(step) / 50.0)));
    assert_near(outcome.summary.weight / (25e38 * 1.136e-22 * volume), 1.0, 3e-3);
    let firsts = || outcome.end_states.iter().map(|marker| marker.first);
    assert_near(mean(firsts().map(|first| first.energy_ev)), 3.541e6, 7e3);
    assert_near(mean(firsts().map(|first| (first.energy_ev - 3.541e6).powi(2))).sqrt(), 2.378e5, 5e3);
    assert_near(mean(firsts().map(|first| first.pitch.powi(2))), 1.0 / 3.0, 0.01);
    assert_near(mean(firsts().map(|first| first.phi_rad)), PI, 0.06);

    let peaked = follow(
        &problem(&case.replace("ion_temperature_eV = 1e4", "ion_temperature_eV = [1e4, 300, 300]")),
        "cpu",
    );
    let psi_n = |marker: &deuteron_orbit::EndState| {
        peaked.equilibrium.at([marker.first.r_m, marker.first.z_m]).unwrap().psi_n
    };
    assert!(peaked.end_states.iter().map(psi_n).all(|psi_n| psi_n < 0.5));
}

#[test]
fn a_beam_is_ionised_along_its_line() {
    let beam = "markers.beam = { count = 1e4, energy_eV = 8e4, tangency_R_m = -1.5, power_W = 1e6, cross_section_m2 = 1e-20 }\n";
    let outcome = born(&(plasma("5e19", "1000") + beam));
    let (half_chord, free_path) = ((2.2f64 * 2.2 - 1.5 * 1.5).sqrt(), 2.0);
    let absorbed = 1.0 - (-2.0 * half_chord / free_path).exp();
    assert_near(outcome.summary.energy_born_j, 1e6 * absorbed, 100.0);
    assert!(outcome.warnings[0].contains("20% of the beam shines through"));
    let depth = |marker: &deuteron_orbit::EndState| {
        let (first, v) = (marker.first, marker.first.velocity_m_s);
        assert_near(first.r_m * first.phi_rad.cos(), 1.5, 1e-12);
        assert_near(first.r_m * v[1] / v[0].hypot(v[1]), -1.5, 1e-12);
        half_chord - first.r_m * first.phi_rad.sin()
    };
    assert_near(
        mean(outcome.end_states.iter().map(depth)),
        free_path - 2.0 * half_chord * (1.0 - absorbed) / absorbed,
        0.035,
    );
}
