//! `deuteron shell count`.

use super::{OscillatorOption, ProblemOptions, describe};
use crate::context::Context;
use crate::failure::Failure;
use crate::output::bytes;
use clap::Args;
use deuteron_shell::{Nucleus, Precision, Solver};
use serde_json::json;

#[derive(Args)]
pub struct Options {
    /// Like Si28, 28Si or si-28
    nucleus: Nucleus,
    #[command(flatten)]
    problem: ProblemOptions,
    #[command(flatten)]
    oscillator: OscillatorOption,
    /// Also divide the problem among so many ranks of one GPU each, and give their memory and traffic
    #[arg(long, value_name = "N", help_heading = "Planning")]
    ranks: Option<usize>,
    /// How many states that run would find
    #[arg(long, value_name = "N", default_value_t = 10, requires = "ranks", help_heading = "Planning")]
    states: usize,
    /// How it would store vectors: f64 or f32
    #[arg(long, default_value = "f64", requires = "ranks", help_heading = "Planning")]
    precision: Precision,
}

pub fn run(options: &Options, Context { output, .. }: Context) -> Result<(), Failure> {
    let problem = options.problem.build(options.nucleus, &options.oscillator)?;
    let (mut document, mut text) = describe(&problem);
    if let Some(ranks) = options.ranks {
        let plan =
            Solver::new().states(options.states).precision(options.precision).estimate(&problem, ranks)?;
        let [least, preferred] =
            [plan.fewest_vectors, plan.preferred_vectors].map(|count| plan.bytes_per_rank(count));
        document["ranks"] = json!(ranks);
        document["folded"] = json!(plan.folded);
        document["memory_per_rank"] = json!({
            "least_bytes": least,
            "preferred_bytes": preferred,
            "fewest_vectors": plan.fewest_vectors,
            "preferred_vectors": plan.preferred_vectors,
            "vector_bytes": plan.vector_bytes,
            "other_bytes": plan.other_bytes,
            "buffer_bytes": plan.buffer_bytes,
        });
        document["exchanged_per_product"] =
            json!({ "total_bytes": plan.exchanged_bytes, "most_sent_bytes": plan.most_sent_bytes });
        text += &format!(
            "\nRanks        {ranks}, for --states {}{}\nMemory       {} to {} a rank: {} to {} vectors of {}, and {} of tables, scratch and buffers\nExchanged    {} per product, of which one rank sends at most {}",
            options.states,
            if plan.folded { ", with even and odd J apart" } else { "" },
            bytes(least),
            bytes(preferred),
            plan.fewest_vectors,
            plan.preferred_vectors,
            bytes(plan.vector_bytes),
            bytes(plan.other_bytes),
            bytes(plan.exchanged_bytes),
            bytes(plan.most_sent_bytes)
        );
    }
    Ok(output.result(&document, text)?)
}
