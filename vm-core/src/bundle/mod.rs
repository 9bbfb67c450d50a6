//! The bundle: one little-endian file that runs in place, at any address.
//!
//! [`Bundle::parse`] checks the frame and checksum. After that every accessor is total: an index out
//! of range reads as empty. Code is checked by the verifier before it runs.

mod records;
mod resume;
mod verify;

use core::ops::Range;

use xxhash_rust::xxh64::xxh64;

pub use records::*;

use crate::isa::{FINGERPRINT, Instr, Prologue};

pub const MAGIC: [u8; 4] = *b"\x7fAEB";
/// The format's version. It covers the instruction set too.
pub const VERSION: u16 = 1;

/// The parts of a bundle, in the order that they lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// Names and string constants.
    Text,
    Code,
    /// One bit for each 16-bit word of code, lowest first, set where an instruction begins.
    Starts,
    Lists,
    /// The default values of scripts' fields.
    Data,
    Functions,
    Imports,
    Types,
    Members,
    Hints,
    Scripts,
    Signals,
    Roots,
    Yields,
    /// Scenes, prefabs and data, which the VM leaves to the host. Empty for a lone file.
    Assets,
    Lines,
    Inlines,
}

pub const SECTION_COUNT: usize = Section::Inlines as usize + 1;

/// Magic, version, the instruction set's fingerprint, checksum; then the largest record and each section's end.
const CHECKED_FROM: usize = 16;
const HEADER_SIZE: usize = CHECKED_FROM + 4 + 4 * SECTION_COUNT;

/// Why bytes are not a bundle that this VM can run (AES6100).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BundleError {
    NotABundle,
    /// Another version of the compiler built it.
    Version(u16),
    Checksum,
    /// What is wrong, and the index or code offset where.
    Malformed(&'static str, u32),
}

impl core::fmt::Display for BundleError {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str(crate::Fail::from(*self).message())
    }
}

impl core::error::Error for BundleError {}

/// A bundle's contents before they are framed, or after they are taken apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct Parts<'a> {
    pub sections: [&'a [u8]; SECTION_COUNT],
    /// The most bytes that any script's fields, or any slice element, take.
    pub largest_record: u32,
}

impl Parts<'_> {
    /// Bytes of the bundle. The format's limit is `u32::MAX`.
    pub fn size(&self) -> usize {
        HEADER_SIZE + self.sections.iter().map(|section| section.len()).sum::<usize>()
    }

    /// # Panics
    /// Unless `out` is [`size`](Self::size) bytes long.
    pub fn write(&self, out: &mut [u8]) {
        let mut end = HEADER_SIZE;
        out[CHECKED_FROM..][..4].copy_from_slice(&self.largest_record.to_le_bytes());
        for (index, section) in self.sections.iter().enumerate() {
            out[end..][..section.len()].copy_from_slice(section);
            end += section.len();
            out[CHECKED_FROM + 4 + 4 * index..][..4].copy_from_slice(&(end as u32).to_le_bytes());
        }
        assert_eq!(end, out.len());
        seal(out);
    }
}

/// Writes the magic, version and checksum over the start of `bytes`, if they have room.
pub fn seal(bytes: &mut [u8]) {
    if let Some((head, checked)) = bytes.split_first_chunk_mut::<CHECKED_FROM>() {
        head[..4].copy_from_slice(&MAGIC);
        head[4..6].copy_from_slice(&VERSION.to_le_bytes());
        head[6..8].copy_from_slice(&FINGERPRINT.to_le_bytes());
        head[8..].copy_from_slice(&xxh64(checked, 0).to_le_bytes());
    }
}

/// A view of a bundle's bytes.
#[derive(Clone, Copy)]
pub struct Bundle<'a> {
    header: &'a [u8; HEADER_SIZE],
    bytes: &'a [u8],
}

impl<'a> Bundle<'a> {
    pub(crate) const EMPTY: Self = Self { header: &[0; HEADER_SIZE], bytes: &[] };

    pub fn parse(bytes: &'a [u8]) -> Result<Self, BundleError> {
        if bytes.first_chunk() != Some(&MAGIC) {
            return Err(BundleError::NotABundle);
        }
        let bundle = Self { header: bytes.first_chunk().ok_or(BundleError::Checksum)?, bytes };
        let (version, instruction_set) = (bundle.word(1) as u16, bundle.word(1) >> 16);
        if version != VERSION || instruction_set != FINGERPRINT.into() {
            return Err(BundleError::Version(version));
        }
        if xxh64(bytes.get(CHECKED_FROM..).unwrap_or_default(), 0) != bundle.checksum() {
            return Err(BundleError::Checksum);
        }
        let ordered = (0..SECTION_COUNT).all(|index| bytes.get(bundle.span(index)).is_some());
        if !ordered || bundle.span(SECTION_COUNT - 1).end != bytes.len() {
            return Err(BundleError::Malformed("section table", 0));
        }
        Ok(bundle)
    }

    #[inline]
    fn word(&self, index: usize) -> u32 {
        self.header.as_chunks().0.get(index).map_or(0, |word| u32::from_le_bytes(*word))
    }

