//! Triangles from STL files, binary or text, and from Wavefront OBJ files.

use crate::numerics::vector::Vector;
use crate::tables::lines::Lines;
use crate::tables::numbers::decimal;
use crate::{Error, Result};
use deuteron_support::memory;
use deuteron_support::text::{quoted, real};
use rayon::prelude::*;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

pub const MOST_TRIANGLES: usize = 10_000_000;
const MOST_VERTICES: usize = 3 * MOST_TRIANGLES;
/// For each corner of an STL file, beside the corner itself.
const WELDING_BYTES: usize = 32;
const STL_HEADER_BYTES: usize = 84;
const STL_TRIANGLE_BYTES: usize = 50;

/// In the file's order, and its unit.
pub struct Triangles {
    pub vertices: Vec<Vector>,
    pub corners: Vec<[u32; 3]>,
}

fn too_many() -> String {
    format!("the wall has more than the limit of {MOST_TRIANGLES} triangles, or of {MOST_VERTICES} vertices")
}

fn check_room(path: &Path, bytes: usize) -> Result<()> {
    memory::check(bytes as u128).map_err(Error::too_large(path.display().to_string()))
}

/// Nothing if neither its name nor its start is that of such a file.
pub fn read(path: &Path) -> Result<Option<Triangles>> {
    if !path.is_file() {
        return Ok(None);
    }
    let (file, mut start) = (File::open(path).map_err(Error::reading(path))?, vec![]);
    let held = file.metadata().map_err(Error::reading(path))?.len();
    (&file).take(4096).read_to_end(&mut start).map_err(Error::reading(path))?;
    let announced = start
        .get(80..STL_HEADER_BYTES)
        .map(|bytes| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) as usize);
    let is_whole =
        announced.is_some_and(|count| held == (STL_HEADER_BYTES + STL_TRIANGLE_BYTES * count) as u64);
    let is_utf_16 = start.starts_with(&[0xFF, 0xFE]) || start.starts_with(&[0xFE, 0xFF]);
    let text = String::from_utf8_lossy(&start).to_lowercase().replace('\0', "");
    let begins =
        |word: &str| text.split(['\n', '\r']).any(|line| line.split_whitespace().next() == Some(word));
    let is_named = |extension: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    let triangles = match announced {
        Some(count) if is_whole || start.contains(&0) && !is_utf_16 => binary_stl(path, count, held)?,
        _ if begins("facet") || is_named("stl") => text_stl(path)?,
        _ if begins("v") || is_named("obj") => obj(path)?,
        _ => return Ok(None),
    };
    if triangles.corners.is_empty() {
        return Err(Error::file(path, None, "the file holds no triangle, or is cut off before the first"));
    }
    Ok(Some(triangles))
}

/// STL repeats each vertex for every triangle that has it.
fn welded(points: Vec<Vector>, path: &Path) -> Result<Triangles> {
    check_room(path, WELDING_BYTES * points.len())?;
    let key = |place: u32| points[place as usize].map(|x| (x + 0.0).to_bits());
    let hash = |place: u32| {
        key(place)
            .into_iter()
            .fold(0, |hash: u64, bits| (hash.rotate_left(29) ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15))
    };
    let mut order: Vec<(u64, u32)> =
        (0..points.len() as u32).into_par_iter().map(|place| (hash(place), place)).collect();
    order.par_sort_unstable();
    let mut indices = vec![0; points.len()];
    let mut distinct = 0;
    for same in order.chunk_by(|a, b| a.0 == b.0 && key(a.1) == key(b.1)) {
        same.iter().for_each(|&(_, place)| indices[place as usize] = same[0].1);
        distinct += 1;
    }
    drop(order);
    // In the order of their first use, neighbours stay near each other in memory.
    let mut vertices = Vec::with_capacity(distinct);
    for place in 0..points.len() {
        let first = indices[place] as usize;
        indices[place] = if first == place { vertices.len() as u32 } else { indices[first] };
        vertices.extend((first == place).then_some(points[place]));
    }
    Ok(Triangles { vertices, corners: indices.as_chunks().0.to_vec() })
}

