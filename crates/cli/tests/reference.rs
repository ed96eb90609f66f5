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

fn compare_levels(device: &str, most_states: f64) {
    let plain = |case: &Value| case["j_projected"] == false && real(&case["beta_cm"]) == 0.0;
    let chosen: Vec<Value> = cases("cases")
        .into_iter()
        .filter(|case| plain(case) && real(&case["dimension"]) <= most_states)
        .collect();
    assert!(chosen.len() >= 10);
    for case in chosen {
        let expected = list(&case["states"]);
        let result = document(command("solve", &case).args([
            "--device",
            device,
            "--states",
            &expected.len().to_string(),
        ]));
        assert_eq!(
            (&result["dimension"], list(&result["states"]).len()),
            (&case["dimension"], expected.len()),
            "{}",
            case["id"]
        );
        for (found, expected) in list(&result["states"]).iter().zip(expected) {
            let agrees = (real(&found["energy"]) - real(&expected["energy"])).abs() < 2e-5
                && found["two_j"] == expected["two_j"];
            assert!(
                agrees && found["parity"] == case["parity"],
                "{}: {found} should be {expected}",
                case["id"]
            );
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
    compare_levels("cpu", f64::INFINITY);
}

#[test]
#[ignore = "needs DEUTERON_REFERENCE_DATA"]
fn reference_data_levels_in_emulation() {
    compare_levels("emulated", 1000.0);
}

#[test]
#[ignore = "needs a CUDA GPU and DEUTERON_REFERENCE_DATA"]
fn published_levels_on_cuda() {
    compare_levels("cuda", f64::INFINITY);
}
