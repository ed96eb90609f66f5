//! Chooses a preconditioner by its expected time, and a stronger one if it disappoints.

use super::costs::{Costs, Extent};
use super::entries::Entries;
use super::matching::matching;
use super::report::Preconditioning;
use super::scaled::Scaled;
use super::steps::{Preparation, Run};
use super::{Preconditioner, SolveSettings};
use crate::factors::{Plan, Request};
use crate::linear::{Method, Solver, Step};
use crate::memory::tabulated;
use crate::{Complex64, Error, FactorReport, FactorSettings, Ordering, Pattern, Result};
use deuteron_runtime::ErrorKind;
use std::cell::OnceCell;

/// The steps of block-Jacobi from which its rate of convergence is judged.
const TRIAL_STEPS: usize = 24;
/// What all the runs of a solve lower the residual by, in powers of ten.
const DIGITS: f64 = 14.0;
/// Factors whose fill nobody asked for hold at most so many numbers, or else `GROWTH` times those of A.
const FREE_NUMBERS: usize = 1 << 24;
const GROWTH: usize = 4;

pub(super) struct Chooser<'a> {
    matrix: &'a dyn Entries,
    settings: SolveSettings,
    /// The method that is tried first.
    pub method: Method,
    /// That of the scaled matrix.
    pattern: Pattern,
    is_on_device: bool,
    /// For ILU(0), or the factors that the settings ask for.
    first: Request,
    /// It is empty if the rows are best left in place.
    matching: OnceCell<Vec<u32>>,
}

/// Nothing in place of what does not fit in memory.
pub(super) fn if_it_fits<V>(result: Result<V>) -> Result<Option<V>> {
    match result {
        Err(error) if error.kind() == ErrorKind::TooLarge => Ok(None),
        other => other.map(Some),
    }
}

impl<'a> Chooser<'a> {
    pub fn new(
        matrix: &'a dyn Entries,
        settings: SolveSettings,
        method: Method,
        is_cholesky: bool,
        pattern: Pattern,
        is_on_device: bool,
    ) -> Self {
        let asked =
            FactorSettings { fill: settings.fill.unwrap_or(0), ordering: settings.ordering, is_cholesky };
        let first = Request { is_equilibrated: true, ..Request::new(&pattern, asked, is_on_device) };
        Self { matrix, settings, method, pattern, is_on_device, first, matching: OnceCell::new() }
    }

    /// Gives the system its first preconditioner, and says how many steps that is expected to take.
    pub fn start(&self, scaled: &Scaled<'_>) -> Result<f64> {
        match (self.settings.preconditioner, self.settings.fill) {
            (Preconditioner::None, _) => {}
            (Preconditioner::BlockJacobi, _) => scaled.prepare(Preparation::Jacobi)?,
            (_, Some(_)) => self.factor(scaled, Plan::new(&self.pattern, self.first.clone())?)?,
            (_, None) => return self.start_with_fastest(scaled),
        }
        Ok(f64::INFINITY)
    }

    fn start_with_fastest(&self, scaled: &Scaled<'_>) -> Result<f64> {
        self.jacobi(scaled)?;
        let costs =
            Costs::new(self.pattern.clone(), self.is_on_device, self.method, self.try_jacobi(scaled)?);
        if self.settings.preconditioner == Preconditioner::Ilu {
            let (plan, extent) = self.fastest_plan(&costs)?;
            return self.factor(scaled, plan).map(|()| costs.steps(extent));
        }
        let may_sweep = self.is_on_device && self.method == Method::Cg && !self.settings.is_single;
        let sweeps = if may_sweep { costs.sweeps() } else { f64::INFINITY };
        let rival = costs.jacobi().min(sweeps);
        let guess = Extent::guessed(&self.pattern, self.first.ordering);
        if costs.analysis(guess) + costs.factors(guess) < rival
            && let Some((plan, extent)) = if_it_fits(self.fastest_plan(&costs))?
            && costs.factors(extent) < rival
            && if_it_fits(self.factor(scaled, plan))?.is_some()
        {
            return Ok(costs.steps(extent));
        }
        if sweeps < costs.jacobi() {
            match if_it_fits(scaled.prepare(Preparation::Sweeps)) {
                Ok(Some(())) => return Ok(costs.steps_with_sweeps()),
                Ok(None) | Err(Error::NotFinite(_)) => {}
                Err(error) => return Err(error),
            }
        }
        if scaled.preconditioning() != Preconditioning::BlockJacobi {
            self.jacobi(scaled)?;
        }
        Ok(costs.jacobi_steps)
    }

    /// The steps that block-Jacobi would take, if it went on as in the second half of a short trial.
    fn try_jacobi(&self, scaled: &Scaled<'_>) -> Result<f64> {
        let rows = &scaled.scaling.rows;
        let most = 1000.0 + (rows.len() as f64).sqrt();
        // A right side of one sign, once equilibrated, has a large share of the smooth and slow modes.
        let right =
            tabulated(rows.len(), |row| Complex64::from((1.0 + (row as f64 * 0.618).fract()) / rows[row]));
        if !scaled.norm(&right).is_normal() {
            return Ok(most);
        }
        let solver =
            Solver::new(self.method).tolerance(1e-5).max_iterations(TRIAL_STEPS).restart(TRIAL_STEPS);
        let mut halfway = 1f64;
        let mut progress = |step: Step| {
            if step.number <= TRIAL_STEPS / 2 {
                halfway = halfway.min(step.residual);
            }
        };
        let outcome = scaled.solve(&[&right], Run { solver, stop: None, progress: &mut progress })?.1;
        let (steps, gain) = if outcome.converged() {
            (outcome.iterations, 1e5)
        } else {
            (TRIAL_STEPS / 2, halfway / outcome.residual)
        };
        Ok(if gain > 1.0 { most.min(steps as f64 * DIGITS / gain.log10()) } else { most })
    }

