//! Stored files. Those in tests/stored/ are of format version 1 unless named otherwise, and must never be written
//! anew: every later release has to open them. The two named `repacked` are copies by h5py, in HDF5's oldest layout, partly
//! deflated, and without attributes on their datasets.

use crate::runs::{busy_case, bytes};
use crate::*;
use deuteron_orbit::{End, Error, Quantity, Result};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(name)
}

fn kept_problem(name: &str) -> Problem {
    Problem::new(&Case::read(kept(name)).unwrap()).unwrap()
}

fn resume(problem: &Problem, path: &Path) -> Result<Outcome> {
    Run::new(problem).device(&open("cpu")).resume(path).follow()
}

#[track_caller]
fn assert_all_near(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    found
        .iter()
        .zip(expected)
        .for_each(|(&found, &expected)| assert_near(found, expected, 1e-7 * expected.abs()));
}

/// What listed.toml gave.
fn check_listed(outcome: &Outcome) {
    let Outcome { summary: sums, wall, end_states: markers, traces, .. } = outcome;
    assert_eq!((sums.markers, sums.steps, sums.slowing_down_error_s), (7, 1641, None));
    assert_eq!(End::ALL.iter().map(|&end| sums.count(end)).collect::<Vec<_>>()[..6], [4, 1, 1, 1, 0, 0]);
    assert_all_near(&[sums.step_s, sums.slowing_down_time_s.unwrap(), sums.weight], &[1e-8, 2.4e-7, 9.5]);
    assert_all_near(
        &[sums.time_followed_s, sums.time_in_distribution_s, sums.time_outside_distribution_s],
        &[2.446e-5, 2.412e-5, 3.4e-7],
    );
    assert_all_near(
        &[sums.energy_born_j, sums.energy_to_electrons_j, sums.energy_to_ions_j, sums.energy_left_j],
        &[1.041815356e-13, 3.869001188e-15, 7.454874415e-16, 7.220874604e-14],
    );

    let (distribution, heating) = (outcome.distribution.as_ref().unwrap(), outcome.heating.as_ref().unwrap());
    assert_eq!(
        (distribution.axes[0].0, &distribution.axes[1]),
        (Quantity::R, &(Quantity::Energy, vec![1e4, 5e4, 1e5]))
    );
    assert_all_near(&distribution.values, &[0.0, 2.1e-7, 1.195e-6, 1.338e-5, 2.915e-6, 6.42e-6]);
    assert_all_near(
        &[heating.psi_n_edges[2], heating.electrons_j[2], heating.ions_j[2]],
        &[0.04, 6.685528297e-16, 1.347814131e-16],
    );
    assert_all_near(
        &[wall.weight[121], wall.energy_j[121], sums.energy_to_wall_j, wall.area_m2.iter().sum()],
        &[2.0, 2.562780508e-14, 2.562780508e-14, 35.81415625],
    );
    assert_all_near(&[wall.length_edges_m[256], wall.points_m[121][0]], &[3.8, 1.95]);

    let ends = [End::Wall, End::Time, End::Energy, End::Time, End::Time, End::BornOutside, End::Time];
    assert!(markers.iter().map(|marker| (marker.id, marker.end)).eq((11..).zip(ends)));
    assert_all_near(
        &markers.iter().map(|marker| marker.last.energy_ev).collect::<Vec<_>>(),
        &[79978.08898, 74713.58659, 19992.65149, 51194.90336, 64014.15839, 8e4, 42744.25277],
    );
    let (first, last) = (markers[3].first, markers[3].last);
    assert_all_near(&[first.r_m, first.z_m, first.energy_ev, first.pitch], &[1.7, -0.1, 6e4, 0.1]);
    assert_all_near(&[last.time_s, last.phi_rad, markers[4].weight], &[4e-6, 0.5054831502, 3.0]);
    assert_all_near(&last.velocity_m_s, &[-4592.431665, 322303.9536, -16849.81074]);
    assert_all_near(&markers[3].extent_m, &[1.692785702, 1.7, -0.1, -0.0523893818]);
    assert!(traces.iter().map(|trace| (trace.id, trace.states.len())).eq([(12, 5), (15, 5)]));
    assert_all_near(&[traces[1].states[2].time_s, traces[1].states[2].phi_rad], &[2e-6, -1.247113786]);

    let is_resumed = outcome.timing.is_some();
    assert_eq!((&outcome.device[..], outcome.warnings.len()), ("cpu", 1 + usize::from(is_resumed)));
    assert_eq!(outcome.warnings[0].contains("version 1"), is_resumed);
    assert!(outcome.warnings.last().unwrap().contains("outside the wall"));
    assert!(outcome.case.contains("seed = 7"));
    let (equilibrium, field) = (&outcome.equilibrium, outcome.equilibrium.at([1.7, 0.1]).unwrap());
    assert_all_near(&[field.psi, field.psi_n], &[0.02, 0.3125]);
    assert_all_near(&field.b, &[0.08 / 1.7, 2.9375 / 1.7, -0.16 / 1.7]);
    assert_eq!(
        (equilibrium.axis(), equilibrium.boundary().len(), equilibrium.wall()[2]),
        ([1.5, 0.0], 9, [1.95, 0.5])
    );
}

