//! Solves ²⁰Ne with 1,000 perturbed interactions in one basis, as a sampling of uncertainties does.
//! It takes the name of an interaction; `crates/python/benches/overhead.py` does the same from Python.

use deuteron_shell::{Error, Interaction, Model, Problem, Solver};
use std::time::Instant;

const SAMPLES: u32 = 1000;

fn main() -> Result<(), Error> {
    // Small parallel steps start sooner from a thread of the pool than from outside it.
    rayon::scope(|_| sample())
}

fn sample() -> Result<(), Error> {
    let nucleus = "Ne20".parse()?;
    let central = Interaction::find(std::env::args().nth(1).as_deref().unwrap_or("msdi"), nucleus)?;
    let problem = Problem::builder(nucleus, central.clone()).build()?;
    let mut model = Model::new(Solver::new().states(3).moments(false).plan(&problem)?)?;

    let (start, mut sum) = (Instant::now(), 0.0);
    for sample in 0..SAMPLES {
        let mut perturbed = central.clone();
        for (index, (orbits, j, value)) in (1..).zip(central.two_body_elements()) {
            perturbed.set_two_body(orbits, j, value + 0.1 * f64::from(sample * index).sin())?;
        }
        sum += model.solve(perturbed, |_| {})?.levels()[0].energy;
    }
    println!(
        "{:.3} s; the mean ground-state energy is {:.6} MeV",
        start.elapsed().as_secs_f64(),
        sum / f64::from(SAMPLES)
    );
    Ok(())
}
