//! Compares what happened with what a case expects.

use std::fmt::Write;

use crate::Case;
use crate::marks::Expected;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub stdout: String,
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: u16,
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub code: u16,
    /// Innermost first. Empty if the target reports codes only; places then go unjudged.
    pub stack: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
}

impl Outcome {
    /// The outcome of a process that behaves as `aego run`, from its two streams. Only fault codes are read.
    pub fn from_streams(stdout: &str, stderr: &str) -> Outcome {
        let code = |line: &str| line[line.find("AES6")? + 3..].get(..4)?.parse().ok();
        let faults = stderr.lines().filter_map(code).map(|code| Fault { code, stack: Vec::new() });
        Outcome { stdout: stdout.into(), faults: faults.collect() }
    }
}

impl Expected {
    fn is_at(&self, file: &str, line: u32) -> bool {
        line == self.line && file.ends_with(&self.file)
    }

    fn matches(&self, found: &Diagnostic) -> bool {
        self.codes.contains(&found.code) && self.is_at(&found.file, found.line)
    }

    fn missing(&self) -> String {
        let column = self.column.map(|column| format!(":{column}")).unwrap_or_default();
        let (file, line, stack) = (&self.file, self.line, self.stack.join(" "));
        format!("missing {file}:{line}{column} AES{} {stack}\n", self.codes[0])
    }
}

impl Case {
    /// The error lists every difference.
    pub fn judge_diagnostics(&self, found: &[Diagnostic]) -> Result<(), String> {
        verdict(self.diagnostic_problems(found))
    }

    /// Judges output and faults. The error lists every difference.
    pub fn judge_run(&self, outcome: &Outcome) -> Result<(), String> {
        verdict(self.fault_problems(&outcome.faults) + &self.output_problems(&outcome.stdout))
    }

    fn diagnostic_problems(&self, found: &[Diagnostic]) -> String {
        let mut problems = String::new();
        let mut unexpected: Vec<_> = found.iter().collect();
        for expected in &self.diagnostics {
            let exact = |found: &Diagnostic| {
                expected.matches(found) && expected.column.is_none_or(|at| at == found.column)
            };
            if found.iter().any(exact) {
                unexpected.retain(|found| !expected.matches(found));
            } else if !expected.optional {
                problems += &expected.missing();
            }
        }
        for Diagnostic { code, file, line, column, message } in unexpected {
            let _ = writeln!(problems, "unexpected {file}:{line}:{column} AES{code} {message}");
        }
        problems
    }

    fn fault_problems(&self, found: &[Fault]) -> String {
        let mut problems = String::new();
        let mut unexpected: Vec<_> = found.iter().collect();
        // The loosest marks choose last, so that they take no fault that a stricter one needs.
        let mut marks: Vec<_> = self.faults.iter().collect();
        marks.sort_by_key(|mark| (mark.codes.len(), mark.anywhere));
        for expected in marks {
            match unexpected.iter().position(|fault| self.explains(expected, fault)) {
                Some(at) => drop(unexpected.remove(at)),
                None => problems += &expected.missing(),
            }
        }
        for fault in unexpected {
            let _ = writeln!(problems, "unexpected fault AES{}", fault.code);
            for Frame { function, file, line } in fault.stack.iter().take(6) {
                let _ = writeln!(problems, "  at {function} ({file}:{line})");
            }
        }
        problems
    }

    fn explains(&self, expected: &Expected, fault: &Fault) -> bool {
        let placed = |top: &Frame| {
            let names = fault.stack.iter().map(|frame| &frame.function);
            let named = || {
                names.eq(&expected.stack)
                    && fault.stack.windows(2).all(|pair| self.calls(&pair[1], &pair[0]))
            };
            expected.is_at(&top.file, top.line) && (expected.stack.is_empty() || named())
        };
        expected.codes.contains(&fault.code)
            && (expected.anywhere || fault.stack.first().is_none_or(placed))
    }

    /// Whether the line that `caller` reports could have called `callee`.
    fn calls(&self, caller: &Frame, callee: &Frame) -> bool {
        let source = self.sources.iter().find(|source| caller.file.ends_with(&source.path));
        let index = (caller.line as usize).checked_sub(1);
        let line = source.zip(index).and_then(|(source, index)| source.text.lines().nth(index));
        let name = callee.function.rsplit('.').next().unwrap_or_default();
        line.is_some_and(|line| line.contains(&format!("{name}(")) || line.contains(".Emit("))
    }

    fn output_problems(&self, found: &str) -> String {
        if found == self.stdout {
            return String::new();
        }
        let (mut got, mut want) = (found.split('\n'), self.stdout.split('\n'));
        let pairs = std::iter::from_fn(|| Some((got.next(), want.next())));
        let pairs = (1..).zip(pairs.take_while(|pair| *pair != (None, None)));
        let show = |line: Option<&str>| line.map_or("nothing".into(), |line| format!("{line:?}"));
        let wrong = pairs.filter(|(_, (got, want))| got != want).take(5);
        wrong
            .map(|(n, (got, want))| format!("line {n}: got {}, want {}\n", show(got), show(want)))
            .collect()
    }
}

fn verdict(problems: String) -> Result<(), String> {
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(function: &str, line: u32) -> Frame {
        Frame { function: function.into(), file: "main.aes".into(), line }
    }

    #[test]
    fn a_run_must_match_in_output_code_line_and_stack() {
        let text = "1 / 0 // fault: AES6006 stack f S.g\nf() // out: a // error: b\n";
        let case = Case::from_text("run", text).unwrap();
        let judge = |stdout: &str, code, stack| {
            let faults = vec![Fault { code, stack }];
            case.judge_run(&Outcome { stdout: stdout.into(), faults }).is_ok()
        };
        let printed = "a // error: b\n";
        assert!(judge(printed, 6006, vec![frame("f", 1), frame("S.g", 2)]));
        assert!(judge(printed, 6006, Vec::new()));
        assert!(!judge(printed.trim_end(), 6006, Vec::new()));
        assert!(!judge(printed, 6005, Vec::new()));
        assert!(!judge(printed, 6006, vec![frame("f", 2), frame("S.g", 2)]));
        assert!(!judge(printed, 6006, vec![frame("f", 1), frame("S.g", 1)]));
        assert!(!judge(printed, 6006, vec![frame("f", 1)]));
        assert!(case.judge_run(&Outcome::from_streams(printed, "x code=AES6006\n")).is_ok());
        assert!(case.judge_run(&Outcome::from_streams(printed, "AES6006\nAES6006\n")).is_err());
    }

    #[test]
    fn diagnostics_must_be_exactly_those_marked() {
        let case =
            Case::from_text("check", "é = x // error: AES2001 at x // maybe: AES2031").unwrap();
        let judge = |found: &[(u16, u32)]| {
            let diagnostic = |&(code, column): &(u16, u32)| Diagnostic {
                code,
                file: "main.aes".into(),
                line: 1,
                column,
                message: String::new(),
            };
            case.judge_diagnostics(&Vec::from_iter(found.iter().map(diagnostic))).is_ok()
        };
        assert!(judge(&[(2001, 5)]) && judge(&[(2001, 5), (2031, 1)]));
        assert!(!judge(&[]) && !judge(&[(2001, 6)]) && !judge(&[(2001, 5), (2003, 1)]));
        assert!(Case::from_text("typo", "x // error: 2001").is_err());
    }
}
