//! Arguments, templates, grids and atomics.

use bytemuck::{Pod, Zeroable};
use deuteron_runtime::{Device, Grid, KernelType, Program, Result};
use rayon::prelude::*;

use crate::assert_refused;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Line {
    slope: f64,
    offset: f32,
    count: u32,
}

const LINE: Line = Line { slope: 2.0, offset: 0.5, count: 3 };

fn apply<T: KernelType>(power: i32) -> String {
    format!("apply<{}, {power}>", T::kernel_name())
}

pub fn program() -> Program {
    let program = Program::new("launches.cu", include_str!("kernels/launches.cu"));
    program.kernel(apply::<f32>(2)).kernel(apply::<f64>(3)).kernel("grids::number").kernel("contend")
}

pub fn builtins_program() -> Program {
    Program::new("builtins.cu", include_str!("kernels/builtins.cu")).kernel("builtins")
}

on_every_device!(
    builtins_agree,
    arguments_arrive,
    wrong_launches_are_refused,
    misaligned_memory_is_refused,
    every_thread_runs_once,
    atomics_lose_nothing
);

fn builtins_agree(device: &Device) -> Result<()> {
    let (stream, kernel) = (device.stream()?, device.load(&builtins_program())?.kernel("builtins")?);
    let (whole, real, cells) = (stream.zeros::<i64>(13)?, stream.zeros::<f64>(8)?, stream.zeros::<u32>(4)?);
    stream.launch(&kernel, Grid::new(1, 1), &[&1u32, &whole, &real, &cells])?;
    assert_eq!(
        stream.to_vec(&whole)?,
        [3, 4, 41, 31, 23, 32, 3, 1 << 16, 0x3F80_0000, 1 << 62, -0x4010_0000, 7, -7]
    );
    assert_eq!(stream.to_vec(&real)?, [5.0, 0.5, 1.0, 2.0, 1.5, 3.0, 1.0, -1.0]);
    assert_eq!(stream.to_vec(&cells)?, [12, 4, 10, 11]);
    Ok(())
}

fn arguments_arrive(device: &Device) -> Result<()> {
    let (stream, module) = (device.stream()?, device.load(&program())?);
    let more = stream.buffer_from(&[LINE, Line { slope: 100.0, ..LINE }])?;
    let singles = stream.buffer_from(&[1f32, 2.0, 3.0, 0.0, 0.0, 0.0])?;
    let (x, y) = (singles.slice(..3)?, singles.slice(3..)?);
    stream.launch(&module.kernel(&apply::<f32>(2))?, Grid::new(2, 2), &[&x, &y, &LINE, &more, &false])?;
    assert_eq!(stream.to_vec(&singles)?, [1.0, 2.0, 3.0, 102.5, 108.5, 118.5]);

    let doubles = stream.buffer_from(&[1f64, 2.0, 3.0])?;
    let kernel = module.kernel(&apply::<f64>(3))?;
    drop(module);
    stream.launch(&kernel, Grid::covering(3, 64), &[&doubles, &doubles, &LINE, &more, &true])?;
    stream.launch(&kernel, Grid::covering(0, 64), &[&doubles, &doubles, &LINE, &more, &true])?;
    assert_eq!(stream.to_vec(&doubles)?, [-102.5, -116.5, -154.5]);
    Ok(())
}

fn wrong_launches_are_refused(device: &Device) -> Result<()> {
    let (stream, module) = (device.stream()?, device.load(&program())?);
    assert_refused(module.kernel("apply"), &["`apply`", "apply<float, 2>"]);
    let (kernel, one) = (module.kernel("apply<double, 3>")?, Grid::new(1, 1));
    let (x, single, more) = (stream.zeros::<f64>(3)?, stream.zeros::<f32>(3)?, stream.zeros::<Line>(2)?);
    let foreign = crate::open("cpu").allocate::<f64>(3)?;
    assert_refused(stream.launch(&kernel, one, &[&x]), &["apply<double, 3>", "5 arguments, not 1"]);
    assert_refused(
        stream.launch(&kernel, one, &[&x, &single, &LINE, &more, &true]),
        &["argument 2", "float", "double"],
    );
    assert_refused(
        stream.launch(&kernel, one, &[&1.0, &x, &LINE, &more, &true]),
        &["argument 1", "value", "pointer"],
    );
    assert_refused(stream.launch(&kernel, one, &[&x, &x, &[0u8; 12], &more, &true]), &["12-byte", "16-byte"]);
    assert_refused(stream.launch(&kernel, one, &[&x, &x, &LINE, &more, &1u8]), &["argument 5", "u8", "bool"]);
    assert_refused(stream.launch(&kernel, one, &[&x, &foreign, &LINE, &more, &true]), &["opened separately"]);
    for (grid, cause) in [
        (Grid::new(1 << 31, 1), "2147483647"),
        (Grid::new_3d([1, 65_536, 1], [1; 3]), "65535"),
        (Grid::new(1, 0), "threads"),
        (Grid::new_3d([1; 3], [33, 32, 1]), "threads"),
        (Grid::new_3d([1; 3], [usize::MAX; 3]), "threads"),
        (one.shared_bytes(1 << 20), "shared memory"),
    ] {
        assert_refused(stream.launch(&kernel, grid, &[&x, &x, &LINE, &more, &true]), &[cause]);
    }
    Ok(())
}

