//! Formatting any case is stable, and changes nothing that the case does.

use aego::compiler::{Optimise, format};
use aego_conformance::{Case, Source, cases, execute, lone_workspace};

/// The codes of a case's diagnostics, then its output and the codes of its faults. Lines may move.
fn behaviour(case: &Case, sources: &[Source]) -> (Vec<u16>, Option<(String, Vec<u16>)>) {
    let mut workspace = lone_workspace().unwrap();
    if let Some(project) = case.path.as_ref().filter(|_| case.is_project()) {
        let mut compiler =
            aego::Compiler::open(project, aego::manifest::of::<aego::Standard>().unwrap()).unwrap();
        compiler.check().unwrap();
        workspace = compiler.workspace;
    }
    sources.iter().for_each(|file| workspace.set_file(&file.path, file.text.as_bytes()));
    let built = workspace
        .build(aego::compiler::BuildOptions { optimise: Optimise::None, ..Default::default() });
    let outcome = built.bundle.map(|bundle| execute(&bundle, &case.options().unwrap()).unwrap());
    let ran = outcome
        .map(|outcome| (outcome.stdout, outcome.faults.iter().map(|fault| fault.code).collect()));
    (built.checked.diagnostics.iter().map(|diagnostic| diagnostic.code.0).collect(), ran)
}

fn formatted(Source { path, text }: &Source) -> Option<Source> {
    Some(Source { path: path.clone(), text: format(path, text.as_bytes()).ok()? })
}

#[test]
fn formatting_twice_changes_nothing_more_and_no_output() {
    let mut changed = 0;
    for case in cases().unwrap() {
        let Some(once) = case.sources.iter().map(formatted).collect::<Option<Vec<_>>>() else {
            assert!(
                case.codes().any(|code| code < 2000),
                "{} was refused without a syntax error",
                case.name
            );
            continue;
        };
        for file in &once {
            assert_eq!(
                formatted(file).map(|twice| twice.text).as_ref(),
                Some(&file.text),
                "{}",
                case.name
            );
        }
        if once.iter().zip(&case.sources).any(|(new, old)| new.text != old.text) {
            assert_eq!(behaviour(&case, &once), behaviour(&case, &case.sources), "{}", case.name);
            changed += 1;
        }
    }
    assert!(changed > 0, "no case gives the formatter anything to do");
}
