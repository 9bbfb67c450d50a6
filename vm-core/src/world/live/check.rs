//! Validation of a world that came from outside the process, so that no forged index or list can make
//! it panic or hang.

use bytemuck::Pod;

use crate::memory::{KeyIndex, NONE, is_free_list, unpack_key};
use crate::world::pool::Pool;
use crate::world::symbols::Symbols;
use crate::world::tree::Node;
use crate::world::{Components, World};

/// A frame runs up to `Clock::most_steps` fixed steps, and no project asks for more than this.
const MOST_STEPS: u32 = 1000;

impl World<'_> {
    pub(super) fn tables_are_sound(&self) -> bool {
        self.state.clock.most_steps <= MOST_STEPS
            && self.symbols.is_sound()
            && self.numbers.words.is_indexed_by(&self.numbers.index)
            && self.nodes.is_indexed_by(&self.by_name)
            && self.tree_is_sound()
            && self.owns(&self.solids)
            && self.owns(&self.sprites)
            && self.healths_are_sound()
            && self.tags_are_sound()
            && self.tweens.is_indexed_by(&self.tweens_by_target)
            && self.timers.is_sound()
    }

    /// A dead node's component would be lost track of when its slot is used again.
    fn owns<T: Pod>(&self, store: &Components<'_, T>) -> bool {
        store.is_sound() && store.iter().all(|(node, _)| self.is_alive(node))
    }

    fn healths_are_sound(&self) -> bool {
        let queued = |slot| {
            self.health(self.node_at(slot)).filter(|health| health.queued.is_on()).map(|_| 0)
        };
        self.owns(&self.healths)
            && self.unflushed.holds_exactly(
                &mut [self.state.unflushed].into_iter(),
                self.nodes.count(),
                &queued,
            )
    }

    fn tags_are_sound(&self) -> bool {
        let (tags, symbols, count) = (&self.tags, &self.symbols.symbols, self.tags.entries.count());
        let ends = |entry| tags.entries.is_used(entry).then(|| unpack_key(tags.index.key(entry)));
        let mut of_nodes = self.nodes.iter().map(|node| node.tags);
        let mut of_symbols = symbols.iter().map(|symbol| symbol.tagged);
        tags.entries.is_indexed_by(&tags.index)
            && tags
                .of_node
                .holds_exactly(&mut of_nodes, count, &|entry| ends(entry).map(|ends| ends.0))
            && tags
                .of_symbol
                .holds_exactly(&mut of_symbols, count, &|entry| ends(entry).map(|ends| ends.1))
            && (0..count)
                .filter_map(ends)
                .all(|(slot, symbol)| !self.node_at(slot).is_nil() && symbols.is_used(symbol))
    }

    fn tree_is_sound(&self) -> bool {
        let (nodes, count) = (&self.nodes, self.nodes.count());
        let sound = |(slot, node): (u32, &Node)| {
            let alive = node.is(Node::ALIVE);
            let pose = self.poses.at(slot).generation;
            (1..NONE).contains(&node.generation)
                && (pose == NONE || alive && pose == node.generation)
                && if alive {
                    nodes.is_used(slot)
                } else {
                    (node.flags, node.children) == (0, NONE)
                }
        };
        // The two lists that no node owns are numbered after the nodes.
        let (top, destroyed) = (count, count + 1);
        let mut families =
            nodes.iter().map(|node| node.children).chain([self.state.top, self.state.destroyed]);
        let family = |slot: u32| match nodes.at(slot) {
            node if !node.is(Node::ALIVE) => nodes.is_used(slot).then_some(destroyed),
            node if node.family.parent == NONE => Some(top),
            node => Some(if node.family.parent < count { node.family.parent } else { NONE }),
        };
        let with = |flag| move |slot: u32| nodes.at(slot).is(flag);
        self.poses.count() == count
            && (0..).zip(nodes.iter()).all(sound)
            && self.siblings.holds_exactly(&mut families, count, &family)
            // A node that is its own ancestor cannot be reached from the top.
            && self.all_nodes().count() == (0..count).filter(|&slot| with(Node::ALIVE)(slot)).count()
            && self.by_id.holds_exactly(count, &with(Node::FROM_SCENE))
            && self.dormant.holds_exactly(&mut [self.state.dormant].into_iter(), count, &|slot| {
                with(Node::DORMANT)(slot).then_some(0)
            })
    }
}

impl<T: Pod> Pool<'_, T> {
    fn is_sound(&self) -> bool {
        let next = |slot| (!self.is_used(slot)).then(|| *self.next.at(slot));
        self.next.count() == self.items.count() && is_free_list(self.free, self.count(), &next)
    }

    fn is_indexed_by(&self, index: &KeyIndex<'_>) -> bool {
        self.is_sound() && index.holds_exactly(self.count(), &|slot| self.is_used(slot))
    }
}

impl Symbols<'_> {
    fn is_sound(&self) -> bool {
        let symbols = &self.symbols;
        // Only the empty name could be listed twice without the starts showing it.
        let follow = |(start, empties): (u32, u32), &symbol: &u32| {
            let found = symbols
                .get(symbol as usize)
                .filter(|found| symbols.is_used(symbol) && found.start == start)?;
            let short = found.len as usize <= crate::world::LONGEST_NAME;
            short.then(|| (start + found.len, empties + u32::from(found.len == 0)))
        };
        symbols.is_indexed_by(&self.index)
            && self
                .order
                .iter()
                .try_fold((0, 0), follow)
                .is_some_and(|(end, empties)| end == self.bytes.count() && empties <= 1)
            && self.order.len()
                == (0..symbols.count()).filter(|&symbol| symbols.is_used(symbol)).count()
    }
}

impl<T: Pod> Components<'_, T> {
    /// For a host's [`LiveState::is_sound`](crate::LiveState::is_sound).
    pub fn is_sound(&self) -> bool {
        let placed = |(place, &owner): (u32, &u64)| {
            self.places.get(unpack_key(owner).0 as usize) == Some(&place)
        };
        self.owners.count() == self.items.count() && (0..).zip(self.owners.iter()).all(placed)
    }
}
