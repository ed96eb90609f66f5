//! Daejeon16 with no core, against BIGSTICK's energies and MFDn's observables.

use crate::reference::folder;
use crate::{deuteron, document, list, real, refusal};
use serde_json::Value;
use std::process::Command;

fn shell(arguments: &str, device: &str) -> Command {
    let mut command = deuteron(&format!("shell {arguments} --device {device}"));
    command.env("DEUTERON_INTERACTIONS", folder().join("extended"));
    command
}

fn cases() -> Vec<Value> {
    let all: Value =
        serde_json::from_slice(&std::fs::read(folder().join("extended/no_core.json")).unwrap()).unwrap();
    list(&all["cases"]).to_vec()
}

fn solve(case: &Value, interaction: &str, device: &str) -> Command {
    let (nucleus, states) = (case["nucleus"].as_str().unwrap(), list(&case["energies"]).len());
    let options =
        format!("--nmax {} --m {}/2 --states {states} --tolerance 1e-5", case["nmax"], case["two_m"]);
    shell(&format!("solve {nucleus} -i {interaction} {options}"), device)
}

fn check_levels(case: &Value, run: &Value) {
    assert_eq!(
        (&run["dimension"], list(&run["states"]).len()),
        (&case["dimension"], list(&case["energies"]).len())
    );
    for (index, state) in list(&run["states"]).iter().enumerate() {
        assert_eq!((&state["two_j"], &state["parity"]), (&case["two_j"][index], &case["parity"]));
        let error = real(&state["energy"]) - real(&case["energies"][index]);
        assert!(error.abs() < 1e-4, "{}, state {index}: {error}", case["id"]);
    }
}

/// MFDn prints four decimals, and has the g factors of CODATA to three.
fn compare(device: &str) {
    let scratch = tempfile::tempdir().unwrap();
    for case in cases() {
        let result = scratch.path().join(case["id"].as_str().unwrap());
        let mut command = solve(&case, case["interaction"].as_str().unwrap(), device);
        let run = document(command.args(["--gs", "5.586,-3.826", "--out"]).arg(&result));
        check_levels(&case, &run);
        let Some(mfdn) = case["mfdn"].as_array() else { continue };
        let radii = document(shell("radii", device).arg(&result));
        let weights = document(shell("composition", device).arg(&result));
        for (state, expected) in mfdn.iter().enumerate() {
            let names = ["r_proton", "r_neutron", "r_matter", "q_proton", "q_neutron"];
            let mut pairs =
                Vec::from(names.map(|name| (name, &radii["radii"][state][name], &expected[name])));
            pairs.push(("q", &run["states"][state]["q"], &expected["q_proton"]));
            pairs.push(("mu", &run["states"][state]["mu"], &expected["mu"]));
            let even = list(&weights["weights"]).iter().filter(|row| row["state"] == state).step_by(2);
            pairs.extend(
                even.zip(list(&expected["quanta"])).map(|(row, weight)| ("quanta", &row["hw"], weight)),
            );
            assert_eq!(pairs.len(), 7 + list(&expected["quanta"]).len());
            for (name, found, expected) in pairs {
                let error = real(found) - real(expected);
                assert!(error.abs() < 1e-4, "{}, state {state}, {name}: {error}", case["id"]);
            }
        }
    }
}

#[test]
#[ignore = "needs DEUTERON_REFERENCE_DATA"]
fn reference_data_no_core_with_the_cpu() {
    compare("cpu");
}

#[test]
#[ignore = "needs a CUDA GPU and DEUTERON_REFERENCE_DATA"]
fn no_core_on_cuda() {
    compare("cuda");
}

#[test]
#[ignore = "needs DEUTERON_REFERENCE_DATA"]
fn reference_data_no_core_from_the_files_of_mfdn_and_bigstick() {
    let h2 = format!("Daejeon16-tb-6-15.0.bin --hbar-omega 15 --add VC-tb-6-20.0.bin:{}", 0.75f64.sqrt());
    for interaction in [&h2, "daejeon16_hw15_n6.mfd"] {
        for case in cases().iter().filter(|case| case["id"] == "Li6_N2" || case["id"] == "He4_N6") {
            check_levels(case, &document(&mut solve(case, interaction, "cpu")));
        }
        let message = refusal(&mut shell(&format!("solve Li6 -i {interaction} --nmax 6"), "cpu"));
        assert!(message.contains("supports for Li6 is 4"), "{message}");
    }
    let message = refusal(&mut shell("solve He4 -i daejeon16_hw15_n5.snt --nmax 6", "cpu"));
    assert!(message.contains("supports for He4 is 5"), "{message}");
}
