//! Pictures of plain numbers, as SVG or PNG.

pub mod chain;
pub mod convergence;
mod labels;
pub mod scheme;
pub mod statistics;
pub mod strength;

pub use crate::picture::canvas::Canvas;
