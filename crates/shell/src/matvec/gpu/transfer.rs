//! Buffers, tables and launches of `kernels/transfer.cu`.

use super::kernels::{Kernels, program};
use crate::basis::narrow;
use crate::matvec::distribution::{Area, Phase, Rectangle, ReflectedSector, Reflection};
use crate::matvec::numbers::Numbers;
use bytemuck::{Pod, Zeroable};
use deuteron_runtime::Ranks;
use deuteron_runtime::kernel_struct;
use deuteron_runtime::{Buffer, DeviceExchange, Grid, Result, Stream, View};

const THREADS: usize = 256;
const BLOCK: u64 = 4096;
const KERNELS: [&str; 3] = ["copy_rectangles<false>", "copy_rectangles<true>", "reflect"];

kernel_struct! {
    /// A rectangle and its first block.
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct Numbered {
        first: u64,
        rectangle: Rectangle,
    }
}

/// Per phase and copy, its rectangles and its number of blocks.
pub(super) struct Copies(Vec<Vec<(Buffer<Numbered>, usize)>>);

pub(super) struct Transfer {
    kernels: Kernels,
    device_exchange: DeviceExchange,
    buffers: Vec<Buffer<u8>>,
    pub of_product: Copies,
    reflection: Option<(Copies, Buffer<ReflectedSector>, Buffer<u32>)>,
}

impl Copies {
    fn load(stream: &Stream, phases: &[Phase]) -> Result<Self> {
        let of_copy = |rectangles: &[Rectangle]| {
            let mut numbered = vec![];
            let mut blocks = 0;
            for &rectangle in rectangles {
                numbered.push(Numbered { first: blocks, rectangle });
                blocks += (u64::from(rectangle.rows) * u64::from(rectangle.columns)).div_ceil(BLOCK);
            }
            Ok((stream.buffer_from(&numbered)?, blocks as usize))
        };
        let of_phase = |phase: &Phase| phase.copies.iter().map(|copy| of_copy(&copy.rectangles)).collect();
        Ok(Self(phases.iter().map(of_phase).collect::<Result<_>>()?))
    }
}

impl Transfer {
    pub fn kernels() -> Kernels {
        let program = program("transfer.cu", include_str!("../../../kernels/transfer.cu"));
        let program = program.declare::<Numbered>().declare::<ReflectedSector>();
        Kernels::new(program.constant("THREADS", THREADS as u32).constant("BLOCK", BLOCK as u32), KERNELS)
    }

    /// `lengths` are those of the buffers, in entries as large as these `numbers`.
    pub fn load(
        stream: &Stream,
        ranks: &Ranks,
        numbers: Numbers,
        lengths: [usize; 4],
        phases: &[Phase],
        reflection: Option<&Reflection>,
    ) -> Result<Self> {
        let device = stream.device();
        let upload = |Reflection { phases, sectors, jumps, .. }: &Reflection| -> Result<_> {
            Ok((Copies::load(stream, phases)?, stream.buffer_from(sectors)?, stream.buffer_from(jumps)?))
        };
        let sizes = lengths.map(|length| length * numbers.bytes());
        Ok(Self {
            kernels: Self::kernels(),
            device_exchange: DeviceExchange::new(
                ranks,
                device,
                sizes[Area::Outbox as usize],
                sizes[Area::Inbox as usize],
            )?,
            buffers: sizes.into_iter().map(|bytes| device.allocate(bytes)).collect::<Result<_>>()?,
            of_product: Copies::load(stream, phases)?,
            reflection: reflection.map(upload).transpose()?,
        })
    }

    pub fn buffer(&self, area: Area) -> View<'_, u8> {
        self.buffers[area as usize].view()
    }

    /// Follows a script. `multiply` queues a work unit, which then runs while the host sees to the messages.
    pub fn follow(
        &self,
        stream: &Stream,
        numbers: Numbers,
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
                let kernel =
                    &self.kernels.get(stream.device(), numbers)?[usize::from(copy.to == Area::Target)];
                let count = narrow::<u32>(rectangles.len());
                stream.launch(
                    kernel,
                    Grid::new(*blocks, THREADS),
                    &[rectangles, &count, &view(copy.from), &view(copy.to)],
                )?;
            }
            if !(phase.sends.is_empty() && phase.receives.is_empty()) {
                stream.synchronize()?;
            }
            phase.unit.map_or(Ok(()), &multiply)?;
            self.device_exchange.exchange(
                view(Area::Outbox),
                &phase.sends,
                view(Area::Inbox),
                &phase.receives,
            )?;
        }
        Ok(())
    }

    pub fn reflect(
        &self,
        stream: &Stream,
        numbers: Numbers,
        reflection: &Reflection,
        (own, [first, second]): (f64, [f64; 2]),
        vector: View<'_, u8>,
    ) -> Result<()> {
        let Some((copies, sectors, jumps)) = &self.reflection else { return Ok(()) };
        if first != 0.0 {
            self.follow(stream, numbers, (&reflection.phases, copies), [vector; 2], |_| Ok(()))?;
        }
        let count = narrow::<u32>(sectors.len());
        let fetched = self.buffer(Area::WorkSource);
        stream.launch(
            &self.kernels.get(stream.device(), numbers)?[2],
            Grid::covering(reflection.length as usize, THREADS),
            &[sectors, &count, jumps, &reflection.length, &own, &first, &second, &fetched, &vector],
        )
    }
}
