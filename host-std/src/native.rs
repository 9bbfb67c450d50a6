//! Builds scripts ahead of time, from the command line or from a `build.rs`.

use std::path::Path;

use aego_compiler::{BuildOptions, Manifest};

use crate::{Result, build_script, files};

/// Writes the Rust for a bundle, and gives a warning for each function that stays interpreted.
pub fn write_rust(bundle: &[u8], output: &Path) -> Result<Vec<String>> {
    let translation = aego_compiler::translate(bundle)?;
    files::write(output, translation.source.as_bytes())?;
    let warning = |name| format!("{name} is too large for native code, and will run interpreted");
    Ok(translation.interpreted.iter().map(warning).collect())
}

/// For a `build.rs`: translates the script file or project at `path` to the file `name` in `OUT_DIR`,
/// passes warnings on to Cargo, and has Cargo run it again when the sources change.
///
/// # Errors
/// With every diagnostic, if the scripts do not compile.
pub fn build(
    path: impl AsRef<Path>,
    manifest: Manifest,
    options: BuildOptions,
    name: &str,
) -> Result {
    let output = build_script::output(name)?;
    let bundle = build_script::compile(path.as_ref(), manifest, options)?;
    write_rust(&bundle, &output).map(build_script::warn)
}
