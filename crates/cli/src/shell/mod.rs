//! `deuteron shell`.

mod aligned;
mod analysis;
mod beta;
mod chain;
mod columns;
mod composition;
mod convergence;
mod convert;
mod count;
mod decays;
mod densities;
mod double_beta;
mod expect;
mod export;
mod gradients;
mod interaction;
mod levels;
mod listing;
mod monopoles;
mod notation;
mod overlaps;
mod parameters;
mod picture;
mod plot;
mod problem;
mod radii;
mod solve;
mod spectroscopic;
mod statistics;
mod strength;
mod transitions;

pub use interaction::OscillatorOption;
pub use problem::{ProblemOptions, describe};

use crate::context::Context;
use crate::failure::Failure;
use clap::Subcommand;

/// From so many coefficients on, a CPU takes longer than it takes to ask why no GPU has the work.
const LEAST_LONG_WORK: u128 = 1_000_000;

#[derive(Subcommand)]
pub enum Command {
    /// Find the lowest levels of a nucleus
    #[command(
        after_help = "Examples:\n  deuteron shell solve Mg24\n  deuteron shell solve Ne20 -i usdb.snt --states 6 --out ne20\n  deuteron shell solve Mg24 -i usdb.snt --levels 0..7+:200 --out mg24\n  deuteron shell solve Li6 -i nn.bin --hbar-omega 15 --nmax 0..8 --plot li6.svg"
    )]
    Solve(Box<solve::Options>),
    /// Count the basis states without building them
    #[command(
        after_help = "Examples:\n  deuteron shell count Ni56 -i gxpf1a.snt --occupy 1,5=10:16\n  deuteron shell count Zn60 -i gxpf1a.snt --ranks 8 --states 3"
    )]
    Count(count::Options),
    /// Reduced transition probabilities within a result or between two, with lifetimes or log ft
    #[command(
        after_help = "Examples:\n  deuteron shell transitions ne20 --op E2,M1\n  deuteron shell transitions f20 ne20 --op GT"
    )]
    Transitions(transitions::Options),
    /// Spectroscopic factors, or two-nucleon amplitudes, between two results
    #[command(
        after_help = "Examples:\n  deuteron shell spectroscopic ne21 ne20\n  deuteron shell spectroscopic ne21 ne20 --out c2s.csv"
    )]
    Spectroscopic(spectroscopic::Options),
    /// One- or two-body transition densities within a result or between two
    #[command(
        after_help = "Examples:\n  deuteron shell densities ne20 --rank 2 --state 1 --to-state 0\n  deuteron shell densities ca48 ti48 --two-body --out densities.csv"
    )]
    Densities(densities::Options),
    /// The strength function of an operator on one state, by the Lanczos method
    #[command(
        after_help = "Examples:\n  deuteron shell strength ca48 --op M1\n  deuteron shell strength ca48 --op GT --daughter Sc48 --out gt.json"
    )]
    Strength(strength::Options),
    /// The level density, γ-ray strength function and Porter–Thomas distribution of a spectrum
    #[command(
        after_help = "Examples:\n  deuteron shell solve Na22 -i usdb.snt --levels 0..5+:100 --out na22\n  deuteron shell statistics na22 --op M1 --bin 0.2 --ex 5:16 --plot na22.svg"
    )]
    Statistics(statistics::Options),
    /// The expectation values of an operator from a file
    #[command(after_help = "Examples:\n  deuteron shell expect ne20 --operator rp2.snt")]
    Expect(expect::Options),
    /// The point-proton, neutron and matter radii of a result with no core
    #[command(after_help = "Examples:\n  deuteron shell radii li6")]
    Radii(radii::Options),
    /// A decay scheme: lifetimes over all multipoles, with branching and mixing ratios
    #[command(
        after_help = "Examples:\n  deuteron shell decays na23\n  deuteron shell decays positive negative --measured levels.csv"
    )]
    Decays(decays::Options),
    /// The half-life and the branches of allowed β decay
    #[command(after_help = "Examples:\n  deuteron shell beta f20 ne20 --q 7.024 --quenching 0.77")]
    Beta(beta::Options),
    /// The matrix elements of double-β decay, with two neutrinos and with none
    #[command(
        after_help = "Examples:\n  deuteron shell double-beta ca48 ti48 --quenching 0.74\n  deuteron shell double-beta ge76 se76 --mode 0nu"
    )]
    DoubleBeta(double_beta::Options),
    /// The leading partitions of each state, and its particle-hole and ħω weights
    #[command(after_help = "Examples:\n  deuteron shell composition ni56 --leading 3")]
    Composition(composition::Options),
    /// The overlaps between the states of two results
    #[command(after_help = "Examples:\n  deuteron shell overlaps truncated full")]
    Overlaps(overlaps::Options),
    /// The derivative of each energy by every element of the interaction
    #[command(after_help = "Examples:\n  deuteron shell gradients mg24 --isospin --out gradients.csv")]
    Gradients(gradients::Options),
    /// The monopoles of an interaction, and effective single-particle energies
    #[command(
        after_help = "Examples:\n  deuteron shell monopoles O24 -i usdb.snt\n  deuteron shell monopoles --result mg24"
    )]
    Monopoles(monopoles::Options),
    /// Binding energies, separation energies and E(2+) along a chain of isotopes
    #[command(after_help = "Examples:\n  deuteron shell chain O16..28 -i usdb.snt --plot oxygen.svg")]
    Chain(Box<chain::Options>),
    /// Draw level schemes or strength functions, as SVG or PNG
    #[command(
        after_help = "Examples:\n  deuteron shell plot ne20 mg24 --transitions E2 --out levels.svg\n  deuteron shell plot gt.json --out gt.png"
    )]
    Plot(plot::Options),
    /// Write results as KSHELL's summary or logs, or as CSV
    #[command(
        after_help = "Examples:\n  deuteron shell export ne20 --out summary_Ne20_usdb.txt\n  deuteron shell export ne20 mg24 --out levels.csv"
    )]
    Export(export::Options),
    /// Write an interaction as a KSHELL .snt file
    #[command(
        after_help = "Examples:\n  deuteron shell convert usdb.int --space sd.sps --out usdb.snt\n  deuteron shell convert qq --nucleus Ne20 --out qq.snt"
    )]
    Convert(convert::Options),
}

