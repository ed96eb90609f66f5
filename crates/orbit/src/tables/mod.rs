//! Tables in users' text files: their lines, numbers and column names.

pub mod lines;
pub mod names;
pub mod numbers;
