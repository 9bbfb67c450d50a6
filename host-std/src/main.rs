fn main() -> std::process::ExitCode {
    aego::cli::main::<aego::Standard>()
}
