//! Iterative eigensolver.
