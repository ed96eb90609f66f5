//! `header.json`. These types are the format: every name here is stored, and no other type of the crate is.
//! A new field needs a default, and a new meaning needs a new version.

use crate::problem::Settings;
use crate::solution::RunRecord;
use crate::{Level, Parity};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use std::time::Duration;

pub(super) const RESULT: &str = "deuteron shell result";
pub(super) const CHECKPOINT: &str = "deuteron shell checkpoint";
pub(super) const VERSION: u32 = 1;

/// What every version has.
#[derive(Deserialize)]
pub(super) struct Stamp {
    pub format: String,
    pub format_version: u32,
    pub program: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub format: String,
    pub format_version: u32,
    pub program: String,
    pub nucleus: String,
    pub interaction: String,
    pub settings: StoredSettings,
    pub run: StoredRun,
    /// None in a checkpoint.
    pub levels: Vec<StoredLevel>,
    pub vectors: Vec<VectorHeader>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "i32", into = "i32")]
pub(super) struct Sign(pub Parity);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Number {
    F64,
    F32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct VectorHeader {
    pub parity: Sign,
    pub precision: Number,
    /// The class of symmetry, if the vector is folded.
    pub folded: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSettings {
    parity: Option<Sign>,
    two_m: Option<i32>,
    two_j: Option<u32>,
    hw: Option<[u32; 2]>,
    occupy: Vec<Occupation>,
    beta_cm: f64,
    hbar_omega: Option<f64>,
    charges: [f64; 2],
    gl: [f64; 2],
    gs: [f64; 2],
}

#[derive(Serialize, Deserialize)]
struct Occupation {
    orbits: Vec<usize>,
    nucleons: [u32; 2],
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredRun {
    states: usize,
    tolerance: f64,
    device: String,
    converged: bool,
    products: usize,
    products_s: f64,
    lift: Option<f64>,
    had_start: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredLevel {
    energy: f64,
    two_j: u32,
    j_squared: f64,
    parity: Sign,
    residual: f64,
    two_t: Option<u32>,
    t_squared: f64,
    hcm: Option<f64>,
    occupations: Vec<f64>,
    q: Option<f64>,
    mu: Option<f64>,
}

impl From<Sign> for i32 {
    fn from(Sign(parity): Sign) -> Self {
        parity.sign()
    }
}

impl TryFrom<i32> for Sign {
    type Error = &'static str;

    fn try_from(sign: i32) -> Result<Self, Self::Error> {
        let found = [Parity::Positive, Parity::Negative].into_iter().find(|parity| parity.sign() == sign);
        found.map(Self).ok_or("a parity is 1 or -1")
    }
}

impl From<&Settings> for StoredSettings {
    fn from(settings: &Settings) -> Self {
        let Settings {
            parity,
            two_m,
            two_j,
            ref excitations,
            ref occupations,
            beta_cm,
            hbar_omega,
            charges,
            gl,
            gs,
        } = *settings;
        let ends = |range: &RangeInclusive<u32>| [*range.start(), *range.end()];
        let (parity, hw) = (parity.map(Sign), excitations.as_ref().map(ends));
        let occupy = occupations
            .iter()
            .map(|(orbits, range)| Occupation { orbits: orbits.clone(), nucleons: ends(range) });
        Self { parity, two_m, two_j, hw, occupy: occupy.collect(), beta_cm, hbar_omega, charges, gl, gs }
    }
}

impl From<StoredSettings> for Settings {
    fn from(stored: StoredSettings) -> Self {
        let StoredSettings { parity, two_m, two_j, hw, occupy, beta_cm, hbar_omega, charges, gl, gs } =
            stored;
        let range = |[least, most]: [u32; 2]| least..=most;
        let (parity, excitations) = (parity.map(|sign| sign.0), hw.map(range));
        let occupations = occupy.into_iter().map(|bound| (bound.orbits, range(bound.nucleons))).collect();
        Self { parity, two_m, two_j, excitations, occupations, beta_cm, hbar_omega, charges, gl, gs }
    }
}

impl From<RunRecord> for StoredRun {
    fn from(record: RunRecord) -> Self {
        let RunRecord { states, tolerance, device, converged, products, product_time, lift, had_start } =
            record;
        let products_s = product_time.as_secs_f64();
        Self { states, tolerance, device, converged, products, products_s, lift, had_start }
    }
}

impl From<StoredRun> for RunRecord {
    fn from(stored: StoredRun) -> Self {
        let StoredRun { states, tolerance, device, converged, products, products_s, lift, had_start } =
            stored;
        let product_time = Duration::try_from_secs_f64(products_s).unwrap_or_default();
        Self { states, tolerance, device, converged, products, product_time, lift, had_start }
    }
}

impl From<&Level> for StoredLevel {
    fn from(level: &Level) -> Self {
        Self {
            energy: level.energy,
            two_j: level.two_j,
            j_squared: level.j_squared,
            parity: Sign(level.parity),
            residual: level.residual,
            two_t: level.two_t,
            t_squared: level.t_squared,
            hcm: level.centre_of_mass,
            occupations: level.occupations.clone(),
            q: level.quadrupole_moment,
            mu: level.magnetic_moment,
        }
    }
}

impl From<StoredLevel> for Level {
    fn from(stored: StoredLevel) -> Self {
        Self {
            energy: stored.energy,
            two_j: stored.two_j,
            j_squared: stored.j_squared,
            parity: stored.parity.0,
            residual: stored.residual,
            two_t: stored.two_t,
            t_squared: stored.t_squared,
            centre_of_mass: stored.hcm,
            occupations: stored.occupations,
            quadrupole_moment: stored.q,
            magnetic_moment: stored.mu,
        }
    }
}
