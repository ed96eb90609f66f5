//! The arrays that say which basis state each stored M-scheme coefficient belongs to.
//!
//! A file is written in whatever order its solver used. Where that is not the order of today's basis, these arrays
//! are followed state by state, so that tuning the basis never shuts out a file.

use super::archive::{Reader, Writer};
use crate::Parity;
use crate::basis::{Basis, BasisSpec, COLUMNS, Determinant, ROWS, Shape, set_bits};
use crate::model::space::MOST_STATES;
use rustc_hash::FxHashMap;
use std::f64::consts::FRAC_1_SQRT_2;
use std::io::{self, Seek, Write};

pub(super) const SIDES: [&str; 2] = ["row", "column"];

#[derive(PartialEq)]
pub(super) struct Order {
    /// The offset, the first row, the number of rows, the first column and the number of columns.
    sectors: Vec<[u64; 5]>,
    /// Per side, the [`words`] of each, from the lowest.
    determinants: [Vec<u64>; 2],
    /// Per side and bit: the place among all modes, the orbit and 2m.
    modes: [Vec<[i32; 3]>; 2],
}

/// A stored mode in today's basis.
struct Image {
    side: usize,
    bit: usize,
    /// Its index, and that of the mode with −m.
    indices: [usize; 2],
    /// j − m.
    phase: u32,
}

pub(super) fn name(array: &str, parity: Parity) -> String {
    format!("{array}_{}.npy", if parity == Parity::Positive { "positive" } else { "negative" })
}

/// Those of a determinant, with a bit for each of so many modes.
fn words(modes: usize) -> usize {
    modes.div_ceil(64).max(2)
}

impl Order {
    pub fn of(basis: &Basis) -> Self {
        let mut determinants = [vec![], vec![]];
        let mut starts = FxHashMap::default();
        let mut span = |side: usize, class: usize| {
            let all = &mut determinants[side];
            let listed = &basis.listings()[side].determinants[&class];
            let start = *starts.entry((side, class)).or_insert_with(|| {
                let words = words(basis.graphs[side].modes.len());
                let first = all.len();
                all.resize(first + words * listed.len(), 0);
                for (words, determinant) in all[first..].chunks_mut(words).zip(listed) {
                    determinant.occupied().for_each(|bit| words[bit / 64] |= 1 << (bit % 64));
                }
                first / words
            });
            [start as u64, listed.len() as u64]
        };
        let sectors = basis.sectors.iter().map(|sector| {
            let [rows, columns] = [ROWS, COLUMNS].map(|side| span(side, sector.classes[side]));
            [sector.offset as u64, rows[0], rows[1], columns[0], columns[1]]
        });
        let sectors = sectors.collect();
        let mode = |place: usize| {
            [place as i32, basis.spec.modes[place].orbit as i32, basis.spec.modes[place].two_m]
        };
        let modes = basis.graphs.each_ref().map(|graph| graph.modes.clone().map(mode).collect());
        Self { sectors, determinants, modes }
    }

    pub fn write(&self, archive: &mut Writer<impl Write + Seek>, parity: Parity) -> io::Result<()> {
        for ((side, determinants), modes) in SIDES.iter().zip(&self.determinants).zip(&self.modes) {
            archive.array(
                &name(&format!("{side}s"), parity),
                &[determinants.len() / words(modes.len()), words(modes.len())],
                determinants,
            )?;
            archive.array(
                &name(&format!("{side}_modes"), parity),
                &[modes.len(), 3],
                modes.as_flattened(),
            )?;
        }
        archive.array(&name("sectors", parity), &[self.sectors.len(), 5], self.sectors.as_flattened())
    }

    pub fn read(archive: &mut Reader, parity: Parity) -> io::Result<Self> {
        let [rows, columns] = SIDES.map(|side| archive.rows(&name(&format!("{side}s"), parity)));
        let [row_modes, column_modes] =
            SIDES.map(|side| archive.rows(&name(&format!("{side}_modes"), parity)));
        Ok(Self {
            sectors: archive.rows(&name("sectors", parity))?,
            determinants: [rows?, columns?],
            modes: [row_modes?, column_modes?],
        })
    }

