//! Tags on nodes.

use bytemuck::{Pod, Zeroable};

use super::pool::Pool;
use super::{LONGEST_NAME, World, WorldHost};
use crate::bind::Binding;
use crate::declare;
use crate::memory::{Block, KeyIndex, Lists, NONE, pack_key, some, unpack_key};
use crate::{NodeRef, Reason, Refusal, Registry};

/// A node's tag. `A.B` makes an entry for `A` too.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Tag {
    /// How many of the node's tags are this one, or begin with it.
    pub uses: u32,
    /// 1 if it was added under exactly this name.
    pub exact: u32,
}

pub(crate) struct Tags<'m> {
    pub entries: Pool<'m, Tag>,
    /// By `pack_key(node slot, symbol)`.
    pub index: KeyIndex<'m>,
    /// Their heads are `Node::tags` and `Symbol::tagged`.
    pub of_node: Lists<'m>,
    pub of_symbol: Lists<'m>,
}

impl<'m> Tags<'m> {
    pub fn new(block: &mut Block<'m>, count: u32) -> Self {
        let (entries, index) = (Pool::new(block, count), KeyIndex::new(block, count));
        Self {
            entries,
            index,
            of_node: Lists::new(block, count),
            of_symbol: Lists::new(block, count),
        }
    }
}

/// Whether it is runs of letters, digits and `_`, joined by single dots.
pub fn is_tag(text: &str) -> bool {
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut runs = text.as_bytes().split(|&byte| byte == b'.');
    text.len() <= LONGEST_NAME && runs.all(|run| !run.is_empty() && run.iter().all(plain))
}

/// `A`, then `A.B`, and so on to the whole.
fn prefixes(tag: &str) -> impl Iterator<Item = &str> {
    let ends =
        (1..tag.len() + 1).filter(|&end| tag.as_bytes().get(end).is_none_or(|&byte| byte == b'.'));
    ends.filter_map(|end| tag.get(..end))
}

impl World<'_> {
    fn tag_entry(&self, slot: u32, tag: &str) -> Option<u32> {
        self.tags.index.find(pack_key(slot, self.symbols.find(tag)?)).next()
    }

    /// True also if the node has a tag that begins with `tag` and a dot.
    pub fn has_tag(&self, node: NodeRef, tag: &str) -> bool {
        self.slot(node).and_then(|slot| self.tag_entry(slot, tag)).is_some()
    }

    /// The live nodes with a tag, in the order they got it.
    pub fn tagged(&self, tag: &str) -> impl Iterator<Item = NodeRef> + use<'_> {
        let head =
            self.symbols.find(tag).map_or(NONE, |symbol| self.symbols.symbols.at(symbol).tagged);
        let (mut next, tags) = (some(head), &self.tags);
        let (lists, index, nodes) = (&tags.of_symbol, &tags.index, &self.nodes);
        core::iter::from_fn(move || {
            let slot = unpack_key(index.key(next?)).0;
            next = some(lists.after(head, next?));
            Some(NodeRef(pack_key(slot, nodes.at(slot).generation)))
        })
    }

    /// False if the tag is malformed.
    ///
    /// # Errors
    /// If the node is not alive, or a capacity is full.
    pub fn add_tag(&mut self, node: NodeRef, tag: &str) -> Result<bool, Refusal> {
        let slot = self.live_slot(node)?;
        let known =
            self.tag_entry(slot, tag).is_some_and(|entry| self.tags.entries.at(entry).exact != 0);
        if known || !is_tag(tag) {
            return Ok(known);
        }
        for (done, prefix) in prefixes(tag).enumerate() {
            let entry =
                self.tag_entry(slot, prefix).map_or_else(|| self.new_tag_entry(slot, prefix), Ok);
            let entry = entry.inspect_err(|_| self.release_prefixes(slot, tag, done))?;
            let entry = self.tags.entries.at_mut(entry);
            entry.uses = entry.uses.wrapping_add(1);
            entry.exact |= u32::from(prefix.len() == tag.len());
        }
        Ok(true)
    }

    fn new_tag_entry(&mut self, slot: u32, tag: &str) -> Result<u32, Refusal> {
        let symbol = self.symbols.hold(tag)?;
        let entry = self
            .tags
            .entries
            .take(&Reason::Full("tags"))
            .inspect_err(|_| self.symbols.release(symbol))?;
        *self.tags.entries.at_mut(entry) = Tag::zeroed();
        self.tags.index.insert(pack_key(slot, symbol), entry);
        self.tags.of_node.push(&mut self.nodes.at_mut(slot).tags, entry);
        self.tags.of_symbol.push(&mut self.symbols.symbols.at_mut(symbol).tagged, entry);
        Ok(entry)
    }

    /// False unless the node has exactly that tag.
    pub fn remove_tag(&mut self, node: NodeRef, tag: &str) -> bool {
        let slot = self.slot(node).unwrap_or(NONE);
        let entry = self.tag_entry(slot, tag);
        let had = entry
            .is_some_and(|entry| core::mem::take(&mut self.tags.entries.at_mut(entry).exact) != 0);
        self.release_prefixes(slot, tag, if had { usize::MAX } else { 0 });
        had
    }

    fn release_prefixes(&mut self, slot: u32, tag: &str, count: usize) {
        for prefix in prefixes(tag).take(count) {
            let Some(entry) = self.tag_entry(slot, prefix) else { continue };
            let uses = &mut self.tags.entries.at_mut(entry).uses;
            *uses = uses.saturating_sub(1);
            if *uses == 0 {
                self.drop_tag_entry(entry);
            }
        }
    }

    pub(super) fn drop_tag_entry(&mut self, entry: u32) {
        let (slot, symbol) = unpack_key(self.tags.index.key(entry));
        self.tags.index.remove(entry);
        self.tags.of_node.remove(&mut self.nodes.at_mut(slot).tags, entry);
        self.tags.of_symbol.remove(&mut self.symbols.symbols.at_mut(symbol).tagged, entry);
        self.tags.entries.give_back(entry);
        self.symbols.release(symbol);
    }
}

pub fn bind<'m, H: WorldHost<'m>>(registry: &mut Registry<'_, H>) {
    declare!(registry.nodes(), [
Binding::func("HasTag", |host: &mut H, node: NodeRef, tag: &str| {
            host.world().with(node).map(|world| world.has_tag(node, tag))
        })
        .params(&["tag"])
        .doc("Whether it has the tag. A node tagged Enemy.Boss also has Enemy."),
Binding::func("AddTag", |host: &mut H, node: NodeRef, tag: &str| host.world().add_tag(node, tag))
        .params(&["tag"])
        .doc(
            "Adds a tag: letters, digits and _, in parts joined by dots. False if it is malformed.",
        ),
Binding::func("RemoveTag", |host: &mut H, node: NodeRef, tag: &str| {
            host.world().with(node).map(|world| world.remove_tag(node, tag))
        })
        .params(&["tag"])
        .doc("Removes exactly that tag, and says whether it was there."),
]);
}
