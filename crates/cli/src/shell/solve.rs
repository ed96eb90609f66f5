//! `deuteron shell solve`.

use super::problem::OperatorOptions;
use super::{LEAST_LONG_WORK, ProblemOptions, describe, levels};
use crate::checkpoint::Stores;
use crate::context::Context;
use crate::devices::warn_of_idle_gpus;
use crate::failure::Failure;
use crate::output::{bytes, note};
use crate::persistence::{LONG_RUNS, PersistenceOptions};
use crate::progress::StatusLine;
use crate::signal::stop_on_signal;
use bytesize::ByteSize;
use clap::Args;
use deuteron_runtime::{Device, DeviceName, Ranks};
use deuteron_shell::{Analyzer, Event, Nucleus, Plan, Precision, Solver};
use serde_json::json;
use std::path::PathBuf;
use std::time::Instant;

#[derive(Args)]
pub struct Options {
    /// Like Si28, 28Si or si-28
    nucleus: Nucleus,
    #[command(flatten)]
    problem: ProblemOptions,
    /// How many of the lowest states to find
    #[arg(long, value_name = "N", default_value_t = 10)]
    states: usize,
    /// The bound on each residual ‖Hv − Ev‖. An energy's error is about its square over the gap to the
    /// next state [default: 1e-4, or 1e-3 with f32]
    #[arg(long, value_name = "MEV", allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// How vectors are stored: f64, or f32 in half the memory
    #[arg(long, default_value = "f64")]
    precision: Precision,
    /// Give up after this many steps of one search
    #[arg(long, value_name = "N", default_value_t = 5000)]
    max_iterations: usize,
    /// A budget on the device, for each rank, like 8GB. Further vectors go to main memory, then to disk [default: what is free]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// The folder for vectors on disk [default: the temporary one]
    #[arg(long, value_name = "FOLDER")]
    scratch: Option<PathBuf>,
    #[command(flatten)]
    operators: OperatorOptions,
    #[command(flatten)]
    persistence: PersistenceOptions,
    /// Start from a result of the same nucleus and space, such as a more truncated one, unless there is one to resume
    #[arg(long, value_name = "RESULT", help_heading = LONG_RUNS)]
    start: Option<PathBuf>,
}

impl Options {
    fn solver(&self, device: Option<DeviceName>) -> Result<Solver, Failure> {
        let mut solver =
            Solver::new().states(self.states).precision(self.precision).max_iterations(self.max_iterations);
        if let Some(tolerance) = self.tolerance {
            solver = solver.tolerance(tolerance);
        }
        if let Some(device) = device {
            solver = solver.device(&Device::open(device)?);
        }
        if let Some(budget) = self.memory {
            solver = solver.memory(budget.as_u64());
        }
        if let Some(folder) = &self.scratch {
            solver = solver.scratch(folder);
        }
        Ok(solver)
    }

    /// The result that starts a run gets a small part of any budget, and otherwise waits on disk.
    fn loader(&self) -> Analyzer {
        let loader = self.scratch.iter().fold(Analyzer::new(), Analyzer::scratch);
        self.memory.iter().fold(loader, |loader, budget| loader.memory(budget.as_u64() / 4))
    }
}

