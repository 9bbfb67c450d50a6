//! The world's part in snapshots and the state hash.
//!
//! Tables are copied whole. The hash reads only what scripts can tell apart, so it leaves out free
//! slots, symbol numbers and indexes. The patterns name every field, so that a new one cannot be
//! forgotten.

mod check;

use bytemuck::Pod;

use super::numbers::Numbers;
use super::pool::Pool;
use super::symbols::Symbols;
use super::tree::Node;
use super::{Clock, Components, Random, Scalars, SpriteRenderer, World};
use crate::bundle::Bundle;
use crate::types::SignatureHash;
use crate::{LiveState, NodeRef, StateVisitor};

/// Hashes each of the values.
macro_rules! hash {
    ($state:ident: $($value:expr),* $(,)?) => {{ $($state.hash($value);)* }};
}

impl LiveState for World<'_> {
    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        let Self {
            state: scalars,
            poses,
            nodes,
            siblings,
            dormant,
            by_name,
            by_id,
            numbers,
            symbols,
            solids,
            sprites,
            ..
        } = self;
        state.copy(scalars);
        state.copy_table(poses);
        nodes.copy(state);
        [siblings, dormant].into_iter().for_each(|lists| state.copy_lists(lists));
        [by_name, by_id].into_iter().for_each(|index| state.copy_index(index));
        let Numbers { words, index } = numbers;
        words.copy(state);
        state.copy_index(index);
        symbols.copy(state);
        solids.visit(state, "3D transforms", |state, transform| state.hash(*transform));
        sprites.visit(state, "sprites", hash_sprite);
        if state.is_hashing() {
            self.hash_scalars(state);
            self.hash_nodes(state);
        }
    }

    fn layout(&self) -> u64 {
        let capacities = [
            self.nodes.capacity(),
            self.symbols.symbols.capacity(),
            self.symbols.bytes.capacity(),
            self.solids.items.capacity(),
            self.sprites.items.capacity(),
        ];
        SignatureHash::EMPTY.with_bytes(bytemuck::cast_slice(&capacities)).finish().into()
    }

    fn is_sound(&self, _: &Bundle<'_>) -> bool {
        self.tables_are_sound()
    }
}

impl World<'_> {
    fn hash_scalars(&self, state: &mut StateVisitor<'_>) {
        let Scalars { clock, mut random, mode, dormant, .. } = self.state;
        #[rustfmt::skip]
        let Clock {
            fixed_step, longest_frame, leftover, elapsed, real_elapsed, frame, tick, most_steps, paused,
            scale, delta, real_delta, in_fixed_step,
        } = clock;
        state.part("time");
        for mut seconds in [fixed_step, longest_frame, leftover, elapsed, real_elapsed] {
            state.wide_float(&mut seconds);
        }
        hash!(state: frame, tick, most_steps, paused, scale, delta, real_delta, in_fixed_step);
        random.visit(state);
        state.part("scene");
        state.hash(mode);
        self.dormant.iter(dormant).for_each(|slot| state.hash(slot));
    }

    fn hash_nodes(&self, state: &mut StateVisitor<'_>) {
        for node in core::iter::successors(self.node_after(NodeRef::NIL), |&at| self.node_after(at))
        {
            let slot = self.slot(node).unwrap_or_default();
            let Node { id, prefab, flags, family, number, layers, .. } = *self.nodes.at(slot);
            state.node_part("nodes", node);
            hash!(state: node, id, prefab, flags, family.parent, number, layers);
            state.hash_bytes(self.symbols.text(family.base).as_bytes());
            state.node_part("transforms", node);
            state.hash(self.poses.at(slot).transform);
        }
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

fn hash_sprite(state: &mut StateVisitor<'_>, sprite: &SpriteRenderer) {
    let SpriteRenderer {
        sprite,
        material,
        tint,
        origin,
        size,
        layer,
        order,
        blend,
        filter,
        flip_x,
        flip_y,
    } = *sprite;
    hash!(state: sprite, material, tint, origin, size, layer, order, blend, filter, flip_x, flip_y);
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
        let Self { places, owners, items } = self;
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
