//! Which lanes each rank takes in which round.
//!
//! - Terms that move both sides: an interval of row spectators. It reaches the rank's own rows, and one row
//!   elsewhere for each of the highest modes that a spectator leaves empty.
//! - Terms that move only a row would reach far more rows that way. They take all rows of some columns instead,
//!   which costs one transposition each way.

use super::round::{Round, Rows};
use crate::basis::{Basis, COLUMNS, ROWS, cut_evenly};
use crate::operator::{BLOCKED, Lanes, Moving, Pass, Piece, Schedule, Spectators, Targets};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Each holds about a quarter of a rank's share.
const TRANSPOSED_ROUNDS: usize = 4;
/// A longer share takes twice the rounds, which halves the buffers for 6% more traffic.
const LONG_SHARE: usize = 1 << 28;
/// Long classes are cut at multiples of a CPU's widest line.
const LINE: usize = 24;

pub(super) struct Work<'a> {
    basis: &'a Basis,
    schedule: &'a Schedule,
    crossed_rounds: usize,
    transposed_rounds: usize,
    /// Per pass that goes in rounds: where the lanes of each rank's rounds start.
    cuts: BTreeMap<usize, Vec<usize>>,
    /// Per pass that moves both sides: the hops of its lanes.
    hops: BTreeMap<usize, Vec<u32>>,
}

impl<'a> Work<'a> {
    pub fn new(basis: &'a Basis, schedule: &'a Schedule) -> Self {
        let (cuts, hops, ranks) = (BTreeMap::new(), BTreeMap::new(), basis.form.ranks.count());
        let mut work = Self { basis, schedule, crossed_rounds: 0, transposed_rounds: 0, cuts, hops };
        if ranks == 1 {
            return work;
        }
        // What a rank reaches grows with the modes that tell ranks apart, and the buffers should not.
        let finer = if basis.longest() > LONG_SHARE { 2 } else { 1 };
        work.crossed_rounds = work.cut(Moving::Both, finer * (2 + 2 * ranks.ilog2() as usize));
        work.transposed_rounds = work.cut(Moving::Rows, finer * TRANSPOSED_ROUNDS);
        let (targets, crossed) = (Targets::new(basis, ROWS), work.passes(Moving::Both).collect::<Vec<_>>());
        let hops = |(index, pass): (usize, &Pass)| {
            let class = work.class(pass);
            let mut hops = vec![BLOCKED; class.count * class.slots.len()];
            targets.fill(schedule, class, &mut hops);
            (index, hops)
        };
        work.hops = crossed.into_par_iter().map(hops).collect();
        work
    }

    fn passes(&self, moving: Moving) -> impl Iterator<Item = (usize, &'a Pass)> + use<'a> {
        self.schedule.passes.iter().enumerate().filter(move |(_, pass)| pass.moving == moving)
    }

    fn class(&self, pass: &Pass) -> &'a Spectators {
        &self.schedule.spectators[pass.sides()[0]][pass.lanes]
    }

    /// Cuts the lanes of one kind into so many rounds a rank, of equal work. Returns how many are needed.
    fn cut(&mut self, moving: Moving, rounds: usize) -> usize {
        let list = |(index, pass): (usize, &Pass)| {
            let (class, swept) = (self.class(pass), &self.schedule.spectators[pass.sides()[1]]);
            let links =
                pass.cells.iter().map(|cell| swept[cell.swept].count as f64 * cell.links.len() as f64);
            let order = match moving {
                Moving::Both => self.schedule.graphs[ROWS].determinants(class.class),
                _ => (0..class.count as u128).map(|column| (index as u128) << 64 | column).collect(),
            };
            (order, links.sum())
        };
        let (lists, parts): (Vec<_>, _) =
            (self.passes(moving).map(list).collect(), rounds * self.basis.form.ranks.count());
        for ((index, _), mut cuts) in self.passes(moving).zip(cut_evenly(&lists, parts)) {
            let count = cuts[parts];
            if count >= LINE * parts {
                cuts.iter_mut()
                    .filter(|cut| **cut < count)
                    .for_each(|cut| *cut = count.min((*cut + LINE / 2) / LINE * LINE));
            }
            self.cuts.insert(index, cuts);
        }
        if lists.is_empty() { 0 } else { rounds }
    }

