//! Drops a store that is overwritten before anything could see it.

use aego_vm::isa::Op;

use crate::backend::ir::{Effect, Func, Inst, Value};

const MOST_PENDING: usize = 16;

pub fn remove_overwritten(func: &mut Func) {
    let Func { insts, blocks, .. } = func;
    // The stores further on in the block, with nothing on the way that reads their memory or faults.
    let mut later = Vec::<Value>::new();
    for block in blocks {
        block.insts.reverse();
        block.insts.retain(|&value| {
            let inst = &insts[value.index()];
            let place = |store: &Inst| store.args.iter().rev().nth(1).copied();
            let address = |store: &Inst| (store.code, store.imm[0], place(store));
            match inst.effect {
                Effect::Pure => {}
                Effect::Reads(class) => {
                    later.retain(|store| insts[store.index()].effect != Effect::Writes(class))
                }
                // These check nothing, and each covers a size of its own.
                Effect::Writes(_) if is_plain_store(inst) => {
                    if later.iter().any(|store| address(&insts[store.index()]) == address(inst)) {
                        return false;
                    }
                    later.extend(Some(value).filter(|_| later.len() < MOST_PENDING));
                }
                _ => later.clear(),
            }
            true
        });
        block.insts.reverse();
    }
}

fn is_plain_store(inst: &Inst) -> bool {
    use Op::*;
    matches!(
        inst.opcode(),
        Some(StoreField4 | StoreField8 | StoreField16 | Store4 | Store8 | Store16)
    )
}
