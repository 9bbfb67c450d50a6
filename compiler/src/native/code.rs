//! A bundle's functions as blocks of instructions, and what each function's callers must know.

use std::ops::Range;

use aego_vm::bundle::{self, Bundle, Effect, FunctionFlags, Import, NONE};
use aego_vm::isa::{Instr, Kind, Op, Prologue};

use super::registers::{Form, Live, Local};
use super::structure::Structure;

/// The Rust compiler's time grows faster than a function's size, so larger ones are interpreted.
const MAX_INSTRUCTIONS: usize = 10_000;
/// Likewise for blocks times words of the frame, which is the size of our own tables.
const MAX_LIVENESS: usize = 1 << 22;
/// Structs up to this size are moved in locals. Larger ones stay in the frame.
const SMALL_STRUCT: u32 = 64;

pub struct Program<'a> {
    pub bundle: Bundle<'a>,
    pub functions: Vec<Function>,
}

pub struct Function {
    pub record: bundle::Function,
    pub prologue: Prologue,
    pub steps: Vec<Step>,
    pub blocks: Vec<Block>,
    /// `None` if it is left to the interpreter.
    pub structure: Option<Structure>,
    pub result: Returned,
    /// Whether it, or anything that it calls, may collect or sleep. Then the VM must see its frame.
    pub recorded: bool,
    /// Whether some `Call` or `CallRef` names it.
    pub called: bool,
    /// What it reads of its frame before writing it: in effect, its parameters.
    pub inputs: Live,
}

/// An instruction and the offset of its end.
#[derive(Clone, Copy)]
pub struct Step {
    pub instr: Instr,
    pub end: u32,
}

pub struct Block {
    pub steps: Range<usize>,
    /// Where its last instruction jumps: for a `Switch`, each case and then the default.
    pub targets: Vec<usize>,
    /// Whether the next block can follow it; after a yield, by being resumed.
    pub falls_through: bool,
}

/// How a function hands its result back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returned {
    Nothing,
    Value(Form),
    /// So many bytes, at the start of its frame.
    Memory(u32),
}

impl Returned {
    pub fn bytes(self) -> u32 {
        match self {
            Self::Nothing => 0,
            Self::Value(form) => form.bytes(),
            Self::Memory(bytes) => bytes,
        }
    }
}

impl Step {
    pub fn op(&self) -> Op {
        self.instr.op
    }

    /// 0 if it has none of that kind.
    pub fn operand(&self, kind: Kind) -> u32 {
        self.instr.operand(kind).unwrap_or(0) as u32
    }

    pub fn is_call(&self) -> bool {
        matches!(self.op(), Op::Call | Op::CallRef)
    }

    pub fn returned(&self) -> Option<Returned> {
        Some(match self.op() {
            Op::Return => Returned::Nothing,
            Op::ReturnN => Returned::Memory(self.operand(Kind::Bytes)),
            op if (Op::Return..Op::MissingReturn).contains(&op) => {
                Returned::Value(Form::of(op.operands()[0])?)
            }
            _ => return None,
        })
    }

    /// Whether it runs on the real frame, and not on locals.
    pub fn is_framed(&self) -> bool {
        let needs_address = |kind: &Kind| matches!(kind, Kind::InN | Kind::OutN | Kind::Callee);
        let op = self.op();
        op.may_collect() || op.is_yield() || op.operands().iter().any(needs_address)
    }

