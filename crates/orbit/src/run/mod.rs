//! A run from start to finish: its choices, its device, and its outcome.

mod engine;
mod follower;
mod memory;
mod pace;
pub(crate) mod program;
mod traces;

use crate::files::checkpoint::{Checkpoint, fingerprint};
use crate::problem::trace::MOST_TRACES;
use crate::progress::ledger::Ledger;
use crate::run::engine::{Engine, launch_shape};
use crate::run::follower::Follower;
use crate::{Distribution, Error, Event, Outcome, Problem, Result, Timing};
use deuteron_runtime::{Device, DeviceName, Ranks};
use deuteron_support::{Schedule, agree};
use deuteron_tally::Tally;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const LARGEST_BATCH: u64 = 1 << 24;
/// About what fills a large GPU.
const LARGEST_USUAL_BATCH: u64 = 1 << 21;
/// In a stored file: a point of a trace, an end state and a marker in flight.
const STATE_BYTES: u128 = 72;
const END_STATE_BYTES: u128 = 201;
const FLYING_BYTES: u128 = 160;
/// A triangle that was hit, in a result and in a checkpoint.
const LOAD_BYTES: u128 = 36;
const HIT_BYTES: u128 = 80;
/// The case, the small sums, and HDF5's 4 kB for each of about a hundred datasets.
const OTHER_BYTES: u128 = 500_000;
/// A GPU takes about as long over one step of one marker as a core does over this many.
const GPU_LATENCY_IN_STEPS: u64 = 32;

/// How to follow a problem. None of these choices, but the kind of device, changes a bit of the results.
#[must_use]
pub struct Run<'a> {
    pub(crate) problem: &'a Problem,
    pub(crate) ranks: Ranks,
    device: Option<Device>,
    batch: Option<u64>,
    pub(crate) end_states: u64,
    has_traces: bool,
    pub(crate) schedule: Schedule,
    resume: Option<PathBuf>,
    pub(crate) progress: Box<dyn FnMut(Event) + Send + 'a>,
}

impl<'a> Run<'a> {
    /// On the fastest device, with the end states and traces that the case asks for.
    pub fn new(problem: &'a Problem) -> Self {
        Self {
            problem,
            ranks: Ranks::alone(),
            device: None,
            batch: None,
            end_states: problem.end_states(),
            has_traces: true,
            schedule: Schedule::default(),
            resume: None,
            progress: Box::new(drop),
        }
    }

    /// Runs on this device. The host's devices use the threads of the current rayon pool.
    pub fn device(self, device: &Device) -> Self {
        Self { device: Some(device.clone()), ..self }
    }

    /// Shares the markers among these ranks, the faster of which take more. All must follow the same problem
    /// with the same choices, each on its own device. Only the first reads and writes checkpoints.
    pub fn ranks(self, ranks: Ranks) -> Self {
        Self { ranks, ..self }
    }

    /// Holds this many markers at a time on each rank, from 1 to 2²⁴.
    pub fn batch(self, markers: u64) -> Self {
        Self { batch: Some(markers.clamp(1, LARGEST_BATCH)), ..self }
    }

    /// Keeps the end states of the first `count` markers.
    pub fn end_states(self, count: u64) -> Self {
        Self { end_states: count, ..self }
    }

    /// Whether to make the case's traces.
    pub fn traces(self, has_traces: bool) -> Self {
        Self { has_traces, ..self }
    }

    /// Saves the run here at intervals, and when it is stopped. The file is replaced whole or not at all.
    pub fn checkpoint(mut self, path: impl Into<PathBuf>, interval: Duration) -> Self {
        self.schedule.checkpoint = Some((path.into(), interval));
        self
    }

    /// Continues from a checkpoint of the same case, with the physics that the run began with.
    pub fn resume(self, path: impl Into<PathBuf>) -> Self {
        Self { resume: Some(path.into()), ..self }
    }

    /// Setting this flag, on any rank, ends the run within a launch, with [`Error::Stopped`].
    pub fn stop_flag(mut self, stop: Arc<AtomicBool>) -> Self {
        self.schedule.stop = stop;
        self
    }

