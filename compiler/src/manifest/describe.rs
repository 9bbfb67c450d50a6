//! Makes a manifest from the declarations that a host gives to a [`Registry`].

use aego_vm::Registry;
use aego_vm::bind::{Bindings, Item, Literal, ScopeKind, Ty};
use aego_vm::bundle::{self, ImportKind};
use aego_vm::types::TypeKind;

use super::*;
use crate::ManifestError;

impl Manifest {
    /// What `bindings` declare. A later declaration replaces an earlier one of the same name, as it
    /// does when a bundle is linked.
    pub fn of<H>(bindings: Bindings<'_, H>) -> Result<Manifest, ManifestError> {
        let mut reader = Reader::default();
        let mut outcome = Ok(());
        bindings(&mut Registry::describing(&mut |item| {
            if outcome.is_ok() {
                outcome = reader.item(item);
            }
        }));
        outcome.map(|()| reader.manifest).map_err(ManifestError)
    }
}

type Read<T> = Result<T, String>;

/// What a note would be about.
#[derive(Clone, Copy, Default)]
enum Subject {
    #[default]
    Scope,
    Function(usize),
    TableMethod(usize),
    Getter(usize),
    Setter(usize),
    Signal(usize),
    Constant(usize),
    Enum(usize),
    Event(usize),
    AssetKind(usize),
}

#[derive(Default)]
struct Reader {
    manifest: Manifest,
    scope: Option<(ScopeKind, String)>,
    subject: Subject,
}

/// The parts that a scope has.
#[derive(Default)]
struct Parts<'a> {
    doc: Option<&'a mut String>,
    functions: Option<&'a mut Vec<Function>>,
    table_methods: Option<&'a mut Vec<Function>>,
    fields: Option<&'a mut Vec<Field>>,
    signals: Option<&'a mut Vec<Signal>>,
    constants: Option<&'a mut Vec<Constant>>,
    enums: Option<&'a mut Vec<Enum>>,
    awaitable: Option<&'a mut bool>,
    project: Option<&'a mut bool>,
}

trait Named {
    fn name(&self) -> &str;
}

macro_rules! named {
    ($($ty:ident.$field:ident),*) => {$(
        impl Named for $ty {
            fn name(&self) -> &str {
                &self.$field
            }
        }
    )*};
}

named! {
    Module.path, Function.name, Constant.name, Enum.name, Handle.name, Signal.name, Component.name,
    Field.name, AssetKind.name, DataType.name
}

/// The index of the item of that name, which `new` makes if there is none.
fn slot<T: Named>(list: &mut Vec<T>, name: &str, new: impl FnOnce(String) -> T) -> usize {
    list.iter().rposition(|item| item.name() == name).unwrap_or_else(|| {
        list.push(new(name.to_owned()));
        list.len() - 1
    })
}

fn open<'a, T: Named>(list: &'a mut Vec<T>, name: &str, new: fn(String) -> T) -> &'a mut T {
    let index = slot(list, name, new);
    &mut list[index]
}

fn put<T: Named>(list: &mut Vec<T>, item: T) -> usize {
    let index = list.iter().position(|old| old.name() == item.name());
    match index {
        Some(index) => list[index] = item,
        None => list.push(item),
    }
    index.unwrap_or(list.len() - 1)
}

fn host_type(ty: Ty<'_>) -> Read<HostType> {
    let name = ty.name.to_owned();
    let element = match ty.kind {
        TypeKind::Asset => HostType::Asset(name),
        TypeKind::Table => HostType::Table(name),
        TypeKind::Component => HostType::Component(name),
        TypeKind::Enum => HostType::Enum(name),
        TypeKind::Handle => HostType::Handle(name),
        kind => (HostType::PLAIN.iter().find(|plain| plain.0 == kind))
            .map(|plain| plain.2.clone())
            .ok_or_else(|| format!("a value of type {kind:?} cannot cross to the host"))?,
    };
    Ok(if ty.slice { HostType::Slice(Box::new(element)) } else { element })
}

