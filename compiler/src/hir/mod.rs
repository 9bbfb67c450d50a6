//! The typed tree: what the checker makes of a package, and the back end consumes.
//!
//! Every name is resolved and every constant folded. A [`Program`] with errors still has its declarations,
//! for editors, but its bodies must not be compiled.

mod body;
mod program;
mod types;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use body::*;
pub use program::Program;
pub use types::*;

use crate::source::{SourceFile, Span};

#[derive(Clone, Debug)]
pub struct Package {
    pub id: PackageId,
    /// The import path, such as `mygame/enemy`.
    pub path: Name,
    /// Sorted by path.
    pub files: Vec<Arc<SourceFile>>,
    /// The script packages imported directly, sorted by path.
    pub imports: Vec<PackageId>,
    /// The host modules imported, sorted.
    pub host_imports: Vec<ModuleId>,
    /// These lists are in order of declaration, file by file.
    pub constants: Vec<Constant>,
    pub structs: Vec<Struct>,
    pub enums: Vec<Enum>,
    pub scripts: Vec<Script>,
    /// Package functions and the methods of all scripts.
    pub functions: Vec<Function>,
    /// Host values that were folded into this package, for a loader to compare with its own.
    pub host_uses: HostUses,
    /// Covers the bytes of the package's files. Equal on every machine.
    pub source_hash: u64,
    /// Covers what importers can see, and the interfaces of the package's own imports. Equal on every machine.
    pub interface_hash: u64,
    /// Changes whenever anything in this tree may have: a key for caches within one workspace.
    pub cache_key: u64,
    pub(crate) scope: crate::check::Scope,
}

#[derive(Clone, Debug, Default)]
pub struct HostUses {
    pub constants: BTreeSet<HostConstId>,
    pub enums: BTreeSet<HostEnumId>,
}

/// The name of a declaration, and where it stands.
#[derive(Clone, Debug)]
pub struct Decl {
    pub name: Name,
    /// Into `Package::files`.
    pub file: u32,
    /// Of the name.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub decl: Decl,
    pub ty: Type,
    /// A number that still adapts to the type it is used with.
    pub untyped: bool,
    pub value: Const,
    /// The int that an untyped float would be.
    pub(crate) whole: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct Struct {
    pub decl: Decl,
    pub fields: Vec<Variable>,
    /// Its size as the language counts it: one for a vector, three for a transform.
    pub slots: u32,
    pub comparable: bool,
    pub(crate) extent: crate::check::Extent,
}

/// A struct's field or a parameter.
#[derive(Clone, Debug)]
pub struct Variable {
    pub decl: Decl,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub decl: Decl,
    /// A member's value is its index.
    pub members: Vec<Decl>,
}

#[derive(Clone, Debug)]
pub struct Script {
    pub decl: Decl,
    pub hidden: bool,
    pub former: Vec<Name>,
    pub fields: Vec<Field>,
    pub signals: Vec<Signal>,
    /// Into `Package::functions`.
    pub methods: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub decl: Decl,
    pub ty: Type,
    pub default: Const,
    pub export: Option<Export>,
    pub persist: bool,
    pub former: Vec<Name>,
}

/// The arguments of `@export`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Export {
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub step: Option<f64>,
    pub unit: Option<Name>,
    pub display: Option<Name>,
    pub tip: Option<Name>,
    pub category: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Signal {
    pub decl: Decl,
    pub params: Vec<Variable>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub decl: Decl,
    /// For a method, its script's index in `Package::scripts`.
    pub script: Option<u32>,
    pub role: Role,
    pub params: Vec<Variable>,
    /// [`Type::VOID`] if it has none.
    pub result: Type,
    pub body: Arc<Body>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Plain,
    Coroutine,
    /// A package function that `aego test` runs.
    Test,
    Ready,
    Update,
    FixedUpdate,
    Reloaded,
    Event(EventId),
}

impl Role {
    pub fn is_lifecycle(self) -> bool {
        matches!(self, Role::Ready | Role::Update | Role::FixedUpdate | Role::Reloaded)
    }
}
