//! What every command is given beside its own options.

use crate::failure::Failure;
use crate::output::Output;
use deuteron_runtime::{DeviceName, Ranks};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// None for the fastest.
    pub device: Option<DeviceName>,
    pub ranks: &'a Ranks,
    pub output: Output,
}

impl Context<'_> {
    /// Collective: several ranks cannot each choose the fastest device, so here they agree on it.
    pub fn agreed(self) -> Result<Self, Failure> {
        if self.device.is_some() || self.ranks.count() == 1 {
            return Ok(self);
        }
        Ok(Self { device: Some(self.ranks.best_device()?.name()), ..self })
    }
}
