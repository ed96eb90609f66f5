//! Literals, tables, bound buffers and the exported header.

use std::process::Command;

use bytemuck::{Pod, Zeroable};
use deuteron_runtime::{
    Cache, Constants, Device, Grid, Placement, Program, Result, Table, Target, kernel_struct,
};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::assert_refused;

kernel_struct! {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    struct Supply { volts: f32 }
}
kernel_struct! {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    struct Coil { centre: [f64; 3], supply: Supply, turns: u32 }
}

const COIL: Coil = Coil { centre: [0.1, -0.2, 1e-310], supply: Supply { volts: 0.3 }, turns: 40 };
const WINDING: [Coil; 2] = [Coil { turns: 1, ..COIL }, Coil { turns: 2, ..COIL }];

/// The edge cases of a format, then seeded random bit patterns.
fn awkward_bits(edges: Vec<u64>) -> impl Iterator<Item = u64> {
    let mut runner = TestRunner::deterministic();
    let random = std::iter::repeat_with(move || any::<u64>().new_tree(&mut runner).unwrap().current());
    edges.into_iter().chain(random)
}

fn awkward_doubles() -> Vec<f64> {
    let edges = [0.0, -0.0, f64::MIN_POSITIVE, 5e-324, f64::MAX, f64::INFINITY, -f64::INFINITY, f64::NAN];
    let bits = awkward_bits([&edges.map(f64::to_bits)[..], &[0xFFF8_0000_0000_0123]].concat());
    let is_quiet = |&bits: &u64| !f64::from_bits(bits).is_nan() || bits >> 51 & 1 == 1;
    bits.filter(is_quiet).map(f64::from_bits).take(500).collect()
}

fn awkward_floats() -> Vec<f32> {
    let edges = [0, 1 << 31, 1, 0x7F7F_FFFF, 0xFF80_0000, 0x7FC0_0000, 0xFFC0_0123];
    let is_quiet = |&bits: &u32| !f32::from_bits(bits).is_nan() || bits >> 22 & 1 == 1;
    awkward_bits(edges.to_vec())
        .map(|bits| bits as u32)
        .filter(is_quiet)
        .map(f32::from_bits)
        .take(500)
        .collect()
}

fn constants(placement: Placement) -> Constants {
    Constants::new()
        .alias::<f32>("Real")
        .literal("COUNT", 3usize)
        .literal("IS_ON", true)
        .literal("LOWEST", i64::MIN)
        .literal("SMALL", -5i8)
        .literal("THIRD", 1.0 / 3.0)
        .literal("COIL", COIL)
        .literal("matrix", [[1, 2], [3, 4]])
        .array("few", &[10u8, 20, 30])
        .array::<f64>("none", &[])
        .array("awkward", &awkward_doubles())
        .array("awkward_floats", &awkward_floats())
        .array("winding", &WINDING)
        .place("awkward", placement)
        .place("awkward_floats", placement)
        .place("winding", placement)
}

pub const PLACEMENTS: [Placement; 3] = [Placement::Literal, Placement::Constant, Placement::Global];

pub fn program(placement: Placement) -> Program {
    let program = Program::new("constants.cu", include_str!("kernels/constants.cu"));
    program.constants(&constants(placement)).kernel("copy_constants")
}

on_every_device!(
    bits_survive_every_placement,
    one_update_serves_two_programs,
    bound_buffers_outlive_their_handles
);

fn bits_survive_every_placement(device: &Device) -> Result<()> {
    let stream = device.stream()?;
    for placement in PLACEMENTS {
        let kernel = device.load(&program(placement))?.kernel("copy_constants")?;
        let (doubles, floats) = (stream.zeros::<f64>(501)?, stream.zeros::<f32>(500)?);
        let (coils, integers) = (stream.zeros::<Coil>(3)?, stream.zeros::<i64>(3)?);
        stream.launch(&kernel, Grid::new(1, 512), &[&doubles, &floats, &coils, &integers])?;
        let expected = [awkward_doubles(), vec![1.0 / 3.0]].concat();
        assert_eq!(
            stream.to_vec(doubles.view().cast::<u64>()?)?,
            bytemuck::cast_slice(&expected),
            "{placement}"
        );
        assert_eq!(
            stream.to_vec(floats.view().cast::<u32>()?)?,
            bytemuck::cast_slice(&awkward_floats()),
            "{placement}"
        );
        let mut expected = [COIL, WINDING[0], WINDING[1]];
        (0..3).for_each(|i| expected[i].centre[i] *= 2.0);
        assert_eq!(stream.to_vec(&coils)?, expected);
        assert_eq!(stream.to_vec(&integers)?, [i64::MIN, 22, 34]);
    }
    Ok(())
}

fn one_update_serves_two_programs(device: &Device) -> Result<()> {
    let (stream, table) = (device.stream()?, Table::new(&[1.0, 2.0]));
    let shared = Constants::new().table("weights", &table);
    let load = |expression: &str, constants: &Constants| {
        let source = format!("__global__ void read(double* out) {{ *out = {expression}; }}");
        device.load(&Program::new("read.cu", source).constants(constants).kernel("read"))?.kernel("read")
    };
    let sum = load("weights[0] + weights[1]", &shared)?;
    let product = load("weights[0] * weights[1]", &shared.place("weights", Placement::Global))?;
    let unrelated =
        load("weights[0] + weights[1]", &Constants::new().table("weights", &Table::new(&[7.0, 7.0])))?;
    let out = stream.zeros::<f64>(5)?;
    let launch = |kernel, at| stream.launch(kernel, Grid::new(1, 1), &[&out.slice(at..)?]);
    launch(&sum, 0)?;
    launch(&product, 1)?;
    table.set(&[5.0, 6.0])?;
    launch(&sum, 2)?;
    launch(&product, 3)?;
    launch(&unrelated, 4)?;
    assert_eq!(stream.to_vec(&out)?, [3.0, 2.0, 11.0, 30.0, 14.0]);
    assert_eq!(table.to_vec(), [5.0, 6.0]);
    assert_refused(table.set(&[1.0]), &["1 elements into 2"]);
    Ok(())
}

