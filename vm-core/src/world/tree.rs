//! The nodes: their hierarchy, their names, and how they begin and end.

use bytemuck::{Pod, Zeroable};

use super::math::NO_ROTATION;
use super::numbers::{Family, NUMBERS};
use super::{LONGEST_NAME, World};
use crate::memory::{NONE, next_generation, pack_key, some, unpack_key};
use crate::{NodeRef, Reason, Refusal, Transform2D, Transform3D, Vec2, Vec3, num};

/// What `Position` and its like need, kept apart so that it stays in cache.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pose {
    /// The node's generation while it is alive and 2D; else `NONE`.
    pub generation: u32,
    pub transform: Transform2D,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Node {
    /// The key of its id in the scene or prefab that it came from, or 0.
    pub id: u64,
    /// The key of the prefab whose root it is a copy of, or 0.
    pub prefab: u64,
    pub generation: u32,
    pub flags: u32,
    /// Its parent's slot (`NONE` at the top), and its name without the number.
    pub family: Family,
    /// The number that ends its name, or 0.
    pub number: u32,
    /// Heads of the lists of its children, and of its tags.
    pub children: u32,
    pub tags: u32,
    /// The mask that its scene file gave.
    pub layers: u32,
}

impl Node {
    pub const ALIVE: u32 = 1;
    pub const ENABLED: u32 = 2;
    /// It is in `World::by_id`: the scene made it.
    pub const FROM_SCENE: u32 = 4;
    /// The root of a copy that was made while the game ran.
    pub const SPAWNED: u32 = 8;
    /// It is in the list of nodes whose scripts wait for the next ready pass.
    pub const DORMANT: u32 = 16;
    /// Saved games keep its transform and its enabled flag.
    pub const PERSIST: u32 = 32;

    pub fn is(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

/// Which kind of transform a node has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Flat,
    Solid,
}

/// Room for the longest name, an underscore and a number.
pub type NodeName = heapless::String<{ LONGEST_NAME + 11 }, u16>;

/// The name before an ending such as `_12`, and the digits.
fn split_digits(name: &str) -> Option<(&str, &[u8])> {
    let start = name.bytes().rposition(|byte| !byte.is_ascii_digit())?;
    let (base, ending) = name.split_at_checked(start)?;
    Some((base, ending.as_bytes().strip_prefix(b"_").filter(|digits| !digits.is_empty())?))
}

/// `Enemy_2` is `Enemy` and 2. A name that numbering would never make, such as `Enemy_02`, stays whole.
fn split_number(name: &str) -> (&str, u32) {
    let plain = split_digits(name).filter(|(_, digits)| digits.len() <= 9 && digits[0] != b'0');
    let number = |digits: &[u8]| digits.iter().fold(0, |n, digit| n * 10 + u32::from(digit - b'0'));
    let split = plain.map(|(base, digits)| (base, number(digits)));
    split.filter(|(_, number)| NUMBERS.contains(number)).unwrap_or((name, 0))
}

pub(super) const DEAD_NODE: Refusal = &Reason::Dead("node reference is nil or destroyed");

impl World<'_> {
    /// The slot of a live node.
    #[inline]
    pub(crate) fn slot(&self, node: NodeRef) -> Option<u32> {
        let (slot, generation) = unpack_key(node.0);
        let found = self.nodes.get(slot as usize)?;
        (found.generation == generation && found.is(Node::ALIVE)).then_some(slot)
    }

    pub(crate) fn live_slot(&self, node: NodeRef) -> Result<u32, Refusal> {
        self.slot(node).ok_or(DEAD_NODE)
    }

    /// Nil for `NONE`, and for a node that is destroyed.
    pub(crate) fn node_at(&self, slot: u32) -> NodeRef {
        let alive = self.nodes.get(slot as usize).filter(|node| node.is(Node::ALIVE));
        alive.map_or(NodeRef::NIL, |node| NodeRef(pack_key(slot, node.generation)))
    }

    /// `slot`, then its parent, and so on to the top.
    pub(crate) fn lineage(&self, slot: u32) -> impl Iterator<Item = u32> {
        core::iter::successors(some(slot), |&slot| some(self.nodes.at(slot).family.parent))
    }

    fn children_head(&self, parent: u32) -> u32 {
        self.nodes.get(parent as usize).map_or(self.state.top, |node| node.children)
    }

    pub fn is_alive(&self, node: NodeRef) -> bool {
        self.slot(node).is_some()
    }