fn binary_stl(path: &Path, count: usize, held: u64) -> Result<Triangles> {
    let room = (held as usize - STL_HEADER_BYTES) / STL_TRIANGLE_BYTES;
    if room != count {
        let fault =
            if room < count { "is cut off, or is no STL file" } else { "is damaged, or is no STL file" };
        return Err(Error::file(
            path,
            None,
            format!("the file {fault}: it announces {count} triangles, and has {room}"),
        ));
    } else if count > MOST_TRIANGLES {
        return Err(Error::file(path, None, too_many()));
    }
    check_room(path, 3 * count * (size_of::<Vector>() + WELDING_BYTES))?;
    let mut file = BufReader::with_capacity(1 << 20, File::open(path).map_err(Error::reading(path))?);
    file.read_exact(&mut [0; STL_HEADER_BYTES]).map_err(Error::reading(path))?;
    let mut points = Vec::with_capacity(3 * count);
    for triangle in 0..count {
        let mut bytes = [0; STL_TRIANGLE_BYTES];
        file.read_exact(&mut bytes).map_err(Error::reading(path))?;
        // The normal comes first.
        let values: [f64; 9] =
            std::array::from_fn(|place| f32::from_le_bytes(bytes.as_chunks().0[3 + place]).into());
        if !values.iter().all(|x| x.is_finite()) {
            return Err(Error::file(
                path,
                None,
                format!("triangle {triangle}, counted from 0, has a corner that is not finite"),
            ));
        }
        points.extend(values.as_chunks::<3>().0);
    }
    welded(points, path)
}

/// Some programs write decimal commas.
fn vertex<'a>(mut words: impl Iterator<Item = &'a str>) -> Result<Vector, String> {
    let mut next = || {
        let word = words.next().ok_or("the vertex is cut off: it needs x, y and z")?;
        real(word).or_else(|reason| decimal(word).ok_or(reason))
    };
    Ok([next()?, next()?, next()?])
}

fn text_stl(path: &Path) -> Result<Triangles> {
    let (mut lines, mut points) = (Lines::open(path)?, vec![]);
    let (mut in_facet, mut has_ended) = (0, false);
    while let Some(line) = lines.next()? {
        let mut words = line.split_whitespace();
        match &words.next().unwrap_or_default().to_lowercase()[..] {
            "vertex" if points.len() == MOST_VERTICES => return Err(lines.error(too_many())),
            "vertex" => {
                lines.push(&mut points, vertex(words).map_err(|reason| lines.error(reason))?)?;
                (in_facet, has_ended) = (in_facet + 1, false);
            }
            "endfacet" if std::mem::take(&mut in_facet) != 3 => {
                return Err(lines.error("a facet must have three vertices".to_owned()));
            }
            "endsolid" => has_ended = in_facet == 0,
            _ => {}
        }
    }
    if !has_ended {
        return Err(Error::file(path, None, "the STL file is cut off: it does not end with `endsolid`"));
    }
    welded(points, path)
}

/// A face of more than three corners becomes a fan about its first.
fn obj(path: &Path) -> Result<Triangles> {
    let (mut lines, mut vertices, mut corners) = (Lines::open(path)?, vec![], vec![]);
    while let Some(mut line) = lines.next()? {
        while line.ends_with('\\') && line.len() < 1 << 20 {
            line.pop();
            line = line + " " + &lines.next()?.unwrap_or_default();
        }
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        match words.next() {
            Some("v" | "V") => {
                lines.push(&mut vertices, vertex(words).map_err(|reason| lines.error(reason))?)?
            }
            Some("f" | "F") => {
                let count = vertices.len() as i64;
                let index = |word: &str| {
                    let given = word.split('/').next().and_then(|given| given.parse::<i64>().ok());
                    let index = given.map(|given| if given < 0 { count + given } else { given - 1 });
                    let unknown =
                        || lines.error(format!("{} is none of the {count} vertices so far", quoted(word)));
                    index
                        .filter(|index| (0..count).contains(index))
                        .map(|index| index as u32)
                        .ok_or_else(unknown)
                };
                let face = words.map(index).collect::<Result<Vec<u32>>>()?;
                if face.len() < 3 {
                    return Err(lines.error("the face is cut off: it needs three corners".to_owned()));
                }
                for pair in face[1..].windows(2) {
                    lines.push(&mut corners, [face[0], pair[0], pair[1]])?;
                }
            }
            _ => {}
        }
        if corners.len() > MOST_TRIANGLES || vertices.len() > MOST_VERTICES {
            return Err(lines.error(too_many()));
        }
    }
    Ok(Triangles { vertices, corners })
}
