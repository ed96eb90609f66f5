//! Fields in three dimensions, against formulas.

use crate::samples::Helix;
use crate::*;
use deuteron_orbit::{End, FieldOptions, MagneticField, PoincareOptions};
use std::f64::consts::{PI, TAU};

const MU_0: f64 = 1.25663706212e-6;

pub fn read(
    path: &Path,
    currents: Option<&[f64]>,
    is_on_grid: bool,
) -> deuteron_orbit::Result<MagneticField> {
    let mut options = FieldOptions::default();
    (options.currents, options.is_on_grid) = (currents.map(Vec::from), is_on_grid);
    MagneticField::read(path, &options)
}

#[track_caller]
pub fn assert_same_field(found: [f64; 3], expected: [f64; 3], part: f64) {
    let size = expected.iter().map(|b| b * b).sum::<f64>().sqrt();
    (0..3).for_each(|axis| assert_near(found[axis], expected[axis], part * size));
}

#[test]
fn a_loop_has_its_field_as_a_circle_and_as_segments() {
    let files = Files::new();
    let corner = |corner: i32| {
        let (sine, cosine) = (TAU * f64::from(corner) / 2000.0).sin_cos();
        format!("{} {} 0.5 1e5 {}\n", 4.0 * cosine, 4.0 * sine, if corner == 2000 { "7 ring" } else { "" })
    };
    let path = files.put(
        "coils",
        format!("periods 1\n4.0 0 0.5 1e5 2 PF\n{}END\n", (0..=2000).map(corner).collect::<String>()),
    );
    let [circle, polygon] =
        [[2.0, 0.0], [0.0, 2.0]].map(|currents| read(&path, Some(&currents), false).unwrap());
    assert_same_field(circle.at([0.0, 0.0, 3.5]).unwrap().b, [0.0, 0.0, MU_0 * 2e5 * 16.0 / 250.0], 1e-14);
    for point in [[0.0, 0.0, 3.5], [3.7, 1.0, 0.2], [9.0, -4.0, 2.0]] {
        assert_same_field(polygon.at(point).unwrap().b, circle.at(point).unwrap().b, 2e-5);
    }
}

#[test]
fn currents_are_in_the_order_in_which_groups_first_come() {
    let files = Files::new();
    let path = files.put("coils", "periods 1\n1 0 0 1e5 55 A\n2 0 0 1e5 11 B\n4 0 0 1e5 55 A\nend");
    let field = read(&path, Some(&[1.0, 0.0]), false).unwrap();
    assert_same_field(field.at([0.0; 3]).unwrap().b, [0.0, 0.0, MU_0 * 1e5 * (0.5 + 0.125)], 1e-14);
    assert!(field.warnings().concat().contains("group 55 comes before group 11"));
    assert!(read(&path, None, false).unwrap().warnings().is_empty());
}

pub fn check_coils(device: &str) {
    let (files, mut options) = (Files::new(), FieldOptions::default());
    let path = files.put("coils", samples::coils(12, 16));
    (options.extent_m, options.device) = (Some([1.2, 2.3, -0.6, 0.6]), Some(open(device)));
    let (grid, exact) = (MagneticField::read(&path, &options).unwrap(), read(&path, None, false).unwrap());
    assert!(grid.findings().concat().contains("over 1/12 of the torus"));
    let error = grid.grid_error().unwrap();
    assert!(error.rms < 3e-5 && error.largest > error.rms && error.divergence_rms < 1e-3, "{error:?}");
    let points = (0..48).map(|step| [1.8, TAU * f64::from(step) / 48.0 / 12.0 - 7.0, 0.1]);
    points.clone().for_each(|point| {
        assert_same_field(grid.at(point).unwrap().b, exact.at(point).unwrap().b, error.largest)
    });
    // Ampère's law. The current runs up on the outside.
    assert_near(mean(points.map(|point| grid.at(point).unwrap().b[1])), -MU_0 * 12e6 / (TAU * 1.8), 1e-5);
}

