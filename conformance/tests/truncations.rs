//! The example scripts, cut short as if they were still being typed: editor queries answer, and within the text.
//!
//! By default this asks at the end of every truncation, and at every position of a few. `AEGO_EVERY_POSITION=1`
//! asks at every position of every truncation, which takes minutes even with `--release`.

use std::path::Path;

use aego::compiler::editor::View;
use aego::{Compiler, Sources, Standard};

/// Asks everything at one position, and returns how many queries had an answer.
fn ask(view: View, offset: u32) -> usize {
    let (completions, hover, signature) =
        (view.completions(offset), view.hover(offset), view.signature(offset));
    assert!(completions.span.start <= completions.span.end && completions.span.end <= offset);
    assert!(hover.as_ref().is_none_or(|(span, _)| span.touches(offset)));
    let definition = view.definition(offset);
    assert!(
        definition.as_ref().is_none_or(|found| found.file.text.get(found.span.range()).is_some())
    );
    let renameable = view.rename_span(offset).is_ok();
    assert!(
        !renameable || view.references(offset, true).iter().any(|found| found.span.touches(offset))
    );
    [!completions.items.is_empty(), hover.is_some(), signature.is_some(), definition.is_some()]
        .map(usize::from)
        .iter()
        .sum()
}

fn type_in(script: &Path, every_position: bool) {
    let project = Sources::find(script.parent().unwrap()).ok();
    let manifest = aego::manifest::of::<Standard>().unwrap();
    let mut compiler =
        Compiler::open(project.as_ref().map_or(script, Sources::root), manifest).unwrap();
    compiler.check().unwrap();
    let scripts = compiler.sources.scripts().unwrap();
    let (name, _) =
        scripts.iter().find(|(_, path)| path.canonicalize().unwrap() == script).unwrap();
    let (bytes, mut answers) = (std::fs::read(script).unwrap(), 0);
    for cut in 0..=bytes.len() {
        compiler.workspace.set_file(name, &bytes[..cut]);
        let analysis = compiler.workspace.analyse();
        let view = analysis.file(name).unwrap();
        let first =
            if every_position || cut == bytes.len() / 2 || cut == bytes.len() { 0 } else { cut };
        answers += (first..=cut).map(|offset| ask(view, offset as u32)).sum::<usize>();
        assert!(view.highlights().iter().all(|found| found.span.end as usize <= cut));
        assert!(view.outline().iter().all(|entry| entry.span.end as usize <= cut));
    }
    assert!(answers > bytes.len() / 2, "{} got {answers} answers", script.display());
}

#[test]
fn queries_answer_in_every_truncation_of_the_examples() {
    let examples =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").canonicalize().unwrap();
    let scripts = aego_conformance::files_under(&examples, "aes").unwrap();
    assert!(!scripts.is_empty());
    let every_position = std::env::var_os("AEGO_EVERY_POSITION").is_some();
    scripts.iter().for_each(|script| type_in(script, every_position));
}
