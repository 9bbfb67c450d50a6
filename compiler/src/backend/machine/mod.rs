//! From optimised IR to the bytes of one function.

mod assemble;
mod banks;
mod emit;
mod fields;
mod fuse;
mod groups;
mod liveness;
mod moves;
mod order;
mod refresh;
mod registers;
mod schedule;
mod select;
mod sink;

use aego_vm::isa::{Instr, Kind, Op, Prologue};

use super::analysis::Loops;
use super::ir::{Func, InlinedCall, Location};
use super::layout::Layouts;
use super::optimise::remove_dead;
use super::symbol::Symbol;
use super::{Optimise, ir};
use crate::hir::Type;

/// One function's code, before linking. Offsets count from its first instruction.
#[derive(Debug, Default)]
pub struct Compiled {
    /// Its `function` is not set yet.
    pub prologue: Prologue,
    pub code: Vec<u8>,
    pub starts: Vec<u32>,
    pub symbols: Vec<Symbol>,
    pub patches: Vec<Patch>,
    /// By the end of their instruction.
    pub safepoints: Vec<(u32, Safepoint)>,
    pub lines: Vec<(u32, Location)>,
    pub inlines: Vec<InlinedCall>,
    pub saved: u32,
    /// The largest element that it accesses.
    pub largest_stride: u32,
}

/// An operand that stands for a symbol.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    pub at: u32,
    /// Of the instruction.
    pub end: u32,
    pub kind: Kind,
    pub symbol: u32,
}

/// What is live during an instruction that may collect or sleep.
#[derive(Clone, Debug, Default)]
pub struct Safepoint {
    pub roots: Vec<u32>,
    /// At a yield, every value's register and type.
    pub kept: Option<Vec<(u32, Type)>>,
}

/// A VM instruction whose jump operand is still a node, and whose symbols are still indices.
#[derive(Clone, Copy)]
struct Machine {
    instr: Instr,
    at: Location,
    /// It is a `Const8` whose low half is the symbol of a string.
    is_text: bool,
    /// Into the function's safepoints.
    safepoint: Option<u32>,
}

impl Machine {
    fn new(op: Op, operands: &[i64], at: Location) -> Machine {
        Machine { instr: Instr::new(op, operands), at, is_text: false, safepoint: None }
    }
}

/// `None` if the function needs more than the encoding can hold.
pub fn compile(
    mut func: Func,
    loops: &Loops,
    layouts: &mut Layouts,
    mode: Optimise,
    param_bytes: u32,
) -> Option<Compiled> {
    let func = &mut func;
    let optimise = mode != Optimise::None;
    select::branches(func);
    if optimise {
        fields::update_in_place(func, loops);
        remove_dead(func);
        sink::sink(func, loops);
    } else {
        remove_dead(func);
    }
    select::constants(func, loops);
    if optimise {
        schedule::schedule(func);
    }
    let (mut slots, views_have_own_slots) = banks::assign(func);
    if optimise {
        fields::view_directly(func, loops);
        if mode == Optimise::Speed && views_have_own_slots {
            refresh::hoist_views(func, loops, &mut slots);
        }
        schedule::put_fresh_operands_first(func);
    }
    let live = liveness::Liveness::find(func, |inst: &ir::Inst| inst.size > 0);
    let frame = registers::assign(func, loops, &live, slots)?;
    let emitted = emit::emit(func, &frame, &live, layouts);
    let (mut code, labels) = order::linearise(func, loops, &emitted.nodes, mode == Optimise::Speed);
    let frame = emitted.extent.max(param_bytes).next_multiple_of(8);
    let prologue = Prologue {
        function: 0,
        frame: frame.try_into().ok()?,
        depth: func.depth as u16 + 1,
        cost: func.cost as u16,
    };
    assemble::resolve_jumps(&mut code, &labels);
    fuse::fuse(&mut code);
    let (symbols, inlines) = (std::mem::take(&mut func.symbols), std::mem::take(&mut func.inlines));
    let compiled = Compiled { prologue, symbols, inlines, ..Compiled::default() };
    assemble::encode(&code, &emitted.safepoints, compiled)
}
