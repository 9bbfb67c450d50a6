//! The coroutines that wait on one clock.
//!
//! Near deadlines go in a wheel of lists, at constant cost. Far ones go in a binary heap and stay
//! there until due. Either way a coroutine leaves at once when it is cancelled.

use super::Coroutine;
use crate::memory::{Block, Lists, NONE, Table, some};

/// The most lists in a wheel: about four seconds, on each clock.
const SPOKES: u32 = 256;
const TICKS_PER_SECOND: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clock {
    /// Counts coroutine phases.
    Frames,
    /// Counts fixed steps.
    Fixed,
    /// The bits of an `f64` of seconds, which is never negative and so orders as its bits do.
    Time,
}

impl Clock {
    #[inline]
    pub(crate) fn tick(self, reading: u64) -> u64 {
        match self {
            // By the bits, since multiplying an `f64` takes a kilobyte of firmware.
            Self::Time => {
                let mantissa = reading & ((1 << 52) - 1) | 1 << 52;
                let shift = (1075 - TICKS_PER_SECOND.ilog2()).checked_sub((reading >> 52) as u32);
                shift.map_or(i64::MAX as u64, |shift| mantissa >> shift.min(63))
            }
            _ => reading,
        }
    }
}

pub(crate) struct WaitQueue {
    pub clock: Clock,
    pub now: u64,
    /// The tick of `now`.
    pub tick: u64,
    pub wheel: Table<'static, u32>,
    /// A coroutine in here keeps its position in `spot`; one in the wheel has `NONE` there.
    pub far: Table<'static, u32>,
}

impl WaitQueue {
    pub fn new(block: &mut Block<'static>, clock: Clock, coroutines: u32) -> Self {
        let mut wheel = block.table(1 << coroutines.clamp(1, SPOKES).ilog2());
        wheel.reach(SPOKES, NONE);
        Self { clock, now: 0, tick: 0, wheel, far: block.table(coroutines) }
    }

    #[inline]
    fn spoke(&mut self, tick: u64) -> &mut u32 {
        let mask = self.wheel.count() - 1;
        self.wheel.at_mut(tick as u32 & mask)
    }

    /// Adds a coroutine whose `due` is set, and not before now.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn insert(&mut self, slots: &mut [Coroutine], lists: &mut Lists<'_>, slot: u32) {
        let coroutine = &mut slots[slot as usize];
        let tick = self.clock.tick(coroutine.due);
        if tick.wrapping_sub(self.tick) < self.wheel.len() as u64 {
            coroutine.spot = NONE;
            lists.push(self.spoke(tick), slot);
        } else if let Some(spot) = self.far.push(slot) {
            self.settle(slots, spot, slot);
        }
    }

    pub fn remove(&mut self, slots: &mut [Coroutine], lists: &mut Lists<'_>, slot: u32) {
        let Coroutine { spot, due, .. } = slots[slot as usize];
        if spot == NONE {
            return lists.remove(self.spoke(self.clock.tick(due)), slot);
        }
        let last = self.far.count() - 1;
        let moved = *self.far.at(last);
        self.far.set_count(last);
        if spot != last {
            self.settle(slots, spot, moved);
        }
    }

    /// Puts `slot` in the heap, starting from the hole at `spot`.
    #[inline(never)]
    fn settle(&mut self, slots: &mut [Coroutine], mut spot: u32, slot: u32) {
        let due = slots[slot as usize].due;
        loop {
            let due_at = |spot| {
                self.far.get(spot as usize).map_or(u64::MAX, |&other| slots[other as usize].due)
            };
            let (parent, left) = (spot.saturating_sub(1) / 2, 2 * spot + 1);
            let child = left + u32::from(due_at(left + 1) < due_at(left));
            let next = if spot > 0 && due < due_at(parent) {
                parent
            } else if due_at(child) < due {
                child
            } else {
                break;
            };
            let other = *self.far.at(next);
            (*self.far.at_mut(spot), slots[other as usize].spot) = (other, spot);
            spot = next;
        }
        (*self.far.at_mut(spot), slots[slot as usize].spot) = (slot, spot);
    }

    /// Moves the clock on, and hands over everything that is then due.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn advance(
        &mut self,
        now: u64,
        slots: &mut [Coroutine],
        lists: &mut Lists<'_>,
        mut wake: impl FnMut(&mut [Coroutine], &mut Lists<'_>, u32),
    ) {
        let (from, to) = (self.tick, self.clock.tick(now));
        (self.now, self.tick) = (now, to);
        let ticks =
            to.checked_sub(from).map_or(0, |last| last.min(self.wheel.len() as u64 - 1) as u32 + 1);
        for tick in (0..ticks).map(|step| from + u64::from(step)) {
            let first = core::mem::replace(self.spoke(tick), NONE);
            let mut next = first;
            while let Some(slot) = some(next) {
                next = lists.after(first, slot);
                if slots[slot as usize].due <= now {
                    wake(slots, lists, slot);
                } else {
                    // Less than a tick is left.
                    lists.push(self.spoke(tick), slot);
                }
            }
        }
        while let Some(&slot) = self.far.first().filter(|&&slot| slots[slot as usize].due <= now) {
            self.remove(slots, lists, slot);
            wake(slots, lists, slot);
        }
    }
}
