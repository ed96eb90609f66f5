//! Reading results and checkpoints. Nothing in them is trusted before it is checked.

use super::arrays::{basis_files, npy_header};
use super::relay::{FirstOnly, distribute};
use super::{FORMAT, HEADER, Header, INTERACTION, Stamp, VERSION, vector_name};
use crate::agreement::check_same;
use crate::basis::{Basis, EVEN_J, Form};
use crate::{Analyzer, Error, Interaction, Level, Precision, Problem, Solution, wave::Wave};
use bytemuck::cast_slice_mut;
use deuteron_krylov::{Storage, StoredVector};
use deuteron_runtime::Ranks;
use serde::Deserialize;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use zip::ZipArchive;

const LARGEST_TEXT: u64 = 256 << 20;

/// An open file whose header has been read.
pub(crate) struct Stored {
    path: PathBuf,
    archive: ZipArchive<BufReader<File>>,
    bytes: u64,
    header: Header,
    problem: Problem,
    ranks: Ranks,
}

/// A result without its wave functions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Spectrum {
    /// What was solved.
    pub problem: Problem,
    /// As in [`Solution::levels`].
    pub levels: Vec<Level>,
    /// As in [`Solution::converged`].
    pub converged: bool,
}

impl Spectrum {
    /// Reads that much of a result, which is instant at any size.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let stored = Stored::open(path.as_ref(), &Ranks::alone())?;
        Ok(Self { levels: stored.levels()?, converged: stored.header.run.converged, problem: stored.problem })
    }
}

impl Solution {
    /// Reads what [`write`](Self::write) wrote, within the default memory of [`Analyzer::load`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Analyzer::new().load(path)
    }
}

impl Analyzer {
    /// Reads a result. Wave functions beyond their share of [`memory`](Self::memory) go to a temporary file.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Solution, Error> {
        let mut stored = Stored::open(path.as_ref(), &self.ranks)?;
        let levels = stored.levels()?;
        let waves = stored.waves(&mut self.storage(&stored.problem, &self.ranks)?)?;
        Ok(Solution { problem: stored.problem, levels, waves, run: stored.header.run })
    }
}

fn unusable(path: &Path, reason: impl ToString) -> Error {
    Error::Stored { path: path.to_owned(), reason: reason.to_string() }
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    unusable(path, format!("it is damaged, or not a shell-model result or checkpoint ({cause})"))
}

/// A member of at most `limit` bytes. Reading to its end verifies its checksum.
fn member(archive: &mut ZipArchive<BufReader<File>>, name: &str, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![];
    archive.by_name(name)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(io::Error::other(format!("{name} is too long"))) } else { Ok(bytes) }
}

