//! Checks expressions, and fits their values to the types that are wanted.

use aego_vm::num;

use super::names::Meaning;
use super::*;
use crate::syntax::ast::ExprKind as Syntax;

/// Where a value is needed, for the message when its type is wrong.
#[derive(Clone, Copy)]
pub(super) enum Use<'a> {
    /// A phrase like "an index".
    In(&'static str),
    /// A parameter's, field's or variable's kind and name.
    For(&'static str, &'a str),
}

impl Checker<'_> {
    pub(super) fn meaning(&mut self, id: ast::ExprId, called: bool) -> Meaning {
        let ast::Expr { span, kind } = &self.tree[id];
        Meaning::Value(match kind {
            Syntax::Name(symbol) => return self.name(ast::Ident { symbol: *symbol, span: *span }),
            Syntax::Paren(inner) => return self.meaning(*inner, called),
            Syntax::Member(base, name) => {
                let meaning = self.meaning(*base, false);
                return self.member(meaning, self.span(*base), *name, called);
            }
            Syntax::Chain(first, links) => self.chain(*first, links),
            Syntax::Call(callee, args) => self.call(*callee, args, *span).0,
            Syntax::Negate(operand) => self.negate(*operand, *span),
            Syntax::Not(operand) => self.not(*operand, *span),
            Syntax::Index(slice, index) => self.element(*slice, *index),
            Syntax::Composite(ty, elements) => self.composite(ty, elements, *span),
            Syntax::Start(name, args) => self.start(*name, args, *span),
            _ => self.literal(kind, *span),
        })
    }

    fn literal(&mut self, kind: &Syntax, span: Span) -> Operand {
        match *kind {
            Syntax::Int(value) => match i64::try_from(value) {
                Ok(value) => Operand::Int(value),
                Err(_) => {
                    self.error(2012, span, format!("{} does not fit in an int", self.quote(span)))
                }
            },
            Syntax::Float(narrow, wide) if wide.is_finite() => {
                Operand::Float(narrow, fold::whole(wide))
            }
            Syntax::Float(..) => {
                self.error(2012, span, format!("{} does not fit in a float", self.quote(span)))
            }
            Syntax::String(ref text) => self.constant(Type::STRING, Const::String(text.clone())),
            Syntax::Bool(value) => self.constant(Type::BOOL, Const::Bool(value)),
            Syntax::Nil => Operand::Nil,
            _ => Operand::Error,
        }
    }

    pub(super) fn value(&mut self, id: ast::ExprId) -> Operand {
        let meaning = self.meaning(id, false);
        self.as_value(meaning, self.span(id))
    }

    pub(super) fn as_value(&mut self, meaning: Meaning, span: Span) -> Operand {
        let (what, note) = match meaning {
            Meaning::Value(Operand::Typed(id)) if self.body[id].ty == Type::VOID => {
                ("has no result", "call it in a statement of its own")
            }
            Meaning::Value(operand) => return operand,
            Meaning::Type(_) | Meaning::Generic(_) => (
                "is a type, not a value",
                "a literal in the header of if, for or switch needs parentheses: (T{})",
            ),
            Meaning::Package(_) | Meaning::Module(_) => {
                ("is a package, not a value", "name one of its members")
            }
            Meaning::Script(_) => {
                ("is a script, not a value", "reach an instance with node.GetScript<T>()")
            }
            Meaning::Signal(_) => ("is a signal, not a value", "call its Emit or Connect"),
            Meaning::Callee(_) => ("is a function, not a value", "to call it, add parentheses"),
        };
        self.error_with_note(2024, span, format!("{} {what}", self.quote(span)), note)
    }

    /// Checks expressions for their own mistakes, when what they belong to is already wrong.
    pub(super) fn visit(&mut self, exprs: &[ast::ExprId]) -> Operand {
        for &id in exprs {
            self.meaning(id, false);
        }
        Operand::Error
    }

    /// The type of an operand; that of an untyped number is the one it would default to.
    pub(super) fn type_of(&self, operand: Operand) -> Type {
        match operand {
            Operand::Typed(id) => self.body[id].ty,
            Operand::Int(_) => Type::INT,
            Operand::Float(..) => Type::FLOAT,
            Operand::Nil | Operand::Error => Type::ERROR,
        }
    }

    /// The operand's value, if the language counts it as a constant.
    pub(super) fn constant_of(&self, operand: Operand) -> Option<Const> {
        match operand {
            Operand::Int(value) => Some(Const::Int(value)),
            Operand::Float(value, _) => Some(Const::Float(value)),
            Operand::Typed(id) => match &self.body[id].kind {
                ExprKind::Const(Const::Vector(_) | Const::Zero) => None,
                ExprKind::Const(value) => Some(value.clone()),
                _ => None,
            },
            Operand::Nil | Operand::Error => None,
        }
    }

    pub(super) fn describe(&self, operand: Operand) -> String {
        match operand {
            Operand::Int(value) => format!("the number {value}"),
            Operand::Float(value, _) if value.is_finite() => {
                format!("the number {}", num::float_text(value))
            }
            Operand::Float(..) => "a number beyond the range of float".to_owned(),
            Operand::Nil => "nil".to_owned(),
            _ => format!("value of type {}", self.type_name(self.type_of(operand))),
        }
    }

    /// The operand as a value of type `want`, unless that is a new mistake.
    pub(super) fn fit(&mut self, operand: Operand, want: Type) -> Option<ExprId> {
        let value = match (operand, want) {
            (Operand::Typed(id), _) if self.body[id].ty == want => return Some(id),
            (Operand::Error, _) | (_, Type::ERROR) => return Some(self.placeholder()),
            (Operand::Int(value) | Operand::Float(_, Some(value)), Type::INT) => Const::Int(value),
            (Operand::Int(value), Type::FLOAT) => Const::Float(num::int_to_float(value)),
            (Operand::Float(value, _), Type::FLOAT) if value.is_finite() => Const::Float(value),
            (Operand::Nil, _) if want.is_nilable() => Const::Zero,
            _ => return None,
        };
        Some(self.push(want, ExprKind::Const(value)))
    }

    pub(super) fn coerce(
        &mut self,
        operand: Operand,
        want: Type,
        span: Span,
        place: Use,
    ) -> ExprId {
        self.fit(operand, want).unwrap_or_else(|| self.mismatch(operand, want, span, place))
    }

    #[cold]
    fn mismatch(&mut self, operand: Operand, want: Type, span: Span, place: Use) -> ExprId {
        let (given, wanted) = (self.describe(operand), self.type_name(want));
        match place {
            Use::In(phrase) => {
                self.error(2003, span, format!("cannot use {given} as {wanted} in {phrase}"))
            }
            Use::For(kind, name) => self.error(
                2003,
                span,
                format!("cannot use {given} as {wanted} for {kind} `{name}`"),
            ),
        };
        self.advise_conversion(operand, want);
        self.placeholder()
    }

    pub(super) fn advise_conversion(&mut self, operand: Operand, want: Type) {
        let given = self.type_of(operand);
        if given != want && calls::converts(given, want) {
            self.report
                .note(format!("nothing converts by itself: write {}(…)", self.type_name(want)));
        } else if matches!(operand, Operand::Nil) && want.element().is_some() {
            self.report.note(format!(
                "a slice is never nil: test len(…) == 0, or assign {}{{}}",
                self.type_name(want)
            ));
        } else if want == Type::BOOL && (given == Type::INT || given.is_nilable()) {
            self.report
                .note(format!("compare it: … != {}", if given == Type::INT { "0" } else { "nil" }));
        }
    }

    pub(super) fn expect(&mut self, id: ast::ExprId, want: Type, place: Use) -> ExprId {
        let operand = self.value(id);
        self.coerce(operand, want, self.span(id), place)
    }

    /// Gives an untyped number its default type.
    pub(super) fn with_default_type(&mut self, operand: Operand, span: Span) -> ExprId {
        if let Operand::Nil = operand {
            self.error(2020, span, "nil has no type of its own");
        }
        self.coerce(operand, self.type_of(operand), span, Use::In("an expression"))
    }

    fn element(&mut self, slice: ast::ExprId, index: ast::ExprId) -> Operand {
        let whole = self.value(slice);
        let position = self.expect(index, Type::INT, Use::In("an index"));
        self.index(whole, position, self.span(slice), self.span(index))
    }

    fn index(&mut self, whole: Operand, index: ExprId, span: Span, index_span: Span) -> Operand {
        if let ExprKind::Const(Const::Int(negative @ ..0)) = self.body[index].kind {
            return self.error_with_note(
                2004,
                index_span,
                format!("index {negative} is negative"),
                "indices start at 0",
            );
        }
        match (whole, self.type_of(whole).element()) {
            (Operand::Typed(slice), Some(element)) => {
                self.typed(element, ExprKind::Element { slice, index })
            }
            (Operand::Error, _) => Operand::Error,
            _ => self.error_with_note(
                2004,
                span,
                format!("cannot index {}", self.describe(whole)),
                "only slices have elements",
            ),
        }
    }
}
