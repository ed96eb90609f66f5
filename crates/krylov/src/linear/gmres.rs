//! One cycle of GMRES, preconditioned on the right so that it minimises the residual of the system.

use super::run::{FIRST_FREE, R, Records, Watch, X};
use super::space::{Quotient, Space, Weight, ratio};
use crate::{Complex64, Error};

const Z: usize = FIRST_FREE;
const BASIS: usize = FIRST_FREE + 1;
/// A direction that orthogonalisation shrinks by more than this is rounding error.
const DEPENDENT: f64 = 1e-15;

pub(super) fn vectors(steps: usize) -> usize {
    steps.saturating_add(2).min(usize::MAX / 2)
}

/// The plane rotation (a, b) → (c̄ a + s b, c b − s a).
struct Rotation {
    cosine: Complex64,
    sine: f64,
}

impl Rotation {
    fn apply(&self, pair: &mut [Complex64]) {
        let a = pair[0];
        let b = pair[1];
        (pair[0], pair[1]) = (self.cosine.conj() * a + self.sine * b, self.cosine * b - self.sine * a);
    }
}

/// A step records the squared length of its new vector, and the overlaps that each of two passes removed.
pub(super) fn records(steps: usize) -> Records {
    Records { width: 1 + 2 * steps }
}

/// Appends A M⁻¹ v to a basis of `size` vectors, by classical Gram–Schmidt done twice: each pass needs only
/// one sum over the device.
fn extend(space: &mut dyn Space, size: usize, record: usize) -> Result<(), Error> {
    let new = BASIS + size;
    space.precondition(Z, new - 1)?;
    space.apply(new, Z)?;
    for overlaps in [record + 1, record + 1 + size] {
        space.inner_products(BASIS..new, new, overlaps)?;
        space.subtract(new, BASIS..new, overlaps)?;
    }
    space.dot(new, new, record)?;
    space.combine(new, &[(Quotient::normalizing(record).into(), new)])
}

/// The new column of the Hessenberg matrix, from the record of `extend`.
fn hessenberg_column(record: &[Complex64], size: usize) -> Vec<Complex64> {
    let overlaps = (1..=size).map(|place| record[place] + record[place + size]);
    overlaps.chain([record[0].re.sqrt().into()]).collect()
}

pub(super) fn cycle(
    space: &mut dyn Space,
    watch: &mut Watch<'_>,
    norm: f64,
    steps: usize,
) -> Result<(), Error> {
    space.combine(BASIS, &[(Weight::known(norm.recip()), R)])?;
    // Rotations make the Hessenberg matrix triangular. The last number on the right is then the residual.
    let mut triangle = vec![];
    let mut rotations = Vec::<Rotation>::new();
    let mut right = vec![Complex64::from(norm)];
    let records = records(steps);
    let queue = |space: &mut dyn Space, size: usize| extend(space, size, records.start(size));
    records.take_steps(space, watch, steps, &queue, &mut |watch, record| {
        let step = triangle.len();
        let mut column = hessenberg_column(record, step + 1);
        let noise = DEPENDENT * column.iter().map(|entry| entry.norm()).fold(0.0, f64::hypot);
        rotations.iter().enumerate().for_each(|(row, rotation)| rotation.apply(&mut column[row..]));
        let length = column[step + 1].re;
        let diagonal = column[step].norm().hypot(length);
        if !diagonal.is_finite() || diagonal <= noise {
            return false;
        }
        let rotation = Rotation { cosine: column[step] / diagonal, sine: length / diagonal };
        right.push(Complex64::ZERO);
        rotation.apply(&mut column[step..]);
        rotation.apply(&mut right[step..]);
        rotations.push(rotation);
        triangle.push(column);
        watch.goes_on(right[step + 1].norm()) && length > noise
    })?;

    // x += M⁻¹ V y, with y by back substitution. R receives −V y.
    let mut weights = vec![Complex64::ZERO; triangle.len()];
    for (step, column) in triangle.iter().enumerate().rev() {
        let weight = ratio(right[step], column[step]).unwrap_or_default();
        right.iter_mut().zip(&column[..step]).for_each(|(side, entry)| *side -= weight * entry);
        weights[step] = weight;
    }
    space.write(records.start(0), &weights)?;
    space.combine(R, &[])?;
    space.subtract(R, BASIS..BASIS + weights.len(), records.start(0))?;
    space.precondition(Z, R)?;
    space.combine(X, &[(Weight::ONE, X), (Weight::known(-1.0), Z)])
}
