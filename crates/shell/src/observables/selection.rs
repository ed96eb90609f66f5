//! Which orbits and which states an operator joins.

use super::tensor::Tensor;
use crate::model::angular::triangle;
use crate::model::cluster::Cluster;
use crate::{Analyzer, Error, Multipole, Orbit, Problem, Result, Solution, Species};

impl Analyzer {
    /// An operator with its elements between the orbits.
    pub(super) fn tensor(&self, from: &Problem, to: &Problem, operator: Multipole) -> Result<Tensor> {
        let change = gained(from, to)?;
        let (allowed, joins) = match operator.changes_charge() {
            true => (matches!(change, [1, -1] | [-1, 1]), "nuclei of one mass whose Z differ by 1"),
            false => (change == [0, 0], "states of one nucleus"),
        };
        if !allowed {
            return Err(Error::mismatch(format!(
                "{operator} joins {joins}, not {} and {}",
                from.nucleus(),
                to.nucleus()
            )));
        }
        self.given.check()?;
        let mut parameters = self.operator_parameters(from);
        if operator == Multipole::E1 && self.given.charges.is_none() {
            // These leave the centre of mass at rest.
            let share = f64::from(from.nucleus().count(Species::Proton)) / f64::from(from.nucleus().mass());
            parameters.charges.value = [1.0 - share, -share];
        }
        let mut tensor = unit_tensor(from, to, operator.rank(), operator.changes_parity())?;
        for (ends, value) in &mut tensor.elements {
            let [a, b] = ends.map(|cluster| orbits(from)[cluster.orbits()[0]]);
            *value = operator.reduced(&parameters, from.nucleus().mass(), a, b);
        }
        tensor.elements.retain(|&(_, value)| value != 0.0);
        Ok(tensor)
    }
}

pub(super) fn orbits(problem: &Problem) -> &[Orbit] {
    problem.interaction().space().orbits()
}

/// The protons and neutrons that the second nucleus has more than the first.
pub(super) fn gained(from: &Problem, to: &Problem) -> Result<[i32; 2]> {
    if from.interaction().space() != to.interaction().space() {
        return Err(Error::mismatch(
            "the two results are in different model spaces: their cores and orbits must be the same, in the same order",
        ));
    }
    Ok(Species::BOTH.map(|species| to.valence(species) as i32 - from.valence(species) as i32))
}

/// With the element 1 for every a†ã of this rank and parity that leads from one nucleus to the other.
pub(super) fn unit_tensor(from: &Problem, to: &Problem, rank: u32, odd: bool) -> Result<Tensor> {
    let change = gained(from, to)?;
    let orbits = orbits(from);
    let two_rank = 2 * rank.min(1000) as i32;
    if !matches!(change, [0, 0] | [1, -1] | [-1, 1]) {
        return Err(Error::mismatch(format!(
            "no one-body operator leads from {} to {}",
            from.nucleus(),
            to.nucleus()
        )));
    }
    let fits = |a: Orbit, b: Orbit| {
        let protons = i32::from(a.species == Species::Proton) - i32::from(b.species == Species::Proton);
        protons == change[0]
            && ((a.l + b.l) % 2 == 1) == odd
            && triangle(a.two_j as i32, b.two_j as i32, two_rank)
    };
    let [filled, emptied] = [to, from]
        .map(|problem| Vec::from_iter((0..orbits.len()).filter(|&orbit| problem.lists(Cluster::One(orbit)))));
    let pairs = filled.iter().flat_map(|&a| emptied.iter().map(move |&b| (a, b)));
    let element = |(a, b)| ([a, b].map(Cluster::One), 1.0);
    Ok(Tensor {
        two_rank,
        elements: pairs.filter(|&(a, b)| fits(orbits[a], orbits[b])).map(element).collect(),
    })
}

pub(super) fn allowed_pairs(from: &Solution, to: &Solution, two_rank: i32, odd: bool) -> Vec<[usize; 2]> {
    let pairs = (0..from.levels.len()).flat_map(|i| (0..to.levels.len()).map(move |f| [i, f]));
    let allowed = |&[i, f]: &[usize; 2]| {
        let initial = &from.levels[i];
        let last = &to.levels[f];
        from.run.lists(initial)
            && to.run.lists(last)
            && (initial.parity != last.parity) == odd
            && triangle(initial.two_j as i32, two_rank, last.two_j as i32)
    };
    pairs.filter(allowed).collect()
}
