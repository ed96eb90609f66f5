//! The memory bandwidth beside which each benchmark is shown: bytes read plus bytes written per
//! second, in the best of a few copies far larger than any cache.

use deuteron_runtime::{Device, Error};
use rayon::prelude::*;
use std::time::Instant;

const BYTES: usize = 512 << 20;
const COPIES: usize = 4;

fn best(mut copy: impl FnMut() -> Result<(), Error>) -> Result<f64, Error> {
    (0..COPIES).try_fold(0.0, |best: f64, _| {
        let start = Instant::now();
        copy()?;
        Ok(best.max(2.0 * BYTES as f64 / start.elapsed().as_secs_f64()))
    })
}

pub fn of_gpu(device: &Device) -> Result<f64, Error> {
    let stream = device.stream()?;
    let (source, target) = (stream.zeros::<u8>(BYTES)?, stream.zeros::<u8>(BYTES)?);
    best(|| stream.copy(&source, &target).and_then(|()| stream.synchronize()))
}

/// With the threads of the pool.
pub fn of_host() -> Result<f64, Error> {
    let (source, mut target) = (vec![1u8; BYTES], vec![0u8; BYTES]);
    let share = BYTES.div_ceil(rayon::current_num_threads());
    best(|| {
        target
            .par_chunks_mut(share)
            .zip(source.par_chunks(share))
            .for_each(|(to, from)| to.copy_from_slice(from));
        std::hint::black_box(&target);
        Ok(())
    })
}
