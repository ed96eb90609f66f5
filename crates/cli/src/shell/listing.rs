//! Where the rows of a result go: to the screen, and to any CSV file.

use super::table::Table;
use crate::context::Context;
use crate::destination::Destination;
use crate::failure::Failure;
use crate::output::Output;
use clap::Args;
use serde_json::Value;
use std::path::PathBuf;

#[derive(Args)]
pub struct CsvOptions {
    /// Also write every row to this CSV file
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "out")]
    force: bool,
}

pub struct Listing {
    csv: Option<Destination>,
    output: Output,
}

impl CsvOptions {
    /// Collective: checks the file before the work.
    pub fn prepare(&self, Context { ranks, output, .. }: Context) -> Result<Listing, Failure> {
        let csv = self.out.as_ref().map(|path| Destination::shared(path, self.force, ranks)).transpose()?;
        Ok(Listing { csv, output })
    }
}

impl Listing {
    /// The rows join the document under `key`. They are printed even if they cannot be stored, and the reverse.
    pub fn deliver(self, mut document: Value, key: &str, table: Table, text: String) -> Result<(), Failure> {
        let stored = self.csv.map_or(Ok(()), |csv| csv.write(|file| table.write_csv(file)));
        if self.output.json {
            document[key] = table.into_objects();
        }
        stored.and(self.output.result(&document, text).map_err(Failure::from))
    }
}
