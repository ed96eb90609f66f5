//! `deuteron shell transitions`.

use super::analysis::{ChargeOptions, Ends, ResourceOptions};
use super::listing::CsvOptions;
use super::notation::{state_cells, strength_cell, strength_title};
use super::table::{Table, aligned};
use crate::context::Context;
use crate::failure::Failure;
use crate::progress::StatusLine;
use clap::Args;
use deuteron_shell::{Multipole, Transition};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Args)]
pub struct Options {
    /// The result with the initial states; its operator parameters apply
    from: PathBuf,
    /// The result with the final states [default: FROM]
    to: Option<PathBuf>,
    /// E1, E2, E3, M1 or GT; or several, like E2,M1
    #[arg(long, required = true, value_delimiter = ',')]
    op: Vec<Multipole>,
    #[command(flatten)]
    charges: ChargeOptions,
    /// The factor on the GT operator in log ft, like 0.74; B(GT) stays bare
    #[arg(long, value_name = "Q", default_value_t = 1.0, value_parser = quenching)]
    quenching: f64,
    #[command(flatten)]
    csv: CsvOptions,
    #[command(flatten)]
    resources: ResourceOptions,
}

pub fn quenching(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|factor| (0.01..=10.0).contains(factor))
        .ok_or("write a number from 0.01 to 10, like 0.74")
}

/// A transition and what follows from it.
struct Row {
    operator: Multipole,
    transition: Transition,
    log_ft: Option<f64>,
}

impl Row {
    const KEYS: &str = "op state to_state b b_wu amplitude two_j parity to_two_j to_parity transition_energy partial_mean_life_s log_ft";

    fn values(&self, ends: &Ends) -> Vec<Value> {
        let Transition { state, to_state, b, amplitude, .. } = self.transition;
        let (initial, last) = (&ends.from.levels()[state], &ends.to().levels()[to_state]);
        vec![
            json!(self.operator.to_string()),
            json!(state),
            json!(to_state),
            json!(b),
            json!(self.transition.weisskopf_units),
            json!(amplitude),
            json!(initial.two_j),
            json!(initial.parity.sign()),
            json!(last.two_j),
            json!(last.parity.sign()),
            json!(self.transition.energy),
            json!(self.transition.photon_rate.map(f64::recip)),
            json!(self.log_ft),
        ]
    }

    fn cells(&self, ends: &Ends) -> Vec<String> {
        let mut cells = [
            state_cells(ends.from.levels(), self.transition.state),
            state_cells(ends.to().levels(), self.transition.to_state),
        ]
        .concat();
        cells.extend([format!("{:.3}", self.transition.energy), strength_cell(self.transition.b)]);
        match self.transition.weisskopf_units {
            Some(units) => cells.extend([
                strength_cell(units),
                self.transition.photon_rate.map(|rate| format!("{:.3e}", rate.recip())).unwrap_or_default(),
            ]),
            None => cells.push(self.log_ft.map(|log| format!("{log:.3}")).unwrap_or_default()),
        }
        cells
    }
}

pub fn run(options: &Options, context @ Context { device, ranks, .. }: Context) -> Result<(), Failure> {
    let listing = options.csv.prepare(context)?;
    let ends = Ends::load(&options.resources, &options.from, options.to.as_deref(), ranks)?;
    ends.warn_if_unlike("transition energies and lifetimes");
    let (analyzer, device) = options.resources.analyzer(device, &ends.from)?;
    let (analyzer, status) = (options.charges.apply(analyzer), StatusLine::new("transitions"));
    let (mut rows, mut texts) = (vec![], vec![]);
    for (place, &operator) in options.op.iter().enumerate() {
        if !options.op[..place].contains(&operator) {
            let found = analyzer.transitions(&ends.from, ends.to(), operator)?;
            let found: Vec<Row> = found
                .into_iter()
                .map(|transition| Row { operator, transition, log_ft: transition.log_ft(options.quenching) })
                .collect();
            texts.push(describe(&ends, operator, &found));
            rows.extend(found);
        }
    }
    drop(status);

    let mut rates = BTreeMap::<usize, f64>::new();
    for (state, rate) in
        rows.iter().filter_map(|row| Some((row.transition.state, row.transition.photon_rate?)))
    {
        *rates.entry(state).or_default() += rate;
    }
    texts.extend((!rates.is_empty()).then(|| describe_lifetimes(&ends, &rates)));
    let table = Table::new(Row::KEYS, rows.iter().map(|row| row.values(&ends)));
    let mut document = ends.document("to_nucleus", &device);
    document["lifetimes"] =
        rates.iter().map(|(state, rate)| json!({ "state": state, "mean_life_s": rate.recip() })).collect();
    listing.deliver(document, "transitions", table, texts.join("\n\n"))
}

/// Within one result the text has each pair once, downwards.
fn describe(ends: &Ends, operator: Multipole, rows: &[Row]) -> String {
    let [from, to] = [&ends.from, ends.to()].map(|solution| solution.problem().nucleus());
    let heading = format!("{operator} transitions from {from} to {to}");
    if rows.is_empty() {
        return format!("{heading}: J and parity allow none between these states");
    }
    let last_titles = if operator == Multipole::GamowTeller { "log ft" } else { "W.u.|Partial τ (s)" };
    let titles = format!("From|Jπ|To|Jπ|ΔE (MeV)|{}|{last_titles}", strength_title(operator));
    let is_shown = |row: &&Row| {
        !ends.are_one() || (row.transition.energy, row.transition.state) > (0.0, row.transition.to_state)
    };
    format!("{heading}\n{}", aligned(&titles, rows.iter().filter(is_shown).map(|row| row.cells(ends))))
}

fn describe_lifetimes(ends: &Ends, rates: &BTreeMap<usize, f64>) -> String {
    let cells = |(&state, rate): (&usize, &f64)| {
        [&state_cells(ends.from.levels(), state)[..], &[format!("{:.3e}", rate.recip())]].concat()
    };
    format!("Mean lives from these transitions alone\n{}", aligned("State|Jπ|τ (s)", rates.iter().map(cells)))
}
