//! What `base.name` means.

use super::index::Receiver;
use super::names::{Callee, Meaning};
use super::*;
use crate::bindings::{HostMember, Owner};
use crate::syntax::sym;

impl Owner {
    /// Who declares the host members of a type, in the order they are searched.
    pub(crate) fn of(ty: Type) -> impl Iterator<Item = Owner> + Clone {
        let (first, second) = match ty.kind() {
            Kind::NodeRef => (Some(Owner::Node), None),
            Kind::AssetRef(_) => (Some(Owner::Asset), None),
            Kind::DataRef(id) => (Some(Owner::Data(id)), Some(Owner::Asset)),
            Kind::TableRef(id) => (Some(Owner::Table(id)), Some(Owner::Asset)),
            Kind::Handle(id) => (Some(Owner::Handle(id)), None),
            Kind::ComponentRef(id) => (Some(Owner::Component(id)), None),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }
}

impl Type {
    /// The methods that the language itself gives a type.
    pub(crate) fn builtin_methods(self) -> &'static [&'static str] {
        match self.kind() {
            Kind::Coroutine => &["Stop", "Running"],
            Kind::Connection => &["Disconnect", "Connected"],
            Kind::NodeRef => &["Get", "Has", "GetScript"],
            _ => &[],
        }
    }
}