#[test]
fn a_result_of_version_1_opens_whole() {
    for name in ["listed.h5", "repacked.h5"] {
        let outcome = Outcome::load(kept(name)).unwrap();
        check_listed(&outcome);
        Case::from_toml(&outcome.case).unwrap();
    }
}

/// Each was saved with some markers ended, some in flight and some waiting.
#[test]
fn checkpoints_of_version_1_resume() {
    for name in ["listed.checkpoint", "repacked.checkpoint"] {
        let outcome = resume(&kept_problem("listed.toml"), &kept(name)).unwrap();
        check_listed(&outcome);
        assert_eq!(outcome.timing.unwrap().steps, 1641 - 953);
    }
    let outcome = resume(&kept_problem("sampled.toml"), &kept("sampled.checkpoint")).unwrap();
    assert_eq!((outcome.summary.ended_time, outcome.timing.unwrap().steps), (7, 2800 - 1968));
    assert_all_near(
        &outcome.end_states.iter().map(|marker| marker.last.energy_ev).collect::<Vec<_>>(),
        &[59949.70739, 59838.44199, 59963.9432, 59890.44241, 59785.54592, 59869.1712, 60273.6449],
    );
    assert_all_near(
        &[outcome.summary.energy_born_j, outcome.summary.energy_to_ions_j],
        &[999989.1521, 14.70222354],
    );
}

#[test]
fn a_run_of_version_1_keeps_its_physics_through_later_checkpoints() {
    let (problem, file) = (kept_problem("listed.toml"), tempfile::NamedTempFile::new().unwrap());
    let run = Run::new(&problem).device(&open("cpu")).resume(kept("listed.checkpoint"));
    let stopped = run.checkpoint(file.path(), Duration::MAX).stop_flag(Arc::new(true.into())).follow();
    assert!(matches!(stopped, Err(Error::Stopped { .. })));
    check_listed(&resume(&problem, file.path()).unwrap());
}

#[test]
fn files_of_version_2_open_and_resume() {
    let stored = Outcome::load(kept("version-2.h5")).unwrap();
    let problem = kept_problem("version-2.toml");
    let resumed = resume(&problem, &kept("version-2.checkpoint")).unwrap();
    assert!((1..stored.summary.steps).contains(&resumed.timing.unwrap().steps));
    let values = |Outcome { summary: sums, heating, .. }: Outcome| {
        let sums = [sums.steps as f64, sums.energy_to_ions_j, sums.energy_to_ions_error_j.unwrap()];
        [&sums[..], &heating.unwrap().ions_j].concat()
    };
    assert_all_near(&values(resumed), &values(stored));
}

#[test]
fn files_of_version_3_open_and_resume() {
    let stored = Outcome::load(kept("version-3.h5")).unwrap();
    let resumed = resume(&kept_problem("version-3.toml"), &kept("version-3.checkpoint")).unwrap();
    assert!((1..stored.summary.steps).contains(&resumed.timing.unwrap().steps));
    let values = |Outcome { summary: sums, moments, triangles, .. }: Outcome| {
        let loads =
            triangles.unwrap().loads.into_iter().flat_map(|load| [load.triangle.into(), load.energy_error_j]);
        let totals = moments.unwrap().totals().into_iter().map(|(_, value, _)| value);
        let sums = [sums.energy_to_potential_j.unwrap(), sums.shine_through_w.unwrap()];
        loads.chain(totals).chain(sums).collect::<Vec<f64>>()
    };
    assert!(stored.summary.ended_wall > 2);
    // Sums of samples round to their quanta, which another processor's last bits can tip.
    values(resumed)
        .into_iter()
        .zip(values(stored))
        .for_each(|(found, stored)| assert_near(found, stored, 1e-5 * stored.abs()));
}

