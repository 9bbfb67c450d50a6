//! Resolves names, checks types and folds constants: from syntax trees to a [`Package`].
//!
//! A package is checked in two steps. [`declare`] works out everything outside function bodies; then
//! [`check_bodies`] takes one file at a time and needs nothing from other files' bodies, so an edit inside a function
//! repeats the work of one file. An operand that has drawn a diagnostic draws no more.

mod attributes;
mod calls;
mod collect;
mod composite;
mod constants;
mod declare;
mod expressions;
mod flow;
mod fold;
pub(crate) mod index;
mod interface;
mod members;
mod names;
mod operators;
mod signals;
mod statements;
mod structs;
mod types;

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

pub(crate) use calls::Params;
pub(crate) use declare::{Declared, FileInput, declare};
pub(crate) use interface::interface_hash;
pub(crate) use names::is_exported;
pub(crate) use structs::Extent;

use self::index::{Def, Index};
use crate::diagnostic::Reporter;
use crate::hir::*;
use crate::syntax::{Interner, Symbol, ast};
use crate::{Diagnostic, Span, limits};

/// A declaration of a package, by its place in the package's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    Constant(u32),
    Struct(u32),
    Enum(u32),
    Script(u32),
    Function(u32),
    StructField(u32, u32),
    EnumMember(u32, u32),
    Field(u32, u32),
    Signal(u32, u32),
}

/// What names mean in a package, and inside its structs, enums and scripts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scope {
    items: HashMap<Symbol, Item>,
    members: HashMap<(Item, Symbol), Item>,
}

impl Scope {
    pub fn item(&self, name: Symbol) -> Option<Item> {
        self.items.get(&name).copied()
    }

    pub fn member(&self, owner: Item, name: Symbol) -> Option<Item> {
        self.members.get(&(owner, name)).copied()
    }
}

impl Package {
    pub(crate) fn decl(&self, item: Item) -> &Decl {
        let at = |index: u32| index as usize;
        match item {
            Item::Constant(index) => &self.constants[at(index)].decl,
            Item::Struct(index) => &self.structs[at(index)].decl,
            Item::Enum(index) => &self.enums[at(index)].decl,
            Item::Script(index) => &self.scripts[at(index)].decl,
            Item::Function(index) => &self.functions[at(index)].decl,
            Item::StructField(owner, index) => &self.structs[at(owner)].fields[at(index)].decl,
            Item::EnumMember(owner, index) => &self.enums[at(owner)].members[at(index)],
            Item::Field(owner, index) => &self.scripts[at(owner)].fields[at(index)].decl,
            Item::Signal(owner, index) => &self.scripts[at(owner)].signals[at(index)].decl,
        }
    }

    /// The package-level declarations.
    pub(crate) fn items(&self) -> impl Iterator<Item = Item> {
        let all = |count: usize, item: fn(u32) -> Item| (0..count as u32).map(item);
        let functions =
            (0..).zip(&self.functions).filter(|(_, function)| function.script.is_none());
        all(self.constants.len(), Item::Constant)
            .chain(all(self.structs.len(), Item::Struct))
            .chain(all(self.enums.len(), Item::Enum))
            .chain(all(self.scripts.len(), Item::Script))
            .chain(functions.map(|(index, _)| Item::Function(index)))
    }

    pub(crate) fn script_members(&self, index: u32) -> impl Iterator<Item = Item> {
        let script = &self.scripts[index as usize];
        let fields = (0..script.fields.len() as u32).map(move |field| Item::Field(index, field));
        let signals =
            (0..script.signals.len() as u32).map(move |signal| Item::Signal(index, signal));
        fields.chain(signals).chain(script.methods.iter().copied().map(Item::Function))
    }
}

/// What an import path leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Package(PackageId),
    Module(ModuleId),
    /// Already reported.
    Broken,
}

impl Target {
    pub fn def(self) -> Option<Def> {
        match self {
            Target::Package(id) => Some(Def::Package(id)),
            Target::Module(id) => Some(Def::Module(id)),
            Target::Broken => None,
        }
    }
}

/// What the names of one file resolve against.
#[derive(Default)]
pub(crate) struct FileScope {
    /// By the last element of the path: the place among the file's imports, and the target.
    pub imports: HashMap<Symbol, (u32, Target)>,
    /// The index of the file's first function in `Package::functions`.
    pub first_function: u32,
}

/// What a pass learned about one file, apart from its typed tree.
#[derive(Default)]
pub(crate) struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    pub used_imports: HashSet<u32>,
    pub host_uses: HostUses,
    /// Slices built with elements over the size limit. They are reported only if all else is well.
    pub oversized: Vec<(Type, Span)>,
    /// Kept only for editors.
    pub index: Option<Index>,
    /// Bytes of constant strings that were joined or compared.
    folded_bytes: usize,
}

impl Findings {
    fn new(indexed: bool) -> Findings {
        Findings { index: indexed.then(Index::default), ..Findings::default() }
    }
}

