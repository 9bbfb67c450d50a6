//! Splits text into tokens and comments, and ends statements at line breaks.

use super::{Interner, Symbol, Tok, Token, sym};
use crate::diagnostic::Reporter;
use crate::{SourceFile, Span, limits};

struct Lexer<'a> {
    text: &'a str,
    /// Where bytes that were not UTF-8 stand.
    invalid: &'a [u32],
    at: usize,
    starts_line: bool,
    tokens: Vec<Token>,
    comments: Vec<Span>,
    names: &'a mut Interner,
    report: &'a mut Reporter,
}

/// The tokens, ending in [`Tok::End`], and the comments.
pub fn lex(
    file: &SourceFile,
    names: &mut Interner,
    report: &mut Reporter,
) -> (Vec<Token>, Vec<Span>) {
    let (text, invalid) = (&file.text[..], &file.invalid[..]);
    let tokens = Vec::with_capacity(text.len() / 4);
    let mut lexer = Lexer {
        text,
        invalid,
        at: 0,
        starts_line: true,
        tokens,
        comments: Vec::new(),
        names,
        report,
    };
    // CR is only white space, so here the first `//` would silently take the rest of the file.
    if let Some(at) = text.trim_end().find('\r').filter(|_| !text.contains('\n')) {
        let span = Span::new(at as u32, at as u32 + 1);
        lexer.report.error(1001, span, "this file's lines end in a carriage return alone");
        lexer.report.note("save it with LF or CRLF line ends");
    }
    while lexer.at < text.len() {
        lexer.step();
    }
    lexer.line_break(text.len());
    lexer.push(Tok::End, text.len(), sym::MISSING);
    mark_type_arguments(&mut lexer.tokens);
    (lexer.tokens, lexer.comments)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether a declaration can have this name.
pub fn is_name(text: &str) -> bool {
    let is_taken = Interner::default()
        .get(text)
        .is_some_and(|word| word.keyword().is_some() || word.is_reserved() || word == sym::BLANK);
    text.bytes().all(is_word_byte)
        && text.starts_with(|first: char| !first.is_ascii_digit())
        && !is_taken
}

impl Lexer<'_> {
    /// Zero past the end.
    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn skip_while(&mut self, keep: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += rest.iter().position(|&byte| !keep(byte)).unwrap_or(rest.len());
    }

    fn since(&self, start: usize) -> Span {
        Span::new(start as u32, self.at as u32)
    }

    fn push(&mut self, kind: Tok, start: usize, symbol: Symbol) {
        let starts_line = std::mem::take(&mut self.starts_line);
        self.tokens.push(Token { kind, starts_line, span: self.since(start), symbol });
    }

    fn line_break(&mut self, at: usize) {
        if self.tokens.last().is_some_and(|last| last.kind.ends_line()) {
            let at = at as u32 - u32::from(self.text[..at].ends_with('\r'));
            let span = Span::new(at, at);
            self.tokens.push(Token {
                kind: Tok::Semicolon,
                starts_line: false,
                span,
                symbol: sym::MISSING,
            });
        }
        self.starts_line = true;
    }

    fn step(&mut self) {
        let start = self.at;
        let kind = match self.byte(0) {
            b' ' | b'\t' | b'\r' => {
                return self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
            }
            b'\n' => {
                self.at += 1;
                return self.line_break(start);
            }
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => return self.word(),
            b'/' if matches!(self.byte(1), b'/' | b'*') => return self.comment(),
            b'0'..=b'9' => self.number(),
            b'.' if self.byte(1).is_ascii_digit() => self.number(),
            b'"' => self.string(),
            b'\'' => self.character(),
            _ => match self.punctuation() {
                Some(kind) => kind,
                None => return self.stray(),
            },
        };
        self.push(kind, start, sym::MISSING);
    }

    fn word(&mut self) {
        let start = self.at;
        self.skip_while(is_word_byte);
        if self.text[self.at..].starts_with(|c: char| !c.is_ascii() && c.is_alphanumeric()) {
            return self.foreign_word(start);
        }
        if self.at == start {
            return self.stray();
        }
        let word = &self.text[start..self.at];
        if word.len() > limits::NAME_BYTES {
            self.report.error(
                1009,
                self.since(start),
                format!("a name is longer than {} letters", limits::NAME_BYTES),
            );
            self.report.note("shorten it");
            return self.push(Tok::BadOperand, start, sym::MISSING);
        }
        let symbol = self.names.intern(word);
        if symbol.is_reserved() {
            self.report.error(
                1004,
                self.since(start),
                format!("`{word}` is reserved for a later version"),
            );
        }
        self.push(symbol.keyword().unwrap_or(Tok::Ident), start, symbol);
    }

    fn foreign_word(&mut self, start: usize) {
        let (first, rest) = (self.at, &self.text[self.at..]);
        self.at += rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        self.report.error(1001, self.since(first), "a name holds a letter outside ASCII");
        self.report
            .note("names use only A-Z, a-z, 0-9 and _; other text belongs in strings and comments");
        self.push(Tok::BadOperand, start, sym::MISSING);
    }

    fn stray(&mut self) {
        let start = self.at;
        let stray = self.text[start..].chars().next().unwrap_or_default();
        self.at += stray.len_utf8();
        if self.invalid.binary_search(&(start as u32)).is_ok() {
            self.report_invalid(start);
        } else if stray.is_ascii_graphic() {
            self.report.error(1001, self.since(start), format!("unexpected character `{stray}`"));
        } else {
            self.report.error(
                1001,
                self.since(start),
                format!("unexpected character U+{:04X}", stray as u32),
            );
        }
        let is_operator = matches!(stray, '&' | '|' | '^');
        if is_operator {
            self.report
                .note("there are no bitwise operators; to combine conditions, write && or ||");
        } else if stray.is_whitespace() || stray == '\u{feff}' {
            return self.report.note("this character is invisible; replace it with a plain space");
        }
        self.push(
            if is_operator { Tok::BadOperator } else { Tok::BadOperand },
            start,
            sym::MISSING,
        );
    }

    fn report_invalid(&mut self, start: usize) {
        let invalid = &self.invalid[self.invalid.partition_point(|&at| (at as usize) < start)..];
        for &at in invalid.iter().take_while(|&&at| (at as usize) < self.at) {
            self.report.error(1007, Span::new(at, at + 1), "invalid UTF-8");
        }
    }

    fn comment(&mut self) {
        let start = self.at;
        let body = &self.text[start + 2..];
        if self.byte(1) == b'/' {
            let line = &body[..body.find('\n').unwrap_or(body.len())];
            self.at += 2 + line.trim_end_matches('\r').len();
        } else {
            let end = body.find("*/");
            if end.is_none() {
                self.report.error(
                    1006,
                    Span::new(start as u32, start as u32 + 2),
                    "this comment is never closed",
                );
            }
            self.at += 2 + end.map_or(body.len(), |end| end + 2);
            if self.text[start..self.at].contains('\n') {
                self.line_break(start);
            }
        }
        self.comments.push(self.since(start));
    }

    /// Skips a run of digits, and says whether it had some and every `_` stood between two.
    fn digits(&mut self, is_digit: fn(&u8) -> bool) -> bool {
        let start = self.at;
        self.skip_while(|byte| is_digit(&byte) || byte == b'_');
        self.text[start..self.at].split('_').all(|group| !group.is_empty())
    }

    fn number(&mut self) -> Tok {
        let start = self.at;
        let (mut kind, mut valid, mut bare_point) = (Tok::Int, true, None);
        if self.byte(0) == b'0' && matches!(self.byte(1), b'x' | b'X') {
            self.at += 2;
            valid = self.digits(u8::is_ascii_hexdigit);
        } else {
            if self.byte(0) != b'.' {
                valid = self.digits(u8::is_ascii_digit);
            }
            if self.byte(0) == b'.' {
                (kind, self.at) = (Tok::Float, self.at + 1);
                bare_point = Some(self.at).filter(|_| !self.byte(0).is_ascii_digit());
                valid &= self.digits(u8::is_ascii_digit);
            }
            if matches!(self.byte(0), b'e' | b'E') {
                (kind, self.at) =
                    (Tok::Float, self.at + 1 + usize::from(matches!(self.byte(1), b'+' | b'-')));
                valid &= self.digits(u8::is_ascii_digit);
            }
        }
        let end = self.at;
        self.skip_while(is_word_byte);
        if valid && self.at == end {
            return kind;
        }
        self.report.error(
            1005,
            self.since(start),
            format!("malformed number `{}`", &self.text[start..self.at]),
        );
        if let Some(point) = bare_point.filter(|_| self.at == end) {
            let (before, after) = (&self.text[start..point], &self.text[point..end]);
            self.report.note(format!("a point needs a digit after it: write {before}0{after}"));
        }
        Tok::BadOperand
    }

    fn string(&mut self) -> Tok {
        let start = self.at;
        self.at += 1;
        let mut kind = Tok::String;
        loop {
            self.skip_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n'));
            match self.byte(0) {
                b'\\' => match escape(&self.text[self.at..]) {
                    Some((_, length)) => self.at += length,
                    None => {
                        self.at += 1;
                        self.report.error(
                            1003,
                            self.since(self.at - 1),
                            "unknown escape in a string",
                        );
                        kind = Tok::BadOperand;
                    }
                },
                b'"' => break self.at += 1,
                end => {
                    let (code, what) = if end == b'\n' { (1008, "line") } else { (1002, "file") };
                    self.at -= usize::from(self.text[..self.at].ends_with('\r'));
                    self.report.error(
                        code,
                        self.since(start),
                        format!("the {what} ends inside this string"),
                    );
                    break kind = Tok::BadOperand;
                }
            }
        }
        self.report_invalid(start);
        kind
    }

    fn character(&mut self) -> Tok {
        let start = self.at;
        self.at += 1 + 2 * usize::from(self.text[start..].starts_with("'\\''"));
        self.skip_while(|byte| !matches!(byte, b'\'' | b'\r' | b'\n'));
        let content = &self.text[start + 1..self.at];
        self.at += usize::from(self.byte(0) == b'\'');
        self.report.error(1001, self.since(start), "there are no character literals");
        self.report.note(format!("strings take double quotes: write \"{content}\""));
        Tok::BadOperand
    }

    fn punctuation(&mut self) -> Option<Tok> {
        let (kind, length) = match (self.byte(0), self.byte(1)) {
            (b'+', b'+') => (Tok::Increment, 2),
            (b'-', b'-') => (Tok::Decrement, 2),
            (b'&', b'&') => (Tok::And, 2),
            (b'|', b'|') => (Tok::Or, 2),
            (b'+', b'=') => (Tok::PlusAssign, 2),
            (b'-', b'=') => (Tok::MinusAssign, 2),
            (b'*', b'=') => (Tok::StarAssign, 2),
            (b'/', b'=') => (Tok::SlashAssign, 2),
            (b'%', b'=') => (Tok::PercentAssign, 2),
            (b':', b'=') => (Tok::Define, 2),
            (b'=', b'=') => (Tok::Eq, 2),
            (b'!', b'=') => (Tok::Ne, 2),
            (b'<', b'=') => (Tok::Le, 2),
            (b'>', b'=') => (Tok::Ge, 2),
            (b'+', _) => (Tok::Plus, 1),
            (b'-', _) => (Tok::Minus, 1),
            (b'*', _) => (Tok::Star, 1),
            (b'/', _) => (Tok::Slash, 1),
            (b'%', _) => (Tok::Percent, 1),
            (b'=', _) => (Tok::Assign, 1),
            (b'!', _) => (Tok::Not, 1),
            (b'<', _) => (Tok::Lt, 1),
            (b'>', _) => (Tok::Gt, 1),
            (b'(', _) => (Tok::OpenParen, 1),
            (b')', _) => (Tok::CloseParen, 1),
            (b'[', _) => (Tok::OpenBracket, 1),
            (b']', _) => (Tok::CloseBracket, 1),
            (b'{', _) => (Tok::OpenBrace, 1),
            (b'}', _) => (Tok::CloseBrace, 1),
            (b',', _) => (Tok::Comma, 1),
            (b'.', _) => (Tok::Dot, 1),
            (b':', _) => (Tok::Colon, 1),
            (b';', _) => (Tok::Semicolon, 1),
            (b'@', _) => (Tok::At, 1),
            _ => return None,
        };
        self.at += length;
        Some(kind)
    }
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
fn escape(text: &str) -> Option<(char, usize)> {
    Some(match text.as_bytes().get(1)? {
        b'n' => ('\n', 2),
        b't' => ('\t', 2),
        b'"' => ('"', 2),
        b'\\' => ('\\', 2),
        b'u' => {
            let code = text
                .get(2..6)?
                .chars()
                .try_fold(0, |code, digit| Some(code * 16 + digit.to_digit(16)?))?;
            (char::from_u32(code)?, 6)
        }
        _ => return None,
    })
}

/// The value of a [`Tok::String`].
pub fn string_value(literal: &str) -> crate::hir::Name {
    let mut rest = &literal[1..literal.len() - 1];
    let mut value = String::new();
    while let Some((at, (character, length))) =
        rest.find('\\').and_then(|at| Some((at, escape(&rest[at..])?)))
    {
        value.push_str(&rest[..at]);
        value.push(character);
        rest = &rest[at + length..];
    }
    if value.is_empty() { rest.into() } else { (value + rest).into() }
}

/// Finds each `<` that opens the type arguments of a call, as in `Get<T>()`, in one pass.
///
/// `f(a < b, c > (d))` is two comparisons: several type arguments count only before `()`, which no comparison can have.
fn mark_type_arguments(tokens: &mut [Token]) {
    let mut open: Vec<(usize, bool)> = Vec::new();
    for at in 0..tokens.len() {
        let follows =
            |ahead: usize, kind| tokens.get(at + ahead).is_some_and(|token| token.kind == kind);
        match tokens[at].kind {
            Tok::Lt => open.push((at, false)),
            _ if open.is_empty() => {}
            Tok::Gt => {
                let is_call = |&(_, several): &(usize, bool)| {
                    follows(1, Tok::OpenParen) && (!several || follows(2, Tok::CloseParen))
                };
                if let Some((start, _)) = open.pop().filter(is_call) {
                    tokens[start].kind = Tok::OpenAngle;
                }
            }
            Tok::Comma => open.last_mut().into_iter().for_each(|(_, several)| *several = true),
            Tok::OpenBracket if follows(1, Tok::CloseBracket) => {}
            Tok::CloseBracket if tokens[at - 1].kind == Tok::OpenBracket => {}
            Tok::Ident | Tok::Dot => {}
            _ => open.clear(),
        }
    }
}
