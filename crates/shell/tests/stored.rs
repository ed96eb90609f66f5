//! Stored files: those that earlier versions wrote, other orders of the basis, damage and full disks.
//!
//! The files in `kept/` are never written again. A new version of a format adds its own.

use crate::observables::{assert_near, builder, solve, solve_with};
use crate::runs::assert_same_levels;
use deuteron_shell::{Analyzer, Error, Event, Multipole, Problem, Solution, Solver, Spectrum};
use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kept").join(name)
}

/// The members of an archive, to be changed and written again with the right checksums.
struct Members(BTreeMap<String, Vec<u8>>);

impl Members {
    fn of(path: &Path) -> Self {
        let mut archive = ZipArchive::new(std::fs::File::open(path).unwrap()).unwrap();
        let member = |index| {
            let (mut member, mut bytes) = (archive.by_index(index).ok()?, vec![]);
            member.read_to_end(&mut bytes).unwrap();
            Some((member.name().to_owned(), bytes))
        };
        Self((0..).map_while(member).collect())
    }

    fn write(&self) -> tempfile::NamedTempFile {
        let mut archive = ZipWriter::new(tempfile::NamedTempFile::new().unwrap());
        for (name, bytes) in &self.0 {
            archive.start_file(name, SimpleFileOptions::default()).unwrap();
            archive.write_all(bytes).unwrap();
        }
        archive.finish().unwrap()
    }

    fn header(&self) -> serde_json::Value {
        serde_json::from_slice(&self.0["header.json"]).unwrap()
    }

    fn numbers(&mut self, array: &str) -> &mut [u8] {
        let bytes = self.0.get_mut(&format!("{array}.npy")).unwrap();
        let start = 10 + usize::from(bytes[8]);
        &mut bytes[start..]
    }

    fn rows<T: bytemuck::Pod>(&mut self, array: &str) -> Vec<T> {
        bytemuck::pod_collect_to_vec(self.numbers(array))
    }

    /// The same states, with the modes at `place` and `place + 1` in the other order: a† a† changes sign.
    fn exchange_modes(&mut self, parity: i32, place: i32) {
        let (suffix, mut masks) = (if parity > 0 { "positive" } else { "negative" }, [0u64; 2]);
        for (side, mask) in ["row", "column"].into_iter().zip(&mut masks) {
            let name = format!("{side}_modes_{suffix}");
            let mut modes: Vec<[i32; 3]> = self.rows(&name);
            for (bit, mode) in
                modes.iter_mut().enumerate().filter(|(_, mode)| [place, place + 1].contains(&mode[0]))
            {
                (mode[0], *mask) = (2 * place + 1 - mode[0], *mask | 1 << bit);
            }
            self.numbers(&name).copy_from_slice(bytemuck::cast_slice(&modes));
        }
        let [rows, columns] =
            ["rows", "columns"].map(|side| self.rows::<[u64; 2]>(&format!("{side}_{suffix}")));
        let mut flips = vec![];
        for [_, row, height, column, width] in self.rows::<[usize; 5]>(&format!("sectors_{suffix}")) {
            for row in &rows[row..][..height] {
                let filled = |column: &[u64; 2]| {
                    (row[0] & masks[0]).count_ones() + (column[0] & masks[1]).count_ones()
                };
                flips.extend(columns[column..][..width].iter().map(|column| filled(column) == 2));
            }
        }
        assert!(flips.contains(&true));
        for (index, vector) in self.header()["vectors"].as_array().unwrap().iter().enumerate() {
            if vector["parity"] == parity {
                let bytes = self.numbers(&format!("state_{index}"));
                let numbers = bytes.chunks_mut(bytes.len() / flips.len());
                numbers
                    .zip(&flips)
                    .for_each(|(number, &flip)| *number.last_mut().unwrap() ^= u8::from(flip) << 7);
            }
        }
    }
}

fn strengths(solution: &Solution) -> Vec<(usize, usize, f64)> {
    let of = |operator| Analyzer::new().transitions(solution, solution, operator).unwrap();
    [Multipole::E1, Multipole::E2, Multipole::M1]
        .map(of)
        .concat()
        .iter()
        .map(|line| (line.state, line.to_state, line.b))
        .collect()
}

/// The levels that a run reaches from a file, and its first energy.
fn resume(path: &Path, problem: &Problem, states: usize) -> (Solution, f64) {
    let (plan, mut first) = (Solver::new().states(states).resume(path).plan(problem).unwrap(), None);
    let solution = plan.run(|event| {
        if let Event::Step(step) = event {
            first.get_or_insert(step.energy);
        }
    });
    (solution.unwrap(), first.unwrap())
}

