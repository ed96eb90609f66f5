//! What the commands that work on stored results share.

use super::problem::per_species;
use super::strength_file::StrengthFile;
use super::table::Table;
use crate::destination::Destination;
use crate::failure::Failure;
use crate::output::note;
use bytesize::ByteSize;
use clap::Args;
use deuteron_runtime::{DeviceName, Ranks};
use deuteron_shell::{Analyzer, Backend, Level, Solution, Spectrum};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct ChargeOptions {
    /// Other effective charges of proton and neutron [default: N/A,-Z/A for E1, else those of the result]
    #[arg(long, value_name = "P,N", value_parser = charges, allow_hyphen_values = true)]
    charges: Option<[f64; 2]>,
}

fn charges(text: &str) -> Result<[f64; 2], &'static str> {
    let is_usable = |charges: &[f64; 2]| charges.iter().all(|charge| charge.abs() <= 1e3);
    Some(per_species(text)?).filter(is_usable).ok_or("charges are in units of e, and at most 1000 in size")
}

impl ChargeOptions {
    pub fn apply(&self, analyzer: Analyzer) -> Analyzer {
        self.charges.into_iter().fold(analyzer, Analyzer::charges)
    }
}

#[derive(Args)]
pub struct ResourceOptions {
    /// A budget of main memory for each rank, like 8GB; further wave functions go to disk [default: what is free]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// The folder for vectors on disk [default: the temporary one]
    #[arg(long, value_name = "FOLDER")]
    scratch: Option<PathBuf>,
}

impl ResourceOptions {
    /// An analyzer on the named device, or on the fastest for this solution, and that device's name.
    pub fn analyzer(
        &self,
        device: Option<DeviceName>,
        solution: &Solution,
    ) -> Result<(Analyzer, String), Failure> {
        let work = solution.problem().dimension() * solution.levels().len() as u128;
        let backend = device.map_or_else(|| Ok(Backend::for_work(work)), Backend::open)?;
        let name = backend.device_name().to_string();
        Ok((self.limited().backend(backend), name))
    }

    fn limited(&self) -> Analyzer {
        let mut analyzer = Analyzer::new();
        if let Some(memory) = self.memory {
            analyzer = analyzer.memory(memory.as_u64());
        }
        if let Some(folder) = &self.scratch {
            analyzer = analyzer.scratch(folder);
        }
        analyzer
    }

    /// Collective: each rank gets its part of the wave functions.
    pub fn load(&self, path: &Path, ranks: &Ranks) -> Result<Solution, Failure> {
        let solution = self.limited().ranks(ranks.clone()).load(path).map_err(|error| match StrengthFile::read(path) {
            Ok(Some(_)) => Failure::BadInput(format!("{} is a strength function, which can be plotted or exported as CSV; this needs a result of `shell solve`", path.display())),
            _ => error.into(),
        })?;
        warn_unless(solution.converged(), path);
        Ok(solution)
    }
}

#[derive(Args)]
pub struct CsvOptions {
    /// Also write every row to this CSV file
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "out")]
    force: bool,
}

impl CsvOptions {
    /// Checks the destination now, and returns what writes a table to it.
    pub fn prepare(&self, ranks: &Ranks) -> Result<impl FnOnce(&Table) -> Result<(), Failure>, Failure> {
        let destination =
            self.out.as_ref().map(|path| Destination::shared(path, self.force, ranks)).transpose()?;
        Ok(move |table: &Table| destination.map_or(Ok(()), |to| to.write(|file| table.write_csv(file))))
    }
}

pub fn load_spectrum(path: &Path) -> Result<Spectrum, Failure> {
    Ok(Spectrum::load(path).inspect(|spectrum| warn_unless(spectrum.converged, path))?)
}

fn warn_unless(converged: bool, path: &Path) {
    if !converged {
        note(format_args!(
            "warning: {} did not converge, so what follows from it is not final",
            path.display()
        ));
    }
}

/// The lowest energy. With a Lawson term it need not be the first.
pub fn lowest(levels: &[Level]) -> f64 {
    levels.iter().map(|level| level.energy).fold(f64::INFINITY, f64::min)
}

/// The results at the two ends of an operator. One file is loaded once.
pub struct Ends {
    pub from: Solution,
    other: Option<Solution>,
}

impl Ends {
    pub fn load(
        resources: &ResourceOptions,
        from: &Path,
        to: Option<&Path>,
        ranks: &Ranks,
    ) -> Result<Self, Failure> {
        let to = to.filter(|to| to.canonicalize().ok() != from.canonicalize().ok());
        Ok(Self {
            from: resources.load(from, ranks)?,
            other: to.map(|to| resources.load(to, ranks)).transpose()?,
        })
    }

    pub fn to(&self) -> &Solution {
        self.other.as_ref().unwrap_or(&self.from)
    }

    pub fn are_one(&self) -> bool {
        self.other.is_none()
    }

    /// The start of a JSON document, with the second nucleus under `key`.
    pub fn document(&self, key: &str, device: &str) -> Value {
        let [from, to] = [&self.from, self.to()].map(|solution| solution.problem().nucleus().to_string());
        json!({ "nucleus": from, key: to, "device": device })
    }
}
