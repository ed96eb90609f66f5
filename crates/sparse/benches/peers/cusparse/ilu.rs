//! ILU(0) of an `f64` matrix, and its two triangular solves.

use super::{Csr, Forms, at};
use crate::Result;
use crate::foreign::{address, call, output};
use deuteron_runtime::{Buffer, View};

const NO_TRANSPOSE: i32 = 0;
/// The fill mode and the diagonal type of L, and those of U.
const TRIANGLES: [[i32; 2]; 2] = [[0, 1], [1, 0]];

type Call<'a> = Box<dyn Fn() -> Result + 'a>;

/// A route whose analysis is done.
pub struct Factoring<'a> {
    pub name: String,
    /// Copies the matrix to where it is factored in place.
    pub load: Call<'a>,
    pub factor: Call<'a>,
    /// Analyses the triangles, which needs their values, and gives the solve.
    pub solver: Box<dyn Fn() -> Result<Call<'a>> + 'a>,
}

fn in_turn<'a>(calls: Vec<Call<'a>>) -> Call<'a> {
    Box::new(move || calls.iter().try_for_each(|call| call()))
}

impl Forms<'_, f64> {
    /// The routes that factor into `room`, and solve from the first vector through the second to the third.
    pub fn ilu<'a>(
        &'a self,
        room: &'a Buffer<f64>,
        vectors: [View<'a, f64>; 3],
    ) -> impl Iterator<Item = Result<Factoring<'a>>> {
        let blocked = [[0, 1], [1, 1], [1, 0]].into_iter().map(move |how| self.block_ilu(room, vectors, how));
        blocked.chain(std::iter::once_with(move || self.scalar_ilu(room, vectors)))
    }

    fn loading<'a>(&'a self, from: View<'a, f64>, room: &'a Buffer<f64>) -> Call<'a> {
        Box::new(move || Ok(self.stream.copy(from, room).and_then(|()| self.stream.synchronize())?))
    }

    /// The direction is 1 for blocks by columns, and the policy 1 for levels.
    fn block_ilu<'a>(
        &'a self,
        room: &'a Buffer<f64>,
        vectors: [View<'a, f64>; 3],
        [direction, policy]: [i32; 2],
    ) -> Result<Factoring<'a>> {
        let (peer, one) = (self.peer, self.factors().0);
        let Csr { offsets, columns, values } = &self.blocks;
        let [nodes, count, side] =
            [offsets.len() - 1, columns.len(), self.matrix.block().rows()].map(|size| size as i32);
        let [data, offsets, columns] = [at(room), at(offsets), at(columns)];
        let general = create!(peer, "cusparseCreateMatDescr")?;
        let info = create!(peer, "cusparseCreateBsrilu02Info")?;
        macro_rules! ilu {
            ($name:expr, $($last:expr),+) => {
                call!(peer.library, $name, peer.handle, direction, nodes, count, general, data, offsets, columns, side, info, $($last),+)
            };
        }
        let mut bytes = 0i32;
        ilu!("cusparseDbsrilu02_bufferSize", output(&mut bytes))?;
        let scratch = self.scratch(bytes as usize)?;
        ilu!("cusparseDbsrilu02_analysis", policy, at(&scratch))?;
        let triangle = move |([mode, diagonal], ends): ([i32; 2], &[View<'a, f64>])| -> Result<Call<'a>> {
            let kind = create!(peer, "cusparseCreateMatDescr")?;
            call!(peer.library, "cusparseSetMatFillMode", kind, mode)?;
            call!(peer.library, "cusparseSetMatDiagType", kind, diagonal)?;
            let info = create!(peer, "cusparseCreateBsrsv2Info")?;
            macro_rules! solve {
                ($name:expr, [$($alpha:expr)?], $($last:expr),+) => {
                    call!(peer.library, $name, peer.handle, direction, NO_TRANSPOSE, nodes, count, $($alpha,)? kind, data, offsets, columns, side, info, $($last),+)
                };
            }
            let mut bytes = 0i32;
            solve!("cusparseDbsrsv2_bufferSize", [], output(&mut bytes))?;
            let scratch = self.scratch(bytes as usize)?;
            solve!("cusparseDbsrsv2_analysis", [], policy, at(&scratch))?;
            let (from, to) = (ends[0].address(), ends[1].address());
            Ok(Box::new(move || solve!("cusparseDbsrsv2_solve", [one], from, to, policy, at(&scratch))))
        };
        Ok(Factoring {
            name: format!(
                "BSR by {}{}",
                ["rows", "columns"][direction as usize],
                [", no levels", ""][policy as usize]
            ),
            load: self.loading(if direction == 1 { values.view() } else { self.matrix.values() }, room),
            factor: Box::new(move || ilu!("cusparseDbsrilu02", policy, at(&scratch))),
            solver: Box::new(move || {
                TRIANGLES
                    .into_iter()
                    .zip(vectors.windows(2))
                    .map(triangle)
                    .collect::<Result<_>>()
                    .map(in_turn)
            }),
        })
    }

    fn scalar_ilu<'a>(&'a self, room: &'a Buffer<f64>, vectors: [View<'a, f64>; 3]) -> Result<Factoring<'a>> {
        const LEVELS: i32 = 1;
        let (peer, one) = (self.peer, self.factors().0);
        let Csr { offsets, columns, values } = &self.scalars;
        let [order, count] = [offsets.len() - 1, columns.len()].map(|size| size as i32);
        let general = create!(peer, "cusparseCreateMatDescr")?;
        let info = create!(peer, "cusparseCreateCsrilu02Info")?;
        macro_rules! ilu {
            ($name:expr, $($last:expr),+) => {
                call!(peer.library, $name, peer.handle, order, count, general, at(room), at(offsets), at(columns), info, $($last),+)
            };
        }
        let mut bytes = 0i32;
        ilu!("cusparseDcsrilu02_bufferSize", output(&mut bytes))?;
        let scratch = self.scratch(bytes as usize)?;
        ilu!("cusparseDcsrilu02_analysis", LEVELS, at(&scratch))?;
        let triangle = move |(attributes, ends): ([i32; 2], &[View<'a, f64>])| -> Result<Call<'a>> {
            let matrix = self.describe(&self.scalars)?;
            call!(peer.library, "cusparseSpMatSetValues", matrix, at(room))?;
            for (attribute, value) in (0i32..).zip(&attributes) {
                call!(peer.library, "cusparseSpMatSetAttribute", matrix, attribute, address(value), 4usize)?;
            }
            let describe = |end: View<'_, f64>| {
                create!(peer, "cusparseCreateDnVec", end.len(), end.address(), Self::TYPE)
            };
            let (from, to) = (describe(ends[0])?, describe(ends[1])?);
            let info = create!(peer, "cusparseSpSV_createDescr")?;
            macro_rules! solve {
                ($name:expr $(, $last:expr)?) => {
                    call!(peer.library, $name, peer.handle, NO_TRANSPOSE, one, matrix, from, to, Self::TYPE, 0, info $(, $last)?)
                };
            }
            let mut bytes = 0usize;
            solve!("cusparseSpSV_bufferSize", output(&mut bytes))?;
            let scratch = self.scratch(bytes)?;
            solve!("cusparseSpSV_analysis", at(&scratch))?;
            Ok(Box::new(move || {
                let _in_use = &scratch;
                solve!("cusparseSpSV_solve")
            }))
        };
        Ok(Factoring {
            name: "CSR".to_owned(),
            load: self.loading(values.view(), room),
            factor: Box::new(move || ilu!("cusparseDcsrilu02", LEVELS, at(&scratch))),
            solver: Box::new(move || {
                TRIANGLES
                    .into_iter()
                    .zip(vectors.windows(2))
                    .map(triangle)
                    .collect::<Result<_>>()
                    .map(in_turn)
            }),
        })
    }
}
