//! Buffers, views and copies.

use deuteron_runtime::{Device, Error, Grid, Program, Result};

use crate::assert_refused;

on_every_device!(
    ranges_are_copied_and_zeroed,
    large_ranges_are_exact,
    bad_ranges_are_refused,
    empty_buffers_work
);

fn ranges_are_copied_and_zeroed(device: &Device) -> Result<()> {
    let stream = device.stream()?;
    let buffer = stream.buffer_from(&[0u16, 1, 2, 3, 4, 5, 6, 7, 8])?;
    stream.copy(buffer.slice(1..4)?, buffer.slice(4..=6)?)?;
    stream.zero(buffer.slice(1..)?.slice(1..2)?)?;
    stream.upload(&[70], buffer.slice(7..8)?)?;
    assert_eq!(stream.to_vec(&buffer)?, [0, 1, 0, 3, 1, 2, 3, 70, 8]);
    assert_eq!(stream.to_vec(buffer.slice(4..8)?.cast::<[u16; 2]>()?)?, [[1, 2], [3, 70]]);
    Ok(())
}

/// The host splits these among threads. The calls come from inside the pool that it uses.
fn large_ranges_are_exact(device: &Device) -> Result<()> {
    let len = (5 << 20) + 7;
    let values: Vec<u8> = (0..len).map(|index| (index % 251 + 1) as u8).collect();
    rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(|| {
        let stream = device.stream()?;
        let (from, to) = (stream.buffer_from(&values)?, stream.zeros::<u8>(len + 2)?);
        stream.copy(&from, to.slice(1..=len)?)?;
        assert!(stream.to_vec(&to)? == [&[0], &values[..], &[0]].concat());
        stream.zero(from.slice(1..len - 1)?)?;
        assert!(stream.to_vec(&from)? == [&values[..1], &vec![0; len - 2], &values[len - 1..]].concat());
        Ok(())
    })
}

fn bad_ranges_are_refused(device: &Device) -> Result<()> {
    let stream = device.stream()?;
    let buffer = stream.zeros::<u32>(9)?;
    assert_refused(buffer.slice(3..10), &["3..10", "9 elements"]);
    assert_refused(buffer.slice(..=usize::MAX), &["9 elements"]);
    assert_refused(stream.upload(&[1, 2], &buffer), &["2 elements into 9"]);
    assert_refused(stream.download(&buffer, &mut [0; 10]), &["9 elements into 10"]);
    assert_refused(stream.copy(buffer.slice(..3)?, buffer.slice(2..5)?), &["overlap"]);
    assert_refused(buffer.view().cast::<u64>(), &["36 bytes"]);
    assert_refused(buffer.slice(1..)?.cast::<u64>(), &["offset 4"]);
    assert_refused(crate::open("cpu").stream()?.zero(&buffer), &["opened separately"]);
    let nearly_all = device.info().total_memory as usize / 8 - 1;
    for len in [nearly_all, 1 << 50, usize::MAX] {
        assert!(matches!(device.allocate::<f64>(len), Err(Error::OutOfMemory { .. })), "{len}");
    }
    Ok(())
}

fn empty_buffers_work(device: &Device) -> Result<()> {
    let stream = device.stream()?;
    let (empty, other) = (stream.buffer_from::<f64>(&[])?, stream.zeros(0)?);
    stream.copy(&empty, &other)?;
    assert_eq!(stream.to_vec(&other)?, []);
    Ok(())
}

#[test]
#[ignore = "needs a CUDA GPU with 6 GB"]
fn offsets_pass_32_bits_on_cuda() -> Result<()> {
    let source =
        "__global__ void mark() { bytes[blockIdx.x * i64(blockDim.x) + threadIdx.x] += blockIdx.x % 251; }";
    let (device, len) = (crate::open("cuda"), 5 << 30);
    let stream = device.stream()?;
    let buffer = stream.zeros::<u8>(len)?;
    let constants = deuteron_runtime::Constants::new().bind_mut("bytes", &buffer);
    let module = device.load(&Program::new("mark.cu", source).constants(&constants).kernel("mark"))?;
    stream.launch(&module.kernel("mark")?, Grid::covering(len, 256), &[])?;
    assert_eq!(stream.to_vec(buffer.slice(len - 1..)?)?, [((len / 256 - 1) % 251) as u8]);
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn free_memory_respects_ulimit() -> Result<()> {
    if !crate::discovery::is_child() {
        crate::discovery::rerun("memory::free_memory_respects_ulimit", &[]);
        return Ok(());
    }
    let limit = libc::rlimit { rlim_cur: 300_000_000, rlim_max: 300_000_000 };
    // SAFETY: it reads the one struct.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) }, 0);
    let (device, stream) = (crate::open("cpu"), crate::open("cpu").stream()?);
    let held = stream.zeros::<u8>(160_000_000)?;
    assert!(device.free_memory()? < 140_000_000);
    assert_refused(stream.to_vec(&held), &["cpu is out of memory: 160.0 MB needed", "free of 300.0 MB"]);
    Ok(())
}
