//! The library as a user sees it.

mod antoine;
mod counting;
mod decays;
mod exact_spectra;
mod fitting;
mod holes;
mod int;
mod int_forms;
mod int_spaces;
mod large_spaces;
mod no_core;
mod no_core_files;
mod observables;
mod operators;
mod ranks;
mod runs;
mod shortcuts;
mod snt;
mod spectra;
mod spurious;
mod starts;
mod stated;
mod stored;
mod structure;
mod symmetry;
mod two_body;

use deuteron_shell::{Device, DeviceName, Interaction, Level, Problem, Solver};

fn cpu() -> Device {
    Device::open(DeviceName::Cpu).unwrap()
}

/// Each thread has buffers of its own, so what fits a budget depends on their number.
fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work)
}

/// Of the interaction alone, with no Lawson term.
fn levels(nucleus: &str, interaction: Interaction, states: usize) -> Vec<Level> {
    let problem = Problem::builder(nucleus.parse().unwrap(), interaction).beta_cm(0.0).build().unwrap();
    let solution = Solver::new().states(states).tolerance(1e-6).plan(&problem).unwrap().run(|_| {}).unwrap();
    assert!(solution.converged());
    for level in solution.levels() {
        let exact = f64::from(level.two_j * (level.two_j + 2)) / 4.0;
        assert!((level.j_squared - exact).abs() < 1e-3 && level.residual <= 1e-6, "{level:?}");
    }
    solution.levels().to_vec()
}
