//! Coroutines: who sleeps on what, and who runs next.
//!
//! `yield` occurs only in a coroutine's own body, so a sleeping coroutine is one frame, copied to the
//! arena, and the place to go on from.

mod due;
mod queue;

use bytemuck::{Pod, Zeroable};
pub(crate) use due::Due;
pub(crate) use queue::{Clock, WaitQueue};

use crate::machine::{Machine, Step};
use crate::memory::{Block, KeyIndex, Lists, NONE, Table, next_generation, pack_key, unpack_key};

/// Where a coroutine is. The first three are the `Clock`s.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Frames,
    Fixed,
    Time,
    /// Among the waiters of the coroutine in `spot`.
    Awaiting,
    /// Waiting for the handle whose type is in `spot`.
    OnHandle,
    Due,
    /// Woken during the phase, to run at its end.
    Late,
    Executing,
    /// Ended while on the stack. It runs on to its next yield.
    Doomed,
    Free,
}

impl Place {
    const ALL: [Self; 10] = {
        use Place::*;
        [Frames, Fixed, Time, Awaiting, OnHandle, Due, Late, Executing, Doomed, Free]
    };
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Coroutine {
    /// Its deadline, on the clock that it waits on.
    pub due: u64,
    /// A `Place`.
    pub place: u32,
    /// For a time wait, the low half of the phase that it counts from, and so cannot end in.
    pub not_in: u32,
    /// Depends on `place`; in a free slot, the next free one.
    pub spot: u32,
    pub rank: u32,
    pub owner: u32,
    /// The offset in the code of the end of the yield that it sleeps at.
    pub resume: u32,
    /// Bytes of its frame that are kept, and that `object` has room for.
    pub saved: u32,
    pub room: u32,
    /// The handle of its kept frame, and where that is in the arena. A free slot keeps its object
    /// until the next collection, so starting a coroutine seldom allocates.
    pub object: u32,
    pub frame: u32,
    pub generation: u32,
    /// The head of the list of those waiting for it.
    pub waiters: u32,
}

impl Coroutine {
    #[inline]
    pub fn place(&self) -> Place {
        Place::ALL.get(self.place as usize).copied().unwrap_or(Place::Free)
    }

    pub fn is_asleep(&self) -> bool {
        self.place < Place::Executing as u32
    }
}

/// What a coroutine yields for.
#[derive(Clone, Copy)]
pub(crate) enum Wait {
    Frames(i64),
    Fixed(i64),
    Seconds(f32),
    Coroutine(u64),
    Handle { owner: u32, key: u64 },
}

pub(crate) struct Scheduler {
    pub slots: Table<'static, Coroutine>,
    /// Links for the wheels, the waiters of a coroutine, and `late`.
    pub waiting: Lists<'static>,
    pub of_owner: Lists<'static>,
    pub on_handle: KeyIndex<'static>,
    /// One for each `Clock`.
    pub queues: [WaitQueue; 3],
    pub due: Due,
    pub late: u32,
    pub free: u32,
    /// The clock whose phase is running.
    pub phase: Option<Clock>,
    /// Whether this frame's coroutine phase has begun.
    pub phase_begun: bool,
}

impl Scheduler {
    pub fn new(block: &mut Block<'static>, capacity: u32) -> Self {
        Self {
            slots: block.table(capacity),
            waiting: Lists::new(block, capacity),
            of_owner: Lists::new(block, capacity),
            on_handle: KeyIndex::new(block, capacity),
            queues: [Clock::Frames, Clock::Fixed, Clock::Time]
                .map(|clock| WaitQueue::new(block, clock, capacity)),
            due: Due::new(block, capacity),
            late: NONE,
            free: NONE,
            phase: None,
            phase_begun: false,
        }
    }