#[test]
fn a_result_of_version_1_opens_whole() {
    let solution = Solution::load(kept("version-1.result")).unwrap();
    let (problem, levels) = (solution.problem(), solution.levels());
    assert_eq!((problem.nucleus().to_string().as_str(), problem.dimension()), ("C13", 145));
    assert_eq!((problem.beta_cm(), problem.hbar_omega(), solution.device()), (0.25, 16.0, "cpu"));
    assert_eq!([problem.charges(), problem.gl(), problem.gs()], [[1.3, 0.4], [1.1, -0.1], [5.0, -3.5]]);
    assert!(solution.converged() && problem.interaction().is_schematic());
    let labels = Vec::from_iter(levels.iter().map(|level| (level.two_j, level.parity.sign(), level.two_t)));
    assert_eq!(labels, [(1, -1, Some(1)), (3, -1, Some(1)), (1, 1, Some(1))]);
    assert_eq!(
        (levels[0].energy, levels[0].magnetic_moment, levels[1].quadrupole_moment),
        (-74.92528070589849, Some(0.6501204151741697), Some(3.7939663678472617))
    );
    assert_eq!(
        (levels[2].centre_of_mass, levels[2].occupations[5]),
        (Some(1.4289277151345963), 0.9335484229029116)
    );

    // E1, E2 and M1 need the vectors, the charges and the g-factors.
    let expected = [0.02837956, 0.00313241, 0.02837956, 0.00626482, 13.104393, 6.552196, 1.638492, 0.819246];
    assert_eq!(strengths(&solution).len(), expected.len());
    strengths(&solution).iter().zip(expected).for_each(|(line, b)| assert_near(line.2, b));
    // Solving again needs the interaction, its scaling and the truncation.
    let again = solve(problem.related(problem.nucleus()), 8).select(&[0, 1, 7]).unwrap();
    assert_same_levels(&again, &solution, 1e-9);
}

#[test]
fn a_checkpoint_of_version_1_resumes() {
    // It is folded and in single precision, and was stopped early in odd J. Its first estimate is from a tandem.
    let (solution, first) = resume(&kept("version-1.checkpoint"), &builder("Mg24").build().unwrap(), 2);
    assert!(solution.converged() && (first + 53.690146).abs() < 1e-5, "{first}");
    for (level, (energy, two_j)) in solution.levels().iter().zip([(-53.690146, 0), (-51.910423, 4)]) {
        assert!((level.energy - energy).abs() < 1e-6 && level.two_j == two_j, "{level:?}");
    }
}

#[test]
fn the_vectors_of_version_2_keep_their_meaning() {
    // The M-scheme result has 130 states of each species, so three words to a determinant.
    let files =
        [("version-2.result", 4), ("version-2.one-species.result", 3), ("version-2.m-scheme.result", 2)];
    for (name, levels) in files {
        let solution = Solution::load(kept(name)).unwrap();
        assert!(solution.converged() && solution.levels().len() == levels);
        let mut hamiltonian = deuteron_shell::Hamiltonian::new(solution.problem()).unwrap();
        for (state, level) in solution.levels().iter().enumerate() {
            let x = hamiltonian.coefficients(&solution, state).unwrap();
            let mut y = x.clone();
            hamiltonian.apply(&x, &mut y).unwrap();
            assert!(x.iter().zip(y).all(|(x, y)| (y - level.energy * x).abs() < 1e-5));
            assert_near(x.iter().map(|x| x * x).sum(), 1.0);
        }
    }
}

#[test]
fn a_checkpoint_of_version_2_resumes() {
    let (solution, first) = resume(&kept("version-2.checkpoint"), &builder("Ne22").build().unwrap(), 2);
    assert!(solution.converged() && first < -33.5, "{first}");
    assert_same_levels(&solution, &solve(builder("Ne22"), 2), 1e-4);
}

#[test]
fn a_result_in_another_order_of_the_basis_is_the_same() {
    let (path, original) = (kept("version-1.result"), Solution::load(kept("version-1.result")).unwrap());
    let mut members = Members::of(&path);
    // Among the protons, and between the species.
    for (parity, place) in [(1, 2), (1, 7), (-1, 7), (-1, 8)] {
        members.exchange_modes(parity, place);
    }
    let (found, expected) = (strengths(&Solution::load(members.write()).unwrap()), strengths(&original));
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).for_each(|(found, expected)| assert_near(found.2, expected.2));
}

#[test]
fn a_folded_checkpoint_in_another_order_of_the_basis_is_the_same() {
    let (path, problem) = (kept("version-1.checkpoint"), builder("Mg24").build().unwrap());
    let mut members = Members::of(&path);
    members.exchange_modes(1, 11);
    let [(found, found_first), (expected, first)] =
        [members.write().path(), &path].map(|path| resume(path, &problem, 2));
    assert_same_levels(&found, &expected, 1e-6);
    assert!((found_first - first).abs() < 1e-6 && found.products().abs_diff(expected.products()) < 5);
}

