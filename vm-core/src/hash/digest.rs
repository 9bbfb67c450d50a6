//! Hashes values in a form that is the same on every target, part by part.

use xxhash_rust::xxh64::Xxh64;

use crate::NodeRef;
use crate::types::TypeKind;

/// What a [`StatePart`] is about, in the order that they are hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PartKind {
    /// That an instance exists, and whether it runs.
    Instance,
    /// A field, with the slices that no earlier part reaches.
    Field,
    /// A sleeping coroutine, named by its method.
    Coroutine,
    /// The clocks that coroutines wait on.
    Clock,
    /// The connections to one signal. A host's signal has no name here.
    Connections,
    /// What the host named with [`StateVisitor::part`](crate::StateVisitor::part).
    Host,
}

/// A piece of the state and its own hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatePart<'a> {
    pub kind: PartKind,
    /// Nil if it belongs to no node.
    pub node: NodeRef,
    /// The full name of the instance's script, or empty.
    pub script: &'a str,
    pub name: &'a str,
    pub hash: u64,
}

pub(crate) struct Digest<'a> {
    part: Xxh64,
    whole: Xxh64,
    each: &'a mut dyn FnMut(StatePart<'_>),
}

impl<'a> Digest<'a> {
    pub fn new(each: &'a mut dyn FnMut(StatePart<'_>)) -> Self {
        Self { part: Xxh64::new(0), whole: Xxh64::new(0), each }
    }

    pub fn finish(&self) -> u64 {
        self.whole.digest()
    }

    pub fn end_part(&mut self, kind: PartKind, node: NodeRef, script: &str, name: &str) {
        let hash = self.part.digest();
        self.part.reset(0);
        // So that naming an empty part, as one host may and another not, changes nothing.
        if hash != const { xxhash_rust::const_xxh64::xxh64(&[], 0) } {
            self.whole.update(&hash.to_le_bytes());
        }
        (self.each)(StatePart { kind, node, script, name, hash });
    }

    pub fn words(&mut self, words: &[u32]) {
        words.iter().for_each(|word| self.part.update(&word.to_le_bytes()));
    }

    pub fn long(&mut self, value: u64) {
        self.part.update(&value.to_le_bytes());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.long(bytes.len() as u64);
        self.part.update(bytes);
    }

    /// A value that holds nothing on the heap, laid out as in a field.
    pub fn plain(&mut self, kind: TypeKind, bytes: &[u8]) {
        let mut canonical = [0; TypeKind::Transform3D.size()];
        let canonical = &mut canonical[..bytes.len()];
        canonical.copy_from_slice(bytes);
        kind.make_canonical(canonical);
        self.part.update(canonical);
    }
}
