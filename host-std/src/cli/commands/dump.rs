use std::path::{Path, PathBuf};

use super::{ManifestFlag, OptFlag, compile};
use crate::{Engine, Error, Result, Sources, console};

#[derive(clap::Subcommand)]
pub enum Args {
    /// Bytecode, beside the source lines that it came from
    Script(Script),
}

#[derive(clap::Args)]
pub struct Script {
    /// A package, a script or a .aes file [default: everything]
    target: Option<String>,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    func: Option<String>,
    /// The project's folder, or a .aes file
    #[arg(long, default_value = ".", value_name = "PATH")]
    project: PathBuf,
    #[command(flatten)]
    opt: OptFlag,
    #[command(flatten)]
    manifest: ManifestFlag,
}

impl Args {
    pub fn execute<E: Engine>(self) -> Result {
        let Self::Script(args) = self;
        let (path, target) = match args.target.as_deref().unwrap_or_default() {
            file if Sources::is_script(Path::new(file)) => (Path::new(file), ""),
            target => (&*args.project, target),
        };
        let (bundle, compiled) = compile(path, args.manifest.load::<E>()?, args.opt.options())?;
        let program = &compiled.checked.program;
        let listing = aego_compiler::dump(program, &bundle, target, args.func.as_deref());
        console::print(listing.map_err(Error::failed)?)
    }
}
