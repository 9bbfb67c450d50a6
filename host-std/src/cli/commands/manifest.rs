use std::path::PathBuf;

use crate::{Engine, Result, console, files, manifest};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a reference page for scripters instead
    #[arg(long)]
    markdown: bool,
}

impl Args {
    pub fn execute<E: Engine>(self) -> Result {
        let manifest = manifest::of::<E>()?;
        // Refuses bindings that contradict themselves here, rather than where the file is read.
        aego_compiler::Workspace::new(&manifest)?;
        let text = if self.markdown { manifest::markdown } else { manifest::text }(&manifest);
        self.output
            .map_or_else(|| console::print(&text), |path| files::write(&path, text.as_bytes()))
    }
}