    /// The slot of the coroutine that a `Coroutine` value names, until it ends.
    #[inline]
    pub fn running(&self, key: u64) -> Option<u32> {
        let (slot, generation) = unpack_key(key);
        let found = self.slots.get(slot as usize)?;
        (found.generation == generation && found.place < Place::Doomed as u32).then_some(slot)
    }

    #[inline]
    fn now(&self, clock: Clock) -> u64 {
        self.queues[clock as usize].now
    }

    /// The phase that a wait counts from: the one that is running, or else the next.
    #[inline]
    fn current_phase(&self, clock: Clock) -> u64 {
        self.now(clock) + u64::from(self.phase != Some(clock))
    }

    #[inline(always)]
    fn enqueue(&mut self, slot: u32, clock: Clock, due: u64) {
        let coroutine = self.slots.at_mut(slot);
        (coroutine.place, coroutine.due) = (clock as u32, due);
        self.queues[clock as usize].insert(&mut self.slots, &mut self.waiting, slot);
    }

    /// Puts the executing coroutine to sleep.
    #[inline(always)]
    pub fn sleep(&mut self, slot: u32, wait: Wait) {
        let (clock, count) = match wait {
            Wait::Frames(count) => (Clock::Frames, count),
            Wait::Fixed(count) => (Clock::Fixed, count),
            Wait::Seconds(seconds) if seconds > 0.0 => {
                let deadline = f64::from_bits(self.now(Clock::Time)) + f64::from(seconds);
                self.slots.at_mut(slot).not_in = self.current_phase(Clock::Frames) as u32;
                return self.enqueue(slot, Clock::Time, deadline.to_bits());
            }
            Wait::Coroutine(key) => match self.running(key).filter(|&other| other != slot) {
                Some(other) => {
                    self.set_place(slot, Place::Awaiting, other);
                    return self.waiting.push(&mut self.slots.at_mut(other).waiters, slot);
                }
                None => (Clock::Frames, 1),
            },
            Wait::Handle { owner, key } => {
                self.set_place(slot, Place::OnHandle, owner);
                return self.on_handle.insert(key, slot);
            }
            Wait::Seconds(_) => (Clock::Frames, 1),
        };
        self.enqueue(slot, clock, self.current_phase(clock).saturating_add(count.max(1) as u64));
    }

    #[inline]
    fn set_place(&mut self, slot: u32, place: Place, spot: u32) {
        let coroutine = self.slots.at_mut(slot);
        (coroutine.place, coroutine.spot) = (place as u32, spot);
    }

    /// Takes a sleeping coroutine out of whatever it waits in.
    fn dequeue(&mut self, slot: u32) {
        let coroutine = *self.slots.at(slot);
        match coroutine.place() {
            place @ (Place::Frames | Place::Fixed | Place::Time) => {
                self.queues[place as usize].remove(&mut self.slots, &mut self.waiting, slot);
            }
            Place::Awaiting => {
                self.waiting.remove(&mut self.slots.at_mut(coroutine.spot).waiters, slot)
            }
            Place::OnHandle => self.on_handle.remove(slot),
            Place::Due => _ = self.due.unmark(coroutine.rank),
            Place::Late => self.waiting.remove(&mut self.late, slot),
            Place::Executing | Place::Doomed | Place::Free => {}
        }
    }

    #[inline(never)]
    fn wake_in_phase(&mut self, slot: u32, phases_ahead: u64) {
        self.enqueue(slot, Clock::Frames, self.now(Clock::Frames) + phases_ahead);
    }

    /// Wakes the waiters of a handle in the next frame.
    pub fn complete(&mut self, owner: u32, key: u64) {
        loop {
            let Some(slot) =
                self.on_handle.find(key).find(|&slot| self.slots.at(slot).spot == owner)
            else {
                return;
            };
            self.on_handle.remove(slot);
            self.wake_in_phase(slot, if self.phase_begun { 1 } else { 2 });
        }
    }

