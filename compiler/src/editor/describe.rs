//! The declaration and documentation of whatever a name refers to.

use aego_vm::num;

use super::{View, words};
use crate::bindings::{HostMember, Owner, short_name};
use crate::check::index::Def;
use crate::check::{Item, Params};
use crate::hir::*;
use crate::source::last_element;

/// What kind of thing a name is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Package,
    Type,
    Struct,
    Enum,
    EnumMember,
    Script,
    Constant,
    Function,
    Method,
    Signal,
    Field,
    Parameter,
    Variable,
    Attribute,
    Keyword,
    Comment,
    String,
    Number,
}

#[derive(Clone, Debug)]
pub struct Description {
    pub sort: Sort,
    /// One line of Aego Script, such as `func Hit(n int) bool`.
    pub declaration: String,
    /// Plain text, in which backquotes may mark code.
    pub doc: String,
}

impl<'a> View<'a> {
    pub(super) fn name_of(self, def: Def) -> &'a str {
        let bindings = &self.program.bindings;
        match def {
            Def::Item(package, item) => &self.program.package(package).decl(item).name,
            Def::Local { decl, .. } => self.source.slice(decl),
            Def::Package(id) => last_element(&self.program.package(id).path),
            Def::Module(id) => last_element(&bindings.modules[id.index()].path),
            Def::Host(_, HostMember::Function(id)) => &bindings.function(id).name,
            Def::Host(_, HostMember::Signal(id)) => &bindings.signals[id.index()].name,
            Def::Host(_, HostMember::Constant(id)) => &bindings.constants[id.index()].name,
            Def::Host(owner, HostMember::Field(at)) => {
                bindings.members(owner).map_or("", |all| &all.fields[at as usize].name)
            }
            Def::Host(_, HostMember::Type(ty)) | Def::HostType(ty) => {
                short_name(self.host_type(ty).1)
            }
            Def::HostEnumMember(id, index) => {
                &bindings.enums[id.index()].members[index as usize].name
            }
            Def::Part(ty, index) => {
                self.program.part(ty, index as usize).map_or("", |(name, _)| name)
            }
            Def::Word(word) => &self.names[word],
        }
    }

    /// What a host's type is called, its name and its documentation.
    fn host_type(self, ty: Type) -> (&'static str, &'a str, &'a str) {
        let all = &self.program.bindings;
        match ty.kind() {
            Kind::HostEnum(id) => ("enum", &all.enums[id.index()].name, &all.enums[id.index()].doc),
            Kind::Handle(id) => {
                ("handle", &all.handles[id.index()].name, &all.handles[id.index()].doc)
            }
            Kind::ComponentRef(id) => {
                ("component", &all.components[id.index()].name, &all.components[id.index()].doc)
            }
            Kind::AssetRef(id) => {
                ("asset", &all.asset_kinds[id.index()].name, &all.asset_kinds[id.index()].doc)
            }
            Kind::DataRef(id) | Kind::TableRef(id) | Kind::Data(id) => {
                ("data", &all.data_types[id.index()].name, &all.data_types[id.index()].doc)
            }
            _ => ("", "", ""),
        }
    }

    pub(super) fn sort_of(self, def: Def) -> Sort {
        match def {
            Def::Item(_, Item::Constant(_)) | Def::Host(_, HostMember::Constant(_)) => {
                Sort::Constant
            }
            Def::Item(_, Item::Struct(_)) => Sort::Struct,
            Def::Item(_, Item::Enum(_)) => Sort::Enum,
            Def::Item(_, Item::Script(_)) => Sort::Script,
            Def::Item(package, Item::Function(index)) => self
                .program
                .function(ItemId { package, index })
                .script
                .map_or(Sort::Function, |_| Sort::Method),
            Def::Item(_, Item::EnumMember(..)) | Def::HostEnumMember(..) => Sort::EnumMember,
            Def::Item(_, Item::Signal(..)) | Def::Host(_, HostMember::Signal(_)) => Sort::Signal,
            Def::Item(..) | Def::Host(_, HostMember::Field(_)) | Def::Part(..) => Sort::Field,
            Def::Local { parameter: true, .. } => Sort::Parameter,
            Def::Local { .. } => Sort::Variable,
            Def::Package(_) | Def::Module(_) => Sort::Package,
            Def::Host(_, HostMember::Type(ty)) if ty.is_enum() => Sort::Enum,
            Def::Host(_, HostMember::Type(_)) | Def::HostType(_) => Sort::Type,
            Def::Host(Owner::Module(_), _) => Sort::Function,
            Def::Host(..) => Sort::Method,
            Def::Word(word) => {
                words::find(&self.names[word]).map_or(Sort::Keyword, |word| word.sort)
            }
        }
    }

    pub(super) fn type_name(self, ty: Type) -> String {
        self.program.type_name_in(ty, Some(self.package.id))
    }

    pub(super) fn callable(self, head: &str, name: &str, params: Params, result: Type) -> String {
        let result = if result == Type::VOID {
            String::new()
        } else {
            format!(" {}", self.type_name(result))
        };
        format!("{head} {name}{}{result}", params.text(self.program, Some(self.package.id)))
    }

    fn value_text(self, ty: Type, value: &Const) -> String {
        match value {
            Const::Bool(value) => value.to_string(),
            Const::Int(value) => {
                match self.program.enum_members(ty).find(|(_, member)| member == value) {
                    Some((member, _)) => format!("{}.{member}", self.type_name(ty)),
                    None => value.to_string(),
                }
            }
            Const::Float(value) => num::float_text(*value).to_string(),
            Const::String(text) if text.len() > 80 => {
                format!("{:?}…", &text[..text.floor_char_boundary(80)])
            }
            Const::String(text) => format!("{text:?}"),
            Const::Vector(lanes) => {
                let lanes: Vec<String> = lanes[..ty.lanes().len()]
                    .iter()
                    .map(|&lane| num::float_text(lane).to_string())
                    .collect();
                format!("{}{{{}}}", self.type_name(ty), lanes.join(", "))
            }
            Const::Zero => "?".to_owned(),
        }
    }

    pub(super) fn describe(self, def: Def) -> Description {
        let (name, bindings) = (self.name_of(def), &self.program.bindings);
        let variable = |ty| format!("var {name} {}", self.type_name(ty));
        let (declaration, doc) = match def {
            Def::Item(package, item) => {
                let package = self.program.package(package);
                (self.item_text(package, item), self.doc_comment(package, item))
            }
            Def::Local { ty, .. } => (variable(ty), String::new()),
            Def::Part(ty, index) => (
                variable(self.program.part(ty, index as usize).map_or(ty, |(_, ty)| ty)),
                String::new(),
            ),
            Def::Package(id) => {
                (format!("import {:?}", self.program.package(id).path), String::new())
            }
            Def::Module(id) => {
                let module = &bindings.modules[id.index()];
                (format!("import {:?}", module.path), module.doc.clone())
            }
            Def::Host(owner, member) => self.host_text(owner, member, name),
            Def::HostType(ty) => self.host_text(Owner::Engine, HostMember::Type(ty), name),
            Def::HostEnumMember(id, index) => {
                let member = &bindings.enums[id.index()].members[index as usize];
                let owner = self.type_name(Type::of(Kind::HostEnum(id)));
                (format!("{owner}.{name} = {}", member.value), member.doc.clone())
            }
            Def::Word(_) => {
                words::describe(name).map(|word| (word.declaration, word.doc)).unwrap_or_default()
            }
        };
        Description { sort: self.sort_of(def), declaration, doc }
    }

    fn host_text(self, owner: Owner, member: HostMember, name: &str) -> (String, String) {
        let bindings = &self.program.bindings;
        match member {
            HostMember::Function(id) => {
                let function = bindings.function(id);
                (
                    self.callable("func", name, Params::Host(&function.params), function.result),
                    function.doc.clone(),
                )
            }
            HostMember::Signal(id) => {
                let signal = &bindings.signals[id.index()];
                (
                    self.callable("signal", name, Params::Host(&signal.params), Type::VOID),
                    signal.doc.clone(),
                )
            }
            HostMember::Constant(id) => {
                let constant = &bindings.constants[id.index()];
                let (ty, value) =
                    (self.type_name(constant.ty), self.value_text(constant.ty, &constant.value));
                (format!("const {name} {ty} = {value}"), constant.doc.clone())
            }
            HostMember::Field(index) => {
                let Some(field) = bindings.members(owner).map(|all| &all.fields[index as usize])
                else {
                    return Default::default();
                };
                let access = if field.set.is_none() { " // read-only" } else { "" };
                (
                    format!("var {name} {}{access}", self.type_name(field.ty)),
                    bindings.function(field.get).doc.clone(),
                )
            }
            HostMember::Type(ty) => {
                let (what, full_name, doc) = self.host_type(ty);
                (format!("{what} {full_name}"), doc.to_owned())
            }
        }
    }

    fn item_text(self, package: &Package, item: Item) -> String {
        let name = &package.decl(item).name;
        match item {
            Item::Constant(index) => {
                let Constant { ty, untyped, value, .. } = &package.constants[index as usize];
                let written =
                    if *untyped { String::new() } else { format!(" {}", self.type_name(*ty)) };
                format!("const {name}{written} = {}", self.value_text(*ty, value))
            }
            Item::Struct(_) => format!("type {name} struct"),
            Item::Enum(_) => format!("enum {name}"),
            Item::Script(_) => format!("script {name}"),
            Item::Function(index) => {
                let function = &package.functions[index as usize];
                let suffix = if function.role == Role::Coroutine { " coroutine" } else { "" };
                self.callable("func", name, Params::Script(&function.params), function.result)
                    + suffix
            }
            Item::StructField(owner, index) => {
                format!(
                    "{name} {}",
                    self.type_name(package.structs[owner as usize].fields[index as usize].ty)
                )
            }
            Item::EnumMember(owner, index) => {
                format!("{}.{name} = {index}", package.enums[owner as usize].decl.name)
            }
            Item::Field(owner, index) => {
                let Field { ty, default, export, persist, .. } =
                    &package.scripts[owner as usize].fields[index as usize];
                let attributes = [
                    export.as_ref().map_or("", |_| "@export "),
                    if *persist { "@persist " } else { "" },
                ];
                let has_default = *default != Const::zero(*ty);
                let value = if has_default {
                    format!(" = {}", self.value_text(*ty, default))
                } else {
                    String::new()
                };
                format!("{}var {name} {}{value}", attributes.concat(), self.type_name(*ty))
            }
            Item::Signal(owner, index) => {
                let params = &package.scripts[owner as usize].signals[index as usize].params;
                self.callable("signal", name, Params::Script(params), Type::VOID)
            }
        }
    }

    /// The `//` comments right above a declaration and its attributes; for a lifecycle method without any, the language's words.
    fn doc_comment(self, package: &Package, item: Item) -> String {
        let decl = package.decl(item);
        let Some(checked) = &self.workspace.packages[package.id.index()] else {
            return String::new();
        };
        let syntax = &checked.files[decl.file as usize].syntax;
        let script = syntax.tree.scripts.iter().find(|script| script.span.touches(decl.span.start));
        let with_attributes = match item {
            Item::Script(_) => script.map(|script| script.span),
            Item::Field(..) => script
                .and_then(|s| s.fields.iter().find(|f| f.var.name.span == decl.span))
                .map(|f| f.span),
            _ => None,
        };
        let above = (1..syntax.source.line(with_attributes.unwrap_or(decl.span).start)).rev();
        let comments =
            above.map_while(|line| syntax.source.line_text(line).trim().strip_prefix("//"));
        let mut lines: Vec<&str> =
            comments.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
        lines.reverse();
        match item {
            Item::Function(index) if lines.is_empty() => {
                self.role_doc(package.functions[index as usize].role, &decl.name)
            }
            _ => lines.join("\n"),
        }
    }

    pub(super) fn role_doc(self, role: Role, name: &str) -> String {
        match role {
            Role::Event(id) => self.program.bindings.events[id.index()].doc.clone(),
            _ => words::describe(name)
                .filter(|_| role.is_lifecycle())
                .map(|word| word.doc)
                .unwrap_or_default(),
        }
    }
}
