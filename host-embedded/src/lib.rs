//! Runs Aego Script bundles from flash, with no allocator. `docs/targets.md` is the guide.
//!
//! A firmware keeps a [`Memory`] in a `static`, loads a bundle into it, and steps the VM with a
//! [`Device`] whenever its [`FrameClock`] says that a frame is due.
#![no_std]

mod clock;
mod console;
mod device;
mod game;
mod memory;
#[cfg(all(feature = "small-copies", target_arch = "arm", target_os = "none"))]
mod small_copies;

pub use aego_vm as vm;
pub use clock::{FrameClock, Ticks};
pub use console::Console;
#[cfg(feature = "defmt")]
pub use console::Defmt;
pub use device::{Device, attach_every_script};
pub use game::Game;
pub use memory::Memory;
