//! Tables that are sized at run time and overflow the constant bank, beside a large array bound by name.
//!
//! `cargo run --release --example runtime_tables [-- DEVICE]`

use deuteron_runtime::{Buffer, Constants, Device, Grid, Program, Result, Table};

const TERMS: usize = 5688;
const STATES: usize = 1 << 22;

// The source does not say where any array is.
const SOURCE: &str = r#"
__global__ void energies(Array<double> out) {
  const i64 state = blockIdx.x * i64(blockDim.x) + threadIdx.x;
  if (state >= basis.size()) return;
  const i64 term = basis[state] % direct.size();
  out[state] = direct[term] + exchange[term] * pairing[term] + charges[term % charges.size()];
}
"#;

fn column(value: impl Fn(f64) -> f64) -> Vec<f64> {
    (0..TERMS).map(|term| value(term as f64)).collect()
}

pub(crate) fn declare(direct: &Table<f64>, basis: &Buffer<u64>) -> Constants {
    Constants::new()
        .table("direct", direct)
        .table("exchange", &Table::new(&column(|term| term / 4.0)))
        .table("pairing", &Table::new(&column(|term| 9.0 - term)))
        .table("charges", &Table::new(&(0..24).collect::<Vec<i32>>()))
        .bind("basis", basis)
}

pub(crate) fn program(constants: &Constants) -> Program {
    Program::new("runtime_tables.cu", SOURCE).constants(constants).kernel("energies")
}

pub(crate) fn run(device: &Device) -> Result<()> {
    let stream = device.stream()?;
    let basis: Vec<u64> = (0..STATES as u64).map(|state| state * state).collect();
    let direct = Table::new(&column(|term| term));
    let constants = declare(&direct, &stream.buffer_from(&basis)?);

    if device.name().is_gpu() {
        println!("On {}, whose constant bank holds 64 KiB:", device.info().model);
    } else {
        println!("No GPU in use, so this reasons from an H100's limits: a constant bank of 64 KiB.");
    }
    for placed in constants.placements()? {
        println!("  {:9} {:>9} bytes in {} memory", placed.name, placed.bytes, placed.placement);
    }

    let kernel = device.load(&program(&constants))?.kernel("energies")?;
    let out = device.allocate::<f64>(STATES)?;
    for shift in [0.0, 0.5] {
        direct.set(&column(|term| term + shift))?;
        stream.launch(&kernel, Grid::covering(STATES, 256), &[&out])?;
        for (energy, state) in stream.to_vec(&out)?.into_iter().zip(&basis) {
            let term = (state % TERMS as u64) as f64;
            assert_eq!(energy, term + shift + term / 4.0 * (9.0 - term) + term % 24.0);
        }
    }
    println!(
        "All {STATES} energies are right on {}, also after changing a table without recompiling.",
        device.name()
    );
    Ok(())
}

fn main() -> std::process::ExitCode {
    support::main(run)
}

#[path = "support/mod.rs"]
mod support;
