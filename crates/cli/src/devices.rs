//! `deuteron devices`.

use crate::failure::Failure;
use crate::output::{Output, bytes, note};
use deuteron_runtime::{Device, DeviceInfo, DeviceName, Error};
use serde_json::{Value, json};

pub fn run(output: Output) -> Result<(), Failure> {
    let (documents, lines) = document()?;
    Ok(output.result(&json!({ "devices": documents }), lines.join("\n"))?)
}

/// Each device's fields, and its line of text.
pub fn document() -> Result<(Value, Vec<String>), Failure> {
    let entries = deuteron_runtime::devices().into_iter().map(|found| match found {
        Ok(info) => Ok(obstacle(&info).map_or_else(|| present(&info), |reason| absent(info.name, &reason))),
        Err(Error::Unavailable { device, reason, .. }) => Ok(absent(device, &reason)),
        Err(other) => Err(other),
    });
    let (fields, lines) = entries.collect::<Result<_, _>>()?;
    Ok((Value::Array(fields), lines))
}

/// Says why `auto` has left long work to the CPU, if there are GPUs. The work has use for `needed` bytes.
pub fn warn_of_idle_gpus(needed: u64) {
    let shortage = |gpu: &DeviceInfo| {
        let free = Device::open(gpu.name).and_then(|device| device.free_memory()).ok()?;
        (free < needed).then(|| format!("found {}, but only {} of it is free", gpu.model, bytes(free)))
    };
    for gpu in deuteron_runtime::devices().iter().flatten().filter(|info| info.name.is_gpu()) {
        if let Some(reason) = obstacle(gpu).or_else(|| shortage(gpu)) {
            note(format_args!("warning: this runs on the CPU, not on {}: {reason}", gpu.name));
        }
    }
}

/// Kernels need a compiler as well as a device. The CPU paths are in Rust and need none.
fn obstacle(info: &DeviceInfo) -> Option<String> {
    let compiler = (info.name != DeviceName::Cpu).then(|| Device::open(info.name)?.compiler())?;
    let cause = match compiler.err()? {
        Error::Unavailable { reason, .. } => reason,
        other => other.to_string(),
    };
    Some(format!("found {}, but {cause}", info.model))
}

fn present(info: &DeviceInfo) -> (Value, String) {
    let (name, units) =
        (info.name.to_string(), if info.name.is_gpu() { "multiprocessors" } else { "threads" });
    let line =
        format!("{name:<12}{}, {} {units}, {}", info.model, info.multiprocessors, bytes(info.total_memory));
    (
        json!({ "device": name, "available": true, "model": info.model, units: info.multiprocessors, "memory_bytes": info.total_memory }),
        line,
    )
}

fn absent(device: DeviceName, reason: &str) -> (Value, String) {
    let name = device.to_string();
    (
        json!({ "device": name, "available": false, "reason": reason }),
        format!("{name:<12}unavailable: {reason}"),
    )
}
