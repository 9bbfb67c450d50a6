//! The parser's cursor, its error recovery and its nesting limit.
//!
//! After a syntax error the parser is *recovering*: it keeps what it can of the statement, says nothing more
//! about it, and skips to the next one.

use std::hash::Hasher;
use std::ops::Range;
use std::sync::Arc;

use super::ast::*;
use super::{Interner, Tok, Token, lexer, sym};
use crate::diagnostic::Reporter;
use crate::hash::StableHasher;
use crate::{SourceFile, Span, limits};

pub(super) struct Parser<'a> {
    pub source: &'a SourceFile,
    pub tokens: Vec<Token>,
    pub at: usize,
    pub tree: Tree,
    pub report: Reporter,
    pub recovering: bool,
    /// How many statements were malformed.
    pub mistakes: u32,
    /// How many levels enclose the cursor.
    depth: u32,
    /// The deepest level in the expression so far. `a.b` pushes all of `a` one level down after it was read.
    pub peak: u32,
    /// The nesting limit was passed, and the cursor is held at the end until the declaration has unwound.
    pub too_deep: bool,
    reported_too_deep: bool,
    /// In the header of `if`, `for` or `switch`, where `{` opens the block.
    pub in_header: bool,
    /// How many more `{` than `}` the file has.
    pub unclosed: usize,
    /// The indentation of the declaration being read.
    pub indent: usize,
    /// The tokens of each function body.
    pub bodies: Vec<Range<usize>>,
}

pub fn parse(source: Arc<SourceFile>, names: &mut Interner) -> File {
    let mut report = Reporter::new(&source);
    let (tokens, comments) = lexer::lex(&source, names, &mut report);
    let count = |kind| tokens.iter().filter(|token| token.kind == kind).count();
    let mut parser = Parser {
        source: &source,
        unclosed: count(Tok::OpenBrace).saturating_sub(count(Tok::CloseBrace)),
        tokens,
        at: 0,
        tree: Tree::default(),
        report,
        recovering: false,
        mistakes: 0,
        depth: 0,
        peak: 0,
        too_deep: false,
        reported_too_deep: false,
        in_header: false,
        indent: 0,
        bodies: Vec::new(),
    };
    if source.too_large {
        parser.report.error(
            1009,
            Span::default(),
            format!("the file is larger than {} MiB", limits::FILE_BYTES >> 20),
        );
    } else {
        parser.file();
    }
    let outline_hash = parser.outline_hash();
    let Parser { tokens, mut tree, report, mistakes, .. } = parser;
    tree.incomplete = mistakes > 0;
    File { source, tokens, comments, diagnostics: report.finish(), outline_hash, tree }
}

