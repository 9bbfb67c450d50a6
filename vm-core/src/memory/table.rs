use core::ops::{Deref, DerefMut};

use bytemuck::Pod;

/// Cuts a lent block into tables.
///
/// It counts what is asked of it even past its end, so the same code that lays memory out also
/// measures it: run that on an empty block and read [`needed`](Self::needed).
pub struct Block<'m> {
    rest: &'m mut [u8],
    needed: u64,
}

/// Every table starts at a multiple of this, so sizes are equal on all targets.
const ALIGN: usize = 8;

impl<'m> Block<'m> {
    pub fn new(bytes: &'m mut [u8]) -> Self {
        let skip = bytes.as_ptr().addr().wrapping_neg() % ALIGN;
        Self { rest: bytes.get_mut(skip..).unwrap_or_default(), needed: ALIGN as u64 - 1 }
    }

    /// Bytes that a block at any address needs for all that was asked so far.
    pub fn needed(&self) -> u64 {
        self.needed
    }

    /// `size` bytes at a multiple of 8; none, if the block has run out.
    #[inline(never)]
    pub fn bytes(&mut self, size: u64) -> &'m mut [u8] {
        let size = size.next_multiple_of(ALIGN as u64);
        self.needed += size;
        usize::try_from(size)
            .ok()
            .and_then(|size| self.rest.split_off_mut(..size))
            .unwrap_or_default()
    }

    /// An empty table; one without room, if the block has run out.
    #[allow(
        unsafe_code,
        reason = "a checked cast for each table takes half a kilobyte of firmware"
    )]
    pub fn table<T: Pod>(&mut self, capacity: u32) -> Table<'m, T> {
        const { assert!(align_of::<T>() <= ALIGN) };
        let (start, capacity) = self.items(capacity, size_of::<T>() as u32);
        // SAFETY: that many items are aligned and lent for `'m`, and any bytes are a `Pod`.
        Table { items: unsafe { core::slice::from_raw_parts_mut(start.cast(), capacity) }, len: 0 }
    }

    #[inline(never)]
    fn items(&mut self, count: u32, size: u32) -> (*mut u8, usize) {
        match self.bytes(u64::from(count) * u64::from(size)) {
            [] => (core::ptr::without_provenance_mut(ALIGN), 0),
            bytes => (bytes.as_mut_ptr(), count as usize),
        }
    }
}

/// A vector of fixed capacity. It derefs to the items in use, and is indexed by `u32`.
pub struct Table<'m, T> {
    items: &'m mut [T],
    len: usize,
}

impl<T: Pod> Table<'_, T> {
    pub fn capacity(&self) -> u32 {
        self.items.len() as u32
    }

    pub fn count(&self) -> u32 {
        self.len as u32
    }

    pub fn is_full(&self) -> bool {
        self.len == self.items.len()
    }

    /// The new item's index, or `None` when full.
    #[inline]
    pub fn push(&mut self, item: T) -> Option<u32> {
        *self.items.get_mut(self.len)? = item;
        self.len += 1;
        Some(self.len as u32 - 1)
    }

    /// Fills up to and including `index`, or as far as there is room.
    pub fn reach(&mut self, index: u32, filler: T) {
        while self.count() <= index && self.push(filler).is_some() {}
    }

    /// Sets how many items are in use, at most the capacity. Those gained hold whatever was there.
    pub fn set_count(&mut self, count: u32) {
        self.len = self.items.len().min(count as usize);
    }

    /// Starts fetching an item, so that it arrives even if a branch before its use is mispredicted.
    #[inline(always)]
    pub(crate) fn prefetch(&self, _index: u32) {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
        #[allow(unsafe_code)]
        // SAFETY: a prefetch of any address does nothing that can be seen.
        unsafe {
            use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(self.items.as_ptr().wrapping_add(_index as usize).cast());
        }
    }

    /// Keeps the order.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        let mut kept = 0;
        for index in 0..self.len {
            if keep(&mut self.items[index]) {
                self.items[kept] = self.items[index];
                kept += 1;
            }
        }
        self.len = kept;
    }

    /// # Panics
    /// If the item is not in use.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn at(&self, index: u32) -> &T {
        &self[index as usize]
    }

    /// # Panics
    /// If the item is not in use.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn at_mut(&mut self, index: u32) -> &mut T {
        &mut self[index as usize]
    }
}

#[allow(unsafe_code, reason = "saves a second bounds check on every access")]
impl<T> Deref for Table<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: no method lets `len` pass the capacity.
        unsafe { self.items.get_unchecked(..self.len) }
    }
}

#[allow(unsafe_code, reason = "saves a second bounds check on every access")]
impl<T> DerefMut for Table<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: no method lets `len` pass the capacity.
        unsafe { self.items.get_unchecked_mut(..self.len) }
    }
}