#[test]
fn the_grid_of_coils_has_their_field_within_its_stated_error() {
    ["cpu", "emulated"].into_iter().for_each(check_coils);
}

/// A wire across the torus leaves one period, whose first 16 planes all see the same phase of the ripple.
#[test]
fn a_ripple_is_resolved_however_few_periods_the_field_has() {
    let (files, mut options) = (Files::new(), FieldOptions::default());
    let wire = "9 0 0 1e3\n9 1 0 1e3\n9 0 1 1e3\n9 0 0 0 3 frame\nend";
    let path = files.put("coils", samples::coils(16, 8).replace("end", wire));
    (options.extent_m, options.device) = (Some([1.6, 2.2, -0.2, 0.2]), Some(open("cpu")));
    let error = MagneticField::read(&path, &options).unwrap().grid_error().unwrap();
    assert!(error.largest < 5e-5, "{error:?}");
}

#[test]
fn an_mgrid_file_sums_its_groups() {
    let files = Files::new();
    let path = files.put("mgrid.nc", samples::mgrid());
    for (currents, [first, second]) in [(None, [2.0, 0.5]), (Some(&[-1.0, 3.0][..]), [-1.0, 3.0])] {
        let sample = read(&path, currents, false).unwrap().at([1.3, 5.0, 0.7]).unwrap();
        assert_same_field(sample.b, [0.0, first * 1.69, second * 0.91], 1e-6);
        assert_near(sample.divergence.unwrap(), second * 1.3, 1e-5);
    }
}

#[test]
fn packed_arrays_are_unpacked_and_gaps_are_refused() {
    let files = Files::new();
    let arrays = [
        ("R_m", vec![4], vec![1.0, 2.0, 3.0, 4.0]),
        ("phi_rad", vec![1], vec![0.0]),
        ("Z_m", vec![4], vec![0.0, 1.0, 2.0, 3.0]),
        ("B_R_T", vec![4, 1, 4], vec![-100.0; 16]),
        ("B_phi_T", vec![4, 1, 4], vec![200.0; 16]),
        ("B_Z_T", vec![4, 1, 4], vec![-50.0; 16]),
    ];
    let both = |attributes: &[(&str, f64)]| {
        let (mut file, mut hdf5) = (hdf5_pure::FileBuilder::new(), vec![]);
        for (name, shape, values) in &arrays {
            let lengths: Vec<u64> = shape.iter().map(|&length| length as u64).collect();
            let dataset = file.create_dataset(name).with_data(values).with_shape(&lengths);
            for &(key, value) in attributes.iter().filter(|_| shape.len() == 3) {
                dataset.set_attr(key, hdf5_pure::AttrValue::F64(value));
            }
        }
        file.finish_to(&mut hdf5).unwrap();
        [samples::netcdf_with(&arrays, attributes), hdf5]
            .map(|bytes| read(&files.put("b", bytes), None, false))
    };
    for field in both(&[("scale_factor", 0.01), ("add_offset", 1.0), ("_FillValue", 3.0)]) {
        assert_same_field(field.unwrap().at([2.5, 0.0, 1.5]).unwrap().b, [0.0, 3.0, 0.5], 1e-6);
    }
    for field in ["_FillValue", "missing_value"].into_iter().flat_map(|key| both(&[(key, -50.0)])) {
        assert!(field.unwrap_err().to_string().contains("`B_Z_T` has values that are missing"));
    }
}

