//! Parses blocks and statements.

use super::ast::*;
use super::parser::Parser;
use super::{Tok, sym};

impl Parser<'_> {
    /// The block after a signature or header.
    pub fn body(&mut self) -> Block {
        self.in_header = false;
        if self.peek() != Tok::OpenBrace && !self.find_brace() {
            return Block { stmts: Vec::new(), end: self.end() };
        }
        self.advance();
        self.recovering = false;
        let mut stmts = self.statements();
        while matches!(self.peek(), Tok::Case | Tok::Default) {
            self.expected("a statement");
            self.end_statement(self.at);
            stmts.append(&mut self.statements());
        }
        Block { stmts, end: self.close_brace() }
    }

    /// Reports a missing `{`, and moves to one on this line or at the start of the next, if there is one.
    #[cold]
    fn find_brace(&mut self) -> bool {
        if self.peek() == Tok::Semicolon && self.peek_ahead(1) == Tok::OpenBrace {
            self.expected_with_note(
                "`{`",
                "the brace must stand on the same line as what it follows",
            );
            return self.eat(Tok::Semicolon);
        }
        match self.peek() {
            Tok::Define => {
                self.expected_with_note("`{`", "declare the variable in a statement of its own")
            }
            Tok::Assign => self.expected_with_note("`{`", "to compare, write =="),
            _ => _ = self.expected("`{`"),
        }
        loop {
            let token = self.token();
            let ends_line = token.kind == Tok::Semicolon && token.span.start == token.span.end;
            if matches!(token.kind, Tok::OpenBrace | Tok::CloseBrace | Tok::End)
                || ends_line
                || token.starts_line
            {
                return token.kind == Tok::OpenBrace;
            }
            self.advance();
        }
    }

    fn statements(&mut self) -> Vec<Stmt> {
        let mut stmts = Vec::new();
        self.enter();
        while self.more_in_braces() && !matches!(self.peek(), Tok::Case | Tok::Default) {
            let (first, start) = (self.at, self.start());
            let kind = self.statement();
            stmts.push(Stmt { start, kind });
            self.end_statement(first);
        }
        self.leave();
        stmts
    }

    fn statement(&mut self) -> StmtKind {
        match self.peek() {
            Tok::OpenBrace => StmtKind::Block(self.body()),
            Tok::If => self.if_(),
            Tok::For => self.for_(),
            Tok::Switch => self.switch(),
            Tok::Else => self.stray_else(),
            _ => self.flat_statement(),
        }
    }

    /// A statement that holds no others.
    fn flat_statement(&mut self) -> StmtKind {
        match self.peek() {
            Tok::Var => StmtKind::Var(Box::new(self.var())),
            Tok::Return => {
                self.advance();
                StmtKind::Return((!self.at_statement_end()).then(|| self.expr()))
            }
            Tok::Break | Tok::Continue => match self.advance().kind {
                Tok::Break => StmtKind::Break,
                _ => StmtKind::Continue,
            },
            Tok::Yield => self.yield_(),
            Tok::At => {
                let attributes = self.attributes();
                self.refuse_attributes(&attributes);
                if self.peek() == Tok::Var {
                    self.flat_statement()
                } else {
                    self.give_up(Vec::new())
                }
            }
            Tok::Func | Tok::Const | Tok::Type | Tok::Enum | Tok::Script => {
                let span = self.advance().span;
                self.fail(
                    1106,
                    span,
                    &format!("`{}` cannot stand inside a function", self.source.slice(span)),
                );
                self.give_up(Vec::new())
            }
            _ => self.simple_statement(),
        }
    }

    fn give_up(&mut self, read: Vec<ExprId>) -> StmtKind {
        self.recovering = true;
        StmtKind::Error(read)
    }

    fn simple_statement(&mut self) -> StmtKind {
        let left = self.expr();
        let op = self.token();
        match op.kind {
            Tok::Define => {
                self.advance();
                let Expr { span, kind } = &self.tree[left];
                let (span, is_error) = (*span, matches!(kind, ExprKind::Error));
                if let ExprKind::Name(symbol) = *kind {
                    return StmtKind::Define(Ident { symbol, span }, self.expr());
                }
                if !is_error {
                    self.fail(1107, span, "only a new name can stand before `:=`");
                }
                StmtKind::Error(vec![left, self.expr()])
            }
            Tok::Assign
            | Tok::PlusAssign
            | Tok::MinusAssign
            | Tok::StarAssign
            | Tok::SlashAssign
            | Tok::PercentAssign => StmtKind::Assign(left, self.advance().kind, self.expr()),
            Tok::Increment | Tok::Decrement => StmtKind::Step(left, self.advance().kind),
            Tok::Comma => self.multiple_assignment(),
            _ if self.recovering => StmtKind::Error(vec![left]),
            _ if self.in_header || self.at_statement_end() => StmtKind::Expr(left),
            _ => {
                match self.tree[left].kind {
                    ExprKind::Name(sym::START) => {
                        self.expected_with_note(
                            "the end of the statement",
                            "`start` takes a call of this script's own coroutine",
                        );
                    }
                    _ => _ = self.expected("the end of the statement"),
                }
                // A lone word before the mistake is more likely a misspelt keyword than a name.
                let is_word = matches!(self.tree[left].kind, ExprKind::Name(_));
                StmtKind::Error(if is_word { Vec::new() } else { vec![left] })
            }
        }
    }

    #[cold]
    fn multiple_assignment(&mut self) -> StmtKind {
        let (comma, rest) =
            (self.token().span, self.tokens[self.at..].iter().map(|token| token.kind));
        let mut line = rest
            .take_while(|kind| !matches!(kind, Tok::Semicolon | Tok::OpenBrace | Tok::CloseBrace))
            .take(256);
        if line.any(|kind| matches!(kind, Tok::Assign | Tok::Define)) {
            self.fail(1112, comma, "a statement assigns only one value");
        } else {
            self.expected("the end of the statement");
        }
        self.give_up(Vec::new())
    }

    fn yield_(&mut self) -> StmtKind {
        self.advance();
        let word = self.token().symbol;
        if self.at_statement_end() {
            return StmtKind::Yield(None, None);
        }
        if !matches!(word, sym::WAIT | sym::FRAMES | sym::FIXED)
            || self.peek_ahead(1) != Tok::OpenParen
        {
            return StmtKind::Yield(None, Some(self.expr()));
        }
        self.eat_as(Tok::Ident, Tok::ContextWord);
        self.advance();
        let amount = self.expr();
        self.expect(Tok::CloseParen, "`)`");
        StmtKind::Yield(Some(word), Some(amount))
    }

    /// Reads the keyword and the expression that stand before a block.
    fn header(&mut self) -> ExprId {
        self.advance();
        self.in_header = true;
        let value = self.expr();
        self.in_header = false;
        match self.peek() {
            Tok::OpenBrace | Tok::Semicolon => value,
            _ if self.recovering => value,
            Tok::Define => self.error_expr(),
            _ => self.untyped(value),
        }
    }

    fn if_(&mut self) -> StmtKind {
        let mut arms = Vec::new();
        loop {
            let (start, condition) = (self.start(), self.header());
            arms.push(Arm { start, condition, block: self.body() });
            if !self.eat(Tok::Else) {
                return StmtKind::If(arms, None);
            }
            if self.peek() != Tok::If {
                return StmtKind::If(arms, Some(Box::new(self.body())));
            }
        }
    }

    fn stray_else(&mut self) -> StmtKind {
        let span = self.advance().span;
        self.fail(1113, span, "`else` must stand on the line of the `}` before it");
        if self.peek() == Tok::If { self.if_() } else { StmtKind::Block(self.body()) }
    }

    fn for_(&mut self) -> StmtKind {
        let mut header = self.for_header();
        header.block = self.body();
        StmtKind::For(header)
    }

    fn for_header(&mut self) -> Box<Loop> {
        self.advance();
        self.in_header = true;
        let mut header = Box::new(Loop::default());
        let first = self.header_statement();
        let is_written = |p: &Self| {
            p.token().span.start != p.token().span.end || p.peek_ahead(1) != Tok::OpenBrace
        };
        if is_written(self) && self.eat_as(Tok::Semicolon, Tok::HeaderSemicolon) {
            header.init = first;
            header.condition = (self.peek() != Tok::Semicolon).then(|| self.expr());
            if self.eat_as(Tok::Semicolon, Tok::HeaderSemicolon) {
                header.post = self.header_statement();
            } else {
                self.expected("`;`");
            }
        } else if let Some(Stmt { kind: StmtKind::Expr(condition), .. }) = first {
            header.condition = Some(condition);
        } else if let Some(first) = first {
            self.fail(
                1110,
                self.since(first.start),
                "a loop's header is a condition, or has three parts",
            );
            self.recovering = true;
            header.init = Some(first).filter(|_| self.peek() == Tok::OpenBrace);
        }
        header
    }

    fn header_statement(&mut self) -> Option<Stmt> {
        let present = !matches!(self.peek(), Tok::Semicolon | Tok::OpenBrace);
        present.then(|| Stmt { start: self.start(), kind: self.simple_statement() })
    }

    fn switch(&mut self) -> StmtKind {
        let (tag, mut clauses) = (self.header(), Vec::new());
        if self.peek() != Tok::OpenBrace && !self.find_brace() {
            return StmtKind::Error(vec![tag]);
        }
        self.advance();
        self.recovering = false;
        while self.more_in_braces() {
            let keyword = self.token().span;
            if let Some(values) = self.clause_head() {
                let stmts = self.statements();
                clauses.push(Clause { keyword, values, block: Block { stmts, end: self.start() } });
            }
        }
        self.close_brace();
        StmtKind::Switch(tag, clauses)
    }

    fn clause_head(&mut self) -> Option<Vec<ExprId>> {
        let (first, mut values) = (self.at, Vec::new());
        if self.eat(Tok::Case) {
            values.push(self.expr());
            while !self.recovering && self.eat(Tok::Comma) {
                values.push(self.expr());
            }
        } else if !self.eat(Tok::Default) {
            self.expected("`case` or `default`");
            self.end_statement(first);
            return None;
        }
        if !self.eat_as(Tok::Colon, Tok::CaseColon) {
            self.expected("`:`");
            self.skip_statement();
        }
        self.recovering = false;
        Some(values)
    }
}
