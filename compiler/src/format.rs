//! The formatter.
//!
//! It prints the parser's tokens, whose kinds say what role each plays, and the comments between them. It decides
//! indentation and spacing and gives each statement its own line; where a long expression breaks is the author's choice.

use std::sync::Arc;

use crate::syntax::{self, Interner, Tok, Token, ast};
use crate::{Diagnostic, SourceFile, Span};

const INDENT: &str = "    ";
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The file in the one style, or its syntax errors. A byte order mark and CRLF line ends are kept.
pub fn format(path: &str, bytes: &[u8]) -> Result<String, Vec<Diagnostic>> {
    let source = Arc::new(SourceFile::new(path, bytes));
    let mut file = syntax::parse(source.clone(), &mut Interner::default());
    if let Some(&at) = source.invalid.first().filter(|_| file.diagnostics.is_empty()) {
        let in_comment = Diagnostic::new(1007, &source, Span::new(at, at + 1), "invalid UTF-8");
        file.diagnostics
            .push(in_comment.note("formatting would damage this comment; save the file as UTF-8"));
    }
    if !file.diagnostics.is_empty() {
        file.diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        return Err(file.diagnostics);
    }
    let mut lines = Printer::print(&file);
    align_fields(&mut lines);
    let mut text = String::from(if bytes.starts_with(BYTE_ORDER_MARK.as_bytes()) {
        BYTE_ORDER_MARK
    } else {
        ""
    });
    for line in &lines {
        text.extend(std::iter::repeat_n(INDENT, line.indent).chain([&*line.text, "\n"]));
    }
    let uses_crlf = source.text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    Ok(if uses_crlf { text.replace('\n', "\r\n") } else { text })
}

#[derive(Default)]
struct Line {
    indent: usize,
    text: String,
    /// On a line that begins with a struct's field, the length of the name.
    field_name: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Group {
    /// The file, or the body of a script: declarations stand in it.
    Declarations,
    Imports,
    Struct,
    Block,
    /// Brackets inside an expression, a type or a signature.
    List,
    AttributeArguments,
}

#[derive(Clone, Copy)]
struct Frame {
    group: Group,
    /// The indentation of a line that begins an entry.
    inner: usize,
    /// Whether an entry of this list has begun a line.
    is_broken: bool,
}

impl Frame {
    fn holds_statements(self) -> bool {
        !matches!(self.group, Group::List | Group::AttributeArguments)
    }
}

struct Printer<'a> {
    source: &'a SourceFile,
    lines: Vec<Line>,
    line: Line,
    frame: Frame,
    outer: Vec<Frame>,
    /// The kinds of the last two tokens printed, the latest first.
    last: [Tok; 2],
    /// Where the last token or comment ended in the source.
    end: u32,
    after_comment: bool,
    /// The next token begins a statement.
    at_statement: bool,
    /// The first token of the statement being printed.
    statement: Tok,
    wants_blank_line: bool,
}

