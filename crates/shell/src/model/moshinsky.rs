//! A pair of nucleons in oscillator orbits, in terms of its centre of mass and its relative motion.

use super::angular::{hats, nine_j, phase, six_j, triangle};
use crate::Orbit;
use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_4;

/// The quanta 2n + l of an oscillator state, and its l.
pub(super) type State = [i32; 2];

/// |N L, (n l, S) j; J⟩, in the coordinates (r₁ ± r₂)/√2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Relative {
    /// What a scalar force conserves: the state of the centre of mass, S and j.
    pub centre: State,
    pub spin: i32,
    pub j: i32,
    pub state: State,
}

/// The states of so many quanta.
fn shell(quanta: i32) -> impl Iterator<Item = State> + Clone {
    (quanta % 2..=quanta).step_by(2).map(move |l| [quanta, l])
}

/// ⟨to‖b†‖from⟩, for radial functions that are positive near the origin.
fn raising(to: State, [quanta, l]: State) -> f64 {
    match [to[0] - quanta, to[1] - l] {
        [1, 1] => f64::from((l + 1) * (quanta + l + 3)).sqrt(),
        [1, -1] => f64::from(l * (quanta - l + 2)).sqrt(),
        _ => 0.0,
    }
}

/// The Talmi–Moshinsky transformation, for equal masses, of the pairs of states with given quanta and total Λ.
///
/// The new coordinates are the old ones turned by π/4, and one of them reversed. So the brackets are the elements of
/// exp(π/4 G), with G = b₁†·b₂ − b₂†·b₁. Each row of G has at most eight.
pub(super) struct Brackets {
    /// In lexical order: the two nucleons' states; and likewise that of the centre of mass, and the relative one.
    pub pairs: Vec<[State; 2]>,
    /// The row, the column and the value of each element of b₁†·b₂. Its transpose is b₂†·b₁.
    transfers: Vec<(usize, usize, f64)>,
}

impl Brackets {
    pub fn new(quanta: i32, orbital: i32) -> Self {
        let firsts = (0..=quanta).flat_map(shell);
        let all = firsts.flat_map(|first| shell(quanta - first[0]).map(move |second| [first, second]));
        let pairs = Vec::from_iter(all.filter(|[a, b]| triangle(2 * a[1], 2 * b[1], 2 * orbital)));
        let mut transfers = vec![];
        for (column, &[c, d]) in pairs.iter().enumerate() {
            for [up, down] in [[-1, -1], [-1, 1], [1, -1], [1, 1]] {
                let raised @ [a, b] = [[c[0] + 1, c[1] + up], [d[0] - 1, d[1] + down]];
                if let Ok(row) = pairs.binary_search(&raised) {
                    let recoupling = phase(2 * (c[1] + b[1] + orbital))
                        * six_j([2 * a[1], 2 * b[1], 2 * orbital], [2 * d[1], 2 * c[1], 2]);
                    // ⟨b‖b‖d⟩ = −⟨d‖b†‖b⟩, since l changes by 1.
                    transfers.push((row, column, -recoupling * raising(a, c) * raising(d, b)));
                }
            }
        }
        Self { pairs, transfers }
    }

    /// ⟨centre, relative; Λ|first, second; Λ⟩ for each of the `pairs`.
    pub fn of(&self, nucleons: [State; 2]) -> Vec<f64> {
        // ‖G‖ is the number of quanta. So each step turns by at most 2, where so many terms reach rounding.
        const TERMS: i32 = 24;
        let steps = 1 + (nucleons[0][0] + nucleons[1][0]) * 2 / 5;
        let mut sum = Vec::from_iter(self.pairs.iter().map(|&pair| f64::from(pair == nucleons)));
        for _ in 0..steps {
            let mut term = sum.clone();
            for power in 1..=TERMS {
                let factor = FRAC_PI_4 / f64::from(steps * power);
                let before = std::mem::replace(&mut term, vec![0.0; sum.len()]);
                for &(row, column, value) in &self.transfers {
                    term[row] += factor * value * before[column];
                    term[column] -= factor * value * before[row];
                }
                sum.iter_mut().zip(&term).for_each(|(sum, term)| *sum += term);
            }
        }
        sum.iter().zip(&self.pairs).map(|(value, [_, relative])| phase(2 * relative[1]) * value).collect()
    }
}

