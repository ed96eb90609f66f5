//! What follows from solutions.

use super::{Solution, bytes, named_device, with};
use crate::columns::{columns, or_nan};
use crate::error::{Result, bad_value};
use crate::work::{Progress, Watch, brief};
use deuteron_shell as shell;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;

#[pyclass(frozen, module = "deuteron._native")]
pub struct Analyzer(shell::Analyzer);

impl Analyzer {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        status: &str,
        progress: Progress<'_, '_>,
        work: impl FnOnce(shell::Analyzer) -> std::result::Result<T, shell::Error> + Send,
    ) -> Result<T> {
        let watch = Watch::default();
        watch.show(status.to_owned());
        watch.run(py, progress, || Ok(work(self.0.clone().stop_flag(watch.stop.clone()))?))
    }
}

#[pymethods]
impl Analyzer {
    #[new]
    #[pyo3(signature = (*, charges=None, device="auto", memory=None, scratch=None))]
    fn new(
        charges: Option<[f64; 2]>,
        device: &str,
        memory: Option<&str>,
        scratch: Option<PathBuf>,
    ) -> Result<Self> {
        use shell::Analyzer as Own;
        let analyzer =
            with(with(Own::new(), charges, Own::charges), named_device(device)?.as_ref(), Own::device);
        Ok(Self(with(with(analyzer, bytes(memory)?, Own::memory), scratch, Own::scratch)))
    }

    fn load(&self, py: Python<'_>, path: PathBuf) -> Result<Solution> {
        brief(py, usize::MAX, || Ok(Solution(self.0.load(path)?)))
    }

    /// With whether the two have one scale of energy.
    fn transitions<'py>(
        &self,
        py: Python<'py>,
        initial: &Solution,
        last: &Solution,
        op: &str,
        quenching: f64,
        progress: Progress<'_, '_>,
    ) -> Result<(Bound<'py, PyDict>, bool)> {
        deuteron::quenching(&quenching.to_string())
            .map_err(|reason| bad_value(format!("quenching: {reason}")))?;
        let rows = self.run(py, "transitions", progress, |analyzer| {
            analyzer.transitions(&initial.0, &last.0, op.parse()?)
        })?;
        let table = columns!(py, rows, row => {
            "state": row.state as i64,
            "to_state": row.to_state as i64,
            "b": row.b,
            "b_wu": or_nan(row.weisskopf_units),
            "amplitude": row.amplitude,
            "transition_energy": row.energy,
            "partial_mean_life_s": or_nan(row.photon_rate).recip(),
            "log_ft": or_nan(row.log_ft(quenching)),
        });
        Ok((table, initial.0.problem().shares_energy_scale(last.0.problem())))
    }

    fn spectroscopic_factors<'py>(
        &self,
        py: Python<'py>,
        heavier: &Solution,
        lighter: &Solution,
        progress: Progress<'_, '_>,
    ) -> Result<Bound<'py, PyDict>> {
        let rows = self.run(py, "spectroscopic factors", progress, |analyzer| {
            analyzer.spectroscopic_factors(&heavier.0, &lighter.0)
        })?;
        Ok(columns!(py, rows, row => {
            "state": row.state as i64,
            "lighter_state": row.lighter_state as i64,
            "orbit": row.orbit as i64 + 1,
            "c2s": row.c2s,
        }))
    }

    fn densities<'py>(
        &self,
        py: Python<'py>,
        initial: &Solution,
        last: &Solution,
        rank: u32,
        progress: Progress<'_, '_>,
    ) -> Result<Bound<'py, PyDict>> {
        let rows =
            self.run(py, "densities", progress, |analyzer| analyzer.densities(&initial.0, &last.0, rank))?;
        Ok(columns!(py, rows, row => {
            "state": row.state as i64,
            "to_state": row.to_state as i64,
            "orbit": row.emptied as i64 + 1,
            "to_orbit": row.filled as i64 + 1,
            "density": row.value,
        }))
    }

    /// The final states are in a nucleus, with bounds on ħω; each is that of the initial one unless it is given.
    fn strength<'py>(
        &self,
        py: Python<'py>,
        initial: (Bound<'py, Solution>, usize),
        op: &str,
        last: (Option<String>, Option<[u32; 2]>),
        steps: usize,
        progress: Progress<'_, '_>,
    ) -> Result<Bound<'py, PyDict>> {
        let (from, state, (daughter, hw)) = (&initial.0.get().0, initial.1, last);
        let strength = self.run(py, "Lanczos steps", progress, |analyzer| {
            let target =
                from.problem().related(daughter.map_or(Ok(from.problem().nucleus()), |name| name.parse())?);
            let target =
                with(target, hw, |target, [least, most]| target.excitations(least..=most)).build()?;
            analyzer.strength(from, state, op.parse()?, &target, steps)
        })?;
        Ok(columns!(py, strength.poles, pole => { "energy": pole.energy, "b": pole.b }))
    }
}
