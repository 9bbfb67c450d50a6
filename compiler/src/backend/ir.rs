//! The intermediate form: VM instructions on SSA values, in basic blocks.
//!
//! Blocks are numbered in source order, so only a loop's back edge leads to a lower number. A loop's
//! header has two predecessors, its preheader and then its latch, and neither leads anywhere else.

use std::ops::{Index, IndexMut};

use aego_vm::isa::Op;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::layout::type_kind;
use super::symbol::Symbol;
use crate::hir::{ItemId, Type};

/// An instruction, and so its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Values = SmallVec<[Value; 4]>;
pub type BlockId = usize;
/// The address of a loop in the typed tree.
pub type Origin = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    /// Takes its registers from `args` and its other operands from `imm`, each in order.
    Op(Op),
    /// The bits `imm[0..2]`, or zeros if it is larger. Constants lie in no block.
    Const,
    /// A string constant: symbol `imm[0]`, of length `imm[1]`.
    Text,
    /// The parameter at offset `imm[0]`.
    Param,
    /// One argument for each of the block's predecessors.
    Phi,
    Copy,
    /// The bytes of `args[0]` from `imm[0]` on. It is read where it lies, so it costs nothing.
    Part,
    /// `args[0]`, with `args[1]` written at `imm[0]`.
    Insert,
    /// Has been replaced by `args[0]`.
    Alias,
}

/// Memory that no store to another class can change. Unrelated memory may share a class.
pub type Class = u8;
pub const CLASS_COUNT: usize = 64;
/// Stands for the addresses in views and places.
pub const BANKS: Class = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Pure,
    /// Pure, unless it faults.
    Checks,
    Reads(Class),
    ChecksAndReads(Class),
    Writes(Class),
    /// Must run, in order, but changes nothing that code reads directly.
    Ordered,
    /// May run scripts, or sleep.
    Anything,
}

impl Effect {
    pub const ALLOCATES: Effect = Effect::Writes(BANKS);

    /// One bit for each class that it may change.
    pub fn kills(self) -> u64 {
        match self {
            Effect::Writes(class) => 1 << class,
            Effect::Anything => u64::MAX,
            _ => 0,
        }
    }

    pub fn reads(self) -> Option<Class> {
        match self {
            Effect::Reads(class) | Effect::ChecksAndReads(class) => Some(class),
            _ => None,
        }
    }

    /// Running it more or less often cannot be observed.
    pub fn is_silent(self) -> bool {
        matches!(self, Effect::Pure | Effect::Reads(_))
    }

    /// Running it again on the same memory gives the same result.
    pub fn is_repeatable(self) -> bool {
        self.is_silent() || matches!(self, Effect::Checks | Effect::ChecksAndReads(_))
    }
}

/// A statement's line, and the inlined call that it is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub line: u32,
    /// Into `Func::inlines`.
    pub inline: Option<u16>,
}

#[derive(Clone, Copy, Debug)]
pub struct InlinedCall {
    pub function: ItemId,
    pub at: Location,
}

/// How an instruction's last arguments lie side by side.
#[derive(Clone, Debug, Default)]
pub struct Window {
    pub offsets: SmallVec<[u32; 4]>,
    pub bytes: u32,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub code: Code,
    pub effect: Effect,
    /// `VOID` for a view or a place too.
    pub ty: Type,
    pub size: u32,
    pub args: Values,
    pub imm: [i64; 3],
    pub window: Option<Box<Window>>,
    pub at: Location,
}

impl Inst {
    /// For a record, the caller sets `size`.
    pub fn new(code: Code, ty: Type, args: &[Value]) -> Inst {
        let (size, args) = (type_kind(ty).size() as u32, Values::from_slice(args));
        let (effect, at) = (Effect::Pure, Location::default());
        Inst { code, effect, ty, size, args, imm: [0; 3], window: None, at }
    }

    pub fn op(op: Op, ty: Type, args: &[Value]) -> Inst {
        Inst::new(Code::Op(op), ty, args)
    }

