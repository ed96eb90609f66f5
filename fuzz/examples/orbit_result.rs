//! Orbit results. Checksums stop most changes early, so one seed has none.
#![cfg_attr(feature = "libfuzzer", no_main)]

use deuteron_orbit::Outcome;

deuteron_fuzz::target!(seeds, check);

fn seeds() -> Vec<Vec<u8>> {
    vec![
        include_bytes!("../../crates/orbit/tests/stored/listed.h5").into(),
        include_bytes!("../../crates/orbit/tests/stored/repacked.h5").into(),
    ]
}

fn check(bytes: &[u8]) {
    let Ok(outcome) = Outcome::load(deuteron_fuzz::file("result", bytes)) else { return };
    outcome.equilibrium.at(outcome.equilibrium.axis());
    if let Some(distribution) = &outcome.distribution {
        distribution.project(&[distribution.axes[0].0]).unwrap();
    }
    let _ = outcome.write(std::io::sink());
}
