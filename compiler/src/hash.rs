//! A hash that is the same on every machine.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::Xxh3Default;

/// Feeds integers in little-endian order, and sizes as 64 bits.
#[derive(Default)]
pub(crate) struct StableHasher(Xxh3Default);

impl StableHasher {
    pub fn add(&mut self, value: impl Hash) {
        value.hash(self);
    }
}

impl Hasher for StableHasher {
    fn finish(&self) -> u64 {
        self.0.digest()
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn write_u16(&mut self, value: u16) {
        self.write(&value.to_le_bytes());
    }

    fn write_u32(&mut self, value: u32) {
        self.write(&value.to_le_bytes());
    }

    fn write_u64(&mut self, value: u64) {
        self.write(&value.to_le_bytes());
    }

    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }
}

pub(crate) fn stable_hash(value: impl Hash) -> u64 {
    let mut hasher = StableHasher::default();
    hasher.add(value);
    hasher.finish()
}
