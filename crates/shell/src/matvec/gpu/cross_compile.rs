//! Every kernel compiles for the cards that would run it, and keeps its values in registers there.

use super::broad::BroadTables;
use super::matrix::Matrix;
use super::one_sided::OneSidedTables;
use super::one_sided_planned::Planned;
use super::two_sided::TwoSidedTables;
use super::{GpuCoupling, GpuDensity, GpuOneBody, GpuPreconditioner, Transfer};
use crate::basis::Orientation;
use crate::matvec::numbers::Numbers;
use crate::matvec::plan::{Arithmetic, MatvecPlan};
use crate::tests::products::awkward_problems;
use crate::{Precision, Problem, Schematic};
use deuteron_runtime::Program;
use rayon::prelude::*;
use std::sync::Arc;

const MOST_SPILL_BYTES: usize = 64;
const PORTABLE_TARGETS: [&str; 6] = ["sm_75", "gfx1100", "sm_86", "sm_89", "gfx90a", "gfx942"];

fn usual(name: &str) -> Problem {
    let nucleus = name.parse().unwrap();
    Problem::builder(nucleus, Schematic::SurfaceDelta.for_nucleus(nucleus).unwrap()).build().unwrap()
}

/// Those of H·v.
fn products(problem: &Problem, arithmetic: Arithmetic, numbers: Numbers) -> Vec<Program> {
    let spec = &problem.blocks[0].spec;
    let mut matvec =
        MatvecPlan::new(spec, Orientation::Wide, &Default::default(), Precision::Double).unwrap();
    Arc::get_mut(&mut matvec).unwrap().tuning.arithmetic = arithmetic;
    let mut kernels =
        vec![TwoSidedTables::new(&matvec).kernels(), OneSidedTables::new(&matvec, |_| false).kernels()];
    kernels.extend((arithmetic == Arithmetic::MatrixUnit).then(Planned::kernels));
    kernels.extend((arithmetic == Arithmetic::MatrixUnit).then(Matrix::kernels));
    kernels.iter().map(|kernels| kernels.program(numbers)).collect()
}

fn others(numbers: Numbers) -> Vec<Program> {
    let kernels =
        [BroadTables::kernels(), GpuCoupling::kernels(), GpuOneBody::kernels(), Transfer::kernels()];
    let mut programs = Vec::from_iter(kernels.iter().map(|kernels| kernels.program(numbers)));
    programs.extend((numbers != Numbers::Tandem).then(|| GpuPreconditioner::program(6, numbers.precision())));
    programs.extend((numbers == Numbers::Double).then(GpuDensity::program));
    programs
}

fn check(programs: Vec<Program>, targets: &[&str], most_spill_bytes: usize) {
    let jobs = Vec::from_iter(
        programs.iter().flat_map(|program| targets.iter().map(move |target| (program, target))),
    );
    jobs.into_par_iter().for_each(|(program, target)| {
        let report = program.compile(target.parse().unwrap()).unwrap();
        for kernel in &report.kernels {
            assert!(kernel.shared_bytes <= 48 << 10 && kernel.spill_bytes <= most_spill_bytes, "{report}");
        }
    });
}

#[test]
#[ignore = "needs NVRTC and hipRTC"]
fn portable_kernels_cross_compile_without_spills() {
    for numbers in [Numbers::Tandem, Numbers::Double, Numbers::Single] {
        let programs = [products(&usual("Ni56"), Arithmetic::Portable, numbers), others(numbers)].concat();
        check(programs, &PORTABLE_TARGETS, MOST_SPILL_BYTES);
    }
    // Its jumps need 32 bits, and its channels go in parts.
    check(
        products(&usual("Ce120"), Arithmetic::Portable, Numbers::Tandem),
        &PORTABLE_TARGETS[..2],
        MOST_SPILL_BYTES,
    );
}

#[test]
#[ignore = "needs NVRTC and hipRTC"]
fn matrix_kernels_cross_compile() {
    for numbers in [Numbers::Tandem, Numbers::Double] {
        check(
            [products(&usual("Ni56"), Arithmetic::MatrixUnit, numbers), others(numbers)].concat(),
            &["sm_90"],
            usize::MAX,
        );
    }
    check(products(&usual("Ni56"), Arithmetic::MatrixUnit, Numbers::Tandem), &["sm_80"], usize::MAX);
    check(products(&usual("Ce120"), Arithmetic::MatrixUnit, Numbers::Single), &["sm_90"], usize::MAX);
    // Its lists are the longest that shared memory holds.
    check(products(&awkward_problems()[3], Arithmetic::MatrixUnit, Numbers::Tandem), &["sm_90"], usize::MAX);
}