#[test]
fn vmec_files_have_their_field_and_iota_with_and_without_symmetry() {
    let files = Files::new();
    for helix in [Helix { phase: 0.0 }, Helix { phase: 1.0 }] {
        let path = files.put("wout.nc", helix.wout(17));
        let [exact, grid] = [false, true].map(|is_on_grid| read(&path, None, is_on_grid).unwrap());
        for point in [[3.1, 0.0, 0.001], [2.7, 1.0, 0.2], [3.3, -8.0, -0.1], [2.9, PI / 2.0, 0.4]] {
            for (sample, (b, s)) in [&exact, &grid].map(|field| (field.at(point).unwrap(), helix.at(point))) {
                assert_same_field(sample.b, b, 1e-4);
                assert_near(sample.s.unwrap(), s, 1e-4);
            }
        }
        assert_eq!(exact.at([3.7, 0.0, 0.0]), None);
        let mut options = PoincareOptions::default();
        (options.phi_rad, options.lines, options.points) = (0.4, 3, 60);
        let section = grid.poincare(&options).unwrap();
        (0..2).for_each(|axis| assert_near(section.axis_m.unwrap()[axis], helix.axis(0.4)[axis], 1e-4));
        for line in &section.lines {
            assert_near(line.iota.unwrap(), Helix::IOTA, 1e-4);
            let s = |&[r, z]: &[f64; 2]| helix.at([r, 0.4, z]).1;
            line.points_m.iter().for_each(|point| assert_near(s(point), s(&line.points_m[0]), 1e-3));
        }
    }
}

#[test]
fn a_vmec_file_must_have_converged_on_even_steps_of_toroidal_flux() {
    let (files, mut arrays) = (Files::new(), Helix { phase: 0.0 }.arrays(5));
    for (residual, is_doubted) in [(1e-3, true), (1e-12, false)] {
        let ending = [("ier_flag", 0.0), ("ftolv", 1e-20), ("fsqz", residual)];
        let ending = ending.map(|(name, value)| (name, vec![], vec![value]));
        files.put("wout.nc", samples::netcdf(&[&arrays[..], &ending].concat()));
        let case = files.put("case.toml", "equilibrium = 'wout.nc'\nfield.nodes = [8, 4, 8]");
        assert_eq!(
            read(&case, None, false).unwrap().warnings().concat().contains("not converge"),
            is_doubted
        );
    }
    arrays.iter_mut().find(|array| array.0 == "phi").unwrap().2[2] *= 0.9;
    let refusal = read(&files.put("wout.nc", samples::netcdf(&arrays)), None, false).unwrap_err();
    assert!(refusal.to_string().contains("not at equal steps of the toroidal flux"));
}

pub fn stellarator(files: &Files, model: &str, time: f64) -> String {
    let path = files.put("wout.nc", Helix { phase: 1.0 }.wout(17));
    format!(
        "equilibrium = {path:?}\nfield.nodes = [40, 24, 40]\n{DEUTERONS}model = '{model}'\nend.time_s = {time:e}\n"
    )
}

pub fn check_stellarator(device: &str) {
    let (files, helix) = (Files::new(), Helix { phase: 1.0 });
    let [centres, particles] = MODELS.map(|model| {
        follow(&problem(&(stellarator(&files, model, 2e-5) + &uniform(1500, 2e5, 1.0))), device)
    });
    let s = |state: State| helix.at([state.r_m, state.phi_rad, state.z_m]).1;
    // Even in volume is even in s, but for the larger R outboard.
    assert_near(mean(centres.end_states.iter().map(|marker| s(marker.first))), 0.5, 0.025);
    assert_near(
        mean(centres.end_states.iter().map(|marker| marker.first.r_m)),
        3.0 + (0.0625 + 0.005) / 3.0,
        0.02,
    );
    let pairs = centres.end_states.iter().zip(&particles.end_states);
    let unlike = pairs.clone().filter(|(centre, particle)| centre.end != particle.end).count() as u64;
    assert!(centres.summary.ended_wall > 200 && unlike < centres.summary.ended_wall / 10, "{unlike}");
    for marker in pairs
        .flat_map(|(centre, particle)| [centre, particle])
        .filter(|marker| marker.end != End::BornOutside)
    {
        assert_near(marker.last.energy_ev, 2e5, 20.0);
        assert!(
            marker.end == End::Time || marker.end == End::Wall && (s(marker.last) - 1.0).abs() < 2e-3,
            "{marker:?}"
        );
    }
}

#[test]
fn both_models_lose_the_same_ions_at_a_stellarators_last_surface() {
    check_stellarator("cpu");
}

/// A file with the analytic ripple of 16 coils, of 3% at R = 2.2 m. φ has the end of its period.
pub fn ripple_file(files: &Files) -> PathBuf {
    file_of_waves(files, [f64::sin, f64::cos])
}

