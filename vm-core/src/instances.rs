//! Script instances: their table, the rosters that each pass runs, and how they begin and end.

use bytemuck::{Pod, Zeroable};

use crate::bundle::{Function, Script, Section, Type};
use crate::fault::Code;
use crate::heap::{Heap, PLAIN, padded};
use crate::machine::{Machine, Step};
use crate::memory::{Block, KeyIndex, NONE, Table, next_generation, pack_key, some, unpack_key};
use crate::types::{NODE_FIELD, SELF_FIELD};
use crate::{Instance, NodeRef};

/// What every access through a reference needs, kept apart so that it stays in cache.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Live {
    /// The slot's generation while the instance runs; else `NONE`.
    pub generation: u32,
    /// Where its fields are in the arena. Never above the heap's limit.
    pub fields: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Slot {
    pub generation: u32,
    /// A `State`.
    pub state: u32,
    /// Its script; in a free slot, the next free one.
    pub script: u32,
    /// The handle of its fields; 0 in a free slot.
    pub object: u32,
    /// Heads of the lists of its coroutines, and of the connections to its handlers.
    pub coroutines: u32,
    pub connections: u32,
}

/// How an instance is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    /// Stopped by the host. It keeps its fields.
    Disabled,
    /// Stopped by a fault. It keeps its fields, for a reload to revive it.
    Faulted,
    /// Gone. Its methods that are still on the stack run to their end.
    Removed,
}

impl Slot {
    /// How many instances were made after it, given `Instances::births`.
    pub fn age(&self, births: u32) -> u32 {
        births.wrapping_sub(self.generation)
    }

    pub fn state(&self) -> State {
        [State::Running, State::Disabled, State::Faulted, State::Removed][self.state as usize % 4]
    }
}

/// A call that a pass makes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Turn {
    pub instance: u32,
    /// The offset of a function's first instruction. In the `Ready` roster, unset until its pass.
    pub code: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Roster {
    /// Every new instance, until its first pass.
    Ready,
    FixedUpdate,
    Update,
}

pub(crate) struct Instances {
    pub live: Table<'static, Live>,
    pub slots: Table<'static, Slot>,
    pub by_node: KeyIndex<'static>,
    /// In creation order. Stopped instances stay, and are skipped, until they are swept.
    pub rosters: [Table<'static, Turn>; 3],
    pub free: u32,
    /// Whether some instance is removed but not yet swept.
    pub untidy: bool,
    /// The latest generation. One counter serves all slots, so generations also give creation order.
    pub births: u32,
}

impl Instances {
    pub fn new(block: &mut Block<'static>, capacity: u32) -> Self {
        Self {
            live: block.table(capacity),
            slots: block.table(capacity),
            by_node: KeyIndex::new(block, capacity),
            rosters: core::array::from_fn(|_| block.table(capacity)),
            free: NONE,
            untidy: false,
            births: 0,
        }
    }

    pub fn id(&self, slot: u32) -> Option<Instance> {
        self.slots.get(slot as usize).map(|found| Instance(pack_key(slot, found.generation)))
    }

    pub fn node(&self, slot: u32) -> NodeRef {
        NodeRef(self.by_node.key(slot))
    }

    pub fn is_running(&self, slot: u32) -> bool {
        self.live.get(slot as usize).is_some_and(|live| live.generation != NONE)
    }

    /// The slot of the running instance that a `ScriptRef` names.
    #[inline]
    pub fn running(&self, key: u64) -> Option<u32> {
        let (slot, generation) = unpack_key(key);
        (generation != NONE && self.live.get(slot as usize)?.generation == generation)
            .then_some(slot)
    }

    /// The slot of an instance that has not been removed.
    pub fn present(&self, key: u64) -> Option<u32> {
        let (slot, generation) = unpack_key(key);
        let found = self.slots.get(slot as usize)?;
        (found.generation == generation && found.state() != State::Removed).then_some(slot)
    }

    pub fn on_node(&self, node: NodeRef, script: u32) -> Option<u32> {
        self.by_node.find(node.0).find(|&slot| self.slots.at(slot).script == script)
    }

    pub fn set_state(&mut self, slot: u32, state: State) {
        let found = self.slots.at_mut(slot);
        found.state = state as u32;
        self.live.at_mut(slot).generation =
            if state == State::Running { found.generation } else { NONE };
    }

    /// Works `live` out anew from the slots.
    pub fn refresh(&mut self, heap: &Heap) {
        self.live.set_count(self.slots.count());
        for (live, slot) in self.live.iter_mut().zip(self.slots.iter()) {
            let generation = if slot.state() == State::Running { slot.generation } else { NONE };
            *live = Live { generation, fields: heap.offset(slot.object) };
        }
    }

