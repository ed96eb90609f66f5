//! `deuteron shell radii`.

use super::analysis::ResourceOptions;
use super::columns::{Columns, Shown::*};
use super::listing::TableOptions;
use crate::context::Context;
use crate::failure::Failure;
use crate::progress::StatusLine;
use clap::Args;
use deuteron_shell::{Analyzer, Table};
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
pub struct Options {
    /// What `solve --out` wrote, with no core
    result: PathBuf,
    /// The oscillator energy of the basis [default: the result's]
    #[arg(long, value_name = "MEV")]
    hbar_omega: Option<f64>,
    #[command(flatten)]
    table: TableOptions,
    #[command(flatten)]
    resources: ResourceOptions,
}

pub fn run(options: &Options, context @ Context { device, ranks, .. }: Context) -> Result<(), Failure> {
    let listing = options.table.prepare(&[&options.result], context)?;
    let solution = options.resources.load(&options.result, ranks)?;
    let (analyzer, device) = options.resources.analyzer(device, &solution)?;
    let analyzer = deuteron_support::with(analyzer, options.hbar_omega, Analyzer::hbar_omega);
    let status = StatusLine::new("radii");
    let radii = analyzer.radii(&solution)?;
    drop(status);

    let nucleus = solution.problem().nucleus().to_string();
    let hbar_omega = analyzer.operator_parameters(solution.problem()).hbar_omega;
    let document = json!({ "nucleus": nucleus, "device": device, "hbar_omega": hbar_omega.value });
    let table = Table::of_radii(&radii, &solution);
    let columns = [
        ("State", Plain("state")),
        ("Jπ", Spin("")),
        ("r_p (fm)", Fixed("r_proton", 5)),
        ("r_n (fm)", Fixed("r_neutron", 5)),
        ("r_m (fm)", Fixed("r_matter", 5)),
        ("Q_p (fm²)", Fixed("q_proton", 5)),
        ("Q_n (fm²)", Fixed("q_neutron", 5)),
    ];
    let text = format!(
        "Point nucleons of {nucleus} about their centre of mass, with ħω = {:.5} MeV ({})\n{}",
        hbar_omega.value,
        hbar_omega.origin,
        Columns(&table, &columns)
    );
    listing.deliver(&document, "radii", &table, text)
}
