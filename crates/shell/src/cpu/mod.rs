//! The engine on CPUs.

mod panel;
mod product;
mod route;
mod sweep;

use crate::Error;
use crate::basis::{Basis, COLUMNS, ROWS, by_sector};
use crate::engine::{Blueprint, Engine};
use crate::interaction::Elements;
use crate::operator::{Centroids, damping};
use deuteron_krylov::{self as krylov, HostVectors, Precision, Real};
use product::{Matrix, Product};
use pulp::Arch;
use rayon::prelude::*;
use std::sync::Arc;

pub(crate) struct Cpu {
    blueprint: Arc<Blueprint>,
    product: Product,
    centroids: Centroids,
}

impl Cpu {
    pub fn new(
        blueprint: &Arc<Blueprint>,
        hamiltonian: &Elements,
        arch: Arch,
    ) -> Result<Self, krylov::Error> {
        Ok(Self {
            blueprint: blueprint.clone(),
            product: Product::new(blueprint, blueprint.hops(), arch)?,
            centroids: blueprint.centroids(hamiltonian),
        })
    }

    /// The bytes that it needs beside the vectors.
    pub fn bytes(blueprint: &Blueprint) -> u128 {
        blueprint.table_bytes() + Product::bytes(blueprint)
    }

    fn multiply<T: Real>(&self, matrix: &Matrix, x: &[T], y: &mut [T]) {
        y.par_chunks_mut(1 << 16).for_each(|chunk| chunk.fill(T::rounded(0.0)));
        self.product.add(0, 0, matrix, x, y);
    }
}

impl Engine for Cpu {
    type Vectors = HostVectors;
    type Matrix = Matrix;

    fn vectors(&self, count: usize) -> Result<HostVectors, Error> {
        Ok(HostVectors::with_precision(self.blueprint.basis.dimension, count, self.blueprint.precision)?)
    }

    fn load(&self, elements: &Elements) -> Result<Matrix, Error> {
        Ok(self.product.load(elements))
    }

    fn apply(
        &self,
        matrix: &Matrix,
        vectors: &mut HostVectors,
        source: usize,
        target: usize,
    ) -> Result<(), krylov::Error> {
        match vectors.precision() {
            Precision::Single => {
                vectors.source_and_target::<f32>(source, target).map(|(x, y)| self.multiply(matrix, x, y))
            }
            _ => vectors.source_and_target::<f64>(source, target).map(|(x, y)| self.multiply(matrix, x, y)),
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
    by_sector(&basis.sectors, vector).collect::<Vec<_>>().into_par_iter().for_each(|(sector, values)| {
        let [(rows, row_partitions), (columns, column_partitions)] = [ROWS, COLUMNS].map(|side| {
            let (first, partitions) = &centroids.sides[side].classes[&sector.classes[side]];
            (&centroids.sides[side].of_determinant[*first..][..sector.shape[side]], partitions)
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
