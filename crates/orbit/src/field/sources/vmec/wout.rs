//! VMEC's `wout` files. R and Z lie on the full grid s = j/(ns − 1), and B on the half grid between.

use super::Vmec;
use super::series::Series;
use crate::field::sources::arrays::Arrays;
use crate::field::sources::tabulated::MOST_PERIODS;
use crate::numerics::polygon::FURTHEST_M;
use crate::{Error, Result};
use deuteron_support::memory;

const SURFACES: std::ops::RangeInclusive<usize> = 5..=2049;
const MOST_MODES: usize = 10_000;
const HIGHEST_HARMONIC: f64 = 200.0;
/// Surfaces times modes.
const MOST_COEFFICIENTS: usize = 4_000_000;
/// Tolerances are often set out of reach, and a force residual below this is as good as any.
const SMALL_RESIDUAL: f64 = 1e-10;

/// What the modes of a quantity do on the axis.
#[derive(Clone, Copy, PartialEq)]
enum Radial {
    /// The file has them.
    Full,
    /// Only m = 0 remains.
    HalfScalar,
    /// Every even m may remain, since B^θ multiplies a vector that vanishes there.
    HalfPoloidal,
}

struct Reader<'a, 'b> {
    arrays: &'a mut Arrays<'b>,
    surfaces: usize,
    periods: u32,
    is_symmetric: bool,
}

impl Reader<'_, '_> {
    fn modes(&mut self, suffix: &str) -> Result<Vec<(usize, i32)>> {
        let most = MOST_MODES.min(MOST_COEFFICIENTS / self.surfaces);
        let count = self.arrays.count(&format!("mnmax{suffix}"), 1..=most)?;
        let poloidal = self.arrays.read(&format!("xm{suffix}"), &[count])?;
        let toroidal = self.arrays.read(&format!("xn{suffix}"), &[count])?;
        let mode = |(m, n): (f64, f64)| {
            let n = n / f64::from(self.periods);
            let is_valid = m >= 0.0 && [m, n].iter().all(|k| k.fract() == 0.0 && k.abs() <= HIGHEST_HARMONIC);
            is_valid.then_some((m as usize, n as i32))
        };
        poloidal.into_iter().zip(toroidal).map(mode).collect::<Option<_>>().ok_or_else(|| {
            let reason = format!(
                "`xm{suffix}`, and `xn{suffix}` over `nfp`, must be whole numbers up to {HIGHEST_HARMONIC}"
            );
            self.arrays.error(reason)
        })
    }

    /// The array `STEMmnc` has the cosines and `STEMmns` the sines. With symmetry only part `kept` is there.
    fn series(&mut self, stem: &str, kept: usize, modes: &[(usize, i32)], radial: Radial) -> Result<Series> {
        let (surfaces, mut parts) = (self.surfaces, vec![]);
        // Each of the two parts has a value and a cubic.
        memory::check(80 * (surfaces * modes.len()) as u128)
            .map_err(Error::too_large("the VMEC equilibrium".to_owned()))?;
        for (part, suffix) in ["mnc", "mns"].into_iter().enumerate() {
            parts.push(match self.is_symmetric && part != kept {
                true => vec![0.0; surfaces * modes.len()],
                false => self.arrays.read(&format!("{stem}{suffix}"), &[surfaces, modes.len()])?,
            });
        }
        let offset = if radial == Radial::Full { 0.0 } else { 0.5 };
        let radius = |row: usize| ((row as f64 - offset).max(0.0) / (surfaces - 1) as f64).sqrt();
        let values = |mode: usize, part: usize| {
            let mut values: Vec<f64> = parts[part][mode..].iter().step_by(modes.len()).copied().collect();
            values[0] = match (modes[mode].0, radial) {
                (0, Radial::Full) => values[0],
                (m, _) if m == 0 || m % 2 == 0 && radial == Radial::HalfPoloidal => {
                    1.5 * values[1] - 0.5 * values[2]
                }
                _ => 0.0,
            };
            values
        };
        Ok(Series::new(modes.to_vec(), self.periods, &(0..surfaces).map(radius).collect::<Vec<_>>(), values))
    }
}

impl Vmec {
    /// With LFULL3D1OUT, VMEC writes the flag of success even when its iterations run out.
    pub(in crate::field::sources) fn doubt(arrays: &Arrays) -> Option<String> {
        let tolerance = arrays.remark("ftolv")?;
        let residual =
            ["fsqr", "fsqz", "fsql"].into_iter().filter_map(|name| arrays.remark(name)).reduce(f64::max)?;
        (residual > tolerance.max(SMALL_RESIDUAL)).then(|| {
            format!("VMEC did not converge: its force residual is {residual:.1e}, and its tolerance {tolerance:.1e}")
        })
    }

    pub(in crate::field::sources) fn read(arrays: &mut Arrays) -> Result<Self> {
        // 11 is the second of VMEC's two ways to say that it converged.
        if let Some(flag) = arrays.number("ier_flag").ok().filter(|&flag| flag != 0.0 && flag != 11.0) {
            return Err(arrays.error(format!("VMEC did not converge: the file's `ier_flag` is {flag}")));
        }
        let surfaces = arrays.count("ns", SURFACES)?;
        let periods = arrays.count("nfp", 1..=MOST_PERIODS)? as u32;
        let is_symmetric = arrays.number("lasym__logical__")? == 0.0;
        let iota = crate::numerics::spline::curve(&arrays.read("iotas", &[surfaces])?[1..]);
        let fluxes = arrays.read("phi", &[surfaces])?;
        let toroidal_flux = fluxes[surfaces - 1];
        let is_uneven = |(row, flux): (usize, &f64)| {
            (flux - toroidal_flux * row as f64 / (surfaces - 1) as f64).abs() > 1e-3 * toroidal_flux.abs()
        };
        if fluxes.iter().enumerate().any(is_uneven) {
            return Err(arrays.error(
                "the surfaces are not at equal steps of the toroidal flux `phi`: run VMEC without LRFP and APHI",
            ));
        }
        let mut reader = Reader { arrays, surfaces, periods, is_symmetric };
        let (modes, nyquist) = (reader.modes("")?, reader.modes("_nyq")?);
        let mut vmec = Self {
            r: reader.series("r", 0, &modes, Radial::Full)?,
            z: reader.series("z", 1, &modes, Radial::Full)?,
            b_theta: reader.series("bsupu", 0, &nyquist, Radial::HalfPoloidal)?,
            b_phi: reader.series("bsupv", 0, &nyquist, Radial::HalfScalar)?,
            periods,
            is_symmetric,
            iota,
            toroidal_flux,
            minor_radius: 0.0,
        };
        vmec.minor_radius = vmec.find_minor_radius();
        let edge = vmec.surface(1.0, [32, 8]);
        let is_sound =
            edge.iter().all(|([r, _, z], _)| (1e-6..FURTHEST_M).contains(r) && z.abs() < FURTHEST_M);
        if !is_sound || vmec.minor_radius < 1e-6 {
            return Err(
                arrays.error("the last surface is no torus: it encloses nothing, or reaches R = 0 or 10 km")
            );
        }
        Ok(vmec)
    }
}
