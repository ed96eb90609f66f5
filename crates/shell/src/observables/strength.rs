//! Strength functions by the Lanczos method.
//!
//! B(i → f) = Σ_μ |⟨f, M + μ|O_μ|i M⟩|², so the spectral weights of each O_μ|i M⟩, in the basis of its own
//! M, add up to the strength to all final states. No projection on J is needed.

use super::Analyzer;
use super::sketch::Sketches;
use super::tensor::Tensor;
use super::workspace::{LEAST_BUDGET, Workspace};
use crate::basis::{Basis, BasisSpec, EVEN_J, Shared};
use crate::error::Bytes;
use crate::matvec::engine::Engine;
use crate::matvec::one_body::OneBodyPlan;
use crate::problem::is_spurious;
use crate::states::memory::Fitted;
use crate::states::rebase::reshaped;
use crate::states::wave_function::WaveFunction;
use crate::states::{LoadedOperator, States, WorkVectors};
use crate::{Error, Multipole, Nucleus, Problem, ProblemBuilder, Result, Solution, TensorOperator};
use deuteron_krylov::{Operator, Precision, StoredVector, Vectors, spectral_weights};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

const MOST_STEPS: usize = 5000;
/// Poles closer than this, in MeV, are one state found twice.
const SAME_POLE: f64 = 1e-6;

/// Less of the strength than this is not worth a warning.
const LEAST_SPURIOUS_SHARE: f64 = 1e-4;

/// One line of a strength function.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pole {
    /// In MeV relative to the core, and without the Lawson term, like the energy of a level.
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
    /// Σ B over all final states that are not spurious.
    pub total: f64,
    /// Σ B over those that are, and have no poles. With `total` it is exact for any number of steps.
    pub spurious: f64,
    /// The part of `total` that is the initial state's own moment, and no transition.
    pub own_moment: f64,
    /// Whether the final space is sure to hold all that the operator reaches, so that the sum rules apply.
    pub is_complete: bool,
}

impl Strength {
    /// What its total leaves out, in sentences.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = vec![];
        if self.spurious > LEAST_SPURIOUS_SHARE * (self.total + self.spurious) {
            warnings.push(format!("left out a strength of {:.6} to spurious states", self.spurious));
        }
        if !self.is_complete {
            let doubt =
                "the truncation given for the final states may cut off strength, so the total is no sum rule";
            warnings.push(doubt.to_owned());
        }
        warnings
    }
}

/// What acts on the initial state.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Probe<'a> {
    BuiltIn(Multipole),
    Given(&'a TensorOperator),
}

impl Probe<'_> {
    pub fn changes_charge(self) -> bool {
        match self {
            Self::BuiltIn(operator) => operator.changes_charge(),
            Self::Given(operator) => operator.charge_change() > 0,
        }
    }

    fn changes_parity(self) -> bool {
        match self {
            Self::BuiltIn(operator) => operator.changes_parity(),
            Self::Given(operator) => operator.changes_parity(),
        }
    }

    /// All that it makes of the states of a problem, in this nucleus.
    pub fn reach(self, from: &Problem, nucleus: Nucleus) -> Result<ProblemBuilder> {
        match self {
            Self::BuiltIn(operator) => from.reached_by(operator, nucleus),
            Self::Given(operator) => {
                let elements = operator.elements_in(from.interaction().space(), from.nucleus().mass())?;
                from.reached_by_moves(elements.into_iter().map(|(ends, _)| ends).collect(), nucleus)
            }
        }
    }
}

impl fmt::Display for Probe<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(operator) => operator.fmt(f),
            Self::Given(operator) => f.pad(operator.name()),
        }
    }
}

pub(super) fn check_steps(steps: usize) -> Result<()> {
    match (1..=MOST_STEPS).contains(&steps) {
        true => Ok(()),
        false => Err(Error::invalid("steps", format!("the number of steps must be from 1 to {MOST_STEPS}"))),
    }
}

