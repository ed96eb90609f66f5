//! The kernel for a problem. What changes its code is compiled in; numbers travel in `Setup`, so that
//! cases of one kind share a compilation.

use crate::field::{self, FieldShape};
use crate::numerics::constants::{CHARGE, INVERSE_C2};
use crate::numerics::vector::dot;
use crate::outcome::HEATING_SHELLS;
use crate::outcome::balance::{GROUP_BITS, GROUP_HASH};
use crate::plasma::collisions::{CollisionShape, OCTAVE_BITS};
use crate::plasma::{fusion, potential};
use crate::problem::moments::{MomentShape, SAMPLED};
use crate::problem::record::{RUNNING, Record};
use crate::wall::mesh::MeshShape;
use crate::wall::{self, WallShape};
use crate::{End, Model, Problem, Quantity};
use bytemuck::{Pod, Zeroable};
use deuteron_runtime::{Constants, Program, kernel_struct};
use deuteron_tally::DeviceTally;
use std::f64::consts::TAU;

pub const KERNEL: &str = "follow";
pub const BLOCK_THREADS: usize = 64;
/// Where ∇p has its usual size. The steps stay stable where it is 45 times that.
const RESTORED_PER_STEP: f64 = 1.0 / 1024.0;
/// Steps between samples of the heating.
const HEATING_STRIDE: u32 = 32;
/// The words of a row of counters: whole cache lines that hold both profiles.
pub const COUNTER_ROW: usize = 112;
/// No launch takes more steps than this in all its lanes, and no sample has more quanta than `HEATING_QUANTA`.
pub const MOST_STEPS_PER_LAUNCH: u64 = 1 << 32;
const HEATING_QUANTA: f64 = (1u64 << 30) as f64;

kernel_struct! {
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct Motion {
        step: f64,
        charge_over_mass: f64,
        mass_over_charge: f64,
        minor_radius2: f64,
        /// A particle moves by this times ∇p times what its p lacks.
        restoring: f64,
        /// Of the gyration at the plasma's outer edge, with the sign of the charge.
        turns_per_step: f64,
        /// Of the potential's table.
        intervals_per_label: f64,
        seed: u64,
        steps: u64,
    }
}

kernel_struct! {
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct Scoring {
        mass: f64,
        mass_over_e: f64,
        lowest_phi: f64,
        lowest_gyrophase: f64,
        heating_scale: f64,
    }
}

kernel_struct! {
    #[derive(Clone, Copy, Pod, Zeroable)]
    pub struct Setup {
        motion: Motion,
        field: FieldShape,
        collisions: CollisionShape,
        wall: WallShape,
        mesh: MeshShape,
        scoring: Scoring,
        moments: MomentShape,
    }
}

pub fn with_headers(file: &str, source: &str) -> Program {
    macro_rules! headers {
        ($($name:literal),+) => {
            Program::new(file, source)$(.include($name, include_str!(concat!("../../kernels/", $name))))+
        };
    }
    headers!(
        "collisions.h",
        "field.h",
        "full_orbit.h",
        "geometry.h",
        "grid.h",
        "guiding_centre.h",
        "gyration.h",
        "invariants.h",
        "lanes.h",
        "lanes_simd.h",
        "marker.h",
        "mesh.h",
        "moments.h",
        "random.h",
        "score.h",
        "wall.h"
    )
}

impl Problem {
    /// Blocks that share a multiprocessor, which sets the registers that a thread may have.
    pub(crate) fn resident_blocks(&self) -> usize {
        let is_plain = self.field.grid.is_none() && self.wall.mesh().is_none() && self.potential.is_none();
        let [plain, other] = if self.model() == Model::FullOrbit { [8, 6] } else { [6, 4] };
        if is_plain { plain } else { other }
    }