    /// Frees the slots of removed instances. No script may be on the stack.
    pub fn sweep(&mut self) {
        if !core::mem::take(&mut self.untidy) {
            return;
        }
        let slots = &mut self.slots;
        for roster in &mut self.rosters {
            roster.retain(|turn| slots.at(turn.instance).state() != State::Removed);
        }
        for (index, slot) in slots.iter_mut().enumerate().rev() {
            if slot.state() == State::Removed && slot.object != 0 {
                (slot.object, slot.script) = (0, self.free);
                self.free = index as u32;
            }
        }
    }
}

impl Machine {
    /// Makes an instance with default fields. Its `Ready` waits for the next ready pass.
    pub(crate) fn attach(&mut self, node: NodeRef, script: u32) -> Step<u32> {
        if script >= self.bundle.count::<Script>() {
            return self.refuse(Code::Unresolved, "the bundle has no such script");
        }
        if self.instances.on_node(node, script).is_some() {
            return self.refuse(Code::HostFailure, "the node already has this script");
        }
        let record = self.bundle.get::<Script>(script);
        let size = self.bundle.get::<Type>(record.fields).size;
        let no_slot = |instances: &Instances| instances.free == NONE && instances.slots.is_full();
        if self.is_idle()
            && (no_slot(&self.instances) || !self.heap.fits(padded(size), 1, self.heap.limit))
        {
            self.instances.sweep();
        }
        if no_slot(&self.instances) {
            return self.exhausted("instances");
        }
        self.make_room(padded(size), 1)?;
        let object = self.heap.allocate(size, padded(size), PLAIN);
        let fields = self.heap.offset(object);

        let instances = &mut self.instances;
        let slot = if instances.free == NONE { instances.slots.count() } else { instances.free };
        instances.slots.reach(slot, Slot { script: NONE, ..Slot::zeroed() });
        instances.live.reach(slot, Live::zeroed());
        instances.free = instances.slots.at(slot).script;
        instances.births = next_generation(instances.births);
        let generation = instances.births;
        *instances.slots.at_mut(slot) =
            Slot { generation, state: 0, script, object, coroutines: NONE, connections: NONE };
        instances.live.at_mut(slot).fields = fields;
        instances.set_state(slot, State::Running);
        instances.by_node.insert(node.0, slot);
        instances.rosters[Roster::Ready as usize].push(Turn { instance: slot, code: 0 });

        let defaults =
            &self.bundle.section(Section::Data)[record.defaults as usize..][..size as usize];
        self.heap.arena.slice_mut(fields, size).copy_from_slice(defaults);
        self.heap.arena.set_value(fields + NODE_FIELD as u32, node.0);
        self.heap.arena.set_value(fields + SELF_FIELD as u32, pack_key(slot, generation));
        Ok(slot)
    }

    /// Puts the new instances on the rosters that their scripts need, and leaves on the `Ready` roster
    /// only those with a `Ready`.
    pub(crate) fn enrol(&mut self) {
        let Instances { rosters: [ready, fixed_update, update], slots, .. } = &mut self.instances;
        let bundle = &self.bundle;
        let turn =
            |instance, function| Turn { instance, code: bundle.get::<Function>(function).code };
        ready.retain(|new| {
            let script = bundle.get::<Script>(slots.at(new.instance).script);
            for (roster, function) in
                [(&mut *fixed_update, script.fixed_update), (&mut *update, script.update)]
            {
                if function != NONE {
                    roster.push(turn(new.instance, function));
                }
            }
            *new = turn(new.instance, script.ready);
            script.ready != NONE
        });
    }

    /// Cancels an instance's coroutines and drops its connections, in both directions.
    pub(crate) fn stop_instance(&mut self, slot: u32, state: State) {
        let found = *self.instances.slots.at(slot);
        if found.state() == State::Removed {
            return;
        }
        self.instances.set_state(slot, state);
        if state == State::Removed {
            self.instances.by_node.remove(slot);
            self.instances.untidy = true;
        }
        while let Some(first) = some(self.instances.slots.at(slot).coroutines) {
            self.end_coroutine(first);
        }
        self.silence_listener(slot);
        self.end_signals(crate::signals::SCRIPT_OWNER, pack_key(slot, found.generation));
    }

    /// Empties an instance's strings and slices, so that one which ran out of memory gives it back.
    pub(crate) fn release_memory(&mut self, slot: u32) {
        let script = self.bundle.get::<Script>(self.instances.slots.at(slot).script);
        let (ty, fields) =
            (self.bundle.get::<Type>(script.fields), self.instances.live.at(slot).fields);
        for offset in self.bundle.list(ty.handles).filter(|offset| offset + 8 <= ty.size) {
            self.heap.arena.set_value(fields + offset, 0);
        }
    }
}
