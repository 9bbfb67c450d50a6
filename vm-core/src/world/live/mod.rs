//! The world's part in snapshots and the state hash.
//!
//! The patterns here name every field, so that a new one cannot be forgotten.

mod check;
mod hash;

use bytemuck::Pod;

use super::numbers::Numbers;
use super::pool::Pool;
use super::symbols::Symbols;
use super::tags::Tags;
use super::{Components, Random, World};
use crate::bundle::Bundle;
use crate::types::SignatureHash;
use crate::{LiveState, NodeRef, StateVisitor};

impl LiveState for World<'_> {
    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        #[rustfmt::skip]
        let Self {
            state: scalars, poses, nodes, siblings, dormant, by_name, by_id, numbers, symbols, solids,
            sprites, healths, unflushed, tags, tweens, tweens_by_target, timers, actions, scratch: _,
        } = self;
        // The stamp is about the host's data, which a snapshot does not hold.
        let assets_stamp = scalars.assets_stamp;
        state.copy(scalars);
        scalars.assets_stamp = assets_stamp;
        let Tags { entries, index: by_tag, of_node, of_symbol } = tags;
        entries.copy(state);
        tweens.copy(state);
        timers.copy(state);
        state.copy_table(actions);
        state.copy_table(poses);
        nodes.copy(state);
        [siblings, dormant, unflushed, of_node, of_symbol]
            .into_iter()
            .for_each(|lists| state.copy_lists(lists));
        [by_name, by_id, by_tag, tweens_by_target]
            .into_iter()
            .for_each(|index| state.copy_index(index));
        let Numbers { words, index } = numbers;
        words.copy(state);
        state.copy_index(index);
        symbols.copy(state);
        solids.visit(state, "3D transforms", |state, transform| state.hash(*transform));
        sprites.visit(state, "sprites", hash::sprite);
        healths.visit(state, "health", hash::health);
        if state.is_hashing() {
            self.hash(state);
        }
    }

    fn layout(&self) -> u64 {
        let capacities = [
            self.nodes.capacity(),
            self.symbols.symbols.capacity(),
            self.symbols.bytes.capacity(),
            self.solids.items.capacity(),
            self.sprites.items.capacity(),
            self.healths.items.capacity(),
            self.tags.entries.capacity(),
            self.tweens.capacity(),
            self.timers.capacity(),
            self.actions.capacity(),
        ];
        SignatureHash::EMPTY.with_bytes(bytemuck::cast_slice(&capacities)).finish().into()
    }

    fn is_sound(&self, _: &Bundle<'_>) -> bool {
        // A save walks every copy.
        self.tables_are_sound() && self.state.copies <= self.most_copies()
    }
}

impl World<'_> {
    /// Parents before their children.
    fn all_nodes(&self) -> impl Iterator<Item = NodeRef> {
        core::iter::successors(self.node_after(NodeRef::NIL), |&node| self.node_after(node))
    }
}

impl LiveState for Random {
    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        let Self { seed, state: position } = self;
        state.part("random numbers");
        state.value(seed);
        state.value(position);
    }
}

impl<T: Pod> Components<'_, T> {
    /// For a host's [`LiveState::visit`]: copies the store, or hashes each component with `hash`, as a
    /// part of that `name`.
    pub fn visit(
        &mut self,
        state: &mut StateVisitor<'_>,
        name: &'static str,
        hash: impl Fn(&mut StateVisitor<'_>, &T),
    ) {
        let Self { places, owners, items, peak: _ } = self;
        state.copy_table(places);
        state.copy_table(owners);
        state.copy_table(items);
        if state.is_hashing() {
            state.part(name);
            for (node, item) in self.iter() {
                state.node_part(name, node);
                state.hash(node);
                hash(state, item);
            }
        }
    }
}

impl<T: Pod> Pool<'_, T> {
    fn copy(&mut self, state: &mut StateVisitor<'_>) {
        let Self { items, next, free } = self;
        state.copy_table(items);
        state.copy_table(next);
        state.copy(free);
    }
}

impl Symbols<'_> {
    fn copy(&mut self, state: &mut StateVisitor<'_>) {
        let Self { symbols, index, bytes, order } = self;
        symbols.copy(state);
        state.copy_index(index);
        state.copy_table(bytes);
        state.copy_table(order);
    }
}
