//! Block-sparse matrices.

mod assemble;
mod factors;
mod solve;
mod stored;
mod systems;

use crate::array::{
    DEUTERON_COMPLEX64, DEUTERON_COMPLEX128, DEUTERON_FLOAT32, DEUTERON_FLOAT64, deuteron_array, name_of,
};
use crate::device::Context;
use crate::handle::{Object, create, deuteron_handle, get};
use crate::operand::Operand;
use crate::pointers::{chosen, given, size};
use crate::status::{Result, bad, call, deuteron_status};
use crate::value::factor;
use deuteron_sparse::Complex64;
use parking_lot::RwLock;
use std::sync::Arc;
use stored::{AnyMatrix, Diagonal};

/// A sparse matrix of dense blocks of one shape, on one device.
pub type deuteron_matrix = deuteron_handle;

/// A
pub const DEUTERON_PLAIN: i32 = 0;
/// The transpose of A
pub const DEUTERON_TRANSPOSED: i32 = 1;
/// The conjugate of the transpose of A
pub const DEUTERON_ADJOINT: i32 = 2;

struct Matrix {
    context: Arc<Context>,
    stored: RwLock<Box<dyn AnyMatrix>>,
}

impl Object for Matrix {
    const KIND: &str = "matrix";
}

impl Matrix {
    fn beside(&self, stored: Box<dyn AnyMatrix>) -> Self {
        Self { context: self.context.clone(), stored: RwLock::new(stored) }
    }
}

/// Picks the instance for a type of number from those for float32, float64, complex64 and complex128.
fn for_type<T: Copy>(element: i32, instances: [T; 4]) -> Result<T> {
    let codes = [DEUTERON_FLOAT32, DEUTERON_FLOAT64, DEUTERON_COMPLEX64, DEUTERON_COMPLEX128];
    let found = codes.iter().position(|&code| code == element).map(|index| instances[index]);
    found.ok_or_else(|| bad(format!("a matrix holds real or complex floats, not {}", name_of(element))))
}

fn factor_or(array: Option<&deuteron_array>, what: &str, default: f64) -> Result<Complex64> {
    array.map_or(Ok(default.into()), |array| factor(&Operand::new(Some(array), what)?))
}

fn check_operation(operation: i32) -> Result<i32> {
    match operation {
        DEUTERON_PLAIN..=DEUTERON_ADJOINT => Ok(operation),
        _ => Err(bad(format!("{operation} is not an operation, such as DEUTERON_TRANSPOSED"))),
    }
}

/// What a matrix is.
#[repr(C)]
pub struct deuteron_matrix_facts {
    /// Its rows and columns of numbers.
    pub shape: [i64; 2],
    /// Those of a block.
    pub block_shape: [i64; 2],
    /// How many blocks it stores.
    pub block_count: i64,
    /// The type of its numbers.
    pub element: i32,
}

/// Says what a matrix is.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_matrix_describe(
    matrix: deuteron_matrix,
    facts: Option<&mut deuteron_matrix_facts>,
) -> deuteron_status {
    call(|| {
        *given(facts, "the place for the facts")? = get::<Matrix>(matrix)?.stored.read().facts();
        Ok(())
    })
}

/// y = alpha op(A) x + beta y. x and y are vectors, or have a second axis for several, and have the matrix's type.
/// A null alpha is 1, and a null beta 0. With arrays on the device it returns at once.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_matrix_apply(
    matrix: deuteron_matrix,
    operation: i32,
    alpha: Option<&deuteron_array>,
    x: Option<&deuteron_array>,
    beta: Option<&deuteron_array>,
    y: Option<&deuteron_array>,
) -> deuteron_status {
    call(|| {
        let matrix = get::<Matrix>(matrix)?;
        let factors = [factor_or(alpha, "alpha", 1.0)?, factor_or(beta, "beta", 0.0)?];
        let (x, y) = (Operand::new(x, "x")?, Operand::new(y, "y")?.writable()?);
        matrix.stored.read().apply(&matrix.context.stream(), check_operation(operation)?, factors, x, y)
    })
}

/// Makes A B. A's blocks have as many columns as B's have rows.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_matrix_product(
    a: deuteron_matrix,
    b: deuteron_matrix,
    product: Option<&mut deuteron_matrix>,
) -> deuteron_status {
    create(product, || combine(a, b, None))
}

