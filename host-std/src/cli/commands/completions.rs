use clap::CommandFactory;

use crate::{Result, console};

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub fn execute(self) -> Result {
        // An engine's own build of the command line has another name.
        let program = std::env::args_os().next().map(std::path::PathBuf::from);
        let name = program.as_deref().and_then(|path| path.file_stem()?.to_str()).unwrap_or("aego");
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::Command::command(), name, &mut script);
        console::print(String::from_utf8_lossy(&script))
    }
}
