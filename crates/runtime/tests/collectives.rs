//! Barriers, shuffles, ballots and the matrix instruction.

use deuteron_runtime::{Device, Error, Grid, Program, Result};

pub fn program() -> Program {
    let program = Program::new("collectives.cu", include_str!("kernels/collectives.cu"));
    ["multiply", "diverge", "sum<double>", "sum<u64>", "reverse"].into_iter().fold(program, Program::kernel)
}

on_every_device!(matrix_twins_agree, groups_diverge, barriers_skip_returned_threads, dynamic_shared_memory);

fn matrix_twins_agree(device: &Device) -> Result<()> {
    const GROUPS: usize = 12;
    let (stream, kernel) = (device.stream()?, device.load(&program())?.kernel("multiply")?);
    // Small integers make every order of summation exact.
    let left: Vec<f64> = (0..128 * GROUPS).map(|i| (i * i % 101) as f64 - 50.0).collect();
    let right: Vec<f64> = (0..64 * GROUPS).map(|i| (i * i * i % 89) as f64 - 40.0).collect();
    let (fast, plain) = (device.allocate::<f64>(left.len())?, device.allocate::<f64>(left.len())?);
    let (a, b) = (stream.buffer_from(&left)?, stream.buffer_from(&right)?);
    stream.launch(&kernel, Grid::new(GROUPS / 4, 128), &[&a, &b, &fast, &plain])?;
    let element =
        |at: usize| (0..8).map(|k| left[at / 8 * 8 + k] * right[at / 128 * 64 + 8 * k + at % 8]).sum::<f64>();
    let expected: Vec<f64> = (0..left.len()).map(|at| 1.0 + element(at)).collect();
    assert_eq!(stream.to_vec(&fast)?, expected);
    assert_eq!(stream.to_vec(&plain)?, expected);
    Ok(())
}

fn groups_diverge(device: &Device) -> Result<()> {
    let (stream, kernel) = (device.stream()?, device.load(&program())?.kernel("diverge")?);
    let out = stream.zeros::<u32>(160)?;
    stream.launch(&kernel, Grid::new_3d([1, 1, 1], [20, 8, 1]), &[&out])?;
    let expected = (0..160u32).map(|rank| match (rank / 32 * 32, rank % 32) {
        (_, 27..) => 0,
        (first, _) if first % 64 == 0 => first + 5 + (1 << 27) - 1,
        (first, _) => (0..27).filter(|lane| (first + lane) % 3 == 0).map(|lane| 1 << lane).sum(),
    });
    assert_eq!(stream.to_vec(&out)?, expected.collect::<Vec<_>>());
    Ok(())
}

fn barriers_skip_returned_threads(device: &Device) -> Result<()> {
    let (stream, module) = (device.stream()?, device.load(&program())?);
    let count = 100_003u64;
    let integers = stream.buffer_from(&(0..count).collect::<Vec<_>>())?;
    let reals = stream.buffer_from(&(0..count).map(|i| i as f64).collect::<Vec<_>>())?;
    for (threads, groups) in [(32, 1u32), (256, 5), (1024, 32)] {
        let (whole, real) = (stream.zeros::<u64>(1)?, stream.zeros::<f64>(1)?);
        let grid = Grid::new_3d([7, 3, 1], [threads, 1, 1]);
        stream.launch(&module.kernel("sum<u64>")?, grid, &[&integers, &count, &groups, &whole])?;
        stream.launch(&module.kernel("sum<double>")?, grid, &[&reals, &count, &groups, &real])?;
        assert_eq!(stream.to_vec(&whole)?, [count * (count - 1) / 2]);
        assert_eq!(stream.to_vec(&real)?, [(count * (count - 1) / 2) as f64]);
    }
    Ok(())
}

fn dynamic_shared_memory(device: &Device) -> Result<()> {
    let (stream, kernel) = (device.stream()?, device.load(&program())?.kernel("reverse")?);
    let values = stream.buffer_from(&(0..64).map(|i| f64::from(i) / 7.0).collect::<Vec<_>>())?;
    let bytes = device.info().shared_memory_per_block;
    stream.launch(&kernel, Grid::new(1, 64).shared_bytes(bytes), &[&values, &(bytes as u32 / 8 - 64)])?;
    assert_eq!(stream.to_vec(&values)?, (0..64).map(|i| f64::from(i ^ 31) / 7.0).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn emulation_finds_a_split_group_and_unwritten_memory() -> Result<()> {
    let source = "
        __global__ void split() { if (threadIdx.x < 40) sync32(); else __syncthreads(); }
        __global__ void peek(double* out) {
          __shared__ double cells[64];
          if (threadIdx.x == 1) cells[1] = 1;
          __syncthreads();
          out[threadIdx.x] = cells[threadIdx.x];
        }";
    let device = crate::open("emulated");
    let module = device.load(&Program::new("faults.cu", source).kernel("split").kernel("peek"))?;
    let stream = device.stream()?;
    let outcome = stream.launch(&module.kernel("split")?, Grid::new(1, 64), &[]);
    assert!(matches!(outcome, Err(Error::Divergence { block: [0, 0, 0], thread: 32, .. })), "{outcome:?}");

    let out = device.allocate::<f64>(3)?;
    stream.launch(&module.kernel("peek")?, Grid::new(1, 2), &[&out])?;
    let values = stream.to_vec(&out)?;
    assert!(values[1] == 1.0 && values[2].is_nan(), "{values:?}");
    assert!(values[0].is_nan() || cfg!(not(target_os = "linux")), "{values:?}");
    Ok(())
}

/// Each system thread keeps a stack for every waiting thread of a block, as the cores of a large machine do.
#[test]
fn many_cores_hold_full_blocks_at_once() -> Result<()> {
    const CORES: usize = 36;
    let device = crate::open("emulated");
    let (stream, kernel) = (device.stream()?, device.load(&program())?.kernel("sum<u64>")?);
    let (ones, total) = (stream.buffer_from(&[1u64; 1024])?, stream.zeros::<u64>(1)?);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(CORES).build().unwrap();
    let outcomes =
        pool.broadcast(|_| stream.launch(&kernel, Grid::new(1, 1024), &[&ones, &1024u64, &32u32, &total]));
    outcomes.into_iter().collect::<Result<()>>()?;
    assert_eq!(stream.to_vec(&total)?, [1024 * CORES as u64]);
    Ok(())
}
