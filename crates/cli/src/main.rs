//! The `houghly` command.

fn main() -> std::process::ExitCode {
    houghly_cli::run(std::env::args_os()).into()
}
