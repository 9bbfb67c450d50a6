//! What can be typed at the cursor. The tokens before it say what is wanted, so unfinished code is no obstacle.

use hashbrown::HashSet;

use super::words::{self, WORDS};
use super::{Description, Sort, View, open_brackets};
use crate::Span;
use crate::bindings::{Owner, short_name};
use crate::check::index::{Def, Receiver};
use crate::check::{Item, Params, Target, is_exported};
use crate::hir::*;
use crate::source::last_element;
use crate::syntax::{Symbol, Tok, Token, sym};

#[derive(Clone, Debug)]
pub struct Completion {
    pub label: String,
    pub description: Description,
    /// What to type, if more than the label. It ends in `{` if a body should follow.
    pub text: Option<String>,
    /// An import that it needs, and where to insert that.
    pub import: Option<(u32, String)>,
}

#[derive(Clone, Debug, Default)]
pub struct Completions {
    /// What has been typed of the word.
    pub span: Span,
    /// Those that fit what has been typed, the most local first.
    pub items: Vec<Completion>,
    /// There were more than are listed.
    pub is_cut: bool,
    /// Nothing before the cursor narrows the choice, as a `.` or an `@` would.
    pub is_general: bool,
}

const MOST: usize = 300;
const STATEMENT_WORDS: [&str; 12] = [
    "var", "if", "else", "for", "switch", "case", "default", "break", "continue", "return",
    "yield", "start",
];

struct Completer<'a> {
    view: View<'a>,
    offset: u32,
    seen: HashSet<&'a str>,
    out: Completions,
}

impl View<'_> {
    pub fn completions(self, offset: u32) -> Completions {
        let offset = self.source.text.floor_char_boundary(offset as usize) as u32;
        let out = Completions { span: Span::new(offset, offset), ..Completions::default() };
        let mut completer = Completer { view: self, offset, seen: HashSet::new(), out };
        let is_inside = |comment: &Span| {
            comment.start < offset
                && (offset < comment.end
                    || offset == comment.end && !self.source.slice(*comment).ends_with("*/"))
        };
        if !self.file.syntax.comments.iter().any(is_inside) {
            completer.complete(self.tokens_before(offset));
        }
        completer.out
    }
}

impl<'a> Completer<'a> {
    fn complete(&mut self, mut before: &[Token]) {
        if let Some((last, rest)) =
            before.split_last().filter(|(last, _)| last.span.touches(self.offset))
        {
            let text = self.view.source.slice(last.span);
            if text.starts_with('"') {
                let is_closed = last.kind == Tok::String && last.span.end == self.offset;
                self.out.span.start = last.span.start + 1;
                return if is_closed {
                    self.out.span.start = self.offset
                } else {
                    self.import_paths(rest)
                };
            } else if last.symbol != sym::MISSING {
                (self.out.span.start, before) = (last.span.start, rest);
            } else if matches!(last.kind, Tok::Int | Tok::Float | Tok::BadOperand) {
                return;
            }
        }
        let back = |count: usize| before.iter().nth_back(count);
        let generic = back(1).map_or(sym::MISSING, |token| token.symbol);
        match back(0).map(|token| token.kind) {
            None => self.words(["package"]),
            Some(Tok::Dot) => back(1)
                .and_then(|base| self.receiver(base))
                .into_iter()
                .for_each(|base| self.members(base)),
            Some(Tok::At) => self.attributes(),
            Some(Tok::Lt | Tok::OpenAngle) if self.type_arguments(generic) => {}
            Some(Tok::Func) => self.special_methods(""),
            Some(Tok::Package) => self.plain(last_element(&self.view.package.path), Sort::Package),
            Some(
                Tok::Var
                | Tok::Const
                | Tok::Type
                | Tok::Enum
                | Tok::Script
                | Tok::Signal
                | Tok::Import,
            ) => {}
            Some(_) => {
                self.out.is_general = true;
                self.by_place(before);
            }
        }
    }

    /// Whether a label is new and has the typed letters in order. If so, the caller lists it.
    fn wants(&mut self, label: &'a str) -> bool {
        let mut letters = label.bytes();
        let mut typed = self.view.source.slice(self.out.span).bytes();
        let fits = !label.is_empty()
            && typed.all(|typed| letters.any(|letter| letter.eq_ignore_ascii_case(&typed)));
        self.out.is_cut |= fits && self.out.items.len() == MOST;
        fits && !self.out.is_cut && self.seen.insert(label)
    }

