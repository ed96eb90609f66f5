//! Wave functions in another basis of the same nucleus and space: of any truncation and shape, or in the M-scheme.

use super::WorkVectors;
use super::wave_function::WaveFunction;
use crate::basis::coupled::{CoupledBasis, CoupledSpace};
use crate::basis::{Basis, BasisSpec, COLUMNS, Determinant, EVEN_J, Mode, ROWS, Shape, Shared};
use crate::matvec::coupling::Coupling;
use crate::matvec::one_body::Weighted;
use crate::matvec::operator::Operator;
use crate::matvec::term::Term;
use crate::{Backend, Error, Precision, Species};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use deuteron_krylov::{self as krylov, Storage, VectorMut, Vectors};
use deuteron_runtime::{Message, Ranks};
use deuteron_support::parallel;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Coefficients looked up at a time.
const STAGE: usize = 1 << 20;

/// Collective: the parts of wave functions of one basis that lie in another, of the same J and parity.
pub(crate) fn rebased(
    waves: &[&WaveFunction],
    basis: &Arc<CoupledBasis>,
    backend: &Backend,
    storage: &Storage,
) -> Result<Vec<WaveFunction>, Error> {
    let Some(first) = waves.first().filter(|wave| !wave.basis.is_like(basis)) else {
        return Ok(waves
            .iter()
            .map(|wave| WaveFunction { basis: basis.clone(), vector: wave.vector.clone() })
            .collect());
    };
    let backend = if have_one_order(&first.basis.space.spec, &basis.space.spec)
        && first.basis.space.shape == basis.space.shape
    {
        backend
    } else {
        &Backend::Cpu
    };
    let [from, to] = [&first.basis, basis].map(|basis| stretched(backend, basis));
    let from = from?;
    let to = to?;
    let mut work = WorkVectors::new(backend, from.plan.room.max(to.plan.room), Precision::Double)?;
    let mut rebased = vec![];
    with_identity(backend, &from.plan.basis, &to.plan.basis, |identity| {
        for wave in waves {
            work.expand_one(&from, wave)?;
            work.apply(identity, EVEN_J)?;
            work.contract(&to, &[0], &mut |_, block, place| {
                WaveFunction::copied(basis, block, place, wave.vector.precision(), storage)
                    .map(|wave| rebased.push(wave))
            })?;
        }
        Ok(())
    })?;
    Ok(rebased)
}

/// The same in their own truncation, with this shape.
pub(crate) fn reshaped(
    waves: &[&WaveFunction],
    shape: Shape,
    storage: &Storage,
) -> Result<Vec<WaveFunction>, Error> {
    let mut basis = waves[0].basis.clone();
    if basis.space.shape != shape {
        basis = CoupledBasis::new(&CoupledSpace::new(&basis.space.spec, shape, basis.ranks())?, basis.two_j);
    }
    rebased(waves, &basis, &Backend::Cpu, storage)
}

/// The way from a coupled basis to its smallest M-scheme one, which has M = J.
pub(crate) fn stretched(backend: &Backend, basis: &Arc<CoupledBasis>) -> Result<Coupling, Error> {
    backend.coupling(
        &basis.space.m_scheme(basis.two_j as i32)?,
        std::slice::from_ref(basis),
        Precision::Double,
    )
}

impl WaveFunction {
    /// Collective: this rank's part of its coefficients in an M-scheme basis that is not folded, with |M| ≤ J.
    pub fn in_m_scheme(&self, basis: &Arc<Basis>) -> Result<Vec<f64>, Error> {
        let space = &self.basis.space;
        let is_own = basis.shape == space.shape && basis.spec.at_two_m(0) == space.spec;
        let own = if is_own { basis.clone() } else { space.m_scheme(basis.spec.total.two_m.into())? };
        let coupling = Backend::Cpu.coupling(&own, std::slice::from_ref(&self.basis), Precision::Double)?;
        let mut work =
            WorkVectors::new(&Backend::Cpu, coupling.plan.room.max(basis.length()), Precision::Double)?;
        work.expand_one(&coupling, self)?;
        if !is_own {
            with_identity(&Backend::Cpu, &own, basis, |identity| work.apply(identity, EVEN_J))?;
        }
        let mut values = vec![0.0; basis.length()];
        work.block.read(if is_own { WorkVectors::SOURCE } else { WorkVectors::TARGET }, 0, &mut values)?;
        Ok(values)
    }
}

/// What tells a mode from the others, in any space.
fn name(mode: &Mode) -> (Species, u32, i32, i32) {
    (mode.species, mode.quanta, mode.two_j, mode.two_m)
}

fn have_one_order(a: &BasisSpec, b: &BasisSpec) -> bool {
    a.modes.iter().map(name).eq(b.modes.iter().map(name))
}

/// Lends the operator that leaves every state as it is. Between two shapes it runs on the CPU only.
fn with_identity(
    backend: &Backend,
    source: &Arc<Basis>,
    target: &Arc<Basis>,
    work: impl FnOnce(&dyn Operator) -> krylov::Result<()>,
) -> Result<(), Error> {
    source.check_same_ranks(target)?;
    if source.shape == target.shape && have_one_order(&source.spec, &target.spec) {
        Ok(work(&Weighted(&backend.one_body(source, target, &[Term::default()])?, &[1.0]))?)
    } else {
        Ok(work(&Reshaping::new(source, target))?)
    }
}

