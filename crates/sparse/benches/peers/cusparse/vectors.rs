//! Products with one vector or several.

use super::{BY_COLUMNS, BY_ROWS, Csr, Forms, Route, at};
use crate::Result;
use crate::foreign::{call, output};
use deuteron_runtime::View;
use deuteron_sparse::Scalar;

impl<T: Scalar> Forms<'_, T> {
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
}
