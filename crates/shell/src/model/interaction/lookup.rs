//! From what a user types to an interaction.

use super::excerpt::{FilePart, Keep};
use super::input::{Input, unpacked_name};
use super::int::{IntFile, SpaceFile};
use super::no_core::{self, Parsed, h2, mfd, snt_binary};
use super::search_path::{in_folder, search, searched};
use super::text::read_text;
use super::{Cuts, IntFormat, Interaction, MassScaling, Schematic, antoine, snt};
use crate::{Error, Nucleus, Result, Species};
use std::path::{Path, PathBuf};

const SPACE_EXTENSIONS: [&str; 2] = [".sp", ".sps"];

impl Interaction {
    /// The interaction of this name, as [`Lookup`] finds it with no further options.
    pub fn find(name: impl AsRef<Path>, nucleus: Nucleus) -> Result<Self> {
        Lookup::new(name).load(Some(nucleus), |_| {})
    }
}

/// An interaction's name, and what to use in place of what its files say.
///
/// The name is the first of these that exists: a file; `name`, `name.snt`, `name.int` or `name.sho` here or in a
/// folder that `DEUTERON_INTERACTIONS` lists, in any letter case; a built-in interaction.
#[derive(Clone, Debug)]
#[must_use]
pub struct Lookup {
    name: PathBuf,
    /// No file stands in for it.
    only_built_in: bool,
    space: Option<PathBuf>,
    core: Option<[u32; 2]>,
    scaling: Option<MassScaling>,
    format: Option<IntFormat>,
    stored: Option<Interaction>,
    added: Vec<(PathBuf, f64)>,
    hbar_omega: Option<f64>,
    adds_kinetic_energy: bool,
    nmax: Option<u32>,
}

impl Lookup {
    /// Looks for this file or name.
    pub fn new(name: impl AsRef<Path>) -> Self {
        Self {
            name: name.as_ref().to_owned(),
            only_built_in: false,
            space: None,
            core: None,
            scaling: None,
            format: None,
            stored: None,
            added: vec![],
            hbar_omega: None,
            adds_kinetic_energy: true,
            nmax: None,
        }
    }

    /// Takes a built-in interaction, whatever files have its name.
    pub fn built_in(kind: Schematic) -> Self {
        Self { only_built_in: true, ..Self::new(kind.name()) }
    }

    /// The `.sp` or `.sps` file of an `.int` interaction, found in the same way or beside it. The
    /// default is the one that has the interaction's name, or else the orbits in its comments.
    pub fn space(self, name: impl AsRef<Path>) -> Self {
        Self { space: Some(name.as_ref().to_owned()), ..self }
    }

    /// The core of an `.int` interaction.
    pub fn core(self, protons: u32, neutrons: u32) -> Self {
        Self { core: Some([protons, neutrons]), ..self }
    }

    /// The form of an `.int` file that neither has a tag nor shows it.
    pub fn int_format(self, format: IntFormat) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Replaces the file's mass scaling.
    pub fn mass_scaling(self, scaling: MassScaling) -> Self {
        Self { scaling: Some(scaling), ..self }
    }

    /// ħω in MeV, for a no-core file that lacks the kinetic energy and does not state it.
    pub fn hbar_omega(self, hbar_omega: f64) -> Self {
        Self { hbar_omega: Some(hbar_omega), ..self }
    }

    /// Leaves such a file as V alone, to be added to another or measured.
    pub fn without_kinetic_energy(self) -> Self {
        Self { adds_kinetic_energy: false, ..self }
    }

    /// The N_max for which it will be used. A large no-core file is then read once, and not again for its problem.
    pub fn for_nmax(self, nmax: u32) -> Self {
        Self { nmax: Some(nmax), ..self }
    }

    /// [Adds](Interaction::add) a multiple of another interaction, which is found in the same way and keeps its own
    /// mass scaling. An `.int` file that does not list its orbits has those of the first. No kinetic energy is
    /// added to it.
    pub fn plus(mut self, name: impl AsRef<Path>, factor: f64) -> Self {
        self.added.push((name.as_ref().to_owned(), factor));
        self
    }

    /// For a run that goes on from one with this interaction. It supplies the mass scaling, and an `.int` file's
    /// orbits, core and form, where they are not given.
    pub fn resuming(self, stored: &Interaction) -> Self {
        Self { scaling: self.scaling.or(Some(stored.mass_scaling())), stored: Some(stored.clone()), ..self }
    }

