//! Four arrays cross in one copy and are indexed in place, instead of being declared in every thread.
//!
//! `cargo run --release --example packed_arrays [-- DEVICE]`

use deuteron_runtime::ndarray::Ix3;
use deuteron_runtime::{
    Constants, Device, Grid, LocalMemory, Order, Pack, PackLayout, Program, Result, Target,
};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];
const ROWS: usize = 31;
const ONE_PASS: &[&str] = &["double_rows<true, true>"];
const TWO_PASSES: &[&str] = &["double_rows<false, true>", "double_rows<true, false>"];

pub(crate) fn four_arrays(device: &Device, prefix: &str, rows: usize) -> Result<Pack> {
    let add = |layout: PackLayout, name| {
        layout.array::<f64>(format!("{prefix}{name}"), &[rows, 64, 5], Order::RowMajor)
    };
    device.pack(&NAMES.into_iter().fold(PackLayout::new(), add))
}

pub(crate) fn program(source: &Pack, tall: &Pack) -> Program {
    let constants = Constants::new().literal("ROWS", ROWS as i32).pack(source).pack(tall);
    let program = Program::new("packed_arrays.cu", include_str!("packed_arrays.cu")).constants(&constants);
    [&["transform"], ONE_PASS, TWO_PASSES].concat().into_iter().fold(program, Program::kernel)
}

pub(crate) fn run(device: &Device) -> Result<()> {
    let (mut source, mut tall) = (four_arrays(device, "", ROWS)?, four_arrays(device, "tall_", 2 * ROWS)?);
    let initial = |n: usize, (i, j, k)| ((n + 1) * (320 * i + 5 * j + k)) as f64;
    for (n, name) in NAMES.into_iter().enumerate() {
        source.view_mut::<f64, Ix3>(name)?.indexed_iter_mut().for_each(|(at, value)| *value = initial(n, at));
    }
    let (module, stream) = (device.load(&program(&source, &tall))?, device.stream()?);
    let grid = Grid::new_3d([ROWS, 1, 1], [5, 64, 1]);
    stream.upload_pack(&source)?;
    stream.launch(&module.kernel("transform")?, grid, &[])?;
    println!("Four 31×64×5 arrays went to {} in one copy of {} bytes.", device.name(), source.bytes());

    for (label, passes) in [("one pass", ONE_PASS), ("separate odd and even passes", TWO_PASSES)] {
        NAMES.iter().try_for_each(|name| {
            tall.view_mut::<f64, Ix3>(&format!("tall_{name}")).map(|mut it| it.fill(0.5))
        })?;
        stream.upload_pack(&tall)?;
        let kernels = passes.iter().map(|name| module.kernel(name)).collect::<Result<Vec<_>>>()?;
        let fill = |_| kernels.iter().try_for_each(|kernel| stream.launch(kernel, grid, &[]));
        let start = fill(0).and_then(|()| stream.record())?;
        (0..100).try_for_each(fill)?;
        let time = stream.record()?.elapsed_since(&start)? / 100;
        stream.download_pack(&mut tall)?;
        for (n, name) in NAMES.into_iter().enumerate() {
            for ((i, j, k), &value) in tall.view::<f64, Ix3>(&format!("tall_{name}"))?.indexed_iter() {
                let [a, b, c, d] = [0, 1, 2, 3].map(|n| initial(n, (i / 2, j, k)));
                assert_eq!(value, [a + b, 2.0 * b, c - d, d + 1.0][n] * [1.0, -1.0][i % 2]);
            }
        }
        println!("Four 62×64×5 arrays filled correctly in {label}: {time:.1?}");
    }

    let is_nvidia = matches!(device.info().target, Target::Sm(_));
    let target = if is_nvidia { device.info().target } else { Target::Cpu };
    let report = program(&source, &tall).kernel("private_copies<double>").compile(target)?;
    let bytes = report.kernels.iter().map(|kernel| kernel.local_bytes).fold(0, usize::max);
    assert!(bytes >= 4 * 8 * ROWS * 320);
    let need = if is_nvidia {
        LocalMemory::on(device, bytes)?
    } else {
        println!("No NVIDIA GPU in use, so this reasons from an H100's limits.");
        LocalMemory::new(bytes, 2048, 132, 85_000_000_000)
    };
    println!("Declaring the four arrays in each thread takes {need}.");
    Ok(())
}

fn main() -> std::process::ExitCode {
    support::main(run)
}

#[path = "support/mod.rs"]
mod support;
