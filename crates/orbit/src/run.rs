//! Following a problem's markers, batch by batch, with progress and checkpoints.

use crate::engine::{Engine, launch_shape};
use crate::ledger::Ledger;
use crate::record::RUNNING;
use crate::stored::checkpoint::Checkpoint;
use crate::trace::MOST_TRACES;
use crate::{Distribution, EndState, Error, Outcome, Problem, Result, Timing, memory};
use deuteron_runtime::{Device, DeviceName};
use deuteron_tally::Tally;
use rayon::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const LARGEST_BATCH: u64 = 1 << 24;
/// Launches aim at this, which bounds the wait for progress or a stop.
const LAUNCH_TIME: Duration = Duration::from_millis(200);
/// A GPU takes about as long over one step of one marker as a core does over this many.
const GPU_LATENCY_IN_STEPS: u64 = 32;

/// What a run reports as it goes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// The kernel is ready.
    Started(DeviceName),
    /// A launch has finished.
    #[non_exhaustive]
    Followed {
        /// The markers that have ended.
        ended: u64,
        /// The steps of all markers so far.
        steps: u64,
    },
    /// A checkpoint is on the disk.
    Saved,
}

/// How to follow a problem. None of these choices, but the kind of device, changes a bit of the results.
#[must_use]
pub struct Run<'a> {
    problem: &'a Problem,
    device: Option<Device>,
    batch: Option<u64>,
    end_states: u64,
    has_traces: bool,
    checkpoint: Option<(PathBuf, Duration)>,
    resume: Option<PathBuf>,
    stop: Arc<AtomicBool>,
    progress: Box<dyn FnMut(Progress) + Send + 'a>,
}

impl<'a> Run<'a> {
    /// On the fastest device, with the end states and traces that the case asks for.
    pub fn new(problem: &'a Problem) -> Self {
        Self {
            problem,
            device: None,
            batch: None,
            end_states: problem.end_states(),
            has_traces: true,
            checkpoint: None,
            resume: None,
            stop: Arc::default(),
            progress: Box::new(drop),
        }
    }

    /// Runs on this device. The host's devices use the threads of the current rayon pool.
    pub fn device(self, device: &Device) -> Self {
        Self { device: Some(device.clone()), ..self }
    }

    /// Holds this many markers at a time, from 1 to 2²⁴.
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
    pub fn checkpoint(self, path: impl Into<PathBuf>, interval: Duration) -> Self {
        Self { checkpoint: Some((path.into(), interval)), ..self }
    }

    /// Continues from a checkpoint of the same problem.
    pub fn resume(self, path: impl Into<PathBuf>) -> Self {
        Self { resume: Some(path.into()), ..self }
    }

