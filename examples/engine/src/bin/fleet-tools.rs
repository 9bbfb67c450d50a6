//! The `aego` command for this engine: run with hot reload, check, test, build and the rest.

fn main() -> std::process::ExitCode {
    aego::cli::main::<fleet::Fleet>()
}
