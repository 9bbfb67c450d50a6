//! What the checker learns about each name, kept for editors.

use super::Item;
use crate::Span;
use crate::bindings::{HostMember, Owner};
use crate::hir::*;
use crate::syntax::Symbol;

#[derive(Debug, Default)]
pub(crate) struct Index {
    /// Every name that resolved, declarations included.
    pub mentions: Vec<(Span, Def)>,
    /// What stands before a `.`, or before a literal's `{`, by the offset at which it ends.
    pub receivers: Vec<(u32, Receiver)>,
    /// Each local, and the text in which it can be named.
    pub locals: Vec<(Span, Def)>,
}

/// What a name refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Def {
    Item(PackageId, Item),
    /// Known by the span of its declaration in the same file.
    Local {
        decl: Span,
        ty: Type,
        parameter: bool,
    },
    Package(PackageId),
    Module(ModuleId),
    Host(Owner, HostMember),
    HostEnumMember(HostEnumId, u32),
    /// A component, asset kind or data type, as the type that refers to it.
    HostType(Type),
    /// A lane, or a field of a transform or data record.
    Part(Type, u32),
    /// A built-in type, function or method, or `node`.
    Word(Symbol),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Receiver {
    Value(Type),
    Type(Type),
    Package(PackageId),
    Module(ModuleId),
    Signal { own: bool },
}
