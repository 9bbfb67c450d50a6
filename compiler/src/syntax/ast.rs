//! The syntax tree of one file. Operator chains and `else if` chains are flat, so nesting bounds its depth.

use std::ops::Range;
use std::sync::Arc;

use super::{Symbol, Tok, Token};
use crate::hir::Name;
use crate::{Diagnostic, SourceFile, Span};

pub struct File {
    pub source: Arc<SourceFile>,
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    pub diagnostics: Vec<Diagnostic>,
    /// Covers every token outside function bodies: all that other files can depend on.
    pub outline_hash: u64,
    pub tree: Tree,
}

#[derive(Default)]
pub struct Tree {
    pub package: Option<Ident>,
    pub imports: Vec<Import>,
    pub constants: Vec<Constant>,
    pub structs: Vec<Struct>,
    pub enums: Vec<Enum>,
    pub scripts: Vec<Script>,
    /// Methods too.
    pub functions: Vec<Function>,
    pub exprs: Vec<Expr>,
    /// Recovery passed over text, so a name that seems unused may not be.
    pub incomplete: bool,
}

/// A name, or `sym::MISSING` where the text lacks one.
#[derive(Clone, Copy, Debug)]
pub struct Ident {
    pub symbol: Symbol,
    pub span: Span,
}

pub struct Import {
    pub path: Name,
    pub span: Span,
}

pub struct Constant {
    pub name: Ident,
    pub ty: Option<TypeExpr>,
    pub value: ExprId,
    /// The part of `Tree::exprs` that the value is made of.
    pub exprs: Range<usize>,
    pub span: Span,
}

pub struct Struct {
    pub name: Ident,
    pub fields: Vec<Typed>,
    pub span: Span,
}

/// A struct's field or a parameter.
pub struct Typed {
    pub name: Ident,
    pub ty: TypeExpr,
}

pub struct Enum {
    pub name: Ident,
    pub members: Vec<Ident>,
    pub span: Span,
}

pub struct Script {
    pub attributes: Vec<Attribute>,
    pub name: Ident,
    pub fields: Vec<Field>,
    pub signals: Vec<Signal>,
    /// Into `Tree::functions`.
    pub methods: Range<usize>,
    /// Where its closing brace stands or should.
    pub end: u32,
    pub span: Span,
}

pub struct Field {
    pub attributes: Vec<Attribute>,
    pub var: Var,
    pub span: Span,
}

pub struct Var {
    pub name: Ident,
    pub ty: TypeExpr,
    pub value: Option<ExprId>,
}

pub struct Signal {
    pub name: Ident,
    pub params: Vec<Typed>,
}

pub struct Function {
    pub attributes: Vec<Attribute>,
    pub name: Ident,
    pub params: Vec<Typed>,
    pub result: Option<TypeExpr>,
    pub coroutine: bool,
    /// Just after the opening brace.
    pub body_start: u32,
    pub body: Block,
    /// It has a syntax error, so its flow and its unused names cannot be judged.
    pub incomplete: bool,
    pub span: Span,
}

pub struct Attribute {
    pub name: Ident,
    pub args: Vec<Element>,
    pub span: Span,
}

/// `[]…[]qualifier.name<args>`.
pub struct TypeExpr {
    pub slices: u32,
    pub qualifier: Option<Ident>,
    pub name: Ident,
    pub args: Vec<TypeExpr>,
    pub span: Span,
}

#[derive(Default)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    /// Where its names go out of scope: at the closing brace.
    pub end: u32,
}

pub struct Stmt {
    pub start: u32,
    pub kind: StmtKind,
}

pub enum StmtKind {
    Var(Box<Var>),
    Define(Ident, ExprId),
    /// With `=` or an operator like `+=`.
    Assign(ExprId, Tok, ExprId),
    /// `++` or `--`.
    Step(ExprId, Tok),
    Expr(ExprId),
    /// What could be read of a malformed statement.
    Error(Vec<ExprId>),
    Block(Block),
    If(Vec<Arm>, Option<Box<Block>>),
    For(Box<Loop>),
    Switch(ExprId, Vec<Clause>),
    Return(Option<ExprId>),
    Break,
    Continue,
    /// The symbol is `wait`, `frames` or `fixed`.
    Yield(Option<Symbol>, Option<ExprId>),
}

pub struct Arm {
    pub start: u32,
    pub condition: ExprId,
    pub block: Block,
}

#[derive(Default)]
pub struct Loop {
    pub init: Option<Stmt>,
    pub condition: Option<ExprId>,
    pub post: Option<Stmt>,
    pub block: Block,
}

pub struct Clause {
    pub keyword: Span,
    /// Empty for `default`.
    pub values: Vec<ExprId>,
    pub block: Block,
}

#[derive(Clone, Copy, Debug)]
pub struct ExprId(pub u32);

pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

pub enum ExprKind {
    Error,
    /// Saturated.
    Int(u64),
    /// Read once for each width, so that neither is rounded twice.
    Float(f32, f64),
    String(Name),
    Bool(bool),
    Nil,
    Name(Symbol),
    Paren(ExprId),
    Negate(ExprId),
    Not(ExprId),
    /// Operators of one precedence.
    Chain(ExprId, Vec<(Tok, ExprId)>),
    Member(ExprId, Ident),
    Index(ExprId, ExprId),
    Call(ExprId, Vec<ExprId>),
    /// The callee of `callee<T>(…)`.
    Generic(ExprId, Vec<TypeExpr>),
    Composite(Box<TypeExpr>, Vec<Element>),
    Start(Ident, Box<[ExprId]>),
}

/// An element of a composite literal, or an attribute's argument.
pub struct Element {
    pub key: Option<Ident>,
    pub value: ExprId,
}

impl std::ops::Index<ExprId> for Tree {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.0 as usize]
    }
}

impl Tree {
    pub fn without_parens(&self, mut id: ExprId) -> &Expr {
        while let ExprKind::Paren(inner) = self[id].kind {
            id = inner;
        }
        &self[id]
    }
}