    #[inline]
    fn span(&self, index: usize) -> Range<usize> {
        let end = |index| self.word(CHECKED_FROM / 4 + 1 + index) as usize;
        index.checked_sub(1).map_or(HEADER_SIZE, end)..end(index)
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Also the bundle's identity.
    #[inline]
    pub fn checksum(&self) -> u64 {
        u64::from(self.word(2)) | u64::from(self.word(3)) << 32
    }

    pub fn largest_record(&self) -> u32 {
        self.word(CHECKED_FROM / 4)
    }

    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn section(&self, section: Section) -> &'a [u8] {
        self.bytes.get(self.span(section as usize)).unwrap_or_default()
    }

    /// For writing it again with a section changed.
    pub fn parts(&self) -> Parts<'a> {
        Parts {
            sections: core::array::from_fn(|index| {
                self.bytes.get(self.span(index)).unwrap_or_default()
            }),
            largest_record: self.largest_record(),
        }
    }

    #[inline]
    pub fn count<R: Record>(&self) -> u32 {
        (self.section(R::SECTION).len() / R::SIZE) as u32
    }

    /// All zeros, when there is no such record.
    #[inline]
    pub fn get<R: Record>(&self, index: u32) -> R {
        R::read(self.row(R::SECTION, R::SIZE, index))
    }

    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    fn row(&self, section: Section, size: usize, index: u32) -> &'a [u8] {
        let start = (index as usize).saturating_mul(size);
        self.section(section).get(start..).and_then(|rest| rest.get(..size)).unwrap_or_default()
    }

    pub fn all<R: Record>(&self) -> impl Iterator<Item = (u32, R)> + use<'a, R> {
        self.range(0, NONE)
    }

    /// Those of the `count` records from `first` on that exist, with their indices.
    pub fn range<R: Record>(
        &self,
        first: u32,
        count: u32,
    ) -> impl Iterator<Item = (u32, R)> + use<'a, R> {
        let bundle = *self;
        (first..first.saturating_add(count).min(self.count::<R>()))
            .map(move |index| (index, bundle.get(index)))
    }

    /// In a table sorted by its first word, the index of the last record whose word is at most `key`.
    pub fn search<R: Record>(&self, key: u32) -> Option<u32> {
        let first_word = |index| {
            self.row(R::SECTION, R::SIZE, index)
                .first_chunk()
                .map_or(0, |word| u32::from_le_bytes(*word))
        };
        partition_point(self.count::<R>(), &|index| first_word(index) <= key).checked_sub(1)
    }

    /// The function whose code holds that offset.
    pub fn function_at(&self, offset: u32) -> u32 {
        partition_point(self.count::<Function>(), &|index| {
            self.get::<Function>(index).end <= offset
        })
    }

    pub fn name(&self, offset: u32) -> &'a str {
        str::from_utf8(self.name_bytes(offset)).unwrap_or_default()
    }

    /// Quicker than [`name`](Self::name), for comparing.
    pub fn name_bytes(&self, offset: u32) -> &'a [u8] {
        let rest = self.section(Section::Text).get(offset as usize..).unwrap_or_default();
        let text = |(len, rest): (&[u8; 2], &'a [u8])| rest.get(..u16::from_le_bytes(*len).into());
        rest.split_first_chunk().and_then(text).unwrap_or_default()
    }

    #[inline]
    pub fn list(&self, index: u32) -> impl ExactSizeIterator<Item = u32> + Clone + use<'a> {
        let words = self.section(Section::Lists).as_chunks().0;
        let items = |(count, rest): (&[u8; 2], &'a [[u8; 2]])| {
            rest.get(..u16::from_le_bytes(*count).into())
        };
        let items = words.get(index as usize..).and_then(<[_]>::split_first).and_then(items);
        items.unwrap_or_default().iter().map(|word| u32::from(u16::from_le_bytes(*word)))
    }

    /// The members of a struct or enum type.
    pub fn members(&self, ty: &Type) -> impl Iterator<Item = (u32, Member)> + use<'a> {
        self.range(ty.first, ty.count)
    }

    /// The prologue of the function whose first instruction is at `code`.
    pub fn prologue(&self, code: u32) -> Option<Prologue> {
        let before = self.section(Section::Code).get(..code as usize)?;
        before.last_chunk().map(Prologue::from_bytes)
    }

    /// The instructions from `start` to `end` with their offsets, up to the first that is unreadable.
    pub fn instructions(
        &self,
        start: u32,
        end: u32,
    ) -> impl Iterator<Item = (u32, Instr)> + use<'a> {
        let code = self.section(Section::Code).get(..end as usize).unwrap_or_default();
        let mut next = start;
        core::iter::from_fn(move || {
            let instr = Instr::decode(code.get(next as usize..)?)?;
            let offset = next;
            next += instr.op.size() as u32;
            Some((offset, instr))
        })
    }
}

impl core::fmt::Debug for Bundle<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Bundle({:016x}, {} bytes)", self.checksum(), self.bytes.len())
    }
}

/// The first index below `count` that is not `before`, given that all those come first.
pub(crate) fn partition_point(count: u32, before: &dyn Fn(u32) -> bool) -> u32 {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low + (high - low) / 2;
        if before(middle) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}
