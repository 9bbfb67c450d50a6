//! The instruction set: its declaration, and the tables and encoding that follow from it.
//!
//! Code is a stream of little-endian 16-bit words: an opcode, then its operands. A register is a
//! byte offset in the frame, so a lane or a struct's field is a register too.
//!
//! Two small banks hold addresses: *views* (a slice's elements) and *places* (one element, or an
//! instance's fields). They let one lookup serve many accesses. They are shared by all frames and
//! go stale at any instruction that [may collect](Op::may_collect), and at a yield.

mod fused;
mod list;
mod sequences;

pub(crate) use fused::FINGERPRINT;
pub use fused::{Carrier, FUSED, Fused, MAX_VARIANTS, Step};

/// Views, and places, that code may use.
pub const BANK_SIZE: usize = 16;
/// The most parts of one `Concat`.
pub const MAX_PARTS: usize = 16;
pub const MAX_OPERANDS: usize = 6;
/// Native code finds the function around an offset from a table with an item for this many bytes of code.
pub const NATIVE_STRETCH: u32 = 128;

/// What `Concat` makes text of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    String,
    Int,
    Float,
    Bool,
}

/// Lies just before each function's first instruction, where a call finds it without a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Prologue {
    /// The index of the function's record.
    pub function: u32,
    /// Bytes of registers, outgoing arguments included. A multiple of 8.
    pub frame: u16,
    /// 1, plus the deepest nesting of inlined calls. With less depth left, the fallback runs.
    pub depth: u16,
    /// What a call charges the budget: at least 1.
    pub cost: u16,
}

impl Prologue {
    pub const SIZE: usize = 10;

    pub fn to_bytes(self) -> [u8; Self::SIZE] {
        let [a, b, c, d] = self.function.to_le_bytes();
        let [[e, f], [g, h], [i, j]] = [self.frame, self.depth, self.cost].map(u16::to_le_bytes);
        [a, b, c, d, e, f, g, h, i, j]
    }

    #[inline(always)]
    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Self {
        let half = |index: usize| u16::from_le_bytes(bytes.as_chunks().0[index]);
        let function = u32::from_le_bytes(bytes.as_chunks().0[0]);
        Self { function, frame: half(2), depth: half(3), cost: half(4) }
    }
}

/// What an operand means, which fixes its width and what the verifier asks of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// A register that is read: that many bytes at a multiple of 4, inside the frame.
    In4,
    In8,
    In16,
    /// As many bytes as the instruction's `Bytes` operand says.
    InN,
    /// A register that is written. The `Step` instructions also read theirs.
    Out4,
    Out8,
    Out16,
    OutN,
    /// An offset among an instance's fields or in a place, within the bundle's largest record.
    Offset4,
    Offset8,
    Offset16,
    OffsetN,
    /// A multiple of 4.
    Bytes,
    /// An element's size: a multiple of 4, not 0.
    Stride,
    /// An index in the bank, times 16.
    ViewIn,
    ViewOut,
    /// An index in the bank, times 8.
    PlaceIn,
    PlaceOut,
    /// Where a callee's frame begins: a multiple of 8, above everything live.
    Window,
    /// Where `Return` writes: at or below the window.
    Result,
    /// Registers of the sizes that the instruction's import gives.
    HostArgs,
    HostResult,
    /// Bytes of the frame: a multiple of 8, within the function's `saved`.
    Saved,
    /// Budget units: at least 1.
    Cost,
    /// How many `Jump`s follow.
    Cases,
    /// Any 16 bits.
    Small,
    /// An index in that section of the bundle.
    Type,
    Import,
    Signal,
    Script,
    /// 32 bits: bytes forwards from this instruction's end, to an instruction of this function.
    Ahead,
    /// The same, backwards.
    Back,
    /// Signed 32 bits: bytes from this instruction's end to a function's first instruction.
    Callee,
    /// Signed 32 bits.
    Int,
    /// Any 32 bits.
    Word,
    /// The bits of a float.
    Float,
    /// Any 64 bits.
    Long,
}

impl Kind {
    /// Bytes that the operand takes in the code.
    pub const fn width(self) -> usize {
        match self {
            Self::Long => 8,
            Self::Ahead | Self::Back | Self::Callee | Self::Int | Self::Word | Self::Float => 4,
            _ => 2,
        }
    }
}

macro_rules! declare {
    ($($(#[$doc:meta])* $name:ident = $run:ident $(::<$with:tt>)? ($($operand:ident: $kind:ident),*);)*) => {
        /// A plain instruction. Its number here is the low byte of its opcode.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Op { $($(#[$doc])* $name,)* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$name),*];

            pub const fn name(self) -> &'static str {
                [$(stringify!($name)),*][self as usize]
            }

            pub const fn operand_names(self) -> &'static [&'static str] {
                const NAMES: &[&[&str]] = &[$(&[$(stringify!($operand)),*]),*];
                NAMES[self as usize]
            }
        }

        const OPERANDS: &[&[Kind]] = &[$(&[$(Kind::$kind),*]),*];
    };
}
crate::instruction_set!(declare);

