//! Aego Script on the desktop: the `aego` command, and the library behind it.
//!
//! A [`Compiler`] makes a bundle from files, and [`run`] or a [`Session`] runs it on an [`Engine`].
//! [`cli::main`] is the whole command line for an engine of your own. Without the feature `compiler`,
//! the crate only runs bundles.

pub mod aetext;
#[cfg(feature = "compiler")]
pub mod build_script;
pub mod cli;
#[cfg(feature = "compiler")]
mod compile;
pub mod console;
pub mod determinism;
mod engine;
mod error;
pub mod files;
#[cfg(feature = "lsp")]
mod lsp;
#[cfg(feature = "compiler")]
pub mod manifest;
mod options;
mod profile;
#[cfg(feature = "compiler")]
pub mod project;
mod replay;
mod saves;
mod session;
#[cfg(feature = "compiler")]
mod sources;
mod standard;
mod stats;
#[cfg(feature = "compiler")]
mod watch;

#[cfg(feature = "compiler")]
pub use aego_compiler as compiler;
pub use aego_vm as vm;
pub use aego_vm::world::FRAME_SECONDS;
#[cfg(feature = "compiler")]
pub use compile::{Compiled, Compiler, Problem, compile_text};
pub use console::Console;
pub use engine::{Engine, Setup};
pub use error::{Error, Result};
pub use options::RunOptions;
pub use replay::Replay;
pub use saves::SaveFolder;
pub use session::{Memory, Reserve, SANDBOX_FRAMES, Session, run};
#[cfg(feature = "compiler")]
pub use sources::{PROJECT_FILE, Sources};
pub use standard::{Game, Native, Standard};
pub use stats::Stats;
#[cfg(feature = "compiler")]
pub use watch::{Update, Watcher};

/// Runs the guide's code.
#[cfg(all(doctest, feature = "compiler"))]
#[doc = include_str!("../../docs/embedding.md")]
struct EmbeddingGuide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/live-state.md")]
struct LiveStateGuide;
