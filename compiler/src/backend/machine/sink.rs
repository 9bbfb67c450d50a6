//! Moves a computation or a load into the branch that needs it, or out of a loop that does not.

use crate::backend::analysis::{Dominators, Loop, Loops, Versions, meet};
use crate::backend::ir::{BANKS, BlockId, Code, Func, Value};

/// Nothing moves over more blocks than this, which bounds the search.
const FARTHEST: usize = 64;

pub fn sink(func: &mut Func, loops: &Loops) {
    if func.blocks.len() == 1 {
        return;
    }
    // The versions of its own class and of the banks that each load sees.
    let (mut versions, mut seen) = (Versions::new(func), vec![[0; 2]; func.insts.len()]);
    for (id, block) in func.blocks.iter().enumerate() {
        versions.enter(func, loops, id);
        for &value in &block.insts {
            versions.apply(func[value].effect);
            if let Some(class) = func[value].effect.reads() {
                seen[value.index()] = [class, BANKS].map(|class| versions.of(class));
            }
        }
    }
    let (homes, dominators) = (func.homes(), Dominators::find(func));
    let parents = &dominators.parents;
    // The nearest block that dominates all of each value's uses so far.
    let mut needed = vec![None; func.insts.len()];
    let need = |needed: &mut [Option<BlockId>], value: Value, block: BlockId| {
        let home = homes[value.index()] as usize;
        let block = if block - home > FARTHEST { home } else { block };
        let slot = &mut needed[value.index()];
        *slot = Some(slot.map_or(block, |other| meet(parents, other, block)));
    };
    for block in &func.blocks {
        for &phi in &block.phis {
            block
                .preds()
                .zip(&func[phi].args)
                .for_each(|(pred, &arg)| need(&mut needed, arg, pred));
        }
    }
    let mut arrivals = vec![Vec::new(); func.blocks.len()];
    for home in (0..func.blocks.len()).rev() {
        let mut insts = std::mem::take(&mut func.blocks[home].insts);
        insts.reverse();
        insts.retain(|&value| {
            let inst = &func[value];
            let suits = |&block: &BlockId| {
                let [pred] = func.blocks[block].preds[..] else { return false };
                let unchanged = |class| {
                    [class, BANKS].map(|c| versions.after(pred as usize, c)) == seen[value.index()]
                };
                // A variable's old value must not outlive the making of its next.
                let is_stale = |&arg: &Value| {
                    let next = func[arg].args.last().filter(|_| func[arg].code == Code::Phi);
                    next.is_some_and(|next| {
                        (homes[arg.index()]..block as u32).contains(&homes[next.index()])
                    })
                };
                // Within a loop, it gains only in a branch that some passes skip.
                let is_rarer = |each: &Loop| {
                    !dominators.dominates(block, each.latch)
                        && loops.around(home).any(|own| own.header == each.header)
                };
                loops.innermost(block).is_none_or(is_rarer)
                    && inst.effect.reads().is_none_or(unchanged)
                    && !inst.args.iter().any(is_stale)
            };
            let movable = matches!(inst.code, Code::Op(_) | Code::Part) && inst.effect.is_silent();
            let deepest = needed[value.index()].filter(|_| movable);
            let target = std::iter::successors(deepest, |&block| Some(parents[block]));
            let target = target.take_while(|&block| block > home).find(suits);
            inst.args.iter().for_each(|&arg| need(&mut needed, arg, target.unwrap_or(home)));
            target.map(|target| arrivals[target].push(value)).is_none()
        });
        insts.reverse();
        func.blocks[home].insts = insts;
    }
    for (block, arrivals) in func.blocks.iter_mut().zip(arrivals) {
        block.insts.splice(..0, arrivals.into_iter().rev());
    }
}
