//! Drawing, as SVG or PNG.

pub mod axis;
pub mod canvas;
