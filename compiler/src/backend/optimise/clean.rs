//! Removes what other passes leave behind: unreachable blocks, needless phis and unused values.

use aego_vm::isa::Op;

use crate::backend::ir::{Block, Code, Func, Value};
use crate::backend::layout::is_record;

/// Afterwards every block is reachable, and neighbours that always run together are one block.
pub fn clean(func: &mut Func) {
    drop_lost_edges(func);
    remove_trivial_phis(func);
    let mut numbers = vec![0; func.blocks.len()];
    let mut blocks = Vec::<Block>::with_capacity(func.blocks.len());
    for (id, block) in std::mem::take(&mut func.blocks).into_iter().enumerate() {
        match blocks.last_mut() {
            Some(_) if block.preds.is_empty() => continue,
            Some(last) if block.preds.len() == 1 && last.succs[..] == [id as u32] => {
                last.insts.pop();
                last.insts.extend(block.insts);
                last.succs = block.succs;
                last.operations += block.operations;
                last.units += block.units;
            }
            _ => blocks.push(block),
        }
        numbers[id] = blocks.len() as u32 - 1;
    }
    for block in &mut blocks {
        block.preds.iter_mut().chain(&mut block.succs).for_each(|id| *id = numbers[*id as usize]);
    }
    func.blocks = blocks;
}

/// Forgets predecessors that cannot be reached or lead elsewhere now.
fn drop_lost_edges(func: &mut Func) {
    let mut reached = vec![false; func.blocks.len()];
    reached[0] = true;
    for (id, block) in func.blocks.iter().enumerate() {
        if reached[id] {
            block.succs().for_each(|succ| reached[succ] = true);
        }
    }
    for id in 0..func.blocks.len() {
        let stays = |pred: usize| {
            let from = &func.blocks[pred];
            reached[pred] && (func[from.end()].is(Op::Switch) || from.succs.contains(&(id as u32)))
        };
        if func.blocks[id].preds().all(stays) {
            continue;
        }
        let kept: Vec<_> = func.blocks[id].preds().map(stays).collect();
        let mut flags = kept.iter().cycle();
        let mut keep = || flags.next() == Some(&true);
        let block = &mut func.blocks[id];
        block.preds.retain(|_| keep());
        block.phis.iter().for_each(|phi| func.insts[phi.index()].args.retain(|_| keep()));
    }
}

/// The one value that a phi merges, if there is only one apart from itself.
pub fn sole_input(func: &Func, phi: Value) -> Option<Value> {
    let mut others = func[phi].args.iter().copied().filter(|&arg| arg != phi);
    others.next().filter(|&first| others.all(|other| other == first))
}

/// Also points every argument past the values that have been replaced.
pub fn remove_trivial_phis(func: &mut Func) {
    let mut again = true;
    while std::mem::take(&mut again) {
        for id in 0..func.blocks.len() {
            let mut phis = std::mem::take(&mut func.blocks[id].phis);
            phis.retain(|&phi| {
                func.resolve_args(phi);
                let input = sole_input(func, phi).inspect(|&input| func.replace(phi, input));
                again |= input.is_some();
                input.is_none()
            });
            func.blocks[id].phis = phis;
        }
    }
    for id in 0..func.blocks.len() {
        for index in 0..func.blocks[id].insts.len() {
            func.resolve_args(func.blocks[id].insts[index]);
        }
    }
}

/// Drops the copies that lowering made for the sake of a phi or of a struct that changes in place,
/// where there is none.
pub fn propagate_copies(func: &mut Func) {
    let (merged, mut any) = (func.merged(), false);
    let mut changes = merged.clone();
    for (_, value) in
        func.values().filter(|&(_, v)| matches!(func[v].code, Code::Insert | Code::Copy))
    {
        changes[func[value].args[0].index()] = true;
    }
    let is_in_changing_struct = |func: &Func, value: Value| {
        let whole = func.base(value).0;
        whole != value && is_record(func[whole].ty) && changes[whole.index()]
    };
    for id in 0..func.blocks.len() {
        let mut insts = std::mem::take(&mut func.blocks[id].insts);
        insts.retain(|&value| {
            let needless = func[value].code == Code::Copy
                && !merged[value.index()]
                && !is_in_changing_struct(func, func[value].args[0]);
            if needless {
                func.replace(value, func[value].args[0]);
                any = true;
            }
            !needless
        });
        func.blocks[id].insts = insts;
    }
    if any {
        remove_trivial_phis(func);
    }
}

pub fn remove_dead(func: &mut Func) {
    let (mut live, mut pending) = (vec![false; func.insts.len()], Vec::new());
    // Going backwards, only a loop's phi can name a value that has been passed already.
    let all =
        func.blocks.iter().rev().flat_map(|block| block.phis.iter().chain(&block.insts).rev());
    let mut passed = vec![false; func.insts.len()];
    for &value in all {
        passed[value.index()] = true;
        live[value.index()] |= !func[value].effect.is_silent();
        pending.extend(Some(value).filter(|value| live[value.index()]));
        while let Some(user) = pending.pop() {
            for &arg in &func[user].args {
                if !std::mem::replace(&mut live[arg.index()], true) && passed[arg.index()] {
                    pending.push(arg);
                }
            }
        }
    }
    for block in &mut func.blocks {
        block.phis.retain(|phi| live[phi.index()]);
        block.insts.retain(|inst| live[inst.index()]);
    }
}
