//! A case as the user wrote it. `Problem` checks it.

use crate::error::shown;
use crate::{Error, Quantity, Result, text};
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer, Serialize};
use std::path::{Path, PathBuf};

/// The settings of a run, with the keys of docs/orbits.md. Any serde format can supply them.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub(crate) equilibrium: Option<PathBuf>,
    pub(crate) cocos: Option<u8>,
    #[serde(deserialize_with = "model_in_any_case")]
    pub(crate) model: Model,
    pub(crate) step_s: f64,
    #[serde(default)]
    pub(crate) seed: u64,
    pub(crate) tokamak: Option<Tokamak>,
    pub(crate) ripple: Option<Ripple>,
    pub(crate) markers: Markers,
    pub(crate) plasma: Option<Plasma>,
    pub(crate) end: End,
    pub(crate) distribution: Option<Distribution>,
    #[serde(default)]
    pub(crate) traces: Traces,
    #[serde(default)]
    pub(crate) output: Output,
}

impl Case {
    /// Reads a TOML file. Relative paths in it start at its folder.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut case = Self::parse(&text::read(path, 16)?, path)?;
        for file in [&mut case.equilibrium, &mut case.markers.file].into_iter().flatten() {
            *file = path.parent().unwrap_or(path).join(&*file);
        }
        Ok(case)
    }

    /// Parses TOML. Relative paths in it start at the working folder.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::parse(text, Path::new("the case"))
    }

    /// A neutral beam that slows down in an analytic tokamak. It takes a few seconds on one core.
    pub fn built_in() -> Self {
        Self::from_toml(include_str!("built_in.toml")).expect("a test parses it")
    }

    /// The case as TOML.
    pub fn to_toml(&self) -> String {
        // TOML has no way to write a path that is not Unicode.
        let mut case = self.clone();
        for file in [&mut case.equilibrium, &mut case.markers.file].into_iter().flatten() {
            *file = file.to_string_lossy().into_owned().into();
        }
        toml::to_string(&case).unwrap_or_else(|error| format!("# {error}\n"))
    }

    /// Without what may differ between a run and its resumption: where the files are, and the traces.
    pub(crate) fn essence(&self) -> Self {
        let markers = Markers { file: None, ..self.markers.clone() };
        Self { equilibrium: None, markers, traces: Traces::default(), ..self.clone() }
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        toml::from_str(text).map_err(|error| {
            let start = error.span().filter(|span| span.end > 0).map(|span| span.start);
            let line = start.map(|start| text.bytes().take(start).filter(|&byte| byte == b'\n').count());
            let quoted = line.and_then(|line| text.lines().nth(line)).map(|line| text::excerpt(line.trim()));
            let place = quoted.map_or(String::new(), |quoted| format!("at {quoted}: "));
            let advice = start.and_then(|start| advice_on_number(text, start));
            Error::file(
                path,
                line.map(|line| line + 1),
                place + advice.as_deref().unwrap_or(error.message().trim()),
            )
        })
    }
}

/// If the word at `place` is a number that TOML forbids, as 1d-8, 5.e19 and .5 are.
fn advice_on_number(text: &str, place: usize) -> Option<String> {
    let is_in_word = |c: char| c.is_alphanumeric() || "+-−._".contains(c);
    let start = text.get(..place)?.trim_end_matches(is_in_word).len();
    let word = text[start..].split(|c| !is_in_word(c)).next()?;
    let value = text::number(word).filter(|_| word.parse::<toml::Value>().is_err())?;
    Some(format!("TOML does not allow the number {}: write {}", text::excerpt(word), shown(value)))
}

fn model_in_any_case<'de, D: Deserializer<'de>>(from: D) -> Result<Model, D::Error> {
    Model::deserialize(String::deserialize(from)?.to_lowercase().into_deserializer())
}

fn quantity_in_any_case<'de, D: Deserializer<'de>>(from: D) -> Result<Quantity, D::Error> {
    let name = String::deserialize(from)?;
    let known = Quantity::ALL.iter().find(|known| known.name().eq_ignore_ascii_case(&name));
    known.map_or_else(|| Quantity::deserialize(name.into_deserializer()), |&known| Ok(known))
}