impl Workspace {
    /// Collective: what a tensor makes of a state with twice this M, in another basis.
    pub(super) fn image(
        &self,
        wave: &WaveFunction,
        two_m: i32,
        tensor: &Tensor,
        basis: &Arc<Basis>,
    ) -> Result<StoredVector> {
        let backend = &self.backend;
        let mut image = self.storage.allocate(basis.length(), Precision::Double)?;
        let wave = &reshaped(&[wave], basis.shape, &self.storage)?[0];
        let source = wave.basis.space.m_scheme(two_m)?;
        let coupling = backend.coupling(&source, std::slice::from_ref(&wave.basis), Precision::Double)?;
        let mut work = WorkVectors::new(backend, coupling.plan.room.max(basis.length()), Precision::Double)?;
        work.expand_one(&coupling, wave)?;
        work.apply(&tensor.between(backend, &source, basis)?.operator(), EVEN_J)?;
        image.store_from(&mut work.block, WorkVectors::TARGET)?;
        Ok(image)
    }
}

impl Analyzer {
    /// The strength from one state into the space of `target`, which [`Problem::reached_by`] makes; its M
    /// and J are ignored. Without a Lawson term, the first 2·`steps` moments in energy are exact.
    pub fn strength(
        &self,
        from: &Solution,
        state: usize,
        operator: Multipole,
        target: &Problem,
        steps: usize,
    ) -> Result<Strength> {
        self.strength_of(from, state, Probe::BuiltIn(operator), target, steps)
    }

    /// Collective: plans H in a basis, with so many vectors, beside a loaded solution.
    pub(super) fn fitted(
        &self,
        workspace: &Workspace,
        loaded: &Solution,
        spec: &BasisSpec,
        vectors: usize,
    ) -> Result<Fitted> {
        let ranks = loaded.ranks();
        // The result that was loaded, and the workspace's storage, each have their share of a budget.
        let held =
            if workspace.backend.gpu().is_none() { 2 * self.share(loaded.problem(), ranks)? } else { 0 };
        let budget = self.memory.map(|budget| (budget - held).max(LEAST_BUDGET));
        let fitted = Fitted::new(&workspace.backend, spec, ranks, vectors, Precision::Double, budget)?;
        fitted.placement.check_disk(ranks, &self.scratch_folder(), 0)?;
        Ok(fitted)
    }

    /// Several ranks must stop at the same step, so they look at the flag only after the last.
    pub(super) fn lanczos_stop(&self, solution: &Solution) -> &AtomicBool {
        static NEVER: AtomicBool = AtomicBool::new(false);
        if solution.ranks().count() == 1 { &self.stop } else { &NEVER }
    }

    /// Collective: refuses a two-body tensor whose tables, into this basis, do not fit beside two vectors.
    fn check_tables(
        &self,
        workspace: &Workspace,
        from: &Solution,
        tensor: &Tensor,
        [source, target]: [&Basis; 2],
    ) -> Result<()> {
        let bytes = OneBodyPlan::estimate(source, &tensor.terms(source, target).0)
            + 16.0 * source.longest().max(target.longest()) as f64;
        let room =
            self.room(&workspace.backend, [from; 2])?.min(self.room(&crate::Backend::Cpu, [from; 2])?) as f64;
        if bytes <= room {
            return Ok(());
        }
        Err(Error::table_too_large(format!(
            "the two-body operator needs about {}, but {} is available",
            Bytes(bytes),
            Bytes(room)
        )))
    }

