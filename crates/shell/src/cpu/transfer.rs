//! Copies between vectors and buffers, and the reflection. Their twins are in `kernels/transfer.cu`.

use crate::basis::{COLUMNS, ROWS};
use crate::division::{Rectangle, Reflection};
use crate::operator::sign;
use deuteron_krylov::Real;
use rayon::prelude::*;

/// Fewer numbers are not worth handing to another thread.
const LEAST_TASK: usize = 1 << 14;

pub(super) fn clear<T: Real>(values: &mut [T]) {
    values.par_chunks_mut(1 << 16).for_each(|chunk| chunk.fill(T::rounded(0.0)));
}

pub(super) fn copy<T: Real>(rectangles: &[Rectangle], from: &[T], to: &mut [T], adds: bool) {
    let span = |rectangle: &Rectangle| {
        let (start, pitch) = (rectangle.offsets[1] as usize, rectangle.pitches[1] as usize);
        start..start + (rectangle.rows as usize - 1) * pitch + rectangle.columns as usize
    };
    // Rectangles that follow each other can be done side by side. Those of one rank do.
    for apart in rectangles.chunk_by(|a, b| span(a).end <= span(b).start) {
        let (mut rest, mut done, mut tasks) = (&mut *to, 0, vec![]);
        for (rectangle, span) in apart.iter().map(|rectangle| (rectangle, span(rectangle))) {
            let part;
            (part, rest) = rest[span.start - done..].split_at_mut(span.len());
            tasks.push((rectangle, part));
            done = span.end;
        }
        tasks.into_par_iter().for_each(|(rectangle, part)| {
            let (from, columns) = (&from[rectangle.offsets[0] as usize..], rectangle.columns as usize);
            let rows = part.par_chunks_mut(rectangle.pitches[1] as usize).enumerate();
            rows.with_min_len(LEAST_TASK / columns).for_each(|(row, to)| {
                let from = &from[row * rectangle.pitches[0] as usize..][..columns];
                match adds {
                    true => to
                        .iter_mut()
                        .zip(from)
                        .for_each(|(to, &from)| *to = T::rounded((*to).into() + from.into())),
                    false => to[..columns].copy_from_slice(from),
                }
            });
        });
    }
}

/// v = own · v + image · (the image of v) in the reflected sectors. `fetched` is read only if `image` is not 0.
pub(super) fn reflect<T: Real>(
    reflection: &Reflection,
    [own, image]: [f64; 2],
    fetched: &[T],
    vector: &mut [T],
) {
    for sector in &reflection.sectors {
        let [rows, columns] = [ROWS, COLUMNS]
            .map(|side| &reflection.hops[sector.hops[side] as usize..][..sector.shape[side] as usize]);
        let lines = vector[sector.offsets[0] as usize..].par_chunks_mut(columns.len()).zip(rows);
        lines.with_min_len(LEAST_TASK / columns.len()).for_each(|(line, &row)| {
            if image == 0.0 {
                return line.iter_mut().for_each(|value| *value = T::rounded(own * (*value).into()));
            }
            let [down, across] = sector.strides.map(|stride| stride as usize);
            let images = &fetched[sector.offsets[1] as usize + row as usize / 2 * down..];
            for (value, &column) in line.iter_mut().zip(columns) {
                *value = T::rounded(
                    own * (*value).into()
                        + image * sign(row ^ column) * images[column as usize / 2 * across].into(),
                );
            }
        });
    }
}
