//! The tally commands.

use crate::{deuteron, document, list, real, refusal};

/// The command itself fails if a sum is wrong.
#[test]
fn the_benchmark_measures_every_row() {
    let result = document(&mut deuteron("bench tally --device emulated"));
    assert_eq!(result["device"], "emulated");
    assert_eq!([list(&result["scoring"]).len(), list(&result["filling"]).len()], [6, 7]);
    for row in list(&result["scoring"]) {
        assert_eq!(real(&row["ratio"]), real(&row["updates_per_s"]) / real(&row["plain_updates_per_s"]));
    }
}

#[test]
fn arrays_are_filled_without_a_compiler() {
    let without_compiler = |arguments| {
        let mut command = deuteron(arguments);
        command.env("DEUTERON_CXX", "no-such-compiler");
        command
    };
    let result = document(&mut without_compiler("bench tally --device cpu --threads 3 --arrays-only"));
    assert_eq!((&result["threads"], list(&result["filling"]).len()), (&3.into(), 7));
    assert!(list(&result["filling"]).iter().all(|row| real(&row["entries_per_s"]) > 0.0));
    assert!(refusal(&mut without_compiler("bench tally --device cpu")).contains("no-such-compiler"));
}
