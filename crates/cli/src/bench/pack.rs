//! `deuteron bench pack`.

use crate::context::Context;
use crate::failure::Failure;
use deuteron_runtime::{Device, bench};
use serde_json::json;

pub fn run(Context { device, output, .. }: Context) -> Result<(), Failure> {
    let device = device.map_or_else(Device::best, Device::open)?;
    let bandwidth = bench::memory_bandwidth(&device)? / 1e9;
    let mut text =
        format!("{} ({}), which copies memory at {bandwidth:.0} GB/s\n", device.name(), device.info().model);
    let mut rows = vec![];
    for bench::Comparison { name, seconds, baseline, baseline_seconds, bytes, .. } in bench::run(&device)? {
        let rate = bytes.map_or(String::new(), |bytes| format!("{:.1} GB/s", bytes as f64 / seconds / 1e9));
        text += &format!(
            "\n{name:28} {:9.2} µs {rate:>10}  {:6.3} × {baseline}",
            1e6 * seconds,
            seconds / baseline_seconds
        );
        rows.push(json!({ "name": name, "seconds": seconds, "bytes": bytes, "baseline": baseline, "baseline_seconds": baseline_seconds }));
    }
    Ok(output.result(&json!({ "device": device.name().to_string(), "memory_bandwidth_gb_s": bandwidth, "comparisons": rows }), text)?)
}