    fn push(&mut self, label: &str, description: Description) -> &mut Completion {
        let at = self.out.items.len();
        self.out.items.push(Completion {
            label: label.to_owned(),
            description,
            text: None,
            import: None,
        });
        &mut self.out.items[at]
    }

    fn plain(&mut self, label: &'a str, sort: Sort) {
        if self.wants(label) {
            self.push(label, Description { sort, declaration: String::new(), doc: String::new() });
        }
    }

    fn labelled(&mut self, label: &'a str, def: Def) -> Option<&mut Completion> {
        self.wants(label).then(|| self.push(label, self.view.describe(def)))
    }

    fn defs(&mut self, defs: impl IntoIterator<Item = Def>) {
        for def in defs {
            self.labelled(self.view.name_of(def), def);
        }
    }

    fn words(&mut self, words: impl IntoIterator<Item = &'static str>) {
        for word in words {
            let label = word.trim_start_matches('@');
            if let Some(description) = words::describe(word).filter(|_| self.wants(label)) {
                self.push(label, description);
            }
        }
    }

    fn words_of(&mut self, sort: Sort) {
        self.words(WORDS.iter().filter(|word| word.sort == sort).map(|word| word.name));
    }

    /// The declarations among `items` that this file may name.
    fn items(&mut self, package: &Package, items: impl Iterator<Item = Item>) {
        let is_home = package.id == self.view.package.id;
        let visible = items.filter(|&item| is_home || is_exported(&package.decl(item).name));
        self.defs(visible.map(|item| Def::Item(package.id, item)));
    }

    fn attributes(&mut self) {
        self.words(
            if self.script().is_some() {
                &["@export", "@persist", "@former"][..]
            } else {
                &["@hide", "@former"]
            }
            .iter()
            .copied(),
        );
    }

    fn import_paths(&mut self, before: &[Token]) {
        let mut earlier = before.iter().rev().map(|token| token.kind);
        if earlier.find(|kind| !matches!(kind, Tok::String | Tok::Semicolon | Tok::OpenParen))
            != Some(Tok::Import)
        {
            return;
        }
        let View { program, package, .. } = self.view;
        for (id, module) in (0..).map(ModuleId).zip(&program.bindings.modules) {
            self.labelled(&module.path, Def::Module(id));
        }
        for other in program.packages().filter(|other| other.id != package.id) {
            self.labelled(&other.path, Def::Package(other.id));
        }
    }

    fn recorded_receiver(&self, end: u32) -> Option<Receiver> {
        self.view
            .indexes()
            .flat_map(|index| &index.receivers)
            .find(|(at, _)| *at == end)
            .map(|&(_, receiver)| receiver)
    }

    fn receiver(&self, base: &Token) -> Option<Receiver> {
        self.recorded_receiver(base.span.end).or_else(|| {
            match self.view.file.declared.scope.imports.get(&base.symbol)?.1 {
                Target::Package(id) => Some(Receiver::Package(id)),
                Target::Module(id) => Some(Receiver::Module(id)),
                Target::Broken => None,
            }
        })
    }

    fn host_members(&mut self, owner: Owner) {
        let members =
            self.view.program.bindings.members(owner).into_iter().flat_map(|members| &members.list);
        self.defs(members.map(|&(_, member)| Def::Host(owner, member)));
    }

    fn members(&mut self, receiver: Receiver) {
        let program = self.view.program;
        match receiver {
            Receiver::Package(id) => self.items(program.package(id), program.package(id).items()),
            Receiver::Module(id) => self.host_members(Owner::Module(id)),
            Receiver::Signal { own } => {
                self.words(own.then_some("Emit").into_iter().chain(["Connect"]))
            }
            Receiver::Type(ty) => {
                self.defs((0..program.enum_members(ty).count() as u32).filter_map(|at| {
                    match ty.kind() {
                        Kind::Enum(id) => {
                            Some(Def::Item(id.package, Item::EnumMember(id.index, at)))
                        }
                        Kind::HostEnum(id) => Some(Def::HostEnumMember(id, at)),
                        _ => None,
                    }
                }))
            }
            Receiver::Value(ty) => {
                self.parts(ty);
                Owner::of(ty).for_each(|owner| self.host_members(owner));
                self.words(ty.builtin_methods().iter().copied());
                if let Kind::ScriptRef(id) = ty.kind() {
                    let package = program.package(id.package);
                    let is_hidden = |item: &Item| matches!(*item, Item::Function(f) if package.functions[f as usize].role != Role::Plain);
                    self.items(
                        package,
                        package.script_members(id.index).filter(|item| !is_hidden(item)),
                    );
                }
            }
        }
    }

