//! From what a user types to an interaction.

use super::{Interaction, Schematic};
use crate::{Error, Nucleus};
use std::path::{Path, PathBuf};

const SEARCH_PATH: &str = "DEUTERON_INTERACTIONS";

impl Interaction {
    /// The first of these that exists: the file `name`; `name` or `name.snt` here or in a folder that
    /// `DEUTERON_INTERACTIONS` lists, in any letter case; the built-in interaction of that name.
    pub fn find(name: impl AsRef<Path>, nucleus: Nucleus) -> Result<Self, Error> {
        let name = name.as_ref();
        if name.exists() && !name.is_dir() {
            return Self::read_snt(name);
        }
        let listed = std::env::var_os(SEARCH_PATH).unwrap_or_default();
        let folders: Vec<PathBuf> =
            std::env::split_paths(&listed).filter(|folder| folder != Path::new("")).collect();
        if let Some(path) =
            [PathBuf::from(".")].iter().chain(&folders).find_map(|folder| in_folder(&folder.join(name)))
        {
            return Self::read_snt(path);
        }
        if let Some(built_in) =
            Schematic::ALL.into_iter().find(|kind| name.as_os_str().eq_ignore_ascii_case(kind.name()))
        {
            return built_in.for_nucleus(nucleus);
        }
        let searched = match listed.is_empty() {
            true => format!("{SEARCH_PATH} is not set"),
            false => format!("it is not in {SEARCH_PATH} ({})", listed.display()),
        };
        let built_in = Schematic::ALL.map(Schematic::name).join(", ");
        let reason =
            format!("there is no such file, {searched}, and the built-in interactions are {built_in}");
        Err(Error::UnknownInteraction { name: name.display().to_string(), reason })
    }
}

/// The file with this path, with or without `.snt`, preferring the exact letter case.
fn in_folder(path: &Path) -> Option<PathBuf> {
    let mut with_extension = path.file_name()?.to_owned();
    with_extension.push(".snt");
    let mut candidates = vec![path.to_owned(), path.with_file_name(&with_extension)];
    let mut others: Vec<_> =
        path.parent()?.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    others.retain(|other| {
        let name = other.file_name().unwrap_or_default();
        candidates.iter().any(|wanted| name.eq_ignore_ascii_case(wanted.file_name().unwrap_or_default()))
    });
    others.sort();
    candidates.extend(others);
    candidates.into_iter().find(|candidate| candidate.is_file())
}
