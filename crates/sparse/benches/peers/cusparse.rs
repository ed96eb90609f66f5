//! Each of cuSPARSE's routes to a product. It works on the default stream of the context that we share.
#![allow(unsafe_code)]

use crate::Result;
use crate::foreign::{self, Library, address, call, output};
use deuteron_runtime::{Buffer, Grid, Program, Stream, View};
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
        let mut made = NULL;
        call!($peer.library, $name, output(&mut made) $(, $argument)*).map(|()| made)
    }};
}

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

    /// The routes to op(A) x. One that cuSPARSE refuses fails here or when it is run.
    pub fn spmv(&self, is_transposed: bool, x: View<'_, T>, y: View<'_, T>) -> Vec<Result<Route<'_>>> {
        let (peer, (one, zero), operation) = (self.peer, self.factors(), i32::from(is_transposed));
        let generic = |name, matrix: Result<usize>, algorithm: i32, is_prepared: bool| -> Result<Route<'_>> {
            let [x, y] = [x, y].map(|vector| {
                create!(peer, "cusparseCreateDnVec", vector.len(), vector.address(), Self::TYPE)
            });
            let (a, x, y, mut bytes) = (matrix?, x?, y?, 0usize);
            let step = move |name: &str, last: u64| {
                call!(
                    peer.library,
                    name,
                    peer.handle,
                    operation,
                    one,
                    a,
                    x,
                    zero,
                    y,
                    Self::TYPE,
                    algorithm,
                    last
                )
            };
            step("cusparseSpMV_bufferSize", output(&mut bytes) as u64)?;
            let scratch = self.scratch(bytes)?;
            if is_prepared {
                step("cusparseSpMV_preprocess", at(&scratch))?;
            }
            Ok((name, Box::new(move || step("cusparseSpMV", at(&scratch)))))
        };
        let legacy = |name, order: i32| -> Result<Route<'_>> {
            let (Csr { offsets, columns, .. }, general) =
                (&self.blocks, create!(peer, "cusparseCreateMatDescr")?);
            let [nodes, count, side] =
                [offsets.len() - 1, columns.len(), self.matrix.block().rows()].map(|size| size as i32);
            let (function, direction) = (
                if T::IS_SINGLE { "cusparseSbsrmv" } else { "cusparseDbsrmv" },
                i32::from(order == BY_COLUMNS),
            );
            let (values, x, y) = (self.block_values(order), x.address(), y.address());
            Ok((
                name,
                Box::new(move || {
                    call!(
                        peer.library,
                        function,
                        peer.handle,
                        direction,
                        0,
                        nodes,
                        nodes,
                        count,
                        one,
                        general,
                        values,
                        at(offsets),
                        at(columns),
                        side,
                        x,
                        zero,
                        y
                    )
                }),
            ))
        };
        let csr = || self.describe(&self.scalars);
        let mut routes = vec![generic("CSR", csr(), 0, false)];
        if !is_transposed {
            routes.extend([
                generic("CSR, preprocessed", csr(), 2, true),
                generic("CSR, algorithm 2", csr(), 3, true),
            ]);
        }
        if !is_transposed && self.has_block_routes() {
            routes.extend([legacy("bsrmv by rows", BY_ROWS), legacy("bsrmv by columns", BY_COLUMNS)]);
            for (name, order) in [("BSR by rows", BY_ROWS), ("BSR by columns", BY_COLUMNS)] {
                routes.push(generic(name, self.describe_blocks(order), 6, false));
            }
        }
        routes
    }

    /// The routes to A X, for dense matrices that are stored by rows or else by columns.
    pub fn spmm(
        &self,
        vectors: usize,
        is_by_rows: bool,
        x: View<'_, T>,
        y: View<'_, T>,
    ) -> Vec<Result<Route<'_>>> {
        let (peer, (one, zero)) = (self.peer, self.factors());
        let route = |name, matrix: Result<usize>, algorithm: i32| -> Result<Route<'_>> {
            let [x, y] = [x, y].map(|dense| {
                let rows = dense.len() / vectors;
                let (stride, order) = if is_by_rows { (vectors, BY_ROWS) } else { (rows, BY_COLUMNS) };
                create!(
                    peer,
                    "cusparseCreateDnMat",
                    rows,
                    vectors,
                    stride,
                    dense.address(),
                    Self::TYPE,
                    order
                )
            });
            let (a, x, y, mut bytes) = (matrix?, x?, y?, 0usize);
            let step = move |name: &str, last: u64| {
                call!(peer.library, name, peer.handle, 0, 0, one, a, x, zero, y, Self::TYPE, algorithm, last)
            };
            step("cusparseSpMM_bufferSize", output(&mut bytes) as u64)?;
            let scratch = self.scratch(bytes)?;
            Ok((name, Box::new(move || step("cusparseSpMM", at(&scratch)))))
        };
        let mut routes = vec![route("CSR", self.describe(&self.scalars), if is_by_rows { 6 } else { 4 })];
        routes.extend(self.has_block_routes().then(|| route("BSR", self.describe_blocks(BY_ROWS), 0)));
        routes
    }

    /// Room for the square of the matrix, with so many entries.
    pub fn square_room(&self, entries: usize) -> Result<Csr<T>> {
        let (stream, rows) = (self.stream, self.matrix.shape()[0]);
        let room = Csr {
            offsets: stream.zeros(rows + 1)?,
            columns: stream.zeros(entries)?,
            values: stream.zeros(entries)?,
        };
        self.peer.synchronize().map(|()| room)
    }

    /// A, an empty C, and the descriptor of their product.
    fn start_square(&self, room: &Csr<T>) -> Result<(usize, usize, usize)> {
        let order = self.matrix.shape()[0];
        let c = create!(
            self.peer,
            "cusparseCreateCsr",
            order,
            order,
            0usize,
            at(&room.offsets),
            NULL,
            NULL,
            INDEX_32,
            INDEX_32,
            0,
            Self::TYPE
        )?;
        Ok((self.describe(&self.scalars)?, c, create!(self.peer, "cusparseSpGEMM_createDescr")?))
    }

    fn attach(&self, c: usize, room: &Csr<T>) -> Result {
        let mut size = [0usize; 3];
        let [rows, columns, entries] = size.each_mut().map(output);
        call!(self.peer.library, "cusparseSpMatGetSize", c, rows, columns, entries)?;
        if size[2] != room.values.len() {
            return Err(
                format!("cuSPARSE's square has {} entries, and ours {}", size[2], room.values.len()).into()
            );
        }
        call!(
            self.peer.library,
            "cusparseCsrSetPointers",
            c,
            at(&room.offsets),
            at(&room.columns),
            at(&room.values)
        )
    }

    /// A A from nothing. Scratch is allocated by the first call and kept in `pool`, so later ones allocate
    /// nothing.
    pub fn square(&self, room: &Csr<T>, pool: &mut Vec<Buffer<u8>>) -> Result {
        let (peer, (one, zero), (a, c, plan)) = (self.peer, self.factors(), self.start_square(room)?);
        for (index, name) in
            ["cusparseSpGEMM_workEstimation", "cusparseSpGEMM_compute"].into_iter().enumerate()
        {
            let step = |bytes: &mut usize, scratch: u64| {
                call!(
                    peer.library,
                    name,
                    peer.handle,
                    0,
                    0,
                    one,
                    a,
                    a,
                    zero,
                    c,
                    Self::TYPE,
                    0,
                    plan,
                    output(bytes),
                    scratch
                )
            };
            let mut bytes = 0;
            step(&mut bytes, 0)?;
            if pool.len() == index {
                pool.push(self.scratch(bytes)?);
            }
            step(&mut bytes, at(&pool[index]))?;
        }
        self.attach(c, room)?;
        call!(
            peer.library,
            "cusparseSpGEMM_copy",
            peer.handle,
            0,
            0,
            one,
            a,
            a,
            zero,
            c,
            Self::TYPE,
            0,
            plan
        )?;
        peer.synchronize()?;
        call!(peer.library, "cusparseSpGEMM_destroyDescr", plan)
    }

    /// The numeric pass of A A alone.
    pub fn square_again(&self, room: &Csr<T>) -> Result<Route<'_>> {
        let (peer, (one, zero), (a, c, plan)) = (self.peer, self.factors(), self.start_square(room)?);
        let with_scratch = |name: &str| -> Result<Buffer<u8>> {
            let step = |bytes: &mut usize, scratch: u64| {
                call!(peer.library, name, peer.handle, 0, 0, a, a, c, 0, plan, output(bytes), scratch)
            };
            let mut bytes = 0;
            step(&mut bytes, 0)?;
            let scratch = self.scratch(bytes)?;
            step(&mut bytes, at(&scratch)).map(|()| scratch)
        };
        let count = |bytes: &mut [usize; 3], [p, q, r]: [u64; 3]| {
            let [i, j, k] = bytes.each_mut().map(output);
            call!(
                peer.library,
                "cusparseSpGEMMreuse_nnz",
                peer.handle,
                0,
                0,
                a,
                a,
                c,
                0,
                plan,
                i,
                p,
                j,
                q,
                k,
                r
            )
        };
        let (mut kept, mut bytes) = (vec![with_scratch("cusparseSpGEMMreuse_workEstimation")?], [0; 3]);
        count(&mut bytes, [0; 3])?;
        kept.extend(bytes.iter().map(|&bytes| self.scratch(bytes)).collect::<Result<Vec<_>>>()?);
        count(&mut bytes, [1, 2, 3].map(|index| at(&kept[index])))?;
        self.attach(c, room)?;
        kept.push(with_scratch("cusparseSpGEMMreuse_copy")?);
        Ok((
            "reuse",
            Box::new(move || {
                let _scratch = &kept;
                call!(
                    peer.library,
                    "cusparseSpGEMMreuse_compute",
                    peer.handle,
                    0,
                    0,
                    one,
                    a,
                    a,
                    zero,
                    c,
                    Self::TYPE,
                    0,
                    plan
                )
            }),
        ))
    }
}