    pub(crate) fn program(&self, tally: &DeviceTally) -> Program {
        let ends = [
            ("RUNNING", RUNNING),
            ("TIME", End::Time as u32),
            ("ENERGY", End::Energy as u32),
            ("WALL", End::Wall as u32),
            ("OFF_GRID", End::OffGrid as u32),
            ("SINGULAR", End::Singular as u32),
        ];
        let sizes = [
            ("BLOCK_THREADS", BLOCK_THREADS),
            ("BLOCKS_PER_MULTIPROCESSOR", self.resident_blocks()),
            ("CELL_WIDTH", field::CELL_WIDTH),
            ("COUNTER_ROW", COUNTER_ROW),
            ("HEATING_SHELLS", HEATING_SHELLS),
            ("POTENTIAL_INTERVALS", potential::INTERVALS),
            ("FUSION_SURFACES", fusion::SURFACES),
            ("FUSION_SPEEDS", fusion::SPEEDS),
            ("MOMENTS", SAMPLED),
            ("WALL_CELLS", wall::CELLS),
        ];
        let constants = ends.into_iter().fold(Constants::new(), |set, (name, end)| set.literal(name, end));
        let constants = (sizes
            .into_iter()
            .fold(constants, |set, (name, size)| set.literal(name, size as i32)))
        .literal("HEATING_STRIDE", HEATING_STRIDE)
        .literal("GROUP_BITS", GROUP_BITS)
        .literal("GROUP_HASH", GROUP_HASH)
        .literal("OCTAVE_BITS", OCTAVE_BITS)
        .literal("INVERSE_C2", INVERSE_C2)
        .literal("COILS", self.field.ripple_coils())
        .literal("HAS_GRID", self.field.grid.is_some())
        .literal("IS_ALL_ON_GRID", self.field.is_all_on_grid)
        .literal("HAS_AXISYMMETRIC_SURFACES", self.field.has_axisymmetric_surfaces())
        .literal("HAS_MESH", self.wall.mesh().is_some())
        .literal("HAS_COLLISIONS", self.collisions.is_some())
        .literal("HAS_PROFILES", self.collisions.as_ref().is_some_and(|table| table.has_profiles()))
        .literal("HAS_LIMIT_PROFILE", self.collisions.as_ref().is_some_and(|table| table.has_limit_profile()))
        .literal("HAS_ROTATION", self.plasma.as_ref().is_some_and(|plasma| plasma.rotation.is_some()))
        .literal("HAS_POTENTIAL", self.potential.is_some())
        .literal("HAS_MOMENTS", self.moments.is_some())
        .literal("HAS_FUSION", self.moments.as_ref().is_some_and(|plan| plan.fusion.is_some()))
        .literal("HAS_PHYSICS_1", self.case.has_physics_1)
        .literal("HOLDS_INVARIANTS", self.holds_invariants())
        .literal("GYRATES", self.gyrates())
        .literal("HAS_DISTRIBUTION", !self.quantities.is_empty())
        .declare::<Setup>()
        .declare::<Record>();
        let model = if self.model() == Model::FullOrbit { "full_orbit.h" } else { "guiding_centre.h" };
        let quantities = if self.quantities.is_empty() { &[Quantity::R] } else { &self.quantities[..] };
        let axes: Vec<String> = quantities.iter().map(|&quantity| (quantity as i32).to_string()).collect();
        let program = with_headers("follow.cu", include_str!("../../kernels/follow.cu"))
            .include("model.h", format!("#include \"{model}\""))
            .include("chosen_axes.h", format!("using Axes = Coordinates<{}>;", axes.join(", ")));
        tally.attach(program.constants(&constants).kernel(KERNEL), "dist")
    }

    /// The mean change of u² that is `HEATING_QUANTA` for the heaviest marker.
    fn heating_range(&self) -> f64 {
        self.collisions.as_ref().map_or(0.0, |table| 2.0 * table.largest_mean_change()).max(1e-100)
    }

    /// The weighted energy of one quantum of heating, in joules.
    pub(crate) fn heating_quantum(&self) -> f64 {
        let per_sample = self.source.species.mass / 2.0 * self.heating_range() / HEATING_QUANTA;
        self.source.census.largest_weight * f64::from(HEATING_STRIDE) * per_sample
    }