    /// Calls this with each [`Event`].
    pub fn progress(self, progress: impl FnMut(Event) + Send + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// About the bytes of its stored result.
    pub fn result_bytes(&self) -> u128 {
        let traces = if self.has_traces { self.problem.traces.most_points(&self.problem.clock) } else { 0 };
        let tables = self.problem.equilibrium().tables.psi.len() as u128;
        let mesh =
            self.problem.wall.mesh().map_or(0, |mesh| 24 * mesh.vertices.len() + 12 * mesh.corners.len());
        self.shared_bytes()
            + 8 * tables
            + mesh as u128
            + LOAD_BYTES * self.most_triangles_hit()
            + STATE_BYTES * u128::from(traces)
    }

    /// About the bytes of a checkpoint, which also has the markers in flight.
    pub fn checkpoint_bytes(&self) -> u128 {
        let batch = self.batch.unwrap_or(LARGEST_USUAL_BATCH).saturating_mul(self.ranks.count() as u64);
        let spare = self.problem.markers().saturating_sub(self.end_states);
        let moments = if self.problem.moments.is_some() {
            16 * crate::progress::moment_sums::LENGTH as u128
        } else {
            0
        };
        self.shared_bytes()
            + moments
            + HIT_BYTES * self.most_triangles_hit()
            + FLYING_BYTES * u128::from(batch.min(spare))
    }

    fn most_triangles_hit(&self) -> u128 {
        self.problem
            .wall
            .mesh()
            .map_or(0, |mesh| self.problem.markers().min(mesh.corners.len() as u64))
            .into()
    }

    /// The distribution and the end states.
    fn shared_bytes(&self) -> u128 {
        let end_states = self.end_states.min(self.problem.markers());
        8 * u128::from(self.problem.cells()) + END_STATE_BYTES * u128::from(end_states) + OTHER_BYTES
    }

    /// Follows every marker to its end.
    pub fn follow(self) -> Result<Outcome> {
        let case =
            self.resume.as_ref().map(|path| self.problem.case.resuming(path, &self.ranks)).transpose()?;
        match case.filter(|case| *case != self.problem.case) {
            Some(case) => {
                let problem = agree(&self.ranks, self.problem.remade(&case), Error::OtherRank)?;
                Run { problem: &problem, ..self }.follow_problem()
            }
            None => self.follow_problem(),
        }
    }

    fn follow_problem(mut self) -> Result<Outcome> {
        let (problem, ranks, begun) = (self.problem, self.ranks.clone(), Instant::now());
        let (has_traces, stop) = (self.has_traces && ranks.is_first(), self.schedule.stop.clone());
        let mut follower = self.prepare()?;
        let setup_s = begun.elapsed().as_secs_f64();
        follower.follow()?;
        let following_s = begun.elapsed().as_secs_f64() - setup_s;
        let tally = follower.tally()?;
        let collecting_s = begun.elapsed().as_secs_f64() - setup_s - following_s;

        let go_on = || !stop.load(Ordering::Relaxed);
        let traces = if has_traces { problem.trace(&mut follower.engine, go_on)? } else { vec![] };
        if ranks.any(has_traces && !go_on())? {
            return Err(follower.stop(&tally));
        }
        let (mut kernel_s, mut steps) =
            ([follower.timing.kernel_s / ranks.count() as f64], [follower.timing.steps]);
        ranks.sum(&mut kernel_s)?;
        ranks.combine(&mut steps, u64::wrapping_add)?;
        let timing = Timing { setup_s, following_s, kernel_s: kernel_s[0], steps: steps[0], collecting_s };
        let device = follower.engine.stream.device().name().to_string();
        let mut ended = follower.into_ended()?;
        ended.ledger.sum_over(&ranks)?;
        let outcome = outcome(problem, &ranks, &ended.ledger, &tally)?;
        let triangles = ranks.is_first().then(|| ended.hits.loads(problem)).flatten();
        let moments = ranks.is_first().then(|| ended.moments.moments(problem, &ended.ledger)).flatten();
        Ok(Outcome {
            triangles,
            moments,
            end_states: ended.into_states(),
            traces,
            device,
            timing: Some(timing),
            ..outcome
        })
    }

    fn prepare(&mut self) -> Result<Follower<'_, 'a>> {
        let (problem, ranks) = (self.problem, &self.ranks);
        let device = self.device.take().map_or_else(|| fastest_device(problem, ranks), Ok)?;
        check_alike(problem, &device, ranks)?;
        (self.progress)(Event::Started(device.name()));
        self.end_states = self.end_states.min(problem.markers());
        // Enough markers for each lane that the last ones, which run with idle lanes beside them, matter little.
        let [blocks, threads] = launch_shape(problem, &device);
        let batch = self.batch.unwrap_or((24 * blocks * threads).max(1 << 16) as u64).min(problem.markers());
        memory::check(&device, ranks, problem.cells(), batch, self.end_states)?;

        let start = || {
            let (state, tally) = match &self.resume {
                _ if !ranks.is_first() => (Checkpoint::default(), None),
                Some(path) => Checkpoint::load(path, problem, self.end_states)
                    .map(|(state, tally)| (state, Some(tally)))?,
                None => (Checkpoint::new(problem), None),
            };
            let engine = Engine::new(problem, &device, (batch as usize).max(MOST_TRACES))?;
            tally.map(|tally| engine.tally.upload(&engine.stream, &tally)).transpose()?;
            Ok((state, engine))
        };
        let (state, engine) = agree(ranks, start(), Error::OtherRank)?;
        Follower::new(self, engine, batch, state)
    }
}

/// Each rank has read the files for itself, and a GPU does not round as a CPU does.
fn check_alike(problem: &Problem, device: &Device, ranks: &Ranks) -> Result<()> {
    if ranks.count() == 1 {
        return Ok(());
    }
    let own = format!("{} {}", fingerprint(problem), device.name().is_gpu());
    match ranks.first_unlike(own.as_bytes())? {
        None => Ok(()),
        Some(_) => Err(Error::invalid("ranks", "differ in their case, its files or their kind of device")),
    }
}

/// A few markers cannot fill a GPU, and a core takes each of their steps sooner.
fn fastest_device(problem: &Problem, ranks: &Ranks) -> Result<Device> {
    let mut threads = [rayon::current_num_threads() as u64];
    ranks.combine(&mut threads, u64::wrapping_add)?;
    let are_few = problem.markers() <= GPU_LATENCY_IN_STEPS * threads[0];
    let cpu =
        are_few.then(|| Device::open(DeviceName::Cpu)).transpose()?.filter(|cpu| cpu.compiler().is_ok());
    match (ranks.any(cpu.is_none())?, cpu) {
        (false, Some(cpu)) => Ok(cpu),
        _ => Ok(ranks.best_device()?),
    }
}

/// Collective. `tally` is the whole on the first rank.
fn outcome(problem: &Problem, ranks: &Ranks, ledger: &Ledger, tally: &Tally) -> Result<Outcome> {
    let report = ranks.is_first().then(|| tally.report());
    let mut sums = report.map_or([0.0; 3], |report| [report.inside, report.outside, report.total]);
    ranks.broadcast(&mut sums)?;
    let ([inside, outside, total], has_axes) = (sums, problem.cells() > 0);
    let in_seconds = |quanta: f64| quanta * problem.clock.quantum();
    let summary = ledger.summary(problem, has_axes.then_some([inside, outside].map(in_seconds)));
    let mut warnings = [problem.warnings(), &ledger.warnings()].concat();
    if has_axes && outside > inside {
        let share = 100.0 * outside / total;
        warnings.push(format!(
            "the distribution misses most of the markers' time: {share:.1}% of it is outside the axes{}",
            problem.missed_axes()
        ));
    }
    if summary.steps == 0 {
        warnings.push(
            "no marker took a step: all started below the energy limit, or outside the wall".to_owned(),
        );
    }
    let axes = problem.quantities.iter().zip(problem.layout.axes());
    let axes = axes.map(|(&quantity, axis)| (quantity, axis.edges().to_vec())).collect();
    Ok(Outcome {
        summary,
        distribution: (has_axes && ranks.is_first())
            .then(|| Distribution { axes, values: tally.values().into_iter().map(in_seconds).collect() }),
        heating: ledger.heating(problem),
        wall: ledger.wall(problem),
        triangles: None,
        moments: None,
        end_states: vec![],
        traces: vec![],
        warnings,
        case: problem.case.to_toml(),
        equilibrium: problem.equilibrium().clone(),
        device: String::new(),
        timing: None,
    })
}