    /// Nil at the top, and for a node that is not alive.
    pub fn parent(&self, node: NodeRef) -> NodeRef {
        self.node_at(self.slot(node).map_or(NONE, |slot| self.nodes.at(slot).family.parent))
    }

    /// The children of a live node, oldest first, or the top nodes for nil.
    pub fn children(&self, parent: NodeRef) -> impl Iterator<Item = NodeRef> {
        let slot = if parent.is_nil() { Some(NONE) } else { self.slot(parent) };
        let head = slot.map_or(NONE, |slot| self.children_head(slot));
        self.siblings.iter(head).map(|slot| self.node_at(slot))
    }

    /// The live node after `previous` when parents come before their children, or the first for nil.
    pub fn node_after(&self, previous: NodeRef) -> Option<NodeRef> {
        let slot = if previous.is_nil() { NONE } else { self.slot(previous)? };
        let sibling = |slot| {
            let head = self.children_head(self.nodes.at(slot).family.parent);
            some(self.siblings.after(head, slot))
        };
        let next = some(self.children_head(slot)).or_else(|| self.lineage(slot).find_map(sibling));
        next.map(|slot| self.node_at(slot))
    }

    /// Empty for a node that is not alive.
    pub fn name(&self, node: NodeRef) -> NodeName {
        let mut name = NodeName::new();
        if let Some(node) = self.slot(node).map(|slot| self.nodes.at(slot)) {
            _ = name.push_str(self.symbols.text(node.family.base));
            if node.number != 0 {
                _ = name.push_str("_");
                _ = name.push_str(&num::int_text(node.number.into()));
            }
        }
        name
    }

    fn named(&self, family: Family, number: u32) -> Option<u32> {
        let same = |node: &Node| (node.family, node.number) == (family, number);
        self.by_name.find(family.key(number)).find(|&slot| same(self.nodes.at(slot)))
    }

    /// A live child's slot.
    pub(crate) fn child(&self, parent: u32, name: &str) -> Option<u32> {
        let (base, number) = split_number(name);
        let slot = self.named(Family { parent, base: self.symbols.find(base)? }, number);
        slot.filter(|&slot| self.nodes.at(slot).is(Node::ALIVE))
    }

    /// Follows a path such as `Weapon/Gun`, `../Sibling` or `/Level/Player` from a node, or from the
    /// top for nil. Nil if it leads nowhere.
    pub fn find(&self, from: NodeRef, path: &str) -> NodeRef {
        let from_top = from.is_nil() || path.as_bytes().first() == Some(&b'/');
        let mut at = if from_top { Some(NONE) } else { self.slot(from) };
        for part in super::split(path, b'/') {
            at = at.and_then(|slot| match part {
                "" | "." => Some(slot),
                ".." => self.nodes.get(slot as usize).map(|node| node.family.parent),
                _ => self.child(slot, part),
            });
        }
        self.node_at(at.unwrap_or(NONE))
    }

    /// The node's own flag. False for a node that is not alive.
    pub fn is_enabled(&self, node: NodeRef) -> bool {
        self.slot(node).is_some_and(|slot| self.nodes.at(slot).is(Node::ENABLED))
    }

    /// Whether it and all its ancestors are enabled. Only such nodes are drawn, or found by queries.
    pub fn is_active(&self, node: NodeRef) -> bool {
        let enabled = |slot| self.nodes.at(slot).is(Node::ENABLED);
        self.slot(node).is_some_and(|slot| self.lineage(slot).all(enabled))
    }

    pub fn set_enabled(&mut self, node: NodeRef, enabled: bool) -> Result<(), Refusal> {
        let flags = &mut self.nodes.items.at_mut(self.live_slot(node)?).flags;
        *flags = *flags & !Node::ENABLED | if enabled { Node::ENABLED } else { 0 };
        Ok(())
    }