impl Stored {
    /// Every rank reads the header, and the first will read the vectors for all.
    pub fn open(path: &Path, ranks: &Ranks) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Stamped {
            stamp: Stamp,
        }
        let unreadable = |source| Error::Read { path: path.to_owned(), source };
        let file = File::open(path).map_err(unreadable)?;
        let bytes = file.metadata().map_err(unreadable)?.len();
        let mut archive = ZipArchive::new(BufReader::new(file)).map_err(|error| damaged(path, error))?;
        let [header, interaction] = [HEADER, INTERACTION]
            .map(|name| member(&mut archive, name, LARGEST_TEXT).map_err(|error| damaged(path, error)));
        let header = header?;
        check_same(ranks, &format!("its copy of {}", path.display()), || {
            (&header, interaction.as_ref().ok())
        })?;
        let Stamped { stamp } = serde_json::from_slice(&header).map_err(|error| damaged(path, error))?;
        if stamp.format != FORMAT || stamp.format_version != VERSION {
            let found = format!("it has format {:?}, version {}", stamp.format, stamp.format_version);
            return Err(unusable(
                path,
                format!("{found}, and this program reads {FORMAT:?} up to version {VERSION}"),
            ));
        }
        let header: Header = serde_json::from_slice(&header).map_err(|error| damaged(path, error))?;
        let problem = Interaction::parse_snt(&header.interaction, &String::from_utf8_lossy(&interaction?))
            .and_then(|interaction| {
                Problem::with_settings(header.nucleus.parse()?, interaction, header.settings.clone())
            })
            .map_err(|error| damaged(path, error))?;
        Ok(Self { path: path.to_owned(), archive, bytes, header, problem, ranks: ranks.clone() })
    }

    fn levels(&self) -> Result<Vec<Level>, Error> {
        let Some(levels) = &self.header.levels else {
            return Err(unusable(&self.path, "it is a checkpoint, not a result: resume the run first"));
        };
        let two_m = self.problem.two_m().unsigned_abs();
        let fits = |(level, vector): (&Level, &super::VectorHeader)| {
            level.parity == vector.parity
                && vector.folded.is_none()
                && (two_m..1 << 15).contains(&level.two_j)
                && level.two_j % 2 == two_m % 2
        };
        match !levels.is_empty()
            && levels.len() == self.header.vectors.len()
            && levels.iter().zip(&self.header.vectors).all(fits)
        {
            true => Ok(levels.clone()),
            false => Err(damaged(&self.path, "its levels do not match its vectors")),
        }
    }

    pub fn lift(&self) -> Option<f64> {
        self.header.run.lift.filter(|lift| (1.0..1e6).contains(lift))
    }

    pub fn had_start(&self) -> bool {
        self.header.run.had_start
    }

    /// The class of symmetry of the first vector of a parity, if it has any.
    pub fn class_of(&self, parity: crate::Parity) -> Option<usize> {
        let first = self.header.vectors.iter().find(|vector| vector.parity == parity)?;
        Some(first.folded.unwrap_or(EVEN_J))
    }

    /// The vectors, provided that they belong to this very problem.
    pub fn waves_of(mut self, problem: &Problem, storage: &mut Storage) -> Result<Vec<Wave>, Error> {
        match self.problem.difference(problem) {
            Some(what) => {
                Err(unusable(&self.path, format!("it belongs to another problem: its {what} differs")))
            }
            None => self.waves(storage),
        }
    }

    fn waves(&mut self, storage: &mut Storage) -> Result<Vec<Wave>, Error> {
        let mut waves: Vec<Wave> = vec![];
        for (index, header) in self.header.vectors.clone().into_iter().enumerate() {
            let basis = match waves.iter().find(|wave| wave.basis.fock.parity() == header.parity) {
                Some(wave) => wave.basis.clone(),
                None => Arc::new(self.basis(header).map_err(|error| damaged(&self.path, error))?),
            };
            if basis.form.folded != header.folded.is_some() || header.folded >= Some(crate::basis::CLASSES) {
                return Err(damaged(&self.path, "its vectors do not match their basis"));
            }
            let mut vector = storage.allocate(
                basis.length(),
                if header.single_precision { Precision::Single } else { Precision::Double },
            )?;
            self.read_vector(index, &basis, &mut vector).map_err(|error| damaged(&self.path, error))?;
            waves.push(Wave { basis, class: header.folded.unwrap_or(EVEN_J), vector: Arc::new(vector) });
        }
        Ok(waves)
    }

    /// Rebuilds a basis, and checks that its order is the stored one.
    fn basis(&mut self, header: super::VectorHeader) -> io::Result<Basis> {
        let block = self
            .problem
            .blocks
            .iter()
            .find(|block| block.parity == header.parity && block.dimension <= u128::from(self.bytes / 2));
        let fock = &block.ok_or_else(|| io::Error::other("its vectors do not match its problem"))?.fock;
        let form = Form::new(header.folded.is_some(), &self.ranks);
        let basis = Basis::with_shape(fock, header.shape, &form).map_err(io::Error::other)?;
        for (name, expected) in basis_files(&basis)? {
            if member(&mut self.archive, &name, expected.len() as u64)? != expected {
                return Err(io::Error::other(format!("{name} does not match its problem")));
            }
        }
        Ok(basis)
    }

    fn read_vector(&mut self, index: usize, basis: &Basis, vector: &mut StoredVector) -> io::Result<()> {
        let (name, shape, single) =
            (vector_name(index), [basis.dimension], vector.precision() == Precision::Single);
        let expected = if single { npy_header::<f32>(&shape) } else { npy_header::<f64>(&shape) }?;
        let (archive, mut found) = (&mut self.archive, vec![0; expected.len()]);
        let mut file = FirstOnly::new(&self.ranks, || Ok(archive.by_name(&name)?));
        file.with(|file| file.read_exact(&mut found));
        let give = |staged: &mut [f64]| {
            file.with(|file| {
                if !single {
                    return file.read_exact(cast_slice_mut(staged));
                }
                let mut narrow = vec![0f32; staged.len()];
                file.read_exact(cast_slice_mut(&mut narrow))?;
                staged.iter_mut().zip(narrow).for_each(|(wide, narrow)| *wide = narrow.into());
                Ok(())
            });
        };
        distribute(basis, give, |first, staged| vector.write(first, staged))?;
        // Reading past the end verifies the checksum.
        file.close(&self.ranks, |mut file| match file.read(&mut [0])? == 0 && found == expected {
            true => Ok(()),
            false => Err(io::Error::other(format!("{name} has the wrong shape"))),
        })
    }
}
