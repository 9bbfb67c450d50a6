//! Orders each block so that a value is made just before its first use. It then passes in a machine
//! register instead of through memory, the pair may fuse, and an argument can be made in its place.

use aego_vm::isa::Op;

use crate::backend::ir::{BANKS, Code, Effect, Func, Inst, Value};
use crate::backend::optimise::fold::commutes;

/// Bounds both the work for each instruction and the depth of recursion.
const MOST_WAITING: usize = 24;

/// What is known of a value's uses. An instruction that takes it twice counts once.
#[derive(Clone, Copy, Default)]
struct Uses {
    all: u32,
    in_block: u32,
    by_phis: u32,
}

struct Scheduler<'a> {
    func: &'a Func,
    uses: Vec<Uses>,
    /// The longest chain of instructions in its block that each value waits for.
    depths: Vec<u32>,
    /// What has been put off until something needs it.
    waiting: Vec<Value>,
    done: Vec<Value>,
}

pub fn schedule(func: &mut Func) {
    let homes = func.homes();
    let (mut uses, mut depths) = (vec![Uses::default(); homes.len()], vec![0; homes.len()]);
    for (block, user) in func.values() {
        let (inst, mut deepest) = (&func[user], 0);
        let is_phi = inst.code == Code::Phi;
        for (index, &arg) in inst.args.iter().enumerate() {
            let is_local = !is_phi && homes[arg.index()] as usize == block;
            if is_phi || index == 0 || inst.args[index - 1] != arg {
                let uses = &mut uses[arg.index()];
                uses.all += 1;
                uses.by_phis += u32::from(is_phi);
                uses.in_block += u32::from(is_local);
            }
            // What the last pass of a loop made is likely to be the last to arrive.
            let carried = u32::from(func[arg].code == Code::Phi);
            deepest = deepest.max(if is_local { depths[arg.index()] } else { 0 } + carried);
        }
        depths[user.index()] = if is_phi { 0 } else { deepest + delay(inst) };
    }
    let mut scheduler = Scheduler { func, uses, depths, waiting: Vec::new(), done: Vec::new() };
    let ordered: Vec<_> = func.blocks.iter().map(|block| scheduler.block(&block.insts)).collect();
    func.blocks.iter_mut().zip(ordered).for_each(|(block, insts)| block.insts = insts);
}

/// How long an instruction's result takes, in simple instructions.
fn delay(inst: &Inst) -> u32 {
    match inst.opcode() {
        None => 0,
        Some(Op::Div | Op::Rem | Op::FDiv | Op::FDivI | Op::Sqrt | Op::V2Div | Op::V4Div) => 4,
        Some(Op::DivI | Op::RemI | Op::Dot2 | Op::Dot3) => 3,
        Some(_) => 1,
    }
}

impl Scheduler<'_> {
    fn block(&mut self, insts: &[Value]) -> Vec<Value> {
        let func = self.func;
        self.done.reserve(insts.len());
        for &value in insts {
            if self.can_wait(value, insts[insts.len() - 1]) {
                self.waiting.push(value);
                continue;
            }
            // A variable's old value must be used up before its new one is made, or they cannot
            // share a register.
            let inst = &func[value];
            let all = inst.is_yield() || inst.code == Code::Insert;
            let sets_variable = self.uses[value.index()].by_phis > 0;
            let kills = inst.effect.kills();
            if all || sets_variable || kills != 0 {
                let needed = self.needed_by(value);
                let is_variable = |&arg: &Value| {
                    let whole = func.base(arg).0;
                    func[whole].code == Code::Phi || self.uses[whole.index()].by_phis > 0
                };
                let is_due = |&(index, other): &(usize, &Value)| {
                    let Inst { effect, args, .. } = &func[*other];
                    let is_lost =
                        effect.reads().is_some_and(|class| kills & (1 << class | 1 << BANKS) != 0);
                    needed >> index & 1 == 0
                        && (all || is_lost || sets_variable && args.iter().any(is_variable))
                };
                let due: Vec<_> =
                    self.waiting.iter().enumerate().filter(is_due).map(|(_, &v)| v).collect();
                // Each of these brings along the others that it needs.
                for &other in due
                    .iter()
                    .filter(|&&other| !due.iter().any(|&user| func[user].args.contains(&other)))
                {
                    self.take(other);
                }
            }
            self.emit(value);
        }
        std::mem::take(&mut self.done)
    }

    fn can_wait(&self, value: Value, end: Value) -> bool {
        let (func, uses) = (self.func, self.uses[value.index()]);
        let inst = &func[value];
        let movable = match inst.code {
            Code::Op(op) => inst.effect.is_silent() && op != Op::View,
            Code::Copy => func[inst.args[0]].is_constant(),
            code => code == Code::Part,
        };
        // A loop's counter goes last, where it joins the back edge.
        let is_counter =
            inst.is(Op::AddI) && func[end].args.first() == Some(&value) && uses.in_block == 1;
        // It is as well off next to its own operand.
        let is_paired = inst.effect == Effect::Pure
            && inst.code != Code::Part
            && self.done.last().is_some_and(|&last| {
                inst.args.contains(&last)
                    && self.uses[last.index()].all == 1
                    && !func[last].effect.is_silent()
            });
        movable
            && !is_paired
            && uses.in_block > 0
            && (uses.by_phis == 0 || is_counter)
            && self.waiting.len() < MOST_WAITING
    }

    /// One bit for each waiting value that `value` needs, directly or not.
    fn needed_by(&self, value: Value) -> u32 {
        let (mut needed, mut users) = (0, smallvec::SmallVec::<[Value; 8]>::from_slice(&[value]));
        for (index, other) in self.waiting.iter().enumerate().rev() {
            if users.iter().any(|&user| self.func[user].args.contains(other)) {
                needed |= 1 << index;
                users.push(*other);
            }
        }
        needed
    }

    fn take(&mut self, value: Value) {
        if let Some(position) = self.waiting.iter().position(|&other| other == value) {
            self.waiting.remove(position);
            self.emit(value);
        }
    }

    /// Adds `value`, after those of its arguments that are waiting. The slowest of them comes last.
    fn emit(&mut self, value: Value) {
        loop {
            let needed =
                self.waiting.iter().copied().filter(|arg| self.func[value].args.contains(arg));
            let rank = |arg: &Value| (self.uses[arg.index()].by_phis > 0, self.depths[arg.index()]);
            let Some(arg) = needed.min_by_key(rank) else { break };
            self.take(arg);
        }
        self.done.push(value);
    }
}

/// Fused pairs mostly pass a result to the next instruction's first source.
pub fn put_fresh_operands_first(func: &mut Func) {
    for block in &func.blocks {
        let mut previous = None;
        for &value in &block.insts {
            let inst = &mut func.insts[value.index()];
            if inst.opcode().is_some_and(commutes) && previous == Some(inst.args[1]) {
                inst.args.swap(0, 1);
            }
            if inst.code != Code::Part {
                previous = Some(value);
            }
        }
    }
}
