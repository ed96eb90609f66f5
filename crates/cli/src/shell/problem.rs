//! The options that define a problem, and its description.

use super::interaction::{self, InteractionOptions};
use crate::failure::Failure;
use crate::output::grouped;
use clap::Args;
use deuteron_shell::{Doubled, Nucleus, Parity, Problem, Species};
use serde_json::{Value, json};
use std::ops::RangeInclusive;

#[derive(Args)]
pub struct ProblemOptions {
    #[command(flatten)]
    interaction: InteractionOptions,
    /// + or - [default: every parity that the space has]
    #[arg(long, value_parser = parity, allow_hyphen_values = true)]
    parity: Option<Parity>,
    /// The projection of angular momentum, like 2 or 5/2 [default: 0 or 1/2]
    #[arg(long = "m", value_name = "M", value_parser = doubled, allow_hyphen_values = true)]
    two_m: Option<i32>,
    /// Bounds on the oscillator quanta above the lowest, like 0:2
    #[arg(long, value_name = "MIN:MAX", value_parser = bounds)]
    hw: Option<RangeInclusive<u32>>,
    /// Bounds on the nucleons in some orbits, numbered from 1, like 1,5=14:16; may repeat
    #[arg(long, value_name = "ORBITS=MIN:MAX", value_parser = occupation)]
    occupy: Vec<(Vec<usize>, RangeInclusive<u32>)>,
}

impl ProblemOptions {
    pub fn build(&self, nucleus: Nucleus) -> Result<Problem, Failure> {
        let interaction = self.interaction.load(nucleus)?;
        let count = interaction.space().orbits().len();
        let mut builder = Problem::builder(nucleus, interaction);
        if let Some(parity) = self.parity {
            builder = builder.parity(parity);
        }
        if let Some(two_m) = self.two_m {
            builder = builder.two_m(two_m);
        }
        if let Some(quanta) = &self.hw {
            builder = builder.excitations(quanta.clone());
        }
        for (orbits, nucleons) in &self.occupy {
            if let Some(unknown) = orbits.iter().find(|orbit| !(1..=count).contains(orbit)) {
                return Err(Failure::BadInput(format!(
                    "--occupy names the unknown orbit {unknown}: the space has orbits 1 to {count}"
                )));
            }
            builder =
                builder.occupy(&orbits.iter().map(|orbit| orbit - 1).collect::<Vec<_>>(), nucleons.clone());
        }
        Ok(builder.build()?)
    }
}

fn parity(text: &str) -> Result<Parity, &'static str> {
    match text.trim().to_lowercase().as_str() {
        "+" | "+1" | "1" | "p" | "positive" | "even" => Ok(Parity::Positive),
        "-" | "−" | "-1" | "n" | "negative" | "odd" => Ok(Parity::Negative),
        _ => Err("a parity is + or -"),
    }
}

/// Twice `2`, `5/2` or `2.5`.
fn doubled(text: &str) -> Result<i32, &'static str> {
    let (number, factor) = text.trim().strip_suffix("/2").map_or((text.trim(), 2.0), |halves| (halves, 1.0));
    let value = number
        .parse::<f64>()
        .ok()
        .map(|value| factor * value)
        .filter(|&value| f64::from(value as i32) == value);
    value.map(|value| value as i32).ok_or("write a whole or half-integer number, like 2 or 5/2")
}

/// `0:2`, or `2` for exactly that.
fn bounds(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (least, most) = text.split_once(':').unwrap_or((text, text));
    match (least.trim().parse(), most.trim().parse()) {
        (Ok(least), Ok(most)) => Ok(least..=most),
        _ => Err("write two whole numbers from 0 up, like 0:2"),
    }
}

fn occupation(text: &str) -> Result<(Vec<usize>, RangeInclusive<u32>), &'static str> {
    const FORM: &str = "write orbit numbers and their bounds, like 1,5=14:16";
    let (orbits, nucleons) = text.split_once('=').ok_or(FORM)?;
    let orbits = orbits.split(',').map(|orbit| orbit.trim().parse().map_err(|_| FORM));
    Ok((orbits.collect::<Result<_, _>>()?, bounds(nucleons)?))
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

    let document = json!({
        "nucleus": nucleus.to_string(),
        "interaction": interaction.name(),
        "schematic": interaction.is_schematic(),
        "valence_z": problem.valence(Species::Proton),
        "valence_n": problem.valence(Species::Neutron),
        "two_m": problem.two_m(),
        "dimension": problem.dimension(),
    });
    (document, text)
}
