//! The nuclear shell model: the lowest levels of a nucleus, on a GPU or on CPUs.
//!
//! An [`Interaction`] comes from a file or from a [`Schematic`] formula. With a [`Nucleus`] it makes a
//! validated [`Problem`], which already knows its dimension. A [`Solver`] turns that into a [`Plan`],
//! which knows its device and memory before anything large is allocated, and runs to a [`Solution`].
//! That holds the levels and wave functions, can be written and loaded, and goes to an [`Analyzer`] for
//! transitions, spectroscopic factors, densities, decays, gradients and strength functions.
//!
//! ```
//! use deuteron_shell::{Analyzer, Multipole, Problem, Schematic, Solver};
//!
//! let nucleus = "Ne20".parse()?;
//! let problem = Problem::builder(nucleus, Schematic::Quadrupole.for_nucleus(nucleus)?).build()?;
//! assert_eq!(problem.dimension(), 640);
//!
//! let solution = Solver::new().states(3).plan(&problem)?.run(|_| {})?;
//! let spins: Vec<u32> = solution.levels().iter().map(|level| level.two_j / 2).collect();
//! assert_eq!(spins, [0, 2, 4]);
//!
//! let lines = Analyzer::new().transitions(&solution, &solution, Multipole::E2)?;
//! assert!(lines.iter().any(|line| (line.state, line.to_state) == (1, 0) && line.b > 10.0));
//! # Ok::<(), deuteron_shell::Error>(())
//! ```
//!
//! [`Interaction::find`] reads a file in place of the formula. Energies are in MeV, and states and orbits count
//! from 0. CPU work runs on the current rayon pool.

pub mod bench;

mod basis;
mod error;
mod files;
mod matvec;
mod model;
mod observables;
mod problem;
mod solve;
mod states;
#[cfg(test)]
mod tests;

use matvec::backend::Backend;

pub use deuteron_krylov::Precision;
pub use deuteron_runtime::{Device, DeviceName, ErrorKind, Ranks};
pub use error::Shortage;
pub use error::{Error, Result};
#[doc(hidden)]
pub use files::stored::STORES;
pub use files::stored::Spectrum;
pub use files::{
    Cell, Column, ColumnKind, ExcitationZero, Named, StrengthFile, StrengthLine, StrengthReport,
    StrengthRequest, Summary, Table,
};
pub use model::interaction::{
    IntFormat, Interaction, Lookup, MassScaling, MatrixElement, Monopoles, PairChannel, Schematic,
    TensorOperator,
};
pub use model::measured::{Measured, MeasuredLevel};
pub use model::multipole::{FirstForbidden, Multipole};
pub use model::neutrinoless::Correlation;
pub use model::nucleus::Nucleus;
pub use model::space::{Doubled, ModelSpace, Orbit, Parity, Species};
pub use observables::{
    Analyzer, BetaBranch, BetaDecay, BetaRequest, Binning, Composition, Compositions, DecayScheme, Density,
    DoubleBetaRequest, Excitation, Expectation, GammaBranch, Gradients, Neutrinoless, NeutrinolessElement,
    Overlap, Partition, Pole, PorterThomas, Radii, ReducedElement, SpectroscopicFactor, Statistics, Strength,
    Transition, Transitions, TwoBodyDensity, TwoNeutrino, TwoNucleonAmplitude,
};
pub use problem::{Levels, NmaxSequence, OperatorParameters, Origin, Parameter, Problem, ProblemBuilder};
pub use solve::hamiltonian::Hamiltonian;
pub use solve::{Estimate, Model, Plan, Solver};
pub use states::chain::{Isotope, Isotopes};
pub use states::convergence::Convergence;
pub use states::memory::MemoryPlan;
pub use states::solution::{Event, Level, Progress, Solution, SpinProgress};
