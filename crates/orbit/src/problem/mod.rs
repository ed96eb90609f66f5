//! A case that has been checked, with its files read, its tables made and its step chosen.

mod axes;
pub(crate) mod clock;
pub(crate) mod conversion;
pub(crate) mod moments;
pub(crate) mod record;
pub(crate) mod step;
pub(crate) mod trace;

use crate::case::quantity;
use crate::case::{Markers, WallTest};
use crate::field::Field;
use crate::field::sources::FieldFiles;
use crate::markers::Source;
use crate::numerics::constants::CHARGE;
use crate::plasma::Plasma;
use crate::plasma::collisions::{Coefficients, Collisions};
use crate::plasma::limit::Limit;
use crate::plasma::potential::Potential;
use crate::problem::clock::Clock;
use crate::problem::moments::MomentPlan;
use crate::problem::trace::TracePlan;
use crate::wall::{self, Wall};
use crate::{Case, Device, Equilibrium, Error, GridError, Model, Quantity, Result};
use deuteron_tally::{Accumulator, Axis, Layout};
use std::sync::Arc;

const END_STATES: u64 = 1_000_000;

/// A checked case, ready for a [`Run`](crate::Run).
pub struct Problem {
    pub(crate) case: Case,
    pub(crate) field: Field,
    pub(crate) wall: Wall,
    pub(crate) source: Arc<Source>,
    pub(crate) collisions: Option<Collisions>,
    pub(crate) clock: Clock,
    pub(crate) plasma: Option<Plasma>,
    pub(crate) potential: Option<Potential>,
    pub(crate) moments: Option<MomentPlan>,
    pub(crate) limit: Limit,
    /// Empty without a distribution, and the layout is then a single cell.
    pub(crate) quantities: Vec<Quantity>,
    pub(crate) layout: Layout,
    pub(crate) traces: TracePlan,
    warnings: Vec<String>,
}

impl std::fmt::Debug for Problem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Problem").field("case", &self.case).finish_non_exhaustive()
    }
}

impl Problem {
    /// Reads the case's files and checks everything.
    pub fn new(case: &Case) -> Result<Self> {
        Self::on_device(case, None, None)
    }

    /// The same, for a case that names no source of markers. They come from arrays, which have the names
    /// of the columns of a marker file.
    pub fn with_markers(case: &Case, columns: &[(&str, &[f64])]) -> Result<Self> {
        Self::on_device(case, Some(columns), None)
    }

    /// Either of those, with the device that finds the field of any coils. By default that is the best one.
    pub fn on_device(
        case: &Case,
        columns: Option<&[(&str, &[f64])]>,
        device: Option<&Device>,
    ) -> Result<Self> {
        Self::build(case, device, |field, wall, plasma| {
            Source::new(case, columns, (field, wall), plasma).map(Arc::new)
        })
    }

    /// For its own case with other physics. Markers from arrays stay as they are.
    pub(crate) fn remade(&self, case: &Case) -> Result<Self> {
        let Markers { file: None, alphas: None, beam: None, uniform: None, .. } = case.markers else {
            return Self::new(case);
        };
        Self::build(case, None, |_, _, _| Ok(self.source.clone()))
    }

    fn build(
        case: &Case,
        device: Option<&Device>,
        source: impl FnOnce(&Field, &Wall, Option<&Plasma>) -> Result<Arc<Source>>,
    ) -> Result<Self> {
        let axes = case.distribution.as_ref().map(|given| quantity::axes(&given.axes)).transpose()?;
        let limit = Limit::new(case)?;
        let geometry = case.geometry();
        let (mut field, wall) = wall::with_field(&geometry, FieldFiles::read(&geometry)?, device)?;
        if !field.has_surfaces() && axes.iter().flatten().any(|(quantity, _)| *quantity == Quantity::PsiN) {
            return Err(Error::invalid("equilibrium", "is needed for an axis psi_N"));
        }
        let plasma = case.plasma.as_ref().map(|given| Plasma::new(given, &mut field)).transpose()?;
        let plasma = plasma.map(|plasma| if case.has_physics_1 { plasma } else { plasma.confined() });
        let potential =
            case.electric.as_ref().map(|given| Potential::new(given, &field, plasma.as_ref())).transpose()?;
        let source = source(&field, &wall, plasma.as_ref())?;
        let highest_ev = step::highest_ev(&source, &field, plasma.as_ref(), potential.as_ref());
        let bounds = match case.has_physics_1 || !field.has_axisymmetric_surfaces() {
            true => [[-1e9; 2], [1e9; 2]],
            false => field.plasma_bounds(),
        };
        let coefficients = plasma
            .as_ref()
            .map(|plasma| Coefficients::new(plasma, source.species, limit, highest_ev, bounds));
        let accurate = match case.has_physics_1 {
            true => f64::INFINITY,
            false => {
                step::longest(case, &field, &source, highest_ev, plasma.as_ref().zip(coefficients.as_ref()))
            }
        };
        let clock = Clock::new(case, &source.census, accurate)?;
        let (quantities, axes) = match axes {
            Some(axes) => axes.into_iter().unzip(),
            None => (vec![], vec![Axis::uniform(1, 0.0, 1.0)?]),
        };
        let mut warnings = [&field.warnings[..], &source.warnings].concat();
        warnings.extend(plasma.iter().flat_map(|plasma| plasma.warnings.clone()));
        if case.has_physics_1 {
            warnings.push(
                "the run began with a checkpoint of version 1 and keeps its physics, in which P_φ drifts and \
                 neither the step nor the unit of ψ is checked: start anew for today's"
                    .to_owned(),
            );
        }
        Ok(Self {
            case: case.clone(),
            wall,
            collisions: coefficients.map(|coefficients| coefficients.for_step(clock.step)),
            quantities,
            // It counts the clock's quanta, whose size then needs no compiling in.
            layout: Layout::new(axes, Accumulator::with_quantum(1.0)?)?,
            traces: TracePlan::new(&case.traces, &source, &field, &clock)?,
            moments: MomentPlan::new(case, &field, plasma.as_ref(), (source.species, highest_ev), &clock)?,
            potential,
            warnings,
            plasma,
            limit,
            field,
            source,
            clock,
        })
    }

