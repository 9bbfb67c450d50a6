//! Runs one program in every mode, against its unoptimised build.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use aego::compiler::{Code, Optimise};
use aego::console::Recording;
use aego::vm::PartKind;
use aego::{Console, Memory, RunOptions, Session, Standard};
use aego_conformance::{Case, Outcome, outcome_of, run_modes};

use crate::{FRAMES, Program};

/// Room for any generated program, in a block that is cheap to make.
const CAPACITIES: &str =
    "--nodes 4 --instances 4 --coroutines 500 --connections 500 --objects 8K --stack 512K";

/// The mode in which a program may run out of memory though the others do not.
const TINY_HEAP: &str = "a tiny heap";

/// Each build is compared with the first. The flag hides constants from the checker.
const BUILDS: [(&str, Optimise, bool); 4] = [
    ("--opt none", Optimise::None, false),
    ("--opt speed", Optimise::Speed, false),
    ("--opt size", Optimise::Size, false),
    ("--opt none, nothing folded", Optimise::None, true),
];

#[derive(Debug)]
pub enum Verdict {
    /// Every mode gave this.
    Agreed(Outcome),
    /// It ran out of budget or memory, where modes may differ.
    Inconclusive,
    Disagreed(Disagreement),
}

#[derive(Debug)]
pub struct Disagreement {
    /// The mode, and how it failed. Shrinking keeps this the same.
    pub kind: String,
    pub detail: String,
    /// What the unoptimised build did, if it ran.
    pub expected: Outcome,
}

/// Runs `step`, turning a panic into an error.
fn guarded<T>(step: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str);
        Err(format!("panic: {}", text.or(cause.downcast_ref::<&str>().copied()).unwrap_or("")))
    })
}

fn compile(source: &str, optimise: Optimise) -> Result<Vec<u8>, String> {
    let build = Case::from_text("generated", source)?.compile(optimise)?;
    let error = build.diagnostics.iter().find(|found| !Code(found.code).is_warning());
    let error =
        error.map(|found| format!("AES{}: line {}: {}", found.code, found.line, found.message));
    build.bundle.ok_or(error.unwrap_or_default())
}

/// The outcome, and a hash of each field at the end. No script can read a stopped instance's fields,
/// but a host can, and a reload revives them.
fn execute(bundle: &[u8], options: &RunOptions) -> Result<(Outcome, Vec<(String, u64)>), String> {
    let (mut memory, mut fields) = (Memory::default(), Vec::new());
    let (console, recording) = Console::new(Recording::default());
    let mut session = Session::<Standard>::start(&mut memory, bundle, options, &console)
        .map_err(|why| why.to_string())?;
    session.run_frames(FRAMES.into());
    session
        .vm
        .state_hash_by_parts(&mut session.host, &mut |part| {
            fields
                .extend((part.kind == PartKind::Field).then(|| (part.name.to_owned(), part.hash)));
        })
        .map_err(|why| why.to_string())?;
    Ok((outcome_of(recording.take()), fields))
}

fn first_difference(got: &Outcome, want: &Outcome) -> String {
    match got.stdout.lines().zip(want.stdout.lines()).find(|(got, want)| got != want) {
        Some((got, want)) => format!("differs: printed {got:?}, not {want:?}"),
        None if got.faults == want.faults => "differs: printed another number of lines".into(),
        None => format!("differs: faults {:.300}", format!("{:?}", got.faults)),
    }
}

/// The ways to run each bundle.
static MODES: LazyLock<Vec<(&str, RunOptions)>> = LazyLock::new(|| {
    let options = |heap: &str| {
        let flags = format!("--frames {FRAMES} --heap {heap} {CAPACITIES}");
        RunOptions::from_flags(flags.split(' ')).expect("the flags are valid")
    };
    let mut modes = run_modes(&options("1M"), true);
    modes.push((TINY_HEAP, options("12K")));
    modes
});

impl Program {
    pub fn compare_modes(&self) -> Verdict {
        let source = self.source();
        let (mut expected, mut expected_fields) = (None::<Outcome>, Vec::new());
        let faults_with =
            |outcome: &Outcome, code| outcome.faults.iter().any(|fault| fault.code == code);
        for (build, optimise, opaque) in BUILDS {
            let disagreed = |mode: &str, detail: String, expected: Option<Outcome>| {
                let how = detail.split(':').next().unwrap_or_default();
                let kind = format!("{build}, {mode}: {how}");
                Verdict::Disagreed(Disagreement {
                    kind,
                    detail,
                    expected: expected.unwrap_or_default(),
                })
            };
            let source = if opaque { &self.source_without_constants() } else { &source };
            let bundle = match guarded(|| compile(source, optimise)) {
                Ok(bundle) => bundle,
                Err(detail) => return disagreed("compiling", detail, expected),
            };
            for (mode, options) in &MODES[..if opaque { 1 } else { MODES.len() }] {
                let (outcome, fields) = match guarded(|| execute(&bundle, options)) {
                    Ok(ran) => ran,
                    Err(detail) => return disagreed(mode, detail, expected),
                };
                let exhausted = faults_with(&outcome, 6011);
                match &expected {
                    None if exhausted || faults_with(&outcome, 6001) => {
                        return Verdict::Inconclusive;
                    }
                    None => (expected, expected_fields) = (Some(outcome), fields),
                    Some(_) if exhausted && *mode == TINY_HEAP => {}
                    Some(want) if *want == outcome => {
                        let mut pairs = fields.iter().zip(&expected_fields);
                        if let Some(((name, _), _)) = pairs.find(|(got, want)| got != want) {
                            return disagreed(
                                mode,
                                format!("leaves another value: {name}"),
                                expected,
                            );
                        }
                    }
                    Some(want) => {
                        return disagreed(mode, first_difference(&outcome, want), expected);
                    }
                }
            }
        }
        expected.map_or(Verdict::Inconclusive, Verdict::Agreed)
    }

    /// The smallest program found that disagrees in the same way, as the text of a conformance case.
    pub fn reduce(self, mut found: Disagreement) -> String {
        let small = self.shrink(|candidate| match candidate.compare_modes() {
            Verdict::Disagreed(again) if again.kind == found.kind => {
                found = again;
                true
            }
            _ => false,
        });
        let mut lines: Vec<String> = small.source().lines().map(String::from).collect();
        for fault in &found.expected.faults {
            let line = fault.stack.first().map_or(1, |frame| frame.line as usize);
            lines[line - 1] += &format!(" // fault: AES{}", fault.code);
        }
        lines.extend(found.expected.stdout.lines().map(|line| format!("// out: {line}")));
        format!("// {}\n// {}\n{}\n", found.kind, found.detail.replace('\n', " "), lines.join("\n"))
    }
}
