use std::path::PathBuf;

use super::{OptFlag, compile};
use crate::cli::player::{play, read_bundle};
use crate::{Engine, Result, RunOptions, Sources, manifest};

#[derive(clap::Args)]
pub struct Args {
    /// A .aes file, a project's folder or a .aeb bundle
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    opt: OptFlag,
    #[command(flatten)]
    options: RunOptions,
}

impl Args {
    pub fn execute<E: Engine>(mut self) -> Result {
        if !Sources::are_at(&self.path) {
            return play::<E>(&read_bundle(&self.path)?, &self.options);
        }
        if let Some(scene) = &mut self.options.scene {
            *scene = Sources::find(&self.path)?.name_of(scene);
        }
        let (bundle, _) = compile(&self.path, manifest::of::<E>()?, self.opt.options())?;
        play::<E>(&bundle, &self.options)
    }
}
