//! Hot reload, snapshots, the state hash and saved games.
#![cfg(feature = "compiler")]

mod commands;
mod hash;
mod migration;
mod project;
mod rig;
mod saves;
mod snapshots;
mod swap;
mod transaction;
mod watching;
mod world;
