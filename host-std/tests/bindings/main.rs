//! The binding API, used as an engine would use it.

mod components;
mod data;
mod functions;
mod game;
mod handles;
mod instances;
mod manifests;
mod misuse;
mod native;
mod rig;
mod tables;