impl Parser<'_> {
    fn outline_hash(&self) -> u64 {
        let (mut hasher, mut from) = (StableHasher::default(), 0);
        for body in self.bodies.iter().chain([&(self.tokens.len()..0)]) {
            for token in &self.tokens[from..body.start] {
                hasher.add((token.kind as u8, token.starts_line, self.source.slice(token.span)));
            }
            from = body.end;
        }
        hasher.finish()
    }

    pub fn token(&self) -> Token {
        self.tokens[self.at]
    }

    pub fn peek(&self) -> Tok {
        self.tokens[self.at].kind
    }

    pub fn peek_ahead(&self, ahead: usize) -> Tok {
        self.tokens.get(self.at + ahead).map_or(Tok::End, |token| token.kind)
    }

    pub fn start(&self) -> u32 {
        self.tokens[self.at].span.start
    }

    /// The end of the last token read.
    pub fn end(&self) -> u32 {
        self.at.checked_sub(1).map_or(0, |last| self.tokens[last].span.end)
    }

    pub fn since(&self, start: u32) -> Span {
        Span::new(start, self.end().max(start))
    }

    pub fn advance(&mut self) -> Token {
        let token = self.token();
        self.at += usize::from(token.kind != Tok::End);
        token
    }

    pub fn eat(&mut self, kind: Tok) -> bool {
        self.eat_as(kind, kind)
    }

    /// Reads a token of this kind, if one is next, and records the role it plays.
    pub fn eat_as(&mut self, kind: Tok, role: Tok) -> bool {
        let found = self.peek() == kind;
        if found {
            self.tokens[self.at].kind = role;
            self.at += 1;
        }
        found
    }

    pub fn expect(&mut self, kind: Tok, what: &str) -> bool {
        let found = self.eat(kind);
        if !found {
            self.expected(what);
        }
        found
    }

    /// Reports the next token as unexpected, and says whether it did.
    #[cold]
    pub fn expected(&mut self, what: &str) -> bool {
        let token = self.token();
        let text = self.source.slice(token.span);
        let after_open_string = self.at > 0 && self.tokens[self.at - 1].kind == Tok::BadOperand;
        if matches!(token.kind, Tok::BadOperand | Tok::BadOperator) || after_open_string {
            self.mistakes += 1;
            self.recovering = true;
        }
        let found = match token.kind {
            _ if self.recovering => return false,
            Tok::End => "the end of the file".to_owned(),
            Tok::Semicolon if text.is_empty() => "the end of the line".to_owned(),
            Tok::String => "a string".to_owned(),
            _ => format!("`{text}`"),
        };
        let reported = self.fail(1101, token.span, &format!("expected {what}, found {found}"));
        self.recovering = true;
        reported
    }

    #[cold]
    pub fn expected_with_note(&mut self, what: &str, note: &str) {
        if self.expected(what) {
            self.report.note(note);
        }
    }

    /// Reports a syntax error, unless this statement or position already has one.
    #[cold]
    pub fn fail(&mut self, code: u16, span: Span, message: &str) -> bool {
        self.mistakes += 1;
        let silent =
            self.recovering || self.too_deep || self.report.last_position() == Some(span.start);
        if !silent {
            self.report.error(code, span, message);
        }
        !silent
    }

    pub fn ident(&mut self, what: &str) -> Ident {
        let token = self.token();
        if !self.eat(Tok::Ident) && !self.eat(Tok::BadOperand) {
            self.expected(what);
            return Ident { symbol: sym::MISSING, span: Span::new(self.end(), self.end()) };
        }
        Ident { symbol: token.symbol, span: token.span }
    }

    /// Whether the line ended after a type's `>`, which the lexer cannot tell from a comparison.
    pub fn line_ended_after_type(&self) -> bool {
        self.token().starts_line && self.at > 0 && self.tokens[self.at - 1].kind == Tok::CloseAngle
    }

    pub fn at_statement_end(&self) -> bool {
        matches!(
            self.peek(),
            Tok::Semicolon | Tok::CloseBrace | Tok::Case | Tok::Default | Tok::End
        ) || self.line_ended_after_type()
    }

    /// Ends the statement or declaration that began at token `first`, having read at least one token.
    pub fn end_statement(&mut self, first: usize) {
        if !self.at_statement_end() && !self.missing_brace() {
            self.expected("the end of the statement");
        }
        if self.at == first && self.peek() != Tok::OpenBrace {
            self.advance();
        }
        if self.recovering {
            self.skip_statement();
        }
        self.recovering = false;
    }

    /// Skips to the start of the next statement, passing over whole blocks.
    pub fn skip_statement(&mut self) {
        let mut braces = 0u32;
        loop {
            let Token { kind, starts_line, .. } = self.token();
            let keyword =
                matches!(kind, Tok::If | Tok::For | Tok::Switch | Tok::Return | Tok::Var | Tok::At)
                    || matches!(
                        kind,
                        Tok::Case | Tok::Default | Tok::Yield | Tok::Break | Tok::Continue
                    )
                    || kind.starts_declaration();
            match kind {
                Tok::End => return,
                Tok::Semicolon | Tok::CloseBrace if braces == 0 => return,
                _ if braces == 0 && starts_line && keyword || self.missing_brace() => return,
                Tok::OpenBrace | Tok::OpenLiteral => braces += 1,
                Tok::CloseBrace | Tok::CloseLiteral => braces = braces.saturating_sub(1),
                _ => {}
            }
            self.at += 1;
        }
    }

    /// The width of the white space before the next token, if that token begins a line.
    pub fn indentation(&self) -> Option<usize> {
        let token = self.token();
        let before = &self.source.text[..token.span.start as usize];
        token.starts_line.then(|| before.len() - before.trim_end_matches([' ', '\t']).len())
    }

    /// Whether a declaration begins here that is best explained by a `}` not typed yet.
    pub fn missing_brace(&self) -> bool {
        self.unclosed > 0
            && (self.peek().starts_declaration() || self.peek() == Tok::At)
            && self.indentation().is_some_and(|indent| indent <= self.indent)
    }

    /// Skips empty statements, and says whether a braced list has another entry.
    pub fn more_in_braces(&mut self) -> bool {
        while self.eat(Tok::Semicolon) {}
        !matches!(self.peek(), Tok::CloseBrace | Tok::End) && !self.missing_brace()
    }

    /// Reads `}`, and returns where it stands or should.
    pub fn close_brace(&mut self) -> u32 {
        let at = self.start();
        self.expect(Tok::CloseBrace, "`}`");
        at
    }

    /// After an entry of a list in brackets, reads the comma and says whether another entry follows.
    pub fn more_in_list(&mut self, close: Tok) -> bool {
        !self.recovering && self.eat(Tok::Comma) && self.peek() != close
    }

    pub fn close_list(&mut self, close: Tok, role: Tok) {
        if self.eat_as(close, role) {
            return;
        }
        let what = if close == Tok::CloseParen { "`,` or `)`" } else { "`,` or `}`" };
        if self.peek() == Tok::Semicolon && self.peek_ahead(1) == close {
            self.expected_with_note(
                what,
                "a list that closes on a later line needs a comma after its last entry",
            );
            self.advance();
            self.eat_as(close, role);
        } else {
            self.expected(what);
        }
    }

    /// Goes one level down. Past the limit the input seems to end, so the parser unwinds by itself.
    pub fn enter(&mut self) {
        self.depth += 1;
        self.reach(self.depth);
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Starts measuring a new expression; give the result to [`Parser::reach`] after it.
    pub fn measure(&mut self) -> u32 {
        std::mem::replace(&mut self.peak, self.depth)
    }

    pub fn reach(&mut self, level: u32) {
        self.peak = self.peak.max(level);
        if level > limits::NESTING && !self.too_deep {
            self.refuse_nesting();
        }
    }

    #[cold]
    fn refuse_nesting(&mut self) {
        if !std::mem::replace(&mut self.reported_too_deep, true) {
            let message = format!("code is nested more than {} levels deep", limits::NESTING);
            self.report.error(1109, self.token().span, message);
        }
        self.mistakes += 1;
        self.too_deep = true;
        self.at = self.tokens.len() - 1;
    }

    /// If the declaration that began at token `first` was nested too deeply, moves past it and says so.
    pub fn skip_if_too_deep(&mut self, first: usize) -> bool {
        if !self.too_deep {
            return false;
        }
        self.at = first + 1;
        self.skip_statement();
        (self.too_deep, self.recovering, self.peak) = (false, true, 0);
        true
    }
}