/// Makes alpha A + beta B, for blocks of one shape. A null factor is 1.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_matrix_add(
    alpha: Option<&deuteron_array>,
    a: deuteron_matrix,
    beta: Option<&deuteron_array>,
    b: deuteron_matrix,
    sum: Option<&mut deuteron_matrix>,
) -> deuteron_status {
    create(sum, || combine(a, b, Some([factor_or(alpha, "alpha", 1.0)?, factor_or(beta, "beta", 1.0)?])))
}

fn combine(a: deuteron_matrix, b: deuteron_matrix, factors: Option<[Complex64; 2]>) -> Result<Matrix> {
    let (a, b) = (get::<Matrix>(a)?, get::<Matrix>(b)?);
    let combined =
        a.stored.read_recursive().combine(&a.context.stream(), &**b.stored.read_recursive(), factors)?;
    Ok(a.beside(combined))
}

/// Makes op(A) as a matrix of its own.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_matrix_transpose(
    matrix: deuteron_matrix,
    operation: i32,
    result: Option<&mut deuteron_matrix>,
) -> deuteron_status {
    create(result, || {
        let matrix = get::<Matrix>(matrix)?;
        let made = matrix.stored.read().transpose(&matrix.context.stream(), check_operation(operation)?)?;
        Ok(matrix.beside(made))
    })
}

/// Makes the block-diagonal part of a square matrix, or if `is_inverted` the inverse of that. Its blocks have this
/// order, or with 0 as many rows as the matrix's own.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_matrix_diagonal_blocks(
    matrix: deuteron_matrix,
    order: i64,
    is_inverted: bool,
    result: Option<&mut deuteron_matrix>,
) -> deuteron_status {
    create(result, || {
        let matrix = get::<Matrix>(matrix)?;
        let stored = matrix.stored.read();
        let order = size(chosen(order).unwrap_or(stored.facts().block_shape[0]), "the order")?;
        let part = if is_inverted { Diagonal::Inverses(order) } else { Diagonal::Blocks(order) };
        Ok(matrix.beside(stored.diagonal(&matrix.context.stream(), part)?))
    })
}

/// Makes A + lambda diag(A), for square blocks.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_matrix_damped(
    matrix: deuteron_matrix,
    lambda: f64,
    result: Option<&mut deuteron_matrix>,
) -> deuteron_status {
    create(result, || {
        let matrix = get::<Matrix>(matrix)?;
        let made = matrix.stored.read().diagonal(&matrix.context.stream(), Diagonal::Damped(lambda))?;
        Ok(matrix.beside(made))
    })
}

/// Writes where its blocks are, as `int64_t` counted from `first_index`: where each block row starts, with one more for
/// the end, and each block's column.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_matrix_get_pattern(
    matrix: deuteron_matrix,
    first_index: i64,
    offsets: Option<&deuteron_array>,
    columns: Option<&deuteron_array>,
) -> deuteron_status {
    call(|| {
        let matrix = get::<Matrix>(matrix)?;
        let stream = matrix.context.stream();
        let pattern = matrix.stored.read().pattern(&stream)?;
        let write = |array, what, indices: &mut dyn ExactSizeIterator<Item = i64>| {
            let to = Operand::new(array, what)?.of::<i64>()?.writable()?.with_len(indices.len())?;
            to.update(Some(&stream), |places: &mut [i64]| {
                places
                    .iter_mut()
                    .zip(indices)
                    .for_each(|(place, index)| *place = index.saturating_add(first_index));
                Ok(())
            })
        };
        write(offsets, "the array of offsets", &mut pattern.offsets().iter().map(|&offset| offset as i64))?;
        write(columns, "the array of columns", &mut pattern.columns().iter().copied().map(i64::from))
    })
}

/// Writes its blocks, in the order of the pattern and laid out as for `deuteron_matrix_from_coordinates`.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_matrix_get_values(
    matrix: deuteron_matrix,
    values: Option<&deuteron_array>,
) -> deuteron_status {
    call(|| {
        let matrix = get::<Matrix>(matrix)?;
        let to = Operand::new(values, "the array of values")?.writable()?;
        matrix.stored.read().get_values(&matrix.context.stream(), to)
    })
}

/// Replaces its blocks, given as `deuteron_matrix_get_values` writes them.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_matrix_set_values(
    matrix: deuteron_matrix,
    values: Option<&deuteron_array>,
) -> deuteron_status {
    call(|| {
        let matrix = get::<Matrix>(matrix)?;
        matrix
            .stored
            .write()
            .set_values(&matrix.context.stream(), Operand::new(values, "the array of values")?)
    })
}
