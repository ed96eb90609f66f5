//! Solving, once or again and again.

use super::table::{Arrays, arrays};
use super::{Interaction, Problem, Solution, bytes, named_device};
use crate::error::{Result, bad_value};
use crate::exclusive::Exclusive;
use crate::work::{Progress, Watch, brief};
use deuteron_runtime::Ranks;
use deuteron_shell::{self as shell, Event};
use deuteron_support::files::Destination;
use deuteron_support::with;
use pyo3::prelude::*;
use std::path::PathBuf;
use std::time::Duration;

/// The entries of a dict; those that are optional may be absent.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options<'py> {
    #[pyo3(default)]
    states: Option<usize>,
    #[pyo3(default)]
    levels: Option<String>,
    #[pyo3(default)]
    m_scheme: Option<bool>,
    #[pyo3(default)]
    portable: Option<bool>,
    #[pyo3(default)]
    tolerance: Option<f64>,
    #[pyo3(default)]
    precision: Option<String>,
    #[pyo3(default)]
    max_iterations: Option<usize>,
    #[pyo3(default)]
    moments: Option<bool>,
    #[pyo3(default)]
    keep_spurious: Option<bool>,
    #[pyo3(default)]
    device: Option<String>,
    #[pyo3(default)]
    memory: Option<String>,
    #[pyo3(default)]
    scratch: Option<PathBuf>,
    #[pyo3(default)]
    checkpoint: Option<PathBuf>,
    checkpoint_interval: f64,
    #[pyo3(default)]
    force: bool,
    #[pyo3(default)]
    resume: Option<PathBuf>,
    #[pyo3(default)]
    start: Option<Bound<'py, Solution>>,
}

#[pyclass(frozen, module = "deuteron._native")]
pub struct Solver(shell::Solver, Checkpoints);

/// Where a solver saves itself, and what it may replace there.
#[derive(Clone)]
struct Checkpoints {
    path: Option<PathBuf>,
    resumed: Option<PathBuf>,
    force: bool,
}

impl Checkpoints {
    fn claim(&self, force: bool) -> Result<Option<Destination>> {
        let claim = |path| {
            deuteron_shell::STORES.claim_checkpoint(path, self.resumed.as_deref(), force, &Ranks::alone())
        };
        Ok(self.path.as_deref().map(claim).transpose()?)
    }

    /// Claims the path, and checks its disk.
    fn prepare(&self, plan: &shell::Plan) -> Result<Option<Destination>> {
        let claimed = self.claim(self.force)?;
        deuteron_support::files::check_checkpoint_room(
            claimed.as_ref(),
            self.resumed.as_deref(),
            plan.checkpoint_bytes(),
        )?;
        Ok(claimed)
    }
}

/// The solution, and the checkpoints that could not be written.
fn watched(
    watch: &Watch,
    solve: impl FnOnce(&mut dyn FnMut(Event)) -> std::result::Result<shell::Solution, shell::Error>,
) -> Result<(Solution, Vec<String>)> {
    let mut warnings = vec![];
    let solution = solve(&mut |event| match event {
        Event::Step(step) => watch.show(step.to_string()),
        Event::CheckpointFailed(error) => warnings.push(error.to_string()),
        Event::Observables => watch.show("moments and occupations".to_owned()),
        _ => {}
    })?;
    Ok((Solution(solution), warnings))
}

#[pymethods]
impl Solver {
    #[new]
    fn new(options: Options<'_>) -> Result<Self> {
        use shell::Solver as Own;
        let interval = Duration::try_from_secs_f64(options.checkpoint_interval).map_err(bad_value)?;
        let checkpoints = Checkpoints {
            path: options.checkpoint.clone(),
            resumed: options.resume.clone(),
            force: options.force,
        };
        let mut solver =
            with(with(Own::new(), options.states, Own::states), options.tolerance, Own::tolerance);
        solver = with(
            solver,
            options.precision.map(|text| text.parse()).transpose().map_err(bad_value)?,
            Own::precision,
        );
        solver =
            with(with(solver, options.max_iterations, Own::max_iterations), options.moments, Own::moments);
        solver =
            with(solver, named_device(options.device.as_deref().unwrap_or("auto"))?.as_ref(), Own::device);
        solver =
            with(with(solver, bytes(options.memory.as_deref())?, Own::memory), options.scratch, Own::scratch);
        solver = with(solver, options.levels.map(|text| text.parse()).transpose()?, Own::levels);
        solver = with(solver, options.m_scheme, Own::m_scheme);
        solver = with(solver, options.portable, Own::portable);
        solver = with(solver, options.keep_spurious, Own::keep_spurious);
        solver = with(solver, options.checkpoint, |solver, path| solver.checkpoint(path, interval));
        solver = with(solver, options.start.map(|start| start.get().0.clone()), Own::start_from);
        Ok(Self(with(solver, options.resume, Own::resume), checkpoints))
    }

