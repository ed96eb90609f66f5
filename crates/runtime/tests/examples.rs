//! The examples check their own results, so running them is the test.
#![allow(dead_code, clippy::duplicate_mod, reason = "each example brings its own `main` and support module")]

#[path = "../examples/packed_arrays.rs"]
pub mod packed;
#[path = "../examples/shared_constants.rs"]
pub mod shared;
#[path = "../examples/runtime_tables.rs"]
pub mod tables;

use packed::run as packed_arrays;
use shared::run as shared_constants;
use tables::run as runtime_tables;

on_every_device!(shared_constants, runtime_tables, packed_arrays);

#[test]
fn the_benchmark_measures_every_row() -> deuteron_runtime::Result<()> {
    let rows = deuteron_runtime::bench::run(&crate::open("cpu"))?;
    assert!(rows.iter().all(|row| row.seconds > 0.0 && row.baseline_seconds > 0.0), "{rows:?}");
    assert_eq!(rows.iter().filter_map(|row| row.bytes).max(), Some(256 * 31 * 64 * 5 * 8));
    Ok(())
}
