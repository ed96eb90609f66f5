//! The entries of a Matrix Market file. Nothing is allocated on the header's word: only for lines that exist.

use super::header::Header;
use super::text::{Text, data_lines, fields, first_fields, whole};
use super::{Field, MatrixFile, Symmetry};
use crate::{Result, memory};
use deuteron_support::text::real;
use rayon::prelude::*;
use std::collections::HashSet;

/// The text that one task parses.
const CHUNK_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Entries {
    places: Vec<[u32; 2]>,
    parts: Vec<f64>,
}

pub(super) fn parse(text: &Text<'_>) -> Result<MatrixFile> {
    let (header, size_line) = Header::parse(text)?;
    let body = text.after(size_line);
    // A line's entry is held twice while the chunks are joined.
    let line_end = text.line_end() as u8;
    let lines = body.bytes().filter(|&byte| byte == line_end).count() as u128;
    let words = header.field.parts() + usize::from(!header.is_dense);
    memory::check("the file's entries", 2 * 8 * words as u128 * lines)?;
    let mut all = Entries::default();
    for chunk in chunks(body).into_par_iter().map(|chunk| Entries::parse(&header, chunk)).collect::<Vec<_>>()
    {
        let chunk = chunk.map_err(|(line, reason)| text.error_at(line, reason))?;
        all.places.extend(chunk.places);
        all.parts.extend(chunk.parts);
    }

    let (line_of, promised) = (|entry| data_lines(body).nth(entry).unwrap_or(size_line), header.count);
    let found = (all.parts.len() / header.field.parts()) as u64;
    if found != promised {
        let line = if found > promised { line_of(promised as usize) } else { size_line };
        return Err(text
            .error_at(line, format!("the header promises {promised} entries, but the file holds {found}")));
    }
    if let Some(entry) = mirrored_twice(&header, &all.places) {
        let reason = format!(
            "a {} file lists one triangle, but this entry's mirror image is listed too; declare it general",
            header.symmetry
        );
        return Err(text.error_at(line_of(entry), reason));
    }
    Ok(MatrixFile { header, places: all.places, parts: all.parts, is_vector: false })
}

/// Runs of whole lines.
fn chunks(mut rest: &str) -> Vec<&str> {
    let mut chunks = vec![];
    while !rest.is_empty() {
        let line_end = rest.bytes().skip(CHUNK_BYTES).position(|byte| byte == b'\n');
        let (chunk, after) = rest.split_at(line_end.map_or(rest.len(), |end| CHUNK_BYTES + end));
        chunks.push(chunk);
        rest = after;
    }
    chunks
}

/// An entry below the diagonal whose mirror image is listed too. Expanding both would double them.
fn mirrored_twice(header: &Header, places: &[[u32; 2]]) -> Option<usize> {
    if header.symmetry == Symmetry::General || places.iter().all(|[row, column]| row <= column) {
        return None;
    }
    let above: HashSet<_> = places.iter().filter(|[row, column]| row < column).collect();
    places.iter().position(|&[row, column]| above.contains(&[column, row]))
}

impl Entries {
    /// An error comes with its line.
    fn parse<'a>(header: &Header, chunk: &'a str) -> Result<Self, (&'a str, String)> {
        let mut entries = Self::default();
        for line in chunk.split('\n') {
            // Nearly every line is numbers between blanks, and needs no search for comments or other
            // separators.
            if entries.push(header, first_fields(line.split_ascii_whitespace())).is_err() {
                for line in data_lines(line) {
                    entries.push(header, fields(line)).map_err(|reason| (line, reason))?;
                }
            }
        }
        Ok(entries)
    }

    /// It adds a whole entry or nothing.
    fn push(&mut self, header: &Header, (fields, found): ([&str; 4], usize)) -> Result<(), String> {
        let (indices, field) = (if header.is_dense { 0 } else { 2 }, header.field);
        let expected = indices + if field == Field::Pattern { 0 } else { field.parts() };
        if found != expected {
            let layout = if header.is_dense { "array" } else { "coordinate" };
            let hint =
                if found > expected { "; is the banner right, and every decimal mark a point?" } else { "" };
            return Err(format!(
                "{found} fields on a line, where a {field} {layout} file has {expected}{hint}"
            ));
        }
        let index = |axis: usize, name: &str| match whole(fields[axis])? {
            index if (1..=header.shape[axis] as u64).contains(&index) => Ok(index as u32 - 1),
            index => {
                Err(format!("{name} {index} is out of range: the {name}s are 1 to {}", header.shape[axis]))
            }
        };
        let place = if header.is_dense { None } else { Some([index(0, "row")?, index(1, "column")?]) };
        let mut parts = [1.0; 2];
        for (part, field) in parts.iter_mut().zip(&fields[indices..expected]) {
            *part = real(field)?;
        }
        self.places.extend(place);
        self.parts.extend(&parts[..field.parts()]);
        Ok(())
    }
}
