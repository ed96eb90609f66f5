//! The small orthogonal matrices from which every rotation to multiplets is made. Each has a row for each multiplet,
//! by falling J. Racah's sums lose digits at high J, so these come from J² and J₋ themselves.

use crate::basis::{narrow, set_bits};
use crate::model::angular::square;
use crate::{Error, Result};
use deuteron_krylov::{eigenvectors, orthonormalize, random};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The most states of one M in an orbit. A half-filled j = 19/2 has 5,448.
const MOST_ORBIT_STATES: usize = 6000;

/// ⟨j₁ m₁ j₂ M − m₁|J M⟩, with the columns by falling m₁. Arguments are doubled. Also returns its size.
pub(crate) fn coupling_matrix([j1, j2, m]: [i32; 3]) -> Result<(usize, Vec<f64>)> {
    let highest = j1.min(m + j2);
    let size = ((highest - (-j1).max(m - j2)) / 2 + 1) as usize;
    let projections = |i: usize| [highest - 2 * i as i32, m - highest + 2 * i as i32];
    // 2 j₁·j₂ = 2 m₁m₂ + j₁₊j₂₋ + j₁₋j₂₊ is tridiagonal.
    let diagonal = |i: usize| f64::from(projections(i)[0] * projections(i)[1]) / 2.0;
    let beside = |i: usize| {
        let [m1, m2] = projections(i);
        (f64::from(j1 * (j1 + 2) - m1 * (m1 - 2)) * f64::from(j2 * (j2 + 2) - m2 * (m2 + 2))).sqrt() / 4.0
    };
    let mut rows = eigenvectors(size, |i, k| match i.abs_diff(k) {
        0 => -diagonal(i),
        1 => -beside(i.min(k)),
        _ => 0.0,
    })?;
    for (k, row) in rows.chunks_mut(size).enumerate() {
        // Condon and Shortley make the first element positive. It may be lost in rounding, so the recurrence carries
        // its sign to the first that is not.
        let value = square((j1 + j2) as u32 - 2 * k as u32) - square(j1 as u32) - square(j2 as u32);
        let large = row.iter().position(|element| element.abs() > 1e-3).unwrap_or(0);
        let mut below = 0.0;
        let mut element = 1.0;
        for i in 0..large {
            (below, element) = (beside(i) * element, ((value - diagonal(i)) * element - below) / beside(i));
        }
        if element * row[large] < 0.0 {
            row.iter_mut().for_each(|element| *element = -*element);
        }
    }
    Ok((size, rows))
}

/// The states of one M of some nucleons in one orbit.
pub(super) struct OrbitStates {
    /// Ascending. Bit i is the mode with m = i − j.
    pub determinants: Vec<u128>,
    /// Its multiplets in those.
    pub rows: Vec<f64>,
}

/// The size of an orbit, its nucleons, and M_max − M.
pub(super) type OrbitKey = [usize; 3];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Orbit(OrbitKey),
    Coupling([i32; 3]),
}

/// The matrices that some rotations use.
#[derive(Default)]
pub(crate) struct Matrices {
    /// Each, and then its transpose.
    pub values: Vec<f64>,
    starts: FxHashMap<Key, u32>,
    orbits: FxHashMap<OrbitKey, Arc<OrbitStates>>,
}

impl Matrices {
    pub(super) fn start(&mut self, key: Key) -> Result<u32> {
        if let Some(&start) = self.starts.get(&key) {
            return Ok(start);
        }
        let (size, rows) = match key {
            Key::Orbit(key) => {
                self.orbit(key).map(|states| (states.determinants.len(), states.rows.clone()))?
            }
            Key::Coupling(spins) => coupling_matrix(spins)?,
        };
        let start = narrow(self.values.len());
        self.values.extend(&rows);
        self.values.extend((0..size * size).map(|place| rows[place % size * size + place / size]));
        self.starts.insert(key, start);
        Ok(start)
    }

    pub(super) fn orbit(&mut self, [states, nucleons, depth]: OrbitKey) -> Result<Arc<OrbitStates>> {
        let known = (0..=depth).rfind(|&depth| self.orbits.contains_key(&[states, nucleons, depth]));
        let mut last = match known {
            Some(known) => self.orbits[&[states, nucleons, known]].clone(),
            None => {
                let top = (states - nucleons..states).map(|bit| 1 << bit).sum();
                let top = Arc::new(OrbitStates { determinants: vec![top], rows: vec![1.0] });
                self.orbits.entry([states, nucleons, 0]).or_insert(top).clone()
            }
        };
        for depth in known.unwrap_or(0) + 1..=depth {
            last = Arc::new(last.lowered(states)?);
            self.orbits.insert([states, nucleons, depth], last.clone());
        }
        Ok(last)
    }
}

impl OrbitStates {
    /// Those of M − 1. J₋ gives the multiplets that there are, and fixed pseudo-random vectors give new ones. Gram–Schmidt
    /// makes those orthogonal to the higher J, and so highest weights, and keeps rounding from growing.
    fn lowered(&self, states: usize) -> Result<Self> {
        let steps =
            |bits: u128| set_bits(bits & !(bits << 1) & !1).map(move |bit| (bit, bits ^ 3 << (bit - 1)));
        let mut determinants: Vec<u128> =
            self.determinants.iter().flat_map(|&bits| steps(bits)).map(|step| step.1).collect();
        determinants.sort_unstable();
        determinants.dedup();
        let size = determinants.len();
        if size > MOST_ORBIT_STATES {
            return Err(Error::past_limit(format!(
                "the nucleons of an orbit with j = {}/2 have over {MOST_ORBIT_STATES} states of one M: bound their number",
                states - 1
            )));
        }
        let old = self.determinants.len();
        let mut rows = vec![0.0; size * size];
        for (from, &bits) in self.determinants.iter().enumerate() {
            for (bit, reached) in steps(bits) {
                let to = determinants.partition_point(|&other| other < reached);
                let factor = ((bit * (states - bit)) as f64).sqrt();
                (0..old.min(size))
                    .for_each(|row| rows[row * size + to] += factor * self.rows[row * old + from]);
            }
        }
        for (new, row) in rows.chunks_mut(size).skip(old).enumerate() {
            row.iter_mut().zip(0..).for_each(|(element, place)| *element = random(new as u64, place));
        }
        orthonormalize(&mut rows, size);
        Ok(Self { determinants, rows })
    }
}
