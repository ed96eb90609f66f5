//! Copies between vectors and buffers, and the reflection. Their twins are in `kernels/transfer.cu`.

use super::number::{Number, Sum};
use crate::basis::{COLUMNS, ROWS};
use crate::matvec::distribution::{Area, Phase, Rectangle, Reflection};
use crate::matvec::numbers::Numbers;
use bytemuck::{cast_slice, cast_slice_mut};
use deuteron_krylov::Error;
use deuteron_runtime::Ranks;
use deuteron_support::memory::Pages;
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

/// Fewer numbers are not worth handing to another thread.
const LEAST_TASK: usize = 1 << 14;

/// The buffers through which rows pass between ranks, in the order of [`Area`].
pub(super) struct Buffers {
    ranks: Ranks,
    areas: Mutex<[Pages; 4]>,
}

/// Does a work unit, given the fetched rows, the buffer for their sums, and the target vector.
type Work<'a, T> = dyn Fn(usize, &[T], &mut [T], &mut [T]) + Sync + 'a;

impl Buffers {
    pub fn new(ranks: &Ranks, lengths: [usize; 4], numbers: Numbers) -> Result<Self, Error> {
        let [a, b, c, d] = lengths.map(|dimension| {
            Pages::zeros(dimension * numbers.bytes()).ok_or(Error::OutOfMemory { count: 1, dimension })
        });
        Ok(Self { ranks: ranks.clone(), areas: Mutex::new([a?, b?, c?, d?]) })
    }

    /// Follows a script. The pool does a work unit while this thread sees to the messages.
    pub fn follow<T: Number>(
        &self,
        phases: &[Phase],
        x: &[T],
        y: &mut [T],
        work: &Work<'_, T>,
    ) -> Result<(), Error> {
        let mut buffers = self.areas.lock().unwrap_or_else(PoisonError::into_inner);
        let [a, b, c, d] = buffers.each_mut().map(|pages| cast_slice_mut::<u8, T>(pages));
        let mut areas = [a, b, c, d, y];
        for phase in phases {
            for step in &phase.copies {
                let to = std::mem::take(&mut areas[step.to as usize]);
                let from = areas.get(step.from as usize).map_or(x, |area| area);
                copy(&step.rectangles, from, to, step.to == Area::Target);
                areas[step.to as usize] = to;
            }
            let [fetched, sums, outbox, inbox, y] = &mut areas;
            let mut work = || {
                if let Some(unit) = phase.unit {
                    work(unit, fetched, sums, y);
                }
            };
            if phase.sends.is_empty() && phase.receives.is_empty() {
                work();
                continue;
            }
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| work());
                self.ranks.exchange(cast_slice(outbox), &phase.sends, cast_slice_mut(inbox), &phase.receives)
            })?;
        }
        Ok(())
    }

    /// v = a·v + b·(the image of v) in the reflected sectors.
    pub fn reflect<T: Number>(
        &self,
        reflection: &Reflection,
        a: f64,
        b: [f64; 2],
        vector: &mut [T],
    ) -> Result<(), Error> {
        if b[0] != 0.0 {
            self.follow(&reflection.phases, vector, &mut [], &|_, _, _, _| {})?;
        }
        let buffers = self.areas.lock().unwrap_or_else(PoisonError::into_inner);
        reflect(reflection, a, b, cast_slice(&buffers[Area::WorkSource as usize]), vector);
        Ok(())
    }
}

pub(super) fn clear<T: Number>(values: &mut [T]) {
    values.par_chunks_mut(1 << 16).for_each(|chunk| chunk.fill(T::zeroed()));
}

fn copy<T: Number>(rectangles: &[Rectangle], from: &[T], to: &mut [T], adds: bool) {
    let span = |rectangle: &Rectangle| {
        let start = rectangle.offsets[1] as usize;
        let pitch = rectangle.pitches[1] as usize;
        start..start + (rectangle.rows as usize - 1) * pitch + rectangle.columns as usize
    };
    // Rectangles that follow each other can be done side by side. Those of one rank do.
    for apart in rectangles.chunk_by(|a, b| span(a).end <= span(b).start) {
        let mut rest = &mut *to;
        let mut done = 0;
        let mut tasks = vec![];
        for (rectangle, span) in apart.iter().map(|rectangle| (rectangle, span(rectangle))) {
            let part;
            (part, rest) = rest[span.start - done..].split_at_mut(span.len());
            tasks.push((rectangle, part));
            done = span.end;
        }
        tasks.into_par_iter().for_each(|(rectangle, part)| {
            let from = &from[rectangle.offsets[0] as usize..];
            let columns = rectangle.columns as usize;
            let rows = part.par_chunks_mut(rectangle.pitches[1] as usize).enumerate();
            rows.with_min_len(LEAST_TASK / columns).for_each(|(row, to)| {
                let from = &from[row * rectangle.pitches[0] as usize..][..columns];
                match adds {
                    true => to
                        .iter_mut()
                        .zip(from)
                        .for_each(|(to, &from)| *to = T::narrowed(to.widened() + from.widened())),
                    false => to[..columns].copy_from_slice(from),
                }
            });
        });
    }
}

/// v = own · v + image · (the image of v) in the reflected sectors. `fetched` is read only if `image` is not 0.
fn reflect<T: Number>(reflection: &Reflection, own: f64, image: [f64; 2], fetched: &[T], vector: &mut [T]) {
    let own = T::Sum::all(own);
    for sector in &reflection.sectors {
        let [rows, columns] = [ROWS, COLUMNS]
            .map(|side| &reflection.jumps[sector.jumps[side] as usize..][..sector.shape[side] as usize]);
        let lines = vector[sector.offsets[0] as usize..].par_chunks_mut(columns.len()).zip(rows);
        lines.with_min_len(LEAST_TASK / columns.len()).for_each(|(line, &row)| {
            if image[0] == 0.0 {
                return line.iter_mut().for_each(|value| *value = T::narrowed(own * value.widened()));
            }
            let images = &fetched[sector.offsets[1] as usize + row as usize / 2 * columns.len()..];
            for (value, &column) in line.iter_mut().zip(columns) {
                let reflected = images[column as usize / 2].widened().signed(row ^ column);
                *value = T::narrowed(own * value.widened() + T::Sum::of(image) * reflected);
            }
        });
    }
}
