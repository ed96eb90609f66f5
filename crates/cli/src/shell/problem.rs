//! The options that define a problem, and its description.

use super::interaction::{self, Basis, InteractionOptions, OscillatorOption};
use crate::failure::Failure;
use crate::output::grouped;
use clap::Args;
use deuteron_shell::{
    Doubled, Interaction, ModelSpace, NmaxSequence, Nucleus, Parity, Problem, ProblemBuilder, Species,
};
use deuteron_support::with;
use serde_json::{Value, json};
use std::ops::RangeInclusive;

#[derive(Args)]
pub struct ProblemOptions {
    #[command(flatten)]
    pub interaction: InteractionOptions,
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
    /// The no-core truncation: --hw 0:N with the parity of N quanta. To `solve`, 0..8 or 2,4,8 is a sequence, each
    /// started from the last
    #[arg(long, value_name = "N", conflicts_with = "hw")]
    nmax: Option<NmaxSequence>,
    /// Bounds on the nucleons in some orbits, like 1,5=14:16 or f7/2=14:16 or p:f7/2=7:8; may repeat
    #[arg(long, value_name = "ORBITS=MIN:MAX", value_parser = occupation)]
    occupy: Vec<Occupation>,
    /// The Lawson term β Hcm, which lifts a spurious state by β A per quantum [default: 10 if the centre of mass can
    /// move, else 0]
    #[arg(long, value_name = "MEV", allow_negative_numbers = true)]
    beta_cm: Option<f64>,
}

/// The names of some orbits, and the bounds on their nucleons.
pub type Occupation = (String, RangeInclusive<u32>);

impl ProblemOptions {
    pub fn build(&self, nucleus: Nucleus, oscillator: &OscillatorOption) -> Result<Problem, Failure> {
        if !self.lower_nmax().is_empty() {
            return Err(Failure::BadInput("only `solve` takes a sequence of N_max: give one".to_owned()));
        }
        // The elements of a large file are read once H is applied, which a count never does.
        Ok(self.builder(nucleus, self.interaction.load(nucleus, oscillator.into())?)?.build()?)
    }

    /// What a solve needs of a no-core file.
    pub fn basis(&self, hbar_omega: Option<f64>) -> Basis {
        let nmax = self.nmax.as_ref().map(NmaxSequence::highest);
        Basis { hbar_omega, nmax: nmax.or(self.hw.as_ref().map(|bound| *bound.end())) }
    }

    /// Those of a sequence before its last.
    pub fn lower_nmax(&self) -> &[u32] {
        self.nmax.as_ref().map_or(&[], NmaxSequence::lower)
    }

    pub fn builder(&self, nucleus: Nucleus, interaction: Interaction) -> Result<ProblemBuilder, Failure> {
        let mut builder = Problem::builder(nucleus, interaction);
        builder = with(builder, self.beta_cm, ProblemBuilder::beta_cm);
        builder = with(builder, self.parity, ProblemBuilder::parity);
        builder = with(builder, self.two_m.map(|m| m.0), ProblemBuilder::two_m);
        builder = with(builder, self.two_j, ProblemBuilder::two_j);
        builder = with(builder, self.hw.clone(), ProblemBuilder::excitations);
        builder = with(builder, self.nmax.as_ref().map(NmaxSequence::highest), ProblemBuilder::nmax);
        Ok(builder.occupy_named(&self.occupy)?)
    }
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

pub fn occupation(text: &str) -> Result<Occupation, &'static str> {
    let (orbits, nucleons) = text.split_once('=').ok_or("write orbits and their bounds, like 1,5=14:16")?;
    Ok((orbits.to_owned(), bounds(nucleons)?))
}

/// The quanta of the last shell of a no-core space whose orbits are too many to print.
pub fn many_shells(space: &ModelSpace) -> Option<u32> {
    const MOST_PRINTED_SHELL: u32 = 3;
    let is_last = |&highest: &u32| space.orbits().iter().all(|orbit| orbit.quanta() <= highest);
    space.highest_whole_shell().filter(|&highest| highest > MOST_PRINTED_SHELL).filter(is_last)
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
        let orbits = match (&orbits[..], many_shells(space)) {
            ([], _) => "no orbits".to_owned(),
            ([first, .., last], Some(quanta)) => {
                format!("{first} … {last}, the shells of up to {quanta} quanta")
            }
            _ => orbits.join(" "),
        };
        text += &format!(
            "{title}     {} in the core, {} in {orbits}\n",
            space.core(species),
            problem.valence(species)
        );
    }
    if let Some(truncation) = problem.truncation() {
        text += &format!("Truncation   {truncation}\n");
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