    fn parts(&mut self, ty: Type) {
        let indices = 0..self.view.program.part_count(ty) as u32;
        match ty.kind() {
            Kind::Struct(id) => self.items(
                self.view.program.package(id.package),
                indices.map(|at| Item::StructField(id.index, at)),
            ),
            _ => self.defs(indices.map(|at| Def::Part(ty, at))),
        }
    }

    /// Lists what `generic<` takes, and says whether it takes anything.
    fn type_arguments(&mut self, generic: Symbol) -> bool {
        let View { program, package, .. } = self.view;
        let (bindings, host) = (&program.bindings, |kind| Def::HostType(Type::of(kind)));
        let data = (0..bindings.data_types.len() as u32).map(|id| host(Kind::DataRef(DataId(id))));
        match generic {
            sym::GET | sym::HAS | sym::COMPONENT_REF => {
                let mut components: Vec<_> =
                    (0..).map(ComponentId).zip(&bindings.components).collect();
                components.sort_by_key(|(_, component)| !component.project);
                for (id, component) in components {
                    let is_taken = self.seen.contains(short_name(&component.name));
                    self.labelled(
                        if is_taken { &component.name } else { short_name(&component.name) },
                        host(Kind::ComponentRef(id)),
                    );
                }
            }
            sym::GET_SCRIPT | sym::SCRIPT_REF => {
                for package in [package]
                    .into_iter()
                    .chain(package.imports.iter().map(|&id| &**program.package(id)))
                {
                    self.items(package, (0..package.scripts.len() as u32).map(Item::Script));
                }
            }
            sym::ASSET_REF => self.defs(
                (0..bindings.asset_kinds.len() as u32)
                    .map(|id| host(Kind::AssetRef(AssetKindId(id))))
                    .chain(data),
            ),
            sym::TABLE_REF => self.defs(data),
            _ => return false,
        }
        true
    }

    /// The index in the package of the script whose braces hold the cursor.
    fn script(&self) -> Option<u32> {
        let View { file, package, source, .. } = self.view;
        let syntax = file
            .syntax
            .tree
            .scripts
            .iter()
            .find(|script| script.name.span.end < self.offset && self.offset <= script.end)?;
        let is_it = |decl: &Decl| {
            decl.span == syntax.name.span && package.files[decl.file as usize].path == source.path
        };
        package.scripts.iter().position(|script| is_it(&script.decl)).map(|index| index as u32)
    }

    /// The lifecycle methods and event handlers that the script lacks.
    fn special_methods(&mut self, prefix: &str) {
        let (view, Some(script)) = (self.view, self.script()) else { return };
        let events = view.program.bindings.events.iter().map(|event| &*event.name);
        for name in ["Ready", "Update", "FixedUpdate", "Reloaded"].into_iter().chain(events) {
            let symbol = view.names.get(name).unwrap_or(sym::MISSING);
            let declared = view.package.scope.member(Item::Script(script), symbol);
            let is_free =
                declared.is_none_or(|item| view.package.decl(item).span.touches(self.offset));
            if let Some((role, params)) =
                view.program.special_method(symbol, name).filter(|_| is_free && self.wants(name))
            {
                let declaration = view.callable("func", name, Params::Host(&params), Type::VOID);
                let text = format!("{prefix}{} {{", declaration.trim_start_matches("func "));
                self.push(
                    name,
                    Description { sort: Sort::Method, declaration, doc: view.role_doc(role, name) },
                )
                .text = Some(text);
            }
        }
    }

