//! Results in named columns, as JSON, CSV, NumPy and Python all show them.

use ndarray_npy::npy::header::{Header, Layout};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use std::io::{self, Write};

/// JSON has these in one list, `orbits`, without any that are 0.
const ORBIT_COLUMNS: [&str; 4] = ["orbit_a", "orbit_b", "orbit_c", "orbit_d"];

/// One value of a [`Table`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    /// A number that is undefined, or was not computed: null in JSON, empty in CSV and NaN in Python.
    Missing,
    /// Yes or no.
    Flag(bool),
    /// An index, a count or a doubled spin.
    Integer(i64),
    /// Any other number.
    Number(f64),
    /// A name.
    Text(String),
}

macro_rules! cells_from {
    ($($source:ty: $value:ident => $cell:expr),+) => {$(
        impl From<$source> for Cell {
            fn from($value: $source) -> Self {
                $cell
            }
        }
    )+};
}
cells_from!(
    bool: flag => Self::Flag(flag),
    i32: number => Self::Integer(number.into()),
    u32: number => Self::Integer(number.into()),
    usize: index => Self::Integer(index as i64),
    f64: number => Self::Number(number),
    String: text => Self::Text(text)
);

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

/// A row, from values that convert to cells.
macro_rules! cells {
    ($($value:expr),+ $(,)?) => { vec![$($crate::Cell::from($value)),+] };
}
pub(super) use cells;

/// What a column holds. It does not depend on the rows, of which there may be none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    /// Yes or no.
    Flags,
    /// Whole numbers, none of them missing.
    Integers,
    /// Any numbers.
    Numbers,
    /// Names.
    Texts,
}

impl ColumnKind {
    /// That of the column with this name.
    pub fn of(name: &str) -> Self {
        match name {
            "spurious" | "measured" | "converged" => Self::Flags,
            "state" | "to_state" | "lighter_state" | "two_j" | "to_two_j" | "parity" | "to_parity"
            | "rank" | "orbit" | "to_orbit" | "transitions" | "j" | "j_ab" | "j_cd" | "mass" | "n"
            | "dimension" | "nmax" | "order" => Self::Integers,
            _ if ORBIT_COLUMNS.contains(&name) => Self::Integers,
            "op" | "orbit_name" | "result" | "nucleus" | "multipoles" | "correlation" | "partition" => {
                Self::Texts
            }
            _ => Self::Numbers,
        }
    }
}

/// One whole column of a [`Table`], with each text as a `T`.
#[derive(Clone, Debug, PartialEq)]
pub enum Column<T> {
    /// Yes or no.
    Flags(Vec<bool>),
    /// Whole numbers.
    Integers(Vec<i64>),
    /// Any numbers. A missing one is NaN.
    Numbers(Vec<f64>),
    /// Names.
    Texts(Vec<T>),
}

/// Rows that are made as they are read, so that a long table is never held whole. It serialises as a list of objects.
pub struct Table<'a> {
    columns: Vec<String>,
    rows: usize,
    row: Box<dyn Fn(usize) -> Vec<Cell> + Send + Sync + 'a>,
}

impl<'a> Table<'a> {
    /// The names of the columns are separated by blanks.
    pub(super) fn new(
        columns: &str,
        rows: usize,
        row: impl Fn(usize) -> Vec<Cell> + Send + Sync + 'a,
    ) -> Self {
        Self { columns: columns.split_whitespace().map(str::to_owned).collect(), rows, row: Box::new(row) }
    }

