//! `deuteron shell solve`.

use super::convergence::{self, ConvergenceOptions};
use super::parameters::OperatorOptions;
use super::{LEAST_LONG_WORK, ProblemOptions, describe, levels};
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
use deuteron_shell::{
    Analyzer, Convergence, Event, Levels, Nucleus, Plan, Precision, Problem, ProblemBuilder, Solution,
    Solver, Table,
};
use deuteron_support::with;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::time::Instant;

const SOLVER: &str = "The solver";
const MOST_OCCUPATION_ROWS: usize = 100;

#[derive(Args)]
pub struct Options {
    /// Like Si28, 28Si or si-28
    nucleus: Nucleus,
    #[command(flatten)]
    problem: ProblemOptions,
    /// How many of the lowest levels to find [default: 10]
    #[arg(long, value_name = "N")]
    states: Option<usize>,
    /// So many levels of each J and parity, like 0+:10,2+:10,5/2-:3 or 0..7+:200; with no sign, of both parities
    #[arg(long, value_name = "LIST", conflicts_with_all = ["states", "two_j"])]
    levels: Option<Levels>,
    /// Count and keep the states in which the centre of mass moves, marked as spurious
    #[arg(long, help_heading = SOLVER)]
    keep_spurious: bool,
    /// The bound on each residual ‖Hv − Ev‖. An energy's error is about its square over the gap to the
    /// next state [default: 1e-4, or 1e-3 with f32]
    #[arg(long, value_name = "MEV", allow_negative_numbers = true, help_heading = SOLVER)]
    tolerance: Option<f64>,
    /// How vectors are stored: f64, or f32 in half the memory [default: f64]
    #[arg(long, help_heading = SOLVER)]
    precision: Option<Precision>,
    /// On a GPU, use the kernels of the cards that have no fast f64 matrix unit [default: on those cards]
    #[arg(long, help_heading = SOLVER)]
    portable: bool,
    /// Give up after this many steps of one search
    #[arg(long, value_name = "N", default_value_t = 5000, help_heading = SOLVER)]
    max_iterations: usize,
    /// A budget on the device, for each rank, like 8GB. Further vectors go to main memory, then to disk [default: what is free]
    #[arg(long, value_name = "SIZE", help_heading = SOLVER)]
    memory: Option<ByteSize>,
    /// The folder for vectors on disk [default: the temporary one]
    #[arg(long, value_name = "FOLDER", help_heading = SOLVER)]
    scratch: Option<PathBuf>,
    #[command(flatten)]
    operators: OperatorOptions,
    #[command(flatten)]
    persistence: PersistenceOptions,
    /// Start from a result of the same nucleus and space, such as a more truncated one, unless there is one to resume
    #[arg(long, value_name = "RESULT", help_heading = LONG_RUNS)]
    start: Option<PathBuf>,
    /// Store the result's vectors in the M-scheme, which is several times larger than the coupled basis
    #[arg(long, help_heading = LONG_RUNS, requires = "out")]
    m_scheme: bool,
    #[command(flatten)]
    convergence: ConvergenceOptions,
}

impl Options {
    /// With whatever is not given from the run that is `resumed`.
    fn problem(&self, resumed: Option<&Path>) -> Result<Problem, Failure> {
        let stored = resumed.map(Problem::stored).transpose()?;
        let basis = self.problem.basis(self.operators.hbar_omega);
        let interaction = self.problem.interaction.load_resuming(self.nucleus, basis, stored.as_ref())?;
        let builder = self.operators.for_problem(self.problem.builder(self.nucleus, interaction)?);
        let levels = self.levels.as_ref().filter(|_| stored.is_none());
        let builder = with(builder, levels, ProblemBuilder::for_levels);
        Ok(with(builder, stored.as_ref(), |builder, stored| builder.resuming(stored)).build()?)
    }

