//! The names and signature hashes by which a bundle and its host recognise types and bindings.

use aego_vm::bundle::{Effect, ImportKind};
use aego_vm::types::{SignatureHash, TypeKind, argument_size};

use crate::backend::layout::{Layouts, type_kind};
use crate::backend::symbol::Import;
use crate::bindings::{Access, Bindings, Owner};
use crate::hir::*;
use crate::manifest;

pub fn owner_name(bindings: &Bindings, owner: Owner) -> String {
    match owner {
        Owner::Module(id) => bindings.modules[id.index()].path.to_string(),
        Owner::Node => "NodeRef".to_owned(),
        Owner::Asset => "AssetRef".to_owned(),
        Owner::Handle(id) => {
            let handle = &bindings.handles[id.index()];
            format!("{}.{}", bindings.modules[handle.module.index()].path, handle.name)
        }
        Owner::Component(id) => bindings.components[id.index()].name.to_string(),
        Owner::Data(id) | Owner::Table(id) => bindings.data_types[id.index()].name.to_string(),
        Owner::Engine => String::new(),
    }
}

pub fn script_name(program: &Program, id: ItemId) -> String {
    let path = program.package(id.package).path.replace('/', ".");
    format!("{path}.{}", program.script(id).decl.name)
}

/// Empty for a kind that has none.
pub fn type_name(program: &Program, ty: Type) -> String {
    let bindings = &program.bindings;
    let item =
        |id: ItemId, decl: &Decl| format!("{}.{}", program.package(id.package).path, decl.name);
    match ty.kind() {
        Kind::Struct(id) => item(id, &program.struct_(id).decl),
        Kind::Enum(id) => item(id, &program.enum_(id).decl),
        Kind::ScriptRef(id) => script_name(program, id),
        Kind::HostEnum(id) => {
            let host = &bindings.enums[id.index()];
            format!("{}.{}", bindings.modules[host.module.index()].path, host.name)
        }
        Kind::Handle(id) => owner_name(bindings, Owner::Handle(id)),
        Kind::ComponentRef(id) => owner_name(bindings, Owner::Component(id)),
        Kind::AssetRef(id) => bindings.asset_kinds[id.index()].name.clone(),
        Kind::DataRef(id) | Kind::TableRef(id) | Kind::Data(id) => {
            owner_name(bindings, Owner::Data(id))
        }
        _ => String::new(),
    }
}

fn with_types(
    program: &Program,
    hash: SignatureHash,
    types: impl IntoIterator<Item = Type>,
) -> SignatureHash {
    let levels =
        types.into_iter().flat_map(|ty| std::iter::successors(Some(ty), |ty| ty.element()));
    levels.fold(hash, |hash, ty| hash.with_type(type_kind(ty), &type_name(program, ty)))
}

pub fn signature(program: &Program, params: &[Variable], result: Type) -> u32 {
    let types = params.iter().map(|param| param.ty).chain([result]);
    with_types(program, SignatureHash::default(), types).finish()
}

/// A constant as it lies in memory, or a string's text.
pub fn constant_bytes(value: &Const) -> Vec<u8> {
    match value {
        Const::Bool(value) => u32::from(*value).to_le_bytes().into(),
        Const::Int(value) => value.to_le_bytes().into(),
        Const::Float(value) => value.to_le_bytes().into(),
        Const::Vector(lanes) => lanes.iter().flat_map(|lane| lane.to_le_bytes()).collect(),
        Const::String(text) => text.as_bytes().into(),
        Const::Zero => Vec::new(),
    }
}

/// An import's record, with its names spelled out. They sort as the bundle needs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ImportRow {
    pub owner: String,
    pub name: String,
    pub kind: ImportKind,
    pub effect: Effect,
    pub signature: u32,
    pub args: u32,
    pub result: u32,
}

pub fn describe(layouts: &mut Layouts, import: Import) -> ImportRow {
    let program = layouts.program;
    let (bindings, empty) = (&program.bindings, SignatureHash::default());
    let row = |owner, name: &str, kind, hash: SignatureHash, [args, result]: [u32; 2]| ImportRow {
        owner: owner_name(bindings, owner),
        name: name.to_owned(),
        kind,
        effect: Effect::Host,
        signature: hash.finish(),
        args,
        result,
    };
    let (id, result) = match import {
        Import::Function(id) => (id, bindings.function(id).result),
        Import::Row(id, data) => (id, Type::of(Kind::DataRef(data))),
        Import::GetComponent(id) => {
            let hash = with_types(program, empty, [Type::NODE, Type::of(Kind::ComponentRef(id))]);
            return row(Owner::Component(id), "", ImportKind::GetComponent, hash, [8, 8]);
        }
        Import::HasComponent(id) => {
            let hash = with_types(program, empty, [Type::NODE, Type::BOOL]);
            return row(Owner::Component(id), "", ImportKind::HasComponent, hash, [8, 4]);
        }
        Import::Signal(id) => {
            let signal = &bindings.signals[id.index()];
            let types = signal.params.iter().map(|param| param.1).chain([Type::VOID]);
            let hash = with_types(program, empty, types);
            return row(signal.owner, &signal.name, ImportKind::Signal, hash, [8, 4]);
        }
        Import::Constant(id) => {
            let host = &bindings.constants[id.index()];
            let hash =
                with_types(program, empty, [host.ty]).with_bytes(&constant_bytes(&host.value));
            return row(Owner::Module(host.module), &host.name, ImportKind::Constant, hash, [0; 2]);
        }
        Import::Enum(id) => {
            let host = &bindings.enums[id.index()];
            let hash = host.members.iter().fold(empty, |hash, member| {
                hash.with_bytes(member.name.as_bytes()).with_bytes(&member.value.to_le_bytes())
            });
            return row(Owner::Module(host.module), &host.name, ImportKind::Enum, hash, [0; 2]);
        }
    };
    let function = bindings.function(id);
    let receiver = match function.owner {
        Owner::Module(_) | Owner::Engine => None,
        Owner::Node => Some(TypeKind::Node),
        Owner::Asset | Owner::Data(_) => Some(TypeKind::Asset),
        Owner::Handle(_) => Some(TypeKind::Handle),
        Owner::Component(_) => Some(TypeKind::Component),
        Owner::Table(_) => Some(TypeKind::Table),
    };
    let is_named = !matches!(function.owner, Owner::Node | Owner::Asset);
    let name = if is_named { owner_name(bindings, function.owner) } else { String::new() };
    let params = || function.params.iter().map(|param| param.1);
    let hash = receiver.map_or(empty, |kind| empty.with_type(kind, &name));
    let hash = with_types(program, hash, params().chain([result]));
    let sizes = params().map(|ty| layouts.size(ty) as usize).chain(receiver.map(TypeKind::size));
    let sizes = [sizes.map(argument_size).sum::<usize>() as u32, layouts.size(result)];
    let kind = match (function.access, receiver) {
        (Access::Get, _) => ImportKind::Get,
        (Access::Set, _) => ImportKind::Set,
        (Access::Call, Some(_)) => ImportKind::Method,
        (Access::Call, None) => ImportKind::Function,
    };
    let effect = match function.call.effect {
        manifest::Effect::Pure => Effect::Pure,
        manifest::Effect::Host => Effect::Host,
        manifest::Effect::Vm => Effect::Vm,
    };
    ImportRow { effect, ..row(function.owner, &function.name, kind, hash, sizes) }
}
