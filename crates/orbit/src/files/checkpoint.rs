//! A run between two launches. Markers in flight are stored with all their bits, so it goes on unchanged.
//! Nothing in it tells how many ranks there were, or how this release lays out its memory.

use super::Format;
use super::markers::put_end_states;
use super::reader::Reader;
use super::writer::{add_group, failure, put, put_rows, put_texts, stamped};
use crate::problem::record::{RUNNING, Record};
use crate::progress::hits::Hit;
use crate::progress::ledger::SUMS_OF_VERSIONS;
use crate::progress::moment_sums;
use crate::progress::share::{Ended, Flying};
use crate::{Case, Error, Problem, Ranks, Result};
use bytemuck::cast;
use deuteron_support::{AtomicFile, text::quoted};
use deuteron_tally::Tally;
use hdf5_pure::GroupBuilder;
use std::io;
use std::path::Path;

const FORMAT: Format = Format { name: "deuteron orbit checkpoint", version: 3 };
/// Quanta and weights come from exp and ln, whose last bits differ between machines.
const ROUNDING: f64 = 1e-9;
/// No sum of a run reaches this, and below it the sums of a whole profile cannot overflow.
const LARGEST_SUM: u128 = 1 << 118;

/// Every marker is in one of the three.
#[derive(Default)]
pub struct Checkpoint {
    pub ended: Ended,
    pub flying: Vec<Flying>,
    /// Ranges of the indices of markers that have not started.
    pub waiting: Vec<[u64; 2]>,
}

/// What each file of the case held, with the name of its dataset.
fn digests(problem: &Problem) -> [(&'static str, &str, &'static str); 2] {
    [
        (
            "equilibrium_sha256",
            &problem.field.digest,
            "the field, the profiles, the equilibrium or the wall has",
        ),
        ("markers_sha256", problem.source.digest(), "the markers have"),
    ]
}

/// Whether this file says that it is a checkpoint.
pub fn is_checkpoint(path: &Path) -> bool {
    Reader::open(path, FORMAT).is_ok()
}

impl Case {
    /// The case as it continues from a checkpoint: with the physics that the run began with. It is collective,
    /// and only the first rank reads the file. [`Run`](crate::Run) reports any fault in that.
    pub fn resuming(&self, checkpoint: impl AsRef<Path>, ranks: &Ranks) -> Result<Self> {
        let stored = || Reader::open(checkpoint.as_ref(), FORMAT)?.physics();
        let physics = if ranks.is_first() { stored().unwrap_or(self.physics()) } else { u64::MAX };
        let has_physics_1 = ranks.any(physics == 1)?;
        let mut case = Self { has_physics_1, lacks_moments: ranks.any(physics < 3)?, ..self.clone() };
        // Version 1's built-in case stated three values that are now left to the defaults.
        if has_physics_1 && *self == Self::built_in() {
            case.step_s = Some(1e-7);
            case.end.energy_below_ev = Some(6e3);
            if let Some(beam) = &mut case.markers.beam {
                beam.cross_section_m2 = Some(1.5e-20);
            }
        }
        Ok(case)
    }

    /// The version of the checkpoint that its run began with.
    fn physics(&self) -> u64 {
        3 - u64::from(self.lacks_moments) - u64::from(self.has_physics_1)
    }
}

/// Equal, within one release, for problems that give equal results.
pub fn fingerprint(problem: &Problem) -> String {
    problem.case.essence().to_toml() + &digests(problem).map(|(_, digest, _)| digest).concat()
}

/// What one unit of each kind of sum stands for.
fn quanta(problem: &Problem) -> [f64; 4] {
    let [weight, energy] = problem.quanta();
    [problem.clock.quantum(), weight, energy, problem.heating_quantum()]
}

