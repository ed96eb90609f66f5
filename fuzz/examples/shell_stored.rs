//! Shell-model results and checkpoints: opened, listed, loaded, used for transitions and resumed.
//!
//! An input that starts with `PK` is the file itself. Any other lists its members, which get their checksums here
//! so that mutations reach what is in them.
#![cfg_attr(feature = "libfuzzer", no_main)]

use deuteron_fuzz::{file, folder};
use deuteron_shell::{Analyzer, Multipole, Precision, Problem, Schematic, Solution, Solver, Spectrum};
use std::io::{Cursor, Read, Write};
use std::sync::{Arc, LazyLock};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

deuteron_fuzz::target!(seeds, check);

/// It follows each name and each content.
const SEPARATOR: u8 = 0x1e;

static RESUMED: LazyLock<Problem> = LazyLock::new(|| builder("Ne20").build().unwrap());

fn builder(name: &str) -> deuteron_shell::ProblemBuilder {
    let nucleus = name.parse().unwrap();
    Problem::builder(nucleus, Schematic::Pairing.for_nucleus(nucleus).unwrap())
}

fn seeds() -> Vec<Vec<u8>> {
    let result = |solver: Solver, problem: &Problem| {
        let mut bytes = Cursor::new(vec![]);
        solver.states(2).plan(problem).unwrap().run(|_| {}).unwrap().write(&mut bytes).unwrap();
        bytes.into_inner()
    };
    let path = folder().join("checkpoint");
    let stopped =
        Solver::new().states(1).checkpoint(&path, Default::default()).stop_flag(Arc::new(true.into()));
    stopped.plan(&RESUMED).unwrap().run(|_| {}).unwrap_err();
    let archives = [
        result(Solver::new(), &builder("Li6").build().unwrap()),
        result(
            Solver::new().precision(Precision::Single),
            &builder("C13").occupy(&[1], 0..=1).build().unwrap(),
        ),
        std::fs::read(path).unwrap(),
    ];
    let mut seeds = Vec::from_iter(archives.iter().map(|archive| unpacked(archive)));
    // A header that says "folded" leads to the reading state by state.
    let mut folded = seeds[2].clone();
    let place = folded.windows(14).position(|text| text == br#""folded": null"#).unwrap();
    folded[place + 10..][..4].copy_from_slice(b"   0");
    seeds.extend([folded, archives[0].clone()]);
    seeds
}

fn unpacked(archive: &[u8]) -> Vec<u8> {
    let (mut archive, mut list) = (ZipArchive::new(Cursor::new(archive)).unwrap(), vec![]);
    for index in 0..archive.len() {
        let (mut member, mut content) = (archive.by_index(index).unwrap(), vec![]);
        member.read_to_end(&mut content).unwrap();
        // This moves a number by its last digits, or by little.
        content.iter_mut().filter(|byte| **byte == SEPARATOR).for_each(|byte| *byte += 1);
        list.extend([member.name().as_bytes(), &[SEPARATOR], &content, &[SEPARATOR]].concat());
    }
    list
}

fn packed(list: &[u8]) -> Option<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(vec![]));
    for member in Vec::from_iter(list.split(|&byte| byte == SEPARATOR)).chunks_exact(2) {
        archive.start_file(str::from_utf8(member[0]).ok()?, SimpleFileOptions::default()).ok()?;
        archive.write_all(member[1]).ok()?;
    }
    Some(archive.finish().ok()?.into_inner())
}

fn check(bytes: &[u8]) {
    let Some(archive) = (if bytes.starts_with(b"PK") { Some(bytes.to_vec()) } else { packed(bytes) }) else {
        return;
    };
    let (path, analyzer) = (file("stored", &archive), Analyzer::new().memory(1 << 30));
    if Spectrum::load(&path).is_err() {
        let solver = Solver::new().states(1).max_iterations(1).moments(false).memory(1 << 30).resume(&path);
        let _ = solver.plan(&RESUMED).and_then(|plan| plan.run(|_| {}));
    } else if let Ok(solution) = analyzer.load(&path) {
        for operator in [Multipole::E2, Multipole::M1] {
            let _ = analyzer.transitions(&solution, &solution, operator);
        }
        let _ = analyzer.densities(&solution, &solution, 1);
        let mut again = Cursor::new(vec![]);
        solution.write(&mut again).unwrap();
        let again: Solution = analyzer.load(file("again", again.get_ref())).unwrap();
        assert_eq!(again.levels(), solution.levels());
    }
}
