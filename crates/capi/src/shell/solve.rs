//! From a nucleus and an interaction to its levels.

use super::{Solution, deuteron_solution};
use crate::handle::{add, optional};
use crate::pointers::{chosen, deuteron_text, fixed, given, list, size};
use crate::run::{Session, deuteron_run};
use crate::status::{DEUTERON_NOT_CONVERGED, Error, Result, bad, call, deuteron_status};
use deuteron_shell::{
    Analyzer, Doubled, Event, Levels, Lookup, Nucleus, Precision, Problem, ProblemBuilder, Schematic, Solver,
};
use deuteron_support::with;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// Bounds on the nucleons in some orbits.
#[repr(C)]
pub struct deuteron_occupation {
    /// Such as "f7/2", "p:f7/2" or "1,5".
    pub orbits: deuteron_text,
    /// The fewest.
    pub least: i32,
    /// The most.
    pub most: i32,
}

/// Another interaction in the same space.
#[repr(C)]
pub struct deuteron_addition {
    /// Its file.
    pub file: deuteron_text,
    /// What multiplies it.
    pub factor: f64,
}

/// The options of `deuteron shell solve`, under their names. Whatever is 0 or null has the command's default.
#[repr(C)]
pub struct deuteron_shell_options {
    /// How many of the lowest levels to find.
    pub states: i64,
    /// Or so many of each J and parity, such as "0+:10,2+:10" or "0..7+:200".
    pub levels: deuteron_text,
    /// Such as "2" or "5/2".
    pub j: deuteron_text,
    /// The same.
    pub m: deuteron_text,
    /// "+" or "-".
    pub parity: deuteron_text,
    /// The fewest and the most oscillator quanta above the lowest.
    pub hw: *const i32,
    /// Further bounds.
    pub occupy: *const deuteron_occupation,
    /// How many they are.
    pub occupy_count: i64,
    /// The file of orbits for an `.int` file.
    pub space: deuteron_text,
    /// The protons and neutrons of the core, for a file that has none.
    pub core: *const i32,
    /// "iso", "pn", "xpn" or "upn".
    pub int_format: deuteron_text,
    /// One number, in MeV.
    pub beta_cm: *const f64,
    /// One number, in MeV.
    pub hbar_omega: *const f64,
    /// For protons and for neutrons.
    pub charges: *const f64,
    /// The same.
    pub gl: *const f64,
    /// The same.
    pub gs: *const f64,
    /// The bound on each residual, in MeV.
    pub tolerance: f64,
    /// When to give up.
    pub max_iterations: i64,
    /// A budget on the device, in bytes.
    pub memory: i64,
    /// The folder for vectors on disk.
    pub scratch: deuteron_text,
    /// A solution to start from.
    pub start: deuteron_solution,
    /// Whether vectors are stored as `float`.
    pub is_single_precision: bool,
    /// Whether states in which the centre of mass moves are kept.
    pub keep_spurious: bool,
    /// On a GPU, take the kernels of the cards that have no fast f64 matrix unit.
    pub portable: bool,
    /// One number: the no-core truncation, in place of `hw` and `parity`.
    pub nmax: *const i32,
    /// Interactions to add.
    pub add: *const deuteron_addition,
    /// How many they are.
    pub add_count: i64,
}

fn whole_numbers(pair: [i32; 2], what: &str) -> Result<[u32; 2]> {
    match pair.map(u32::try_from) {
        [Ok(first), Ok(second)] => Ok([first, second]),
        _ => Err(bad(format!("{what} must have two whole numbers from 0 up"))),
    }
}

fn bounds(pair: [i32; 2], what: &str) -> Result<RangeInclusive<u32>> {
    whole_numbers(pair, what).map(|[least, most]| least..=most)
}

fn parsed<T: std::str::FromStr<Err = deuteron_shell::Error>>(
    text: &deuteron_text,
    what: &str,
) -> Result<Option<T>> {
    text.optional(what)?.map(str::parse).transpose().map_err(|error| Error::from(error).about(what))
}

