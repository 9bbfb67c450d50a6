//! The binding API: how a host's functions, components and handles reach scripts.
//!
//! A host declares its bindings in one function that takes a [`Registry`]. Loading runs it to link a
//! bundle's imports, and tools run it to describe the bindings to the compiler, so nothing is stored
//! for a binding that the bundle does not use.
//!
//! Bindings are functions or closures that capture nothing; their state is the host, which each call
//! is lent. A call allocates nothing.

mod args;
mod component;
mod describe;
mod function;
mod math;
mod registry;
mod table;
mod thunk;
mod value;

pub use args::{Arg, ArgList, NewSlice, NewText, Put, PutList, Slice};
pub(crate) use args::{Reader, Writer};
pub use component::ComponentScope;
pub use describe::{Item, Literal, ScopeKind, enum_signature};
pub use function::{AnyOutcome, HostFn, Outcome, PartFn, PureFn, Shape, VmFn};
pub use math::{Color, Quat, Rect, Transform2D, Transform3D, Vec2, Vec3};
pub use registry::{Bindings, Event, HostSignal, Registry, Scope};
pub use table::{Binding, Constant, Row};
pub use thunk::DynamicCall;
pub use value::{
    AssetKind, AssetRef, Component, ComponentRef, Curve, Keyed, NodeRef, ScriptEnum, TableRef, Ty,
    Value,
};

pub(crate) use thunk::catch_panic;
