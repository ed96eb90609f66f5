//! A quantity of VMEC's: f = Σ c(ρ) cos(mθ − nφ) + s(ρ) sin(mθ − nφ), with cubic splines in ρ = √s.

use crate::numerics::spline;
use crate::numerics::spline::Cubic;

#[derive(Clone)]
pub struct Series {
    /// m, and n over the number of periods.
    modes: Vec<(usize, i32)>,
    periods: f64,
    /// Where each interval of ρ starts. The last reaches outwards.
    knots: Vec<f64>,
    /// For each interval, then each mode: c and s as powers of the distance from the knot.
    cubics: Vec<[Cubic; 2]>,
}

/// cos kx and sin kx, for k from 0.
fn harmonics(x: f64, highest: usize) -> Vec<(f64, f64)> {
    let (sine, cosine) = x.sin_cos();
    let next = |&(c, s): &(f64, f64)| Some((c * cosine - s * sine, s * cosine + c * sine));
    std::iter::successors(Some((1.0, 0.0)), next).take(highest + 1).collect()
}

impl Series {
    /// `radii` start at 0, and `values(mode, 0 for c or 1 for s)` are those there. Across the axis a mode has the
    /// parity of its m, which sets the spline's inner end.
    pub fn new(
        modes: Vec<(usize, i32)>,
        periods: u32,
        radii: &[f64],
        values: impl Fn(usize, usize) -> Vec<f64>,
    ) -> Self {
        let intervals = radii.len() - 1;
        let reflected = |values: &[f64], sign: f64| -> Vec<f64> {
            values[1..].iter().rev().map(|value| sign * value).chain(values.iter().copied()).collect()
        };
        let (knots, mut cubics) = (reflected(radii, -1.0), vec![[[0.0; 4]; 2]; intervals * modes.len()]);
        for (mode, &(m, _)) in modes.iter().enumerate() {
            let sign = if m % 2 == 0 { 1.0 } else { -1.0 };
            let [c, s] =
                [0, 1].map(|part| spline::uneven_curve(&knots, &reflected(&values(mode, part), sign)));
            for interval in 0..intervals {
                cubics[interval * modes.len() + mode] = [c[intervals + interval], s[intervals + interval]];
            }
        }
        Self { modes, periods: periods.into(), knots: radii[..intervals].to_vec(), cubics }
    }

    /// The highest m, and the highest n over the number of periods.
    pub fn highest(&self) -> [usize; 2] {
        self.modes.iter().fold([0; 2], |[m, n], mode| [m.max(mode.0), n.max(mode.1.unsigned_abs() as usize)])
    }

    /// f, ∂f/∂ρ and ∂f/∂θ.
    pub fn at(&self, rho: f64, theta: f64, phi: f64) -> [f64; 3] {
        let interval = self.knots.partition_point(|&knot| knot <= rho).saturating_sub(1);
        let [highest_m, highest_n] = self.highest();
        let (poloidal, toroidal) = (harmonics(theta, highest_m), harmonics(self.periods * phi, highest_n));
        let mut sum = [0.0; 3];
        for (&(m, n), cubics) in self.modes.iter().zip(&self.cubics[interval * self.modes.len()..]) {
            let ((cos_m, sin_m), (cos_n, sin_n)) = (poloidal[m], toroidal[n.unsigned_abs() as usize]);
            let sin_n = sin_n * f64::from(n.signum());
            let (cosine, sine) = (cos_m * cos_n + sin_m * sin_n, sin_m * cos_n - cos_m * sin_n);
            let [c, s] = cubics.map(|cubic| spline::evaluate(cubic, rho - self.knots[interval]));
            sum[0] += c[0] * cosine + s[0] * sine;
            sum[1] += c[1] * cosine + s[1] * sine;
            sum[2] += m as f64 * (s[0] * cosine - c[0] * sine);
        }
        sum
    }

    /// f and ∂f/∂φ in one plane, where the sums over n are done.
    pub fn in_plane(&self, phi: f64) -> [Self; 2] {
        let width = self.highest()[0] + 1;
        let empty = Self {
            modes: (0..width).map(|m| (m, 0)).collect(),
            periods: 0.0,
            knots: self.knots.clone(),
            cubics: vec![[[0.0; 4]; 2]; width * self.knots.len()],
        };
        let [mut value, mut slope] = [empty.clone(), empty];
        for (mode, &(m, n)) in self.modes.iter().enumerate() {
            let n = self.periods * f64::from(n);
            let (sine, cosine) = (n * phi).sin_cos();
            for interval in 0..self.knots.len() {
                let ([c, s], place) = (self.cubics[interval * self.modes.len() + mode], interval * width + m);
                for power in 0..4 {
                    let turned = [c[power] * cosine - s[power] * sine, c[power] * sine + s[power] * cosine];
                    value.cubics[place][0][power] += turned[0];
                    value.cubics[place][1][power] += turned[1];
                    slope.cubics[place][0][power] -= n * turned[1];
                    slope.cubics[place][1][power] += n * turned[0];
                }
            }
        }
        [value, slope]
    }
}
