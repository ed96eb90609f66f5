//! `deuteron shell strength`.

use super::analysis::{ChargeOptions, ResourceOptions, load_spectrum};
use super::notation::{short_name, state_cells, strength_cell, strength_title};
use super::problem::bounds;
use super::strength_file::{FORMAT, Line, StrengthFile, VERSION};
use super::table::aligned;
use crate::context::Context;
use crate::destination::Destination;
use crate::failure::Failure;
use crate::progress::StatusLine;
use clap::Args;
use deuteron_shell::{Level, Multipole, Nucleus, Pole, Problem, Solution, Spectrum, Transition};
use serde_json::json;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// The text leaves out poles with a smaller share of the total.
const LEAST_SHARE: f64 = 1e-4;

#[derive(Args)]
pub struct Options {
    /// The result with the initial state; its operator parameters apply
    from: PathBuf,
    /// A result that gives the final nucleus, its truncation and its ground state [default: the space of FROM]
    to: Option<PathBuf>,
    /// E1, E2, E3, M1 or GT
    #[arg(long)]
    op: Multipole,
    /// The initial state, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    state: usize,
    /// The final nucleus of GT, in place of TO
    #[arg(long, value_name = "NUCLEUS", conflicts_with = "to")]
    daughter: Option<Nucleus>,
    /// Other bounds on the oscillator quanta of the final states, like 0:1
    #[arg(long, value_name = "MIN:MAX", value_parser = bounds)]
    hw: Option<RangeInclusive<u32>>,
    /// Lanczos steps; twice as many moments of the distribution are exact
    #[arg(long, value_name = "N", default_value_t = 100)]
    steps: usize,
    #[command(flatten)]
    charges: ChargeOptions,
    /// Write the strength function, for `shell plot` and `shell export`
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    resources: ResourceOptions,
}

/// The energy with any Lawson term, as the poles have it.
fn eigenvalue(problem: &Problem, level: &Level) -> f64 {
    level.energy + problem.beta_cm() * level.centre_of_mass.unwrap_or(0.0)
}

fn lowest(problem: &Problem, levels: &[Level]) -> f64 {
    levels.iter().map(|level| eigenvalue(problem, level)).fold(f64::INFINITY, f64::min)
}

impl Options {
    /// The space of the final states, and their lowest energy if a result gives it.
    fn target(&self, initial: &Solution) -> Result<(Problem, Option<f64>), Failure> {
        let from = initial.problem();
        let (mut builder, ground) = match (&self.to, self.daughter) {
            (Some(path), _) => {
                let Spectrum { problem, levels, .. } = load_spectrum(path)?;
                // The two parities of one nucleus are often separate results.
                let own = if problem.nucleus() == from.nucleus() {
                    lowest(from, initial.levels())
                } else {
                    f64::INFINITY
                };
                (problem.related(problem.nucleus()), Some(lowest(&problem, &levels).min(own)))
            }
            (None, None) if self.op == Multipole::GamowTeller => {
                return Err(Failure::BadInput(
                    "GT leads to another nucleus: name it with --daughter, or give its result as TO"
                        .to_owned(),
                ));
            }
            (None, daughter) => (from.related(daughter.unwrap_or(from.nucleus())), None),
        };
        if let Some(quanta) = &self.hw {
            builder = builder.excitations(quanta.clone());
        }
        Ok((builder.build()?, ground))
    }
}

pub fn run(options: &Options, Context { device, ranks, output }: Context) -> Result<(), Failure> {
    let destination =
        options.out.as_ref().map(|path| Destination::shared(path, options.force, ranks)).transpose()?;
    let from = options.resources.load(&options.from, ranks)?;
    let (target, ground_energy) = options.target(&from)?;
    let (analyzer, device) = options.resources.analyzer(device, &from)?;
    let status = StatusLine::new("Lanczos steps");
    let strength =
        options.charges.apply(analyzer).strength(&from, options.state, options.op, &target, options.steps)?;
    drop(status);

    let level = &from.levels()[options.state];
    let zero = ground_energy.unwrap_or(eigenvalue(from.problem(), level));
    let poles: Vec<Line> = strength
        .poles
        .iter()
        .map(|&Pole { energy, b, .. }| Line { energy, excitation: energy - zero, b })
        .collect();
    let first_moment: f64 = poles.iter().map(|line| line.b * line.excitation).sum();
    let file = StrengthFile {
        format: FORMAT.to_owned(),
        format_version: VERSION,
        program: concat!("deuteron ", env!("CARGO_PKG_VERSION")).to_owned(),
        nucleus: from.problem().nucleus().to_string(),
        to_nucleus: target.nucleus().to_string(),
        interaction: short_name(&target),
        device,
        op: options.op.to_string(),
        state: options.state,
        two_j: level.two_j,
        parity: level.parity.sign(),
        steps: options.steps,
        initial_energy: level.energy,
        ground_energy,
        total: strength.total,
        centroid: (strength.total > Transition::LEAST_STRENGTH).then(|| first_moment / strength.total),
        poles,
    };
    let document = json!(file);
    let stored = destination.map_or(Ok(()), |to| to.write(|out| writeln!(out, "{document:#}")));
    let [_, spin] = state_cells(from.levels(), options.state);
    let printed = output.result(&document, describe(&file, options.op, &spin));
    stored.and(printed.map_err(Failure::from))
}

fn describe(file: &StrengthFile, operator: Multipole, spin: &str) -> String {
    let StrengthFile { nucleus, to_nucleus, state, total, .. } = file;
    let heading = format!("{operator} strength from state {state} ({spin}) of {nucleus} to {to_nucleus}");
    let Some(centroid) = file.centroid else { return format!("{heading}: none") };
    let zero = if file.ground_energy.is_some() { "the lowest level" } else { "the initial state" };
    let strong = file.poles.iter().filter(|line| line.b > LEAST_SHARE * total);
    let cells = strong.map(|line| {
        vec![format!("{:.5}", line.energy), format!("{:.3}", line.excitation), strength_cell(line.b)]
    });
    let poles = aligned(&format!("Energy (MeV)|Excitation (MeV)|{}", strength_title(operator)), cells);
    format!(
        "{heading}: poles above {LEAST_SHARE:e} of the total\n{poles}\nTotal {total:.6}, centroid {centroid:.3} MeV above {zero}"
    )
}