#[test]
#[ignore = "needs DEUTERON_REFERENCE_DATA"]
fn reference_data_released_checkpoint_ends_in_the_released_result() {
    let released = |name: &str| real_equilibria::data("released").join(name);
    let problem = Problem::new(&Case::read(released("orbit.toml")).unwrap()).unwrap();
    let resumed = resume(&problem, &released("orbit.checkpoint")).unwrap();
    let stored = Outcome::load(released("orbit.result")).unwrap();
    assert_eq!(resumed.summary.steps, stored.summary.steps);
    for (found, expected) in resumed.end_states.iter().zip(&stored.end_states) {
        assert_near(found.last.r_m, expected.last.r_m, 1e-6);
    }
}

#[test]
fn a_result_loads_as_it_was_written() {
    let folder = tempfile::tempdir().unwrap();
    let bare =
        settings(MODELS[0], 1e-8, 1e-7) + &uniform(9, 8e4, 0.1) + "traces.ids = []\noutput.end_states = 0";
    let busy = busy_case(MODELS[1], 30) + "output.end_states = 20\nseed = 18446744073709551615";
    for (case, end_states) in [(busy, 20), (bare, 0)] {
        let (outcome, path) = (follow(&problem(&case), "cpu"), folder.path().join("result"));
        outcome.save(&path).unwrap();
        assert!(outcome.save(folder.path()).unwrap_err().to_string().starts_with("cannot write"));
        let loaded = Outcome::load(&path).unwrap();
        assert!(bytes(&loaded) == bytes(&outcome));
        assert_eq!(
            (&loaded.summary, &loaded.traces, loaded.end_states.len()),
            (&outcome.summary, &outcome.traces, end_states)
        );
        assert_eq!(loaded.equilibrium.at([1.9, 0.1]), outcome.equilibrium.at([1.9, 0.1]));
        assert_eq!(Case::from_toml(&loaded.case).unwrap(), Case::from_toml(&case).unwrap());
    }
}

