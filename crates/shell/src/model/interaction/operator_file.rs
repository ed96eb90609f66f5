//! Operators in `.snt` layout, as imsrg++ and NuclearToolkit.jl write them. docs/operators.md describes it.

use super::comments::Comments;
use super::elements::placed;
use super::input::{Input, unpacked_name};
use super::lines::{Line, Reader, check_last_number, comments, data_lines};
use super::listing::{VALUE, element, orbits};
use super::tensor_operator::Listing;
use super::text::read_text;
use super::{Interaction, Lookup, TensorOperator};
use crate::{Error, Result};
use std::path::Path;

/// The comment above the elements of a tensor.
const REDUCED_MARK: &str = "reduced matrix elements";
/// How imsrg++ names the files of `write_HO_ops` and `write_HF_ops`, whose scalars have that comment but are not reduced.
const UNREDUCED_ENDINGS: [&str; 2] = ["_HO_2b.snt", "_HF_2b.snt"];

impl TensorOperator {
    /// Reads a file. Its `rank` need be given only if the elements leave that open.
    pub fn read(path: impl AsRef<Path>, rank: Option<u32>) -> Result<Self> {
        let path = path.as_ref();
        if rank.is_none_or(|rank| rank == 0) && path.is_file() && Input::open(path)?.is_in_no_core_format() {
            return Ok(Lookup::new(path).without_kinetic_energy().load(None, |_| {})?.into());
        }
        Self::parse(&path.display().to_string(), &read_text(path)?, rank)
    }

    /// The same from its text. `name` stands for the file in messages.
    pub fn parse(name: &str, text: &str, rank: Option<u32>) -> Result<Self> {
        let is_marked =
            comments(name, text).any(|comment| comment.text.to_lowercase().starts_with(REDUCED_MARK));
        match (is_marked || has_two_spins(name, text), rank) {
            (true, _) => parse_reduced(name, text, rank),
            (false, None | Some(0)) => Ok(Interaction::parse_snt(name, text)?.into()),
            (false, Some(rank)) if data_lines(name, text).any(|line| line.numbers() >= 6) => {
                Err(Error::file(
                    name,
                    None,
                    format!("its two-body elements have one J, so its rank is 0, not {rank}"),
                ))
            }
            (false, Some(_)) => parse_reduced(name, text, rank),
        }
    }
}

/// Whether the first two-body element has seven columns, and they are not those of method 10.
fn has_two_spins(name: &str, text: &str) -> bool {
    let mut method = None;
    for line in data_lines(name, text) {
        if line.numbers() >= 6 {
            return line.numbers() == 7 && method != Some(10);
        }
        method = line.integer(1, "").ok();
    }
    false
}

fn parse_reduced(name: &str, text: &str, rank: Option<u32>) -> Result<TensorOperator> {
    let mut reader = Reader::new(name, text, Line::is_text);
    let (mut frame, places) = reader.space(name)?;
    frame.holes = [false; 2];
    Comments::read(name, text)?.apply(&mut frame, &mut |_| {});
    let mut listing = Listing::new(frame, rank);
    for (what, columns, layout) in
        [("one-body elements", 3, "a b value"), ("two-body elements", 7, "a b c d J J′ value")]
    {
        let header = reader.next(|| format!("before the {what}: it is cut short"))?;
        let count = header.natural(0, "the number of elements")?;
        if header.integer(1, "the method")? != 0 {
            return Err(header.error(format!(
                "expected the count of the {what} and the method 0: a tensor has no mass scaling"
            )));
        }
        for done in 0..count {
            let line = reader.listed(&header, done, count, what)?;
            let value = element(&line, columns - 1, VALUE)?;
            if line.numbers() != columns {
                return Err(line.error(format!(
                    "expected one of the {count} {what} that line {} announces, as `{layout}`",
                    header.number
                )));
            }
            let added = if columns == 3 {
                let Some(orbits) = placed(orbits(&line, places.len())?, &places) else { continue };
                listing.add_one_body(orbits, value)
            } else {
                let Some(orbits) = placed(orbits(&line, places.len())?, &places) else { continue };
                listing.add_two_body(orbits, [line.natural(4, "J")?, line.natural(5, "J′")?], value)
            };
            added.map_err(|error| line.error(error))?;
        }
        if columns == 7 {
            reader.finish(&header, count, what)?;
        }
    }
    check_last_number(name, text)?;
    let operator = listing.finish().map_err(|error| Error::file(name, None, error))?;
    let unpacked = unpacked_name(Path::new(name)).display().to_string();
    if operator.rank() == 0 && UNREDUCED_ENDINGS.iter().any(|ending| unpacked.ends_with(ending)) {
        let reason = "imsrg++ does not reduce the scalars of a file of this name: take its usual output, \
                      or rename the file if its elements are reduced";
        return Err(Error::file(name, None, reason));
    }
    Ok(operator)
}
