//! `deuteron shell chain`.

use super::columns::{Columns, Shown::*};
use super::listing::write_table;
use super::picture::chain::draw;
use super::{OscillatorOption, ProblemOptions};
use crate::context::Context;
use crate::failure::Failure;
use crate::picture::format::Format;
use crate::progress::StatusLine;
use bytesize::ByteSize;
use clap::Args;
use deuteron_runtime::Device;
use deuteron_shell::{Event, Isotopes, Solver, Table};
use deuteron_support::files::{Content, Destination};
use deuteron_support::with;
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
pub struct Options {
    /// A range of isotopes, like O16..28
    isotopes: Isotopes,
    /// Only those of even N
    #[arg(long)]
    even: bool,
    #[command(flatten)]
    problem: ProblemOptions,
    #[command(flatten)]
    oscillator: OscillatorOption,
    /// The bound on each residual ‖Hv − Ev‖ [default: 1e-4]
    #[arg(long, value_name = "MEV", allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// A budget on the device, for each rank, like 8GB [default: what is free]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// The folder for vectors on disk [default: the temporary one]
    #[arg(long, value_name = "FOLDER")]
    scratch: Option<PathBuf>,
    /// Also write the table to this file: a NumPy array if it ends in .npy, else CSV
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Also draw the binding energies, S2n and E(2+), as SVG or PNG
    #[arg(long, value_name = "PATH")]
    plot: Option<PathBuf>,
    /// Replace the files if they exist
    #[arg(long)]
    force: bool,
}

pub fn run(options: &Options, Context { device, ranks, output }: Context) -> Result<(), Failure> {
    let isotopes = if options.even { options.isotopes.clone().even()? } else { options.isotopes.clone() };
    let problems = isotopes
        .nuclei()
        .iter()
        .map(|&nucleus| options.problem.build(nucleus, &options.oscillator))
        .collect::<Result<Vec<_>, _>>()?;
    let interaction = problems[0].interaction();
    let claim =
        |path, content| Destination::shared(path, options.force, content, interaction.sources(), ranks);
    let file = options.out.as_ref().map(|path| claim(path, Content::TABLE)).transpose()?;
    let format = options.plot.as_ref().map(|path| Format::choose(None, path)).transpose()?;
    let picture =
        options.plot.as_ref().zip(format).map(|(path, format)| claim(path, format.content())).transpose()?;

    let mut solver = with(Solver::new().ranks(ranks.clone()), options.tolerance, Solver::tolerance);
    solver = with(solver, options.memory.map(|budget| budget.as_u64()), Solver::memory);
    solver = with(solver, options.scratch.clone(), Solver::scratch);
    solver = with(solver, device.map(Device::open).transpose()?.as_ref(), Solver::device);
    let mut status = StatusLine::new("building tables");
    let chain = solver.chain(&problems, |nucleus, event| {
        if let Event::Step(progress) = event {
            status.show(format!("{nucleus}, {progress}"));
        }
    })?;
    drop(status);

    let table = Table::of_chain(&chain);
    let columns = [
        ("Nucleus", Plain("nucleus")),
        ("Dimension", Plain("dimension")),
        ("Jπ", Spin("")),
        ("Binding (MeV)", Fixed("binding_energy", 4)),
        ("Sn", Fixed("s_n", 4)),
        ("S2n", Fixed("s_2n", 4)),
        ("E(2+)", Fixed("e_2plus", 4)),
    ];
    let document =
        json!({ "interaction": interaction.name(), "schematic": interaction.is_schematic(), "chain": table });
    let printed = output.result(
        &document,
        format_args!("Interaction  {}\n{}", interaction.describe("A"), Columns(&table, &columns)),
    );
    file.map_or(Ok(()), |file| write_table(&file, &table))?;
    if let Some((picture, format)) = picture.zip(format) {
        let bytes = format.encode(&draw(&interaction.short_name(), &chain))?;
        picture.write(|file| file.write_all(&bytes))?;
    }
    printed?;
    match chain.iter().find(|isotope| !isotope.converged) {
        Some(isotope) => Err(Failure::NotConverged(format!(
            "{} did not converge, so its row is not final: raise --tolerance or --memory",
            isotope.nucleus
        ))),
        None => Ok(()),
    }
}
