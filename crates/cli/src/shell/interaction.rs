//! The options that choose an interaction.

use crate::failure::Failure;
use crate::output::note;
use clap::Args;
use deuteron_shell::{IntFormat, Interaction, Lookup, MassScaling, Nucleus, Problem, Schematic, Species};
use deuteron_support::with;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const FILES: &str = "More on the interaction";

#[derive(Args)]
pub struct InteractionOptions {
    /// An .snt, .int, ANTOINE, h2, MFD or .snt.bin file, perhaps gzipped, a name in DEUTERON_INTERACTIONS, or a built-in schematic one: msdi, pairing, qq [default: msdi]
    #[arg(short, long, value_name = "FILE|NAME")]
    interaction: Option<PathBuf>,
    /// The .sp or .sps file of an .int interaction [default: the one of the same name, or the orbits in its comments]
    #[arg(long, value_name = "FILE|NAME", help_heading = FILES)]
    space: Option<PathBuf>,
    /// The core of an .int interaction, like O16 or 8,8 [default: from the files]
    #[arg(long, value_name = "NUCLEUS|Z,N", value_parser = core, help_heading = FILES)]
    core: Option<[u32; 2]>,
    /// The form of an .int file that neither has a tag nor shows it
    #[arg(long, value_name = "iso|pn|xpn|upn", help_heading = FILES)]
    int_format: Option<IntFormat>,
    /// Multiply the two-body elements by (A/A0)^P, like 18,-0.3, or by nothing [default: as the file says]
    #[arg(long, value_name = "A0,P|none", value_parser = mass_scaling, help_heading = FILES)]
    mass_scaling: Option<MassScaling>,
    /// Add another interaction in the same space, times a factor [default: 1]; may repeat
    #[arg(long, value_name = "FILE[:FACTOR]", value_parser = addition, help_heading = FILES)]
    add: Vec<(PathBuf, f64)>,
}

/// For the commands that have no other use for ħω.
#[derive(Args)]
pub struct OscillatorOption {
    /// The oscillator energy of a no-core file that lacks the kinetic energy [default: the file's]
    #[arg(long, value_name = "MEV", allow_negative_numbers = true)]
    pub hbar_omega: Option<f64>,
}

/// What other options say of how to read a no-core file.
#[derive(Clone, Copy, Default)]
pub struct Basis {
    pub hbar_omega: Option<f64>,
    pub nmax: Option<u32>,
}

impl From<&OscillatorOption> for Basis {
    fn from(option: &OscillatorOption) -> Self {
        Self { hbar_omega: option.hbar_omega, nmax: None }
    }
}

impl InteractionOptions {
    pub fn load(&self, nucleus: Nucleus, basis: Basis) -> Result<Interaction, Failure> {
        self.load_named(None, Some(nucleus), basis)
    }

    /// For a run that goes on from one with the `stored` problem, which supplies what is not given.
    pub fn load_resuming(
        &self,
        nucleus: Nucleus,
        basis: Basis,
        stored: Option<&Problem>,
    ) -> Result<Interaction, Failure> {
        let basis = Basis { nmax: basis.nmax.or(stored.and_then(Problem::nmax)), ..basis };
        let Some(stored) = stored.map(Problem::interaction) else { return self.load(nucleus, basis) };
        if self.interaction.is_some() || !self.add.is_empty() {
            return load(&self.lookup(None, basis).resuming(stored), Some(nucleus));
        }
        let mut interaction = stored.clone();
        interaction.set_mass_scaling(self.mass_scaling.unwrap_or(stored.mass_scaling()))?;
        Ok(interaction)
    }

    /// The paths as they were typed. Those that are found by name are known once it is loaded.
    pub fn named_files(&self) -> impl Iterator<Item = &Path> {
        [&self.interaction, &self.space]
            .into_iter()
            .flatten()
            .chain(self.add.iter().map(|(path, _)| path))
            .map(PathBuf::as_path)
            .filter(|path| path.is_file())
    }

