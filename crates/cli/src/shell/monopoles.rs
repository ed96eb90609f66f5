//! `deuteron shell monopoles`.

use super::analysis::load_spectrum;
use super::columns::{Columns, Shown::*};
use super::interaction::{InteractionOptions, OscillatorOption};
use super::listing::TableOptions;
use crate::context::Context;
use crate::failure::Failure;
use clap::Args;
use deuteron_shell::{Nucleus, Table};
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
pub struct Options {
    /// The nucleus, whose nucleons fill the lowest orbits
    #[arg(required_unless_present = "result")]
    nucleus: Option<Nucleus>,
    #[command(flatten)]
    interaction: InteractionOptions,
    #[command(flatten)]
    oscillator: OscillatorOption,
    /// In place of those: the nucleus, the interaction and the occupations of a result
    #[arg(long, value_name = "RESULT", conflicts_with_all = ["nucleus", "InteractionOptions", "hbar_omega"])]
    result: Option<PathBuf>,
    /// The state of that result, from 0 [default: 0]
    #[arg(long, value_name = "N", conflicts_with = "nucleus")]
    state: Option<usize>,
    #[command(flatten)]
    table: TableOptions,
}

pub fn run(options: &Options, context: Context) -> Result<(), Failure> {
    let (nucleus, interaction, occupations) = match (&options.result, options.nucleus) {
        (Some(path), _) => {
            let spectrum = load_spectrum(path)?;
            let state = options.state.unwrap_or(0);
            let level = spectrum.levels.get(state).filter(|level| !level.occupations.is_empty());
            let level = level.ok_or_else(|| {
                Failure::BadInput(format!("{} has no occupations of a state {state}", path.display()))
            })?;
            (
                spectrum.problem.nucleus(),
                spectrum.problem.interaction().clone(),
                Some(level.occupations.clone()),
            )
        }
        (None, Some(nucleus)) => {
            (nucleus, options.interaction.load(nucleus, (&options.oscillator).into())?, None)
        }
        (None, None) => return Err(Failure::BadInput("name a nucleus, or give --result".to_owned())),
    };
    let listing = options
        .table
        .prepare(&Vec::from_iter(options.result.iter().chain(interaction.sources())), context)?;
    let found = interaction.monopoles(nucleus, occupations.as_deref())?;

    let orbits = interaction.space().orbits();
    let (monopoles, energies) =
        (Table::of_monopoles(&found), Table::of_effective_energies(&found, interaction.space()));
    let document =
        json!({ "nucleus": nucleus.to_string(), "interaction": interaction.name(), "monopoles": monopoles });
    let of_pairs = [
        ("a", Orbit("orbit_a", orbits)),
        ("b", Orbit("orbit_b", orbits)),
        ("Monopole (MeV)", Fixed("monopole", 5)),
    ];
    let of_orbits = [
        ("Orbit", Plain("orbit_name")),
        ("Occupation", Fixed("occupation", 3)),
        ("ε (MeV)", Fixed("bare_energy", 4)),
        ("Effective ε (MeV)", Fixed("effective_energy", 4)),
    ];
    let text = format!("{}\n\n{}", Columns(&monopoles, &of_pairs), Columns(&energies, &of_orbits));
    listing.deliver(&document, "effective_energies", &energies, text)
}
