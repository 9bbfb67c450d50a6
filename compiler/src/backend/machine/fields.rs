//! Instructions that work on a field of the running instance, instead of on a loaded copy.

use aego_vm::isa::Op;

use crate::backend::analysis::{Loops, Versions};
use crate::backend::ir::{BlockId, Effect, Func, Inst, Value};
use crate::backend::optimise::remove_dead;

/// Which loaded values are still what their fields hold.
struct Loads {
    versions: Versions,
    loaded_at: Vec<u32>,
}

impl Loads {
    fn field_of(&self, func: &Func, value: Value) -> Option<i64> {
        let load = &func[value];
        let is_field = matches!(load.opcode()?, Op::LoadField4 | Op::LoadField8);
        (is_field && self.versions.of(load.effect.reads()?) == self.loaded_at[value.index()])
            .then_some(load.imm[0])
    }
}

/// Shows `visit` each instruction that is one of `ops`, by its block and its index there.
fn each(
    func: &mut Func,
    loops: &Loops,
    ops: &[Op],
    mut visit: impl FnMut(&mut Func, &Loads, BlockId, usize),
) {
    let is_wanted = |inst: &Inst| inst.opcode().is_some_and(|op| ops.contains(&op));
    if !func.insts.iter().any(is_wanted) {
        return;
    }
    let mut loads = Loads { versions: Versions::new(func), loaded_at: vec![0; func.insts.len()] };
    for block in 0..func.blocks.len() {
        loads.versions.enter(func, loops, block);
        for index in 0..func.blocks[block].insts.len() {
            let value = func.blocks[block].insts[index];
            if is_wanted(&func[value]) {
                visit(func, &loads, block, index);
            }
            loads.versions.apply(func[value].effect);
            // The visit may have put another instruction here.
            let value = func.blocks[block].insts[index];
            loads.loaded_at[value.index()] =
                func[value].effect.reads().map_or(0, |class| loads.versions.of(class));
        }
    }
}

pub fn view_directly(func: &mut Func, loops: &Loops) {
    let mut any = false;
    each(func, loops, &[Op::View], |func, loads, block, index| {
        let view = func.blocks[block].insts[index];
        if let Some(field) = loads.field_of(func, func[view].args[0]) {
            // After its operands comes the field's class.
            let (stride, class) = (func[view].imm[0], func[func[view].args[0]].effect.reads());
            func[view].rewrite(Op::FieldView, &[], &[field, stride, class.map_or(0, i64::from)]);
            any = true;
        }
    });
    if any {
        remove_dead(func);
    }
}

/// `field += x`, when nothing else needs the old value.
pub fn update_in_place(func: &mut Func, loops: &Loops) {
    let uses = func.use_counts();
    each(func, loops, &[Op::StoreField4, Op::StoreField8], |func, loads, block, index| {
        let store = func.blocks[block].insts[index];
        let (sum, field) = (func[store].args[0], func[store].imm[0]);
        let is_old =
            |old: Value| uses[old.index()] == 1 && loads.field_of(func, old) == Some(field);
        let is_adjacent = index > 0 && func.blocks[block].insts[index - 1] == sum;
        let is_shared = uses[sum.index()] > 1;
        let Some((op, operand)) = update(&func[sum], is_old).filter(|_| is_adjacent || !is_shared)
        else {
            return;
        };
        let Inst { imm: [k, ..], size, .. } = func[sum];
        func[store].rewrite(op, operand.as_slice(), &[field, k]);
        // Whatever else needs the sum reads it back.
        if let (true, Effect::Writes(class)) = (is_shared, func[store].effect) {
            func[sum].rewrite(
                if size == 4 { Op::LoadField4 } else { Op::LoadField8 },
                &[],
                &[field],
            );
            func[sum].effect = Effect::Reads(class);
            func.blocks[block].insts.swap(index - 1, index);
        }
    });
}

/// The instruction that applies `sum` to a field, and its operand, if `sum` begins with the old value.
fn update(sum: &Inst, is_old: impl Fn(Value) -> bool) -> Option<(Op, Option<Value>)> {
    let op = match sum.opcode()? {
        Op::AddI => Op::FieldAddI,
        Op::Add => Op::FieldAdd,
        Op::FAdd => Op::FieldFAdd,
        Op::FSub => Op::FieldFSub,
        _ => return None,
    };
    match sum.args[..] {
        [old, ref rest @ ..] if is_old(old) => Some((op, rest.first().copied())),
        [other, old] if op != Op::FieldFSub && is_old(old) => Some((op, Some(other))),
        _ => None,
    }
}
