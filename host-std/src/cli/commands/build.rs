use std::path::PathBuf;

use aego_compiler::BuildOptions;

use super::{ManifestFlag, OptFlag, compile};
use crate::{Engine, Error, Result, Sources, files};

#[derive(clap::Args)]
pub struct Args {
    /// A .aes file or a project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// The bundle to write
    #[arg(short, long, value_name = "FILE.aeb")]
    output: PathBuf,
    /// Leave out the file names and lines that fault reports use
    #[arg(long)]
    strip: bool,
    #[command(flatten)]
    opt: OptFlag,
    #[command(flatten)]
    manifest: ManifestFlag,
}

impl Args {
    pub fn execute<E: Engine>(self) -> Result {
        if Sources::are_at(&self.output) {
            let output = self.output.display();
            return Err(Error::Usage(format!("{output} is a folder or a source; try -o game.aeb")));
        }
        let options = BuildOptions { strip: self.strip, ..self.opt.options() };
        let (bundle, _) = compile(&self.path, self.manifest.load::<E>()?, options)?;
        files::write(&self.output, &bundle)
    }
}
