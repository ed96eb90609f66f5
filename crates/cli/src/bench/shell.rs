//! `deuteron bench shell`.

use crate::context::Context;
use crate::failure::Failure;
use crate::output::{bytes, grouped};
use crate::shell::{OscillatorOption, ProblemOptions, describe};
use clap::Args;
use deuteron_runtime::{Device, DeviceName, bench::memory_bandwidth};
use deuteron_shell::{
    Nucleus, Precision,
    bench::{time_densities, time_portable_product, time_product},
};
use serde_json::json;

#[derive(Args)]
pub struct Options {
    /// [default: Fe52 on a GPU, Cr48 on the CPU, Mg24 in emulation]
    nucleus: Option<Nucleus>,
    #[command(flatten)]
    problem: ProblemOptions,
    #[command(flatten)]
    oscillator: OscillatorOption,
    /// How many products to time, after one that warms up
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: u16,
    /// How vectors are stored: f64 or f32
    #[arg(long, default_value = "f64")]
    precision: Precision,
    /// Also time all scalar two-body densities of one vector, which is in f64
    #[arg(long)]
    densities: bool,
    /// On a GPU, time the kernels of the cards that have no fast f64 matrix unit
    #[arg(long)]
    portable: bool,
}

pub fn run(options: &Options, Context { device, ranks, output }: Context) -> Result<(), Failure> {
    let device = device.map_or_else(Device::best, Device::open)?;
    let name = device.name();
    let usual = match name {
        DeviceName::Cpu => "Cr48",
        gpu if gpu.is_gpu() => "Fe52",
        _ => "Mg24",
    };
    let problem =
        options.problem.build(options.nucleus.map_or_else(|| usual.parse(), Ok)?, &options.oscillator)?;
    let (mut document, heading) = describe(&problem);
    output.heading(heading)?;

    let time = if options.portable { time_portable_product } else { time_product };
    let timing = time(&problem, &device, ranks, options.precision, options.repeats.into())?;
    let densities = options
        .densities
        .then(|| time_densities(&problem, &device, ranks, options.repeats.into()))
        .transpose()?;
    let bandwidth = memory_bandwidth(&if name.is_gpu() { device } else { Device::open(DeviceName::Cpu)? })?;
    let seconds = timing.median.as_secs_f64();
    document["device"] = json!(name.to_string());
    document["ranks"] = json!(ranks.count());
    document["threads"] = json!(rayon::current_num_threads());
    document["timed_dimension"] = json!(timing.dimension);
    document["seconds_per_product"] = json!(seconds);
    document["mean_energy"] = json!(timing.mean_energy);
    document["other_bytes"] = json!(timing.other_bytes);
    document["memory_bandwidth_gb_s"] = json!(bandwidth / 1e9);
    let mut text = format!(
        "Device       {name}, which copies memory at {:.0} GB/s\nTables       {}\nH·v          {:.3} ms for {} states: as long as {:.0} copies of the vector",
        bandwidth / 1e9,
        bytes(timing.other_bytes),
        1e3 * seconds,
        grouped(timing.dimension as u128),
        seconds * bandwidth / (2 * options.precision.bytes() * timing.dimension) as f64
    );
    if let Some(each) = timing.in_tandem.map(|time| time.as_secs_f64()) {
        document["seconds_per_tandem_product"] = json!(each);
        text += &format!("\nIn tandem    {:.3} ms for each of two vectors in f32", 1e3 * each);
    }
    if let Some([sweep, tables]) =
        densities.map(|timing| [timing.median, timing.tables].map(|time| time.as_secs_f64()))
    {
        document["seconds_per_density"] = json!(sweep);
        document["density_tables_s"] = json!(tables);
        text += &format!(
            "\nDensities    {:.3} ms, or {:.2} products, after {:.3} ms for their tables",
            1e3 * sweep,
            sweep / seconds,
            1e3 * tables
        );
    }
    Ok(output.result(&document, text)?)
}
