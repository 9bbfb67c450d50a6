use super::{Block, Error, Pair, Position, Value};

/// How deeply blocks, lists and structs may nest. Code that walks a tree can recurse.
pub const MAX_DEPTH: u32 = 256;

/// Reads a file's one block. `file` names it in errors.
pub fn parse(file: &str, bytes: &[u8]) -> Result<Block, Error> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let mut reader = Reader { file, rest: valid, at: Position { line: 1, column: 1 }, depth: 0 };
    if valid.len() < bytes.len() {
        reader.take(valid.len());
        return reader.fail("the file is not valid UTF-8");
    }
    let (head, at) = reader.name("a block")?;
    let block = reader.block(head, at)?;
    match reader.peek() {
        None => Ok(block),
        Some(_) => reader.expected("the end of the file"),
    }
}

struct Reader<'a> {
    file: &'a str,
    rest: &'a str,
    at: Position,
    depth: u32,
}

type Read<T> = Result<T, Error>;

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.')
}

impl<'a> Reader<'a> {
    fn fail<T>(&self, message: &str) -> Read<T> {
        Err(Error::new(self.file, self.at, message))
    }

    fn expected<T>(&self, what: &str) -> Read<T> {
        let found = self.rest.chars().next().map(|next| format!("{next:?}"));
        let found = found.as_deref().unwrap_or("the end of the file");
        self.fail(&format!("expected {what}, found {found}"))
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        for character in taken.chars() {
            self.at = match character {
                '\n' => Position { line: self.at.line.saturating_add(1), column: 1 },
                _ => Position { column: self.at.column.saturating_add(1), ..self.at },
            };
        }
        self.rest = rest;
        taken
    }

    /// `wanted` must treat all bytes outside ASCII alike.
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().position(|byte| !wanted(byte)).unwrap_or(self.rest.len()))
    }

    /// The next byte after any white space.
    fn peek(&mut self) -> Option<u8> {
        self.take_while(|byte| byte.is_ascii_whitespace());
        self.rest.bytes().next()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.take(found.into());
        found
    }

    fn require(&mut self, byte: u8) -> Read<()> {
        if self.eat(byte) { Ok(()) } else { self.expected(&format!("`{}`", char::from(byte))) }
    }

    fn name(&mut self, what: &str) -> Read<(&'a str, Position)> {
        if !self.peek().is_some_and(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
            return self.expected(what);
        }
        let at = self.at;
        Ok((self.take_while(in_name), at))
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.depth == MAX_DEPTH {
            return self.fail(&format!("nested more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    fn block(&mut self, head: &str, at: Position) -> Read<Block> {
        let mut block = Block { at, ..Block::new(head) };
        if self.peek() == Some(b'"') {
            block.label = Some(self.string()?);
        }
        block.attributes = self.pairs_until(b'{', "an attribute or `{`")?;
        self.nested(|reader| {
            while !reader.eat(b'}') {
                let (name, at) = reader.name("a field, a block or `}`")?;
                if reader.eat(b'=') {
                    block.fields.push(Pair { name: name.to_owned(), value: reader.value()?, at });
                } else {
                    block.blocks.push(reader.block(name, at)?);
                }
            }
            Ok(block)
        })
    }

    fn pairs_until(&mut self, end: u8, what: &str) -> Read<Vec<Pair>> {
        let mut pairs = Vec::new();
        while !self.eat(end) {
            let (name, at) = self.name(what)?;
            self.require(b'=')?;
            pairs.push(Pair { name: name.to_owned(), value: self.value()?, at });
        }
        Ok(pairs)
    }

    fn value(&mut self) -> Read<Value> {
        match self.peek() {
            Some(b'"') => self.string().map(Value::String),
            Some(b'#') => self.color(),
            Some(b'0'..=b'9' | b'+' | b'-' | b'.') => self.number(),
            _ if self.eat(b'[') => self.nested(Self::list),
            _ if self.eat(b'{') => {
                self.nested(|reader| reader.pairs_until(b'}', "a field or `}`")).map(Value::Struct)
            }
            _ => Ok(match self.name("a value")?.0 {
                "true" => Value::Bool(true),
                "false" => Value::Bool(false),
                "asset" if self.eat(b'(') => Value::Asset(self.id()?),
                "node" if self.eat(b'(') => Value::Node(self.id()?),
                name => Value::Name(name.to_owned()),
            }),
        }
    }

    fn id(&mut self) -> Read<String> {
        let id = self.string()?;
        self.require(b')').map(|()| id)
    }

    fn list(&mut self) -> Read<Value> {
        let mut items = Vec::new();
        while !self.eat(b']') {
            if !items.is_empty() && !self.eat(b',') {
                return self.expected("`,` or `]`");
            }
            items.push(self.value()?);
        }
        Ok(Value::List(items))
    }

    fn color(&mut self) -> Read<Value> {
        let at = self.at;
        self.take(1);
        let digits = self.take_while(in_name);
        match u32::from_str_radix(digits, 16) {
            Ok(word) if digits.len() == 8 => Ok(Value::Color(word.to_be_bytes())),
            _ => Err(Error::new(self.file, at, "a color has eight hex digits: #rrggbbaa")),
        }
    }

    fn number(&mut self) -> Read<Value> {
        let at = self.at;
        let text = self.take_while(|byte| in_name(byte) || matches!(byte, b'+' | b'-'));
        let value = if text.contains(['.', 'e', 'E']) {
            text.parse().ok().filter(|x: &f64| x.is_finite()).map(|_| Value::Float(text.to_owned()))
        } else {
            text.parse().ok().map(Value::Int)
        };
        value.ok_or_else(|| Error::new(self.file, at, "the number is malformed or out of range"))
    }

    fn string(&mut self) -> Read<String> {
        self.require(b'"')?;
        let mut text = String::new();
        loop {
            text += self.take_while(|byte| !matches!(byte, b'"' | b'\\' | b'\r' | b'\n'));
            match self.rest.bytes().next() {
                Some(b'"') => return self.require(b'"').map(|()| text),
                Some(b'\\') => text.push(self.escape()?),
                _ => return self.fail("the string does not end on its line"),
            }
        }
    }

    fn escape(&mut self) -> Read<char> {
        let unit = |at: usize| {
            let digits = self.rest.get(at..at + 6)?.strip_prefix("\\u")?;
            u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
        };
        let (character, len) = match self.rest.as_bytes().get(1) {
            Some(&byte @ (b'"' | b'\\')) => (byte.into(), 2),
            Some(b'n') => ('\n', 2),
            Some(b't') => ('\t', 2),
            _ => match char::decode_utf16([0, 6].into_iter().map_while(unit)).next() {
                Some(Ok(character)) => (character, 6 * character.len_utf16()),
                _ => return self.fail(r#"bad escape: there are \" \\ \n \t and \uXXXX"#),
            },
        };
        self.take(len);
        Ok(character)
    }
}