pub fn run(options: &Options, Context { device, ranks, output }: Context) -> Result<(), Failure> {
    let start = Instant::now();
    let problem = options.operators.apply(options.problem.builder(options.nucleus)?).build()?;
    let mut solver = options.solver(device)?.ranks(ranks.clone());
    let files = options.persistence.files(Stores::Shell, ranks)?;
    match (&files.resumed, &options.start) {
        (Some(path), _) => solver = solver.resume(path),
        (None, Some(path)) => solver = solver.start_from(options.loader().ranks(ranks.clone()).load(path)?),
        (None, None) => {}
    }
    if let Some(path) = &files.checkpoint {
        solver =
            solver.checkpoint(path, options.persistence.checkpoint_interval).stop_flag(stop_on_signal()?);
    }
    let (mut document, heading) = describe(&problem);
    let announce = |text| output.heading_of_run(text, files.out.is_some());
    announce(heading)?;
    let plan = solver.plan(&problem)?;
    let shortest = problem.dimensions().map(|(_, dimension)| dimension).min().unwrap_or(0);
    let numbers = shortest * problem.eigenstates().min(options.states as u128);
    files.out.iter().try_for_each(|out| out.check_room(numbers * options.precision.bytes() as u128))?;
    announce(describe_plan(&plan, ranks))?;
    if device.is_none() && plan.device().name() == DeviceName::Cpu && numbers >= LEAST_LONG_WORK {
        warn_of_idle_gpus(plan.memory().device_bytes);
    }
    if problem.eigenstates() < options.states as u128 {
        note(format_args!(
            "warning: {} states were asked for, but there are only {}",
            options.states,
            problem.eigenstates()
        ));
    }

    let mut status = StatusLine::new("building tables");
    let solution = plan.run(|event| match event {
        Event::Step(progress) => status.show(progress.to_string()),
        Event::CheckpointSaved => status.announce("checkpoint saved"),
        Event::CheckpointFailed(error) => status.announce(format_args!("warning: {error}; the run goes on")),
        _ => status.show("moments and occupations".to_owned()),
    })?;
    drop(status);
    // The levels are printed even if they cannot be stored, and stored even if they cannot be printed.
    let stored = files.store(solution.converged(), |file| solution.write(file));

    let (total, products, memory) = (start.elapsed().as_secs_f64(), solution.products(), plan.memory());
    let per_product = solution.product_time().as_secs_f64() / products as f64;
    document["hbar_omega"] = json!(problem.hbar_omega());
    document["charges"] = json!(problem.charges());
    document["gl"] = json!(problem.gl());
    document["gs"] = json!(problem.gs());
    document["beta_cm"] = json!(problem.beta_cm());
    document["converged"] = json!(solution.converged());
    document["device"] = json!(plan.device().name().to_string());
    document["ranks"] = json!(ranks.count());
    document["states"] = solution.levels().iter().map(|level| levels::fields(&problem, level)).collect();
    document["memory"] = json!({
        "vectors": memory.vectors,
        "vectors_on_host": memory.vectors_on_host,
        "vectors_on_disk": memory.vectors_on_disk,
        "vector_bytes": memory.vector_bytes,
        "other_bytes": memory.other_bytes,
    });
    document["timing"] =
        json!({ "total_s": total, "products": products, "seconds_per_product": per_product });
    let [charges, gl, gs] = [problem.charges(), problem.gl(), problem.gs()].map(|[p, n]| format!("{p},{n}"));
    let text = format!(
        "\n{products} products of {:.3} ms, {total:.2} s in all\nħω = {:.5} MeV, charges {charges}, gl {gl}, gs {gs}\n\n{}\n\n{}",
        1e3 * per_product,
        problem.hbar_omega(),
        levels::occupation_table(&problem, solution.levels()),
        levels::table(solution.levels(), plan.tolerance())
    );
    let printed = output.result(&document, text);
    stored?;
    printed?;
    if solution.converged() {
        return Ok(());
    }
    let going_on = if files.out.is_some() { "; --resume --force goes on from this result" } else { "" };
    Err(Failure::NotConverged(format!(
        "did not converge: some residuals stayed above {:e} MeV, or a state has another J than --j, so these levels are not final. Raise --tolerance, --max-iterations or --memory, or use f64{going_on}",
        plan.tolerance()
    )))
}

fn describe_plan(plan: &Plan, ranks: &Ranks) -> String {
    let (memory, name) = (plan.memory(), plan.device().name());
    let detail = match rayon::current_num_threads() {
        _ if name != DeviceName::Cpu => plan.device().info().model.clone(),
        1 => "1 thread".to_owned(),
        threads => format!("{threads} threads"),
    };
    let others = if ranks.count() > 1 {
        format!(" on the first of {} ranks, which each need", ranks.count())
    } else {
        String::new()
    };
    let elsewhere = [(memory.vectors_on_host, "in main memory"), (memory.vectors_on_disk, "on disk")];
    let elsewhere: String = elsewhere
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, place)| format!(", {count} of them {place}"))
        .collect();
    format!(
        "Device       {name} ({detail}){others}\nMemory       {} of {} available: {} vectors of {}{elsewhere}, and {} of tables and scratch",
        bytes(memory.device_bytes),
        bytes(memory.available_bytes),
        memory.vectors,
        bytes(memory.vector_bytes),
        bytes(memory.other_bytes)
    )
}
