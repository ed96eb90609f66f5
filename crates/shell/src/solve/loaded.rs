//! The operators of one stage and one interaction, on their device.

use super::products::{Alone, Products, Tables};
use super::{Plan, Stage};
use crate::Result;
use crate::basis::coupled::CoupledBasis;
use crate::matvec::engine::ScalarProduct;
use crate::matvec::lawson::{LawsonFilter, Lowering};
use crate::matvec::numbers::Numbers;
use crate::matvec::precondition::Centroids;
use crate::model::interaction::ScalarOperator;
use crate::states::States;
use crate::{Precision, Species};
use deuteron_krylov::{Operator, Vectors, mean_and_spread, normalize};
use deuteron_support::get_or_make;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

/// Below this tolerance in MeV, the rounding of a tandem would leave too much to refine.
pub(super) const LEAST_TANDEM_TOLERANCE: f64 = 1e-4;
/// Nor may it be below this share of H's largest element.
const TANDEM_ROUNDING: f64 = 1e-6;
/// A smaller basis is solved before the tandem's tables would pay.
pub(super) const LEAST_TANDEM_DIMENSION: usize = 10_000;

/// What the groups of one stage share.
pub(super) struct Loaded<'a> {
    pub products: Products<'a>,
    /// The searches see H less this energy, the lowest centroid. That keeps their products and their rounding small.
    pub origin: f64,
    elements: ScalarOperator,
    exact: OnceLock<ScalarProduct>,
    /// Unless tandems are not used.
    tandem: Option<OnceLock<ScalarProduct>>,
    pub centroids: Arc<Centroids>,
    /// Once a search has needed it.
    lowering: OnceLock<Rc<Lowering>>,
}

impl<'a> Loaded<'a> {
    pub fn new(plan: &Plan, stage: &Stage, tables: &'a Tables) -> Result<Self> {
        let problem = &plan.problem;
        let space = &plan.spins[stage.spins.start].space;
        let mut centroids = Centroids::new(space, problem.elements()?);
        let origin = centroids.count_from_lowest(space);
        let nucleons = Species::BOTH.map(|species| problem.valence(species)).iter().sum::<u32>();
        let mut elements = problem.elements()?.clone();
        for orbit in 0..problem.interaction().space().orbits().len() {
            *elements.one_body.entry([orbit; 2]).or_default() -= origin / f64::from(nucleons.max(1));
        }
        let sizes = problem.elements()?.values();
        let rounding = TANDEM_ROUNDING * sizes.fold(0.0, |most: f64, element| most.max(element.abs()));
        let has_tandems = stage.matvec.precision == Precision::Double
            && stage.matvec.basis.dimension >= LEAST_TANDEM_DIMENSION
            && plan.tolerance() >= LEAST_TANDEM_TOLERANCE.max(rounding);
        Ok(Self {
            products: Products::new(plan, tables)?,
            origin,
            elements,
            exact: OnceLock::new(),
            tandem: has_tandems.then(OnceLock::new),
            centroids: Arc::new(centroids),
            lowering: OnceLock::new(),
        })
    }

    /// H less the origin, in the precision of the work vectors.
    pub fn exact(&self) -> Result<&ScalarProduct> {
        get_or_make(&self.exact, || ScalarProduct::new(&self.products.tables.engine, &self.elements))
    }

    /// The same for two vectors at once, if that is accurate enough.
    pub fn tandem(&self) -> Result<Option<&ScalarProduct>> {
        let load =
            || ScalarProduct::with_numbers(&self.products.tables.engine, &self.elements, Numbers::Tandem);
        self.tandem.as_ref().map(|tandem| get_or_make(tandem, load)).transpose()
    }

    /// Collective: the filter, if the stage has one, fitted to the spectrum of H_cm in this J. It overwrites two vectors.
    pub fn filter(
        &self,
        plan: &Plan,
        stage: &Stage,
        states: &mut States<CoupledBasis>,
    ) -> Result<Option<LawsonFilter>> {
        let Some(bases) = &stage.lowering else { return Ok(None) };
        let engine = &self.products.tables.engine;
        let space = plan.problem.interaction().space();
        let lowering =
            get_or_make(&self.lowering, || Lowering::new(&plan.backend, engine, space, bases).map(Rc::new))?;
        let operator = &LawsonFilter::centre_of_mass(lowering);
        let alone = Alone { products: &self.products, operator, preconditioner: None };
        states.randomize(1, 0)?;
        alone.apply(states, 1, 0)?;
        normalize(states, 0)?;
        alone.apply(states, 0, 1)?;
        let (mean, spread) = mean_and_spread(states, 0, 1)?;
        Ok(LawsonFilter::fitted(lowering, plan.problem.beta_cm(), mean, spread))
    }
}
