//! The Aego Script compiler.
#![forbid(unsafe_code)]
