//! Instruction selection: forms that do the work of several IR instructions.

use aego_vm::isa::Op;
use hashbrown::HashMap;

use crate::backend::analysis::{Dominators, Loop, Loops};
use crate::backend::ir::{BlockId, Code, Effect, Func, Inst, Value};
use crate::backend::optimise::MOST_PER_LOOP;
use crate::backend::optimise::fold::is_small;

/// Folds comparisons into the jumps that test them, and sums of constants into one.
pub fn branches(func: &mut Func) {
    let uses = func.use_counts();
    for block in 0..func.blocks.len() {
        for index in 0..func.blocks[block].insts.len() {
            add_offsets(func, func.blocks[block].insts[index], &uses);
        }
        let end = func.blocks[block].end();
        while func[end].is(Op::JumpIf) && func[func[end].args[0]].is(Op::Not) {
            func[end].args[0] = func[func[end].args[0]].args[0];
            func.blocks[block].succs.swap(0, 1);
        }
        if func[end].is(Op::JumpIf)
            && let Some((op, args, k, inverted)) = compare_and_jump(func, &func[func[end].args[0]])
        {
            func[end].rewrite(op, &args[..op.operands().len() - 1 - k.iter().len()], k.as_slice());
            func.blocks[block].succs.swap(0, usize::from(inverted));
        }
    }
}

/// `(x + j) + k`, when nothing else needs `x + j`.
fn add_offsets(func: &mut Func, value: Value, uses: &[u32]) {
    if func[value].is(Op::AddI) {
        let inner = func[value].args[0];
        let k = func[value].imm[0].wrapping_add(func[inner].imm[0]);
        if func[inner].is(Op::AddI) && uses[inner.index()] == 1 && is_small(k) {
            let x = func[inner].args[0];
            func[value].rewrite(Op::AddI, &[x], &[k]);
        }
    }
}

/// The jump, its registers and its immediate, and whether it is taken when the test fails.
fn compare_and_jump(func: &Func, test: &Inst) -> Option<(Op, [Value; 2], Option<i64>, bool)> {
    let (op, &[a, b]) = (test.opcode()?, &test.args[..]) else { return None };
    let immediate =
        |value| func.known_bits(value).filter(|&k| matches!(op, Op::FLt | Op::FLe) || is_small(k));
    let (right, left) = (immediate(b), immediate(a));
    let (with_right, with_left, plain) = match op {
        Op::Eq => ((Op::JumpEqI, false), (Op::JumpEqI, false), Op::JumpEq),
        Op::Ne => ((Op::JumpNeI, false), (Op::JumpNeI, false), Op::JumpNe),
        Op::Lt => ((Op::JumpLtI, false), (Op::JumpGtI, false), Op::JumpLt),
        Op::Le => ((Op::JumpGtI, true), (Op::JumpLtI, true), Op::JumpLe),
        Op::FLt => ((Op::JumpFLtI, false), (Op::JumpFGtI, false), Op::JumpFLt),
        Op::FLe => ((Op::JumpFLeI, false), (Op::JumpFGeI, false), Op::JumpFLe),
        _ => return None,
    };
    Some(match (left, right) {
        (_, Some(_)) => (with_right.0, [a; 2], right, with_right.1),
        (Some(_), _) => (with_left.0, [b; 2], left, with_left.1),
        _ => (plain, [a, b], None, false),
    })
}

/// Gives a register to each constant that is not just moved somewhere, outside loops if it can.
pub fn constants(func: &mut Func, loops: &Loops) {
    let dominators = (!loops.all.is_empty()).then(|| Dominators::find(func));
    let mut made = HashMap::<(BlockId, Value), Value>::new();
    let mut hoisted = vec![0; func.blocks.len()];
    for block in 0..func.blocks.len() {
        let around = || loops.around(block).take_while(|each| !each.yields);
        let in_every_pass =
            |each: &&Loop| dominators.as_ref().is_some_and(|all| all.dominates(block, each.latch));
        // A constant in a window saves just one move, so it leaves only the loops that always need it.
        let [outside, outside_window] =
            [around().last(), around().take_while(in_every_pass).last()]
                .map(|each| Some(each?.preheader));
        let old = std::mem::take(&mut func.blocks[block].insts);
        let mut insts = Vec::with_capacity(old.len() + 2);
        // The constants that were loaded last in this block.
        let mut recent = Vec::<(Value, Value)>::new();
        for user in old {
            let inst = &func[user];
            let (plain, wanted) = match inst.code {
                Code::Copy | Code::Insert => (0, 0),
                _ if !inst.gathers() => (inst.args.len(), inst.args.len()),
                _ if inst.effect == Effect::Anything => (inst.plain_args(), inst.plain_args()),
                _ => (inst.plain_args(), inst.args.len()),
            };
            for index in 0..wanted {
                let (constant, at, is_plain) =
                    (func[user].args[index], func[user].at, index < plain);
                if !func[constant].is_constant() {
                    continue;
                }
                let outside = if is_plain { outside } else { outside_window };
                let outside = outside.filter(|&block| hoisted[block] < MOST_PER_LOOP);
                let mut hoist = |outside: BlockId| {
                    let copy = func.copy_of(constant, func[func.blocks[outside].end()].at);
                    func.blocks[outside].append(copy);
                    hoisted[outside] += 1;
                    copy
                };
                let earlier = recent.iter().rev().take(16).find(|pair| pair.0 == constant);
                func[user].args[index] = match (outside, is_plain, earlier) {
                    (Some(outside), true, _) => {
                        *made.entry((outside, constant)).or_insert_with(|| hoist(outside))
                    }
                    (Some(outside), false, _) => hoist(outside),
                    (None, false, _) => constant,
                    (None, true, Some(&(_, copy))) => copy,
                    (None, true, None) => {
                        let copy = func.copy_of(constant, at);
                        insts.push(copy);
                        recent.push((constant, copy));
                        copy
                    }
                };
            }
            if func[user].is_yield() {
                recent.clear();
            }
            insts.push(user);
        }
        func.blocks[block].insts = insts;
    }
}
