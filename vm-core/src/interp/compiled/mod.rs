//! The meanings as native code uses them: one by one, and in the loops over an entry's turns.

pub mod direct;
mod instructions;
mod turns;

pub use instructions::{Done, framed, inlined, local};
pub(crate) use turns::{interpret, run};

pub(crate) use super::cpu::cold;
