//! The options that define a problem, and its description.

use super::interaction::{self, InteractionOptions};
use crate::failure::Failure;
use crate::output::grouped;
use clap::Args;
use deuteron_shell::{Doubled, Nucleus, Parity, Problem, ProblemBuilder, Species};
use serde_json::{Value, json};
use std::ops::RangeInclusive;

#[derive(Args)]
pub struct ProblemOptions {
    #[command(flatten)]
    interaction: InteractionOptions,
    /// + or - [default: every parity that the space has]
    #[arg(long, allow_hyphen_values = true)]
    parity: Option<Parity>,
    /// The projection of angular momentum, like 2 or 5/2 [default: 0 or 1/2]
    #[arg(long = "m", value_name = "M", allow_hyphen_values = true)]
    two_m: Option<Doubled>,
    /// Keep the states of this J only, like 2 or 5/2; it sets M = J
    #[arg(long = "j", value_name = "J", value_parser = spin)]
    two_j: Option<u32>,
    /// Bounds on the oscillator quanta above the lowest, like 0:2
    #[arg(long, value_name = "MIN:MAX", value_parser = bounds)]
    hw: Option<RangeInclusive<u32>>,
    /// Bounds on the nucleons in some orbits, like 1,5=14:16 or f7/2=14:16 or p:f7/2=7:8; may repeat
    #[arg(long, value_name = "ORBITS=MIN:MAX", value_parser = occupation)]
    occupy: Vec<(String, RangeInclusive<u32>)>,
    /// Add the Lawson term β Hcm, which lifts a spurious state by β A per quantum
    #[arg(long, value_name = "MEV", default_value_t = 0.0, allow_negative_numbers = true)]
    beta_cm: f64,
}

#[derive(Args)]
#[command(next_help_heading = "Moments and transitions")]
pub struct OperatorOptions {
    /// The oscillator energy of the radial functions [default: the file's, else 41 A^(-1/3)]
    #[arg(long, value_name = "MEV", allow_negative_numbers = true)]
    hbar_omega: Option<f64>,
    /// Effective charges for E2 and E3 [default: 1.5,0.5]
    #[arg(long, value_name = "P,N", value_parser = per_species, allow_hyphen_values = true)]
    charges: Option<[f64; 2]>,
    /// Orbital g-factors [default: 1,0]
    #[arg(long, value_name = "P,N", value_parser = per_species, allow_hyphen_values = true)]
    gl: Option<[f64; 2]>,
    /// Spin g-factors [default: 5.585,-3.826]
    #[arg(long, value_name = "P,N", value_parser = per_species, allow_hyphen_values = true)]
    gs: Option<[f64; 2]>,
}

/// Makes a setting if it was given.
fn with<T>(
    builder: ProblemBuilder,
    value: Option<T>,
    set: fn(ProblemBuilder, T) -> ProblemBuilder,
) -> ProblemBuilder {
    value.into_iter().fold(builder, set)
}

impl OperatorOptions {
    pub fn apply(&self, builder: ProblemBuilder) -> ProblemBuilder {
        let builder = with(builder, self.hbar_omega, ProblemBuilder::hbar_omega);
        let builder = with(builder, self.charges, ProblemBuilder::charges);
        with(with(builder, self.gl, ProblemBuilder::gl), self.gs, ProblemBuilder::gs)
    }
}

impl ProblemOptions {
    pub fn build(&self, nucleus: Nucleus) -> Result<Problem, Failure> {
        Ok(self.builder(nucleus)?.build()?)
    }

    pub fn builder(&self, nucleus: Nucleus) -> Result<ProblemBuilder, Failure> {
        let interaction = self.interaction.load(nucleus)?;
        let space = interaction.space().clone();
        let mut builder = Problem::builder(nucleus, interaction).beta_cm(self.beta_cm);
        builder = with(builder, self.parity, ProblemBuilder::parity);
        builder = with(builder, self.two_m.map(|m| m.0), ProblemBuilder::two_m);
        builder = with(builder, self.two_j, ProblemBuilder::two_j);
        builder = with(builder, self.hw.clone(), ProblemBuilder::excitations);
        for (names, nucleons) in &self.occupy {
            builder = builder.occupy(&space.orbits_named(names)?, nucleons.clone());
        }
        Ok(builder)
    }
}

pub fn per_species(text: &str) -> Result<[f64; 2], &'static str> {
    let numbers = text
        .split_once(',')
        .and_then(|(proton, neutron)| Some([proton.trim().parse().ok()?, neutron.trim().parse().ok()?]));
    numbers.ok_or("write the proton's and the neutron's, like 1.5,0.5")
}

fn spin(text: &str) -> Result<u32, deuteron_shell::Error> {
    text.parse::<Doubled>()?.spin()
}

/// `0:2`, or `2` for exactly that.
pub fn bounds(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (least, most) = text.split_once(':').unwrap_or((text, text));
    match (least.trim().parse(), most.trim().parse()) {
        (Ok(least), Ok(most)) => Ok(least..=most),
        _ => Err("write two whole numbers from 0 up, like 0:2"),
    }
}

fn occupation(text: &str) -> Result<(String, RangeInclusive<u32>), &'static str> {
    let (orbits, nucleons) = text.split_once('=').ok_or("write orbits and their bounds, like 1,5=14:16")?;
    Ok((orbits.to_owned(), bounds(nucleons)?))
}

/// The fields and the lines that say which problem this is.
pub fn describe(problem: &Problem) -> (Value, String) {
    let (nucleus, interaction) = (problem.nucleus(), problem.interaction());
    let space = interaction.space();
    let mut text =
        format!("Nucleus      {nucleus}\nInteraction  {}\n", interaction::describe(interaction, nucleus));
    for (title, species) in [("Protons ", Species::Proton), ("Neutrons", Species::Neutron)] {
        let orbits = (1..).zip(space.orbits()).filter(|(_, orbit)| orbit.species == species);
        let orbits: Vec<String> = orbits.map(|(index, orbit)| format!("{index}:{orbit}")).collect();
        let orbits = if orbits.is_empty() { "no orbits".to_owned() } else { orbits.join(" ") };
        text += &format!(
            "{title}     {} in the core, {} in {orbits}\n",
            space.core(species),
            problem.valence(species)
        );
    }
    let parities: Vec<String> = match problem.dimensions().collect::<Vec<_>>()[..] {
        [(parity, _)] => vec![format!("parity {parity}")],
        ref both => both
            .iter()
            .map(|(parity, dimension)| format!("{} of parity {parity}", grouped(*dimension)))
            .collect(),
    };
    text += &format!(
        "Dimension    {} (M = {}, {})",
        grouped(problem.dimension()),
        Doubled(problem.two_m()),
        parities.join(", ")
    );

    if let Some(two_j) = problem.two_j() {
        text += &format!(", of which {} have J = {}", grouped(problem.eigenstates()), Doubled(two_j as i32));
    }

    let document = json!({
        "nucleus": nucleus.to_string(),
        "interaction": interaction.name(),
        "schematic": interaction.is_schematic(),
        "mass_scaling": interaction::scaling_field(interaction),
        "valence_z": problem.valence(Species::Proton),
        "valence_n": problem.valence(Species::Neutron),
        "two_m": problem.two_m(),
        "dimension": problem.dimension(),
        "eigenstates": problem.eigenstates(),
    });
    (document, text)
}
