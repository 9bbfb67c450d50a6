//! How a host lists its state, once, for snapshots and the state hash alike.

use bytemuck::Pod;

use crate::NodeRef;
use crate::bind::Value;
use crate::bundle::Bundle;
use crate::hash::{Digest, PartKind};
use crate::memory::{KeyIndex, Lists, Table};
use crate::types::TypeKind;

/// State of the host's that belongs to the game: components, services, random generators.
pub trait LiveState {
    /// Shows every such value to `state`, always in the same order. A host made of parts calls each
    /// part's `visit`.
    fn visit(&mut self, state: &mut StateVisitor<'_>);

    /// A number that changes when `visit` or a capacity behind it does. A snapshot that was taken with
    /// another is refused.
    fn layout(&self) -> u64 {
        0
    }

    /// After a snapshot from outside the process has been read: whether the host can run on it, with
    /// its indices in range and its lists whole. False puts the earlier state back.
    fn is_sound(&self, _bundle: &Bundle<'_>) -> bool {
        true
    }
}

enum Mode<'a> {
    /// `len` goes on counting past the buffer's end.
    Save {
        buffer: &'a mut [u8],
        len: usize,
    },
    /// `None` once the bytes have failed to fit.
    Restore(Option<&'a [u8]>),
    Hash {
        digest: Digest<'a>,
        part: (&'static str, NodeRef),
    },
}

/// Reads or writes each value that it is shown, according to the job in hand.
///
/// [`value`](Self::value), [`wide_float`](Self::wide_float), [`bytes`](Self::bytes) and
/// [`count`](Self::count) serve all three jobs. The `copy` methods move raw memory quickly and are left
/// out of the hash, which must not see byte order or leftovers; pair them with the `hash` methods.
pub struct StateVisitor<'a>(Mode<'a>);

impl<'a> StateVisitor<'a> {
    /// Gives how many bytes it takes, whether or not `buffer` held them.
    pub(super) fn saving(buffer: &'a mut [u8], visit: impl FnOnce(&mut Self)) -> usize {
        let mut state = Self(Mode::Save { buffer, len: 0 });
        visit(&mut state);
        if let Mode::Save { len, .. } = state.0 { len } else { 0 }
    }

    /// Gives the bytes that are left, unless they ran out or did not fit.
    pub(super) fn restoring(bytes: &'a [u8], visit: impl FnOnce(&mut Self)) -> Option<&'a [u8]> {
        let mut state = Self(Mode::Restore(Some(bytes)));
        visit(&mut state);
        if let Mode::Restore(rest) = state.0 { rest } else { None }
    }

    pub(crate) fn hashing(digest: Digest<'a>, visit: impl FnOnce(&mut Self)) -> u64 {
        let mut state = Self(Mode::Hash { digest, part: ("", NodeRef::NIL) });
        visit(&mut state);
        state.part("");
        state.digest().map_or(0, |digest| digest.finish())
    }

    fn digest(&mut self) -> Option<&mut Digest<'a>> {
        if let Mode::Hash { digest, .. } = &mut self.0 { Some(digest) } else { None }
    }

    pub fn is_hashing(&self) -> bool {
        matches!(self.0, Mode::Hash { .. })
    }

    pub fn is_restoring(&self) -> bool {
        matches!(self.0, Mode::Restore(_))
    }

    /// Names the values that follow, for the report of a determinism check.
    pub fn part(&mut self, name: &'static str) {
        self.node_part(name, NodeRef::NIL);
    }

    /// The same, for values that belong to a node.
    pub fn node_part(&mut self, name: &'static str, node: NodeRef) {
        if let Mode::Hash { digest, part } = &mut self.0 {
            let (name, node) = core::mem::replace(part, (name, node));
            digest.end_part(PartKind::Host, node, "", name);
        }
    }

