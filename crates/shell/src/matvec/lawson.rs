//! The Lawson term as B†·B, and the preconditioner that is made of it.
//!
//! With one quantum above the lowest filling, β H_cm lifts a few directions by some hundred MeV, all by about as much.
//! The centroids cannot see that, and it more than doubles the steps of a search. The filter damps those directions.
//! Each component B_μ is a one-body operator into the far smaller basis of one quantum less, so H_cm costs a small part
//! of a product of H. With more quanta the lifts are of every size, and the centroids do as well without a filter.

use super::backend::Backend;
use super::engine::{Engine, Scalar};
use super::numbers::{Numbers, Scope};
use super::one_body::{OneBody, OneBodyPlan};
use super::term::Term;
use crate::basis::{Basis, COLUMNS, Mode, ROWS, VectorLayout, rotation_sign};
use crate::model::angular::{clebsch_gordan, hats};
use crate::{ModelSpace, Precision, Result};
use deuteron_krylov::{self as krylov, BlockPlan, VectorBlock, VectorMut};
use std::cell::RefCell;
use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::rc::Rc;
use std::sync::Arc;

/// σ, in MeV: about what the centroids divide a typical coefficient by.
const SCALE: f64 = 10.0;
/// The filter pays if the eigenvalues of H_cm above 0 have at most this spread, as a share of their mean.
const MOST_SPREAD: f64 = 0.2;
/// And if it damps them to less than this.
const HIGHEST_FLOOR: f64 = 0.2;
/// About those of a listing and of the entries of B and B†.
const BYTES_PER_DETERMINANT: usize = 100;

/// Each term a†ᵢ aₖ of B_μ as its modes i and k, with its weight.
fn component(basis: &Basis, space: &ModelSpace, two_mu: i32) -> Vec<([usize; 2], f64)> {
    let modes = &basis.spec.modes;
    let mut terms = vec![];
    for (i, lower) in modes.iter().enumerate() {
        let is_above = |&(k, upper): &(usize, &Mode)| {
            upper.two_m + two_mu == lower.two_m
                && upper.quanta == lower.quanta + 1
                && (upper.hole || basis.spec.can_occupy(k))
        };
        for (k, upper) in modes.iter().enumerate().filter(is_above) {
            let reduced = space.orbits()[upper.orbit].lowering(space.orbits()[lower.orbit]);
            let weight =
                clebsch_gordan(upper.two_j, upper.two_m, 2, two_mu, lower.two_j) / hats(&[lower.two_j]);
            terms.extend(Some(([i, k], reduced * weight)).filter(|term| term.1 != 0.0));
        }
    }
    terms
}

/// The bases that the components of B lead to, where they have any states.
#[derive(Debug)]
pub(crate) struct LoweredBases(Vec<Arc<Basis>>);

impl LoweredBases {
    /// Nothing if they have more than `most` states together.
    pub fn new(basis: &Basis, space: &ModelSpace, most: u128) -> Result<Option<Self>> {
        let mut specs = vec![];
        let mut states = 0;
        for two_mu in [-2, 0, 2] {
            let moves = Vec::from_iter(component(basis, space, two_mu).into_iter().map(|term| term.0));
            if let Some(spec) = basis.spec.after_moves(&moves) {
                let dimension = spec.dimension()?;
                states += dimension;
                specs.extend(Some(spec).filter(|_| dimension > 0));
            }
        }
        if !(1..=most).contains(&states) {
            return Ok(None);
        }
        let layout = VectorLayout::new(false, &basis.layout.ranks);
        let bases = specs.iter().map(|spec| Basis::with_shape(spec, basis.shape, &layout).map(Arc::new));
        Ok(Some(Self(bases.collect::<Result<_>>()?)))
    }

    /// About the most bytes that a rank needs for their vectors, the tables, and the buffers between ranks.
    pub fn bytes(&self, basis: &Basis) -> u64 {
        let determinants = |basis: &Basis| basis.determinants(ROWS) + basis.determinants(COLUMNS);
        let buffers = if basis.layout.ranks.count() > 1 { 8 * basis.longest() } else { 0 };
        let each = |lowered: &Arc<Basis>| {
            8 * lowered.longest()
                + BYTES_PER_DETERMINANT * (determinants(basis) + determinants(lowered))
                + buffers
        };
        self.0.iter().map(each).sum::<usize>() as u64
    }
}

struct Component {
    down: OneBody,
    up: OneBody,
    weights: Vec<f64>,
}

