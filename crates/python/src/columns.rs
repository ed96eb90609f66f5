//! Lists of records as dicts of arrays.

/// `columns!(py, rows, row => { "name": value of the row, … })` is a dict with a NumPy array for each name.
macro_rules! columns {
    ($py:expr, $rows:expr, $row:pat => { $($name:literal: $value:expr),+ $(,)? }) => {{
        let table = pyo3::types::PyDict::new($py);
        $(
            #[allow(unused_variables, reason = "a column need not use the whole row")]
            let column = numpy::PyArray1::from_iter($py, $rows.iter().map(|$row| $value));
            pyo3::types::PyDictMethods::set_item(&table, $name, column)?;
        )+
        table
    }};
}
pub(crate) use columns;

/// NaN stands for what is undefined.
pub fn or_nan(value: Option<f64>) -> f64 {
    value.unwrap_or(f64::NAN)
}
