//! Order within and between streams. On a GPU, the slow kernel is still running when the next call is made.

use deuteron_runtime::ndarray::Ix1;
use deuteron_runtime::{Constants, Device, Grid, Kernel, Order, PackLayout, Program, Result, Table};

/// Takes milliseconds before it touches its data.
const SOURCE: &str = "
    __global__ void slow_add(const u32* from, u32* to, u32 rounds) {
      u32 state = 1;
      for (u32 round = 0; round < rounds; round++) state ^= state << 13, state ^= state >> 17, state ^= state << 5;
      const u32 zero = state == 0;
      to[zero] = from[zero] + step[zero];
    }";
const SLOW: u32 = 1_000_000;

fn slow_add(device: &Device, step: &Table<u32>) -> Result<Kernel> {
    let program = Program::new("slow.cu", SOURCE).constants(&Constants::new().table("step", step));
    device.load(&program.kernel("slow_add"))?.kernel("slow_add")
}

on_every_device!(streams_never_race, events_order_and_time, memory_in_flight_is_out_of_reach);

fn streams_never_race(device: &Device) -> Result<()> {
    let (first, second, step, one) = (device.stream()?, device.stream()?, Table::new(&[1]), Grid::new(1, 1));
    let kernel = slow_add(device, &step)?;
    let [a, b, c] = [10u32, 0, 0].map(|value| first.buffer_from(&[value]).unwrap());
    first.launch(&kernel, one, &[&a, &b, &SLOW])?;
    assert_eq!(second.to_vec(&b)?, [11], "a read follows a write");

    first.launch(&kernel, one, &[&b, &c, &SLOW])?;
    second.zero(&b)?;
    assert_eq!(first.to_vec(&c)?, [12], "a write follows a read");

    first.launch(&kernel, one, &[&c, &c, &SLOW])?;
    step.set(&[100])?;
    second.launch(&kernel, one, &[&a, &a, &0u32])?;
    assert_eq!([first.to_vec(&c)?, first.to_vec(&a)?], [[13], [110]], "a table changes after its readers");
    Ok(())
}

fn events_order_and_time(device: &Device) -> Result<()> {
    let (first, second, kernel) = (device.stream()?, device.stream()?, slow_add(device, &Table::new(&[1]))?);
    let value = first.zeros::<u32>(1)?;
    let start = first.record()?;
    first.launch(&kernel, Grid::new(1, 1), &[&value, &value, &SLOW])?;
    let done = first.record()?;
    second.wait(&done)?;
    let (after, elapsed) = (second.record()?, done.elapsed_since(&start)?);
    assert!(!elapsed.is_zero() && after.elapsed_since(&start)? >= elapsed);
    assert!(start.elapsed_since(&done)?.is_zero());
    crate::assert_refused(crate::open("cpu").stream()?.wait(&done), &["opened separately"]);
    Ok(())
}

fn memory_in_flight_is_out_of_reach(device: &Device) -> Result<()> {
    let (stream, kernel, one) = (device.stream()?, slow_add(device, &Table::new(&[1]))?, Grid::new(1, 1));
    let mut pack = device.pack(&PackLayout::new().array::<u32>("cell", &[1], Order::RowMajor))?;
    let (cell, out) = (pack.array("cell")?, stream.zeros::<u32>(1)?);

    // The upload waits behind the kernel; the host must not change its source meanwhile.
    pack.view_mut::<u32, Ix1>("cell")?[0] = 5;
    stream.launch(&kernel, one, &[&out, &out, &SLOW])?;
    stream.upload_pack(&pack)?;
    pack.view_mut::<u32, Ix1>("cell")?[0] = 0;
    stream.launch(&kernel, one, &[&cell, &cell, &SLOW])?;
    stream.download_pack(&mut pack)?;
    assert_eq!(pack.view::<u32, Ix1>("cell")?[0], 6);

    stream.launch(&kernel, one, &[&cell, &out, &SLOW])?;
    drop((pack, cell, kernel));
    let _reuses_freed_memory = device.stream()?.zeros::<u32>(1)?;
    assert_eq!(stream.to_vec(&out)?, [7]);
    Ok(())
}

/// It compares the order of two events, not a speed: without overlap the copy could not finish first.
#[test]
#[ignore = "needs a CUDA GPU"]
fn a_copy_overtakes_a_kernel_on_cuda() -> Result<()> {
    let device = crate::open("cuda");
    let (computing, copying, kernel) =
        (device.stream()?, device.stream()?, slow_add(&device, &Table::new(&[1]))?);
    let pack = device.pack(&PackLayout::new().array::<u8>("bytes", &[1 << 20], Order::RowMajor))?;
    let value = computing.zeros::<u32>(1)?;
    computing.launch(&kernel, Grid::new(1, 1), &[&value, &value, &(20 * SLOW)])?;
    let computed = computing.record()?;
    copying.upload_pack(&pack)?;
    assert!(!computed.elapsed_since(&copying.record()?)?.is_zero());
    Ok(())
}