fn bound_buffers_outlive_their_handles(device: &Device) -> Result<()> {
    let source = "__global__ void add() { sums[threadIdx.x] += terms[threadIdx.x] + terms.size(); }";
    let stream = device.stream()?;
    let sums = stream.zeros::<i64>(2)?;
    let kernel = {
        let terms = stream.buffer_from(&[0, 10, 20])?;
        let constants = Constants::new().bind("terms", terms.slice(1..)?).bind_mut("sums", &sums);
        let program = Program::new("add.cu", source).constants(&constants).kernel("add");
        assert_refused(crate::open("cpu").load(&program), &["opened separately"]);
        device.load(&program)?.kernel("add")?
    };
    let _reuses_freed_memory = stream.buffer_from(&[-1; 3])?;
    stream.launch(&kernel, Grid::new(1, 2), &[])?;
    assert_eq!(stream.to_vec(&sums)?, [12, 22]);
    Ok(())
}

#[test]
fn only_literals_are_compiled_in() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let was_cached = |literal: i32, table: &[f32]| {
        let constants = Constants::new().literal("N", literal).table("t", &Table::new(table));
        let program = Program::new("empty.cu", "").constants(&constants).cache(Cache::at(folder.path()));
        program.compile(Target::Emulated).map(|report| report.was_cached)
    };
    let outcomes =
        [was_cached(1, &[1.0])?, was_cached(1, &[2.0])?, was_cached(2, &[1.0])?, was_cached(1, &[1.0; 2])?];
    assert_eq!(outcomes, [false, true, false, false]);
    Ok(())
}

#[test]
fn the_bank_fills_smallest_first_unless_overridden() -> Result<()> {
    use Placement::{Constant, Global, Literal};
    let constants = Constants::new()
        .array("large", &[0.0; 6000])
        .array("medium", &[0.0; 5688])
        .array("edge", &[0u8; 256])
        .array("over", &[0u8; 257])
        .table("changing", &Table::new(&[0u8]));
    let placements = |constants: &Constants| {
        constants.placements().map(|all| Vec::from_iter(all.iter().map(|it| it.placement)))
    };
    assert_eq!(placements(&constants)?, [Global, Constant, Literal, Constant, Constant]);
    let forced = constants.clone().place("large", Constant).place("edge", Global);
    assert_eq!(placements(&forced)?, [Constant, Global, Global, Constant, Constant]);
    assert_refused(forced.place("medium", Constant).placements(), &["`large`", "48000", "20032 of 65536"]);
    assert_refused(constants.clone().place("changing", Literal).placements(), &["`changing`", "can change"]);
    assert_refused(constants.place("absent", Global).placements(), &["`absent`"]);
    Ok(())
}

#[test]
fn bad_declarations_never_reach_the_compiler() {
    let compile = |program: Program| program.compile(Target::Emulated);
    let empty = || Program::new("empty.cu", "");
    for name in ["", "1st", "x = 1; int y", "é", "deuteron_fault"] {
        assert_refused(compile(empty().constant(name, 1)), &["cannot declare", name]);
    }
    assert_refused(compile(empty().constant("N", 1).constant("N", 1)), &["`N`", "twice"]);
    assert_refused(compile(empty().constant("N", f32::from_bits(0x7F80_0001))), &["`N`", "signalling NaN"]);
    assert_refused(compile(empty().kernel("k)> x; //")), &["cannot declare"]);
    assert_refused(Constants::new().header("a { int b"), &["cannot declare"]);
    kernel_struct! {
        #[derive(Clone, Copy, Pod, Zeroable)]
        struct Supply { amperes: f64 }
    }
    assert_refused(
        Constants::new().declare::<Supply>().declare::<Coil>().header("n"),
        &["`Supply`", "two different"],
    );
}

#[test]
fn the_header_gives_host_code_the_same_bits() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("constants.h"), constants(Placement::Global).header("plasma::coils")?)
        .unwrap();
    let source = r#"
        #include <cstdio>
        #include "constants.h"
        using namespace plasma::coils;
        static_assert(few[COUNT - 1] == 30 && none.size() == 0 && matrix[1][0] == 3 && COIL.turns == 40);
        int main() {
          std::fwrite(awkward.data(), 8, awkward.size(), stdout);
          std::fwrite(awkward_floats.data(), 4, awkward_floats.size(), stdout);
          std::fwrite(winding.data(), sizeof(Coil), winding.size(), stdout);
        }"#;
    std::fs::write(folder.path().join("main.cpp"), source).unwrap();
    let options = ["-std=c++17", "-pedantic", "-Wall", "-Werror", "main.cpp", "-o", "main"];
    assert!(Command::new("c++").current_dir(&folder).args(options).status().unwrap().success());
    let (doubles, floats) = (awkward_doubles(), awkward_floats());
    let expected: [&[u8]; 3] =
        [bytemuck::cast_slice(&doubles), bytemuck::cast_slice(&floats), bytemuck::cast_slice(&WINDING)];
    assert_eq!(Command::new(folder.path().join("main")).output().unwrap().stdout, expected.concat());
    Ok(())
}