    /// Begins a phase of `Frames`, after `seconds` have passed, or of `Fixed`.
    pub fn begin_phase(&mut self, clock: Clock, seconds: f32) {
        self.phase = Some(clock);
        let phase = self.now(clock) + 1;
        self.advance(clock, phase);
        if clock == Clock::Frames {
            self.phase_begun = true;
            // A clock that stood still or ran backwards can make nothing due.
            if seconds > 0.0 && seconds.is_finite() {
                let now = f64::from_bits(self.now(Clock::Time)) + f64::from(seconds);
                self.advance(Clock::Time, now.to_bits());
            }
        }
    }

    #[inline(never)]
    fn advance(&mut self, clock: Clock, now: u64) {
        let (phase, due) = (self.now(Clock::Frames) as u32, &mut self.due);
        let mut too_early = NONE;
        self.queues[clock as usize].advance(
            now,
            &mut self.slots,
            &mut self.waiting,
            #[cfg_attr(not(target_os = "none"), inline(always))]
            |slots, lists, slot| {
                let coroutine = &mut slots[slot as usize];
                if clock == Clock::Time && coroutine.not_in == phase {
                    lists.push(&mut too_early, slot);
                } else {
                    coroutine.place = Place::Due as u32;
                    due.mark(coroutine.rank);
                }
            },
        );
        self.postpone(too_early);
    }

    /// Wakes all of a list in the next phase.
    pub fn postpone(&mut self, mut list: u32) {
        while let Some(slot) = self.waiting.pop(&mut list) {
            self.wake_in_phase(slot, 1);
        }
    }

    fn release(&mut self, slot: u32) {
        self.set_place(slot, Place::Free, self.free);
        self.free = slot;
    }
}

impl Machine {
    /// A new, executing coroutine and its key. One of a stopped instance never resumes.
    pub(crate) fn new_coroutine(&mut self, owner: u32) -> Step<u64> {
        let sched = &mut self.sched;
        if sched.free == NONE {
            let Some(slot) = sched.slots.push(Coroutine::zeroed()) else {
                return self.exhausted("coroutines");
            };
            sched.release(slot);
        }
        let slot = sched.free;
        let coroutine = sched.slots.at_mut(slot);
        sched.free = coroutine.spot;
        let generation = next_generation(coroutine.generation);
        (coroutine.generation, coroutine.owner, coroutine.waiters) = (generation, owner, NONE);
        coroutine.place = Place::Doomed as u32;
        if self.instances.is_running(owner) {
            coroutine.place = Place::Executing as u32;
            sched.due.enrol(&mut sched.slots, slot);
            sched.of_owner.push(&mut self.instances.slots.at_mut(owner).coroutines, slot);
        }
        Ok(pack_key(slot, generation))
    }

    /// Ends a coroutine that has not ended, for any reason, and wakes its waiters.
    pub(crate) fn end_coroutine(&mut self, slot: u32) {
        let sched = &mut self.sched;
        sched.dequeue(slot);
        let Coroutine { rank, owner, mut waiters, .. } = *sched.slots.at(slot);
        sched.due.retire(rank);
        sched.of_owner.remove(&mut self.instances.slots.at_mut(owner).coroutines, slot);
        while let Some(waiter) = sched.waiting.pop(&mut waiters) {
            if sched.phase == Some(Clock::Frames) {
                sched.set_place(waiter, Place::Late, NONE);
                sched.waiting.push(&mut sched.late, waiter);
            } else {
                sched.wake_in_phase(waiter, 1);
            }
        }
        if sched.slots.at(slot).is_asleep() {
            sched.release(slot);
        } else {
            sched.set_place(slot, Place::Doomed, NONE);
        }
    }

    /// Notes that a coroutine's frame has left the stack without going to sleep.
    #[inline(never)]
    pub(crate) fn leave_coroutine(&mut self, slot: u32) {
        if self.sched.slots.at(slot).place() == Place::Executing {
            self.end_coroutine(slot);
        }
        self.sched.release(slot);
    }
}
