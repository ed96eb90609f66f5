//! The engine on CPUs.

mod batch;
mod open;
mod panel;
mod product;
mod route;
mod stored;
mod sweep;
mod transfer;

use crate::Error;
use crate::basis::{Basis, COLUMNS, ROWS, by_sector};
use crate::division::{Area, IN_PLACE, Image, Phase};
use crate::engine::{Blueprint, Engine};
use crate::interaction::Elements;
use crate::operator::{Centroids, damping};
use bytemuck::{cast_slice, cast_slice_mut};
use deuteron_krylov::{self as krylov, HostVectors, Precision, Real};
use deuteron_support::memory::Pages;
use product::{Matrix, Product};
use pulp::Arch;
use rayon::prelude::*;
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) struct Cpu {
    blueprint: Arc<Blueprint>,
    product: Product,
    centroids: Centroids,
    /// In the order of [`Area`].
    buffers: Mutex<[Pages; 4]>,
}

impl Cpu {
    pub fn new(
        blueprint: &Arc<Blueprint>,
        hamiltonian: &Elements,
        arch: Arch,
    ) -> Result<Self, krylov::Error> {
        let [a, b, c, d] = blueprint.division.buffers(blueprint.basis.form.ranks.rank()).map(|dimension| {
            Pages::zeros(dimension * blueprint.precision.bytes())
                .ok_or(krylov::Error::OutOfMemory { count: 1, dimension })
        });
        Ok(Self {
            buffers: Mutex::new([a?, b?, c?, d?]),
            blueprint: blueprint.clone(),
            product: Product::new(blueprint, blueprint.hops(), arch)?,
            centroids: blueprint.centroids(hamiltonian),
        })
    }

    /// The bytes that it needs beside the vectors.
    pub fn bytes(blueprint: &Blueprint) -> u128 {
        blueprint.table_bytes() + Product::bytes(blueprint)
    }

    /// The bytes beyond those that would speed it up.
    pub fn optional_bytes(blueprint: &Blueprint) -> usize {
        Product::optional_bytes(blueprint)
    }

    /// Follows a script. The pool multiplies a piece while this thread sees to the messages.
    fn follow<T: Real>(
        &self,
        phases: &[Phase],
        x: &[T],
        y: &mut [T],
        multiply: impl Fn(usize, &[T], &mut [T]) + Sync,
    ) -> Result<(), krylov::Error> {
        let mut buffers = self.buffers.lock().unwrap_or_else(PoisonError::into_inner);
        let [a, b, c, d] = buffers.each_mut().map(|pages| cast_slice_mut::<u8, T>(pages));
        let mut areas = [a, b, c, d, y];
        for phase in phases {
            for copy in &phase.copies {
                let to = std::mem::take(&mut areas[copy.to as usize]);
                let from = areas.get(copy.from as usize).map_or(x, |area| area);
                transfer::copy(&copy.rectangles, from, to, copy.to == Area::Target);
                areas[copy.to as usize] = to;
            }
            let [work_source, work_target, outbox, inbox, y] = &mut areas;
            let mut work = || match phase.piece {
                None => {}
                Some(IN_PLACE) => multiply(IN_PLACE, x, y),
                Some(piece) => {
                    transfer::clear(&mut work_target[..self.blueprint.pieces[piece].length()]);
                    multiply(piece, work_source, work_target);
                }
            };
            if phase.sends.is_empty() && phase.receives.is_empty() {
                work();
                continue;
            }
            let ranks = &self.blueprint.basis.form.ranks;
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| work());
                ranks.exchange(cast_slice(outbox), &phase.sends, cast_slice_mut(inbox), &phase.receives)
            })?;
        }
        Ok(())
    }

    fn multiply_numbers<T: Real>(
        &self,
        matrix: &Matrix,
        class: usize,
        (x, y): (&[T], &mut [T]),
    ) -> Result<(), krylov::Error> {
        transfer::clear(y);
        self.follow(&self.blueprint.division.phases, x, y, |piece, x, y| {
            self.product.add(piece, class, matrix, x, y)
        })
    }

    fn reflect_numbers<T: Real>(
        &self,
        image: Image,
        weights: [f64; 2],
        vector: &mut [T],
    ) -> Result<(), krylov::Error> {
        let Some(reflection) = self.blueprint.division.reflections.get(image as usize) else { return Ok(()) };
        if weights[1] != 0.0 {
            self.follow(&reflection.phases, vector, &mut [], |_, _, _| {})?;
        }
        let buffers = self.buffers.lock().unwrap_or_else(PoisonError::into_inner);
        transfer::reflect(reflection, weights, cast_slice(&buffers[Area::WorkSource as usize]), vector);
        Ok(())
    }
}

