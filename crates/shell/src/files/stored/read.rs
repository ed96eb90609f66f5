//! Reading results and checkpoints. Nothing in them is trusted before it is checked.

use super::archive::Reader;
use super::header::{CHECKPOINT, Header, Number, RESULT, Sides, Stamp, VERSION, VectorHeader};
use super::relay::{FirstOnly, distribute};
use super::{HEADER, INTERACTION, coupled, vector_name};
use crate::basis::agreement::check_same;
use crate::basis::coupled::CoupledBasis;
use crate::basis::{BasisSpec, Shared};
use crate::states::solution::{RunRecord, SearchRecord, ground_energy};
use crate::states::wave_function::WaveFunction;
use crate::{Analyzer, Error, Interaction, Level, Parity, Problem, Result, Solution};
use bytemuck::cast_slice_mut;
use deuteron_krylov::Storage;
use deuteron_runtime::Ranks;
use deuteron_support::{parallel, text::quoted};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Threads that read vectors at once. Each stages 8 MB.
const MOST_READERS: usize = 10;
/// Few states have the highest J, so a file of those may be far smaller than its M-scheme basis. This bound only keeps
/// the counts of that basis in range.
const MOST_STATES_PER_BYTE: u128 = 1 << 28;
const LARGEST_HEADER_MIB: u64 = 256;
/// No element, however scaled, gives an energy as large.
const LARGEST_ENERGY: f64 = 1e20;

/// An open file whose header has been read.
pub(crate) struct Stored {
    pub(super) path: PathBuf,
    pub(super) archive: Reader,
    pub problem: Problem,
    pub run: RunRecord,
    /// None in a checkpoint.
    pub levels: Vec<Level>,
    pub(super) vectors: Vec<VectorHeader>,
    sides: Vec<Sides>,
    /// Whether it is of version 1, and its vectors descend from random ones.
    is_old_search: bool,
    pub(super) ranks: Ranks,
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
    /// Whether the run was asked to [keep spurious states](crate::Solver::keep_spurious).
    pub keeps_spurious: bool,
}

impl Solution {
    /// All but its wave functions.
    pub fn spectrum(&self) -> Spectrum {
        let Self { problem, levels, run, .. } = self;
        Spectrum {
            problem: problem.clone(),
            levels: levels.clone(),
            converged: run.converged,
            keeps_spurious: run.keeps_spurious,
        }
    }
}

impl Spectrum {
    /// Reads that much of a result, which is instant at any size.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let Stored { problem, levels, run, .. } = Stored::open_result(path.as_ref(), &Ranks::alone())?;
        Ok(Self { problem, levels, converged: run.converged, keeps_spurious: run.keeps_spurious })
    }

    /// As in [`Solution::ground_energy`].
    pub fn ground_energy(&self) -> f64 {
        ground_energy(&self.levels)
    }
}

impl Problem {
    /// That of a result or a checkpoint.
    pub fn stored(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Stored::open(path.as_ref(), &Ranks::alone())?.problem)
    }
}

/// Whether this file is a checkpoint whose header is whole.
pub fn is_checkpoint(path: &Path) -> bool {
    Stored::open(path, &Ranks::alone()).is_ok_and(|stored| stored.levels.is_empty())
}

impl Solution {
    /// Reads what [`write`](Self::write) wrote, within the default memory of [`Analyzer::load`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Analyzer::new().load(path)
    }
}

impl Analyzer {
    /// Reads a result. Wave functions beyond their share of [`memory`](Self::memory) go to a temporary file.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Solution> {
        let mut stored = Stored::open_result(path.as_ref(), &self.ranks)?;
        let waves = stored.waves(&self.storage(&stored.problem, &self.ranks)?)?;
        Ok(Solution { problem: stored.problem, levels: stored.levels, waves, run: stored.run })
    }
}

pub(super) fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::file(path, None, format!("it is damaged, or no shell-model result or checkpoint ({cause})"))
}