    pub(crate) fn setup(&self) -> Setup {
        let species = self.source.species;
        let lowest = |wanted: Quantity| {
            let place = self.quantities.iter().position(|&quantity| quantity == wanted);
            place.map_or(0.0, |axis| self.layout.axes()[axis].edges()[0])
        };
        let largest_rate = self.clock.rate(self.source.census.largest_weight) as f64;
        let [low, high] = self.field.plasma_bounds();
        let edge = match self.field.has_axisymmetric_surfaces() {
            true => self.equilibrium().extended([high[0], self.equilibrium().axis()[1]]).b,
            false => self.field.at(self.field.edge[0]),
        };
        let frequency = species.charge * dot(edge, edge).sqrt() / (TAU * species.mass);
        let minor_radius2 = ((high[0] - low[0]) / 2.0).powi(2);
        let carried2 =
            (species.mass / species.charge).powi(2) * species.u2(self.source.census.highest_energy_ev);
        let gradient2 = self.equilibrium().flux_scale().powi(2) / minor_radius2 + carried2;
        Setup {
            motion: Motion {
                step: self.clock.step,
                charge_over_mass: species.charge / species.mass,
                mass_over_charge: species.mass / species.charge,
                minor_radius2,
                restoring: RESTORED_PER_STEP / gradient2,
                turns_per_step: (frequency * self.clock.step).fract(),
                intervals_per_label: self
                    .potential
                    .as_ref()
                    .map_or(0.0, |potential| potential.intervals_per_label),
                seed: self.case.seed,
                steps: self.clock.steps,
            },
            field: self.field.shape(),
            collisions: self.collisions.as_ref().map(|table| table.shape).unwrap_or_default(),
            moments: self.moments.as_ref().map(|plan| plan.shape(largest_rate)).unwrap_or_default(),
            wall: self.wall.shape,
            mesh: self.wall.mesh().map(|mesh| mesh.shape).unwrap_or_default(),
            scoring: Scoring {
                mass: species.mass,
                mass_over_e: species.mass / CHARGE,
                lowest_phi: lowest(Quantity::Phi),
                lowest_gyrophase: lowest(Quantity::Gyrophase),
                // What the marker loses, the plasma gains.
                heating_scale: -HEATING_QUANTA / (self.heating_range() * largest_rate),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Case;
    use deuteron_runtime::{Device, DeviceName, Target};

    #[test]
    #[ignore = "needs NVRTC and hipRTC"]
    fn kernels_cross_compile() -> crate::Result<()> {
        let stream = Device::open(DeviceName::Cpu)?.stream()?;
        let plain = Case::built_in().to_toml();
        let rippled =
            plain.replace("\"pitch\"", "\"gyrophase_rad\"") + "[ripple]\ncoils = 18\namplitude = 0.01";
        for model in ["guiding-centre", "full-orbit"] {
            for (text, targets) in [
                (&plain, [Target::Sm(90), Target::Gfx(0x90a)]),
                (&rippled, [Target::Sm(75), Target::Gfx(0x1100)]),
            ] {
                let problem = Problem::new(&Case::from_toml(&text.replace("guiding-centre", model))?)?;
                let program = problem.program(&DeviceTally::new(&stream, &problem.layout)?);
                for target in targets {
                    let report = program.compile(target)?;
                    println!("{model}: {report}");
                    assert_eq!(report.log.trim(), "");
                    assert!(report.kernels[0].spill_bytes == 0, "{report}");
                }
            }
        }
        Ok(())
    }

    #[test]
    #[ignore = "needs NVRTC and hipRTC"]
    fn kernels_of_three_dimensions_cross_compile() -> crate::Result<()> {
        let (stream, wout) =
            (Device::open(DeviceName::Cpu)?.stream()?, tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&wout, samples::Helix { phase: 0.0 }.wout(5)).unwrap();
        let plain = Case::built_in().to_toml().replace("[plasma]", "[plasma]\nrotation_rad_s = 1e4");
        let (_, rest) = plain.split_once("[markers]").unwrap();
        let keys =
            format!("equilibrium = {:?}\nfield.nodes = [9, 4, 9]\nelectric.radial_V_m = 1e3", wout.path());
        let rest = rest.replace("tangency_R_m = 1.1", "tangency_R_m = 3");
        for (model, target) in [
            ("guiding-centre", Target::Sm(90)),
            ("full-orbit", Target::Sm(90)),
            ("guiding-centre", Target::Gfx(0x90a)),
        ] {
            let problem =
                Problem::new(&Case::from_toml(&format!("model = '{model}'\n{keys}\n[markers]{rest}"))?)?;
            let report = problem.program(&DeviceTally::new(&stream, &problem.layout)?).compile(target)?;
            println!("{model}: {report}");
            assert_eq!(report.log.trim(), "");
            assert_eq!(field::sources::coils::program().compile(target)?.log.trim(), "");
        }
        Ok(())
    }
}

#[cfg(test)]
#[path = "../../tests/samples.rs"]
mod samples;
