//! The C API. `include/aego.h` is written from these files, and `docs/c-api.md` is its guide.
//!
//! Every `unsafe` here rests on one promise of the caller's: a pointer is null or valid for what the
//! header says, lent memory is left alone, and a VM or snapshot is used by one thread at a time. All
//! else is checked, by `pointers` and `guard`. Functions are `extern "C"`, so a panic, which would be a
//! bug here, aborts and never unwinds into C.
#![cfg_attr(not(feature = "manifest"), no_std)]
#![allow(clippy::missing_safety_doc, reason = "see above")]
#![allow(clippy::enum_variant_names, reason = "C has one namespace")]

mod bindings;
mod calls;
mod config;
mod declaration;
mod engine;
mod error;
mod faults;
mod fields;
mod guard;
mod instances;
mod live;
#[cfg(feature = "manifest")]
mod manifest;
mod native;
/// cbindgen:ignore
#[cfg(not(feature = "manifest"))]
mod panic;
mod pointers;
mod saves;
mod signals;
mod slices;
mod value;
mod vm;
