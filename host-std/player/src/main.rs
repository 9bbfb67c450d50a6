fn main() -> std::process::ExitCode {
    aego::cli::player::<aego::Standard>()
}
