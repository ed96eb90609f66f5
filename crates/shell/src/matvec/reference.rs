//! The plain twin of the tuned products: one basis state at a time, on one thread, from the
//! definition of the operator. It uses no holes, no spectator tables and no folded one-body part.

use super::engine::Engine;
use super::engine::Terms;
use super::numbers::Numbers;
use super::plan::MatvecPlan;
use super::tables::Uncoupled;
use crate::Error;
use crate::basis::{Basis, COLUMNS, Determinant, Label, ROWS};
use crate::model::interaction::ScalarOperator;
use deuteron_krylov::{self as krylov, Real, VectorMut};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The nucleons of a basis state, as the bits of its row and its column.
type State = [Determinant; 2];

/// For each set of one or two modes that is emptied, each set that is filled and its element.
type Elements = FxHashMap<Vec<usize>, Vec<(Vec<usize>, f64)>>;

pub(crate) struct Reference {
    matvec: Arc<MatvecPlan>,
    basis: Arc<Basis>,
}

impl Reference {
    /// The basis is one rank's, and not folded.
    pub fn new(matvec: &Arc<MatvecPlan>) -> Self {
        Self { basis: matvec.basis.clone(), matvec: matvec.clone() }
    }

    fn nucleons(&self, state: State) -> impl Iterator<Item = usize> {
        [ROWS, COLUMNS].into_iter().flat_map(move |side| {
            state[side].occupied().map(move |bit| self.basis.graphs[side].modes.start + bit)
        })
    }

    /// Fills or empties the modes in turn. Returns the sign, or nothing if the result vanishes.
    fn change<'m>(
        &self,
        state: &mut State,
        modes: impl Iterator<Item = &'m usize>,
        fill: bool,
    ) -> Option<f64> {
        let mut passed = 0;
        for &mode in modes {
            let side = if self.basis.graphs[ROWS].modes.contains(&mode) { ROWS } else { COLUMNS };
            let bit = mode - self.basis.graphs[side].modes.start;
            if state[side].has(bit) == fill {
                return None;
            }
            passed += self.nucleons(*state).filter(|&other| other < mode).count();
            state[side] = state[side].toggled(bit);
        }
        Some(if passed % 2 == 0 { 1.0 } else { -1.0 })
    }

    /// Σ over states s′ of ⟨s′|operator|state⟩ x(s′).
    fn component(&self, terms: &Elements, state: State, x: &[f64]) -> f64 {
        let nucleons: Vec<usize> = self.nucleons(state).collect();
        let pairs =
            nucleons.iter().flat_map(|&k| nucleons.iter().filter(move |&&l| k < l).map(move |&l| vec![k, l]));
        let mut sum = 0.0;
        for emptied in nucleons.iter().map(|&k| vec![k]).chain(pairs) {
            for (filled, element) in &terms[&emptied] {
                let mut reached = state;
                let signs = (
                    self.change(&mut reached, emptied.iter(), false),
                    self.change(&mut reached, filled.iter().rev(), true),
                );
                if let ((Some(first), Some(second)), Some(index)) = (signs, self.basis.position(reached)) {
                    sum += first * second * element * x[index];
                }
            }
        }
        sum
    }

    /// Whether no basis state has nucleons in these modes. That spares a large space most of its elements.
    fn is_out_of_reach(&self, set: &[usize]) -> bool {
        let spec = &self.basis.spec;
        let modes = set.iter().map(|&mode| &spec.modes[mode]).filter(|mode| !mode.hole);
        !spec.can_complete(&modes.fold(Label::default(), |sum, mode| sum + mode.label))
    }

    fn elements(&self, elements: &ScalarOperator) -> Elements {
        let modes = &self.basis.spec.modes;
        let operator = Uncoupled::new(modes, elements);
        let mut by_m = FxHashMap::<_, Vec<Vec<usize>>>::default();
        for set in (0..modes.len()).flat_map(|l| (0..l).map(move |k| vec![k, l]).chain([vec![l]])) {
            if self.is_out_of_reach(&set) {
                continue;
            }
            by_m.entry((set.len(), set.iter().map(|&mode| modes[mode].two_m).sum::<i32>()))
                .or_default()
                .push(set);
        }
        let element = |filled: &[usize], emptied: &[usize]| match (filled, emptied) {
            (&[i, j], &[k, l]) => operator.two_body([i, j], [k, l]),
            _ => operator.one_body(filled[0], emptied[0]),
        };
        let mut terms = Elements::default();
        for sets in by_m.values() {
            for emptied in sets {
                let all = sets.iter().map(|filled| (filled.clone(), element(filled, emptied)));
                terms.insert(emptied.clone(), all.filter(|term| term.1 != 0.0).collect());
            }
        }
        terms
    }

    fn multiply<T: Real>(&self, elements: &Elements, x: &[T], y: &mut [T]) {
        let x: Vec<f64> = x.iter().map(|&value| value.into()).collect();
        for (position, value) in y.iter_mut().enumerate() {
            *value = T::rounded(self.component(elements, self.basis.state(position), &x));
        }
    }
}

impl Engine for Reference {
    fn matvec(&self) -> &MatvecPlan {
        &self.matvec
    }

    fn load(self: Arc<Self>, operator: &ScalarOperator, _: Numbers) -> Result<Terms, Error> {
        let elements = self.elements(operator);
        Ok(Box::new(move |_, x, y| {
            match (x, y) {
                (VectorMut::Double(x), VectorMut::Double(y)) => self.multiply(&elements, x, y),
                (VectorMut::Single(x), VectorMut::Single(y)) => self.multiply(&elements, x, y),
                _ => return Err(krylov::Error::Misplaced),
            }
            Ok(())
        }))
    }

    fn reflect(&self, _: Numbers, _: f64, _: [f64; 2], _: &mut VectorMut<'_>) -> Result<(), krylov::Error> {
        Ok(())
    }
}
