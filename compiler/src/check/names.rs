//! What a bare name means: locals, then script members, imports, the package and the built-ins.

use super::*;
use crate::syntax::sym;

const BUILTIN_TYPES: [(Symbol, Kind); 15] = [
    (sym::BOOL, Kind::Bool),
    (sym::INT, Kind::Int),
    (sym::FLOAT, Kind::Float),
    (sym::STRING, Kind::String),
    (sym::VEC2, Kind::Vec2),
    (sym::VEC3, Kind::Vec3),
    (sym::COLOR, Kind::Color),
    (sym::QUAT, Kind::Quat),
    (sym::RECT, Kind::Rect),
    (sym::TRANSFORM_2D, Kind::Transform2D),
    (sym::TRANSFORM_3D, Kind::Transform3D),
    (sym::NODE_REF, Kind::NodeRef),
    (sym::COROUTINE, Kind::Coroutine),
    (sym::CONNECTION, Kind::Connection),
    (sym::CURVE, Kind::Curve),
];

pub(crate) fn is_exported(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_uppercase())
}

/// What an expression denotes. Only some expressions are values.
#[derive(Clone, Copy, Debug)]
pub(super) enum Meaning {
    Value(Operand),
    Type(Type),
    /// `AssetRef` and the like, before their type argument.
    Generic(Symbol),
    Package(PackageId),
    Module(ModuleId),
    Script(ItemId),
    Signal(SignalSource),
    Callee(Callee),
}

impl Meaning {
    pub const ERROR: Meaning = Meaning::Value(Operand::Error);
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Callee {
    /// With the `ScriptRef` that it is called through.
    Script(ItemId, Option<ExprId>),
    /// With its receiver.
    Host(HostFnId, Option<ExprId>),
    /// `len` or `append`.
    Builtin(Symbol),
    /// `Get`, `Has` or `GetScript` on a node.
    Lookup(Symbol, ExprId),
    /// A method of `Coroutine` or `Connection`.
    Control(Symbol, ExprId),
    Emit(SignalSource),
    Connect(SignalSource),
}

/// The locals in scope, as a stack in which each entry remembers the one it hides.
#[derive(Default)]
pub(super) struct Locals {
    stack: Vec<Binding>,
    innermost: HashMap<Symbol, usize>,
    /// Where the innermost scope's entries begin.
    scope_start: usize,
}

struct Binding {
    name: ast::Ident,
    local: LocalId,
    hides: Option<usize>,
    parameter: bool,
    used: bool,
    visible_from: u32,
}

impl Checker<'_> {
    /// Returns what [`Checker::close_scope`] needs.
    pub(super) fn open_scope(&mut self) -> usize {
        std::mem::replace(&mut self.locals.scope_start, self.locals.stack.len())
    }

    pub(super) fn close_scope(&mut self, outer: usize, end: u32) {
        let start = std::mem::replace(&mut self.locals.scope_start, outer);
        for at in (start..self.locals.stack.len()).rev() {
            let def = self.local_def(at);
            let Binding { name, hides, used, visible_from, .. } = self.locals.stack[at];
            match hides {
                Some(hidden) => self.locals.innermost.insert(name.symbol, hidden),
                None => self.locals.innermost.remove(&name.symbol),
            };
            if !used && !self.flow.incomplete {
                self.error(
                    2031,
                    name.span,
                    format!("`{}` is declared and never used", self.text(name.symbol)),
                );
            }
            if let Some(index) = &mut self.found.index {
                index.locals.push((Span::new(visible_from, end), def));
            }
        }
        self.locals.stack.truncate(start);
    }

    fn local_def(&self, at: usize) -> Def {
        let Binding { name, local, parameter, .. } = self.locals.stack[at];
        Def::Local { decl: name.span, ty: self.body.locals[local.index()].ty, parameter }
    }

    pub(super) fn declare_local(
        &mut self,
        name: ast::Ident,
        ty: Type,
        visible_from: u32,
        parameter: bool,
    ) -> LocalId {
        let local = LocalId(self.body.locals.len() as u32);
        self.body.locals.push(Local { name: self.text(name.symbol).clone(), ty });
        if matches!(name.symbol, sym::BLANK | sym::MISSING) {
            return local;
        }
        let at = self.locals.stack.len();
        let hides = self.locals.innermost.insert(name.symbol, at);
        let clash = hides.filter(|&hidden| hidden >= self.locals.scope_start);
        if let Some(first) = clash.filter(|_| !parameter) {
            self.locals.stack[first].used = true;
            let line = self.source.line(self.locals.stack[first].name.span.start);
            let message = format!("`{}` is already declared in this block", self.text(name.symbol));
            self.error_with_note(
                2018,
                name.span,
                message,
                format!("see line {line}; to give it a new value, write ="),
            );
        }
        let used = parameter || clash.is_some() || ty == Type::ERROR;
        self.locals.stack.push(Binding { name, local, hides, parameter, used, visible_from });
        self.record(name.span, self.local_def(at));
        local
    }