#[test]
fn a_file_that_contradicts_itself_or_is_newer_is_refused() {
    let refusal = |members: &Members| Solution::load(members.write()).unwrap_err().to_string();
    for (field, value, cause) in [
        ("/format_version", "3", "version 3, from `deuteron 0.1.0`, and this Deuteron reads up to 2"),
        ("/format", "\"other\"", "its format is `other`"),
        ("/levels", "[]", "do not match"),
        ("/levels/0/occupations", "[1]", "do not match"),
        ("/levels/0/energy", "1e300", "do not match"),
        ("/levels/0/parity", "0", "1 or -1"),
        ("/vectors/0/folded", "1", "do not match"),
        ("/vectors/0/precision", "\"f32\"", "state_0.npy does not match"),
        ("/settings/hw", "[0, 4]", "does not match"),
    ] {
        let mut members = Members::of(&kept("version-1.result"));
        let mut header = members.header();
        *header.pointer_mut(field).unwrap() = value.parse().unwrap();
        members.0.insert("header.json".to_owned(), header.to_string().into_bytes());
        assert!(refusal(&members).contains(cause), "{field}: {}", refusal(&members));
    }
    for array in ["state_1", "rows_positive", "sectors_negative", "column_modes_positive"] {
        let mut members = Members::of(&kept("version-1.result"));
        members.numbers(array)[..8].fill(0xff);
        assert!(refusal(&members).contains("does not match its basis"), "{array}: {}", refusal(&members));
    }
}

#[test]
fn a_basis_that_lists_a_state_twice_is_refused() {
    let mut members = Members::of(&kept("version-1.result"));
    let sectors: Vec<[usize; 5]> = members.rows("sectors_negative");
    let first = 16 * sectors.iter().find(|sector| sector[2] > 1).unwrap()[1];
    members.numbers("rows_negative").copy_within(first..first + 16, first + 16);
    assert!(Solution::load(members.write()).unwrap_err().to_string().contains("does not match its basis"));
}

#[test]
fn damage_anywhere_in_a_result_is_noticed_or_harmless() {
    let folder = tempfile::tempdir().unwrap();
    let (solution, mut bytes) = (solve(builder("He6"), 2), Cursor::new(vec![]));
    solution.write(&mut bytes).unwrap();
    let (bytes, expected) = (bytes.into_inner(), strengths(&solution));
    for place in (0..bytes.len()).step_by(11) {
        let mut changed = bytes.clone();
        changed[place] ^= 0x14;
        for content in [&changed[..], &bytes[..place]] {
            let mut file = tempfile::NamedTempFile::new_in(&folder).unwrap();
            file.write_all(content).unwrap();
            match Solution::load(&file) {
                Ok(loaded) => {
                    assert_eq!((loaded.levels(), &strengths(&loaded)), (solution.levels(), &expected))
                }
                Err(error) => assert!(matches!(error, Error::File { .. }), "{error}"),
            }
        }
    }
}

#[test]
fn a_writer_that_fills_up_anywhere_gives_its_own_error() {
    let (solution, mut whole) = (solve(builder("He6"), 2), Cursor::new(vec![]));
    solution.write(&mut whole).unwrap();
    for room in (0..whole.get_ref().len()).step_by(97) {
        let error = solution.write(Cursor::new(&mut vec![0; room][..])).unwrap_err();
        assert!(error.to_string().contains("failed to write"), "{room}: {error}");
    }
}

#[test]
fn a_scratch_folder_that_fails_is_not_blamed_on_the_result() {
    let error = Analyzer::new().memory(0).scratch("/absent").load(kept("version-1.result")).unwrap_err();
    assert!(error.to_string().starts_with("cannot keep vectors on disk in /absent"), "{error}");
}

#[test]
fn a_checkpoint_that_cannot_be_written_spoils_neither_the_run_nor_the_last_one() {
    let folder = tempfile::tempdir().unwrap();
    let [inner, moved] = ["inner", "moved"].map(|name| folder.path().join(name));
    std::fs::create_dir(&inner).unwrap();
    let (problem, mut failures) = (builder("Ne20").build().unwrap(), 0);
    let solver = Solver::new().states(2).checkpoint(inner.join("checkpoint"), Duration::ZERO);
    let solution = solver.plan(&problem).unwrap().run(|event| match event {
        Event::CheckpointSaved => std::fs::rename(&inner, &moved).unwrap(),
        Event::CheckpointFailed(_) => failures += 1,
        _ => {}
    });
    assert!(solution.unwrap().converged() && failures > 5);
    solve_with(Solver::new().states(2).resume(moved.join("checkpoint")), builder("Ne20"));
    assert!(Spectrum::load(moved.join("checkpoint")).unwrap_err().to_string().contains("not a result"));
}

#[test]
fn states_that_are_found_outlast_a_stop_in_their_moments() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    let problem = builder("Mg24").build().unwrap();
    let stop = Arc::new(AtomicBool::new(false));
    let solver = Solver::new().states(2).checkpoint(&path, Duration::MAX).stop_flag(stop.clone());
    let plan = solver.device(&crate::cpu()).plan(&problem).unwrap();
    let failed = plan.run(|event| stop.store(matches!(event, Event::Observables), Ordering::Relaxed));
    assert!(matches!(failed, Err(Error::Stopped { checkpoint: Some(_), .. })));
    let (solution, first) = resume(&path, &problem, 2);
    assert!(solution.converged() && (first + 53.690146).abs() < 1e-6, "{first}");
}
