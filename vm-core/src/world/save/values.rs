//! Values by node and key: what scripts put beside their fields, and the globals.

use bytemuck::{Pod, Zeroable};

use crate::bind::Value;
use crate::memory::{Block, KeyIndex, Table};
use crate::types::TypeKind;
use crate::world::key_of;
use crate::{NodeRef, Reason, Refusal, StateVisitor};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    node: u64,
    /// Where its key lies, followed by its value.
    start: u32,
    key: u32,
    value: u32,
    /// A `TypeKind`; `Void` once it has been replaced.
    kind: u32,
}

impl Entry {
    fn is_live(&self) -> bool {
        self.kind != TypeKind::Void as u32
    }

    fn range(&self) -> core::ops::Range<usize> {
        self.start as usize..self.start as usize + self.key as usize + self.value as usize
    }
}

/// A stored value: a string's bytes, or those that [`Value::store`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stored<'a> {
    pub kind: TypeKind,
    pub bytes: &'a [u8],
}

impl<'a> Stored<'a> {
    /// `None` if it is of another type, except that ints and floats read as each other.
    pub fn get<T: Value>(self) -> Option<T> {
        let whole = self.bytes.len() == self.kind.size();
        match (self.kind, T::TYPE.kind) {
            _ if !whole => None,
            (TypeKind::Int, TypeKind::Float) => {
                Some(T::load(&crate::num::int_to_float(i64::load(self.bytes)).to_le_bytes()))
            }
            (TypeKind::Float, TypeKind::Int) => {
                Some(T::load(&crate::num::float_to_int(f32::load(self.bytes)).to_le_bytes()))
            }
            (stored, wanted) => (stored == wanted).then(|| T::load(self.bytes)),
        }
    }

    pub fn text(self) -> Option<&'a str> {
        str::from_utf8(self.bytes).ok().filter(|_| self.kind == TypeKind::String)
    }
}

/// A value that is not a string, with no bits that scripts cannot see.
pub(super) struct Plain(TypeKind, [u8; TypeKind::Transform3D.size()]);

impl Plain {
    pub fn of<T: Value>(value: T) -> Self {
        let mut plain = Self(T::TYPE.kind, [0; _]);
        value.store(&mut plain.1[..T::TYPE.size()]);
        plain.0.make_canonical(&mut plain.1);
        plain
    }

    /// `None` for a string.
    pub fn copy(Stored { kind, bytes }: Stored<'_>) -> Option<Self> {
        let mut plain = Self(kind, [0; _]);
        plain.1[..kind.size()]
            .copy_from_slice(bytes.get(..kind.size()).filter(|_| kind != TypeKind::String)?);
        kind.make_canonical(&mut plain.1);
        Some(plain)
    }

    pub fn stored(&self) -> Stored<'_> {
        Stored { kind: self.0, bytes: &self.1[..self.0.size()] }
    }
}

/// Entries and their bytes lie in the order that they were added.
pub struct Values<'m> {
    entries: Table<'m, Entry>,
    index: KeyIndex<'m>,
    bytes: Table<'m, u8>,
    /// Bytes of the entries that were replaced.
    waste: u32,
}

