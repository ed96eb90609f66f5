//! The file that `--out` names: exactly that path, whole or not at all, and replaced only on request.

use crate::failure::Failure;
use crate::job::on_first;
use crate::output::bytes;
use deuteron_runtime::Ranks;
use deuteron_support::Draft;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

/// The options of a command whose whole result is one file.
#[derive(clap::Args)]
pub struct OutOptions {
    /// The file to write
    #[arg(long = "out", value_name = "PATH")]
    pub path: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl OutOptions {
    pub fn destination(&self) -> Result<Destination, Failure> {
        Destination::new(&self.path, self.force)
    }

    pub fn shared(&self, ranks: &Ranks) -> Result<Destination, Failure> {
        Destination::shared(&self.path, self.force, ranks)
    }
}

pub struct Destination {
    path: PathBuf,
    force: bool,
    ranks: Ranks,
}

/// What a destination is filled through.
pub trait Sink: Write + Seek {}

impl<T: Write + Seek> Sink for T {}

impl Destination {
    /// Collective: a file that all ranks fill, and that only the first checks and writes.
    pub fn shared(path: impl AsRef<Path>, force: bool, ranks: &Ranks) -> Result<Self, Failure> {
        on_first(ranks, || Self::new(&path, force))?;
        Ok(Self { path: path.as_ref().to_owned(), force, ranks: ranks.clone() })
    }

    /// Checks, before any long work, that the file may be written.
    pub fn new(path: impl AsRef<Path>, force: bool) -> Result<Self, Failure> {
        let path = path.as_ref();
        let refusal =
            |reason: String| Failure::BadInput(format!("cannot write {}: {reason}", path.display()));
        Draft::new(path).map_err(|error| refusal(error.to_string()))?;
        if path.symlink_metadata().is_ok() && !force {
            return Err(refusal("it exists; --force replaces it".to_owned()));
        }
        Ok(Self { path: path.to_owned(), force, ranks: Ranks::alone() })
    }

    /// Collective: refuses a result of at least so many bytes if its disk has no room for it.
    pub fn check_room(&self, needed: u128) -> Result<(), Failure> {
        let check = || {
            let disk = self.path.canonicalize().and_then(fs4::statvfs).or_else(|_| {
                std::path::absolute(&self.path).and_then(|path| fs4::statvfs(path.with_file_name(".")))
            });
            // Some file systems do not tell.
            match disk.ok().filter(|disk| disk.total_space() > 0).map(|disk| disk.available_space()) {
                Some(free) if needed > free.into() => Err(Failure::BadInput(format!(
                    "cannot write {}: the result needs {}, but its disk has only {} free",
                    self.path.display(),
                    bytes(needed as u64),
                    bytes(free)
                ))),
                _ => Ok(()),
            }
        };
        on_first(&self.ranks, check).map(drop)
    }

    /// Every rank calls `fill`.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Sink) -> io::Result<()>) -> Result<(), Failure> {
        let failure = |source| Failure::Write { path: self.path.clone(), source };
        let mut draft = on_first(&self.ranks, || Draft::new(&self.path).map_err(failure))?;
        // After a failure in here, the other ranks may be anywhere in `fill`, so they cannot be told.
        match &mut draft {
            Some(draft) => fill(draft),
            None => fill(&mut io::empty()),
        }
        .map_err(failure)?;
        on_first(&self.ranks, || draft.map_or(Ok(()), |draft| draft.keep(self.force)).map_err(failure))
            .map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("result");
        std::fs::write(&path, "old").unwrap();
        let failure = Destination::new(&path, true).unwrap().write(|file| {
            file.write_all(b"half")?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(failure.unwrap_err().status(), 1);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_result_larger_than_its_disk_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let destination = Destination::new(folder.path().join("result"), false).unwrap();
        destination.check_room(1).unwrap();
        assert!(destination.check_room(1 << 62).unwrap_err().to_string().contains("its disk has only"));
    }

    #[test]
    fn a_file_that_appears_meanwhile_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("result");
        let destination = Destination::new(&path, false).unwrap();
        std::fs::write(&path, "theirs").unwrap();
        assert!(destination.write(|file| file.write_all(b"ours")).is_err());
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "theirs");
    }
}