    /// The meaning of a name, if it is declared.
    pub(super) fn lookup(&mut self, name: ast::Ident) -> Option<Meaning> {
        let ast::Ident { symbol, span } = name;
        if let Some(&at) = self.locals.innermost.get(&symbol) {
            self.locals.stack[at].used = true;
            self.record(span, self.local_def(at));
            let local = self.locals.stack[at].local;
            return Some(Meaning::Value(
                self.typed(self.body.locals[local.index()].ty, ExprKind::Local(local)),
            ));
        }
        if symbol == sym::MISSING {
            return Some(Meaning::ERROR);
        }
        if let Some(script) = self.script {
            if symbol == sym::NODE {
                self.record(span, Def::Word(symbol));
                return Some(Meaning::Value(self.typed(Type::NODE, ExprKind::Node)));
            }
            if let Some(member) = self.package.scope.member(Item::Script(script), symbol) {
                return Some(self.item(self.package, member, span, None));
            }
        }
        if let Some(&(place, target)) = self.file.imports.get(&symbol) {
            self.found.used_imports.insert(place);
            let (meaning, def) = match target {
                Target::Package(id) => (Meaning::Package(id), Def::Package(id)),
                Target::Module(id) => (Meaning::Module(id), Def::Module(id)),
                Target::Broken => return Some(Meaning::ERROR),
            };
            self.record(span, def);
            return Some(meaning);
        }
        if let Some(item) = self.package.scope.item(symbol) {
            return Some(self.item(self.package, item, span, None));
        }
        let builtin = match symbol {
            sym::LEN | sym::APPEND => Meaning::Callee(Callee::Builtin(symbol)),
            sym::ASSET_REF | sym::TABLE_REF | sym::COMPONENT_REF | sym::SCRIPT_REF => {
                Meaning::Generic(symbol)
            }
            _ => Meaning::Type(Type::of(BUILTIN_TYPES.iter().find(|(word, _)| *word == symbol)?.1)),
        };
        self.record(span, Def::Word(symbol));
        Some(builtin)
    }

    pub(super) fn name(&mut self, name: ast::Ident) -> Meaning {
        self.lookup(name).unwrap_or_else(|| Meaning::Value(self.undeclared(name)))
    }

    #[cold]
    fn undeclared(&mut self, ast::Ident { symbol, span }: ast::Ident) -> Operand {
        if symbol == sym::BLANK {
            return self.error_with_note(
                2024,
                span,
                "`_` has no value",
                "to drop a result, write the call by itself",
            );
        }
        let text = self.text(symbol);
        self.error(2001, span, format!("`{text}` is not declared"));
        let (bindings, package, names) = (&self.program.bindings, self.package, self.names);
        if symbol == sym::NODE {
            self.report
                .note("only the methods of a script have a node; pass it as a NodeRef parameter");
        } else if let Some(module) =
            bindings.modules.iter().find(|m| crate::source::last_element(&m.path) == &**text)
        {
            self.report.note(format!("add import \"{}\"", module.path));
        } else {
            let locals = self.locals.stack.iter().rev().map(|binding| &*names[binding.name.symbol]);
            let members = self.script.into_iter().flat_map(|script| package.script_members(script));
            let declared = members.chain(package.items()).map(|item| &*package.decl(item).name);
            let builtins =
                BUILTIN_TYPES.iter().map(|&(word, _)| &*names[word]).chain(["len", "append"]);
            self.report.suggest(text, builtins.chain(locals).chain(declared));
        }
        Operand::Error
    }

    /// The meaning of a package's declaration, or of a script's member reached `through` a reference or directly.
    pub(super) fn item(
        &mut self,
        package: &Package,
        item: Item,
        span: Span,
        through: Option<ExprId>,
    ) -> Meaning {
        self.record(span, Def::Item(package.id, item));
        let id = |index| ItemId { package: package.id, index };
        match item {
            Item::Constant(index) => {
                Meaning::Value(self.named_constant(&package.constants[index as usize], span))
            }
            Item::Struct(index) => Meaning::Type(Type::of(Kind::Struct(id(index)))),
            Item::Enum(index) => Meaning::Type(Type::of(Kind::Enum(id(index)))),
            Item::Script(index) => Meaning::Script(id(index)),
            Item::Function(index) => Meaning::Callee(Callee::Script(id(index), through)),
            Item::EnumMember(owner, index) => Meaning::Value(
                self.constant(Type::of(Kind::Enum(id(owner))), Const::Int(index.into())),
            ),
            Item::Field(script, field) => {
                let kind = through
                    .map_or(ExprKind::Field(field), |target| ExprKind::RefField { target, field });
                Meaning::Value(
                    self.typed(package.scripts[script as usize].fields[field as usize].ty, kind),
                )
            }
            Item::Signal(_, index) => Meaning::Signal(
                through
                    .map_or(SignalSource::Own(index), |target| SignalSource::Script(target, index)),
            ),
            Item::StructField(owner, index) => {
                Meaning::Value(through.map_or(Operand::Error, |whole| {
                    self.typed(
                        package.structs[owner as usize].fields[index as usize].ty,
                        ExprKind::Part(whole, index),
                    )
                }))
            }
        }
    }

    fn named_constant(&mut self, constant: &Constant, span: Span) -> Operand {
        match constant.value {
            // Later passes hash the text at each mention, which is far cheaper than copying it, but not free.
            Const::String(ref text) if !self.afford_folding(text.len() / 256, span) => {
                Operand::Error
            }
            Const::Int(value) if constant.untyped => Operand::Int(value),
            Const::Float(value) if constant.untyped => Operand::Float(value, constant.whole),
            _ => self.constant(constant.ty, constant.value.clone()),
        }
    }

    /// Reports a lower-case name of another package, and says whether the name can be used.
    pub(super) fn check_visible(&mut self, home: PackageId, name: ast::Ident) -> bool {
        let text = self.text(name.symbol);
        let visible = home == self.package.id || is_exported(text);
        if !visible {
            self.error(
                2009,
                name.span,
                format!("`{text}` is private to package {}", self.program.package(home).path),
            );
        }
        visible
    }
}
