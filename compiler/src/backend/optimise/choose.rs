//! Turns branches that only bound a number into one instruction, which cannot be mispredicted.

use aego_vm::isa::Op;

use crate::backend::analysis::Loops;
use crate::backend::ir::{Code, Effect, Func, Inst, Value};

/// Says whether it changed any branch.
pub fn bound_without_branches(func: &mut Func, loops: &Loops) -> bool {
    let mut any = false;
    for block in 0..func.blocks.len() {
        let Some((phi, index, inst)) = choice(func, block) else { continue };
        // Outside a loop, a constant costs an instruction to load; a jump holds it for nothing.
        if loops.of_block[block].is_some() || inst.args.iter().all(|&a| func.known(a).is_none()) {
            let (end, chosen) = (func.blocks[block].end(), func.add(inst));
            func[phi].args[index] = chosen;
            func[end].rewrite(Op::Jump, &[], &[]);
            func.blocks[block].append(chosen);
            func.blocks[block].succs.truncate(1);
            any = true;
        }
    }
    any
}

/// The phi that the block's branch decides, its argument when the test holds, and what it computes.
fn choice(func: &Func, block: usize) -> Option<(Value, usize, Inst)> {
    let (end, &[yes, no]) = (func.blocks[block].end(), &func.blocks[block].succs[..]) else {
        return None;
    };
    let test = &func[*func[end].args.first().filter(|_| func[end].is(Op::JumpIf))?];
    let (op @ (Op::Lt | Op::Le), &[low, high]) = (test.opcode()?, &test.args[..]) else {
        return None;
    };
    // Each way's last block before they meet, and where that is.
    let [(from_yes, join), (from_no, other)] = [yes, no].map(|id| {
        let arm = &func.blocks[id as usize];
        let is_idle =
            |&value: &Value| func[value].effect == Effect::Pure || func[value].is(Op::Jump);
        match arm.succs[..] {
            [next] if arm.preds.len() == 1 && next > id && arm.insts.iter().all(is_idle) => {
                (id, next)
            }
            _ => (block as u32, id),
        }
    });
    let join = &func.blocks[Some(join).filter(|&join| join == other)? as usize];
    let position = |from| join.preds.iter().take(8).position(|&pred| pred == from);
    let (when_yes, when_no) = (position(from_yes)?, position(from_no)?);
    let mut differing =
        join.phis.iter().filter(|&&phi| func[phi].args[when_yes] != func[phi].args[when_no]);
    let (Some(&phi), None) = (differing.next(), differing.next()) else { return None };

    let source =
        |value: Value| if func[value].code == Code::Copy { func[value].args[0] } else { value };
    let [taken, otherwise] = [when_yes, when_no].map(|index| source(func[phi].args[index]));
    let ([a, b], inner) = ([low, high].map(source), &func[otherwise]);
    let make = |op, args: &[Value]| Inst { at: func[end].at, ..Inst::op(op, func[phi].ty, args) };
    let inst = match inner.args[..] {
        _ if [taken, otherwise] == [a, b] => make(Op::MinInt, &[low, high]),
        _ if [taken, otherwise] == [b, a] => make(Op::MaxInt, &[low, high]),
        // `a < b ? b : min(a, top)`, unless `top` is made on that way.
        [x, y] if inner.is(Op::MinInt) && op == Op::Lt && taken == b => {
            let top = if source(x) == a { y } else { Some(x).filter(|_| source(y) == a)? };
            let is_ready = !func.blocks[from_no as usize].insts.contains(&top);
            make(Some(Op::ClampInt).filter(|_| is_ready)?, &[low, high, top])
        }
        _ => return None,
    };
    Some((phi, when_yes, inst))
}