    /// Doubles the level of fill while that is expected to repay its analysis.
    fn fastest_plan(&self, costs: &Costs) -> Result<(Plan, Extent)> {
        let mut plan = Plan::new(&self.pattern, self.first.clone())?;
        let mut extent = Extent::of(&plan);
        loop {
            let guess = extent.grown((2 * extent.fill).max(1));
            if costs.analysis(guess) + costs.factors(guess) >= costs.factors(extent) {
                return Ok((plan, extent));
            }
            let Some(next) = self.affordable_plan(Request { fill: guess.fill, ..self.first.clone() })? else {
                return Ok((plan, extent));
            };
            extent.is_complete = next.blocks() == plan.blocks();
            let found = Extent::of(&next);
            if costs.factors(found) >= costs.factors(extent) {
                return Ok((plan, extent));
            }
            (plan, extent) = (next, found);
        }
    }

    fn affordable_plan(&self, request: Request) -> Result<Option<Plan>> {
        let pattern = &self.pattern;
        let most_blocks = (FREE_NUMBERS / pattern.block().area()).max(GROWTH * pattern.block_count());
        Ok(if_it_fits(Plan::within(pattern, request, most_blocks))?.flatten())
    }

    /// Block rows are exchanged only for ILU.
    fn matching(&self) -> &[u32] {
        self.matching.get_or_init(|| {
            let found = (!self.first.is_cholesky).then(|| matching(self.matrix, &self.pattern)).flatten();
            found.filter(|rows| !rows.is_sorted()).unwrap_or_default()
        })
    }

    /// What gave these factors.
    fn request_of(
        &self,
        FactorReport { fill, ordering, is_cholesky, exchanged_rows, .. }: FactorReport,
    ) -> Request {
        let matching = if exchanged_rows > 0 { self.matching().to_vec() } else { vec![] };
        Request { fill, ordering, is_cholesky, matching, ..self.first.clone() }
    }

    /// If Cholesky fails it takes ILU, and if that has to replace pivots it exchanges rows.
    fn factor(&self, scaled: &Scaled<'_>, plan: Plan) -> Result<()> {
        let request = plan.request.clone();
        // Coloured factors are far coarser than their rounding.
        let is_rounded = request.ordering == Ordering::Coloured;
        match scaled.prepare(Preparation::Factors { plan: plan.into(), is_rounded }) {
            Err(Error::NotDefinite { .. }) => {
                return self
                    .factor(scaled, Plan::new(&self.pattern, Request { is_cholesky: false, ..request })?);
            }
            other => other?,
        }
        let has_replaced =
            scaled.preconditioning().factors().is_some_and(|report| report.replaced_pivots > 0);
        if has_replaced
            && request.matching.is_empty()
            && !self.matching().is_empty()
            && let Some(plan) =
                self.affordable_plan(Request { matching: self.matching().to_vec(), ..request })?
        {
            return self.factor(scaled, plan);
        }
        Ok(())
    }

    /// The blocks of a definite matrix are no worse conditioned than it is. Those of another can be nearly
    /// singular by chance.
    pub fn jacobi(&self, scaled: &Scaled<'_>) -> Result<()> {
        scaled.prepare(Preparation::JacobiOrDiagonal { is_wary: self.method != Method::Cg })
    }

    /// Makes a preconditioner like another one of this system. `is_general` turns Cholesky into ILU.
    pub fn imitate(&self, scaled: &Scaled<'_>, model: Preconditioning, is_general: bool) -> Result<()> {
        match model {
            Preconditioning::Own => Ok(()),
            Preconditioning::None => scaled.prepare(Preparation::None),
            Preconditioning::BlockJacobi if self.settings.preconditioner == Preconditioner::BlockJacobi => {
                scaled.prepare(Preparation::Jacobi)
            }
            Preconditioning::BlockJacobi => self.jacobi(scaled),
            Preconditioning::JacobiSweeps => scaled.prepare(Preparation::Sweeps),
            Preconditioning::Factors(report) => {
                let request =
                    Request { is_cholesky: report.is_cholesky && !is_general, ..self.request_of(report) };
                self.factor(scaled, Plan::new(&self.pattern, request)?)
            }
        }
    }

    /// Passes from block-Jacobi to ILU(0), from colours to the natural order, to exchanged rows, or to four times
    /// the fill. It says whether there was anything stronger that the settings and the memory allow.
    pub fn strengthen(&self, scaled: &Scaled<'_>) -> Result<bool> {
        let ordering = self.settings.ordering.unwrap_or(Ordering::Natural);
        let present = scaled.preconditioning();
        let mut blocks = 0;
        let request = match present {
            Preconditioning::BlockJacobi | Preconditioning::JacobiSweeps
                if self.settings.preconditioner == Preconditioner::Auto =>
            {
                self.first.clone()
            }
            Preconditioning::Factors(report) if report.ordering != ordering => {
                Request { ordering, ..self.request_of(report) }
            }
            Preconditioning::Factors(report) if report.exchanged_rows == 0 && !self.matching().is_empty() => {
                Request { matching: self.matching().to_vec(), ..self.request_of(report) }
            }
            Preconditioning::Factors(report) if report.fill < self.matrix.order() => {
                blocks = report.blocks;
                Request { fill: (4 * report.fill).max(1), ..self.request_of(report) }
            }
            _ => return Ok(false),
        };
        let Some(plan) = self.affordable_plan(request)?.filter(|plan| plan.blocks() != blocks) else {
            return Ok(false);
        };
        if if_it_fits(self.factor(scaled, plan))?.is_some() {
            return Ok(true);
        }
        self.imitate(scaled, present, false).map(|()| false)
    }
}
