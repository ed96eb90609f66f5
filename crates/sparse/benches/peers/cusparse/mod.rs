//! Each of cuSPARSE's routes to a product. It works on the default stream of the context that we share.
#![allow(unsafe_code)]

use crate::Result;
use crate::foreign::{self, Library, address, call, output};
use deuteron_runtime::{Buffer, Grid, Program, Stream};
use deuteron_sparse::{DeviceMatrix, Scalar};

const INDEX_32: i32 = 2;
const BY_COLUMNS: i32 = 1;
const BY_ROWS: i32 = 2;
const NULL: usize = 0;

/// A product that is ready to be queued, again and again.
pub type Route<'a> = (&'static str, Box<dyn Fn() -> Result + 'a>);

pub struct Cusparse {
    library: Library,
    driver: Library,
    handle: usize,
}

impl Cusparse {
    pub fn open(path: &str) -> Result<Self> {
        let (library, mut handle) = (foreign::open(path)?, 0);
        call!(library, "cusparseCreate", output(&mut handle))?;
        Ok(Self { library, driver: foreign::open("libcuda.so.1")?, handle })
    }

    pub fn version(&self) -> Result<i32> {
        let mut version = 0;
        call!(self.library, "cusparseGetVersion", self.handle, output(&mut version)).map(|()| version)
    }

    /// Waits for every stream.
    pub fn synchronize(&self) -> Result {
        call!(self.driver, "cuCtxSynchronize")
    }
}

fn at<T: bytemuck::Pod>(buffer: &Buffer<T>) -> u64 {
    buffer.view().address()
}

/// Calls a function that makes a descriptor. The few that a run makes are left to the end of the process.
macro_rules! create {
    ($peer:expr, $name:expr $(, $argument:expr)*) => {{
        let mut made = 0usize;
        call!($peer.library, $name, output(&mut made) $(, $argument)*).map(|()| made)
    }};
}

mod ilu;
mod square;
mod vectors;

pub struct Csr<T> {
    pub offsets: Buffer<i32>,
    pub columns: Buffer<i32>,
    pub values: Buffer<T>,
}

/// One matrix in every form that cuSPARSE takes.
pub struct Forms<'a, T> {
    peer: &'a Cusparse,
    stream: &'a Stream,
    matrix: &'a DeviceMatrix<T>,
    /// Its blocks are stored by columns.
    blocks: Csr<T>,
    scalars: Csr<T>,
    one_and_zero: Box<[T; 2]>,
}

impl<'a, T: Scalar> Forms<'a, T> {
    const TYPE: i32 = if T::IS_SINGLE { 0 } else { 1 };

    pub fn new(peer: &'a Cusparse, stream: &'a Stream, matrix: &'a DeviceMatrix<T>) -> Result<Self> {
        let (device, pattern, count, height) =
            (stream.device(), matrix.pattern(stream)?, matrix.values().len(), matrix.shape()[0]);
        let blocks = Csr {
            offsets: stream
                .buffer_from(&pattern.offsets().iter().map(|&offset| offset as i32).collect::<Vec<_>>())?,
            columns: stream.buffer_from(bytemuck::cast_slice(pattern.columns()))?,
            values: device.allocate(count)?,
        };
        let scalars = Csr {
            offsets: device.allocate(height + 1)?,
            columns: device.allocate(count)?,
            values: device.allocate(count)?,
        };
        let name = if T::IS_SINGLE { "expand<float>" } else { "expand<double>" };
        let kernel =
            device.load(&Program::new("expand.cu", include_str!("expand.cu")).kernel(name))?.kernel(name)?;
        let [rows, m, n] = [height, matrix.block().rows(), matrix.block().columns()].map(|size| size as i32);
        let (Csr { offsets, columns, values }, by_rows) = (&scalars, matrix.values());
        stream.launch(
            &kernel,
            Grid::new(height, 32),
            &[
                &blocks.offsets,
                &blocks.columns,
                &by_rows,
                &rows,
                &m,
                &n,
                offsets,
                columns,
                values,
                &blocks.values,
            ],
        )?;
        stream.synchronize()?;
        Ok(Self { peer, stream, matrix, blocks, scalars, one_and_zero: Box::new([T::ONE, T::ZERO]) })
    }

    fn factors(&self) -> (usize, usize) {
        (address(&self.one_and_zero[0]), address(&self.one_and_zero[1]))
    }

    fn scratch(&self, bytes: usize) -> Result<Buffer<u8>> {
        Ok(self.stream.device().allocate(bytes.max(16))?)
    }

    fn describe(&self, Csr { offsets, columns, values }: &Csr<T>) -> Result<usize> {
        let [height, width] = self.matrix.shape();
        create!(
            self.peer,
            "cusparseCreateCsr",
            height,
            width,
            values.len(),
            at(offsets),
            at(columns),
            at(values),
            INDEX_32,
            INDEX_32,
            0,
            Self::TYPE
        )
    }

    fn block_values(&self, order: i32) -> u64 {
        if order == BY_ROWS { self.matrix.values().address() } else { at(&self.blocks.values) }
    }

    fn describe_blocks(&self, order: i32) -> Result<usize> {
        let (Csr { offsets, columns, .. }, block) = (&self.blocks, self.matrix.block());
        let (nodes, values) = (offsets.len() - 1, self.block_values(order));
        create!(
            self.peer,
            "cusparseCreateBsr",
            nodes,
            nodes,
            columns.len(),
            block.rows(),
            block.columns(),
            at(offsets),
            at(columns),
            values,
            INDEX_32,
            INDEX_32,
            0,
            Self::TYPE,
            order
        )
    }

    fn has_block_routes(&self) -> bool {
        self.matrix.block() == self.matrix.block().transposed() && self.matrix.block().rows() > 1
    }
}
