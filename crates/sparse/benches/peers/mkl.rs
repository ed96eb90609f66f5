//! MKL's inspector-executor SpMV, with 32-bit indices.
#![allow(unsafe_code)]

use crate::Result;
use crate::foreign::{Library, address, call, output};
use deuteron_sparse::{BlockMatrix, Scalar};

const NOT_TRANSPOSED: i32 = 10;
const ROW_MAJOR: i32 = 101;
/// A general matrix; the fill mode and diagonal are not used.
#[derive(Clone, Copy)]
#[repr(C)]
struct Description([i32; 3]);
const GENERAL: Description = Description([20, 40, 50]);

/// A handle, with the arrays that it points to.
pub struct Matrix<'a, T> {
    library: &'a Library,
    handle: usize,
    _arrays: [Vec<i32>; 2],
    _source: &'a BlockMatrix<T>,
}

fn name<T: Scalar>(function: &str) -> String {
    format!("mkl_sparse_{}_{function}", if T::IS_SINGLE { 's' } else { 'd' })
}

impl<'a, T: Scalar> Matrix<'a, T> {
    /// The blocks are square, and 1×1 ones are given as CSR.
    pub fn new(library: &'a Library, source: &'a BlockMatrix<T>, is_optimised: bool) -> Result<Self> {
        let (pattern, side, mut handle) = (source.pattern(), source.block().rows(), 0usize);
        let offsets: Vec<_> = pattern.offsets().iter().map(|&offset| offset as i32).collect();
        let indices: Vec<_> = pattern.columns().iter().map(|&column| column as i32).collect();
        let [rows, columns] = source.shape().map(|length| (length / side) as i32);
        let [starts, ends, listed] = [&offsets[..], &offsets[1..], &indices].map(address);
        let (to, values) = (output(&mut handle), address(source.values()));
        if side == 1 {
            call!(library, &name::<T>("create_csr"), to, 0, rows, columns, starts, ends, listed, values)?;
        } else {
            call!(
                library,
                &name::<T>("create_bsr"),
                to,
                0,
                ROW_MAJOR,
                rows,
                columns,
                side as i32,
                starts,
                ends,
                listed,
                values
            )?;
        }
        if is_optimised {
            call!(library, "mkl_sparse_set_mv_hint", handle, NOT_TRANSPOSED, GENERAL, 100_000)?;
            call!(library, "mkl_sparse_optimize", handle)?;
        }
        Ok(Self { library, handle, _arrays: [offsets, indices], _source: source })
    }

    pub fn multiply(&self, x: &[T], y: &mut [T]) -> Result {
        let (name, x, y) = (name::<T>("mv"), address(x), output(y));
        if T::IS_SINGLE {
            call!(self.library, &name, NOT_TRANSPOSED, 1f32, self.handle, GENERAL, x, 0f32, y)
        } else {
            call!(self.library, &name, NOT_TRANSPOSED, 1f64, self.handle, GENERAL, x, 0f64, y)
        }
    }
}

impl<T> Drop for Matrix<'_, T> {
    fn drop(&mut self) {
        let _ = call!(self.library, "mkl_sparse_destroy", self.handle);
    }
}

pub fn use_one_thread(library: &Library) -> Result {
    const SEQUENTIAL: i32 = 1;
    // It returns the layer that it set, and not a status.
    // SAFETY: that is its signature.
    let layer =
        unsafe { library.get::<unsafe extern "C" fn(i32) -> i32>("MKL_Set_Threading_Layer")?(SEQUENTIAL) };
    if layer == SEQUENTIAL { Ok(()) } else { Err("MKL did not take its sequential layer".into()) }
}