    /// Any value that scripts can hold outside the heap.
    pub fn value<T: Value>(&mut self, value: &mut T) {
        let mut bytes = [0; TypeKind::Transform3D.size()];
        let bytes = &mut bytes[..T::TYPE.size()];
        self.hash(*value);
        value.store(bytes);
        self.copy_bytes(bytes);
        if self.is_restoring() {
            *value = T::load(bytes);
        }
    }

    pub fn wide_float(&mut self, value: &mut f64) {
        self.hash(if value.is_nan() { u64::MAX } else { value.to_bits() });
        self.copy(value);
    }

    /// Bytes whose number is fixed, or was shown before with [`count`](Self::count).
    pub fn bytes(&mut self, bytes: &mut [u8]) {
        self.hash_bytes(bytes);
        self.copy_bytes(bytes);
    }

    /// The length of a collection. Resize it to the result, then show its items. A snapshot that says
    /// more than `most` is refused.
    pub fn count(&mut self, count: usize, most: usize) -> usize {
        let mut wide = count as u64;
        self.value(&mut wide);
        match &mut self.0 {
            Mode::Restore(rest) if rest.is_none() || wide > most as u64 => {
                *rest = None;
                count
            }
            _ => wide as usize,
        }
    }

    /// Adds a value to the hash only. NaNs all hash alike.
    pub fn hash<T: Value>(&mut self, value: T) {
        const {
            let narrowed = matches!(T::TYPE.kind, TypeKind::Float) && size_of::<T>() == 8;
            assert!(!narrowed, "use `wide_float` for an f64");
        }
        if let Some(digest) = self.digest() {
            let mut bytes = [0; TypeKind::Transform3D.size()];
            let bytes = &mut bytes[..T::TYPE.size()];
            value.store(bytes);
            digest.plain(T::TYPE.kind, bytes);
        }
    }

    /// Adds bytes, and their number, to the hash only.
    pub fn hash_bytes(&mut self, bytes: &[u8]) {
        if let Some(digest) = self.digest() {
            digest.bytes(bytes);
        }
    }

    #[inline]
    pub fn copy_bytes(&mut self, bytes: &mut [u8]) {
        match &mut self.0 {
            Mode::Save { buffer, len } => {
                if let Some(room) =
                    buffer.get_mut(*len..).and_then(|rest| rest.get_mut(..bytes.len()))
                {
                    room.copy_from_slice(bytes);
                }
                *len = len.saturating_add(bytes.len());
            }
            Mode::Restore(rest) => {
                *rest = rest.and_then(|rest| rest.split_at_checked(bytes.len())).map(
                    |(saved, rest)| {
                        bytes.copy_from_slice(saved);
                        rest
                    },
                );
            }
            Mode::Hash { .. } => {}
        }
    }

    #[inline]
    pub fn copy<T: Pod>(&mut self, value: &mut T) {
        self.copy_bytes(bytemuck::bytes_of_mut(value));
    }

    /// The items in use, and how many they are.
    #[inline]
    pub fn copy_table<T: Pod>(&mut self, table: &mut Table<'_, T>) {
        if !self.is_hashing() {
            table.set_count(self.copy_count(table.count(), table.capacity()));
            self.copy_bytes(bytemuck::cast_slice_mut(table));
        }
    }

    pub fn copy_lists(&mut self, lists: &mut Lists<'_>) {
        self.copy_table(&mut lists.links);
    }

    pub fn copy_index(&mut self, index: &mut KeyIndex<'_>) {
        let KeyIndex { buckets, chains, keys } = index;
        self.copy_table(buckets);
        self.copy_lists(chains);
        self.copy_table(keys);
    }

    /// [`count`](Self::count), left out of the hash.
    pub fn copy_count(&mut self, count: u32, most: u32) -> u32 {
        let mut saved = count;
        self.copy(&mut saved);
        match &mut self.0 {
            Mode::Restore(rest) if saved > most => {
                *rest = None;
                count
            }
            _ => saved,
        }
    }

    /// A flag, left out of the hash.
    pub fn copy_flag(&mut self, flag: &mut bool) {
        *flag = self.copy_count((*flag).into(), 1) != 0;
    }
}