impl deuteron_shell_options {
    fn defaults() -> Self {
        let none = deuteron_text::default();
        let null = std::ptr::null();
        Self {
            states: 0,
            levels: none,
            j: none,
            m: none,
            parity: none,
            hw: std::ptr::null(),
            occupy: std::ptr::null(),
            occupy_count: 0,
            space: none,
            core: std::ptr::null(),
            int_format: none,
            beta_cm: null,
            hbar_omega: null,
            charges: null,
            gl: null,
            gs: null,
            tolerance: 0.0,
            max_iterations: 0,
            memory: 0,
            scratch: none,
            start: 0,
            is_single_precision: false,
            keep_spurious: false,
            portable: false,
            nmax: std::ptr::null(),
            add: std::ptr::null(),
            add_count: 0,
        }
    }

    fn problem(&self, nucleus: Nucleus, interaction: Option<&Path>, session: &Session) -> Result<Problem> {
        let stored = session.files.resumed.as_ref().map(Problem::stored).transpose()?;
        let mut lookup = interaction.map_or_else(|| Lookup::built_in(Schematic::default()), Lookup::new);
        lookup = with(lookup, self.space.path("space")?, Lookup::space);
        let core = fixed(self.core).map(|core| whole_numbers(core, "core")).transpose()?;
        lookup = with(lookup, core, |lookup, [protons, neutrons]| lookup.core(protons, neutrons));
        lookup = with(lookup, parsed(&self.int_format, "int_format")?, Lookup::int_format);
        lookup = with(lookup, stored.as_ref().map(Problem::interaction), Lookup::resuming);
        let nmax = fixed(self.nmax).map(|[nmax]| u32::try_from(nmax).map_err(|_| bad("nmax is negative")));
        let nmax = nmax.transpose()?;
        lookup = with(lookup, nmax, Lookup::for_nmax);
        lookup = with(lookup, fixed(self.hbar_omega), |lookup, [quantum]| lookup.hbar_omega(quantum));
        for added in list(&self.add, self.add_count, "the added interactions")? {
            lookup = lookup.plus(added.file.get("an added file")?, added.factor);
        }

        let mut builder = Problem::builder(nucleus, lookup.load(Some(nucleus), |note| session.warn(note))?);
        builder = with(builder, parsed(&self.parity, "parity")?, ProblemBuilder::parity);
        builder = with(builder, parsed(&self.m, "m")?, |builder, Doubled(m)| builder.two_m(m));
        builder = with(builder, parsed(&self.j, "j")?.map(Doubled::spin).transpose()?, ProblemBuilder::two_j);
        builder = with(
            builder,
            fixed(self.hw).map(|hw| bounds(hw, "hw")).transpose()?,
            ProblemBuilder::excitations,
        );
        builder = with(builder, nmax, ProblemBuilder::nmax);
        let occupation = |own: &deuteron_occupation| {
            Ok((
                own.orbits.get("a name of orbits")?.to_owned(),
                bounds([own.least, own.most], "an occupation")?,
            ))
        };
        let occupations = list(&self.occupy, self.occupy_count, "the occupations")?.iter().map(occupation);
        builder = builder.occupy_named(&occupations.collect::<Result<Vec<_>>>()?)?;
        builder = with(builder, fixed(self.beta_cm), |builder, [beta]| builder.beta_cm(beta));
        builder = with(builder, fixed(self.hbar_omega), |builder, [quantum]| builder.hbar_omega(quantum));
        builder = with(builder, fixed(self.charges), ProblemBuilder::charges);
        builder = with(with(builder, fixed(self.gl), ProblemBuilder::gl), fixed(self.gs), ProblemBuilder::gs);
        builder = match &stored {
            Some(stored) => builder.resuming(stored),
            None => with(builder, self.levels()?.as_ref(), ProblemBuilder::for_levels),
        };
        Ok(builder.build()?)
    }

    fn levels(&self) -> Result<Option<Levels>> {
        let levels = parsed(&self.levels, "levels")?;
        if levels.is_some() && (self.states != 0 || self.j.optional("j")?.is_some()) {
            return Err(bad("`levels` cannot be given with `states` or `j`"));
        }
        Ok(levels)
    }

