//! Tables and launches of `kernels/coupling.cu`.

use super::kernels::{ByNumbers, Kernels, program, scalars};
use crate::basis::{COLUMNS, ROWS, narrow};
use crate::matvec::coupling::{
    ABSENT, CouplingPlan, CouplingSteps, CouplingTerm, CouplingTile, Mixture, Projection, Transposed, Way,
    Window,
};
use crate::matvec::numbers::Numbers;
use bytemuck::{Pod, Zeroable};
use deuteron_krylov::{self as krylov, VectorMut};
use deuteron_runtime::{Buffer, Device, DeviceExchange, Grid, Message, Result, Stream, kernel_struct};
use std::sync::{Arc, Mutex, PoisonError};

const THREADS: usize = 256;
/// The side of the square that a block transposes.
const SQUARE: usize = 64;
/// Each is for contracting or from the lines, and then for expanding or to the lines.
const KERNELS: [[&str; 2]; 3] = [
    ["couple<false>", "couple<true>"],
    ["rotate<false>", "rotate<true>"],
    ["transpose<false>", "transpose<true>"],
];

kernel_struct! {
    /// A chunk in one sector.
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct RotatedChunk {
        /// Its first block of threads.
        first: u64,
        /// Where the sector starts, and the length of its lines.
        offset: u64,
        length: u64,
        /// In the list of where the groups of each stage start.
        first_stage: u32,
        stages: u32,
    }
}

kernel_struct! {
    /// A `Group`, whose members are lines of the class.
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct RotatedGroup {
        matrix: u32,
        members: u32,
        size: u32,
    }
}

/// A list of work, by the rising distance of its sectors.
struct Work<T: Pod> {
    list: Buffer<T>,
    /// For each sector: its distance, and the blocks of threads that it and those before it take.
    ends: Vec<(u32, usize)>,
}

impl<T: Pod> Work<T> {
    fn grid(&self, reach: u32) -> Grid {
        let within = &self.ends[..self.ends.partition_point(|end| end.0 <= reach)];
        Grid::new(within.last().map_or(0, |end| end.1), THREADS)
    }
}

/// A window, and its weights on the device for some numbers.
type LoadedWindow = (Arc<Window>, Numbers, Buffer<u8>);

pub(crate) struct GpuCoupling {
    plan: Arc<CouplingPlan>,
    kernels: Kernels,
    tiles: Buffer<CouplingTile>,
    projections: Buffer<Projection>,
    terms: Buffer<CouplingTerm>,
    /// The weights, and the matrices of the rotations.
    factors: ByNumbers<[Buffer<u8>; 2]>,
    /// That which was used last.
    windowed: Mutex<Option<LoadedWindow>>,
    tables: Buffer<u32>,
    starts: Buffer<u64>,
    chunks: [Work<RotatedChunk>; 2],
    stages: Buffer<u32>,
    groups: Buffer<RotatedGroup>,
    members: Buffer<u32>,
    transposed: [Work<Transposed>; 2],
    device_exchange: DeviceExchange,
}

impl GpuCoupling {
    pub(super) fn kernels() -> Kernels {
        let program = program("coupling.cu", include_str!("../../../kernels/coupling.cu"))
            .declare::<CouplingTile>()
            .declare::<Projection>()
            .declare::<CouplingTerm>()
            .declare::<Transposed>()
            .declare::<RotatedChunk>()
            .declare::<RotatedGroup>()
            .constant("THREADS", THREADS as u32)
            .constant("SQUARE", SQUARE as u32)
            .constant("ABSENT", ABSENT);
        Kernels::new(program, KERNELS.into_iter().flatten())
    }

    pub fn new(device: &Device, plan: &Arc<CouplingPlan>) -> Result<Self> {
        let stream = device.stream()?;
        let mut stages: Vec<u32> = vec![0];
        let mut groups = vec![];
        let mut members: Vec<u32> = vec![];
        let mut first_stages = vec![];
        for rotation in &plan.rotations {
            first_stages.push(stages.len() - 1);
            for chunk in &rotation.chunks {
                let first = members.len();
                members.extend(chunk.members.iter().map(|&member| chunk.lines[member as usize]));
                for stage in &chunk.stages {
                    groups.extend(stage.iter().map(|group| RotatedGroup {
                        matrix: group.matrix,
                        members: narrow(first + group.members as usize),
                        size: group.size,
                    }));
                    stages.push(narrow(groups.len()));
                }
            }
        }
        let chunks = |side: usize| -> Result<_> {
            let mut list = vec![];
            let mut blocks = 0;
            let mut ends = vec![];
            let mut sectors = Vec::from_iter(plan.lines[side].iter().filter(|sector| sector.length > 0));
            sectors.sort_by_key(|sector| sector.distance);
            for sector in sectors {
                let mut first_stage = first_stages[sector.rotation];
                for chunk in &plan.rotations[sector.rotation].chunks {
                    list.push(RotatedChunk {
                        first: blocks as u64,
                        offset: sector.offset as u64,
                        length: sector.length as u64,
                        first_stage: narrow(first_stage),
                        stages: narrow(chunk.stages.len()),
                    });
                    first_stage += chunk.stages.len();
                    blocks += sector.length.div_ceil(32);
                }
                ends.push((sector.distance, blocks));
            }
            Ok(Work { list: stream.buffer_from(&list)?, ends })
        };
        let transposed = |list: usize| -> Result<_> {
            let mut parts = plan.transposed[list].clone();
            let mut blocks = 0;
            let mut ends = vec![];
            parts.sort_by_key(|part| part.distance);
            for part in &mut parts {
                part.first = blocks as u64;
                blocks += (part.rows as usize).div_ceil(SQUARE) * (part.columns as usize).div_ceil(SQUARE);
                ends.push((part.distance, blocks));
            }
            Ok(Work { list: stream.buffer_from(&parts)?, ends })
        };
        let bytes =
            |messages: &Vec<Message>| messages.iter().map(|message| message.bytes.len()).sum::<usize>();
        let most = plan
            .exchanges
            .iter()
            .map(|exchange| bytes(&exchange.of_z).max(bytes(&exchange.of_rows)))
            .max()
            .unwrap_or(0);
        Ok(Self {
            plan: plan.clone(),
            kernels: Self::kernels(),
            tiles: stream.buffer_from(&plan.tiles)?,
            projections: stream.buffer_from(&plan.projections)?,
            terms: stream.buffer_from(&plan.terms)?,
            factors: ByNumbers::new(),
            windowed: Mutex::default(),
            tables: stream.buffer_from(&plan.tables)?,
            starts: stream.zeros(2 * plan.spins.len())?,
            chunks: [chunks(ROWS)?, chunks(COLUMNS)?],
            stages: stream.buffer_from(&stages)?,
            groups: stream.buffer_from(&groups)?,
            members: stream.buffer_from(&members)?,
            transposed: [transposed(ROWS)?, transposed(COLUMNS)?],
            device_exchange: DeviceExchange::new(&plan.basis.layout.ranks, device, most, most)?,
        })
    }

