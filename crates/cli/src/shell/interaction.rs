//! The options that choose an interaction.

use crate::failure::Failure;
use clap::Args;
use deuteron_shell::{Interaction, MassScaling, Nucleus, Schematic};
use std::path::PathBuf;

#[derive(Args)]
pub struct InteractionOptions {
    /// An .snt file, a name in DEUTERON_INTERACTIONS, or a built-in schematic one: msdi, pairing, qq [default: msdi]
    #[arg(short, long, value_name = "FILE|NAME")]
    interaction: Option<PathBuf>,
}

impl InteractionOptions {
    pub fn load(&self, nucleus: Nucleus) -> Result<Interaction, Failure> {
        Ok(match &self.interaction {
            Some(name) => Interaction::find(name, nucleus)?,
            None => Schematic::default().for_nucleus(nucleus)?,
        })
    }
}

/// Its name, and the mass scaling that applies to this nucleus.
pub fn describe(interaction: &Interaction, nucleus: Nucleus) -> String {
    let kind = if interaction.is_schematic() { " (built in and schematic: not fitted to data)" } else { "" };
    let scaling = match interaction.mass_scaling() {
        MassScaling::Power { reference_mass, power } => {
            format!(", two-body elements × ({}/{reference_mass})^{power}", nucleus.mass())
        }
        _ => String::new(),
    };
    format!("{}{kind}{scaling}", interaction.name())
}
