//! `deuteron shell convert`.

use super::interaction::{InteractionOptions, OscillatorOption, scaling_field};
use crate::context::Context;
use crate::failure::Failure;
use crate::out_options::OutOptions;
use crate::output::note;
use clap::Args;
use deuteron_shell::{Interaction, MassScaling, Nucleus, Species};
use deuteron_support::files::Content;
use deuteron_support::files::spare_inputs;
use serde_json::json;
use std::path::{Path, PathBuf};

/// The extensions of the other formats of interactions and spaces.
const OTHER_FORMATS: [&str; 7] = ["int", "sp", "sps", "sho", "mfd", "bin", "gz"];

#[derive(Args)]
pub struct Options {
    /// The interaction, as for --interaction
    #[arg(value_name = "FILE|NAME", conflicts_with = "interaction", required_unless_present_any = ["interaction", "nucleus"])]
    name: Option<PathBuf>,
    #[command(flatten)]
    source: InteractionOptions,
    #[command(flatten)]
    oscillator: OscillatorOption,
    /// The nucleus that sets the space and strength of a built-in interaction
    #[arg(long)]
    nucleus: Option<Nucleus>,
    #[command(flatten)]
    out: OutOptions,
}

pub fn run(options: &Options, Context { output, .. }: Context) -> Result<(), Failure> {
    check_extension(&options.out.path)?;
    let destination = options.out.destination(Content::SNT, options.name.as_slice())?;
    let interaction =
        options.source.load_named(options.name.as_deref(), options.nucleus, (&options.oscillator).into())?;
    spare_inputs(&options.out.path, interaction.sources())?;
    let text = interaction.whole()?.to_snt();
    destination.write(|file| file.write_all(text.as_bytes()))?;

    if matches!(interaction.mass_scaling(), MassScaling::Power { reference_mass, .. } if reference_mass.fract() != 0.0)
    {
        note("warning: the reference mass of the scaling is not whole, so KSHELL will not read this file");
    }

    let [core_z, core_n] = Species::BOTH.map(|species| interaction.space().core(species));
    let out = options.out.path.display().to_string();
    let document = json!({
        "interaction": interaction.name(),
        "mass_scaling": scaling_field(&interaction),
        "core_z": core_z,
        "core_n": core_n,
        "charges": interaction.charges(),
        "gl": interaction.gl(),
        "gs": interaction.gs(),
        "hbar_omega": interaction.hbar_omega(),
        "hw_type": interaction.has_fitted_radius().then_some(2),
        "pair_cut": interaction.pair_cut(),
        "zero_body": interaction.zero_body(),
        "out": out,
    });
    let described = interaction.describe("A");
    output.heading(format_args!("Interaction  {described}\nCore         Z = {core_z}, N = {core_n}"))?;
    for line in stated(&interaction) {
        output.heading(line)?;
    }
    Ok(output.result(&document, format_args!("Wrote        {out}"))?)
}

fn check_extension(out: &Path) -> Result<(), Failure> {
    let extension = out.extension().unwrap_or_default();
    if !OTHER_FORMATS.iter().any(|other| extension.eq_ignore_ascii_case(other)) {
        return Ok(());
    }
    Err(Failure::BadInput(format!(
        "cannot write {}: `convert` writes KSHELL's .snt format, and .{} names another; give --out {}",
        out.display(),
        extension.display(),
        out.with_extension("snt").display()
    )))
}

/// A line for each thing that the file states beside its elements.
fn stated(interaction: &Interaction) -> Vec<String> {
    let mut lines = vec![];
    for (label, pair) in
        [("Charges", interaction.charges()), ("gl", interaction.gl()), ("gs", interaction.gs())]
    {
        if let Some([proton, neutron]) = pair {
            lines.push(format!("{label:13}{proton}, {neutron}"));
        }
    }
    if let Some(hbar_omega) = interaction.hbar_omega() {
        lines.push(format!("ħω           {hbar_omega} MeV"));
    } else if interaction.has_fitted_radius() {
        lines.push("ħω           45 A^(-1/3) - 25 A^(-2/3) MeV".to_owned());
    }
    lines.extend(interaction.pair_cut().map(|quanta| format!("Pair cut     {quanta} quanta")));
    if interaction.zero_body() != 0.0 {
        lines.push(format!("Zero-body    {} MeV", interaction.zero_body()));
    }
    lines
}
