//! The Aego Script virtual machine.
#![no_std]

pub mod bundle;
pub mod isa;
pub mod num;
pub mod types;
