//! Stored strength functions, through `shell plot` and `shell export`.
#![cfg_attr(feature = "libfuzzer", no_main)]

use deuteron_fuzz::{file, folder};

deuteron_fuzz::target!(seeds, check);

fn seeds() -> Vec<Vec<u8>> {
    vec![include_bytes!("../../crates/cli/tests/kept/version-1.strength").to_vec()]
}

fn check(bytes: &[u8]) {
    for (command, out) in [("plot", "out.svg"), ("export", "out.csv")] {
        let words = ["deuteron", "shell", command, "--force", "--out"].map(Into::into);
        let paths = [folder().join(out), file("strength", bytes)].map(Into::into);
        assert!(matches!(deuteron::main(words.into_iter().chain(paths)), 0 | 2));
    }
}
