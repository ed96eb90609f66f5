//! Full disks, closed pipes and damaged files under the shell commands.
#![cfg(unix)]

use crate::workspace::Workspace;
use crate::{finish, list};
use std::process::{Command, Output};

/// Runs `deuteron shell ARGUMENTS` where no file can grow beyond a kilobyte.
fn on_full_disk(work: &Workspace, arguments: &str, status: i32) -> Output {
    let script = format!("ulimit -f 1; exec \"$0\" shell {arguments} --json");
    let mut command = Command::new("sh");
    finish(command.args(["-c", &script, env!("CARGO_BIN_EXE_deuteron")]).current_dir(work.folder()), status)
}

#[test]
fn every_command_checks_out_before_it_reads_anything() {
    let work = Workspace::new();
    for command in [
        "solve Ne20",
        "transitions a --op E2",
        "spectroscopic a b",
        "densities a",
        "strength a --op E2",
        "plot a",
        "export a",
        "convert a",
    ] {
        work.assert_refused(&[(&format!("{command} --out absent/out"), "cannot write absent/out")]);
    }
}

#[test]
fn a_full_disk_keeps_the_old_file_and_still_gives_the_numbers() {
    let work = Workspace::solved(&["Ne20 --out ne20"]);
    std::fs::write(work.path("old"), "old").unwrap();
    for (command, rows) in [
        ("solve Ne20", "states"),
        ("transitions ne20 --op E2", "transitions"),
        ("strength ne20 --op E2", "poles"),
    ] {
        let output = on_full_disk(&work, &format!("{command} --out old --force"), 1);
        let messages = String::from_utf8(output.stderr).unwrap();
        assert!(messages.lines().last().unwrap().starts_with("error: cannot write"), "{messages}");
        assert!(
            list(&serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()[rows]).len() >= 10
        );
        assert_eq!((work.text("old").as_str(), work.folder().read_dir().unwrap().count()), ("old", 2));
    }
    let output = on_full_disk(&work, "solve Ne20 --states 1 --checkpoint saved --checkpoint-interval 0", 0);
    assert!(String::from_utf8(output.stderr).unwrap().contains("warning: cannot write saved"));
}

#[test]
fn a_closed_pipe_does_not_lose_the_result() {
    let work = Workspace::new();
    for options in ["--out text", "--out json --json"] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = work.command(&format!("shell solve Ne20 {options}"));
        command.stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap();
    }
    assert!(!list(&work.shell("transitions text json --op E2")["transitions"]).is_empty());
}

#[test]
fn a_damaged_file_is_refused_and_left_as_it_is() {
    let work = Workspace::solved(&["Ne20 --states 2 --out ne20"]);
    let mut bytes = std::fs::read(work.path("ne20")).unwrap();
    std::fs::write(work.path("cut"), &bytes[..bytes.len() - 1]).unwrap();
    // In the last vector.
    *bytes.iter_mut().nth_back(4000).unwrap() ^= 1;
    std::fs::write(work.path("flipped"), &bytes).unwrap();
    work.assert_refused(&[
        ("transitions cut --op E2", "cut short"),
        ("transitions flipped --op E2", "checksum"),
        ("solve Ne20 --resume flipped", "checksum"),
        ("solve Ne20 --resume cut", "cut short"),
        ("transitions /dev/zero --op E2", "no zip archive"),
        ("plot /dev/zero --out new", "limit of 16 MiB"),
    ]);
    assert_eq!(std::fs::read(work.path("flipped")).unwrap(), bytes);
}
