//! What a host calls. [`Vm`] loads a bundle and runs frames; [`Runtime`] is the rest, which bindings
//! may use too.

mod calls;
mod events;
mod fields;
mod host;
mod runtime;
mod vm;

pub use calls::Method;
pub use events::{Connection, SignalArgs};
pub use fields::{Field, FieldHints};
#[cfg(feature = "observe")]
pub use host::Observed;
pub use host::{Dispatcher, Host, Settings};
pub use runtime::{Instance, Runtime, ScriptId, Usage};
pub use vm::Vm;
pub(crate) use vm::link;

pub use crate::instances::State;
