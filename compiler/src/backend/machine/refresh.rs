//! Takes views out of a loop in which only a side branch can move the heap. That branch ends by
//! making them again, in the same slots, so the other passes pay nothing.

use aego_vm::isa::Op;

use crate::backend::analysis::{Dominators, Loops};
use crate::backend::ir::{BANKS, BlockId, Effect, Func, Inst, Value};

const MOST_BRANCHES: usize = 3;
const MOST_VIEWS: usize = 4;

/// Every view must have a slot to itself. `operands` holds them, and grows with the function.
pub fn hoist_views(func: &mut Func, loops: &Loops, operands: &mut Vec<u32>) {
    let is_view = |inst: &Inst| inst.is(Op::View) || inst.is(Op::FieldView);
    let (mut views, mut branches) =
        (vec![Vec::new(); loops.all.len()], vec![Vec::new(); loops.all.len()]);
    let mut fixed: Vec<_> = loops.all.iter().map(|each| each.yields).collect();
    // Fields that the loop sets while a view of their old value may be in use.
    let mut stored = vec![Vec::new(); loops.all.len()];
    for (block, own) in loops.of_block.iter().enumerate() {
        let Some(id) = *own else { continue };
        let around = || std::iter::successors(Some(id), |&id| loops.all[id].parent);
        let mut moved = false;
        for &value in &func.blocks[block].insts {
            let inst = &func[value];
            moved |= inst.effect.kills() >> BANKS & 1 != 0;
            match inst.effect {
                _ if moved => {}
                Effect::Writes(class) => around().for_each(|id| stored[id].push(class)),
                _ => views[id].extend(is_view(inst).then_some((block, value))),
            }
        }
        if moved {
            branches[id].push(block);
            around().skip(1).for_each(|outer| fixed[outer] = true);
        }
    }
    let is_worth = |id: usize| {
        !fixed[id] && (1..=MOST_BRANCHES).contains(&branches[id].len()) && !views[id].is_empty()
    };
    if !(0..loops.all.len()).any(is_worth) {
        return;
    }
    let (dominators, homes) = (Dominators::find(func), func.homes());
    for (id, each) in loops.all.iter().enumerate().filter(|&(id, _)| is_worth(id)) {
        let always = |block: BlockId| dominators.dominates(block, each.latch);
        if branches[id].iter().any(|&block| always(block)) {
            continue;
        }
        let is_steady = |inst: &Inst| match inst.args.first() {
            Some(slice) => (homes[slice.index()] as usize) < each.header,
            None => !stored[id].contains(&(inst.imm[2] as u8)),
        };
        let is_same = |a: &Inst, b: &Inst| (a.code, &a.args, a.imm) == (b.code, &b.args, b.imm);
        let mut hoisted = Vec::<Value>::new();
        for &(block, view) in &views[id] {
            match hoisted.iter().find(|&&first| is_same(&func[first], &func[view])) {
                Some(first) => operands[view.index()] = operands[first.index()],
                None if always(block) && is_steady(&func[view]) && hoisted.len() < MOST_VIEWS => {
                    hoisted.push(view);
                    func.blocks[each.preheader].append(view);
                }
                None => continue,
            }
            func.blocks[block].insts.retain(|&value| value != view);
        }
        for (&block, &view) in
            branches[id].iter().flat_map(|block| hoisted.iter().map(move |view| (block, view)))
        {
            let again =
                func.add(Inst { at: func[func.blocks[block].end()].at, ..func[view].clone() });
            operands.resize(func.insts.len(), operands[view.index()]);
            func.blocks[block].append(again);
        }
    }
}
