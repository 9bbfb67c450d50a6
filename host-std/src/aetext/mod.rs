//! The text syntax that projects, scenes, prefabs, data, manifests and input recordings share.
//!
//! A file is one block: `head ["label"] {name=value} "{" {name=value | block} "}"`. There are no
//! comments, and no separators outside lists. [`parse`] reads one, and a [`Block`] displays as one.

mod read;
mod write;

use std::fmt;

pub use read::{MAX_DEPTH, parse};

/// A line and a column in characters, both from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub head: String,
    pub label: Option<String>,
    /// The pairs before the brace.
    pub attributes: Vec<Pair>,
    /// The pairs inside the braces.
    pub fields: Vec<Pair>,
    pub blocks: Vec<Block>,
    pub at: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    pub name: String,
    pub value: Value,
    pub at: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Int(i64),
    /// As it was written, so that it is rounded only once, to the width that its reader wants.
    Float(String),
    Bool(bool),
    Name(String),
    String(String),
    /// `#rrggbbaa`
    Color([u8; 4]),
    /// `asset("id")`
    Asset(String),
    /// `node("id")`
    Node(String),
    List(Vec<Value>),
    Struct(Vec<Pair>),
}

/// A problem at a place in a file. It displays as `file:line:col: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub file: String,
    pub at: Position,
    pub message: String,
}

impl Error {
    /// Messages quote files, whose control characters must not reach a terminal.
    pub fn new(file: &str, at: Position, message: impl fmt::Display) -> Self {
        let message = message.to_string().replace(char::is_control, "\u{fffd}");
        Self { file: file.to_owned(), at, message }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}: {}", self.file, self.at.line, self.at.column, self.message)
    }
}

impl std::error::Error for Error {}

impl Pair {
    pub fn new(name: &str, value: impl Into<Value>) -> Self {
        Self { name: name.to_owned(), value: value.into(), at: Position::default() }
    }

    /// The last of `pairs` with that name.
    pub fn find<'a>(pairs: &'a [Pair], name: &str) -> Option<&'a Pair> {
        pairs.iter().rfind(|pair| pair.name == name)
    }
}

impl Block {
    pub fn new(head: &str) -> Self {
        Self { head: head.to_owned(), ..Self::default() }
    }

    pub fn labelled(head: &str, label: &str) -> Self {
        Self { label: Some(label.to_owned()), ..Self::new(head) }
    }

    #[must_use]
    pub fn with_attribute(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.attributes.push(Pair::new(name, value));
        self
    }

    #[must_use]
    pub fn with_field(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.fields.push(Pair::new(name, value));
        self
    }

    #[must_use]
    pub fn with_blocks(mut self, blocks: impl IntoIterator<Item = Block>) -> Self {
        self.blocks.extend(blocks);
        self
    }

    pub fn attribute(&self, name: &str) -> Option<&Value> {
        Pair::find(&self.attributes, name).map(|pair| &pair.value)
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        Pair::find(&self.fields, name).map(|pair| &pair.value)
    }

    /// The blocks inside that have that head.
    pub fn all<'a>(&'a self, head: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.head == head)
    }

    /// Refuses a file's block unless it has that head and a `version` from 1 to `newest`, or none.
    pub fn expect(&self, file: &str, head: &str, newest: i64) -> Result<(), Error> {
        if self.head != head {
            let message = format!("expected a `{head}` block, found `{}`", self.head);
            return Err(Error::new(file, self.at, message));
        }
        match Pair::find(&self.attributes, "version") {
            Some(pair) if !matches!(pair.value, Value::Int(n) if (1..=newest).contains(&n)) => {
                let found = &pair.value;
                let message = format!("{head} version {found} is unknown; the newest is {newest}");
                Err(Error::new(file, pair.at, message))
            }
            _ => Ok(()),
        }
    }
}

impl Value {
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    /// Either form of number.
    pub fn as_f32(&self) -> Option<f32> {
        match self {
            Self::Float(text) => text.parse().ok(),
            _ => self.as_int().map(|n| n as f32),
        }
    }

    /// Either form of number.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Float(text) => text.parse().ok(),
            _ => self.as_int().map(|n| n as f64),
        }
    }

    /// A string or a bare name.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::String(text) | Self::Name(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
