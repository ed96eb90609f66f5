//! `deuteron shell solve`.

use super::{ProblemOptions, describe};
use crate::failure::Failure;
use crate::output::{Output, bytes, note};
use crate::progress::StatusLine;
use bytesize::ByteSize;
use clap::Args;
use deuteron_runtime::DeviceName;
use deuteron_shell::{Backend, Doubled, Level, Nucleus, Plan, Progress, Solution, Solver};
use serde_json::{Value, json};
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
    /// The bound on each residual ‖Hv − Ev‖; 1e-3 gives energies to about 1e-6 MeV
    #[arg(long, value_name = "MEV", default_value = "1e-4", allow_negative_numbers = true)]
    tolerance: f64,
    /// Give up after this many steps
    #[arg(long, value_name = "N", default_value_t = 5000)]
    max_iterations: usize,
    /// A budget on the device, like 8GB [default: what is free]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
}

pub fn run(options: &Options, device: Option<DeviceName>, output: Output) -> Result<(), Failure> {
    let start = Instant::now();
    let problem = options.problem.build(options.nucleus)?;
    let mut solver = Solver::new()
        .states(options.states)
        .tolerance(options.tolerance)
        .max_iterations(options.max_iterations);
    if let Some(device) = device {
        solver = solver.backend(Backend::open(device)?);
    }
    if let Some(budget) = options.memory {
        solver = solver.memory(budget.as_u64());
    }
    let (mut document, heading) = describe(&problem);
    output.heading(heading)?;
    let plan = solver.plan(&problem)?;
    output.heading(describe_plan(&plan))?;
    if problem.dimension() < options.states as u128 {
        note(format_args!(
            "warning: {} states were asked for, but the basis has only {}",
            options.states,
            problem.dimension()
        ));
    }

    let mut status = StatusLine::new("building tables");
    let solution = plan.run(&mut |progress| status.show(describe_progress(progress)))?;
    drop(status);

    let (total, per_product) =
        (start.elapsed().as_secs_f64(), solution.product_time.as_secs_f64() / solution.products as f64);
    let memory = plan.memory();
    document["converged"] = json!(solution.converged);
    document["device"] = json!(plan.backend().device_name().to_string());
    document["states"] = solution.levels.iter().map(level_fields).collect();
    document["memory"] = json!({ "vectors": memory.vectors, "vector_bytes": memory.vector_bytes, "other_bytes": memory.other_bytes });
    document["timing"] =
        json!({ "total_s": total, "products": solution.products, "seconds_per_product": per_product });
    let timing =
        format!("{} products of {:.3} ms; {total:.2} s in all", solution.products, 1e3 * per_product);
    output.result(&document, format_args!("\n{}\n{timing}", table(&solution, options.tolerance)))?;
    if solution.converged {
        return Ok(());
    }
    Err(Failure::NotConverged(format!(
        "did not converge: some residuals stayed above {:e} MeV, so these levels are not final. Raise --tolerance, --max-iterations or --memory",
        options.tolerance
    )))
}

fn describe_plan(plan: &Plan<'_>) -> String {
    let (memory, name) = (plan.memory(), plan.backend().device_name());
    let detail = match (plan.backend(), rayon::current_num_threads()) {
        (Backend::Gpu(device), _) => device.info().model.clone(),
        (_, 1) => "1 thread".to_owned(),
        (_, threads) => format!("{threads} threads"),
    };
    format!(
        "Device       {name} ({detail})\nMemory       {} of {} available: {} vectors of {}, and {} of tables and scratch",
        bytes(memory.total_bytes()),
        bytes(memory.available_bytes),
        memory.vectors,
        bytes(memory.vector_bytes),
        bytes(memory.other_bytes)
    )
}

fn describe_progress(
    Progress { parity, iteration, energy, residual, converged, wanted, .. }: Progress,
) -> String {
    format!(
        "parity {parity}, step {iteration}: energy {energy:.6} MeV, residual {residual:.1e}, {converged} of {wanted} converged"
    )
}

fn level_fields(level: &Level) -> Value {
    json!({
        "energy": level.energy,
        "two_j": level.two_j,
        "parity": level.parity.sign(),
        "residual": level.residual,
        "j_squared": level.j_squared,
    })
}

fn table(solution: &Solution, tolerance: f64) -> String {
    let mut text = format!(
        "{:>5}  {:>6}  {:>14}  {:>11}  {:>8}\n",
        "State", "Jπ", "Energy (MeV)", "Ex (MeV)", "Residual"
    );
    for (index, level) in solution.levels.iter().enumerate() {
        let (spin, excitation) = (
            format!("{}{}", Doubled(level.two_j as i32), level.parity),
            level.energy - solution.levels[0].energy,
        );
        let remark = if level.residual > tolerance { "  not converged" } else { "" };
        text += &format!(
            "{index:>5}  {spin:>6}  {:>14.5}  {excitation:>11.5}  {:>8.1e}{remark}\n",
            level.energy, level.residual
        );
    }
    text
}