    /// The same for any operator.
    pub(crate) fn strength_of(
        &self,
        from: &Solution,
        state: usize,
        operator: Probe<'_>,
        target: &Problem,
        steps: usize,
    ) -> Result<Strength> {
        from.check_single("start a strength function")?;
        let level = from.level(state)?;
        check_steps(steps)?;
        if level.spurious {
            return Err(Error::invalid(
                "state",
                format!("state {state} is spurious: its centre of mass moves"),
            ));
        }
        if let Some(nmax) = target.nmax().filter(|_| from.problem().separates_centre_of_mass()) {
            let fault = |error| {
                Error::invalid("operator", format!("{operator} leads to N_max = {nmax}, but {error}"))
            };
            target.check_pair_cut().and_then(|()| target.check_shells()).map_err(fault)?;
        }
        target.check_hamiltonian()?;
        let tensor = match operator {
            Probe::BuiltIn(operator) => self.tensor(from.problem(), target, operator)?,
            Probe::Given(operator) => operator.tensor(from.problem(), target)?,
        };
        let has_pairs = tensor.elements.iter().any(|(ends, _)| ends[0].is_pair());
        let Some(block) =
            target.blocks.iter().find(|block| (block.parity != level.parity) == operator.changes_parity())
        else {
            return Err(Error::no_states(format!(
                "{} has no states of the parity that {operator} leads to, in this space and truncation",
                target.nucleus()
            )));
        };

        let mut workspace = self.workspace(from)?;
        let backend = workspace.backend.clone();
        let two_m = level.two_j as i32 % 2;
        let two_rank = tensor.two_rank;
        // For J = 0 every μ gives the same, and at M = 0 so do μ and −μ.
        let components: Vec<(i32, f64)> = match (level.two_j, two_m) {
            (0, _) => vec![(0, f64::from(two_rank + 1))],
            (_, 0) => (0..=two_rank)
                .step_by(2)
                .map(|two_mu| (two_mu, if two_mu == 0 { 1.0 } else { 2.0 }))
                .collect(),
            _ => (-two_rank..=two_rank).step_by(2).map(|two_mu| (two_mu, 1.0)).collect(),
        };
        let mut lines = vec![];
        let scratch = self.scratch_folder();
        let stop = self.lanczos_stop(from);
        // The recurrence has three vectors, and H_cm needs one for its product.
        let vectors = 3 + usize::from(target.beta_cm() > 0.0);
        for (two_mu, multiplicity) in components {
            let spec = block.spec.at_two_m(two_m + two_mu);
            if spec.dimension()? == 0 {
                continue;
            }
            let fitted = self.fitted(&workspace, from, &spec, vectors)?;
            let matvec = &fitted.matvec;
            if has_pairs {
                let own = from.waves[state].basis.space.spec.at_two_m(two_m);
                let source = Basis::with_shape(&own, matvec.basis.shape, &matvec.basis.layout)?;
                self.check_tables(&workspace, from, &tensor, [&source, &matvec.basis])?;
            }
            let pivot = workspace.image(&from.waves[state], two_m, &tensor, &matvec.basis)?;
            let engine = backend.build(matvec)?;
            let mut states = fitted.allocate(&backend, &scratch)?;
            pivot.load_into(&mut states, 0)?;
            drop(pivot);
            let found = spread(&workspace, &engine, states, target, steps.min(matvec.basis.dimension), stop)?;
            workspace.check_stop()?;
            lines.extend(found.into_iter().map(|line| Line { b: multiplicity * line.b, ..line }));
        }

        let (spurious, lines): (Vec<Line>, _) =
            lines.into_iter().partition(|line| is_spurious(target.beta_cm(), line.hcm));
        let sum = |lines: &[Line]| lines.iter().fold(0.0, |sum, line| sum + line.b);
        let has_moment =
            !operator.changes_charge() && !operator.changes_parity() && 2 * level.two_j as i32 >= two_rank;
        let own = match (has_moment, has_pairs) {
            (false, _) => 0.0,
            (true, false) => workspace.reduced([from; 2], &[tensor], &[[state; 2]])?[0][0],
            (true, true) => self.contracted([from; 2], &tensor, &[[state; 2]])?[0].iter().sum(),
        };
        Ok(Strength {
            total: sum(&lines),
            spurious: sum(&spurious),
            own_moment: own.powi(2) / f64::from(level.two_j + 1),
            is_complete: target.holds(&operator.reach(from.problem(), target.nucleus())?, block.parity),
            poles: merged(lines, target.beta_cm()),
        })
    }
}