    /// The only shape that a basis in this order can have, if its sides are whole orbits.
    pub fn shape(&self, spec: &BasisSpec) -> Option<Shape> {
        let upper_modes_are_rows = self.modes[COLUMNS].first().is_some_and(|&[place, ..]| place == 0);
        let lower = self.modes[if upper_modes_are_rows { COLUMNS } else { ROWS }].iter();
        Shape::with_lower(
            spec,
            &Vec::from_iter(lower.map(|&[_, orbit, _]| orbit as usize)),
            upper_modes_are_rows,
        )
    }

    /// Puts a vector of this order, whose numbers `next` gives, in an unfolded basis. A folded one comes with its
    /// (−1)^J. Nothing, if the arrays are not those of that basis.
    pub fn translate(
        &self,
        basis: &Basis,
        folded: Option<f64>,
        mut next: impl FnMut() -> Option<f64>,
        whole: &mut [f64],
    ) -> Option<()> {
        let images = self.images(basis)?;
        let mut stored = 0;
        let mut placed = 0;
        whole.fill(f64::NAN);
        for &[offset, first_row, rows, first_column, columns] in &self.sectors {
            let span = |side: usize, first: u64, count: u64| {
                let modes = self.modes[side].len();
                let all = self.determinants[side].chunks_exact(words(modes)).skip(first as usize);
                let determinant = |words: &[u64]| {
                    let bits = words.iter().enumerate();
                    let bits =
                        bits.flat_map(|(word, &bits)| set_bits(bits.into()).map(move |bit| 64 * word + bit));
                    Determinant::checked(bits.take_while(|&bit| bit < modes))
                };
                let found: Vec<Determinant> =
                    all.take(count as usize).map(determinant).collect::<Option<_>>()?;
                (found.len() as u64 == count).then_some(found)
            };
            let rows = span(ROWS, first_row, rows)?;
            let columns = span(COLUMNS, first_column, columns)?;
            if offset != stored || columns.is_empty() {
                return None;
            }
            for row in rows {
                let two_m: i32 = row.occupied().map(|bit| self.modes[ROWS][bit][2]).sum();
                // As in `basis/signature.rs`, a row with M > 0 stands for its image under R too.
                let weights = match folded {
                    Some(sign) if two_m > 0 => &[FRAC_1_SQRT_2, sign * FRAC_1_SQRT_2][..],
                    _ => &[1.0],
                };
                for column in columns.iter().copied() {
                    let value = next()?;
                    for (turns, weight) in weights.iter().enumerate() {
                        let (position, sign) = locate(basis, &images, [row, column], turns)?;
                        whole[position] = sign * weight * value;
                    }
                    (stored, placed) = (stored + 1, placed + weights.len());
                }
            }
        }
        // So each basis state was there exactly once.
        (placed == whole.len() && !whole.iter().any(|value| value.is_nan())).then_some(())
    }

    /// Those of all stored modes, in their stored order.
    fn images(&self, basis: &Basis) -> Option<Vec<Image>> {
        let modes = &basis.spec.modes;
        let numbers = basis.spec.numbers();
        let mut images = vec![];
        for (side, stored) in self.modes.iter().enumerate() {
            for (bit, &[place, orbit, two_m]) in stored.iter().enumerate() {
                let find = |two_m| numbers.get(&(usize::try_from(orbit).ok()?, two_m)).copied();
                let index = find(two_m).filter(|_| bit < MOST_STATES as usize)?;
                let phase = (modes[index].two_j - two_m) as u32 / 2;
                images.push((place, Image { side, bit, indices: [index, find(-two_m)?], phase }));
            }
        }
        images.sort_by_key(|&(place, _)| place);
        Some(images.into_iter().map(|(_, image)| image).collect())
    }
}

/// The position and the sign in a basis of a stored state, turned by R once or not at all.
fn locate(basis: &Basis, images: &[Image], state: [Determinant; 2], turns: usize) -> Option<(usize, f64)> {
    let mut ranges = [Determinant::default(); 2];
    let mut swaps = 0;
    for image in images.iter().filter(|image| state[image.side].has(image.bit)) {
        let index = image.indices[turns];
        let (range, bit) = index.checked_sub(basis.shape.cut).map_or((0, index), |bit| (1, bit));
        // Each a† moves left past those of higher modes.
        swaps += ranges[range].append(bit) + if range == 0 { ranges[1].count() } else { 0 };
        swaps += image.phase * turns as u32;
    }
    Some((basis.position(basis.shape.ordered(ranges))?, if swaps % 2 == 0 { 1.0 } else { -1.0 }))
}