    fn solver(&self, device: Option<DeviceName>) -> Result<Solver, Failure> {
        let mut solver =
            Solver::new().max_iterations(self.max_iterations).scratch(self.scratch()).portable(self.portable);
        solver = with(solver, self.states, Solver::states);
        solver = with(solver, self.levels.clone(), Solver::levels);
        solver = with(solver, self.m_scheme.then_some(true), Solver::m_scheme);
        solver = with(solver, self.precision, Solver::precision);
        solver = with(solver, self.tolerance, Solver::tolerance);
        solver = with(solver, self.keep_spurious.then_some(true), Solver::keep_spurious);
        solver = with(solver, self.memory.map(|budget| budget.as_u64()), Solver::memory);
        Ok(with(solver, device.map(Device::open).transpose()?.as_ref(), Solver::device))
    }

    fn scratch(&self) -> PathBuf {
        self.scratch.clone().unwrap_or_else(std::env::temp_dir)
    }

    /// The result that starts a run gets a small part of any budget, and otherwise waits on disk.
    fn loader(&self) -> Analyzer {
        let budget = self.memory.map(|budget| budget.as_u64() / 4);
        with(Analyzer::new().scratch(self.scratch()), budget, Analyzer::memory)
    }
}

pub fn run(options: &Options, Context { device, ranks, output }: Context) -> Result<(), Failure> {
    let start = Instant::now();
    let inputs: Vec<&Path> =
        options.problem.interaction.named_files().chain(options.start.as_deref()).collect();
    let files = options.persistence.files(deuteron_shell::STORES, &inputs, ranks)?;
    let problem = options.problem(files.resumed.as_deref())?;
    files.spare_inputs(problem.interaction().sources())?;
    let others = Vec::from_iter(inputs.iter().copied().chain(options.persistence.out.as_deref()));
    let convergence_files = options.convergence.claim(options.persistence.force, &others, ranks)?;
    let mut solver = options.solver(device)?.ranks(ranks.clone());
    match (&files.resumed, &options.start) {
        (Some(path), _) => solver = solver.resume(path),
        (None, Some(path)) => solver = solver.start_from(options.loader().ranks(ranks.clone()).load(path)?),
        (None, None) => {}
    }
    if let Some(path) = files.checkpoint_path() {
        solver =
            solver.checkpoint(path, options.persistence.checkpoint_interval).stop_flag(stop_on_signal()?);
    }
    let (mut document, heading) = describe(&problem);
    let announce = |text| output.heading_of_run(text, files.out.is_some());
    announce(heading)?;
    let plan = solver.plan(&problem)?;
    files.check_room(plan.result_bytes(), plan.checkpoint_bytes())?;
    if let Some(path) = &files.resumed {
        let wanted = plan
            .levels()
            .map_or(format!("--states {}", plan.states()), |levels| format!("--levels {levels}"));
        announce(format!(
            "Resumed      {}, for {wanted} --tolerance {:e}",
            path.display(),
            plan.tolerance()
        ))?;
    }
    announce(describe_plan(&plan, ranks))?;
    let work = problem.dimension() * problem.eigenstates().min(plan.states() as u128);
    if device.is_none() && plan.device().name() == DeviceName::Cpu && work >= LEAST_LONG_WORK {
        warn_of_idle_gpus(plan.memory().device_bytes);
    }

    let mut status = StatusLine::new("building tables");
    let (mut steps, plan) = plan.approach(options.problem.lower_nmax(), |nmax, event| {
        if let Event::Step(progress) = event {
            status.show(format!("N_max = {nmax}, {progress}"));
        }
    })?;
    let solution = plan.run(|event| match event {
        Event::Step(progress) => status.show(progress.to_string()),
        Event::CheckpointSaved => {
            files.note_checkpoint();
            status.announce("checkpoint saved");
        }
        Event::CheckpointFailed(error) => status.announce(format_args!("warning: {error}; the run goes on")),
        _ => status.show("moments and occupations".to_owned()),
    })?;
    drop(status);
    solution.warnings().iter().for_each(|warning| note(format_args!("warning: {warning}")));
    // The levels are printed even if they cannot be stored, and stored even if they cannot be printed.
    let save_checkpoint = |path: &Path| solution.save_checkpoint(path).is_ok();
    let stored =
        files.store(solution.converged(), &|file| solution.write(file), save_checkpoint, &options.scratch());

    document["ranks"] = json!(ranks.count());
    let mut text = report(&mut document, &plan, &solution, start.elapsed().as_secs_f64());
    for step in steps.iter().filter(|step| !step.converged) {
        note(format_args!("warning: the levels at N_max = {} did not converge", step.nmax));
    }
    steps.push(Convergence::from(&solution));
    if !options.problem.lower_nmax().is_empty() {
        let table = Table::of_convergence(&steps);
        text += &format!("\n\n{}", convergence::text(&table));
        document["convergence"] = json!(table);
    }
    let printed = output.result(&document, text);
    stored?;
    convergence_files.write(&problem, &steps)?;
    printed?;
    if solution.converged() {
        return Ok(());
    }
    let going_on = if files.out.is_some() { "; --resume --force goes on from this result" } else { "" };
    Err(Failure::NotConverged(format!(
        "did not converge: some residuals stayed above {:e} MeV, so these levels are not final. Raise --tolerance, --max-iterations or --memory, or use f64{going_on}",
        plan.tolerance()
    )))
}

