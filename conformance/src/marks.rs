//! The comments in which a case states its expectations.

use crate::Case;

const KINDS: [&str; 9] =
    ["out", "fault", "error", "warning", "maybe", "or", "args", "memory", "stress"];

/// A diagnostic or fault that a line must cause.
#[derive(Clone, Debug)]
pub(crate) struct Expected {
    /// Any one of these will do.
    pub codes: Vec<u16>,
    pub file: String,
    pub line: u32,
    pub column: Option<u32>,
    /// Function names, innermost first; empty if the case does not say.
    pub stack: Vec<String>,
    pub anywhere: bool,
    pub optional: bool,
    /// An error, which keeps the program from running.
    pub rejects: bool,
}

/// Splits `text` at its first mark: what precedes it, its kind, and what follows the colon.
fn next_mark(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices("// ").find_map(|(at, opening)| {
        let (kind, rest) = text[at + opening.len()..].split_once(':')?;
        KINDS.contains(&kind).then(|| (&text[..at], kind, rest.strip_prefix(' ').unwrap_or(rest)))
    })
}

fn code(word: &str) -> Result<u16, String> {
    let number = word.strip_prefix("AES").and_then(|digits| digits.parse().ok());
    number.ok_or_else(|| format!("`{word}` is not a code like AES2003"))
}

impl Case {
    pub(crate) fn read_marks(&mut self, file: &str, number: u32, line: &str) -> Result<(), String> {
        let mut found = next_mark(line);
        let program = found.map_or(line, |(before, ..)| before);
        let mut previous = "";
        while let Some((_, kind, rest)) = found {
            if kind == "out" {
                // Printed text may look like a mark, so it runs to the end of the line.
                self.stdout.extend([rest, "\n"]);
                break;
            }
            found = next_mark(rest);
            let value = found.map_or(rest, |(before, ..)| before).trim_end();
            let list = if previous == "fault" { &mut self.faults } else { &mut self.diagnostics };
            match (kind, value) {
                ("args", _) => self.args.extend(value.split_whitespace().map(String::from)),
                ("memory", "large") => self.large = true,
                ("stress", "off") => self.stress = false,
                ("or", _) => {
                    let last = list.last_mut().filter(|last| last.line == number);
                    last.ok_or("`or` must follow another mark")?.codes.push(code(value)?);
                }
                ("fault", _) => self.faults.push(expected(kind, value, file, number, program)?),
                _ => self.diagnostics.push(expected(kind, value, file, number, program)?),
            }
            previous = kind;
        }
        Ok(())
    }
}

fn expected(
    kind: &str,
    value: &str,
    file: &str,
    line: u32,
    program: &str,
) -> Result<Expected, String> {
    let (word, detail) = value.split_once(' ').unwrap_or((value, ""));
    let mut expected = Expected {
        codes: vec![code(word)?],
        file: file.into(),
        line,
        column: None,
        stack: Vec::new(),
        anywhere: false,
        optional: kind == "maybe",
        rejects: kind == "error",
    };
    match (kind, detail.split_once(' ').unwrap_or((detail, ""))) {
        (_, ("", "")) => {}
        ("fault", ("anywhere", "")) => expected.anywhere = true,
        ("fault", ("stack", names)) => expected.stack = names.split(' ').map(Into::into).collect(),
        ("error" | "warning", ("at", text)) => {
            let at = program.find(text).ok_or_else(|| format!("`{text}` is not on this line"))?;
            expected.column = Some(program[..at].chars().count() as u32 + 1);
        }
        _ => return Err(format!("cannot read `{kind}: {value}`")),
    }
    Ok(expected)
}
