//! Names for nodes that last from one run to the next.
//!
//! A scene's node is named by its id; a copy of a prefab by its number in the save; a node inside a
//! copy by the copy and its id in the prefab; and any other by its parent and its name.

use crate::memory::{Block, KeyIndex, NONE, Table, unpack_key};
use crate::world::tree::Node;
use crate::world::{World, key_of};
use crate::{NodeRef, Reason, Refusal};

/// The address of something that `key` names inside what `outer` does.
pub(super) fn inside(outer: u64, key: u64) -> u64 {
    key_of([outer, key].map(u64::to_le_bytes).as_flattened())
}

/// The nodes of one save or load, in the order they were added. Empty of meaning between them.
pub(super) struct Addresses<'m> {
    nodes: Table<'m, u64>,
    index: KeyIndex<'m>,
    /// By node slot, the place in `nodes`.
    places: Table<'m, u32>,
}

impl<'m> Addresses<'m> {
    /// A load lists the nodes that it destroys, as well as those that take their slots.
    pub fn new(block: &mut Block<'m>, nodes: u32) -> Self {
        let listed = nodes.saturating_mul(2);
        Self {
            nodes: block.table(listed),
            index: KeyIndex::new(block, listed),
            places: block.table(nodes),
        }
    }

    /// Starts again, with every live node.
    pub fn list(&mut self, world: &World<'_>) -> Result<(), Refusal> {
        (0..self.nodes.count()).for_each(|place| self.index.remove(place));
        self.nodes.set_count(0);
        world.children(NodeRef::NIL).try_for_each(|root| self.add_tree(world, root, None))
    }

    /// Adds a node and all under it, parents first. A load gives a copy the `address` that it had.
    pub fn add_tree(
        &mut self,
        world: &World<'_>,
        root: NodeRef,
        mut address: Option<u64>,
    ) -> Result<(), Refusal> {
        let (mut next, first) = (Some(root), self.nodes.count());
        while let Some(node) = next {
            let address = address.take().unwrap_or_else(|| self.make(world, node));
            let (slot, full) = (unpack_key(node.0).0, &Reason::Full("nodes"));
            self.places.reach(slot, NONE);
            let place = self.places.get_mut(slot as usize).ok_or(full)?;
            *place = self.nodes.push(node.0).ok_or(full)?;
            self.index.insert(address, *place);
            let is_under_root = |node: &NodeRef| {
                self.place(world.parent(*node)).is_some_and(|place| place >= first)
            };
            next = world.node_after(node).filter(is_under_root);
        }
        Ok(())
    }

    fn make(&self, world: &World<'_>, node: NodeRef) -> u64 {
        let slot = unpack_key(node.0).0;
        let record = world.nodes.at(slot);
        if record.is(Node::SPAWNED) {
            inside(0, self.nodes.count().into())
        } else if record.id == 0 {
            inside(self.of(world.parent(node)), key_of(world.name(node).as_bytes()))
        } else if record.is(Node::FROM_SCENE) {
            record.id
        } else {
            let copy = world.lineage(slot).find(|&slot| world.nodes.at(slot).is(Node::SPAWNED));
            inside(self.of(world.node_at(copy.unwrap_or(NONE))), record.id)
        }
    }

    fn place(&self, node: NodeRef) -> Option<u32> {
        let place = *self.places.get(unpack_key(node.0).0 as usize)?;
        (self.nodes.get(place as usize) == Some(&node.0)).then_some(place)
    }

    /// 0 for a node that is not listed.
    pub fn of(&self, node: NodeRef) -> u64 {
        self.place(node).map_or(0, |place| self.index.key(place))
    }

    /// Nil for an address that is not listed.
    pub fn find(&self, address: u64) -> NodeRef {
        self.index.find(address).next().and_then(|place| self.node(place)).unwrap_or(NodeRef::NIL)
    }

    pub fn node(&self, place: u32) -> Option<NodeRef> {
        self.nodes.get(place as usize).copied().map(NodeRef)
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeRef> {
        self.nodes.iter().copied().map(NodeRef)
    }
}
