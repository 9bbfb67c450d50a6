//! Problems in source text, as data, and their two printed forms.

use std::fmt;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::source::{SourceFile, Span};

/// The number in `AES2003`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code(pub u16);

impl Code {
    pub fn is_warning(self) -> bool {
        matches!(self.0, 2031 | 4008)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "AES{}", self.0)
    }
}

impl std::str::FromStr for Code {
    type Err = std::num::ParseIntError;

    /// Reads `AES2003`, `aes2003` or `2003`.
    fn from_str(text: &str) -> Result<Code, Self::Err> {
        let upper = text.to_ascii_uppercase();
        upper.strip_prefix("AES").unwrap_or(&upper).parse().map(Code)
    }
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub code: Code,
    pub file: Arc<SourceFile>,
    pub span: Span,
    pub message: String,
    pub notes: Vec<String>,
}

/// How much of a long line an excerpt shows on each side of the position.
const EXCERPT_BYTES: usize = 120;

impl Diagnostic {
    pub fn new(
        code: u16,
        file: &Arc<SourceFile>,
        span: Span,
        message: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic {
            code: Code(code),
            file: file.clone(),
            span,
            message: message.into(),
            notes: Vec::new(),
        }
    }

    pub fn note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(note.into());
        self
    }

    pub fn is_error(&self) -> bool {
        !self.code.is_warning()
    }

    /// The first line, the source excerpt and the notes, ending in a line break.
    pub fn render(&self, color: bool) -> String {
        let line = self.file.line(self.span.start);
        let whole = self.file.line_span(line).range();
        let text = &self.file.text;
        let at = (self.span.start as usize).min(whole.end);
        let from = text.floor_char_boundary(at.saturating_sub(EXCERPT_BYTES).max(whole.start));
        let to = text.ceil_char_boundary((at + EXCERPT_BYTES).min(whole.end));
        let marked = at - from..(self.span.end as usize).clamp(at, to) - from;
        let snippet = Snippet::source(&text[from..to])
            .line_start(line as usize)
            .annotation(AnnotationKind::Primary.span(marked));
        let group = Group::with_level(if self.is_error() { Level::ERROR } else { Level::WARNING })
            .element(snippet)
            .elements(self.notes.iter().map(|note| Level::NOTE.message(note)));
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        format!("{self}\n{}\n", renderer.render(&[group]))
    }

    pub fn to_json(&self) -> serde_json::Value {
        let (line, col) = self.file.line_col(self.span.start);
        let (end_line, end_col) = self.file.line_col(self.span.end);
        serde_json::json!({
            "file": self.file.path.strip_prefix("scripts/").unwrap_or(&self.file.path),
            "line": line,
            "col": col,
            "endLine": end_line,
            "endCol": end_col,
            "code": self.code.to_string(),
            "severity": if self.is_error() { "error" } else { "warning" },
            "message": self.message,
            "notes": self.notes,
        })
    }
}

/// `file:line:col AESnnnn message`.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (line, col) = self.file.line_col(self.span.start);
        write!(f, "{}:{line}:{col} {} {}", self.file.path, self.code, self.message)
    }
}
