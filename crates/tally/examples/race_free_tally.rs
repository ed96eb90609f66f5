//! Many threads add into the same cells, and no update is lost.
//!
//! `cargo run --release --example race_free_tally [-- DEVICE]`

use std::process::ExitCode;

use deuteron_runtime::{Device, Grid, Program};
use deuteron_tally::{Accumulator, Axis, DeviceTally, Layout, Result, Tally};

const SOURCE: &str = r#"
#include "tally/hits.h"

__global__ void add_ones() {
  for (int i = 0; i < 10; i++) hits.add(1.0, 0.5);
}

// Half of all entries go to the first cell, a quarter to the second, and so on. Entry n scores 0.1 (n mod 7 - 2).
__global__ void crowd(u32 entries) {
  for (u32 n = 1 + blockIdx.x * blockDim.x + threadIdx.x; n <= entries; n += gridDim.x * blockDim.x)
    hits.add(0.1 * (int(n % 7) - 2), __ffs(n) - 0.5);
}
"#;

/// Panics if a sum is wrong.
pub fn run(device: &Device) -> Result<()> {
    println!("On {} ({})", device.name(), device.info().model);
    let entries: u32 = if device.name().is_gpu() { 1 << 26 } else { 1 << 22 };
    let layout = Layout::new([Axis::uniform(32, 0.0, 32.0)?], Accumulator::bounded(entries.into())?)?;
    let stream = device.stream()?;
    let hits = DeviceTally::new(&stream, &layout)?;
    let program = Program::new("race_free_tally.cu", SOURCE).kernel("add_ones").kernel("crowd");
    let module = device.load(&hits.attach(program, "hits"))?;

    stream.launch(&module.kernel("add_ones")?, Grid::new(4, 4), &[])?;
    let sum = hits.download(&stream)?.values()[0];
    println!("4 blocks of 4 threads add 1 ten times to one cell: {sum}");
    assert_eq!(sum, 160.0);

    let mut expected = Tally::new(&layout)?;
    let x: Vec<_> = (1..=entries).map(|n| f64::from(n.trailing_zeros()) + 0.5).collect();
    let scores: Vec<_> = (1..=entries).map(|n| 0.1 * (f64::from(n % 7) - 2.0)).collect();
    expected.fill(&[&x], Some(&scores))?;
    println!(
        "{entries} signed scores, half of them into one cell. From arrays on the host it holds {}",
        expected.values()[0]
    );
    for (blocks, threads) in [(4096, 256), (999, 1024), (5003, 37)] {
        hits.clear(&stream)?;
        stream.launch(&module.kernel("crowd")?, Grid::new(blocks, threads), &[&entries])?;
        let tally = hits.download(&stream)?;
        tally.report().check()?;
        assert!(tally == expected, "{:?} is not {:?}", tally.values(), expected.values());
        println!(
            "{blocks:4} blocks of {threads:4} threads: {}, and every cell is the same to the last bit",
            tally.values()[0]
        );
    }
    Ok(())
}

fn main() -> ExitCode {
    let device =
        std::env::args().nth(1).map_or_else(Device::best, |name| name.parse().and_then(Device::open));
    match device.map_err(Into::into).and_then(|device| run(&device)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
