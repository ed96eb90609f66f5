//! Where a long run may keep its checkpoint.

use crate::destination::Destination;
use crate::failure::Failure;
use std::path::{Path, PathBuf};

const EXTENSION: &str = "checkpoint";

/// Whose results and checkpoints these are.
#[derive(Clone, Copy, PartialEq)]
pub enum Stores {
    Shell,
    Orbit,
}

impl Stores {
    pub(crate) fn is_result(self, path: &Path) -> bool {
        path.is_file()
            && match self {
                Self::Shell => deuteron_shell::Spectrum::load(path).is_ok(),
                Self::Orbit => deuteron_orbit::Outcome::is_stored_at(path),
            }
    }

    /// One that is damaged is known only by its name.
    fn is_checkpoint(self, path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == EXTENSION)
            || match self {
                Self::Shell => deuteron_shell::is_checkpoint(path),
                Self::Orbit => deuteron_orbit::is_checkpoint(path),
            }
    }

    /// Refuses a checkpoint that cannot be written, or that would replace anything but the one it resumes or,
    /// by `force`, another checkpoint.
    pub fn check_checkpoint(self, path: &Path, resumed: Option<&Path>, force: bool) -> Result<(), Failure> {
        let refuse = |reason: String| Err(Failure::BadInput(reason));
        let name = path.display();
        if self.is_result(path) {
            return refuse(format!("{name} is a finished result, which a checkpoint never replaces"));
        }
        let replaces = path.is_file() && !is_same_file(path, resumed);
        if replaces && !self.is_checkpoint(path) {
            return refuse(format!(
                "{name} is damaged, or no checkpoint of this command: remove it, or name another file"
            ));
        }
        if replaces && !force {
            return refuse(format!(
                "the checkpoint {name} exists: --resume continues from it, and --force replaces it"
            ));
        }
        Destination::new(path, true).map(drop)
    }
}

/// The default place for the checkpoint of a result.
pub fn beside(out: &Path) -> PathBuf {
    let mut path = out.to_owned();
    path.as_mut_os_string().push(format!(".{EXTENSION}"));
    path
}

pub fn is_same_file(path: &Path, other: Option<&Path>) -> bool {
    other.and_then(resolved).is_some_and(|other| Some(other) == resolved(path))
}

/// The path without links or `..`, whether or not the file exists yet.
fn resolved(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.canonicalize().ok().or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
}
