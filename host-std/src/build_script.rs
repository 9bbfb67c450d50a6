//! Compiles scripts from a `build.rs`.

use std::path::{Path, PathBuf};

use aego_compiler::{BuildOptions, Manifest};

use crate::{Compiler, Error, Result, Sources, files};

/// Compiles the script file or project at `path` to the bundle `name` in `OUT_DIR`. It passes warnings
/// on to Cargo, and has Cargo run it again when the sources change.
///
/// # Errors
/// With every diagnostic, if the scripts do not compile.
pub fn bundle(
    path: impl AsRef<Path>,
    manifest: Manifest,
    options: BuildOptions,
    name: &str,
) -> Result {
    files::write(&output(name)?, &compile(path.as_ref(), manifest, options)?)
}

/// Like [`bundle`], but writes Rust: the bundle with its scripts as native code, for `include!`.
pub fn native(
    path: impl AsRef<Path>,
    manifest: Manifest,
    options: BuildOptions,
    name: &str,
) -> Result {
    let translation = aego_compiler::translate(&compile(path.as_ref(), manifest, options)?)?;
    warn(translation.warnings);
    files::write(&output(name)?, translation.source.as_bytes())
}

fn output(name: &str) -> Result<PathBuf> {
    let folder = std::env::var_os("OUT_DIR").map(|folder| Path::new(&folder).join(name));
    folder.ok_or_else(|| Error::Usage("OUT_DIR is not set: call this from build.rs".into()))
}

fn compile(path: &Path, manifest: Manifest, options: BuildOptions) -> Result<Vec<u8>> {
    let mut compiler = Compiler::open(path, manifest)?;
    let (Sources::File(watched) | Sources::Project(watched)) = &compiler.sources;
    println!("cargo::rerun-if-changed={}", watched.display());
    let compiled = compiler.build(options)?;
    if compiled.bundle.is_some() {
        warn(compiled.messages(false));
    }
    compiled.into_bundle()
}

fn warn(warnings: impl IntoIterator<Item = String>) {
    for warning in warnings {
        warning.lines().for_each(|line| println!("cargo::warning={line}"));
    }
}