/// Saves the parts of a [`Checkpoint`].
pub fn save(
    path: &Path,
    problem: &Problem,
    (ended, flying, waiting): (&Ended, &[Flying], &[[u64; 2]]),
    tally: &Tally,
) -> Result<()> {
    let write = || {
        let (mut aside, mut file) = (AtomicFile::new(path)?, stamped(FORMAT));
        put_texts(&mut file, "case", &[problem.case.to_toml()])?;
        for (name, digest, _) in digests(problem) {
            put_texts(&mut file, name, &[digest])?;
        }
        add_group(&mut file, "physics", |group| {
            put(group, "version", &[problem.case.physics()], "");
        });
        add_group(&mut file, "indices", |group| {
            put(group, "ended", &ended.indices, "");
            put(group, "flying", &flying.iter().map(|marker| marker.index).collect::<Vec<_>>(), "");
            put_rows(group, "waiting", waiting, "");
        });
        add_group(&mut file, "sums", |group| {
            put(group, "quanta", &quanta(problem), "weight s, weight, weight J, weight J");
            put(group, "distribution", tally.words(), "");
            put_rows(group, "moments", bytemuck::cast_slice::<_, [u64; 2]>(&ended.moments.0), "");
            put_rows(group, "triangles", bytemuck::cast_slice::<_, [u64; 10]>(&ended.hits.rows()), "");
            for (name, sums) in ended.ledger.clone().named() {
                put_rows(group, name, &sums.iter().map(|&sum| cast(sum)).collect::<Vec<[u64; 2]>>(), "");
            }
        });
        add_group(&mut file, "flying", |group| put_flying(group, flying));
        put_end_states(&mut file, &ended.states);
        file.finish_to(&mut aside).map_err(failure)?;
        aside.keep(true)
    };
    write().map_err(|source: io::Error| Error::Write { path: path.to_owned(), source })
}

fn put_flying(group: &mut GroupBuilder, flying: &[Flying]) {
    fn column<T>(flying: &[Flying], field: impl Fn(&Flying) -> T) -> Vec<T> {
        flying.iter().map(field).collect()
    }
    put(group, "id", &column(flying, |marker| marker.record.id), "");
    put(group, "weight", &column(flying, |marker| marker.record.weight), "");
    put(group, "steps", &column(flying, |marker| marker.record.steps), "");
    put_rows(group, "first_position", &column(flying, |marker| marker.start.position), "m, rad, m");
    put_rows(group, "first_u", &column(flying, |marker| marker.start.u), "SI");
    put_rows(group, "position", &column(flying, |marker| marker.record.position), "m, rad, m");
    put_rows(group, "u", &column(flying, |marker| marker.record.u), "SI");
    put(group, "momentum", &column(flying, |marker| marker.record.momentum), "Wb/rad");
    put_rows(group, "extent_m", &column(flying, |marker| marker.record.extent), "m");
}

impl Reader<'_> {
    fn physics(&self) -> Result<u64> {
        Ok(if self.version == 1 { 1 } else { self.exactly("physics/version", 1)?[0] })
    }

    /// How the checkpoint's problem differs from this one, if it does.
    fn difference(&self, problem: &Problem) -> Result<Option<String>> {
        let case =
            Case::from_toml(&self.texts("case")?.concat()).map_err(|error| self.damaged("case", error))?;
        let [stored, given] = [&case, &problem.case].map(|case| case.essence().to_toml() + "the end");
        if let Some((stored, given)) =
            stored.lines().zip(given.lines()).find(|(stored, given)| stored != given)
        {
            return Ok(Some(format!("it has {} in place of {}", quoted(stored), quoted(given))));
        }
        for (name, digest, subject) in digests(problem) {
            if self.texts(name)?.concat() != digest {
                return Ok(Some(format!("{subject} changed")));
            }
        }
        let stored: Vec<f64> = self.exactly("sums/quanta", 4)?;
        let is_same = |(stored, own): (&f64, f64)| (stored - own).abs() <= ROUNDING * own;
        Ok((!stored.iter().zip(quanta(problem)).all(is_same))
            .then(|| "its sums have other quanta".to_owned()))
    }

    fn ended(&self, problem: &Problem) -> Result<Ended> {
        let states = self.end_states()?;
        let mut ended =
            Ended { indices: self.exactly("indices/ended", states.len())?, states, ..Ended::default() };
        let count = SUMS_OF_VERSIONS[self.version as usize - 1];
        for (name, sums) in ended.ledger.named().into_iter().take(count) {
            let name = format!("sums/{name}");
            let stored: Vec<[u64; 2]> = self.rows(&name, |count| count == sums.len())?;
            sums.iter_mut().zip(stored).for_each(|(sum, stored)| *sum = cast(stored));
            if sums.iter().any(|sum| sum.unsigned_abs() >= LARGEST_SUM) {
                return Err(self.damaged(&name, "a sum is out of range"));
            }
        }
        if problem.moments.is_some() {
            let stored =
                self.rows::<u64, 2>("sums/moments", |count| [0, moment_sums::LENGTH].contains(&count))?;
            ended.moments.0 = stored.into_iter().map(cast).collect();
            if ended.moments.0.iter().any(|sum| sum.unsigned_abs() >= LARGEST_SUM) {
                return Err(self.damaged("sums/moments", "a sum is out of range"));
            }
        }
        if let Some(mesh) = problem.wall.mesh() {
            let hits: Vec<Hit> =
                self.rows::<u64, 10>("sums/triangles", |_| true)?.into_iter().map(cast).collect();
            if hits.iter().any(|hit| !(0..mesh.corners.len() as i128).contains(&hit[0])) {
                return Err(self.damaged("sums/triangles", "an index is out of range"));
            }
            ended.hits.enter(hits);
        }
        Ok(ended)
    }

    fn flying(&self, problem: &Problem) -> Result<Vec<Flying>> {
        let indices: Vec<u64> = self.all("indices/flying")?;
        let count = indices.len();
        let (ids, steps) = (self.exactly("flying/id", count)?, self.exactly("flying/steps", count)?);
        let weights: Vec<f64> = self.exactly("flying/weight", count)?;
        let vectors = |name| self.rows(name, |rows| rows == count);
        let (first_positions, first_us) = (vectors("flying/first_position")?, vectors("flying/first_u")?);
        let (positions, us) = (vectors("flying/position")?, vectors("flying/u")?);
        let extents = self.rows("flying/extent_m", |rows| rows == count)?;
        let momenta =
            if self.version == 1 { vec![0.0; count] } else { self.exactly("flying/momentum", count)? };
        let marker = |row: usize| {
            let (weight, heaviest) = (weights[row], problem.source.census.largest_weight);
            if steps[row] >= problem.steps() || !(0.0..=heaviest * (1.0 + ROUNDING)).contains(&weight) {
                return Err(self.damaged("flying", "a marker's steps or weight are out of range"));
            }
            let record = Record {
                id: ids[row],
                steps: steps[row],
                weight,
                rate: problem.clock.rate(weight),
                position: positions[row],
                u: us[row],
                momentum: momenta[row],
                extent: extents[row],
                end: RUNNING,
                piece: 0,
            };
            let start = Record { steps: 0, position: first_positions[row], u: first_us[row], ..record };
            Ok(Flying { index: indices[row], start, record })
        };
        (0..count).map(marker).collect()
    }
}

