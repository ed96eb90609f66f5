//! Tests that compare the engines, which are private.

mod division;
mod products;
