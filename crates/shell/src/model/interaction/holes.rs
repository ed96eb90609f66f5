//! From a Hamiltonian of holes in a closed shell to that of the nucleons that remain.
//!
//! A hole is made by b†(j, m) = (−1)^(j+m) a(j, −m).

use super::ScalarOperator;
use super::elements::{two_body_fault, two_body_key};
use crate::ModelSpace;
use crate::model::angular::six_j;

impl ScalarOperator {
    /// The same operator for so many `nucleons`, where these elements are those of holes for the species that
    /// `holes` marks. It has the same eigenvalues, so they still count from the closed shell.
    pub(super) fn of_nucleons(&self, space: &ModelSpace, holes: [bool; 2], nucleons: u32) -> Self {
        let orbits = space.orbits();
        let is_hole = |orbit: usize| holes[orbits[orbit].species.index()];
        // Two holes interact as two nucleons do.
        let two_body = |indices @ [a, b, ..]: [usize; 4], j: u32| match is_hole(a) == is_hole(b) {
            true => self.element(space, indices, j),
            false => self.pandya(space, indices, j),
        };
        let mut result = Self::tabulate(space, |_, _| 0.0, two_body);

        // ε + U is the energy of a nucleon beside the closed shell, and minus that of a hole in it.
        // The closed shell itself has Σ (2j + 1)(ε + U/2).
        let filled: Vec<usize> = (0..orbits.len()).filter(|&orbit| is_hole(orbit)).collect();
        let mut closed_shell = 0.0;
        for key @ [a, b] in result.one_body.keys().copied().collect::<Vec<_>>() {
            let given = self.one_body.get(&key).copied().unwrap_or(0.0);
            let field = result.mean_field(space, key, &filled);
            let energy = if is_hole(a) { -given } else { given } - field;
            if a == b && is_hole(a) {
                closed_shell += f64::from(orbits[a].states()) * (energy + field / 2.0);
            }
            result.one_body.insert(key, energy);
        }
        // At a fixed number of nucleons, a constant is an equal share in the energy of each.
        for orbit in 0..orbits.len() {
            *result.one_body.entry([orbit; 2]).or_default() -= closed_shell / f64::from(nucleons);
        }
        result
    }

    /// V_J(ab, cd) in any order of its orbits, and 0 where a symmetry forbids it.
    pub(super) fn element(&self, space: &ModelSpace, orbits: [usize; 4], j: u32) -> f64 {
        if two_body_fault(space, orbits, j).is_some() {
            return 0.0;
        }
        let Ok((key, sign)) = two_body_key(space, orbits, j) else { return 0.0 };
        sign * self.two_body.get(key)
    }

    /// Pandya's transformation, which is its own inverse:
    /// V_J(ab, cd) = −Σ_K (2K + 1) {ja jb J; jc jd K} V_K(a d⁻¹, c b⁻¹). It holds also with a and c as the holes.
    fn pandya(&self, space: &ModelSpace, indices @ [a, b, c, d]: [usize; 4], j: u32) -> f64 {
        let [ja, jb, jc, jd] = indices.map(|index| space.orbits()[index].two_j as i32);
        let term = |k: u32| {
            let recoupling = six_j([ja, jb, 2 * j as i32], [jc, jd, 2 * k as i32]);
            f64::from(2 * k + 1) * recoupling * self.element(space, [a, d, c, b], k)
        };
        -(0..=(ja + jd) as u32 / 2).map(term).sum::<f64>()
    }

    /// U(a, b) = Σ_c Σ_J (2J + 1)/(2ja + 1) √((1 + δac)(1 + δbc)) V_J(ac, bc), over the `filled` orbits c.
    fn mean_field(&self, space: &ModelSpace, [a, b]: [usize; 2], filled: &[usize]) -> f64 {
        let orbits = space.orbits();
        let mut sum = 0.0;
        for &c in filled {
            let norm = ((1.0 + f64::from(a == c)) * (1.0 + f64::from(b == c))).sqrt();
            for j in 0..=(orbits[a].two_j + orbits[c].two_j) / 2 {
                sum += f64::from(2 * j + 1) * norm * self.element(space, [a, c, b, c], j);
            }
        }
        sum / f64::from(orbits[a].states())
    }
}
