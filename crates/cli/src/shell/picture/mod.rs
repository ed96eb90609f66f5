//! Pictures of plain numbers, as SVG or PNG.

mod axis;
mod canvas;
mod labels;
pub mod scheme;
pub mod strength;

pub use canvas::Canvas;