    fn solve(
        &self,
        py: Python<'_>,
        problem: &Problem,
        progress: Progress<'_, '_>,
    ) -> Result<(Solution, Vec<String>)> {
        let watch = Watch::default();
        let solver = self.0.clone().stop_flag(watch.stop.clone());
        watch.run(py, progress, || {
            let plan = solver.plan(&problem.0)?;
            let _claimed = self.1.prepare(&plan)?;
            watched(&watch, |report| plan.run(report))
        })
    }

    /// The table of a sequence of N_max that ends with the problem, and what `solve` gives for that.
    fn sequence<'py>(
        &self,
        py: Python<'py>,
        problem: &Problem,
        lower: Vec<u32>,
        progress: Progress<'_, '_>,
    ) -> Result<(Arrays<'py>, Solution, Vec<String>)> {
        let watch = Watch::default();
        let solver = self.0.clone().stop_flag(watch.stop.clone());
        let (mut steps, (solution, warnings)) = watch.run(py, progress, || {
            let plan = solver.plan(&problem.0)?;
            let _claimed = self.1.prepare(&plan)?;
            let (steps, plan) = plan.approach(&lower, |nmax, event| {
                if let Event::Step(step) = event {
                    watch.show(format!("N_max = {nmax}, {step}"));
                }
            })?;
            Ok((steps, watched(&watch, |report| plan.run(report))?))
        })?;
        steps.push((&solution.0).into());
        Ok((arrays(py, &shell::Table::of_convergence(&steps))?, solution, warnings))
    }

    fn chain<'py>(
        &self,
        py: Python<'py>,
        problems: Vec<Bound<'_, Problem>>,
        progress: Progress<'_, '_>,
    ) -> Result<Arrays<'py>> {
        let problems = Vec::from_iter(problems.iter().map(|problem| problem.get().0.clone()));
        let watch = Watch::default();
        let solver = self.0.clone().stop_flag(watch.stop.clone());
        let show = |nucleus, event| {
            if let Event::Step(step) = event {
                watch.show(format!("{nucleus}, {step}"));
            }
        };
        let chain = watch.run(py, progress, || Ok(solver.chain(&problems, show)?))?;
        arrays(py, &shell::Table::of_chain(&chain))
    }
}

#[pyclass(frozen, module = "deuteron._native")]
pub struct Model {
    model: Exclusive<shell::Model>,
    checkpoints: Checkpoints,
    watch: Watch,
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python<'_>, solver: &Solver, problem: &Problem) -> Result<Self> {
        let watch = Watch::default();
        let (checkpoints, solver) = (solver.1.clone(), solver.0.clone().stop_flag(watch.stop.clone()));
        let model = brief(py, usize::MAX, || {
            let plan = solver.plan(&problem.0)?;
            checkpoints.prepare(&plan)?;
            Ok(shell::Model::new(plan)?)
        })?;
        Ok(Self { model: Exclusive::new(model), checkpoints, watch })
    }

    fn is_torn(&self) -> bool {
        self.model.is_torn()
    }

    fn solve(
        &self,
        py: Python<'_>,
        interaction: Interaction,
        progress: Progress<'_, '_>,
    ) -> Result<(Solution, Vec<String>)> {
        let mut model = self.model.lock(py)?;
        // Each solve replaces the checkpoint of the last.
        let _claimed = self.checkpoints.claim(true)?;
        let model = &mut *model;
        self.watch.run(py, progress, || watched(&self.watch, |report| model.solve(interaction.0, report)))
    }
}
