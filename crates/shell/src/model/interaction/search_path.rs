//! Where a file of a given name is found.

use std::path::{Path, PathBuf};

const SEARCH_PATH: &str = "DEUTERON_INTERACTIONS";

/// Where else [`search`] has looked, for messages.
pub(super) fn searched() -> String {
    match std::env::var_os(SEARCH_PATH).filter(|listed| !listed.is_empty()) {
        None => format!("{SEARCH_PATH} is not set"),
        Some(listed) => format!("it is not in {SEARCH_PATH} ({})", listed.display()),
    }
}

/// The file `name`, or else the first match here, in the folder `beside` and along the search path.
pub(super) fn search(name: &Path, extensions: &[&str], beside: Option<&Path>) -> Option<PathBuf> {
    if name.exists() && !name.is_dir() {
        return Some(name.to_owned());
    }
    let listed = std::env::var_os(SEARCH_PATH).unwrap_or_default();
    let near = [Some(Path::new(".")), beside].into_iter().flatten().map(Path::to_owned);
    let mut folders = near.chain(std::env::split_paths(&listed)).filter(|folder| folder != Path::new(""));
    folders.find_map(|folder| in_folder(&folder.join(name), extensions))
}

/// The file with this path, as it is or with the first extension that fits, preferring the exact letter case.
pub(super) fn in_folder(path: &Path, extensions: &[&str]) -> Option<PathBuf> {
    let mut present: Vec<_> =
        path.parent()?.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    present.sort();
    [""].iter().chain(extensions).find_map(|extension| {
        let mut wanted = path.file_name()?.to_owned();
        wanted.push(extension);
        let alike = present.iter().filter(|name| name.eq_ignore_ascii_case(&wanted));
        [&wanted].into_iter().chain(alike).map(|name| path.with_file_name(name)).find(|file| file.is_file())
    })
}
