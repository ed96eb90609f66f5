//! Writing results and checkpoints.

use super::archive::Writer;
use super::header::{CHECKPOINT, Header, RESULT, Sides, Sign, VERSION, VectorHeader};
use super::order::Order;
use super::relay::{FirstOnly, collect};
use super::{HEADER, INTERACTION, coupled, vector_name};
use crate::basis::coupled::{CoupledBasis, CoupledSpace};
use crate::basis::{Basis, COLUMNS, ROWS, Shared};
use crate::states::solution::RunRecord;
use crate::states::wave_function::WaveFunction;
use crate::{Error, Level, Precision, Problem, Result, Solution};
use deuteron_krylov::Vectors;
use deuteron_runtime::Ranks;
use deuteron_support::AtomicFile;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::sync::Arc;

/// The vectors of a file: some at rest, and then the first few of some sets that are in use.
pub(crate) struct Source<'a> {
    pub waves: Vec<&'a WaveFunction>,
    pub live: Vec<Live<'a>>,
}

pub(crate) struct Live<'a> {
    pub basis: Arc<CoupledBasis>,
    pub vectors: &'a mut dyn Vectors,
    pub count: usize,
}

/// All of a file but its vectors. A checkpoint has no levels.
struct Contents<'a> {
    problem: &'a Problem,
    run: &'a RunRecord,
    levels: &'a [Level],
    ranks: &'a Ranks,
}

impl Solution {
    /// [Writes](Self::write) a file, which replaces one at that path only once it is whole. With several ranks
    /// all must call it.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check_single("be stored")?;
        let (contents, source) = self.parts();
        contents.save(path.as_ref(), source)
    }

    /// Writes the levels, wave functions, interaction and settings as a NumPy `.npz` archive. With several ranks
    /// all must call it, and only the first one's writer is used.
    pub fn write(&self, writer: impl Write + Seek) -> io::Result<()> {
        self.check_single("be stored").map_err(io::Error::other)?;
        let (contents, source) = self.parts();
        contents.write(|| Ok(writer), source, |mut writer| writer.flush())
    }

    /// Saves its states as a checkpoint, from which a run that could not store its result is resumed in a few steps.
    /// With several ranks all must call it.
    pub fn save_checkpoint(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check_single("be stored")?;
        write_checkpoint(path.as_ref(), &self.problem, &self.run, self.ranks(), self.parts().1)
    }

    fn parts(&self) -> (Contents<'_>, Source<'_>) {
        let contents =
            Contents { problem: &self.problem, run: &self.run, levels: &self.levels, ranks: self.ranks() };
        (contents, Source { waves: self.waves.iter().collect(), live: vec![] })
    }
}

/// An upper bound on the bytes of a file beside its vectors, of which it has so many in these bases.
pub(crate) fn description_bytes<'a>(
    problem: &Problem,
    bases: impl Iterator<Item = (&'a Basis, &'a CoupledSpace)>,
    vectors: usize,
    is_m_scheme: bool,
) -> u128 {
    // A level's fields and occupations as text, and the records of its member.
    let each = 1000 + 40 * problem.interaction().space().orbits().len() as u128;
    let order = |(basis, space): (&Basis, &CoupledSpace)| match is_m_scheme {
        // The stored basis may be at a lower M than the product's, and not folded.
        true => {
            64 * basis.spec.modes.len().div_ceil(256).max(1)
                * (basis.determinants(ROWS) + basis.determinants(COLUMNS))
                + 160 * basis.sectors.len()
                + 8000
        }
        false => space
            .sides
            .iter()
            .map(|side| 4 * side.partitions.len() * (1 + side.all_orbits.len()) + 4000)
            .sum(),
    };
    (problem.interaction().stored_bytes() + bases.map(order).sum::<usize>()) as u128 + each * vectors as u128
}

/// The last checkpoint survives a kill or a full disk.
pub(crate) fn write_checkpoint(
    path: &Path,
    problem: &Problem,
    run: &RunRecord,
    ranks: &Ranks,
    source: Source<'_>,
) -> Result<()> {
    Contents { problem, run: &RunRecord { converged: false, ..run.clone() }, levels: &[], ranks }
        .save(path, source)
}

impl Source<'_> {
    fn bases(&self) -> impl Iterator<Item = &Arc<CoupledBasis>> {
        let live = self.live.iter().flat_map(|live| std::iter::repeat_n(&live.basis, live.count));
        self.waves.iter().map(|wave| &wave.basis).chain(live)
    }
}

