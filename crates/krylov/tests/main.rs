//! The solver on matrices with known spectra, and the two kinds of vectors against plain loops.

mod solver;
mod vectors;