    /// An instruction without a result.
    pub fn action(op: Op, args: &[Value], effect: Effect) -> Inst {
        Inst::op(op, Type::VOID, args).with(effect)
    }

    pub fn with(self, effect: Effect) -> Inst {
        Inst { effect, ..self }
    }

    pub fn imm(mut self, imm: &[i64]) -> Inst {
        self.imm[..imm.len()].copy_from_slice(imm);
        self
    }

    pub fn opcode(&self) -> Option<Op> {
        if let Code::Op(op) = self.code { Some(op) } else { None }
    }

    pub fn is(&self, op: Op) -> bool {
        self.code == Code::Op(op)
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.code, Code::Const | Code::Text)
    }

    pub fn is_yield(&self) -> bool {
        self.opcode().is_some_and(Op::is_yield)
    }

    /// Becomes another instruction with the same result.
    pub fn rewrite(&mut self, op: Op, args: &[Value], imm: &[i64]) {
        (self.code, self.args, self.imm) = (Code::Op(op), Values::from_slice(args), [0; 3]);
        self.imm[..imm.len()].copy_from_slice(imm);
    }

    /// How many arguments come before those of its window.
    pub fn plain_args(&self) -> usize {
        self.args.len() - self.window.as_ref().map_or(0, |window| window.offsets.len())
    }

    /// Whether its window's values must be brought together, instead of being read where they are.
    pub fn gathers(&self) -> bool {
        self.window.as_ref().is_some_and(|window| {
            self.effect == Effect::Anything || !matches!(window.offsets[..], [] | [0])
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub phis: Vec<Value>,
    /// The last is a jump or a return.
    pub insts: Vec<Value>,
    pub preds: SmallVec<[u32; 2]>,
    /// All different. After a test: where it leads when it holds, then when it does not. After a
    /// `Switch`: the default, then the cases.
    pub succs: SmallVec<[u32; 2]>,
    /// The source operations that it stands for.
    pub operations: u32,
    /// The inlined calls and loop passes that begin in it.
    pub units: u32,
    /// In a loop's header, which `for` of the source it is.
    pub origin: Origin,
}

impl Block {
    pub fn preds(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator {
        self.preds.iter().map(|&block| block as BlockId)
    }

    pub fn succs(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator {
        self.succs.iter().map(|&block| block as BlockId)
    }

    pub fn end(&self) -> Value {
        self.insts[self.insts.len() - 1]
    }

    /// Adds an instruction just before the jump.
    pub fn append(&mut self, value: Value) {
        self.insts.insert(self.insts.len() - 1, value);
    }
}

#[derive(Debug, Default)]
pub struct Func {
    pub insts: Vec<Inst>,
    pub blocks: Vec<Block>,
    pub symbols: Vec<Symbol>,
    /// For the `Switch` whose `imm[1]` is the index here, each entry's index in `Block::succs`.
    pub tables: Vec<Vec<u32>>,
    pub inlines: Vec<InlinedCall>,
    /// The deepest nesting of inlined calls.
    pub depth: u32,
    /// What a call charges. A back edge's charge is `imm[0]` of its `Jump`.
    pub cost: u32,
    constants: HashMap<(Code, Type, [i64; 2]), Value>,
    symbol_indices: HashMap<Symbol, i64>,
}

impl Index<Value> for Func {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl IndexMut<Value> for Func {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value.index()]
    }
}

impl Func {
    /// Makes a value that is not yet in a block.
    pub fn add(&mut self, inst: Inst) -> Value {
        self.insts.push(inst);
        Value(self.insts.len() as u32 - 1)
    }

    pub fn symbol(&mut self, symbol: Symbol) -> i64 {
        *self.symbol_indices.entry(symbol).or_insert_with_key(|symbol| {
            self.symbols.push(symbol.clone());
            self.symbols.len() as i64 - 1
        })
    }

    pub fn constant(&mut self, code: Code, ty: Type, size: u32, bits: [i64; 2]) -> Value {
        *self.constants.entry((code, ty, bits)).or_insert_with(|| {
            self.insts.push(Inst { size, ..Inst::new(code, ty, &[]).imm(&bits) });
            Value(self.insts.len() as u32 - 1)
        })
    }

    /// A constant of any type but a record.
    pub fn bits(&mut self, ty: Type, bits: i64) -> Value {
        self.constant(Code::Const, ty, type_kind(ty).size() as u32, [bits, 0])
    }

    /// A float or vector constant.
    pub fn lanes(&mut self, ty: Type, mut lanes: [f32; 4]) -> Value {
        lanes[ty.lanes().len().max(1)..].fill(0.0);
        let [x, y, z, w] = lanes.map(|lane| i64::from(lane.to_bits()));
        self.constant(Code::Const, ty, type_kind(ty).size() as u32, [x | y << 32, z | w << 32])
    }

    /// The constant that `value` is, or is a copy of.
    pub fn known(&self, value: Value) -> Option<&Inst> {
        let source = |inst: &&Inst| (inst.code == Code::Copy).then(|| &self[inst.args[0]]);
        std::iter::successors(Some(&self[value]), source).take(4).find(|inst| inst.is_constant())
    }

    pub fn known_bits(&self, value: Value) -> Option<i64> {
        self.known(value).filter(|inst| inst.code == Code::Const).map(|inst| inst.imm[0])
    }

    pub fn known_lanes(&self, value: Value) -> Option<[f32; 4]> {
        let [low, high, _] = self.known(value)?.imm;
        Some([low, low >> 32, high, high >> 32].map(|bits| f32::from_bits(bits as u32)))
    }

    pub fn known_float(&self, value: Value) -> Option<f32> {
        self.known_lanes(value).map(|lanes| lanes[0])
    }

    /// A copy of `value` that is not yet in a block.
    pub fn copy_of(&mut self, value: Value, at: Location) -> Value {
        let Inst { ty, size, .. } = self[value];
        self.add(Inst { size, at, ..Inst::new(Code::Copy, ty, &[value]) })
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        (self[old].code, self[old].args) = (Code::Alias, Values::from_slice(&[new]));
    }

    /// What has replaced `value`, or itself.
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while self[value].code == Code::Alias {
            let next = self[value].args[0];
            if self[next].code == Code::Alias {
                self[value].args[0] = self[next].args[0];
            }
            value = next;
        }
        value
    }

    pub fn resolve_args(&mut self, user: Value) {
        for index in 0..self[user].args.len() {
            self[user].args[index] = self.resolve(self[user].args[index]);
        }
    }

    /// The value in whose register `value` lies, and its offset there.
    pub fn base(&self, mut value: Value) -> (Value, u32) {
        let mut offset = 0;
        while self[value].code == Code::Part {
            offset += self[value].imm[0] as u32;
            value = self[value].args[0];
        }
        (value, offset)
    }

    /// Every phi and instruction, in order, with its block.
    pub fn values(&self) -> impl Iterator<Item = (BlockId, Value)> {
        self.blocks.iter().enumerate().flat_map(|(id, block)| {
            block.phis.iter().chain(&block.insts).map(move |&value| (id, value))
        })
    }

    /// The block of each value that is in one.
    pub fn homes(&self) -> Vec<u32> {
        let mut homes = vec![0; self.insts.len()];
        self.values().for_each(|(block, value)| homes[value.index()] = block as u32);
        homes
    }

    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.insts.len()];
        for (_, value) in self.values() {
            self[value].args.iter().for_each(|arg| counts[arg.index()] += 1);
        }
        counts
    }

    /// Whether each value is an argument of a phi.
    pub fn merged(&self) -> Vec<bool> {
        let mut merged = vec![false; self.insts.len()];
        for &phi in self.blocks.iter().flat_map(|block| &block.phis) {
            self[phi].args.iter().for_each(|arg| merged[arg.index()] = true);
        }
        merged
    }

    /// The latch, if `block` is a loop's header.
    pub fn latch(&self, block: BlockId) -> Option<BlockId> {
        self.blocks[block].preds().next_back().filter(|&pred| pred >= block)
    }
}
