//! `header.json`. These types are the format: every name here is stored, and no other type of the crate is.
//! A new field needs a default, and a new meaning needs a new version.

use crate::model::interaction::{FilePart, StoredFiles};
use crate::problem::{Choices, Settings, is_spurious};
use crate::states::solution::{RunRecord, SearchRecord};
use crate::{Level, Origin, Parity, Precision, Problem};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

pub(super) const RESULT: &str = "deuteron shell result";
pub(super) const CHECKPOINT: &str = "deuteron shell checkpoint";
pub(super) const VERSION: u32 = 2;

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
    /// The files that hold its two-body elements, if those are too many to embed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interaction_files: Option<InteractionFiles>,
    pub settings: StoredSettings,
    pub run: StoredRun,
    /// None in a checkpoint.
    pub levels: Vec<StoredLevel>,
    pub vectors: Vec<VectorHeader>,
    /// For each parity that has coupled vectors.
    #[serde(default)]
    pub sides: Vec<Sides>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct InteractionFiles {
    files: Vec<InteractionFile>,
    pair_cut: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct InteractionFile {
    path: String,
    crc32: u32,
    factor: f64,
    kinetic_hbar_omega: Option<f64>,
}

impl From<StoredFiles> for InteractionFiles {
    fn from(StoredFiles { parts, pair_cut }: StoredFiles) -> Self {
        let file = |FilePart { path, checksum, factor, kinetic }| InteractionFile {
            path: path.display().to_string(),
            crc32: checksum,
            factor,
            kinetic_hbar_omega: kinetic,
        };
        Self { files: parts.into_iter().map(file).collect(), pair_cut }
    }
}

impl From<InteractionFiles> for StoredFiles {
    fn from(InteractionFiles { files, pair_cut }: InteractionFiles) -> Self {
        let part = |InteractionFile { path, crc32, factor, kinetic_hbar_omega }| FilePart {
            path: PathBuf::from(path),
            checksum: crc32,
            factor,
            kinetic: kinetic_hbar_omega,
        };
        Self { parts: files.into_iter().map(part).collect(), pair_cut }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Sides {
    pub parity: Sign,
    pub first_orbits: Vec<usize>,
    pub first_are_rows: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredSearch {
    two_j: u32,
    parity: Sign,
    complete_to: Option<f64>,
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
    /// Twice its J, if it is coupled.
    pub two_j: Option<u32>,
    /// In version 1: the class of symmetry of a folded M-scheme vector, which is odd for odd J.
    #[serde(skip_serializing)]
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
    /// Which of those five were given as options. Files without it do not tell.
    given: Option<Vec<String>>,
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
    levels: Option<String>,
    /// Version 1 has it with the vectors alone.
    pub precision: Option<Number>,
    #[serde(default)]
    m_scheme: bool,
    #[serde(default)]
    searches: Vec<StoredSearch>,
    /// In version 1: whether its vectors are those of a start.
    #[serde(skip_serializing)]
    pub had_start: Option<bool>,
    #[serde(default)]
    keep_spurious: bool,
    #[serde(default)]
    spurious: usize,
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
    /// For other readers: it follows from `hcm` and `beta_cm`.
    #[serde(default)]
    spurious: bool,
    occupations: Vec<f64>,
    q: Option<f64>,
    mu: Option<f64>,
}

impl From<Number> for Precision {
    fn from(number: Number) -> Self {
        if number == Number::F32 { Self::Single } else { Self::Double }
    }
}

impl From<Precision> for Number {
    fn from(precision: Precision) -> Self {
        if precision == Precision::Single { Self::F32 } else { Self::F64 }
    }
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

impl From<&Problem> for StoredSettings {
    fn from(problem: &Problem) -> Self {
        let settings = &problem.settings;
        let operators = problem.operator_parameters();
        let ends = |range: &RangeInclusive<u32>| [*range.start(), *range.end()];
        let occupy = settings
            .occupations
            .iter()
            .map(|(orbits, range)| Occupation { orbits: orbits.clone(), nucleons: ends(range) });
        let origins = [
            ("beta_cm", problem.lawson_term().origin),
            ("hbar_omega", operators.hbar_omega.origin),
            ("charges", operators.charges.origin),
            ("gl", operators.gl.origin),
            ("gs", operators.gs.origin),
        ];
        let given = origins.into_iter().filter(|(_, origin)| *origin == Origin::Option);
        Self {
            parity: settings.parity.map(Sign),
            two_m: settings.two_m,
            two_j: settings.two_j,
            hw: settings.excitations.as_ref().map(ends),
            occupy: occupy.collect(),
            beta_cm: problem.beta_cm(),
            hbar_omega: Some(problem.hbar_omega()).filter(|_| operators.hbar_omega.origin != Origin::Default),
            charges: problem.charges(),
            gl: problem.gl(),
            gs: problem.gs(),
            given: Some(given.map(|(name, _)| name.to_owned()).collect()),
        }
    }
}

impl From<StoredSettings> for Settings {
    fn from(stored: StoredSettings) -> Self {
        let StoredSettings { parity, two_m, two_j, hw, occupy, beta_cm, hbar_omega, charges, gl, gs, given } =
            stored;
        let was_given = |name: &str| match &given {
            Some(names) => names.iter().any(|given| given == name),
            // Those releases had no Lawson term by default, and stored ħω only if it was given.
            None => name == "hbar_omega" || name == "beta_cm" && beta_cm != 0.0,
        };
        let range = |[least, most]: [u32; 2]| least..=most;
        Self {
            parity: parity.map(|sign| sign.0),
            two_m,
            two_j,
            excitations: hw.map(range),
            occupations: occupy.into_iter().map(|bound| (bound.orbits, range(bound.nucleons))).collect(),
            given: Choices {
                beta_cm: was_given("beta_cm").then_some(beta_cm),
                hbar_omega: hbar_omega.filter(|_| was_given("hbar_omega")),
                charges: was_given("charges").then_some(charges),
                gl: was_given("gl").then_some(gl),
                gs: was_given("gs").then_some(gs),
            },
            stored: Choices {
                beta_cm: Some(beta_cm),
                hbar_omega,
                charges: Some(charges),
                gl: Some(gl),
                gs: Some(gs),
            },
        }
    }
}

impl From<RunRecord> for StoredRun {
    fn from(record: RunRecord) -> Self {
        Self {
            states: record.states,
            tolerance: record.tolerance,
            device: record.device,
            converged: record.converged,
            products: record.products,
            products_s: record.product_time.as_secs_f64(),
            levels: record.levels.map(|levels| levels.to_string()),
            precision: Some(record.precision.into()),
            m_scheme: record.stores_m_scheme,
            searches: Vec::from_iter(record.searches.into_iter().map(
                |SearchRecord { two_j, parity, complete_to }| StoredSearch {
                    two_j,
                    parity: Sign(parity),
                    complete_to: complete_to.map(|eigenvalue| eigenvalue.min(f64::MAX)),
                },
            )),
            had_start: None,
            keep_spurious: record.keeps_spurious,
            spurious: record.spurious,
        }
    }
}

impl TryFrom<StoredRun> for RunRecord {
    type Error = crate::Error;

    fn try_from(stored: StoredRun) -> crate::Result<Self> {
        Ok(Self {
            states: stored.states,
            tolerance: stored.tolerance,
            device: stored.device,
            converged: stored.converged,
            products: stored.products,
            product_time: Duration::try_from_secs_f64(stored.products_s).unwrap_or_default(),
            levels: stored.levels.map(|levels| levels.parse()).transpose()?,
            precision: stored.precision.map_or(Precision::Double, Into::into),
            stores_m_scheme: stored.m_scheme,
            parts: None,
            searches: Vec::from_iter(stored.searches.into_iter().map(
                |StoredSearch { two_j, parity, complete_to }| SearchRecord {
                    two_j,
                    parity: parity.0,
                    complete_to:
                        complete_to.map(
                            |eigenvalue| {
                                if eigenvalue == f64::MAX { f64::INFINITY } else { eigenvalue }
                            },
                        ),
                },
            )),
            keeps_spurious: stored.keep_spurious,
            spurious: stored.spurious.min(u32::MAX as usize),
        })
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
            spurious: level.spurious,
            occupations: level.occupations.clone(),
            q: level.quadrupole_moment,
            mu: level.magnetic_moment,
        }
    }
}

impl StoredLevel {
    pub fn into_level(self, beta_cm: f64) -> Level {
        Level {
            energy: self.energy,
            two_j: self.two_j,
            j_squared: self.j_squared,
            parity: self.parity.0,
            residual: self.residual,
            two_t: self.two_t,
            t_squared: self.t_squared,
            centre_of_mass: self.hcm,
            spurious: self.hcm.is_some_and(|hcm| is_spurious(beta_cm, hcm)),
            occupations: self.occupations,
            quadrupole_moment: self.q,
            magnetic_moment: self.mu,
        }
    }
}