    pub fn rounds(&self) -> usize {
        self.crossed_rounds + self.transposed_rounds
    }

    /// The passes of a round, each with its lanes.
    fn lanes(&self, rank: usize, round: usize) -> impl Iterator<Item = (usize, &'a Pass, Range<usize>)> {
        let (moving, part) = match round.checked_sub(self.crossed_rounds) {
            None => (Moving::Both, rank * self.crossed_rounds + round),
            Some(round) => (Moving::Rows, rank * self.transposed_rounds + round),
        };
        let lanes = self
            .passes(moving)
            .map(move |(index, pass)| (index, pass, self.cuts[&index][part]..self.cuts[&index][part + 1]));
        lanes.filter(|(.., lanes)| !lanes.is_empty())
    }

    /// The open hops of some lanes of a crossed pass: their places among these lanes' hops, their classes, themselves.
    fn open_hops(
        &self,
        index: usize,
        pass: &Pass,
        lanes: Range<usize>,
    ) -> impl Iterator<Item = (usize, usize, u32)> {
        let slots = &self.class(pass).slots;
        let hops = &self.hops[&index][lanes.start * slots.len()..lanes.end * slots.len()];
        let used: BTreeSet<usize> = pass.strips.iter().map(|strip| strip.slot).collect();
        let of_slot = move |slot: usize| {
            (slot..hops.len())
                .step_by(slots.len())
                .map(move |place| (place, slots[slot].reached, hops[place]))
        };
        used.into_iter().flat_map(of_slot).filter(|&(.., hop)| hop != BLOCKED)
    }

    fn rows(&self, rank: usize, round: usize) -> Rows {
        let hops =
            self.lanes(rank, round).flat_map(|(index, pass, lanes)| self.open_hops(index, pass, lanes));
        Rows::reached(hops.map(|(_, class, hop)| (class, hop)))
    }

    pub fn round(&self, rank: usize, round: usize) -> Round {
        let mut lanes_by_sector = vec![None; self.basis.sectors.len()];
        for (_, pass, lanes) in self.lanes(rank, round) {
            pass.strips.iter().for_each(|strip| lanes_by_sector[strip.sector] = Some(lanes.clone()));
        }
        let rows = (round < self.crossed_rounds).then(|| self.rows(rank, round));
        Round::new(self.basis, |index| {
            let (sector, lanes) = (&self.basis.sectors[index], lanes_by_sector[index].clone()?);
            let whole = |side: usize| Vec::from_iter(Some(0..sector.shape[side]));
            Some(match &rows {
                Some(rows) => [rows.runs(sector.classes[ROWS])?, whole(COLUMNS)],
                None => [whole(ROWS), vec![lanes]],
            })
        })
    }

    /// Appends the hops of its lanes, into the rows of its buffer, to `round_hops`.
    pub fn piece(&self, rank: usize, round: usize, round_hops: &mut Vec<u32>) -> Piece {
        let rows = (round < self.crossed_rounds).then(|| self.rows(rank, round));
        let sectors = self.round(rank, round).sectors;
        let mut piece = Piece { sectors, lanes: vec![Lanes::default(); self.schedule.passes.len()] };
        for (index, pass, lanes) in self.lanes(rank, round) {
            piece.lanes[index] = Lanes { count: lanes.len(), hops: self.class(pass).offset };
            let (Some(rows), first) = (&rows, round_hops.len()) else { continue };
            piece.lanes[index].hops = first;
            round_hops.resize(first + lanes.len() * self.class(pass).slots.len(), BLOCKED);
            for (place, class, hop) in self.open_hops(index, pass, lanes) {
                round_hops[first + place] = rows.renumbered(class, hop);
            }
        }
        piece
    }
}

/// What needs no round.
pub(super) fn in_place(basis: &Basis, schedule: &Schedule) -> Piece {
    let lanes = |pass: &Pass| {
        let class = &schedule.spectators[pass.sides()[0]][pass.lanes];
        let count = match pass.moving {
            Moving::Columns => basis.own[pass.strips[0].sector].shape[ROWS],
            _ if basis.form.ranks.count() == 1 => class.count,
            _ => 0,
        };
        Lanes { count, hops: class.offset }
    };
    Piece { lanes: schedule.passes.iter().map(lanes).collect(), sectors: basis.own.clone() }
}
