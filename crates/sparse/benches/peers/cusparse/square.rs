//! The square of the matrix, which cuSPARSE has for CSR only.

use super::{Csr, Forms, INDEX_32, NULL, Route, at};
use crate::Result;
use crate::foreign::{call, output};
use deuteron_runtime::Buffer;
use deuteron_sparse::Scalar;

impl<T: Scalar> Forms<'_, T> {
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
