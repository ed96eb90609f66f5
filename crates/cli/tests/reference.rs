//! Comparisons with KSHELL's results in the folder that `DEUTERON_REFERENCE_DATA` names.

use crate::{deuteron, document, list, real};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

pub fn folder() -> PathBuf {
    let named =
        std::env::var_os("DEUTERON_REFERENCE_DATA").expect("DEUTERON_REFERENCE_DATA should name the folder");
    // Tests run in their crate, but a relative path is meant from the root.
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..").join(named).join("shell")
}

pub fn cases(kind: &str) -> Vec<Value> {
    let all: Value =
        serde_json::from_slice(&std::fs::read(folder().join("reference.json")).unwrap()).unwrap();
    list(&all[kind]).to_vec()
}

/// `shell VERB` with the options that define the basis of a case.
pub fn command(verb: &str, case: &Value) -> Command {
    let parity = if case["parity"] == 1 { "+" } else { "-" };
    let mut arguments = format!(
        "shell {verb} {} --parity {parity} --m {}/2",
        case["nucleus"].as_str().unwrap(),
        case["two_m"]
    );
    if let Some([least, most]) = case["truncation"]["hw"].as_array().map(Vec::as_slice) {
        arguments += &format!(" --hw {least}:{most}");
    }
    for bound in list(&case["truncation"]["occupation"]) {
        let orbits: Vec<String> = list(&bound["orbits"]).iter().map(Value::to_string).collect();
        arguments += &format!(" --occupy {}={}:{}", orbits.join(","), bound["min"], bound["max"]);
    }
    let mut command = deuteron(&arguments);
    command.arg("-i").arg(folder().join(case["interaction"].as_str().unwrap()));
    command
}

/// `shell solve` with every setting of a case.
pub fn solve(case: &Value, device: &str) -> Command {
    let mut options = format!(
        "--device {device} --tolerance 1e-6 --states {} --beta-cm {} --hbar-omega {}",
        list(&case["states"]).len(),
        case["beta_cm"],
        case["hbar_omega"]
    );
    for (option, key) in [("charges", "eff_charge"), ("gl", "gl"), ("gs", "gs")] {
        options += &format!(" --{option} {},{}", case[key][0], case[key][1]);
    }
    if case["j_projected"] == true {
        options += &format!(" --j {}/2", case["two_m"]);
    }
    let mut command = command("solve", case);
    command.args(options.split(' '));
    command
}

/// Energies within 2e-5 MeV, and the rest within 1e-3: relative, or absolute below 1.
fn agrees(field: &str, found: &Value, expected: &Value) -> bool {
    match expected {
        Value::Null => true,
        Value::Array(expected) => {
            list(found).len() == expected.len()
                && list(found).iter().zip(expected).all(|(a, b)| agrees(field, a, b))
        }
        _ => {
            (real(found) - real(expected)).abs()
                < if field == "energy" { 2e-5 } else { 1e-3 * real(expected).abs().max(1.0) }
        }
    }
}

fn compare_levels(device: &str, chosen: fn(&Value) -> bool) {
    let chosen: Vec<Value> = cases("cases").into_iter().filter(chosen).collect();
    assert!(chosen.len() >= 10);
    for case in chosen {
        let (id, expected, result) =
            (&case["id"], list(&case["states"]), document(&mut solve(&case, device)));
        assert_eq!(
            (&result["dimension"], list(&result["states"]).len()),
            (&case["dimension"], expected.len()),
            "{id}"
        );
        for (found, expected) in list(&result["states"]).iter().zip(expected) {
            assert_eq!(found["parity"], case["parity"]);
            for (field, value) in expected.as_object().unwrap() {
                assert!(agrees(field, &found[field], value), "{id}: {field} of {found} should be {value}");
            }
        }
    }
}

#[test]
#[ignore = "needs DEUTERON_REFERENCE_DATA"]
fn reference_data_dimensions() {
    for case in [cases("dimensions"), cases("cases")].concat() {
        assert_eq!(
            document(&mut command("count", &case))["dimension"],
            case["dimension"],
            "{}",
            case["nucleus"]
        );
    }
}

#[test]
#[ignore = "needs DEUTERON_REFERENCE_DATA"]
fn reference_data_levels_with_the_cpu() {
    compare_levels("cpu", |_| true);
}

#[test]
#[ignore = "needs DEUTERON_REFERENCE_DATA"]
fn reference_data_levels_in_emulation() {
    compare_levels("emulated", |case| {
        real(&case["dimension"]) <= if case["truncation"]["hw"].is_null() { 1000.0 } else { 100.0 }
    });
}

#[test]
#[ignore = "needs a CUDA GPU and DEUTERON_REFERENCE_DATA"]
fn published_levels_on_cuda() {
    compare_levels("cuda", |_| true);
}
