//! The bindings as a stream of items, from which tools make a manifest.

use super::{Ty, Value};
use crate::bundle::{Effect, ImportKind};
use crate::types::{SignatureHash, TypeKind};

/// What the items that follow belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Module,
    /// The methods of `NodeRef`.
    Node,
    /// The methods of every `AssetRef`.
    Asset,
    Component,
    Handle,
    Data,
}

/// The value of a constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal<'a> {
    Bool(bool),
    /// Also an enum's member.
    Int(i64),
    Float(f32),
    String(&'a str),
}

impl Literal<'_> {
    pub(super) fn of<T: Value>(value: T) -> Self {
        const {
            let kind = T::TYPE.kind;
            assert!(
                matches!(kind, TypeKind::Bool | TypeKind::Int | TypeKind::Float | TypeKind::Enum),
                "a constant is a bool, a number, an enum or a string"
            );
        }
        let mut bytes = [0; 8];
        value.store(&mut bytes[..T::TYPE.size()]);
        match T::TYPE.kind {
            TypeKind::Bool => Self::Bool(bool::load(&bytes)),
            TypeKind::Float => Self::Float(f32::load(&bytes)),
            _ => Self::Int(i64::load(&bytes)),
        }
    }

    /// The signature of an [`ImportKind::Constant`] of that type with this value.
    pub const fn signature(self, ty: Ty<'_>) -> u32 {
        let hash = ty.hash(SignatureHash::EMPTY);
        match self {
            Self::Bool(b) => hash.with_bytes(&(b as u32).to_le_bytes()),
            Self::Int(n) => hash.with_bytes(&n.to_le_bytes()),
            Self::Float(x) => hash.with_bytes(&x.to_le_bytes()),
            Self::String(text) => hash.with_bytes(text.as_bytes()),
        }
        .finish()
    }
}

/// The signature of an [`ImportKind::Enum`] with these members.
pub const fn enum_signature(mut members: &[(&str, i64)]) -> u32 {
    let mut hash = SignatureHash::EMPTY;
    while let [(name, value), rest @ ..] = members {
        (hash, members) = (hash.with_bytes(name.as_bytes()).with_bytes(&value.to_le_bytes()), rest);
    }
    hash.finish()
}

/// One declaration, or a note on the one before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item<'a> {
    /// A scope may be opened many times.
    Scope(ScopeKind, &'a str),
    /// A receiver is the first of `params`, except for a signal, whose `params` are a handler's.
    Callable {
        kind: ImportKind,
        name: &'a str,
        params: &'a [Ty<'a>],
        result: Ty<'a>,
        effect: Effect,
    },
    Constant {
        name: &'a str,
        ty: Ty<'a>,
        value: Literal<'a>,
    },
    /// An enum of the module, by its short name.
    Enum {
        name: &'a str,
        members: &'a [(&'a str, i64)],
    },
    /// Belongs to no scope, like `AssetKind`.
    Event {
        name: &'a str,
        params: &'a [Ty<'a>],
    },
    AssetKind(&'a str),
    Doc(&'a str),
    /// Names of the parameters, without the receiver.
    Params(&'a [&'a str]),
    /// The compiler may use this instruction, or these few, in place of the call.
    Intrinsic(&'a str),
    /// The scope's handle type can be awaited.
    Awaitable,
    /// The scope's component is the engine's, so a project's of the same short name hides it.
    Engine,
}
