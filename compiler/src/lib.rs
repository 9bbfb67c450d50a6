//! The Aego Script compiler. It does no I/O: give a [`Workspace`] the host's [`Manifest`] and the source files.
#![forbid(unsafe_code)]

mod backend;
pub mod bindings;
#[allow(dead_code, unused_imports)]
mod check;
mod diagnostic;
mod explain;
mod graph;
mod hash;
pub mod hir;
pub mod limits;
pub mod manifest;
mod source;
#[allow(dead_code)]
mod syntax;
#[allow(unused_imports)]
mod workspace;

pub use backend::{BuildOptions, Built, Optimise};
pub use bindings::ManifestError;
pub use diagnostic::{Code, Diagnostic};
pub use explain::{Explanation, explain, explanations};
pub use manifest::Manifest;
pub use source::{SourceFile, Span};
pub use workspace::{Checked, Workspace};
