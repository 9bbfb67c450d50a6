//! Where saves are kept is the host's business.

use super::values::{Stored, Values};
use crate::memory::Block;
use crate::types::TypeKind;
use crate::{Fail, NodeRef};

/// Named slots that each hold one save. Names are 1 to 64 ASCII letters, digits, `-` and `_`.
pub trait Storage {
    fn exists(&mut self, slot: &str) -> bool;

    /// Copies as much of the save as fits to `buffer`, and gives its whole length.
    fn read(&mut self, slot: &str, buffer: &mut [u8]) -> Result<usize, Fail>;

    /// Replaces the slot's save. A failure or a power cut should leave the old one whole.
    fn write(&mut self, slot: &str, save: &[u8]) -> Result<(), Fail>;

    /// Nothing, if the slot is empty.
    fn delete(&mut self, slot: &str) -> Result<(), Fail>;
}

/// Slots that last only as long as a lent block, for tests and for boards without storage.
pub struct MemoryStorage<'m>(Values<'m>);

impl<'m> MemoryStorage<'m> {
    /// Room for that many saves, of `bytes` in all.
    pub fn new(block: &mut Block<'m>, slots: u32, bytes: u32) -> Self {
        Self(Values::new(block, slots, bytes))
    }
}

impl Storage for MemoryStorage<'_> {
    fn exists(&mut self, slot: &str) -> bool {
        self.0.get(NodeRef::NIL, slot).is_some()
    }

    fn read(&mut self, slot: &str, buffer: &mut [u8]) -> Result<usize, Fail> {
        let save = self.0.get(NodeRef::NIL, slot).ok_or_else(|| super::empty_slot(slot))?.bytes;
        buffer.iter_mut().zip(save).for_each(|(to, from)| *to = *from);
        Ok(save.len())
    }

    fn write(&mut self, slot: &str, save: &[u8]) -> Result<(), Fail> {
        Ok(self.0.put_stored(NodeRef::NIL, slot, Stored { kind: TypeKind::String, bytes: save })?)
    }

    fn delete(&mut self, slot: &str) -> Result<(), Fail> {
        self.0.remove(NodeRef::NIL, slot);
        Ok(())
    }
}
