//! Ordered queues of copies and launches.
#![allow(unsafe_code)]

use bytemuck::Pod;

use crate::argument::Content;
use crate::backend::{Address, Direction, Handle};
use crate::{Argument, Buffer, Device, Error, Grid, Kernel, Result, View};

/// A queue of work on one device, carried out in order.
///
/// Launches, [`zero`](Self::zero) and [`copy`](Self::copy) return at once on a GPU. Copies to and from
/// slices return when they, and so all earlier work on the stream, have finished.
#[derive(Debug)]
pub struct Stream {
    device: Device,
    handle: Handle,
}

impl Stream {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        Ok(Self { device: device.clone(), handle: device.backend().create_stream()? })
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for all its work, and reports a failure of any of it.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle lives as long as `self`.
        unsafe { self.device.backend().synchronize(self.handle) }
    }

    /// Allocates `len` elements and zeroes them.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.device.allocate(len)?;
        self.zero(&buffer)?;
        Ok(buffer)
    }

    /// Allocates a copy of `values`.
    pub fn buffer_from<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.device.allocate(values.len())?;
        self.upload(values, &buffer)?;
        Ok(buffer)
    }

    /// Downloads a buffer or view into a new vector.
    pub fn to_vec<'a, T: Pod>(&self, from: impl Into<View<'a, T>>) -> Result<Vec<T>> {
        let from = from.into();
        let mut values = vec![T::zeroed(); from.len()];
        self.download(from, &mut values)?;
        Ok(values)
    }

    /// Sets every byte of a buffer or view to zero.
    pub fn zero<'a, T: Pod>(&self, to: impl Into<View<'a, T>>) -> Result<()> {
        let to = to.into();
        self.device.check_owns(&to.allocation.device)?;
        if to.bytes() == 0 {
            return Ok(());
        }
        // SAFETY: a view lies within an allocation, which waits for the device before it is freed.
        unsafe { self.device.backend().zero(self.handle, to.address(), to.bytes()) }
    }

    /// Copies a slice into a buffer or view of the same length.
    pub fn upload<'a, T: Pod>(&self, from: &[T], to: impl Into<View<'a, T>>) -> Result<()> {
        let to = to.into();
        self.check_copy(from.len(), to.len(), &[to])?;
        // SAFETY: the lengths agree, and the slice stays borrowed until the copy has finished.
        unsafe { self.transfer(Direction::Upload, from.as_ptr() as Address, to.address(), to.bytes())? };
        self.synchronize()
    }

    /// Copies a buffer or view into a slice of the same length.
    pub fn download<'a, T: Pod>(&self, from: impl Into<View<'a, T>>, to: &mut [T]) -> Result<()> {
        let from = from.into();
        self.check_copy(from.len(), to.len(), &[from])?;
        // SAFETY: as in `upload`; any bytes are a valid `T`.
        unsafe {
            self.transfer(Direction::Download, from.address(), to.as_mut_ptr() as Address, from.bytes())?
        };
        self.synchronize()
    }

    /// Copies between buffers or views of the same length, which must not overlap.
    pub fn copy<'a, T: Pod>(&self, from: impl Into<View<'a, T>>, to: impl Into<View<'a, T>>) -> Result<()> {
        let (from, to) = (from.into(), to.into());
        self.check_copy(from.len(), to.len(), &[from, to])?;
        if from.address().abs_diff(to.address()) < to.bytes() as u64 {
            return Err(Error::Overlap);
        }
        // SAFETY: the views are disjoint and equally long, and their allocations wait for the device.
        unsafe { self.transfer(Direction::Within, from.address(), to.address(), to.bytes()) }
    }

    /// Launches `kernel`, after checking the number and types of the arguments and the grid's limits.
    ///
    /// The kernel's source is trusted, as foreign code is: see [the crate's notes](crate#trust).
    pub fn launch(&self, kernel: &Kernel, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        let refuse = |reason| Error::Launch { kernel: kernel.name().to_owned(), reason };
        self.device.check_owns(kernel.device())?;
        let entry = kernel.entry();
        grid.check(entry.function.max_threads, entry.function.max_shared_bytes).map_err(refuse)?;
        if arguments.len() != entry.parameters.len() {
            return Err(refuse(format!(
                "it takes {} arguments, not {}",
                entry.parameters.len(),
                arguments.len()
            )));
        }
        let passed: Vec<_> = arguments.iter().map(|argument| argument.passed()).collect();
        let mut pointers = Vec::with_capacity(passed.len());
        for (index, (argument, parameter)) in passed.iter().zip(&entry.parameters).enumerate() {
            argument.check(parameter).map_err(|reason| refuse(format!("argument {} {reason}", index + 1)))?;
            pointers.push(match &argument.content {
                Content::Value(bytes) => bytes.as_ptr().cast(),
                Content::Memory { allocation, address } => {
                    self.device.check_owns(&allocation.device)?;
                    std::ptr::from_ref(address).cast()
                }
            });
        }
        if grid.blocks.contains(&0) {
            return Ok(());
        }
        // SAFETY: the grid and each argument were checked against the kernel, whose module is alive.
        unsafe { self.device.backend().launch(self.handle, entry.function.handle, &grid, &pointers) }
    }

    fn check_copy<T>(&self, from: usize, to: usize, views: &[View<'_, T>]) -> Result<()> {
        if from != to {
            return Err(Error::Length { from, to });
        }
        views.iter().try_for_each(|view| self.device.check_owns(&view.allocation.device))
    }

    /// # Safety
    /// As [`Backend::copy`](crate::backend::Backend::copy), except that `bytes` may be zero.
    unsafe fn transfer(&self, direction: Direction, from: Address, to: Address, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: passed on to the caller.
        unsafe { self.device.backend().copy(self.handle, direction, from, to, bytes) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: this is the handle's only owner.
        unsafe { self.device.backend().destroy_stream(self.handle) };
    }
}