    /// Adds an enabled node as the last child of `parent`, or at the top for nil. If a sibling has the
    /// name, it becomes the first free one of `name_2`, `name_3`, ….
    ///
    /// # Errors
    /// If the parent is destroyed, a 3D node would be under a 2D one, or a capacity is full.
    pub fn add_node(
        &mut self,
        parent: NodeRef,
        name: &str,
        space: Space,
    ) -> Result<NodeRef, Refusal> {
        let above = if parent.is_nil() { Some(NONE) } else { self.slot(parent) };
        let above = above.ok_or(&Reason::Failed("parent node is destroyed"))?;
        if space == Space::Solid && self.transform(parent).is_some() {
            return Err(&Reason::Failed("a 3D node cannot be under a 2D one"));
        }
        if space == Space::Solid && self.solids.items.is_full() {
            return Err(&Reason::Full("nodes_3d"));
        }
        if self.nodes.is_full() {
            self.free_destroyed();
        }
        let (family, number) =
            self.unique_name(above, if name.is_empty() { "Node" } else { name })?;
        let slot = self
            .nodes
            .take(&Reason::Full("nodes"))
            .inspect_err(|_| self.symbols.release(family.base))?;
        let generation = next_generation(self.nodes.at(slot).generation);
        let (flags, children, tags) = (Node::ALIVE | Node::ENABLED, NONE, NONE);
        *self.nodes.at_mut(slot) =
            Node { id: 0, prefab: 0, generation, flags, family, number, children, tags, layers: 1 };
        self.by_name.insert(family.key(number), slot);
        self.numbers.toggle(family, number);
        let head = self.nodes.get_mut(above as usize).map(|node| &mut node.children);
        self.siblings.push(head.unwrap_or(&mut self.state.top), slot);

        let node = NodeRef(pack_key(slot, generation));
        let transform = Transform2D { scale: Vec2::new(1.0, 1.0), ..Transform2D::default() };
        self.poses.reach(slot, Pose::zeroed());
        *self.poses.at_mut(slot) = Pose { generation, transform };
        if space == Space::Solid {
            let (position, scale) = (Vec3::default(), [1.0; 3].into());
            self.poses.at_mut(slot).generation = NONE;
            self.solids.add(node, Transform3D { position, rotation: NO_ROTATION, scale });
        }
        Ok(node)
    }

    /// If a sibling has the name, the node is numbered as a new one would be.
    pub(super) fn rename(&mut self, node: NodeRef, name: &str) -> Result<(), Refusal> {
        let slot = self.live_slot(node)?;
        let old = *self.nodes.at(slot);
        self.by_name.remove(slot);
        self.numbers.toggle(old.family, old.number);
        let new = self
            .unique_name(old.family.parent, name)
            .inspect(|_| self.symbols.release(old.family.base));
        let (family, number) = *new.as_ref().unwrap_or(&(old.family, old.number));
        (self.nodes.at_mut(slot).family, self.nodes.at_mut(slot).number) = (family, number);
        self.by_name.insert(family.key(number), slot);
        self.numbers.toggle(family, number);
        new.map(drop)
    }

    /// Holds the symbol of the family that it gives.
    fn unique_name(&mut self, parent: u32, name: &str) -> Result<(Family, u32), Refusal> {
        let (base, number) = split_number(name);
        let mut family = Family { parent, base: self.symbols.hold(base)? };
        if self.named(family, number).is_none() {
            return Ok((family, number));
        }
        if let Some((base, _)) = split_digits(name).filter(|_| number == 0) {
            self.symbols.release(family.base);
            family.base = self.symbols.hold(base)?;
        }
        Ok((family, self.numbers.first_free(family)))
    }

    /// Ends the first leaf at or under `slot`, and gives it with its parent's slot. Its name stays taken.
    pub(super) fn end_leaf(&mut self, mut slot: u32) -> (NodeRef, u32) {
        while let Some(child) = some(self.nodes.at(slot).children) {
            slot = child;
        }
        let (node, record) = (self.node_at(slot), *self.nodes.at(slot));
        let head = self.nodes.get_mut(record.family.parent as usize).map(|node| &mut node.children);
        self.siblings.remove(head.unwrap_or(&mut self.state.top), slot);
        self.siblings.push(&mut self.state.destroyed, slot);
        if record.is(Node::FROM_SCENE) {
            self.by_id.remove(slot);
        }
        if record.is(Node::DORMANT) {
            self.dormant.remove(&mut self.state.dormant, slot);
        }
        while let Some(tag) = some(self.nodes.at(slot).tags) {
            self.drop_tag_entry(tag);
        }
        self.solids.remove(node);
        self.sprites.remove(node);
        self.nodes.at_mut(slot).flags = 0;
        self.poses.at_mut(slot).generation = NONE;
        (node, record.family.parent)
    }

    /// Gives up the slots and names of the nodes that were destroyed.
    pub(super) fn free_destroyed(&mut self) {
        while let Some(slot) = self.siblings.pop(&mut self.state.destroyed) {
            let Node { family, number, .. } = *self.nodes.at(slot);
            self.by_name.remove(slot);
            self.numbers.toggle(family, number);
            self.symbols.release(family.base);
            self.nodes.give_back(slot);
        }
    }
}
