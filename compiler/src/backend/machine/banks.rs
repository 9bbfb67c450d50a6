//! Gives each view and place a slot of its bank. One that gets none is made again before each use.

use aego_vm::isa::{BANK_SIZE, Op};

use super::liveness::Liveness;
use crate::backend::ir::{Func, Inst, Value};

/// The last slot is kept for those that are made again.
const SPARE: usize = BANK_SIZE - 1;

/// Gives each value's operand, which is its slot scaled, and says whether no two views share one.
pub fn assign(func: &mut Func) -> (Vec<u32>, bool) {
    let (mut operands, mut all_fit) = (Vec::new(), true);
    // Places go first, because making one again needs its view.
    for (ops, scale) in [(&[Op::ElemPlace, Op::Deref][..], 8), (&[Op::View], 16)] {
        let in_bank = |inst: &Inst| inst.opcode().is_some_and(|op| ops.contains(&op));
        let members: Vec<_> =
            func.values().map(|(_, value)| value).filter(|&value| in_bank(&func[value])).collect();
        operands.resize(func.insts.len(), 0);
        all_fit = members.len() <= BANK_SIZE;
        if all_fit {
            (0..).zip(members).for_each(|(slot, value)| operands[value.index()] = slot * scale);
            continue;
        }
        let live = Liveness::find(func, in_bank);
        let (mut holders, mut evicted) = ([(0, Value(0)); SPARE], vec![false; func.insts.len()]);
        for value in members {
            let range = live.hull(value);
            let free = holders.iter().position(|&(end, _)| end <= range.start);
            let longest = (0..SPARE).max_by_key(|&slot| holders[slot].0).unwrap_or(0);
            let slot = free.unwrap_or(if holders[longest].0 > range.end { longest } else { SPARE });
            operands[value.index()] = slot as u32 * scale;
            match holders.get_mut(slot) {
                Some(holder) => {
                    evicted[holder.1.index()] |= free.is_none();
                    *holder = (range.end, value);
                }
                None => evicted[value.index()] = true,
            }
        }
        make_again(func, &evicted);
        operands.resize(func.insts.len(), SPARE as u32 * scale);
    }
    (operands, all_fit)
}

/// The originals stay, for their checks. Each writes only a slot that is its own at that moment.
fn make_again(func: &mut Func, evicted: &[bool]) {
    for block in 0..func.blocks.len() {
        for user in std::mem::take(&mut func.blocks[block].insts) {
            // A view or a place is always the first argument.
            if let Some(&arg) = func[user].args.first().filter(|arg| evicted[arg.index()]) {
                let again = func.add(func[arg].clone());
                func.blocks[block].insts.push(again);
                func[user].args[0] = again;
            }
            func.blocks[block].insts.push(user);
        }
    }
}
