//! Strength functions by the Lanczos method.
//!
//! B(i → f) = Σ_μ |⟨f, M + μ|O_μ|i M⟩|², so the spectral weights of each O_μ|i M⟩, in the basis of its own
//! M, add up to the strength to all final states. No projection on J is needed.

use super::Analyzer;
use super::reduced::check_spins;
use crate::backend::Job;
use crate::basis::Form;
use crate::bridge::Bridge;
use crate::engine::Engine;
use crate::memory::{self, Demand, Placement};
use crate::set::{Set, Timed};
use crate::{Error, Multipole, Problem, Result, Solution, wave::Wave};
use deuteron_krylov::{Precision, spectral_weights};
use std::{path::Path, sync::atomic::AtomicBool};

const MOST_STEPS: usize = 5000;
/// Poles closer than this, in MeV, are one state found twice.
const SAME_POLE: f64 = 1e-6;

/// One line of a strength function.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pole {
    /// In MeV relative to the core, like the energy of a level. It includes any Lawson term.
    pub energy: f64,
    /// The strength B that it carries.
    pub b: f64,
}

/// How the strength of an operator on one state is spread over energy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Strength {
    /// Ascending. The lowest are eigenstates; the others stand for many states each.
    pub poles: Vec<Pole>,
    /// Σ B over all final states, exact for any number of steps.
    pub total: f64,
}

impl Analyzer {
    /// The strength from one state into the space of `target`, which [`Problem::related`] makes; its M and
    /// J are ignored. The first 2·`steps` moments in energy are exact. A state's own moment counts too.
    pub fn strength(
        &self,
        from: &Solution,
        state: usize,
        operator: Multipole,
        target: &Problem,
        steps: usize,
    ) -> Result<Strength> {
        let level = from.level(state)?;
        if !(1..=MOST_STEPS).contains(&steps) {
            return Err(Error::Request(format!("the number of steps must be from 1 to {MOST_STEPS}")));
        }
        check_spins(&[level.two_j as i32])?;
        let (tensors, elements) = self.operator(from.problem(), target, operator)?;
        let Some(block) =
            target.blocks.iter().find(|block| (block.parity != level.parity) == operator.changes_parity())
        else {
            return Err(Error::Request(format!(
                "{} has no states of the parity that {operator} leads to, in this space and truncation",
                target.nucleus()
            )));
        };

        let (mut workshop, two_m, two_rank) =
            (self.workshop(from)?, from.problem().two_m(), tensors.two_rank);
        // For J = 0 every μ gives the same, and at M = 0 so do μ and −μ.
        let components: Vec<(i32, f64)> = match (level.two_j, two_m) {
            (0, _) => vec![(0, f64::from(two_rank + 1))],
            (_, 0) => (0..=two_rank)
                .step_by(2)
                .map(|two_mu| (two_mu, if two_mu == 0 { 1.0 } else { 2.0 }))
                .collect(),
            _ => (-two_rank..=two_rank).step_by(2).map(|two_mu| (two_mu, 1.0)).collect(),
        };
        let (mut poles, scratch) = (vec![], self.scratch.clone().unwrap_or_else(std::env::temp_dir));
        let form = Form::new(false, from.ranks());
        // Several ranks must stop at the same step, so they look at the flag only between components.
        let stop = if form.ranks.count() == 1 { &self.stop } else { &AtomicBool::new(false) };
        for (two_mu, multiplicity) in components {
            let fock = block.fock.at_two_m(two_m + two_mu);
            if fock.dimension()? == 0 {
                continue;
            }
            let demand = Demand::exactly(&|_, _| [3, 3], Precision::Double);
            let (blueprint, placement) = memory::fit(&workshop.backend, &fock, &form, demand)?;
            let source = &workshop.moved(from, &[state].into(), blueprint.basis.shape, two_m)?[&state];
            let (terms, weights) = tensors.components(&fock.modes, two_mu);
            let weights: Vec<f64> =
                weights.into_iter().map(|(tensor, weight)| weight * elements[tensor]).collect();
            let mut bridge = Bridge::new(&workshop.backend, &source.basis, &blueprint.basis, &terms)?;
            bridge.apply(&weights, source)?;
            let pivot = bridge.store(source.vector.precision(), &mut workshop.storage)?;
            drop(bridge);
            let job = Spread {
                target,
                pivot,
                placement,
                scratch: &scratch,
                stop,
                steps: steps.min(blueprint.basis.dimension),
            };
            let found = workshop.backend.build(&blueprint, &target.elements)?.run(job)?;
            workshop.check_stop()?;
            poles.extend(found.into_iter().map(|(energy, weight)| Pole { energy, b: multiplicity * weight }));
        }

        poles.sort_by(|a, b| a.energy.total_cmp(&b.energy));
        let total = poles.iter().fold(0.0, |sum, pole| sum + pole.b);
        poles.dedup_by(|next, kept| {
            let same = next.energy - kept.energy < SAME_POLE;
            kept.b += if same { next.b } else { 0.0 };
            same
        });
        Ok(Strength { poles, total })
    }
}

struct Spread<'a> {
    target: &'a Problem,
    pivot: Wave,
    placement: Placement,
    scratch: &'a Path,
    stop: &'a AtomicBool,
    steps: usize,
}

impl Job for Spread<'_> {
    type Output = Vec<(f64, f64)>;

    fn run(self, engine: &impl Engine) -> Result<Self::Output> {
        let mut vectors = Set::new(engine, self.placement.allocate(engine, self.scratch)?);
        self.pivot.vector.load_into(&mut vectors, 0)?;
        Ok(spectral_weights(
            &Timed::new(engine, &self.target.elements)?,
            &mut vectors,
            self.steps,
            self.stop,
        )?)
    }
}
