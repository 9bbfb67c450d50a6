//! Validation of tables that came from outside the process.
//!
//! The interpreter trusts them as it trusts verified code, so this checks every index, list and code
//! offset. Values in the arena are left alone: they are checked where they are used.

use super::is_free_list;
use crate::bundle::{NONE, Script, Type};
use crate::heap::{Heap, PLAIN, TEXT, UNMARKED};
use crate::instances::{Roster, State};
use crate::machine::{ENTRY_SIZE, Machine};
use crate::sched::{Coroutine, Place};
use crate::signals::CONNECTED;

/// The part that is unsound.
pub(super) type Checked = Result<(), &'static str>;

fn require(holds: bool, what: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(what) }
}

/// Counters stay below this, so that they cannot overflow.
const COUNTER_LIMIT: u64 = 1 << 63;

impl Heap {
    fn is_sound(&self) -> bool {
        let (mut end, mut placed) = (0, 0);
        for (position, &handle) in (0..).zip(self.order.iter()) {
            let Some(object) = self.objects.get(handle as usize) else { return false };
            if object.position != position {
                // A stale item, which the real one must follow.
                if object.position < position
                    || self.order.get(object.position as usize) != Some(&handle)
                {
                    return false;
                }
                continue;
            }
            let sound = (object.offset | object.capacity).is_multiple_of(8)
                && (end..=self.top).contains(&object.offset)
                && (object.used.max(1)..=self.top - object.offset).contains(&object.capacity)
                && object.link == UNMARKED;
            if !sound {
                return false;
            }
            (end, placed) = (object.offset + object.capacity, placed + 1);
        }
        let is_free = |handle: u32| {
            let object = self.objects.get(handle as usize);
            object.is_some_and(|o| {
                (o.offset, o.used, o.capacity, o.element, o.position) == (0, 0, 0, PLAIN, NONE)
            })
        };
        let link = |handle| if handle == 0 { NONE } else { handle };
        let next =
            |handle| (handle != 0 && is_free(handle)).then(|| link(self.objects.at(handle).link));
        let count = self.objects.count();
        self.top.is_multiple_of(8)
            && is_free(0)
            && self.free != NONE
            && self.objects.iter().all(|object| object.position != NONE || object.link != NONE)
            && is_free_list(link(self.free), count, &next)
            && (0..count).filter_map(next).count() == self.free_count as usize
            && placed + self.free_count + 1 == count
    }

    /// Whether `handle` names a record of at least `bytes`.
    fn holds(&self, handle: u32, bytes: u32) -> bool {
        let object = self.objects.get(handle as usize);
        object.is_some_and(|o| o.position != NONE && o.element != TEXT && bytes <= o.used)
    }
}

impl Machine {
    /// Everything that does not depend on the code.
    pub(super) fn check_structure(&mut self) -> Checked {
        require(self.heap.is_sound(), "heap")?;
        require(self.instances_are_sound(), "instances")?;
        require(self.coroutines_are_sound() && self.queues_are_sound(), "coroutines")?;
        require(self.records_are_apart(), "heap")?;
        require(self.connections_are_sound(), "connections")
    }

    /// No two instances or coroutines have one object, which a reload would resize under one of them.
    fn records_are_apart(&mut self) -> bool {
        let fields = self.instances.slots.iter().map(|slot| slot.object);
        let frames = self.sched.slots.iter().map(|coroutine| coroutine.object);
        let records = fields.chain(frames).filter(|&handle| handle != 0);
        let mut mark =
            |handle, link| core::mem::replace(&mut self.heap.objects.at_mut(handle).link, link);
        let apart = records.clone().all(|handle| mark(handle, 0) == UNMARKED);
        records.for_each(|handle| _ = mark(handle, UNMARKED));
        apart
    }

    fn runs(&self, instance: u32) -> bool {
        self.instances
            .slots
            .get(instance as usize)
            .is_some_and(|slot| slot.state() == State::Running)
    }

    fn instances_are_sound(&self) -> bool {
        let instances = &self.instances;
        let (slots, count) = (&instances.slots, instances.slots.count());
        let in_use = |slot: u32| slots.get(slot as usize).is_some_and(|slot| slot.object != 0);
        slots.iter().all(|slot| {
            slot.state <= State::Removed as u32
                && (1..NONE).contains(&slot.generation)
                && match slot.state() {
                    State::Removed if slot.object == 0 => true,
                    state => {
                        self.heap.holds(slot.object, 0)
                            && (state != State::Removed || instances.untidy)
                    }
                }
        }) && is_free_list(instances.free, count, &|slot| {
            (!in_use(slot)).then(|| slots.at(slot).script)
        }) && instances.by_node.keys.count() == count
            && instances
                .by_node
                .holds_exactly(count, &|slot| slots.at(slot).state() != State::Removed)
            && instances
                .rosters
                .iter()
                .all(|roster| roster.iter().all(|turn| in_use(turn.instance)))
            && instances.rosters[Roster::Ready as usize].iter().all(|turn| turn.code == 0)
    }

