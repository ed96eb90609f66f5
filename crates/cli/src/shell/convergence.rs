//! The table and the plot of a sequence of N_max.

use super::columns::{Columns, Shown::*};
use super::listing::write_table;
use super::picture::convergence::draw;
use crate::failure::Failure;
use crate::picture::format::Format;
use clap::Args;
use deuteron_runtime::Ranks;
use deuteron_shell::{Convergence, Problem, Table};
use deuteron_support::files::{Content, Destination};
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(next_help_heading = "A sequence of N_max")]
pub struct ConvergenceOptions {
    /// Write the levels at each N_max to this file: a NumPy array if it ends in .npy, else CSV
    #[arg(long, value_name = "PATH", requires = "nmax")]
    table: Option<PathBuf>,
    /// Draw them against N_max, as SVG or PNG
    #[arg(long, value_name = "PATH", requires = "nmax")]
    plot: Option<PathBuf>,
}

pub struct ConvergenceFiles {
    table: Option<Destination>,
    picture: Option<(Destination, Format)>,
}

impl ConvergenceOptions {
    /// Collective: claims the files, of which none may be among the `others` of the run.
    pub fn claim(&self, force: bool, others: &[&Path], ranks: &Ranks) -> Result<ConvergenceFiles, Failure> {
        let claim = |path, content| Destination::shared(path, force, content, others, ranks);
        let picture = |path| -> Result<_, Failure> {
            let format = Format::choose(None, path)?;
            Ok((claim(path, format.content())?, format))
        };
        Ok(ConvergenceFiles {
            table: self.table.as_deref().map(|path| claim(path, Content::TABLE)).transpose()?,
            picture: self.plot.as_deref().map(picture).transpose()?,
        })
    }
}

impl ConvergenceFiles {
    pub fn write(&self, problem: &Problem, steps: &[Convergence]) -> Result<(), Failure> {
        if let Some(file) = &self.table {
            write_table(file, &Table::of_convergence(steps))?;
        }
        if let Some((picture, format)) = &self.picture {
            let bytes = format.encode(&draw(problem, steps))?;
            picture.write(|file| file.write_all(&bytes))?;
        }
        Ok(())
    }
}

pub fn text(table: &Table<'_>) -> String {
    let columns = [
        ("N_max", Plain("nmax")),
        ("Dimension", Plain("dimension")),
        ("State", Plain("state")),
        ("Jπ", Spin("")),
        ("E (MeV)", Fixed("energy", 5)),
        ("Ex (MeV)", Fixed("excitation", 5)),
    ];
    Columns(table, &columns).to_string()
}