/// The equations of motion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Model {
    /// The particle itself, with Boris's method.
    #[serde(alias = "full_orbit")]
    FullOrbit,
    /// Its guiding centre, with the Runge–Kutta method of fourth order.
    #[serde(alias = "guiding-center", alias = "guiding_centre", alias = "guiding_center")]
    GuidingCentre,
}

impl Model {
    /// Its name in a case.
    pub fn name(self) -> &'static str {
        match self {
            Self::FullOrbit => "full-orbit",
            Self::GuidingCentre => "guiding-centre",
        }
    }
}

/// A whole number, which may be written as 1e7.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "f64")]
pub struct Count(pub u64);

impl TryFrom<f64> for Count {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        let is_count = value.fract() == 0.0 && (0.0..=1e15).contains(&value);
        is_count.then_some(Self(value as u64)).ok_or("expected a whole number from 0 to 1e15")
    }
}

macro_rules! tables {
    ($($table:item)+) => {$(
        #[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
        #[serde(deny_unknown_fields)]
        $table
    )+};
}

tables! {
    pub struct Tokamak {
        pub major_radius_m: f64,
        pub minor_radius_m: f64,
        pub elongation: f64,
        #[serde(rename = "field_T")]
        pub field_t: f64,
        pub q_axis: f64,
    }

    pub struct Ripple {
        pub coils: Count,
        pub amplitude: f64,
        #[serde(rename = "R_m")]
        pub r_m: Option<f64>,
    }

    pub struct Markers {
        pub file: Option<PathBuf>,
        pub mass_amu: Option<f64>,
        pub charge_e: Option<f64>,
        pub alphas: Option<Alphas>,
        pub beam: Option<Beam>,
        pub uniform: Option<Uniform>,
    }

    pub struct Alphas {
        pub count: Count,
    }

    pub struct Beam {
        pub count: Count,
        #[serde(rename = "energy_eV")]
        pub energy_ev: f64,
        #[serde(rename = "tangency_R_m")]
        pub tangency_r_m: f64,
        #[serde(rename = "Z_m")]
        pub z_m: Option<f64>,
        #[serde(rename = "power_W")]
        pub power_w: Option<f64>,
        pub cross_section_m2: Option<f64>,
    }

    pub struct Uniform {
        pub count: Count,
        #[serde(rename = "energy_eV")]
        pub energy_ev: f64,
        #[serde(rename = "psi_N_below")]
        pub psi_n_below: Option<f64>,
    }

    pub struct Plasma {
        pub electron_density_m3: Profile,
        #[serde(rename = "electron_temperature_eV")]
        pub electron_temperature_ev: Profile,
        #[serde(rename = "ion_temperature_eV")]
        pub ion_temperature_ev: Profile,
        pub ions: Vec<Ion>,
    }

    pub struct Ion {
        pub mass_amu: f64,
        pub charge_e: f64,
        pub density_m3: Profile,
        #[serde(rename = "temperature_eV")]
        pub temperature_ev: Option<Profile>,
    }

    #[serde(
        untagged,
        expecting = "expected a number, a list of values at equal steps of psi_N from 0 to 1, or \
                     { psi_N = [...], values = [...] }"
    )]
    pub enum Profile {
        Flat(f64),
        Even(Vec<f64>),
        Points {
            #[serde(rename = "psi_N")]
            psi_n: Vec<f64>,
            values: Vec<f64>,
        },
    }

    pub struct End {
        pub time_s: f64,
        #[serde(rename = "energy_below_eV")]
        pub energy_below_ev: Option<f64>,
    }

    pub struct Distribution {
        pub axes: Vec<Axis>,
    }

    pub struct Axis {
        #[serde(deserialize_with = "quantity_in_any_case")]
        pub name: Quantity,
        pub min: Option<f64>,
        pub max: Option<f64>,
        pub bins: Option<Count>,
        pub logarithmic: Option<bool>,
        pub edges: Option<Vec<f64>>,
    }

    #[derive(Default)]
    pub struct Traces {
        pub ids: Option<Vec<u64>>,
        pub interval_s: Option<f64>,
        pub points: Option<Count>,
    }

    #[derive(Default)]
    pub struct Output {
        pub end_states: Option<Count>,
    }
}
