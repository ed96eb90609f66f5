//! The two M-scheme vectors in which an operator acts on coupled states: expand, apply, contract.

use super::wave_function::WaveFunction;
use crate::Backend;
use crate::basis::Shared;
use crate::matvec::coupling::{Coupling, Mixture};
use crate::matvec::numbers::Numbers;
use crate::matvec::operator::Operator;
use deuteron_krylov::{self as krylov, BlockPlan, Precision, RECAST_BYTES, VectorBlock, VectorMut};

/// Moves the coupled vector of one member of a mixture to or from a place in a block: a vector and its first row.
pub(crate) type Mover<'a> = dyn FnMut(usize, &mut VectorBlock, [usize; 2]) -> krylov::Result<()> + 'a;

pub(crate) struct WorkVectors {
    pub block: VectorBlock,
    precision: Precision,
}

impl WorkVectors {
    /// What an operator reads, and what it writes.
    pub const SOURCE: usize = 0;
    pub const TARGET: usize = 1;

    pub fn new(backend: &Backend, room: usize, precision: Precision) -> krylov::Result<Self> {
        let room = room.next_multiple_of(RECAST_BYTES / precision.bytes());
        let block = VectorBlock::new(backend.gpu(), BlockPlan::resident(room, 2, precision), vec![])?;
        Ok(Self { block, precision })
    }

    fn both(&mut self) -> krylov::Result<[VectorMut<'_>; 2]> {
        self.block.resident_mut()?.try_into().map_err(|_| krylov::Error::Misplaced)
    }

    /// One vector of each of these spins, in its own precision.
    fn plain(&self, coupling: &Coupling, spins: &[usize]) -> Mixture {
        Mixture::new(&coupling.plan, self.precision.into(), spins.iter().map(|&spin| [spin, 0]).collect())
    }

    /// Collective: the source becomes the sum of the members in each half. `load` is told their places in that list.
    pub fn expand(
        &mut self,
        coupling: &Coupling,
        mixture: &Mixture,
        load: &mut Mover<'_>,
    ) -> krylov::Result<()> {
        self.block.recast(mixture.numbers.precision())?;
        let holder = coupling.holder_of_coupled(Self::SOURCE);
        for (place, &member) in mixture.members.iter().enumerate() {
            load(place, &mut self.block, [holder, mixture.start(member) as usize])?;
        }
        let [source, target] = &mut self.both()?;
        coupling.expand(mixture, source, target)
    }

    /// The same for a wave function of the coupling's first J.
    pub fn expand_one(&mut self, coupling: &Coupling, wave: &WaveFunction) -> krylov::Result<()> {
        self.expand(coupling, &self.plain(coupling, &[0]), &mut |_, block, place| {
            wave.vector.load_at(block, place)
        })
    }

    /// Collective: sets the target from the source.
    pub fn apply(&mut self, operator: &dyn Operator, signature: usize) -> krylov::Result<()> {
        let lengths = [operator.source_basis().length(), operator.target_basis().length()];
        self.map(self.precision.into(), lengths, |source, target| {
            operator.apply(signature, std::slice::from_mut(source), std::slice::from_mut(target))
        })
    }

    /// Lends so many entries of the source and of the target.
    pub fn map(
        &mut self,
        numbers: Numbers,
        lengths: [usize; 2],
        work: impl FnOnce(&mut VectorMut<'_>, &mut VectorMut<'_>) -> krylov::Result<()>,
    ) -> krylov::Result<()> {
        let [source, target] = &mut self.both()?;
        let [from, to] = lengths.map(|length| length * numbers.halves());
        work(
            &mut source.shortened(from, numbers.precision())?,
            &mut target.shortened(to, numbers.precision())?,
        )
    }

    /// Collective: takes the target apart, and hands over its vector of each of these spins. Both work vectors are lost.
    pub fn contract(
        &mut self,
        coupling: &Coupling,
        spins: &[usize],
        store: &mut Mover<'_>,
    ) -> krylov::Result<()> {
        self.contract_mixture(coupling, &self.plain(coupling, spins), store)
    }

    /// The same for each member of a mixture.
    pub fn contract_mixture(
        &mut self,
        coupling: &Coupling,
        mixture: &Mixture,
        store: &mut Mover<'_>,
    ) -> krylov::Result<()> {
        let [source, target] = &mut self.both()?;
        coupling.contract(mixture, target, source)?;
        let holder = coupling.holder_of_coupled(Self::TARGET);
        for (place, &member) in mixture.members.iter().enumerate() {
            store(place, &mut self.block, [holder, mixture.start(member) as usize])?;
        }
        Ok(())
    }
}
