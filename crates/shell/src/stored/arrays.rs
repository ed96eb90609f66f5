//! The arrays that say which basis state each coefficient belongs to.

use crate::Parity;
use crate::basis::{Basis, COLUMNS, ROWS};
use ndarray_npy::WritableElement;
use ndarray_npy::npy::header::{Header, Layout};
use std::io;

/// The start of an `.npy` file.
pub(super) fn npy_header<T: WritableElement>(shape: &[usize]) -> io::Result<Vec<u8>> {
    Header { type_descriptor: T::type_descriptor(), layout: Layout::Standard, shape: shape.to_vec() }
        .to_bytes()
        .map_err(io::Error::other)
}

/// A whole `.npy` file.
pub(super) fn npy<T: WritableElement>(shape: &[usize], values: &[T]) -> io::Result<Vec<u8>> {
    let mut bytes = npy_header::<T>(shape)?;
    T::write_slice(values, &mut bytes).map_err(io::Error::other)?;
    Ok(bytes)
}

/// The names and the contents of the files that describe one basis.
pub(super) fn basis_files(basis: &Basis) -> io::Result<Vec<(String, Vec<u8>)>> {
    let suffix = if basis.fock.parity() == Parity::Positive { "positive" } else { "negative" };
    let mut files = vec![];
    let mut starts = [ROWS, COLUMNS].map(|_| rustc_hash::FxHashMap::default());
    for (side, name) in [(ROWS, "row"), (COLUMNS, "column")] {
        let mut words = vec![];
        for sector in &basis.sectors {
            starts[side].entry(sector.classes[side]).or_insert_with(|| {
                let (start, determinants) =
                    (words.len() as u64 / 2, &basis.listings()[side].determinants[&sector.classes[side]]);
                words.extend(determinants.iter().flat_map(|&bits| [bits as u64, (bits >> 64) as u64]));
                start
            });
        }
        let modes = basis.graphs[side].modes.clone();
        let modes: Vec<i32> = modes
            .flat_map(|mode| [mode as i32, basis.fock.modes[mode].orbit as i32, basis.fock.modes[mode].two_m])
            .collect();
        files.push((format!("{name}s_{suffix}.npy"), npy(&[words.len() / 2, 2], &words)?));
        files.push((format!("{name}_modes_{suffix}.npy"), npy(&[modes.len() / 3, 3], &modes)?));
    }
    let sectors = basis.sectors.iter().flat_map(|sector| {
        let [rows, columns] =
            [ROWS, COLUMNS].map(|side| [starts[side][&sector.classes[side]], sector.shape[side] as u64]);
        [sector.offset as u64, rows[0], rows[1], columns[0], columns[1]]
    });
    files.push((
        format!("sectors_{suffix}.npy"),
        npy(&[basis.sectors.len(), 5], &sectors.collect::<Vec<_>>())?,
    ));
    Ok(files)
}
