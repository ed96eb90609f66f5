//! `deuteron orbit run`.

use super::{report, warn};
use crate::checkpoint;
use crate::context::Context;
use crate::destination::Destination;
use crate::devices::warn_of_idle_gpus;
use crate::failure::Failure;
use crate::job::on_first;
use crate::output::note;
use crate::progress::StatusLine;
use crate::signal::stop_on_signal;
use deuteron_orbit::{Case, Event, Outcome, Problem, Run};
use deuteron_runtime::{Device, DeviceName, Ranks};
use serde_json::json;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const LONG_RUNS: &str = "Results and long runs";
/// The JSON document is built in memory, at about 2 kB a marker.
const MOST_LISTED: u64 = 2_000_000;
/// So many steps take a CPU longer than it takes to ask why no GPU has them.
const LEAST_LONG_STEPS: u64 = 1_000_000_000;

#[derive(clap::Args)]
pub struct Options {
    /// A TOML file [default: a neutral beam in an analytic tokamak]
    case: Option<PathBuf>,
    /// Print the case and stop; without CASE, this gives one to start from
    #[arg(long)]
    print_case: bool,
    /// List every marker's end state and extent
    #[arg(long)]
    each_marker: bool,
    /// Store the results and the inputs in exactly this file, as HDF5
    #[arg(long, value_name = "PATH", help_heading = LONG_RUNS)]
    out: Option<PathBuf>,
    /// Replace an earlier result or checkpoint
    #[arg(long, help_heading = LONG_RUNS)]
    force: bool,
    /// Markers to hold at a time; it does not change the results [default: what fills the device]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1 << 24), help_heading = LONG_RUNS)]
    batch: Option<u64>,
    /// Save the run here at intervals, and on Ctrl-C, SIGTERM or SIGUSR1 [default: the --out path plus .checkpoint]
    #[arg(long, value_name = "PATH", help_heading = LONG_RUNS)]
    checkpoint: Option<PathBuf>,
    /// The time between checkpoints
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = checkpoint::interval, help_heading = LONG_RUNS)]
    checkpoint_interval: Duration,
    /// Continue from the checkpoint, or from this one
    #[arg(long, value_name = "PATH", num_args = 0..=1, help_heading = LONG_RUNS)]
    resume: Option<Option<PathBuf>>,
}

pub fn run(options: &Options, Context { device, ranks, output }: Context) -> Result<(), Failure> {
    let (begun, device) = (Instant::now(), device.map(Device::open).transpose()?);
    let case = options.case.as_ref().map_or_else(|| Ok(Case::built_in()), Case::read)?;
    if options.print_case {
        return Ok(output.result(&json!({ "case": case.to_toml() }), case.to_toml().trim_end())?);
    }
    let out = options.out.as_ref().map(|path| Destination::shared(path, options.force, ranks)).transpose()?;
    let (checkpoint, resumed) = options.checkpoint_files(ranks)?;
    let problem = Problem::new(&case)?;
    warn(problem.warnings());
    out.iter().try_for_each(|out| out.check_room(u128::from(problem.cells()) * size_of::<f64>() as u128))?;
    if options.each_marker && problem.markers() > MOST_LISTED {
        return Err(Failure::BadInput(format!(
            "--each-marker lists at most {MOST_LISTED} markers: store more with --out and `output.end_states`"
        )));
    }

    let mut run = Run::new(&problem).ranks(ranks.clone()).traces(out.is_some());
    if let Some(device) = &device {
        run = run.device(device);
    }
    if let Some(markers) = options.batch {
        run = run.batch(markers);
    }
    if options.each_marker || (out.is_none() && checkpoint.is_none()) {
        run = run.end_states(if options.each_marker { u64::MAX } else { 0 });
    }
    if let Some(path) = &checkpoint {
        run = run.checkpoint(path, options.checkpoint_interval).stop_flag(stop_on_signal()?);
    }
    if let Some(path) = resumed {
        run = run.resume(path);
    }
    output.heading_of_run(report::heading(&problem), out.is_some())?;
    let expects_gpu =
        device.is_none() && problem.markers().saturating_mul(problem.steps()) >= LEAST_LONG_STEPS;
    let outcome = run.progress(progress(expects_gpu)).follow()?;
    warn(&outcome.warnings[problem.warnings().len()..]);

    // The sums are printed even if they cannot be stored, and stored even if they cannot be printed.
    let stored = out.as_ref().map(|out| out.write(|file| outcome.write(file))).transpose();
    if let Ok(Some(())) = stored {
        let kept = outcome.end_states.len();
        if (kept as u64) < problem.markers() {
            note(format_args!(
                "the file holds the first {kept} end states; `output.end_states` sets how many"
            ));
        }
        // Most runs end before their first checkpoint.
        let _ = checkpoint.filter(|_| ranks.is_first()).map(std::fs::remove_file);
    }
    let markers = options.each_marker.then_some(&outcome.end_states[..]);
    let mut document = report::document(&outcome, markers.filter(|_| output.json));
    document["ranks"] = json!(ranks.count());
    document["timing"]["total_s"] = json!(begun.elapsed().as_secs_f64());
    let printed = output.result(&document, report::text(&outcome, markers.filter(|_| !output.json)));
    stored?;
    Ok(printed?)
}

fn progress(expects_gpu: bool) -> impl FnMut(Event) + Send {
    let (mut status, mut first) = (StatusLine::new("compiling the kernel"), None);
    move |event| match event {
        Event::Started(DeviceName::Cpu) if expects_gpu => status.suspend(|| warn_of_idle_gpus(0)),
        Event::Step(progress) => {
            let (since, before) = *first.get_or_insert((Instant::now(), progress.steps));
            let rate = (progress.steps - before) as f64 / since.elapsed().as_secs_f64();
            if progress.steps > before {
                status.show(format!("{progress}, {rate:.1e} a second"));
            }
        }
        Event::CheckpointSaved => status.announce("checkpoint saved"),
        Event::CheckpointFailed(error) => status.announce(format_args!("warning: {error}; the run goes on")),
        _ => {}
    }
}

impl Options {
    /// Where to save, and where to resume from.
    fn checkpoint_files(&self, ranks: &Ranks) -> Result<(Option<PathBuf>, Option<PathBuf>), Failure> {
        let named = self.resume.clone().flatten();
        let beside_out = self.out.as_deref().map(checkpoint::beside);
        let path = self.checkpoint.clone().or(beside_out).or(named.clone());
        let resumed = match self.resume {
            Some(None) => checkpoint::to_resume(path.as_deref(), ranks)?,
            _ => named,
        };
        let Some(path) = path else { return Ok((None, None)) };
        checkpoint::check_apart(&path, self.out.as_deref())?;
        on_first(ranks, || {
            checkpoint::check(&path, Outcome::is_stored_at(&path), resumed.as_deref(), self.force)
        })?;
        Ok((Some(path), resumed))
    }
}
