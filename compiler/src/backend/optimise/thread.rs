//! Jump threading: in `ok := a && b; if ok`, each way that sets the bool goes straight to its branch.

use aego_vm::isa::Op;

use crate::backend::ir::{BlockId, Code, Func};

const MOST_WAYS: usize = 8;

/// Says whether it changed anything. It leaves the blocks that it emptied unreachable.
pub fn thread_jumps(func: &mut Func) -> bool {
    let is_candidate = |func: &Func, block: BlockId| {
        let own = &func.blocks[block];
        matches!((&own.phis[..], &own.insts[..]), (&[phi], &[end]) if func[end].is(Op::JumpIf) && func[end].args[0] == phi)
            && own.preds.len() <= MOST_WAYS
            && func.latch(block).is_none()
    };
    if !(0..func.blocks.len()).any(|block| is_candidate(func, block)) {
        return false;
    }
    let (uses, mut any) = (func.use_counts(), false);
    for block in 0..func.blocks.len() {
        if is_candidate(func, block) && uses[func.blocks[block].phis[0].index()] == 1 {
            for way in (0..func.blocks[block].preds.len()).rev() {
                any |= bypass(func, block, way).is_some();
            }
        }
    }
    any
}

fn bypass(func: &mut Func, block: BlockId, way: usize) -> Option<()> {
    let own = &func.blocks[block];
    let (pred, phi, test) = (own.preds[way] as BlockId, own.phis[0], own.end());
    let (value, end, from) = (func[phi].args[way], func.blocks[pred].end(), &func.blocks[pred]);
    let exit = from.succs().position(|succ| succ == block).filter(|_| !func[end].is(Op::Switch))?;
    let targets = match func.known_bits(value) {
        Some(holds) => &own.succs[usize::from(holds == 0)..][..1],
        None => Some(&own.succs[..]).filter(|_| from.succs.len() == 1)?,
    };
    let targets =
        Some(targets.to_vec()).filter(|all| all.iter().all(|to| !from.succs.contains(to)))?;
    if let [target] = targets[..] {
        func.blocks[pred].succs[exit] = target;
    } else {
        (func[end].code, func[end].at) = (Code::Op(Op::JumpIf), func[test].at);
        func[end].args.push(value);
        func.blocks[pred].succs = targets[..].into();
    }
    for target in targets.into_iter().map(|target| target as BlockId) {
        let like = func.blocks[target].preds().position(|other| other == block)?;
        func.blocks[target].preds.push(pred as u32);
        for phi in &func.blocks[target].phis {
            let args = &mut func.insts[phi.index()].args;
            args.push(args[like]);
        }
    }
    func.blocks[block].preds.remove(way);
    func[phi].args.remove(way);
    Some(())
}
