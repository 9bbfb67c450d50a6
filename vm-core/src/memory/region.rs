#![allow(unsafe_code)]

/// Bytes that the interpreter reaches through raw pointers, and everything else through slices.
///
/// A slice lives only while the region is borrowed, and so never while instructions run.
pub(crate) struct Region {
    base: *mut u8,
    len: usize,
}

impl Region {
    pub fn new(bytes: &'static mut [u8]) -> Self {
        Self { len: bytes.len(), base: bytes.as_mut_ptr() }
    }

    pub fn len(&self) -> u32 {
        self.len as u32
    }

    #[inline(always)]
    pub fn pointer(&self, offset: u32) -> *mut u8 {
        self.base.wrapping_add(offset as usize)
    }

    #[inline(always)]
    pub fn offset(&self, pointer: *mut u8) -> u32 {
        pointer.addr().wrapping_sub(self.base.addr()) as u32
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the region owns these bytes, and `&self` keeps writers away.
        unsafe { core::slice::from_raw_parts(self.base, self.len) }
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the region owns these bytes, and `&mut self` keeps everyone else away.
        unsafe { core::slice::from_raw_parts_mut(self.base, self.len) }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn slice(&self, offset: u32, len: u32) -> &[u8] {
        &self.bytes()[offset as usize..][..len as usize]
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn slice_mut(&mut self, offset: u32, len: u32) -> &mut [u8] {
        &mut self.bytes_mut()[offset as usize..][..len as usize]
    }

    /// The 8-byte value at `offset`, or 0 outside the region.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn value(&self, offset: u32) -> u64 {
        let bytes = self.bytes().get(offset as usize..).and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn set_value(&mut self, offset: u32, value: u64) {
        self.slice_mut(offset, 8).copy_from_slice(&value.to_le_bytes());
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn copy_within(&mut self, from: u32, to: u32, len: u32) {
        self.bytes_mut().copy_within(from as usize..(from + len) as usize, to as usize);
    }
}

/// Copies a frame or a list of arguments: a few whole words, for which calling `memcpy` costs more
/// than the copy.
///
/// # Safety
/// `len` is a multiple of 4, and the ranges are valid, 4-aligned and apart.
#[inline(always)]
pub(crate) unsafe fn copy_words(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: every chunk lies in the first `len` bytes.
    unsafe {
        let chunk = |at: usize, words: usize| {
            from.add(at).cast::<u32>().copy_to_nonoverlapping(to.add(at).cast(), words)
        };
        // Wider loads would stall on registers that have only just been written.
        let pair = |at: usize| {
            to.add(at).cast::<u64>().write_unaligned(from.add(at).cast::<u64>().read_unaligned())
        };
        match len {
            _ if cfg!(target_os = "none") || len > 64 => chunk(0, len / 4),
            33.. => (chunk(0, 8), chunk(len - 32, 8)).0,
            17.. => (pair(0), pair(8), pair(len - 16), pair(len - 8)).0,
            8.. => (pair(0), pair(len - 8)).0,
            4.. => chunk(0, 1),
            _ => {}
        }
    }
}
