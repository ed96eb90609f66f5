//! A wave function at rest, with the basis that gives it meaning.

use crate::Error;
use crate::basis::{Basis, Determinant, Shape};
use deuteron_krylov::{Storage, StoredVector, in_stages};
use rayon::prelude::*;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) struct Wave {
    pub basis: Arc<Basis>,
    pub vector: Arc<StoredVector>,
}

impl Wave {
    /// Its part in another basis of the same nucleus and space, of any truncation and shape.
    pub fn projected(&self, basis: &Arc<Basis>, storage: &mut Storage) -> Result<Self, Error> {
        if self.basis.shape == basis.shape && self.basis.fock == basis.fock {
            return Ok(Self { basis: basis.clone(), vector: self.vector.clone() });
        }
        let mut old = vec![0.0; self.basis.dimension];
        self.vector.read(0, &mut old)?;
        let mut vector = storage.allocate(basis.dimension, self.vector.precision())?;
        let _ = (basis.listings(), self.basis.listings());
        in_stages(basis.dimension, |first, staged| {
            staged.par_iter_mut().enumerate().with_min_len(1 << 12).for_each(|(place, value)| {
                let state = reshape(basis.state(first + place), basis.shape, self.basis.shape);
                *value = self.basis.position(state).map_or(0.0, |position| old[position]);
            });
            vector.write(first, staged)
        })?;
        Ok(Self { basis: basis.clone(), vector: Arc::new(vector) })
    }
}

/// The same nucleons, with the modes cut elsewhere. Signs follow the order of the modes, so none arises.
fn reshape(state: [Determinant; 2], from: Shape, to: Shape) -> [Determinant; 2] {
    let [low, high] = from.ordered(state);
    let up = |bits: Determinant, by: usize| bits.unbounded_shl(by as u32);
    let down = |bits: Determinant, by: usize| bits.unbounded_shr(by as u32);
    let below = |bits: Determinant, count: usize| bits ^ up(down(bits, count), count);
    to.ordered(match to.cut.checked_sub(from.cut) {
        Some(moved) => [low | up(below(high, moved), from.cut), down(high, moved)],
        None => [below(low, to.cut), down(low, to.cut) | up(high, from.cut - to.cut)],
    })
}