    /// What is doubtful in the case or its files.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What was found in the case's files and made of them, as sentences.
    pub fn findings(&self) -> Vec<String> {
        let mut findings = self.field.findings.clone();
        findings.extend(self.plasma.iter().flat_map(|plasma| plasma.findings.clone()));
        let stored = self.plasma.as_ref().and_then(|plasma| plasma.radial_field.as_ref());
        if self.potential.is_none()
            && stored.is_some_and(|field| field.curve.values.iter().any(|&value| value != 0.0))
        {
            findings.push(
                "the file's radial electric field is left out; `electric.from_file = true` takes it"
                    .to_owned(),
            );
        }
        findings.extend(self.source.beam.as_ref().map(|beam| beam.finding.clone()));
        findings
    }

    /// How well the field's grid holds it, if it has one.
    pub fn grid_error(&self) -> Option<GridError> {
        self.field.grid_error
    }

    /// The equations of motion.
    pub fn model(&self) -> Model {
        self.case.model
    }

    /// The number of markers.
    pub fn markers(&self) -> u64 {
        self.source.census.count
    }

    /// The step in seconds: the longest that is accurate, within the case's `step_s`, of which a whole number
    /// reaches the end.
    pub fn step_s(&self) -> f64 {
        self.clock.step
    }

    /// The most steps that a marker takes.
    pub fn steps(&self) -> u64 {
        self.clock.steps
    }

    /// The cells of the distribution; zero without one.
    pub fn cells(&self) -> u64 {
        if self.quantities.is_empty() { 0 } else { self.layout.cells() as u64 }
    }

    /// The axisymmetric field and wall.
    pub fn equilibrium(&self) -> &Equilibrium {
        &self.field.equilibrium
    }

    pub(crate) fn end_states(&self) -> u64 {
        self.case.output.end_states.map_or(END_STATES, |count| count.0)
    }

    /// The markers of these indices, as they start.
    pub(crate) fn records(&self, range: std::ops::Range<u64>) -> Result<Vec<crate::problem::record::Record>> {
        self.source.map((&self.field, &self.wall), range, |start, draws| self.record(start, draws))
    }

    /// Whether each step restores P_φ, and a guiding centre's energy.
    pub(crate) fn holds_invariants(&self) -> bool {
        self.field.is_axisymmetric() && self.potential.is_none() && !self.case.has_physics_1
    }

    /// Whether the wall stops a guiding centre's particle.
    pub(crate) fn gyrates(&self) -> bool {
        let is_asked = self.case.wall_test != Some(WallTest::GuidingCentre);
        self.model() == Model::GuidingCentre && is_asked && !self.case.has_physics_1
    }

    /// The ψ_N at which the plasma's profiles are read for a position.
    pub(crate) fn surface(&self, point @ [r, _, z]: [f64; 3]) -> f64 {
        let psi_n = self.field.label(point);
        self.collisions.as_ref().map_or(psi_n, |table| table.shape.surface(psi_n, [r, z]))
    }

    /// The potential energy in eV that a marker gains between two places.
    pub(crate) fn climb_ev(&self, from: [f64; 3], to: [f64; 3]) -> f64 {
        let rise =
            |potential: &Potential| potential.at(self.field.label(to)) - potential.at(self.field.label(from));
        self.potential.as_ref().map_or(0.0, |potential| self.source.species.charge / CHARGE * rise(potential))
    }

    /// The energy in eV below which a marker ends there.
    pub(crate) fn limit_ev(&self, position: [f64; 3]) -> f64 {
        match (self.limit, &self.plasma) {
            (Limit::Fixed(energy_ev), _) => energy_ev,
            (limit, plasma) => plasma.as_ref().map_or(0.0, |plasma| limit.at(plasma, self.surface(position))),
        }
    }
}