/// With these dependences of B_R and B_φ on 16 φ.
fn file_of_waves(files: &Files, [radial, toroidal]: [fn(f64) -> f64; 2]) -> PathBuf {
    let axis = |low: f64, high: f64, nodes: u32| {
        Vec::from_iter((0..nodes).map(|node| low + (high - low) * f64::from(node) / f64::from(nodes - 1)))
    };
    let (r, phi, z) = (axis(0.8, 2.35, 120), axis(0.1, 0.1 + TAU / 16.0, 25), axis(-1.2, 1.2, 4));
    let part = |wave: fn(f64) -> f64| -> Vec<f64> {
        let at = |r: f64, phi: f64| [0.03 * -3.4 / r * (r / 2.2).powi(16) * wave(16.0 * phi); 4];
        r.iter().flat_map(|&r| phi.iter().flat_map(move |&phi| at(r, phi))).collect()
    };
    let mut bytes = vec![];
    deuteron_orbit::write_field(&mut bytes, [&r, &phi, &z], [&part(radial), &part(toroidal), &part(|_| 0.0)])
        .unwrap();
    files.put("ripple.h5", bytes)
}

pub fn check_ripple(device: &str, count: u64) {
    let files = Files::new();
    let fields = [
        String::new(),
        "ripple = { coils = 16, amplitude = 0.03 }".to_owned(),
        format!("field.file = {:?}", ripple_file(&files)),
    ];
    for (model, step) in MODELS.into_iter().zip([1e-8, 2e-9]) {
        let case = settings(model, step, 6e-5) + &uniform(count, 8e4, 1.0) + "traces.ids = []\n";
        let [smooth, analytic, gridded] =
            fields.each_ref().map(|field| follow(&problem(&(case.clone() + field)), device));
        let unlike = |other: &Outcome| {
            analytic.end_states.iter().zip(&other.end_states).filter(|(a, b)| a.end != b.end).count()
        };
        println!(
            "{model}: lost {:?}",
            [&smooth, &analytic, &gridded].map(|outcome| outcome.summary.ended_wall)
        );
        assert!(
            unlike(&smooth) > 10 && unlike(&gridded) <= unlike(&smooth) / 10,
            "{} {}",
            unlike(&smooth),
            unlike(&gridded)
        );
    }
}

#[test]
fn the_analytic_ripple_on_a_grid_gives_the_analytic_losses() {
    check_ripple("cpu", 400);
}

#[test]
fn a_field_that_cannot_be_meant_gets_a_warning() {
    let files = Files::new();
    let warnings = |waves: [fn(f64) -> f64; 2], keys: &str| {
        let case = format!("{TOKAMAK}field = {{ file = {:?}{keys} }}", file_of_waves(&files, waves));
        read(&files.put("case.toml", case), None, false).unwrap().warnings().concat()
    };
    assert_eq!(warnings([f64::sin, f64::cos], ""), "");
    assert!(warnings([|angle| -angle.sin(), f64::cos], "").contains("other signs"));
    assert!(warnings([|_| 0.0, |_| 1.0], "").contains("adds nothing"));
    assert!(
        warnings([f64::sin, f64::cos], ", combine = 'replace'").contains("differs from the equilibrium's")
    );
}

#[test]
fn coils_add_their_ripple_to_an_equilibrium_or_all_of_their_field() {
    let files = Files::new();
    let coils = files.put("coils", samples::coils(12, 16));
    let field = |keys: &str| read(&files.put("case.toml", format!("{TOKAMAK}{keys}")), None, false).unwrap();
    let [plain, usual, added, replaced] = [
        "",
        "field.file = 'coils'",
        "field = { file = 'coils', combine = 'add' }",
        "field = { file = 'coils', combine = 'replace' }",
    ]
    .map(field);
    let (exact, point) = (read(&coils, None, false).unwrap(), [2.1, 0.1, 0.2]);
    let [own, theirs] = [&plain, &exact].map(|field| field.at(point).unwrap().b);
    let ring = [0, 1, 2].map(|axis| {
        mean((0..16).map(|step| exact.at([2.1, TAU * f64::from(step) / 192.0, 0.2]).unwrap().b[axis]))
    });
    assert_same_field(
        usual.at(point).unwrap().b,
        [0, 1, 2].map(|axis| own[axis] + theirs[axis] - ring[axis]),
        1e-4,
    );
    assert_same_field(added.at(point).unwrap().b, [0, 1, 2].map(|axis| own[axis] + theirs[axis]), 1e-4);
    assert_same_field(replaced.at(point).unwrap().b, theirs, 1e-4);
    assert_eq!(replaced.at(point).unwrap().psi_n, plain.at(point).unwrap().psi_n);
}

