//! The Aego Script compiler. It does no I/O: give a [`Workspace`] the host's [`Manifest`] and the source files.
#![forbid(unsafe_code)]

mod backend;
pub mod bindings;
mod check;
mod diagnostic;
pub mod editor;
mod explain;
mod format;
mod graph;
mod hash;
pub mod hir;
pub mod limits;
pub mod manifest;
mod native;
mod source;
mod syntax;
mod workspace;

pub use backend::{BuildOptions, Built, DumpError, Optimise, dump};
pub use bindings::ManifestError;
pub use diagnostic::{Code, Diagnostic};
pub use explain::{Explanation, explain, explanations};
pub use format::format;
pub use manifest::Manifest;
pub use native::{Translation, translate};
pub use source::{SourceFile, Span};
pub use workspace::{Checked, Workspace};