/// The value of an expression.
#[derive(Clone, Copy, Debug)]
enum Operand {
    /// Already reported.
    Error,
    Typed(ExprId),
    /// Untyped.
    Int(i64),
    /// Untyped, with the int that it would be, if it is whole. `1e12` is exactly that int, though no float32 is.
    Float(f32, Option<i64>),
    Nil,
}

/// Checks types, expressions and statements in one file.
struct Checker<'a> {
    program: &'a Program,
    package: &'a Package,
    names: &'a Interner,
    tree: &'a ast::Tree,
    file: &'a FileScope,
    source: &'a crate::SourceFile,
    report: &'a mut Reporter,
    found: &'a mut Findings,
    /// The script whose members are in scope.
    script: Option<u32>,
    body: Body,
    locals: names::Locals,
    flow: flow::Flow,
}

/// Where a [`Checker`] works.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub program: &'a Program,
    pub package: PackageId,
    pub names: &'a Interner,
    pub syntax: &'a ast::File,
    pub file: &'a FileScope,
}

impl<'a> Checker<'a> {
    fn new(site: Site<'a>, report: &'a mut Reporter, found: &'a mut Findings) -> Checker<'a> {
        Checker {
            program: site.program,
            package: site.program.package(site.package),
            names: site.names,
            tree: &site.syntax.tree,
            file: site.file,
            source: &site.syntax.source,
            report,
            found,
            script: None,
            body: Body::default(),
            locals: names::Locals::default(),
            flow: flow::Flow::default(),
        }
    }

    #[cold]
    fn error(&mut self, code: u16, span: Span, message: impl Into<String>) -> Operand {
        self.report.error(code, span, message);
        Operand::Error
    }

    #[cold]
    fn error_with_note(
        &mut self,
        code: u16,
        span: Span,
        message: impl Into<String>,
        note: impl Into<String>,
    ) -> Operand {
        self.report.error(code, span, message);
        self.report.note(note);
        Operand::Error
    }

    fn span(&self, expr: ast::ExprId) -> Span {
        self.tree[expr].span
    }

    fn text(&self, symbol: Symbol) -> &'a Name {
        &self.names[symbol]
    }

    /// Source text for a message.
    fn quote(&self, span: Span) -> String {
        let text = self.source.slice(span);
        let head = &text[..text.floor_char_boundary(60)];
        let head = head.lines().next().unwrap_or_default();
        format!("`{head}{}`", if head.len() < text.len() { "…" } else { "" })
    }

    fn type_name(&self, ty: Type) -> String {
        self.program.type_name_in(ty, Some(self.package.id))
    }

    fn own(&self, index: u32) -> ItemId {
        ItemId { package: self.package.id, index }
    }

    fn record(&mut self, span: Span, def: Def) {
        if let Some(index) = &mut self.found.index {
            index.mentions.push((span, def));
        }
    }

    fn note_host_type(&mut self, ty: Type) {
        if let (Kind::HostEnum(id), _) = ty.innermost() {
            self.found.host_uses.enums.insert(id);
        }
    }

    fn push(&mut self, ty: Type, kind: ExprKind) -> ExprId {
        self.note_host_type(ty);
        self.body.exprs.push(Expr { ty, kind });
        ExprId(self.body.exprs.len() as u32 - 1)
    }

    fn typed(&mut self, ty: Type, kind: ExprKind) -> Operand {
        if ty == Type::ERROR { Operand::Error } else { Operand::Typed(self.push(ty, kind)) }
    }

    fn constant(&mut self, ty: Type, value: Const) -> Operand {
        self.typed(ty, ExprKind::Const(value))
    }

    /// An expression that stands in for one that was reported.
    fn placeholder(&mut self) -> ExprId {
        self.push(Type::ERROR, ExprKind::Const(Const::Zero))
    }

    /// Counts work on constant strings, which can double with each declaration, and says whether to go on.
    fn afford_folding(&mut self, bytes: usize, span: Span) -> bool {
        self.found.folded_bytes = self.found.folded_bytes.saturating_add(bytes);
        let most = limits::folded_string_bytes(self.source.text.len());
        let affordable = self.found.folded_bytes <= most;
        if !affordable {
            let note =
                format!("a file of this size can join or compare {} MiB of them", most >> 20);
            self.error_with_note(2012, span, "constant strings are too large", note);
        }
        affordable
    }
}

/// The bodies of one file's functions, in order.
pub(crate) struct Bodies {
    pub bodies: Vec<Arc<Body>>,
    pub findings: Findings,
}

pub(crate) fn check_bodies(site: Site, indexed: bool) -> Bodies {
    let (mut report, mut findings) = (Reporter::new(&site.syntax.source), Findings::new(indexed));
    let mut checker = Checker::new(site, &mut report, &mut findings);
    let functions = site.syntax.tree.functions.iter().zip(site.file.first_function..);
    let bodies = functions
        .map(|(function, index)| Arc::new(checker.function_body(function, index)))
        .collect();
    findings.diagnostics = report.finish();
    Bodies { bodies, findings }
}
