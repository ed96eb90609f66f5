//! Every transition and spectroscopic factor of KSHELL's results.

use crate::reference::{cases, solve};
use crate::workspace::Workspace;
use crate::{document, list, real};
use serde_json::Value;
use std::collections::BTreeMap;

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Compares each expected row of one kind with the row of the command's output that has the same `keys`.
fn compare(
    work: &Workspace,
    cases: &[Value],
    kind: &str,
    keys: &[&str],
    field: &str,
    arguments: impl Fn(&str, &Value) -> String,
) {
    let (mut results, mut compared) = (BTreeMap::new(), 0);
    for case in cases {
        for expected in case[kind].as_array().into_iter().flatten() {
            let id = text(&case["id"]);
            let result =
                results.entry(arguments(id, expected)).or_insert_with_key(|arguments| work.shell(arguments));
            let found =
                list(&result[kind]).iter().find(|found| keys.iter().all(|&key| found[key] == expected[key]));
            let found = found.unwrap_or_else(|| panic!("{id}: {expected} is missing"));
            let error = (real(&found[field]) - real(&expected[field])).abs();
            assert!(error <= 1e-3 * real(&expected[field]).max(1.0), "{id}: {found} should be {expected}");
            compared += 1;
        }
    }
    assert!(compared >= 20, "only {compared} {kind}");
}

fn compare_observables(device: &str) {
    let (work, mut cases) = (Workspace::new(), cases("cases"));
    let has = |case: &Value, kind: &str| case[kind].as_array().is_some_and(|rows| !rows.is_empty());
    cases.retain(|case| has(case, "transitions") || has(case, "spectroscopic_factors"));
    for case in &cases {
        document(solve(case, device).args(["--out", text(&case["id"])]).current_dir(work.folder()));
    }
    compare(&work, &cases, "transitions", &["op", "state", "to_state"], "b", |id, row| {
        format!("transitions {id} {} --op {} --device {device}", text(&row["to_case"]), text(&row["op"]))
    });
    compare(
        &work,
        &cases,
        "spectroscopic_factors",
        &["state", "lighter_state", "orbit"],
        "c2s",
        |id, row| format!("spectroscopic {id} {} --device {device}", text(&row["lighter_case"])),
    );
}

#[test]
#[ignore = "needs DEUTERON_REFERENCE_DATA"]
fn reference_data_observables_with_the_cpu() {
    compare_observables("cpu");
}

#[test]
#[ignore = "needs a CUDA GPU and DEUTERON_REFERENCE_DATA"]
fn published_observables_on_cuda() {
    compare_observables("cuda");
}