    fn memory(&self) -> Result<Option<u64>> {
        Ok(chosen(size(self.memory, "memory")? as u64))
    }

    fn solver(&self, session: &Session, scratch: &Path) -> Result<Solver> {
        let mut solver =
            Solver::new().ranks(session.ranks.clone()).stop_flag(session.stop.clone()).scratch(scratch);
        solver = with(solver, session.device.as_ref(), Solver::device);
        solver = with(solver, chosen(size(self.states, "states")?), Solver::states);
        solver = with(solver, self.levels()?, Solver::levels);
        solver = with(solver, chosen(self.tolerance), Solver::tolerance);
        solver = with(solver, chosen(size(self.max_iterations, "max_iterations")?), Solver::max_iterations);
        solver = with(solver, self.memory()?, Solver::memory);
        solver = with(solver, self.is_single_precision.then_some(Precision::Single), Solver::precision);
        solver = with(solver, chosen(self.keep_spurious), Solver::keep_spurious);
        solver = with(solver, chosen(self.portable), Solver::portable);
        solver = with(solver, session.files.checkpoint_path(), |solver, path| {
            solver.checkpoint(path, session.interval)
        });
        Ok(match (&session.files.resumed, optional::<Solution>(self.start)?) {
            (Some(path), _) => solver.resume(path),
            (None, start) => with(solver, start.map(|start| start.solution.clone()), Solver::start_from),
        })
    }
}

/// Finds the levels of a nucleus such as "Ne20". `interaction` is a file; null is the built-in schematic force. The
/// options and the run may be null. Once there are levels the handle is set, even if they are not converged or cannot be
/// stored, which the status then says.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_shell_solve(
    nucleus: deuteron_text,
    interaction: deuteron_text,
    options: Option<&deuteron_shell_options>,
    run: Option<&deuteron_run>,
    solution: Option<&mut deuteron_solution>,
) -> deuteron_status {
    call(|| {
        let out = given(solution, "the place for the new handle")?;
        *out = 0;
        let defaults = (deuteron_shell_options::defaults(), deuteron_run::default());
        let (options, run) = (options.unwrap_or(&defaults.0), run.unwrap_or(&defaults.1));
        let (nucleus, interaction) =
            (nucleus.get("the nucleus")?.parse()?, interaction.path("the interaction")?);
        let inputs =
            Vec::from_iter([interaction.clone(), options.space.path("space")?].into_iter().flatten());
        let session =
            Session::new(run, deuteron_shell::STORES, &Vec::from_iter(inputs.iter().map(PathBuf::as_path)))?;
        let (files, scratch) =
            (&session.files, options.scratch.path("scratch")?.unwrap_or_else(std::env::temp_dir));

        let problem = options.problem(nucleus, interaction.as_deref(), &session)?;
        files.spare_inputs(problem.interaction().sources())?;
        let solver = options.solver(&session, &scratch)?;
        let plan = solver.plan(&problem)?;
        files.check_room(plan.result_bytes(), plan.checkpoint_bytes())?;
        let found = plan.run(|event| match event {
            Event::Step(step) => session.show(step),
            Event::CheckpointSaved => files.note_checkpoint(),
            Event::CheckpointFailed(error) => session.warn(error),
            _ => session.show("moments and occupations"),
        })?;
        let is_final = found.converged();
        let stored = files.store(
            is_final,
            &|file| found.write(file),
            |path| found.save_checkpoint(path).is_ok(),
            &scratch,
        );

        let analyzer = Analyzer::new().ranks(session.ranks.clone()).scratch(&scratch);
        let analyzer = with(
            with(analyzer, session.device.as_ref(), Analyzer::device),
            options.memory()?,
            Analyzer::memory,
        );
        let warnings = session.warnings(&found.warnings());
        *out = add(Solution { solution: found, analyzer, ranks: session.ranks.clone(), warnings });
        stored?;
        if is_final {
            return Ok(());
        }
        let tolerance = plan.tolerance();
        let remedy = "raise the tolerance, max_iterations or memory";
        Err(Error::new(
            DEUTERON_NOT_CONVERGED,
            format!("some residuals stayed above {tolerance:e} MeV: {remedy}"),
        ))
    })
}
