//! Tests of the front end: from text to diagnostics and the typed tree.

mod editor;
mod explain;
mod format;
mod host;
mod limits;
mod mutants;
mod rules;
mod text;
mod tree;