/// 2n + l and l.
pub(super) fn state_of(orbit: Orbit) -> State {
    [orbit.quanta() as i32, orbit.l as i32]
}

/// ⟨(la lb) Λ, S; J|a b; J⟩.
pub(super) fn in_ls_coupling([a, b]: [Orbit; 2], orbital: i32, spin: i32, total_j: i32) -> f64 {
    let [first, second] = [a, b].map(|orbit| [2 * orbit.l as i32, 1, orbit.two_j as i32]);
    hats(&[first[2], second[2], 2 * orbital, 2 * spin])
        * nine_j(first, second, [2 * orbital, 2 * spin, 2 * total_j])
}

/// The amplitudes of |a b; J⟩, for two nucleons that are told apart.
pub(super) fn relative_states([a, b]: [Orbit; 2], total_j: i32) -> BTreeMap<Relative, f64> {
    let [first, second] = [a, b].map(state_of);
    let mut amplitudes = BTreeMap::new();
    for orbital in (first[1] - second[1]).abs().max(total_j - 1)..=(first[1] + second[1]).min(total_j + 1) {
        let in_ls = [0, 1].map(|spin| in_ls_coupling([a, b], orbital, spin, total_j));
        let brackets = Brackets::new(first[0] + second[0], orbital);
        for (&[centre, state], share) in brackets.pairs.iter().zip(brackets.of([first, second])) {
            for (spin, in_ls) in (0..).zip(in_ls) {
                for j in (state[1] - spin).abs()..=state[1] + spin {
                    let recoupling = phase(2 * (centre[1] + state[1] + spin + total_j))
                        * hats(&[2 * orbital, 2 * j])
                        * six_j([2 * centre[1], 2 * state[1], 2 * orbital], [2 * spin, 2 * total_j, 2 * j]);
                    *amplitudes.entry(Relative { centre, spin, j, state }).or_default() +=
                        in_ls * share * recoupling;
                }
            }
        }
    }
    amplitudes.retain(|_, amplitude: &mut f64| amplitude.abs() > 1e-14);
    amplitudes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Species;

    /// r₁ = (R + r)/√2, and r₁² = (R² + r²)/2 + R·r.
    #[test]
    fn known_brackets() {
        let half = 0.5f64.sqrt();
        for (quanta, orbital, nucleons, expected) in [
            (1, 1, [[1, 1], [0, 0]], vec![half, half]),
            (1, 1, [[0, 0], [1, 1]], vec![-half, half]),
            (2, 0, [[2, 0], [0, 0]], vec![0.5, half, 0.5]),
        ] {
            let found = Brackets::new(quanta, orbital).of(nucleons);
            assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-14), "{found:?}");
        }
    }

    #[test]
    fn the_transformation_is_orthogonal() {
        let orbit = |n, l, two_j| Orbit::new(Species::Proton, n, l, two_j).unwrap();
        let pairs = [
            [orbit(0, 5, 11), orbit(1, 2, 5)],
            [orbit(1, 3, 7), orbit(0, 4, 7)],
            [orbit(2, 1, 3), orbit(0, 4, 9)],
        ];
        let states = pairs.map(|pair| relative_states(pair, 4));
        for (i, left) in states.iter().enumerate() {
            for (k, right) in states.iter().enumerate() {
                let overlap: f64 = left.iter().map(|(key, x)| x * right.get(key).unwrap_or(&0.0)).sum();
                assert!((overlap - f64::from(i == k)).abs() < 1e-12, "{i} {k} {overlap}");
            }
        }
    }
}
