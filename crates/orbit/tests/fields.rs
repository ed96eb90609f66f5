//! G-EQDSK files of a field that splines hold exactly.

use crate::*;
use deuteron_orbit::{End, Equilibrium, Result};
use std::f64::consts::TAU;

/// ψ = 0.4 ((R − 1.5)² + Z²), whose boundary is a circle of radius 0.4 m, and F = 3 − ψ_N / 5.
struct File {
    flux_factor: f64,
    limiter: Vec<f64>,
    has_boundary: bool,
}

impl File {
    fn new() -> Self {
        Self {
            flux_factor: 1.0,
            limiter: vec![1.05, -0.5, 1.95, -0.5, 1.95, 0.5, 1.05, 0.5],
            has_boundary: true,
        }
    }

    fn text(&self) -> String {
        let rows = |values: &[f64]| -> String {
            let number = |value: &f64| {
                let text = format!("{value:.9E}");
                let (digits, exponent) = text.split_once('E').unwrap();
                format!("{digits:>12}E{:+03}", exponent.parse::<i32>().unwrap())
            };
            values.chunks(5).map(|row| row.iter().map(number).collect::<String>() + "\n").collect()
        };
        let psi = |r: f64, z: f64| self.flux_factor * 0.4 * ((r - 1.5).powi(2) + z * z);
        let (edge, current) = (psi(1.9, 0.0), 0.32 * 0.4 / (2e-7 * (1.5f64 * 1.5 - 0.16).sqrt()));
        let header = [
            1.0, 1.2, 1.5, 1.0, 0.0, 1.5, 0.0, 0.0, edge, 2.0, current, 0.0, 0.0, 1.5, 0.0, 0.0, 0.0, edge,
            0.0, 0.0,
        ];
        let f: Vec<f64> = (0..11).map(|node| 3.0 - 0.02 * f64::from(node)).collect();
        let grid: Vec<f64> = (0..11 * 13)
            .map(|node| psi(1.0 + 0.1 * f64::from(node % 11), 0.1 * f64::from(node / 11 - 6)))
            .collect();
        let angles = (0..40 * i32::from(self.has_boundary)).map(|corner| TAU * f64::from(corner) / 40.0);
        let boundary: Vec<f64> =
            angles.flat_map(|angle| [1.5 + 0.4 * angle.cos(), 0.4 * angle.sin()]).collect();
        let profiles = [&header[..], &f, &f, &f, &f, &grid, &f].map(rows).concat();
        let counts = format!("{:5}{:5}\n", boundary.len() / 2, self.limiter.len() / 2);
        format!(
            "{:48}   3  11  13\n{profiles}{counts}{}{}",
            "TEST 1.5 2 3",
            rows(&boundary),
            rows(&self.limiter)
        )
    }
}

fn read(text: &str, cocos: Option<u8>) -> Result<Equilibrium> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Equilibrium::read(&file, cocos)
}

/// `signs` are those of the poloidal and the toroidal field, relative to the plain file's.
#[track_caller]
fn assert_field(equilibrium: &Equilibrium, signs: [f64; 2]) {
    let (at, psi_n) = (equilibrium.at([1.73, 0.12]).unwrap(), (0.23f64.powi(2) + 0.12f64.powi(2)) / 0.16);
    let expected = [signs[0] * 0.8 * 0.12, signs[1] * (3.0 - 0.2 * psi_n), -signs[0] * 0.8 * 0.23];
    assert_near(at.psi_n, psi_n, 1e-8);
    (0..3).for_each(|axis| assert_near(at.b[axis], expected[axis] / 1.73, 1e-8));
}

#[test]
fn the_field_is_exact_however_the_file_is_written() {
    let plain = File::new().text();
    let swapped = plain.replacen(" 0.000000000E+00 6.400000000E-02", " 6.400000000E-02 0.000000000E+00", 1);
    assert_ne!(swapped, plain);
    for text in [
        plain.clone(),
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace('\n', "\n\n"),
        plain.replace("E+", "D+").replace("E-", "d-"),
        plain.replace("E+00 ", "e+00+"),
        plain.replace("E+00 ", "0E+00"),
        plain.replace("   40    4", "40 4"),
        format!("\u{feff}A title\n{plain} &NAMELIST X = 1.0 /\n"),
        plain.trim_end().to_owned(),
        File { has_boundary: false, ..File::new() }.text(),
        swapped,
    ] {
        let equilibrium = read(&text, None).unwrap();
        assert_field(&equilibrium, [1.0, 1.0]);
        assert_eq!((equilibrium.wall().len(), equilibrium.warnings()), (5, &[][..]));
        assert_near(equilibrium.at([2.0, 0.5]).unwrap().b[1], 2.8 / 2.0, 1e-9);
        assert!(equilibrium.at([2.01, 0.0]).is_none());
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let text = File::new().text();
    for length in (0..text.len() - 1).step_by(7).chain(text.len() - 20..text.len() - 1) {
        let message = read(&text[..length], None).unwrap_err().to_string();
        assert!(message.contains("cut off"), "{length}: {message}");
    }
    let message = read(&text.replacen("2.980000000E+00", "NaN", 1), None).unwrap_err().to_string();
    assert!(message.contains(":6: `NaN` in F"), "{message}");
    assert!(
        read(&text.replacen("  11  13", " 99999 13", 1), None)
            .unwrap_err()
            .to_string()
            .contains("from 4 to 2049")
    );
}

#[test]
fn cocos_sets_signs_and_units_and_a_factor_of_two_pi_gets_a_warning() {
    for (cocos, flux_factor, signs) in [
        (1, 1.0, [1.0, 1.0]),
        (2, 1.0, [-1.0, -1.0]),
        (3, -1.0, [1.0, 1.0]),
        (11, TAU, [1.0, 1.0]),
        (18, -TAU, [-1.0, -1.0]),
    ] {
        let equilibrium = read(&File { flux_factor, ..File::new() }.text(), Some(cocos)).unwrap();
        assert_field(&equilibrium, signs);
        assert!(equilibrium.warnings().is_empty());
    }
    let in_webers = File { flux_factor: TAU, ..File::new() }.text();
    assert!(read(&in_webers, None).unwrap().warnings()[0].contains("2π: the flux seems to be in Wb,"));
    assert!(read(&File::new().text(), Some(11)).unwrap().warnings()[0].contains("1/2π"));
    assert!(read(&File::new().text(), Some(3)).unwrap().warnings()[0].contains("contradict COCOS 3"));
    assert!(read(&in_webers, Some(9)).unwrap_err().to_string().contains("from 1 to 8"));
}

#[test]
fn without_a_limiter_the_grid_is_the_wall_and_a_larger_limiter_aborts() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("g");
    for (limiter, end) in
        [(vec![1.2, 0.0], End::Wall), (vec![0.5, -1.0, 2.5, -1.0, 2.5, 1.0, 0.5, 1.0], End::OffGrid)]
    {
        std::fs::write(&path, File { limiter, ..File::new() }.text()).unwrap();
        for model in MODELS {
            let case = settings(model, 1e-9, 1e-4).replace(TOKAMAK, &format!("equilibrium = {path:?}\n"));
            let outcome = follow(&problem_of(&case, &[[1.9, 0.45, 8e4, 0.9], [1.9, 0.45, 8e4, -0.9]]), "cpu");
            assert!(outcome.end_states.iter().all(|marker| marker.end == end));
            assert!(outcome.warnings[0].contains(if end == End::Wall {
                "edge is the wall"
            } else {
                "left the grid"
            }));
        }
    }
}
