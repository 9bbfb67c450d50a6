//! The long description of each diagnostic and fault code.
//!
//! An entry in the text files is `== NUMBER title`, a paragraph, a `hint:` line, and then
//! `-- mistake` and `-- fix` with an example each. Tests compile the examples.

use std::fmt;
use std::sync::LazyLock;

use crate::Code;

#[derive(Clone, Copy, Debug)]
pub struct Explanation {
    pub code: Code,
    pub title: &'static str,
    pub text: &'static str,
    /// One line of advice.
    pub hint: &'static str,
    /// The example, usually without its `package` line. A comment like `// scripts/a/a.aes` begins a file.
    pub mistake: &'static str,
    pub fix: &'static str,
}

const TEXTS: [&str; 4] = [
    include_str!("syntax.txt"),
    include_str!("types.txt"),
    include_str!("packages.txt"),
    include_str!("faults.txt"),
];

static ALL: LazyLock<Vec<Explanation>> =
    LazyLock::new(|| TEXTS.iter().flat_map(|text| text.split("\n== ")).filter_map(entry).collect());

fn entry(text: &'static str) -> Option<Explanation> {
    let (head, rest) = text.trim_start_matches("== ").split_once('\n')?;
    let (code, title) = head.split_once(' ')?;
    let (text, rest) = rest.split_once("\nhint: ")?;
    let (hint, rest) = rest.split_once("\n-- mistake\n")?;
    let (mistake, fix) = rest.split_once("\n-- fix\n")?;
    Some(Explanation { code: code.parse().ok()?, title, text, hint, mistake, fix: fix.trim_end() })
}

/// Every code's explanation, in order.
pub fn explanations() -> &'static [Explanation] {
    &ALL
}

pub fn explain(code: Code) -> Option<Explanation> {
    ALL.binary_search_by_key(&code, |explanation| explanation.code).ok().map(|index| ALL[index])
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}: {}\n\n{}", self.code, self.title, self.text)?;
        for (label, example) in
            [("Mistake:".to_owned(), self.mistake), (format!("Fix ({}):", self.hint), self.fix)]
        {
            writeln!(f, "\n{label}\n")?;
            example
                .lines()
                .try_for_each(|line| writeln!(f, "{}", format!("    {line}").trim_end()))?;
        }
        Ok(())
    }
}
