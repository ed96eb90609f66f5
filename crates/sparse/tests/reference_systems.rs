//! Matrices from applications, as they are, in other units, and in single precision.

use crate::dense::Random;
use crate::stream;
use crate::systems::Case;
use deuteron_sparse::files::{Field, MatrixFile};
use deuteron_sparse::*;
use std::path::PathBuf;

/// The one square matrix that is singular.
const SINGULAR: &str = "dwt_992.mtx";
const VARIANTS: [&str; 3] = ["as it is", "scaled", "f32 steps"];

/// Whether each variant converges, and the steps of `ilu` over those of `block-jacobi` if that converges. A
/// solve that converges must be right.
fn solved<T: Scalar>(
    name: &str,
    file: &MatrixFile,
    stream: Option<&Stream>,
    random: &mut Random,
) -> ([bool; 3], Option<f64>) {
    let a = file.to_sparse::<T>().unwrap();
    let case = Case::new(a.with_block(a.best_square_block()).unwrap());
    let settings = SolveSettings::new();
    let results = [
        case.solve(stream, settings),
        case.scaled(random).solve(stream, settings),
        case.solve(stream, settings.single_precision()),
    ];
    for ((report, error), (variant, bound)) in
        results.iter().zip(VARIANTS.into_iter().zip([1e-8, 1e-8, 1e-5]))
    {
        println!(
            "{name}, {variant}: {} with {} {} in {} steps, error {error:.0e}",
            report.method, report.preconditioner, report.verdict, report.iterations
        );
        assert!(!report.converged() || *error <= bound, "{name}, {variant}: error {error:e}, {report:?}");
    }
    let factored = case.check(stream, settings.preconditioner(Preconditioner::Ilu), 1e-8);
    let has_jacobi = case.a.block_jacobi(case.a.block().rows()).is_ok();
    let jacobi =
        has_jacobi.then(|| case.solve(stream, settings.preconditioner(Preconditioner::BlockJacobi)).0);
    let jacobi = jacobi.filter(SolveReport::converged).map(|report| report.iterations);
    let unfilled = case.solve(stream, settings.fill(0)).0;
    println!(
        "{name}: {} steps with {}, {} with {}, {jacobi:?} with block-Jacobi",
        factored.iterations, factored.preconditioner, unfilled.iterations, unfilled.preconditioner
    );
    (
        results.map(|(report, _)| report.converged()),
        jacobi.map(|steps| factored.iterations as f64 / steps as f64),
    )
}

fn sweep(stream: Option<&Stream>) {
    let folder =
        std::env::var_os("DEUTERON_REFERENCE_DATA").expect("DEUTERON_REFERENCE_DATA names the folder");
    let files = PathBuf::from(folder).join("sparse/real").read_dir().unwrap();
    let mut paths: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let random = &mut Random(17);
    let mut results = vec![];
    for path in paths {
        let name = path.file_name().unwrap().to_string_lossy();
        let file = MatrixFile::read(&path).unwrap();
        if file.shape()[0] == file.shape()[1] && name != SINGULAR {
            let solved = if file.field() == Field::Complex { solved::<Complex64> } else { solved::<f64> };
            results.push(solved(&name, &file, stream, random));
        }
    }
    assert!(results.len() >= 15);
    for (index, (variant, share)) in VARIANTS.into_iter().zip([1.0, 0.9, 0.7]).enumerate() {
        let count = results.iter().filter(|solved| solved.0[index]).count();
        assert!(count as f64 >= share * results.len() as f64, "{variant}: {count} of {}", results.len());
    }
    let mut ratios: Vec<_> = results.iter().filter_map(|solved| solved.1).collect();
    ratios.sort_by(f64::total_cmp);
    println!("ilu over block-jacobi: {ratios:.3?}");
    assert!(ratios[ratios.len() / 2] <= 1.0 / 3.0);
}

#[test]
#[ignore = "needs DEUTERON_REFERENCE_DATA"]
fn reference_data_systems_are_right_or_unconverged() {
    sweep(None);
}

#[test]
#[ignore = "needs an NVIDIA GPU and DEUTERON_REFERENCE_DATA"]
fn reference_systems_on_cuda() {
    sweep(Some(&stream("cuda")));
}