impl Checker<'_> {
    /// `called` says that a call follows, which changes the code for an unknown name.
    pub(super) fn member(
        &mut self,
        base: Meaning,
        base_span: Span,
        name: ast::Ident,
        called: bool,
    ) -> Meaning {
        let receiver = match base {
            Meaning::Package(id) => Receiver::Package(id),
            Meaning::Module(id) => Receiver::Module(id),
            Meaning::Type(ty) if ty.is_enum() => Receiver::Type(ty),
            Meaning::Signal(source) => {
                Receiver::Signal { own: matches!(source, SignalSource::Own(_)) }
            }
            _ => return self.value_member(base, base_span, name, called),
        };
        self.record_receiver(base_span, receiver);
        match base {
            _ if name.symbol == sym::MISSING => Meaning::ERROR,
            Meaning::Package(id) => self.package_member(self.program.package(id), name),
            Meaning::Module(id) => self.module_member(id, name),
            Meaning::Type(ty) => self.enum_member(ty, name),
            Meaning::Signal(source) => self.signal_member(source, name),
            _ => Meaning::ERROR,
        }
    }

    pub(super) fn record_receiver(&mut self, span: Span, receiver: Receiver) {
        if let Some(index) = &mut self.found.index {
            index.receivers.push((span.end, receiver));
        }
    }

    /// Reports that `owner` has no member `name`.
    #[cold]
    pub(super) fn unknown_member<'n>(
        &mut self,
        code: u16,
        owner: &str,
        name: ast::Ident,
        members: impl Iterator<Item = &'n str>,
    ) -> Meaning {
        self.error(code, name.span, format!("{owner} has no `{}`", self.text(name.symbol)));
        self.report.suggest(self.text(name.symbol), members);
        Meaning::ERROR
    }

    fn package_member(&mut self, package: &Package, name: ast::Ident) -> Meaning {
        match package.scope.item(name.symbol) {
            Some(item) if self.check_visible(package.id, name) => {
                self.item(package, item, name.span, None)
            }
            Some(_) => Meaning::ERROR,
            None => {
                let names = package
                    .items()
                    .map(|item| &*package.decl(item).name)
                    .filter(|name| is_exported(name));
                self.unknown_member(2001, &format!("package {}", package.path), name, names)
            }
        }
    }

    fn module_member(&mut self, id: ModuleId, name: ast::Ident) -> Meaning {
        let module = &self.program.bindings.modules[id.index()];
        self.host_member(Owner::Module(id), None, name).unwrap_or_else(|| {
            let names = module.members.list.iter().map(|(name, _)| &**name);
            self.unknown_member(5001, &format!("module {}", module.path), name, names)
        })
    }

    fn host_member(
        &mut self,
        owner: Owner,
        receiver: Option<ExprId>,
        name: ast::Ident,
    ) -> Option<Meaning> {
        let bindings = &self.program.bindings;
        let members = bindings.members(owner)?;
        let member = members.get(self.text(name.symbol))?;
        self.record(name.span, Def::Host(owner, member));
        Some(match member {
            HostMember::Function(id) => Meaning::Callee(Callee::Host(id, receiver)),
            HostMember::Type(ty) => Meaning::Type(ty),
            HostMember::Signal(id) => Meaning::Signal(SignalSource::Host(receiver?, id)),
            HostMember::Field(index) => {
                let field = &members.fields[index as usize];
                Meaning::Value(self.typed(field.ty, ExprKind::HostCall(field.get, vec![receiver?])))
            }
            HostMember::Constant(id) => {
                self.found.host_uses.constants.insert(id);
                let constant = &bindings.constants[id.index()];
                Meaning::Value(self.constant(constant.ty, constant.value.clone()))
            }
        })
    }

    fn enum_member(&mut self, ty: Type, name: ast::Ident) -> Meaning {
        let program = self.program;
        if let Kind::Enum(id) = ty.kind() {
            let package = program.package(id.package);
            if let Some(item) = package.scope.member(Item::Enum(id.index), name.symbol) {
                return self.item(package, item, name.span, None);
            }
        } else if let Kind::HostEnum(id) = ty.kind() {
            let mut members = (0..).zip(program.enum_members(ty));
            if let Some((index, (_, value))) =
                members.find(|(_, (member, _))| **member == **self.text(name.symbol))
            {
                self.record(name.span, Def::HostEnumMember(id, index));
                return Meaning::Value(self.constant(ty, Const::Int(value)));
            }
        }
        let names = program.enum_members(ty).map(|(name, _)| name);
        self.unknown_member(2008, &format!("enum {}", self.type_name(ty)), name, names)
    }

    fn signal_member(&mut self, source: SignalSource, name: ast::Ident) -> Meaning {
        let callee = match name.symbol {
            sym::EMIT => Callee::Emit(source),
            sym::CONNECT => Callee::Connect(source),
            _ => {
                return self.unknown_member(
                    2008,
                    "a signal",
                    name,
                    ["Emit", "Connect"].into_iter(),
                );
            }
        };
        self.builtin_method(callee, name)
    }

    fn builtin_method(&mut self, callee: Callee, name: ast::Ident) -> Meaning {
        self.record(name.span, Def::Word(name.symbol));
        Meaning::Callee(callee)
    }

    fn value_member(
        &mut self,
        base: Meaning,
        base_span: Span,
        name: ast::Ident,
        called: bool,
    ) -> Meaning {
        let base = self.as_value(base, base_span);
        let base = match base {
            Operand::Nil => return self.unknown_member(2008, "nil", name, std::iter::empty()),
            _ => self.with_default_type(base, base_span),
        };
        let ty = self.body[base].ty;
        self.record_receiver(base_span, Receiver::Value(ty));
        if ty == Type::ERROR || name.symbol == sym::MISSING {
            return Meaning::ERROR;
        }
        let found = match (ty.kind(), name.symbol) {
            (Kind::NodeRef, sym::GET | sym::HAS | sym::GET_SCRIPT) => {
                Some(self.builtin_method(Callee::Lookup(name.symbol, base), name))
            }
            (Kind::Coroutine, sym::STOP | sym::RUNNING)
            | (Kind::Connection, sym::DISCONNECT | sym::CONNECTED) => {
                Some(self.builtin_method(Callee::Control(name.symbol, base), name))
            }
            (Kind::Struct(id), _) => {
                self.declared_member(id.package, Item::Struct(id.index), base, name)
            }
            (Kind::ScriptRef(id), _) => {
                self.declared_member(id.package, Item::Script(id.index), base, name)
            }
            _ => match self.builtin_part(ty, name) {
                Some((index, part)) => {
                    Some(Meaning::Value(self.typed(part, ExprKind::Part(base, index))))
                }
                None => Owner::of(ty).find_map(|owner| self.host_member(owner, Some(base), name)),
            },
        };
        found.unwrap_or_else(|| self.unknown_value_member(ty, name, called))
    }

    fn declared_member(
        &mut self,
        home: PackageId,
        owner: Item,
        base: ExprId,
        name: ast::Ident,
    ) -> Option<Meaning> {
        let package = self.program.package(home);
        let item = package.scope.member(owner, name.symbol)?;
        Some(if self.check_visible(home, name) {
            self.item(package, item, name.span, Some(base))
        } else {
            Meaning::ERROR
        })
    }

    /// A lane, or a field of a transform or data record.
    pub(super) fn builtin_part(&mut self, ty: Type, name: ast::Ident) -> Option<(u32, Type)> {
        let text = &**self.text(name.symbol);
        let (index, (_, part)) =
            (0..).zip(self.program.parts(ty)).find(|(_, (part, _))| *part == text)?;
        self.record(name.span, Def::Part(ty, index));
        Some((index, part))
    }

    #[cold]
    fn unknown_value_member(&mut self, ty: Type, name: ast::Ident, called: bool) -> Meaning {
        let program = self.program;
        let code = match ty.kind() {
            _ if !called => 2008,
            Kind::Coroutine | Kind::Connection | Kind::ScriptRef(_) => 2008,
            _ if Owner::of(ty).next().is_some() => 5001,
            _ => 2006,
        };
        let hosts = Owner::of(ty).filter_map(|owner| program.bindings.members(owner));
        let host_names = hosts.flat_map(|members| members.list.iter().map(|(name, _)| &**name));
        let script = if let Kind::ScriptRef(id) = ty.kind() { Some(id) } else { None };
        let script_names = script.into_iter().flat_map(|id| {
            let package = program.package(id.package);
            package.script_members(id.index).map(|item| &*package.decl(item).name)
        });

        let names = program.parts(ty).map(|(name, _)| name).chain(host_names).chain(script_names);
        self.unknown_member(
            code,
            &self.type_name(ty),
            name,
            names.chain(ty.builtin_methods().iter().copied()),
        );
        if code == 2006 {
            self.report.note(format!(
                "{} has no methods; pass the value to a function",
                self.type_name(ty)
            ));
        }
        Meaning::ERROR
    }
}
