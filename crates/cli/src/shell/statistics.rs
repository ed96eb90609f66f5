//! `deuteron shell statistics`.

use super::aligned::Aligned;
use super::analysis::ResourceOptions;
use super::listing::write_table;
use super::notation::isotope;
use super::parameters::{OperatorOptions, describe};
use super::picture::statistics::draw;
use crate::context::Context;
use crate::failure::Failure;
use crate::picture::format::Format;
use crate::progress::StatusLine;
use clap::Args;
use deuteron_shell::{Binning, Cell, Multipole, Table};
use deuteron_support::files::{Content, Destination};
use serde_json::json;
use std::ops::Range;
use std::path::PathBuf;

#[derive(Args)]
pub struct Options {
    /// What `solve --out` wrote; several results of one nucleus make one spectrum
    #[arg(value_name = "RESULT", required = true)]
    results: Vec<PathBuf>,
    /// E1, M1 or E2
    #[arg(long, default_value = "M1")]
    op: Multipole,
    /// The width of the bins of energy
    #[arg(long, value_name = "MEV", default_value_t = Binning::default().width, allow_negative_numbers = true)]
    bin: f64,
    /// Count the decays of levels with these excitation energies only, like 5:16 [default: all]
    #[arg(long, value_name = "MIN:MAX", value_parser = energies)]
    ex: Option<Range<f64>>,
    /// Also write the bins to this file: a NumPy array if it ends in .npy, else CSV
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Draw all three in this SVG or PNG file
    #[arg(long, value_name = "PATH")]
    plot: Option<PathBuf>,
    /// Replace the files if they exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    resources: ResourceOptions,
    #[command(flatten)]
    operators: OperatorOptions,
}

fn energies(text: &str) -> Result<Range<f64>, &'static str> {
    let ends = text
        .split_once(':')
        .and_then(|(low, high)| Some(low.trim().parse().ok()?..high.trim().parse().ok()?));
    ends.ok_or("write two energies in MeV, like 5:16")
}

pub fn run(options: &Options, Context { device, ranks, output }: Context) -> Result<(), Failure> {
    let claim = |path, content| Destination::shared(path, options.force, content, &options.results, ranks);
    let file = options.out.as_ref().map(|path| claim(path, Content::TABLE)).transpose()?;
    let format = options.plot.as_ref().map(|path| Format::choose(None, path)).transpose()?;
    let picture =
        options.plot.as_ref().zip(format).map(|(path, format)| claim(path, format.content())).transpose()?;
    let solution = options.resources.combined(&options.results, ranks)?;
    let (analyzer, device) = options.resources.analyzer(device, &solution)?;
    let analyzer = options.operators.for_analyzer(analyzer);
    let mut binning = Binning::default();
    binning.width = options.bin;
    binning.initial = options.ex.clone().unwrap_or(binning.initial);
    let status = StatusLine::new("transitions");
    let statistics = analyzer.statistics(&solution, options.op, &binning)?;
    drop(status);

    let (nucleus, table) = (solution.problem().nucleus(), Table::of_statistics(&statistics));
    let mut document = json!({
        "nucleus": nucleus.to_string(),
        "device": device,
        "op": options.op.to_string(),
        "bin_width": statistics.bin_width,
        "level_density": statistics.level_density,
        "complete_to": statistics.complete_to,
        "gamma_strength": statistics.gamma_strength,
        "transitions": statistics.transitions,
        "porter_thomas": Table::of_porter_thomas(&statistics.porter_thomas),
    });
    let parameters = analyzer.operator_parameters(solution.problem());
    parameters.add_to(&mut document);
    let unit = if options.op.rank() == 1 { "MeV⁻³" } else { "MeV⁻⁵" };
    let text = |(column, cell)| match (column, cell) {
        (2, Cell::Number(strength)) => format!("{strength:.4e}"),
        (_, Cell::Number(number)) => format!("{number:.3}"),
        (_, Cell::Integer(count)) => count.to_string(),
        _ => String::new(),
    };
    let rows = table.rows().map(|row| row.into_iter().enumerate().map(text).collect());
    let text = Aligned(format!("From (MeV)|Levels per MeV|f({}) ({unit})|Decays", options.op), rows);
    let parameters = describe(&parameters, &[options.op]).unwrap_or_default();
    let complete = format!(
        "Above {:.3} MeV the density may lack levels of the J that were solved",
        statistics.complete_to
    );
    let printed = output.result(&document, format_args!("{text}\n\n{complete}\n{parameters}"));
    file.map_or(Ok(()), |file| write_table(&file, &table))?;
    if let Some((picture, format)) = picture.zip(format) {
        let bytes = format.encode(&draw(&isotope(nucleus), &statistics))?;
        picture.write(|file| file.write_all(&bytes))?;
    }
    Ok(printed?)
}
