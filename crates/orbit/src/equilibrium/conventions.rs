//! From a file's numbers to a field: which header values to trust, the signs, and the wall.

use super::geqdsk::Geqdsk;
use super::{Equilibrium, Tables};
use crate::polygon;
use crate::{Error, Result};
use std::f64::consts::TAU;

/// An index of Sauter and Medvedev, Comput. Phys. Commun. 184 (2013) 293.
#[derive(Clone, Copy)]
pub struct Cocos(u8);

impl Cocos {
    pub fn new(index: u8) -> Result<Self> {
        match index {
            1..=8 | 11..=18 => Ok(Self(index)),
            _ => {
                Err(Error::invalid("cocos", format!("is {index}, but must be from 1 to 8 or from 11 to 18")))
            }
        }
    }

    fn flux_per_radian(self) -> f64 {
        if self.0 > 10 { 1.0 / TAU } else { 1.0 }
    }

    /// σ_RφZ: −1 if the file's φ runs clockwise from above.
    fn handedness(self) -> f64 {
        if self.0 % 2 == 1 { 1.0 } else { -1.0 }
    }

    /// σ_Bp: +1 if a positive current makes the flux rise outwards.
    fn poloidal_sign(self) -> f64 {
        if matches!(self.0 % 10, 1 | 2 | 5 | 6) { 1.0 } else { -1.0 }
    }
}

pub fn interpret(file: Geqdsk, cocos: Option<Cocos>) -> Result<Equilibrium, String> {
    let mut warnings = vec![];
    let [low, high] = file.bounds;
    let wall = polygon::closed(&file.limiter).unwrap_or_else(|| {
        warnings.push(
            "the limiter has fewer than three points, or no area: the grid's edge is the wall".to_owned(),
        );
        vec![low, [high[0], low[1]], high, [low[0], high[1]], low]
    });
    if [&file.bounds[..], &file.boundary, &wall].concat().as_flattened().iter().any(|x| x.abs() > 1e4) {
        return Err("the grid, the boundary or the limiter reaches beyond 10 km".to_owned());
    }
    if file.psi.iter().chain(&file.f).chain(file.fluxes.as_flattened()).any(|x| x.abs() > 1e12) {
        return Err("the flux or F exceeds 1e12".to_owned());
    }
    let (unit, handedness) = cocos.map_or((1.0, 1.0), |cocos| (cocos.flux_per_radian(), cocos.handedness()));
    let unscaled = Equilibrium::new(Tables {
        nodes: file.nodes,
        bounds: file.bounds,
        psi: file.psi.iter().map(|psi| unit * psi).collect(),
        psi_axis: 0.0,
        psi_boundary: 1.0,
        sign: 1.0,
        f: file.f.iter().map(|f| handedness * f).collect(),
        axis: low,
        boundary: polygon::closed(&file.boundary).unwrap_or_default(),
        wall,
    });
    let axis = file.axes.into_iter().find(|&axis| unscaled.is_on_grid(axis));
    let axis =
        axis.ok_or_else(|| format!("the magnetic axis is outside the grid, {}", unscaled.describe_grid()))?;
    let copies = file.fluxes.map(|copy| copy.map(|psi| unit * psi));
    let [psi_axis, psi_boundary] = end_fluxes(&unscaled, axis, copies, &mut warnings)?;

    let rise = (psi_boundary - psi_axis).signum();
    let sign = match cocos {
        Some(cocos) => {
            if rise * file.current * cocos.poloidal_sign() < 0.0 {
                warnings.push(format!(
                    "the signs of the file's flux and current contradict COCOS {}, which is used all the same",
                    cocos.0
                ));
            }
            -handedness * cocos.poloidal_sign()
        }
        None if file.current == 0.0 => {
            return Err(
                "the header's current is 0, so the poloidal field's sign is unknown: give `cocos`".to_owned()
            );
        }
        None => -file.current.signum() * rise,
    };
    let mut equilibrium = Equilibrium::new(Tables { psi_axis, psi_boundary, sign, axis, ..unscaled.tables });
    if equilibrium.boundary().is_empty() {
        equilibrium.tables.boundary = equilibrium.traced_boundary();
    }
    if file.current != 0.0 {
        warnings.extend(doubt_about_current(equilibrium.enclosed_current() / file.current.abs()));
    }
    if !polygon::contains(equilibrium.wall(), axis) {
        warnings.push("the magnetic axis is outside the limiter".to_owned());
    }
    Ok(Equilibrium { digest: file.digest, warnings, ..equilibrium })
}

/// Of the header's two copies of the flux on the axis and the boundary, the one that the grid bears out.
fn end_fluxes(
    unscaled: &Equilibrium,
    axis: polygon::Point,
    [first, second]: [[f64; 2]; 2],
    warnings: &mut Vec<String>,
) -> Result<[f64; 2], String> {
    let on_axis = unscaled.extended(axis).psi;
    let mut on_boundary: Vec<f64> =
        unscaled.boundary().iter().flat_map(|&at| unscaled.at(at)).map(|at| at.psi).collect();
    on_boundary.sort_by(f64::total_cmp);
    let median = on_boundary.get(on_boundary.len() / 2);
    let misfit = |&[axis, boundary]: &[f64; 2]| {
        ((axis - on_axis).abs() + median.map_or(0.0, |median| (boundary - median).abs()))
            / (boundary - axis).abs()
    };
    let candidates =
        [first, second, [first[1], first[0]]].into_iter().filter(|pair| (pair[1] - pair[0]).abs() > 1e-30);
    let best = candidates.min_by(|a, b| misfit(a).total_cmp(&misfit(b)));
    let best = best.ok_or("the header gives the same flux on the axis and on the boundary")?;
    if misfit(&best) > 0.05 {
        warnings.push(format!(
            "the header's flux on the axis and the boundary differs from the grid's by {:.0}% of its range, so \
             psi_N is doubtful",
            100.0 * misfit(&best)
        ));
    }
    Ok(best)
}

fn doubt_about_current(ratio: f64) -> Option<String> {
    let is_near = |factor: f64| (0.5..1.5).contains(&(ratio / factor));
    let advice = if is_near(TAU) {
        "about 2π: the flux seems to be in Wb, not Wb/rad, so give a COCOS index (`cocos`) from 11 to 18"
    } else if is_near(1.0 / TAU) {
        "about 1/2π: the flux seems to be in Wb/rad already, so give a COCOS index (`cocos`) from 1 to 8, or none"
    } else if (0.8..1.25).contains(&ratio) {
        return None;
    } else {
        "so distrust the field near the edge"
    };
    Some(format!("Ampère's law around the boundary gives {ratio:.3} times the header's current, {advice}"))
}
