use std::path::PathBuf;

use aego_compiler::BuildOptions;

use super::{ManifestFlag, OptFlag, compile};
use crate::{Engine, Error, Result, Sources, console, files};

#[derive(clap::Args)]
pub struct Args {
    /// A .aes file or a project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// The file to write: a .aeb, or a .rs for Rust
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// What to make of the scripts
    #[arg(long, value_enum, default_value_t = Emit::Bundle, value_name = "WHAT")]
    emit: Emit,
    /// Leave out the file names and lines that fault reports use
    #[arg(long)]
    strip: bool,
    #[command(flatten)]
    opt: OptFlag,
    #[command(flatten)]
    manifest: ManifestFlag,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// Bytecode, for the interpreter
    Bundle,
    /// The bundle and its translation, to compile into a program
    Rust,
}

impl Args {
    pub fn execute<E: Engine>(self) -> Result {
        if Sources::are_at(&self.output) {
            let output = self.output.display();
            return Err(Error::Usage(format!("{output} is a folder or a source; try -o game.aeb")));
        }
        let options = BuildOptions { strip: self.strip, ..self.opt.options() };
        let (bundle, _) = compile(&self.path, self.manifest.load::<E>()?, options)?;
        match self.emit {
            Emit::Bundle => files::write(&self.output, &bundle),
            Emit::Rust => {
                let translation = aego_compiler::translate(&bundle)?;
                translation
                    .warnings
                    .iter()
                    .for_each(|text| console::complain(format!("warning: {text}")));
                files::write(&self.output, translation.source.as_bytes())
            }
        }
    }
}