fn index_key(node: u64, key: &[u8]) -> u64 {
    key_of(key) ^ node.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl<'m> Values<'m> {
    pub(super) fn new(block: &mut Block<'m>, count: u32, bytes: u32) -> Self {
        Self {
            entries: block.table(count),
            index: KeyIndex::new(block, count),
            bytes: block.table(bytes),
            waste: 0,
        }
    }

    fn parts(&self, entry: &Entry) -> (&[u8], Stored<'_>) {
        let (key, bytes) = self.bytes[entry.range()].split_at(entry.key as usize);
        let kind = TypeKind::ALL.get(entry.kind as usize).copied().unwrap_or(TypeKind::Void);
        (key, Stored { kind, bytes })
    }

    fn find(&self, node: NodeRef, key: &[u8]) -> Option<u32> {
        let same = |entry: &Entry| entry.node == node.0 && self.parts(entry).0 == key;
        self.index.find(index_key(node.0, key)).find(|&slot| same(self.entries.at(slot)))
    }

    /// The value of a node's key, or a global's for nil.
    pub fn get(&self, node: NodeRef, key: &str) -> Option<Stored<'_>> {
        self.find(node, key.as_bytes()).map(|slot| self.parts(self.entries.at(slot)).1)
    }

    /// Sets a node's key, or a global for nil. It takes the types that `@persist` does, and transforms.
    pub fn put<T: Value>(&mut self, node: NodeRef, key: &str, value: T) -> Result<(), Refusal> {
        if !super::format::KINDS.contains(&T::TYPE.kind) {
            return Err(&Reason::Failed("a value of this type cannot be saved"));
        }
        self.put_stored(node, key, Plain::of(value).stored())
    }

    pub fn put_text(&mut self, node: NodeRef, key: &str, text: &str) -> Result<(), Refusal> {
        self.put_stored(node, key, Stored { kind: TypeKind::String, bytes: text.as_bytes() })
    }

    /// A failure leaves the old value.
    pub(super) fn put_stored(
        &mut self,
        node: NodeRef,
        key: &str,
        value: Stored<'_>,
    ) -> Result<(), Refusal> {
        let old = self.find(node, key.as_bytes());
        let (size, freed) = (
            key.len() + value.bytes.len(),
            old.map_or(0, |slot| self.entries.at(slot).range().len()),
        );
        if let Some(entry) = old.filter(|_| size == freed).map(|slot| self.entries.at_mut(slot)) {
            entry.kind = value.kind as u32;
            self.bytes[entry.range()][key.len()..].copy_from_slice(value.bytes);
            return Ok(());
        }
        if (self.bytes.count() - self.waste) as usize - freed + size
            > self.bytes.capacity() as usize
        {
            return Err(&Reason::Full("save_bytes"));
        }
        old.into_iter().for_each(|slot| self.drop_entry(slot));
        let no_room =
            self.entries.is_full() || self.bytes.len() + size > self.bytes.capacity() as usize;
        if no_room || self.waste > 256 + self.bytes.count() / 2 {
            self.retain(&|_| true);
        }
        let start = self.bytes.count();
        let entry = Entry {
            node: node.0,
            start,
            key: key.len() as u32,
            value: value.bytes.len() as u32,
            kind: value.kind as u32,
        };
        let slot = self.entries.push(entry).ok_or(&Reason::Full("save_values"))?;
        self.bytes.set_count(start + size as u32);
        let (for_key, for_value) = self.bytes[entry.range()].split_at_mut(key.len());
        for_key.copy_from_slice(key.as_bytes());
        for_value.copy_from_slice(value.bytes);
        self.index.insert(index_key(node.0, key.as_bytes()), slot);
        Ok(())
    }

    pub fn remove(&mut self, node: NodeRef, key: &str) {
        self.find(node, key.as_bytes()).into_iter().for_each(|slot| self.drop_entry(slot));
    }

    fn drop_entry(&mut self, slot: u32) {
        self.index.remove(slot);
        self.entries.at_mut(slot).kind = TypeKind::Void as u32;
        self.waste += self.entries.at(slot).range().len() as u32;
    }

    /// Keeps the values of those nodes, and closes the gaps.
    pub(super) fn retain(&mut self, keep: &dyn Fn(NodeRef) -> bool) {
        let (Self { entries, index, bytes, .. }, mut end, mut seen, mut kept) =
            (&mut *self, 0, 0, 0);
        entries.retain(|entry| {
            let (slot, stays) = (seen, entry.is_live() && keep(NodeRef(entry.node)));
            seen += 1;
            if entry.is_live() {
                index.remove(slot);
            }
            if stays {
                index.insert(index.key(slot), kept);
                bytes.copy_within(entry.range(), end as usize);
                entry.start = end;
                (end, kept) = (entry.range().end as u32, kept + 1);
            }
            stays
        });
        bytes.set_count(end);
        self.waste = 0;
    }

    /// How many values, and how many bytes of keys and values, there is room for.
    pub(super) fn capacities(&self) -> [u32; 2] {
        [self.entries.capacity(), self.bytes.capacity()]
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (NodeRef, &str, Stored<'_>)> {
        self.entries.iter().filter(|entry| entry.is_live()).map(|entry| {
            let (key, value) = self.parts(entry);
            (NodeRef(entry.node), str::from_utf8(key).unwrap_or_default(), value)
        })
    }

    pub(super) fn visit(&mut self, state: &mut StateVisitor<'_>) {
        let Self { entries, index, bytes, waste } = self;
        state.copy_table(entries);
        state.copy_index(index);
        state.copy_table(bytes);
        state.copy(waste);
        if state.is_hashing() {
            for (node, key, value) in self.iter() {
                state.hash(node);
                state.hash(value.kind as u8);
                state.hash_bytes(key.as_bytes());
                state.hash_bytes(value.bytes);
            }
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        let end = self.entries.iter().try_fold(0u32, |start, entry| {
            start.checked_add(entry.key)?.checked_add(entry.value).filter(|_| entry.start == start)
        });
        let replaced = self.entries.iter().filter(|entry| !entry.is_live());
        end == Some(self.bytes.count())
            && replaced.map(|entry| entry.range().len()).sum::<usize>() == self.waste as usize
            && self
                .index
                .holds_exactly(self.entries.count(), &|slot| self.entries.at(slot).is_live())
    }
}
