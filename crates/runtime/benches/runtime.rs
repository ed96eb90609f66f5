//! Prints the runtime's measurements: `cargo bench -p deuteron-runtime [-- DEVICE]`.

use deuteron_runtime::{Device, Result, bench};

#[path = "../examples/support/mod.rs"]
mod support;

fn run(device: &Device) -> Result<()> {
    println!("{} ({}), {}", device.name(), device.info().model, device.compiler()?);
    println!("copy within the device: {:.0} GB/s, read plus written", bench::memory_bandwidth(device)? / 1e9);
    for row in bench::run(device)? {
        let rate =
            row.bytes.map_or(String::new(), |bytes| format!("{:.1} GB/s", bytes as f64 / row.seconds / 1e9));
        let (micros, baseline_micros) = (row.seconds * 1e6, row.baseline_seconds * 1e6);
        println!(
            "{:28} {micros:9.2} µs {rate:>10}  {:6.3} × {} ({baseline_micros:.2} µs)",
            row.name,
            micros / baseline_micros,
            row.baseline
        );
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    support::main(run)
}
