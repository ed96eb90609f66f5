//! Where a long run may keep its checkpoint.

use crate::destination::Destination;
use crate::failure::Failure;
use crate::job::ask_first;
use crate::output::note;
use deuteron_runtime::Ranks;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Parses `--checkpoint-interval`.
pub fn interval(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("write a number of seconds")
}

/// The default place for the checkpoint of a result.
pub fn beside(out: &Path) -> PathBuf {
    let mut path = out.to_owned();
    path.as_mut_os_string().push(".checkpoint");
    path
}

/// Collective: where `--resume` without a path goes on. The earlier run may have died before its first checkpoint.
pub fn to_resume(checkpoint: Option<&Path>, ranks: &Ranks) -> Result<Option<PathBuf>, Failure> {
    let needs = "--resume needs a path, or the --out or --checkpoint of the earlier run";
    let path = checkpoint.ok_or_else(|| Failure::BadInput(needs.to_owned()))?;
    let exists = ask_first(ranks, || path.exists())?;
    if !exists {
        let name = path.display();
        note(format_args!("warning: there is no checkpoint {name}, so the run starts from the beginning"));
    }
    Ok(exists.then(|| path.to_owned()))
}

pub fn check_apart(checkpoint: &Path, out: Option<&Path>) -> Result<(), Failure> {
    match is_same_file(checkpoint, out) {
        true => Err(Failure::BadInput("the checkpoint and --out must be different files".to_owned())),
        false => Ok(()),
    }
}

/// Refuses a checkpoint that cannot be written, or that would replace anything but the one it resumes.
pub fn check(path: &Path, is_result: bool, resumed: Option<&Path>, force: bool) -> Result<(), Failure> {
    let name = path.display();
    if is_result {
        return Err(Failure::BadInput(format!(
            "{name} is a finished result, which a checkpoint never replaces"
        )));
    }
    if path.is_file() && !is_same_file(path, resumed) && !force {
        return Err(Failure::BadInput(format!(
            "the checkpoint {name} exists: --resume continues from it, and --force replaces it"
        )));
    }
    Destination::new(path, true).map(drop)
}

fn is_same_file(path: &Path, other: Option<&Path>) -> bool {
    other.and_then(resolved).is_some_and(|other| Some(other) == resolved(path))
}

/// The path without links or `..`, whether or not the file exists yet.
fn resolved(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.canonicalize().ok().or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
}
