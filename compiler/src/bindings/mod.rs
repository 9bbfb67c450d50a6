//! A [`Manifest`] with its names resolved and its callables numbered: what the typed tree's host ids point into.

mod resolve;

use std::fmt;

use hashbrown::HashMap;

use crate::hir::*;
use crate::manifest::{Call, Manifest};
use crate::source::last_element;

#[derive(Debug, Default)]
pub struct Bindings {
    pub hash: u64,
    pub modules: Vec<HostModule>,
    /// Module functions, methods and field accessors.
    pub functions: Vec<HostFn>,
    pub constants: Vec<HostConst>,
    pub enums: Vec<HostEnum>,
    /// The signals of components and handles.
    pub signals: Vec<HostSignal>,
    pub handles: Vec<HostHandle>,
    pub components: Vec<HostComponent>,
    pub events: Vec<HostSignal>,
    pub asset_kinds: Vec<crate::manifest::AssetKind>,
    pub data_types: Vec<HostData>,
    pub node: Members,
    pub asset: Members,
}

/// Why a manifest cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ManifestError(pub String);

impl fmt::Display for ManifestError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "bad bindings: {}", self.0)
    }
}

impl std::error::Error for ManifestError {}

/// What a function, signal or field belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Module(ModuleId),
    Node,
    Asset,
    Handle(HandleId),
    Component(ComponentId),
    /// `AssetRef<T>` for a data type.
    Data(DataId),
    Table(DataId),
    /// The owner of events.
    Engine,
}

/// What a name means inside an [`Owner`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HostMember {
    Function(HostFnId),
    /// Into `Members::fields`.
    Field(u32),
    Signal(HostSignalId),
    Constant(HostConstId),
    Type(Type),
}

#[derive(Debug, Default)]
pub struct Members {
    pub fields: Vec<HostField>,
    /// In the manifest's order.
    pub list: Vec<(Name, HostMember)>,
    by_name: HashMap<Name, HostMember>,
}

impl Members {
    pub fn get(&self, name: &str) -> Option<HostMember> {
        self.by_name.get(name).copied()
    }
}

#[derive(Debug)]
pub struct HostModule {
    pub path: Name,
    pub doc: String,
    pub members: Members,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Call,
    Get,
    Set,
}

#[derive(Debug)]
pub struct HostFn {
    pub owner: Owner,
    /// Of the function, or of the field that it reads or writes.
    pub name: Name,
    pub access: Access,
    pub doc: String,
    /// Without the receiver, which every owner but a module has.
    pub params: Vec<(Name, Type)>,
    pub result: Type,
    pub call: Call,
}

#[derive(Debug)]
pub struct HostField {
    pub name: Name,
    pub ty: Type,
    /// Holds the field's documentation too.
    pub get: HostFnId,
    pub set: Option<HostFnId>,
}

#[derive(Debug)]
pub struct HostConst {
    pub module: ModuleId,
    pub name: Name,
    pub doc: String,
    pub ty: Type,
    pub value: Const,
}

#[derive(Debug)]
pub struct HostEnum {
    pub module: ModuleId,
    pub name: Name,
    pub doc: String,
    pub members: Vec<crate::manifest::Member>,
}

#[derive(Debug)]
pub struct HostSignal {
    pub owner: Owner,
    pub name: Name,
    pub doc: String,
    pub params: Vec<(Name, Type)>,
}

#[derive(Debug)]
pub struct HostHandle {
    pub module: ModuleId,
    pub name: Name,
    pub doc: String,
    /// The method `Done`, if the handle is awaitable.
    pub done: Option<HostFnId>,
    pub members: Members,
}

#[derive(Debug)]
pub struct HostComponent {
    /// The full name.
    pub name: Name,
    pub doc: String,
    pub project: bool,
    pub members: Members,
}

#[derive(Debug)]
pub struct HostData {
    /// The full name.
    pub name: Name,
    pub doc: String,
    /// Of `AssetRef<T>`.
    pub members: Members,
    /// Of `TableRef<T>`.
    pub table: Members,
}

/// What follows the last dot of a full name.
pub fn short_name(full: &str) -> &str {
    full.rsplit_once('.').map_or(full, |(_, short)| short)
}

impl Bindings {
    pub fn new(manifest: &Manifest) -> Result<Bindings, ManifestError> {
        resolve::resolve(manifest)
    }

    pub fn function(&self, id: HostFnId) -> &HostFn {
        &self.functions[id.index()]
    }

    pub fn module(&self, path: &str) -> Option<ModuleId> {
        self.modules
            .iter()
            .position(|module| *module.path == *path)
            .map(|index| ModuleId(index as u32))
    }

    /// The members of anything but [`Owner::Engine`].
    pub fn members(&self, owner: Owner) -> Option<&Members> {
        Some(match owner {
            Owner::Module(id) => &self.modules[id.index()].members,
            Owner::Node => &self.node,
            Owner::Asset => &self.asset,
            Owner::Handle(id) => &self.handles[id.index()].members,
            Owner::Component(id) => &self.components[id.index()].members,
            Owner::Data(id) => &self.data_types[id.index()].members,
            Owner::Table(id) => &self.data_types[id.index()].table,
            Owner::Engine => return None,
        })
    }

    /// How scripts write a type that no script declares.
    pub(crate) fn kind_name(&self, kind: Kind) -> String {
        let qualified = |module: ModuleId, name| {
            format!("{}.{name}", last_element(&self.modules[module.index()].path))
        };
        let data = |id: DataId| short_name(&self.data_types[id.index()].name);
        match kind {
            Kind::HostEnum(id) => {
                qualified(self.enums[id.index()].module, &self.enums[id.index()].name)
            }
            Kind::Handle(id) => {
                qualified(self.handles[id.index()].module, &self.handles[id.index()].name)
            }
            Kind::ComponentRef(id) => {
                format!("ComponentRef<{}>", short_name(&self.components[id.index()].name))
            }
            Kind::AssetRef(id) => format!("AssetRef<{}>", self.asset_kinds[id.index()].name),
            Kind::DataRef(id) => format!("AssetRef<{}>", data(id)),
            Kind::TableRef(id) => format!("TableRef<{}>", data(id)),
            Kind::Data(id) => format!("data.{}", data(id)),
            Kind::Bool | Kind::Int | Kind::Float | Kind::String | Kind::Void => {
                format!("{kind:?}").to_lowercase()
            }
            Kind::Error => "?".to_owned(),
            _ => format!("{kind:?}"),
        }
    }
}