    /// With `name` in place of `--interaction`.
    pub fn load_named(
        &self,
        name: Option<&Path>,
        nucleus: Option<Nucleus>,
        basis: Basis,
    ) -> Result<Interaction, Failure> {
        load(&self.lookup(name, basis), nucleus)
    }

    fn lookup(&self, name: Option<&Path>, basis: Basis) -> Lookup {
        let name = name.or(self.interaction.as_deref());
        let mut lookup = name.map_or_else(|| Lookup::built_in(Schematic::default()), Lookup::new);
        if let Some(space) = &self.space {
            lookup = lookup.space(space);
        }
        if let Some([protons, neutrons]) = self.core {
            lookup = lookup.core(protons, neutrons);
        }
        if let Some(format) = self.int_format {
            lookup = lookup.int_format(format);
        }
        if let Some(scaling) = self.mass_scaling {
            lookup = lookup.mass_scaling(scaling);
        }
        lookup = with(with(lookup, basis.hbar_omega, Lookup::hbar_omega), basis.nmax, Lookup::for_nmax);
        self.add.iter().fold(lookup, |lookup, (name, factor)| lookup.plus(name, *factor))
    }
}

fn load(lookup: &Lookup, nucleus: Option<Nucleus>) -> Result<Interaction, Failure> {
    lookup.load(nucleus, |assumption| note(format_args!("note: {assumption}"))).map_err(|error| match error {
            deuteron_shell::Error::File { path, .. } if deuteron_shell::STORES.is_result(&path) => Failure::BadInput(format!(
                "{} is a result of `solve`, not an interaction: name the .snt or .int file with its extension",
                path.display()
            )),
            other => other.into(),
        })
}

/// A file whose own name has a colon is taken whole.
fn addition(text: &str) -> Result<(PathBuf, f64), String> {
    match text
        .rsplit_once(':')
        .filter(|(_, factor)| !Path::new(text).is_file() && !factor.contains(['/', '\\']))
    {
        Some((name, factor)) => Ok((
            name.into(),
            deuteron_support::text::real(factor.trim()).map_err(|fault| format!("the factor {fault}"))?,
        )),
        None => Ok((text.into(), 1.0)),
    }
}

fn core(text: &str) -> Result<[u32; 2], &'static str> {
    let counts = match text.split_once(',') {
        Some((z, n)) => {
            z.trim().parse::<u8>().ok().zip(n.trim().parse::<u8>().ok()).map(|(z, n)| [z.into(), n.into()])
        }
        None => text.parse::<Nucleus>().ok().map(|core| Species::BOTH.map(|species| core.count(species))),
    };
    counts.ok_or("write a nucleus, like O16, or its protons and neutrons, like 8,8")
}

fn mass_scaling(text: &str) -> Result<MassScaling, &'static str> {
    if text.trim().eq_ignore_ascii_case("none") {
        return Ok(MassScaling::None);
    }
    let number = |text: &str| text.trim().replace('−', "-").parse().ok();
    let numbers = text.split_once(',').and_then(|(mass, power)| number(mass).zip(number(power)));
    let (reference_mass, power) = numbers.ok_or("write none, or A0 and P of (A/A0)^P, like 18,-0.3")?;
    Ok(MassScaling::Power { reference_mass, power })
}

/// Its name, and the mass scaling that applies to this nucleus.
pub fn describe(interaction: &Interaction, nucleus: Nucleus) -> String {
    interaction.describe(&nucleus.mass().to_string())
}

/// The mass scaling as a JSON field: null for none.
pub fn scaling_field(interaction: &Interaction) -> Value {
    match interaction.mass_scaling() {
        MassScaling::Power { reference_mass, power } => {
            json!({ "reference_mass": reference_mass, "power": power })
        }
        _ => Value::Null,
    }
}
