//! Connections: intrusive lists in a fixed pool, one list for each signal that has listeners.
//!
//! An `Emit` runs the list as it stood when it began, without copying it. It stops at the node that
//! was last then, and a node that is disconnected meanwhile stays linked, stamped with the time,
//! until no `Emit` is walking its list.

use bytemuck::{Pod, Zeroable};

use crate::machine::{Machine, Step};
use crate::memory::{
    Block, KeyIndex, Lists, NONE, Table, next_generation, pack_key, some, unpack_key,
};

/// The `owner` of a script's signals, whose `key` is then a `ScriptRef`.
pub(crate) const SCRIPT_OWNER: u32 = 0;
/// The `until` of a connection that still holds.
pub(crate) const CONNECTED: u64 = u64::MAX;

/// One signal of one instance, component or handle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SignalId {
    /// `SCRIPT_OWNER`, or a host type's `name_id`.
    pub owner: u32,
    pub key: u64,
    /// An index in the bundle's signals, or a host signal's `name_id`.
    pub signal: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Source {
    pub owner: u32,
    pub signal: u32,
    /// The head of its connections; in a free slot, the next free one.
    pub first: u32,
    /// How many `Emit`s of it are on the stack.
    pub emitting: u16,
    /// Not 0 when its list holds connections that have ended.
    pub untidy: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Connection {
    /// The number of the last `Emit` that may call it: `CONNECTED`, or 0 for none.
    pub until: u64,
    /// The handler's instance; `NONE` for a handler of the host's.
    pub listener: u32,
    /// The offset of the handler's first instruction, or the number that the host chose.
    pub handler: u32,
    pub generation: u32,
    /// Its source; in a free slot, the next free one.
    pub source: u32,
}

pub(crate) struct Signals {
    pub sources: Table<'static, Source>,
    pub by_key: KeyIndex<'static>,
    pub connections: Table<'static, Connection>,
    pub of_source: Lists<'static>,
    pub of_listener: Lists<'static>,
    pub free_source: u32,
    pub free_connection: u32,
    /// The number of the latest `Emit`.
    pub emits: u64,
}

impl Signals {
    pub fn new(block: &mut Block<'static>, capacity: u32) -> Self {
        Self {
            sources: block.table(capacity),
            by_key: KeyIndex::new(block, capacity),
            connections: block.table(capacity),
            of_source: Lists::new(block, capacity),
            of_listener: Lists::new(block, capacity),
            free_source: NONE,
            free_connection: NONE,
            emits: 0,
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn source(&self, id: SignalId) -> Option<u32> {
        self.by_key.find(id.key).find(|&slot| {
            let source = self.sources.at(slot);
            source.signal == id.signal && source.owner == id.owner
        })
    }

    /// There is a source for each connection, so this has room whenever they have.
    fn add_source(&mut self, id: SignalId) -> u32 {
        let empty =
            Source { owner: id.owner, signal: id.signal, first: NONE, emitting: 0, untidy: 0 };
        let slot = if self.free_source == NONE { self.sources.count() } else { self.free_source };
        self.sources.reach(slot, empty);
        self.free_source = core::mem::replace(self.sources.at_mut(slot), empty).first;
        self.by_key.insert(id.key, slot);
        slot
    }

    /// The slot of the connection that a `Connection` value names, while it holds.
    pub fn connected(&self, key: u64) -> Option<u32> {
        let (slot, generation) = unpack_key(key);
        let found = self.connections.get(slot as usize)?;
        (found.generation == generation && found.until == CONNECTED).then_some(slot)
    }
}

impl Machine {
    pub(crate) fn connect(&mut self, id: SignalId, listener: u32, handler: u32) -> Step<u64> {
        let signals = &mut self.signals;
        if signals.free_connection == NONE {
            let Some(slot) =
                signals.connections.push(Connection { source: NONE, ..Connection::zeroed() })
            else {
                return self.exhausted("connections");
            };
            signals.free_connection = slot;
        }
        let slot = signals.free_connection;
        let source = signals.source(id).unwrap_or_else(|| signals.add_source(id));
        let connection = signals.connections.at_mut(slot);
        signals.free_connection = connection.source;
        let generation = next_generation(connection.generation);
        *connection = Connection { until: CONNECTED, listener, handler, generation, source };
        signals.of_source.push(&mut signals.sources.at_mut(source).first, slot);
        if listener != NONE {
            signals.of_listener.push(&mut self.instances.slots.at_mut(listener).connections, slot);
        }
        Ok(pack_key(slot, generation))
    }

    /// Ends a connection. The `Emit`s in progress still call it.
    pub(crate) fn disconnect(&mut self, slot: u32) {
        let connection = self.signals.connections.at_mut(slot);
        connection.until = connection.until.min(self.signals.emits);
        let source = self.signals.sources.at_mut(connection.source);
        if source.emitting == 0 {
            self.free_connection(slot);
        } else {
            source.untidy = 1;
        }
    }

    fn leave_listener(&mut self, slot: u32) {
        let listener =
            core::mem::replace(&mut self.signals.connections.at_mut(slot).listener, NONE);
        if listener != NONE {
            self.signals
                .of_listener
                .remove(&mut self.instances.slots.at_mut(listener).connections, slot);
        }
    }

    /// Frees its source too, if it was the last.
    fn free_connection(&mut self, slot: u32) {
        self.leave_listener(slot);
        let signals = &mut self.signals;
        let connection = signals.connections.at_mut(slot);
        connection.until = 0;
        let source = core::mem::replace(&mut connection.source, signals.free_connection);
        signals.free_connection = slot;
        let first = &mut signals.sources.at_mut(source).first;
        signals.of_source.remove(first, slot);
        if *first == NONE {
            *first = core::mem::replace(&mut signals.free_source, source);
            signals.by_key.remove(source);
        }
    }

    /// Ends the connections to an instance's handlers. Not even an `Emit` in progress calls them.
    pub(crate) fn silence_listener(&mut self, instance: u32) {
        while let Some(slot) = some(self.instances.slots.at(instance).connections) {
            self.signals.connections.at_mut(slot).until = 0;
            self.leave_listener(slot);
            self.disconnect(slot);
        }
    }

    /// Disconnects those of a source's connections that `chosen` picks.
    fn disconnect_where(&mut self, source: u32, chosen: fn(&Connection) -> bool) {
        let mut slot = self.signals.sources.at(source).first;
        let last = self.signals.of_source.last(slot);
        loop {
            let next = self.signals.of_source.links.at(slot).next;
            if chosen(self.signals.connections.at(slot)) {
                self.disconnect(slot);
            }
            if slot == last {
                return;
            }
            slot = next;
        }
    }

    /// Ends the connections to every signal of one instance, component or handle.
    pub(crate) fn end_signals(&mut self, owner: u32, key: u64) {
        loop {
            let signals = &self.signals;
            let holds = |slot| signals.connections.at(slot).until == CONNECTED;
            let found = signals.by_key.find(key).find(|&slot| {
                let source = signals.sources.at(slot);
                source.owner == owner && signals.of_source.iter(source.first).any(holds)
            });
            match found {
                Some(source) => self.disconnect_where(source, |_| true),
                None => return,
            }
        }
    }

    /// Notes that one `Emit` of a source is over.
    #[inline]
    pub(crate) fn end_emit(&mut self, source: u32) {
        let found = self.signals.sources.at_mut(source);
        found.emitting -= 1;
        if found.emitting == 0 && core::mem::take(&mut found.untidy) != 0 {
            self.disconnect_where(source, |connection| connection.until != CONNECTED);
        }
    }
}