#[test]
fn a_checkpoint_of_another_case_is_refused() {
    let (folder, checkpoint) = (tempfile::tempdir().unwrap(), kept("listed.checkpoint"));
    for (right, wrong, cause) in [
        ("seed = 7", "seed = 5", "it has `seed = 7` in place of `seed = 5`"),
        ("2.950000000E+00", "2.950000001E+00", "the equilibrium or the wall has changed"),
        ("5e4,0.4", "5e4,0.5", "the markers have changed"),
    ] {
        for name in ["listed.toml", "circle.geqdsk", "markers.csv"] {
            let text = std::fs::read_to_string(kept(name)).unwrap();
            std::fs::write(folder.path().join(name), text.replace(right, wrong)).unwrap();
        }
        let problem = Problem::new(&Case::read(folder.path().join("listed.toml")).unwrap()).unwrap();
        let message = resume(&problem, &checkpoint).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(Outcome::load(&checkpoint).unwrap_err().to_string().contains("no deuteron orbit result"));
}

#[test]
fn a_file_of_a_later_version_is_refused_by_name() {
    let (mut later, file) = (hdf5_pure::FileBuilder::new(), tempfile::NamedTempFile::new().unwrap());
    later.set_attr("format", hdf5_pure::AttrValue::VarLenString("deuteron orbit result".into()));
    later.set_attr("program", hdf5_pure::AttrValue::VarLenString("deuteron 9.0.0".into()));
    later.set_attr("format_version", hdf5_pure::AttrValue::I64(99));
    later.write(&file).unwrap();
    let message = Outcome::load(&file).unwrap_err().to_string();
    assert!(message.contains("format version 99, from `deuteron 9.0.0`"), "{message}");
}

/// Most of a small file is padding, so only bytes that are not zero are changed.
#[test]
fn damage_is_refused_or_changes_nothing() {
    let (problem, file) = (kept_problem("listed.toml"), tempfile::NamedTempFile::new().unwrap());
    type Read<'a> = &'a dyn Fn(&Path) -> Result<Outcome>;
    let readers: [(_, Read); 2] =
        [("listed.h5", &|path| Outcome::load(path)), ("listed.checkpoint", &|path| resume(&problem, path))];
    for (name, read) in readers {
        let (whole, right) = (std::fs::read(kept(name)).unwrap(), bytes(&read(&kept(name)).unwrap()));
        let places: Vec<usize> = (0..whole.len()).filter(|&place| whole[place] != 0).collect();
        let mut refused = 0;
        for &place in places.iter().step_by(places.len() / 100) {
            let mut flipped = whole.clone();
            flipped[place] ^= 1 << (place % 8);
            std::fs::write(&file, flipped).unwrap();
            match read(file.path()) {
                Ok(outcome) => assert!(bytes(&outcome) == right, "{name} at {place}"),
                Err(error) => refused += u32::from(error.to_string().contains("damaged")),
            }
            std::fs::write(&file, &whole[..place]).unwrap();
            assert!(read(file.path()).unwrap_err().to_string().contains("damaged"), "{name} cut at {place}");
        }
        assert!(refused > 50, "{name}: {refused}");
    }
}

#[test]
fn damage_to_the_summary_is_refused() {
    let (whole, file) = (std::fs::read(kept("listed.h5")).unwrap(), tempfile::NamedTempFile::new().unwrap());
    for bytes in [&1641i64.to_le_bytes()[..], b"slowing_down_time_s"] {
        let mut flipped = whole.clone();
        flipped[whole.windows(bytes.len()).position(|window| window == bytes).unwrap()] ^= 1;
        std::fs::write(&file, flipped).unwrap();
        assert!(Outcome::load(&file).unwrap_err().to_string().contains("damaged or cut off at summary"));
    }
}

#[test]
fn a_size_that_the_file_cannot_hold_is_refused() {
    let (whole, file) =
        (std::fs::read(kept("repacked.h5")).unwrap(), tempfile::NamedTempFile::new().unwrap());
    let find = |bytes: &[u8]| whole.windows(bytes.len()).position(|window| window == bytes).unwrap();
    // The stored size of a chunk, and the extents of distribution/values with their maxima.
    let (chunk, extents) = (find(b"TREE\x01") + 24, find(&[3u64, 2, 3, 2].map(u64::to_le_bytes).concat()));
    for places in [[chunk, chunk], [extents, extents + 16]] {
        let mut changed = whole.clone();
        places.into_iter().for_each(|place| changed[place..][..4].fill(0xff));
        std::fs::write(&file, changed).unwrap();
        let message = Outcome::load(&file).unwrap_err().to_string();
        assert!(message.contains("claims more than the file can hold"), "{message}");
    }
}

/// Without checksums, the numbers themselves must be possible.
#[test]
fn an_impossible_checkpoint_is_refused() {
    let (problem, file) = (kept_problem("listed.toml"), tempfile::NamedTempFile::new().unwrap());
    let whole = std::fs::read(kept("repacked.checkpoint")).unwrap();
    let layouts = hdf5_pure::File::from_bytes(whole.clone()).unwrap();
    for (name, word, value, cause) in [
        ("indices/ended", 0, 1, "every marker once"),
        ("indices/flying", 0, u64::MAX, "every marker once"),
        ("indices/waiting", 1, 1 << 60, "every marker once"),
        ("sums/ends", 0, 2, "every marker once"),
        ("sums/wall_energy", 1, 1 << 62, "out of range"),
        ("flying/steps", 0, 400, "out of range"),
        ("flying/weight", 0, f64::NAN.to_bits(), "out of range"),
        ("sums/quanta", 3, 0, "other quanta"),
    ] {
        let layout = layouts.dataset(name).unwrap().layout().unwrap();
        let hdf5_pure::Layout::Contiguous { address: Some(start), .. } = layout else { panic!("{name}") };
        let mut changed = whole.clone();
        changed[start as usize + 8 * word..][..8].copy_from_slice(&u64::to_le_bytes(value));
        std::fs::write(&file, changed).unwrap();
        let message = resume(&problem, file.path()).unwrap_err().to_string();
        assert!(message.contains(cause), "{name}: {message}");
    }
}
