//! Rows of results: as JSON objects, as CSV and as aligned text.

use serde_json::Value;
use std::io;

pub struct Table {
    keys: Vec<String>,
    /// One value for each key.
    rows: Vec<Vec<Value>>,
}

impl Table {
    /// The keys are separated by blanks.
    pub fn new(keys: &str, rows: impl Iterator<Item = Vec<Value>>) -> Self {
        Self { keys: keys.split_whitespace().map(str::to_owned).collect(), rows: rows.collect() }
    }

    pub fn into_objects(self) -> Value {
        let object = |row| Value::Object(self.keys.iter().cloned().zip(row).collect());
        self.rows.into_iter().map(object).collect()
    }

    /// Numbers keep every digit, and null is an empty cell.
    pub fn write_csv(&self, file: impl io::Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(file);
        writer.write_record(&self.keys)?;
        for row in &self.rows {
            writer.write_record(row.iter().map(|value| match value {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                other => other.to_string(),
            }))?;
        }
        writer.flush()
    }
}

/// Columns aligned to the right, under titles that are separated by `|`.
pub fn aligned(titles: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<String>> =
        [titles.split('|').map(str::to_owned).collect()].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<String> =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:>width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
