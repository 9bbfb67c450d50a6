//! The state hash: equal on every target for the same bundle, seed and inputs.
//!
//! It covers values, not bytes, so it does not depend on byte order, addresses, capacities, dead
//! registers or when the collector ran. It is built from named parts, so that two runs which differ
//! can say where.

mod digest;
mod values;

pub(crate) use digest::Digest;
pub use digest::{PartKind, StatePart};

use crate::bundle::{Function, NONE, Script, Type, Yield};
use crate::effort::Effort;
use crate::instances::{Live, Roster, State};
use crate::machine::Machine;
use crate::sched::Place;
use crate::signals::{CONNECTED, SCRIPT_OWNER};
use crate::{Host, LiveState, NodeRef, Refusal, StateVisitor, Vm};

impl<H: Host + LiveState> Vm<'_, H> {
    /// A hash of everything that decides what the scripts and the host do next. It changes nothing.
    /// It is AES6001 if the scripts' values come to far more than the heap that holds them.
    pub fn state_hash(&mut self, host: &mut H) -> Result<u64, Refusal> {
        self.state_hash_by_parts(host, &mut |_| {})
    }

    /// [`state_hash`](Self::state_hash), showing each part to `each`, in an order that is the same on
    /// every run.
    pub fn state_hash_by_parts(
        &mut self,
        host: &mut H,
        each: &mut dyn FnMut(StatePart<'_>),
    ) -> Result<u64, Refusal> {
        let mut digest = Digest::new(each);
        self.machine.hash(&mut digest)?;
        Ok(StateVisitor::hashing(digest, |state| host.visit(state)))
    }
}

/// A walk over the machine's values. It borrows the heap's marks and the `live` table, and puts them
/// right again even if the host's callback panics.
struct Walk<'a, 'd> {
    machine: &'a mut Machine,
    digest: &'a mut Digest<'d>,
    effort: &'a Effort,
    /// How many stores have been met.
    stores: u32,
}

impl Drop for Walk<'_, '_> {
    fn drop(&mut self) {
        let machine = &mut *self.machine;
        machine.heap.end_visit(&machine.bundle);
        machine.instances.refresh(&machine.heap);
    }
}

impl Machine {
    fn hash(&mut self, digest: &mut Digest<'_>) -> Result<(), Refusal> {
        self.assert_idle();
        self.visit_roots();
        let effort = &Effort::hashing(self.heap.top);
        let mut walk = Walk { machine: self, digest, effort, stores: 0 };
        walk.instances()?;
        walk.coroutines()?;
        walk.connections()
    }
}

impl Walk<'_, '_> {
    fn end_part(&mut self, kind: PartKind, instance: u32, name: &str) -> Result<(), Refusal> {
        let (instances, bundle) = (&self.machine.instances, &self.machine.bundle);
        let (node, script) =
            instances.slots.get(instance as usize).map_or((NodeRef::NIL, ""), |slot| {
                (instances.node(instance), bundle.name(bundle.get::<Script>(slot.script).name))
            });
        self.effort.spend(script.len() + name.len(), 1)?;
        self.digest.end_part(kind, node, script, name);
        Ok(())
    }

