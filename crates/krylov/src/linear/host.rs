//! Linear systems in main memory, worked on by the threads of the current rayon pool.

use super::run::{B, BEST, X};
use super::space::{Advance, Sizes, Space, Weight};
use super::{Lsmr, Outcome, Solver, Step, check_lengths, lsmr};
use crate::{Complex64, Error, Scalar};
use deuteron_support::memory::Pages;
use rayon::prelude::*;
use std::ops::Range;

/// Numbers in a task. Sums are formed task by task, so they do not depend on the number of threads.
const TASK: usize = 8192;

/// A matrix A whose vectors are in main memory.
pub trait HostSystem<T: Scalar> {
    /// Sets y to A x, whatever it held.
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<(), Error>;

    /// Sets y to a fixed linear approximation of A⁻¹ x. The default copies x.
    fn precondition(&self, x: &[T], y: &mut [T]) -> Result<(), Error> {
        check_lengths(x.len(), y.len()).map(|()| y.copy_from_slice(x))
    }
}

impl Solver {
    /// Solves A x = b in main memory, starting from the x given. `progress` is called after each step.
    pub fn solve<T: Scalar>(
        &self,
        system: &dyn HostSystem<T>,
        b: &[T],
        x: &mut [T],
        progress: &mut dyn FnMut(Step),
    ) -> Result<Outcome, Error> {
        check_lengths(b.len(), x.len())?;
        let sizes = self.sizes(b.len());
        let mut pages = allocate::<T>(&sizes)?;
        let mut space = HostSpace::new(system, &sizes, &mut pages);
        space.vectors[B].copy_from_slice(b);
        space.vectors[X].copy_from_slice(x);
        let outcome = self.run(&mut space, b.len(), progress)?;
        x.copy_from_slice(space.vectors[BEST]);
        Ok(outcome)
    }
}

impl Lsmr {
    /// Sets x to the least of the vectors that minimise ‖b − A x‖, in main memory. `adjoint` applies Aᴴ.
    pub fn solve<T: Scalar>(
        &self,
        matrix: &dyn HostSystem<T>,
        adjoint: &dyn HostSystem<T>,
        b: &[T],
        x: &mut [T],
        progress: &mut dyn FnMut(Step),
    ) -> Result<Outcome, Error> {
        let sizes = lsmr::sizes(b.len(), x.len());
        let mut pages = allocate::<T>(&sizes)?;
        let system = lsmr::WithAdjoint { matrix, adjoint };
        let mut space = HostSpace::new(&system, &sizes, &mut pages);
        space.vectors[lsmr::B].copy_from_slice(b);
        let outcome = self.run(&mut space, T::EPSILON, progress)?;
        x.copy_from_slice(space.vectors[lsmr::X]);
        Ok(outcome)
    }
}

impl<T: Scalar> HostSystem<T> for lsmr::WithAdjoint<&dyn HostSystem<T>> {
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<(), Error> {
        self.matrix.apply(x, y)
    }

    fn precondition(&self, x: &[T], y: &mut [T]) -> Result<(), Error> {
        self.adjoint.apply(x, y)
    }
}

fn allocate<T>(Sizes { lengths, .. }: &Sizes) -> Result<Pages, Error> {
    let numbers = lengths.iter().try_fold(1usize, |sum, &length| sum.checked_add(length));
    let pages = numbers.and_then(|numbers| Pages::zeros(numbers.checked_mul(size_of::<T>())?));
    pages.ok_or(Error::OutOfMemory { count: lengths.len(), dimension: lengths[0] })
}

struct HostSpace<'a, T> {
    system: &'a dyn HostSystem<T>,
    vectors: Vec<&'a mut [T]>,
    scalars: Vec<Complex64>,
}

impl<'a, T: Scalar> HostSpace<'a, T> {
    fn new(system: &'a dyn HostSystem<T>, sizes: &Sizes, pages: &'a mut Pages) -> Self {
        let mut rest: &mut [T] = bytemuck::cast_slice_mut(pages);
        let vectors = sizes.lengths.iter().map(|&length| rest.split_off_mut(..length).unwrap_or_default());
        Self { system, vectors: vectors.collect(), scalars: sizes.first_scalars() }
    }