    /// Setting this flag ends the run within a launch, with [`Error::Stopped`].
    pub fn stop_flag(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    /// Calls this a few times a second.
    pub fn progress(self, progress: impl FnMut(Progress) + Send + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Follows every marker to its end.
    pub fn follow(mut self) -> Result<Outcome> {
        let (problem, begun) = (self.problem, Instant::now());
        let device = self.device.take().map_or_else(|| fastest_device(problem), Ok)?;
        self.end_states = self.end_states.min(problem.markers());
        // Enough markers for each lane that the last ones, which run with idle lanes beside them, matter little.
        let [blocks, threads] = launch_shape(problem, &device);
        let batch = self.batch.unwrap_or((24 * blocks * threads).max(1 << 16) as u64).min(problem.markers());
        memory::check(&device, problem.cells(), batch, self.end_states)?;

        let resumed =
            self.resume.as_ref().map(|path| Checkpoint::load(path, problem, self.end_states)).transpose()?;
        let (mut state, tally) =
            resumed.map_or_else(|| (Checkpoint::new(), None), |(state, tally)| (state, Some(tally)));
        let mut engine =
            Engine::new(problem, &device, (batch as usize).max(state.batch.len()).max(MOST_TRACES))?;
        tally.map(|tally| engine.tally.upload(&engine.stream, &tally)).transpose()?;
        (self.progress)(Progress::Started(device.name()));

        let mut pace = Pace { steps: 16, saved: Instant::now(), timing: Timing::default() };
        pace.timing.setup_s = begun.elapsed().as_secs_f64();
        let records = |first: u64, count: u64| problem.records(first..problem.markers().min(first + count));
        let mut starts = records(
            state.ledger.markers(),
            if state.batch.is_empty() { batch } else { state.batch.len() as u64 },
        )?;
        while !starts.is_empty() {
            let first = state.ledger.markers();
            if state.batch.is_empty() {
                state.batch.par_extend(starts.par_iter());
            }
            // The pool makes the next batch while this one is on the device.
            let (following, mut next) = (first + starts.len() as u64, Ok(vec![]));
            rayon::in_place_scope(|scope| {
                if device.name().is_gpu() {
                    scope.spawn(|_| next = records(following, batch));
                }
                self.follow_batch(&mut engine, &mut state, &mut pace)
            })?;
            state.ledger.enter(problem, &starts, &state.batch);
            let kept =
                starts.par_iter().zip(&state.batch).take(self.end_states.saturating_sub(first) as usize);
            state.end_states.par_extend(kept.map(|(start, record)| problem.end_state(start, record)));
            state.batch.clear();
            starts = if device.name().is_gpu() { next? } else { records(following, batch)? };
        }
        pace.timing.following_s = begun.elapsed().as_secs_f64() - pace.timing.setup_s;

        let tally = engine.tally.download(&engine.stream)?;
        let go_on = || !self.stop.load(Ordering::Relaxed);
        let traces = if self.has_traces { problem.trace(&mut engine, go_on)? } else { vec![] };
        drop(engine);
        if self.has_traces && !go_on() {
            self.save(&state, &tally)?;
            return Err(self.stopped());
        }
        let outcome = outcome(problem, &state.ledger, state.end_states, &tally);
        Ok(Outcome { traces, device: device.name().to_string(), timing: Some(pace.timing), ..outcome })
    }

    fn follow_batch(&mut self, engine: &mut Engine, state: &mut Checkpoint, pace: &mut Pace) -> Result<()> {
        let mut running = state.batch.par_iter().filter(|record| record.end == RUNNING).count() as u64;
        let mut steps = state.ledger.steps() + state.batch.par_iter().map(|record| record.steps).sum::<u64>();
        engine.load(&state.batch)?;
        // The launches that ended the last batch had few markers, and so grew long.
        pace.steps = (pace.steps / 16).max(16);
        while running > 0 {
            let begun = Instant::now();
            let advance = engine.advance(pace.steps)?;
            pace.adjust(begun.elapsed(), advance.steps, engine.most_steps());
            state
                .ledger
                .heating
                .iter_mut()
                .zip(advance.heating)
                .for_each(|(sum, term)| *sum += i128::from(term));
            (running, steps) = (running - advance.ended, steps + advance.steps);
            let ended = state.ledger.markers() + state.batch.len() as u64 - running;
            (self.progress)(Progress::Followed { ended, steps });

            let must_stop = self.stop.load(Ordering::Relaxed);
            if self
                .checkpoint
                .as_ref()
                .is_some_and(|(_, interval)| must_stop || pace.saved.elapsed() >= *interval)
            {
                engine.unload(&mut state.batch)?;
                self.save(state, &engine.tally.download(&engine.stream)?)?;
                pace.saved = Instant::now();
            }
            if must_stop {
                return Err(self.stopped());
            }
        }
        engine.unload(&mut state.batch)
    }

    fn save(&mut self, state: &Checkpoint, tally: &Tally) -> Result<()> {
        if let Some((path, _)) = &self.checkpoint {
            state.save(path, self.problem, tally)?;
            (self.progress)(Progress::Saved);
        }
        Ok(())
    }

    fn stopped(&self) -> Error {
        Error::Stopped { checkpoint: self.checkpoint.as_ref().map(|(path, _)| path.clone()) }
    }
}

struct Pace {
    /// Of each lane in the next launch.
    steps: u32,
    saved: Instant,
    timing: Timing,
}

impl Pace {
    fn adjust(&mut self, took: Duration, steps: u64, most: u32) {
        self.timing.kernel_s += took.as_secs_f64();
        self.timing.steps += steps;
        let factor = LAUNCH_TIME.div_duration_f64(took).min(4.0);
        self.steps = ((f64::from(self.steps) * factor) as u32).clamp(1, most);
    }
}

/// A few markers cannot fill a GPU, and a core takes each of their steps sooner.
fn fastest_device(problem: &Problem) -> Result<Device> {
    let are_few = problem.markers() <= GPU_LATENCY_IN_STEPS * rayon::current_num_threads() as u64;
    let cpu = are_few.then(|| Device::open(DeviceName::Cpu)).transpose()?;
    Ok(cpu.filter(|cpu| cpu.compiler().is_ok()).map_or_else(Device::best, Ok)?)
}

fn outcome(problem: &Problem, ledger: &Ledger, end_states: Vec<EndState>, tally: &Tally) -> Outcome {
    let (report, has_axes) = (tally.report(), problem.cells() > 0);
    let in_seconds = |quanta: f64| quanta * problem.clock.quantum();
    let summary =
        ledger.summary(problem, has_axes.then_some([report.inside, report.outside].map(in_seconds)));
    let mut warnings = [problem.warnings(), &ledger.warnings()].concat();
    if has_axes && report.outside > report.inside {
        let share = 100.0 * report.outside / report.total;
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
    Outcome {
        summary,
        distribution: has_axes
            .then(|| Distribution { axes, values: tally.values().into_iter().map(in_seconds).collect() }),
        heating: ledger.heating(problem),
        wall: ledger.wall(problem),
        end_states,
        traces: vec![],
        warnings,
        case: problem.case.to_toml(),
        equilibrium: problem.equilibrium().clone(),
        device: String::new(),
        timing: None,
    }
}
