use std::fmt::{self, Display, Formatter, Write};

use super::{Block, Pair, Value};

struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().try_for_each(|character| match character {
            '"' | '\\' => write!(f, "\\{character}"),
            '\n' => f.write_str("\\n"),
            '\t' => f.write_str("\\t"),
            _ if character.is_control() => write!(f, "\\u{:04x}", u32::from(character)),
            _ => f.write_char(character),
        })?;
        f.write_char('"')
    }
}

fn join(
    f: &mut Formatter<'_>,
    items: &[impl Display],
    [open, gap, close]: [&str; 3],
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.iter().enumerate() {
        write!(f, "{}{item}", if index == 0 { "" } else { gap })?;
    }
    f.write_str(close)
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Float(text) | Self::Name(text) => f.write_str(text),
            Self::String(text) => Quoted(text).fmt(f),
            Self::Color(bytes) => write!(f, "#{:08x}", u32::from_be_bytes(*bytes)),
            Self::Asset(id) => write!(f, "asset({})", Quoted(id)),
            Self::Node(id) => write!(f, "node({})", Quoted(id)),
            Self::List(items) => join(f, items, ["[", ", ", "]"]),
            Self::Struct(pairs) => join(f, pairs, ["{", " ", "}"]),
        }
    }
}

impl Display for Pair {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}

/// One field or block to a line, ending in a line break.
impl Display for Block {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

impl Block {
    fn write(&self, f: &mut Formatter<'_>, indent: usize) -> fmt::Result {
        write!(f, "{:indent$}{}", "", self.head)?;
        self.label.iter().try_for_each(|label| write!(f, " {}", Quoted(label)))?;
        self.attributes.iter().try_for_each(|pair| write!(f, " {pair}"))?;
        if self.fields.is_empty() && self.blocks.is_empty() {
            return writeln!(f, " {{}}");
        }
        writeln!(f, " {{")?;
        self.fields.iter().try_for_each(|pair| writeln!(f, "{:indent$}  {pair}", ""))?;
        self.blocks.iter().try_for_each(|block| block.write(f, indent + 2))?;
        writeln!(f, "{:indent$}}}", "")
    }
}
