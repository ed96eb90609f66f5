//! Buffers, tables and launches of `kernels/transfer.cu`.

use crate::division::{Area, Image, Phase, Rectangle, ReflectedSector, Reflection};
use crate::engine::Blueprint;
use bytemuck::{Pod, Zeroable};
use deuteron_krylov::Precision;
use deuteron_runtime::{Buffer, Ferry, Grid, Kernel, Program, Result, Stream, View};

const THREADS: usize = 256;
const BLOCK: u64 = 4096;
const KERNELS: [&str; 3] = ["copy_rectangles<false>", "copy_rectangles<true>", "reflect"];

/// A rectangle and its first block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Numbered(u64, Rectangle);

/// Per phase and copy, its rectangles and its number of blocks.
pub(super) struct Copies(Vec<Vec<(Buffer<Numbered>, usize)>>);

pub(super) struct Transfer {
    kernels: Vec<Kernel>,
    ferry: Ferry,
    buffers: Vec<Buffer<u8>>,
    pub of_product: Copies,
    reflections: Vec<(Copies, Buffer<ReflectedSector>, Buffer<u32>)>,
}

impl Copies {
    fn load(stream: &Stream, phases: &[Phase]) -> Result<Self> {
        let of_copy = |rectangles: &[Rectangle]| {
            let (mut numbered, mut blocks) = (vec![], 0);
            for &rectangle in rectangles {
                numbered.push(Numbered(blocks, rectangle));
                blocks += (u64::from(rectangle.rows) * u64::from(rectangle.columns)).div_ceil(BLOCK);
            }
            Ok((stream.buffer_from(&numbered)?, blocks as usize))
        };
        let of_phase = |phase: &Phase| phase.copies.iter().map(|copy| of_copy(&copy.rectangles)).collect();
        Ok(Self(phases.iter().map(of_phase).collect::<Result<_>>()?))
    }
}

impl Transfer {
    pub fn program(precision: Precision) -> Program {
        let program = super::program("transfer.cu", include_str!("../../kernels/transfer.cu"), precision);
        KERNELS.into_iter().fold(
            program.constant("THREADS", THREADS as u32).constant("BLOCK", BLOCK as u32),
            Program::kernel,
        )
    }

    pub fn load(stream: &Stream, blueprint: &Blueprint) -> Result<Self> {
        let (device, division, ranks) = (stream.device(), &blueprint.division, &blueprint.basis.form.ranks);
        let module = device.load(&Self::program(blueprint.precision))?;
        let reflection = |Reflection { phases, sectors, hops, .. }: &Reflection| {
            Ok((Copies::load(stream, phases)?, stream.buffer_from(sectors)?, stream.buffer_from(hops)?))
        };
        let sizes = division.buffers(ranks.rank()).map(|numbers| numbers * blueprint.precision.bytes());
        Ok(Self {
            kernels: KERNELS.into_iter().map(|name| module.kernel(name)).collect::<Result<_>>()?,
            ferry: Ferry::new(ranks, device, sizes[Area::Outbox as usize], sizes[Area::Inbox as usize])?,
            buffers: sizes.into_iter().map(|bytes| device.allocate(bytes)).collect::<Result<_>>()?,
            of_product: Copies::load(stream, &division.phases)?,
            reflections: division.reflections.iter().map(reflection).collect::<Result<_>>()?,
        })
    }

    pub fn buffer(&self, area: Area) -> View<'_, u8> {
        self.buffers[area as usize].view()
    }

    /// Follows a script. `multiply` queues a piece, which then runs while the host sees to the messages.
    pub fn follow(
        &self,
        stream: &Stream,
        (phases, copies): (&[Phase], &Copies),
        [x, y]: [View<'_, u8>; 2],
        multiply: impl Fn(usize) -> Result<()>,
    ) -> Result<()> {
        let view = |area| match area {
            Area::Source => x,
            Area::Target => y,
            buffer => self.buffer(buffer),
        };
        for (phase, copies) in phases.iter().zip(&copies.0) {
            for (copy, (rectangles, blocks)) in phase.copies.iter().zip(copies) {
                let (kernel, count) =
                    (&self.kernels[usize::from(copy.to == Area::Target)], rectangles.len() as u32);
                stream.launch(
                    kernel,
                    Grid::new(*blocks, THREADS),
                    &[rectangles, &count, &view(copy.from), &view(copy.to)],
                )?;
            }
            if !(phase.sends.is_empty() && phase.receives.is_empty()) {
                stream.synchronize()?;
            }
            phase.piece.map_or(Ok(()), &multiply)?;
            self.ferry.exchange(view(Area::Outbox), &phase.sends, view(Area::Inbox), &phase.receives)?;
        }
        Ok(())
    }

    pub fn reflect(
        &self,
        stream: &Stream,
        (kind, reflection): (Image, &Reflection),
        [own, image]: [f64; 2],
        vector: View<'_, u8>,
    ) -> Result<()> {
        let (copies, sectors, hops) = &self.reflections[kind as usize];
        if image != 0.0 {
            self.follow(stream, (&reflection.phases, copies), [vector; 2], |_| Ok(()))?;
        }
        let (count, fetched) = (sectors.len() as u32, self.buffer(Area::WorkSource));
        stream.launch(
            &self.kernels[2],
            Grid::covering(reflection.length as usize, THREADS),
            &[sectors, &count, hops, &reflection.length, &own, &image, &fetched, &vector],
        )
    }
}
