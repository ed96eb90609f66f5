//! H as a matrix that other solvers can use.

use crate::basis::Basis;
use crate::states::memory::Fitted;
use crate::states::{LoadedOperator, States};
use crate::{Backend, Error, Precision, Problem, Result, Solution};
use deuteron_krylov::{Operator, Vectors};
use deuteron_runtime::{Device, Ranks};
use std::path::Path;
use std::sync::Arc;

/// The Hamiltonian of one parity in MeV, with any Lawson term, acting on vectors in main memory.
///
/// It holds every J ≥ |M|. The order of its basis states depends on the device, and may change between releases.
pub struct Hamiltonian {
    basis: Arc<Basis>,
    problem: Problem,
    operator: LoadedOperator,
    /// The source and the target of a product.
    vectors: States<Basis>,
}

impl Hamiltonian {
    /// Builds the tables of a problem that has one parity, on the fastest device.
    pub fn new(problem: &Problem) -> Result<Self> {
        Self::build(problem, &Backend::for_work(problem.dimension()))
    }

    /// The same on this device.
    pub fn on(problem: &Problem, device: &Device) -> Result<Self> {
        Self::build(problem, &device.into())
    }

    fn build(problem: &Problem, backend: &Backend) -> Result<Self> {
        let [block] = &problem.blocks[..] else {
            return Err(Error::invalid("parity", "this space has states of both parities: choose one"));
        };
        problem.check_hamiltonian()?;
        let fitted = Fitted::new(backend, &block.spec, &Ranks::alone(), 2, Precision::Double, None)?;
        let engine = backend.build(&fitted.matvec)?;
        Ok(Self {
            basis: fitted.matvec.basis.clone(),
            problem: problem.clone(),
            operator: LoadedOperator::new(&engine, problem.elements()?)?,
            vectors: fitted.allocate(backend, Path::new(""))?,
        })
    }

    /// The number of basis states.
    pub fn dimension(&self) -> usize {
        self.basis.dimension
    }

    /// Sets y = Hx.
    pub fn apply(&mut self, x: &[f64], y: &mut [f64]) -> Result<()> {
        match [x.len(), y.len()].into_iter().find(|&length| length != self.dimension()) {
            Some(length) => {
                Err(Error::mismatch(format!("a vector has {length} numbers, not {}", self.dimension())))
            }
            None => {
                self.vectors.write(0, 0, x)?;
                self.operator.apply(&mut self.vectors, 0, 1)?;
                Ok(self.vectors.read(1, 0, y)?)
            }
        }
    }

    /// The part of a solved state that lies in this basis, whatever its truncation and device.
    pub fn coefficients(&self, solution: &Solution, state: usize) -> Result<Vec<f64>> {
        let level = solution.level(state)?;
        if level.parity != self.basis.spec.parity()
            || level.two_j < self.problem.two_m().unsigned_abs()
            || !self.problem.has_states_like(solution.problem())
        {
            return Err(Error::mismatch(
                "the state has another nucleus, model space or parity, or a J below M",
            ));
        }
        solution.waves[state].in_m_scheme(&self.basis)
    }
}