    /// Reads the interaction. Only a built-in one needs the nucleus. `assumed` is told, in a sentence,
    /// each thing that the files leave open and that was inferred.
    pub fn load(&self, nucleus: Option<Nucleus>, mut assumed: impl FnMut(&str)) -> Result<Interaction> {
        let keep = match (nucleus, self.nmax) {
            (Some(nucleus), Some(nmax)) => Keep::Basis(nucleus, nmax),
            _ => Keep::Within(Cuts::LEAST),
        };
        let mut interaction = self.load_one(nucleus, keep, &mut assumed)?;
        for (name, factor) in &self.added {
            let lookup =
                Self { stored: Some(interaction.clone()), ..Self::new(name).without_kinetic_energy() };
            let added = lookup.load_one(nucleus, keep, &mut assumed)?;
            interaction.check_addition(&added)?;
            interaction.add(&added, *factor, nucleus)?;
        }
        Ok(interaction)
    }

    fn load_one(
        &self,
        nucleus: Option<Nucleus>,
        keep: Keep,
        assumed: &mut dyn FnMut(&str),
    ) -> Result<Interaction> {
        let extensions = if self.is_for_int() { [".int", ".snt", ".sho"] } else { [".snt", ".int", ".sho"] };
        let mut interaction = match search(&self.name, &extensions, None).filter(|_| !self.only_built_in) {
            Some(path) => self.read(&path, keep, assumed)?,
            None if !self.is_for_int() => self.compute(nucleus)?,
            None if self.schematic().is_none() => return Err(self.unknown()),
            None => return Err(self.not_int()),
        };
        if let Some(scaling) = self.scaling {
            interaction.set_mass_scaling(scaling)?;
        }
        Ok(interaction)
    }

    /// Whether an option is given that only an `.int` file takes.
    fn is_for_int(&self) -> bool {
        self.space.is_some() || self.core.is_some() || self.format.is_some()
    }

    fn not_int(&self) -> Error {
        Error::invalid(
            "interaction",
            format!(
                "{} has its own orbits and core: a space file, a core or a form goes with an .int file only",
                self.name.display()
            ),
        )
    }

    pub(super) fn read(&self, path: &Path, keep: Keep, assumed: &mut dyn FnMut(&str)) -> Result<Interaction> {
        let mut input = Input::open(path)?;
        // A pipe cannot be read again.
        let keep = if path.is_file() { keep } else { Keep::All };
        let Parsed { mut interaction, lacks_kinetic_energy, highest_pair } = self
            .parse(&mut input, path, keep, assumed)
            .map_err(|error| no_core::foreign_format(path, input.start()).unwrap_or(error))?;
        let kinetic = match lacks_kinetic_energy && self.adds_kinetic_energy {
            true => Some(self.oscillator_of(&interaction)?),
            false => None,
        };
        if let Some(hbar_omega) = kinetic {
            interaction.offer_pair_cut(highest_pair);
            interaction.add_kinetic_energy(hbar_omega);
        }
        if !self.is_for_int()
            && path.is_file()
            && interaction.space.is_no_core()
            && !input.has_extension("int")
        {
            let path = std::path::absolute(path).unwrap_or(path.to_owned());
            interaction.files.parts =
                vec![FilePart { path, checksum: input.checksum(), factor: 1.0, kinetic }];
        }
        interaction.sources.0.insert(0, path.to_owned());
        Ok(interaction)
    }

    fn parse(
        &self,
        input: &mut Input,
        path: &Path,
        keep: Keep,
        assumed: &mut dyn FnMut(&str),
    ) -> Result<Parsed> {
        let [is_snt, is_sho, is_int, is_mfd] =
            ["snt", "sho", "int", "mfd"].map(|end| input.has_extension(end));
        let refuse_int_options = || if self.is_for_int() { Err(self.not_int()) } else { Ok(()) };
        if h2::starts(input.start()) {
            return refuse_int_options().and_then(|()| h2::read(input, keep));
        }
        if snt_binary::starts(input.start()) {
            return refuse_int_options().and_then(|()| snt_binary::read(input, keep));
        }
        let (head, rest) = input.text()?;
        if is_mfd || !is_snt && !is_sho && mfd::starts(&head) {
            return refuse_int_options().and_then(|()| mfd::parse(&head, rest, keep, assumed));
        }
        let is_antoine = is_sho || !is_snt && antoine::is_antoine(&head);
        if !is_antoine && (is_int || self.is_for_int() && !is_snt) {
            return self.read_int(path, &rest.after(head)?, assumed).map(Parsed::complete);
        }
        refuse_int_options()?;
        if is_antoine {
            return antoine::parse(&path.display().to_string(), &rest.after(head)?).map(Parsed::complete);
        }
        snt::parse_and_check(&head, rest, keep, assumed)
    }

