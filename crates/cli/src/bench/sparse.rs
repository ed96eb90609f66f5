//! `deuteron bench sparse`.

use crate::context::Context;
use crate::failure::Failure;
use crate::sparse::{Backend, Precision};
use deuteron_runtime::{DeviceName, Stream};
use deuteron_sparse::bench::{self, median_seconds};
use deuteron_sparse::{Apply, BlockShape, DeviceProductPlan, Error, Pattern, ProductPlan, Scalar};
use serde_json::{Value, json};

/// The names of the products, whether they are transposed, and their vectors.
const PRODUCTS: [(&str, bool, usize); 3] =
    [("spmv", false, 1), ("transposed", true, 1), ("eight_vectors", false, 8)];

/// The most that a product of two matrices takes. With 3×3 blocks that is 32³ nodes.
const SQUARE_BYTES: f64 = 3e8;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  deuteron bench sparse --block 3x3,2x3 --precision f64")]
pub struct Options {
    /// The block shapes to time
    #[arg(
        long,
        value_name = "MxN",
        value_delimiter = ',',
        default_value = "2x2,3x3,4x4,5x5,7x7,8x8,16x16,2x3,6x3"
    )]
    block: Vec<BlockShape>,
    /// The precisions to time
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',', default_value = "f64,f32")]
    precision: Vec<Precision>,
    /// The size of each matrix [default: 1.5GB on a GPU, 300MB on the CPU, 100kB in emulation]
    #[arg(long, value_name = "BYTES")]
    size: Option<bytesize::ByteSize>,
    /// How many times to time each product, after one that warms up
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: u16,
}

struct Bench<'a> {
    stream: Option<&'a Stream>,
    bytes: f64,
    repeats: usize,
    bandwidth: f64,
}

pub fn run(options: &Options, Context { device, output, .. }: Context) -> Result<(), Failure> {
    let backend = device.map_or_else(|| Ok(Backend::for_work(f64::INFINITY)), Backend::open)?;
    let (name, stream) = (backend.name(), backend.0.as_ref());
    let usual = match name {
        DeviceName::Cpu => 3e8,
        gpu if gpu.is_gpu() => 1.5e9,
        _ => 1e5,
    };
    let bench = Bench {
        stream,
        bytes: options.size.map_or(usual, |size| size.0 as f64),
        repeats: options.repeats.into(),
        bandwidth: bench::read_bandwidth(stream.filter(|_| name.is_gpu()))?,
    };
    output.heading(format_args!(
        "{name} reads {:.1} GB/s. Products in GB/s, and as a share of that:\n",
        bench.bandwidth / 1e9
    ))?;
    output.heading(format_args!("{:20}{:>14}{:>14}{:>14}", "", "A x", "Aᵀ x", "8 vectors"))?;

    // The irregular matrix and the square have 3×3 blocks, unless other shapes are all that was asked for.
    let cube = BlockShape::new(3, 3)?;
    let chosen = if options.block.contains(&cube) { cube } else { options.block[0] };
    let mut products = vec![];
    for (block, matrix) in
        options.block.iter().map(|&block| (block, "stencil")).chain([(chosen, "irregular")])
    {
        for precision in &options.precision {
            let measure =
                if *precision == Precision::F32 { Bench::products::<f32> } else { Bench::products::<f64> };
            let (row, line) = measure(&bench, block, matrix)?;
            output.heading(line)?;
            products.push(row);
        }
    }
    let (square, text) = bench.square(chosen)?;
    let document = json!({
        "device": name.to_string(),
        "threads": rayon::current_num_threads(),
        "read_bandwidth_gb_s": bench.bandwidth / 1e9,
        "products": products,
        "spgemm": square,
    });
    Ok(output.result(&document, text)?)
}

