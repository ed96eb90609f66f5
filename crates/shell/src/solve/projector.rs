//! Keeps vectors in one J.
//!
//! H and the preconditioner commute with J², so vectors that start in one J leave it only by rounding.
//! That leak grows where other J have lower states, so it is watched, and removed again when it matters.

use crate::basis::Fock;
use crate::{Error, Precision};
use deuteron_krylov::{self as krylov, Operator, Vectors, normalize};

const MOST_PASSES: usize = 6;

/// Löwdin's projector Π (J² − J′(J′ + 1))/(J(J + 1) − J′(J′ + 1)) over the other J′ of a basis with M = J.
pub(super) struct Projector<'a, S> {
    j_squared: &'a S,
    wanted: f64,
    unwanted: Vec<f64>,
    /// The ‖(J² − J(J + 1)) v‖ at which a unit vector is projected again.
    limit: f64,
}

impl<'a, S> Projector<'a, S> {
    pub fn new(j_squared: &'a S, fock: &Fock, precision: Precision) -> Result<Self, Error> {
        let square = |two_j: i32| f64::from(two_j * (two_j + 2)) / 4.0;
        let two_j = i32::from(fock.total.two_m);
        let mut rest: Vec<f64> = (two_j + 2..=fock.highest_two_m()?).step_by(2).map(square).collect();
        // In Leja's order, each factor is for the J′ that the earlier ones have amplified most, which keeps
        // every partial product moderate.
        let mut unwanted: Vec<f64> = vec![];
        while !rest.is_empty() {
            let size = |x: f64| {
                unwanted.iter().chain([&square(two_j)]).map(|root| (x - root).abs().ln()).sum::<f64>()
            };
            let next = (0..rest.len()).max_by(|&a, &b| size(rest[a]).total_cmp(&size(rest[b]))).unwrap_or(0);
            unwanted.push(rest.swap_remove(next));
        }
        Ok(Self {
            j_squared,
            wanted: square(two_j),
            unwanted,
            limit: if precision == Precision::Single { 2e-2 } else { 1e-5 },
        })
    }

    /// Sets `target` to (J² − root) `vector`/`scale`.
    fn factor<V: Vectors>(
        &self,
        vectors: &mut V,
        [vector, scratch]: [usize; 2],
        root: f64,
        scale: f64,
        target: usize,
    ) -> Result<(), krylov::Error>
    where
        S: Operator<V>,
    {
        self.j_squared.apply(vectors, vector, scratch)?;
        vectors.combine(
            &[vector..vector + 1, scratch..scratch + 1],
            &[-root / scale, 1.0 / scale],
            target..target + 1,
        )
    }

    fn leak<V: Vectors>(&self, vectors: &mut V, vector: usize, scratch: usize) -> Result<f64, krylov::Error>
    where
        S: Operator<V>,
    {
        self.factor(vectors, [vector, scratch], self.wanted, 1.0, scratch)?;
        normalize(vectors, scratch)
    }

    /// Whether the orthonormal vectors `0..count` have strayed, judged by their sum at the cost of one product.
    pub fn has_leaked<V: Vectors>(
        &self,
        vectors: &mut V,
        count: usize,
        [sum, scratch]: [usize; 2],
    ) -> Result<bool, krylov::Error>
    where
        S: Operator<V>,
    {
        vectors.combine(
            std::slice::from_ref(&(0..count)),
            &vec![(count as f64).sqrt().recip(); count],
            sum..sum + 1,
        )?;
        Ok(self.leak(vectors, sum, scratch)? > self.limit)
    }

    /// Whether any of the unit vectors `0..count` is further than `spread` from the wanted J.
    pub fn has_strayed<V: Vectors>(
        &self,
        vectors: &mut V,
        count: usize,
        scratch: usize,
        spread: f64,
    ) -> Result<bool, krylov::Error>
    where
        S: Operator<V>,
    {
        (0..count)
            .try_fold(false, |strayed, vector| Ok(strayed || self.leak(vectors, vector, scratch)? > spread))
    }

    /// Makes a vector a unit vector of the wanted J.
    pub fn project<V: Vectors>(
        &self,
        vectors: &mut V,
        vector: usize,
        scratch: usize,
    ) -> Result<(), krylov::Error>
    where
        S: Operator<V>,
    {
        for _ in 0..MOST_PASSES {
            normalize(vectors, vector)?;
            if self.leak(vectors, vector, scratch)? < self.limit / 100.0 {
                break;
            }
            for &root in &self.unwanted {
                self.factor(vectors, [vector, scratch], root, self.wanted - root, vector)?;
            }
        }
        Ok(())
    }
}
