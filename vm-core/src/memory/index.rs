use super::{Block, Lists, NONE, Table, some};

/// Finds a pool's slots by a 64-bit key. Slots with equal keys stay in the order they were added.
///
/// The buckets in use double as it fills, so a large capacity costs nothing.
pub struct KeyIndex<'m> {
    pub(crate) buckets: Table<'m, u32>,
    pub(crate) chains: Lists<'m>,
    pub(crate) keys: Table<'m, u64>,
}

impl<'m> KeyIndex<'m> {
    pub fn new(block: &mut Block<'m>, slots: u32) -> Self {
        let mut buckets = block.table(1 << (slots | 1).ilog2());
        buckets.push(NONE);
        Self { buckets, chains: Lists::new(block, slots), keys: block.table(slots) }
    }

    #[inline]
    pub(crate) fn bucket(&self, key: u64) -> u32 {
        let mixed = (key ^ key >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> 32) as u32 & (self.buckets.count() - 1)
    }

    /// The key that `slot` was last added with.
    pub fn key(&self, slot: u32) -> u64 {
        *self.keys.at(slot)
    }

    /// `slot` must not be in the index already.
    pub fn insert(&mut self, key: u64, slot: u32) {
        self.keys.reach(slot, 0);
        *self.keys.at_mut(slot) = key;
        if self.keys.len() > self.buckets.len() && !self.buckets.is_full() {
            self.double();
        }
        self.link(slot);
    }

    fn link(&mut self, slot: u32) {
        let bucket = self.bucket(self.key(slot));
        self.chains.push(self.buckets.at_mut(bucket), slot);
    }

    fn double(&mut self) {
        let old = self.buckets.count();
        self.buckets.reach(2 * old - 1, NONE);
        for bucket in 0..old {
            let mut chain = core::mem::replace(self.buckets.at_mut(bucket), NONE);
            while let Some(slot) = self.chains.pop(&mut chain) {
                self.link(slot);
            }
        }
    }

    /// `slot` must be in the index.
    pub fn remove(&mut self, slot: u32) {
        let bucket = self.bucket(self.key(slot));
        self.chains.remove(self.buckets.at_mut(bucket), slot);
    }

    #[inline]
    pub fn find(&self, key: u64) -> impl Iterator<Item = u32> + use<'_, 'm> {
        let head = *self.buckets.at(self.bucket(key));
        Matches { index: self, key, head, next: head }
    }
}

/// A type of its own, so that firmware has one copy of the search.
struct Matches<'a, 'm> {
    index: &'a KeyIndex<'m>,
    key: u64,
    head: u32,
    next: u32,
}

impl Iterator for Matches<'_, '_> {
    type Item = u32;

    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    fn next(&mut self) -> Option<u32> {
        let Self { index, key, head, .. } = *self;
        loop {
            let slot = some(self.next)?;
            self.next = index.chains.after(head, slot);
            if index.key(slot) == key {
                return Some(slot);
            }
        }
    }
}
