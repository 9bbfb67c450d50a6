//! The coroutines that are due in this phase, taken in start order without sorting.
//!
//! Each coroutine has a rank that rises with its start. Being due is a bit at that rank, and a
//! second level of bits says which words are worth reading.

use super::Coroutine;
use crate::memory::{Block, NONE, Table};

pub(crate) struct Due {
    /// The coroutine of each rank; `NONE` once it has ended.
    pub ranked: Table<'static, u32>,
    pub bits: Table<'static, u32>,
    pub summary: Table<'static, u32>,
    /// No summary word before this one has a bit.
    pub cursor: u32,
    /// Ranks whose coroutine has ended.
    pub vacant: u32,
}

impl Due {
    pub fn new(block: &mut Block<'static>, coroutines: u32) -> Self {
        let ranks = coroutines.saturating_mul(2);
        Self {
            ranked: block.table(ranks),
            bits: block.table(ranks.div_ceil(32)),
            summary: block.table(ranks.div_ceil(32 * 32)),
            cursor: NONE,
            vacant: 0,
        }
    }

    /// Makes `slot` the most junior.
    pub fn enrol(&mut self, slots: &mut [Coroutine], slot: u32) {
        if self.ranked.is_full() || self.vacant > 32 + self.ranked.count() / 2 {
            self.close_gaps(slots);
        }
        let rank = self.ranked.count();
        self.ranked.push(slot);
        self.bits.reach(rank / 32, 0);
        self.summary.reach(rank / (32 * 32), 0);
        slots[slot as usize].rank = rank;
    }

    fn close_gaps(&mut self, slots: &mut [Coroutine]) {
        self.ranked.retain(|slot| *slot != NONE);
        self.vacant = 0;
        for rank in 0..self.ranked.count() {
            let old = core::mem::replace(&mut slots[*self.ranked.at(rank) as usize].rank, rank);
            if self.unmark(old) {
                self.mark(rank);
            }
        }
    }

    pub fn retire(&mut self, rank: u32) {
        *self.ranked.at_mut(rank) = NONE;
        self.vacant += 1;
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn mark(&mut self, rank: u32) {
        let word = rank / 32;
        *self.bits.at_mut(word) |= 1 << (rank % 32);
        *self.summary.at_mut(word / 32) |= 1 << (word % 32);
        self.cursor = self.cursor.min(word / 32);
    }

    /// Whether it was marked.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn unmark(&mut self, rank: u32) -> bool {
        let (word, bit) = (rank / 32, 1 << (rank % 32));
        let bits = self.bits.at_mut(word);
        let was_marked = *bits & bit != 0;
        *bits &= !bit;
        *self.summary.at_mut(word / 32) &= !(u32::from(*bits == 0) << (word % 32));
        was_marked
    }

    /// Takes the most senior.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn pop(&mut self) -> Option<u32> {
        while let Some(&summary) = self.summary.get(self.cursor as usize) {
            if summary != 0 {
                let word = self.cursor * 32 + summary.trailing_zeros();
                let rank = word * 32 + self.bits.at(word).trailing_zeros();
                self.unmark(rank);
                return Some(*self.ranked.at(rank));
            }
            self.cursor += 1;
        }
        self.cursor = NONE;
        None
    }
}
