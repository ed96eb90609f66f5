//! Measures what the runtime adds to the driver's own costs, on the device at hand.
//!
//! It is for `deuteron bench`, and may change in any release.

use std::time::Instant;

use crate::backend::{Direction, MemoryKind};
use crate::memory::Allocation;
use crate::{Cache, Device, Error, Grid, Order, PackLayout, Program, Result, Stream};

const SOURCE: &str = include_str!("../kernels/bench.cu");
const SHAPE: [usize; 3] = [31, 64, 5];
const REPEATS: usize = 31;

/// The median time of an operation, beside that of a baseline that was timed in turn with it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// What was measured.
    pub name: String,
    /// Its time.
    pub seconds: f64,
    /// What it is compared with.
    pub baseline: &'static str,
    /// The baseline's time.
    pub baseline_seconds: f64,
    /// The bytes that each of the two moves, if they are copies.
    pub bytes: Option<usize>,
}

/// Measures packs, launches, the cache and literal constants. It takes a few seconds.
pub fn run(device: &Device) -> Result<Vec<Comparison>> {
    let stream = device.stream()?;
    let mut comparisons = Vec::new();
    for arrays in [4, 256] {
        comparisons.extend(packs(&stream, arrays)?);
    }
    comparisons.extend([launches(&stream)?, cached_load(device)?, literals(&stream)?]);
    Ok(comparisons)
}

/// The bytes read plus the bytes written in a second, by a copy within the device's memory.
pub fn memory_bandwidth(device: &Device) -> Result<f64> {
    let bytes =
        (device.free_memory()? / 8).min(if device.name().is_gpu() { 1 << 30 } else { 1 << 28 }) as usize;
    let stream = device.stream()?;
    let (from, to) = (stream.zeros::<u8>(bytes)?, stream.zeros::<u8>(bytes)?);
    let [seconds] = medians(5, [&|| stream.copy(&from, &to).and_then(|()| stream.synchronize())])?;
    Ok(2.0 * bytes as f64 / seconds)
}

/// Times the operations in turn, after one round to warm up.
fn medians<const N: usize>(repeats: usize, operations: [&dyn Fn() -> Result<()>; N]) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..=repeats {
        for (operation, times) in operations.iter().zip(&mut times) {
            let start = Instant::now();
            operation()?;
            times.push(start.elapsed().as_secs_f64());
        }
    }
    Ok(times.map(|mut times| *times[1..].select_nth_unstable_by(repeats / 2, f64::total_cmp).1))
}

#[allow(unsafe_code)]
fn packs(stream: &Stream, arrays: usize) -> Result<[Comparison; 2]> {
    let (device, queue) = (stream.device(), stream.queue.handle);
    let add = |layout: PackLayout, index| layout.array::<f64>(format!("a{index}"), &SHAPE, Order::RowMajor);
    let pack = device.pack(&(0..arrays).fold(PackLayout::new(), add))?;
    let (len, bytes) = (SHAPE.iter().product::<usize>(), pack.bytes());
    let (pinned, target) =
        (Allocation::new(device, bytes, MemoryKind::Pinned)?, device.allocate::<f64>(arrays * len)?);
    let separate = vec![vec![1.0; len]; arrays];
    let copy = |from: u64, offset: usize, bytes| {
        // SAFETY: each source and `target` hold these bytes, and each caller waits for the stream.
        unsafe {
            device.backend().copy(
                queue,
                Direction::Upload,
                from,
                target.view().address() + offset as u64,
                bytes,
            )
        }
    };
    let [seconds, one_copy, one_by_one] = medians(
        REPEATS,
        [
            &|| stream.upload_pack(&pack).and_then(|()| stream.synchronize()),
            &|| copy(pinned.address, 0, 8 * len * arrays).and_then(|()| stream.synchronize()),
            &|| {
                let upload = |(index, array): (usize, &Vec<f64>)| {
                    copy(array.as_ptr() as u64, 8 * len * index, 8 * len)
                };
                separate.iter().enumerate().try_for_each(upload).and(stream.synchronize())
            },
        ],
    )?;
    Ok([("one pinned copy", one_copy), ("pageable copies, one by one", one_by_one)].map(
        |(baseline, baseline_seconds)| Comparison {
            name: format!("upload a pack of {arrays} arrays"),
            seconds,
            baseline,
            baseline_seconds,
            bytes: Some(bytes),
        },
    ))
}

fn program() -> Program {
    let program = Program::new("bench.cu", SOURCE).kernel("nothing").kernel("recur");
    program.constant("LANES", 8).constant("STEPS", 512).constant("SLOPE", 0.75).constant("OFFSET", 0.375)
}

#[allow(unsafe_code)]
fn launches(stream: &Stream) -> Result<Comparison> {
    // Few enough that the driver's queue never fills, so that the time is the host's.
    const LAUNCHES: usize = 200;
    let (backend, kernel) = (stream.device().backend(), stream.device().load(&program())?.kernel("nothing")?);
    let (x, y, grid) = (stream.zeros::<f64>(1)?, stream.zeros::<f64>(1)?, Grid::new(1, 32));
    let values = [x.view().address(), y.view().address(), 1];
    let pointers = values.each_ref().map(|value| std::ptr::from_ref(value).cast());
    // SAFETY: these are the kernel's three arguments, and the caller has entered the device.
    let bare =
        |_| unsafe { backend.launch(stream.queue.handle, kernel.entry().function.handle, &grid, &pointers) };
    let checked = |_| stream.launch(&kernel, grid, &[&x, &y, &1u64]);
    let [seconds, baseline_seconds] = medians(
        4 * REPEATS,
        [&|| (0..LAUNCHES).try_for_each(checked).and(stream.synchronize()), &|| {
            let _entered = backend.enter()?;
            (0..LAUNCHES).try_for_each(bare).and(stream.synchronize())
        }],
    )?
    .map(|seconds| seconds / LAUNCHES as f64);
    let name = "launch an empty kernel".to_owned();
    Ok(Comparison { name, seconds, baseline: "a bare driver launch", baseline_seconds, bytes: None })
}

fn cached_load(device: &Device) -> Result<Comparison> {
    let folder = tempfile::tempdir().map_err(Error::in_temporary_folder)?;
    let load = |cache| device.load(&program().cache(cache)).map(drop);
    let [seconds, baseline_seconds] =
        medians(5, [&|| load(Cache::at(folder.path())), &|| load(Cache::disabled())])?;
    let name = "load a cached program".to_owned();
    Ok(Comparison { name, seconds, baseline: "compiling it", baseline_seconds, bytes: None })
}

fn literals(stream: &Stream) -> Result<Comparison> {
    let device = stream.device();
    let defines = "#define LANES 8\n#define STEPS 512\n#define SLOPE 0.75\n#define OFFSET 0.375\n";
    let defined = device
        .load(&Program::new("bench.cu", format!("{defines}{SOURCE}")).kernel("recur"))?
        .kernel("recur")?;
    let declared = device.load(&program())?.kernel("recur")?;
    let blocks = 64 * device.info().multiprocessors;
    let values = stream.buffer_from(&(0..256 * blocks).map(|index| index as f64).collect::<Vec<_>>())?;
    let run = |kernel| {
        stream.launch(kernel, Grid::new(blocks, 256), &[&values]).and_then(|()| stream.synchronize())
    };
    let [seconds, baseline_seconds] = medians(REPEATS, [&|| run(&declared), &|| run(&defined)])?;
    let name = "run a kernel with literals".to_owned();
    Ok(Comparison { name, seconds, baseline: "the same with #define", baseline_seconds, bytes: None })
}