/// Parameters are `a`, `b` and so on until a note names them.
fn params(types: &[Ty<'_>]) -> Read<Vec<Param>> {
    let param = |(&ty, name): (_, char)| Ok(Param { name: name.into(), ty: host_type(ty)? });
    types.iter().zip(('a'..='z').cycle()).map(param).collect()
}

fn signal(name: &str, types: &[Ty<'_>]) -> Read<Signal> {
    Ok(Signal { name: name.to_owned(), doc: String::new(), params: params(types)? })
}

fn call(effect: bundle::Effect) -> Call {
    let effect = match effect {
        bundle::Effect::Pure => Effect::Pure,
        bundle::Effect::Host => Effect::Host,
        bundle::Effect::Vm => Effect::Vm,
    };
    Call { effect, intrinsic: None }
}

/// Refuses what scripts would have no way to write.
fn check_name(item: Item<'_>) -> Read<()> {
    let name = match item {
        Item::Callable { kind: ImportKind::GetComponent | ImportKind::HasComponent, .. } => None,
        Item::Callable { name, .. } | Item::Constant { name, .. } => Some(name),
        Item::Enum { name, .. } | Item::Event { name, .. } | Item::AssetKind(name) => Some(name),
        Item::Scope(ScopeKind::Component | ScopeKind::Data | ScopeKind::Handle, name) => {
            Some(crate::bindings::short_name(name))
        }
        _ => None,
    };
    let is_name = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let rule = "a name is ASCII letters, digits and `_`, and does not start with a digit";
    if name.is_none_or(is_name) { Ok(()) } else { Err(rule.to_owned()) }
}

fn here<T>(part: Option<T>) -> Read<T> {
    part.ok_or_else(|| "this kind of declaration cannot be made here".to_owned())
}

impl Reader {
    fn parts(&mut self) -> Read<Parts<'_>> {
        let Some((kind, name)) = &self.scope else { return Ok(Parts::default()) };
        let (manifest, none) = (&mut self.manifest, Parts::default());
        let new_module = |path| Module { path, ..Module::default() };
        Ok(match kind {
            ScopeKind::Node => Parts { functions: Some(&mut manifest.node_methods), ..none },
            ScopeKind::Asset => Parts { functions: Some(&mut manifest.asset_methods), ..none },
            ScopeKind::Module => {
                let Module { doc, functions, constants, enums, .. } =
                    open(&mut manifest.modules, name, new_module);
                let (doc, functions) = (Some(doc), Some(functions));
                Parts { doc, functions, constants: Some(constants), enums: Some(enums), ..none }
            }
            ScopeKind::Handle => {
                let (path, name) =
                    name.rsplit_once('.').ok_or("a handle is named like `game/net.Request`")?;
                let handles = &mut open(&mut manifest.modules, path, new_module).handles;
                let Handle { doc, awaitable, methods, signals, .. } =
                    open(handles, name, |name| Handle { name, ..Handle::default() });
                let (doc, functions) = (Some(doc), Some(methods));
                Parts { doc, functions, signals: Some(signals), awaitable: Some(awaitable), ..none }
            }
            ScopeKind::Component => {
                let new = |name| Component { name, project: true, ..Component::default() };
                let Component { doc, project, fields, methods, signals, .. } =
                    open(&mut manifest.components, name, new);
                let (doc, functions, fields) = (Some(doc), Some(methods), Some(fields));
                let (signals, project) = (Some(signals), Some(project));
                Parts { doc, functions, fields, signals, project, ..none }
            }
            ScopeKind::Data => {
                let new = |name| DataType { name, ..DataType::default() };
                let DataType { doc, fields, methods, table_methods, .. } =
                    open(&mut manifest.data_types, name, new);
                let (doc, functions, fields) = (Some(doc), Some(methods), Some(fields));
                Parts { doc, functions, fields, table_methods: Some(table_methods), ..none }
            }
        })
    }

    /// Takes one item; an error names it.
    fn item(&mut self, item: Item<'_>) -> Read<()> {
        self.apply(item).map_err(|problem| {
            let scope = self.scope.as_ref().map_or("", |scope| &scope.1);
            match item {
                Item::Event { name, .. } => format!("event {name}: {problem}"),
                Item::Callable { name, .. }
                | Item::Constant { name, .. }
                | Item::Enum { name, .. } => format!("{scope}.{name}: {problem}"),
                _ => format!("{scope}: {problem}"),
            }
        })
    }

    fn apply(&mut self, item: Item<'_>) -> Read<()> {
        check_name(item)?;
        self.subject = match item {
            Item::Scope(kind, name) => {
                self.scope = Some((kind, name.to_owned()));
                self.open_scope(kind, name)?
            }
            Item::Callable { kind, name, params, result, effect } => {
                self.callable((kind, name), params, result, call(effect))?
            }
            Item::Constant { name, ty, value } => {
                let value = match value {
                    Literal::Int(n) if ty.kind == TypeKind::Enum => Value::Enum(ty.name.into(), n),
                    Literal::Int(n) => Value::Int(n),
                    Literal::Bool(b) => Value::Bool(b),
                    Literal::Float(x) => Value::Float(x),
                    Literal::String(text) => Value::String(text.into()),
                };
                let constant = Constant { name: name.into(), doc: String::new(), value };
                Subject::Constant(put(here(self.parts()?.constants)?, constant))
            }
            Item::Enum { name, members } => {
                let member = |&(name, value): &(&str, _)| Member {
                    name: name.into(),
                    doc: String::new(),
                    value,
                };
                let members = members.iter().map(member).collect();
                let declared = Enum { name: name.into(), doc: String::new(), members };
                Subject::Enum(put(here(self.parts()?.enums)?, declared))
            }
            Item::Event { name, params } => {
                Subject::Event(put(&mut self.manifest.events, signal(name, params)?))
            }
            Item::AssetKind(name) => {
                let new = |name| AssetKind { name, doc: String::new() };
                Subject::AssetKind(slot(&mut self.manifest.asset_kinds, name, new))
            }
            note => return self.note(note),
        };
        Ok(())
    }

    fn open_scope(&mut self, kind: ScopeKind, name: &str) -> Read<Subject> {
        self.parts()?;
        if kind == ScopeKind::Data {
            // The compiler makes `Copy` out of the getters, so every data type has it.
            let result = Some(HostType::Data(name.to_owned()));
            let doc = "The record's fields as a struct value.".to_owned();
            let new = |name| Function { name, doc, result, ..Function::default() };
            slot(here(self.parts()?.functions)?, "Copy", new);
        }
        Ok(Subject::Scope)
    }

    fn callable(
        &mut self,
        (kind, name): (ImportKind, &str),
        types: &[Ty<'_>],
        result: Ty<'_>,
        call: Call,
    ) -> Read<Subject> {
        if !matches!(kind, ImportKind::Function | ImportKind::Signal) {
            self.check_receiver(kind, types.first())?;
        }
        let parts = self.parts()?;
        let function = |types| -> Read<Function> {
            let result = (result != Ty::VOID).then(|| host_type(result)).transpose()?;
            let (name, call) = (name.to_owned(), call.clone());
            Ok(Function { name, doc: String::new(), params: params(types)?, result, call })
        };
        Ok(match (kind, types) {
            (ImportKind::Function, _) => {
                Subject::Function(put(here(parts.functions)?, function(types)?))
            }
            (ImportKind::Method, [receiver, rest @ ..]) if receiver.kind == TypeKind::Table => {
                let mut method = function(rest)?;
                // The host gives a row's key, and scripts get a copy of the row.
                if result == Ty::named(TypeKind::Asset, receiver.name) {
                    method.result = Some(HostType::Data(receiver.name.to_owned()));
                }
                Subject::TableMethod(put(here(parts.table_methods)?, method))
            }
            (ImportKind::Method, [_, rest @ ..]) => {
                Subject::Function(put(here(parts.functions)?, function(rest)?))
            }
            (ImportKind::Signal, _) => {
                Subject::Signal(put(here(parts.signals)?, signal(name, types)?))
            }
            (ImportKind::Get, [_]) => {
                let fields = here(parts.fields)?;
                let index = field(fields, name, result)?;
                fields[index].get = call;
                Subject::Getter(index)
            }
            (ImportKind::Set, [_, value]) => {
                let fields = here(parts.fields)?;
                let index = field(fields, name, *value)?;
                fields[index].set = Some(call);
                Subject::Setter(index)
            }
            (ImportKind::GetComponent | ImportKind::HasComponent, _) => Subject::Scope,
            _ => return Err(format!("these are not the parameters of a {kind:?}")),
        })
    }

    fn check_receiver(&self, import: ImportKind, receiver: Option<&Ty<'_>>) -> Read<()> {
        let (scope, name) = here(self.scope.as_ref())?;
        let wanted = match scope {
            _ if matches!(import, ImportKind::GetComponent | ImportKind::HasComponent) => {
                Ty::of(TypeKind::Node)
            }
            ScopeKind::Module => return here(None),
            ScopeKind::Node => Ty::of(TypeKind::Node),
            ScopeKind::Asset => Ty::of(TypeKind::Asset),
            ScopeKind::Component => Ty::named(TypeKind::Component, name),
            ScopeKind::Handle => Ty::named(TypeKind::Handle, name),
            ScopeKind::Data if receiver == Some(&Ty::named(TypeKind::Table, name)) => return Ok(()),
            ScopeKind::Data => Ty::named(TypeKind::Asset, name),
        };
        if receiver == Some(&wanted) {
            return Ok(());
        }
        Err(format!("its first parameter must be the {name} that it is called on"))
    }

    fn note(&mut self, note: Item<'_>) -> Read<()> {
        let target = self.target()?;
        match note {
            // `NodeRef` and `AssetRef` are the language's, and it documents them.
            Item::Doc(text) => target.doc.into_iter().for_each(|doc| text.clone_into(doc)),
            Item::Intrinsic(name) => here(target.call)?.intrinsic = Some(name.to_owned()),
            Item::Params(names) => {
                let params = here(target.params)?;
                if names.len() != params.len() {
                    let count = params.len();
                    return Err(format!("the names {names:?} are for {count} parameters"));
                }
                params.iter_mut().zip(names).for_each(|(param, &name)| param.name = name.into());
            }
            Item::Awaitable => *here(self.parts()?.awaitable)? = true,
            _ => *here(self.parts()?.project)? = false,
        }
        Ok(())
    }

    fn target(&mut self) -> Read<Target<'_>> {
        fn of_function(function: &mut Function) -> Target<'_> {
            let Function { doc, params, call, .. } = function;
            Target { doc: Some(doc), params: Some(params), call: Some(call) }
        }
        fn of_signal(Signal { doc, params, .. }: &mut Signal) -> Target<'_> {
            Target { doc: Some(doc), params: Some(params), call: None }
        }
        let only = |doc| Target { doc, params: None, call: None };
        Ok(match self.subject {
            Subject::Scope => only(self.parts()?.doc),
            Subject::Function(at) => of_function(&mut here(self.parts()?.functions)?[at]),
            Subject::TableMethod(at) => of_function(&mut here(self.parts()?.table_methods)?[at]),
            subject @ (Subject::Getter(at) | Subject::Setter(at)) => {
                let Field { doc, get, set, .. } = &mut here(self.parts()?.fields)?[at];
                let call = if let Subject::Getter(_) = subject { Some(get) } else { set.as_mut() };
                Target { doc: Some(doc), params: None, call }
            }
            Subject::Signal(at) => of_signal(&mut here(self.parts()?.signals)?[at]),
            Subject::Constant(at) => only(Some(&mut here(self.parts()?.constants)?[at].doc)),
            Subject::Enum(at) => only(Some(&mut here(self.parts()?.enums)?[at].doc)),
            Subject::Event(at) => of_signal(&mut self.manifest.events[at]),
            Subject::AssetKind(at) => only(Some(&mut self.manifest.asset_kinds[at].doc)),
        })
    }
}

/// The parts of a declaration that notes fill in.
struct Target<'a> {
    doc: Option<&'a mut String>,
    params: Option<&'a mut Vec<Param>>,
    call: Option<&'a mut Call>,
}

fn field(fields: &mut Vec<Field>, name: &str, ty: Ty<'_>) -> Read<usize> {
    let ty = host_type(ty)?;
    let (doc, get) = (String::new(), Call::default());
    let index = slot(fields, name, |name| Field { name, doc, ty: ty.clone(), get, set: None });
    if fields[index].ty == ty { Ok(index) } else { Err("it is declared with two types".into()) }
}