impl Contents<'_> {
    fn save(&self, path: &Path, source: Source<'_>) -> Result<()> {
        self.write(|| AtomicFile::new(path), source, |aside| aside.keep(true))
            .map_err(|source| Error::Write { path: path.to_owned(), source })
    }

    fn write<W: Write + Seek>(
        &self,
        open: impl FnOnce() -> io::Result<W>,
        source: Source<'_>,
        finish: impl FnOnce(W) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut spaces: Vec<Arc<CoupledSpace>> = vec![];
        for basis in source.bases() {
            match spaces.iter().find(|space| space.spec.parity() == basis.parity()) {
                None => spaces.push(basis.space.clone()),
                Some(space) if space.shape == basis.space.shape && space.spec == basis.space.spec => {}
                Some(_) => {
                    return Err(io::Error::other("the states of several results cannot be stored as one"));
                }
            }
        }
        // A checkpoint is always coupled.
        let is_m_scheme = self.run.stores_m_scheme && !self.levels.is_empty();
        let m_schemes =
            spaces.iter().filter(|_| is_m_scheme).map(|space| space.m_scheme(self.problem.two_m()));
        let m_schemes = m_schemes.collect::<Result<Vec<_>>>().map_err(io::Error::other)?;
        let describe = |basis: &Arc<CoupledBasis>| VectorHeader {
            parity: Sign(basis.parity()),
            precision: self.run.precision.into(),
            two_j: (!is_m_scheme).then_some(basis.two_j),
            folded: None,
        };
        let mut archive = FirstOnly::new(self.ranks, || open().map(Writer::new));
        archive.with(|archive| {
            let coupled_spaces = spaces.iter().filter(|_| !is_m_scheme);
            self.describe(
                archive,
                source.bases().map(describe).collect(),
                coupled_spaces.clone().map(|space| coupled::sides(space)).collect(),
            )?;
            coupled_spaces.into_iter().try_for_each(|space| coupled::write(space, archive))?;
            m_schemes.iter().try_for_each(|basis| Order::of(basis).write(archive, basis.spec.parity()))
        });

        let mut index = 0;
        let mut store =
            |basis: &dyn Shared, read: &mut dyn FnMut(usize, &mut [f64]) -> deuteron_krylov::Result<()>| {
                let single = self.run.precision == Precision::Single;
                archive.with(|archive| match single {
                    true => archive.array::<f32>(&vector_name(index), &[basis.dimension()], &[]),
                    false => archive.array::<f64>(&vector_name(index), &[basis.dimension()], &[]),
                });
                index += 1;
                let take = |values: &[f64]| {
                    archive.with(|archive| match single {
                        true => archive.more(&Vec::from_iter(values.iter().map(|&value| value as f32))),
                        false => archive.more(values),
                    });
                };
                collect(basis, read, take).map_err(io::Error::other)
            };
        for wave in source.waves {
            match m_schemes.iter().find(|basis| basis.spec.parity() == wave.basis.parity()) {
                Some(basis) => {
                    let values = wave.in_m_scheme(basis).map_err(io::Error::other)?;
                    store(&**basis, &mut |first, staged| {
                        staged.copy_from_slice(&values[first..][..staged.len()]);
                        Ok(())
                    })?;
                }
                None => store(&*wave.basis, &mut |first, staged| wave.vector.read(first, staged))?,
            }
        }
        for Live { basis, vectors, count } in source.live {
            (0..count).try_for_each(|vector| {
                store(&*basis, &mut |first, staged| vectors.read(vector, first, staged))
            })?;
        }
        archive.close(self.ranks, |archive| finish(archive.finish()?))
    }

    fn describe(
        &self,
        archive: &mut Writer<impl Write + Seek>,
        vectors: Vec<VectorHeader>,
        sides: Vec<Sides>,
    ) -> io::Result<()> {
        let Self { problem, run, levels, .. } = *self;
        let (embedded, files) = problem.interaction().to_stored();
        let header = Header {
            format: if levels.is_empty() { CHECKPOINT } else { RESULT }.to_owned(),
            format_version: VERSION,
            program: concat!("deuteron ", env!("CARGO_PKG_VERSION")).to_owned(),
            nucleus: problem.nucleus().to_string(),
            interaction: problem.interaction().name().to_owned(),
            interaction_files: files.map(Into::into),
            settings: problem.into(),
            run: run.clone().into(),
            levels: levels.iter().map(Into::into).collect(),
            vectors,
            sides,
        };
        archive.member(HEADER, &serde_json::to_vec_pretty(&header)?)?;
        archive.member(INTERACTION, embedded.as_bytes())?;
        if !levels.is_empty() {
            let each = || levels.iter();
            let shape = [levels.len()];
            archive.array("energy.npy", &shape, &Vec::from_iter(each().map(|level| level.energy)))?;
            archive.array("two_j.npy", &shape, &Vec::from_iter(each().map(|level| level.two_j as i32)))?;
            archive.array("parity.npy", &shape, &Vec::from_iter(each().map(|level| level.parity.sign())))?;
        }
        Ok(())
    }
}
