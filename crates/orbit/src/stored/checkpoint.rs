//! A run between two launches. Markers in flight are stored with all their bits, so it goes on unchanged.

use super::markers::{numbers, put_end_states};
use super::{Reader, put, stamped};
use crate::ledger::Ledger;
use crate::record::Record;
use crate::{Case, EndState, Error, Problem, Result};
use bytemuck::{Zeroable, bytes_of, cast_slice};
use deuteron_tally::Tally;
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

const FORMAT: &str = "deuteron orbit checkpoint";

pub struct Checkpoint {
    /// Of the markers before the batch; its heating includes the batch's.
    pub ledger: Box<Ledger>,
    pub end_states: Vec<EndState>,
    pub batch: Vec<Record>,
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

impl Checkpoint {
    pub fn new() -> Self {
        Self { ledger: Box::new(Ledger::zeroed()), end_states: vec![], batch: vec![] }
    }

    fn checksum(&self, tally: &Tally) -> Vec<u8> {
        let mut ends = Sha256::new();
        self.end_states.iter().for_each(|marker| ends.update(cast_slice(&numbers(marker))));
        hash(&[&ends.finalize(), bytes_of(&*self.ledger), cast_slice(&self.batch), cast_slice(tally.words())])
    }

    pub fn save(&self, path: &Path, problem: &Problem, tally: &Tally) -> Result<()> {
        let mut file = stamped(FORMAT);
        file.create_dataset("case").with_vlen_strings(&[&problem.case.to_toml()]);
        let mut group = file.create_group("state");
        put(&mut group, "inputs_hash", &inputs_hash(problem), "");
        put(&mut group, "checksum", &self.checksum(tally), "");
        put::<u64>(&mut group, "ledger", cast_slice(bytes_of(&*self.ledger)), "");
        put::<u64>(&mut group, "batch", cast_slice(&self.batch), "");
        put(&mut group, "tally", tally.words(), "");
        file.add_group(group.finish());
        put_end_states(&mut file, &self.end_states);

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

    /// With the end states of the first `end_states` markers, as far as they have ended.
    pub fn load(path: &Path, problem: &Problem, end_states: u64) -> Result<(Self, Tally)> {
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
        let batch = bytemuck::pod_collect_to_vec(&file.all::<u64>("state/batch")?);
        let mut state = Self {
            ledger: Box::new(bytemuck::pod_read_unaligned(cast_slice(&ledger))),
            end_states: file.end_states()?,
            batch,
        };
        if file.all::<u8>("state/checksum")? != state.checksum(&tally) {
            return Err(file.damaged("state", "its checksum is wrong"));
        }
        let wanted = end_states.min(state.ledger.markers()) as usize;
        if state.end_states.len() < wanted {
            return refusal(
                "the checkpoint lacks end states that are now asked for: resume with the earlier options",
            );
        }
        state.end_states.truncate(wanted);
        Ok((state, tally))
    }
}
