//! The expectation values and the transitions of a user's operator.

use super::reduced::{Pair, stretched_coefficient};
use super::selection::{allowed_pairs, gained, orbits};
use super::sweep::Key;
use super::tensor::Tensor;
use super::two_body::listed;
use crate::model::angular::hats;
use crate::model::cluster::protons_gained;
use crate::{Analyzer, Error, Problem, Result, Solution, TensorOperator};

/// ⟨J, M = J|O₀|J, M = J⟩ for one state, by the parts of the operator.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Expectation {
    /// The state.
    pub state: usize,
    /// The operator's constant.
    pub zero_body: f64,
    /// Of its one-body part.
    pub one_body: f64,
    /// Of its two-body part.
    pub two_body: f64,
}

impl Expectation {
    /// The sum of the three.
    pub fn total(&self) -> f64 {
        self.zero_body + self.one_body + self.two_body
    }
}

/// ⟨f‖O‖i⟩ for two states, by the parts of the operator. Its sign depends on those of the stored states.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReducedElement {
    /// The initial state, in the first solution.
    pub state: usize,
    /// The final state, in the second.
    pub to_state: usize,
    /// Of the one-body part.
    pub one_body: f64,
    /// Of the two-body part.
    pub two_body: f64,
    /// |one_body + two_body|²/(2Jᵢ + 1).
    pub b: f64,
}

impl TensorOperator {
    /// Its part that leads from one nucleus to the other.
    pub(super) fn tensor(&self, from: &Problem, to: &Problem) -> Result<Tensor> {
        let [protons, neutrons] = gained(from, to)?;
        let mut elements = self.elements_in(from.interaction().space(), from.nucleus().mass())?;
        self.check_pair_cut(from.cuts)?;
        self.check_pair_cut(to.cuts)?;
        if protons + neutrons != 0 || protons.unsigned_abs() != self.charge_change() {
            let joins = match self.charge_change() {
                0 => "states of one nucleus".to_owned(),
                change => format!("nuclei of one mass whose Z differ by {change}"),
            };
            return Err(Error::mismatch(format!(
                "{} joins {joins}, not {} and {}",
                self.name(),
                from.nucleus(),
                to.nucleus()
            )));
        }
        elements.retain(|&(ends, _)| protons_gained(orbits(from), ends) == protons);
        Ok(Tensor { two_rank: 2 * self.rank() as i32, elements })
    }

    fn joins_none(&self, states: &str) -> Error {
        let parity = if self.changes_parity() { "changes" } else { "keeps" };
        Error::mismatch(format!(
            "{} has rank {} and {parity} the parity, so it {states}",
            self.name(),
            self.rank()
        ))
    }
}

impl Analyzer {
    /// For every state whose J allows one. That of a tensor is taken at M = J, as a moment is.
    pub fn expectation_values(
        &self,
        solution: &Solution,
        operator: &TensorOperator,
    ) -> Result<Vec<Expectation>> {
        let problem = solution.problem();
        if let Some(scalar) =
            operator.scalar_in(problem.interaction().space(), problem.nucleus().mass(), problem.cuts)?
        {
            let states = Vec::from_iter(listed(solution));
            let parts = [scalar.times([1.0, 0.0]), scalar.times([0.0, 1.0])];
            let means = self.scalar_means(solution, &states, &parts)?;
            let expectation = |(state, means): (usize, Vec<f64>)| Expectation {
                state,
                zero_body: operator.zero_body(),
                one_body: means[0],
                two_body: means[1],
            };
            return Ok(states.into_iter().zip(means).map(expectation).collect());
        }
        let tensor = operator.tensor(problem, problem)?;
        let has_one =
            |&state: &usize| !operator.changes_parity() && solution.levels[state].two_j >= operator.rank();
        let pairs: Vec<Pair> = listed(solution).filter(has_one).map(|state| [state; 2]).collect();
        if pairs.is_empty() {
            return Err(operator.joins_none("has no expectation value in these states"));
        }
        let mut found = vec![];
        for ([state, _], [one_body, two_body]) in
            pairs.iter().copied().zip(self.contracted([solution; 2], &tensor, &pairs)?)
        {
            let two_j = solution.levels[state].two_j as i32;
            let factor = stretched_coefficient(two_j, tensor.two_rank, two_j, two_j)? / hats(&[two_j]);
            found.push(Expectation {
                state,
                zero_body: operator.zero_body(),
                one_body: factor * one_body,
                two_body: factor * two_body,
            });
        }
        Ok(found)
    }

    /// For every ordered pair that J and parity allow, a state with itself included. Any zero-body term is left out.
    pub fn reduced_elements(
        &self,
        from: &Solution,
        to: &Solution,
        operator: &TensorOperator,
    ) -> Result<Vec<ReducedElement>> {
        let Tensor { two_rank, elements } = operator.tensor(from.problem(), to.problem())?;
        let pairs = allowed_pairs(from, to, two_rank, operator.changes_parity());
        if pairs.is_empty() {
            return Err(operator.joins_none("connects none of these states"));
        }
        let (of_pairs, of_nucleons) = elements.into_iter().partition(|(ends, _)| ends[0].is_pair());
        let [one_body, two_body] = [of_nucleons, of_pairs].map(|elements| Tensor { two_rank, elements });
        // A one-body operator is applied once to each initial state, however many the final states are.
        let one_body = match one_body.elements.is_empty() {
            true => vec![0.0; pairs.len()],
            false => self.workspace(from)?.reduced([from, to], &[one_body], &pairs)?.concat(),
        };
        let two_body = self.contracted([from, to], &two_body, &pairs)?;
        let element = |((&[state, to_state], one_body), [_, two_body]): ((&Pair, f64), [f64; 2])| {
            let b = (one_body + two_body).powi(2) / f64::from(from.levels[state].two_j + 1);
            ReducedElement { state, to_state, one_body, two_body, b }
        };
        Ok(pairs.iter().zip(one_body).zip(two_body).map(element).collect())
    }

    /// The reduced elements of the one-body and of the two-body part, as sums over the densities.
    pub(super) fn contracted(
        &self,
        solutions: [&Solution; 2],
        tensor: &Tensor,
        pairs: &[Pair],
    ) -> Result<Vec<[f64; 2]>> {
        let keys: Vec<Key> =
            tensor.elements.iter().map(|&(ends, _)| (ends, tensor.two_rank as u32 / 2)).collect();
        let mut sums = vec![[0.0; 2]; pairs.len()];
        self.sweep(solutions, &keys, pairs, &mut |pair, allowed, densities| {
            for (&key, density) in allowed.iter().zip(densities) {
                let (ends, value) = tensor.elements[key];
                sums[pair][usize::from(ends[0].is_pair())] += value * density;
            }
        })?;
        Ok(sums)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Interaction, Problem, Result, TensorOperator};

    #[test]
    fn an_operator_is_refused_beyond_its_pair_cut_at_either_end() -> Result<()> {
        let force = Interaction::minnesota(20.0, 4)?;
        let text = force.to_snt().replace("more quanta than: 4", "more quanta than: 2");
        let operator = TensorOperator::parse("cut", &text, None)?;
        let helium = |nmax| Problem::builder("He4".parse()?, force.clone()).nmax(nmax).build();
        let [low, high] = [helium(2)?, helium(4)?];
        operator.tensor(&low, &low)?;
        for [from, to] in [[&low, &high], [&high, &low]] {
            assert!(
                operator.tensor(from, to).is_err_and(|error| error.to_string().contains("up to 2 quanta"))
            );
        }
        Ok(())
    }
}