    /// target = Σ weight · source, as in [`Space::combine`] but of any number of terms.
    fn sum_terms(&mut self, target: usize, terms: impl Iterator<Item = (Complex64, usize)>) {
        let terms: Vec<_> = terms.filter(|term| term.0 != Complex64::ZERO).collect();
        let sums = std::mem::take(&mut self.vectors[target]);
        let vectors = &self.vectors;
        let scaled = |weight, value: T| T::nearest(times::<T>(weight, value.widen()));
        sums.par_chunks_mut(TASK).enumerate().for_each(|(task, sums)| {
            if terms.first().is_none_or(|&(_, source)| source != target) {
                sums.fill(T::ZERO);
            }
            for &(weight, source) in &terms {
                if source != target {
                    let values = &vectors[source][task * TASK..];
                    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += scaled(weight, value));
                } else if weight != Complex64::ONE {
                    sums.iter_mut().for_each(|sum| *sum = scaled(weight, *sum));
                }
            }
        });
        self.vectors[target] = sums;
    }

    fn pair(&mut self, source: usize, target: usize) -> Result<(&[T], &mut [T]), Error> {
        let [x, y] =
            self.vectors.get_disjoint_mut([source, target]).map_err(|_| Error::SameVector(source))?;
        Ok((x, y))
    }
}

/// a b, without the imaginary parts that a real `T` makes zero.
#[inline(always)]
fn times<T: Scalar>(a: Complex64, b: Complex64) -> Complex64 {
    if T::IS_COMPLEX { a * b } else { (a.re * b.re).into() }
}

fn dot<T: Scalar>(left: &[T], right: &[T]) -> Complex64 {
    let term = |(a, b): (&T, &T)| times::<T>(a.widen().conj(), b.widen());
    let (left, left_rest) = left.as_chunks::<8>();
    let (right, right_rest) = right.as_chunks::<8>();
    let mut sums = [Complex64::ZERO; 8];
    for (left, right) in left.iter().zip(right) {
        sums.iter_mut().zip(left.iter().zip(right)).for_each(|(sum, pair)| *sum += term(pair));
    }
    sums.into_iter().chain(left_rest.iter().zip(right_rest).map(term)).sum()
}

impl<T: Scalar> Space for HostSpace<'_, T> {
    fn inner_products(&mut self, left: Range<usize>, right: usize, first: usize) -> Result<(), Error> {
        let lefts = &self.vectors[left];
        let right = &self.vectors[right];
        let shares: Vec<Vec<_>> = (right.par_chunks(TASK).enumerate())
            .map(|(task, right)| {
                lefts.iter().map(|left| dot(&left[task * TASK..][..right.len()], right)).collect()
            })
            .collect();
        for (left, sum) in self.scalars[first..][..lefts.len()].iter_mut().enumerate() {
            *sum = shares.iter().map(|share| share[left]).sum();
        }
        Ok(())
    }

    fn combine(&mut self, target: usize, terms: &[(Weight, usize)]) -> Result<(), Error> {
        let weights: Vec<_> = terms.iter().map(|term| term.0.value(&self.scalars)).collect();
        self.sum_terms(target, weights.into_iter().zip(terms.iter().map(|term| term.1)));
        Ok(())
    }

    fn subtract(&mut self, target: usize, basis: Range<usize>, first: usize) -> Result<(), Error> {
        let weights = self.read(first..first + basis.len())?.into_iter().map(|weight| -weight);
        self.sum_terms(target, [(Complex64::ONE, target)].into_iter().chain(weights.zip(basis)));
        Ok(())
    }

    fn advance(&mut self, step: Advance) -> Result<(), Error> {
        let Advance { weight, targets: [x, r], sources: [direction, image], residual, small } = step;
        if self.scalars[residual].re.sqrt() > small {
            self.combine(x, &[(Weight::ONE, x), (weight, direction)])?;
            self.combine(r, &[(Weight::ONE, r), (weight.negated(), image)])?;
        }
        Ok(())
    }

    fn read(&mut self, scalars: Range<usize>) -> Result<Vec<Complex64>, Error> {
        Ok(self.scalars[scalars].to_vec())
    }

    fn write(&mut self, first: usize, values: &[Complex64]) -> Result<(), Error> {
        self.scalars[first..][..values.len()].copy_from_slice(values);
        Ok(())
    }

    fn longest_batch(&self) -> usize {
        1
    }

    fn apply(&mut self, target: usize, source: usize) -> Result<(), Error> {
        let system = self.system;
        let (x, y) = self.pair(source, target)?;
        system.apply(x, y)
    }

    fn precondition(&mut self, target: usize, source: usize) -> Result<(), Error> {
        let system = self.system;
        let (x, y) = self.pair(source, target)?;
        system.precondition(x, y)
    }
}