impl Command {
    pub fn shares_work(&self) -> bool {
        !matches!(self, Self::Count(_) | Self::Monopoles(_) | Self::Plot(_) | Self::Convert(_))
    }
}

pub fn run(command: &Command, context: Context) -> Result<(), Failure> {
    let context = context.agreed()?;
    match command {
        Command::Solve(options) => solve::run(options, context),
        Command::Transitions(options) => transitions::run(options, context),
        Command::Spectroscopic(options) => spectroscopic::run(options, context),
        Command::Densities(options) => densities::run(options, context),
        Command::Strength(options) => strength::run(options, context),
        Command::Statistics(options) => statistics::run(options, context),
        Command::Expect(options) => expect::run(options, context),
        Command::Radii(options) => radii::run(options, context),
        Command::Decays(options) => decays::run(options, context),
        Command::Beta(options) => beta::run(options, context),
        Command::DoubleBeta(options) => double_beta::run(options, context),
        Command::Composition(options) => composition::run(options, context),
        Command::Overlaps(options) => overlaps::run(options, context),
        Command::Gradients(options) => gradients::run(options, context),
        Command::Monopoles(options) => monopoles::run(options, context),
        Command::Chain(options) => chain::run(options, context),
        Command::Plot(options) => plot::run(options, context),
        Command::Export(options) => export::run(options, context),
        Command::Convert(options) => convert::run(options, context),
        Command::Count(options) => count::run(options, context),
    }
}