    /// For a copy of a small struct, the copies of 4, 8 and 16 bytes that do the same; else itself.
    fn in_pieces(self) -> Vec<Self> {
        let bytes = self.operand(Kind::Bytes);
        let family = self.op().name().strip_suffix('N').filter(|_| self.op().is_total());
        let piece = |Local { form, offset }| {
            let name = format!("{}{}", family?, form.bytes());
            let op = *Op::ALL.iter().find(|op| op.name() == name)?;
            let operands = self.instr.kinds_and_values().filter_map(|(kind, value)| match kind {
                Kind::Bytes => None,
                Kind::InN | Kind::OutN | Kind::OffsetN => Some(value + i64::from(offset)),
                _ => Some(value),
            });
            Some(Self { instr: Instr::new(op, &Vec::from_iter(operands)), ..self })
        };
        let is_small = (1..=SMALL_STRUCT).contains(&bytes);
        let pieces =
            is_small.then(|| Local::pieces(0..bytes).map(piece).collect::<Option<Vec<_>>>());
        let mut pieces = pieces.flatten().unwrap_or_else(|| vec![self]);
        // The source and the destination may overlap.
        if self.operand(Kind::OutN) > self.operand(Kind::InN) {
            pieces.reverse();
        }
        pieces
    }

    /// A small struct that it copies from the frame. That is stored just before, in the pieces that the copy
    /// will read: a wide load that follows narrow stores has to wait for them.
    pub fn gathered(&self) -> Option<Range<u32>> {
        let (start, bytes) = (self.operand(Kind::InN), self.operand(Kind::Bytes));
        let copies = matches!(self.op(), Op::AppendN | Op::ReturnN);
        (copies && bytes <= SMALL_STRUCT).then_some(start..start + bytes)
    }

    fn jump_target(&self) -> Option<u32> {
        let ahead = self.instr.operand(Kind::Ahead).map(|distance| self.end + distance as u32);
        ahead.or(self.instr.operand(Kind::Back).map(|distance| self.end - distance as u32))
    }
}

impl Function {
    fn read(bundle: &Bundle<'_>, record: bundle::Function) -> Self {
        let prologue = bundle.prologue(record.code).unwrap_or_default();
        let steps: Vec<_> = bundle
            .instructions(record.code, record.end)
            .flat_map(|(at, instr)| Step { instr, end: at + instr.op.size() as u32 }.in_pieces())
            .collect();
        let blocks = split(&steps);
        let result = steps
            .iter()
            .filter_map(Step::returned)
            .reduce(|a, b| if a == b { a } else { Returned::Memory(a.bytes().max(b.bytes())) });
        let words = usize::from(prologue.frame) / 4;
        let is_small = steps.len() <= MAX_INSTRUCTIONS && blocks.len() * words <= MAX_LIVENESS;
        let resumes: Vec<_> = resumes(&steps, &blocks).map(|(block, _)| block).collect();
        let structure = is_small.then(|| Structure::find(&blocks, &resumes)).flatten();
        let mut inputs = Live::new(words);
        if structure.is_none() {
            inputs.need_in_memory(0, prologue.frame.into());
        }
        let result = result.unwrap_or(Returned::Nothing);
        Self {
            record,
            prologue,
            steps,
            blocks,
            structure,
            result,
            recorded: false,
            called: false,
            inputs,
        }
    }

    pub fn is_fallback(&self) -> bool {
        self.record.flags & FunctionFlags::FALLBACK.bits() != 0
    }

    /// A fallback runs only near the depth limit, so it is not worth its size.
    pub fn is_native(&self) -> bool {
        self.structure.is_some() && !self.is_fallback()
    }

    /// The twin that may run in its place.
    pub fn fallback(&self) -> Option<usize> {
        (self.prologue.depth > 1 && self.record.fallback != NONE)
            .then_some(self.record.fallback as usize)
    }

    /// The blocks that follow a yield, each with its offset in the code.
    pub fn resumes(&self) -> impl Iterator<Item = (usize, u32)> {
        resumes(&self.steps, &self.blocks)
    }
}

fn resumes(steps: &[Step], blocks: &[Block]) -> impl Iterator<Item = (usize, u32)> {
    let lasts = blocks.iter().map(|block| &steps[block.steps.end - 1]);
    (1..).zip(lasts).filter(|(_, last)| last.op().is_yield()).map(|(next, last)| (next, last.end))
}

