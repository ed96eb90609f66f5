//! What is stored and exported: results, checkpoints, strength functions, tables and summaries.

mod decay_rows;
mod kshell_logs;
mod kshell_summary;
mod no_core_rows;
mod operator_rows;
mod rows;
pub(crate) mod stored;
mod strength;
mod strength_request;
mod structure_rows;
mod summary;
mod table;

pub use strength::{ExcitationZero, StrengthFile, StrengthLine};
pub use strength_request::{Named, StrengthReport, StrengthRequest};
pub use summary::Summary;
pub use table::{Cell, Column, ColumnKind, Table};
