//! Profiles from files, rotation, and the radial electric field.

use crate::*;
use deuteron_orbit::{Column, Columns, End, Profiles};
use std::f64::consts::TAU;

pub fn column(table: &Columns, name: &str) -> Vec<f64> {
    match table.iter().find(|(own, _)| *own == name) {
        Some((_, Column::Numbers(values))) => values.clone(),
        _ => panic!("there is no column {name}"),
    }
}

const BEAM: &str =
    "markers.beam = { count = 1, energy_eV = 1e6, tangency_R_m = 1.1, cross_section_m2 = 5e-21 }\n";

fn with_plasma(keys: &str) -> deuteron_orbit::Result<Problem> {
    Problem::new(&Case::from_toml(&(automatic(MODELS[0], 1e-7) + BEAM + keys))?)
}

#[test]
fn every_format_gives_the_same_profiles() {
    let (files, [n_e, carbon, t_e, t_i, rotation]) = (Files::new(), samples::plasma_at(0.5));
    let spreadsheet = "My shot;;\r\n\r\n".to_owned()
        + &samples::profile_table().replace(',', ";").replace('.', ",").to_uppercase().replace('\n', "\r\n");
    for text in [
        samples::p_file(),
        samples::input_gacode(),
        samples::input_gacode().replace("\n3 ", "\n*** "),
        samples::input_profiles(),
        // Older files have a blank before some units.
        samples::input_profiles().replace("omega0(", "omega0 (").replace("ni_1(", "ni_1 ("),
        samples::profile_table(),
        spreadsheet,
    ] {
        let path = files.put("profiles", text);
        let profiles = Profiles::read(&path).unwrap();
        let table = profiles.table(&[0.5]).unwrap();
        let names =
            ["electron_density_m3", "electron_temperature_eV", "ion_temperature_eV", "rotation_rad_s"];
        for (name, expected) in names.into_iter().zip([1e19 * n_e, 1e3 * t_e, 1e3 * t_i, 1e3 * rotation]) {
            assert_near(column(&table, name)[0] / expected, 1.0, 1e-12);
        }
        assert_near(profiles.ion_densities_m3(&[0.5])[1][0] / carbon, 1e19, 1e7);
        let problem = with_plasma(&format!("plasma.file = {path:?}")).unwrap();
        assert!(problem.findings().concat().contains("4.500e4 rad/s along +φ, which is co-current"));
        assert!(!problem.warnings().concat().contains("neutral"));
    }
}

/// In Solov'ev's equilibrium, Φ = ∫ F dR dZ / R is a single integral across the plasma.
fn rho_tor(psi_n: f64) -> f64 {
    let flux = |reach: f64| {
        mean(
            (0..400)
                .map(|step| (TAU * f64::from(step) / 400.0).sin_cos())
                .map(|(sine, cosine)| (reach * sine).powi(2) / (2.89 + reach * cosine).powf(1.5)),
        )
    };
    (flux(1.95 * psi_n.sqrt()) / flux(1.95)).sqrt()
}

#[test]
fn profiles_in_rho_tor_lie_on_their_surfaces() {
    let psi_n: Vec<f64> = (0..=100).map(|step| (f64::from(step) / 100.0).powi(2)).collect();
    let values: Vec<f64> = psi_n.iter().map(|&psi_n| 1e20 * (1.0 - rho_tor(psi_n))).collect();
    let [in_rho, in_psi, in_root] = [
        "{ rho_tor = [0, 1], values = [1e20, 0] }".to_owned(),
        format!("{{ psi_N = {psi_n:?}, values = {values:?} }}"),
        "[1e20, 0]".to_owned(),
    ]
    .map(|density| {
        follow(&with_plasma(&plasma(&density, "1e3")).unwrap(), "cpu").summary.shine_through_fraction.unwrap()
    });
    assert_near(in_rho, in_psi, 1e-4);
    assert!((in_rho - in_root).abs() > 0.01);
}