/// The verifier has seen that every jump lands on one of `steps`, and that the last ends a block.
fn split(steps: &[Step]) -> Vec<Block> {
    let step_at = |offset| steps.partition_point(|step| step.end <= offset);
    let targets = |index: usize| -> Vec<usize> {
        let step = &steps[index];
        let Some(count) = step.instr.operand(Kind::Cases) else {
            return step.jump_target().map(step_at).into_iter().collect();
        };
        let default = index + 1 + count as usize;
        let cases = steps[index + 1..default].iter().filter_map(Step::jump_target);
        cases.map(step_at).chain([default]).collect()
    };
    let mut starts = vec![0, steps.len()];
    for (index, step) in steps.iter().enumerate() {
        let targets = targets(index);
        if !targets.is_empty() || step.op().ends_block() || step.op().is_yield() {
            starts.push(index + 1);
        }
        starts.extend(targets);
    }
    starts.sort_unstable();
    starts.dedup();
    let block_of = |step| starts.partition_point(|&start| start < step);
    let block = |bounds: &[usize]| {
        let last = steps[bounds[1] - 1].op();
        Block {
            steps: bounds[0]..bounds[1],
            targets: targets(bounds[1] - 1).into_iter().map(block_of).collect(),
            falls_through: !last.ends_block() && last != Op::Switch,
        }
    };
    starts.windows(2).map(block).collect()
}

impl<'a> Program<'a> {
    pub fn read(bundle: Bundle<'a>) -> Self {
        let functions = bundle.all().map(|(_, record)| Function::read(&bundle, record)).collect();
        let mut program = Self { bundle, functions };
        for caller in 0..program.functions.len() {
            for callee in program.callees(caller) {
                program.functions[callee].called = true;
            }
        }
        let dependents = program.dependents();
        let shows_frame = |function: &Function| {
            let shows = |step: &Step| !step.is_call() && program.shows_frame(step);
            function.steps.iter().any(shows)
        };
        let mut pending: Vec<_> =
            (0..dependents.len()).filter(|&index| shows_frame(&program.functions[index])).collect();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut program.functions[index].recorded, true) {
                pending.extend(&dependents[index]);
            }
        }
        program
    }

    /// The function that a step names.
    pub fn callee(&self, step: &Step) -> usize {
        let code = step.end.wrapping_add(step.operand(Kind::Callee));
        self.bundle.prologue(code).unwrap_or_default().function as usize
    }

    /// The Rust for a function's entry point, if it has one.
    pub fn entry(&self, index: usize) -> String {
        if self.functions[index].is_native() { format!("Some(e{index})") } else { "None".into() }
    }

    fn callees(&self, caller: usize) -> Vec<usize> {
        let calls = self.functions[caller].steps.iter().filter(|step| step.is_call());
        calls.map(|step| self.callee(step)).collect()
    }

    /// For each function, those that run as part of it: its callees and its fallback.
    pub fn dependencies(&self) -> Vec<Vec<usize>> {
        let of = |(index, function): (usize, &Function)| {
            let mut found = self.callees(index);
            found.extend(function.fallback());
            found.sort_unstable();
            found.dedup();
            found
        };
        self.functions.iter().enumerate().map(of).collect()
    }

    pub fn dependents(&self) -> Vec<Vec<usize>> {
        let mut dependents = vec![Vec::new(); self.functions.len()];
        for (index, dependencies) in self.dependencies().into_iter().enumerate() {
            dependencies.into_iter().for_each(|other| dependents[other].push(index));
        }
        dependents
    }

    pub fn import(&self, step: &Step) -> Import {
        self.bundle.get(step.operand(Kind::Import))
    }

    /// Whether the collector, or another script, can run while this step does.
    pub fn shows_frame(&self, step: &Step) -> bool {
        match step.op() {
            Op::Call | Op::CallRef => self.functions[self.callee(step)].recorded,
            Op::CallHost => self.import(step).effect >= Effect::Vm as u32,
            op => op.may_collect() || op.is_yield(),
        }
    }
}
