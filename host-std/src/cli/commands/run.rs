use std::path::PathBuf;

use super::{OptFlag, compile};
use crate::cli::player::{play, play_file, until_interrupted};
use crate::{Engine, Result, RunOptions, Sources, Watcher, manifest};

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
            return play_file::<E>(&self.path, self.options);
        }
        let sources = Sources::find(&self.path)?;
        self.options.scene = self.options.scene.map(|scene| sources.name_of(&scene));
        if let Sources::Project(root) = &sources {
            self.options.saves.get_or_insert_with(|| root.join(".aego/saves"));
        }
        let (manifest, build) = (manifest::of::<E>()?, self.opt.options());
        let (bundle, _) = compile(&self.path, manifest.clone(), build)?;
        play::<E>(&bundle, &self.options, |session| {
            let watcher = Watcher::start(&self.path, manifest, build, &bundle)?;
            until_interrupted(session, |session| watcher.apply(session))
        })
    }
}
