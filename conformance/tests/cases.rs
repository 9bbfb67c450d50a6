//! Every case, and every `aes` block of the manual, as a test of its own.

use std::collections::BTreeSet;
use std::path::Path;

use aego::compiler::{Optimise, explanations};
use aego_conformance::{Case, cases, execute, files_under};
use libtest_mimic::{Arguments, Trial};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// Codes that no case file can cause.
const WITHOUT_CASE: [&[u16]; 4] = [
    // These are about a project's documents, not its scripts.
    &[7001, 7002],
    // `limits.rs` makes their sources.
    &[1002, 1007, 1009, 1109, 2029, 2033, 4009, 4010],
    // These take a host's own binding or a damaged bundle.
    &[6002, 6007, 6008, 6009, 6100],
    // These are never reported.
    &[2027, 2030],
];

fn main() -> Result<(), String> {
    let cases = cases()?;
    let marked: BTreeSet<u16> = cases.iter().flat_map(Case::codes).collect();
    let mut trials = vec![Trial::test("every code has a case", move || {
        let mut codes: Vec<_> = explanations().iter().map(|each| each.code.0).collect();
        codes.retain(|code| !marked.contains(code) && !WITHOUT_CASE.concat().contains(code));
        if codes.is_empty() { Ok(()) } else { Err(format!("no case for {codes:?}").into()) }
    })];
    for case in cases {
        trials.push(Trial::test(case.name.clone(), move || {
            case.verify()?;
            Ok(as_windows_saves_it(case).verify_with(Optimise::None)?)
        }));
    }
    for (name, text) in manual_blocks()? {
        trials.push(Trial::test(name.clone(), move || Ok(verify_block(&name, &text)?)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

/// With a byte order mark, CRLF line ends and no last one.
fn as_windows_saves_it(mut case: Case) -> Case {
    for source in &mut case.sources {
        source.text = format!("\u{feff}{}", source.text.trim_end().replace('\n', "\r\n"));
    }
    case.stress = false;
    case
}

/// A block is a case, except that it need not say what it prints.
fn verify_block(name: &str, text: &str) -> Result<(), String> {
    let mut case = Case::from_text(name, text)?;
    if let Some(bundle) = case.compile(Optimise::None)?.bundle.filter(|_| case.stdout.is_empty()) {
        case.stdout = execute(&bundle, &case.options()?)?.stdout;
    }
    case.verify()
}

/// The place and text of each block marked `aes` and nothing more.
fn manual_blocks() -> Result<Vec<(String, String)>, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut pages = files_under(&root.join("docs"), "md")?;
    pages.extend(Some(root.join("README.md")).filter(|readme| readme.exists()));
    let mut blocks = Vec::new();
    for page in pages {
        let markdown = std::fs::read_to_string(&page).map_err(|why| why.to_string())?;
        let name = page.strip_prefix(&root).unwrap_or(&page).display();
        let mut events = Parser::new(&markdown).into_offset_iter();
        while let Some((event, range)) = events.next() {
            if event == Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced("aes".into()))) {
                let text = events.by_ref().map_while(|(event, _)| match event {
                    Event::Text(text) => Some(text.into_string()),
                    _ => None,
                });
                let line = markdown[..range.start].matches('\n').count() + 1;
                blocks.push((format!("{name}:{line}"), text.collect()));
            }
        }
    }
    Ok(blocks)
}
