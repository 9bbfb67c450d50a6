//! The binding manifest as a file, so that scripts can be compiled for a host that is not at hand.

mod markdown;
mod read;
mod write;

use std::path::Path;

pub use aego_compiler::Manifest;
use aego_compiler::manifest::Effect;
pub use markdown::markdown;
pub use read::parse;
pub use write::text;

use crate::{Engine, Error, Result, files};

const VERSION: i64 = 6;

const EFFECTS: [(Effect, &str); 3] =
    [(Effect::Pure, "pure"), (Effect::Host, "host"), (Effect::Vm, "vm")];

/// The bindings of an engine. [`Manifest::of`] takes those of any host.
pub fn of<E: Engine>() -> Result<Manifest> {
    Ok(Manifest::of(&E::bindings)?)
}

pub fn read(path: &Path) -> Result<Manifest> {
    let bytes = files::read(path);
    let manifest = bytes.and_then(|bytes| Ok(parse(&path.display().to_string(), &bytes)?));
    manifest.map_err(|cause| Error::Usage(format!("bad bindings: {cause}")))
}
