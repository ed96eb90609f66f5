//! Orbit checkpoints. What is accepted is followed to its end. Checksums stop most changes early, so one seed
//! has none.
#![cfg_attr(feature = "libfuzzer", no_main)]

use deuteron_orbit::{Case, Problem, Run};
use std::sync::LazyLock;

deuteron_fuzz::target!(seeds, check);

static PROBLEM: LazyLock<Problem> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/orbit/tests/stored/listed.toml");
    Problem::new(&Case::read(path).unwrap()).unwrap()
});

fn seeds() -> Vec<Vec<u8>> {
    vec![
        include_bytes!("../../crates/orbit/tests/stored/listed.checkpoint").into(),
        include_bytes!("../../crates/orbit/tests/stored/repacked.checkpoint").into(),
    ]
}

fn check(bytes: &[u8]) {
    if let Ok(outcome) =
        Run::new(&PROBLEM).traces(false).resume(deuteron_fuzz::file("checkpoint", bytes)).follow()
    {
        assert_eq!(
            (outcome.summary.markers, outcome.end_states.len() as u64),
            (PROBLEM.markers(), PROBLEM.markers())
        );
    }
}
