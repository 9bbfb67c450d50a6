//! `aego fmt`, `aego lsp` and `aego completions`, run as a user or an editor runs them.
#![cfg(feature = "lsp")]

mod client;
mod fmt;
mod lsp;

use std::path::Path;
use std::process::Command;

fn aego(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_aego"));
    command.current_dir(folder);
    command
}

fn write(root: &Path, path: &str, text: &str) {
    let path = root.join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

#[test]
fn shell_completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let output = aego(Path::new(".")).args(["completions", shell]).output().unwrap();
        let script = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.status.success() && script.contains("fmt") && script.contains("explain"),
            "{shell}"
        );
    }
}
