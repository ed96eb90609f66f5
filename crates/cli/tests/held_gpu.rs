//! GPUs that are there but cannot be used, played by a stand-in for their driver.
#![cfg(target_os = "linux")]

use crate::{finish, orbit};
use std::process::Command;

#[test]
fn long_work_says_why_it_is_left_to_the_cpu() {
    let work = orbit::workspace(&orbit::CASE.replace("time_s = 0.03", "time_s = 10"));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../runtime/tests/stand_in_driver.cpp");
    let options = ["-shared", "-fPIC", source, "-o", "libcuda.so"];
    finish(Command::new("c++").current_dir(work.folder()).args(options), 0);
    for (arguments, status, warns) in [
        ("shell solve Cr48 --states 1 --max-iterations 1", 3, true),
        ("shell solve Ne20", 0, false),
        ("orbit run in/case.toml", 0, true),
        ("orbit run in/case.toml --device cpu", 0, false),
    ] {
        let mut command = work.command(arguments);
        command.env("LD_LIBRARY_PATH", work.folder()).env("STAND_IN_VERSION", "13000");
        let said = String::from_utf8(finish(command.env("DEUTERON_NVRTC", "absent"), status).stderr).unwrap();
        let warning = said.lines().find(|line| line.contains("runs on the CPU, not on cuda:0"));
        assert_eq!(
            warning.is_some_and(|line| line.contains("another process holds")),
            warns,
            "{arguments}: {said}"
        );
    }
}
