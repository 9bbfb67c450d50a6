//! Matches a bundle's imports with the host's bindings, by name and signature.
#![allow(unsafe_code)]

use core::cmp::Ordering;

use bytemuck::{Pod, Zeroable};

use super::Machine;
use crate::bind::Shape;
use crate::bundle::{Bundle, Import, ImportKind, partition_point};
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

/// Runs a binding on the arguments at the first pointer, writing its result at the second. False
/// means that it trapped.
///
/// The pointers are into the stack, with the sizes that the link gives; `Machine::host` is of the
/// type that the binding was registered for.
pub(crate) type Thunk = unsafe fn(&mut Machine, *mut u8, *mut u8, &Link) -> bool;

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

impl Machine {
    /// False if it trapped.
    ///
    /// # Safety
    /// The import and the registers are those of a `CallHost`.
    #[inline(always)]
    pub(crate) unsafe fn call_binding(&mut self, import: u32, args: *mut u8, dst: *mut u8) -> bool {
        // SAFETY: the import exists and has registers of its sizes (V8); linking gave it a thunk that
        // needs no more. Links do not change while scripts run.
        unsafe {
            let link = &*self.links.as_ptr().add(import as usize);
            link.thunk.get().unwrap_unchecked()(self, args, dst, link)
        }
    }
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
    pub fn offer(
        &mut self,
        kind: ImportKind,
        owner: &str,
        name: &str,
        shape: &Shape,
        thunk: Thunk,
        data: u32,
    ) {
        let bundle = &self.bundle;
        let order = |index| {
            let import = bundle.get::<Import>(index);
            let found =
                (bundle.name_bytes(import.owner), bundle.name_bytes(import.name), import.kind);
            found.cmp(&(owner.as_bytes(), name.as_bytes(), kind as u32))
        };
        let index =
            partition_point(self.links.len() as u32, &|index| order(index) == Ordering::Less);
        let Some(link) =
            self.links.get_mut(index as usize).filter(|_| order(index) == Ordering::Equal)
        else {
            return;
        };
        let import = bundle.get::<Import>(index);
        let called = !matches!(kind, ImportKind::Constant | ImportKind::Enum);
        let sized = import.args >= shape.args.into() && import.result >= shape.result.into();
        // The compiler assumed no more than the import's effect.
        if import.signature == shape.signature
            && (!called || sized && import.effect >= shape.effect as u32)
        {
            *link = Link {
                thunk: Wide::new(Some(thunk)),
                data,
                args: shape.args,
                result: shape.result,
            };
        } else {
            *link = Link { data: DIFFERS, ..Link::zeroed() };
        }
    }

    pub fn finish(self) -> Result<(), Fail> {
        let empty = (0..).zip(self.links.iter()).find(|(_, link)| link.thunk.get().is_none());
        let Some((index, link)) = empty else {
            return Ok(());
        };
        let import = self.bundle.get::<Import>(index);
        let (owner, name) = (self.bundle.name(import.owner), self.bundle.name(import.name));
        let fail = Fail::coded(Code::Unresolved, "binding ").text(owner).text(if name.is_empty() {
            ""
        } else {
            "."
        });
        Err(fail.text(name).text(match link.data {
            DIFFERS => " differs from the one that the bundle was built for",
            _ => " is missing from this host",
        }))
    }
}
