//! Fast ions in tokamaks and stellarators, on GPUs and CPUs.
//!
//! A [`Case`] holds the settings. A [`Problem`] is a case that has been checked, with its [`Equilibrium`] and
//! markers read. A [`Run`] follows them on a device, and gives an [`Outcome`], which can be stored as HDF5.
//! docs/orbits.md lists the keys of a case, and docs/orbit-method.md has the equations.
//!
//! ```
//! use deuteron_orbit::{Case, End, Problem, Run};
//!
//! let case = Case::from_toml(
//!     r#"
//!     model = "guiding-centre"
//!     tokamak = { major_radius_m = 1.7, minor_radius_m = 0.5, elongation = 1.5, field_T = 2, q_axis = 1.5 }
//!     markers = { mass_amu = 2.0135532, charge_e = 1 }
//!     end = { time_s = 1e-4 }
//!     "#,
//! )?;
//! let columns = [("R_m", &[1.9][..]), ("Z_m", &[0.0]), ("energy_eV", &[8e4]), ("pitch", &[0.2])];
//! let outcome = Run::new(&Problem::with_markers(&case, &columns)?).follow()?;
//! let marker = &outcome.end_states[0];
//! assert_eq!(marker.end, End::Time);
//! assert!((marker.last.energy_ev - 8e4).abs() < 1.0);
//! # Ok::<(), deuteron_orbit::Error>(())
//! ```

mod case;
mod error;
mod field;
mod files;
mod hdf5;
mod markers;
mod numerics;
mod outcome;
mod plasma;
mod problem;
mod progress;
mod run;
mod survey;
mod tables;
mod wall;

pub use case::quantity::Quantity;
pub use case::{Case, Model};
pub use deuteron_runtime::{Device, DeviceName, ErrorKind, Ranks};
pub use error::{Error, Result};
pub use field::GridError;
pub use field::equilibrium::{Equilibrium, FieldPoint};
pub use field::sources::tabulated::write_field;
#[doc(hidden)]
pub use files::STORES;
pub use outcome::columns::{Column, Columns};
pub use outcome::event::{Event, Progress};
pub use outcome::moments::{Moment, Moments};
pub use outcome::triangles::{LoadMap, TriangleLoad, TriangleLoads};
pub use outcome::{
    Distribution, End, EndState, Heating, Outcome, State, Summary, Timing, Trace, Units, WallLoads,
};
pub use problem::Problem;
pub use run::Run;
pub use survey::poincare::{FieldLine, Poincare, PoincareOptions};
pub use survey::profiles::Profiles;
pub use survey::{FieldOptions, FieldSample, MagneticField};