#[test]
fn a_z_eff_beside_hydrogen_alone_brings_carbon() {
    let files = Files::new();
    for (deuterium, last) in [(10.0, 1.0), (7.0, 1.0), (7.0, 0.5)] {
        let row = |x: f64| format!("{x} 10 {deuterium} 1 1 2.5\n");
        let header = "psi_N ne (10^13 cm^-3) n_i (10^19 m^-3) T_e_keV T_i_keV Z_eff\n";
        let path = files.put("table", header.to_owned() + &row(0.0) + &row(last));
        let profiles = Profiles::read(&path).unwrap();
        for (found, expected) in profiles.ion_densities_m3(&[0.3]).concat().into_iter().zip([7e19, 5e18]) {
            assert_near(found / expected, 1.0, 1e-12);
        }
        let warnings = with_plasma(&format!("plasma.file = {path:?}")).unwrap().warnings().concat();
        assert!(warnings.contains("carbon gives its Z_eff") && profiles.ions().len() == 2);
        assert_eq!(warnings.contains("is the file cut off?"), last < 1.0);
    }
}

#[test]
fn bad_profiles_are_refused_with_their_cause() {
    let (files, p_file, gacode) = (Files::new(), samples::p_file(), samples::input_gacode());
    let cases = [
        (p_file[..p_file.len() / 2].to_owned(), "is cut off"),
        (p_file.replace("te(KeV)", "te(K)"), "p:5: `k` is no known unit of te"),
        (
            p_file.replace("0.010000", "0.050000"),
            "not quasineutral: at 0 of the way out the ions carry 1.48 times",
        ),
        (gacode[..gacode.len() - 5].to_owned(), "the block of ti is cut off"),
        (samples::input_profiles().replace("N_EXP=3", "N_EXP=4"), "is cut off: it has 3 whole rows, not 4"),
        (samples::profile_table().replace("T_e_keV", "T_e"), "`T_e` must name its unit"),
        (
            samples::profile_table().replace("psi_N", "rho"),
            "needs a header with psi_N, rho_pol, rho_tor or s",
        ),
        (samples::profile_table().replace("0.25,", "0.25,x"), "p:3: n_e[1e19m^-3] is `x4`"),
        (
            "psi_N;n_e_m3;T_e_eV\n0;5e19;4,000\n1;1e19;200".to_owned(),
            "p:2: T_e_eV is `4,000`, whose comma may mark",
        ),
        ("psi_N;n_e_m3;T_e_eV\n0;5e19;4.000\n1,000;1e19;200".to_owned(), "remove any separator of thousands"),
        ("psi_N n_e_m3 T_e_eV\n0 1e19 100\n1 1e19 100".to_owned(), "`plasma.ion_temperature_eV` is missing"),
    ];
    for (text, cause) in cases {
        let message =
            with_plasma(&format!("plasma.file = {:?}", files.put("p", text))).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let hollow = plasma("1e20", "1e3")
        .replace("charge_e = 1, density_m3 = 1e20", "charge_e = 1, density_m3 = [1e20, 9e19, 1e20]");
    assert!(
        with_plasma(&hollow).unwrap().warnings().concat().contains("not quasineutral: at 0.5 of the way")
    );
}

pub fn check_electric(device: &str) {
    // With Φ = Φ₀ (1 − ψ_N), cold ions drift round the torus at dΦ/dψ, and stay in place if they start with it.
    let (field, volts) = (problem(&(automatic(MODELS[0], 1e-6) + BEAM)), 300.0);
    let (equilibrium, electric) = (field.equilibrium(), format!("electric.potential_V = [{volts}, 0]\n"));
    let (at, edge) = (equilibrium.at([2.0, 0.0]).unwrap(), equilibrium.at([2.2, 0.0]).unwrap());
    let (rate, strength) = (volts / edge.psi, at.b[1].hypot(at.b[2]));
    let along = rate * 2.0 * at.b[1] / strength;
    for model in MODELS {
        let case = automatic(model, 2e-4) + &electric;
        let (v_phi, zero) = ([2.0 * rate], [0.0]);
        let particle = [
            ("R_m", &[2.0][..]),
            ("Z_m", &zero),
            ("v_R_m_s", &zero),
            ("v_phi_m_s", &v_phi),
            ("v_Z_m_s", &zero),
        ];
        let cold = match model {
            "full-orbit" => Problem::with_markers(&Case::from_toml(&case).unwrap(), &particle).unwrap(),
            _ => problem_of(&case, &[[2.0, 0.0, 0.5 * MASS * along * along / CHARGE, along.signum()]]),
        };
        let last = follow(&cold, device).end_states[0].last;
        println!("{model}: φ is {} of the drift's, and Z is {}", last.phi_rad / (rate * 2e-4), last.z_m);
        assert_near(last.phi_rad / (rate * 2e-4), 1.0, 2e-3);
        assert_near(last.z_m, 0.0, 1e-3);

        let outcome = follow(
            &problem_of(&(automatic(model, 1e-4) + "electric.potential_V = [3e4, 0]"), &CONFINED),
            device,
        );
        let potential = |at: &State| 3e4 * (1.0 - equilibrium.at([at.r_m, at.z_m]).unwrap().psi_n);
        let (mut swing, mut error) = (0.0f64, 0.0f64);
        for (first, at) in
            outcome.traces.iter().flat_map(|trace| trace.states.iter().map(|at| (&trace.states[0], at)))
        {
            swing = swing.max((at.energy_ev - first.energy_ev).abs());
            error = error.max((at.energy_ev + potential(at) - first.energy_ev - potential(first)).abs());
        }
        println!("{model}: the energy swings by {swing} eV, and with qΦ by {error} eV");
        assert!(swing > 3000.0 && error < 10.0, "{swing} {error}");
        let climbed: f64 =
            outcome.end_states.iter().map(|marker| potential(&marker.last) - potential(&marker.first)).sum();
        assert_near(outcome.summary.energy_to_potential_j.unwrap() / CHARGE, climbed, 1.0);
    }
}

#[test]
fn ions_drift_with_e_cross_b_and_keep_their_energy_with_the_potential() {
    check_electric("cpu");
}

#[test]
fn a_radial_field_is_the_slope_of_the_potential_along_the_midplane() {
    let outcome = follow(
        &problem_of(&(automatic(MODELS[0], 1e-5) + "electric.radial_V_m = 5e4"), &CONFINED[2..3]),
        "cpu",
    );
    let EndState { first, last, .. } = outcome.end_states[0];
    // ψ_N = ((R² − R₀²) / 1.95 m²)² there.
    let radius =
        |at: State| (2.89 + 1.95 * outcome.equilibrium.at([at.r_m, at.z_m]).unwrap().psi_n.sqrt()).sqrt();
    assert!((last.energy_ev - first.energy_ev).abs() > 500.0);
    assert_near(last.energy_ev - first.energy_ev, 5e4 * (radius(last) - radius(first)), 3.0);
}

pub fn check_rotation(device: &str, count: u64) {
    for (model, time) in MODELS.into_iter().zip([4e-6, 4e-6]) {
        let rotating = plasma("1e23", "100").replace("ions =", "rotation_rad_s = -6e4, ions =");
        let outcome =
            follow(&problem(&(automatic(model, time) + &rotating + &uniform(count, 150.0, 0.2))), device);
        let ends = || {
            outcome
                .end_states
                .iter()
                .inspect(|marker| assert_eq!(marker.end, End::Time))
                .map(|marker| marker.last)
        };
        let slip = mean(ends().map(|at| at.velocity_m_s[1] / (-6e4 * at.r_m)));
        let flow = |at: State| -6e4 * at.r_m;
        let own_energy = mean(
            ends().map(|at| at.energy_ev + MASS / CHARGE * flow(at) * (0.5 * flow(at) - at.velocity_m_s[1])),
        );
        println!("{model}: v_φ is {slip} of the plasma's, and the energy in its frame {own_energy} eV");
        let noise = 4.0 / (count as f64).sqrt();
        assert_near(slip, 1.0, 0.015 + 0.7 * noise);
        assert_near(own_energy / 150.0, 1.0, 0.02 + 0.82 * noise);
    }
}

#[test]
fn markers_relax_to_a_rotating_maxwellian() {
    check_rotation("cpu", 2000);
}
