//! The cache under damage, contention and a size limit.

use std::fs;
use std::path::{Path, PathBuf};

use deuteron_runtime::{Cache, Program, Target};

fn was_cached(cache: &Cache, variant: i32) -> bool {
    let program = Program::new("empty.cu", "__global__ void k() {}").constant("N", variant).kernel("k");
    program.cache(cache.clone()).compile(Target::Emulated).unwrap().was_cached
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn damaged_entries_are_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::at(folder.path());
    assert!(!was_cached(&cache, 0));
    let entry = files(folder.path()).remove(0);
    let whole = fs::read(&entry).unwrap();
    let flipped = |at: usize| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat();
    for damaged in [Vec::new(), whole[..whole.len() / 2].to_vec(), flipped(0), flipped(whole.len() - 1)] {
        fs::write(&entry, damaged).unwrap();
        assert_eq!([was_cached(&cache, 0), was_cached(&cache, 0)], [false, true]);
    }
    fs::File::create(&entry).unwrap().set_len(1 << 30).unwrap();
    assert_eq!([was_cached(&cache, 0), was_cached(&cache, 0)], [false, true]);
    fs::remove_file(&entry).and_then(|()| fs::create_dir(&entry)).unwrap();
    assert!(!was_cached(&cache, 0) && files(folder.path()).len() == 1);
}

/// A folder below a file cannot be written even by root, for whom permissions would not do.
#[test]
fn an_unwritable_folder_only_costs_time() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for cache in [Cache::at(file.path().join("below")), Cache::disabled()] {
        assert_eq!([was_cached(&cache, 0), was_cached(&cache, 0)], [false, false]);
    }
}

#[test]
fn an_unwritable_temporary_folder_is_named() {
    if !crate::discovery::is_child() {
        let file = tempfile::NamedTempFile::new().unwrap();
        return crate::discovery::rerun(
            "cache::an_unwritable_temporary_folder_is_named",
            &[("TMPDIR", file.path())],
        );
    }
    let outcome = crate::open("cpu").load(&Program::new("empty.cu", ""));
    crate::assert_refused(outcome, &[std::env::temp_dir().to_str().unwrap(), "TMPDIR names another"]);
}

#[test]
fn the_limit_evicts_what_was_used_longest_ago_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    assert!(!was_cached(&Cache::at(folder.path()), 0));
    let entry_bytes = fs::metadata(&files(folder.path())[0]).unwrap().len();
    let bystander = folder.path().join("kernel-notes.txt");
    fs::write(&bystander, vec![0; 1 << 20]).unwrap();
    let cache = Cache::at(folder.path()).limit(entry_bytes * 5 / 2);
    assert_eq!(
        [1, 0, 2, 0, 2, 1].map(|variant| was_cached(&cache, variant)),
        [false, true, false, true, true, false]
    );
    assert!(bystander.exists() && files(folder.path()).len() == 3);
}

#[test]
fn processes_race_for_one_entry() {
    if crate::discovery::is_child() {
        was_cached(&Cache::default(), 0);
        return assert!(was_cached(&Cache::default(), 0));
    }
    let folder = tempfile::tempdir().unwrap();
    let race = || {
        crate::discovery::rerun("cache::processes_race_for_one_entry", &[("DEUTERON_CACHE", folder.path())])
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(race))));
    assert_eq!(files(folder.path()).len(), 1);
}