impl Stored {
    /// Every rank reads the header, and the first will read the vectors for all.
    pub fn open(path: &Path, ranks: &Ranks) -> Result<Self> {
        let file = File::open(path).map_err(|source| Error::Read { path: path.to_owned(), source })?;
        let mut archive = Reader::new(file).map_err(|error| damaged(path, error))?;
        // An interaction that was made in memory is embedded at any size.
        let [header, interaction] = [(HEADER, LARGEST_HEADER_MIB), (INTERACTION, (archive.bytes >> 20) + 1)]
            .map(|(name, most_mib)| archive.text(name, most_mib).map_err(|error| damaged(path, error)));
        let header = header?;
        check_same(ranks, &format!("its copy of {}", path.display()), || {
            (&header, interaction.as_ref().ok())
        })?;

        let Stamp { format, format_version, program } =
            serde_json::from_str(&header).map_err(|error| damaged(path, error))?;
        if ![RESULT, CHECKPOINT].contains(&format.as_str()) {
            return Err(damaged(path, format_args!("its format is {}", quoted(&format))));
        }
        if format_version > VERSION {
            let found = format!("it has format version {format_version}, from {}", quoted(&program));
            return Err(Error::file(
                path,
                None,
                format!("{found}, and this Deuteron reads up to {VERSION}: use a newer one"),
            ));
        }
        let Header {
            nucleus,
            interaction: name,
            interaction_files,
            settings,
            mut run,
            levels,
            vectors,
            sides,
            ..
        } = serde_json::from_str(&header).map_err(|error| damaged(path, error))?;
        let problem = Interaction::from_stored(&name, &interaction?, interaction_files.map(Into::into))
            .and_then(|interaction| Problem::with_settings(nucleus.parse()?, interaction, settings.into()))
            .map_err(|error| damaged(path, error))?;
        let levels = levels.into_iter().map(|level| level.into_level(problem.beta_cm())).collect();
        run.precision = run.precision.or(vectors.first().map(|vector| vector.precision));
        let stored = Self {
            path: path.to_owned(),
            archive,
            problem,
            is_old_search: format == CHECKPOINT && run.had_start == Some(false),
            run: run.try_into().map_err(|error| damaged(path, error))?,
            sides,
            levels,
            vectors,
            ranks: ranks.clone(),
        };
        match stored.is_consistent(format == RESULT) {
            true => Ok(stored),
            false => Err(damaged(path, "its levels, vectors and problem do not match")),
        }
    }

    fn open_result(path: &Path, ranks: &Ranks) -> Result<Self> {
        Some(Self::open(path, ranks)?)
            .filter(|stored| !stored.levels.is_empty())
            .ok_or_else(|| Error::file(path, None, "it is a checkpoint, not a result: resume the run first"))
    }

    fn is_consistent(&self, is_result: bool) -> bool {
        let two_m = self.problem.two_m().unsigned_abs();
        let orbits = self.problem.interaction().space().orbits();
        let is_level = |(level, vector): (&Level, &VectorHeader)| {
            level.parity == vector.parity.0
                && vector.folded.is_none()
                && vector.two_j.is_none_or(|two_j| two_j == level.two_j)
                && (two_m..1 << 15).contains(&level.two_j)
                && level.two_j % 2 == two_m % 2
                && level.two_t < Some(1 << 15)
                && [level.energy, level.centre_of_mass.unwrap_or(0.0)]
                    .iter()
                    .all(|x| x.abs() < LARGEST_ENERGY)
                && [0, orbits.len()].contains(&level.occupations.len())
        };
        let is_vector = |vector: &VectorHeader| {
            vector.folded.is_none_or(|class| class < 6 && two_m == 0)
                && vector.two_j.is_some() == self.vectors[0].two_j.is_some()
                && vector.two_j.is_none_or(|two_j| (two_m..1 << 15).contains(&two_j))
                && self.problem.dimensions().any(|(parity, _)| parity == vector.parity.0)
        };
        !(is_result && self.vectors.is_empty())
            && self.levels.len() == if is_result { self.vectors.len() } else { 0 }
            && self.vectors.iter().all(is_vector)
            && self.levels.iter().zip(&self.vectors).all(is_level)
    }

    /// Refuses any but this very problem.
    pub fn check_problem(&self, problem: &Problem) -> Result<()> {
        match self.problem.difference(problem) {
            Some(what) => Err(Error::file(
                &self.path,
                None,
                format!(
                    "it belongs to another problem: its {what} differs; what is not given is taken from it"
                ),
            )),
            None => Ok(()),
        }
    }

    /// Which of its `waves` come from searches of their own.
    pub fn searches(&self, waves: &[WaveFunction]) -> Vec<SearchRecord> {
        let old = waves.iter().filter(|_| self.is_old_search);
        let old = old.map(|wave| SearchRecord {
            two_j: wave.basis.two_j,
            parity: wave.basis.parity(),
            complete_to: None,
        });
        self.run.searches.iter().copied().chain(old).collect()
    }

    /// That of one parity, unless the file has under a byte for so many of its basis states.
    pub(super) fn spec(&self, parity: Parity, states_per_byte: u128) -> io::Result<&BasisSpec> {
        let most = u128::from(self.archive.bytes) * states_per_byte;
        let block =
            self.problem.blocks.iter().find(|block| block.parity == parity && block.dimension <= most);
        Ok(&block.ok_or_else(|| io::Error::other("it is too short for its problem"))?.spec)
    }