/// A pole of H + β H_cm.
struct Line {
    eigenvalue: f64,
    hcm: f64,
    b: f64,
}

/// Joins the lines of one state, which several μ have found or rounding has repeated, and takes off the Lawson term.
fn merged(mut lines: Vec<Line>, beta_cm: f64) -> Vec<Pole> {
    lines.sort_by(|a, b| a.eigenvalue.total_cmp(&b.eigenvalue));
    lines.dedup_by(|next, kept| {
        let is_same = next.eigenvalue - kept.eigenvalue < SAME_POLE;
        if is_same {
            kept.hcm = if next.b > kept.b { next.hcm } else { kept.hcm };
            kept.b += next.b;
        }
        is_same
    });
    let pole = |line: &Line| Pole { energy: line.eigenvalue - beta_cm * line.hcm, b: line.b };
    let mut poles: Vec<Pole> = lines.iter().map(pole).collect();
    poles.sort_by(|a, b| a.energy.total_cmp(&b.energy));
    poles
}

/// The poles of the first of these states.
fn spread(
    workspace: &Workspace,
    engine: &Arc<dyn Engine>,
    mut states: States<Basis>,
    target: &Problem,
    steps: usize,
    stop: &AtomicBool,
) -> Result<Vec<Line>> {
    const IMAGE: usize = 3;
    let mut lawson = match target.centre_of_mass().filter(|_| target.beta_cm() > 0.0) {
        Some(operator) => Some((
            LoadedOperator::new(engine, operator)?,
            Sketches::new(&states.basis, steps, &workspace.storage)?,
        )),
        None => None,
    };
    let mut moving = None;
    if let Some((centre_of_mass, _)) = lawson.as_ref().filter(|_| target.separates_centre_of_mass()) {
        let b = bring_to_rest(centre_of_mass, &mut states, target)?;
        moving = Some(Line { eigenvalue: f64::INFINITY, hcm: f64::INFINITY, b });
    }
    let hamiltonian = LoadedOperator::new(engine, target.elements()?)?;
    let found = spectral_weights(&hamiltonian, &mut states, steps, stop, |states, vector| {
        let Some((centre_of_mass, sketches)) = &mut lawson else { return Ok(()) };
        centre_of_mass.apply(states, vector, IMAGE)?;
        sketches.push(states, [vector, IMAGE])
    })?;
    let hcms = match lawson {
        Some((_, sketches)) => sketches.means(&found.ritz)?,
        None => vec![0.0; found.poles.len()],
    };
    let lines = found.poles.into_iter().zip(hcms).map(|((eigenvalue, b), hcm)| Line { eigenvalue, hcm, b });
    Ok(lines.chain(moving).collect())
}

/// Keeps the part of the first state whose centre of mass is at rest, and returns the weight of the remainder. Poles that
/// have not converged would mix the two. H_cm has the eigenvalues A n, so the projector is Π (1 − H_cm/(A n)) over n ≥ 1.
fn bring_to_rest(
    centre_of_mass: &LoadedOperator,
    states: &mut States<Basis>,
    target: &Problem,
) -> Result<f64> {
    let before = states.inner_products(0..1, 0..1)?[0];
    for quanta in (1..=target.nmax().unwrap_or(0)).rev() {
        centre_of_mass.apply(states, 0, 1)?;
        let eigenvalue = f64::from(target.nucleus().mass() * quanta);
        states.combine(&[0..1, 1..2], &[1.0, -eigenvalue.recip()], 0..1)?;
    }
    Ok((before - states.inner_products(0..1, 0..1)?[0]).max(0.0))
}
