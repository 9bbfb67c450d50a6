//! Matches a bundle's imports with the host's bindings, by name and signature.
#![allow(unsafe_code)]

use core::cmp::Ordering;

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh64::xxh64;

use super::Thunk;
use crate::bind::Shape;
use crate::bundle::{Bundle, Effect, Import, ImportKind, partition_point};
use crate::fault::{Code, Fail};

/// A pointer-sized value in 8 bytes, so that the block is the same size on every target.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Wide<T>(T, [u32; 2 - size_of::<usize>() / 4]);

impl<T: Copy> Wide<T> {
    #[inline(always)]
    pub fn new(value: T) -> Self {
        const { assert!(size_of::<Self>() == 8) };
        Self(value, [0; _])
    }

    /// Leaves the padding as it is.
    #[inline(always)]
    pub fn set(&mut self, value: T) {
        self.0 = value;
    }

    #[inline(always)]
    pub fn get(self) -> T {
        self.0
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Link {
    pub thunk: Wide<Option<Thunk>>,
    /// What the host gave with a dynamic binding.
    pub data: u32,
    pub args: u16,
    pub result: u16,
}

// SAFETY: it has no padding. Stale bytes are never called: linking writes every link in use.
unsafe impl Zeroable for Link {}
unsafe impl Pod for Link {}

/// A binding, as linking sees it.
#[derive(Clone, Copy)]
pub(crate) struct Offer {
    pub thunk: Thunk,
    pub shape: Shape,
}

impl Offer {
    /// Constants and enums are compiled into bundles. Linking them only checks that they still agree.
    pub const fn agreeing(signature: u32) -> Self {
        let shape = Shape { signature, args: 0, result: 0, effect: Effect::Pure };
        Self { thunk: |_, _, _, _| Ok(()), shape }
    }
}

/// What a table's row is known by, from an [`ImportKind`] and a [`name_id`](crate::types::name_id).
pub(crate) const fn import_id(kind: u32, name: u32) -> u32 {
    name.wrapping_add(kind)
}

/// Takes the host's declarations one by one.
pub(crate) struct Linker<'a> {
    pub bundle: Bundle<'a>,
    /// One for each import, all empty at first.
    pub links: &'a mut [Link],
}

/// The `data` of an empty link whose import has a binding of its name, but not of its shape.
const DIFFERS: u32 = 1;

impl Linker<'_> {
    /// A later offer for an import replaces an earlier one.
    #[inline(never)]
    pub fn offer(&mut self, kind: ImportKind, owner: &str, name: &str, offer: &Offer, data: u32) {
        let bundle = &self.bundle;
        let order = |index| {
            let import = bundle.get::<Import>(index);
            let found =
                (bundle.name_bytes(import.owner), bundle.name_bytes(import.name), import.kind);
            found.cmp(&(owner.as_bytes(), name.as_bytes(), kind as u32))
        };
        let index =
            partition_point(self.links.len() as u32, &|index| order(index) == Ordering::Less);
        if order(index) == Ordering::Equal {
            self.accept(index, offer, data);
        }
    }

    /// Offers what `find` gives for each [`import_id`] of `owner`'s. Its `callables` count as functions.
    #[inline(never)]
    pub fn offer_table(
        &mut self,
        (owner, callables): (&str, ImportKind),
        find: &dyn Fn(u32) -> Option<Offer>,
    ) {
        let bundle = self.bundle;
        for (index, import) in bundle.all::<Import>() {
            if bundle.name_bytes(import.owner) == owner.as_bytes() {
                let kind = match import.kind {
                    kind if kind == callables as u32 => ImportKind::Function as u32,
                    kind if kind == ImportKind::Function as u32 => continue,
                    kind => kind,
                };
                let name = xxh64(bundle.name_bytes(import.name), 0) as u32;
                if let Some(offer) = find(import_id(kind, name)) {
                    self.accept(index, &offer, 0);
                }
            }
        }
    }

    fn accept(&mut self, index: u32, &Offer { thunk, shape }: &Offer, data: u32) {
        let Some(link) = self.links.get_mut(index as usize) else { return };
        let import = self.bundle.get::<Import>(index);
        let (args, result) = (shape.args, shape.result.into());
        let sized = import.args >= args.into() && import.result >= shape.result.into();
        // The compiler assumed no more than the import's effect.
        let fits = sized && import.effect >= shape.effect as u32;
        *link = if import.signature == shape.signature && fits {
            Link { thunk: Wide::new(Some(thunk)), data, args, result }
        } else {
            Link { data: DIFFERS, ..Link::zeroed() }
        };
    }

    pub fn finish(self) -> Result<(), Fail> {
        let empty = (0..).zip(self.links.iter()).find(|(_, link)| link.thunk.get().is_none());
        let Some((index, link)) = empty else {
            return Ok(());
        };
        let import = self.bundle.get::<Import>(index);
        let (owner, name) = (self.bundle.name(import.owner), self.bundle.name(import.name));
        let dot = if name.is_empty() { "" } else { "." };
        let why = match link.data {
            DIFFERS => " differs from the one that the bundle was built for",
            _ => " is missing from this host",
        };
        Err(Fail::joined(Code::Unresolved, &["binding ", owner, dot, name, why]))
    }
}
