//! Writing results and checkpoints.

use super::arrays::{basis_files, npy, npy_header};
use super::{FORMAT, HEADER, Header, INTERACTION, Stamp, VERSION, VectorHeader, vector_name};
use crate::basis::Basis;
use crate::solution::RunRecord;
use crate::{Error, Level, Precision, Problem, Solution, wave::Wave};
use bytemuck::cast_slice;
use deuteron_krylov::{Vectors, in_stages};
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// The vectors of a file: some at rest, and then the first few of a set that is in use.
pub(crate) struct Source<'a> {
    pub waves: Vec<&'a Wave>,
    pub live: Option<(&'a Basis, Precision, &'a mut dyn Vectors, usize)>,
}

impl Solution {
    /// Writes the levels, wave functions, interaction and settings as a NumPy `.npz` archive.
    pub fn write(&self, writer: impl Write + Seek) -> io::Result<()> {
        write(
            writer,
            &self.problem,
            &self.run,
            Some(&self.levels),
            Source { waves: self.waves.iter().collect(), live: None },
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
    let written = File::create(&aside).and_then(|mut file| {
        write(&mut file, problem, &run, None, source)?;
        file.sync_all()?;
        fs::rename(&aside, path)
    });
    written.map_err(|source| {
        let _ = fs::remove_file(&aside);
        Error::Write { path: path.to_owned(), source }
    })
}

fn write(
    writer: impl Write + Seek,
    problem: &Problem,
    run: &RunRecord,
    levels: Option<&[Level]>,
    mut source: Source<'_>,
) -> io::Result<()> {
    let mut vectors: Vec<(&Basis, Precision)> =
        source.waves.iter().map(|wave| (&*wave.basis, wave.vector.precision())).collect();
    if let Some((basis, precision, _, count)) = source.live {
        vectors.extend(vec![(basis, precision); count]);
    }
    let describe = |&(basis, precision): &(&Basis, Precision)| VectorHeader {
        parity: basis.fock.parity(),
        shape: basis.shape,
        single_precision: precision == Precision::Single,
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
        if let Some((basis, _)) = vectors.iter().find(|(basis, _)| basis.fock.parity() == block.parity) {
            files.extend(basis_files(basis)?);
        }
    }

    let mut archive = ZipWriter::new(BufWriter::new(writer));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    for (name, bytes) in files {
        archive.start_file(name, options)?;
        archive.write_all(&bytes)?;
    }
    for (index, &(basis, precision)) in vectors.iter().enumerate() {
        let single = precision == Precision::Single;
        archive.start_file(vector_name(index), options)?;
        archive.write_all(&if single {
            npy_header::<f32>(&[basis.dimension])
        } else {
            npy_header::<f64>(&[basis.dimension])
        }?)?;
        in_stages(basis.dimension, |first, staged| {
            match (index.checked_sub(source.waves.len()), &mut source.live) {
                (Some(vector), Some((_, _, vectors, _))) => vectors.read(vector, first, staged),
                _ => source.waves[index].vector.read(first, staged),
            }
            .map_err(io::Error::other)?;
            match single {
                true => archive
                    .write_all(cast_slice(&staged.iter().map(|&value| value as f32).collect::<Vec<_>>())),
                false => archive.write_all(cast_slice(staged)),
            }
        })?;
    }
    archive.finish()?.flush()
}
