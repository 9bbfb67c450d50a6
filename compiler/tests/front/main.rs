//! Tests of the front end: from text to diagnostics and the typed tree.

mod explain;
mod host;
mod limits;
mod rules;
mod text;
mod tree;
