//! Scripts built ahead of time, on the Cortex-M4F board.

use std::fmt::Write;
use std::path::Path;

use aego::compiler::{BuildOptions, translate};
use aego::{Compiler, Error, Result, Standard, files, manifest};
use aego_conformance::{Case, cases};

use crate::target::M4F;
use crate::{build, source, suite};

const EXAMPLE: &str = "examples/native-game/orchard.aes";

/// Every `step`th case that runs. The board's flash does not hold them all at once.
fn sample(first: &str, step: &str) -> Result<Vec<Case>> {
    let (first, step) =
        (first.parse().map_err(Error::failed)?, step.parse().map_err(Error::failed)?);
    let cases = cases().map_err(Error::Failed)?.into_iter().filter(Case::runs);
    Ok(cases.skip(first).step_by(usize::max(step, 1)).collect())
}

/// Writes the files that the firmware includes.
pub fn write(folder: &str, first: &str, step: &str) -> Result {
    let (mut batch, mut list) = (String::new(), String::new());
    for (index, path) in
        sample(first, step)?.iter().filter_map(|case| case.path.as_ref()).enumerate()
    {
        _ = writeln!(batch, "mod case{index} {{\n{}}}", translate(&build(path)?)?.source);
        _ = write!(list, "&case{index}::NATIVE, ");
    }
    _ = writeln!(batch, "static CASES: &[&aego_vm::native::Native] = &[{list}];");
    files::write(&Path::new(folder).join("cases.rs"), batch.as_bytes())?;
    let example = translate(&build(&source(EXAMPLE))?)?;
    files::write(&Path::new(folder).join("orchard.rs"), example.source.as_bytes())
}

/// Runs the example as it ships, and then with a patch that differs only in its debug data.
fn example() -> Result {
    let options = BuildOptions { strip: true, ..BuildOptions::default() };
    let mut compiler = Compiler::open(source(EXAMPLE), manifest::of::<Standard>()?)?;
    let patch = compiler.build(options)?.into_bundle()?;
    for (image, how) in [(&[][..], "native"), (&patch, "interpreted")] {
        let ended = M4F.run_counted("shipped", image)?;
        let said = String::from_utf8_lossy(&ended.stdout);
        print!("{said}{}", ended.stderr);
        let wanted = format!("{how}\nday 1: 16 picked\nday 2: 40 picked\nday 3: 62 picked\n");
        if ended.code != Some(0) || !said.starts_with(&wanted) {
            return Err(Error::Failed(format!("shipped should say:\n{wanted}")));
        }
    }
    Ok(())
}

pub fn test(first: &str, step: &str) -> Result {
    suite::run(sample(first, step)?, &[M4F.triple.into()], false).and(example())
}
