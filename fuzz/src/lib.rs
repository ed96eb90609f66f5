//! Fuzz targets for the readers: one file each in `examples/`, run by `fuzz/run NAME`.
//!
//! They are examples rather than binaries so that `cargo install` and `cargo run` see only the command.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Makes a file a target, from `fn() -> Vec<Vec<u8>>`, which gives the first inputs, and `fn(&[u8])`, which
/// must return whatever it is given. The file starts with `#![cfg_attr(feature = "libfuzzer", no_main)]`.
#[macro_export]
macro_rules! target {
    ($seeds:path, $check:path) => {
        #[cfg(feature = "libfuzzer")]
        libfuzzer_sys::fuzz_target!(init: $crate::plant($seeds()), |bytes: &[u8]| $check(bytes));

        #[cfg(not(feature = "libfuzzer"))]
        fn main() {
            let _: (fn() -> Vec<Vec<u8>>, fn(&[u8])) = ($seeds, $check);
            eprintln!("this is a fuzz target: start it with fuzz/run");
        }
    };
}

/// Adds inputs to the corpus, which is in the current folder.
pub fn plant(seeds: Vec<Vec<u8>>) {
    for (index, seed) in seeds.iter().enumerate() {
        std::fs::write(format!("corpus/seed-{index}"), seed).expect("fuzz/run makes the corpus's folder");
    }
}

/// A folder of this process's own.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a folder"));
    FOLDER.path()
}

/// Writes a file in that folder, for readers that take a path.
pub fn file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = folder().join(name);
    std::fs::write(&path, bytes).expect("room for a small file");
    path
}
