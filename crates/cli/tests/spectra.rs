//! Whole spectra: `--levels`, several results as one, statistics and KSHELL's logs.

use crate::workspace::Workspace;
use crate::{list, real};
use serde_json::Value;

/// The whole has the levels of the two parts, which share those of J = 3/2.
fn workspace() -> Workspace {
    Workspace::solved(&[
        "Ne21 --levels 1/2..5/2+:12 --out whole",
        "Ne21 --levels 1/2..3/2+:12 --out low",
        "Ne21 --levels 3/2..5/2+:12 --out high",
    ])
}

fn assert_alike(found: &Value, expected: &Value, tolerance: f64) {
    match (found, expected) {
        (Value::Array(found), Value::Array(expected)) => {
            assert!(found.len() == expected.len() && !found.is_empty());
            found.iter().zip(expected).for_each(|(found, expected)| assert_alike(found, expected, tolerance));
        }
        (Value::Object(found), Value::Object(expected)) => (expected.iter())
            .filter(|(key, _)| ["state", "to_state", "b"].contains(&key.as_str()))
            .for_each(|(key, expected)| assert_alike(&found[key], expected, tolerance)),
        (Value::Number(_), _) => {
            assert!(
                (real(found) - real(expected)).abs() <= tolerance * real(expected).abs().max(0.01),
                "{found} should be {expected}"
            );
        }
        _ => assert_eq!(found, expected),
    }
}

#[test]
fn several_results_make_the_spectrum_of_one() {
    let work = workspace();
    let [parts, whole] =
        ["low --with high", "whole"].map(|results| work.shell(&format!("transitions {results} --op E2,M1")));
    assert_alike(&parts["transitions"], &whole["transitions"], 1e-3);
    assert_eq!(list(&parts["lifetimes"]).len(), 35);
    let [parts, whole] =
        ["low high", "whole"].map(|results| work.shell(&format!("statistics {results} --bin 1")));
    assert_eq!(
        (&parts["level_density"], &parts["transitions"]),
        (&whole["level_density"], &whole["transitions"])
    );
    work.shell("export low high --combine --out levels.csv");
    assert_eq!(work.text("levels.csv").lines().count(), 37);
    work.shell("plot low high --combine --transitions E2 --label a --out parts.svg");
    work.shell("plot whole --transitions E2 --label a --out whole.svg");
    assert_eq!(work.text("parts.svg").lines().count(), work.text("whole.svg").lines().count());
    work.shell("solve Ne20 --states 1 --out other");
    work.assert_refused(&[
        ("statistics low other", "one nucleus"),
        ("transitions low --with high --op M1 --out high --force", "an input"),
        ("statistics low --op GT", "E1, M1 or E2"),
        ("statistics low --bin 0", "--bin"),
        ("statistics low --bin 1e-9", "million"),
        ("statistics low --ex 5:3", "--ex"),
        ("solve Ne20 --levels 1/2+:1", "whole J"),
        ("solve Ne20 --levels 0+:1 --parity -", "parity"),
    ]);
}

#[test]
fn statistics_follow_from_the_listed_transitions() {
    let work = Workspace::solved(&["Ne21 --levels 3/2+:30 --out all"]);
    // With one bin there is one group: f = a ⟨B⟩ ρ.
    let found = work.shell("statistics all --op E2 --bin 100 --out bins.csv --plot all.svg");
    let lines = work.shell("transitions all --op E2 --out lines.npy");
    let decays = list(&lines["transitions"]).iter().filter(|line| real(&line["transition_energy"]) > 0.0);
    let mean = decays.map(|line| real(&line["b"])).sum::<f64>() / 435.0;
    assert!((real(&found["gamma_strength"][0]) / (0.80632e-12 * mean * 0.3) - 1.0).abs() < 1e-9);
    assert_eq!(found["transitions"][0], 435);
    // χ² of one degree of freedom is below 1 with a probability of erf(1/√2).
    let expected = list(&found["porter_thomas"])[..4].iter().map(|bin| 0.25 * real(&bin["expected"]));
    assert!((expected.sum::<f64>() - 0.682_689_492).abs() < 1e-6);
    assert!(work.text("bins.csv").starts_with("energy,level_density,gamma_strength,transitions\n0.0,0.3"));
    assert!(work.text("all.svg").contains("435 decays"));
}

#[test]
fn the_density_is_complete_to_the_last_level_of_the_first_j_that_was_cut_off() {
    // O18 has three levels of 0+, five of 2+ and two of 4+.
    let work = Workspace::solved(&["O18 --levels 0+:9,2+:2,4+:9 --out cut"]);
    let states = work.shell("solve O18 --levels 0+:1,2+:2")["states"].clone();
    let last = real(&states[2]["energy"]) - real(&states[0]["energy"]);
    assert!((real(&work.shell("statistics cut --op E2")["complete_to"]) - last).abs() < 1e-6);
}

#[test]
fn the_logs_hold_each_decay_once_and_their_densities_give_its_m1() {
    let work = workspace();
    work.shell("export low high --format logs --out logs");
    let name = |start: &str| {
        let names = work
            .path("logs")
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().display().to_string());
        let mut names =
            Vec::from_iter(names.filter(|name| name.starts_with(start)).map(|name| format!("logs/{name}")));
        names.sort();
        names
    };
    let numbers = |text: &str, count: usize| -> Vec<Vec<f64>> {
        let rows =
            text.lines().filter_map(|line| line.split_whitespace().map(|word| word.parse().ok()).collect());
        rows.filter(|row: &Vec<f64>| row.len() == count).collect()
    };
    work.shell("export whole --format logs --out bare --no-densities");
    assert_eq!(work.path("bare").read_dir().unwrap().count(), 3 + 6);
    // With these g-factors M1 is √(3/4π) L.
    let lines = work.shell("transitions whole --op M1 --gl 1,1 --gs 0,0");
    let decays = Vec::from_iter(
        list(&lines["transitions"]).iter().filter(|line| real(&line["transition_energy"]) > 0.0),
    );
    let expected: f64 = decays.iter().map(|line| real(&line["amplitude"]).powi(2)).sum();
    let mut squares = vec![];
    for file in name("OBTD_L") {
        let text = work.text(&file);
        squares.extend(
            text.split("w.f.")
                .skip(1)
                .map(|section| numbers(section, 5).iter().map(|row| row[4]).sum::<f64>().powi(2)),
        );
    }
    assert_eq!(squares.len(), decays.len());
    assert!((squares.iter().sum::<f64>() * 0.75 / std::f64::consts::PI / expected - 1.0).abs() < 1e-4);
    let m1_rows =
        |file: &String| numbers(work.text(file).split("M1 transition").nth(1).unwrap_or(""), 11).len();
    assert_eq!(name("log_").iter().map(m1_rows).sum::<usize>(), decays.len());
    work.assert_refused(&[
        ("export low high --format logs --out logs", "--force"),
        ("export low --format logs --out logs --force", "would be read"),
    ]);
}
