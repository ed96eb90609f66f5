//! Wigner symbols by Racah's sums, in the Condon–Shortley convention. Arguments are doubled.

use super::space::HIGHEST_L;
use crate::Orbit;
use std::sync::{LazyLock, OnceLock};

/// (n/2)! for even n ≥ 0.
fn factorial(doubled: i32) -> f64 {
    static TABLE: LazyLock<Vec<f64>> = LazyLock::new(|| {
        let mut product = 1.0;
        (0..=170)
            .map(|n| {
                product *= f64::from(n.max(1));
                product
            })
            .collect()
    });
    TABLE[doubled as usize / 2]
}

/// (−1)^(n/2) for even n.
pub(crate) fn phase(doubled: i32) -> f64 {
    if doubled % 4 == 0 { 1.0 } else { -1.0 }
}

/// J(J + 1) from 2J.
pub(crate) fn square(doubled: u32) -> f64 {
    f64::from(doubled * (doubled + 2)) / 4.0
}

/// The 2J, even or odd as `like` is, whose J(J + 1) is nearest: 2J + 1 = √(4⟨J²⟩ + 1).
pub(crate) fn nearest_doubled(square: f64, like: u32) -> u32 {
    2 * (((4.0 * square + 1.0).sqrt() - 1.0 - f64::from(like % 2)) / 2.0).round() as u32 + like % 2
}

pub(crate) fn triangle(a: i32, b: i32, c: i32) -> bool {
    (a + b + c) % 2 == 0 && (a - b).abs() <= c && c <= a + b
}

fn triangle_factor(a: i32, b: i32, c: i32) -> f64 {
    (factorial(a + b - c) * factorial(a - b + c) * factorial(b + c - a) / factorial(a + b + c + 2)).sqrt()
}

/// ⟨j₁ m₁ j₂ m₂ | j, m₁ + m₂⟩.
pub(crate) fn clebsch_gordan(j1: i32, m1: i32, j2: i32, m2: i32, j: i32) -> f64 {
    let m = m1 + m2;
    if !triangle(j1, j2, j) || m1.abs() > j1 || m2.abs() > j2 || m.abs() > j {
        return 0.0;
    }
    let rising = [0, j - j2 + m1, j - j1 - m2];
    let falling = [j1 + j2 - j, j1 - m1, j2 + m2];
    let first = -rising[1].min(rising[2]).min(0);
    let last = falling[0].min(falling[1]).min(falling[2]);
    let term = |k: i32| {
        phase(k) / (0..3).map(|i| factorial(rising[i] + k) * factorial(falling[i] - k)).product::<f64>()
    };
    let norm: f64 =
        [j1 + m1, j1 - m1, j2 + m2, j2 - m2, j + m, j - m].map(|n| factorial(n).sqrt()).iter().product();
    f64::from(j + 1).sqrt()
        * triangle_factor(j1, j2, j)
        * norm
        * (first..=last).step_by(2).map(term).sum::<f64>()
}

/// ⟨j₁ m₁ j₂ m₂ | J, m₁ + m₂⟩ for two nucleons, from J = 0 to j₁ + j₂.
pub(crate) fn pair_coefficients([j1, m1]: [i32; 2], [j2, m2]: [i32; 2]) -> &'static [f64] {
    const SPINS: usize = HIGHEST_L as usize + 1;
    static TABLES: [[OnceLock<Vec<f64>>; SPINS]; SPINS] =
        [const { [const { OnceLock::new() }; SPINS] }; SPINS];
    let table = TABLES[j1 as usize / 2][j2 as usize / 2].get_or_init(|| {
        let projections = (-j1..=j1).step_by(2).flat_map(|m1| (-j2..=j2).step_by(2).map(move |m2| [m1, m2]));
        let all =
            |[m1, m2]: [i32; 2]| (0..=j1 + j2).step_by(2).map(move |j| clebsch_gordan(j1, m1, j2, m2, j));
        projections.flat_map(all).collect()
    });
    let length = (j1 + j2) as usize / 2 + 1;
    &table[((j1 + m1) / 2 * (j2 + 1) + (j2 + m2) / 2) as usize * length..][..length]
}

