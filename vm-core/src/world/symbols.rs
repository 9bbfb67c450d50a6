//! Names, each stored once and known by a number.

use bytemuck::{Pod, Zeroable};

use super::pool::Pool;
use super::{LONGEST_NAME, key_of};
use crate::memory::{Block, KeyIndex, NONE, Table};
use crate::{Reason, Refusal};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Symbol {
    pub start: u32,
    pub len: u32,
    pub users: u32,
    /// Head of the list of the tags of this name.
    pub tagged: u32,
}

/// A symbol without users stays until its room is needed, as the same names come back again and again.
pub(crate) struct Symbols<'m> {
    pub symbols: Pool<'m, Symbol>,
    /// By the hash of the text.
    pub index: KeyIndex<'m>,
    /// The texts, one after another.
    pub bytes: Table<'m, u8>,
    /// The symbols, in the order of their texts.
    pub order: Table<'m, u32>,
}

impl<'m> Symbols<'m> {
    pub fn new(block: &mut Block<'m>, count: u32, bytes: u32) -> Self {
        Self {
            symbols: Pool::new(block, count),
            index: KeyIndex::new(block, count),
            bytes: block.table(bytes),
            order: block.table(count),
        }
    }

    fn bytes_of(&self, symbol: u32) -> &[u8] {
        let found = self.symbols.get(symbol as usize);
        let bytes = found
            .and_then(|found| self.bytes.get(found.start as usize..)?.get(..found.len as usize));
        bytes.unwrap_or_default()
    }

    pub fn text(&self, symbol: u32) -> &str {
        str::from_utf8(self.bytes_of(symbol)).unwrap_or_default()
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        self.index
            .find(key_of(text.as_bytes()))
            .find(|&symbol| self.bytes_of(symbol) == text.as_bytes())
    }

    /// The symbol for `text`, with one more user.
    pub fn hold(&mut self, text: &str) -> Result<u32, Refusal> {
        let symbol = self.find(text).map_or_else(|| self.add(text), Ok)?;
        let users = &mut self.symbols.at_mut(symbol).users;
        *users = users.wrapping_add(1);
        Ok(symbol)
    }

    /// Nothing, for `NONE`.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn release(&mut self, symbol: u32) {
        if let Some(found) = self.symbols.get_mut(symbol as usize) {
            found.users = found.users.saturating_sub(1);
        }
    }

    fn add(&mut self, text: &str) -> Result<u32, Refusal> {
        if text.len() > LONGEST_NAME {
            const { assert!(LONGEST_NAME == 200) };
            return Err(&Reason::Failed("a name is longer than 200 bytes"));
        }
        let len = text.len() as u32;
        let fits = |bytes: &Table<'_, u8>| bytes.capacity() - bytes.count() >= len;
        if self.symbols.is_full() || !fits(&self.bytes) {
            self.drop_unused();
        }
        if !fits(&self.bytes) {
            return Err(&Reason::Full("name_bytes"));
        }
        let (symbol, start) = (self.symbols.take(&Reason::Full("names"))?, self.bytes.count());
        text.bytes().for_each(|byte| _ = self.bytes.push(byte));
        *self.symbols.at_mut(symbol) = Symbol { start, len, users: 0, tagged: NONE };
        self.index.insert(key_of(text.as_bytes()), symbol);
        self.order.push(symbol);
        Ok(symbol)
    }

    fn drop_unused(&mut self) {
        let Self { symbols, index, bytes, order } = self;
        let mut end = 0;
        order.retain(|&mut symbol| {
            let found = *symbols.at(symbol);
            // A forged snapshot can miscount the users, and a tag's list must not lose its head.
            let unused = found.users == 0 && found.tagged == NONE;
            if unused {
                index.remove(symbol);
                symbols.give_back(symbol);
            } else {
                bytes.copy_within(
                    found.start as usize..(found.start + found.len) as usize,
                    end as usize,
                );
                symbols.at_mut(symbol).start = end;
                end += found.len;
            }
            !unused
        });
        bytes.set_count(end);
    }
}
