//! The elements of an interaction as the parameters of a fit.

use super::isospin::{Listed, PairFactors, TwoBodyList};
use super::{Interaction, ScalarOperator, usable};
use crate::{Error, Result, Species};

/// One element, before any dependence on mass.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MatrixElement {
    /// Two for ε(a, b), or four for V(ab, cd), from 0. In isospin form they are the protons'.
    pub orbits: Vec<usize>,
    /// The J of a two-body element, and otherwise 0.
    pub j: u32,
    /// The T of a two-body element in isospin form.
    pub t: Option<u32>,
    /// In isospin form, it is the mean over the partners.
    pub value: f64,
}

impl ScalarOperator {
    /// The sum of the products of all elements, where one off the diagonal stands for two.
    fn dot(&self, other: &Self) -> f64 {
        let product =
            |is_diagonal: bool, ours: f64, theirs: f64| ours * theirs * if is_diagonal { 1.0 } else { 2.0 };
        let one_body = self.one_body.iter().map(|(key, &ours)| {
            product(key[0] == key[1], ours, other.one_body.get(key).copied().unwrap_or(0.0))
        });
        let two_body = self
            .two_body
            .iter()
            .map(|(key, ours)| product(key.0[..2] == key.0[2..], ours, other.two_body.get(key)));
        one_body.chain(two_body).sum()
    }
}

impl Interaction {
    /// Every element that the symmetries allow, the one-body ones first. With `isospin`, the partners of each are
    /// tied: ε is that of protons and neutrons alike, and V has a J and a T.
    pub fn parameters(&self, isospin: bool) -> Result<Vec<MatrixElement>> {
        Ok(self.directions(isospin)?.into_iter().map(|(element, _)| element).collect())
    }

    /// Gives those [`parameters`](Self::parameters) these values. Isospin partners move together, so any
    /// differences between them stay.
    pub fn set_parameters(&mut self, isospin: bool, values: &[f64]) -> Result<()> {
        self.detach()?;
        let directions = self.directions(isospin)?;
        if values.len() != directions.len() {
            return Err(Error::invalid(
                "values",
                format!("there are {} parameters, not {}", directions.len(), values.len()),
            ));
        }
        values.iter().try_for_each(|&value| usable(value).map(drop))?;
        for ((element, direction), value) in directions.iter().zip(values) {
            self.elements.add(value - element.value, direction);
        }
        Ok(())
    }

    /// Each parameter, with the derivative by it of H at this mass number.
    pub(crate) fn derivatives(
        &self,
        isospin: bool,
        mass: u32,
    ) -> Result<Vec<(MatrixElement, ScalarOperator)>> {
        let derivative = |(element, direction): (MatrixElement, ScalarOperator)| {
            Ok((element, self.of_nucleons(direction.times(self.factors(mass)), mass)?))
        };
        self.directions(isospin)?.into_iter().map(derivative).collect()
    }

    /// Each parameter, with the elements that a unit of it makes. They are orthogonal.
    fn directions(&self, isospin: bool) -> Result<Vec<(MatrixElement, ScalarOperator)>> {
        let orbits = self.space.orbits();
        let shift = self.space.orbits_of(Species::Proton).len();
        let is_mirrored = orbits.len() == 2 * shift
            && (0..shift).all(|orbit| orbits[orbit].same_shape(orbits[orbit + shift]));
        if isospin && !is_mirrored {
            let reason = format!(
                "isospin ties nothing in {}: its protons and neutrons must have the same orbits, in the same order",
                self.name
            );
            return Err(Error::invalid("isospin", reason));
        }
        let whole = self.whole()?;
        let mut found = vec![];
        let mut push = |orbits: &[usize], j, t, direction: ScalarOperator| {
            let value = direction.dot(&whole.elements) / direction.dot(&direction);
            found.push((MatrixElement { orbits: orbits.to_vec(), j, t, value }, direction));
        };
        let all = ScalarOperator::tabulate(&self.space, |_, _| 1.0, |_, _| 1.0);
        for &key in all.one_body.keys().filter(|key| !isospin || key[0] < shift) {
            let partner = isospin.then(|| key.map(|orbit| orbit + shift));
            let one_body = partner.into_iter().chain([key]).map(|key| (key, 1.0)).collect();
            push(&key, 0, None, ScalarOperator { one_body, ..Default::default() });
        }
        for (key @ (indices @ [a, b, c, d], j), _) in all.two_body.iter() {
            if !isospin {
                push(
                    &indices,
                    j,
                    None,
                    ScalarOperator { two_body: [(key, 1.0)].into_iter().collect(), ..Default::default() },
                );
            } else if a < shift && a + shift <= b && c + shift <= d {
                for t in [0, 1] {
                    let listed = Listed { line: 0, orbits: [a, b - shift, c, d - shift], j, t, value: 1.0 };
                    if !listed.breaks_pauli() {
                        let mut list = TwoBodyList::new(&self.name, &self.space);
                        list.add_isospin(&listed, PairFactors::ISOSCALAR)?;
                        push(
                            &listed.orbits,
                            j,
                            Some(t),
                            ScalarOperator { two_body: list.into_elements(false)?, ..Default::default() },
                        );
                    }
                }
            }
        }
        Ok(found)
    }
}
