//! Registers as Rust locals.
//!
//! Registers overlap: a vector's lane is a register too, and one offset holds many types in turn. So a
//! word of the frame can be held in several ways at once: in the real frame, and in a local for each size
//! that it is read at. A write brings up to date just those that will be read.

use std::fmt;
use std::ops::Range;

use aego_vm::isa::Kind;

/// The sizes of locals. They are named after their types in `aego_vm::native`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Word = 1,
    Pair = 2,
    Quad = 4,
}

impl Form {
    pub fn of(kind: Kind) -> Option<Self> {
        match kind {
            Kind::In4 | Kind::Out4 => Some(Self::Word),
            Kind::In8 | Kind::Out8 => Some(Self::Pair),
            Kind::In16 | Kind::Out16 => Some(Self::Quad),
            _ => None,
        }
    }

    fn words(self) -> usize {
        self as usize
    }

    pub fn bytes(self) -> u32 {
        4 * self as u32
    }

    /// The bit for a word that is read as that lane of this form. Bit 0 is for the real frame.
    fn bit(self, lane: usize) -> u8 {
        1 << (self.words() + lane)
    }
}

const IN_MEMORY: u8 = 1;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Local {
    pub form: Form,
    /// Bytes from the frame's start.
    pub offset: u32,
}

impl Local {
    /// The fewest locals that make up those bytes.
    pub fn pieces(bytes: Range<u32>) -> impl Iterator<Item = Self> {
        let first = move |offset: u32| {
            let fits = |form: &Form| offset + form.bytes() <= bytes.end;
            [Form::Quad, Form::Pair, Form::Word]
                .into_iter()
                .find(fits)
                .map(|form| Self { form, offset })
        };
        std::iter::successors(first(bytes.start), move |piece| first(piece.bytes().end))
    }

    pub fn bytes(self) -> Range<u32> {
        self.offset..self.offset + self.form.bytes()
    }
}

impl fmt::Display for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.form {
            Form::Word => 'w',
            Form::Pair => 'p',
            Form::Quad => 'q',
        };
        write!(f, "{letter}{}", self.offset)
    }
}

/// For each word of a frame, the ways in which its value will be read. Words past the frame are never read.
#[derive(Clone, PartialEq, Eq)]
pub struct Live(Vec<u8>);

impl Live {
    pub fn new(words: usize) -> Self {
        Self(vec![0; words])
    }

    pub fn all(&self) -> Range<u32> {
        0..4 * self.0.len() as u32
    }

    fn words(&self, bytes: Range<u32>) -> Range<usize> {
        let word = |offset: u32| (offset.div_ceil(4) as usize).min(self.0.len());
        word(bytes.start)..word(bytes.end)
    }

    pub fn need(&mut self, local: Local) {
        for (lane, word) in self.words(local.bytes()).enumerate() {
            self.0[word] |= local.form.bit(lane);
        }
    }

    pub fn need_in_memory(&mut self, offset: u32, bytes: u32) {
        self.words(offset..offset + bytes).for_each(|word| self.0[word] |= IN_MEMORY);
    }

    /// Adds what a frame that begins at `offset` needs.
    pub fn add(&mut self, other: &Self, offset: u32) {
        let words = self.0.iter_mut().skip(offset as usize / 4);
        words.zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    /// Adds, in memory, the words that `other` needs and this does not.
    pub fn cover(&mut self, other: &Self) {
        let missing =
            self.0.iter_mut().zip(&other.0).filter(|(word, other)| **word == 0 && **other != 0);
        missing.for_each(|(word, _)| *word = IN_MEMORY);
    }

    /// Whatever is needed is needed in memory.
    pub fn move_to_memory(&mut self) {
        self.0.iter_mut().for_each(|word| *word = u8::from(*word != 0) * IN_MEMORY);
    }

    pub fn forget(&mut self, bytes: Range<u32>) {
        let words = self.words(bytes);
        self.0[words].fill(0);
    }

    pub fn any_in_memory(&self, bytes: Range<u32>) -> bool {
        self.0[self.words(bytes)].iter().any(|word| word & IN_MEMORY != 0)
    }

    /// The locals that will be read for some word among `bytes`, in order.
    pub fn locals(&self, bytes: Range<u32>) -> Vec<Local> {
        let mut locals = Vec::new();
        for word in self.words(bytes).filter(|&word| self.0[word] > IN_MEMORY) {
            for form in [Form::Word, Form::Pair, Form::Quad] {
                let lanes = (0..form.words()).filter(|&lane| self.0[word] & form.bit(lane) != 0);
                locals.extend(lanes.map(|lane| Local { form, offset: 4 * (word - lane) as u32 }));
            }
        }
        locals.sort_unstable();
        locals.dedup();
        locals
    }

    /// The offsets of the words for which `local` will be read.
    pub fn lanes(&self, local: Local) -> impl Iterator<Item = u32> {
        let words = self.words(local.bytes()).enumerate();
        words
            .filter(move |&(lane, word)| self.0[word] & local.form.bit(lane) != 0)
            .map(|(_, word)| 4 * word as u32)
    }
}
