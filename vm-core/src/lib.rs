//! The Aego Script virtual machine.
#![no_std]