    fn coroutines_are_sound(&self) -> bool {
        let (sched, due) = (&self.sched, &self.sched.due);
        let (slots, count) = (&sched.slots, sched.slots.count());
        let asleep = |slot: u32| Some(slots.at(slot)).filter(|coroutine| coroutine.is_asleep());
        let sound = |(slot, coroutine): (u32, &Coroutine)| {
            let has_frame = (coroutine.object, coroutine.room) == (0, 0)
                || self.heap.holds(coroutine.object, coroutine.room);
            has_frame
                && coroutine.frame == self.heap.offset(coroutine.object)
                && (coroutine.place == Place::Free as u32
                    || coroutine.place <= Place::OnHandle as u32
                        && coroutine.saved <= coroutine.room
                        && self.runs(coroutine.owner)
                        && due.ranked.get(coroutine.rank as usize) == Some(&slot))
        };
        let vacant = due.ranked.iter().filter(|&&slot| slot == NONE).count();
        let mut owned = self.instances.slots.iter().map(|slot| slot.coroutines);
        (0..).zip(slots.iter()).all(sound)
            && is_free_list(sched.free, count, &|slot| {
                asleep(slot).is_none().then(|| slots.at(slot).spot)
            })
            && vacant == due.vacant as usize
            && due.ranked.len() - vacant == (0..count).filter_map(asleep).count()
            && due.bits.count() >= due.ranked.count().div_ceil(32)
            && due.summary.count() >= due.bits.count().div_ceil(32)
            && due.bits.iter().chain(due.summary.iter()).all(|&bits| bits == 0)
            && sched
                .of_owner
                .holds_exactly(&mut owned, count, &|slot| asleep(slot).map(|c| c.owner))
    }

    /// Every sleeping coroutine is in the one place that it says.
    fn queues_are_sound(&self) -> bool {
        let sched = &self.sched;
        let (slots, count) = (&sched.slots, sched.slots.count());
        let at =
            |slot: u32, place: u32| slots.get(slot as usize).filter(|found| found.place == place);
        let mut waiters = slots.iter().map(|c| if c.is_asleep() { c.waiters } else { NONE });
        let awaited = |slot| at(slot, Place::Awaiting as u32).map(|coroutine| coroutine.spot);
        sched.waiting.holds_exactly(&mut waiters, count, &awaited)
            && sched
                .on_handle
                .holds_exactly(count, &|slot| at(slot, Place::OnHandle as u32).is_some())
            && (0..).zip(&sched.queues).all(|(clock, queue)| {
                let near = |slot| at(slot, clock).filter(|coroutine| coroutine.spot == NONE);
                let far = |slot| at(slot, clock).filter(|coroutine| coroutine.spot != NONE);
                let spoke = |slot| {
                    near(slot).map(|c| queue.clock.tick(c.due) as u32 & (queue.wheel.count() - 1))
                };
                queue.now < COUNTER_LIMIT
                    && queue.wheel.is_full()
                    && sched.waiting.holds_exactly(&mut queue.wheel.iter().copied(), count, &spoke)
                    && (0..)
                        .zip(queue.far.iter())
                        .all(|(spot, &slot)| far(slot).is_some_and(|c| c.spot == spot))
                    && (0..count).filter_map(far).count() == queue.far.len()
            })
    }

    fn connections_are_sound(&self) -> bool {
        let signals = &self.signals;
        let (connections, count) = (&signals.connections, signals.connections.count());
        let (sources, source_count) = (&signals.sources, signals.sources.count());
        let holding = |slot: u32| connections.get(slot as usize).filter(|c| c.until == CONNECTED);
        let in_use = |source| holding(sources.at(source).first).is_some_and(|c| c.source == source);
        let mut firsts = (0..source_count)
            .map(|source| if in_use(source) { sources.at(source).first } else { NONE });
        let mut listened = self.instances.slots.iter().map(|slot| slot.connections);
        let listener =
            |slot| holding(slot).map(|c| c.listener).filter(|&listener| listener != NONE);
        let next_free = |slot| holding(slot).is_none().then(|| connections.at(slot).source);
        signals.emits < COUNTER_LIMIT
            && sources.iter().all(|source| (source.emitting, source.untidy) == (0, 0))
            && connections.iter().all(|c| c.until == CONNECTED || c.until == 0)
            && (0..count).filter_map(listener).all(|listener| self.runs(listener))
            && is_free_list(signals.free_connection, count, &next_free)
            && is_free_list(signals.free_source, source_count, &|s| {
                (!in_use(s)).then(|| sources.at(s).first)
            })
            && signals.by_key.holds_exactly(source_count, &in_use)
            && signals
                .of_source
                .holds_exactly(&mut firsts, count, &|slot| holding(slot).map(|c| c.source))
            && signals.of_listener.holds_exactly(&mut listened, count, &listener)
    }

    /// That tables of a sound structure agree with the code. It also makes the stack reach as far as
    /// the sleeping coroutines need.
    pub(super) fn check_code(&mut self) -> Checked {
        let bundle = self.bundle;
        self.instances.refresh(&self.heap);
        let fields_fit = self.instances.slots.iter().filter(|slot| slot.object != 0).all(|slot| {
            let size = bundle.get::<Type>(bundle.get::<Script>(slot.script).fields).size;
            slot.script < bundle.count::<Script>() && self.heap.holds(slot.object, size)
        });
        require(fields_fit, "fields")?;
        let turns =
            self.instances.rosters[Roster::Ready as usize + 1..].iter().flat_map(|r| r.iter());
        let connections = self.signals.connections.iter();
        let handlers = connections.filter(|c| c.until == CONNECTED && c.listener != NONE);
        let mut entries = turns.map(|turn| turn.code).chain(handlers.map(|c| c.handler));
        require(entries.all(|code| bundle.begins_function(code)), "functions")?;
        let mut known = None;
        for slot in 0..self.sched.slots.count() {
            let coroutine = *self.sched.slots.at(slot);
            let place = Some((coroutine.resume, coroutine.saved));
            if coroutine.is_asleep() && core::mem::replace(&mut known, place) != place {
                let point = bundle.resume_point(coroutine.resume).ok_or("resume points")?;
                let fits = point.saved == coroutine.saved
                    && u32::from(point.prologue.depth) <= self.capacities.depth
                    && self.need_stack(ENTRY_SIZE + u32::from(point.prologue.frame)).is_ok();
                require(fits, "resume points")?;
            }
        }
        Ok(())
    }
}
