//! Harmonic-oscillator radial functions, positive near the origin.

use crate::Orbit;

/// The conventional ħω in MeV, 41 A^(−1/3).
pub(crate) fn hbar_omega(mass: u32) -> f64 {
    41.0 / f64::from(mass).cbrt()
}

/// The oscillator length b = ħc/√(mc² ħω) in fm.
pub(crate) fn length(hbar_omega: f64) -> f64 {
    197.32696 / (938.91897 * hbar_omega).sqrt()
}

/// Γ(n/2).
fn gamma_of_half(n: u32) -> f64 {
    let start = if n.is_multiple_of(2) { 1.0 } else { std::f64::consts::PI.sqrt() };
    start * (2 - n % 2..n).step_by(2).map(|k| f64::from(k) / 2.0).product::<f64>()
}

/// cₖ in R(x) = Σₖ cₖ x^(l + 2k) exp(−x²/2), from the Laguerre polynomial Lₙ^(l + 1/2)(x²).
fn coefficients(Orbit { n, l, .. }: Orbit) -> Vec<f64> {
    let factorial = |k: u32| gamma_of_half(2 * k + 2);
    let norm = (2.0 * factorial(n) * gamma_of_half(2 * n + 2 * l + 3)).sqrt();
    let term = |k: u32| {
        (-1.0f64).powi(k as i32) / (factorial(k) * factorial(n - k) * gamma_of_half(2 * k + 2 * l + 3))
    };
    (0..=n).map(|k| norm * term(k)).collect()
}

/// ⟨a|(r/b)^power|c⟩, with b the oscillator length.
pub(crate) fn radial_integral(a: Orbit, power: u32, c: Orbit) -> f64 {
    let mut sum = 0.0;
    for (i, left) in (0..).zip(coefficients(a)) {
        for (k, right) in (0..).zip(coefficients(c)) {
            sum += left * right * gamma_of_half(a.l + c.l + 2 * (i + k) + power + 3) / 2.0;
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Species;

    #[test]
    fn known_integrals() {
        let orbit = |n, l| Orbit::new(Species::Proton, n, l, 2 * l + 1).unwrap();
        assert!((radial_integral(orbit(2, 1), 0, orbit(2, 1)) - 1.0).abs() < 1e-13);
        assert!(radial_integral(orbit(2, 1), 0, orbit(1, 1)).abs() < 1e-13);
        assert!((radial_integral(orbit(1, 2), 2, orbit(1, 2)) - 5.5).abs() < 1e-13);
        assert!((radial_integral(orbit(1, 0), 2, orbit(0, 2)) + 10f64.sqrt()).abs() < 1e-13);
    }
}
