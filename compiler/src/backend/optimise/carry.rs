//! Replaces a load after a merge by a phi, when every way there has just loaded the same.
//!
//! Inverted loops leave many such loads: `for a[j] > x { a[j+1] = a[j] … }` reads `a[j]` in the test
//! before the loop, in the test at its end, and again at its start.

use aego_vm::isa::Op;

use super::clean;
use crate::backend::ir::{BlockId, Code, Effect, Func, Inst, Value, Values};

/// How many instructions are searched, before and after the merge.
const NEAR: usize = 12;
const MOST_WAYS: usize = 4;

pub fn carry_loads(func: &mut Func) {
    let mut any = false;
    for block in 0..func.blocks.len() {
        if func.blocks[block].phis.is_empty() || func.blocks[block].preds.len() > MOST_WAYS {
            continue;
        }
        // The loads are in the merge itself, or just after its test.
        let after = func.blocks[block].succs().filter(|&next| func.blocks[next].preds.len() == 1);
        let mut kills_in_merge = None;
        for home in [block].into_iter().chain(after.take(2)).collect::<Vec<_>>() {
            let mut kills = kills_in_merge.unwrap_or(0);
            for index in 0..func.blocks[home].insts.len().min(NEAR) {
                let load = func.blocks[home].insts[index];
                kills |= func[load].effect.kills();
                if matches!(func[load].effect, Effect::ChecksAndReads(class) if kills >> class & 1 == 0)
                    && matches!(func[load].opcode(), Some(Op::LoadElem4 | Op::LoadElem8))
                    && let Some(args) = on_every_way(func, block, load)
                {
                    let Inst { ty, at, .. } = func[load];
                    let phi = func.add(Inst { args, at, ..Inst::new(Code::Phi, ty, &[]) });
                    func.blocks[block].phis.push(phi);
                    func.replace(load, phi);
                    any = true;
                }
            }
            kills_in_merge.get_or_insert(if func.blocks[home].insts.len() > NEAR {
                u64::MAX
            } else {
                kills
            });
            func.blocks[home].insts.retain(|value| func.insts[value.index()].code != Code::Alias);
        }
    }
    if any {
        clean::remove_trivial_phis(func);
    }
}

/// What each predecessor already knows `load` to be, if its index is one of the block's phis.
fn on_every_way(func: &Func, block: BlockId, load: Value) -> Option<Values> {
    let &[view, index] = &func[load].args[..] else { return None };
    func.blocks[block].phis.iter().take(64).find(|&&phi| phi == index)?;
    let ways = func.blocks[block].preds().zip(&func[index].args);
    let known = ways.map(|(pred, &index)| {
        let chain = std::iter::successors(Some(pred), |&at| match func.blocks[at].preds[..] {
            [only] => Some(only as BlockId),
            _ => None,
        });
        let before = chain.flat_map(|at| func.blocks[at].insts.iter().rev()).take(2 * NEAR);
        let class = func[load].effect.reads()?;
        let mut unchanged =
            before.take_while(|&&value| func[value].effect.kills() >> class & 1 == 0);
        unchanged
            .find(|&&value| {
                func[value].code == func[load].code && func[value].args[..] == [view, index]
            })
            .copied()
    });
    known.collect()
}