/// The 6j symbol {a b c; d e f}.
pub(crate) fn six_j([a, b, c]: [i32; 3], [d, e, f]: [i32; 3]) -> f64 {
    let triads = [[a, b, c], [a, e, f], [d, b, f], [d, e, c]];
    if !triads.iter().all(|&[x, y, z]| triangle(x, y, z)) {
        return 0.0;
    }
    let sums = triads.map(|[x, y, z]| x + y + z);
    let quads = [a + b + d + e, b + c + e + f, a + c + d + f];
    let first = sums.into_iter().fold(0, i32::max);
    let last = quads.into_iter().fold(i32::MAX, i32::min);
    let term = |k: i32| {
        let below =
            sums.iter().map(|sum| factorial(k - sum)).chain(quads.iter().map(|quad| factorial(quad - k)));
        phase(k) * factorial(k + 2) / below.product::<f64>()
    };
    let norm: f64 = triads.iter().map(|&[x, y, z]| triangle_factor(x, y, z)).product();
    norm * (first..=last).step_by(2).map(term).sum::<f64>()
}

/// The 9j symbol with these rows.
pub(crate) fn nine_j([a, b, c]: [i32; 3], [d, e, f]: [i32; 3], [g, h, i]: [i32; 3]) -> f64 {
    let first = (a - i).abs().max((d - h).abs()).max((b - f).abs());
    let last = (a + i).min(d + h).min(b + f);
    let term = |x: i32| {
        phase(2 * x)
            * f64::from(x + 1)
            * six_j([a, b, c], [f, i, x])
            * six_j([d, e, f], [b, x, h])
            * six_j([g, h, i], [x, a, d])
    };
    (first..=last).step_by(2).map(term).sum()
}

/// √Π (2j + 1).
pub(crate) fn hats(doubled: &[i32]) -> f64 {
    doubled.iter().map(|&two_j| f64::from(two_j + 1)).product::<f64>().sqrt()
}

/// ⟨a‖Y_rank‖b⟩, with l coupled to s in that order and no factor iˡ. `rank` is not doubled.
pub(crate) fn reduced_harmonic(a: Orbit, rank: u32, b: Orbit) -> f64 {
    if (a.l + b.l + rank) % 2 == 1 {
        return 0.0;
    }
    let size = f64::from(b.states() * (2 * rank + 1)) / (4.0 * std::f64::consts::PI);
    size.sqrt() * clebsch_gordan(b.two_j as i32, -1, 2 * rank as i32, 0, a.two_j as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_values() {
        assert!((clebsch_gordan(1, 1, 1, -1, 0) - 0.5f64.sqrt()).abs() < 1e-15);
        assert!((clebsch_gordan(2, 0, 1, 1, 1) + (1.0f64 / 3.0).sqrt()).abs() < 1e-15);
        assert!((six_j([2, 2, 2], [2, 2, 2]) - 1.0 / 6.0).abs() < 1e-15);
        assert!((six_j([4, 4, 4], [4, 4, 4]) + 3.0 / 70.0).abs() < 1e-15);
        assert!((nine_j([2, 2, 2], [2, 2, 2], [2, 2, 0]) - 1.0 / 18.0).abs() < 1e-15);
    }

    #[test]
    fn coefficients_are_orthonormal_at_the_highest_j() {
        for (j, k) in [(0, 0), (30, 30), (30, 32), (62, 62), (2, 40)] {
            let product = |m: i32| clebsch_gordan(31, m, 31, -m, j) * clebsch_gordan(31, m, 31, -m, k);
            let sum: f64 = (-31..=31).step_by(2).map(product).sum();
            assert!((sum - f64::from(j == k)).abs() < 1e-11, "{j} {k} {sum}");
        }
    }
}