    fn by_place(&mut self, before: &[Token]) {
        let tree = &self.view.file.syntax.tree;
        let in_body = tree
            .functions
            .iter()
            .any(|function| (function.body_start..=function.body.end).contains(&self.offset));
        let last = before[before.len() - 1].kind;
        let begins_entry = matches!(last, Tok::Comma | Tok::OpenParen | Tok::OpenLiteral);
        match open_brackets(before).next().filter(|_| begins_entry).map(|(at, _)| &before[..=at]) {
            Some([.., at, name, _]) if at.kind == Tok::At => {
                let keys = ["min", "max", "step", "unit", "display", "tip", "category"].into_iter();
                let is_export = self.view.source.slice(name.span) == "export";
                return keys.filter(|_| is_export).for_each(|key| self.plain(key, Sort::Parameter));
            }
            Some([.., name, brace]) if brace.kind == Tok::OpenLiteral => {
                if let Some(Receiver::Value(ty)) = self.recorded_receiver(name.span.end) {
                    self.parts(ty);
                }
            }
            _ => {}
        }
        let begins_statement =
            matches!(last, Tok::Semicolon | Tok::OpenBrace | Tok::CloseBrace | Tok::CaseColon)
                || last == Tok::CloseAngle
                    && self
                        .view
                        .source
                        .slice(Span::new(before[before.len() - 1].span.end, self.offset))
                        .contains('\n');
        if in_body {
            self.in_body(last, begins_statement);
        } else if !begins_statement {
            self.words((last == Tok::CloseParen).then_some("coroutine"));
            self.package_scope();
        } else if self.script().is_some() {
            self.words(["var", "func", "signal"]);
            self.special_methods("func ");
        } else if !tree
            .structs
            .iter()
            .map(|s| s.span)
            .chain(tree.enums.iter().map(|e| e.span))
            .any(|s| s.start < self.offset && self.offset < s.end)
        {
            self.words(["import", "script", "func", "const", "type", "enum"]);
        }
    }

    fn in_body(&mut self, last: Tok, begins_statement: bool) {
        let (view, offset) = (self.view, self.offset);
        if last == Tok::Yield {
            self.words(["wait", "frames", "fixed"]);
        }
        let locals = view.indexes().flat_map(|index| &index.locals);
        self.defs(
            locals
                .filter(|(scope, _)| scope.start < offset && offset <= scope.end)
                .map(|&(_, def)| def),
        );
        if let Some(script) = self.script() {
            self.items(view.package, view.package.script_members(script));
            self.words(["node"]);
        }
        self.words(
            if begins_statement { &STATEMENT_WORDS[..] } else { &["start"] }.iter().copied(),
        );
        self.package_scope();
    }

    fn package_scope(&mut self) {
        let View { program, package, file, .. } = self.view;
        let mut imports: Vec<_> = file.declared.scope.imports.values().collect();
        imports.sort_by_key(|(place, _)| place);
        self.defs(imports.into_iter().filter_map(|&(_, target)| target.def()));
        self.words_of(Sort::Function);
        self.words_of(Sort::Type);
        self.words(["true", "false", "nil"]);
        self.items(package, package.items());
        let modules = (0..)
            .map(ModuleId)
            .zip(&program.bindings.modules)
            .map(|(id, module)| (Def::Module(id), &module.path));
        let packages = program
            .packages()
            .filter(|other| other.id != package.id && !other.imports.contains(&package.id));
        for (def, path) in
            modules.chain(packages.map(|other| (Def::Package(other.id), &other.path)))
        {
            let import = self.new_import(path);
            self.labelled(last_element(path), def)
                .into_iter()
                .for_each(|item| item.import = import.clone());
        }
    }

    /// Where an import of `path` goes, and its text.
    fn new_import(&self, path: &str) -> Option<(u32, String)> {
        let View { file, source, .. } = self.view;
        let line_end = |span: Span| source.line_span(source.line(span.start)).end;
        let Some(last) = file.syntax.tree.imports.last() else {
            return Some((
                line_end(file.syntax.tree.package?.span),
                format!("\n\nimport {path:?}"),
            ));
        };
        let stands_alone = self.view.tokens_before(last.span.start).last()?.kind == Tok::Import;
        Some(match stands_alone {
            true => (line_end(last.span), format!("\nimport {path:?}")),
            false => (last.span.start, format!("{path:?}\n    ")),
        })
    }
}
