//! A run between two launches. Markers in flight are stored with all their bits, so it goes on unchanged.
//! Nothing in it tells how many ranks there were.

use super::markers::{numbers, put_end_states};
use super::{Format, Reader, put, stamped};
use crate::ledger::Ledger;
use crate::record::Record;
use crate::share::{Ended, Flying};
use crate::{Case, Error, Problem, Result};
use bytemuck::{Pod, bytes_of, cast_slice};
use deuteron_tally::Tally;
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

const FORMAT: Format = Format { name: "deuteron orbit checkpoint", version: 2 };

/// Every marker is in one of the three.
#[derive(Default)]
pub struct Checkpoint {
    pub ended: Ended,
    pub flying: Vec<Flying>,
    /// Ranges of the indices of markers that have not started.
    pub waiting: Vec<[u64; 2]>,
}

fn hash(parts: &[&[u8]]) -> Vec<u8> {
    parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize().to_vec()
}

/// Of what the case's files held.
fn inputs_hash(problem: &Problem) -> Vec<u8> {
    let tables = &problem.equilibrium().tables;
    let header = [tables.psi_axis, tables.psi_boundary, tables.sign];
    let arrays = [&header, tables.bounds.as_flattened(), &tables.psi, &tables.f, tables.wall.as_flattened()];
    hash(&[&hash(&arrays.map(cast_slice)), problem.source.digest()])
}

/// Equal for problems that give equal results.
pub fn fingerprint(problem: &Problem) -> Vec<u8> {
    hash(&[problem.case.essence().to_toml().as_bytes(), &inputs_hash(problem)])
}

fn checksum(ended: &Ended, lists: &[&[u8]], tally: &Tally) -> Vec<u8> {
    let mut ends = Sha256::new();
    ended.states.iter().for_each(|marker| ends.update(cast_slice(&numbers(marker))));
    hash(&[&[&ends.finalize()[..], bytes_of(&*ended.ledger)], lists, &[cast_slice(tally.words())]].concat())
}

/// Saves the parts of a [`Checkpoint`].
pub fn save(
    path: &Path,
    problem: &Problem,
    (ended, flying, waiting): (&Ended, &[Flying], &[[u64; 2]]),
    tally: &Tally,
) -> Result<()> {
    let lists: [&[u64]; 3] = [&ended.indices, cast_slice(flying), waiting.as_flattened()];
    let mut file = stamped(FORMAT);
    file.create_dataset("case").with_vlen_strings(&[&problem.case.to_toml()]);
    let mut group = file.create_group("state");
    put(&mut group, "inputs_hash", &inputs_hash(problem), "");
    put(&mut group, "checksum", &checksum(ended, &lists.map(cast_slice), tally), "");
    put::<u64>(&mut group, "ledger", cast_slice(bytes_of(&*ended.ledger)), "");
    for (name, list) in ["ended", "flying", "waiting"].into_iter().zip(lists) {
        put(&mut group, name, list, "");
    }
    put(&mut group, "tally", tally.words(), "");
    file.add_group(group.finish());
    put_end_states(&mut file, &ended.states);

    let write = || {
        let mut names = tempfile::Builder::new();
        let folder = path.parent().unwrap_or(Path::new("."));
        let draft =
            names.prefix(".deuteron-").suffix(".part").make_in(folder, |path| File::create_new(path))?;
        let mut writer = BufWriter::new(draft.as_file());
        file.finish_to(&mut writer).map_err(io::Error::other)?;
        writer.flush()?;
        drop(writer);
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::writing(path))
}

impl Reader<'_> {
    fn list<T: Pod>(&self, name: &str) -> Result<Vec<T>> {
        Ok(bytemuck::pod_collect_to_vec(&self.all::<u64>(name)?))
    }

    fn verify(&self, ended: &Ended, lists: &[&[u8]], tally: &Tally) -> Result<()> {
        let is_right = self.all::<u8>("state/checksum")? == checksum(ended, lists, tally);
        if is_right { Ok(()) } else { Err(self.damaged("state", "its checksum is wrong")) }
    }

    fn checkpoint(&self, mut ended: Ended, tally: &Tally) -> Result<Checkpoint> {
        ended.indices = self.list("state/ended")?;
        let (flying, waiting) = (self.list("state/flying")?, self.list("state/waiting")?);
        self.verify(&ended, &[cast_slice(&ended.indices), cast_slice(&flying), cast_slice(&waiting)], tally)?;
        Ok(Checkpoint { ended, flying, waiting })
    }

    /// In version 1 the first markers have ended, and one batch follows them.
    fn first_version(&self, mut ended: Ended, tally: &Tally, problem: &Problem) -> Result<Checkpoint> {
        let batch: Vec<Record> = self.list("state/batch")?;
        self.verify(&ended, &[cast_slice(&batch)], tally)?;
        ended.indices = (0..ended.states.len() as u64).collect();
        let indices = ended.ledger.markers()..ended.ledger.markers() + batch.len() as u64;
        let waiting = vec![[indices.end, problem.markers()]];
        let markers = indices.clone().zip(problem.records(indices)?).zip(batch);
        let flying = markers.map(|((index, start), record)| Flying { index, start, record }).collect();
        Ok(Checkpoint { ended, flying, waiting })
    }
}

impl Checkpoint {
    /// Before the first step.
    pub fn new(problem: &Problem) -> Self {
        Self { waiting: vec![[0, problem.markers()]], ..Self::default() }
    }

    /// With the end states of the first `kept` markers, as far as they have ended.
    pub fn load(path: &Path, problem: &Problem, kept: u64) -> Result<(Self, Tally)> {
        let file = Reader::open(path, FORMAT)?;
        let refusal = |reason: &str| Err(Error::file(path, None, reason));
        let case =
            Case::from_toml(&file.texts("case")?.concat()).map_err(|error| file.damaged("case", error))?;
        if case.essence() != problem.case.essence() {
            return refusal("the checkpoint is of another case");
        }
        if file.all::<u8>("state/inputs_hash")? != inputs_hash(problem) {
            return refusal("the checkpoint is of another case: the equilibrium or the markers have changed");
        }
        let mut tally = Tally::new(&problem.layout)?;
        let words = file.exactly("state/tally", tally.words().len())?;
        tally.words_mut().copy_from_slice(&words);
        let ledger: Vec<u64> = file.exactly("state/ledger", size_of::<Ledger>() / 8)?;
        let ledger = Box::new(bytemuck::pod_read_unaligned(cast_slice(&ledger)));
        let ended = Ended { ledger, indices: vec![], states: file.end_states()? };
        let mut state = match file.version {
            1 => file.first_version(ended, &tally, problem)?,
            _ => file.checkpoint(ended, &tally)?,
        };

        let Ended { indices, states, .. } = &mut state.ended;
        (*indices, *states) =
            indices.drain(..).zip(states.drain(..)).filter(|(index, _)| *index < kept).unzip();
        let flying = state.flying.iter().filter(|marker| marker.index < kept).count();
        let waiting: u64 =
            state.waiting.iter().map(|&[start, end]| end.min(kept).saturating_sub(start)).sum();
        if (indices.len() + flying) as u64 + waiting != kept {
            return refusal(
                "the checkpoint lacks end states that are now asked for: resume with the earlier options",
            );
        }
        Ok((state, tally))
    }
}
