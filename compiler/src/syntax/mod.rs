//! From text to a syntax tree. Any text gives a tree: mistakes become diagnostics and error nodes.

pub mod ast;
mod declarations;
mod expressions;
mod lexer;
mod parser;
mod statements;
mod symbol;
mod token;

pub use lexer::is_name;
pub use parser::parse;
pub use symbol::{Interner, Symbol, sym};
pub use token::{Tok, Token};