    /// Oldest first: which slot an instance has depends on when removed ones were swept.
    fn instances(&mut self) -> Result<(), Refusal> {
        let (instances, bundle) = (&mut self.machine.instances, self.machine.bundle);
        let waiting = instances.rosters[Roster::Ready as usize].iter();
        let newcomers = waiting
            .filter(|turn| instances.slots.at(turn.instance).state() != State::Removed)
            .count();
        instances.live.set_count(0);
        for (index, slot) in instances.slots.iter().enumerate() {
            if slot.state() != State::Removed {
                instances
                    .live
                    .push(Live { generation: slot.age(instances.births), fields: index as u32 });
            }
        }
        crate::memory::sort_by_key(&mut instances.live, |item| !item.generation);
        let count = instances.live.count();
        for index in 0..count {
            let index_of_slot = self.machine.instances.live.at(index).fields;
            let slot = *self.machine.instances.slots.at(index_of_slot);
            let is_new = (count - index) as usize <= newcomers;
            self.digest.words(&[slot.generation, slot.script, slot.state, is_new.into()]);
            self.digest.long(self.machine.instances.node(index_of_slot).0);
            self.end_part(PartKind::Instance, index_of_slot, "")?;
            let fields = bundle.get::<Type>(bundle.get::<Script>(slot.script).fields);
            for (_, field) in bundle.members(&fields) {
                self.value(field.ty, self.machine.heap.offset(slot.object) + field.offset)?;
                self.end_part(PartKind::Field, index_of_slot, bundle.name(field.name))?;
            }
        }
        Ok(())
    }

    /// In start order.
    fn coroutines(&mut self) -> Result<(), Refusal> {
        let bundle = self.machine.bundle;
        for rank in 0..self.machine.sched.due.ranked.count() {
            let sched = &self.machine.sched;
            let slot = *sched.due.ranked.at(rank);
            let Some(&coroutine) = sched.slots.get(slot as usize) else { continue };
            let owner = self.machine.instances.slots.at(coroutine.owner).generation;
            self.digest.words(&[slot, owner, coroutine.resume, coroutine.place]);
            match coroutine.place() {
                Place::Awaiting => self.digest.words(&[coroutine.spot]),
                Place::OnHandle => {
                    self.digest.words(&[coroutine.spot]);
                    self.digest.long(sched.on_handle.key(slot));
                }
                place => {
                    self.digest.long(coroutine.due);
                    self.digest.words(&[if place == Place::Time { coroutine.not_in } else { 0 }]);
                }
            }
            sched.waiting.iter(coroutine.waiters).for_each(|waiter| self.digest.words(&[waiter]));
            let kept =
                bundle.get::<Yield>(bundle.search::<Yield>(coroutine.resume).unwrap_or(NONE));
            for (register, ty) in bundle.kept_values(&kept) {
                self.effort.spend(0, 1)?;
                if register + bundle.get::<Type>(ty).size <= coroutine.saved {
                    self.value(ty, coroutine.frame + register)?;
                }
            }
            let function = bundle.get::<Function>(bundle.function_at(coroutine.resume - 1));
            self.end_part(PartKind::Coroutine, coroutine.owner, bundle.name(function.name))?;
        }
        let sched = &self.machine.sched;
        sched.queues.iter().for_each(|queue| self.digest.long(queue.now));
        self.digest.words(&[sched.phase_begun.into()]);
        self.end_part(PartKind::Clock, NONE, "")
    }

    /// Signal by signal, in the order that an `Emit` calls them.
    fn connections(&mut self) -> Result<(), Refusal> {
        let bundle = self.machine.bundle;
        for first in 0..self.machine.signals.connections.count() {
            let signals = &self.machine.signals;
            let connection = signals.connections.at(first);
            let source = signals.sources.get(connection.source as usize);
            let Some(&source) =
                source.filter(|s| connection.until == CONNECTED && s.first == first)
            else {
                continue;
            };
            let (mut key, mut emitter, mut name) =
                (signals.by_key.key(connection.source), NONE, "");
            if source.owner == SCRIPT_OWNER {
                (key, emitter) = (key >> 32, key as u32);
                name = bundle.name(bundle.get::<crate::bundle::Signal>(source.signal).name);
            }
            self.digest.long(key);
            self.digest.words(&[source.owner, source.signal]);
            for slot in signals.of_source.iter(first) {
                let connection = signals.connections.at(slot);
                let listener = self.machine.instances.slots.get(connection.listener as usize);
                self.digest.words(&[
                    slot,
                    listener.map_or(0, |l| l.generation),
                    connection.handler,
                ]);
            }
            self.end_part(PartKind::Connections, emitter, name)?;
        }
        Ok(())
    }
}
