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
            message: printable(message),
            notes: Vec::new(),
        }
    }

    pub fn note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(printable(note));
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

/// Gathers the diagnostics of one pass over one file, up to a limit.
pub(crate) struct Reporter {
    file: Arc<SourceFile>,
    list: Vec<Diagnostic>,
    warnings: usize,
    /// The last diagnostic was over the limit.
    dropped: bool,
}

/// The longest message or note. Names in them can be as long as a file.
const MESSAGE_BYTES: usize = 400;

/// Messages quote source text, whose control characters must not reach a terminal.
fn printable(text: impl Into<String>) -> String {
    let text = text.into();
    let head = &text[..text.floor_char_boundary(MESSAGE_BYTES)];
    head.replace(char::is_control, "\u{fffd}") + if head.len() < text.len() { "…" } else { "" }
}

impl Reporter {
    pub fn new(file: &Arc<SourceFile>) -> Reporter {
        Reporter { file: file.clone(), list: Vec::new(), warnings: 0, dropped: false }
    }

    /// Reports an error or, if the code is a warning's, a warning. Warnings never crowd out errors.
    #[cold]
    pub fn error(&mut self, code: u16, span: Span, message: impl Into<String>) {
        let is_warning = Code(code).is_warning();
        let earlier = if is_warning { self.warnings } else { self.list.len() - self.warnings };
        self.dropped = earlier >= crate::limits::DIAGNOSTICS_PER_FILE;
        if !self.dropped {
            self.warnings += usize::from(is_warning);
            self.list.push(Diagnostic::new(code, &self.file, span, message));
        }
    }

    /// Adds a note to the last diagnostic.
    pub fn note(&mut self, note: impl Into<String>) {
        if let Some(last) = self.list.last_mut().filter(|_| !self.dropped) {
            last.notes.push(printable(note));
        }
    }

    /// Notes which of `names` the last diagnostic's `wrong` name is closest to, if any is close.
    pub fn suggest<'a>(&mut self, wrong: &str, names: impl Iterator<Item = &'a str>) {
        if self.dropped || wrong.len() > 64 {
            return;
        }
        let (lower, most) = (wrong.to_lowercase(), wrong.len() / 3);
        let near = names
            .take(2000)
            .filter(|name| *name != wrong && name.len().abs_diff(wrong.len()) <= most);
        let best =
            near.map(|name| (strsim::osa_distance(&lower, &name.to_lowercase()), name)).min();
        if let Some((_, name)) = best.filter(|&(distance, _)| distance <= most) {
            self.note(format!("did you mean `{name}`?"));
        }
    }

    pub fn last_position(&self) -> Option<u32> {
        self.list.last().map(|last| last.span.start)
    }

    /// The diagnostics, each with a note: its own, or else the general advice for its code.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        for diagnostic in self.list.iter_mut().filter(|diagnostic| diagnostic.notes.is_empty()) {
            diagnostic.notes.extend(
                crate::explain(diagnostic.code).map(|explanation| explanation.hint.to_owned()),
            );
        }
        self.list
    }
}
