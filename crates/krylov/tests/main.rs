//! The solvers on matrices with known spectra and solutions, and the two kinds of vectors against plain loops.

mod linear;
mod solver;
mod vectors;
