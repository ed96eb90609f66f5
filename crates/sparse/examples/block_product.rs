//! A matrix of 2×3 blocks times a vector, and times a matrix of 3×4 blocks: in main memory, and then by
//! kernels that are compiled for those shapes. It takes a device's name, and otherwise uses the best one.

use deuteron_sparse::{Block, BlockMatrix, Device, DeviceMatrix, Result, TypedMatrix};
use std::process::ExitCode;

fn main() -> ExitCode {
    let outcome = run(std::env::args().nth(1).as_deref());
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(device: Option<&str>) -> Result<()> {
    let first: Block<2, 3, f32> = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let second: Block<2, 3, f32> = [[1.0, 0.0, -1.0], [0.0, 2.0, 0.0]];
    let wide: Block<3, 4, f32> = [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]];
    let a = TypedMatrix::from_blocks([2, 2], [(0, 0, first), (0, 1, second), (1, 1, first)])?;
    let b = TypedMatrix::from_blocks([2, 2], [(0, 1, wide), (1, 0, wide)])?;
    let x = [[1.0, 1.0, 1.0], [1.0, 2.0, 3.0]];

    // The types say that the product has 2×4 blocks. `b.product(&a)` would not compile.
    let (y, c): (_, TypedMatrix<2, 4, f32>) = (a.multiply(&x)?, a.product(&b)?);
    assert_eq!(y, [[4.0, 19.0], [14.0, 32.0]]);
    show("A", &a);
    show("B", &b);
    println!("x   = {:?}\nA x = {:?}\n", x.as_flattened(), y.as_flattened());
    show("A B", &c);

    let device = device.map_or_else(Device::best, |name| Device::open(name.parse()?))?;
    let stream = device.stream()?;
    let (a, b) = (DeviceMatrix::upload(&stream, &a)?, DeviceMatrix::upload(&stream, &b)?);
    let x = stream.buffer_from(x.as_flattened())?;
    assert_eq!(stream.to_vec(&a.multiply(&stream, &x)?)?, y.as_flattened());
    assert_eq!(a.product(&stream, &b)?.download(&stream)?, *c);
    println!("Kernels compiled for these shapes give the same on {}.", device.name());
    Ok(())
}

fn show(name: &str, matrix: &BlockMatrix<f32>) {
    let [rows, columns] = matrix.shape();
    println!("{name}, in {} blocks of {}:", matrix.pattern().block_count(), matrix.block());
    for row in 0..rows {
        println!(
            "{}",
            (0..columns).map(|column| format!("{:4}", matrix.get(row, column))).collect::<String>()
        );
    }
    println!();
}

#[test]
fn it_checks_its_own_results() {
    run(Some("emulated")).unwrap();
}