    /// The names of its columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Each has a cell for every column.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Vec<Cell>> + Clone {
        (0..self.rows).map(|index| (self.row)(index))
    }

    /// Its values, in the order of [`columns`](Self::columns). Each text goes through `keep`.
    pub fn to_columns<T>(&self, mut keep: impl FnMut(String) -> T) -> Vec<Column<T>> {
        let empty = |name: &String| match ColumnKind::of(name) {
            ColumnKind::Flags => Column::Flags(vec![]),
            ColumnKind::Integers => Column::Integers(vec![]),
            ColumnKind::Numbers => Column::Numbers(vec![]),
            ColumnKind::Texts => Column::Texts(vec![]),
        };
        let mut columns: Vec<Column<T>> = self.columns.iter().map(empty).collect();
        for row in self.rows() {
            for (column, cell) in columns.iter_mut().zip(row) {
                match (column, cell) {
                    (Column::Flags(flags), Cell::Flag(flag)) => flags.push(flag),
                    (Column::Integers(integers), Cell::Integer(integer)) => integers.push(integer),
                    (Column::Numbers(numbers), Cell::Number(number)) => numbers.push(number),
                    (Column::Numbers(numbers), Cell::Integer(integer)) => numbers.push(integer as f64),
                    (Column::Numbers(numbers), Cell::Missing) => numbers.push(f64::NAN),
                    (Column::Texts(texts), Cell::Text(text)) => texts.push(keep(text)),
                    (_, cell) => unreachable!("{cell:?} is in a column of another type"),
                }
            }
        }
        columns
    }

    /// Numbers keep every digit.
    pub fn write_csv(&self, file: &mut dyn io::Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(file);
        writer.write_record(&self.columns)?;
        for row in self.rows() {
            for cell in row {
                writer.write_field(match cell {
                    Cell::Missing => String::new(),
                    Cell::Number(number) if !number.is_finite() => String::new(),
                    // A spreadsheet would run such text as a formula. The apostrophe is its mark for text.
                    Cell::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
                        format!("'{text}")
                    }
                    Cell::Text(text) => text,
                    other => serde_json::to_string(&other)?,
                })?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
        writer.flush()
    }

    /// Writes one structured array as a NumPy `.npy` file. A missing number is NaN.
    pub fn write_npy(&self, file: &mut dyn io::Write) -> io::Result<()> {
        let kinds: Vec<ColumnKind> = self.columns.iter().map(|name| ColumnKind::of(name)).collect();
        let mut widths = vec![1; kinds.len()];
        for row in self.rows() {
            for (width, cell) in widths.iter_mut().zip(row) {
                if let Cell::Text(text) = cell {
                    *width = text.chars().count().max(*width);
                }
            }
        }
        let field = |((name, kind), width): ((&String, &ColumnKind), &usize)| match kind {
            ColumnKind::Flags => format!("('{name}', '|b1'),"),
            ColumnKind::Integers => format!("('{name}', '<i8'),"),
            ColumnKind::Numbers => format!("('{name}', '<f8'),"),
            ColumnKind::Texts => format!("('{name}', '<U{width}'),"),
        };
        let fields: String = self.columns.iter().zip(&kinds).zip(&widths).map(field).collect();
        let type_descriptor = format!("[{fields}]").parse().map_err(io::Error::other)?;
        let mut file = io::BufWriter::new(file);
        Header { type_descriptor, layout: Layout::Standard, shape: vec![self.rows] }
            .write(&mut file)
            .map_err(io::Error::other)?;
        for row in self.rows() {
            for ((cell, kind), &width) in row.into_iter().zip(&kinds).zip(&widths) {
                match (cell, kind) {
                    (Cell::Flag(flag), _) => file.write_all(&[flag.into()]),
                    (Cell::Integer(integer), ColumnKind::Integers) => file.write_all(&integer.to_le_bytes()),
                    (Cell::Integer(integer), _) => file.write_all(&(integer as f64).to_le_bytes()),
                    (Cell::Number(number), _) => file.write_all(&number.to_le_bytes()),
                    (Cell::Missing, _) => file.write_all(&f64::NAN.to_le_bytes()),
                    (Cell::Text(text), _) => (text.chars().chain(std::iter::repeat('\0')).take(width))
                        .try_for_each(|letter| file.write_all(&u32::from(letter).to_le_bytes())),
                }?;
            }
        }
        file.flush()
    }
}

impl Serialize for Table<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows().map(|cells| Object { columns: &self.columns, cells }))
    }
}

struct Object<'a> {
    columns: &'a [String],
    cells: Vec<Cell>,
}

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = || self.columns.iter().map(String::as_str).zip(&self.cells);
        let mut object = serializer.serialize_map(None)?;
        for (name, cell) in fields() {
            if name == ORBIT_COLUMNS[0] {
                let orbits = fields()
                    .filter(|(name, cell)| ORBIT_COLUMNS.contains(name) && **cell != Cell::Integer(0));
                object.serialize_entry("orbits", &Vec::from_iter(orbits.map(|(_, cell)| cell)))?;
            } else if !ORBIT_COLUMNS.contains(&name) {
                object.serialize_entry(name, cell)?;
            }
        }
        object.end()
    }
}
