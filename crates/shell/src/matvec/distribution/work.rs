//! Which lines each rank takes in which round.
//!
//! - Terms that move both sides: an interval of row spectators. It reaches the rank's own rows, and one row
//!   elsewhere for each of the highest modes that a spectator leaves empty.
//! - Terms that move only a row would reach far more rows that way. They take all rows of some columns instead,
//!   which costs one transposition each way.

use super::round::{Round, Rows};
use crate::basis::{Basis, COLUMNS, Determinant, ROWS, cut_evenly};
use crate::matvec::tables::{BLOCKED, Lines, Moving, Pass, Schedule, Spectators, Targets, WorkUnit};
use deuteron_support::parallel;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Rounds of the terms that move only a row. Each holds about a quarter of a rank's share.
const TRANSPOSED_ROUNDS: usize = 4;
/// A longer share takes twice the rounds, which halves the buffers for 6% more traffic.
const LONG_SHARE: usize = 1 << 28;
/// Long classes are cut at multiples of a CPU's widest line.
const LINE: usize = 24;

pub(super) struct Work<'a> {
    basis: &'a Basis,
    schedule: &'a Schedule,
    two_sided_rounds: usize,
    transposed_rounds: usize,
    /// Per pass that goes in rounds: where the lines of each rank's rounds start.
    cuts: BTreeMap<usize, Vec<usize>>,
    /// Per pass that moves both sides: the jumps of its lines.
    jumps: BTreeMap<usize, Vec<u32>>,
}

impl<'a> Work<'a> {
    pub fn new(basis: &'a Basis, schedule: &'a Schedule) -> Self {
        let cuts = BTreeMap::new();
        let jumps = BTreeMap::new();
        let ranks = basis.layout.ranks.count();
        let mut work = Self { basis, schedule, two_sided_rounds: 0, transposed_rounds: 0, cuts, jumps };
        if ranks == 1 {
            return work;
        }
        // What a rank reaches grows with the modes that tell ranks apart, and the buffers should not.
        let finer = if basis.longest() > LONG_SHARE { 2 } else { 1 };
        work.two_sided_rounds = work.cut(Moving::Both, finer * (2 + 2 * ranks.ilog2() as usize));
        work.transposed_rounds = work.cut(Moving::Rows, finer * TRANSPOSED_ROUNDS);
        let targets = Targets::new(basis, ROWS);
        let two_sided = work.passes(Moving::Both).collect::<Vec<_>>();
        let jumps = |(index, pass): (usize, &Pass)| {
            let class = work.class(pass);
            let mut jumps = vec![BLOCKED; class.count * class.slots.len()];
            targets.fill(schedule, class, &mut jumps);
            (index, jumps)
        };
        work.jumps = parallel::map(two_sided, jumps).into_iter().collect();
        work
    }

    fn passes(&self, moving: Moving) -> impl Iterator<Item = (usize, &'a Pass)> + use<'a> {
        self.schedule.passes.iter().enumerate().filter(move |(_, pass)| pass.moving == moving)
    }

    fn class(&self, pass: &Pass) -> &'a Spectators {
        &self.schedule.spectators[pass.sides()[0]][pass.lines]
    }

    /// Cuts the lines of one kind into so many rounds a rank, of equal work. Returns how many are needed.
    fn cut(&mut self, moving: Moving, rounds: usize) -> usize {
        let list = |(index, pass): (usize, &Pass)| {
            let class = self.class(pass);
            let order = match moving {
                Moving::Both => {
                    let determinants = self.schedule.graphs[ROWS].determinants(class.class);
                    determinants.into_iter().map(|determinant| (determinant, [0; 2])).collect()
                }
                _ => Vec::from_iter((0..class.count).map(|column| (Determinant::default(), [index, column]))),
            };
            (order, pass.gathers)
        };
        let (lists, parts): (Vec<_>, _) =
            (self.passes(moving).map(list).collect(), rounds * self.basis.layout.ranks.count());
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
        self.two_sided_rounds + self.transposed_rounds
    }