    /// The ħω of the kinetic energy that a file lacks.
    fn oscillator_of(&self, bare: &Interaction) -> Result<f64> {
        let name = bare.name();
        let stored = self.stored.as_ref().and_then(Interaction::hbar_omega);
        let reason = match (bare.hbar_omega(), self.hbar_omega) {
            (Some(stated), Some(given)) if (stated - given).abs() > 0.01 => {
                format!("{name} states ħω = {stated} MeV, not {given}")
            }
            (stated, given) => match given.or(stated).or(stored) {
                Some(hbar_omega) => return no_core::checked_hbar_omega(hbar_omega),
                None => format!(
                    "{name} has no kinetic energy and does not state its oscillator: give ħω in MeV (--hbar-omega)"
                ),
            },
        };
        Err(Error::invalid("hbar_omega", reason))
    }

    fn read_int(&self, path: &Path, text: &str, assumed: &mut dyn FnMut(&str)) -> Result<Interaction> {
        let name = path.display().to_string();
        let space_path = self.find_space(path, assumed)?;
        let space = match (&space_path, SpaceFile::in_comments(&name, text)?, &self.stored) {
            (Some(space_path), in_comments, _) => {
                let space = SpaceFile::parse(&space_path.display().to_string(), &read_text(space_path)?)?;
                if let Some(in_comments) = in_comments {
                    space.check_against(&in_comments)?;
                }
                space
            }
            (None, Some(in_comments), _) => in_comments,
            (None, None, Some(stored)) => SpaceFile::stored(stored.space())?,
            (None, None, None) => {
                return Err(Error::invalid(
                    "space",
                    format!("{name} does not list its orbits: give its .sp or .sps file (--space)"),
                ));
            }
        };
        let stored_core = |stored: &Interaction| Species::BOTH.map(|species| stored.space().core(species));
        let core = self.core.or(self.stored.as_ref().map(stored_core));
        let file =
            |format| IntFile { name: &name, text, space: space.clone(), core, scaling: self.scaling, format };
        let gives_stored = |stored: &Interaction, form: IntFormat| {
            file(Some(form)).parse(&mut |_| {}).is_ok_and(|read| read.elements == stored.elements)
        };
        let stored_form = || {
            let stored = self.stored.as_ref()?;
            let forms = [IntFormat::Iso, IntFormat::Pn, IntFormat::Xpn, IntFormat::Upn];
            forms.into_iter().find(|&form| gives_stored(stored, form))
        };
        let mut interaction = file(self.format.or_else(stored_form)).parse(assumed)?;
        interaction.sources.0.extend(space_path);
        Ok(interaction)
    }

    /// The space file that is named, or else any that lies beside the `.int` file and has its name.
    fn find_space(&self, path: &Path, assumed: &mut dyn FnMut(&str)) -> Result<Option<PathBuf>> {
        if let Some(space) = &self.space {
            let unknown = || {
                let name = space.display().to_string();
                Error::invalid(
                    "space",
                    format!("unknown space {name:?}: there is no such file, and {}", searched()),
                )
            };
            return search(space, &SPACE_EXTENSIONS, path.parent()).map(Some).ok_or_else(unknown);
        }
        let path = Path::new(".").join(unpacked_name(path));
        let beside = |extension: &&str| in_folder(&path.with_extension(&extension[1..]), &[]);
        let found = SPACE_EXTENSIONS.iter().find_map(beside);
        if let Some(found) = &found {
            assumed(&format!("the orbits are those of {}", found.display()));
        }
        Ok(found)
    }

    fn schematic(&self) -> Option<Schematic> {
        Schematic::ALL.into_iter().find(|kind| self.name.as_os_str().eq_ignore_ascii_case(kind.name()))
    }

    fn compute(&self, nucleus: Option<Nucleus>) -> Result<Interaction> {
        let kind = self.schematic().ok_or_else(|| self.unknown())?;
        let needs_nucleus = || {
            Error::invalid(
                "nucleus",
                format!(
                    "the built-in interaction {} needs a nucleus, for its space and strength (--nucleus)",
                    kind.name()
                ),
            )
        };
        kind.for_nucleus(nucleus.ok_or_else(needs_nucleus)?)
    }

    fn unknown(&self) -> Error {
        let built_in = Schematic::ALL.map(Schematic::name).join(", ");
        let reason =
            format!("there is no such file, {}, and the built-in interactions are {built_in}", searched());
        Error::UnknownInteraction { name: self.name.display().to_string(), reason }
    }
}
