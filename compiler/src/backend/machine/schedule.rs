//! Orders each block so that a value is made just before its only use. Such pairs fuse, and an
//! argument that is made last can be made in its place.

use aego_vm::isa::Op;

use crate::backend::ir::{BANKS, Code, Effect, Func, Value};
use crate::backend::optimise::fold::commutes;

/// Bounds both the work for each instruction and the depth of recursion.
const MOST_WAITING: usize = 24;

pub fn schedule(func: &mut Func) {
    let homes = func.homes();
    // An instruction that takes a value twice counts once.
    let [mut uses, mut local_uses, mut phi_uses] = [(); 3].map(|()| vec![0; homes.len()]);
    for (block, user) in func.values() {
        let (args, is_phi) = (&func[user].args, func[user].code == Code::Phi);
        for (index, arg) in args.iter().enumerate() {
            if is_phi || index == 0 || args[index - 1] != *arg {
                uses[arg.index()] += 1;
                phi_uses[arg.index()] += u32::from(is_phi);
                local_uses[arg.index()] +=
                    u32::from(!is_phi && homes[arg.index()] as usize == block);
            }
        }
    }
    let (mut waiting, mut tree) = (Vec::new(), Vec::new());
    for block in 0..func.blocks.len() {
        let old = std::mem::take(&mut func.blocks[block].insts);
        let (end, mut insts) = (old[old.len() - 1], Vec::with_capacity(old.len()));
        for value in old {
            let (inst, index) = (&func[value], value.index());
            let movable = match inst.code {
                Code::Op(op) => inst.effect.is_silent() && op != Op::View,
                Code::Copy => func[inst.args[0]].is_constant(),
                code => code == Code::Part,
            };
            // A loop's counter goes last, where it joins the back edge.
            let is_counter = inst.is(Op::AddI) && func[end].args.first() == Some(&value);
            let other_uses = uses[index] - if is_counter { phi_uses[index] } else { 0 };
            // It is as well off next to its own operand.
            let is_paired = insts.last().is_some_and(|last: &Value| {
                !func[*last].effect.is_silent()
                    && uses[last.index()] == 1
                    && inst.args.contains(last)
            }) && inst.effect == Effect::Pure
                && inst.code != Code::Part;
            if movable
                && !is_paired
                && other_uses == 1
                && local_uses[index] == 1
                && waiting.len() < MOST_WAITING
            {
                waiting.push(value);
                continue;
            }
            take_tree(func, value, &mut waiting, &mut tree, &phi_uses);
            // A variable's old value must be used up before its new one is made, or they cannot
            // share a register.
            let all = phi_uses[index] > 0 || inst.is_yield() || inst.code == Code::Insert;
            let kills = inst.effect.kills();
            let is_due = |other: &Value| {
                let reads = func[*other].effect.reads();
                all || reads.is_some_and(|class| kills & (1 << class | 1 << BANKS) != 0)
            };
            while let Some(position) = waiting.iter().position(is_due) {
                let due = waiting.remove(position);
                take_tree(func, due, &mut waiting, &mut insts, &phi_uses);
            }
            insts.append(&mut tree);
        }
        func.blocks[block].insts = insts;
    }
}

/// Adds `value` to `out`, after those of its arguments that are waiting.
fn take_tree(
    func: &Func,
    value: Value,
    waiting: &mut Vec<Value>,
    out: &mut Vec<Value>,
    phi_uses: &[u32],
) {
    loop {
        let needed = waiting.iter().enumerate().filter(|(_, arg)| func[value].args.contains(arg));
        let rank = |arg: Value| (func[arg].code != Code::Copy, phi_uses[arg.index()] > 0);
        let Some((position, _)) = needed.min_by_key(|&(_, &arg)| rank(arg)) else { break };
        let arg = waiting.remove(position);
        take_tree(func, arg, waiting, out, phi_uses);
    }
    out.push(value);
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
