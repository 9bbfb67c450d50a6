//! Aego Script on the desktop.

pub mod aetext;