#[test]
fn a_field_alone_drifts_ions_into_the_edge_of_its_grid() {
    let files = Files::new();
    let coils = files.put("coils", samples::coils(32, 8));
    let keys =
        format!("field = {{ file = {coils:?}, currents = [-1, 0], R_m = [1.4, 2.2], Z_m = [-0.2, 0.2] }}\n");
    let case = keys + DEUTERONS + "model = 'guiding-centre'\nwall_test = 'guiding-centre'\nend.time_s = 1e-3";
    let last = follow(&problem_of(&case, &[[1.8, 0.0, 1e4, 0.6]]), "cpu").end_states[0].last;
    // (m / qBR) (v∥² + v⊥²/2), upwards where B runs along +φ.
    let drift = 2e4 * (0.36 + 0.32) / (MU_0 * 32e6 / TAU);
    assert_near(last.z_m, 0.2, 1e-9);
    assert_near(last.time_s * drift, 0.2, 1e-3);
}

#[test]
fn bad_fields_are_refused_with_their_cause() {
    let files = Files::new();
    let (wout, coils) = (Helix { phase: 0.0 }.wout(5), samples::coils(4, 4));
    let alone = |name: &str, bytes: &[u8], keys: &str| {
        format!("field = {{ file = {:?}{keys} }}\n", files.put(name, bytes))
    };
    let cases = [
        (format!("equilibrium = {:?}\n", files.put("cut.nc", &wout[..wout.len() - 9])), "is cut off: it has"),
        (format!("equilibrium = {:?}\n", files.put("head.nc", &wout[..99])), "cut off in its header"),
        (format!("equilibrium = {:?}\n", files.put("c", &coils)), "name it as `file`"),
        (
            format!("equilibrium = {:?}\n", files.put("wout.nc", &wout)) + &alone("c", coils.as_bytes(), ""),
            "`field.combine` is needed",
        ),
        (alone("cut", coils.trim_end_matches("end\n").as_bytes(), ""), "has no line `end`"),
        (alone("word", coils.replace("1e5", "1e5A").as_bytes(), ""), "word:25: `1e5A` is not a number"),
        (alone("c", coils.as_bytes(), ""), "`field.R_m` is needed"),
        (alone("c", coils.as_bytes(), ", currents = [1]"), "has 1 values, but the file has 2 groups"),
        (alone("m.nc", &samples::mgrid(), ", currents = [0, 0]"), "is zero"),
        (alone("m.nc", &samples::mgrid(), "") + TOKAMAK, "does not cover the plasma"),
        (alone("m.nc", &samples::mgrid(), ""), "marker 1 at R = 2.1 m, Z = 0 m is outside the grid"),
        (alone("m.nc", &samples::mgrid(), "") + &plasma("[1e19, 0]", "1e3"), "is needed for profiles"),
        (alone("other.nc", &samples::netcdf(&[("x", vec![], vec![1.0])]), ""), "this is no field"),
    ];
    for (keys, cause) in cases {
        let case = Case::from_toml(&(keys + DEUTERONS + "model = 'full-orbit'\nend.time_s = 1e-6")).unwrap();
        let columns = [("R_m", &[2.1][..]), ("Z_m", &[0.0]), ("energy_eV", &[1e4]), ("pitch", &[0.0])];
        let message = Problem::with_markers(&case, &columns).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
