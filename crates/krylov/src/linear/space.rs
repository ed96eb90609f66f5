//! What the methods see of a system: numbered vectors, and numbered scalars that stay beside them.
//!
//! An inner product goes to a scalar, and a weight is a formula in scalars. So a device can take many steps
//! before the host reads anything.

use crate::{Complex64, Error};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// The scalar that holds 1.
const UNIT: usize = 0;
/// The scalar that [`Space::norm`] overwrites.
const SCRATCH: usize = 1;
pub(super) const FIRST_FREE_SCALAR: usize = 2;
/// The most terms of a combination.
pub(super) const TERMS: usize = 3;

/// a / b, unless the method has broken down. It does not square b, which could overflow.
pub(super) fn ratio(a: Complex64, b: Complex64) -> Option<Complex64> {
    Some(a.fdiv(b)).filter(|ratio| ratio.is_finite())
}

/// Whether a method can divide by this number.
pub(super) fn is_divisor(value: Complex64) -> bool {
    value.is_finite() && ratio(Complex64::ONE, value).is_some()
}

/// One scalar over another, as in `kernels/linear.cu`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Quotient {
    above: u32,
    below: u32,
    is_conjugated: u16,
    is_root: u16,
}

impl Quotient {
    const ONE: Self = Self::new(UNIT, UNIT);

    pub const fn new(above: usize, below: usize) -> Self {
        Self { above: above as u32, below: below as u32, is_conjugated: 0, is_root: 0 }
    }

    /// ‖v‖, from the scalar ⟨v|v⟩.
    pub fn norm(square: usize) -> Self {
        Self { is_root: 1, ..Self::new(square, UNIT) }
    }

    /// 1 / ‖v‖, likewise.
    pub fn normalizing(square: usize) -> Self {
        Self { is_root: 1, ..Self::new(UNIT, square) }
    }

    pub fn conjugated(self) -> Self {
        Self { is_conjugated: 1, ..self }
    }

    fn value(self, scalars: &[Complex64]) -> Complex64 {
        let value = scalars[self.above as usize].fdiv(scalars[self.below as usize]);
        let value = if self.is_root == 1 { value.re.sqrt().into() } else { value };
        if self.is_conjugated == 1 { value.conj() } else { value }
    }
}

/// A known factor times two quotients. Where a method breaks down and that is not finite, it counts as 0.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Weight {
    factor: f64,
    quotients: [Quotient; 2],
}

impl Weight {
    pub const ONE: Self = Self::known(1.0);

    pub const fn known(factor: f64) -> Self {
        Self { factor, quotients: [Quotient::ONE; 2] }
    }

    pub fn product(first: Quotient, second: Quotient) -> Self {
        Self { factor: 1.0, quotients: [first, second] }
    }

    pub fn negated(self) -> Self {
        Self { factor: -self.factor, ..self }
    }

    pub fn value(self, scalars: &[Complex64]) -> Complex64 {
        let value = self.factor * self.quotients[0].value(scalars) * self.quotients[1].value(scalars);
        if value.is_finite() { value } else { Complex64::ZERO }
    }
}

impl From<Quotient> for Weight {
    fn from(quotient: Quotient) -> Self {
        Self::product(quotient, Quotient::ONE)
    }
}

/// x += w · direction and r −= w · image, where the image is A times the direction.
pub(super) struct Advance {
    pub weight: Weight,
    /// x and r.
    pub targets: [usize; 2],
    /// The direction and its image.
    pub sources: [usize; 2],
    /// The scalar ⟨r|r⟩. Nothing moves once its root is at most `small`, so the steps that were queued past
    /// convergence leave x alone.
    pub residual: usize,
    pub small: f64,
}

/// What a method needs.
pub(super) struct Sizes {
    /// The length of each vector.
    pub lengths: Vec<usize>,
    pub scalars: usize,
}

impl Sizes {
    /// The scalars at the start.
    pub fn first_scalars(&self) -> Vec<Complex64> {
        let mut scalars = vec![Complex64::ZERO; self.scalars];
        scalars[UNIT] = Complex64::ONE;
        scalars
    }
}

/// Numbered vectors and scalars, with the system that acts on them. Sums are in double precision.
pub(super) trait Space {
    /// Scalar `first + i` = ⟨left i | right⟩, conjugate in the left.
    fn inner_products(&mut self, left: Range<usize>, right: usize, first: usize) -> Result<(), Error>;

    /// target = Σ weight · source, over up to `TERMS` terms. Only the first source may be the target, and
    /// one of weight 0 is not read.
    fn combine(&mut self, target: usize, terms: &[(Weight, usize)]) -> Result<(), Error>;

    /// target −= Σ scalar `first + i` · basis i.
    fn subtract(&mut self, target: usize, basis: Range<usize>, first: usize) -> Result<(), Error>;

    fn advance(&mut self, step: Advance) -> Result<(), Error>;

    /// target = A source.
    fn apply(&mut self, target: usize, source: usize) -> Result<(), Error>;

    /// target = M⁻¹ source.
    fn precondition(&mut self, target: usize, source: usize) -> Result<(), Error>;

    /// Waits for the work so far.
    fn read(&mut self, scalars: Range<usize>) -> Result<Vec<Complex64>, Error>;

    fn write(&mut self, first: usize, values: &[Complex64]) -> Result<(), Error>;

    /// The most steps that it pays to queue between two reads.
    fn longest_batch(&self) -> usize;

    fn copy(&mut self, target: usize, source: usize) -> Result<(), Error> {
        self.combine(target, &[(Weight::ONE, source)])
    }

    /// Scalar `into` = ⟨left | right⟩.
    fn dot(&mut self, left: usize, right: usize, into: usize) -> Result<(), Error> {
        self.inner_products(left..left + 1, right, into)
    }

    /// Waits for the norm.
    fn norm(&mut self, vector: usize) -> Result<f64, Error> {
        self.dot(vector, vector, SCRATCH)?;
        Ok(self.read(SCRATCH..SCRATCH + 1)?[0].re.sqrt())
    }
}
