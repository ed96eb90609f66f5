//! Writing results and checkpoints.

use super::arrays::{basis_files, npy, npy_header};
use super::relay::{FirstOnly, collect};
use super::{FORMAT, HEADER, Header, INTERACTION, Stamp, VERSION, VectorHeader, vector_name};
use crate::basis::Basis;
use crate::bridge::Bridge;
use crate::solution::RunRecord;
use crate::{Backend, Error, Level, Precision, Problem, Solution, wave::Wave};
use bytemuck::cast_slice;
use deuteron_krylov::Vectors;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;
use std::sync::Arc;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// The vectors of a file: some at rest, and then the first few of a set that is in use.
pub(crate) struct Source<'a> {
    pub waves: Vec<&'a Wave>,
    pub live: Option<Live<'a>>,
}

pub(crate) struct Live<'a> {
    pub basis: &'a Arc<Basis>,
    pub class: usize,
    pub precision: Precision,
    pub vectors: &'a mut dyn Vectors,
    pub count: usize,
}

/// How a vector will be stored.
#[derive(Clone)]
struct Planned {
    basis: Arc<Basis>,
    class: usize,
    precision: Precision,
}

impl Solution {
    /// Writes the levels, wave functions, interaction and settings as a NumPy `.npz` archive. With several ranks
    /// all must call it, and only the first one's writer is used.
    pub fn write(&self, writer: impl Write + Seek) -> io::Result<()> {
        let source = Source { waves: self.waves.iter().collect(), live: None };
        write(
            || Ok(writer),
            &self.problem,
            &self.run,
            Some(&self.levels),
            source,
            |mut writer| writer.flush(),
        )
    }
}

/// Writes aside and renames, so that the last checkpoint survives a kill or a full disk.
pub(crate) fn write_checkpoint(
    path: &Path,
    problem: &Problem,
    run: &RunRecord,
    source: Source<'_>,
) -> Result<(), Error> {
    let mut aside = path.as_os_str().to_owned();
    aside.push(".partial");
    let run = RunRecord { converged: false, ..run.clone() };
    let finish = |file: File| file.sync_all().and_then(|()| fs::rename(&aside, path));
    write(|| File::create(&aside), problem, &run, None, source, finish).map_err(|source| {
        let _ = fs::remove_file(&aside);
        Error::Write { path: path.to_owned(), source }
    })
}

/// A result has its vectors unfolded, and a checkpoint as they are.
fn write<W: Write + Seek>(
    open: impl FnOnce() -> io::Result<W>,
    problem: &Problem,
    run: &RunRecord,
    levels: Option<&[Level]>,
    mut source: Source<'_>,
    finish: impl FnOnce(W) -> io::Result<()>,
) -> io::Result<()> {
    let mut vectors: Vec<Planned> = vec![];
    for wave in &source.waves {
        let basis = match vectors.iter().find(|other| other.basis.fock == wave.basis.fock) {
            Some(other) => other.basis.clone(),
            None if levels.is_none() || !wave.basis.form.folded => wave.basis.clone(),
            None => {
                Arc::new(wave.basis.unfolded(&wave.basis.fock, wave.basis.shape).map_err(io::Error::other)?)
            }
        };
        vectors.push(Planned { basis, class: wave.class, precision: wave.vector.precision() });
    }
    if let Some(Live { basis, class, precision, count, .. }) = source.live {
        vectors.extend(vec![Planned { basis: basis.clone(), class, precision }; count]);
    }

    let (ranks, options) = (&vectors[0].basis.form.ranks, SimpleFileOptions::default());
    let options = options.compression_method(CompressionMethod::Stored).large_file(true);
    let mut archive = FirstOnly::new(ranks, || Ok(ZipWriter::new(BufWriter::new(open()?))));
    archive.with(|archive| {
        small_files(problem, run, levels, &vectors)?.into_iter().try_for_each(|(name, bytes)| {
            archive.start_file(name, options)?;
            archive.write_all(&bytes)
        })
    });
    for (index, Planned { basis, precision, .. }) in vectors.iter().enumerate() {
        let (single, shape) = (*precision == Precision::Single, [basis.dimension]);
        archive.with(|archive| {
            archive.start_file(vector_name(index), options)?;
            archive.write_all(&if single { npy_header::<f32>(&shape) } else { npy_header::<f64>(&shape) }?)
        });
        let take = |values: &[f64]| {
            archive.with(|archive| match single {
                true => archive
                    .write_all(cast_slice(&values.iter().map(|&value| value as f32).collect::<Vec<_>>())),
                false => archive.write_all(cast_slice(values)),
            });
        };
        match (source.waves.get(index), &mut source.live) {
            (Some(wave), _) if wave.basis.form.folded != basis.form.folded => {
                let mut bridge =
                    Bridge::folding(&Backend::Cpu, &wave.basis, basis).map_err(io::Error::other)?;
                bridge.apply(&Bridge::folding_weights(wave.class), wave).map_err(io::Error::other)?;
                collect(basis, |first, staged| bridge.target().read(0, first, staged), take)
            }
            (Some(wave), _) => collect(basis, |first, staged| wave.vector.read(first, staged), take),
            (None, Some(live)) => collect(
                basis,
                |first, staged| live.vectors.read(index - source.waves.len(), first, staged),
                take,
            ),
            (None, None) => Ok(()),
        }?;
    }
    archive.close(ranks, |archive| finish(archive.finish()?.into_inner()?))
}

/// The names and contents of all but the vectors.
fn small_files(
    problem: &Problem,
    run: &RunRecord,
    levels: Option<&[Level]>,
    vectors: &[Planned],
) -> io::Result<Vec<(String, Vec<u8>)>> {
    let describe = |Planned { basis, class, precision }: &Planned| VectorHeader {
        parity: basis.fock.parity(),
        shape: basis.shape,
        single_precision: *precision == Precision::Single,
        folded: basis.form.folded.then_some(*class),
    };
    let header = Header {
        stamp: Stamp { format: FORMAT.to_owned(), format_version: VERSION },
        program_version: env!("CARGO_PKG_VERSION").to_owned(),
        nucleus: problem.nucleus().to_string(),
        interaction: problem.interaction().name().to_owned(),
        settings: problem.settings.clone(),
        run: run.clone(),
        levels: levels.map(<[Level]>::to_vec),
        vectors: vectors.iter().map(describe).collect(),
    };
    let mut files = vec![
        (HEADER.to_owned(), serde_json::to_vec_pretty(&header)?),
        (INTERACTION.to_owned(), problem.interaction().to_snt().into_bytes()),
    ];
    if let Some(levels) = levels {
        let integers =
            |field: fn(&Level) -> i32| npy(&[levels.len()], &levels.iter().map(field).collect::<Vec<_>>());
        files.push((
            "energy.npy".to_owned(),
            npy(&[levels.len()], &levels.iter().map(|level| level.energy).collect::<Vec<_>>())?,
        ));
        files.push(("two_j.npy".to_owned(), integers(|level| level.two_j as i32)?));
        files.push(("parity.npy".to_owned(), integers(|level| level.parity.sign())?));
    }
    for block in &problem.blocks {
        if let Some(vector) = vectors.iter().find(|vector| vector.basis.fock.parity() == block.parity) {
            files.extend(basis_files(&vector.basis)?);
        }
    }
    Ok(files)
}
