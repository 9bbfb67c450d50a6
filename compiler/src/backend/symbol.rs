//! What code refers to by a number that only linking can give.

use crate::hir::{ComponentId, DataId, HostConstId, HostEnumId, HostFnId, HostSignalId};
use crate::hir::{ItemId, Name, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Function(ItemId),
    Script(ItemId),
    /// By its script, and its index there.
    Signal(ItemId, u32),
    Type(Type),
    Text(Name),
    Import(Import),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Import {
    Function(HostFnId),
    /// A table's `Row`, which gives the row's key.
    Row(HostFnId, DataId),
    GetComponent(ComponentId),
    HasComponent(ComponentId),
    Signal(HostSignalId),
    Constant(HostConstId),
    Enum(HostEnumId),
}
