//! The call stack. It is apart from the registers, where no instruction can write to it.
#![allow(unsafe_code)]

use super::{Machine, Wide};
use crate::memory::{Block, NONE};

/// Where a call returns to. The same size on every target.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct CallRecord {
    pub pc: Wide<*const u8>,
    pub fp: Wide<*mut u8>,
    pub this: Wide<*mut u8>,
    /// How many more calls may nest inside this one. Code runs only while it is not negative, and
    /// each record has less than the one before, so `depth + 2` records are enough.
    pub room: Wide<isize>,
}

pub(crate) struct Calls {
    pub top: *mut CallRecord,
    /// A record that stands for the host.
    base: *mut CallRecord,
    capacity: usize,
    /// Depth that is handed out only as it is needed, so as to measure it.
    pub withheld: u32,
}

impl Calls {
    pub fn new(block: &mut Block<'static>, depth: u32) -> Self {
        let bytes = block.bytes((u64::from(depth) + 2) * size_of::<CallRecord>() as u64);
        let base = bytes.as_mut_ptr().cast();
        Self { top: base, base, capacity: bytes.len() / size_of::<CallRecord>(), withheld: 0 }
    }

    pub fn clear(&mut self, depth: u32) {
        assert!(self.capacity >= 2 && self.capacity - 2 == depth as usize);
        self.top = self.base;
        self.current().room = Wide::new((depth - self.withheld) as isize);
    }

    /// Gives every call in progress `wanted` more room, as far as depth is withheld. Beyond the
    /// language's limit it gives an eighth more, which keeps the time linear.
    #[cfg(feature = "std")]
    pub fn grant(&mut self, wanted: isize) {
        let top = self.index();
        let ample = if top > 256 { top / 8 } else { 0 };
        let more = u32::try_from(wanted).unwrap_or(0).min(self.withheld);
        if more != 0 {
            let more = more.max(ample).min(self.withheld);
            self.withheld -= more;
            for index in 0..=top {
                self.set_index(index);
                let room = &mut self.current().room;
                room.set(room.get() + more as isize);
            }
        }
    }

    /// The index of the innermost record.
    #[inline(always)]
    pub fn index(&self) -> u32 {
        ((self.top.addr() - self.base.addr()) / size_of::<CallRecord>()) as u32
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.index() as usize + 1 >= self.capacity
    }

    #[inline(always)]
    pub fn current(&mut self) -> &mut CallRecord {
        // SAFETY: `top` is always one of the records, and any bytes are a valid record.
        unsafe { &mut *self.top }
    }

    pub fn get(&self, index: u32) -> CallRecord {
        assert!((index as usize) < self.capacity);
        // SAFETY: checked above.
        unsafe { *self.base.add(index as usize) }
    }

    pub fn set_index(&mut self, index: u32) {
        assert!((index as usize) < self.capacity);
        self.top = self.base.wrapping_add(index as usize);
    }

    /// Gives the new record's room.
    ///
    /// # Safety
    /// The stack is not full, as it never is while a function runs.
    #[inline(always)]
    pub unsafe fn push(
        &mut self,
        pc: *const u8,
        fp: *mut u8,
        this: *mut u8,
        inlined: u32,
    ) -> isize {
        let room = self.current().room.get() - 1 - inlined as isize;
        // SAFETY: the caller's promise.
        self.top = unsafe { self.top.add(1) };
        let record = self.current();
        record.pc.set(pc);
        record.fp.set(fp);
        record.this.set(this);
        record.room.set(room);
        room
    }

    /// Replaces every pointer to an instance's fields.
    pub fn for_each_this(
        &mut self,
        current: &mut *mut u8,
        change: &mut dyn FnMut(*mut u8) -> *mut u8,
    ) {
        *current = change(*current);
        let top = self.index();
        for index in 1..=top {
            self.set_index(index);
            self.current().this = Wide::new(change(self.current().this.get()));
        }
    }
}

/// Native code leaves out some records until a fault needs them.
#[cfg(feature = "native")]
impl Calls {
    #[inline(always)]
    pub fn address(&self, index: u32) -> *mut CallRecord {
        assert!((index as usize) < self.capacity);
        self.base.wrapping_add(index as usize)
    }

    /// The innermost `count` records.
    fn innermost(&mut self, count: u32) -> &mut [CallRecord] {
        // SAFETY: `address` checks the first, and the last is `top`.
        unsafe {
            core::slice::from_raw_parts_mut(self.address(self.index() + 1 - count), count as usize)
        }
    }

    /// Adds a record below the innermost `above`. It is good only for a fault's report.
    pub fn insert(&mut self, above: u32, pc: *const u8) {
        let record = CallRecord { pc: Wide::new(pc), ..*self.current() };
        self.set_index(self.index() + 1);
        let records = self.innermost(above + 1);
        records.copy_within(..above as usize, 1);
        records[0] = record;
    }

    /// Takes out the record below the innermost `above`.
    pub fn remove(&mut self, above: u32) {
        self.innermost(above + 1).copy_within(1.., 0);
        self.set_index(self.index() - 1);
    }
}

/// Goes down the frames of script functions, without borrowing the machine between steps.
pub(crate) struct Walk {
    next: Option<(u32, u32)>,
    record: u32,
    entry: u32,
}

impl Walk {
    /// The offset in the code where the frame goes on, and the frame's offset in the stack.
    pub fn next(&mut self, machine: &Machine) -> Option<(u32, u32)> {
        loop {
            let (pc, frame) = self.next.take()?;
            if self.record > 0 {
                let entry = (self.entry != NONE).then(|| machine.entry_at(self.entry));
                self.next = Some(match entry.filter(|entry| entry.record == self.record) {
                    Some(entry) => {
                        self.entry = entry.parent;
                        (entry.pc, entry.fp)
                    }
                    None => {
                        let record = machine.calls.get(self.record);
                        (
                            machine.return_offset(record.pc.get()),
                            machine.stack.offset(record.fp.get()),
                        )
                    }
                });
                self.record -= 1;
            }
            if pc != 0 {
                return Some((pc, frame));
            }
        }
    }
}

impl Machine {
    #[cfg(not(feature = "native"))]
    fn return_offset(&self, pc: *const u8) -> u32 {
        self.offset_of(pc)
    }

    pub(crate) fn walk(&self) -> Walk {
        let innermost = (self.offset_of(self.regs.pc), self.stack.offset(self.regs.fp));
        Walk { next: Some(innermost), record: self.calls.index(), entry: self.entry }
    }

    pub(crate) fn frames(&self) -> impl Iterator<Item = (u32, u32)> + use<'_> {
        let mut walk = self.walk();
        core::iter::from_fn(move || walk.next(self))
    }
}