/// To another shape or space: state by state, from whichever rank holds each.
struct Reshaping<'a> {
    source: &'a Arc<Basis>,
    target: &'a Arc<Basis>,
    /// For each mode of the target, its number in the source, if that has it.
    modes: Vec<Option<usize>>,
}

impl<'a> Reshaping<'a> {
    fn new(source: &'a Arc<Basis>, target: &'a Arc<Basis>) -> Self {
        let numbers: FxHashMap<_, usize> = source.spec.modes.iter().map(name).zip(0..).collect();
        let modes = target.spec.modes.iter().map(|mode| numbers.get(&name(mode)).copied());
        Self { source, target, modes: modes.collect() }
    }

    /// The row and the column in the source of a state of the target, and the sign from reordering its nucleons.
    fn origin(&self, state: [Determinant; 2]) -> Option<([Determinant; 2], f64)> {
        let [lower, upper] = self.target.shape.ordered(state);
        let mut sides = [Determinant::default(); 2];
        let mut swaps = 0;
        for mode in lower
            .occupied()
            .chain(upper.occupied().map(|bit| bit + self.target.shape.cut))
            .map(|mode| self.modes[mode])
        {
            let mode = mode?;
            let (side, bit) = mode.checked_sub(self.source.shape.cut).map_or((0, mode), |bit| (1, bit));
            swaps += sides[side].append(bit) + if side == 0 { sides[1].count() } else { 0 };
        }
        Some((self.source.shape.ordered(sides), if swaps % 2 == 0 { 1.0 } else { -1.0 }))
    }

    fn look_up(&self, old: &[f64], new: &mut [f64]) -> krylov::Result<()> {
        let Self { source, target, .. } = self;
        let ranks = target.ranks();
        let _ = (source.listings(), target.listings());
        let shares: Vec<_> = (0..ranks.count()).map(|rank| source.sectors_of(rank)).collect();
        let locate = |position: usize| {
            let (state, sign) = self.origin(target.state(target.position_in_whole(position)))?;
            let (sector, [row, column]) = source.place(state)?;
            let class = source.sectors[sector].classes[ROWS];
            let rank = source.rank_of(class, row);
            let own = &shares[rank][sector];
            Some((
                rank,
                own.offset + (row - source.rows_of(rank, class).start) * own.shape[COLUMNS] + column,
                sign,
            ))
        };
        for first in (0..target.longest()).step_by(STAGE) {
            let stretch = first.min(new.len())..new.len().min(first + STAGE);
            let places: Vec<_> = stretch.clone().into_par_iter().with_min_len(1 << 12).map(locate).collect();
            let mut questions = vec![vec![]; ranks.count()];
            places.iter().flatten().for_each(|&(rank, position, _)| questions[rank].push(position));
            let asked = all_to_all(ranks, questions)?;
            let answers =
                parallel::map(asked, |positions| positions.iter().map(|&position| old[position]).collect());
            let mut answers: Vec<_> = all_to_all(ranks, answers)?.into_iter().map(Vec::into_iter).collect();
            for (value, place) in new[stretch].iter_mut().zip(places) {
                *value = place.and_then(|(rank, _, sign)| Some(sign * answers[rank].next()?)).unwrap_or(0.0);
            }
        }
        Ok(())
    }
}

impl Operator for Reshaping<'_> {
    fn source_basis(&self) -> &Arc<Basis> {
        self.source
    }

    fn target_basis(&self) -> &Arc<Basis> {
        self.target
    }

    fn apply(
        &self,
        _: usize,
        sources: &mut [VectorMut<'_>],
        targets: &mut [VectorMut<'_>],
    ) -> krylov::Result<()> {
        sources.iter().zip(targets).try_for_each(|ends| match ends {
            (VectorMut::Double(old), VectorMut::Double(new)) => self.look_up(old, new),
            _ => Err(krylov::Error::Misplaced),
        })
    }
}

/// Gives each rank its list, and returns the list from each.
fn all_to_all<T: Pod>(ranks: &Ranks, mut lists: Vec<Vec<T>>) -> krylov::Result<Vec<Vec<T>>> {
    let me = ranks.rank();
    let count = ranks.count();
    let own = std::mem::take(&mut lists[ranks.rank()]);
    let lengths = ranks.gather(&lists.iter().map(Vec::len).collect::<Vec<_>>())?;
    let messages = |length: &dyn Fn(usize) -> usize| -> Vec<Message> {
        let message = |end: &mut usize, rank| {
            let start = std::mem::replace(end, *end + length(rank) * size_of::<T>());
            Some(Message { rank, bytes: start..*end })
        };
        (0..count).filter(|&rank| length(rank) > 0).scan(0, message).collect()
    };
    let incoming = |rank: usize| lengths[rank * count + me];
    let mut inbox = vec![T::zeroed(); (0..count).map(incoming).sum()];
    let sends = messages(&|rank| lists[rank].len());
    let receives = messages(&incoming);
    ranks.exchange(cast_slice(&lists.concat()), &sends, cast_slice_mut(&mut inbox), &receives)?;
    let mut inbox = inbox.into_iter();
    lists = (0..count).map(|rank| inbox.by_ref().take(incoming(rank)).collect()).collect();
    lists[me] = own;
    Ok(lists)
}