fn misaligned_memory_is_refused(device: &Device) -> Result<()> {
    let source = "__global__ void turn(double2* to, Array<const double2> from, const void*) {
                    *to = make_double2(from[0].y, from[0].x);
                  }";
    let kernel = device.load(&Program::new("turn.cu", source).kernel("turn"))?.kernel("turn")?;
    let stream = device.stream()?;
    let values = stream.buffer_from(&[1f64, 2.0, 0.0, 0.0])?;
    let pair = |start: usize| values.slice(start..start + 2)?.cast::<[f64; 2]>();
    let odd = values.view().cast::<u8>()?.slice(1..)?;
    let turn = |to, from| stream.launch(&kernel, Grid::new(1, 1), &[&pair(to)?, &pair(from)?, &odd]);
    assert_refused(turn(1, 0), &["argument 1", "aligned to 16 bytes"]);
    assert_refused(turn(2, 1), &["argument 2", "aligned to 16 bytes"]);
    turn(2, 0)?;
    assert_eq!(stream.to_vec(&values)?, [1.0, 2.0, 2.0, 1.0]);
    Ok(())
}

fn every_thread_runs_once(device: &Device) -> Result<()> {
    let (stream, kernel) = (device.stream()?, device.load(&program())?.kernel("grids::number")?);
    let cells = stream.zeros::<u32>(5 * 3 * 2 * 7 * 4 * 3)?;
    stream.launch(&kernel, Grid::new_3d([5, 3, 2], [7, 4, 3]), &[&cells])?;
    let digits = |cell: u32| {
        [7, 4, 3, 5, 3, 2]
            .iter()
            .fold((cell, 1, 0), |(rest, unit, sum), size| {
                (rest / size, 10 * unit, sum + unit * (rest % size))
            })
            .2
    };
    assert_eq!(stream.to_vec(&cells)?, (0..cells.len() as u32).map(digits).collect::<Vec<_>>());

    // The CPU runs the blocks from 2²⁰ on through another copy of the kernel.
    let cells = stream.zeros::<u32>((1 << 20) + 2)?;
    stream.launch(&kernel, Grid::new(cells.len(), 1), &[&cells])?;
    assert!(stream.to_vec(&cells)?.into_iter().eq((0..cells.len() as u32).map(|block| 1000 * block)));
    Ok(())
}

/// The launches come from inside the rayon pool that the host's kernels run on, too.
fn atomics_lose_nothing(device: &Device) -> Result<()> {
    let (stream, kernel) = (device.stream()?, device.load(&program())?.kernel("contend")?);
    let (whole, real) = (stream.zeros::<i32>(6)?, stream.zeros::<f32>(1)?);
    (0..16)
        .into_par_iter()
        .try_for_each(|_| device.stream()?.launch(&kernel, Grid::new(128, 128), &[&whole, &real]))?;
    assert_eq!(stream.to_vec(&whole)?, [16 * 7 * 16_384, 5000, -7, 511, 1, 1]);
    assert_eq!(stream.to_vec(&real)?, [16.0 * 16_384.0]);
    Ok(())
}

#[test]
fn hip_has_fewer_than_2_to_the_32_threads_along_an_axis() -> Result<()> {
    let device = crate::open("emulated:64");
    let (stream, kernel) = (device.stream()?, device.load(&program())?.kernel("grids::number")?);
    let outcome = stream.launch(&kernel, Grid::covering(1 << 32, 256), &[&stream.zeros::<u32>(1)?]);
    assert_refused(outcome, &["HIP's limit"]);
    Ok(())
}
