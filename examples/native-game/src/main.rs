include!(concat!(env!("OUT_DIR"), "/scripts.rs"));

fn main() -> std::process::ExitCode {
    aego::cli::game(&NATIVE)
}
