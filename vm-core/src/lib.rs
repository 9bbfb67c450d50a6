//! The Aego Script virtual machine: `no_std`, no allocator, no JIT.
//!
//! A host implements [`Host`], declares its bindings on a [`Registry`], and lends a [`Vm`] one block
//! of memory and a bundle. `docs/architecture.md` explains how the parts fit.
#![no_std]

#[cfg(any(test, feature = "std"))]
extern crate std;

mod api;
pub mod bind;
pub mod bundle;
pub mod completions;
mod effort;
mod fault;
mod hash;
mod heap;
mod instances;
mod interp;
pub mod isa;
mod machine;
pub mod memory;
#[cfg(feature = "native")]
pub mod native;
pub mod num;
mod reload;
mod sched;
mod signals;
mod snapshot;
pub mod types;
#[cfg(feature = "world")]
pub mod world;

pub use api::*;
pub use bind::{
    AssetRef, Color, ComponentRef, Curve, NodeRef, Quat, Rect, Registry, TableRef, Transform2D,
    Transform3D, Vec2, Vec3,
};
pub use fault::{Code, Fail, Fault, Frame, Reason, Refusal};
pub use hash::{PartKind, StatePart};
pub use memory::Capacities;
pub use reload::{Generation, ReloadReport, ReloadWarning};
pub use snapshot::{LiveState, Snapshot, SnapshotError, StateVisitor};