impl Printer<'_> {
    fn print(file: &ast::File) -> Vec<Line> {
        let mut p = Printer {
            source: &file.source,
            lines: Vec::new(),
            line: Line::default(),
            frame: Frame { group: Group::Declarations, inner: 0, is_broken: false },
            outer: Vec::new(),
            last: [Tok::End; 2],
            end: 0,
            after_comment: false,
            at_statement: true,
            statement: Tok::End,
            wants_blank_line: false,
        };
        let mut comments = file.comments.iter().copied().peekable();
        for (at, &token) in file.tokens.iter().enumerate() {
            if token.kind == Tok::Semicolon {
                p.at_statement = true;
                continue;
            }
            if p.last[0] == Tok::CloseAngle && token.starts_line && p.frame.holds_statements() {
                p.at_statement = true;
            }
            p.wants_blank_line |= p.at_statement && p.ends_preamble(token.kind);
            while let Some(comment) = comments.next_if(|comment| comment.start < token.span.start) {
                p.comment(comment, token);
            }
            match file.tokens.get(at + 1) {
                Some(next)
                    if token.kind == Tok::Comma
                        && is_closer(next.kind)
                        && !next.starts_line
                        && !token.starts_line => {}
                Some(next) => p.token(token, next.kind),
                None => p.lines.push(std::mem::take(&mut p.line)),
            }
        }
        p.lines
    }

    /// Whether the package clause or the last import has just ended.
    fn ends_preamble(&self, next: Tok) -> bool {
        self.outer.is_empty()
            && (self.statement == Tok::Package
                || self.statement == Tok::Import && next != Tok::Import)
    }

    fn breaks_before(&self, span: Span) -> usize {
        self.source.slice(Span::new(self.end, span.start)).matches('\n').count()
    }

    /// Begins a line. A blank one comes first if the source has one, unless a group opens or `closes` there.
    fn new_line(&mut self, indent: usize, breaks: usize, closes: bool) {
        let opens = is_opener(self.last[0]) || self.last[0] == Tok::CaseColon;
        let is_blank = (std::mem::take(&mut self.wants_blank_line) || breaks > 1)
            && !closes
            && (!opens || self.after_comment);
        let finished = std::mem::replace(&mut self.line, Line { indent, ..Line::default() });
        if !finished.text.is_empty() {
            self.lines.push(finished);
            self.lines.extend(is_blank.then(Line::default));
        }
    }

    /// The indentation of a line that begins here with an ordinary token.
    fn indent(&mut self) -> usize {
        if self.frame.holds_statements() {
            return self.frame.inner + usize::from(!self.at_statement);
        }
        let begins_entry = is_opener(self.last[0]) || self.last[0] == Tok::Comma;
        self.frame.is_broken |= begins_entry;
        self.frame.inner + usize::from(!begins_entry && self.frame.is_broken)
    }

    fn comment(&mut self, span: Span, next: Token) {
        let breaks = self.breaks_before(span);
        if breaks > 0 || self.line.text.is_empty() {
            let column = |offset| offset - self.source.line_span(self.source.line(offset)).start;
            let heads_case = matches!(next.kind, Tok::Case | Tok::Default)
                && column(span.start) <= column(next.span.start);
            let indent = self.indent() - usize::from(heads_case);
            self.new_line(indent, breaks, false);
            self.statement = if self.ends_preamble(next.kind) { Tok::End } else { self.statement };
        } else {
            self.line.text.push(' ');
        }
        let lines: Vec<&str> = self.source.slice(span).split('\n').map(str::trim_end).collect();
        self.line.text.push_str(&lines.join("\n"));
        (self.end, self.after_comment) = (span.end, true);
    }

    fn token(&mut self, token: Token, next: Tok) {
        let (kind, text) = (token.kind, self.source.slice(token.span));
        if is_closer(kind) {
            self.close(token);
        } else {
            self.position(token, next);
        }
        self.line.text.push_str(text);
        if self.at_statement && self.frame.holds_statements() && !is_closer(kind) {
            self.statement = if self.frame.group == Group::Imports { Tok::Import } else { kind };
        }
        self.at_statement = kind == Tok::CaseColon;
        if kind == Tok::Script {
            self.statement = kind;
        }
        if is_opener(kind) {
            self.open(kind);
        }
        (self.last, self.end, self.after_comment) = ([kind, self.last[0]], token.span.end, false);
    }

    /// Begins a line or adds a space before a token that closes nothing.
    fn position(&mut self, token: Token, next: Tok) {
        let is_case = matches!(token.kind, Tok::Case | Tok::Default);
        self.at_statement |= is_case;
        let joins = token.kind == Tok::OpenBrace && !self.at_statement && !self.after_comment;
        let breaks = if joins { 0 } else { self.breaks_before(token.span) };
        if self.at_statement || breaks > 0 {
            let indent = self.indent() - usize::from(is_case);
            self.new_line(indent, breaks, false);
            let is_field = self.at_statement && self.frame.group == Group::Struct;
            self.line.field_name = is_field.then(|| token.span.range().len());
        } else if self.after_comment || self.needs_space(token.kind, next) {
            self.line.text.push(' ');
        }
    }

    fn open(&mut self, kind: Tok) {
        let group = match kind {
            Tok::OpenBrace if self.last[0] == Tok::Struct => Group::Struct,
            Tok::OpenBrace if self.statement == Tok::Script => Group::Declarations,
            Tok::OpenBrace => Group::Block,
            Tok::OpenParen if self.last[0] == Tok::Import => Group::Imports,
            Tok::OpenParen if self.last[1] == Tok::At => Group::AttributeArguments,
            _ => Group::List,
        };
        let mut frame = Frame { group, inner: self.line.indent + 1, is_broken: false };
        if frame.holds_statements() {
            (frame.inner, self.at_statement) = (self.frame.inner + 1, true);
        }
        self.outer.push(std::mem::replace(&mut self.frame, frame));
    }

    fn close(&mut self, token: Token) {
        let (closed, breaks) = (self.frame, self.breaks_before(token.span));
        self.frame = self.outer.pop().unwrap_or(closed);
        let is_empty = is_opener(self.last[0]) && !self.after_comment;
        if breaks > 0 || closed.holds_statements() && !is_empty {
            self.new_line(closed.inner - 1, breaks, true);
            self.wants_blank_line =
                token.kind == Tok::CloseBrace && self.frame.group == Group::Declarations;
        }
        if closed.holds_statements() {
            self.statement =
                if closed.group == Group::Imports { Tok::Import } else { Tok::CloseBrace };
        }
    }

    fn needs_space(&self, kind: Tok, next: Tok) -> bool {
        use Tok::*;
        match (self.last[0], kind) {
            (Negate, Negate) | (Int | Float, Dot) | (For | HeaderSemicolon, HeaderSemicolon) => {
                true
            }
            (OpenParen | OpenBracket | OpenLiteral | OpenAngle | Dot | At | Not | Negate, _) => {
                false
            }
            (
                _,
                OpenAngle | CloseAngle | OpenLiteral | Comma | Dot | Colon | CaseColon
                | HeaderSemicolon,
            ) => false,
            (_, Increment | Decrement) => false,
            (Assign, _) | (_, Assign) => self.frame.group != Group::AttributeArguments,
            (CloseBracket, _) if self.last[1] == OpenBracket => false,
            (_, OpenBracket) if next == CloseBracket => true,
            (
                Ident | ContextWord | CloseParen | CloseBracket | CloseAngle | CloseLiteral,
                OpenParen | OpenBracket,
            ) => false,
            _ => true,
        }
    }
}

fn is_opener(kind: Tok) -> bool {
    matches!(kind, Tok::OpenBrace | Tok::OpenParen | Tok::OpenBracket | Tok::OpenLiteral)
}

fn is_closer(kind: Tok) -> bool {
    matches!(kind, Tok::CloseBrace | Tok::CloseParen | Tok::CloseBracket | Tok::CloseLiteral)
}

/// Lines up the types in each run of a struct's fields. A name far longer than any real one stays out of it.
fn align_fields(lines: &mut [Line]) {
    const WIDEST: usize = 60;
    for run in lines.split_mut(|line| line.field_name.is_none() && !line.text.starts_with("//")) {
        let width = run
            .iter()
            .filter_map(|line| line.field_name)
            .filter(|&name| name <= WIDEST)
            .max()
            .unwrap_or(0);
        for line in run {
            if let Some(name) = line.field_name {
                line.text.insert_str(name, &" ".repeat(width.saturating_sub(name)));
            }
        }
    }
}
