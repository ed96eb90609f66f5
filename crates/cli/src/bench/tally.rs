//! `deuteron bench tally`.

use crate::context::Context;
use crate::failure::Failure;
use deuteron_runtime::{Device, bench::memory_bandwidth};
use deuteron_tally::bench::{self, Filling, Scoring};
use serde_json::json;

#[derive(clap::Args)]
pub struct Options {
    /// Time only the filling from arrays, which on the CPU needs no C++ compiler
    #[arg(long)]
    arrays_only: bool,
}

pub fn run(options: &Options, Context { device, output, .. }: Context) -> Result<(), Failure> {
    let device = device.map_or_else(Device::best, Device::open)?;
    let bandwidth = memory_bandwidth(&device)? / 1e9;
    output.heading(format!(
        "{} ({}), which copies memory at {bandwidth:.0} GB/s",
        device.name(),
        device.info().model
    ))?;

    let (mut text, mut scoring, mut filling) = (String::new(), vec![], vec![]);
    if !options.arrays_only {
        text +=
            &format!("\n{:44}{:>10}  against plain f64 atomics\n", "From a kernel, into 200 MB", "updates/s");
        for Scoring { cells, way, rate, plain_rate, .. } in bench::scoring(&device)? {
            let (name, ratio) = (format!("{cells}, {way}"), rate / plain_rate);
            text += &format!("{name:44}{rate:10.2e}  {ratio:7.2} × {plain_rate:.2e}\n");
            scoring.push(json!({ "cells": cells, "way": way, "updates_per_s": rate, "plain_updates_per_s": plain_rate, "ratio": ratio }));
        }
    }
    text += &format!("\n{:44}{:>10}", "From arrays", "entries/s");
    for Filling { kind, shape, is_weighted, entries, rate, .. } in bench::filling(&device)? {
        let bins: Vec<_> = shape.iter().map(usize::to_string).collect();
        let name = format!("{} {kind}{}", bins.join("×"), if is_weighted { ", weighted" } else { "" });
        text += &format!("\n{name:44}{rate:10.2e}");
        filling.push(json!({ "kind": kind, "shape": shape, "weighted": is_weighted, "entries": entries, "entries_per_s": rate }));
    }
    let document = json!({
        "device": device.name().to_string(),
        "threads": rayon::current_num_threads(),
        "memory_bandwidth_gb_s": bandwidth,
        "scoring": scoring,
        "filling": filling,
    });
    Ok(output.result(&document, text)?)
}
