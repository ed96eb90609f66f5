//! The truncation N_max of the no-core shell model, and how far an interaction's shells and pairs allow it.

use super::{Problem, ProblemBuilder};
use crate::model::interaction::Cuts;
use crate::{Error, Interaction, Nucleus, Result};
use std::str::FromStr;

/// No space has so many shells.
const HIGHEST_NMAX: u32 = 1000;

/// Rising values of N_max, all even or all odd. It parses from `6`, from `2,4,8`, or from `0..8` in steps of 2.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NmaxSequence(Vec<u32>);

impl NmaxSequence {
    /// The last.
    pub fn highest(&self) -> u32 {
        self.0[self.0.len() - 1]
    }

    /// Those before it.
    pub fn lower(&self) -> &[u32] {
        &self.0[..self.0.len() - 1]
    }
}

impl FromStr for NmaxSequence {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |text: &str| text.trim().parse().ok().filter(|&nmax: &u32| nmax <= HIGHEST_NMAX);
        let values: Option<Vec<u32>> = match text.split_once("..").or(text.split_once(':')) {
            Some((first, last)) => number(first)
                .zip(number(last))
                .filter(|(first, last)| first % 2 == last % 2)
                .map(|(first, last)| (first..=last).step_by(2).collect()),
            None => text.split(',').map(number).collect(),
        };
        let rises =
            |values: &Vec<u32>| values.is_sorted_by(|a, b| a < b && a % 2 == b % 2) && !values.is_empty();
        values.filter(rises).map(Self).ok_or_else(|| {
            let reason =
                "write N_max like 6, or rising values that are all even or all odd, like 2,4,8 or 0..8";
            Error::invalid("nmax", reason)
        })
    }
}

/// The refusal of a basis that needs more of an interaction than it has, which is `what`. One nucleon may have
/// `most[0]` quanta, and a pair `most[1]`.
fn too_low(
    interaction: &Interaction,
    nucleus: Nucleus,
    valence: [u32; 2],
    most: [u32; 2],
    what: &str,
) -> Error {
    let lowest = Cuts::of_basis(interaction.space(), valence, 0);
    let spare = [most[0].checked_sub(lowest.highest_orbit()), most[1].checked_sub(lowest.highest_pair())];
    let support = match spare[0].min(spare[1]) {
        Some(nmax) => format!("the highest N_max that it supports for {nucleus} is {nmax}"),
        None => format!("it supports no N_max for {nucleus}"),
    };
    Error::invalid("nmax", format!("{} {what}: {support}", interaction.name()))
}

/// The quanta of its last whole shell. Only with no core does it take whole shells to separate the centre of mass.
fn whole_shells(interaction: &Interaction) -> u32 {
    interaction.space().highest_whole_shell().unwrap_or(u32::MAX)
}

fn check_pair_cut(interaction: &Interaction, nucleus: Nucleus, valence: [u32; 2], cuts: Cuts) -> Result<()> {
    let Some(cut) = interaction.pair_cut().filter(|_| !interaction.has_pairs_of(cuts)) else { return Ok(()) };
    let needed = match cuts.highest_pair() {
        u32::MAX => "a basis with no bound on its quanta (--nmax) needs more".to_owned(),
        quanta => format!("this basis needs {quanta}"),
    };
    let what = format!("has a pair cut of {cut} quanta, and {needed}");
    Err(too_low(interaction, nucleus, valence, [whole_shells(interaction), cut], &what))
}

fn check_shells(interaction: &Interaction, nucleus: Nucleus, valence: [u32; 2], cuts: Cuts) -> Result<()> {
    let shells = whole_shells(interaction);
    if cuts.highest_orbit() <= shells {
        return Ok(());
    }
    let what =
        format!("has whole shells of up to {shells} quanta, and this basis needs {}", cuts.highest_orbit());
    Err(too_low(interaction, nucleus, valence, [shells, interaction.pair_cut().unwrap_or(u32::MAX)], &what))
}

impl ProblemBuilder {
    pub(super) fn apply_nmax(&mut self) -> Result<()> {
        let Some(nmax) = self.nmax else { return Ok(()) };
        if self.settings.excitations.is_some() {
            return Err(Error::invalid("nmax", "--nmax and --hw both bound the oscillator quanta: give one"));
        }
        let parity = self.parity_with(nmax)?;
        if self.settings.parity.is_some_and(|given| given != parity) {
            let reason = format!(
                "{} has parity {parity} at N_max = {nmax}: the other parity has {} N_max",
                self.nucleus,
                if nmax % 2 == 0 { "odd" } else { "even" }
            );
            return Err(Error::invalid("nmax", reason));
        }
        let valence = self.valences()?;
        let cuts = Cuts::of_basis(self.interaction.space(), valence, nmax);
        check_pair_cut(&self.interaction, self.nucleus, valence, cuts)?;
        check_shells(&self.interaction, self.nucleus, valence, cuts)?;
        let highest = -self.interaction.space().least_sum(valence, |orbit, _| -(orbit.quanta() as i32));
        let most = (highest - self.lowest_quanta()?) as u32;
        if nmax > most {
            let reason = format!(
                "{} has room for {most} quanta in {}, not {nmax}: give a no-core file (-i)",
                self.nucleus,
                self.interaction.name()
            );
            return Err(Error::invalid("nmax", reason));
        }
        self.settings.excitations = Some(0..=nmax);
        self.settings.parity = Some(parity);
        Ok(())
    }
}

impl Problem {
    /// The most oscillator quanta above the lowest, if they are bounded.
    pub fn nmax(&self) -> Option<u32> {
        self.settings.excitations.as_ref().map(|bound| *bound.end())
    }

    /// Whether it has no core and every state up to its N_max, so that each has whole quanta of the centre of mass.
    pub(crate) fn separates_centre_of_mass(&self) -> bool {
        let shells = self.interaction.space().highest_whole_shell();
        self.settings.occupations.is_empty()
            && self.settings.excitations.as_ref().is_some_and(|bound| *bound.start() == 0)
            && shells.is_some_and(|shells| self.cuts.highest_orbit() <= shells)
    }

    /// Refuses a basis that needs shells which a no-core interaction lacks.
    pub(crate) fn check_shells(&self) -> Result<()> {
        check_shells(&self.interaction, self.nucleus, self.valence, self.cuts)
    }

    /// The same at another N_max of its parity.
    pub(crate) fn at_nmax(&self, nmax: u32) -> Result<Self> {
        let mut builder = self.rebuild().nmax(nmax);
        builder.settings.excitations = None;
        builder.build()
    }

    /// Refuses a basis that needs elements which the interaction lacks.
    pub(crate) fn check_pair_cut(&self) -> Result<()> {
        check_pair_cut(&self.interaction, self.nucleus, self.valence, self.cuts)
    }
}
