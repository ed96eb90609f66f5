//! What a device must do for scalar operators, and the operators that are made of that.

use super::numbers::{Numbers, Scope};
use super::operator::Operator;
use super::plan::MatvecPlan;
use crate::Error;
use crate::basis::{Basis, EVEN_J, rotation_sign};
use crate::model::interaction::ScalarOperator;
use deuteron_krylov::{self as krylov, VectorMut};
use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::sync::Arc;

/// Sets its second vector to the sum of the plan's terms on the first.
pub(crate) type Terms =
    Box<dyn Fn(Scope, &mut VectorMut<'_>, &mut VectorMut<'_>) -> Result<(), krylov::Error> + Send>;

/// The tables of one basis on one device. Any scalar operator can be applied with them.
pub(crate) trait Engine: Send + Sync {
    fn matvec(&self) -> &MatvecPlan;

    fn load(self: Arc<Self>, operator: &ScalarOperator, numbers: Numbers) -> Result<Terms, Error>;

    /// Sets v to a·v + b·Rv wherever the basis holds both, with a b for each half.
    fn reflect(
        &self,
        numbers: Numbers,
        a: f64,
        b: [f64; 2],
        vector: &mut VectorMut<'_>,
    ) -> Result<(), krylov::Error>;
}

/// An operator that conserves J, on the work vectors.
pub(crate) trait Scalar {
    fn numbers(&self) -> Numbers;

    /// Collective: sets the target to the image of the source, which it may change.
    fn multiply(
        &self,
        scope: Scope,
        source: &mut VectorMut<'_>,
        target: &mut VectorMut<'_>,
    ) -> krylov::Result<()>;
}

/// A one- plus two-body one, on an engine.
pub(crate) struct ScalarProduct {
    pub engine: Arc<dyn Engine>,
    numbers: Numbers,
    terms: Terms,
}

impl ScalarProduct {
    /// In the precision of the engine's plan.
    pub fn new(engine: &Arc<dyn Engine>, operator: &ScalarOperator) -> Result<Self, Error> {
        Self::with_numbers(engine, operator, engine.matvec().precision.into())
    }

    /// Their entries are as large as those of that precision.
    pub fn with_numbers(
        engine: &Arc<dyn Engine>,
        operator: &ScalarOperator,
        numbers: Numbers,
    ) -> Result<Self, Error> {
        Ok(Self { engine: engine.clone(), numbers, terms: engine.clone().load(operator, numbers)? })
    }
}

impl Scalar for ScalarProduct {
    fn numbers(&self) -> Numbers {
        self.numbers
    }

    /// Folded, the operator is P D Aᵀ H½ A D. H½ is half the terms, A reads a missing sector from its image,
    /// D is √2 where a sector is its own image, and P symmetrises there. The source is left times D.
    fn multiply(
        &self,
        scope: Scope,
        source: &mut VectorMut<'_>,
        target: &mut VectorMut<'_>,
    ) -> Result<(), krylov::Error> {
        self.engine.reflect(self.numbers, SQRT_2, [0.0; 2], source)?;
        (self.terms)(scope, source, target)?;
        let images = scope.signatures.map(|signature| rotation_sign(signature) * FRAC_1_SQRT_2);
        self.engine.reflect(self.numbers, FRAC_1_SQRT_2, images, target)
    }
}

impl Operator for ScalarProduct {
    fn source_basis(&self) -> &Arc<Basis> {
        &self.engine.matvec().basis
    }

    fn target_basis(&self) -> &Arc<Basis> {
        self.source_basis()
    }

    fn apply(
        &self,
        signature: usize,
        sources: &mut [VectorMut<'_>],
        targets: &mut [VectorMut<'_>],
    ) -> Result<(), krylov::Error> {
        let signature = if self.source_basis().layout.folded { signature } else { EVEN_J };
        for (source, target) in sources.iter_mut().zip(targets) {
            self.multiply(Scope::whole(signature), source, target)?;
            self.engine.reflect(self.numbers, FRAC_1_SQRT_2, [0.0; 2], source)?;
        }
        Ok(())
    }
}
