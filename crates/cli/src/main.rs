//! The `deuteron` command.

fn main() -> std::process::ExitCode {
    deuteron::main(std::env::args_os()).into()
}