impl Bench<'_> {
    fn products<T: Scalar>(&self, block: BlockShape, matrix: &str) -> Result<(Value, String), Error> {
        let blocks = self.bytes / (block.area() * size_of::<T>() + 4) as f64;
        let pattern = match matrix {
            "stencil" => bench::stencil(((blocks.cbrt() + 2.0) / 3.0).round() as usize, block)?,
            _ => bench::irregular((blocks / 27.0).ceil() as usize, block)?,
        };
        let precision = format!("f{}", 8 * size_of::<T>());
        let mut line = format!("{matrix:10}{block:6} {precision}");
        let mut row = json!({
            "matrix": matrix,
            "block": [block.rows(), block.columns()],
            "precision": precision,
            "shape": pattern.shape(),
            "blocks": pattern.block_count(),
        });
        for ((name, _, vectors), seconds) in PRODUCTS.into_iter().zip(self.seconds::<T>(&pattern)?) {
            let bytes = bench::product_bytes::<T>(&pattern, vectors);
            let (rate, share) = (bytes as f64 / seconds / 1e9, bytes as f64 / seconds / self.bandwidth);
            row[name] =
                json!({ "seconds": seconds, "bytes": bytes, "gb_s": rate, "share_of_read_bandwidth": share });
            line += &format!("{rate:9.1}{:4.0}%", 100.0 * share);
        }
        Ok((row, line))
    }

    fn seconds<T: Scalar>(&self, pattern: &Pattern) -> Result<Vec<f64>, Error> {
        let products = PRODUCTS.into_iter().map(|(_, is_transposed, vectors)| {
            let how = Apply::<T>::new().vectors(vectors);
            (
                if is_transposed { how.transposed() } else { how },
                pattern.shape()[usize::from(!is_transposed)] * vectors,
            )
        });
        let Some(stream) = self.stream else {
            let a = bench::host_matrix(pattern)?;
            let time = |(how, length)| {
                let x = bench::numbers(length)?;
                let mut y = a.multiply_with(how, &x)?;
                median_seconds(None, self.repeats, &mut || a.apply(how, &x, &mut y))
            };
            return products.map(time).collect();
        };
        let a = bench::device_matrix(stream, pattern)?;
        let time = |(how, length)| {
            let x = stream.device().allocate(length)?;
            bench::fill_on(stream, x.view())?;
            let y = a.multiply_with(stream, how, &x)?;
            median_seconds(self.stream, self.repeats, &mut || a.apply(stream, how, &x, &y))
        };
        products.map(time).collect()
    }

    /// The stencil times one of transposed blocks, in f64.
    fn square(&self, block: BlockShape) -> Result<(Value, String), Error> {
        // The product has (5 edge − 6)³ blocks of M×M, and each factor fewer of M×N.
        let block_bytes = 8 * block.rows() * block.rows().max(block.columns()) + 4;
        let edge = (((self.bytes.min(SQUARE_BYTES) / block_bytes as f64).cbrt() + 6.0) / 5.0) as usize;
        let (left, right) = (bench::stencil(edge, block)?, bench::stencil(edge, block.transposed())?);
        let (first, repeat, values, scratch) = if let Some(stream) = self.stream {
            let (a, b) = (bench::device_matrix::<f64>(stream, &left)?, bench::device_matrix(stream, &right)?);
            let first = median_seconds(None, self.repeats, &mut || a.product(stream, &b).map(drop))?;
            let plan = DeviceProductPlan::new(stream, &a, &b)?;
            let mut c = plan.multiply(stream, &a, &b)?;
            let repeat = median_seconds(self.stream, self.repeats, &mut || {
                plan.multiply_into(stream, &a, &b, &mut c)
            })?;
            (first, repeat, c.values().len(), Some(plan.scratch_bytes()))
        } else {
            let (a, b) = (bench::host_matrix::<f64>(&left)?, bench::host_matrix(&right)?);
            let first = median_seconds(None, self.repeats, &mut || a.product(&b).map(drop))?;
            let plan = ProductPlan::new(&left, &right)?;
            let mut c = plan.multiply(&a, &b)?;
            let repeat = median_seconds(None, self.repeats, &mut || plan.multiply_into(&a, &b, &mut c))?;
            (first, repeat, c.values().len(), None)
        };
        let document = json!({
            "block": [block.rows(), block.columns()],
            "nodes": edge.pow(3),
            "first_call_s": first,
            "repeat_s": repeat,
            "result_bytes": 8 * values,
            "scratch_bytes": scratch,
        });
        let (first, repeat, other) = (1e3 * first, 1e3 * repeat, block.transposed());
        Ok((
            document,
            format!(
                "\n{block} times {other} stencils on {edge}³ nodes: {first:.2} ms, and {repeat:.2} ms to repeat"
            ),
        ))
    }
}
