//! Parses files, declarations, attributes and types.

use super::ast::*;
use super::parser::Parser;
use super::{Tok, lexer, sym};

impl Parser<'_> {
    pub fn file(&mut self) {
        if self.eat(Tok::Package) {
            self.tree.package =
                Some(self.ident("the package's name")).filter(|name| name.symbol != sym::MISSING);
            self.end_statement(0);
        } else {
            self.fail(1102, self.token().span, "a file must begin with `package`");
        }
        let mut declared = false;
        loop {
            while self.eat(Tok::Semicolon) {}
            let first = self.at;
            match self.peek() {
                Tok::End => return,
                Tok::Import => self.imports(declared),
                _ => {
                    declared = true;
                    self.declaration();
                }
            }
            self.end_statement(first);
        }
    }

    fn imports(&mut self, after_declaration: bool) {
        let keyword = self.advance();
        if after_declaration {
            self.report.error(1104, keyword.span, "imports must come before all declarations");
        }
        if !self.eat(Tok::OpenParen) {
            return self.import();
        }
        loop {
            while self.eat(Tok::Semicolon) {}
            if !matches!(self.peek(), Tok::String | Tok::BadOperand) {
                break;
            }
            self.import();
            if !matches!(self.peek(), Tok::Semicolon | Tok::CloseParen) {
                self.expected_with_note(
                    "the end of the line",
                    "write one import to a line, without commas",
                );
                self.eat(Tok::Comma);
            }
        }
        self.expect(Tok::CloseParen, "an import path or `)`");
    }

    fn import(&mut self) {
        let span = self.token().span;
        if self.eat(Tok::String) {
            self.tree
                .imports
                .push(Import { path: lexer::string_value(self.source.slice(span)), span });
        } else if !self.eat(Tok::BadOperand) {
            self.expected_with_note(
                "an import path in quotes",
                "imports have no aliases: write import \"aego/log\"",
            );
        }
    }

    fn declaration(&mut self) {
        self.indent = self.indentation().unwrap_or(0);
        let start = self.start();
        let attributes = self.attributes();
        match self.peek() {
            Tok::Func => return self.function(start, attributes),
            Tok::Script => return self.script(start, attributes),
            Tok::Const | Tok::Type | Tok::Enum | Tok::Var => self.refuse_attributes(&attributes),
            _ => {}
        }
        let start = self.start();
        match self.peek() {
            Tok::Const if self.peek_ahead(1) == Tok::OpenParen => self.constant_group(),
            Tok::Const => self.constant(start),
            Tok::Type => self.struct_(start),
            Tok::Enum => self.enum_(start),
            Tok::Var => {
                let keyword = self.advance();
                self.fail(1105, keyword.span, "a package cannot hold variables");
                self.recovering = true;
            }
            _ => self.expected_with_note(
                "a declaration",
                "a file declares const, type, enum, func and script",
            ),
        }
    }

    pub fn refuse_attributes(&mut self, attributes: &[Attribute]) {
        if let Some(first) = attributes.first() {
            self.fail(1103, first.span, "an attribute cannot stand here");
        }
    }

    pub fn attributes(&mut self) -> Vec<Attribute> {
        let mut attributes = Vec::new();
        while self.peek() == Tok::At {
            let (first, start) = (self.at, self.advance().span.start);
            let (name, mut args) = (self.ident("the attribute's name"), Vec::new());
            if self.eat(Tok::OpenParen) {
                let mut more = self.peek() != Tok::CloseParen;
                while more {
                    let key = (self.peek_ahead(1) == Tok::Assign).then(|| self.ident("a name"));
                    self.at += usize::from(key.is_some() && self.peek() == Tok::Assign);
                    args.push(Element { key, value: self.expr() });
                    more = self.more_in_list(Tok::CloseParen);
                }
                self.close_list(Tok::CloseParen, Tok::CloseParen);
            }
            if self.skip_if_too_deep(first) {
                args.clear();
            }
            attributes.push(Attribute { name, args, span: self.since(start) });
            while self.eat(Tok::Semicolon) {}
        }
        attributes
    }

    fn constant_group(&mut self) {
        self.advance();
        self.expected_with_note(
            "the constant's name",
            "there are no groups: write `const` before each constant",
        );
        while !matches!(self.peek(), Tok::CloseParen | Tok::End)
            && !self.peek().starts_declaration()
        {
            self.advance();
        }
    }

    fn constant(&mut self, start: u32) {
        let (first, first_expr) = (self.at, self.tree.exprs.len());
        self.advance();
        let name = self.ident("the constant's name");
        let ty = (self.peek() != Tok::Assign).then(|| self.type_expr());
        let value = self.expect(Tok::Assign, "`=`").then(|| self.expr());
        let whole = !self.skip_if_too_deep(first);
        let value = value.filter(|_| whole).unwrap_or_else(|| self.error_expr());
        let exprs = first_expr..self.tree.exprs.len();
        self.tree.constants.push(Constant {
            name,
            ty: ty.filter(|_| whole),
            value,
            exprs,
            span: self.since(start),
        });
    }

    /// Reads `{ entry; … }`, and returns where it closes.
    fn entries(&mut self, mut entry: impl FnMut(&mut Self)) -> u32 {
        if !self.expect(Tok::OpenBrace, "`{`") {
            return self.end();
        }
        self.recovering = false;
        let indent = self.indent;
        while self.more_in_braces() {
            let first = self.at;
            entry(self);
            self.skip_if_too_deep(first);
            self.indent = indent;
            self.end_statement(first);
        }
        self.close_brace()
    }

    fn struct_(&mut self, start: u32) {
        self.advance();
        let (name, mut fields) = (self.ident("the type's name"), Vec::new());
        if self.expect(Tok::Struct, "`struct`") {
            self.entries(|p| fields.push(p.typed("a field's name")));
        }
        self.tree.structs.push(Struct { name, fields, span: self.since(start) });
    }

    fn enum_(&mut self, start: u32) {
        self.advance();
        let (name, mut members) = (self.ident("the enum's name"), Vec::new());
        self.entries(|p| {
            members.push(p.ident("a member's name"));
            if matches!(p.peek(), Tok::Comma | Tok::Assign) {
                p.expected_with_note(
                    "the end of the line",
                    "write one member to a line; they are numbered from 0",
                );
            }
            while p.eat(Tok::Comma) && p.peek() == Tok::Ident {
                members.push(p.ident("a member's name"));
            }
        });
        self.tree.enums.push(Enum { name, members, span: self.since(start) });
    }

    fn script(&mut self, start: u32, attributes: Vec<Attribute>) {
        self.advance();
        let name = self.ident("the script's name");
        let (mut fields, mut signals, first_method) =
            (Vec::new(), Vec::new(), self.tree.functions.len());
        let end = self.entries(|p| p.script_member(&mut fields, &mut signals));
        let methods = first_method..self.tree.functions.len();
        self.tree.scripts.push(Script {
            attributes,
            name,
            fields,
            signals,
            methods,
            end,
            span: self.since(start),
        });
    }

    fn script_member(&mut self, fields: &mut Vec<Field>, signals: &mut Vec<Signal>) {
        self.indent = self.indentation().unwrap_or(self.indent);
        let start = self.start();
        let attributes = self.attributes();
        match self.peek() {
            Tok::Func => self.function(start, attributes),
            Tok::Var => {
                let first = self.at;
                let mut var = self.var();
                if self.skip_if_too_deep(first) {
                    var.value = None;
                }
                fields.push(Field { attributes, var, span: self.since(start) });
            }
            Tok::Signal => {
                self.refuse_attributes(&attributes);
                self.advance();
                signals
                    .push(Signal { name: self.ident("the signal's name"), params: self.params() });
                if !self.at_statement_end() {
                    self.expected_with_note("the end of the line", "a signal has no result");
                }
            }
            _ => self.expected_with_note(
                "`var`, `func` or `signal`",
                "other declarations stand outside the script",
            ),
        }
    }

    pub fn var(&mut self) -> Var {
        self.advance();
        let name = self.ident("the variable's name");
        if self.peek() == Tok::Assign {
            self.expected_with_note(
                "a type",
                "write `var x T = value`, or in a function `x := value`",
            );
        }
        let ty = self.type_expr();
        let value = (!self.line_ended_after_type() && self.eat(Tok::Assign)).then(|| self.expr());
        Var { name, ty, value }
    }

    fn typed(&mut self, what: &str) -> Typed {
        let name = self.ident(what);
        if self.peek() == Tok::Comma {
            self.expected_with_note("a type", "each name has its own type, as in `a int, b int`");
        }
        Typed { name, ty: self.type_expr() }
    }

    fn params(&mut self) -> Vec<Typed> {
        let mut params = Vec::new();
        if self.expect(Tok::OpenParen, "`(`") {
            while !matches!(self.peek(), Tok::CloseParen | Tok::End) {
                params.push(self.typed("a parameter's name"));
                if !self.eat(Tok::Comma) {
                    break;
                }
            }
            self.close_list(Tok::CloseParen, Tok::CloseParen);
        }
        params
    }

    fn function(&mut self, start: u32, attributes: Vec<Attribute>) {
        let (first, mistakes) = (self.at, self.mistakes);
        self.advance();
        let (name, params) = (self.ident("the function's name"), self.params());
        let result = matches!(self.peek(), Tok::Ident | Tok::OpenBracket).then(|| self.type_expr());
        let coroutine = self.eat(Tok::Coroutine);
        let (brace, body_start) = (self.at, self.token().span.end);
        let mut body = self.body();
        if self.skip_if_too_deep(first) {
            body = Block { stmts: Vec::new(), end: self.end() };
        } else {
            self.bodies.push(brace..self.at);
        }
        let (incomplete, span) = (self.mistakes != mistakes, self.since(start));
        self.tree.functions.push(Function {
            attributes,
            name,
            params,
            result,
            coroutine,
            body_start,
            body,
            incomplete,
            span,
        });
    }

    pub fn type_expr(&mut self) -> TypeExpr {
        let (start, mut slices) = (self.start(), 0);
        self.enter();
        while self.eat(Tok::OpenBracket) {
            if !self.eat(Tok::CloseBracket) {
                self.expected_with_note("`]`", "there are no arrays of a fixed size: write []T");
            }
            slices += 1;
            self.enter();
        }
        let (mut qualifier, mut name) = (None, self.ident("a type"));
        if self.eat(Tok::Dot) {
            (qualifier, name) = (Some(name), self.ident("a type's name"));
        }
        let args = if matches!(self.peek(), Tok::Lt | Tok::OpenAngle) {
            self.type_arguments()
        } else {
            Vec::new()
        };
        (0..=slices).for_each(|_| self.leave());
        if self.too_deep {
            name.symbol = sym::MISSING;
        }
        TypeExpr { slices, qualifier, name, args, span: self.since(start) }
    }

    pub fn type_arguments(&mut self) -> Vec<TypeExpr> {
        self.eat_as(self.peek(), Tok::OpenAngle);
        let mut args = vec![self.type_expr()];
        while self.eat(Tok::Comma) {
            args.push(self.type_expr());
        }
        if self.peek() == Tok::Ge {
            self.expected_with_note("`>`", "`>=` is one operator: put a space before the `=`");
        } else if !self.eat_as(Tok::Gt, Tok::CloseAngle) {
            self.expected("`>`");
        }
        args
    }
}
