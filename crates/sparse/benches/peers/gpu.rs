//! The first CUDA device, beside the fastest of cuSPARSE's routes. Both sides are timed by the host's clock,
//! over several queued calls.

use crate::cusparse::{Cusparse, Forms, Route};
use crate::{Case, Result, compare};
use deuteron_runtime::{Buffer, Device, DeviceName, Stream};
use deuteron_sparse::{Apply, BlockShape, DeviceProductPlan, Scalar, bench};
use std::time::Instant;

pub const BYTES: f64 = 1.5e9;
const VECTORS: usize = 8;
pub const QUEUED: usize = 10;

pub struct Bench {
    pub stream: Stream,
    pub peer: Cusparse,
    bandwidth: f64,
}

pub fn run(path: &str, cases: &[Case]) -> Result {
    let stream = Device::open(DeviceName::Cuda(0))?.stream()?;
    let bench =
        Bench { bandwidth: bench::read_bandwidth(Some(&stream))?, peer: Cusparse::open(path)?, stream };
    let model = &bench.stream.device().info().model;
    println!("{model} reads {:.0} GB/s. cuSPARSE {}.", bench.bandwidth / 1e9, bench.peer.version()?);
    for &case in cases {
        if case.is_factored {
            bench.factors(case)?;
        } else {
            bench.products::<f64>(case)?;
            bench.products::<f32>(case)?;
        }
    }
    if cases.iter().all(|case| case.is_factored) { Ok(()) } else { bench.square() }
}

/// The same dense matrix, stored the other way.
fn transposed<T: Copy>(values: &[T], columns: usize) -> Vec<T> {
    (0..columns).flat_map(|column| values[column..].iter().step_by(columns).copied()).collect()
}

impl Bench {
    /// The median of five rounds, after one that warms up.
    pub fn seconds(&self, queued: usize, mut operation: impl FnMut() -> Result) -> Result<f64> {
        let mut times = vec![];
        for queued in [1, queued, queued, queued, queued, queued] {
            let start = Instant::now();
            (0..queued).try_for_each(|_| operation())?;
            self.peer.synchronize()?;
            times.push(start.elapsed().as_secs_f64() / queued as f64);
        }
        Ok(*times[1..].select_nth_unstable_by(2, f64::total_cmp).1)
    }

    /// Times the routes that cuSPARSE accepts, and checks the y of the fastest.
    fn fastest<T: Scalar>(
        &self,
        routes: Vec<Result<Route<'_>>>,
        y: &Buffer<T>,
        expected: &[T],
    ) -> Result<(f64, &'static str)> {
        let timed = routes
            .into_iter()
            .flatten()
            .flat_map(|route| self.seconds(QUEUED, &route.1).map(|seconds| (seconds, route)));
        let (seconds, (name, route)) =
            timed.min_by(|a, b| a.0.total_cmp(&b.0)).ok_or("cuSPARSE has no route")?;
        self.stream.zero(y)?;
        self.peer.synchronize().and_then(|()| route()).and_then(|()| self.peer.synchronize())?;
        compare(name, expected, &self.stream.to_vec(y)?).map(|()| (seconds, name))
    }

    fn products<T: Scalar>(&self, case: Case) -> Result {
        let (stream, pattern) = (&self.stream, case.pattern::<T>(BYTES)?);
        let matrix = bench::device_matrix::<T>(stream, &pattern)?;
        let forms = Forms::new(&self.peer, stream, &matrix)?;
        let has_several = case.block.rows() == case.block.columns() && [3, 5, 8].contains(&case.block.rows());
        for (name, is_transposed, vectors) in
            [("A x ", false, 1), ("Aᵀ x", true, 1), ("A X ", false, VECTORS)]
        {
            if vectors > 1 && !has_several {
                continue;
            }
            let how = if is_transposed { Apply::new().transposed() } else { Apply::new().vectors(vectors) };
            let x = bench::numbers::<T>(pattern.shape()[usize::from(!is_transposed)] * vectors)?;
            let on_device = stream.buffer_from(&x)?;
            let y = matrix.multiply_with(stream, how, &on_device)?;
            let ours = self.seconds(QUEUED, || Ok(matrix.apply(stream, how, &on_device, &y)?))?;
            let expected = stream.to_vec(&y)?;
            let (theirs, route) = if vectors == 1 {
                self.fastest(forms.spmv(is_transposed, on_device.view(), y.view()), &y, &expected)?
            } else {
                let by_rows =
                    self.fastest(forms.spmm(vectors, true, on_device.view(), y.view()), &y, &expected)?;
                stream.upload(&transposed(&x, vectors), &on_device)?;
                let routes = forms.spmm(vectors, false, on_device.view(), y.view());
                let by_columns = self.fastest(routes, &y, &transposed(&expected, vectors))?;
                if by_rows.0 < by_columns.0 { by_rows } else { by_columns }
            };
            let bytes = bench::product_bytes::<T>(&pattern, vectors) as f64;
            println!(
                "{}  {name} {:6.3} ms {:4.0} GB/s {:3.0}%  cuSPARSE {:6.3} ms {:4.0} GB/s  {:.2}×  {route}",
                case.label::<T>(),
                1e3 * ours,
                bytes / ours / 1e9,
                100.0 * bytes / ours / self.bandwidth,
                1e3 * theirs,
                bytes / theirs / 1e9,
                theirs / ours
            );
        }
        Ok(())
    }

    /// The square of the 3×3 stencil on 32³ nodes.
    fn square(&self) -> Result {
        let stream = &self.stream;
        let a = bench::device_matrix::<f64>(stream, &bench::stencil(32, BlockShape::new(3, 3)?)?)?;
        let mut results = vec![];
        let first = self.seconds(1, || {
            results.push(a.product(stream, &a)?);
            Ok(())
        })?;
        let plan = DeviceProductPlan::new(stream, &a, &a)?;
        let mut c = plan.multiply(stream, &a, &a)?;
        let again = self.seconds(QUEUED, || Ok(plan.multiply_into(stream, &a, &a, &mut c)?))?;
        let expected = c.download(stream)?.with_block(BlockShape::SCALAR)?;

        let (forms, mut pool) = (Forms::new(&self.peer, stream, &a)?, vec![]);
        let room = forms.square_room(c.values().len())?;
        let their_first = self.seconds(1, || forms.square(&room, &mut pool))?;
        compare("SpGEMM", expected.values(), &stream.to_vec(&room.values)?)?;
        let (their_again, _) =
            self.fastest(vec![Ok(forms.square_again(&room)?)], &room.values, expected.values())?;
        for (name, ours, theirs) in [("first call", first, their_first), ("repeat", again, their_again)] {
            println!(
                "A A, {name:10}  {:6.3} ms  cuSPARSE {:6.3} ms  {:.2}×",
                1e3 * ours,
                1e3 * theirs,
                theirs / ours
            );
        }
        let [ours, theirs, result] =
            [plan.scratch_bytes(), pool.iter().map(Buffer::len).sum(), 8 * c.values().len()]
                .map(|bytes| bytes as f64 / 1e6);
        println!("A A, scratch     {ours:.1} MB  cuSPARSE {theirs:.0} MB  for {result:.0} MB of values");
        Ok(())
    }
}