    /// The passes of a round, each with its lines.
    fn lines(&self, rank: usize, round: usize) -> impl Iterator<Item = (usize, &'a Pass, Range<usize>)> {
        let (moving, part) = match round.checked_sub(self.two_sided_rounds) {
            None => (Moving::Both, rank * self.two_sided_rounds + round),
            Some(round) => (Moving::Rows, rank * self.transposed_rounds + round),
        };
        let lines = self
            .passes(moving)
            .map(move |(index, pass)| (index, pass, self.cuts[&index][part]..self.cuts[&index][part + 1]));
        lines.filter(|(.., lines)| !lines.is_empty())
    }

    /// The open jumps of some lines of a two-sided pass: their places among these lines' jumps, their classes, themselves.
    fn open_jumps(
        &self,
        index: usize,
        pass: &Pass,
        lines: Range<usize>,
    ) -> impl Iterator<Item = (usize, usize, u32)> {
        let slots = &self.class(pass).slots;
        let jumps = &self.jumps[&index][lines.start * slots.len()..lines.end * slots.len()];
        let used: BTreeSet<usize> = pass.all_strips().map(|strip| strip.slot).collect();
        let of_slot = move |slot: usize| {
            (slot..jumps.len())
                .step_by(slots.len())
                .map(move |place| (place, slots[slot].reached, jumps[place]))
        };
        used.into_iter().flat_map(of_slot).filter(|&(.., jump)| jump != BLOCKED)
    }

    fn rows(&self, rank: usize, round: usize) -> Rows {
        let jumps =
            self.lines(rank, round).flat_map(|(index, pass, lines)| self.open_jumps(index, pass, lines));
        Rows::reached(jumps.map(|(_, class, jump)| (class, jump)))
    }

    pub fn round(&self, rank: usize, round: usize) -> Round {
        let mut lines_by_sector = vec![None; self.basis.sectors.len()];
        for (_, pass, lines) in self.lines(rank, round) {
            pass.all_strips().for_each(|strip| lines_by_sector[strip.sector] = Some(lines.clone()));
        }
        let rows = (round < self.two_sided_rounds).then(|| self.rows(rank, round));
        Round::new(self.basis, |index| {
            let sector = &self.basis.sectors[index];
            let lines = lines_by_sector[index].clone()?;
            let whole = |side: usize| Vec::from_iter(Some(0..sector.shape[side]));
            Some(match &rows {
                Some(rows) => [rows.ranges(sector.classes[ROWS])?, whole(COLUMNS)],
                None => [whole(ROWS), vec![lines]],
            })
        })
    }

    /// Appends the jumps of its lines, into the rows of its buffer, to `round_jumps`.
    pub fn unit(&self, rank: usize, round: usize, round_jumps: &mut Vec<u32>) -> WorkUnit {
        let rows = (round < self.two_sided_rounds).then(|| self.rows(rank, round));
        let sectors = self.round(rank, round).sectors;
        let mut unit = WorkUnit { sectors, lines: vec![Lines::default(); self.schedule.passes.len()] };
        for (index, pass, lines) in self.lines(rank, round) {
            unit.lines[index] = Lines { count: lines.len(), jumps: self.class(pass).offset };
            let (Some(rows), first) = (&rows, round_jumps.len()) else { continue };
            unit.lines[index].jumps = first;
            round_jumps.resize(first + lines.len() * self.class(pass).slots.len(), BLOCKED);
            for (place, class, jump) in self.open_jumps(index, pass, lines) {
                round_jumps[first + place] = rows.renumbered(class, jump);
            }
        }
        unit
    }
}

/// The work unit of the terms that stay within a rank's own rows.
pub(super) fn in_place(basis: &Basis, schedule: &Schedule) -> WorkUnit {
    let lines = |pass: &Pass| {
        let class = &schedule.spectators[pass.sides()[0]][pass.lines];
        let count = match pass.moving {
            Moving::Columns => {
                pass.all_strips().next().map_or(0, |strip| basis.own[strip.sector].shape[ROWS])
            }
            _ if basis.layout.ranks.count() == 1 => class.count,
            _ => 0,
        };
        Lines { count, jumps: class.offset }
    };
    WorkUnit { lines: schedule.passes.iter().map(lines).collect(), sectors: basis.own.clone() }
}
