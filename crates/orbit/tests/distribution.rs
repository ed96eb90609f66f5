//! What the distribution holds.

use crate::*;
use deuteron_orbit::{Quantity, State};
use std::f64::consts::{PI, TAU};

pub fn check_time_balance(device: &str) {
    let weights: Vec<f64> = (0..300).map(|index| 0.9f64.powi(index)).collect();
    let pitches: Vec<f64> = (0..300).map(|index| f64::from(index % 21 - 10) / 10.0).collect();
    let columns = [
        ("weight", &weights[..]),
        ("pitch", &pitches),
        ("R_m", &[2.17; 300]),
        ("Z_m", &[0.0; 300]),
        ("energy_eV", &[8e4; 300]),
    ];
    for model in MODELS {
        let case = settings(model, 4e-9, 2e-5)
            + &plasma("5e22", "1000")
            + "end.energy_below_eV = 4e4\n"
            + &axes(&[("R_m", 1.5, 2.1, 7), ("pitch", -1.0, 0.5, 3)]);
        let outcome =
            follow(&Problem::with_markers(&Case::from_toml(&case).unwrap(), &columns).unwrap(), device);
        let (summary, followed) = (&outcome.summary, outcome.summary.time_followed_s);
        assert!(summary.ended_time > 0 && summary.ended_energy > 0 && summary.ended_wall > 0, "{summary:?}");
        assert!(
            summary.time_outside_distribution_s > 0.1 * followed
                && summary.time_in_distribution_s > 0.1 * followed
        );
        assert_near(
            summary.time_in_distribution_s + summary.time_outside_distribution_s,
            followed,
            4e-16 * followed,
        );
        assert_near(
            outcome.distribution.unwrap().values.iter().sum(),
            summary.time_in_distribution_s,
            1e-14 * followed,
        );
        let of_markers = outcome.end_states.iter().map(|marker| marker.weight * marker.last.time_s);
        assert_near(of_markers.sum(), followed, 1e-11 * followed);
    }
}

#[test]
fn time_inside_plus_outside_is_the_time_followed() {
    check_time_balance("cpu");
}

/// Each quantity of a particle, computed the plain way.
fn coordinate(quantity: Quantity, state: &State, outcome: &Outcome) -> f64 {
    let (field, v) = (outcome.equilibrium.at([state.r_m, state.z_m]).unwrap(), state.velocity_m_s);
    let gamma = 1.0 + state.energy_ev * CHARGE / (MASS * LIGHT_SPEED.powi(2));
    let speed = LIGHT_SPEED * (1.0 - gamma.powi(-2)).sqrt();
    let b = field.b.map(|part| part / field.b.iter().map(|part| part * part).sum::<f64>().sqrt());
    match quantity {
        Quantity::R => state.r_m,
        Quantity::Z => state.z_m,
        Quantity::Phi => (state.phi_rad + PI).rem_euclid(TAU) - PI,
        Quantity::PsiN => field.psi_n,
        Quantity::Energy => state.energy_ev,
        Quantity::Speed => speed,
        Quantity::Pitch => state.pitch,
        Quantity::Gyrophase => {
            (b[2] * v[1] - b[1] * v[2]).atan2(v[0] - b[0] * speed * state.pitch).rem_euclid(TAU)
        }
        Quantity::PParallel => gamma * MASS * speed * state.pitch,
        Quantity::PPerp => gamma * MASS * speed * (1.0 - state.pitch.powi(2)).sqrt(),
        Quantity::VR => v[0],
        Quantity::VPhi => v[1],
        _ => v[2],
    }
}

#[test]
fn every_axis_matches_a_histogram_of_the_trace() {
    let (v, p) = (3e6, 1e-20);
    let groups = [
        axes(&[
            ("R_m", 1.2, 2.2, 9),
            ("Z_m", -0.6, 0.6, 7),
            ("phi_rad", -PI, PI, 5),
            ("psi_N", 0.0, 1.0, 11),
            ("gyrophase_rad", 0.0, TAU, 4),
        ]),
        axes(&[
            ("pitch", -1.0, 1.0, 13),
            ("p_parallel_kg_m_s", -p, p, 11),
            ("p_perp_kg_m_s", 0.0, p, 9),
            ("speed_m_s", 0.0, v, 25),
        ]),
        axes(&[("v_R_m_s", -v, v, 7), ("v_phi_m_s", -v, v, 9), ("v_Z_m_s", -v, v, 5)])
            .replace("]", ", { name = 'energy_eV', edges = [1e3, 19.9e3, 20.1e3, 79.99e3, 80.01e3] }]"),
    ];
    for (group, model) in groups.iter().map(|group| (group, MODELS[1])).chain([(&groups[1], MODELS[0])]) {
        let case = settings(model, 1e-9, 1e-5) + group + "traces = { interval_s = 1e-9, points = 10000 }";
        let outcome = follow(&problem_of(&case, &CONFINED[..4]), "cpu");
        let distribution = outcome.distribution.as_ref().unwrap();
        for (quantity, edges) in &distribution.axes {
            let mut expected = vec![0.0; edges.len() - 1];
            for state in outcome.traces.iter().flat_map(|trace| &trace.states) {
                expected
                    [edges.partition_point(|&edge| edge <= coordinate(*quantity, state, &outcome)) - 1] +=
                    1e-9;
            }
            let found = distribution.project(&[*quantity]).unwrap().values;
            let misplaced: f64 =
                found.iter().zip(expected).map(|(found, expected)| (found - expected).abs()).sum();
            assert!(misplaced < 2e-3 * 4e-5, "{model}, {quantity:?}: {misplaced:e} s");
        }
    }
}

#[test]
fn a_guiding_centre_fills_every_gyrophase_evenly() {
    let case =
        settings(MODELS[0], 1e-8, 2e-4) + &axes(&[("gyrophase_rad", -PI, PI, 5), ("v_R_m_s", -3e6, 3e6, 2)]);
    let distribution = follow(&problem_of(&case, &CONFINED[2..3]), "cpu").distribution.unwrap();
    distribution
        .project(&[Quantity::Gyrophase])
        .unwrap()
        .values
        .iter()
        .for_each(|&time| assert_near(time, 4e-5, 3e-6));
    // At a gyrophase near zero the velocity points outwards.
    assert_eq!(distribution.values[2 * 2], 0.0);
    assert_eq!(
        distribution.project(&[Quantity::VR, Quantity::Gyrophase]).unwrap().values[5 + 2],
        distribution.values[5]
    );
}

#[test]
fn a_distribution_that_misses_the_markers_gets_a_warning_that_names_the_axis() {
    let case =
        settings(MODELS[0], 1e-8, 1e-6) + &axes(&[("R_m", 1.0, 2.4, 4), ("energy_eV", 0.0, 100.0, 10)]);
    let outcome = follow(&problem_of(&case, &CONFINED), "cpu");
    let [warning] = &outcome.warnings[..] else { panic!("{:?}", outcome.warnings) };
    assert!(
        warning.contains("100.0% of it is outside")
            && warning.contains("energy_eV")
            && !warning.contains("R_m")
    );
}
