//! Seeded, well-typed Aego Script programs for differential testing.
//!
//! A program prints much of its state as it goes, ends well within its budget, and sometimes faults on purpose.

mod compare;
mod constants;
mod crowds;
mod expressions;
mod program;
mod scope;
mod shrink;
mod statements;
mod tree;
mod types;

pub use compare::{Disagreement, Verdict};
pub use program::{FRAMES, Program};