/// B and B† on a device.
pub(crate) struct Lowering {
    engine: Arc<dyn Engine>,
    numbers: Numbers,
    components: Vec<Component>,
    /// One for each component.
    lowered: RefCell<VectorBlock>,
}

impl Lowering {
    /// Collective. A preconditioner needs no more than f32.
    pub fn new(
        backend: &Backend,
        engine: &Arc<dyn Engine>,
        space: &ModelSpace,
        bases: &LoweredBases,
    ) -> Result<Self> {
        let basis = &engine.matvec().basis;
        let numbers =
            if engine.matvec().precision == Precision::Double { Numbers::Tandem } else { Numbers::Single };
        let mut components = vec![];
        for lowered in &bases.0 {
            let two_mu = lowered.spec.total.two_m - basis.spec.total.two_m;
            let (terms, weights): (Vec<_>, _) = component(basis, space, two_mu.into())
                .into_iter()
                .map(|([i, k], weight)| (Term::new(&[i], &[k]), weight))
                .unzip();
            let adjoints = Vec::from_iter(terms.iter().copied().map(Term::adjoint));
            components.push(Component {
                down: backend.one_body_of(OneBodyPlan::new(basis, lowered, &terms, numbers)?)?,
                up: backend.one_body_of(OneBodyPlan::new(lowered, basis, &adjoints, numbers)?)?,
                weights,
            });
        }
        let length = bases.0.iter().map(|lowered| lowered.longest()).max().unwrap_or(0);
        let plan = BlockPlan::resident(numbers.halves() * length, components.len(), numbers.precision());
        let lowered = RefCell::new(VectorBlock::new(backend.gpu(), plan, vec![])?);
        Ok(Self { engine: engine.clone(), numbers, components, lowered })
    }
}

/// A polynomial in H_cm.
pub(crate) struct LawsonFilter {
    lowering: Rc<Lowering>,
    /// It is c + r₁ H_cm (1 + r₂ H_cm (1 + …)), with c = 1 if this is set, and else 0.
    has_constant: bool,
    ratios: Vec<f64>,
}

impl LawsonFilter {
    /// H_cm itself.
    pub fn centre_of_mass(lowering: &Rc<Lowering>) -> Self {
        Self { lowering: lowering.clone(), has_constant: false, ratios: vec![1.0] }
    }

    /// f + (1 − f)(1 − H_cm/θ)², for eigenvalues with the mean θ and this spread. That is 1 at 0, never below f, and
    /// f = σ/(σ + βθ) around θ. Nothing if it would not pay.
    pub fn fitted(lowering: &Rc<Lowering>, beta: f64, mean: f64, spread: f64) -> Option<Self> {
        let floor = SCALE / (SCALE + beta * mean);
        let ratios = vec![-2.0 * (1.0 - floor) / mean, -0.5 / mean];
        (floor < HIGHEST_FLOOR && spread <= MOST_SPREAD * mean).then(|| Self {
            lowering: lowering.clone(),
            has_constant: true,
            ratios,
        })
    }
}

impl Scalar for LawsonFilter {
    fn numbers(&self) -> Numbers {
        self.lowering.numbers
    }

    /// By Horner's rule. A folded vector is first scaled to √2 times its coefficients throughout.
    fn multiply(&self, scope: Scope, x: &mut VectorMut<'_>, y: &mut VectorMut<'_>) -> krylov::Result<()> {
        let Lowering { engine, numbers, components, lowered } = &*self.lowering;
        let mut block = lowered.borrow_mut();
        let mut lowered = block.resident_mut()?;
        let signs = scope.signatures.map(rotation_sign);
        engine.reflect(*numbers, SQRT_2, [0.0; 2], x)?;
        for (step, ratio) in self.ratios.iter().rev().enumerate() {
            for (Component { down, weights, .. }, vector) in components.iter().zip(&mut lowered) {
                let sets = [[1.0; 2], signs]
                    .map(|signs| weights.iter().map(move |weight| signs.map(|sign| sign * weight)));
                vector.clear()?;
                let weights = Vec::from_iter(sets.into_iter().flatten());
                if step == 0 {
                    down.product.add(&weights, x, vector)?
                } else {
                    down.product.add(&weights, y, vector)?
                }
            }
            if self.has_constant {
                y.copy_from(x)?
            } else {
                y.clear()?
            }
            for (Component { up, weights, .. }, vector) in components.iter().zip(&mut lowered) {
                up.product.add(
                    &Vec::from_iter(weights.iter().map(|weight| [ratio * weight; 2])),
                    vector,
                    y,
                )?;
            }
        }
        engine.reflect(*numbers, FRAC_1_SQRT_2, [0.0; 2], y)
    }
}