/// All the operand lists in one run, where a list that is there already is not added again; its length;
/// and each instruction's start and count in it. That is a third of the flash of a row for each.
const PACKED: ([Kind; 256], usize, [[u8; 2]; OPERANDS.len()]) = {
    let (mut run, mut len, mut spans) = ([Kind::Small; 256], 0, [[0; 2]; OPERANDS.len()]);
    let mut op = 0;
    while op < OPERANDS.len() {
        let (kinds, mut start, mut same) = (OPERANDS[op], 0, 0);
        while same < kinds.len() {
            if start + same == len {
                (run[len], len) = (kinds[same], len + 1);
            }
            let matches = run[start + same] as u8 == kinds[same] as u8;
            (start, same) = if matches { (start, same + 1) } else { (start + 1, 0) };
        }
        (spans[op], op) = ([start as u8, same as u8], op + 1);
    }
    (run, len, spans)
};
static KINDS: [Kind; PACKED.1] = *PACKED.0.first_chunk().unwrap();
static SPANS: [[u8; 2]; OPERANDS.len()] = PACKED.2;

impl Op {
    pub const fn operands(self) -> &'static [Kind] {
        let [start, count] = SPANS[self as usize];
        KINDS.split_at(start as usize).1.split_at(count as usize).0
    }

    /// Bytes of the opcode and its operands.
    pub const fn size(self) -> usize {
        let (mut size, mut kinds) = (2, self.operands());
        while let [kind, rest @ ..] = kinds {
            (size, kinds) = (size + kind.width(), rest);
        }
        size
    }

    const fn within(self, first: Self, last: Self) -> bool {
        first as u8 <= self as u8 && self as u8 <= last as u8
    }

    /// Control never goes on to the next instruction.
    pub fn ends_block(self) -> bool {
        matches!(self, Op::Jump | Op::Loop) || (Op::Return..=Op::MissingReturn).contains(&self)
    }

    pub fn is_yield(self) -> bool {
        (Op::Yield..=Op::YieldHandle).contains(&self)
    }

    /// The heap can move here, so the bundle lists the live handles. `CallHost` collects only for
    /// an import with `Effect::Vm`.
    pub const fn may_collect(self) -> bool {
        self.within(Op::NewSlice, Op::CallHost) || matches!(self, Op::Start | Op::Emit)
    }

    /// It never traps or charges the budget, so native code need not look.
    pub fn is_total(self) -> bool {
        let spans = [
            Op::Move4..=Op::Mul,
            Op::AddI..=Op::FLe,
            Op::Jump..=Op::Switch,
            Op::LoadField4..=Op::Len,
            Op::Load4..=Op::StoreN,
        ];
        spans.iter().any(|span| span.contains(&self))
    }

    pub fn is_internal(self) -> bool {
        self >= Op::NextInstance
    }
}

/// One instruction, taken apart. Signed operands are sign-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instr {
    pub op: Op,
    /// The opcode's high byte: 0, or which of the [fused](Fused) sequences that begin with `op`.
    pub variant: u8,
    pub operands: [i64; MAX_OPERANDS],
}

impl Instr {
    /// # Panics
    /// If `op` takes another number of operands.
    pub fn new(op: Op, given: &[i64]) -> Self {
        let mut operands = [0; MAX_OPERANDS];
        operands[..op.operands().len()].copy_from_slice(given);
        Self { op, variant: 0, operands }
    }

    /// The instruction that `code` begins with, unless it is unknown or cut short.
    #[inline(never)]
    pub fn decode(code: &[u8]) -> Option<Self> {
        let (&[op, variant], mut rest) = code.split_first_chunk()?;
        let op = *Op::ALL.get(usize::from(op))?;
        let mut operands = [0; MAX_OPERANDS];
        for (operand, kind) in operands.iter_mut().zip(op.operands()) {
            let bytes = rest.split_off(..kind.width())?;
            let value = bytes.iter().rfold(0, |value, &byte| value << 8 | i64::from(byte));
            let signed = matches!(kind, Kind::Int | Kind::Callee);
            *operand = if signed { i64::from(value as i32) } else { value };
        }
        Some(Self { op, variant, operands })
    }

    /// Operands are cut to their widths: the caller keeps them in range.
    pub fn encode(&self, code: &mut impl Extend<u8>) {
        code.extend([self.op as u8, self.variant]);
        for (kind, value) in self.kinds_and_values() {
            code.extend(value.to_le_bytes().into_iter().take(kind.width()));
        }
    }

    pub fn kinds_and_values(&self) -> impl Iterator<Item = (Kind, i64)> + '_ {
        self.op.operands().iter().copied().zip(self.operands.iter().copied())
    }

    /// The first operand of that kind.
    pub fn operand(&self, wanted: Kind) -> Option<i64> {
        self.kinds_and_values().find(|&(kind, _)| kind == wanted).map(|(_, value)| value)
    }
}
