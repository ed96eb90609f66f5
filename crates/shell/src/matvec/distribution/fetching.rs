//! Rounds in which each rank fetches whole shares of a vector from other ranks, a few sectors at a time.

use super::{Phase, Purpose, Round, Script};
use crate::Result;
use crate::basis::{Basis, COLUMNS, ROWS, Sector};
use crate::matvec::numbers::Numbers;

/// Another rank's rows come in so many rounds, which keeps the three buffers below one vector together.
const ROUNDS_PER_RANK: usize = 4;

pub(crate) struct Fetching {
    /// For each work unit: whose rows it reads, and their part of each sector in what it reads. The first unit is
    /// of this rank's own rows, and any last ones have nothing.
    pub units: Vec<(usize, Vec<Sector>)>,
    pub phases: Vec<Phase>,
    /// The numbers in each buffer.
    pub buffers: [usize; 4],
}

impl Fetching {
    /// Collective. This rank `needs` the rows of some ranks.
    pub fn new(basis: &Basis, numbers: Numbers, needs: impl Fn(usize) -> bool) -> Result<Self> {
        let ranks = &basis.layout.ranks;
        let me = ranks.rank();
        let count = ranks.count();
        let needs = ranks.gather(&Vec::from_iter((0..count).map(|rank| u8::from(needs(rank)))))?;
        // Each rank starts with its next neighbour, so that they do not all ask the same one.
        let holders_for = |user: usize| -> Vec<usize> {
            (1..count)
                .map(|shift| (user + shift) % count)
                .filter(|holder| needs[user * count + holder] > 0)
                .collect()
        };
        let holders: Vec<Vec<usize>> = (0..count).map(holders_for).collect();
        let rounds = ROUNDS_PER_RANK * holders.iter().map(Vec::len).max().unwrap_or(0);
        let round = |user: usize, round: usize| {
            let holder = holders[user].get(round / ROUNDS_PER_RANK);
            Round::new(basis, |number| {
                let sector = &basis.sectors[number];
                let rows = basis.rows_of(*holder?, sector.classes[ROWS]);
                let is_due = sector.offset * ROUNDS_PER_RANK / basis.dimension == round % ROUNDS_PER_RANK;
                is_due.then(|| [rows, 0..sector.shape[COLUMNS]].map(|range| vec![range]))
            })
        };

        let mut units = vec![(me, basis.own.clone())];
        for index in 0..rounds {
            let holder = holders[me].get(index / ROUNDS_PER_RANK).copied().unwrap_or(me);
            units.push((holder, round(me, index).sectors));
        }
        let Script { phases, loads } =
            Script::new(basis, numbers.bytes(), rounds, round, Purpose::AddInPlace);
        Ok(Self { units, phases, buffers: loads[me].buffers })
    }
}
