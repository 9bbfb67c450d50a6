//! Hot reload, snapshots, the state hash and saved games.
#![cfg(feature = "compiler")]

mod hash;
mod migration;
mod project;
mod rig;
mod snapshots;
mod swap;
mod transaction;
mod watching;