/// Adds the outcome to the document, and returns it as text.
fn report(document: &mut Value, plan: &Plan, solution: &Solution, seconds: f64) -> String {
    let (problem, products, memory) = (solution.problem(), solution.products(), plan.memory());
    let (lawson, zero_body) = (problem.lawson_term(), problem.interaction().zero_body());
    let per_product = solution.product_time().as_secs_f64() / products as f64;
    problem.operator_parameters().add_to(document);
    document["beta_cm"] = json!(lawson.value);
    document["origins"]["beta_cm"] = json!(lawson.origin.to_string());
    document["zero_body"] = json!(zero_body);
    document["converged"] = json!(solution.converged());
    document["device"] = json!(plan.device().name().to_string());
    document["states"] = levels::fields(solution);
    document["memory"] = json!({
        "vectors": memory.vectors,
        "vectors_on_host": memory.vectors_on_host,
        "vectors_on_disk": memory.vectors_on_disk,
        "vector_bytes": memory.vector_bytes,
        "other_bytes": memory.other_bytes,
    });
    document["timing"] =
        json!({ "total_s": seconds, "products": products, "seconds_per_product": per_product });

    let mut lines = vec![
        format!("\n{products} products of {:.3} ms, {seconds:.2} s in all", 1e3 * per_product),
        problem.operator_parameters().to_string(),
    ];
    if solution.levels().iter().any(|level| level.centre_of_mass.is_some()) {
        lines.push(format!("Lawson term {} MeV ({})", lawson.value, lawson.origin));
    }
    if zero_body != 0.0 {
        lines.push(format!("Zero-body term {zero_body} MeV (file)"));
    }
    lines.push(if solution.levels().len() <= MOST_OCCUPATION_ROWS {
        format!("\n{}\n", levels::occupation_table(problem, solution.levels()))
    } else {
        "\nThe occupations of so many levels are in --json, and in an export of the result\n".to_owned()
    });
    lines.push(levels::table(solution, plan.tolerance()));
    lines.join("\n")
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
    let groups = if memory.groups > 1 {
        format!("; the J take turns in {} groups", memory.groups)
    } else {
        String::new()
    };
    let products = match (memory.has_single_products, memory.has_single_vectors) {
        (true, _) => "; vectors and products are in f32",
        (_, true) => "; vectors are in f32",
        _ => "",
    };
    format!(
        "Device       {name} ({detail}){others}\nMemory       {} of {} available: {} vectors of {}{elsewhere}, and {} of tables and scratch{groups}{products}",
        bytes(memory.device_bytes),
        bytes(memory.available_bytes),
        memory.vectors,
        bytes(memory.vector_bytes),
        bytes(memory.other_bytes)
    )
}
