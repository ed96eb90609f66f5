//! Constants declared once in Rust, and read by one function on the host and on the device.
//!
//! `cargo run --release --example shared_constants [-- DEVICE]`

use deuteron_runtime::{Constants, Device, DeviceName, Grid, Program, Result};

const SOURCE: &str = r#"
// Both are constexpr, so they can size an array.
static_assert(sizeof(char[limits[0] * scale]) == 300);

__host__ __device__ void read_constants(int* out) {
  out[0] = limits[0];
  out[1] = limits[1];
  out[2] = scale;
}

__global__ void report(int* out) { read_constants(out); }
"#;

pub(crate) fn program() -> Program {
    let constants = Constants::new().array("limits", &[100, 300]).literal("scale", 3);
    Program::new("shared_constants.cu", SOURCE).constants(&constants).kernel("report")
}

pub(crate) fn run(device: &Device) -> Result<()> {
    for (side, device) in [("host", &Device::open(DeviceName::Cpu)?), ("device", device)] {
        let kernel = device.load(&program())?.kernel("report")?;
        let stream = device.stream()?;
        let out = stream.zeros::<i32>(3)?;
        stream.launch(&kernel, Grid::new(1, 1), &[&out])?;
        let values = stream.to_vec(&out)?;
        println!("{side} ({}): {} {} {}", device.name(), values[0], values[1], values[2]);
        assert_eq!(values, [100, 300, 3]);
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    support::main(run)
}

#[path = "support/mod.rs"]
mod support;
