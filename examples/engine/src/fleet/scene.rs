//! Entities in a vector. A `NodeRef` is a slot and its generation, so it never names a later entity.

use aego::vm::memory::{next_generation, pack_key, unpack_key};
use aego::vm::{NodeRef, StateVisitor, Vec2};

use super::bindings::Flight;

const MOST_ENTITIES: usize = 10_000;

#[derive(Clone, Copy, Default)]
pub struct Entity {
    pub body: Body,
    pub battery: Option<Battery>,
}

#[derive(Clone, Copy, Default)]
pub struct Body {
    pub position: Vec2,
    pub speed: f32,
    pub target: Vec2,
    /// Nil on the ground.
    pub flight: Flight,
}

#[derive(Clone, Copy, Default)]
pub struct Battery {
    pub charge: f32,
    pub capacity: f32,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    generation: u32,
    entity: Option<Entity>,
}

#[derive(Default)]
pub struct Scene {
    slots: Vec<Slot>,
    /// How many flights have begun.
    flights: u32,
}

impl Scene {
    pub fn slots(&self) -> u32 {
        self.slots.len() as u32
    }

    pub fn node(&self, slot: u32) -> NodeRef {
        NodeRef(pack_key(slot, self.slots[slot as usize].generation))
    }

    pub fn insert(&mut self, entity: Entity) -> Option<NodeRef> {
        let free = self.slots.iter().position(|slot| slot.entity.is_none());
        let index = free.or(Some(self.slots.len())).filter(|&index| index < MOST_ENTITIES)?;
        self.slots.resize(self.slots.len().max(index + 1), Slot::default());
        let generation = next_generation(self.slots[index].generation);
        self.slots[index] = Slot { generation, entity: Some(entity) };
        Some(self.node(index as u32))
    }

    fn slot(&mut self, node: NodeRef) -> Option<&mut Slot> {
        let (index, generation) = unpack_key(node.0);
        self.slots.get_mut(index as usize).filter(|slot| slot.generation == generation)
    }

    /// `None` for nil, and for a node that is gone.
    pub fn get(&mut self, node: NodeRef) -> Option<&mut Entity> {
        self.slot(node)?.entity.as_mut()
    }

    pub fn remove(&mut self, node: NodeRef) {
        self.slot(node).and_then(|slot| slot.entity.take());
    }

    /// A handle that no other flight has had: the node's slot, and a serial number.
    pub fn new_flight(&mut self, node: NodeRef) -> Flight {
        self.flights = next_generation(self.flights);
        Flight(pack_key(unpack_key(node.0).0, self.flights))
    }

    pub fn is_in_the_air(&self, flight: Flight) -> bool {
        let entity = self.slots.get(unpack_key(flight.0).0 as usize).and_then(|slot| slot.entity);
        !flight.is_nil() && entity.is_some_and(|entity| entity.body.flight == flight)
    }

    /// The same code saves, restores and hashes.
    pub fn visit(&mut self, state: &mut StateVisitor<'_>) {
        state.part("scene");
        state.value(&mut self.flights);
        self.slots.resize(state.count(self.slots.len(), MOST_ENTITIES), Slot::default());
        for slot in &mut self.slots {
            state.value(&mut slot.generation);
            let Some(Entity { body, battery }) = optional(state, &mut slot.entity) else {
                continue;
            };
            state.value(&mut body.position);
            state.value(&mut body.speed);
            state.value(&mut body.target);
            state.value(&mut body.flight);
            if let Some(battery) = optional(state, battery) {
                state.value(&mut battery.charge);
                state.value(&mut battery.capacity);
            }
        }
    }
}

fn optional<'a, T: Default>(
    state: &mut StateVisitor<'_>,
    part: &'a mut Option<T>,
) -> Option<&'a mut T> {
    let present = state.count(part.iter().len(), 1) == 1;
    *part = present.then(|| part.take().unwrap_or_default());
    part.as_mut()
}
