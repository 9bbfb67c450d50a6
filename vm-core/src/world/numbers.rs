//! Which of `Enemy_2`, `Enemy_3`, … a parent's children have taken, so that the first free one is found
//! without a search.
//!
//! Each family of names has a sparse tree of 32-bit words. At level 0 a bit is a taken number; above, it
//! is a full word of the level below. A word without bits is not stored.

use bytemuck::{Pod, Zeroable};

use super::pool::Pool;
use crate::Reason;
use crate::memory::{Block, KeyIndex, pack_key};

/// The first number that a name can have, and the one after the last.
pub(crate) const NUMBERS: core::ops::Range<u32> = 2..1_000_000_000;
const LEVELS: u32 = 6;

/// The children of one parent whose names differ only in their number.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Family {
    pub parent: u32,
    /// A symbol.
    pub base: u32,
}

impl Family {
    /// A hash of the family and one more word.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn key(self, member: u32) -> u64 {
        let family = pack_key(self.parent, self.base).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        family.wrapping_add(member.into())
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Word {
    pub family: Family,
    /// Its index in its level, times 8, plus the level.
    pub place: u32,
    pub bits: u32,
}

pub(crate) struct Numbers<'m> {
    pub words: Pool<'m, Word>,
    pub index: KeyIndex<'m>,
}

impl<'m> Numbers<'m> {
    /// Each word needs a name of its own, or 32 below it, so there are never more words than names.
    pub fn new(block: &mut Block<'m>, names: u32) -> Self {
        Self { words: Pool::new(block, names), index: KeyIndex::new(block, names) }
    }

    fn find(&self, family: Family, place: u32) -> Option<u32> {
        let same = |word: &Word| (word.family, word.place) == (family, place);
        self.index.find(family.key(place)).find(|&slot| same(self.words.at(slot)))
    }

    pub fn first_free(&self, family: Family) -> u32 {
        let taken = |level, index: u32| {
            let slot = self.find(family, index << 3 | level);
            slot.map_or(0, |slot| self.words.at(slot).bits.trailing_ones())
        };
        let top = (0..LEVELS).find(|&level| taken(level, 0) < 32).unwrap_or(0);
        (0..top + 1).rev().fold(0, |index, level| index * 32 + taken(level, index)) + NUMBERS.start
    }

    /// Takes a free number, or frees a taken one. Nothing, for a name without a number.
    pub fn toggle(&mut self, family: Family, number: u32) {
        let Some(mut index) = number.checked_sub(NUMBERS.start) else { return };
        for level in 0..LEVELS {
            let (bit, place) = (1 << (index % 32), (index / 32) << 3 | level);
            let Some(slot) = self.find(family, place) else {
                if let Ok(slot) = self.words.take(&Reason::Full("nodes")) {
                    *self.words.at_mut(slot) = Word { family, place, bits: bit };
                    self.index.insert(family.key(place), slot);
                }
                return;
            };
            self.words.at_mut(slot).bits ^= bit;
            let bits = self.words.at(slot).bits;
            if bits == 0 {
                self.index.remove(slot);
                self.words.give_back(slot);
            }
            // The level above changes only if this word was full, or is now.
            if bits | bit != u32::MAX {
                return;
            }
            index /= 32;
        }
    }
}
