//! Pays for inlined calls and loop passes without instructions of their own, where it can.
//!
//! A call pays in advance for the costliest path through its function, and a back edge puts back what
//! a pass can use. No payment may exceed the source operations that are sure to follow it; where
//! that leaves too little, a `Charge` makes up the rest.

use aego_vm::isa::Op;

use crate::backend::analysis::Loops;
use crate::backend::ir::{Effect, Func, Inst};

const LARGEST_CHARGE: u32 = 30_000;

pub fn place_charges(func: &mut Func, loops: &Loops) {
    let count = func.blocks.len();
    // The most units from each block to the end, and the fewest operations to a return or back edge.
    let (mut remaining, mut sure) = (vec![0; count], vec![0; count]);
    for (id, block) in func.blocks.iter().enumerate().rev() {
        let ahead = || block.succs().filter(|&succ| succ > id);
        remaining[id] = block.units + ahead().map(|succ| remaining[succ]).max().unwrap_or(0);
        let operations = block.operations + ahead().map(|succ| sure[succ]).min().unwrap_or(0);
        sure[id] = operations.min(LARGEST_CHARGE);
    }
    // The most units from the start up to and including each block.
    let mut spent = vec![0; count];
    for (id, block) in func.blocks.iter().enumerate() {
        let before = block.preds().filter(|&pred| pred < id).map(|pred| spent[pred]).max();
        spent[id] = before.unwrap_or(0) + block.units;
    }

    // What is left after each block, and how much of it each loop must leave for the code after it.
    let (mut credits, mut reserves) = (vec![0; count], vec![0; loops.all.len()]);
    func.cost = remaining[0].min(sure[0]);
    for id in 0..count {
        let block = &func.blocks[id];
        let entering = block.preds().filter(|&pred| pred < id).map(|pred| credits[pred]).min();
        let mut credit: u32 = entering.unwrap_or(func.cost);
        let (mut reserve, mut useful) = (0, remaining[id]);
        if let Some(index) = loops.of_block[id] {
            let each = &loops.all[index];
            if each.header == id {
                let outer = each.parent.map_or(0, |parent| reserves[parent]);
                reserves[index] = credit.saturating_sub(sure[id]).max(outer);
            }
            (reserve, useful) = (reserves[index], spent[each.latch] - spent[id] + block.units);
        }
        // A charge before a loop is better than one inside it.
        let next = block.succs().next().filter(|&succ| succ > id);
        let pass = next
            .and_then(|header| Some((spent[func.latch(header)?] - spent[id]).min(sure[header])));
        let (units, needed) = (block.units, block.units + pass.unwrap_or(0));
        let mut shortfall = match credit < reserve + needed {
            true => reserve + useful.min(sure[id]).max(needed) - credit,
            false => 0,
        };
        credit += shortfall;
        credits[id] = credit - units;
        let end = block.end();
        if let Some(each) = loops.innermost(id).filter(|each| each.latch == id) {
            func[end].imm[0] = credits[each.preheader].saturating_sub(credits[id]).max(1).into();
        }
        while shortfall > 0 {
            let charge = Inst::action(Op::Charge, &[], Effect::Ordered);
            let charge = charge.imm(&[shortfall.min(LARGEST_CHARGE).into()]);
            let charge = func.add(Inst { at: func[func.blocks[id].insts[0]].at, ..charge });
            func.blocks[id].insts.insert(0, charge);
            shortfall = shortfall.saturating_sub(LARGEST_CHARGE);
        }
    }
}