impl Checkpoint {
    /// Before the first step.
    pub fn new(problem: &Problem) -> Self {
        Self { waiting: vec![[0, problem.markers()]], ..Self::default() }
    }

    /// With the end states of the first `kept` markers, as far as they have ended.
    pub fn load(path: &Path, problem: &Problem, kept: u64) -> Result<(Self, Tally)> {
        let file = Reader::open(path, FORMAT)?;
        if let Some(difference) = file.difference(problem)? {
            return Err(Error::file(path, None, format!("the checkpoint is of another case: {difference}")));
        }
        let mut tally = Tally::new(&problem.layout)?;
        let words = file.exactly("sums/distribution", tally.words().len())?;
        tally.words_mut().copy_from_slice(&words);
        let waiting = file.rows("indices/waiting", |_| true)?;
        let mut state = Self { ended: file.ended(problem)?, flying: file.flying(problem)?, waiting };
        if !state.has_each_marker_once(problem) {
            return Err(file.damaged("indices", "they do not account for every marker once"));
        }

        let Ended { indices, states, .. } = &mut state.ended;
        (*indices, *states) =
            indices.drain(..).zip(states.drain(..)).filter(|(index, _)| *index < kept).unzip();
        if state.listed().map(|[start, end]| end.min(kept).saturating_sub(start)).sum::<u64>() != kept {
            let reason =
                "the checkpoint lacks end states that are now asked for: resume with the earlier options";
            return Err(Error::file(path, None, reason));
        }
        Ok((state, tally))
    }

    /// The ranges of all markers but those that have ended and left no end state.
    fn listed(&self) -> impl Iterator<Item = [u64; 2]> {
        let singles = self.flying.iter().map(|marker| marker.index).chain(self.ended.indices.iter().copied());
        singles.map(|index| [index, index.saturating_add(1)]).chain(self.waiting.iter().copied())
    }

    fn has_each_marker_once(&self, problem: &Problem) -> bool {
        let mut ranges: Vec<_> = self.listed().collect();
        ranges.sort_unstable();
        let waiting = || self.waiting.iter().map(|[start, end]| end - start).sum::<u64>();
        ranges.as_flattened().iter().chain(&[problem.markers()]).is_sorted()
            && self.ended.ledger.can_be_of(problem.markers() - waiting() - self.flying.len() as u64, problem)
    }
}