impl Engine for Cpu {
    type Vectors = HostVectors;
    type Matrix = Matrix;

    fn blueprint(&self) -> &Blueprint {
        &self.blueprint
    }

    fn vectors(&self, count: usize) -> Result<HostVectors, Error> {
        Ok(HostVectors::with_precision(self.blueprint.basis.length(), count, self.blueprint.precision)?)
    }

    fn load(&self, elements: &Elements) -> Result<Matrix, Error> {
        Ok(self.product.load(elements))
    }

    fn multiply(
        &self,
        matrix: &Matrix,
        class: usize,
        vectors: &mut HostVectors,
        source: usize,
        target: usize,
    ) -> Result<(), krylov::Error> {
        match vectors.precision() {
            Precision::Single => {
                self.multiply_numbers::<f32>(matrix, class, vectors.source_and_target(source, target)?)
            }
            _ => self.multiply_numbers::<f64>(matrix, class, vectors.source_and_target(source, target)?),
        }
    }

    fn reflect(
        &self,
        image: Image,
        weights: [f64; 2],
        vectors: &mut HostVectors,
        vector: usize,
    ) -> Result<(), krylov::Error> {
        match vectors.precision() {
            Precision::Single => self.reflect_numbers::<f32>(image, weights, vectors.get_mut(vector)?),
            _ => self.reflect_numbers::<f64>(image, weights, vectors.get_mut(vector)?),
        }
    }

    fn retune(&mut self, hamiltonian: &Elements) -> Result<(), Error> {
        self.centroids = self.blueprint.centroids(hamiltonian);
        Ok(())
    }

    fn damp(&self, shift: f32, vectors: &mut HostVectors, vector: usize) -> Result<(), krylov::Error> {
        damp(&self.blueprint.basis, &self.centroids, shift, vectors, vector)
    }
}

/// Multiplies each coefficient by the damping at its centroid.
pub(crate) fn damp(
    basis: &Basis,
    centroids: &Centroids,
    shift: f32,
    vectors: &mut HostVectors,
    vector: usize,
) -> Result<(), krylov::Error> {
    match vectors.precision() {
        Precision::Single => {
            vectors.get_mut::<f32>(vector).map(|vector| damp_numbers(basis, centroids, shift, vector))
        }
        _ => vectors.get_mut::<f64>(vector).map(|vector| damp_numbers(basis, centroids, shift, vector)),
    }
}

fn damp_numbers<T: Real>(basis: &Basis, centroids: &Centroids, shift: f32, vector: &mut [T]) {
    by_sector(&basis.own, vector).collect::<Vec<_>>().into_par_iter().for_each(|(sector, values)| {
        let [(rows, row_partitions), (columns, column_partitions)] = [ROWS, COLUMNS].map(|side| {
            let (first, partitions) = &centroids.sides[side].classes[&sector.classes[side]];
            let first = first + if side == ROWS { basis.own_rows(sector.classes[ROWS]).start } else { 0 };
            (&centroids.sides[side].of_determinant[first..][..sector.shape[side]], partitions)
        });
        let of_row =
            |row| centroids.energies(row, column_partitions.clone()).map(|energy| damping(energy, shift));
        let factors: Vec<f64> = row_partitions.clone().flat_map(of_row).collect();
        let lines = values.par_chunks_mut(columns.len()).zip(rows).with_min_len((1 << 14) / columns.len());
        lines.for_each(|(line, &row)| {
            let factors = &factors[(row as usize - row_partitions.start) * column_partitions.len()..];
            for (value, &column) in line.iter_mut().zip(columns) {
                *value = T::rounded((*value).into() * factors[column as usize - column_partitions.start]);
            }
        });
    });
}