    fn factors(&self, stream: &Stream, numbers: Numbers) -> Result<&[Buffer<u8>; 2]> {
        let upload = |values| scalars(stream, numbers, values);
        self.factors.get(numbers, || Ok([upload(&self.plan.weights)?, upload(&self.plan.matrices)?]))
    }
}

impl CouplingSteps for GpuCoupling {
    fn couple(
        &self,
        way: Way,
        mixture: &Mixture,
        coupled: &mut VectorMut<'_>,
        z: &mut VectorMut<'_>,
    ) -> krylov::Result<()> {
        let (stream, coupled) = coupled.on_gpu()?;
        let (_, z) = z.on_gpu()?;
        let pairs = self
            .plan
            .tiles
            .last()
            .map_or(0, |tile| tile.first + u64::from(tile.rows) * u64::from(tile.columns));
        let numbers = mixture.numbers;
        stream.upload(&mixture.starts, self.starts.slice(..mixture.starts.len())?)?;
        let mut windowed = self.windowed.lock().unwrap_or_else(PoisonError::into_inner);
        let (weights, apart) = match mixture.window.as_ref().filter(|_| way == Way::Contracting) {
            Some(window) => {
                let uploaded =
                    match windowed.take().filter(|last| Arc::ptr_eq(&last.0, window) && last.1 == numbers) {
                        Some(last) => last,
                        None => (window.clone(), numbers, scalars(stream, numbers, &window.weights)?),
                    };
                (&windowed.insert(uploaded).2, self.plan.weights.len() as u64)
            }
            None => (&self.factors(stream, numbers)?[0], 0),
        };
        Ok(stream.launch(
            &self.kernels.get(stream.device(), numbers)?[usize::from(way == Way::Expanding)],
            Grid::covering(pairs as usize, THREADS),
            &[
                &self.tiles,
                &narrow::<u32>(self.tiles.len()),
                &pairs,
                &self.projections,
                &self.terms,
                weights,
                &apart,
                &self.tables,
                &self.starts,
                &mixture.reach(way),
                &coupled,
                &z,
            ],
        )?)
    }

    fn exchange(&self, way: Way, z: &mut VectorMut<'_>, parts: &mut VectorMut<'_>) -> krylov::Result<()> {
        let (stream, z) = z.on_gpu()?;
        let ends = [z, parts.on_gpu()?.1];
        let [out, back] = if way == Way::Expanding { [0, 1] } else { [1, 0] };
        for exchange in &self.plan.exchanges {
            let messages = [&exchange.of_z, &exchange.of_rows];
            stream.copy(
                ends[out].slice(exchange.own[out].clone())?,
                ends[back].slice(exchange.own[back].clone())?,
            )?;
            self.device_exchange.exchange(ends[out], messages[out], ends[back], messages[back])?;
        }
        Ok(())
    }

    fn rotate(
        &self,
        way: Way,
        mixture: &Mixture,
        side: usize,
        vector: &mut VectorMut<'_>,
        scratch: &mut VectorMut<'_>,
    ) -> krylov::Result<()> {
        let (stream, vector) = vector.on_gpu()?;
        let chunks = &self.chunks[side].list;
        Ok(stream.launch(
            &self.kernels.get(stream.device(), mixture.numbers)?[2 + usize::from(way == Way::Expanding)],
            self.chunks[side].grid(mixture.reach(way)),
            &[
                chunks,
                &narrow::<u32>(chunks.len()),
                &self.stages,
                &self.groups,
                &self.members,
                &self.factors(stream, mixture.numbers)?[1],
                &vector,
                &scratch.on_gpu()?.1,
            ],
        )?)
    }

    fn transpose(
        &self,
        way: Way,
        mixture: &Mixture,
        list: usize,
        matrices: &mut VectorMut<'_>,
        lines: &mut VectorMut<'_>,
    ) -> krylov::Result<()> {
        let (stream, matrices) = matrices.on_gpu()?;
        let parts = &self.transposed[list].list;
        Ok(stream.launch(
            &self.kernels.get(stream.device(), mixture.numbers)?[4 + usize::from(way.leads_to_lines(list))],
            self.transposed[list].grid(mixture.reach(way)),
            &[parts, &narrow::<u32>(parts.len()), &self.tables, &matrices, &lines.on_gpu()?.1],
        )?)
    }
}