    pub fn waves(&mut self, storage: &Storage) -> Result<Vec<WaveFunction>> {
        if self.vectors.first().is_some_and(|vector| vector.two_j.is_none()) {
            return self.coupled_from_m_scheme(storage);
        }
        let bases = self.bases().map_err(|error| damaged(&self.path, error))?;
        let read = |index: usize| {
            let mut vector = storage.allocate(bases[index].length(), self.vectors[index].precision.into())?;
            self.read_vector(index, |file| {
                distribute(
                    &*bases[index],
                    |staged| file.with(|file| file.fill(staged)),
                    |first, staged| vector.write(first, staged),
                )
            })?;
            Ok(WaveFunction { basis: bases[index].clone(), vector: Arc::new(vector) })
        };
        // Ranks must take the vectors in one order.
        let count = bases.len();
        if self.ranks.count() > 1 {
            return (0..count).map(read).collect();
        }
        let share = count.div_ceil(MOST_READERS).max(1);
        let shares = parallel::map((0..count).step_by(share), |first| {
            Vec::from_iter((first..count.min(first + share)).map(read))
        });
        shares.into_iter().flatten().collect()
    }

    /// That of each coupled vector.
    fn bases(&self) -> io::Result<Vec<Arc<CoupledBasis>>> {
        let mut bases: Vec<Arc<CoupledBasis>> = vec![];
        let mut distinct: Vec<Arc<CoupledBasis>> = vec![];
        let mut bytes = 0;
        for VectorHeader { parity, two_j, .. } in &self.vectors {
            let two_j = two_j.unwrap_or_default();
            let alike = distinct.iter().filter(|basis| basis.parity() == parity.0);
            let basis = match alike.min_by_key(|basis| basis.two_j != two_j) {
                Some(basis) if basis.two_j == two_j => basis.clone(),
                other => {
                    let sides = self.sides.iter().find(|sides| sides.parity.0 == parity.0);
                    let sides =
                        sides.ok_or_else(|| io::Error::other("it does not say what its sides are"))?;
                    let space = match other {
                        Some(other) => other.space.clone(),
                        None => coupled::read(
                            &mut self.archive.clone(),
                            sides,
                            self.spec(parity.0, MOST_STATES_PER_BYTE)?,
                            &self.ranks,
                        )?,
                    };
                    distinct.push(CoupledBasis::new(&space, two_j));
                    distinct[distinct.len() - 1].clone()
                }
            };
            bytes += 4 * basis.dimension as u128;
            if basis.dimension == 0 || bytes > self.archive.bytes.into() {
                return Err(io::Error::other("its vectors do not fit its problem"));
            }
            bases.push(basis);
        }
        Ok(bases)
    }

    /// Collective: lets `take` read all of a vector from the first rank's file, and checks it.
    pub(super) fn read_vector(
        &self,
        index: usize,
        take: impl FnOnce(&mut FirstOnly<Numbers<'_>>) -> Result<()>,
    ) -> Result<()> {
        let name = vector_name(index);
        let mut archive = self.archive.clone();
        let mut file = FirstOnly::new(&self.ranks, || {
            Ok(Numbers {
                bytes: BufReader::new(Box::new(archive.numbers(&name)?)),
                kind: self.vectors[index].precision,
                squares: 0.0,
            })
        });
        take(&mut file)?;
        // Reading past the end verifies the checksum. The vectors of a checkpoint are only guesses, of any length.
        let is_whole =
            |squares: f64| if self.levels.is_empty() { squares < 1e6 } else { (squares - 1.0).abs() < 1e-2 };
        file.close(&self.ranks, |mut file| match file.bytes.read(&mut [0])? == 0 && is_whole(file.squares) {
            true => Ok(()),
            false => Err(io::Error::other(format!("{name} does not match its basis"))),
        })
        .map_err(|error| damaged(&self.path, error))
    }
}

/// A stored vector, and the sum of the squares that have been read of it.
pub(super) struct Numbers<'a> {
    bytes: BufReader<Box<dyn Read + 'a>>,
    kind: Number,
    squares: f64,
}

impl Numbers<'_> {
    pub fn fill(&mut self, values: &mut [f64]) -> io::Result<()> {
        if self.kind == Number::F32 {
            let mut narrow = vec![0f32; values.len()];
            self.bytes.read_exact(cast_slice_mut(&mut narrow))?;
            values.iter_mut().zip(narrow).for_each(|(wide, narrow)| *wide = narrow.into());
        } else {
            self.bytes.read_exact(cast_slice_mut(values))?;
        }
        self.squares += values.iter().map(|value| value * value).sum::<f64>();
        Ok(())
    }

    pub fn next(&mut self) -> io::Result<f64> {
        let mut value = [0.0];
        self.fill(&mut value).map(|()| value[0])
    }
}
