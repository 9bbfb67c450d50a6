//! Tokens.

use super::Symbol;
use crate::Span;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Tok,
    /// Whether a line break stands between this token and the one before.
    pub starts_line: bool,
    pub span: Span,
    /// For an identifier.
    pub symbol: Symbol,
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tok {
    Ident, Int, Float, String,
    Package, Import, Script, Type, Struct, Enum, Var, Const, Func, Return, If, Else, For, Switch, Case, Default,
    Break, Continue, True, False, Nil, Yield, Signal, Coroutine,
    Plus, Minus, Star, Slash, Percent, Eq, Ne, Lt, Le, Gt, Ge, And, Or, Not,
    Assign, Define, PlusAssign, MinusAssign, StarAssign, SlashAssign, PercentAssign, Increment, Decrement,
    OpenParen, CloseParen, OpenBracket, CloseBracket, OpenBrace, CloseBrace, Comma, Dot, Colon, At,
    /// Written, or empty at a line's end.
    Semicolon,
    /// Around type arguments.
    OpenAngle, CloseAngle,
    /// The parser gives these kinds to tokens whose role it has found, for the formatter and the editor.
    Negate, OpenLiteral, CloseLiteral, HeaderSemicolon, CaseColon, ContextWord,
    /// Already reported, and standing where an operand or an operator would.
    BadOperand, BadOperator,
    End,
}

#[rustfmt::skip]
pub const KEYWORDS: [(&str, Tok); 24] = [
    ("package", Tok::Package), ("import", Tok::Import), ("script", Tok::Script), ("type", Tok::Type),
    ("struct", Tok::Struct), ("enum", Tok::Enum), ("var", Tok::Var), ("const", Tok::Const), ("func", Tok::Func),
    ("return", Tok::Return), ("if", Tok::If), ("else", Tok::Else), ("for", Tok::For), ("switch", Tok::Switch),
    ("case", Tok::Case), ("default", Tok::Default), ("break", Tok::Break), ("continue", Tok::Continue),
    ("true", Tok::True), ("false", Tok::False), ("nil", Tok::Nil), ("yield", Tok::Yield), ("signal", Tok::Signal),
    ("coroutine", Tok::Coroutine),
];

impl Tok {
    /// Whether a line break after this token ends the statement.
    pub fn ends_line(self) -> bool {
        use Tok::*;
        matches!(self, Ident | Int | Float | String | True | False | Nil | BadOperand)
            || matches!(self, CloseParen | CloseBracket | CloseBrace | Increment | Decrement)
            || matches!(self, Return | Break | Continue | Yield)
    }

    /// How tightly a binary operator binds; 0 for other tokens.
    pub fn precedence(self) -> u8 {
        match self {
            Tok::Or => 1,
            Tok::And => 2,
            Tok::Eq | Tok::Ne | Tok::Lt | Tok::Le | Tok::Gt | Tok::Ge => 3,
            Tok::Plus | Tok::Minus => 4,
            Tok::Star | Tok::Slash | Tok::Percent | Tok::BadOperator => 5,
            _ => 0,
        }
    }

    pub fn starts_declaration(self) -> bool {
        matches!(
            self,
            Tok::Func
                | Tok::Const
                | Tok::Type
                | Tok::Enum
                | Tok::Script
                | Tok::Signal
                | Tok::Import
        )
    }
}
