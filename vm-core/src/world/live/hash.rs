//! Hashing the world. Only what scripts can tell apart goes in: no free slots, symbol numbers or indexes.

use crate::memory::unpack_key;
use crate::world::health::News;
use crate::world::input::{Action, Devices};
use crate::world::tags::Tag;
use crate::world::target::Target;
use crate::world::timer::Countdown;
use crate::world::tree::Node;
use crate::world::tween::Motion;
use crate::world::{Clock, Health, Scalars, SpriteRenderer, World};
use crate::{Color, LiveState, NodeRef, StateVisitor};

/// Takes a struct apart and hashes its fields, except those after `but`, which are left to the caller.
macro_rules! hash_fields {
    ($state:ident, $value:expr => $name:ident { $($field:ident)* } $(but { $($other:tt)* })?) => {
        let $name { $($field,)* $($($other)*)? } = $value;
        $($state.hash($field);)*
    };
}

pub(super) fn sprite(state: &mut StateVisitor<'_>, component: &SpriteRenderer) {
    hash_fields!(state, *component => SpriteRenderer {
        sprite material tint origin size layer order blend filter flip_x flip_y
    });
}

pub(super) fn health(state: &mut StateVisitor<'_>, component: &Health) {
    hash_fields!(state, *component => Health {
        max team invuln_time destroy_on_death despawn_on_death current dead shield filled queued
    } but { news });
    hash_fields!(state, news => News { damage healing attacker killer died revived });
}

impl World<'_> {
    pub(super) fn hash(&self, state: &mut StateVisitor<'_>) {
        state.part("scene");
        hash_fields!(state, self.state => Scalars { scene copies players mode } but {
            clock, mut random, devices, unflushed, dormant, assets_stamp: _, top: _, destroyed: _
        });
        self.dormant
            .iter(dormant)
            .chain(self.unflushed.iter(unflushed))
            .for_each(|slot| state.hash(slot));
        state.part("time");
        hash_fields!(state, clock => Clock {
            frame tick most_steps paused scale delta real_delta in_fixed_step
        } but { fixed_step, longest_frame, leftover, elapsed, real_elapsed });
        for mut seconds in [fixed_step, longest_frame, leftover, elapsed, real_elapsed] {
            state.wide_float(&mut seconds);
        }
        random.visit(state);
        self.hash_input(state, devices);
        self.all_nodes().for_each(|node| self.hash_node(state, node));
        self.hash_tweens(state);
        self.hash_timers(state);
    }

    fn hash_name(&self, state: &mut StateVisitor<'_>, symbol: u32) {
        state.hash_bytes(self.symbols.text(symbol).as_bytes());
    }

    fn hash_input(&self, state: &mut StateVisitor<'_>, devices: Devices) {
        state.part("input");
        hash_fields!(state, devices => Devices { pointer last_pointer } but { down, pressed, released });
        [down, pressed, released].iter().for_each(|keys| state.hash_bytes(&keys.0));
        for &action in self.actions.iter() {
            hash_fields!(state, action => Action { player fed value since_press buffer flags } but { name });
            self.hash_name(state, name);
        }
    }

    fn hash_node(&self, state: &mut StateVisitor<'_>, node: NodeRef) {
        let slot = unpack_key(node.0).0;
        state.node_part("nodes", node);
        hash_fields!(state, *self.nodes.at(slot) => Node {
            id prefab generation flags number layers
        } but { family, tags, children: _ });
        [slot, family.parent].into_iter().for_each(|slot| state.hash(slot));
        self.hash_name(state, family.base);
        state.node_part("transforms", node);
        state.hash(self.poses.at(slot).transform);
        for entry in self.tags.of_node.iter(tags) {
            state.node_part("tags", node);
            hash_fields!(state, *self.tags.entries.at(entry) => Tag { uses exact });
            let symbol = unpack_key(self.tags.index.key(entry)).1;
            self.hash_name(state, symbol);
            // The next node with this tag, since queries give them in that order.
            let next = self.tags.of_symbol.after(self.symbols.symbols.at(symbol).tagged, entry);
            state.hash(
                crate::memory::some(next).map_or(u32::MAX, |next| self.tags.index.key(next) as u32),
            );
        }
    }

    fn hash_tweens(&self, state: &mut StateVisitor<'_>) {
        state.part("tweens");
        for slot in (0..self.tweens.count()).filter(|&slot| self.tweens.is_used(slot)) {
            let motion = *self.tweens.at(slot);
            state.node_part("tweens", NodeRef(motion.target.node));
            state.hash(slot);
            hash_fields!(state, motion => Motion {
                curve delay time duration legs flags generation
            } but { target, from, to, known_field: _ });
            [from, to].into_iter().for_each(|lanes| state.hash(Color::from(lanes)));
            hash_fields!(state, target => Target { node sort lane } but { owner, field });
            // An instance's generation names it; its slot depends on when others were swept.
            state.hash(if sort == Target::SCRIPT { owner >> 32 } else { owner });
            self.hash_name(state, field);
        }
    }

    fn hash_timers(&self, state: &mut StateVisitor<'_>) {
        state.part("timers");
        for slot in (0..self.timers.count()).filter(|&slot| self.timers.is_used(slot)) {
            let countdown = *self.timers.at(slot);
            state.node_part("timers", NodeRef(countdown.owner));
            state.hash(slot);
            hash_fields!(state, countdown => Countdown {
                owner seconds left fires fires_left count flags generation
            } but { unused: _ });
        }
    }
}
