//! Parses expressions.

use super::ast::*;
use super::parser::Parser;
use super::{Tok, lexer, sym};
use crate::Span;

impl Parser<'_> {
    fn push(&mut self, start: u32, kind: ExprKind) -> ExprId {
        self.tree.exprs.push(Expr { span: self.since(start), kind });
        ExprId(self.tree.exprs.len() as u32 - 1)
    }

    pub fn error_expr(&mut self) -> ExprId {
        self.push(self.end(), ExprKind::Error)
    }

    /// An expression whose names are resolved, but whose value is taken for an error.
    pub fn untyped(&mut self, value: ExprId) -> ExprId {
        let error = self.error_expr();
        self.push(
            self.tree[value].span.start,
            ExprKind::Chain(value, vec![(Tok::BadOperator, error)]),
        )
    }

    pub fn expr(&mut self) -> ExprId {
        self.binary(1)
    }

    /// An expression inside brackets, where a composite literal cannot be taken for a block.
    fn enclosed(&mut self) -> ExprId {
        let in_header = std::mem::take(&mut self.in_header);
        let inner = self.binary(1);
        self.in_header = in_header;
        inner
    }

    /// An expression whose operators bind at least as tightly as `weakest`.
    fn binary(&mut self, weakest: u8) -> ExprId {
        let (start, outer) = (self.start(), self.measure());
        self.enter();
        let mut left = self.unary();
        while self.peek().precedence() >= weakest {
            let (precedence, mut links) = (self.peek().precedence(), Vec::new());
            self.reach(self.peak + 1);
            while self.peek().precedence() == precedence {
                links.push((self.advance().kind, self.binary(precedence + 1)));
            }
            left = self.push(start, ExprKind::Chain(left, links));
        }
        self.leave();
        self.peak = self.peak.max(outer);
        left
    }

    fn unary(&mut self) -> ExprId {
        let start = self.start();
        let negates = self.eat_as(Tok::Minus, Tok::Negate);
        if negates || self.eat(Tok::Not) {
            self.enter();
            let operand = self.unary();
            self.leave();
            return self.push(
                start,
                if negates { ExprKind::Negate(operand) } else { ExprKind::Not(operand) },
            );
        }
        if self.token().symbol == sym::START
            && self.peek_ahead(1) == Tok::Ident
            && self.peek_ahead(2) == Tok::OpenParen
        {
            return self.start_call(start);
        }
        let mut left = self.operand();
        while matches!(self.peek(), Tok::Dot | Tok::OpenBracket | Tok::OpenParen | Tok::OpenAngle) {
            self.reach(self.peak + 1);
            let kind = self.suffix(left);
            left = self.push(start, kind);
        }
        left
    }

    fn start_call(&mut self, start: u32) -> ExprId {
        self.eat_as(Tok::Ident, Tok::ContextWord);
        let name = self.ident("a coroutine's name");
        let args = self.arguments();
        self.push(start, ExprKind::Start(name, args.into()))
    }

    fn suffix(&mut self, left: ExprId) -> ExprKind {
        match self.peek() {
            Tok::OpenParen => ExprKind::Call(left, self.arguments()),
            Tok::OpenAngle => ExprKind::Generic(left, self.type_arguments()),
            Tok::Dot => {
                self.advance();
                ExprKind::Member(left, self.ident("a name after `.`"))
            }
            _ => {
                self.advance();
                let index = self.enclosed();
                if self.peek() == Tok::Colon {
                    self.expected_with_note(
                        "`]`",
                        "a slice cannot be cut; append the elements you want to a new one",
                    );
                }
                let is_cut = self.peek() == Tok::Colon;
                self.expect(Tok::CloseBracket, "`]`");
                if is_cut { ExprKind::Error } else { ExprKind::Index(left, index) }
            }
        }
    }

    /// A malformed list ends in an error node, which keeps the checker from counting its entries.
    fn arguments(&mut self) -> Vec<ExprId> {
        self.advance();
        let (mut args, mut more) = (Vec::new(), self.peek() != Tok::CloseParen);
        while more {
            args.push(self.enclosed());
            more = self.more_in_list(Tok::CloseParen);
        }
        self.close_list(Tok::CloseParen, Tok::CloseParen);
        if self.recovering {
            args.push(self.error_expr());
        }
        args
    }

    fn operand(&mut self) -> ExprId {
        let start = self.start();
        let qualified = self.peek_ahead(1) == Tok::Dot && self.peek_ahead(2) == Tok::Ident;
        let kind = match self.peek() {
            Tok::OpenBracket => self.composite(),
            Tok::Ident
                if !self.in_header
                    && self.peek_ahead(if qualified { 3 } else { 1 }) == Tok::OpenBrace =>
            {
                self.composite()
            }
            Tok::OpenParen => {
                self.advance();
                let inner = self.enclosed();
                self.expect(Tok::CloseParen, "`)`");
                ExprKind::Paren(inner)
            }
            _ => self.atom(),
        };
        self.push(start, kind)
    }

    fn atom(&mut self) -> ExprKind {
        let token = self.token();
        let text = self.source.slice(token.span);
        let kind = match token.kind {
            Tok::Ident => ExprKind::Name(token.symbol),
            Tok::Int => ExprKind::Int(int_value(text)),
            Tok::Float => float_literal(text),
            Tok::String => ExprKind::String(lexer::string_value(text)),
            Tok::True | Tok::False => ExprKind::Bool(token.kind == Tok::True),
            Tok::Nil => ExprKind::Nil,
            Tok::BadOperand => ExprKind::Error,
            _ => {
                self.expected("an expression");
                return ExprKind::Error;
            }
        };
        self.advance();
        kind
    }

    fn composite(&mut self) -> ExprKind {
        let ty = Box::new(self.type_expr());
        if !self.eat_as(Tok::OpenBrace, Tok::OpenLiteral) {
            self.fail(1111, ty.span, "a slice type is not a value");
            self.recovering = true;
            return ExprKind::Error;
        }
        let (mut elements, mut more) = (Vec::new(), self.peek() != Tok::CloseBrace);
        while more {
            elements.push(self.element());
            more = self.more_in_list(Tok::CloseBrace);
        }
        if self.recovering {
            self.skip_to_literal_end();
        }
        self.close_list(Tok::CloseBrace, Tok::CloseLiteral);
        if self.recovering {
            elements.push(Element { key: None, value: self.error_expr() });
        }
        ExprKind::Composite(ty, elements)
    }

    /// Keeps the `}` of a malformed literal from closing the block around it.
    #[cold]
    fn skip_to_literal_end(&mut self) {
        if self.unclosed == 0 {
            self.skip_statement();
        }
    }

    fn element(&mut self) -> Element {
        if self.peek() == Tok::OpenBrace {
            self.expected_with_note(
                "an expression",
                "each element names its type, as in []Vec2{Vec2{1, 2}}",
            );
        }
        let value = self.enclosed();
        if !self.eat(Tok::Colon) {
            return Element { key: None, value };
        }
        Element { key: Some(self.key(value)), value: self.enclosed() }
    }

    fn key(&mut self, key: ExprId) -> Ident {
        let span: Span = self.tree[key].span;
        match self.tree[key].kind {
            ExprKind::Name(symbol) => return Ident { symbol, span },
            ExprKind::Error => {}
            _ => _ = self.fail(1108, span, "a key must be the name of a field"),
        }
        Ident { symbol: sym::MISSING, span }
    }
}

fn int_value(text: &str) -> u64 {
    let (radix, digits) = if text.starts_with("0x") || text.starts_with("0X") {
        (16, &text[2..])
    } else {
        (10, text)
    };
    let digits = digits.chars().filter_map(|digit| digit.to_digit(radix));
    digits.fold(0, |value: u64, digit| {
        value.saturating_mul(radix.into()).saturating_add(digit.into())
    })
}

fn float_literal(text: &str) -> ExprKind {
    let digits = if text.contains('_') { &text.replace('_', "") } else { text };
    digits
        .parse()
        .and_then(|narrow| Ok(ExprKind::Float(narrow, digits.parse()?)))
        .unwrap_or(ExprKind::Error)
}
