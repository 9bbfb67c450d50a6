//! The language's static rules. `«2003»` marks the place where a diagnostic with that code begins.

use crate::host::{check, files};

const PRELUDE: &str = r#"
enum State { Idle; Run }
type Pair struct { A int; B Vec2 }
type Bag struct { Items []int }
type Empty struct {}
func two() int { return 2 }
func nothing() {}
script Other { var hp int; signal Rang(n int); func Ready() {}; func Hit(n int) {}; func Run() coroutine {} }
"#;

const PARAMS: &str = "i int, f float, s string, b bool, v Vec2, q Quat, e State, p Pair, xs []int, o ScriptRef<Other>";

/// Compares the diagnostics of `marked` with its marks, and returns a description of any difference.
fn difference(marked: &str) -> Option<String> {
    let mut wanted = Vec::new();
    for (path, text) in files(marked) {
        let mut pieces = text.split('«');
        let mut offset = pieces.next().unwrap().len();
        for (code, rest) in pieces.map(|piece| piece.split_once('»').unwrap()) {
            wanted.push((path.clone(), offset, code.parse::<u16>().unwrap()));
            offset += rest.len();
        }
    }
    wanted.sort_by_key(|(path, offset, _)| (path.clone(), *offset));
    let plain: String = marked
        .split('«')
        .map(|piece| piece.split_once('»').map_or(piece, |(_, rest)| rest))
        .collect();
    let checked = check(&plain);
    assert!(checked.diagnostics.iter().all(|diagnostic| !diagnostic.notes.is_empty()), "{plain}");
    let found: Vec<_> = checked
        .diagnostics
        .iter()
        .map(|d| (d.file.path.clone(), d.span.start as usize, d.code.0))
        .collect();
    let rendered = checked.diagnostics.iter().map(|diagnostic| diagnostic.render(false));
    (found != wanted).then(|| rendered.collect())
}

fn assert_cases(cases: &str, separator: &str, wrap: impl Fn(&str) -> String) {
    let cases = cases
        .split(separator)
        .map(str::trim)
        .filter(|case| !case.is_empty() && !case.starts_with('#'));
    let failure =
        |case: &str| Some(format!("{case}\n{}", difference(&wrap(&case.replace('⏎', "\n")))?));
    let failures: Vec<String> = cases.filter_map(failure).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn statements() {
    assert_cases(include_str!("cases/statements.txt"), "\n", |case| {
        let imports =
            ["log", "math", "tween"].into_iter().filter(|name| case.contains(&format!("{name}.")));
        let imports: String = imports.map(|name| format!("import \"aego/{name}\"\n")).collect();
        let members = "var count int; signal Fired(n int); func plain(n int) {}; func OnSave() {}; func Wait() coroutine {}";
        format!(
            "{imports}{PRELUDE}script Main {{\n{members}\nfunc Body({PARAMS}) coroutine {{\n{case}\n}}\n}}\n"
        )
    });
}

#[test]
fn declarations() {
    assert_cases(include_str!("cases/declarations.txt"), "\n", |case| format!("{case}\n{PRELUDE}"));
}

#[test]
fn projects() {
    assert_cases(include_str!("cases/projects.txt"), "\n\n", str::to_owned);
}
