//! Repeatable bits, checkpoints and stored results.

use crate::*;
use deuteron_orbit::{Error, Event};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Markers end in every way, at many times.
pub fn busy_case(model: &str, count: u64) -> String {
    settings(model, 4e-9, 2e-5)
        + &plasma("5e22", "1000")
        + &uniform(count, 8e4, 1.0)
        + "end.energy_below_eV = 4e4\ntraces = { ids = [2, 7], points = 50 }\n"
        + &axes(&[("R_m", 1.5, 2.1, 7), ("pitch", -1.0, 0.5, 3)])
}

pub fn bytes(outcome: &Outcome) -> Vec<u8> {
    let mut bytes = vec![];
    outcome.write(&mut bytes).unwrap();
    bytes
}

pub fn check_same_bits(device: &str, count: u64) {
    for model in MODELS {
        let problem = problem(&busy_case(model, count));
        let [first, others @ ..] = [(1, count), (3, count / 7), (2, count - 1)].map(|(threads, batch)| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            bytes(&pool.install(|| Run::new(&problem).device(&open(device)).batch(batch).follow()).unwrap())
        });
        assert!(others.iter().all(|other| *other == first));
        let reseeded = follow(&crate::problem(&(busy_case(model, count) + "seed = 2")), device);
        assert_ne!(reseeded.summary.steps, follow(&problem, device).summary.steps);
    }
}

#[test]
fn threads_and_batches_change_no_bit() {
    check_same_bits("cpu", 61);
}

#[test]
fn traces_keep_their_interval_when_they_wait_for_the_lane_of_a_lost_marker() {
    let traces = format!("traces = {{ ids = {:?}, interval_s = 2e-7 }}", (1..=40).collect::<Vec<_>>());
    let problem = problem(&(settings(MODELS[0], 1e-9, 4e-6) + &uniform(40, 2e6, 0.5) + &traces));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let outcome = pool.install(|| follow(&problem, "cpu"));
    assert!(outcome.summary.ended_wall > 5 && outcome.summary.ended_time > 5);
    for (trace, marker) in outcome.traces.iter().zip(&outcome.end_states) {
        let (last, earlier) = trace.states.split_last().unwrap();
        assert_eq!(*last, marker.last);
        for (index, state) in earlier.iter().enumerate() {
            assert_near(state.time_s, 2e-7 * index as f64, 1e-15);
        }
    }
}

#[test]
fn simd_lanes_give_the_bits_of_the_scalar_kernel() {
    for model in MODELS {
        let problem = problem(&busy_case(model, 45));
        let [vector, scalar] = ["cpu", "emulated"].map(|device| follow(&problem, device));
        assert_eq!((vector.summary, vector.distribution), (scalar.summary, scalar.distribution));
        assert_eq!(vector.end_states, scalar.end_states);
    }
}

/// Stops every few launches, and resumes with another batch size.
pub fn check_resumption(device: &str, count: u64) {
    for model in MODELS {
        let (problem, folder) = (problem(&busy_case(model, count)), tempfile::tempdir().unwrap());
        let (path, device_name, device) = (folder.path().join("checkpoint"), device, open(device));
        let mut stops = 0;
        let resumed = loop {
            let (stop, mut launches) = (Arc::new(AtomicBool::new(false)), 0);
            let run =
                Run::new(&problem).device(&device).batch(count / (3 + stops % 2)).stop_flag(stop.clone());
            let run = run.checkpoint(&path, Duration::MAX).progress(|event| {
                launches += u32::from(matches!(event, Event::Step(_)));
                stop.store(launches >= 3 && stops < 12, Ordering::Relaxed);
            });
            match if stops > 0 { run.resume(&path) } else { run }.follow() {
                Err(Error::Stopped { .. }) => stops += 1,
                finished => break finished.unwrap(),
            }
        };
        assert!(stops >= 10 && bytes(&resumed) == bytes(&follow(&problem, device_name)));
    }
}

#[test]
fn a_run_that_is_stopped_again_and_again_gives_the_same_bits() {
    check_resumption("cpu", 24);
}

#[test]
fn a_checkpoint_that_cannot_be_written_is_a_warning_until_the_run_is_stopped() {
    let (problem, folder) = (problem(&busy_case(MODELS[0], 8)), tempfile::tempdir().unwrap());
    let run = || {
        Run::new(&problem).device(&open("cpu")).checkpoint(folder.path().join("absent/file"), Duration::ZERO)
    };
    let mut failures = 0;
    let count = |event| failures += u32::from(matches!(event, Event::CheckpointFailed(Error::Write { .. })));
    let outcome = run().progress(count).follow().unwrap();
    assert!(failures > 1 && bytes(&outcome) == bytes(&follow(&problem, "cpu")));
    assert!(matches!(run().stop_flag(Arc::new(true.into())).follow(), Err(Error::Write { .. })));
}
